"""The label table and the citations that go with fetched cells."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from neuromorph_snn.datasets.neuromorpho.cell import METADATA, Cell
from neuromorph_snn.output import write_csv

#: With fewer, holding out one archive leaves a class to be learned from a single lab.
ARCHIVES_TO_SPLIT_ON = 3

_TERMS = """\
These reconstructions come from NeuroMorpho.Org, under the licence CC BY 4.0.
A publication that uses them must cite all of the following.

1. NeuroMorpho.Org (RRID:SCR_002145).

2. Tecuatl C, Ljungquist B, Ascoli GA (2024). Accelerating the continuous community sharing of
   digital neuromorphology data. FASEB BioAdvances 6(7):207-221. doi:10.1096/fba.2024-00048

3. The original papers, listed here by archive. One paper may appear by both DOI and PubMed id.
   labels.csv gives them for each cell.
"""


def classes_with_few_archives(cells: Sequence[Cell]) -> set[str]:
    """The labels of the classes that cannot be split by archive."""
    archives = Counter(label for label, _ in {(cell.label, cell.archive) for cell in cells})
    return {label for label, number in archives.items() if number < ARCHIVES_TO_SPLIT_ON}


def write_labels(path: Path, cells: Sequence[Cell]) -> None:
    """Write a row for each cell.

    The group is the archive or, in a class with too few archives, the cell itself. If all
    classes have too few, the table has no groups.
    """
    ungrouped = classes_with_few_archives(cells)
    grouped = any(cell.label not in ungrouped for cell in cells)

    def row(cell: Cell) -> list[object]:
        group = cell.accession if cell.label in ungrouped else cell.archive
        metadata = ("|".join(cell.metadata.get(field, [])) for field in METADATA)
        return [cell.file, cell.label, *[group] * grouped, cell.id, cell.name, *metadata]

    header = ["file", "label", *["group"] * grouped, "neuron_id", "neuron_name", *METADATA]
    write_csv(path, header, map(row, cells))


def citations(cells: Sequence[Cell]) -> str:
    """The text that lists all that the terms of use ask to be cited."""
    papers: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in cells:
        papers[cell.archive].update(_references(cell) or {"no paper on record"})
    lines = [_TERMS]
    for archive in sorted(papers):
        lines.append(f"   {archive}")
        lines += [f"     {paper} (cells: {n})" for paper, n in sorted(papers[archive].items())]
    return "\n".join(lines) + "\n"


def _references(cell: Cell) -> set[str]:
    # The two lists do not run in parallel, and both hold placeholders such as "-4".
    dois, pmids = (cell.metadata.get(field, []) for field in ("reference_doi", "reference_pmid"))
    return {f"doi:{doi.strip().rstrip('.')}" for doi in dois if "10." in doi} | {
        f"PMID:{pmid}" for pmid in pmids if pmid.isdigit() and pmid != "0"
    }

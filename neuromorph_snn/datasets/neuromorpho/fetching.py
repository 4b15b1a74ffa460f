"""From a manifest, a query or a lock file to a labelled folder."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from neuromorph_snn.datasets.neuromorpho.cell import Cell
from neuromorph_snn.datasets.neuromorpho.client import BASE_URL, Client
from neuromorph_snn.datasets.neuromorpho.download import Downloads
from neuromorph_snn.datasets.neuromorpho.folder import Folder
from neuromorph_snn.datasets.neuromorpho.lock import LOCK_NAME, Lock, read_lock
from neuromorph_snn.datasets.neuromorpho.manifest import (
    Manifest,
    locate,
    manifest_from_query,
    read_manifest,
    shipped_manifests,
)
from neuromorph_snn.datasets.neuromorpho.selection import Candidates, select
from neuromorph_snn.datasets.neuromorpho.tables import classes_with_few_archives
from neuromorph_snn.datasets.neuromorpho.transport import ServiceError
from neuromorph_snn.errors import InputError

log = logging.getLogger(__name__)

Values = str | Sequence[str] | None


@dataclass(frozen=True)
class FetchResult:
    """What a fetch took or, in a dry run, would take.

    Attributes
    ----------
    folder
        Where the collection is; None after a dry run.
    counts
        Number of cells taken, by label.
    matches
        Number of cells on offer, by label; empty if a lock file made the search needless.
    skipped
        By accession, why a cell was passed over.
    """

    folder: Path | None
    counts: dict[str, int]
    matches: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def fetch(
    manifest: str | Path | None = None,
    output: str | Path | None = None,
    *,
    species: Values = None,
    region: Values = None,
    cell_type: Values = None,
    archive: Values = None,
    label_by: str | None = None,
    per_class: int | None = None,
    seed: int = 0,
    dry_run: bool = False,
    base_url: str = BASE_URL,
    ca_bundle: str | Path | None = None,
) -> FetchResult:
    """Download labelled cells from NeuroMorpho.Org into a folder that `load_collection` reads.

    The same call again resumes an interrupted fetch, or restores deleted files.

    Parameters
    ----------
    manifest
        A shipped name (celegans, zebrafish, neumorph), a TOML manifest, or the
        ``fetch.lock.json`` of an earlier fetch, which repeats that one exactly.
    output
        The folder for ``swc/``, ``labels.csv``, ``CITATIONS.txt`` and ``fetch.lock.json``.
    species, region, cell_type, archive
        A query in place of a manifest: a cell must have one of the values given for each.
    label_by
        The field whose values are a query's classes. By default it is the first of cell type,
        region, species and archive that has several values, else the cell type.
    per_class
        How many cells to draw from each class, in place of all or of the manifest's counts.
    seed
        Decides which cells are drawn.
    dry_run
        Only count the matches.
    base_url
        The server.
    ca_bundle
        Certificates to verify the server with, in place of the usual ones.

    Raises
    ------
    InputError
        If the request is wrong, or `output` holds something else.
    ServiceError
        If the search failed, or a file of the collection did not arrive.
    """
    query = {"species": species, "region": region, "cell_type": cell_type, "archive": archive}
    plan = _read_plan(manifest, query, label_by, per_class)
    with closing(Client(base_url, ca_bundle)) as client:
        if dry_run and isinstance(plan, Lock):
            return FetchResult(None, _count(plan.cells))
        if dry_run and isinstance(plan, Manifest):
            classes = select(client, plan, seed)
            return FetchResult(None, {c.label: c.wanted for c in classes}, _matches(classes))
        if output is None:
            raise InputError("Name the folder to fetch into (-o DIR), or ask for a dry run.")
        folder = Folder(output)
        with folder.claimed():
            return _fill(folder, plan, seed, client)


def identify_fetched(folder: Path) -> str | None:
    """The name of the shipped manifest that `folder` was fetched with, if there is one."""
    if not (folder / LOCK_NAME).is_file():
        return None

    def essence(request: dict[str, Any]) -> tuple:
        return request.get("query"), [kind | {"count": None} for kind in request.get("classes", [])]

    fetched = essence(read_lock(folder / LOCK_NAME).request)
    shipped = {name: read_manifest(path) for name, path in shipped_manifests().items()}
    return next((name for name in shipped if essence(shipped[name].identity()) == fetched), None)


def _read_plan(
    source: str | Path | None, query: dict[str, Values], label_by: str | None, count: int | None
) -> Manifest | Lock:
    if source is None:
        manifest = manifest_from_query(query, label_by)
    elif label_by or any(query.values()):
        raise InputError("Give a manifest or a query, not both. To narrow a manifest, edit a copy.")
    elif (path := locate(source)).read_bytes().lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        if count is not None:
            raise InputError("A lock file fixes its cells: leave out the number for each class.")
        lock = read_lock(path)
        return replace(lock, cells=[cell for cell in lock.cells if cell.sha256])
    else:
        manifest = read_manifest(path)
    for note in manifest.notes:
        log.info("%s", note)
    return manifest if count is None else manifest.with_count(count)


def _fill(folder: Folder, plan: Manifest | Lock, seed: int, client: Client) -> FetchResult:
    request = plan.request if isinstance(plan, Lock) else plan.identity() | {"seed": int(seed)}
    earlier = folder.lock()
    if earlier is not None:
        if earlier.request != request or (isinstance(plan, Lock) and not _agree(plan, earlier)):
            raise InputError(
                f"{folder.path} holds a fetch of other cells: the manifest, query, counts or seed "
                "differ. Nothing was changed: choose another folder."
            )
        folder.check_unchanged(earlier)
    downloads = Downloads(client, folder)
    settled, matches = earlier or plan, {}
    if isinstance(settled, Lock):
        cells = downloads.get(settled.cells)
        retried = {cell.accession for cell in cells}
        skipped = {name: why for name, why in settled.skipped.items() if name not in retried}
        skipped |= downloads.skipped
    else:
        classes = select(client, settled, seed)
        _check_matches(classes)
        cells, skipped, matches = downloads.sample(classes), downloads.skipped, _matches(classes)
        _warn_of_short_classes(classes, [cell for cell in cells if cell.sha256])
    arrived = [cell for cell in cells if cell.sha256 and cell.accession not in downloads.failed]
    if not arrived:
        raise ServiceError("No file could be downloaded. Run the same command later to try again.")
    folder.publish(Lock(request, cells, dict(sorted(skipped.items()))), arrived, earlier)
    _warn_of_weak_classes(arrived)
    if downloads.failed:
        raise ServiceError(
            f"{len(downloads.failed)} of {len(cells)} files did not arrive, and {folder.labels} "
            "lists only the others. Run the same command to try again:\n"
            + "\n".join(f"  {name}: {why}" for name, why in downloads.failed.items())
        )
    return FetchResult(folder.path, _count(arrived), matches, skipped)


def _agree(given: Lock, earlier: Lock) -> bool:
    """Whether two locks name the same downloaded files."""
    first, second = ({(c.id, c.sha256) for c in one.cells if c.sha256} for one in (given, earlier))
    return first == second


def _check_matches(classes: Sequence[Candidates]) -> None:
    empty = [repr(kind.label) for kind in classes if not kind.cells]
    if empty or not classes:
        raise InputError(
            f"No cell matches {'the class ' + ', '.join(empty) if empty else 'the query'}. "
            "A dry run shows the count for each class."
        )


def _warn_of_short_classes(classes: Sequence[Candidates], cells: Sequence[Cell]) -> None:
    counts = _count(cells)
    for kind in classes:
        if (found := counts.get(kind.label, 0)) < (kind.count or 1):
            wanted = kind.count or len(kind.cells)
            log.warning("The class %r has only %d of %d cells.", kind.label, found, wanted)


def _warn_of_weak_classes(cells: Sequence[Cell]) -> None:
    if few := ", ".join(sorted(classes_with_few_archives(cells))):
        log.warning("Scores may reflect the lab where a class has too few archives: %s.", few)
    if single := ", ".join(label for label, count in _count(cells).items() if count == 1):
        log.warning("To train, leave out the classes of one cell with --skip-bad: %s.", single)


def _count(cells: Sequence[Cell]) -> dict[str, int]:
    return dict(sorted(Counter(cell.label for cell in cells).items()))


def _matches(classes: Sequence[Candidates]) -> dict[str, int]:
    return {kind.label: len(kind.cells) for kind in classes}

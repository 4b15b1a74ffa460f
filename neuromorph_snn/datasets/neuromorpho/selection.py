"""From a manifest to each class's candidate cells, in the order in which they are taken."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from difflib import get_close_matches

from neuromorph_snn.datasets.neuromorpho.cell import Cell
from neuromorph_snn.datasets.neuromorpho.client import Client
from neuromorph_snn.datasets.neuromorpho.manifest import Conditions, Manifest, fold
from neuromorph_snn.errors import InputError

log = logging.getLogger(__name__)

BROAD_TYPES = ("principal cell", "interneuron", "sensory", "glia")
_PLACEHOLDERS = ("not reported", "not applicable")


@dataclass(frozen=True)
class Candidates:
    """All cells of one class, shuffled by the seed, and how many are wanted (None: all)."""

    label: str
    cells: list[Cell]
    count: int | None

    @property
    def wanted(self) -> int:
        """How many cells will be taken."""
        return min(self.count or len(self.cells), len(self.cells))


def select(client: Client, manifest: Manifest, seed: int) -> list[Candidates]:
    """Search for all matches of `manifest`, and sort them into its classes."""
    spellings = _spellings(client, manifest)
    members: dict[str, list[Cell]] = {kind.label: [] for kind in manifest.classes}
    left_out: Counter[str] = Counter()
    for cell in _search(client, manifest, spellings):
        labels = _labels(cell, manifest)
        if len(labels) == 1 or (labels and manifest.overlap == "first"):
            members.setdefault(labels[0], []).append(replace(cell, label=labels[0]))
        elif labels:
            left_out[f"fit several classes ({' and '.join(labels)})"] += 1
        elif not manifest.classes:
            left_out[f"have no {manifest.label_by} to be labelled by"] += 1
    if not manifest.classes:
        for label in [label for label, cells in members.items() if len(cells) == 1]:
            left_out["are alone in their class"] += len(members.pop(label))
    for reason, number in left_out.items():
        log.warning("%d cells %s and are left out.", number, reason)

    # A rank of its own for each id keeps most of a sample when the database grows.
    def rank(cell: Cell) -> bytes:
        return hashlib.sha256(f"{seed}:{cell.id}".encode()).digest()

    counts = {kind.label: kind.count for kind in manifest.classes}
    return [
        Candidates(label, sorted(members[label], key=rank), counts.get(label, manifest.count))
        for label in counts or sorted(members)
    ]


def _labels(cell: Cell, manifest: Manifest) -> list[str]:
    if manifest.classes:
        return [kind.label for kind in manifest.classes if cell.matches(kind.conditions)]
    if manifest.label_by == "cell_type":  # These come in no fixed order, unlike regions.
        return [kind for kind in BROAD_TYPES if cell.matches({"cell_type": (kind,)})]
    values = cell.metadata[manifest.label_by]
    return [value for value in values if fold(value) not in _PLACEHOLDERS][:1]


def _spellings(client: Client, manifest: Manifest) -> dict[tuple[str, str], list[str]]:
    """The stored spellings of each (field, value) in the manifest; refuses unknown values."""
    asked: dict[str, list[str]] = defaultdict(list)
    for conditions in (manifest.query, *(kind.conditions for kind in manifest.classes)):
        for field, values in conditions.items():
            asked[field] += values
    spellings, problems = {}, []
    for field, given in asked.items():
        stored = defaultdict(list)
        for value in client.field_values(field):
            stored[fold(value)].append(value)
        if not stored:
            log.warning("The service lists no values of %s, so spelling is not checked.", field)
        for value in dict.fromkeys(given):
            if stored and fold(value) not in stored:
                problems.append(f"NeuroMorpho.Org has no {field} {value!r}. {_hint(value, stored)}")
            spellings[field, value] = stored.get(fold(value), [value])
    if problems:
        raise InputError("\n".join(problems))
    return spellings


def _hint(value: str, stored: dict[str, list[str]]) -> str:
    text = fold(value)
    if "," in text and all(part.strip() in stored for part in text.split(",")):
        return "Give each value on its own, not joined by commas."
    containing = sorted((known for known in stored if text in known), key=len)[:3]
    close = containing + get_close_matches(text, stored)
    nearest = dict.fromkeys(close or get_close_matches(text, stored, cutoff=0))
    return f"Nearest: {', '.join(repr(stored[known][0]) for known in nearest)}."


def _search(
    client: Client, manifest: Manifest, spellings: dict[tuple[str, str], list[str]]
) -> list[Cell]:
    """Every cell that fits the query and may fit a class, once."""
    by_class: list[Conditions] = [kind.conditions for kind in manifest.classes] or [{}]
    searches = {}
    for conditions in by_class:
        stored = {
            field: [spelling for value in values for spelling in spellings[field, value]]
            for field, values in (manifest.query | conditions).items()
        }
        # The service may split a value at its commas, so such fields are only checked here.
        sent = {field: values for field, values in stored.items() if "," not in "".join(values)}
        searches[json.dumps(sent)] = sent
    cells = (Cell.from_record(row) for sent in searches.values() for row in client.search(sent))
    return list({cell.id: cell for cell in cells if cell.matches(manifest.query)}.values())

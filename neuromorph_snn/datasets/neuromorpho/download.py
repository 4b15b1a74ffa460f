"""Downloading cells side by side, and telling a lost file from a failing service."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.pool import ThreadPool

from neuromorph_snn.datasets.neuromorpho.cell import Cell
from neuromorph_snn.datasets.neuromorpho.client import Client, NotFound
from neuromorph_snn.datasets.neuromorpho.folder import Folder
from neuromorph_snn.datasets.neuromorpho.selection import Candidates
from neuromorph_snn.datasets.neuromorpho.transport import CONNECTIONS, ServiceError
from neuromorph_snn.errors import InputError
from neuromorph_snn.parallel import progress

log = logging.getLogger(__name__)

#: This many failures in a row are an outage, whatever they look like.
FAILURES_OF_AN_OUTAGE = 16


class Downloads:
    """Stages cells in a folder.

    Attributes
    ----------
    skipped
        By accession, why a cell cannot be used: its file is missing or malformed.
    failed
        By accession, why a cell that belongs to the collection did not arrive this time.
    """

    def __init__(self, client: Client, folder: Folder) -> None:
        self._client, self._folder = client, folder
        self._failures_in_a_row = 0
        self.skipped: dict[str, str] = {}
        self.failed: dict[str, str] = {}

    def sample(self, classes: Sequence[Candidates]) -> list[Cell]:
        """Take each class's first cells. The next in line stands in for one that is skipped.

        A cell that merely failed keeps its place, so that a bad connection cannot alter the
        sample. So does a skipped one that nothing can replace, for a later run to try again.
        """
        tried: dict[int, Cell] = {}
        while True:
            chosen = [
                cell
                for kind in classes
                for cell in sorted(kind.cells, key=self._is_skipped)[: kind.wanted]
            ]
            batch = [cell for cell in chosen if cell.id not in tried]
            if not batch:
                return [tried[number] for number in sorted(cell.id for cell in chosen)]
            tried |= {cell.id: cell for cell in self.get(batch)}

    def get(self, cells: Sequence[Cell]) -> list[Cell]:
        """Download `cells`, and return them with the checksum of each one that came."""
        results = []
        with ThreadPool(CONNECTIONS) as pool:
            for cell, error in progress(pool.imap(self._try, cells), "Downloading", len(cells)):
                results.append(cell)
                if error is None:
                    self._failures_in_a_row = 0
                else:
                    self._note(cell, error)
        return results

    def _is_skipped(self, cell: Cell) -> bool:
        return cell.accession in self.skipped

    def _try(self, cell: Cell) -> tuple[Cell, Exception | None]:
        if self._folder.holds(cell):
            return cell, None
        try:
            digest = self._folder.stage(cell, lambda: self._client.swc(cell.archive, cell.name))
        except (InputError, ServiceError) as error:
            return cell, error
        return replace(cell, sha256=digest), None

    def _note(self, cell: Cell, error: Exception) -> None:
        unusable = cell.sha256 is None and isinstance(error, InputError | NotFound)
        (self.skipped if unusable else self.failed)[cell.accession] = str(error)
        verb = "Skipped" if unusable else "Could not get"
        log.warning("%s %s %r: %s", verb, cell.accession, cell.name, error)
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= FAILURES_OF_AN_OUTAGE:
            raise ServiceError(
                f"{FAILURES_OF_AN_OUTAGE} downloads in a row failed (the last: {error}). "
                "The service may be down: run the same command later to resume."
            )

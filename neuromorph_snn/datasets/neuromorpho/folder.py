"""The output folder, which a kill at any moment leaves either unlabelled or consistent."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from neuromorph_snn.datasets.neuromorpho.cell import Cell
from neuromorph_snn.datasets.neuromorpho.lock import LOCK_NAME, Lock, read_lock
from neuromorph_snn.datasets.neuromorpho.tables import citations, write_labels
from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import NeuronFile, make_arbor
from neuromorph_snn.output import check_writable

log = logging.getLogger(__name__)


def checksum(path: Path) -> str | None:
    """The SHA-256 of a file, or None if there is no such file."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


class Folder:
    """A fetched collection.

    Downloads gather in a hidden folder. They move to ``swc/`` only after the lock file that
    lists them is written, and ``labels.csv`` comes last.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.swc = self.path / "swc"
        self.labels = self.path / "labels.csv"
        self.citations = self.path / "CITATIONS.txt"
        self._lock_file = self.path / LOCK_NAME
        self._staging = self.path / ".fetching"

    def lock(self) -> Lock | None:
        """The record of an earlier fetch. Refuses a folder that holds cells from elsewhere."""
        if self._lock_file.exists():
            return read_lock(self._lock_file)
        if self.labels.exists() or self.citations.exists() or any(self.swc.glob("*")):
            raise InputError(
                f"{self.path} already holds cells, labels or citations that fetch did not "
                "write. Nothing was changed: choose another folder."
            )
        return None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other fetches out. Downloads outlast the block only if it fails."""
        busy = FileLock(check_writable(self._staging / ".busy"))
        try:
            busy.acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"Another fetch is writing to {self.path}.") from error
        finished = False
        try:
            yield
            finished = True
        finally:
            busy.release()
            if finished or not any(self._staging.glob("*.download")):
                shutil.rmtree(self._staging, ignore_errors=True)

    def holds(self, cell: Cell) -> bool:
        """Whether the cell's file is in the collection."""
        return (self.swc / cell.file).exists()

    def check_unchanged(self, lock: Lock) -> None:
        """Refuse to go on if a fetched file has been edited."""
        changed = [
            cell.file
            for cell in lock.cells
            if checksum(self.swc / cell.file) not in (None, cell.sha256)
        ]
        if changed:
            raise InputError(
                f"These files in {self.swc} differ from what was fetched: {', '.join(changed)}. "
                "They were left as they are. Move them away to have them downloaded again."
            )

    def stage(self, cell: Cell, download: Callable[[], bytes]) -> str:
        """Download the cell, unless an interrupted run did, and return its checksum.

        Raises
        ------
        InputError
            If the download is not a neuron, or not the one that the cell's checksum names.
        """
        staged = self._staged(cell)
        digest = checksum(staged)
        if digest and cell.sha256 in (None, digest):
            return digest
        body = download()
        digest = hashlib.sha256(body).hexdigest()
        if cell.sha256 not in (None, digest):
            raise InputError("the file on the server has changed since the lock file was written")
        make_arbor(NeuronFile(cell.file, body).read())
        self._write(staged, body)
        return digest

    def publish(self, lock: Lock, cells: list[Cell], earlier: Lock | None) -> None:
        """Write `lock`, and make a collection of `cells`, which are staged or already here."""
        table = self._staging / ".labels"
        write_labels(table, cells)
        lock = replace(lock, labels_sha256=checksum(table))
        if earlier and earlier.labels_sha256 != lock.labels_sha256:
            if checksum(self.labels) in (None, earlier.labels_sha256):
                self.labels.unlink(missing_ok=True)
            else:
                log.warning(
                    "%s has been edited, so it was kept, though the cells have changed. "
                    "Move it away and fetch again for a table of them all.",
                    self.labels,
                )
        self._write(self._lock_file, lock.to_json())
        self.swc.mkdir(exist_ok=True)
        for cell in cells:
            if not self.holds(cell):
                self._staged(cell).replace(self.swc / cell.file)
        self._write(self.citations, citations(cells))
        if not self.labels.exists():
            table.replace(self.labels)

    def _staged(self, cell: Cell) -> Path:
        origin = hashlib.sha256(ascii((cell.archive, cell.name)).encode()).hexdigest()[:12]
        return self._staging / f".{cell.accession}-{origin}.download"

    def _write(self, path: Path, content: str | bytes) -> None:
        # Unlike `atomic_path`, a kill here leaves its remains where the next run clears them.
        partial = self._staging / f".{path.name}.partial"
        with partial.open("wb") as stream:
            stream.write(content.encode(errors="replace") if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)

"""Finding the neuron files that a path holds."""

import logging
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import archives, formats
from neuromorph_snn.morphology.neuron import Neuron
from neuromorph_snn.morphology.units import Scale, parse_scale

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NeuronFile:
    """A file that has been found but not yet read. It can be sent to another process.

    Attributes
    ----------
    name
        The path relative to the folder or archive that was searched.
    source
        The file's path; or, for a member of an archive, its bytes or why there are none.
    """

    name: str
    source: Path | bytes | InputError = field(repr=False)
    scale: Scale = 1
    reader: str | None = None

    def read_bytes(self) -> bytes:
        """The file's content."""
        if isinstance(self.source, InputError):
            raise self.source
        if isinstance(self.source, bytes):
            return self.source
        try:
            with self.source.open("rb", buffering=0) as stream:
                size = os.fstat(stream.fileno()).st_size
                formats.check_size(size, self.name)
                return stream.read() if size else formats.read_limited(stream, self.name)
        except OSError as error:
            raise InputError(f"{self.name}: cannot be opened ({error.strerror}).") from error

    def read(self) -> Neuron:
        """Read, validate and repair the neuron. A file of unknown suffix is taken as SWC."""
        format = formats.format_of(self.name) or "swc"
        info = None
        if format == "precomputed" and isinstance(self.source, Path):
            info = self.source.with_name("info")
        return formats.decode_neuron(
            self.read_bytes(), self.name, format, self.reader, self.scale, info
        )


#: A file's relative name, and a function that gives its `NeuronFile.source`.
Entry = tuple[str, Callable[[], Path | bytes | InputError]]


def find_files(
    path: str | os.PathLike, *, scale: Scale = 1, reader: str | None = None
) -> Iterator[NeuronFile]:
    """Yield the neuron files of a file, a folder at any depth, or a zip or tar archive.

    The order is the same each time. Hidden files and the sidecars of macOS are passed over.

    Raises
    ------
    InputError
        If `path` does not exist or holds no neuron file.
    """
    path, scale = Path(path).expanduser(), parse_scale(scale)
    formats.check_reader(reader)
    if not holds_many(path):
        yield NeuronFile(path.name, path.absolute(), scale, reader)
        return
    found, packed = False, []
    for name, source in list_entries(path):
        if formats.format_of(name):
            found = True
            yield NeuronFile(name, source(), scale, reader)
        elif archives.is_archive(name):
            packed.append(name)
    if not found:
        raise no_neuron_files(path, packed)
    if packed:
        logger.info("Archives inside %s are not opened: %s", path, ", ".join(packed[:5]))


def holds_many(path: Path) -> bool:
    """Whether `path` is a folder or an archive. It must exist."""
    try:
        return stat.S_ISDIR(path.stat().st_mode) or archives.is_archive(path.name)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot be opened ({cause}).") from error


def no_neuron_files(path: Path, names: list[str]) -> InputError:
    """The error for a folder or archive that has only the files `names`."""
    inner = next(filter(archives.is_archive, names), None)
    advice = f" To read the archive {inner} inside it, give that as the path." if inner else ""
    return InputError(
        f"{path}: no neuron files (.swc, .eswc, .swc.gz, .asc, .h5, .nml, .nmx) were found.{advice}"
    )


def list_entries(path: Path) -> Iterator[Entry]:
    """Yield every visible file of a folder or archive in one pass, or else the file `path`."""
    if not holds_many(path):
        yield path.name, path.absolute
        return
    if path.is_dir():
        yield from _list_folder(path.absolute())
        return
    for name, read in archives.list_members(path):
        if not any(map(_is_hidden, name.split("/"))):
            yield name, partial(_bytes_or_error, read)


def _is_hidden(part: str) -> bool:
    return part != ".." and (part.startswith((".", "~$")) or part == "__MACOSX")


def _bytes_or_error(read: Callable[[], bytes]) -> bytes | InputError:
    try:
        return read()
    except InputError as error:
        return InputError(str(error))


def _list_folder(root: Path) -> Iterator[Entry]:
    """Walk in order of names. Links are followed, unless they lead back to a folder above."""
    pending: list[tuple[str, bool, tuple[Path, ...]]] = [("", True, ())]
    while pending:
        name, is_folder, above = pending.pop()
        if not is_folder:
            yield name, partial(root.joinpath, name)
            continue
        folder = (root / name).resolve()
        if folder in above:
            continue
        above, prefix = (*above, folder), f"{name}/" if name else ""
        try:
            with os.scandir(folder) as entries:
                inside = [
                    (prefix + entry.name, entry.is_dir(), above)
                    for entry in entries
                    if not _is_hidden(entry.name)
                    and (entry.is_file() or entry.is_dir() or entry.is_symlink())
                ]
        except OSError as error:
            raise InputError(f"{root / name}: cannot be listed ({error.strerror}).") from error
        pending += sorted(inside, reverse=True)

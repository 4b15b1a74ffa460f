"""One pass over the members of a zip or tar archive. Nothing is unpacked to disk."""

import lzma
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import limits
from neuromorph_snn.morphology.formats import check_size, read_limited

#: A member's name and a function that gives its bytes, valid until the next member is drawn.
Member = tuple[str, Callable[[], bytes]]

_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def is_archive(name: str) -> bool:
    """Whether this is the name of a zip or tar archive."""
    return bool(_ARCHIVE.search(name))


def list_members(path: Path) -> Iterator[Member]:
    """Yield the regular files of an archive: a zip's by name, and a tar's as they are stored."""
    try:
        yield from _list_zip(path) if path.suffix.lower() == ".zip" else _list_tar(path)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(":.")
        raise InputError(f"{path}: the archive is damaged or cut short ({cause}).") from error


def _check_expansion(total: int, path: Path) -> None:
    if total > limits.ARCHIVE_ALLOWANCE and total > limits.MAX_EXPANSION * path.stat().st_size:
        raise InputError(
            f"{path}: expands past the limit of {limits.MAX_EXPANSION} times its size. "
            "If you trust it, unpack it and give the folder."
        )


def _tidy(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).lstrip("/")


def _list_zip(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        members = [(_zip_name(info), info) for info in archive.infolist() if not info.is_dir()]
        _check_expansion(sum(info.file_size for _, info in members), path)
        for name, info in sorted(members, key=lambda member: member[0].split("/")):
            if info.flag_bits & _ENCRYPTED:
                raise InputError(f"{path}: has a password. Unpack it and give the folder.")
            yield name, partial(_read, partial(archive.open, info), info.file_size, name)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without setting the flag that says so."""
    if info.flag_bits & _UTF8_NAME:
        return _tidy(info.filename)
    name = info.filename.encode("cp437").decode(errors="replace")
    return _tidy(info.filename if "\ufffd" in name else name)


def _list_tar(path: Path) -> Iterator[Member]:
    with tarfile.open(path) as archive:
        total = 0
        while (info := archive.next()) is not None:
            archive.members.clear()  # type: ignore[attr-defined]
            total += info.size + tarfile.BLOCKSIZE
            _check_expansion(total, path)
            name = _tidy(info.name)
            if info.isfile():
                yield name, partial(_read, partial(archive.extractfile, info), info.size, name)
            elif info.issym() or info.islnk():
                yield name, partial(_refuse_link, name)
        # tarfile takes a cut between members for the end, where a block of zeros should follow.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("its end is missing")


def _refuse_link(name: str) -> bytes:
    raise InputError(f"{name}: a link inside an archive. Unpack the archive and give the folder.")


def _read(open_member: Callable[[], IO[bytes] | Any], size: int, name: str) -> bytes:
    check_size(size, name)
    try:
        with open_member() as stream:
            return read_limited(stream, name)
    except (*_DAMAGE, NotImplementedError) as error:
        raise InputError(f"{name}: cannot be unpacked ({error}).") from error

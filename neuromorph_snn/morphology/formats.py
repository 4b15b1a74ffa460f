"""Which names hold neurons, and from a file's bytes to a Neuron."""

import gzip
import io
import math
import re
import struct
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from neuromorph_snn.errors import InputError
from neuromorph_snn.morphology import libraries, limits
from neuromorph_snn.morphology.neuron import Neuron
from neuromorph_snn.morphology.nodes import NodeError, Nodes
from neuromorph_snn.morphology.swc import parse_swc
from neuromorph_snn.morphology.units import Scale, apply_scale, parse_scale

# The first reader of each format is its default, and None is this package's own.
# navis is kept from H5, because it would unpickle what such a file holds.
_READERS: dict[str, tuple[str | None, ...]] = {
    "swc": (None, "navis", "neurom"),
    "asc": ("neurom",),
    "h5": ("neurom",),
    "nml": ("navis",),
    "nmx": ("navis",),
    "precomputed": ("navis",),
}
_SUFFIX = re.compile(r"\.(?:e?(swc)(?:\.txt)?|(asc|h5|nml|nmx))(?:\.gz)?$", re.IGNORECASE)
_SEGMENT_ID = re.compile(r"(^|/)\d+$")
_CHUNK_BYTES = 2**22


def format_of(name: str) -> str | None:
    """The format that a file's name indicates. Precomputed skeletons are named by a number."""
    if match := _SUFFIX.search(name):
        return (match[1] or match[2]).lower()
    return "precomputed" if _SEGMENT_ID.search(name) else None


def strip_suffix(name: str) -> str:
    """A name without the suffix of a neuron file, if it has one."""
    return _SUFFIX.sub("", name)


def check_reader(reader: str | None) -> None:
    """Refuse an unknown reader."""
    if reader not in _READERS["swc"]:
        raise InputError(f"reader must be 'navis', 'neurom' or None, not {reader!r}.")


def check_size(size: int, name: str) -> None:
    """Refuse a file that is past the limit."""
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of {limits.MAX_FILE_BYTES:,} bytes.")


def read_limited(stream: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    """All bytes of a stream whose length is not known in advance, up to the limit."""
    buffer = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        check_size(buffer.tell() + len(chunk), name)
        buffer.write(chunk)
    return buffer.getvalue()


def decode_neuron(
    data: bytes, name: str, format: str, reader: str | None, scale: Scale, info: Path | None
) -> Neuron:
    """Make a Neuron from the content of a file.

    Parameters
    ----------
    reader
        The library that reads SWC. Every other format has one reader.
    info
        The file that would describe a precomputed skeleton's attributes.
    """
    if data.startswith(b"\x1f\x8b\x08"):
        try:
            data = read_limited(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name}: the gzip data is damaged or cut short.") from error
    library = reader if reader in _READERS[format] else _READERS[format][0]
    if format != "swc":
        return _read_with(str(library), data, name, format, scale, info)
    nodes, lines, notes = parse_swc(data, name)
    if library is None:
        del data  # It can be the largest thing in memory.
    try:
        neuron = scaled_neuron(nodes, scale, name, notes)
    except NodeError as error:
        raise InputError(f"{name}, line {lines[error.row]}: {error.cause}.") from None
    if library is None:
        return neuron
    # Both libraries accept some broken files, and lose or move nodes in some valid ones.
    theirs = _read_with(library, data, name, format, scale, info)
    if not math.isclose(theirs.cable_length, neuron.cable_length, rel_tol=1e-4):
        found, written = (f"{cell.cable_length:,.1f} um" for cell in (theirs, neuron))
        theirs.notes += (f"{library} read {found} of cable, where the file has {written}",)
    return theirs


def _read_with(
    library: str, data: bytes, name: str, format: str, scale: Scale, info: Path | None
) -> Neuron:
    _check_stated_sizes(data, format, name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "0" if format == "precomputed" else f"neuron.{format}")
        path.write_bytes(data)
        if info is not None and info.is_file():
            path.with_name("info").write_bytes(info.read_bytes())
        return convert_object(libraries.load_file(path, format, library, name), scale, name)


def _check_stated_sizes(data: bytes, format: str, name: str) -> None:
    """Refuse a file whose header would make a library take more memory than the limits allow."""
    if format == "precomputed":
        vertices, edges = struct.unpack("<II", data[:8].ljust(8, b"\xff"))
        if 8 + 12 * vertices + 8 * edges > len(data):
            raise InputError(f"{name}: not a precomputed skeleton, or one that was cut short.")
    if format == "nmx":
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                check_size(sum(member.file_size for member in archive.infolist()), name)
        except zipfile.BadZipFile as error:
            raise InputError(f"{name}: not an NMX file, or a damaged one.") from error


def convert_object(value: Any, scale: Scale, name: str) -> Neuron:
    """Make a Neuron from an object of navis or NeuroM."""
    if libraries.library_of(value) == "neurom":
        return scaled_neuron(libraries.from_neurom(value, name), scale, name, [])
    nodes, stated = libraries.from_navis(value, name)
    if stated is None or set(stated) == {1} or parse_scale(scale) != 1:
        return scaled_neuron(nodes, scale, name, [])
    factors = " x ".join(
        f"{factor:g}" for factor in (stated if len(set(stated)) > 1 else stated[:1])
    )
    return scaled_neuron(nodes, stated, name, [f"scaled by its own unit of {factors} um"])


def scaled_neuron(nodes: Nodes, scale: Scale, name: str, notes: list[str]) -> Neuron:
    """Make a Neuron from nodes in a file's units."""
    xyz, radius = apply_scale(nodes.xyz, nodes.radius, scale)
    return Neuron(xyz, radius, nodes.type, nodes.parent, name, notes)

"""Sizes past which input is refused. Each is well above real use."""

#: Nodes in one neuron.
MAX_NODES = 20_000_000
#: Bytes in one file, after decompression.
MAX_FILE_BYTES = 2**30
#: An archive may expand to this many times its size, and always to `ARCHIVE_ALLOWANCE` bytes.
MAX_EXPANSION = 200
ARCHIVE_ALLOWANCE = 2**31
#: Size of a coordinate, in any unit.
MAX_COORDINATE = 1e15

"""The parts of a fitted model that a model file may hold."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

Part = TypeVar("Part", bound=type)

#: The only classes that reading a model file can build. Their names and fields are the format.
STORED_TYPES: dict[str, type] = {}


@dataclass_transform()
def stored(part: Part) -> Part:
    """Make a dataclass whose fields are written to model files."""
    STORED_TYPES[part.__name__] = dataclass(eq=False)(part)
    return part

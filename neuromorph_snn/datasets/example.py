"""The bundled C. elegans cells."""

from pathlib import Path
from typing import Any

from neuromorph_snn.datasets.collection import Collection
from neuromorph_snn.datasets.loading import load_collection


def example_path() -> Path:
    """The folder of 274 C. elegans neurons: ``swc/``, ``labels.csv`` and OpenWorm's notice."""
    return Path(__file__).parent / "celegans"


def load_example(**options: Any) -> Collection:
    """The C. elegans motor, sensory and interneurons. `options` go to `load_collection`.

    Mirror pairs and serial homologues, which are near copies, form one group.

    Examples
    --------
    >>> len(load_example())
    274
    """
    return load_collection(example_path(), **options)

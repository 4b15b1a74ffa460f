"""Collections of neurons, their labels, and the bundled example."""

from neuromorph_snn.datasets.collection import Collection
from neuromorph_snn.datasets.example import example_path, load_example
from neuromorph_snn.datasets.loading import load_collection
from neuromorph_snn.datasets.streaming import Outcome, map_files

__all__ = ["Collection", "Outcome", "example_path", "load_collection", "load_example", "map_files"]

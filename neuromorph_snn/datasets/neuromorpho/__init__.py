"""Collections from NeuroMorpho.Org."""

from neuromorph_snn.datasets.neuromorpho.fetching import FetchResult, fetch, identify_fetched
from neuromorph_snn.datasets.neuromorpho.manifest import shipped_manifests
from neuromorph_snn.datasets.neuromorpho.transport import ServiceError

__all__ = ["FetchResult", "ServiceError", "fetch", "identify_fetched", "shipped_manifests"]

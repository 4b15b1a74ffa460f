"""Torch modules: tensors in, logits out."""

from neuromorph_snn.networks.base import PointNetwork
from neuromorph_snn.networks.spcnnet import SPCNNet
from neuromorph_snn.networks.spt import SpikingPointTransformer
from neuromorph_snn.networks.tnet import TNet

__all__ = ["PointNetwork", "SPCNNet", "SpikingPointTransformer", "TNet"]

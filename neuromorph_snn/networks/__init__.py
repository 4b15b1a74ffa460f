"""Torch modules: tensors in, logits out."""

from neuromorph_snn.networks.base import PointNetwork
from neuromorph_snn.networks.cnn import ProjectionCNN, VoxelCNN
from neuromorph_snn.networks.dense import DenseNetwork
from neuromorph_snn.networks.informed import Informed
from neuromorph_snn.networks.pointnet import PointNet, SpikingPointNet
from neuromorph_snn.networks.pointnet2 import PointNet2
from neuromorph_snn.networks.spcnnet import SPCNNet
from neuromorph_snn.networks.spt import SpikingPointTransformer
from neuromorph_snn.networks.tnet import TNet

__all__ = [
    "DenseNetwork",
    "Informed",
    "PointNet",
    "PointNet2",
    "PointNetwork",
    "ProjectionCNN",
    "SPCNNet",
    "SpikingPointNet",
    "SpikingPointTransformer",
    "TNet",
    "VoxelCNN",
]

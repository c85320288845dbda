"""Multilayer threshold networks, with and without weight sharing."""

from networks.multilayer.constructions import baum_net, moment_curve_net
from networks.multilayer.convolution import convolutional_net, time_delay_net
from networks.multilayer.graph import BIAS, ZERO, NodeClass
from networks.multilayer.net import EquivalenceNet, ThresholdNet
from networks.multilayer.order_statistics import build_tied_shattered_set
from networks.multilayer.search import find_labellings, find_shattered_set
from networks.multilayer.symmetry import SymmetryNet
from networks.multilayer.training import train_threshold_net
from networks.multilayer.witnesses import Witnesses

__all__ = [
    "BIAS",
    "ZERO",
    "EquivalenceNet",
    "NodeClass",
    "SymmetryNet",
    "ThresholdNet",
    "Witnesses",
    "baum_net",
    "build_tied_shattered_set",
    "convolutional_net",
    "find_labellings",
    "find_shattered_set",
    "moment_curve_net",
    "time_delay_net",
    "train_threshold_net",
]

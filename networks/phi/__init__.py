"""Φ-nets and their training algorithms."""

from networks.phi.data_dependent import moody_darken, regularization_net
from networks.phi.net import PhiNet
from networks.phi.training import train_phi_net

__all__ = ["PhiNet", "moody_darken", "regularization_net", "train_phi_net"]

"""The basis functions of Holden's chapter 2. A basis includes the constant feature: see `Basis`."""

from networks.bases.base import Basis, Mixed
from networks.bases.functions import Functions, Masks, Predicates
from networks.bases.hidden_units import SigmoidUnits, ThresholdUnits
from networks.bases.local import CMAC, Kanerva
from networks.bases.polynomial import Linear, Polynomial
from networks.bases.radial import KERNELS, Radial

__all__ = [
    "CMAC",
    "KERNELS",
    "Basis",
    "Functions",
    "Kanerva",
    "Linear",
    "Masks",
    "Mixed",
    "Polynomial",
    "Predicates",
    "Radial",
    "SigmoidUnits",
    "ThresholdUnits",
]

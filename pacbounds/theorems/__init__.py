"""The catalogue: one frozen record for each theorem."""

from pacbounds.theorems.custom import tail_bound, union_bound
from pacbounds.theorems.record import Erratum, Theorem
from pacbounds.theorems.registry import catalogue, errata, theorem

__all__ = ["Erratum", "Theorem", "catalogue", "errata", "tail_bound", "theorem", "union_bound"]

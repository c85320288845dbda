"""Exact dichotomy counts, separability and VC dimensions, for Φ-nets and finite hypothesis classes."""

from networks.shattering.cost import TooCostlyError, cover_count
from networks.shattering.counting import DichotomyCount, count_dichotomies
from networks.shattering.dimension import BasisDimension, ShatteredSet, largest_shattered_subset, vc_dimension
from networks.shattering.enumeration import Dichotomy, DichotomyBatch, dichotomies, dichotomy_batches
from networks.shattering.separation import Separation, failing_labelling, separate
from networks.shattering.tables import TableGrowth, table_growth, table_vc_dimension

__all__ = [
    "BasisDimension",
    "Dichotomy",
    "DichotomyBatch",
    "DichotomyCount",
    "Separation",
    "ShatteredSet",
    "TableGrowth",
    "TooCostlyError",
    "count_dichotomies",
    "cover_count",
    "dichotomies",
    "dichotomy_batches",
    "failing_labelling",
    "largest_shattered_subset",
    "separate",
    "table_growth",
    "table_vc_dimension",
    "vc_dimension",
]

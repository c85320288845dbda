"""Self-structuring: the sparsest Φ-net that attains the least-squares error (Holden, chapter 6)."""

from networks.structuring.api import feature_rank, null_space_solutions, self_structure
from networks.structuring.consistent import SmallestClassifier, find_smallest_classifier
from networks.structuring.lms import TanhLMS
from networks.structuring.null_space import NullSpaceSolution
from networks.structuring.result import StructuredNet

__all__ = [
    "NullSpaceSolution",
    "SmallestClassifier",
    "StructuredNet",
    "TanhLMS",
    "feature_rank",
    "find_smallest_classifier",
    "null_space_solutions",
    "self_structure",
]

"""Concept classes whose labellings of given points are enumerated exactly. See `find_dichotomies`."""

from networks.concepts.base import ConceptClass
from networks.concepts.boxes import Boxes, Conjunctions, Cubes
from networks.concepts.combinators import Combination, Union, WeightedVote
from networks.concepts.hypotheses import Hypothesis
from networks.concepts.intervals import Intervals, Stumps, Thresholds
from networks.concepts.linear import Balls, PhiNets, SparsePhiNets
from networks.concepts.polygons import ConvexPolygons
from networks.concepts.threshold_nets import ThresholdNets
from networks.concepts.trees import Trees

__all__ = [
    "Balls",
    "Boxes",
    "Combination",
    "ConceptClass",
    "Conjunctions",
    "ConvexPolygons",
    "Cubes",
    "Hypothesis",
    "Intervals",
    "PhiNets",
    "SparsePhiNets",
    "Stumps",
    "ThresholdNets",
    "Thresholds",
    "Trees",
    "Union",
    "WeightedVote",
]

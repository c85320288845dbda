"""Hypothesis classes. Parameters may be symbols.

>>> halfspaces(2).vc.upper, halfspaces(2).growth(4)
(3, 14)
"""

from pacbounds.classes.combinators import all_of, any_of, boolean, either_side, union, weighted_vote
from pacbounds.classes.core import HypothesisClass
from pacbounds.classes.generic import finite, growth, natarajan, vc
from pacbounds.classes.geometric import (
    balls,
    boxes,
    conjunctions,
    convex_polygons,
    intervals,
    squares,
    stumps,
    thresholds,
)
from pacbounds.classes.learners import (
    compression,
    gaussian_posterior,
    majority_vote,
    posterior,
    regularized_learner,
    sampled_posterior,
    scenario,
    stable_learner,
    tightest_box,
)
from pacbounds.classes.losses import (
    bounded_differences,
    distribution_function,
    fixed_hypothesis,
    parameter_ball,
    uniform_cover,
)
from pacbounds.classes.multilayer import (
    equivalence_net,
    node_classes,
    piecewise_net,
    relu_net,
    sigmoid_net,
    threshold_layers,
    threshold_net,
)
from pacbounds.classes.phi_nets import halfspaces, phi_net, polynomial, rbf, sparse
from pacbounds.classes.polynomial_signs import sign_tests
from pacbounds.classes.registry import to_class
from pacbounds.classes.regression import phi_regressor, pseudo_dimension
from pacbounds.classes.scores import (
    convex_hull,
    frobenius_net,
    kernel_class,
    l1_linear,
    l2_linear,
    lipschitz_loss,
    margin,
    rademacher,
)
from pacbounds.classes.trees import decision_tree

__all__ = [
    "HypothesisClass",
    "all_of",
    "any_of",
    "balls",
    "boolean",
    "bounded_differences",
    "boxes",
    "compression",
    "conjunctions",
    "convex_hull",
    "convex_polygons",
    "decision_tree",
    "distribution_function",
    "either_side",
    "equivalence_net",
    "finite",
    "fixed_hypothesis",
    "frobenius_net",
    "gaussian_posterior",
    "growth",
    "halfspaces",
    "intervals",
    "kernel_class",
    "l1_linear",
    "l2_linear",
    "lipschitz_loss",
    "majority_vote",
    "margin",
    "natarajan",
    "node_classes",
    "parameter_ball",
    "phi_net",
    "phi_regressor",
    "piecewise_net",
    "polynomial",
    "posterior",
    "pseudo_dimension",
    "rademacher",
    "rbf",
    "regularized_learner",
    "relu_net",
    "sampled_posterior",
    "scenario",
    "sigmoid_net",
    "sign_tests",
    "sparse",
    "squares",
    "stable_learner",
    "stumps",
    "threshold_layers",
    "threshold_net",
    "thresholds",
    "tightest_box",
    "to_class",
    "uniform_cover",
    "union",
    "vc",
    "weighted_vote",
]

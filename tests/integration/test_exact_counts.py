"""The catalogue's growth bounds against exact counts on given points."""

import math
import random
from itertools import product

import numpy as np
import pytest

import networks
import pacbounds as pb
from tests.networks.concepts.test_polygons import TRAPEZOID, TRAPEZOID_LABELS

CLASSES = {
    "thresholds": 1,
    "intervals(2)": 1,
    "either_side(intervals(1))": 1,
    "boxes(2)": 2,
    "boxes(3)": 3,
    "squares": 2,
    "balls(2)": 2,
    "convex_polygons(3)": 2,
    "stumps(3)": 3,
    "decision_tree(2, depth=2)": 2,
    "decision_tree(1, leaves=4)": 1,
    "decision_tree(3, leaves=3)": 3,
    "halfspaces(2)": 2,
    "halfspaces(2, bias=False)": 2,
    "polynomial(2, 2)": 2,
    "sparse(polynomial(2, 2), 3)": 2,
    "sparse(polynomial(2, 2), 2, bias=False)": 2,
    "sparse(halfspaces(3, bias=False), 1)": 3,
    "threshold_layers([2, 2, 1])": 2,
    "union(boxes(2), balls(2))": 2,
    "all_of(halfspaces(2), copies=2)": 2,
    "any_of(boxes(2), stumps(2))": 2,
    "any_of(intervals(1), copies=2)": 1,
    "weighted_vote(stumps(2), 2)": 2,
    "weighted_vote(thresholds, 2)": 1,
}
BINARY_CLASSES = [
    "conjunctions(4)",
    "conjunctions(4, monotone=True)",
    "conjunctions(4, literals=2)",
    "polynomial(4, 1, binary_inputs=True)",
]
PARABOLA = [(t, t * t) for t in range(1, 9)]
CUBE = list(product((0, 1), repeat=4))


def check_growth_bound(cls, points, **options):
    result = pb.shatter(cls, points, **options)
    assert result.value <= result.growth_bound == result.hypotheses.growth(len(set(points)))
    assert result.largest_shattered.value <= result.hypotheses.vc.upper


@pytest.mark.parametrize("cls", CLASSES)
def test_count_is_within_the_growth_bound(cls):
    rng = random.Random(0)
    for size, radius in [(1, 1), (2, 1), (4, 1), (6, 2), (9, 2), (5, 1000), (9, 1000)]:
        points = [tuple(rng.randint(-radius, radius) for _ in range(CLASSES[cls])) for _ in range(size)]
        check_growth_bound(cls, points)


@pytest.mark.parametrize("cls", BINARY_CLASSES)
def test_count_on_binary_points_is_within_the_growth_bound(cls):
    for size in (1, 3, 6, 12, 16):
        check_growth_bound(cls, random.Random(size).sample(CUBE, size))


@pytest.mark.parametrize("function", ["and", "or", "xor", "majority"])
def test_boolean_combination_is_within_the_growth_bound(function):
    check_growth_bound(
        "boolean(thresholds, thresholds, intervals(1))", [(x,) for x in range(9)], function=function
    )


@pytest.mark.parametrize(
    ("cls", "points"),
    [
        ("thresholds", list(range(9))),
        ("intervals(3)", list(range(20))),
        ("stumps(1)", list(range(9))),
        ("halfspaces(2)", PARABOLA),
        ("polynomial(1, 3)", list(range(9))),
        ("balls(2)", PARABOLA),
        ("boxes(1)", list(range(9))),
        ("boxes(2)", [(0, 1), (1, 0), (2, 1), (1, 2)]),
        ("squares", [(0, 0), (4, 1), (1, 4)]),
        ("convex_polygons(3)", [(10, 0), (6, 8), (-2, 10), (-9, 4), (-9, -4), (-2, -10), (6, -8)]),
        ("all_of(halfspaces(2), copies=2)", PARABOLA[:5]),
        ("conjunctions(4)", CUBE),
        ("conjunctions(4, monotone=True)", CUBE),
        ("conjunctions(4, literals=2)", CUBE),
        ("threshold_layers([2, 1])", PARABOLA),
    ],
)
def test_growth_bound_is_attained(cls, points):
    result = pb.shatter(cls, points)
    assert result.value == result.growth_bound


def test_state_count_of_a_tied_network_is_within_the_catalogue_product_bound():
    net, rng = networks.convolutional_net(4, [(2, 1)], pool=True), random.Random(0)
    points = [[rng.randint(-50, 50) for _ in range(4)] for _ in range(9)]
    count, result = networks.count_network_states(net, points), pb.shatter(net, points)
    assert result.value == count.outputs < count.states == result.dichotomies.state_count
    assert count.states <= count.product_bound and count.outputs <= result.growth_bound
    bound = pb.theorem("equivalence_product").claims[0]
    factors = [bound.substitute(n_i=3, c_i=3, m=9), bound.substitute(n_i=2, c_i=1, m=9)]
    assert count.product_bound == pb.evaluate(factors[0]).value * pb.evaluate(factors[1]).value


@pytest.mark.parametrize(
    ("cls", "options", "message"),
    [
        ("vc(3)", {}, "cannot be enumerated"),
        ("threshold_layers([2, 2])", {}, "cannot be enumerated"),
        ("boxes(n)", {}, "has symbols"),
        ("boxes(3)", {}, "3 coordinates, and these have 2"),
        ("phi_net(3)", {}, "needs its basis"),
        ("phi_net(4)", {"basis": networks.Linear()}, r"is a phi_net\(3"),
        ("boxes(2)", {"basis": networks.Linear()}, "goes with phi_net"),
        ("boolean(boxes(2), balls(2))", {}, "needs its function"),
        ("boxes(2)", {"function": "and"}, "goes with boolean"),
        ("polynomial(2, 2, binary_inputs=True)", {}, "at most two values"),
        ("conjunctions(2)", {}, "0 and 1"),
    ],
)
def test_incompatible_class_raises(cls, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.shatter(cls, PARABOLA, **options)


def test_infeasible_count_raises_undecided():
    with pytest.raises(pb.UndecidedError, match="would take about"):
        pb.shatter("boxes(2)", PARABOLA, max_seconds=1e-9)


@pytest.mark.parametrize(("size", "bound_delta"), [(1000, 0.045), (12, 0.05)])
def test_rademacher_bound_splits_delta_only_for_monte_carlo(size, bound_delta):
    answer = pb.certify_by_rademacher("thresholds", range(size), mistakes=0, delta=0.05)
    complexity = networks.compute_rademacher_complexity(
        range(size), networks.concepts.Thresholds(), delta=0.005
    )
    # Mohri, Rostamizadeh and Talwalkar, first edition, theorem 3.1.
    expected = 2 * complexity.upper + 3 * math.sqrt(math.log(2 / bound_delta) / (2 * size))
    assert min(expected, 1) <= answer.value <= expected + 1e-5
    assert ("Monte Carlo" in answer.steps[0]) == (size == 1000)


def test_rademacher_bound_rejects_a_fitted_basis():
    basis = networks.Kanerva(PARABOLA, radius=2, fitted=True)
    with pytest.raises(pb.InputError, match="depends on the sample"):
        pb.certify_by_rademacher("phi_net(9)", PARABOLA, basis=basis, mistakes=0, delta=0.05)


def test_rademacher_bound_rejects_centres_from_the_sample():
    basis = networks.Kanerva(PARABOLA[:2], radius=2)
    with pytest.raises(pb.InputError, match="depends on the sample"):
        pb.certify_by_rademacher("phi_net(3)", PARABOLA, basis=basis, mistakes=0, delta=0.05)


def test_rademacher_bound_rejects_a_confidence_as_delta():
    with pytest.raises(pb.InputError, match=r"pass 0\.05"):
        pb.certify_by_rademacher("thresholds", range(100), mistakes=0, delta=0.95)


def test_rademacher_bound_requires_declared_duplicates():
    with pytest.raises(pb.InputError, match="90 of the 100 rows"):
        pb.certify_by_rademacher("thresholds", [*range(10)] * 10, mistakes=0, delta=0.05)


def test_rademacher_split_of_delta_depends_on_the_sample_size_only():
    options = {"mistakes": 0, "delta": 0.05, "independent_repeats": True}
    for points in ([0] * 18, range(18)):
        assert "Monte Carlo" in pb.certify_by_rademacher("thresholds", points, **options).steps[0]


def test_convex_polygons_are_bounded():
    assert pb.shatter("convex_polygons(3)", TRAPEZOID).find_witness(TRAPEZOID_LABELS) is None


def test_witness_of_a_vote_states_the_values_of_its_voters():
    rule = str(pb.shatter("weighted_vote(stumps(1), 3)", range(4)).find_witness([1, 0, 1, 0]))
    assert [eval(rule, {"x1": x}) for x in range(4)] == [True, False, True, False]


def test_array_of_formulas_is_parsed():
    assert pb.shatter("intervals", np.array(["sqrt(2)", "sqrt(8)/2", "1"])).value == 4

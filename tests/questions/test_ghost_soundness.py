"""The ghost-sample defaults against exact failure probabilities, and the level count by enumeration."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom, ksone, kstwo
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import networks
import pacbounds as pb
from pacbounds import classes
from pacbounds.theorems.enums import Trait
from tests.questions.test_soundness import (
    ROUNDING,
    compute_interval_failure,
    compute_simultaneous_failure,
    compute_threshold_failure,
)

ERRORS = np.linspace(0.005, 0.995, 199)


@pytest.mark.parametrize("theorem", [None, "ghost_gap", "ghost_hoeffding", "ghost_hoeffding_simple"])
@pytest.mark.parametrize("m", [20, 60, 300])
@pytest.mark.parametrize("eps", [0.11, 0.3, 0.45])
def test_gaps_of_thresholds_and_of_one_hypothesis(theorem, m, eps):
    """With constant labels, the largest gap of thresholds is the Kolmogorov-Smirnov statistic."""

    def compute_bound(cls, two_sided):
        return pb.failure_probability(cls, samples=m, gap=eps, two_sided=two_sided, theorem=theorem).value

    assert kstwo.sf(eps, m) <= compute_bound("thresholds()", True)
    assert ksone.sf(eps, m) <= compute_bound("thresholds()", False)
    assert binom.cdf(np.floor(m * (ERRORS - eps) + 1e-9), m, ERRORS).max() <= compute_bound("vc(0)", False)


@pytest.mark.parametrize("delta", [0.7, 0.05])
@pytest.mark.parametrize("eps", [0.1, 0.35])
def test_excess_risk_of_two_complementary_hypotheses(eps, delta):
    """Ties go to the worse hypothesis, whose error is (1 + eps)/2."""
    size = pb.sample_size("vc(1)", excess=eps, delta=delta)
    sizes = np.arange(size.value, size.value + 20)
    assert binom.cdf(sizes // 2, sizes, (1 + eps) / 2).max() <= delta
    if size.necessary and (m := size.necessary.value - 1):
        best_learner = binom.cdf((m - 1) // 2, m, (1 + eps) / 2) + binom.pmf(m / 2, m, (1 + eps) / 2) / 2
        assert best_learner > delta
    assert size.necessary or delta > 0.5


@pytest.mark.parametrize(
    ("start", "rate", "eps", "exact", "bound"),
    [(50, 0.1, 0.25, 0.00808, 0.0418), (100, 0.05, 0.15, 0.00171, 0.0107), (200, 0.2, 0.3, 0.00137, 0.0071)],
)
def test_bound_covers_all_larger_samples_simultaneously(start, rate, eps, exact, bound):
    survival_probabilities = binom.pmf(np.arange(start + 1), start, eps)
    for m in range(start, 3001):
        survival_probabilities[: math.floor(rate * m + 1e-9) + 1] = 0
        survival_probabilities = np.convolve(survival_probabilities, [1 - eps, eps])
    assert 1 - survival_probabilities.sum() == pytest.approx(exact, rel=4e-3)
    actual = pb.theorem("ghost_moment").evaluate(d=0, m=start, k=round(rate * start), eps=eps).value
    assert exact <= float(actual) == pytest.approx(bound, rel=1e-2)


@pytest.mark.parametrize("m", [10, 45, 160])
@pytest.mark.parametrize("eps", [Fraction(1, 10), Fraction(3, 10), Fraction(9, 20)])
def test_level_bounds_cover_thresholds_and_intervals(m, eps):
    """Thresholds are halfspaces on the line, and intervals are signs of quadratics."""
    for k in (0, 1, 5):
        bound = pb.failure_probability("halfspaces(1)", samples=m, mistakes=k, error=eps).value
        assert compute_threshold_failure(k, m, float(eps)) <= bound * ROUNDING
    assert (
        compute_interval_failure(m, eps)
        <= pb.failure_probability("polynomial(1, 2)", samples=m, error=eps).value
    )


@pytest.mark.parametrize("delta", [0.9, 0.05])
def test_level_risk_covers_the_observed_count(delta):
    answers = [pb.risk("halfspaces(1)", samples=60, mistakes=k, delta=delta) for k in range(60)]
    assert {"ghost_levels", "ghost_levels_binomial"} <= {answer.theorem for answer in answers}
    assert (
        compute_simultaneous_failure(np.array([*(float(answer.value) for answer in answers), 1.0])) <= delta
    )


def compute_largest_level_sum(dichotomies, z):
    """Return the largest sum of z^errors over all labellings of the points."""
    predictions = np.array(sorted(dichotomies))
    labellings = np.array(list(itertools.product((1, -1), repeat=predictions.shape[1])))
    return (z ** ((predictions.shape[1] - labellings @ predictions.T) // 2)).sum(axis=1).max()


def list_dichotomies(points, bias=True):
    return {tuple(labels) for labels, _ in networks.dichotomies(points, networks.Linear(bias=bias))}


def compute_class_level_sum(cls, point_count, z):
    values = classes.to_class(cls).traits[Trait.LEVEL_COUNT]
    return float(pb.evaluate("H*LevelSum(W, n, z)", n=point_count, z=z, **values).value)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("bias", [True, False])
def test_level_count_on_degenerate_points(seed, bias):
    rng = np.random.default_rng(seed)
    input_count, point_count = rng.integers(1, 4), rng.integers(4, 10)
    points = (
        rng.integers(-1, 2, (point_count, input_count))
        if seed % 3
        else rng.integers(-50, 50, (point_count, input_count))
    )
    dichotomies = list_dichotomies(points, bias)
    for z in (0.05, 0.4, 0.8, 1):
        bound = compute_class_level_sum(f"halfspaces({input_count}, bias={bias})", int(point_count), z)
        assert compute_largest_level_sum(dichotomies, z) <= bound * (1 + 1e-12)


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_moment_curve_attains_the_level_count(degree):
    dichotomies = list_dichotomies([[t**power for power in range(1, degree + 1)] for t in range(9)])
    for z in (0.1, 0.5, 0.9):
        exact_sum = compute_class_level_sum(f"polynomial(1, {degree})", 9, z)
        assert compute_largest_level_sum(dichotomies, z) == pytest.approx(exact_sum, rel=1e-12)
        assert all(
            exact_sum <= pb.theorem("level_count").evaluate(W=degree + 1, m=9, z=z, t=t).value
            for t in (0.1, 0.5, 1)
        )


@pytest.mark.parametrize("bias", [True, False])
def test_level_count_of_sparse_nets(bias):
    points = np.random.default_rng(1).integers(-3, 4, (10, 3))
    dichotomies = set().union(*(list_dichotomies(points[:, [column]]) for column in range(3)))
    if not bias:
        dichotomies = dichotomies.union(
            *(list_dichotomies(points[:, pair], False) for pair in ([0, 1], [0, 2], [1, 2]))
        )
    bound = compute_class_level_sum(f"sparse(halfspaces(3), 2, bias={bias})", 10, 0.3)
    assert compute_largest_level_sum(dichotomies, 0.3) <= bound


@pytest.mark.parametrize(
    ("cls", "is_in_scope"),
    [
        *((cls, True) for cls in ("phi_net(9)", "halfspaces(4, bias=False)", "polynomial(2, 3)", "rbf(7)")),
        *((cls, True) for cls in ("rbf(7, 'cubic', inputs=2)", "sparse(phi_net(40), 5)", "relu_net([6, 1])")),
        *((cls, False) for cls in ("vc(9)", "phi_regressor(9)", "rbf(7, placed='on_examples')", "balls(3)")),
        *(
            (cls, False)
            for cls in ("rbf(7, placed='adaptive')", "threshold_layers([3, 2])", "relu_net([6, 3])")
        ),
        *((cls, False) for cls in ("union(phi_net(3), phi_net(4))", "all_of(halfspaces(2), halfspaces(2))")),
    ],
)
def test_scope_of_the_level_count(cls, is_in_scope):
    table = pb.compare(cls, error=0.1, delta=0.05, theorems=["ghost_chain_binomial"])
    assert (table[0].answer is not None) == is_in_scope


@pytest.mark.parametrize(
    ("model", "label_count", "is_in_scope"),
    [
        (LogisticRegression(), 2, True),
        (LogisticRegression(), 3, False),
        (DecisionTreeClassifier(max_depth=1), 2, False),
    ],
)
def test_scope_of_the_level_count_for_models(model, label_count, is_in_scope):
    inputs = np.random.default_rng(0).normal(size=(30, 4))
    hypotheses = pb.from_model(model.fit(inputs, np.arange(30) % label_count))
    assert (Trait.LEVEL_COUNT in hypotheses.traits) == is_in_scope


@pytest.mark.parametrize("cls", ["vc(1)", "phi_net(2)", "sparse(phi_net(5), 2)", "pseudo_dimension(1)"])
@pytest.mark.parametrize("delta", [Fraction(1, 20), Fraction(999, 1000)])
def test_theorems_and_parameters_of_all_counts_share_one_delta(cls, delta):
    m, denominator = 40, 3 if cls.startswith("pseudo") else 1
    totals = (Fraction(numerator, denominator) for numerator in range(m * denominator + 1))
    answers = [pb.risk(cls, samples=m, mistakes=total, delta=delta) for total in totals]
    choices = {
        (answer.theorem, *map(answer.parameters.get, ("g", "z", "t", "delta")))
        for answer in answers
        if not answer.vacuous
    }
    assert len(choices) > 2 and sum(choice[-1] for choice in choices) <= delta

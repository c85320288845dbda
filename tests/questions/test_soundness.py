"""Answers against failure probabilities that are known exactly."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import pacbounds as pb
from pacbounds import classes
from tests import oracle

errors = st.integers(2, 45).map(lambda percent: Fraction(percent, 100))
deltas = st.sampled_from([Fraction(1, 2), Fraction(1, 20), Fraction(1, 10**6)])
ROUNDING = 1 + 1e-9


def compute_threshold_failure(k, m, eps):
    """One of the two stretches of mass eps beside the target holds at most k examples."""
    joint_probability = sum(
        binom.pmf(i, m, eps) * binom.cdf(k, m - i, eps / (1 - eps)) for i in range(min(k, m) + 1)
    )
    return 2 * binom.cdf(k, m, eps) - joint_probability


def compute_interval_failure(m, eps):
    """With an empty target: some spacing between the examples is longer than eps."""
    return sum((-1) ** (j + 1) * math.comb(m + 1, j) * (1 - j * eps) ** m for j in range(1, int(1 / eps) + 1))


def compute_subset_failure(k, m, d, points):
    """The d rarest of `points` equally likely points are drawn at most k times in all."""

    @cache
    def count_assignments(count, cells, draws, remaining, budget):
        # Cells are filled in order of their counts. Past `budget`, only the first d are constrained.
        if cells == 0 or draws < count * cells or (remaining and count * remaining > budget):
            return int(cells == draws == 0)
        if remaining == 0:
            return count_with_minimum(count, cells, draws)
        total, orders = 0, 1
        for cell_count in range(cells + 1):
            selected_count = min(cell_count, remaining)
            if cell_count * count > draws or selected_count * count > budget:
                break
            rest = count_assignments(
                count + 1,
                cells - cell_count,
                draws - cell_count * count,
                remaining - selected_count,
                budget - selected_count * count,
            )
            total += math.comb(cells, cell_count) * orders * rest
            orders *= math.comb(draws - cell_count * count, count)
        return total

    @cache
    def count_with_minimum(count, cells, draws):
        if cells == 0:
            return int(draws == 0)
        return sum(
            math.comb(draws, i) * count_with_minimum(count, cells - 1, draws - i)
            for i in range(count, draws + 1)
        )

    return Fraction(count_assignments(0, points, m, d, k), points**m)


def test_exact_probabilities_by_enumeration():
    draws = np.indices((4,) * 6).reshape(6, -1)
    rarest = np.sort([(draws == point).sum(axis=0) for point in range(4)], axis=0)[:2].sum(axis=0)
    assert [compute_subset_failure(k, 6, 2, 4) for k in range(3)] == [
        Fraction(int((rarest <= k).sum()), 4**6) for k in range(3)
    ]
    assert compute_threshold_failure(0, 6, 0.25) == pytest.approx(
        (((draws == 1).sum(axis=0) == 0) | ((draws == 2).sum(axis=0) == 0)).mean()
    )


def list_bounds(cls, **question):
    bounds = {row.theorem: float(row.value) for row in pb.compare(cls, **question) if row.answer}
    # These have no conditions, so they must answer: a theorem that raises would otherwise go unchecked.
    expected = {"vc_uniform", "devroye", "parrondo"}
    if "error" in question:
        is_below_error = question["mistakes"] < question["error"] * question["samples"]
        expected = {"ghost_moment", *(expected | {"relative_deviation"} if is_below_error else ())}
    assert expected <= bounds.keys()
    return bounds.items()


@settings(max_examples=40)
@given(st.integers(1, 400), st.integers(0, 12), errors)
def test_failure_probabilities(m, k, eps):
    k = min(k, m)
    exact = {
        "finite(1)": binom.cdf(k, m, float(eps)),
        "thresholds()": compute_threshold_failure(k, m, float(eps)),
    }
    exact |= {"intervals()": compute_interval_failure(m, eps)} if k == 0 else {}
    for cls, truth in exact.items():
        for name, bound in list_bounds(cls, samples=m, mistakes=k, error=eps):
            assert truth <= bound * ROUNDING, (cls, name)


@pytest.mark.parametrize(("d", "points"), [(1, 2), (1, 10), (2, 4), (3, 9), (5, 6)])
@pytest.mark.parametrize("m", [5, 25, 70])
def test_all_subsets_of_equally_likely_points(d, points, m):
    for cls in (classes.vc(d), classes.finite(math.comb(points, d))):
        for k in (0, 1, 4):
            eps = Fraction(d, points) - Fraction(1, 10**9)
            for name, bound in list_bounds(cls, samples=m, mistakes=k, error=eps):
                assert compute_subset_failure(k, m, d, points) <= bound * ROUNDING, name
        for delta in (0.5, 0.05):
            violating_counts = [
                k
                for k in range(m)
                if pb.risk(cls, samples=m, mistakes=k, delta=delta).value < Fraction(d, points)
            ]
            assert (
                not violating_counts or compute_subset_failure(max(violating_counts), m, d, points) <= delta
            )


def compute_simultaneous_failure(risks):
    """The probability that for some k, at most k of the uniform examples lie below risks[k]."""
    m, counts, coverage = len(risks) - 1, np.arange(len(risks)), 0.0
    survival_probabilities = (counts == 0).astype(float)
    for k, edge in enumerate(np.minimum.accumulate(risks[::-1])[::-1]):
        if edge >= 1:
            break
        survival_probabilities = survival_probabilities @ binom.pmf(
            counts - counts[:, None], m - counts[:, None], (edge - coverage) / (1 - coverage)
        )
        survival_probabilities[: k + 1], coverage = 0, edge
    return 1 - survival_probabilities.sum()


@pytest.mark.parametrize("theorem", [None, "ghost_moment", "hypergeometric", "relative_deviation", "devroye"])
@pytest.mark.parametrize(("m", "delta"), [(12, 0.9), (60, 0.5), (60, 0.05)])
def test_observed_count_is_covered_for_all_thresholds_simultaneously(theorem, m, delta):
    def risk(k):
        return float(pb.risk("thresholds()", samples=m, mistakes=k, delta=delta, theorem=theorem).value)

    assert compute_simultaneous_failure(np.array([*map(risk, range(m)), 1.0])) <= delta


def test_simultaneous_check_rejects_a_bound_for_one_hypothesis():
    risks = [float(pb.risk("finite(1)", samples=60, mistakes=k, delta=0.05).value) for k in range(61)]
    assert compute_simultaneous_failure(np.array(risks)) > 0.2


@pytest.mark.parametrize(
    "cls", ["finite(1)", "vc(0)", "posterior(0)", "compression(0)", "compression(0, preferent=True)"]
)
@pytest.mark.parametrize("delta", [0.9, 0.05])
def test_observed_count_is_covered_for_one_hypothesis(cls, delta):
    m = 40
    risks = np.array([float(pb.risk(cls, samples=m, mistakes=k, delta=delta).value) for k in range(m + 1)])
    for truth in risks[risks < 1] + 1e-12:
        assert binom.pmf(np.flatnonzero(risks < truth), m, truth).sum() <= delta


@given(st.integers(1, 300), errors, deltas)
def test_gaps_of_one_hypothesis(m, truth, delta):
    counts = np.arange(m + 1)
    for name, gap in list_bounds("finite(1)", samples=m, delta=delta):
        assert binom.pmf(counts[abs(counts / m - float(truth)) > gap], m, float(truth)).sum() <= delta, name


@settings(max_examples=30)
@given(errors, st.integers(0, 7), deltas)
def test_size_holds_for_every_larger_sample(eps, tenths, delta):
    rate = eps * tenths / 10
    size = pb.sample_size("finite(1)", error=eps, train_error=rate, delta=delta).value
    sizes = np.arange(size - 1, 3 * size + 200)
    failures = binom.cdf([math.floor(rate * int(m)) for m in sizes], sizes, float(eps))
    assert failures[1:].max() <= delta * ROUNDING and (size == 1 or failures[0] * ROUNDING > delta)
    size = pb.sample_size("thresholds()", error=eps, train_error=rate, delta=delta).value
    assert all(
        compute_threshold_failure(math.floor(rate * m), m, float(eps)) <= delta
        for m in range(size, size + 12)
    )


@pytest.mark.parametrize("cls", ["compression(3)", "rbf(2, placed='on_examples')"])
def test_size_for_a_learner_holds_for_every_larger_sample(cls):
    size = pb.sample_size(cls, error=0.3, train_error=0.1, delta=0.05).value

    def failure(m):
        return pb.failure_probability(cls, samples=m, mistakes=m // 10, error=0.3).value

    assert max(map(failure, range(size, size + 300))) <= 0.05 < failure(size - 1)


def test_max_margin_bound_holds_on_random_labels():
    """On a line, 2m of the 2^m labellings are separable, and every classifier has error 1/2."""
    m, half = 8, oracle.to_mpf(Fraction(1, 2))
    assert oracle.compute_binomial_tail(1, m, half) < 0.05 < 2 * m / 2**m
    for m in range(1, 40):
        bound = pb.failure_probability("halfspaces(1)", samples=m, error="0.4999999", learner="max-margin")
        assert Fraction(2 * m, 2**m) <= bound.value


CLASSES = [
    "vc(1)",
    "vc(30)",
    "finite(1)",
    "finite(1000)",
    "phi_net(8)",
    "sparse(phi_net(50), 5)",
    "threshold_layers([3, 3, 1])",
    "equivalence_net(2, 30)",
    "stumps(9)",
    "growth(m^2)",
    "threshold_net(12, 3, possible_edges=40)",
    "compression(4, preferent=True)",
]


@settings(max_examples=40)
@given(st.sampled_from(CLASSES), st.integers(1, 98), st.sampled_from([0, 0, 1, 5, 8]), deltas)
def test_default_size_is_minimal_over_named_theorems(cls, percent, tenths, delta):
    question = {
        "error": Fraction(percent, 100),
        "train_error": Fraction(percent * tenths, 1000),
        "delta": delta,
    }
    table = pb.compare(cls, **question)
    assert pb.sample_size(cls, **question).value == table[0].value
    assert table.default.necessary is None or table.default.necessary.value <= table[0].value


@settings(max_examples=40)
@given(st.sampled_from(CLASSES), st.integers(1, 10**5), st.integers(0, 100), deltas)
def test_default_risk_is_near_the_best_for_a_fixed_count(cls, m, percent, delta):
    data = {"samples": m, "mistakes": m * percent // 100, "delta": delta}
    corrected_risk, uncorrected_risk = (
        pb.risk(cls, **data, observed=is_observed).value for is_observed in (True, False)
    )
    union_bound_risk = pb.risk(cls, **data | {"delta": delta / (50 * (m + 2) ** 2)}, observed=False).value
    assert Fraction(data["mistakes"], m) <= uncorrected_risk <= corrected_risk * (1 + Fraction(1, 1000))
    assert corrected_risk <= union_bound_risk or union_bound_risk > 0.99

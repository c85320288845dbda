"""Necessary sample sizes, at check values and against failure probabilities that are computed directly."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom, poisson, skellam

import pacbounds as pb

CHEAP_FORMS = ["unseen_cantelli", "unseen_thinning", "unseen_normal"]


def compute_unseen_failure(point_count, error_count, mass, m):
    """Follow the number of unseen points through `m` examples, and then guess their labels."""
    unseen_counts = np.arange(point_count + 1)
    distribution = (unseen_counts == point_count).astype(float)
    for _ in range(m):
        transition_mass = distribution * unseen_counts * mass
        distribution += np.roll(transition_mass, -1) - transition_mass
    return distribution @ binom.sf(error_count - 1, unseen_counts, 0.5)


@pytest.mark.parametrize(
    ("eps", "delta", "expected", "error_count"),
    [(0.1, 0.05, 462, 40), (0.1, 0.01, 504, 42), (0.25, 0.05, 176, 50)],
)
def test_exact_necessary_sizes(eps, delta, expected, error_count):
    lower = pb.sample_size("vc(200)", error=eps, delta=delta).necessary
    assert (lower.value, lower.theorem) == (expected, "unseen_points")
    failures = [
        compute_unseen_failure(199, error_count, eps / error_count, m) for m in (expected - 1, expected)
    ]
    assert failures[0] > delta >= failures[1]


@pytest.mark.parametrize(
    ("name", "dimension", "error_count", "expected"),
    [
        ("unseen_thinning", 200, 36, 426),
        ("unseen_normal", 200, 39, 429),
        ("unseen_thinning", 1000, 188, 1_966),
        ("unseen_normal", 1000, 188, 1_998),
        ("unseen_points", 1000, 190, 2_037),
        ("unseen_cantelli", 10**6, 183_940, 1_838_573),
        ("unseen_median", 10**6, 183_940, 1_839_395),
        ("unseen_thinning", 10**6, 183_940, 1_843_284),
        ("unseen_normal", 10**6, 183_940, 1_845_324),
    ],
)
def test_relaxed_forms_match_reference_values(name, dimension, error_count, expected):
    assert pb.theorem(name).evaluate(d=dimension, j=error_count, eps=0.1, delta=0.05).value == expected


@pytest.mark.parametrize(
    ("name", "dimension", "error_counts", "expected"),
    [
        ("unseen_cantelli", 200, range(30, 42), 364),
        ("unseen_median", 200, range(30, 42), 366),
        ("unseen_cantelli", 1000, range(180, 189), 1_821),
        ("unseen_median", 1000, range(180, 189), 1_838),
    ],
)
def test_relaxed_forms_at_optimal_error_count(name, dimension, error_counts, expected):
    record = pb.theorem(name)
    assert max(record.evaluate(d=dimension, j=j, eps=0.1, delta=0.05).value for j in error_counts) == expected


@pytest.mark.parametrize(("point_count", "error_count"), [(1, 1), (5, 1), (12, 3), (40, 9), (40, 25)])
@pytest.mark.parametrize("m", [1, 7, 40, 200])
def test_no_form_exceeds_the_exact_probability(point_count, error_count, m):
    expected = compute_unseen_failure(point_count, error_count, 0.15 / error_count, m)
    values = {"d": point_count + 1, "j": error_count, "eps": 0.15, "m": m}
    assert float(pb.theorem("unseen_points").evaluate(**values).value) == pytest.approx(expected, rel=1e-9)
    assert all(pb.theorem(name).evaluate(**values).value <= expected * (1 + 1e-9) for name in CHEAP_FORMS)


def test_agnostic_reference_values():
    record = pb.theorem("agnostic_necessary_poisson")
    assert record.evaluate(d=200, eps=0.05, delta=0.05, t=52, z=3).value == 3_367
    assert pb.sample_size("vc(200)", excess=0.05, delta=0.05).necessary.value >= 3_367
    assert pb.theorem("agnostic_necessary").evaluate(d=200, eps=0.01, delta=0.01).value == 6_250


@pytest.mark.parametrize(
    ("dimension", "eps", "delta"), [(1, 0.1, 0.05), (30, 0.2, 0.3), (50, 0.002, 1e-6), (10**5, 0.03, 0.05)]
)
def test_agnostic_size_meets_its_inequality_in_scipy(dimension, eps, delta):
    lower = pb.sample_size(f"vc({dimension})", excess=eps, delta=delta, theorem="agnostic_necessary_poisson")
    m, error_count = lower.value - 1, lower.parameters["t"]
    mean, bias = m + float(lower.parameters["z"]) * math.sqrt(m), eps * dimension / error_count
    votes = skellam(mean * (1 + bias) / (2 * dimension), mean * (1 - bias) / (2 * dimension))
    failure = binom.sf(error_count - 1, dimension, votes.cdf(-1) + votes.pmf(0) / 2) - poisson.cdf(
        m - 1, mean
    )
    assert delta < failure < 1.2 * delta


@pytest.mark.parametrize(("error_count", "eps"), [(1, 0.05), (1, 0.2), (2, 0.1), (3, 0.3)])
def test_agnostic_bound_is_below_the_failure_of_the_bayes_learner(error_count, eps):
    """Enumerate the samples of 4 examples on 3 points. A tied or unseen point is guessed."""
    bias, failure = eps * 3 / error_count, 0.0
    for sample in itertools.product(itertools.product(range(3), (1, -1)), repeat=4):
        margins = [sum(vote for point, vote in sample if point == index) for index in range(3)]
        wrong_count, tie_count = sum(margin < 0 for margin in margins), margins.count(0)
        weight = math.prod((1 + vote * bias) / 6 for _, vote in sample)
        failure += (
            weight * binom.sf(error_count - wrong_count - 1, tie_count, 0.5)
            if tie_count
            else weight * (wrong_count >= error_count)
        )
    record = pb.theorem("agnostic_necessary_poisson")
    bounds = [record.evaluate(d=3, m=4, eps=eps, t=error_count, z=z).value for z in (0.5, 1.5, 3)]
    assert 0 < max(bounds) <= failure


@pytest.mark.parametrize("dimension", [2, 9, 150, 3000, 10**9, 10**30])
@pytest.mark.parametrize(
    "question",
    [
        {"error": 0.1, "delta": 0.05},
        {"error": 0.15, "train_error": 0.05, "delta": 0.3},
        {"error": 1e-7, "delta": 1e-40},
        {"gap": 0.1, "delta": 0.05},
        {"gap": 0.02, "two_sided": False, "delta": 0.05},
        {"excess": 0.01, "delta": 1e-6},
    ],
    ids=str,
)
def test_every_sample_size_has_a_lower_bound(dimension, question):
    answer = pb.sample_size(f"vc({dimension})", **question)
    eps = Fraction(question.get("error") or question.get("gap") or question["excess"])
    assert dimension / (32 * eps) < answer.necessary.value <= answer.value


def test_small_classes():
    question = {"error": 0.1, "delta": 0.05}
    # With a constant label on the other points, one point stays unseen and is guessed wrongly.
    expected = math.ceil(math.log(0.1) / math.log(0.9))
    assert pb.sample_size("thresholds()", **question).necessary.value == expected
    assert pb.sample_size("vc(1)", **question).necessary.value == 1
    assert pb.sample_size("vc(40)", error=0.4, delta=0.6).necessary.value > 1
    assert "independent=True" in pb.sample_size("phi_net(9)", **question).notes[0]
    assert pb.sample_size("pseudo_dimension(9)", **question).necessary is None

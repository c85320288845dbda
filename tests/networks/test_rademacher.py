from fractions import Fraction
from itertools import product
from math import comb, inf, log, sqrt

import numpy as np
import pytest

from networks import NetworkError, compute_rademacher_complexity, concepts, find_dichotomies


def compute_mean_supremum(table):
    size = len(table[0])
    suprema = [
        max(sum(s * Fraction(x) for s, x in zip(signs, row, strict=True)) for row in table)
        for signs in product((-1, 1), repeat=size)
    ]
    return sum(suprema) / (size * 2**size)


@pytest.mark.parametrize("values", [(0, 1), (-1, 1), (-3, 0, 7), (0.1, 0.25, -2.7), (1e9, 1e9 + 0.5)])
def test_exact_value_equals_the_definition(values):
    rng = np.random.default_rng(0)
    for shape in [(1, 3), (4, 1), (5, 6)]:
        table = rng.choice(values, shape).tolist()
        result, expected = compute_rademacher_complexity(table), compute_mean_supremum(table)
        assert result.lower <= expected <= result.upper and result.value == pytest.approx(expected, abs=1e-12)
        assert (result.method, result.delta) == ("exact", 0) and result.fraction in (None, expected)


@pytest.mark.parametrize(
    ("hypotheses", "inputs"),
    [
        (concepts.Thresholds(), 1),
        (concepts.Intervals(2), 1),
        (concepts.Stumps(), 3),
        (concepts.Union(concepts.Boxes(), concepts.Stumps()), 2),
    ],
    ids=repr,
)
def test_class_has_the_complexity_of_its_losses_for_any_labels(hypotheses, inputs):
    rng = np.random.default_rng(1)
    points, labels = rng.integers(7 if inputs == 1 else 3, size=(7, inputs)), rng.choice([-1, 1], 7)
    losses = (np.array(list(find_dichotomies(points, hypotheses))) != labels).astype(int).tolist()
    assert compute_rademacher_complexity(points, hypotheses).fraction == compute_mean_supremum(losses)


def test_monte_carlo_interval_covers_the_mean_maximum_of_a_random_walk():
    # By reflection, P[max ≥ k] = P[S ≥ k] + P[S > k] for the walk S of 200 steps.
    tails = sum(comb(200, j) * (max(0, 2 * j - 200) + max(0, 2 * j - 201)) for j in range(201))
    expected = tails / 2**200 / 200
    results = [
        compute_rademacher_complexity(range(200), concepts.Thresholds(), delta=0.01, draws=500, seed=seed)
        for seed in range(20)
    ]
    assert all(r.lower <= expected <= r.upper and r.delta == Fraction(1, 100) for r in results)
    assert results[0].upper - results[0].value == pytest.approx(sqrt(log(200) / (2 * 500 * 200)))
    assert np.mean([result.value for result in results]) == pytest.approx(expected, rel=0.02)


def test_large_table_uses_monte_carlo():
    result = compute_rademacher_complexity([[-1] * 100, [1] * 100])
    assert result.method == "monte-carlo" and result.lower <= comb(100, 50) / 2**100 <= result.upper


@pytest.mark.parametrize(("norm", "dual"), [(1, inf), (2, 2), (inf, 1)])
def test_closed_form_encloses_the_exact_value(norm, dual):
    points = np.random.default_rng(2).normal(size=(8, 5))
    expected = 3 * np.mean([np.linalg.norm(s @ points, dual) for s in product((-1, 1), repeat=8)]) / 8
    exact_complexity = compute_rademacher_complexity(points, norm=norm, radius=3, method="exact")
    bound = compute_rademacher_complexity(points, norm=norm, radius=3)
    assert (
        exact_complexity.value == pytest.approx(expected)
        and bound.lower <= expected <= bound.upper == bound.value
    )


def test_both_closed_form_bounds_are_attained():
    assert compute_rademacher_complexity(np.eye(4), radius=1).upper == pytest.approx(1 / 2)
    assert compute_rademacher_complexity([1, 1], radius=1).lower == pytest.approx(1 / 2)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[]], {}, "at least one row"),
        ([[1, np.nan]], {}, "finite"),
        ([[1]], {"delta": 1}, "below 1"),
        ([[1]], {"norm": 3}, "1, 2 or inf"),
        ([[1]], {"method": "closed-form"}, "linear functions"),
        ([[1]], {"radius": 1, "hypotheses": concepts.Boxes()}, "either"),
        ([[1] * 60], {"method": "exact"}, "would take about .* years"),
    ],
)
def test_invalid_input_raises(table, options, message):
    with pytest.raises(NetworkError, match=message):
        compute_rademacher_complexity(table, **options)


def test_signs_are_independent_of_a_table_from_the_same_seed():
    table = np.random.default_rng(0).integers(2, size=(200, 100))
    # Massart's lemma.
    assert compute_rademacher_complexity(table, seed=0).lower < np.sqrt(np.log(200) / (2 * 100))

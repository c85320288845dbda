"""Exact errors and exact worst hypotheses, against brute force and known distributions."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import integrate, stats

import networks
from networks.trials.adversarial_search import find_extreme_halfplanes
from networks.trials.boxes import compute_symmetric_differences, contains_points, find_worst_box
from networks.trials.gaussian import compute_halfspace_disagreement
from networks.trials.one_dimensional import build_partition, compute_max_errors


def has_failure_rate(results, error, rate, tolerance=0):
    failures = int((results.errors > error).sum())
    low, high = stats.binomtest(failures, len(results)).proportion_ci(0.999)
    return low - tolerance <= rate <= high + tolerance


@pytest.mark.parametrize(("m", "errors"), [(5, (0.1, 0.3, 0.45)), (150, (0.005, 0.01, 0.025))])
def test_failure_rate_of_thresholds(m, errors):
    results = networks.run_trials(networks.ThresholdTask(), m, 10_000, seed=1)
    for eps in errors:
        # An empty interval of mass eps on either side of a uniform threshold, by inclusion and exclusion.
        assert has_failure_rate(results, eps, 2 * (1 - eps) ** (m + 1) - (1 - 2 * eps) ** (m + 1))
        assert not has_failure_rate(results, eps, (1 - eps) ** (m + 1))


def test_failure_rate_of_intervals():
    m = 500
    results = networks.run_trials(networks.IntervalTask(), m, 10_000, seed=1)
    for eps in 0.003, 0.006, 0.012:
        # The error is the larger spacing at each end. Two minima and two excesses, by memorylessness,
        # make that S·(1 - U/2), with S the sum of four spacings and U the fraction of two of them.
        def compute_tail(u, eps=eps):
            return stats.beta.pdf(u, 2, 2) * stats.beta.sf(eps / (1 - u / 2), 4, m - 1)

        # The formula excludes samples with no positive example, of probability 2/(m + 2).
        assert has_failure_rate(results, eps, integrate.quad(compute_tail, 0, 1)[0], tolerance=2 / (m + 2))


def test_failure_rate_of_independent_hypotheses():
    results = networks.run_trials(networks.FiniteTask(21, 0.1), 40, 5000)
    assert has_failure_rate(results, 0.09, 1 - (1 - 0.9**40) ** 20)


def test_missing_mass_of_shattered_points():
    for learner, fraction in ("worst", 1), ("majority", 0.5):
        errors = networks.run_trials(networks.ShatteredTask(11, 0.2, learner=learner), 30, 4000).errors
        expected = fraction * (0.2 * 0.98**30 + 0.8 * 0.2**30)
        assert errors.mean() == pytest.approx(expected, abs=4 * stats.sem(errors))


def test_optimal_learner_fails_below_sample_complexity_lower_bound():
    d, eps = 65, 1 / 16
    task = networks.ShatteredTask(d, 8 * eps, learner="majority")
    assert (networks.run_trials(task, int((d - 1) / (32 * eps)), 500).errors > eps).mean() > 0.01


@pytest.mark.parametrize(("change_count", "first"), [(1, 0), (1, 1), (2, 0), (3, 1)])
def test_max_errors_with_noise_match_brute_force(change_count, first):
    rng = np.random.default_rng(change_count)
    grid = (np.arange(200) + 0.5) / 200
    for _ in range(4):
        positions = rng.choice(np.arange(1, 200), 7, replace=False) / 200
        x, boundaries, y = positions[:5], np.sort(positions[5:]), rng.random(5) < 0.5
        target_labels, expected = np.searchsorted(boundaries, grid) % 2, np.full(6, -np.inf)
        breakpoints = [-1, *np.concatenate([positions - 1e-6, positions + 1e-6]), 2]
        for size in range(change_count + 1):
            for sign_changes in combinations(sorted(breakpoints), size):
                k = ((np.searchsorted(sign_changes, x) + first) % 2 != y).sum()
                expected[k] = max(
                    expected[k], ((np.searchsorted(sign_changes, grid) + first) % 2 != target_labels).mean()
                )
        assert compute_max_errors(
            build_partition(x, y, boundaries, np.array([0.0, 1, 0])), first, change_count, 5
        ) == pytest.approx(expected)


def test_stump_search_covers_all_features():
    one, multi_feature_errors = (networks.run_trials(networks.StumpTask(n), 6, 300).errors for n in (1, 30))
    assert (multi_feature_errors >= one).all()
    assert multi_feature_errors.mean() > one.mean() + 0.1


@pytest.mark.parametrize("seed", range(40))
def test_worst_box_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    X, target = rng.random((6, 2)), np.array([[0.2, 0.3], [0.7, 0.8]])
    y = contains_points(X, target)
    intervals = [
        list(combinations(sorted([0, 1, *target[:, i], *(X[:, i] - 1e-9), *(X[:, i] + 1e-9)]), 2))
        for i in (0, 1)
    ]
    boxes = np.array(list(product(*intervals))).transpose(0, 2, 1)
    predictions = ((boxes[:, None, 0] <= X) & (boxes[:, None, 1] >= X)).all(axis=2)
    actual = find_worst_box(X[y], X[~y], target, rng)
    assert (contains_points(X, actual) == y).all()
    error = compute_symmetric_differences(actual[None], target)[0]
    assert error == pytest.approx(
        compute_symmetric_differences(boxes[(predictions == y).all(axis=1)], target).max(), abs=1e-7
    )
    X_test = rng.random((40_000, 2))
    assert error == pytest.approx(
        (contains_points(X_test, actual) != contains_points(X_test, target)).mean(), abs=0.01
    )


@pytest.mark.parametrize("seed", range(6))
def test_halfspace_error_matches_bivariate_normal(seed):
    first_weights, second = np.random.default_rng(seed).standard_normal((2, 4))
    (h, u), (k, v) = (
        (w[0] / np.linalg.norm(w[1:]), w[1:] / np.linalg.norm(w[1:])) for w in (first_weights, second)
    )
    rho = u @ v
    joint_probability = integrate.quad(
        lambda x: stats.norm.pdf(x) * stats.norm.cdf((k - rho * x) / np.sqrt(1 - rho**2)),
        -12,
        h,
        epsabs=1e-13,
    )[0]
    expected = stats.norm.cdf(h) + stats.norm.cdf(k) - 2 * joint_probability
    assert compute_halfspace_disagreement(first_weights, second) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([0, 1, 0], [0, 1, 1], 0.25),
        ([0, 1, 0], [0, 1, 1e-9], 1e-9 / np.pi),
        ([1, 2], [1, 2], 0),
        ([1, 2], [-1, -2], 1),
        ([0, 1], [1, 1], 0.3413447460685429),
        ([1, -1], [1, 1], 2 * 0.15865525393145707),
        ([-1, 0], [1, 1], 0.8413447460685429),
        ([0, 0], [0, 0], 0),
    ],
)
def test_halfspace_error_in_degenerate_cases(first, second, expected):
    assert compute_halfspace_disagreement(np.array(first, float), np.array(second, float)) == pytest.approx(
        expected, rel=1e-6, abs=1e-15
    )


@pytest.mark.parametrize("angle", [1e-10, 1e-8, 1e-6])
def test_halfspace_error_of_nearly_opposite_halfspaces(angle):
    """They agree on a thin double wedge about (-h, 0), of mass angle·density(h)·E|x2|."""
    h = 0.7
    agreement = angle * stats.norm.pdf(h) * np.sqrt(2 / np.pi)
    actual = compute_halfspace_disagreement(np.array([h, 1, 0]), -3 * np.array([h, 1, angle]))
    assert actual == pytest.approx(1 - agreement, abs=1e-13)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("m", [1, 2, 4, 15])
def test_worst_halfplane_matches_grid_search(m, bias):
    rng = np.random.default_rng(m)
    angles = np.linspace(0, 2 * np.pi, 1500)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    for _ in range(6):
        X, target = rng.standard_normal((m, 2)), rng.standard_normal(3) * [bias, 1, 1]
        y = target[0] + X @ target[1:] >= 0
        scores = normals @ X.T
        min_biases, max_biases = -scores[:, y].min(axis=1, initial=9), -scores[:, ~y].max(axis=1, initial=-9)
        expected = max(
            compute_halfspace_disagreement(np.append(b, normal), target)
            for normal, low, high in zip(normals, min_biases, max_biases, strict=True)
            for b in ((low, (low + high) / 2, high) if bias else (0,))
            if low <= b <= high
        )
        actual = find_extreme_halfplanes(X, 2.0 * y - 1, target, bias)
        assert ((actual[:, :1] + actual[:, 1:] @ X.T >= 0) == y).all()
        assert (
            expected - 1e-7
            <= max(compute_halfspace_disagreement(w, target) for w in actual)
            <= expected + 0.004
        )

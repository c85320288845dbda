"""Suprema of the generalization gap, ERM and real-valued risks, against brute force and closed forms."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy import stats

import networks
from networks.trials.one_dimensional import build_partition, maximize_weighted_sum
from networks.trials.regression import LABELS

GAP_LEARNERS = ["largest-gap", "largest-one-sided-gap"]


def compute_gaps(task, samples, trial_count):
    results = networks.run_trials(task, samples, trial_count, jobs=1)
    gaps = results.errors - results.mistakes / samples
    return np.abs(gaps) if task.learner == "largest-gap" else gaps


@pytest.mark.parametrize(("first_label", "change_count", "sign"), list(product((0, 1), (1, 2, 3), (1, -1))))
def test_gap_on_the_line_matches_brute_force(first_label, change_count, sign):
    rng = np.random.default_rng(change_count)
    # Examples lie at odd multiples of 1/40, and the target's boundaries at even ones.
    x, y = (2 * rng.choice(20, 5, replace=False) + 1) / 40, rng.random(5) < 0.5
    boundaries, weights = np.array([0.3, 0.65]), (-sign / 5, sign * 0.8)
    grid = (np.arange(40) + 0.5) / 40
    target = boundaries.searchsorted(grid) % 2
    expected = max(
        np.dot(
            weights,
            [
                ((np.searchsorted(changes, x) + first_label) % 2 != y).sum(),
                ((np.searchsorted(changes, grid) + first_label) % 2 != target).mean(),
            ],
        )
        for changes in combinations_with_replacement(
            sorted([0, 1, *boundaries, *x - 1e-9, *x + 1e-9]), change_count
        )
    )
    partition = build_partition(x, y, boundaries, np.array([0.0, 1, 0]))
    assert maximize_weighted_sum(partition, first_label, change_count, weights) @ weights == pytest.approx(
        expected
    )


@pytest.mark.parametrize("learner", GAP_LEARNERS)
def test_gap_of_one_hypothesis_is_binomial_deviation(learner):
    gaps = compute_gaps(networks.FiniteTask(1, noise=0.3, learner=learner), 40, 2000)
    expected = stats.binom.cdf(8, 40, 0.3) + (stats.binom.sf(15, 40, 0.3) if learner == "largest-gap" else 0)
    low, high = stats.binomtest(int((gaps > 0.09).sum()), 2000).proportion_ci(0.999)
    assert low < expected < high


@pytest.mark.parametrize("learner", GAP_LEARNERS)
def test_gap_on_shattered_points_matches_exact_mean(learner):
    """Enumerate the samples of 3 examples on 2 points, and the 4 labellings."""
    probabilities = {(point, label): 0.1 if label else 0.4 for point, label in product((0, 1), repeat=2)}
    expected = 0
    for sample in product(probabilities, repeat=3):
        gaps = np.array(
            [
                0.2 + 0.3 * sum(labels) - np.mean([labels[point] != label for point, label in sample])
                for labels in product((0, 1), repeat=2)
            ]
        )
        expected += np.prod([probabilities[example] for example in sample]) * max(
            gaps.max(), -gaps.min() if learner == "largest-gap" else -1
        )
    for task in (
        networks.ShatteredTask(2, 0.5, noise=0.2, learner=learner),
        networks.TableTask(list(product((0, 1), repeat=2)), noise=0.2, learner=learner),
    ):
        actual = compute_gaps(task, 3, 1500)
        assert actual.mean() == pytest.approx(expected, abs=4 * stats.sem(actual))


@pytest.mark.parametrize(
    ("task_type", "arguments"),
    [
        (networks.StumpTask, [3]),
        (networks.SignChangeTask, [2]),
        (networks.FiniteTask, [30]),
        (networks.BoundedFiniteTask, [30]),
        (networks.RegressogramTask, [3]),
        (networks.TableTask, [np.tri(8)]),
    ],
)
def test_each_learner_is_extremal_on_the_same_samples(task_type, arguments):
    runs = {
        learner: networks.run_trials(task_type(*arguments, noise=0.3, learner=learner), 20, 40, jobs=1)
        for learner in task_type.learners
    }
    gaps = {learner: run.errors - run.mistakes / 20 for learner, run in runs.items()}
    for learner, run in runs.items():
        assert (runs["fewest-mistakes"].mistakes <= run.mistakes).all()
        assert (gaps["largest-one-sided-gap"] >= gaps[learner] - 1e-12).all()
        assert (np.abs(gaps["largest-gap"]) >= np.abs(gaps[learner]) - 1e-12).all()
    assert (gaps["largest-gap"] < 0).any()


@pytest.mark.parametrize("seed", range(5))
def test_regressogram_gap_is_supremum_over_real_weights(seed):
    task, probabilities = (
        networks.RegressogramTask(1, noise=0.3, learner="largest-gap"),
        np.repeat([0.7, 0.3], 3) / 3,
    )
    frequencies = np.random.default_rng(seed).multinomial(15, probabilities) / 15
    losses = np.abs(LABELS[:, None] - np.linspace(-3, 3, 4801)).clip(max=1)
    total_loss, risk, _ = task.trial(15, np.random.default_rng(seed))
    assert abs(risk - total_loss / 15) == pytest.approx(np.abs((probabilities - frequencies) @ losses).max())
    assert task.min_risk == pytest.approx((probabilities @ losses).min())


@pytest.mark.parametrize(
    "task", [networks.BoundedFiniteTask(1, noise=0.2), networks.LinearRegressionTask(2, noise=0.1)]
)
def test_risk_is_limit_of_empirical_risk(task):
    results = networks.run_trials(task, 200_000, 2)
    assert results.mistakes / 200_000 == pytest.approx(results.errors, abs=0.004)
    assert (results.mistakes % 1).any()


@pytest.mark.parametrize("labellings", [[], [0, 1], [[0, 1], [0]], [[0, 2]], [[-1, 0, 1]], "ab", [[np.nan]]])
def test_invalid_table_raises(labellings):
    with pytest.raises(networks.NetworkError, match="binary labels"):
        networks.TableTask(labellings)

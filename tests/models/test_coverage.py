"""The probability that the limits miss the true value, with each option on and off."""

import numpy as np
import pytest
from scipy.stats import binom, multinomial

import networks
import pacbounds as pb

DELTA = 0.05
on_and_off = pytest.mark.parametrize("is_enabled", [True, False], ids=["on", "off"])


def make_flags(count, row_count):
    return (np.arange(row_count) < count).astype(int)


def certify_count(error_count, row_count, **options):
    y_pred = make_flags(error_count, row_count)
    return pb.certify_predictions(np.zeros(row_count, int), y_pred, delta=DELTA, **options)


def compute_failure_probability(is_failure, row_count, rate):
    return sum(binom.pmf(count, row_count, rate) for count in range(row_count + 1) if is_failure(count))


def check_coverage(failure_probability, is_enabled):
    if is_enabled:
        assert 0 < failure_probability <= DELTA
    else:
        assert failure_probability > DELTA


@on_and_off
def test_two_sided_interval(is_enabled):
    def get_limits(count):
        if is_enabled:
            bound = certify_count(count, 50, two_sided=True)
            return bound.lower, bound.upper
        return certify_count(count, 50, side="lower").lower, certify_count(count, 50).upper

    lower, upper = np.array([get_limits(count) for count in range(51)], float).T
    rates = np.linspace(0.01, 0.99, 99)[:, None]
    failures = (binom.pmf(np.arange(51), 50, rates) * ((rates < lower) | (rates > upper))).sum(axis=1)
    check_coverage(failures.max(), is_enabled)


@on_and_off
def test_selection_among_tried_models(is_enabled):
    def is_failure(count):
        return certify_count(count, 40, tried=10 if is_enabled else 1).upper < 0.4

    check_coverage(1 - (1 - compute_failure_probability(is_failure, 40, 0.4)) ** 10, is_enabled)


@on_and_off
def test_coverage_under_optional_stopping(is_enabled):
    # The exact distribution of the error count, among the sequences on which no interval has failed yet.
    rate, survival_probabilities, low, high = 0.3, np.ones(1), 0, 0
    for row_count in range(1, 201 if is_enabled else 51):
        survival_probabilities, high = np.convolve(survival_probabilities, [1 - rate, rate]), high + 1
        while certify_count(low, row_count, two_sided=True, anytime=is_enabled).upper < rate:
            survival_probabilities[low], low = 0, low + 1
        while certify_count(high, row_count, two_sided=True, anytime=is_enabled).lower > rate:
            survival_probabilities[high], high = 0, high - 1
    check_coverage(1 - survival_probabilities.sum(), is_enabled)


@on_and_off
@pytest.mark.parametrize("metric", ["error", "recall"])
def test_groups_with_perfectly_correlated_rows(metric, is_enabled):
    group_count, groups = 30, np.repeat(np.arange(30), 20)

    def is_failure(count):
        y_pred = 1 - make_flags(count, group_count)[groups]
        options = {"groups": groups} if is_enabled else {}
        bound = pb.certify_predictions(np.ones(600), y_pred, delta=DELTA, metric=metric, **options)
        return not bound.lower <= (0.3 if metric == "error" else 0.7) <= bound.upper

    check_coverage(compute_failure_probability(is_failure, group_count, 0.3), is_enabled)


@on_and_off
def test_groups_of_unequal_size_and_difficulty(is_enabled):
    rng, failure_count = np.random.default_rng(0), 0
    for _ in range(150):
        # A group's error rate has mean 1/4, and is independent of its size.
        groups = np.repeat(np.arange(25), rng.integers(1, 60, 25))
        y_pred = rng.random(len(groups)) < rng.beta(0.02, 0.06, 25)[groups]
        options = {"groups": groups} if is_enabled else {}
        failure_count += pb.certify_predictions(0 * groups, y_pred, delta=DELTA, **options).upper < 0.25
    assert (failure_count / 150 <= DELTA) == is_enabled


@on_and_off
@pytest.mark.parametrize("kind", ["class", "subgroup"])
def test_simultaneous_limits_of_all_categories(kind, is_enabled):
    categories = np.repeat(np.arange(6), 20)

    def is_failure(count):
        is_wrong = np.tile(make_flags(count, 20), 6)
        if kind == "class":
            options = {"per_class": True} if is_enabled else {"positive": 0}
            y_pred = (categories + is_wrong) % 6
            return (
                pb.certify_predictions(categories, y_pred, delta=DELTA, metric="recall", **options).lower
                > 0.55
            )
        if is_enabled:
            return (
                pb.certify_predictions(0 * is_wrong, is_wrong, delta=DELTA, subgroups=categories).upper < 0.45
            )
        return certify_count(count, 20).upper < 0.45

    check_coverage(1 - (1 - compute_failure_probability(is_failure, 20, 0.45)) ** 6, is_enabled)


@on_and_off
def test_paired_comparison(is_enabled):
    # The model alone errs with probability 0.45, and the other alone with probability 0.35.
    row_count, failure_probability = 20, 0
    for loss_count in range(row_count + 1):
        for win_count in range(row_count + 1 - loss_count):
            y_pred, baseline_predictions = (
                make_flags(loss_count, row_count),
                make_flags(win_count, row_count)[::-1],
            )
            if is_enabled:
                upper = pb.certify_predictions(
                    0 * baseline_predictions, y_pred, versus=baseline_predictions, delta=DELTA
                ).upper
            else:
                upper = certify_count(loss_count, row_count).upper - win_count / row_count
            counts = loss_count, win_count, row_count - loss_count - win_count
            failure_probability += (upper < 0.1) * multinomial.pmf(counts, row_count, [0.45, 0.35, 0.2])
    check_coverage(failure_probability, is_enabled)


@on_and_off
@pytest.mark.parametrize("metric", ["cost", "absolute_error", "squared_error"])
def test_rare_large_loss(metric, is_enabled):
    # The loss is 16 with probability 0.15, and otherwise 1. Off, its range is read from the sample.
    def is_failure(count):
        is_large = make_flags(count, 15)
        max_loss = 16 if is_enabled or count else 1
        if metric == "cost":
            costs = {(0, 1): 1, (0, 2): max_loss, (1, 0): 1, (1, 2): 1, (2, 0): 1, (2, 1): 1}
            y_pred, options = 1 + is_large, {"costs": costs}
        else:
            y_pred, options = 1 + is_large * (15 if metric == "absolute_error" else 3), {"max_loss": max_loss}
        bound = pb.certify_predictions(
            0 * is_large, y_pred, metric=metric, delta=DELTA, two_sided=True, **options
        )
        return not bound.lower <= 3.25 <= bound.upper

    check_coverage(compute_failure_probability(is_failure, 15, 0.15), is_enabled)


@on_and_off
def test_regressor_that_fits_noise(is_enabled):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5060, 40)), rng.normal(size=5060)
    model = networks.PhiNetRegressor().fit(X[:60], y[:60])
    true_loss = np.minimum((model.predict(X[60:]) - y[60:]) ** 2, 1).mean()
    data = {"train" if is_enabled else "test": (X[:60], y[:60])}
    assert (
        pb.certify(model, **data, metric="squared_error", clip=1, delta=DELTA).upper > true_loss
    ) == is_enabled

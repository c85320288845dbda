"""Bounds for fixed hypotheses, at check values and against binomial probabilities from scipy."""

import numpy as np
import pytest
from scipy.stats import binom

import pacbounds as pb


def compute_worst_gap_probabilities(m, eps):
    """Return the largest probabilities of a two-sided and of a one-sided gap, just beside each jump."""
    jumps = np.add.outer(np.arange(m + 1) / m, [eps + 1e-11, eps - 1e-11, 1e-11 - eps, -1e-11 - eps]).ravel()
    p = jumps[(jumps > 0) & (jumps < 1)]
    lower_tail, upper_tail = (
        binom.cdf(np.ceil(m * (p - eps)) - 1, m, p),
        binom.sf(np.floor(m * (p + eps)), m, p),
    )
    return (lower_tail + upper_tail).max(), lower_tail.max()


@pytest.mark.parametrize(
    ("theorem", "expected"),
    [("hoeffding_mean", 0.0887023), ("chernoff_kl", 0.0686848), ("bentkus", 0.0664355), (None, 0.0664355)],
)
def test_means_of_a_bounded_loss(theorem, expected):
    answer = pb.risk("finite(1)", samples=1000, train_error=0.05, delta=0.05, loss="bounded", theorem=theorem)
    assert float(answer.value) == pytest.approx(expected, abs=6e-8)


def test_bentkus_rounds_the_total_loss_up():
    bounds = [pb.theorem("bentkus").evaluate(m=100, k=k, eps=0.1).value for k in (3, 3.01, 4)]
    assert bounds[0] < bounds[1] == bounds[2]


def test_gaps_of_finite_classes():
    assert pb.sample_size("finite(1)", gap=0.05, delta=0.05).value == 400
    assert pb.sample_size("finite(1)", gap=0.05, delta=0.05, loss="bounded").value == 738
    assert pb.gap("finite(1)", samples=400, delta=0.05).value * 20 == 1
    best_of_20 = {"gap": 0.05, "delta": 0.05, "two_sided": False}
    assert pb.sample_size("finite(20)", **best_of_20, loss="bounded").value == 1199
    size = pb.sample_size("finite(20)", **best_of_20).value
    assert size < 1199
    assert all(20 * compute_worst_gap_probabilities(m, 0.05)[1] <= 0.05 for m in range(size, size + 25))


@pytest.mark.parametrize(("eps", "delta"), [(0.05, 0.05), (0.3, 0.5), (0.13, 1e-4)])
def test_exact_size_is_the_least_that_holds_for_all_larger_samples(eps, delta):
    size = pb.sample_size("finite(1)", gap=eps, delta=delta).value
    worst_probabilities = [compute_worst_gap_probabilities(m, eps)[0] for m in range(size - 1, size + 60)]
    assert max(worst_probabilities[1:]) <= delta < worst_probabilities[0]


@pytest.mark.parametrize("m", [1, 2, 7, 30, 161, 500])
@pytest.mark.parametrize("eps", [0.013, 0.05, 0.25, 0.6, 0.97])
def test_binomial_gap_is_exact_and_the_normal_bound_is_above_it(m, eps):
    two_sided_probability, one = compute_worst_gap_probabilities(m, eps)
    exact_probability = pb.theorem("binomial_gap").evaluate(m=m, eps=eps).value
    assert float(exact_probability) == pytest.approx(two_sided_probability, rel=1e-5, abs=1e-300)
    if eps * m >= 1:
        assert one <= pb.theorem("binomial_normal").evaluate(m=m, eps=eps).value / 2

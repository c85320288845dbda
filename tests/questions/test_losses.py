"""Real-valued losses: their arguments, and the answers against failure probabilities that are exact."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

import pacbounds as pb
from pacbounds import classes


def compute_total_distribution(probabilities, m):
    """Return the distribution of the sum of `m` draws from 0, 1, 2, ... with these `probabilities`."""
    distribution = np.ones(1)
    for _ in range(m):
        distribution = np.convolve(distribution, probabilities)
    return distribution


def iter_three_valued_losses(denominator, step=0.05):
    """Yield distributions on {0, 1/denominator, 1}, and their means."""
    for middle, top in itertools.product(np.arange(0, 1.001, step), repeat=2):
        if middle + top <= 1:
            probabilities = np.zeros(denominator + 1)
            probabilities[[0, 1, -1]] = 1 - middle - top, middle, top
            yield probabilities, middle / denominator + top


@pytest.mark.parametrize("cls", ["finite(1)", "pseudo_dimension(0)"])
@pytest.mark.parametrize("delta", [0.6, 0.05])
def test_observed_total_loss_is_covered(cls, delta):
    m, denominator = 12, 4
    totals = [Fraction(units, denominator) for units in range(m * denominator + 1)]
    risks = np.array(
        [float(pb.risk(cls, samples=m, mistakes=k, delta=delta, loss="bounded").value) for k in totals]
    )
    failures = [
        compute_total_distribution(probabilities, m)[risks < mean].sum()
        for probabilities, mean in iter_three_valued_losses(denominator)
    ]
    assert delta / 20 < max(failures) <= delta


@pytest.mark.parametrize("cls", ["finite(1)", "pseudo_dimension(0)"])
def test_sizes_and_gaps_hold_for_three_valued_losses(cls):
    options = {"delta": 0.3, "loss": "bounded"}
    size = pb.sample_size(cls, error=0.4, train_error=0.15, **options).value
    gaps = {flag: float(pb.gap(cls, samples=size, two_sided=flag, **options).value) for flag in (True, False)}
    for probabilities, mean in iter_three_valued_losses(4):
        for m in range(size, size + 8) if mean >= 0.4 else ():
            assert (
                compute_total_distribution(probabilities, m)[: math.floor(0.15 * 4 * m + 1e-9) + 1].sum()
                <= 0.3
            )
        distribution, deviations = (
            compute_total_distribution(probabilities, size),
            mean - np.arange(4 * size + 1) / (4 * size),
        )
        assert distribution[abs(deviations) > gaps[True]].sum() <= 0.3
        assert distribution[deviations > gaps[False]].sum() <= 0.3


def test_total_loss_below_one_is_not_rounded_to_zero():
    """The loss is 0.0099 or 1, with mean 0.1. The bounds for no mistakes are false for it."""
    exact_bound = ((1 - 0.1) / (1 - 0.0099)) ** 100
    assert exact_bound == pytest.approx(7.18e-5, rel=1e-3)
    assert float(pb.theorem("ghost_binomial").evaluate(d=0, m=100, g=20, eps=0.1).value) == pytest.approx(
        2.68e-5, rel=2e-3
    )
    for cls in ("finite(1)", "pseudo_dimension(0)", "posterior(0)"):
        table = pb.compare(
            cls, samples=100, mistakes=0.99, error=0.1, **({"loss": "bounded"} if cls == "finite(1)" else {})
        )
        assert exact_bound <= table[0].value <= table.default.value < 1
    assert pb.risk("pseudo_dimension(3)", samples=100, train_error=1e-17, delta=0.05).parameters["k"] > 0


@pytest.mark.parametrize("ghost_size", [1, 4, 30])
def test_ghost_moment_of_a_three_valued_loss_is_at_most_one(ghost_size):
    m, steps = 10, np.arange(1, ghost_size + 1)
    weights = np.prod((m + steps) / (np.arange(4 * m + 1)[:, None] / 4 + steps), axis=1)
    moments = [
        mean**ghost_size * compute_total_distribution(p, m) @ weights
        for p, mean in iter_three_valued_losses(4)
    ]
    assert 0.99 < max(moments) <= 1 + 1e-12


@pytest.mark.parametrize(("weight_count", "point_count", "expected"), [(1, 6, 13), (2, 8, 137)])
def test_patterns_of_a_regressor_are_within_its_growth_function(weight_count, point_count, expected):
    rng = np.random.default_rng(weight_count)
    features, (targets, levels) = rng.normal(size=(weight_count, point_count)), rng.random((2, point_count))
    losses = np.minimum((rng.standard_cauchy((100_000, weight_count)) @ features - targets) ** 2, 1)
    pattern_count = len(np.unique(np.packbits(losses > levels, axis=1)))
    assert classes.vc(weight_count).growth(point_count) < pattern_count <= expected
    assert classes.phi_regressor(weight_count).growth(point_count) == expected


def test_pseudo_dimension_extends_the_vc_dimension():
    data = {"samples": 10_000, "train_error": 0.0253, "delta": 0.05}
    binary, bounded_risk, regressor = (
        pb.risk(f"{name}(31)", **data) for name in ("vc", "pseudo_dimension", "phi_regressor")
    )
    assert binary.value == bounded_risk.value < regressor.value
    assert "mean training loss 0.0253" in " ".join(str(regressor).split())


@pytest.mark.parametrize("loss", [(-2, 8), [-2, 8], "-2..8", "[-2, 8]", "(-2, max(1, 8))"], ids=str)
def test_range_rescales_every_question(loss):
    cls, unit, scaled_options = "pseudo_dimension(5)", {"delta": 0.05}, {"delta": 0.05, "loss": loss}
    risk = pb.risk(cls, samples=900, train_error=0.1, **unit).value
    assert pb.risk(cls, samples=900, train_error=-1, **scaled_options).value == 10 * risk - 2
    assert pb.gap(cls, samples=900, **scaled_options).value == 10 * pb.gap(cls, samples=900, **unit).value
    size = pb.sample_size(cls, error=0.2, train_error=0.1, **unit).value
    assert pb.sample_size(cls, error=0, train_error=-1, **scaled_options).value == size
    assert (
        pb.sample_size(cls, excess=2, **scaled_options).value == pb.sample_size(cls, excess=0.2, **unit).value
    )
    assert (
        pb.largest("pseudo_dimension(d)", samples=size, error=0, train_error=-1, **scaled_options).value == 5
    )
    failure = pb.failure_probability(cls, samples=900, train_error=0.1, error=0.3).value
    assert pb.failure_probability(cls, samples=900, train_error=-1, error=1, loss=loss).value == failure


def test_vacuous_bound_equals_maximum_loss():
    small_sample_risk, large_sample_risk = (
        pb.risk("pseudo_dimension(9)", samples=m, train_error=3, delta=0.05, loss=(0, 10)) for m in (5, 900)
    )
    assert (small_sample_risk.value, small_sample_risk.vacuous) == (10, True)
    assert 3 < large_sample_risk.value < 10 and not large_sample_risk.vacuous
    assert any("[0, 10]" in assumption for assumption in large_sample_risk.assumptions)


def test_symbolic_range():
    answer = pb.gap("finite(H)", samples="m", delta="delta", loss=(0, "M"))
    value = pb.evaluate(answer.value, H=3, m=50, delta=0.1, M=7).value
    assert float(value) == pytest.approx(7 * math.sqrt(math.log(60) / 100)) and "M > 0" in answer.conditions


@pytest.mark.parametrize(
    ("cls", "arguments", "message"),
    [
        ("phi_net(5)", {"loss": "bounded"}, "phi_regressor"),
        ("vc(5)", {"loss": (0, 2)}, "pseudo_dimension"),
        ("finite(1)", {"loss": "bounded", "theorem": "test_set"}, "0-1 loss"),
        ("finite(1)", {"loss": "squared"}, "a range such as"),
        ("finite(1)", {"loss": (1, 2, 3)}, "a range such as"),
        ("finite(1)", {"loss": (3, 3)}, "low to high"),
        ("finite(1)", {"loss": (1, 2)}, "at least 1 and below 2"),
        ("finite(1)", {"loss": (0, 2), "train_error": None, "mistakes": 1}, "as train_error"),
    ],
)
def test_invalid_loss_is_rejected(cls, arguments, message):
    with pytest.raises(pb.PacboundsError, match=message):
        pb.risk(cls, **{"samples": 100, "train_error": 0.1, "delta": 0.05} | arguments)


def test_commands_accept_loss_and_one_sided_options(cli):
    run = cli(
        "risk", "finite(1)", "--samples=1000", "--train-error=0.5", "--delta=0.05", "--loss=0..10", "--json"
    )
    assert float(run.json()["value"]) == pytest.approx(0.664355, abs=1e-6)
    question = ["finite(20)", "--gap=0.05", "--delta=0.05", "--loss=bounded", "--one-sided", "--json"]
    assert cli("samples", *question).json()["value"] == cli("compare", *question).json()["value"] == 1199
    run = cli("gap", "finite(1)", "--samples=1000", "--delta=0.05", "--loss=bounded", "--one-sided", "--json")
    assert float(run.json()["value"]) == pytest.approx(0.0387023, abs=1e-7)
    run = cli("failure", "finite(1)", "--samples=100", "--gap=1", "--loss=0..10", "--one-sided", "--json")
    assert float(run.json()["value"]) == pytest.approx(math.exp(-2))


def test_binomial_limit_at_the_rounded_count_is_not_used():
    """The Clopper-Pearson limit fails for a loss of 1/100 or 1, so the bounded default must exceed it."""
    limit = float(pb.risk("finite(1)", samples=50, mistakes=0, delta=0.05).value)
    top = (limit - 0.01) / 0.99
    assert binom.pmf(0, 50, top) > 0.05
    bounded_risk = float(pb.risk("finite(1)", samples=50, train_error=0.01, delta=0.05, loss="bounded").value)
    assert binom.pmf(0, 50, (bounded_risk - 0.01) / 0.99) <= 0.05


@pytest.mark.parametrize("classifier", ["relu_net([3, 4, 1])", "vc(1)", "phi_net(3, outputs=2)"])
def test_union_with_a_regressor_rejects_a_capacity_for_the_zero_one_loss(classifier):
    """Scores whose signs have VC dimension 1 may have an infinite pseudo-dimension."""
    with pytest.raises(pb.InputError, match="only for the 0-1 loss"):
        classes.union(classifier, "phi_regressor(3)")


def test_union_with_a_regressor_accepts_a_finite_class():
    assert classes.union("finite(4)", "pseudo_dimension(1)").growth(10) == 4 + 11


@pytest.mark.parametrize("cls", ["conjunctions(5)", "sampled_posterior(1, 100)"])
def test_range_rescales_a_class_without_a_unit(cls):
    unit = pb.risk(cls, samples=100, train_error=0.1, delta=0.05, loss="bounded")
    assert pb.risk(cls, samples=100, train_error=2, delta=0.05, loss=(1, 11)).value == 1 + 10 * unit.value


@pytest.mark.parametrize(
    ("cls", "loss", "noun"),
    [
        ("lipschitz_loss(l2_linear(1, 1), 1)", "bounded", "expected loss"),
        ("regularized_learner(1, 1)", "bounded", "expected loss"),
        ("posterior(1)", (0, 10), "expected loss"),
        ("posterior(1)", None, "true error"),
        ("margin(l2_linear(1, 1), 1)", "margin", "true error"),
    ],
)
def test_summary_names_the_bounded_quantity(cls, loss, noun):
    assert f"The {noun} of" in str(pb.risk(cls, samples=1000, train_error=0.1, delta=0.05, loss=loss))


def test_vacuous_loss_bound_is_not_reported_as_probability():
    text = str(pb.gap("finite(1)", samples=1, delta=0.05, loss=(0, 5)))
    assert "On 1 example," in text and "range of the loss alone" in text and "1 or more" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"error": 1}, "error must be above 1 and below 11, not 1"),
        ({"gap": 10}, "above 0 and below 10, not 10"),
    ],
)
def test_error_message_gives_the_open_interval(arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.sample_size("finite(1)", delta=0.05, loss=(1, 11), **arguments)

"""`simulate` for the generalization gap, the excess risk, real losses and the lower bounds."""

import inspect

import numpy as np
import pytest
from scipy import stats

import pacbounds as pb
from pacbounds.classes.registry import CONSTRUCTORS
from pacbounds.questions.lower_bounds import LOWER_BOUNDS
from pacbounds.report.measured import plot_measured
from pacbounds.theorems.registry import list_guarantees
from tests.experiments.test_verdicts import CLASSES

SIMULATED_THEOREMS = [theorem for theorem in list_guarantees() if theorem.needs in CLASSES]
QUANTITY_OPTIONS = {
    "error": {},
    "gap": {"quantity": "gap"},
    "one-sided gap": {"quantity": "gap", "two_sided": False},
    "excess": {"quantity": "excess"},
}
REAL_LOSS_CLASSES = {
    "growth": "phi_regressor(2)",
    "power_growth": "phi_regressor(2)",
    "vc": "pseudo_dimension(4)",
    "finite": "finite(50)",
    "single": "finite(1)",
    "posterior": "posterior(3)",
    "catoni": "posterior(3, catoni=1)",
}


def simulate(cls, **options):
    return pb.simulate(cls, **{"samples": 400, "delta": 0.05, "trials": 60, "jobs": 1, **options})


def check_bound_verdicts(cls, theorem=None, divisor=25, **options):
    """The planted bound is the certified one over `divisor`."""
    certified_simulation = simulate(cls, theorem=theorem, **options)
    assert certified_simulation.error < 1
    assert certified_simulation.failures + certified_simulation.undecided <= stats.binom.ppf(
        0.999, certified_simulation.trials, 0.05
    )
    assert not certified_simulation.refuted
    assert simulate(
        cls, **{certified_simulation.claim.keyword: certified_simulation.error / divisor}, **options
    ).refuted
    return certified_simulation


@pytest.mark.parametrize(
    "theorem", [t for t in SIMULATED_THEOREMS if t.event != "error"], ids=lambda theorem: theorem.name
)
def test_gap_or_excess_theorem_is_upheld_and_planted_bound_is_refuted(theorem):
    cls = CLASSES[theorem.needs].replace("halfspaces(2)", "intervals()")
    simulation = check_bound_verdicts(cls, theorem.name, samples=500, **QUANTITY_OPTIONS[theorem.event])
    assert simulation.to_json()["exhaustive"]


@pytest.mark.parametrize(
    "theorem",
    [
        t
        for t in SIMULATED_THEOREMS
        if t.loss == "bounded" and t.needs in REAL_LOSS_CLASSES and not t.is_realizable
    ],
    ids=lambda theorem: theorem.name,
)
def test_bounded_loss_theorem_is_upheld_and_planted_bound_is_refuted(theorem):
    trials = 200 if theorem.event == "excess" else 12
    options = {"samples": 2000, "trials": trials, "loss": "bounded", **QUANTITY_OPTIONS[theorem.event]}
    simulation = check_bound_verdicts(REAL_LOSS_CLASSES[theorem.needs], theorem.name, **options)
    assert (simulation.trial_results.mistakes % 1).any()


@pytest.mark.parametrize(
    "theorem",
    [
        t
        for t in SIMULATED_THEOREMS
        if t.event == "error" and t.needs not in ("single", "phi_net") and "net" not in t.needs
        if not t.name.startswith("ghost_chernoff")
    ],
    ids=lambda theorem: theorem.name,
)
def test_error_theorem_is_upheld_and_planted_bound_is_refuted(theorem):
    check_bound_verdicts(CLASSES[theorem.needs], theorem.name, divisor=100, samples=1000, trials=12)


@pytest.mark.parametrize("quantity", ["gap", "one-sided gap", "excess"])
@pytest.mark.parametrize(
    ("cls", "task_name"),
    [
        ("stumps(2)", "StumpTask"),
        ("boxes(2)", "TableTask"),
        ("halfspaces(2)", "TableTask"),
        ("vc(8)", "ShatteredTask"),
        ("finite(bits=30)", "ShatteredTask"),
        ("phi_regressor(3)", "RegressogramTask"),
    ],
)
def test_default_bound_is_upheld_and_planted_bound_is_refuted(cls, task_name, quantity):
    simulation = check_bound_verdicts(cls, divisor=15, trials=100, **QUANTITY_OPTIONS[quantity])
    assert type(simulation.task).__name__ == task_name
    assert simulation.to_json()["exhaustive"]


@pytest.mark.parametrize("two_sided", [True, False])
def test_gap_bound_for_finite_class_is_tight_within_ten_percent(two_sided):
    simulation = check_bound_verdicts(
        "finite(100)", None, 1.1, trials=600, quantity="gap", two_sided=two_sided
    )
    assert simulation.error == pb.gap("finite(100)", samples=400, delta=0.05, two_sided=two_sided).value


def test_one_sided_failure_rate_is_half_the_two_sided():
    tail = stats.binom.cdf(189, 400, 0.4999)
    for is_two_sided, expected in (False, tail), (True, 2 * tail):
        low, high = simulate(
            "finite(1)", gap=0.026, noise=0.4999, two_sided=is_two_sided, trials=1500
        ).interval
        assert low < expected < high < 1.5 * expected


@pytest.mark.parametrize("cls", ["vc(5)", "finite(30)", "phi_regressor(2)"])
def test_excess_bound_is_minimal_for_sample_size(cls):
    bound = simulate(cls, quantity="excess", trials=1).error
    sizes = [pb.sample_size(cls, excess=excess, delta=0.05).value for excess in (bound, 0.99 * bound)]
    assert sizes[0] <= 400 < sizes[1]


def test_excess_bound_is_vacuous_on_tiny_sample():
    assert simulate("vc(50)", quantity="excess", samples=3, trials=2).error == 1


def test_gap_of_named_learner_is_reported_as_lower_estimate():
    report = simulate("polynomial(2, 2)", quantity="gap", learner="least-squares", trials=5).to_json()
    assert not report["exhaustive"]
    assert any("lower estimate" in note for note in report["notes"])


def test_real_loss_is_compared_with_bound_for_its_empirical_risk():
    simulation = simulate("phi_regressor(3)", trials=5)
    for total, bound in zip(simulation.trial_results.mistakes, simulation.bounds, strict=True):
        expected = float(pb.risk("phi_regressor(3)", samples=400, mistakes=total, delta=0.05).value)
        assert expected <= bound < 1.01 * expected


@pytest.mark.parametrize("theorem", [t.name for t in LOWER_BOUNDS if t.name != "unseen_point"])
def test_lower_bound_is_upheld_and_planted_size_is_refuted(theorem):
    keyword, eps = ("excess", 0.01) if theorem.startswith("agnostic") else ("error", 0.1)
    delta = 0.01 if theorem in ("necessary_examples", "agnostic_necessary") else 0.1
    options = {keyword: eps, "delta": delta, "trials": 1200}
    necessary_size = pb.sample_size("vc(100)", **{keyword: eps}, delta=delta, theorem=theorem).value
    simulation = simulate("vc(100)", samples=None, theorem=theorem, **options)
    assert (simulation.claim.samples, simulation.theorem, simulation.verdict) == (
        necessary_size - 1,
        theorem,
        "upheld",
    )
    assert simulation.failures >= stats.binom.ppf(0.001, simulation.trials, delta)
    max_necessary_size = pb.sample_size("vc(100)", **{keyword: eps}, delta=delta).necessary.value
    assert simulate("vc(100)", samples=2 * max_necessary_size, lower_bound=True, **options).refuted


def test_unseen_points_is_tight_within_ten_percent():
    options = {"error": 0.1, "lower_bound": True, "trials": 2000}
    simulation = simulate("vc(200)", samples=None, **options)
    assert simulation.claim.samples == 461
    assert 0.03 < simulation.interval[0] < 0.05 < simulation.interval[1] < 0.07
    assert simulate("vc(200)", samples=508, **options).refuted


@pytest.mark.parametrize(("cls", "theorem"), [("thresholds", None), ("vc(2)", "necessary_examples")])
def test_lower_bound_on_two_points_is_upheld(cls, theorem):
    simulation = simulate(
        cls, samples=None, error=0.1, delta=0.01, lower_bound=True, theorem=theorem, trials=4000
    )
    assert simulation.interval[0] < 0.01 < simulation.interval[1]


EXAMPLES = {
    "cls": "halfspaces(3)", "member": "stumps(2)", "members": "boxes(2)", "base": "stumps(2)",
    "scores": "l2_linear(1, 1)", "sizes": [2, 2, 1], "norms": [1, 1], "formula": "m^3",
}  # fmt: skip
EXPLICIT_CALLS = {
    "balls": "balls(1)",
    "finite": "finite(5)",
    "kernel_class": "kernel_class(1, 1)",
    "sign_tests": "sign_tests([2], [3], [1])",
    "decision_tree": "decision_tree(2, depth=1)",
    "fixed_hypothesis": "fixed_hypothesis(sample_variance=0.1)",
    "bounded_differences": "bounded_differences('2/m')",
    "stable_learner": "stable_learner('1/m')",
    "rademacher": "rademacher('1/sqrt(m)')",
    "uniform_cover": "uniform_cover(10, 0.01)",
    "parameter_ball": "parameter_ball(3, 1, 1, 0.01)",
    "threshold_net": "threshold_net(9, 3)",
    "node_classes": "node_classes([3, 2], [4, 1])",
}


def build_example(name):
    if name in EXPLICIT_CALLS:
        return pb.classes.to_class(EXPLICIT_CALLS[name])
    parameters = inspect.signature(CONSTRUCTORS[name]).parameters.values()
    return CONSTRUCTORS[name](*(EXAMPLES.get(p.name, 3) for p in parameters if p.default is p.empty))


@pytest.mark.parametrize("name", CONSTRUCTORS)
def test_every_constructor_simulates_or_raises(name):
    hypotheses = build_example(name)
    for options in {"error": 0.999}, {"gap": 0.999}, {"excess": 0.999}, {"gap": 0.999, "loss": "bounded"}:
        try:
            simulation = simulate(hypotheses, samples=30, trials=1, test_points=100, **options)
        except pb.PacboundsError as error:
            assert hypotheses.name in str(error)
        else:
            assert hypotheses.surrogate is None
            assert simulation.task.has_real_loss == (
                "loss" in options or name in ("phi_regressor", "pseudo_dimension")
            )
            assert np.isfinite(simulation.values).all()


@pytest.mark.parametrize(
    ("cls", "options", "cause"),
    [
        ("vc(3)", {"gap": 0.1, "error": 0.1}, "at most one"),
        ("vc(3)", {"gap": 0.1, "quantity": "excess"}, "not gap"),
        ("vc(3)", {"gap": 0.1, "theorem": "devroye"}, "not both"),
        ("vc(3)", {"quantity": "margin"}, "quantity"),
        ("vc(3)", {"excess": 0.1, "two_sided": False}, "goes with gap"),
        ("vc(3)", {"quantity": "gap", "theorem": "blumer"}, "bounds the error"),
        ("vc(3)", {"quantity": "gap", "distribution": "gaussian"}, "not computed exactly"),
        ("vc(3)", {"quantity": "excess", "learner": "least-squares"}, "that of ERM"),
        ("vc(3)", {"loss": "bounded"}, "0-1 loss"),
        ("finite(3)", {"loss": (0, 10)}, "rescale"),
        ("phi_regressor(3)", {"loss": "0-1"}, "omit loss"),
        ("phi_regressor(3)", {"excess": 0.1, "learner": "least-squares"}, "least risk"),
        ("gaussian_posterior(2)", {"loss": "gibbs"}, "gibbs loss"),
        ("margin(l2_linear(1, 1), 0.5)", {"error": 0.1}, "margin loss"),
        ("fixed_hypothesis(variance=0.01)", {"noise": 0.3}, "its own noise"),
        ("scenario(4)", {"noise": 0.1}, "noise must be 0"),
        ("vc(3)", {"lower_bound": True}, "error or excess"),
        ("vc(3)", {"lower_bound": True, "gap": 0.1}, "error or excess"),
        ("vc(3)", {"lower_bound": True, "error": 0.1, "noise": 0.1}, "omit them"),
        ("vc(3)", {"lower_bound": True, "error": 0.1, "theorem": "blumer"}, "not a lower bound"),
        ("vc(3)", {"error": 0.1, "theorem": "unseen_points"}, "not both"),
        ("vc(3)", {"error": 0.1, "theorem": "unseen_point", "samples": None}, "empty sample"),
        ("finite(9)", {"lower_bound": True, "error": 0.1}, "known to shatter 0"),
        ("phi_regressor(3)", {"lower_bound": True, "error": 0.1}, "0-1 loss"),
    ],
)
def test_invalid_input_raises(cls, options, cause):
    with pytest.raises(pb.PacboundsError, match=cause):
        simulate(cls, **options)


@pytest.mark.parametrize(
    ("arguments", "quantity", "status"),
    [
        (("vc(9)", "--quantity", "gap"), "gap", 0),
        (("vc(9)", "--gap", 0.01, "--one-sided"), "one-sided gap", 1),
        (("finite(9)", "--excess", 0.01, "--loss", "bounded"), "excess", 1),
        (("vc(90)", "--error", 0.01, "--lower-bound"), "error", 0),
        (("vc(9)", "--error", 0.3, "--lower-bound"), "error", 1),
    ],
)
def test_command_selects_quantity(cli, arguments, quantity, status):
    result = cli("simulate", *arguments, "--samples", 200, "--delta", 0.1, "--trials", 100, "--json")
    assert (result.status, result.json()["quantity"]) == (status, quantity)


@pytest.mark.parametrize(
    ("cls", "options"),
    [
        ("finite(9)", {"two_sided": False, "loss": "bounded"}),
        ("vc(9)", {"excess": 0.05, "lower_bound": True}),
    ],
)
def test_plot_shows_quantity_below_certified_bound(cls, options):
    simulation = simulate(cls, **options)
    (axes,) = plot_measured(simulation, samples=[200]).axes
    lines = {line.get_label(): line.get_ydata() for line in axes.lines}
    assert lines["1 − δ quantile"][-1] == np.sort(simulation.values)[56]
    assert lines["1 − δ quantile"][0] < lines["certified"][0]
    assert simulation.claim.noun in axes.get_ylabel()

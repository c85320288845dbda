"""`simulate` refutes false claims and upholds true ones."""

import numpy as np
import pytest
from scipy import optimize, stats

import pacbounds as pb
from networks import TrialResults
from pacbounds.theorems.registry import list_guarantees

# For each trait that a theorem needs, a class that has it.
CLASSES = {
    "growth": "halfspaces(2)",
    "vc": "intervals()",
    "power_growth": "intervals()",
    "level_count": "halfspaces(2)",
    "finite": "finite(200)",
    "single": "finite(1)",
    "phi_net": "phi_net(4)",
    "linear": "phi_net(4)",
    "sparse_phi_net": "sparse(phi_net(8), 4)",
    "threshold_net": "threshold_layers([2, 2, 1])",
    "sparse_threshold_net": "threshold_net(9, 3, possible_edges=10)",
    "equivalence_net": "equivalence_net(5, 4)",
    "compression": "compression(3)",
    "preferent_compression": "compression(3, preferent=True)",
    "chosen_centres": "rbf(3, placed='on_examples')",
    "posterior": "posterior(4)",
    "variance": "fixed_hypothesis(variance=0.05)",
    "scenario": "scenario(2)",
    "catoni": "posterior(4, catoni=1)",
    "limited_compression": "compression(3, fixed_size=True)",
    "stable_compression": "compression(3, stable=True)",
    "limited_stable_compression": "compression(3, stable=True, fixed_size=True)",
}
# No task represents these classes. test_standard_bounds_exactly.py has exact failure probabilities instead.
UNSIMULATED_TRAITS = {
    "sample_variance", "bounded_differences", "distribution_function", "rademacher",
    "empirical_rademacher", "margin", "uniform_margin", "empirical_margin", "multiclass_margin",
    "voting_margin", "cover", "replacement_stability", "removal_stability", "sampled_posterior",
    "gaussian_posterior", "majority_vote",
}  # fmt: skip


@pytest.mark.parametrize(
    "theorem",
    # test_quantities.py has the excess risk, and the Chernoff forms, which require a positive training error.
    [
        t
        for t in list_guarantees()
        if t.needs not in UNSIMULATED_TRAITS
        and t.event != "excess"
        and not t.name.startswith("ghost_chernoff")
    ],
    ids=lambda theorem: theorem.name,
)
def test_every_catalogue_bound_is_upheld(theorem):
    cls, options = CLASSES[theorem.needs], {"delta": 0.05, "theorem": theorem.name, "jobs": 1}
    required_samples = (
        300
        if theorem.by_name_only
        else pb.sample_size(cls, error=0.25, delta=0.05, theorem=theorem.name).value
    )
    samples = max(required_samples, 500)
    simulations = [
        pb.simulate(cls, samples=samples, trials=20 if "net" in cls or "layers" in cls else 100, **options)
    ]
    if not theorem.learner and theorem.needs != "variance":
        simulations.append(pb.simulate(cls, samples=samples, trials=200, distribution="hard", **options))
    has_own_noise = theorem.learner == "compression" or theorem.needs == "variance"
    if theorem.all_counts and not has_own_noise and not theorem.by_name_only:
        simulations.append(pb.simulate(cls, samples=samples, trials=100, noise=0.05, **options))
    for simulation in simulations:
        assert simulation.error < 1
        assert not simulation.refuted
        assert simulation.failures <= stats.binom.ppf(0.999, simulation.trials, 0.05)


@pytest.mark.parametrize(
    "cls",
    [
        "vc(1)", "vc(5)", "finite(500)", "finite(bits=40)", "thresholds()", "intervals(2)", "boxes(2)",
        "boxes(3)", "phi_net(6)",
        "balls(2)", "stumps(5)", "convex_polygons(4)", "halfspaces(1)", "halfspaces(3, bias=False)",
        "polynomial(1, 4)", "polynomial(2, 2)", "polynomial(9, 1, binary_inputs=True)", "rbf(4)",
        "rbf(4, 'thin-plate', inputs=2)", "sparse(polynomial(2, 4), 3)", "threshold_net(13, 4)",
        "threshold_layers([2, 2, 2, 1])", "equivalence_net(6, 5)", "node_classes([3, 2], [4, 1])",
        "relu_net([3, 4, 1])", "union(thresholds(), boxes(2))", "either_side(intervals())",
    ],
)  # fmt: skip
def test_certified_bound_is_upheld_and_false_bound_is_refuted(cls):
    options = {"samples": 150, "delta": 0.05, "trials": 30, "seed": 1}
    certified_simulation = pb.simulate(cls, **options)
    assert certified_simulation.error == pb.risk(cls, samples=150, mistakes=0, delta=0.05).value
    assert not certified_simulation.refuted
    assert not certified_simulation.trial_results.mistakes.any()
    assert pb.simulate(cls, error=0.002, **options).refuted


@pytest.mark.parametrize(
    "cls", ["threshold_net(40, 5)", "threshold_net(9, 9)", "equivalence_net(11, 30)", "equivalence_net(4, 3)"]
)
def test_concrete_net_does_not_exceed_class_size(cls):
    simulation = pb.simulate(cls, samples=20, delta=0.05, trials=1)
    weights, nodes = pb.classes.to_class(cls).constructor_call.arguments
    net = getattr(simulation.task, "net", None)
    assert (net.weight_count if net else simulation.task.basis.size(simulation.task.inputs)) <= weights
    assert not net or net.node_count <= nodes


def test_verdict_changes_at_exact_bound_for_thresholds():
    def compute_rate(eps):
        return 2 * (1 - eps) ** 151 - (1 - 2 * eps) ** 151

    expected = optimize.brentq(lambda eps: compute_rate(eps) - 0.05, 0.001, 0.4)
    simulations = {
        factor: pb.simulate("thresholds", samples=150, delta=0.05, error=factor * expected, trials=5000)
        for factor in (0.85, 1)
    }
    for factor, simulation in simulations.items():
        assert simulation.interval[0] < compute_rate(factor * expected) < simulation.interval[1]
        assert simulation.interval == pytest.approx(
            stats.binomtest(simulation.failures, 5000).proportion_ci(0.999)
        )
        assert simulation.looseness == pytest.approx(factor, rel=0.05)
        assert simulation.refuted == (factor < 1)


def test_occam_bound_is_nearly_tight():
    options = {"samples": 100, "delta": 0.1, "distribution": "hard", "trials": 2000}
    certified_simulation = pb.simulate("finite(100)", **options)
    assert not certified_simulation.refuted
    assert 1 < certified_simulation.looseness < 1.1
    assert pb.simulate("finite(100)", error=0.9 * certified_simulation.error, **options).refuted


@pytest.mark.parametrize(
    ("cls", "competitor_count"), [("finite(2)", 1), ("finite(10)", 9), ("posterior(2)", 6)]
)
@pytest.mark.parametrize("samples", [150, 10**8])
def test_small_finite_class_refutes_false_claim(cls, competitor_count, samples):
    error = 1.5 / samples
    simulation = pb.simulate(cls, samples=samples, delta=0.05, error=error, trials=500)
    assert simulation.refuted
    assert (
        simulation.interval[0] < 1 - (1 - (1 - error) ** samples) ** competitor_count < simulation.interval[1]
    )


@pytest.mark.parametrize("cls", ["polynomial(2, 2)", "balls(2)", "threshold_layers([2, 2, 1])"])
def test_search_finds_errors_of_order_one_over_m(cls):
    assert pb.simulate(cls, samples=30_000, delta=0.05, trials=4).errors.mean() > 2 / 30_000


def test_compression_failure_rate_matches_beta_tail():
    """The error of the tightest interval is the sum of two spacings."""
    simulation = pb.simulate(
        "compression(2, preferent=True)", samples=200, delta=0.05, error=0.02, trials=1000
    )
    assert simulation.interval[0] < stats.beta.sf(0.02, 2, 199) < simulation.interval[1]


def test_zero_errors_produce_note():
    assert "almost any bound" in " ".join(str(pb.simulate("finite(1)", samples=9, delta=0.05)).split())
    assert "almost any" not in " ".join(str(pb.simulate("finite(2)", samples=9, delta=0.05)).split())


@pytest.mark.parametrize(
    "cls", ["balls(1)", "boxes(1)", "sparse(halfspaces(2), 3)", "sparse(halfspaces(9), 2)"]
)
def test_equivalent_class_uses_exhaustive_search(cls):
    report = pb.simulate(cls, samples=20, delta=0.05, trials=5).to_json()
    assert report["exhaustive"]
    assert report["exact_errors"]


def test_looseness_after_local_search_is_reported_as_upper_bound():
    local_simulation, exhaustive_simulation = (
        pb.simulate(f"boxes({n})", samples=50, delta=0.1, trials=5) for n in (3, 2)
    )
    assert "factor of at most" in " ".join(str(local_simulation).split())
    assert "factor of at most" not in " ".join(str(exhaustive_simulation).split())


def test_insignificant_excess_of_failures_does_not_refute():
    simulation = pb.simulate("thresholds", samples=150, delta=0.05, error=0.02, trials=40, seed=1)
    assert simulation.failures > 0.05 * 40
    assert not simulation.refuted


def test_holden_claim_for_adaptive_basis_is_refuted():
    options = {"samples": 2485, "delta": "8*exp(-6)", "error": 0.25, "trials": 30, "distribution": "hard"}
    assert pb.theorem("holden_phi_net").evaluate(W=4, eps=0.25).value == 2485
    adaptive_simulation = pb.simulate("rbf(3, placed='adaptive')", **options)
    assert adaptive_simulation.refuted
    assert adaptive_simulation.errors.min() > 0.75
    assert not adaptive_simulation.trial_results.mistakes.any()
    assert pb.simulate("rbf(3)", **options).failures == 0


def test_custom_tail_bound():
    options = {"samples": 150, "delta": 0.05, "trials": 500}
    single_hypothesis_bound = pb.tail_bound("(1 - eps)^m", event="consistent")
    simulation = pb.simulate("intervals()", theorem=single_hypothesis_bound, **options)
    assert simulation.refuted
    assert float(simulation.error) == pytest.approx(1 - 0.05 ** (1 / 150))
    # Four intervals of mass eps/2, one on each side of each end.
    assert not pb.simulate(
        "intervals()", theorem=pb.tail_bound("4*(1 - eps/2)^m", event="consistent"), **options
    ).refuted


def test_false_gap_bound_is_refuted_only_with_noise():
    false_bound = pb.tail_bound("exp(-20*m*eps^2)", event="gap")
    options = {"samples": 400, "delta": 0.05, "trials": 300, "theorem": false_bound}
    assert not pb.simulate("thresholds", **options).refuted
    assert pb.simulate("thresholds", noise=0.3, **options).refuted


def test_each_trial_uses_bound_for_its_mistake_count():
    simulation = pb.simulate("halfspaces(2)", samples=80, delta=0.05, trials=15, learner="least-squares")
    expected = [
        pb.risk("halfspaces(2)", samples=80, mistakes=k, delta=0.05).value
        for k in simulation.trial_results.mistakes
    ]
    assert len(set(expected)) > 3
    assert simulation.bounds.tolist() == [float(bound) for bound in expected]


def test_realizable_theorem_excludes_trials_with_mistakes():
    simulation = pb.simulate("vc(2)", samples=200, delta=0.05, trials=50, noise=0.005, theorem="blumer_tail")
    assert 0 < simulation.uncovered == np.count_nonzero(simulation.trial_results.mistakes) < 50
    with pytest.raises(pb.NotApplicableError, match="covers none of the trials"):
        pb.simulate("vc(2)", samples=200, delta=0.05, trials=5, noise=0.3, theorem="blumer_tail")


def test_holdout_variance_does_not_refute_true_claim():
    """Every true error is 0.099, and each is estimated on 200 points: many estimates exceed 0.1."""
    simulation = pb.simulate("polynomial(2, 2)", samples=50, delta=0.05, error=0.1, trials=1)
    estimates = np.random.default_rng(0).binomial(200, 0.099, 2000) / 200
    trial_results = TrialResults(50, 0.0, np.zeros(2000, int), estimates, np.full(2000, 200))
    noisy_simulation = pb.Simulation(
        simulation.claim, simulation.spec, simulation.task, trial_results, 0.999, simulation.options
    )
    assert (noisy_simulation.errors > 0.1).mean() > 0.3
    assert not noisy_simulation.refuted
    assert noisy_simulation.undecided > 1900
    assert noisy_simulation.interval[1] > 0.99


@pytest.mark.parametrize(
    ("cls", "options", "cause"),
    [
        ("growth('m^3')", {}, "cannot simulate growth"),
        ("threshold_layers([2, 3, 2])", {}, "one binary output"),
        ("relu_net([2, 3, 1])", {"distribution": "gaussian"}, "hard"),
        ("thresholds", {"distribution": "hard"}, "two points"),
        ("rbf(3, placed='adaptive')", {}, "no theorem"),
        ("phi_net(W)", {}, "symbols"),
        ("phi_net(10^6)", {}, "at most 1,000"),
        ("threshold_net(10^9, 100)", {}, "up to 2,000"),
        ("compression(3)", {"learner": "lp"}, "its own learner"),
        ("vc(3)", {"samples": 10**30}, "at most"),
        ("vc(3)", {"error": 0.1, "theorem": "blumer"}, "not both"),
        ("vc(3)", {"theorem": "occam"}, "finite class"),
        ("vc(3)", {"learner": "max-margin"}, "max-margin"),
        ("vc(3)", {"distribution": "cauchy"}, "gaussian, hard"),
        ("vc(3)", {"noise": 0.7}, "below 1/2"),
        ("vc(3)", {"confidence": 0.05}, "confidence"),
        ("compression(4, preferent=True)", {"noise": 0.1}, "noise must be 0"),
        ("vc(3)", {"error": 5e-324}, "floating point"),
        ("vc(3)", {"learner": np.array([1, 2])}, "learner"),
        ("vc(3)", {"results": 3}, "file path"),
        ("vc(3)", {"results": "no/such/directory/run.jsonl"}, "cannot access the results file"),
        ("vc(3)", {"results": "~no-such-user/run.jsonl"}, "cannot access the results file"),
        ("vc(3)", {"samples": 10**400, "distribution": "hard", "error": 0.1}, "at most"),
        ("thresholds", {"test_points": -1}, "test_points"),
        ("vc(3)", {"delta": None}, "delta"),
        ("vc(3)", {"jobs": 2, "scheduler": ""}, "not both"),
    ],
)
def test_invalid_input_raises(cls, options, cause):
    with pytest.raises(pb.PacboundsError, match=cause):
        pb.simulate(cls, **{"samples": 100, "delta": 0.05, "trials": 5, **options})

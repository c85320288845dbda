"""Which quantities a class accepts, and which theorems may use them."""

import pickle

import pytest

import pacbounds as pb
from pacbounds import classes

SURROGATES = {
    "margin(kernel_class(5, 1), 0.5)": "margin",
    "margin(convex_hull(stumps(3)), 0.5)": "margin",
    "majority_vote(5)": "gibbs",
    "gaussian_posterior(3)": "gibbs",
    "lipschitz_loss(l2_linear(1, 1), 2)": "bounded",
    "parameter_ball(3, 1, 1, 0.01)": "bounded",
    "stable_learner(1/m)": "bounded",
    "regularized_learner(0.5, 1)": "bounded",
}
QUESTIONS = [
    (pb.risk, {"samples": 10**6, "mistakes": 0, "delta": 0.05}),
    (pb.sample_size, {"error": 0.3, "train_error": 0.05, "delta": 0.05}),
    (pb.failure_probability, {"samples": 10**6, "train_error": 0.05, "error": 0.3}),
]


@pytest.mark.parametrize(("cls", "loss"), SURROGATES.items())
@pytest.mark.parametrize(("question", "arguments"), QUESTIONS)
def test_surrogate_loss_class_rejects_other_losses(cls, loss, question, arguments):
    for function in (question, pb.compare):
        for other_loss in (None, "0-1", "0..2"):
            with pytest.raises(pb.InputError, match=f'loss="{loss}"'):
                function(cls, **arguments, loss=other_loss)
    answer, surrogate = question(cls, **arguments, loss=loss), classes.to_class(cls).surrogate
    summary = answer.to_json()["meaning"]
    assert surrogate.noun in summary and "training" not in summary and "mistake" not in summary
    assert any(assumption.startswith(f"The {surrogate.noun} is") for assumption in answer.assumptions)


def test_sample_size_without_a_loss_value_reports_margin_loss():
    answer = pb.sample_size("margin(l2_linear(5, 1), 0.5)", error=0.1, delta=0.05)
    assert "margin loss" in answer.to_json()["meaning"] and answer.necessary is None


@pytest.mark.parametrize(
    "cls",
    [
        "margin(l2_linear(1, 1), 1)",
        "stable_learner(1/m)",
        "posterior(1)",
        "fixed_hypothesis(sample_variance=0.1)",
    ],
)
@pytest.mark.parametrize("target", ["gap", "excess"])
def test_one_sided_bound_rejects_two_sided_targets(cls, target):
    with pytest.raises(pb.NotApplicableError):
        pb.sample_size(cls, delta=0.05, **{target: 0.1})


@pytest.mark.parametrize(
    "cls", ["rademacher(0.02, samples=1000)", "margin(kernel_class(1, trace=900, samples=1000), 1)"]
)
def test_fixed_size_complexity_rejects_other_sample_sizes(cls):
    question = {"delta": 0.05, "two_sided": False}
    assert pb.gap(cls, samples=1000, **question).value < 0.2
    for query in (
        lambda: pb.gap(cls, samples=999, **question),
        lambda: pb.sample_size(cls, gap=0.5, **question),
    ):
        with pytest.raises(pb.NotApplicableError):
            query()


def test_observed_size_is_not_used_as_a_fixed_limit():
    question = {"samples": 1000, "mistakes": 0, "delta": 0.05}
    assert pb.risk("compression(20)", **question).theorem == "compression"
    assert pb.risk("compression(20, fixed_size=True)", **question).theorem == "limited_compression"
    assert pb.risk("compression(1, stable=True)", **question).theorem == "stable_compression_observed"
    for name in ("limited_compression", "stable_compression"):
        with pytest.raises(pb.NotApplicableError, match="fixed in advance"):
            pb.risk("compression(20, stable=True)", theorem=name, **question)


def test_divergence_does_not_select_between_unrelated_theorems():
    """Here Catoni's bound at c = 5 is the larger one, but it was selected in advance."""
    question = {"samples": 1000, "train_error": 0.05, "delta": 0.05}
    selected_answer, default = (
        pb.risk("posterior(10, catoni=5)", **question),
        pb.risk("posterior(10)", **question),
    )
    assert (selected_answer.theorem, default.theorem) == (
        "catoni",
        "pac_bayes_xi",
    ) and default.value < selected_answer.value


def test_candidates_divide_delta_in_every_question():
    one, multi_candidate_class = "margin(l2_linear(1, 1), 1)", "margin(l2_linear(1, 1), 1, candidates=5)"
    for question, arguments in QUESTIONS[:2]:
        expected = question(one, **arguments | {"delta": 0.01}, loss="margin").value
        assert float(question(multi_candidate_class, **arguments, loss="margin").value) == pytest.approx(
            float(expected)
        )


@pytest.mark.parametrize(
    ("cls", "m", "expected"),
    [
        ("l2_linear(5, 1)", 1000, 0.158114),
        ("kernel_class(5, 1)", 1000, 0.158114),
        ("l1_linear(5, 1, 30)", 1000, 0.452457),
        ("frobenius_net([2, 2, 2], 1)", 10**4, 0.243147),
        ("convex_hull(finite(100))", 1000, 0.0959705),
        ("convex_hull(finite(bits=10^6))", 10**8, 0.117741),
        ("rademacher(sqrt(25/m))", 1000, 0.158114),
    ],
)
def test_class_supplies_its_complexity(cls, m, expected):
    gap = pb.gap(classes.lipschitz_loss(cls, 0.5), samples=m, delta=0.05, two_sided=False).value
    assert float(gap) == pytest.approx(expected + (2.9957323 / 2 / m) ** 0.5, abs=1e-6)


@pytest.mark.parametrize("cls", SURROGATES)
def test_class_round_trips_through_name_and_pickle(cls):
    hypotheses = classes.to_class(cls)
    for copy in (classes.to_class(hypotheses.name), pickle.loads(pickle.dumps(hypotheses))):
        assert (copy.traits, copy.assumes) == (hypotheses.traits, hypotheses.assumes)


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        ("rademacher(0.02)", "samples="),
        ("rademacher(1/m)", "samples="),
        ("rademacher(1/sqrt(m), empirical=True)", "samples="),
        ("stable_learner(1/sqrt(m))", "samples="),
        ("stable_learner(-1/m)", "at least 0"),
        ("margin(vc(3), 1)", "class of scores"),
        ("margin(lipschitz_loss(l2_linear(1, 1), 1), 1)", "class of scores"),
        ("margin(l2_linear(1, 1), 0)", "positive"),
        ("margin(l2_linear(1, 1), 2, observed=True)", "at most 1"),
        ("margin(l2_linear(1, 1), 1, observed=True, labels=3)", "candidates="),
        ("kernel_class(1, trace=5)", "samples="),
        ("convex_hull(posterior(1))", "VC dimension"),
        ("fixed_hypothesis()", "variance="),
        ("union(margin(l2_linear(1, 1), 1), vc(1))", "cannot be combined"),
    ],
)
def test_invalid_arguments_are_rejected(cls, message):
    with pytest.raises(pb.InputError, match=message):
        classes.to_class(cls)


def test_cover_may_be_larger_than_any_sample():
    bound = pb.risk("uniform_cover(2^10000, 0)", samples=10**6, mistakes=0, delta=0.5).value
    assert float(bound) == pytest.approx(1 - 2 ** (-10_001 / 10**6))


def test_score_class_error_suggests_margin():
    with pytest.raises(pb.NotApplicableError, match=r"margin\(scores, rho\)"):
        pb.risk("l2_linear(5, 1)", samples=1000, mistakes=0, delta=0.05)

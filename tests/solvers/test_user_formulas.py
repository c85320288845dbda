"""A user's tail or growth formula is applied only where it can be a bound."""

import math

import pytest
import sympy

import pacbounds as pb
from pacbounds import classes
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim

BLUMER = "2*(2*e*m/d)^d*2^(-eps*m/2)"


def compute_log_blumer(m, d=50, eps=0.1):
    return math.log(2) + d * math.log(2 * math.e * m / d) - eps * m / 2 * math.log(2)


def test_sample_size_exceeds_last_crossing(cli):
    run = cli("samples", "vc(50)", "--error", 0.1, "--delta", 0.05, "--tail", BLUMER, "--json")
    assert run.json()["value"] == 10_226
    assert compute_log_blumer(10_226) <= math.log(0.05) < compute_log_blumer(10_225)


@pytest.mark.parametrize(
    "tail",
    [
        "2*binomial(2*m, d)*2^(-eps*m/2)",
        "2*(2*m)^d/factorial(d)*exp(-eps*m/4)",
        "4*(2*e*m/d)^d*Bin(k, m, eps/2)",
        "8*(2*e*m/d)^d*exp(-gamma^2*eps*m/4)",
    ],
)
def test_initially_small_tail_gives_size_above_dimension(tail):
    assert pb.sample_size("vc(50)", error=0.1, delta=0.05, theorem=pb.tail_bound(tail)).value > 5000
    with pytest.raises(pb.NotApplicableError, match="still rises"):
        pb.risk("vc(50)", samples=5, mistakes=0, delta=0.05, theorem=pb.tail_bound(tail), observed=False)


def test_increasing_tail_raises_in_every_question():
    blumer, uniform_theorem = (
        pb.tail_bound(BLUMER),
        pb.tail_bound("4*(2*e*m/d)^d*exp(-eps^2*m/8)", event="gap"),
    )
    for compute_answer in [
        lambda: pb.risk("vc(50)", samples=5, mistakes=0, delta=0.05, theorem=blumer),
        lambda: pb.failure_probability("vc(50)", samples=5, error=0.1, theorem=blumer),
        lambda: pb.failure_probability("vc(10^6)", samples=5, error=0.1, theorem=blumer),
        lambda: pb.gap("vc(50)", samples=5, delta=0.05, theorem=uniform_theorem),
        lambda: blumer.evaluate(d=50, m=5, eps=0.1),
    ]:
        with pytest.raises(pb.NotApplicableError, match="still rises"):
            compute_answer()


def test_decreasing_tail_gives_risk_and_failure_probability():
    error = pb.risk("vc(50)", samples=20_000, mistakes=0, delta=0.05, theorem=pb.tail_bound(BLUMER)).value
    assert compute_log_blumer(20_000, eps=float(error)) == pytest.approx(math.log(0.05))
    probability_answer = pb.failure_probability(
        "vc(50)", samples=10**7, error=0.1, theorem=pb.tail_bound(BLUMER)
    )
    assert float(sympy.log(probability_answer.value)) == pytest.approx(compute_log_blumer(10**7))


def test_symbolic_answer_has_tail_monotonicity_condition():
    answer = pb.failure_probability("vc(d)", samples="m", error="eps", theorem=pb.tail_bound(BLUMER))
    (condition,) = answer.conditions
    assert not condition.relation.subs({"d": 50, "m": 5, "eps": 0.1})
    assert condition.relation.subs({"d": 50, "m": 10_226, "eps": 0.1})


@pytest.mark.parametrize(
    ("formula", "size"),
    [("51*binomial(m, 50) + 1", 693), ("exp(-50*ln(50/m) - (m - 50)*ln(1 - 50/m))", 687)],
)
def test_growth_formula_is_not_applied_below_its_maximum(formula, size):
    hypotheses = classes.growth(formula)
    assert hypotheses.vc.upper >= 50
    assert pb.sample_size(hypotheses, error=0.25, delta=0.05).value == size


@pytest.mark.parametrize("formula", ["binomial(m, 7) + 1", "(m/100)^m + 1", "(e*m/7)^7", "m^7/5040 + 1"])
def test_growth_formula_accounts_for_its_degree(formula):
    assert classes.growth(formula).growth(7) == 2**7


def test_growth_formula_is_guarded_with_symbolic_arguments():
    uniform_theorem = pb.theorem("vc_uniform")
    expected = uniform_theorem.evaluate(tau="(e*m/50)^50", m=5, eps=0.1).value
    symbolic_value = uniform_theorem.evaluate(tau="(e*m/50)^50", m=5, eps="eps").value
    assert float(pb.evaluate(symbolic_value, eps=0.1).value) == pytest.approx(float(expected))
    assert float(expected) == pytest.approx(4 * 2**10 * math.exp(-0.01 * 5 / 8))
    assert uniform_theorem.evaluate(tau="(e*m/d)^d", d=50, m=5, eps=0.1).value == expected


@pytest.mark.parametrize("formula", ["(e*m/d)^d", "(d + 1)*binomial(m, d) + 1"])
def test_symbolic_growth_formula_has_a_condition_that_excludes_small_samples(formula):
    answer = pb.failure_probability(classes.growth(formula), samples="m", gap=0.1, theorem="vc_uniform")
    assert not all(condition.relation.subs({"d": 50, "m": 5}) for condition in answer.conditions)
    assert all(condition.relation.subs({"d": 50, "m": 500}) for condition in answer.conditions)


@pytest.mark.parametrize(
    "keywords", [{"needs": "threshold-net"}, {"event": "gaps"}, {"learner": "svm"}, {"all_counts": "no"}]
)
def test_unknown_name_in_a_guarantee_raises(keywords):
    with pytest.raises(pb.InputError):
        Guarantee(name="mine", summary="", source="", claims=(Claim("P <= exp(-eps*m)"),), **keywords)


def test_guarantee_without_a_training_error_covers_only_consistent_hypotheses():
    custom_guarantee = Guarantee(
        name="mine", summary="", source="", claims=(Claim("P <= H*exp(-eps*m)"),), needs="finite"
    )
    with pytest.raises(pb.NotApplicableError, match="needs no mistakes"):
        pb.risk("finite(5)", samples=100, mistakes=40, delta=0.05, theorem=custom_guarantee)


def test_tails_with_same_name_have_separate_rows(cli):
    tails = ["exp(-eps*m)", "2*exp(-eps*m)"]
    table = pb.compare("finite(1)", error=0.1, delta=0.05, theorems=list(map(pb.tail_bound, tails)))
    assert [(row.theorem, row.value) for row in table] == [("own_bound", 30), ("own_bound_2", 37)]
    question = ["finite(1)", "--error", 0.1, "--delta", 0.05, "--tail", tails[0], "--tail", tails[1]]
    rows = cli("compare", *question, "--theorem", "occam", "--json").json()["rows"]
    assert [row["value"] for row in rows] == [29, 30, 37]
    assert cli("samples", *question).status == 2

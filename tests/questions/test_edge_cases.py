"""Corners in which an answer could claim more than its theorem does."""

import copy
import pickle

import mpmath
import numpy as np
import pytest
import sympy
from scipy.stats import binom

import networks
import pacbounds as pb
from pacbounds import classes


def test_mistakes_exclude_realizable_theorems_at_symbolic_size():
    symbolic_answer = pb.risk("vc(10)", samples="n", mistakes=500, delta=0.05)
    assert pb.evaluate(symbolic_answer.value, n=1000).value > 0.5
    with pytest.raises(pb.NotApplicableError, match="needs no mistakes"):
        pb.risk("vc(10)", samples="n", mistakes=500, delta=0.05, theorem="blumer_tail")


def test_condition_on_a_symbol_is_never_dropped():
    answer = pb.failure_probability("phi_net(200)", samples="m", error=0.25, theorem="holden_phi_net")
    assert "if m >= 25600*ln(128)" in answer.headline()
    assert "8*exp(-6) <= delta" in str(
        pb.sample_size("phi_net(4)", error=0.25, delta="delta", theorem="holden_phi_net")
    )
    assert (
        pb.compare("vc(200)", error=0.25, train_error="r", delta=0.05)["vc_consistent"].remark
        == "if r = 0 and 1/4 > r"
    )


def test_growth_bound_is_not_evaluated_below_its_range():
    symbolic_answer = pb.failure_probability("relu_net([3, 2, 1])", samples=1, error="eps")
    assert pb.evaluate(symbolic_answer.value, eps=0.1).value >= 1
    assert pb.theorem("ghost_binomial").evaluate(tau="(e*m/100)^100", m=36, eps=0.1).vacuous


def test_custom_tail_defaults_to_the_weakest_event():
    with pytest.raises(pb.NotApplicableError, match='event="gap"'):
        pb.gap("vc(10)", samples=10**5, delta=0.05, theorem=pb.tail_bound("2*tau(2*m)*2^(-eps*m/2)"))


def test_arrays_respect_a_theorems_own_failure_probability():
    sizes = pb.theorem("holden_phi_net").evaluate(W=4, eps=0.25, delta=np.array([1e-200, 0.5])).value
    assert list(np.isnan(sizes)) == [True, False]
    assert pb.theorem("sauer").sweep(d=np.array([1, 2]), m=4) == pytest.approx([5, 11])
    assert np.all(np.diff(pb.theorem("vc_uniform").sweep(d=np.array([1, 2]), eps=0.25, m=1000)) > 0)


def test_quadratic_needs_a_positive_leading_coefficient():
    assert pb.gap("vc(d)", samples="m", delta=0.05, theorem="devroye").conditions == ("m > 2",)
    with pytest.raises(pb.NotApplicableError, match="does not fall"):
        pb.gap("vc(d)", samples=2, delta=0.05, theorem="devroye")
    assert pb.solve("(3 - m)^2 = 4").value == 5


@pytest.mark.parametrize(
    ("cls", "learner"), [("halfspaces(3)", "max-margin"), ("compression(5)", None), ("posterior(5)", None)]
)
def test_summary_names_the_learner(cls, learner):
    size = pb.sample_size(cls, error=0.1, delta=0.05, learner=learner)
    risk = pb.risk(cls, samples=500, mistakes=0, delta=0.05, learner=learner)
    assert (
        "every hypothesis" not in size.explanation.summary and "a hypothesis" not in risk.explanation.summary
    )


def test_truncated_search_is_reported():
    assert "perhaps not the largest" in str(pb.largest("stumps(l)", samples=3000, error=0.1, delta=0.05))
    assert "perhaps not the largest" in str(pb.largest("vc(d/2)", samples=10_000, error=0.1, delta=0.05))


@pytest.mark.parametrize(
    "call",
    [
        lambda: classes.growth("n^10"),
        lambda: classes.relu_net({30, 16, 1}),
        lambda: pb.risk("vc(3)", samples=100, mistakes=0, delta=0.05, observed=None),
    ],
)
def test_ambiguous_argument_raises(call):
    with pytest.raises(pb.InputError):
        call()


def test_boundaries_of_documented_ranges():
    assert pb.risk("vc(10)", samples=10**400, mistakes=10**399, delta=0.05).headline() == "error <= 0.100001"
    high_precision_risk = pb.risk("vc(10)", samples=1000, mistakes=5, delta=0.05, digits=np.int64(400)).value
    assert float(high_precision_risk) == pytest.approx(
        float(pb.risk("vc(10)", samples=1000, mistakes=5, delta=0.05).value)
    )
    assert pb.sample_size("posterior(3)", error=0.1, train_error=0.05, delta="delta").value.has(
        sympy.Symbol("delta")
    )
    tail = pb.theorem("test_set").formula.subs({"m": 10**6, "k": 9900, "eps": sympy.Rational(1, 100)})
    assert float(tail) == pytest.approx(binom.cdf(9900, 10**6, 0.01))


def test_table_round_trips_through_pickle():
    table = pb.compare("relu_net([300, 20, 1])", gap=0.1, delta=0.05)
    assert str(pickle.loads(pickle.dumps(table))) == str(table)


def test_pruned_size_gets_a_union_bound_correction():
    X = np.random.default_rng(0).normal(size=(50, 2))
    pruned_class = pb.from_model(networks.self_structure(X, 1 + X[:, 0] * X[:, 1], networks.Polynomial(3)))
    sparse_class = classes.sparse(classes.polynomial(2, 3), 2)
    data = {"samples": 500, "mistakes": 3}
    assert pb.risk(pruned_class, **data, delta=0.05).value == pb.risk(sparse_class, **data, delta=0.005).value


def test_necessary_size_does_not_give_a_largest_class():
    with pytest.raises(pb.NotApplicableError, match="no guarantee"):
        pb.largest("vc(d)", samples=10_000, error=0.1, delta=0.005, theorem="necessary_examples")


def test_class_copies_its_layer_sizes():
    sizes = [3, 400, 1]
    net = classes.threshold_layers(sizes)
    sizes[1] = 2
    assert net.name == "threshold_layers([3, 400, 1])"
    assert pickle.loads(pickle.dumps(net)).vc.lower == 3 * 400 + 1


def test_option_of_a_class_is_given_once():
    with pytest.raises(pb.InputError, match="twice"):
        pb.capacity("finite(size=5000, size=2)")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))])
def test_copy_of_a_theorem_keeps_its_status(duplicate):
    assert duplicate(pb.theorem("blumer")).status == "proved"
    custom_theorem = duplicate(pb.tail_bound("exp(-eps*m)", name="blumer"))
    assert (custom_theorem.status, custom_theorem.statement) == ("cited", "P <= exp(-eps*m)")


# x - x^2/2 < ln(1 + x) < x puts it just below 1/10, and sympy's floats put it at 0.
JUST_BELOW_ONE_TENTH = "ln(1 + 1e-200)*1e199"


def test_irrational_training_error_is_counted_exactly():
    answer = pb.risk("finite(1)", samples=100, train_error=JUST_BELOW_ONE_TENTH, delta=0.05)
    assert binom.cdf(10, 100, float(answer.value)) == pytest.approx(0.05)


@pytest.mark.parametrize("shape", ["max({}, 0.05)", "abs({} - 0.05)", "sqrt(({} - 0.05)^2)"])
def test_constant_that_sympy_simplifies_wrongly_raises(shape):
    with pytest.raises(pb.UndecidedError, match="simplified safely"):
        pb.evaluate("x", x=shape.format(JUST_BELOW_ONE_TENTH))


@pytest.mark.parametrize("equation", ["sqrt(m)^2 + 5 = 3", "exp(ln(m)) + 10 = 3"])
def test_root_must_satisfy_the_original_equation(equation):
    with pytest.raises(pb.NotApplicableError, match="no root"):
        pb.solve(equation)


@pytest.mark.parametrize("power", [*range(150, 330, 10), 700, 1000])
@pytest.mark.parametrize("sign", [1, -1])
def test_value_with_a_huge_exponent(sign, power):
    mantissa, exponent = pb.evaluate(f"exp({sign}*2^{power})").value_text().split("e")
    with mpmath.workdps(400):
        expected_mantissa = 10 ** (sign * 2**power / mpmath.log(10) - int(exponent))
        assert expected_mantissa <= mpmath.mpf(mantissa) < expected_mantissa + 2e-9


def test_identity_is_not_reported_as_unsolvable():
    with pytest.raises(pb.NotApplicableError, match="no largest real root"):
        pb.solve("ln(exp(m)) = m")


@pytest.mark.parametrize(
    ("question", "cls", "arguments", "message"),
    [
        (pb.gap, "posterior(5)", {"samples": 100}, "pass two_sided=False"),
        (pb.gap, "margin(l2_linear(1, 1), 1)", {"samples": 100}, "pass two_sided=False"),
        (pb.gap, "posterior(5, catoni=1)", {"samples": 100, "two_sided": False}, "mcallester must be named"),
        (pb.risk, "rademacher(0.01, samples=1000)", {"samples": 50, "mistakes": 0}, "only at m = 1,?000"),
        (
            pb.sample_size,
            "scenario(3)",
            {"error": 0.1, "train_error": 0.01},
            "scenario needs train_error = 0",
        ),
        (pb.risk, "scenario(d)", {"samples": 50, "mistakes": 0}, "closed form.*use numbers"),
        (pb.gap, "l2_linear(1, 1)", {"samples": 100}, "pass it to margin"),
    ],
)
def test_question_without_an_answer_names_the_cause(question, cls, arguments, message):
    with pytest.raises(pb.NotApplicableError, match=message):
        question(cls, delta=0.05, **arguments)


@pytest.mark.parametrize("cls", ["fixed_hypothesis(sample_variance=0.01)", "bounded_differences('2/m')"])
def test_size_for_a_general_statistic_does_not_claim_a_shrinking_event(cls):
    assert "shrinks" not in str(pb.sample_size(cls, error=0.1, delta=0.05))


def test_sweep_skips_the_points_above_a_cost_limit():
    values = pb.theorem("binomial_gap").sweep(m=np.array([1, 10**6]), eps=0.6)
    assert values[0] == pytest.approx(0.4) and np.isnan(values[1])

import math

import pytest
import sympy
from sympy import log

import pacbounds as pb
from pacbounds.symbolic import lemmas
from tests.symbolic.cases import evaluate_with_mpmath

d, eps, delta, n, sigma = sympy.symbols("d eps delta n sigma")
LIBRARY = {name: value for name, value in vars(lemmas).items() if isinstance(value, lemmas.LibraryLemma)}


@pytest.mark.slow
@pytest.mark.parametrize("name", LIBRARY)
def test_library_lemma_is_proved(name):
    for is_strict in {False, lemmas.is_main_premise(LIBRARY[name].claim)}:
        assert pb.prove(LIBRARY[name].to_prover_lemma(is_strict), timeout=300).status == "proved"


def test_inequality_gets_no_default_conditions():
    derivation = pb.derive("H*exp(-m*eps) <= delta")
    assert set(derivation.conditions) == {"H > 0", "delta > 0", "eps > 0"}
    assert ", if " in str(derivation).splitlines()[0] and derivation.prove().status == "proved"


def test_upper_threshold_and_strict_inequality():
    derivation = pb.derive("a*x^2 < 1", unknown="x", where="a > 0, x > 0")
    assert derivation.relation.rel_op == "<" and float(derivation.sufficient.subs("a", 4)) == 0.5


def test_goal_selects_the_attribute():
    with pytest.raises(pb.InputError, match='goal="necessary"'):
        pb.derive("x >= 2*ln(x) + 5").necessary  # noqa: B018


def test_error_names_subexpression_and_suggests_solve():
    with pytest.raises(pb.NotApplicableError, match=r"no rule bounds Sum.*solve gives"):
        pb.derive("Sum(1/i, (i, 1, n)) >= a", unknown="n", where="n >= 1, a > 0", integers="n")


def test_values_give_the_ratio_to_the_true_threshold():
    derivation = pb.derive("x >= a*ln(x)", unknown="x", where="a > e", values={"a": 100})
    content = derivation.to_json()
    assert float(content["threshold"]) == pytest.approx(647.2775124)
    assert content["forms"][0]["ratio"] == pytest.approx(100 * math.log(200 * math.log(100)) / 647.2775124)
    assert r"\begin{align*}" in derivation.latex()


def test_negative_power_of_m_is_kept():
    values = {"a": "1/1000", "eps": "1/2", "delta": "1/20"}
    m = float(evaluate_with_mpmath(pb.derive("2^8*(a/m)^2*exp(-eps*m^2/20)").sufficient, values))
    assert 2**8 * (0.001 / m) ** 2 * math.exp(-0.5 * m**2 / 20) <= 0.05


@pytest.mark.parametrize(
    ("tail", "where", "expected"),
    [
        ("2*n^2*exp(-(eps^2-eps^3)*m/4)", (), (log(n) + log(1 / delta)) / eps**2),
        (
            "exp(-m*sigma^2/b^2*((1 + b*eps/sigma^2)*ln(1 + b*eps/sigma^2) - b*eps/sigma^2))",
            (),
            sigma**2 * log(1 / delta) / eps**2,
        ),
        ("exp(-m*eps)", "m >= 1000/eps^2", log(1 / delta) / eps + 1 / eps**2),
    ],
)
def test_order_of_a_tail(tail, where, expected):
    assert sympy.expand(pb.derive(pb.tail_bound(tail, where=where)).order - expected) == 0


@pytest.mark.parametrize(
    ("formula", "limits", "expected"),
    [
        ("d*ln(1+m/d)", None, "d*log(1 + m/d)"),
        ("d*ln(1+m/d)", {"m": "oo"}, "d*log(m)"),
        ("ln(1+m/d)", {"m": 0}, "m/d"),
        ("ln(ln(1/eps))", None, "log(log(1/eps))"),
        ("sqrt(m+1)-sqrt(m)", None, "1/sqrt(m)"),
        ("n^3 + 2^n", None, "2**n"),
    ],
)
def test_order_of_a_formula(formula, limits, expected):
    assert str(pb.order(formula, limits)) == expected


def test_order_is_printed_with_its_limits_and_checked():
    order = pb.find_order("3*d/eps + 7")
    assert order.prove(timeout=300).status == "proved"
    assert str(order) == "d/eps as d -> oo, eps -> 0 (proved)"


def test_derived_theorem_gives_a_deviation_above_one():
    theorem = pb.derive("2*exp(-m*eps^2/(2*sigma^2))").theorem
    assert float(theorem.evaluate(sigma=10, m=10, delta=0.05).value) == pytest.approx(
        math.sqrt(20 * math.log(40))
    )


def test_conditions_of_a_symbolic_share_and_of_a_range():
    assert {"alpha > 0", "alpha < 1"} <= set(pb.derive("vc_uniform", share="alpha").conditions)
    hoeffding_derivation = pb.derive("2*exp(-2*m*eps^2/(b - a)^2)")
    assert hoeffding_derivation.conditions == ("b > a",) and "a > 0" not in hoeffding_derivation.where


def test_exact_form_names_the_inequality_that_it_solves():
    derivation = pb.derive("2*tau(2*m)*exp(-eps*m/4)")
    assert round(pb.evaluate(derivation.exact, d=20, eps=0.1, delta=0.05).value) == 6075
    assert "is the threshold of 2*(2*e*m/d)^d*exp(-eps*m/4) <= delta" in str(derivation)


@pytest.mark.parametrize("growth", ["relu_net([30,16,8,1])", "relu_net([64,32,1])", "phi_net(200)"])
def test_form_for_a_large_class_is_short(growth):
    derivation = pb.derive("vc_uniform", growth)
    minimum = pb.sample_size(growth, gap=0.1, delta=0.05, theorem="vc_uniform").value
    assert len(repr(derivation.main_form)) < 70
    assert minimum <= pb.evaluate(derivation.sufficient, eps=0.1, delta=0.05).value <= 2 * minimum


def test_failure_probability_of_a_large_network_is_short():
    answer = pb.failure_probability("relu_net([784,128,64,10])", samples=100_000, mistakes=0, error="eps")
    assert len(answer.headline()) < 300


def test_deviation_theorem_has_a_closed_form():
    answer = pb.sample_size("margin(l2_linear(B, 1), rho)", error="eps", delta="delta")
    minimum = pb.sample_size(
        "margin(l2_linear(3, 1), 1/2)", error=0.1, delta=0.05, theorem=answer.theorem
    ).value
    assert math.ceil(pb.evaluate(answer.value, B=3, rho=0.5, eps=0.1, delta=0.05).value) == minimum

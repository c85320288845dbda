"""Inputs at the boundaries of the rules: contacts, gaps, vanishing coefficients and atypical signs."""

import math
from fractions import Fraction

import pytest
import sympy

import pacbounds as pb


@pytest.mark.parametrize(
    ("relation", "options", "expected"),
    [
        ("(x - 5)^2*(x - 1) > 0", {}, (">", 5)),
        ("(x - 5)^2*(x - 1) >= 0", {}, (">=", 1)),
        ("(x - 5)^2*(x - 1) <= 0", {}, ("<=", 5)),
        ("(x - 5)^2*(x - 1) >= 1e-40", {}, (">=", Fraction("5.0000000000001"))),
        ("(x - 1)*(x - 1 - 1e-20) = 0", {}, ("=", Fraction("1.0000000000001"))),
        ("(x - 2)/(x - 5) >= 0", {"integers": "x"}, (">=", 6)),
        ("(x - 1)*(x - 3) >= 0", {"where": "x != 3"}, (">=", Fraction("3.0000000000001"))),
        ("x*(x - 1)*(x - 3) >= 0", {"where": "x^2 < 9"}, ("<=", 1)),
        ("1 - x >= 1e-20", {"where": "0 < x < 1"}, ("<=", 1 - Fraction(1, 10**20))),
        ("max(x, 1) = 3", {}, ("=", 3)),
    ],
)
def test_last_crossing_is_not_skipped(relation, options, expected):
    answer = pb.solve(relation, "x", **options)
    assert (answer.relation, answer.value) == expected


@pytest.mark.parametrize(
    ("relation", "where", "message"),
    [
        ("ln(ln(x)) = 10", (), "may have one beyond"),
        ("ln(ln(x)) >= 10", (), "may have one beyond"),
        ("ln(x) = -10^6", (), r"10\^-400"),
        ("x*(x + 3) >= 0", "x^2 >= 1", "gap of the range"),
    ],
)
def test_unlocated_crossing_is_not_reported_as_absent(relation, where, message):
    with pytest.raises(pb.UndecidedError, match=message):
        pb.solve(relation, "x", where=where)


def test_outcome_without_a_crossing_respects_nonlinear_conditions():
    with pytest.raises(pb.NotApplicableError, match="holds for every x"):
        pb.solve("x >= -10", "x", where="x^2 <= 4")


def test_formula_comparison_finds_a_narrow_interval():
    comparison = pb.compare_formulas("(x - 5)^2*(x - 1)", "1e-40")
    assert [round(crossing) for crossing in comparison.crossings] == [1, 5, 5]
    assert all(region.verdict for region in comparison.regions)


def test_tangency_is_not_a_crossing():
    assert pb.compare_formulas("(x - 5)^2*(x - 1)", "0").crossings == (1,)


@pytest.mark.parametrize(
    ("equation", "where", "values", "expected"),
    [
        ("x^2 + b*x + c = 0", "b > 0", {"b": 3, "c": 2}, -1),
        ("x^2 + b*x + c = 0", "b > 0", {"b": 1, "c": 2}, None),
        ("x^2 = a", "a > 0, x < 0", {"a": 4}, -2),
        ("x^2 = a", "a > 0, x < 1", {"a": 4}, None),
        ("x = a*ln(x)", (), {"a": 2}, None),
        ("x = a*ln(x)", (), {"a": 100}, 647.2775124),
    ],
)
def test_symbolic_root_states_where_it_is_the_root(equation, where, values, expected):
    answer = pb.solve(equation, "x", where=where)
    are_conditions_satisfied = all(condition.relation.subs(values) for condition in answer.conditions)
    assert are_conditions_satisfied == (expected is not None)
    if are_conditions_satisfied:
        assert float(answer.value.subs(values)) == pytest.approx(expected)


def test_pole_is_not_a_symbolic_root():
    with pytest.raises(pb.NotApplicableError):
        pb.solve("a/(x - b) = c", "x", where="a < 0, b > 0, c > 0, x > b")


@pytest.mark.parametrize(
    ("inequality", "where", "expected"),
    [
        ("x^2 + b*x + c >= 0", (), False),
        ("x >= a + b/x", "a > 0, b < 0", False),
        ("x >= a + b/x", "a > 0, b > 0, x > 0", True),
    ],
)
def test_guarded_root_is_not_marked_exact(inequality, where, expected):
    assert pb.derive(inequality, unknown="x", where=where).forms[0].is_exact is expected


def test_form_outside_the_range_is_not_printed():
    with pytest.raises(pb.InputError, match="contradict"):
        str(pb.derive("x >= 5", where="x < 3"))


def test_condition_that_fails_at_typical_values_keeps_its_direction():
    theorem = pb.tail_bound("H*exp(-m*eps*(1 + sqrt(sigma - 200)))")
    answer = pb.sample_size("finite(10)", error="eps", delta="delta", theorem=theorem)
    (condition,) = answer.conditions
    assert [bool(condition.relation.subs("sigma", value)) for value in (100, 300)] == [False, True]


def test_tail_prints_the_ranges_that_its_proof_assumes():
    assert "0 < delta < 1" in str(pb.derive("H*exp(-m*eps)"))
    assert pb.derive("2*exp(-2*m*eps^2)", where="eps > 2").prove().status == "proved"


def test_minimizer_is_in_range_beyond_the_samples():
    (condition,) = pb.minimize("(x - a)^2", over="x", where="a > 0, x <= 1e9").conditions
    assert [bool(condition.relation.subs("a", value)) for value in (10**9, 10**10)] == [True, False]


def test_minimum_excludes_a_zero_coefficient():
    minimum = pb.minimize("a*x + b/x", over="x", where="x > 0, a >= 0, b >= 0")
    assert (sorted(minimum.conditions), minimum.status) == (["a > 0", "b > 0"], "proved")
    assert float(minimum.value.subs({"a": 2, "b": 3})) == pytest.approx(2 * math.sqrt(6))


def test_minimize_rejects_an_equality_constraint():
    with pytest.raises(pb.InputError, match="substitute"):
        pb.minimize("x^2 + y^2", over=["x", "y"], where="x + y == 1")


def test_minimize_respects_an_excluded_point():
    with pytest.raises(pb.NotApplicableError, match="excludes the minimizer"):
        pb.minimize("(n - 3)^2", over="n", where="n != 3", integers="n")
    (condition,) = pb.minimize("(x - a)^2", over="x", where="x != 1").conditions
    assert condition.relation == sympy.Ne(sympy.Symbol("a"), 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: pb.minimize(r"\frac{\psi(\lambda) + \log N}{\lambda} + \lambda", over=r"\lambda"),
        lambda: pb.derive(r"\Pi_{\mathcal{H}}(2m) e^{-m\epsilon} \le \delta"),
        lambda: pb.derive(r"\Pi_{\mathcal{H}}(2m) e^{-m\epsilon}"),
        lambda: pb.derive(r"\Pi_H(km) e^{-m\epsilon} \le \delta"),
        lambda: pb.derive(r"t \cdot h\left(\frac{bt}{v}\right) \ge L", unknown="t"),
        lambda: pb.minimize(r"\frac{\log \mathbb{E}[e^{sX}]}{s} + s", over="s", where="s > 0"),
        lambda: pb.minimize(r"\|sX\| / s + s", over="s", where="s > 0"),
        lambda: pb.minimize(r"\psi(\lambda_1) / \lambda_1 + \lambda_1", over=r"\lambda_1"),
        lambda: pb.solve(r"\beta(n,\delta) \le n \epsilon", "n"),
        lambda: pb.order(r"\beta(n,\delta)/n", {"n": "oo"}),
    ],
)
def test_symbol_with_the_unknown_as_an_argument_is_rejected(call):
    with pytest.raises(pb.NotApplicableError, match="among its arguments"):
        call()


def test_letters_of_a_command_are_not_arguments():
    derived = pb.derive(r"\psi(\mu, \max(a, b)) \le m")
    assert str(derived.sufficient).startswith("psi_of_mu")


def test_counterexample_says_that_a_function_symbol_is_a_free_variable():
    verdict = pb.prove(r"\Phi(-t) \le e^{-t^2/2}", where=r"t \ge 0")
    assert "Phi_of_minus_t is a free variable" in str(verdict)


def test_limits_respect_the_conditions():
    where = "m > 0, 0 < eps < 1, 0 < delta < 1, 0 <= r < eps"
    order = pb.derive("r + sqrt(ln(1/delta)/(2*m)) <= eps", where=where).order
    assert float(order.subs({"eps": 0.5, "r": 0.4, "delta": 1 / math.e})) == pytest.approx(100)
    assert pb.order("(a - b)*m + 1", {"m": "oo"}, where="a > b > 0") == sympy.sympify("m*(a - b)")
    with pytest.raises(pb.InputError, match="limits contradicts"):
        pb.order("1/(eps - r)", {"eps": 0}, where="0 < r < eps")


@pytest.mark.parametrize(
    ("bound", "where"),
    [
        ("r + sqrt(ln(1/delta)/(2*m)) <= eps", "m > 0, r >= 0, 0 < eps < 1, 0 < delta < 1"),
        ("exp(-2*m*(eps - r)^2)", ()),
    ],
)
def test_atypical_condition_is_added(bound, where):
    derivation = pb.derive(bound, where=where)
    point = {"r": 0.1, "eps": 0.2, "delta": 1 / math.e}
    assert derivation.conditions
    assert all(condition.relation.subs(point) for condition in derivation.conditions)
    assert float(derivation.sufficient.subs(point)) == pytest.approx(50)
    assert derivation.prove().status == "proved"


def test_unproved_form_is_not_typeset_as_theorem(monkeypatch):
    derivation = pb.derive("a*x >= 1", unknown="x", where="a > 0")
    monkeypatch.setattr(type(derivation.main_form), "describe_proof", lambda _: "unproved")
    with pytest.raises(pb.UndecidedError, match="not proved"):
        derivation.latex(theorem=True)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("hoeffding", {"H": 50}),
        ("margin", {"A": 3, "rho": 0.5, "J": 2}),
        ("rademacher_gap", {"A": 3}),
        ("stability_replacement", {"b": 2}),
    ],
)
def test_derived_form_of_a_gap_bound_matches_its_sample_size(name, parameters):
    point = {"eps": 0.1, "delta": 0.05, **parameters}
    assert math.ceil(pb.derive(name).sufficient.subs(point)) == pb.theorem(name).evaluate(**point).value


@pytest.mark.parametrize(
    ("hypotheses", "question"),
    [
        ("margin(l2_linear(5, 1), 0.5)", {"error": 0.1}),
        (pb.classes.rademacher("3/sqrt(m)"), {"error": 0.1}),
        (pb.classes.stable_learner("1/m"), {"gap": 0.1, "two_sided": False}),
    ],
)
def test_symbolic_sample_size_matches_the_numeric_one(hypotheses, question):
    symbolic_answer = pb.sample_size(hypotheses, delta="delta", **question)
    numeric_answer = pb.sample_size(hypotheses, delta=0.05, theorem=symbolic_answer.theorem, **question)
    assert math.ceil(symbolic_answer.value.subs("delta", 0.05)) == numeric_answer.value


@pytest.mark.slow
def test_refinement_is_limited_to_provable_length():
    derivation = pb.derive(
        "R <= r + sqrt(2*r*(KL + ln(2*sqrt(n)/delta))/n) + 2*(KL + ln(2*sqrt(n)/delta))/n",
        unknown="n",
        where="0 < r < R < 1, KL > 0, 0 < delta < 1, n >= 1",
        goal="necessary",
    )
    assert derivation.prove(timeout=600).status == "proved"


def test_tiny_threshold_is_not_converted_to_a_fraction():
    answer = pb.failure_probability("vc(d)", samples=10**12, mistakes=0, error=0.1)
    assert {symbol.name for symbol in answer.value.free_symbols} == {"d"}


def test_tiny_end_of_a_range_raises():
    with pytest.raises(pb.UndecidedError, match="too close to zero"):
        pb.solve("x^2 = 2", "x", where="x > exp(-10^12)")


def test_proof_defines_the_variables_of_its_lemmas():
    minimum = pb.minimize("r*a + ln(1/delta)/(a - 1)", over="a", where="a > 1, r > 0, 0 < delta < 1")
    assert r"at $C_{{1}} = " in minimum.latex(theorem=True)


@pytest.mark.slow
def test_form_is_printed_when_the_true_threshold_is_undecided():
    where = "n >= 1, 0 < a < 1"
    derived = pb.derive(
        "ceil((n + 1)*(1 - a)) <= n", unknown="n", where=where, integers="n", values={"a": 0.1}
    )
    assert str(derived).startswith("n >= ")


def test_comparison_and_best_constant_print_the_given_conditions():
    comparison = pb.compare_formulas("n", "n^2", where="n >= -5", integers="n")
    assert "for n >= -5, n an integer (proved)" in str(comparison)
    constant = pb.find_best_constant("x^2 <= c*x", "c", where="0 <= x <= 3")
    assert "for 0 <= x, x <= 3" in str(constant) and r"x \leq 3" in constant.latex()

import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy import Rational, Symbol, factorial, log, sqrt, symbols

import pacbounds as pb
from pacbounds.formula.conversion import substitute_values, to_expression, to_formula
from pacbounds.formula.parse import (
    parse_clauses,
    parse_conditions,
    parse_expression,
    parse_relations,
    to_canonical_form,
)
from pacbounds.formula.text import format_text

x, y, m, n, d, i, eps, delta, N, gamma = symbols("x y m n d i eps delta N gamma")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x^2 + 1", x**2 + 1),
        ("ln(x)", log(x)),
        ("e^x", sympy.exp(x)),
        ("E*ln(E)", Symbol("E") * log(Symbol("E"))),
        ("5%", Rational(1, 20)),
        ("1e2 % - x", 1 - x),
        ("1e-300", Rational(1, 10**300)),
        ("2E3 + .5 + 1.", Rational(4003, 2)),
        ("10_000", 10000),
        ("ε*δ", eps * delta),
        ("ϵ₁ + epsilon_2 + µ", sum(symbols("eps1 eps_2 mu"))),
        ("ν - v", Symbol("nu") - Symbol("v")),
        ("𝑥 + xᵢ", x + Symbol("x_i")),
        ("lambda + λ + in", 2 * Symbol("lambda") + Symbol("in")),
        ("N*gamma", N * gamma),
        ("C*tau*max", sympy.prod(symbols("C tau max"))),
        ("√x × 2", 2 * sqrt(x)),
        ("√(x + 1)² + √ln(x)", x + 1 + sqrt(log(x))),
        ("x² − 1", x**2 - 1),
        ("mᵈ*exp(-eps*m)", m**d * sympy.exp(-eps * m)),
        ("2ⁿ⁻¹ + x⁻¹²", 2 ** (n - 1) + x**-12),
        ("log₂8", 3),
        ("log₁₀(x) + log_3(x)", log(x) / log(10) + log(x) / log(3)),
        ("ln x + 1", log(x) + 1),
        ("-x^2", -(x**2)),
        ("2^-x*y", y / 2**x),
        ("2^3^2", 512),
        ("x/y/2 - 1 - y", x / (2 * y) - 1 - y),
        ("(e*m/d)^d", (sympy.E * m / d) ** d),
        ("5!", 120),
        ("(n+1)!", factorial(n + 1)),
        ("-2^n!", -(2 ** factorial(n))),
        ("n!^2", factorial(n) ** 2),
        ("⌊7/2⌋ + ⌈7/2⌉", 7),
        ("C(5, 2)", 10),
        ("C(5,100)", 0),
        ("max(1,500) + max(0,1,2) + log(8,2)", 505),
        ("Φ(2, 5)", 16),
        ("2m + (x + 1)(x - 1) + 3(y + 1)", 2 * m + (x + 1) * (x - 1) + 3 * y + 3),
        ("2x^2 y/3 + 4eps ln(n)", 2 * x**2 * y / 3 + 4 * eps * log(n)),
        ("n(1 - x)^2", n * (1 - x) ** 2),
        ("2|x||y| + ||x| - 1| + ln|x|", 2 * abs(x) * abs(y) + abs(abs(x) - 1) + log(abs(x))),
        ("Sum(1/i^2, (i, 1, oo))", sympy.Sum(1 / i**2, (i, 1, sympy.oo))),
        ("Product(1 - x/i, (i, 1, n))", sympy.Product(1 - x / i, (i, 1, n))),
        ("Integral(e^(-x^2), (x, -oo, ∞))", sympy.Integral(sympy.exp(-(x**2)), (x, -sympy.oo, sympy.oo))),
        ("LambertW(x, -1)", sympy.LambertW(x, -1)),
        ("Sum(x, (i, 1,100), (n, 1, 2))", sympy.Sum(x, (i, 1, 100), (n, 1, 2))),
    ],
)
def test_expression_is_parsed(text, expected):
    assert to_canonical_form(parse_expression(text)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').system('ls')", "not Python code"),
        ("x.real", "not Python code"),
        ("import os", "not Python code"),
        ("lambda: 1", "not Python code"),
        ("1if x else 2", "not Python code"),
        ("True", "cannot be the name"),
        ("10**10**10", "too large"),
        ("factorial(10^9)", "too large"),
        ("exp(1e10*ln(1 - 1e-9))", "too large"),
        ("x*e^(1e10*ln(1 - 1e-9) - 1)", "too large"),
        ("exp(-1e10*kl(0.1, 0.10001))", "too large"),
        ("1e" + "9" * 30, "100,000 digits"),
        ("", "empty"),
        ("(" * 300 + "x" + ")" * 300, "nested"),
        ("-" * 5000 + "x", "nested"),
        ("√" * 5000 + "x", "nested"),
        ("exp(1 - 1/" * 50 + "x" + ")" * 50, "nested"),
        ("Sum(x" + ", (i, 1, 2)" * 800 + ")", "nested"),
        ("x+" * 6000 + "x", "characters"),
        ("1/2x", "'.../(2*x)' or '.../2*x'"),
        ("1/2(x + 1)", "two readings"),
        ("e^2x", "two readings"),
        ("e^-2 x", "two readings"),
        ("2^n(n + 1)", "two readings"),
        ("2em/d", "'2*em' or '2*e*m'"),
        ("10k", "'10*k' or '10e3'"),
        ("foo x", "operator is missing"),
        ("1e", "'1*e'"),
        ("0x10", "operator is missing"),
        ("1j", "operator is missing"),
        ("f(y + 1)", "'f*(...)'"),
        ("x(y)", "'x*(...)'"),
        ("w(t + 1)", "'w*(...)'"),
        ("xⁿᵈ", "'n*d'"),
        ("x₁y", "operator is missing"),
        ("xᵢ₊₁", "subscript"),
        ("x²^3", "needs parentheses"),
        ("εm", "product or one name"),
        ("0,05", "decimal point"),
        ("1,024", "no commas"),
        ("1 000", "two numbers are adjacent"),
        ("1.000.000", "two numbers are adjacent"),
        ("log(65,536)", "'65,536' may be one number or two"),
        ("max(1,500, x)", "'1,500' may be one number or two"),
        ("max(1,500,x)", "'1,500' may be one number or two"),
        ("max(0,5, x)", "'0,5' may be one number or two"),
        ("max(1,000, 5)", "leading zero"),
        ("ln(2,5)", "decimal point"),
        ("⌊x⌉", "expected '⌋'"),
        ("(x⌋", "expected ')'"),
        ("(x + 1", "expected ')' before the end"),
        ("x + 1)", "unexpected ')' at character 6"),
        ("[x]", "parentheses"),
        ("|x", "abs(x)"),
        ("|x|y|m|", "abs(x)"),
        ("|1 - 2|x| + y|", "abs(x)"),
        ("Sum(oo, (i, 1, 2))", "limit"),
        ("Sum(i, (i, 1, oo + 1))", "limit"),
        ("Sum(i, (i, oo, 1))", "lower limit"),
        ("x +", "operand is missing"),
        ("n!!", "double factorial"),
        ("5 % 3", "remainder"),
        ("x%", "percent sign follows a number"),
        ("√2x", "'sqrt(2)*x...' or 'sqrt(2*x...)'"),
        ("√x²", "two readings"),
        ("ln n/m", "two readings"),
        ("log^2*x", "log is a function"),
        ("exp -x", "exp is a function"),
        ("lg(8)", "log2 or log10"),
        ("sqr(x)", "did you mean sqrt"),
        ("х + x", "CYRILLIC SMALL LETTER HA"),
        ("Α", "GREEK CAPITAL LETTER ALPHA"),
        ("ℋ", "SCRIPT CAPITAL H"),
        ("x\u200by", "ZERO WIDTH SPACE"),
        ("R\u0302", "COMBINING CIRCUMFLEX"),
        ("ε + ϵ", "mistaken for each other"),
        ("ℓ*l", "mistaken for each other"),
        ("x1 + x_1", "mistaken for each other"),
        ("oo", "not a finite number"),
        ("x < 1", "not a relation"),
        ("Sum(e^2, (e, 1, 3))", "index of a sum"),
        ("Sum(i, 1, 3)", "Sum(term, (i, first, last))"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_error_names_the_cause(text, cause):
    with pytest.raises(pb.FormulaError, match=re.escape(cause)):
        to_formula(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 < ε ≤ 1/4", ["0 < eps", "eps <= 1/4"]),
        ("x > 0and x < 1e3", ["x > 0", "x < 1000"]),
        ("(x > 0) and ((x + 1)*2 < 3)", ["x > 0", "(x + 1)*2 < 3"]),
        ("0<x<1,0<y<1", ["0 < x", "x < 1", "0 < y", "y < 1"]),
        ("eps <= 1/8, delta <= 1/100, d >= 2", ["eps <= 1/8", "delta <= 1/100", "d >= 2"]),
        ("g > m, 0 < r < 1 - 1/sqrt(eps*g)", ["g > m", "0 < r", "r < 1 - 1/sqrt(eps*g)"]),
        ("m >= d, eps > 0", ["m >= d", "eps > 0"]),
        ("0 < a, a < b", ["0 < a", "a < b"]),
        ("d <= m, k <= m", ["d <= m", "k <= m"]),
        ("0 < eps and delta < 1", ["0 < eps", "delta < 1"]),
        ("x!=0, x != 7, x≠8", ["x != 0", "x != 7", "x != 8"]),
        ("n! = 6", ["factorial(n) = 6"]),
        ("x > e", ["x > e"]),
    ],
)
def test_conditions_are_parsed(text, expected):
    assert [format_text(relation, unevaluated=True) for relation in parse_conditions(text)] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 < eps, delta < 1", "'0 < eps < 1 and 0 < delta < 1' or '0 < eps and delta < 1'"),
        ("1 > p, q > 0", "two readings"),
        ("a <= x, y <= b", "two readings"),
        ("m >= 1, 0 < 2*p, q^2 < 1", "two readings"),
        ("x, y > 0", "each relation in full"),
        ("0 < x, y, z < 1", "each relation in full"),
        ("m >= 1,500", "no commas"),
        ("k<=1,500<=m", "one number or two"),
        ("a < 0,5 < b", "one number or two"),
        ("3!=7", "'3 != ...' or '3! = ...'"),
        ("n!==6", "'a! = b'"),
        ("x != y != z", "separately"),
        ("x => 1", "write >="),
        ("x < 0 or x > 1", "not with 'or'"),
        ("x + 1", "inequality is expected"),
        ("x1 <= x_1", "mistaken for each other"),
        ("0 < x\n-1 < y", "starts with a sign"),
        ("e > 0", "condition on a constant"),
        ("a > 0, 0 < π < a", "condition on a constant"),
    ],
)
def test_invalid_conditions_raise(text, cause):
    with pytest.raises(pb.FormulaError, match=re.escape(cause)):
        parse_conditions(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x < 0 or x > 1, y > 0", [["x < 0", "x > 1"], ["y > 0"]]),
        ("x < 0 or 1 < x < 2", [["x < 0", "1 < x"], ["x < 0", "x < 2"]]),
        ("(x > 0 and y > 0) or n = 1", [["x > 0", "n = 1"], ["y > 0", "n = 1"]]),
        ("x > 0 and (y > 0 or n = 1)", [["x > 0"], ["y > 0", "n = 1"]]),
        (r"x \le 0 \text{ or } x \ge 1", [["x <= 0", "x >= 1"]]),
    ],
)
def test_disjunctions_are_in_conjunctive_normal_form(text, expected):
    assert [list(map(format_text, clause)) for clause in parse_clauses(text)] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x > 0 and y > 0 or n = 1", "two readings"),
        ("x > 0 or", "operand is missing"),
        ("x > 0 or e > 0", "condition on a constant"),
        (" or ".join(["0 < x < 1"] * 30), "clauses"),
    ],
)
def test_invalid_disjunctions_raise(text, cause):
    with pytest.raises(pb.FormulaError, match=cause):
        parse_clauses(text)


def test_variable_of_an_integral_is_bound():
    integral = parse_expression("x + Integral(x*y, (x, 0, x))")
    assert format_text(substitute_values(integral, {"x": 2, "y": x})) == "2 + Integral(x1*x, (x1, 0, 2))"


def test_claim_may_contain_only_constants():
    assert parse_relations("e < pi") == (sympy.Lt(sympy.E, sympy.pi, evaluate=False),)


@pytest.mark.parametrize(
    "value",
    [
        0.05,
        "5%",
        "1/20",
        Fraction(1, 20),
        Decimal("0.05"),
        np.float64(0.05),
        np.float32(0.05),
        sympy.Float(0.05),
    ],
)
def test_one_twentieth_is_exact(value):
    assert to_expression(value) == Rational(1, 20)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        (Symbol("e") + 1, "read as something else"),
        (Symbol("π"), "read as something else"),
        (Symbol("ln"), "read as something else"),
        (Symbol("x", commutative=False), "read as something else"),
        (Symbol("a+b"), "not a name"),
        (Symbol("2"), "not a name"),
        (Symbol("x²"), "not a name"),
        (Symbol("oo"), "not a finite number"),
        (x + Symbol("x", positive=True), "same name"),
        (eps + Symbol("epsilon"), "same name"),
        (sympy.Sum(i * sympy.Dummy("i"), (i, 1, 2)), "same name"),
        (Symbol("x1") + Symbol("x_1"), "mistaken for each other"),
        (sympy.EulerGamma * x, "EulerGamma"),
        (sympy.Function("exp")(x), "not a known function"),
        (sympy.Integral(x, x), "Integral"),
        (x + sympy.oo, "real and finite"),
    ],
    ids=str,
)
def test_ambiguous_sympy_object_raises(expression, cause):
    with pytest.raises(pb.FormulaError, match=cause):
        to_formula(expression)


def test_sympy_symbols_get_canonical_names():
    assert pb.evaluate(2 * Symbol("epsilon") + Symbol("E"), ε=3, E=1).value == 7


def test_exponentials_of_logarithms_nest_to_the_limit():
    assert to_canonical_form(parse_expression("exp(ln(" * 30 + "x" + "))" * 30)) == x


def test_sum_index_is_a_bound_variable():
    assert pb.evaluate("i + Sum(i, (i, 1, 3))", i=10).value == 16
    assert pb.evaluate("Sum(i, (i, 1, i))", i=10).value == 55
    assert pb.evaluate(pb.evaluate("Sum(i*x*i1, (i, 1, 3))", x="i").value, i=10, i1=2).value == 120
    growth = pb.classes.growth("Sum(C(m, n), (n, 0, 3))").growth("n")
    assert pb.evaluate(growth, n=10).value == 1 + 10 + 45 + 120


def test_constant_that_sympy_cannot_evaluate_raises():
    with pytest.raises(pb.FormulaError):
        pb.evaluate("x + C(floor(8*cosh(1e-200)), log2(25.4))")

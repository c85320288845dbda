"""The same checks for every entry of the function table."""

import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import pacbounds as pb
from pacbounds.formula.function_table import FUNCTIONS
from pacbounds.formula.functions import Bin, BinomialGap, Hyp, LevelSum, MinOfBounds, Phi, kl, tau
from pacbounds.formula.parse import parse_expression, parse_relations, to_canonical_form
from pacbounds.formula.text import format_text
from pacbounds.numeric.array_evaluation import evaluate_array
from pacbounds.numeric.monotonicity import is_proved_on_range
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.rounding import compute_rounded_value
from tests import oracle

ARGUMENTS = {
    sympy.binomial: [9, 4],
    **dict.fromkeys([sympy.cos, sympy.tan, sympy.asin, sympy.acos], (Fraction(2, 3),)),
    Phi: [3, 10],
    Bin: [2, 10, Fraction(1, 3)],
    Hyp: [2, 6, 8, 20],
    LevelSum: [5, 300, Fraction(7, 8)],
    BinomialGap: [30, Fraction(1, 8)],
    kl: [Fraction(1, 10), Fraction(1, 3)],
}
EVALUABLE_FUNCTIONS = [function for function in FUNCTIONS if function is not tau]


def build_call(function):
    """Return a call with symbols for arguments, and a point in its domain."""
    values = ARGUMENTS.get(function) or [Fraction(7, 3), Fraction(5, 4)][: FUNCTIONS[function].arity[0]]
    point = dict(zip("abcd", values, strict=False))
    return function(*map(sympy.Symbol, point), evaluate=False), point


@pytest.mark.parametrize("function", [f for f in FUNCTIONS if f is not MinOfBounds], ids=str)
def test_every_name_parses_and_the_first_is_printed(function):
    call, point = build_call(function)
    spellings = [f"{name}({', '.join(point)})" for name in FUNCTIONS[function].names.split()]
    assert {parse_expression(spelling) for spelling in spellings} == {call}
    assert format_text(call) == spellings[0]


@pytest.mark.parametrize("function", EVALUABLE_FUNCTIONS, ids=str)
def test_every_evaluator_agrees_with_mpmath(function):
    call, point = build_call(function)
    expected = oracle.evaluate(call, point)
    low, high = (oracle.to_mpf(compute_rounded_value(call, point, up=up)) for up in (False, True))
    assert float(low) <= float(expected) <= float(high) <= float(low) * (1 + 1e-12)
    arrays = {name: np.full(2, float(value)) for name, value in point.items()}
    np.testing.assert_allclose(evaluate_array(call, arrays), float(expected), rtol=1e-12)
    np.testing.assert_allclose(
        evaluate_array(call, arrays, log=True), float(mpmath.log(expected)), rtol=1e-11
    )
    if approximate := FUNCTIONS[function].approximate:
        assert approximate(*map(float, point.values())) == pytest.approx(float(expected))


def test_every_latex_template_compiles(pdflatex):
    formulas = [pb.latex(build_call(function)[0]) for function in FUNCTIONS]
    body = "\n\n".join(f"${formula}$" for formula in formulas)
    assert pdflatex(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    ).exists()


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("atan(m) <= 1.58", True),
        ("atan(m) <= 1.57", False),
        ("atan(1/m) <= 0.79", True),
        ("tanh(m) <= 0.99", False),
        ("-sinh(m) <= 0", True),
        ("sinh(m) <= 10^9", False),
    ],
)
def test_monotonicity_of_increasing_functions(relation, expected):
    assert is_proved_on_range(CompiledRelation(parse_relations(relation)[0]), {"m": 1}, None) == expected


def test_unevaluated_logarithm_keeps_its_base():
    assert compute_rounded_value(sympy.log(8, 2, evaluate=False), {}, up=True) == 3


def test_unlisted_function_has_no_default():
    call = sympy.zeta(sympy.Symbol("m"))
    with pytest.raises(pb.FormulaError, match="zeta"):
        compute_rounded_value(call, {"m": 2}, up=True)
    with pytest.raises(pb.FormulaError, match="zeta"):
        evaluate_array(call, {"m": np.array([2.0])})


def test_lower_branch_of_lambert_w_is_nan_where_it_is_complex():
    actual = pb.evaluate("LambertW(x, -1)", x=np.array([-2 * np.exp(-2), -1, 1])).value
    np.testing.assert_allclose(actual, [-2, np.nan, np.nan], rtol=1e-13)


def test_special_functions_support_sympy_operations():
    d, m, x = sympy.symbols("d m x")
    assert Phi(d, m).subs({d: 3, m: 10}) == 1 + 10 + 45 + 120
    assert sympy.lambdify((d, m), Phi(d, m))(2, 5) == 16
    assert sympy.simplify(Bin(2, 5, x).diff(x) - Bin(2, 5, x).rewrite(sympy.Sum).doit().diff(x)) == 0
    assert sympy.latex(Phi(d, m) ** 2) == r"\Phi_{d}\left(m\right)^{2}"
    assert to_canonical_form(parse_expression("log(x, 2)")).diff(x) == 1 / (x * sympy.log(2))


def test_table_does_not_import_numpy():
    script = "import sys, pacbounds.formula.function_table; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

"""Integrals, infinite sums and infinite products, against closed forms and mpmath."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb

import pacbounds as pb
from pacbounds.formula.parse import parse_expression
from pacbounds.numeric.evaluation import Environment, compile_expression, evaluate_at_precision
from pacbounds.numeric.rounding import compute_rounded_value

CLOSED_FORMS = [
    ("Integral(x^2, (x, 0, 3))", 9),
    ("Integral(x^2, (x, 3, 0))", -9),
    ("Integral(sin(x), (x, 0, pi))", 2),
    ("Integral(abs(x - 1/3), (x, 0, 1))", 5 / 18),
    ("Integral(min(1, x^2), (x, 0, 2))", 4 / 3),
    ("Integral(ln(x), (x, 0, 1))", -1),
    ("Integral(1/sqrt(1 - x), (x, 0, 1))", 2),
    ("Integral(sqrt(ln(1/u)), (u, 0, 1))", mpmath.sqrt(mpmath.pi) / 2),
    ("Integral(sqrt(5*ln(3/u)), (u, 0, 3))", 3 * mpmath.sqrt(5 * mpmath.pi) / 2),
    ("Integral(sqrt(ln(1 + 2/u)), (u, 0, 1))", mpmath.quad(lambda u: mpmath.log(1 + 2 / u) ** 0.5, [0, 1])),
    ("Integral(exp(-x^2/2), (x, -oo, oo))", mpmath.sqrt(2 * mpmath.pi)),
    ("Integral(exp(-x^2), (x, 10, oo))", mpmath.sqrt(mpmath.pi) / 2 * mpmath.erfc(10)),
    ("Integral(x^3*exp(-x), (x, 0, oo))", 6),
    ("Integral(exp(-(x - 1000)^2), (x, 0, oo))", mpmath.sqrt(mpmath.pi)),
    ("Integral(1/(1 + x^2), (x, 0, oo))", mpmath.pi / 2),
    ("Integral(min(1, 2*exp(-x)), (x, 0, oo))", 1 + mpmath.log(2)),
    ("Integral(erfc(x), (x, 0, oo))", 1 / mpmath.sqrt(mpmath.pi)),
    ("Sum(1/i^2, (i, 1, oo))", mpmath.zeta(2)),
    ("Sum(i^(-3/2), (i, 1, oo))", mpmath.zeta(1.5)),
    ("Sum(1/(i*(i + 1)), (i, 1, oo))", 1),
    ("Sum(i/2^i, (i, 0, oo))", 2),
    ("Sum(3^i/factorial(i), (i, 0, oo))", mpmath.exp(3)),
    ("Product(1 - 1/i^2, (i, 2, oo))", 0.5),
    ("Product(1 - 2^(-i), (i, 1, oo))", mpmath.qp(0.5)),
    ("Product(i - 1/2, (i, 0, 2))", -3 / 8),
]


@pytest.mark.parametrize(("text", "expected"), CLOSED_FORMS, ids=[text for text, _ in CLOSED_FORMS])
def test_enclosure_matches_closed_form(text, expected):
    for up in (False, True):
        actual = compute_rounded_value(parse_expression(text), {}, up=up, digits=13)
        assert float(actual) == pytest.approx(float(expected), rel=1e-11, abs=0)


@pytest.mark.parametrize(
    "text",
    [
        "Integral(1/x, (x, 0, 1))",
        "Integral(1/x, (x, 1, oo))",
        "Integral(1/x^2, (x, -1, 2))",
        "Integral(sqrt(x)^2, (x, -1, 2))",
        "Sum(1/i, (i, 1, oo))",
        "Sum((-1)^i, (i, 1, oo))",
        "Sum(Sum(1/(i + j)^3, (j, 1, oo)), (i, 1, oo))",
        "Integral(sqrt(1000 - x)^2*exp(-x), (x, 0, oo))",
        "Integral(exp(ln(1000 - x) - x), (x, 0, oo))",
        "Sum((i - 1000)/((i - 1000)*2^i), (i, 0, oo))",
        "Integral(x, (x, ln(-1), ln(-1)))",
        "gamma(0)",
        "asin(2)",
    ],
)
def test_divergent_or_undefined_value_is_an_error(text):
    with pytest.raises(pb.PacboundsError):
        compute_rounded_value(parse_expression(text), {}, up=True)


def test_enclosure_contains_series_with_integer_power_of_tiny_base():
    series = parse_expression("Sum((10^-40*(cos(i) - 99/100))^17/i^8, (i, 1, oo))*10^680")
    expected = mpmath.fsum((mpmath.cos(i) - 0.99) ** 17 / i**8 for i in range(1, 1000))
    ball = evaluate_at_precision(compile_expression(series), Environment({}, None), 32)
    assert not ball.is_finite() or ball.overlaps(arb(float(expected), 1e-10))


@pytest.mark.parametrize(
    "text", ["Integral(Sum(exp(-i*x), (i, 1, 3)), (x, 0, oo))", "Sum(Sum(j, (j, 1, i))/2^i, (i, 1, oo))"]
)
def test_inner_sum_that_depends_on_outer_index_is_rejected(text):
    with pytest.raises(pb.InputError, match="cannot depend on its index"):
        pb.evaluate(text)


def test_integral_takes_parameters_and_arrays():
    text = "Integral(exp(-a*x), (x, 0, b))"
    assert float(pb.evaluate(text, a=2, b=Fraction(1, 2)).value) == pytest.approx((1 - np.exp(-1)) / 2)
    rates = np.array([1.0, 2.5])
    np.testing.assert_allclose(pb.evaluate(text, a=rates, b=3).value, (1 - np.exp(-3 * rates)) / rates)


def test_gamma_is_a_variable_unless_it_is_called():
    assert pb.evaluate("2*gamma", gamma=3).value == 6
    assert pb.evaluate("gamma(5)").value == 24

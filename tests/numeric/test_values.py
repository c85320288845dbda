from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pacbounds as pb
from pacbounds.formula.parse import parse_expression
from pacbounds.numeric.relations import Decision
from pacbounds.numeric.root_finding import find_min_decimal, find_min_integer
from pacbounds.numeric.rounding import format_decimal
from tests import oracle

rates = st.integers(1, 999).map(lambda n: Fraction(n, 1000))


def assert_valid_enclosure(formula, point):
    low, high = (
        pb.evaluate(formula, down=should_round_down, **point).value for should_round_down in (True, False)
    )
    with mpmath.workdps(oracle.DIGITS):
        expected, tolerance = oracle.evaluate(parse_expression(formula), point), 1 + mpmath.mpf(10) ** -50
        assert oracle.to_mpf(low) / tolerance <= expected <= oracle.to_mpf(high) * tolerance
        assert oracle.to_mpf(high) <= oracle.to_mpf(low) * (1 + mpmath.mpf(10) ** -12)


@given(st.integers(1, 6000), rates, rates)
def test_binomial_tail_at_any_count(m, rate, p):
    assert_valid_enclosure("Bin(k, m, p)", {"k": int(rate * m), "m": m, "p": p})


@pytest.mark.parametrize("k", [19_000, 19_900, 20_000, 20_200])
def test_binomial_tail_near_a_large_mean(k):
    assert_valid_enclosure("Bin(k, m, p)", {"k": k, "m": 10**9, "p": Fraction(2, 10**5)})


@given(st.integers(0, 300), st.integers(0, 10**12) | st.integers(0, 700))
def test_sauer_sum(d, m):
    assert_valid_enclosure("Phi(d, m)", {"d": d, "m": m})


@given(st.integers(1, 300), st.integers(1, 900), rates, rates)
def test_hypergeometric_tail(m, g, marked, k):
    point = {"k": int(k * m), "m": m, "K": int(marked * (m + g)), "n": m + g}
    assert_valid_enclosure("Hyp(k, m, K, n)", point)


def test_requested_digits_are_correct():
    value = pb.evaluate("exp(pi*sqrt(163))", digits=300).value
    with mpmath.workdps(400):
        assert 0 <= value / mpmath.exp(mpmath.pi * mpmath.sqrt(163)) - 1 < mpmath.mpf(10) ** -299


@pytest.mark.parametrize(
    "formula", ["ln(0)", "1/(2 - 2)", "sqrt(-1)", "Phi(2.5, 10)", "LambertW(-1)", "LambertW(1, -1)"]
)
def test_undefined_formula_raises(formula):
    with pytest.raises(pb.UndefinedError):
        pb.evaluate(formula)


def test_format_decimal_rounds_in_the_requested_direction():
    assert format_decimal(Fraction(1, 3), 3, up=True) == "0.334"
    assert format_decimal(Fraction(2, 3), 3, up=False) == "0.666"
    assert format_decimal(Fraction(1, 10**300), 3, up=True) == "1e-300"


@given(st.integers(1, 10**60), st.integers(1, 10**30), st.floats(allow_nan=True))
def test_find_min_integer_is_correct_with_a_misleading_log_ratio(threshold, estimate, log_ratio):
    assert find_min_integer(lambda m: Decision(m >= threshold, log_ratio), estimate=estimate) == threshold


def test_find_min_decimal_rounds_up():
    actual = find_min_decimal(
        lambda x: Decision(x * x >= Fraction(2, 10**40)), Fraction(1), Decision(True), 10
    )
    assert actual**2 >= Fraction(2, 10**40) and actual <= Fraction("1.414213563e-20")


@pytest.mark.parametrize(
    "formula",
    [
        "Phi(40, m)*exp(-m/1000)",
        "Bin(30, m, 0.01)",
        "C(m + 50, 50)/m^50",
        "kl(1/(m + 1), 0.5)",
        "m^200*2^(-m) + 1/m",
    ],
)
def test_sweeps_agree_with_the_oracle(formula):
    sizes = np.unique(np.geomspace(1, 60_000, 40).round())
    expected = [float(oracle.evaluate(parse_expression(formula), {"m": int(m)})) for m in sizes]
    np.testing.assert_allclose(
        pb.evaluate(formula, m=sizes).value, expected, rtol=1e-9, atol=1e-13 if "kl" in formula else 1e-305
    )


def test_log_sweep_exceeds_the_range_of_floats():
    logs = pb.theorem("vc_uniform").sweep(d=1000, eps=0.1, m=np.array([1e4, 1e12]), log=True)
    formula = pb.theorem("vc_uniform").formula
    expected = [
        float(mpmath.log(oracle.evaluate(formula, {"d": 1000, "eps": "0.1", "m": m})))
        for m in (10**4, 10**12)
    ]
    np.testing.assert_allclose(logs, expected, rtol=1e-11)


def test_sweep_is_nan_where_a_condition_fails():
    values = pb.theorem("sauer_exponential").evaluate(d=50, m=np.array([10, 50])).value
    assert np.isnan(values[0]) and values[1] == pytest.approx(np.e**50)

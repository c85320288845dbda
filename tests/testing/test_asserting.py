from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import pacbounds as pb
from pacbounds import testing


def find_counterexample(*arguments, **options):
    with pytest.raises(AssertionError) as exc_info:
        testing.assert_holds(*arguments, **options)
    return exc_info.value


@pytest.mark.parametrize(
    ("claim", "where", "integers", "expected"),
    [
        ("2^n >= n^2", "n >= 0", "n", {"n": 3}),
        ("n <= 1000", "n >= 0", "n", {"n": 1001}),
        ("Phi(d, m) < m^d", "m >= d >= 1", "m, d", {"d": 1, "m": 1}),
        ("x < 3", ["exp(x) <= 10*x"], (), {"x": 3}),
        ("x^2 >= x", "x >= 0", (), {"x": Fraction(1, 2)}),
        ("0 < x < 7/3", "0 < x <= 7/3", (), {"x": Fraction(7, 3)}),
        ("x + y > 0", (), (), {"x": 0, "y": 0}),
    ],
)
def test_counterexamples_are_shrunk(claim, where, integers, expected):
    assert find_counterexample(claim, where, integers).point == expected


def test_failures_at_extreme_scales_are_detected_and_shrunk():
    # e^100 is 2.69e43.
    assert 2.6e43 < find_counterexample("ln(x) <= 100", "x > 0").point["x"] <= 10**44
    assert 1e-45 < find_counterexample("ln(x) >= -100", "x > 0").point["x"] < 3.8e-44


def test_message_includes_point_and_both_sides():
    error = find_counterexample("2^n >= n^2", "n >= 0", "n")
    assert str(error) == "2^n >= n^2 is false at n = 3: the left side is 8 and the right side is 9"
    assert isinstance(error, pb.PacboundsError)


def test_undefined_point_is_a_counterexample():
    assert "is undefined at x = 1" in str(find_counterexample("ln(x)/(x - 1) <= 1/sqrt(x)", "x > 0"))
    assert find_counterexample("x/x <= 1").point == {"x": 0}


def test_differences_below_float_precision_are_decided():
    assert testing.assert_holds("ln(1 + x) < x", "0 < x < 1/10^20", examples=200).undecided == 0
    error = find_counterexample("exp(x) <= 1 + x", "0 < x < 1/10^20")
    left, right = str(error).split("the left side is ")[1].split(" and the right side is ")
    assert Decimal(left) > Decimal(right)


def test_published_exponent_fails_and_corrected_exponent_passes():
    size, tail = pb.theorem("vc_tolerant"), "4*Phi(d, 2*m)*exp(-gamma^2*eps*m/4) <= delta"
    assert testing.assert_holds(tail, [size, size.statement], examples=200).held > 100
    point = find_counterexample(tail, [size, size.statement.replace("4/3", "2/3")]).point
    assert type(point["m"]) is int and point["d"] <= 10 and point["gamma"] < 1


def test_seed_determines_points():
    def count_points(seed):
        return testing.assert_holds("x^2 + y^2 >= 0", examples=150, seed=seed).held

    assert count_points(1) == count_points(1) and len({count_points(seed) for seed in range(5)}) > 1


def test_undecided_points_are_counted_and_raise_above_threshold():
    result = testing.assert_holds("Sum(i, (i, 1, n)) == n*(n + 1)/2", "n >= 0", "n", examples=40)
    assert result.held > 0 and result.undecided > 0
    with pytest.raises(pb.UndecidedError, match="at most 100,000 terms"):
        testing.assert_holds("Sum(1/i, (i, 1, n)) < 0", "n > 10^6", "n", examples=20)


def test_holds_is_exact():
    assert testing.holds("x + y == 0.3", x=0.1, y=np.float64(0.2))
    assert testing.holds("ln(x) <= x/e", {"x": "e"})
    assert not testing.holds("ln(x) < x/e", {"x": "e"})
    assert not testing.holds("exp(x) <= 1 + x", x=Decimal("1e-200"))
    with pytest.raises(pb.UndecidedError):
        testing.holds("cosh(x)^2 - sinh(x)^2 == 1", x=Fraction(1, 10**12))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: testing.holds("x < y", x=1), "needs a number for 'y'"),
        (lambda: testing.holds("x < 1", x="y"), "needs a number for 'x'"),
        (lambda: testing.holds("ln(x) < 1", x=0), "logarithm"),
        (lambda: testing.holds("e > 2", e=1), "'e' is a constant"),
        (lambda: testing.assert_holds("x + e > 2", ["x > 0", "e > 0"]), "condition on a constant"),
        (lambda: testing.assert_holds("eps*delta < 1", "0 < eps, delta < 1"), "0 < delta < 1"),
        (lambda: testing.assert_holds(True), "was evaluated"),
        (lambda: testing.assert_holds("x > 0", examples=0), "examples must be"),
        (lambda: testing.assert_holds("x > 0", seed="a"), "seed must be"),
        (lambda: testing.assert_holds(pb.theorem("sauer").statement, "sauer"), "tau is undefined"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(pb.InputError, match=message):
        call()

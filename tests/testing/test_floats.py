"""Strategies that yield floats, conditions with `or`, and claims with special functions."""

import numpy as np
import pytest
from hypothesis import find, given, settings

import pacbounds as pb
from pacbounds import testing

FEW_EXAMPLES = settings(max_examples=60, deadline=None)


@FEW_EXAMPLES
@given(testing.points("0 < p < q < 1, n >= 1/p", integers="n", floats=True))
def test_floats_satisfy_strict_inequalities(point):
    assert [type(point[name]) for name in "npq"] == [int, float, float]
    assert 0 < point["p"] < point["q"] < 1
    assert testing.holds("n >= 1/p", point)
    assert np.isfinite(np.log(point["n"]) + np.log1p(-point["q"]))


@FEW_EXAMPLES
@given(testing.points("1/10 < x < 10, x*y == 1", floats=True))
def test_floats_satisfy_an_equation_up_to_rounding(point):
    assert point["x"] * point["y"] == pytest.approx(1, rel=1e-12)


def test_every_feasible_case_of_or_is_drawn():
    strategy = testing.points("x < -1 or x > 1 or x^2 < 0")
    assert find(strategy, lambda point: point["x"] < 0)["x"] < -1
    assert find(strategy, lambda point: point["x"] > 0)["x"] > 1
    with pytest.raises(testing.CounterexampleError):
        testing.assert_holds("x > 0", "x > 1 or x < -1")


def test_claims_with_integrals_and_special_functions():
    tail = "Integral(exp(-t^2), (t, x, oo))"
    assert testing.holds(f"{tail} < exp(-x^2)/(2*x)", x=3)
    assert not testing.holds(f"{tail} < 0.88*erfc(x)", x=3)
    assert testing.assert_holds("gamma(x + 1/2) <= sqrt(x)*gamma(x)", "0 < x < 100", examples=30).held > 10


def test_floats_must_be_a_bool():
    with pytest.raises(pb.InputError, match="floats"):
        testing.points("x > 0", floats="yes")

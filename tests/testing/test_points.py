"""Points are checked in plain Python, or in mpmath, and never by the code that drew them."""

import math
from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import find, given, settings
from hypothesis import strategies as st

import pacbounds as pb
from pacbounds import testing
from pacbounds.testing.intervals import find_simplest_rational


def draw_points(*arguments, count=200, **options):
    points = []

    @settings(max_examples=count)
    @given(testing.points(*arguments, **options))
    def record_point(point):
        points.append(point)

    record_point()
    return points


def collect_distinct(points):
    return {tuple(point.values()) for point in points}


REGIONS = [
    (["0 < x < y < z < 1"], [], lambda x, y, z: 0 < x < y < z < 1),
    (["x^2 + y^2 <= 1"], [], lambda x, y: x * x + y * y <= 1),
    (
        ["x + y + z == 1", "x >= 0", "y >= 0", "z >= 0"],
        [],
        lambda x, y, z: x + y + z == 1 and min(x, y, z) >= 0,
    ),
    (["x*y >= 1", "x + y <= 3", "x > 0"], [], lambda x, y: x * y >= 1 and x + y <= 3 and x > 0),
    (["x <= y^2", "y <= x^2", "x > 1", "y > 1"], [], lambda x, y: 1 < x <= y * y and 1 < y <= x * x),
    (["W > l >= 4", "m*N >= W", "N >= 1"], "W, l, m, N", lambda W, l, m, N: m * N >= W > l >= 4 and N >= 1),
    (["2*a + 3*b == 1"], "a, b", lambda a, b: 2 * a + 3 * b == 1),
    (["x != y", "abs(x) >= 2", "abs(y) >= 2"], [], lambda x, y: x != y and min(abs(x), abs(y)) >= 2),
    (["(x - 5000)^2 <= 1/10^6"], [], lambda x: abs(x - 5000) <= Fraction(1, 1000)),
    (["1/10^50 < x < 2/10^50"], [], lambda x: 1 < x * 10**50 < 2),
    (["2^n <= m", "n >= 0", "m <= 10^6"], "n, m", lambda n, m: 0 <= n < 20 and 2**n <= m <= 10**6),
    (["(x + y + z)^8*(x - y)^8 >= 3"], [], lambda x, y, z: ((x + y + z) * (x - y)) ** 8 >= 3),
    (["sqrt(x - 3) < 1"], [], lambda x: 3 <= x < 4),
]


@pytest.mark.parametrize(
    ("where", "integers", "is_inside"), REGIONS, ids=[region[0][0] for region in REGIONS]
)
def test_points_are_exact_diverse_and_feasible(where, integers, is_inside):
    points = draw_points(where, integers, count=120)
    assert all(is_inside(**point) for point in points)
    value_types = {type(value) for point in points for value in point.values()}
    assert value_types <= ({int} if integers else {int, Fraction})
    # Most choices leave an equation in integers without a solution.
    assert len(collect_distinct(points)) >= (10 if integers and "==" in where[0] else 30)


def test_corners_and_boundaries_are_reached():
    triangle = collect_distinct(draw_points(["x >= 1", "y >= 2", "x + y <= 7"], count=400))
    assert {(1, 2), (5, 2), (1, 6)} <= triangle
    assert any(x + y == 7 and 1 < x < 5 for x, y in triangle)
    assert any(x > 1 and y > 2 and x + y < 7 for x, y in triangle)


def test_extreme_scales_are_reached():
    values = [point["x"] for point in draw_points("x > 0")]
    assert max(values) > 10**80 and min(values) < Fraction(1, 10**80)
    values = [point["eps"] for point in draw_points("0 < eps < 1")]
    assert 1 - max(values) < Fraction(1, 10**80) and min(values) < Fraction(1, 10**80)


def test_digits_limits_the_scales():
    values = [point["x"] for point in draw_points("x > 0", digits=6)]
    assert Fraction(1, 10**6) <= min(values) <= Fraction(1, 10**4) and 10**5 <= max(values) <= 10**7 + 1


@pytest.mark.parametrize("condition", ["x <= ln(10)", "exp(x) <= 10"])
def test_irrational_boundary_is_approached_from_inside(condition):
    maximum = max(point["x"] for point in draw_points(condition))
    with mpmath.workdps(200):
        assert 0 < mpmath.log(10) - mpmath.mpf(maximum.numerator) / maximum.denominator < 1e-28


def test_minimum_sample_size_is_reached():
    size = pb.theorem("holden_phi_net")
    minimum = find(testing.points([size, size.statement, "W == 200", "eps == 1/4"]), lambda _: True)
    assert minimum == {"W": 200, "eps": Fraction(1, 4), "m": 124_212}


def test_equation_gives_exact_irrational():
    points = draw_points(["y == ln(x)", "2 <= x <= 9"], "x", count=30)
    assert len(collect_distinct(points)) > 3 and all(point["y"] == sympy.log(point["x"]) for point in points)


@pytest.mark.parametrize("theorem", pb.catalogue(), ids=lambda theorem: theorem.name)
def test_every_theorem_gives_points_that_satisfy_its_conditions(theorem):
    for point in draw_points(theorem, count=12, digits=12):
        assert sorted(point) == list(theorem.symbols)
        assert all(type(point[name]) is int for name in theorem.integers)
        values = {sympy.Symbol(name): sympy.Rational(value) for name, value in point.items()}
        for condition in theorem.conditions:
            difference = (condition.gts - condition.lts).xreplace(values).evalf(60, maxn=400)
            assert difference > 0 or (difference == 0 and "=" in condition.rel_op)


def test_theorem_name_is_equivalent_to_its_conditions():
    record = pb.theorem("holden_sparse")
    for points in (draw_points("holden_sparse"), draw_points(record.conditions, record.integers)):
        assert all(p["W"] > p["l"] >= 4 and 0 < p["eps"] <= Fraction(1, 4) for p in points)
        assert {type(p[name]) for p in points for name in ("W", "l")} == {int}


def test_sympy_assumptions_and_unconstrained_variables_are_used():
    n = sympy.Symbol("n", integer=True, positive=True)
    points = draw_points(n < 4, variables="y")
    assert {point["n"] for point in points} == {1, 2, 3}
    assert min(point["y"] for point in points) < -(10**20)


@given(st.fractions(-20, 20, max_denominator=40), st.fractions(Fraction(1, 50), 3, max_denominator=50))
def test_simplest_between_agrees_with_enumeration(low, width):
    high = low + width
    is_inside = (
        [Fraction(p, q) for p in range(math.floor(low * q) + 1, math.ceil(high * q))] for q in range(1, 200)
    )
    assert find_simplest_rational(low, high) == min(next(filter(None, is_inside)), key=abs)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ([["x > 1", "x < 0"]], {}, pb.ContradictionError, "contradict"),
        (["0 < n < 1", "n"], {}, pb.ContradictionError, "is an integer"),
        ([["x > 0", "2 < 1"]], {}, pb.ContradictionError, "contradict"),
        (["x > 0", "y"], {}, pb.InputError, "not a variable"),
        (["vc_consistant"], {}, pb.InputError, "did you mean vc_consistent"),
        (["x + 1"], {}, pb.InputError, r"x \+ 1"),
        (["tau(m) > 3"], {}, pb.InputError, "tau is undefined"),
        (["x > 0"], {"variables": "e"}, pb.InputError, "'e' is a constant"),
        (["x > 0"], {"digits": 10**6}, pb.InputError, "digits must be"),
        (["x > 0"], {"variables": "y+1"}, pb.InputError, "not the name"),
    ],
)
def test_invalid_input_raises_before_sampling(arguments, options, error, message):
    with pytest.raises(error, match=message):
        testing.points(*arguments, **options)

import random
from fractions import Fraction
from math import floor

import pytest
from sympy import Matrix, Rational, Symbol, cbrt, cos, pi, sin, sqrt, tan

import networks
from networks import NetworkError, Polynomial, concepts, find_dichotomies
from networks.algebraic import to_algebraic_points
from tests.networks.shattering.oracles import compute_cover_count


def build_polygon(count):
    return [(cos(2 * pi * k / count), sin(2 * pi * k / count)) for k in range(count)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (sqrt(2) + sqrt(3), sqrt(5 + 2 * sqrt(6))),
        (cos(pi / 7) - cos(2 * pi / 7) + cos(3 * pi / 7), Rational(1, 2)),
        (cos(pi / 5, evaluate=False), (1 + sqrt(5)) / 4),
        (tan(pi / 9) * tan(2 * pi / 9) * tan(4 * pi / 9), sqrt(3)),
        (cbrt(cbrt(2) - 1), (1 - cbrt(2) + cbrt(4)) / cbrt(9)),
    ],
)
def test_identities_are_exact(first, second):
    ((a, b, c),) = to_algebraic_points([(first, second, second + Rational(1, 10**80))])
    assert a == b < c and hash(a) == hash(b) and float(a) == pytest.approx(float(first))
    assert floor(a * 10**30) == int(first.evalf(60) * 10**30 + Rational(1, 10**9))


@pytest.mark.parametrize("count", [5, 6, 7, 8])
def test_regular_polygon_has_the_dichotomies_of_a_circle(count):
    # On a circle, the quadratics are the trigonometric polynomials of degree 2, with 5 weights.
    polygon = build_polygon(count)
    result = networks.count_dichotomies(polygon, Polynomial(2))
    assert (result.value, result.rank) == (compute_cover_count(count, 5), 5)
    assert find_dichotomies(Matrix(polygon), concepts.Balls()).value == compute_cover_count(count, 3)


@pytest.mark.parametrize(
    "hypotheses", [concepts.PhiNets(), concepts.Balls(), concepts.Cubes(), concepts.Boxes()], ids=repr
)
def test_irrational_similarity_preserves_labellings_of_degenerate_points(hypotheses):
    rng = random.Random(0)
    for _ in range(3):
        points = [(rng.randrange(3), rng.randrange(3)) for _ in range(6)]
        images = [(sqrt(2) * x + sqrt(3), sqrt(2) * y - Rational(1, 3)) for x, y in points]
        result = find_dichotomies(images, hypotheses)
        assert set(result) == set(find_dichotomies(points, hypotheses))
        assert all(result.find_witness(labels) for labels in result)


def test_witness_on_algebraic_points_has_integer_weights():
    hexagon = build_polygon(6)
    result = find_dichotomies(hexagon, concepts.PhiNets(Polynomial(2)))
    assert result.find_witness([1, 0] * 3) is None
    labels = [1, -1, 1, -1, 1, 1]
    weights = result.find_witness(labels).weights
    sums = [Matrix(weights).dot([1, x, y, x * x, x * y, y * y]) for x, y in hexagon]
    assert all(type(w) is int for w in weights) and [1 if s >= 0 else -1 for s in sums] == labels


def test_rational_entries_stay_fractions():
    assert to_algebraic_points([[0.1, "1/3", sqrt(2)]])[0][:2] == (Fraction(1, 10), Fraction(1, 3))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (pi, "built from rationals"),
        (cos(1), "built from rationals"),
        (Symbol("x"), "built from rationals"),
        (sqrt(1 - sqrt(2)), "negative number"),
        (1 / (sqrt(2) + sqrt(3) - sqrt(5 + 2 * sqrt(6))), "division by zero"),
        (cos(pi / 1001), "degree over 64"),
    ],
)
def test_unsupported_coordinates_raise(value, message):
    with pytest.raises(NetworkError, match=message):
        to_algebraic_points([0, value])

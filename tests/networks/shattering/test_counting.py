import pickle
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from itertools import product
from math import factorial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from networks import Functions, Linear, Polynomial, Radial, TooCostlyError, count_dichotomies, cover_count
from networks.errors import NetworkError
from networks.shattering import features
from tests.networks.shattering.oracles import (
    CASES,
    THRESHOLD_FUNCTION_COUNTS,
    build_cube,
    compute_cover_count,
    compute_rank,
    count_by_whitney,
    degenerate_points,
    dot,
)

METHODS = ["auto", "big-integer", "compiled", "symmetric"]
GRID = list(product(range(4), repeat=2))
CORNERS = [(0, 0), (0, 3), (3, 0), (3, 3)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_counts_match_reference_cases(case, method):
    count = count_dichotomies(case["points"], basis=Polynomial(case["degree"]), method=method)
    assert (count.value, count.exact) == (case["count"], True)


@pytest.mark.parametrize("inputs", [*range(9), pytest.param(9, marks=pytest.mark.slow)])
def test_cube_count_equals_threshold_function_count(inputs):
    count = count_dichotomies(build_cube(inputs))
    assert (count.value, count.exact, count.rank) == (THRESHOLD_FUNCTION_COUNTS[inputs], True, inputs + 1)


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("method", ["compiled", "symmetric"])
def test_count_is_independent_of_thread_count(method, threads):
    assert (
        count_dichotomies(build_cube(6), method=method, threads=threads).value == THRESHOLD_FUNCTION_COUNTS[6]
    )


@pytest.mark.parametrize("size", [5, 10**30])
def test_affine_image_of_cube_keeps_its_symmetry_speedup(size):
    rng = random.Random(1)
    matrix = [[Fraction(rng.randint(-size, size), rng.randint(1, 50)) for _ in range(8)] for _ in range(9)]
    points = [[dot(row, (1, *vertex)) for row in matrix] for vertex in build_cube(7)]
    rng.shuffle(points)
    assert count_dichotomies(points, max_seconds=0.5, threads=1).value == THRESHOLD_FUNCTION_COUNTS[7]


@settings(max_examples=120)
@given(degenerate_points(), st.integers(1, 2), st.booleans())
def test_degenerate_counts_match_whitney_formula(points, degree, bias):
    basis = Polynomial(degree, bias=bias)
    rows = basis.exact_features(points)
    expected = count_by_whitney(rows), compute_rank(rows)
    for method in METHODS[1:]:
        count = count_dichotomies(points, basis, method=method, threads=1)
        assert (count.value, count.rank) == expected


@pytest.mark.parametrize("seed", range(30))
def test_methods_agree_across_coordinate_magnitudes(seed):
    rng = random.Random(seed)
    inputs = rng.randint(2, 7)
    values = [0, 1, -1, rng.choice([2, 30, 400, 5000, 10**9, 10**30])]
    points = [[rng.choice(values) for _ in range(inputs)] for _ in range(15)]
    points += [[-x for x in point] for point in points[: rng.choice([0, 2])]]
    assert len({count_dichotomies(points, method=method).value for method in METHODS}) == 1


@pytest.mark.parametrize(("points", "inputs"), [(1, 3), (4, 3), (12, 1), (14, 2), (13, 5), (16, 12)])
@pytest.mark.parametrize("method", ["big-integer", "compiled"])
def test_moment_curve_attains_cover_count(points, inputs, method):
    curve = [[(7**30 + t**3) ** k for k in range(1, inputs + 1)] for t in range(points)]
    count = count_dichotomies(curve, method=method)
    assert count.value == compute_cover_count(points, inputs + 1) == cover_count(points, inputs + 1)
    assert count.shattered == (points <= inputs + 1)


@pytest.mark.parametrize("size", [5, 12])
def test_reflection_arrangement_count_equals_group_order(size):
    unit_vectors = np.eye(size, dtype=int)
    differences = [unit_vectors[i] - unit_vectors[j] for i in range(size) for j in range(i)]
    sums = [unit_vectors[i] + unit_vectors[j] for i in range(size) for j in range(i)]
    assert count_dichotomies(differences, Linear(bias=False)).value == factorial(size)
    assert count_dichotomies(differences + sums, Linear(bias=False)).value == factorial(size) << size - 1


def test_counts_above_64_bits_and_independent_components():
    assert count_dichotomies(np.eye(200)).value == 2**200
    curve = np.vstack([np.eye(70, dtype=int), np.vander(np.arange(1, 71), 3).T])
    assert count_dichotomies(curve, Linear(bias=False), method="compiled").value == compute_cover_count(
        73, 70
    )
    blocks = np.kron(np.eye(6, dtype=int), [(1, *vertex) for vertex in build_cube(4)])
    assert count_dichotomies(blocks, Linear(bias=False), max_seconds=1).value == 1882**6


@pytest.mark.parametrize("number_type", [float, np.float32, str, Decimal, Fraction])
def test_decimal_coordinates_are_parsed_exactly(number_type):
    points = [[number_type(x), number_type(y)] for x, y in [("0.1", "0.3"), ("0.2", "0.6"), ("0.7", "2.1")]]
    assert count_dichotomies(points).value == 6


def test_empty_input_and_zero_features_have_one_dichotomy():
    assert count_dichotomies([]).value == 1
    assert count_dichotomies([[0, 0]], Linear(bias=False)).value == 1
    assert count_dichotomies([1, 2], Polynomial(0, bias=False)).value == 1


def test_gaussian_count_is_unaffected_by_float_rounding():
    basis = Radial("gaussian", CORNERS, bias=False)
    count = count_dichotomies(GRID, basis)
    assert (count.value, count.exact) == (504, True)
    assert count_dichotomies(basis.features(GRID), Linear(bias=False)).value > 504


@pytest.mark.parametrize("extra", [Polynomial(0, bias=False), Polynomial(0), Linear()])
def test_interval_count_matches_substitution_and_is_marked_inexact(extra, monkeypatch):
    basis = Radial("gaussian", CORNERS, width=2, bias=False) + extra
    exact_count = count_dichotomies(GRID[:10], basis)
    monkeypatch.setattr(features, "MAX_SUBSTITUTION_BITS", 0)
    interval_count = count_dichotomies(GRID[:10], basis)
    assert exact_count.exact and interval_count.value == exact_count.value
    assert not interval_count.exact and str(interval_count).startswith("at least")


def test_irrational_count_is_exact_at_cover_bound():
    points = np.random.default_rng(0).normal(size=(11, 2))
    count = count_dichotomies(points, Radial("multiquadric", CORNERS))
    assert (count.value, count.exact) == (compute_cover_count(11, 5), True)


@settings(max_examples=25)
@given(degenerate_points(max_points=7, max_inputs=3))
def test_count_is_invariant_under_irrational_linear_map(points):
    transformed_basis = Functions(
        [lambda x, k=k: x[k] + np.sqrt(x[0] * 0 + 2) * sum(x) for k in range(len(points[0]))]
    )
    count = count_dichotomies(points, transformed_basis)
    assert count.value == count_by_whitney([(1, *point) for point in points]) <= count.upper


@pytest.mark.parametrize("shape", [(100, 10), (400, 60)])
def test_infeasible_count_raises_with_bounds(shape):
    with pytest.raises(TooCostlyError, match=r"would take about .* at least .* at most") as exc_info:
        count_dichotomies(np.random.default_rng(0).normal(size=shape), threads=1)
    error = pickle.loads(pickle.dumps(exc_info.value))
    assert 2 ** shape[1] < error.lower < error.upper == compute_cover_count(shape[0], shape[1] + 1)


def test_infeasible_irrational_count_raises():
    points = np.random.default_rng(0).normal(size=(80, 2))
    with pytest.raises(TooCostlyError):
        count_dichotomies(points, Radial("cubic", points[:12]))


@pytest.mark.parametrize("method", ["big-integer", "compiled"])
def test_long_count_reports_progress_and_stops_on_interrupt(method):
    fractions = []

    def raise_interrupt(stage, fraction):
        fractions.append(fraction)
        if fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        count_dichotomies(build_cube(8), method=method, progress=raise_interrupt, max_seconds=None, threads=2)
    assert 0 < fractions[-1] < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"basis": 2}, "basis must be a Basis"),
        ({"threads": 0}, "threads must be"),
        ({"max_seconds": -1}, "max_seconds must be positive"),
        ({"method": "fast"}, "method must be one of"),
        ({"points": [[1, float("nan")]]}, "finite"),
        ({"points": [[1, 2], [3]]}, "row 2"),
    ],
)
def test_invalid_argument_raises_network_error(options, message):
    with pytest.raises(NetworkError, match=message):
        count_dichotomies(**{"points": build_cube(2), **options})


def run_python(code):
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout.split()


def test_small_input_does_not_import_numba():
    code = f"""
import sys, networks
print(networks.count_dichotomies({build_cube(5)}).value, len(list(networks.dichotomies({build_cube(3)}))))
print(networks.separate({build_cube(2)}, [0, 1, 1, 0]).separable)
print(networks.table_vc_dimension({build_cube(4)}))
print(*{{"numba", "scipy", "sympy"}} & set(sys.modules))"""
    assert run_python(code) == ["94572", "104", "False", "4"]


def test_coordinate_divisible_by_screening_prime():
    count = count_dichotomies([[0, 2**31 - 1]], Linear(bias=False))
    assert (count.value, count.rank, count.shattered) == (2, 1, True)


def test_cover_count_accepts_any_integer_type():
    assert cover_count(np.int64(200), Decimal(100)) == 2**199
    for points, dimension in (1.5, 2), (-1, 2), (None, 2), (10**12, 10**12):
        with pytest.raises(NetworkError):
            cover_count(points, dimension)


def test_gaussian_plus_linear_basis_at_fractional_points():
    """1/2 and 1 have the same numerator. The expected count is from deletion-restriction at 400 digits."""
    points = [(0, 0), (-1, 1), (-1, 0.5), (0, 1), (1, -1)]
    count = count_dichotomies(points, Radial("gaussian", [(-0.5, 0.5)], bias=False) + Linear(bias=False))
    assert (count.value, count.exact) == (20, True)

"""Enumeration and separability, with every witness and certificate verified in exact arithmetic."""

import random
from fractions import Fraction
from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from networks import Linear, Polynomial, Radial, dichotomies, dichotomy_batches, failing_labelling, separate
from networks.errors import NetworkError
from networks.shattering import enumeration, separation
from networks.shattering.simplex import FarkasResult
from tests.networks.shattering.oracles import (
    CASES,
    THRESHOLD_FUNCTION_COUNTS,
    build_cube,
    compute_cover_count,
    compute_rank,
    count_by_whitney,
    degenerate_points,
    dot,
    is_feasible_by_elimination,
    realizes_labels,
)

GRID = list(product(range(4), repeat=2))
CORNERS = [(0, 0), (0, 3), (3, 0), (3, 3)]


@pytest.fixture(params=["python", "compiled"])
def engine(request, monkeypatch):
    monkeypatch.setattr(enumeration._JIT_POLICY, "prefers_python", lambda seconds: request.param == "python")


def assert_unique_enumeration(points, basis, count):
    rows = basis.exact_features(points)
    actual = list(dichotomies(points, basis))
    assert len(actual) == len({d.labels for d in actual}) == count
    assert all(realizes_labels(d.weights, d.labels, rows) for d in actual[:: 1 + count // 100])


def assert_witness_is_valid(result, rows):
    if result.separable:
        assert realizes_labels(result.weights, result.labels, rows)
        return
    signed_rows = [[label * x for x in row] for label, row in zip(result.labels, rows, strict=True)]
    assert min(result.certificate) >= 0
    assert result.conflict == tuple(i for i, x in enumerate(result.certificate) if x)
    assert any(result.labels[i] < 0 for i in result.conflict) or any(rows[result.conflict[0]])
    assert all(dot(result.certificate, column) == 0 for column in zip(*signed_rows, strict=True))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_enumeration_matches_reference_cases(case, engine):
    assert_unique_enumeration(case["points"], Polynomial(case["degree"]), case["count"])


@settings(max_examples=50)
@given(points=degenerate_points(max_points=8), bias=st.booleans())
def test_enumeration_of_degenerate_sets(points, bias, engine):
    basis = Linear(bias=bias)
    assert_unique_enumeration(points, basis, count_by_whitney(basis.exact_features(points)))


@pytest.mark.parametrize(
    ("points", "count"),
    [
        (build_cube(5), THRESHOLD_FUNCTION_COUNTS[5]),
        ([(t, t * t) for t in range(-70, 70)], compute_cover_count(140, 3)),
        pytest.param(build_cube(6), THRESHOLD_FUNCTION_COUNTS[6], marks=pytest.mark.slow),
    ],
    ids=["5-cube", "three-word masks", "6-cube"],
)
def test_batches_contain_every_dichotomy_with_witness(points, count):
    rows = np.array([(1, *point) for point in points])
    hashes, coefficients = [], np.random.default_rng(0).integers(2**55, size=len(points))
    for labels, weights in dichotomy_batches(points, size=5000):
        assert len(labels) <= 5000 and (np.sign(weights @ rows.T) == labels).all()
        hashes.append(labels @ coefficients)
    assert sum(map(len, hashes)) == len(np.unique(np.concatenate(hashes))) == count


def test_enumeration_is_lazy(engine):
    first_dichotomies = list(islice(dichotomies(build_cube(7)), 3))
    assert all(
        realizes_labels(d.weights, d.labels, [(1, *vertex) for vertex in build_cube(7)])
        for d in first_dichotomies
    )


def test_weights_for_float_points_are_valid_in_float64():
    points = np.random.default_rng(0).normal(size=(9, 2))
    actual = list(dichotomies(points, Polynomial(2)))
    sums = np.array([d.weights for d in actual], float) @ Polynomial(2).features(points).T
    assert len(actual) == compute_cover_count(9, 6) and (np.sign(sums) == [d.labels for d in actual]).all()


def test_enumerated_gaussian_dichotomies_are_separable():
    basis = Radial("gaussian", CORNERS, bias=False)
    actual = list(dichotomies(GRID, basis))
    assert len(actual) == len({d.labels for d in actual}) == 504
    assert all(separate(GRID, d.labels, basis).separable for d in actual[::40])


def test_incomplete_enumeration_raises():
    # The features differ by a factor of exp(-10^6), which no supported precision resolves.
    points, basis = [0, 1, 2], Radial("gaussian", [0, 1000], bias=False)
    with pytest.raises(NetworkError, match=r"only \d of 6 dichotomies"):
        list(dichotomies(points, basis))


def test_failing_labelling_returns_none_only_if_shattered():
    basis = Radial("multiquadric", [0])
    assert failing_labelling([0, 1], basis) is None
    with pytest.raises(NetworkError, match="cannot decide"):
        failing_labelling([-1, 1], basis)


@settings(max_examples=150)
@given(degenerate_points(max_points=7, max_inputs=3), st.booleans(), st.randoms())
def test_separate_matches_fourier_motzkin(points, bias, rng):
    basis = Linear(bias=bias)
    labels, rows = [rng.choice([-1, 1]) for _ in points], basis.exact_features(points)
    result = separate(points, labels, basis)
    signed_rows = [[y * x for x in row] for y, row in zip(labels, rows, strict=True) if y < 0 or any(row)]
    assert result.separable == is_feasible_by_elimination(signed_rows)
    assert_witness_is_valid(result, rows)


def test_cube_has_104_separable_labellings():
    assert sum(bool(separate(build_cube(3), labels)) for labels in build_cube(8)) == 104


@pytest.mark.parametrize("offset", [Fraction(1, 10**30), 0, -Fraction(1, 10**30), Fraction(1, 10), -1])
def test_float_lp_result_is_verified_exactly(offset, monkeypatch):
    monkeypatch.setattr(separation, "_MAX_EXACT_PIVOT_COST", 0)
    points = [(0, 0), (2, 2), (2, 0), (1, 1 + offset)]
    result = separate(points, [0, 0, 0, 1])
    assert result.separable == (offset > 0)
    assert_witness_is_valid(result, Linear().exact_features(points))


@pytest.mark.parametrize("proposal", [FarkasResult((1, 1, 1), [0, 1, 2, 3]), FarkasResult(None, [])])
def test_wrong_float_lp_result_falls_back_to_exact_lp(proposal, monkeypatch):
    monkeypatch.setattr(separation, "_MAX_EXACT_PIVOT_COST", 0)
    monkeypatch.setattr(separation, "solve_float_lp", lambda vectors: proposal)
    assert separate(build_cube(2), [0, 0, 0, 1]).separable


@pytest.mark.parametrize("noise", [0, 3])
def test_separate_on_large_input(noise):
    rng = random.Random(0)
    points = [[rng.gauss(0, 1) for _ in range(12)] for _ in range(500)]
    result = separate(points, [sum(point) + noise * rng.gauss(0, 1) > 0 for point in points])
    assert result.separable == (noise == 0)
    assert_witness_is_valid(result, Linear().exact_features(points))


@settings(max_examples=80)
@given(degenerate_points(max_points=6), st.integers(0, 2), st.booleans())
def test_failing_labelling_exists_unless_shattered(points, degree, bias):
    basis = Polynomial(degree, bias=bias)
    rows, failure = basis.exact_features(points), failing_labelling(points, basis)
    assert (failure is None) == (compute_rank(rows) == len(set(map(tuple, points))))
    if failure is not None:
        assert_witness_is_valid(failure, rows)
        assert len(set(zip(map(tuple, points), failure.labels, strict=True))) == len(set(map(tuple, points)))
        assert separate(points, failure.labels, basis).separable is False


def test_irrational_labelling_is_refuted_or_undecided():
    basis = Radial("gaussian", CORNERS, bias=False)
    failure = failing_labelling(GRID, basis)
    assert (failure.separable, len(failure.conflict), failure.certificate) == (False, 5, None)
    assert failure.labels not in {d.labels for d in dichotomies(GRID, basis)}
    # Mirror images have equal features, which ball arithmetic cannot prove.
    undecided_result = separate([-1, 1], [0, 1], Radial("multiquadric", [0]))
    assert undecided_result.separable is None
    with pytest.raises(NetworkError, match="undecided"):
        bool(undecided_result)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "4 points and 2 labels"),
        ([0, 1, 2, 1], "include 0, 1, 2"),
        ([-1, 0, 1, 1], "must be"),
        (1, "sequence"),
    ],
)
def test_invalid_labels_raise_network_error(labels, message):
    with pytest.raises(NetworkError, match=message):
        separate(build_cube(2), labels)

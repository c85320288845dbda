from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import networks
from networks import CMAC, Functions, Kanerva, Linear, Masks, Polynomial, Radial, ThresholdUnits, vc_dimension
from networks.errors import NetworkError
from networks.shattering import tables
from tests.networks.shattering.oracles import build_cube, compute_growth, compute_rank, degenerate_points

CENTERS = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0.5), (-1, 3)]


@settings(max_examples=50)
@given(degenerate_points(), st.integers(1, 2))
def test_largest_shattered_subset_size_equals_rank(points, degree):
    rows = Polynomial(degree).exact_features(points)
    subset = networks.largest_shattered_subset(points, Polynomial(degree))
    assert subset.exact and subset.value == compute_rank(rows) == compute_rank(
        [rows[i] for i in subset.indices]
    )


@pytest.mark.parametrize(
    ("basis", "inputs", "dimension"),
    [
        (Linear(), 5, 6),
        (Polynomial(3), 3, comb(6, 3)),
        (Linear() + Polynomial(2), 2, 6),
        (Masks(2), 5, 16),
        (Masks(1), 30, 31),
        (Kanerva(CENTERS, 1.5), None, 7),
        (Kanerva(CENTERS + CENTERS[:1], 100, p=2, bias=False), None, 6),
        (CMAC([0], [1], tiles=3, tilings=4), None, 12),  # all step functions on 12 cells
        # Opposite units are both active on their common boundary.
        (ThresholdUnits([[0, 1, 1], [0, -1, -1], [1, 2, 0]]), None, 4),
    ],
    ids=repr,
)
def test_vc_dimension_of_rational_bases(basis, inputs, dimension):
    actual = vc_dimension(basis, inputs)
    assert (actual.value, actual.exact) == (dimension, True)
    assert compute_rank(basis.exact_features(actual.points)) == dimension


@pytest.mark.parametrize("kernel", ["linear", "gaussian", "multiquadric", "inverse_multiquadric"])
def test_micchelli_kernels_shatter_their_centers(kernel):
    actual = vc_dimension(Radial(kernel, CENTERS, bias=False))
    assert actual.exact and list(actual.points) == CENTERS


@pytest.mark.parametrize("kernel", ["cubic", "thin_plate"])
def test_kernels_with_affine_part_attain_holden_upper_bound(kernel):
    basis = Radial(kernel, CENTERS) + Linear()
    actual = vc_dimension(basis)
    assert (actual.value, actual.exact) == (9, True)
    assert np.linalg.matrix_rank(basis.features(actual.points)) == 9


@pytest.mark.parametrize("domain", [None, CENTERS])
def test_fitted_basis_requires_assume_fixed(domain):
    basis = Radial.at_inputs("gaussian", CENTERS, 2) + Linear()
    with pytest.raises(NetworkError, match=r"fitted to data.*assume_fixed=True"):
        vc_dimension(basis, domain=domain)
    assert vc_dimension(basis, domain=domain, assume_fixed=True).value == 5


def test_singular_square_feature_matrix_gives_interval():
    # The points are mirror images about the only center, so their features are equal.
    subset = networks.largest_shattered_subset([-1, 1], Radial("multiquadric", [0]))
    assert (subset.value, subset.upper) == (1, 2)


def test_vc_dimension_on_finite_domain():
    signs = list(product((-1, 1), repeat=4))
    assert str(vc_dimension(Polynomial(2), domain=signs)) == str(1 + 4 + 6)
    assert str(vc_dimension(Kanerva([(0, 0), (0.1, 0), (1, 1)], 0.5), domain=build_cube(2))) == "3"


def test_unproved_dependency_gives_interval():
    basis = Functions([lambda x: np.sin(x[0]) ** 2, lambda x: np.cos(x[0]) ** 2, lambda x: np.log(x[0])])
    assert str(vc_dimension(basis, 1)) == "at least 3, at most 4"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"basis": Linear()}, "pass inputs or domain"),
        ({"basis": Polynomial(9), "inputs": 9}, "48,620 weights"),
        ({"basis": Linear(), "inputs": 3, "domain": build_cube(2)}, "2 coordinates, but inputs=3"),
        ({"basis": Polynomial(10_000), "inputs": 10_000}, "e6018 weights"),
    ],
)
def test_invalid_argument_raises_network_error(arguments, message):
    with pytest.raises(NetworkError, match=message):
        vc_dimension(**arguments)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_table_results_match_brute_force(seed, compiled, monkeypatch):
    if not compiled:
        tables._get_compiled_search.cache_clear()
    monkeypatch.setattr(tables, "MAX_INTERPRETED_STEPS", 0 if compiled else 10**9)
    rng = np.random.default_rng(seed)
    table = (rng.random((rng.integers(1, 50), rng.integers(1, 9))) < rng.choice([0.15, 0.5])).tolist()
    expected = [compute_growth(table, size) for size in range(len(table[0]) + 1)]
    for size, pattern_count in enumerate(expected):
        actual = networks.table_growth(table, size)
        assert (actual.value, actual.exact, len(set(actual.indices))) == (pattern_count, True, size)
        assert len({tuple(row[i] for i in actual.indices) for row in table}) == pattern_count
    subset = networks.table_vc_dimension(table)
    assert subset.exact and subset.value == max(size for size, n in enumerate(expected) if n == 2**size)
    assert len({tuple(row[i] for i in subset.indices) for row in table}) == 2**subset.value


def test_intervals_attain_sauer_bound():
    table = [[1 if a <= x < b else -1 for x in range(20)] for a in range(20) for b in range(a, 21)]
    assert networks.table_vc_dimension(table).value == 2
    assert [networks.table_growth(table, m).value for m in (3, 10, 99)] == [7, 56, 211]


def test_timeout_gives_inexact_result():
    table = np.random.default_rng(0).integers(2, size=(300, 300))
    subset = networks.table_vc_dimension(table, max_seconds=1e-9)
    assert not subset.exact and subset.upper == 8
    assert not networks.table_growth(table, 8, max_seconds=1e-9).exact


@pytest.mark.parametrize(("table", "message"), [([], "no rows"), ([[0, 2]], "must hold 0 and 1")])
def test_invalid_table_raises_network_error(table, message):
    with pytest.raises(NetworkError, match=message):
        networks.table_vc_dimension(table)

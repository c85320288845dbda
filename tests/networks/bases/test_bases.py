import math
import pickle
from fractions import Fraction
from functools import partial
from itertools import product

import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.preprocessing import PolynomialFeatures

from networks.bases import (
    CMAC,
    KERNELS,
    Functions,
    Kanerva,
    Linear,
    Masks,
    Mixed,
    Polynomial,
    Predicates,
    Radial,
    SigmoidUnits,
    ThresholdUnits,
)
from networks.errors import NetworkError

CENTRES = [[0, 0], [0.3, 0.4], [1, -0.5]]
BASES = [
    Linear(),
    Polynomial(4),
    *(Radial(kernel, CENTRES, [1, 0.5, 2]) for kernel in KERNELS),
    Radial("inverse_multiquadric", CENTRES, exponent=1),
    Radial("multiquadric", CENTRES, exponent=0.123456789),
    *(Kanerva(CENTRES, 0.5, p) for p in (1, 2, 3, math.inf)),
    CMAC([-0.3, 0], [0.9, 0.6], tiles=2, tilings=3),
    ThresholdUnits([[-0.3, 1, 1], [0, 0.1, -0.3]]),
    SigmoidUnits.random(2, 3),
    Functions([lambda x: 0.5 * x[0] * x[1], np.linalg.norm, lambda x: np.sin(x[0]) + 2 ** x[1], max]),
    Radial("cubic", CENTRES) + Linear() + Kanerva(CENTRES, 1),
]
tenths = st.integers(-10, 10).map(lambda n: n / 10)


@pytest.mark.parametrize("basis", BASES, ids=repr)
@given(points=st.lists(st.tuples(tenths, tenths), min_size=1, max_size=5))
def test_float_exact_and_enclosed_features_agree(basis, points):
    floats, exact_features = basis.features(points), basis.exact_features(points)
    balls = basis.enclosed_features(points, 100)
    assert floats.shape == (len(points), basis.size(2)) == (len(balls), len(basis.names(2)))
    assert np.array(balls, dtype=float) == pytest.approx(floats, abs=1e-12)
    assert all(value.rad() < 1e-25 for row in balls for value in row)
    if exact_features is not None:
        assert np.array(exact_features, dtype=float) == pytest.approx(floats, abs=1e-12)
    assert (basis.without_bias().features(points) == floats[:, 1:]).all()
    assert (floats[:, 0] == 1).all()


@pytest.mark.parametrize(("inputs", "degree"), [(1, 5), (2, 0), (3, 4), (5, 2)])
def test_polynomial_order_matches_scikit_learn(inputs, degree):
    X = np.random.default_rng(0).normal(size=(4, inputs))
    reference = PolynomialFeatures(degree).fit(X)
    names = reference.get_feature_names_out([f"x{i + 1}" for i in range(inputs)])
    assert Polynomial(degree).features(X) == pytest.approx(reference.transform(X))
    assert Polynomial(degree).names(inputs) == [name.replace(" ", "*") for name in names]


@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        ("linear", lambda r: r / 2),
        ("cubic", lambda r: (r / 2) ** 3),
        ("thin_plate", lambda r: (r / 2) ** 2 * mpmath.log(r / 2)),
        ("multiquadric", lambda r: mpmath.sqrt(r**2 + 4)),
        ("inverse_multiquadric", lambda r: 1 / mpmath.sqrt(r**2 + 4)),
        ("gaussian", lambda r: mpmath.exp(-((r / 2) ** 2))),
    ],
)
def test_kernels_match_holden_table_2_2(kernel, formula):
    basis, precision = Radial(kernel, [[1, 1]], 2, bias=False), ctx.prec
    [[value]] = basis.enclosed_features([[2, 4]], 150)
    assert ctx.prec == precision
    with mpmath.workdps(80), ctx.workprec(300):
        assert value.contains(arb(str(formula(mpmath.sqrt(10)))))
    assert basis.exact_features([[2, 4]]) is None


def test_rational_kernel_values_are_exact():
    assert Radial("cubic", [[0, 0]]).exact_features([[0.3, 0.4], [0, 0]]) == [[1, Fraction(1, 8)], [1, 0]]
    assert Radial("inverse_multiquadric", [0], 4).exact_features([3]) == [[1, Fraction(1, 5)]]


def test_mixed_basis_has_one_constant():
    assert (Linear() + Masks(2)).names(2) == ["1", "x1", "x2", "x1", "x2", "x1&x2"]
    assert (Linear(bias=False) + Polynomial(0)).names(["a"]) == ["1", "a"]
    assert ((Linear() + Masks(1)).without_bias() + Linear(bias=False)).size(2) == 6


def test_kanerva_balls_are_open():
    # In floats, 0.3 - 0.1 is below 0.2.
    assert Kanerva([0.1], 0.2, bias=False).features([0.3, 0.29]).tolist() == [[0], [1]]
    corner = [[0.6, 0.6]]
    assert [Kanerva([[0, 0]], 1, p).features(corner)[0, 1] for p in (1, 2, math.inf)] == [0, 1, 1]


def test_random_kanerva_has_requested_active_fraction():
    basis = Kanerva.random([0] * 4, [1] * 4, 200, active=0.1, bias=False)
    assert basis.features(np.random.default_rng(5).random((500, 4))).mean() == pytest.approx(0.1, abs=0.01)


def test_cmac_overlap_decreases_with_distance():
    P = CMAC(0, 3, tiles=3, tilings=4, bias=False).features([1, 1.25, 1.5, 1.75, 2, 1e300])
    assert (P @ P[0]).tolist() == [4, 3, 2, 1, 0, 0]
    assert P.sum(axis=1).tolist() == [4] * 6


def test_perceptron_predicates():
    cube = list(product([0, 1], repeat=3))
    basis = Predicates({"odd": lambda x: x[0] ^ x[1], "last": lambda x: x[2]}, bias=False)
    expected = [[a != b, c] for a, b, c in cube]
    assert basis.features(cube).tolist() == basis.exact_features(cube) == expected
    assert basis.enclosed_features(cube) == [[int(bit) for bit in row] for row in expected]
    assert np.linalg.matrix_rank(Masks(3).features(cube)) == Masks(9).size(3) == 8
    assert Masks(2).features(cube).tolist() == Masks(2).exact_features(cube)


def test_custom_function_is_exact_or_raises():
    assert Functions([lambda x: 0.1 * x[0] ** 2]).exact_features([3]) == [[1, Fraction(9, 10)]]
    for function in (lambda x: math.sin(x[0]) * x[0], lambda x: np.sqrt(x[0]) ** 2 >= 2):
        assert Functions([function]).exact_features([2]) is None
        with pytest.raises(NetworkError, match="without rounding"):
            Functions([function]).enclosed_features([2])


def test_basis_records_data_dependence():
    X = np.random.default_rng(0).normal(size=(30, 2))

    def get_fitted_status(basis):
        basis = pickle.loads(pickle.dumps(basis)).mark_if_fitted(X)
        return basis.fitted, basis.chosen_centres

    selected_basis = Radial.at_inputs("gaussian", X, 3)
    assert get_fitted_status(Radial("gaussian", CENTRES) + ThresholdUnits.random(2, 3)) == (False, None)
    assert get_fitted_status(selected_basis) == get_fitted_status(selected_basis + Linear()) == (True, 3)
    assert (
        get_fitted_status(selected_basis + selected_basis)
        == get_fitted_status(Radial.k_means("gaussian", X, 3))
        == (True, None)
    )
    assert (
        get_fitted_status(Radial("gaussian", X[:4]) + Linear())
        == get_fitted_status(Kanerva(X[:4], 1))
        == (True, 4)
    )
    assert get_fitted_status(Radial("gaussian", X[:2], [1, 2])) == (True, None)
    assert get_fitted_status(Radial("gaussian", [X[0], [9, 9]])) == (True, None)
    assert get_fitted_status(Radial("gaussian", X[:4].astype(np.float32))) == (True, None)
    assert get_fitted_status(Radial("gaussian", X[:4], fitted=False)) == (False, None)


@pytest.mark.parametrize(("sample_count", "inputs", "k"), [(30, 2, 1), (2000, 2, 2), (5000, 5, 10)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_undeclared_k_means_centres_are_marked_as_fitted(sample_count, inputs, k, dtype):
    X, independent_inputs = np.random.default_rng(0).normal(size=(2, sample_count, inputs))
    centres = KMeans(k, random_state=0).fit(X.astype(dtype)).cluster_centers_
    for basis in Radial("gaussian", centres), Kanerva(centres, 1) + Linear():
        assert (basis.mark_if_fitted(X).fitted, basis.mark_if_fitted(X).chosen_centres) == (True, None)
        assert not basis.mark_if_fitted(independent_inputs).fitted
        assert not basis.fitted
    assert not Radial("gaussian", centres, fitted=False).mark_if_fitted(X).fitted


@pytest.mark.parametrize("build_basis", [CMAC, partial(Kanerva.random, count=5)], ids=["CMAC", "Kanerva"])
def test_undeclared_bounding_box_is_marked_as_fitted(build_basis):
    X = np.random.default_rng(0).normal(size=(30, 2))
    low, high = X.min(axis=0), X.max(axis=0)
    assert build_basis(low, high).mark_if_fitted(X).fitted
    assert build_basis([-9, -9], high).mark_if_fitted(X).fitted
    assert not build_basis(low, high, fitted=False).mark_if_fitted(X).fitted
    assert not build_basis([-3, -3], [3, 3]).mark_if_fitted(X).fitted
    assert not build_basis([0, 0], [1, 1]).mark_if_fitted(np.eye(2)).fitted


def test_k_means_finds_clusters_and_widths_far_from_the_origin():
    X = 1e9 + np.array([-1, 1, 29, 31, 69, 71])
    basis = Radial.k_means("gaussian", X, 3, neighbours=1)
    assert sorted(zip(basis.centres[:, 0] - 1e9, basis.widths, strict=True)) == [(0, 30), (30, 30), (70, 40)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Polynomial(1.5), "must be an integer"),
        (lambda: Polynomial(50).features(np.ones((2, 50))), "smaller basis"),
        (lambda: Polynomial(3).features([1e200]), "not finite at row 1"),
        (lambda: Radial("gauss", CENTRES), "one of linear"),
        (lambda: Radial("gaussian", [1, 1.0]), "distinct"),
        (lambda: Radial("gaussian", []), "at least one"),
        (lambda: Radial("gaussian", CENTRES, 0), "positive"),
        (lambda: Radial("gaussian", CENTRES, [1, 2]), "3 centres and 2 widths"),
        (lambda: Radial("multiquadric", CENTRES, exponent=1), "below 1"),
        (lambda: Radial("gaussian", CENTRES).features([1, 2]), "2 coordinates, not 1"),
        (lambda: Radial("gaussian", CENTRES) + CMAC(0, 1), "different numbers of inputs"),
        (lambda: Radial.k_means("gaussian", [1, 1, 2], 3), "there are 2"),
        (lambda: CMAC([0] * 30, [1] * 30), "fewer tiles"),
        (lambda: CMAC(1, 0), "low below high"),
        (lambda: Kanerva(CENTRES, 1, 0.5), "must be an integer"),
        (lambda: Masks(2).features([[1, -1]]), "0 or 1"),
        (lambda: Predicates([lambda bits: bits[5]]).features([[0, 1]]), "does not return a bool"),
        (lambda: Mixed(Linear(), "cubic"), "must be a Basis"),
        (lambda: Radial("gaussian", CENTRES, [[1], [2, 3], 4]), "width must be a real number"),
        (lambda: CMAC(0, "1e400"), "at most 1e300"),
        (lambda: CMAC(0, 1).mark_if_fitted(np.ones((2, 3))), "1 coordinates, not 3"),
        (lambda: Functions(["x + 1"]), "must be a function"),
        (lambda: Functions([lambda x: x[5]]).features([1]), "f1 does not return a number at row 1"),
        (lambda: Functions([lambda x: np.log(x[0])]).enclosed_features([-1]), "undefined at row 1"),
    ],
)
def test_invalid_arguments_raise_network_error(call, message):
    with pytest.raises(NetworkError, match=message):
        call()

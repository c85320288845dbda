import os
import subprocess
import sys
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator
from scipy.optimize import linprog
from sklearn.datasets import make_moons
from sklearn.linear_model import Perceptron, Ridge
from sklearn.svm import SVC

from networks.bases import KERNELS, Linear, Polynomial, Radial
from networks.errors import NetworkError
from networks.phi import PhiNet, moody_darken, regularization_net, train_phi_net
from networks.phi.margin import _solve_in_rationals

SQUARE, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
SEPARATORS = ["perceptron", "ho_kashyap", "lp", "hard_margin"]


def make_separable_data(count, inputs, seed=0, margin=0.1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, inputs))
    sums = X @ rng.normal(size=inputs) + 0.5
    return X[abs(sums) > margin], np.sign(sums[abs(sums) > margin])


def make_noisy_data(count=80, inputs=2):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(count, inputs))
    return X, np.sin(X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=count)


def test_zero_sum_predicts_positive_class():
    assert PhiNet(Linear(), 1, [-1, 1]).predict([0, 1, 2]).tolist() == [-1, 1, 1]
    assert PhiNet(Linear(), 1, [-1, 1], output="real").predict([0, 1, 2]).tolist() == [-1, 0, 1]


@pytest.mark.parametrize("method", [*SEPARATORS, "least_squares", "lms"])
@pytest.mark.parametrize("labels", [XOR, [-1, 1, 1, -1], list("abba"), [True, False, False, True], [1] * 4])
def test_every_trainer_learns_xor_with_any_label_type(method, labels):
    net = train_phi_net(SQUARE, labels, Polynomial(2), method)
    assert net.predict(SQUARE).tolist() == labels
    assert net.converged


@pytest.mark.parametrize("method", SEPARATORS)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-8, 0), (1e8, 0), (1, 1e3), ([1e-5, 1, 1e5], 0)])
def test_separable_examples_are_separated_at_any_scale(method, scale, shift):
    X, y = make_separable_data(100, 3)
    X = X * scale + shift
    assert train_phi_net(X, y, Polynomial(2), method).mistakes(X, y) == 0


@pytest.mark.parametrize(("count", "ridge"), [(80, 0), (80, 2), (6, 0), (6, 2)])
def test_least_squares_matches_reference(count, ridge):
    X, y = make_noisy_data(count)
    P = Polynomial(3).features(X)
    expected = np.linalg.pinv(P) @ y
    if ridge:
        model = Ridge(ridge).fit(P[:, 1:], y)
        expected = [model.intercept_, *model.coef_]
    assert train_phi_net(X, y, Polynomial(3), output="real", ridge=ridge).weights == pytest.approx(expected)


@pytest.mark.parametrize("degree", [5, 7, 10])
def test_least_squares_keeps_small_features(degree):
    x = np.linspace(0, 1000, 50)
    net = train_phi_net(x, 3 + x, Polynomial(degree), output="real")
    assert net.weights[:2] == pytest.approx([3, 1], abs=1e-8)


def test_lms_reaches_the_least_squares_error():
    X, y = make_noisy_data(400)
    X = X * [1, 100] + 5
    P = Polynomial(2).features(X)
    net = train_phi_net(X, y, Polynomial(2), "lms", output="real")
    assert np.square(net.predict(X) - y).sum() < 1.005 * np.linalg.lstsq(P, y)[1][0]


@pytest.mark.parametrize("count", [30, 50_000], ids=["interpreted", "compiled"])
def test_unstandardized_perceptron_matches_scikit_learn(count, monkeypatch):
    monkeypatch.setattr("networks.phi.online._PERCEPTRON.work", 0)
    X, y = make_separable_data(count, 4)
    reference = Perceptron(shuffle=False, max_iter=1, tol=None).fit(X, y)
    net = train_phi_net(X, y, method="perceptron", epochs=1, standardise=False, seed=None)
    assert net.weights == pytest.approx([*reference.intercept_, *reference.coef_[0]])


def test_trainers_approximate_inseparable_examples():
    X, y = make_noisy_data()
    y = np.sign(y)
    signed_features = Linear().features(X) * y[:, None]
    primal = linprog(
        [0] * 3 + [1] * 80,
        -np.hstack([signed_features, np.eye(80)]),
        [-1] * 80,
        bounds=[(None, None)] * 3 + [(0, None)] * 80,
    )
    assert primal.fun > 1
    assert np.maximum(0, 1 - signed_features @ train_phi_net(X, y).weights).sum() == pytest.approx(primal.fun)
    perceptron_net, ho_kashyap_net = (
        train_phi_net(X, y, method=method) for method in ["perceptron", "ho_kashyap"]
    )
    assert (perceptron_net.converged, ho_kashyap_net.converged) == (False, True)
    assert max(perceptron_net.mistakes(X, y), ho_kashyap_net.mistakes(X, y)) < 12


@pytest.mark.parametrize("inputs", [2, 10, 40])
def test_hard_margin_matches_svc(inputs):
    X, y = make_separable_data(300, inputs)
    reference = SVC(kernel="linear", C=1e9, tol=1e-8).fit(X, y)
    net = train_phi_net(X, y, method="hard_margin")
    assert net.weights == pytest.approx([*reference.intercept_, *reference.coef_[0]], rel=1e-3, abs=1e-3)
    assert net.exact_weights is None
    assert train_phi_net(X, y, method="hard_margin", exact=True).weights == pytest.approx(net.weights)


def find_minimum_norm_separator(rows, labels, bias):
    """Find the minimum-norm separator by enumerating all candidate supports."""
    signed_features = sympy.Matrix(
        [[y * x for x in [1] * bias + list(row)] for row, y in zip(rows, labels, strict=True)]
    )
    cost, candidates = sympy.diag(*[0] * bias, 1, 1), []
    for size in range(1, 3 + bias):
        for subset in combinations(range(len(rows)), size):
            active_rows = signed_features[list(subset), :]
            system = (
                cost.row_join(active_rows.T)
                .col_join(active_rows.row_join(sympy.zeros(size)))
                .to_DM()
                .to_field()
            )
            if system.det():
                weights = (system.inv().to_Matrix() * sympy.Matrix([0] * (2 + bias) + [1] * size))[: 2 + bias]
                if min(signed_features * sympy.Matrix(weights)) >= 1:
                    candidates.append(weights)
    return min(candidates, key=lambda w: (w[-1] ** 2 + w[-2] ** 2, abs(w[0])), default=None)


small_integers = st.integers(-2, 2)


@given(
    st.lists(st.tuples(small_integers, small_integers, st.sampled_from([-1, 1])), min_size=1, max_size=5),
    st.booleans(),
)
def test_the_exact_hard_margin_on_degenerate_sets(examples, bias):
    rows, labels = [example[:2] for example in examples], [example[2] for example in examples]
    basis, expected = Linear(bias=bias), find_minimum_norm_separator(rows, labels, bias)
    if expected is None:
        for is_exact in (False, True):
            with pytest.raises(NetworkError, match="separate the examples"):
                train_phi_net(rows, labels, basis, "hard_margin", exact=is_exact)
    else:
        assert train_phi_net(rows, labels, basis, "hard_margin", exact=True).exact_weights == expected
        assert _solve_in_rationals(basis.exact_features(rows), labels, bias, []) == expected
        assert train_phi_net(rows, labels, basis, "hard_margin").weights == pytest.approx(expected, abs=1e-9)


def test_an_exact_net_decides_ties_exactly():
    net = train_phi_net([0.1, 0.7], [-1, 1], method="hard_margin", exact=True)
    assert net.exact_weights == [Fraction(-4, 3), Fraction(10, 3)]
    assert net.predict([Fraction(2, 5) - Fraction(1, 10**30), 0.4]).tolist() == [-1, 1]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("smoothing", [0, 0.3])
def test_regularization_nets_match_scipy(kernel, smoothing):
    X, y = make_noisy_data(25)
    if smoothing:
        X[1] = X[0]
    degree = {"linear": 0, "multiquadric": 0, "cubic": 1, "thin_plate": 1}.get(kernel, -1)
    name = kernel.replace("plate", "plate_spline")
    reference = RBFInterpolator(X, y, kernel=name, smoothing=smoothing, epsilon=1, degree=degree)
    net = regularization_net(X, y, kernel, smoothing)
    assert net.predict(X + 0.1) == pytest.approx(reference(X + 0.1), abs=1e-6)
    assert (net.basis.fitted, net.basis.chosen_centres) == (True, None)


def test_custom_greens_function_interpolates():
    # Brownian motion's covariance interpolates linearly from the origin.
    net = regularization_net([1, 2, 4], [3, 1, 5], lambda x, centre: min(x[0], centre[0]))
    assert net.predict([0.5, 1.5, 3]) == pytest.approx([1.5, 2, 3])


def test_a_greens_function_need_not_be_definite_or_symmetric():
    X, y = make_noisy_data(12)
    net = regularization_net(X, y, lambda x, centre: np.cos(3 * x @ centre + x[0]), degree=1)
    assert net.predict(X) == pytest.approx(y)
    assert net.weights[1:13] @ Linear().features(X) == pytest.approx([0, 0, 0], abs=1e-9)


def test_moody_and_darken_learn_two_moons():
    X, y = make_moons(600, noise=0.1, random_state=0)
    net = moody_darken(X[:300], y[:300], 12)
    assert net.mistakes(X[300:], y[300:]) <= 3
    assert (len(net.weights), net.basis.fitted, net.basis.chosen_centres) == (13, True, None)


def test_training_detects_centres_among_inputs():
    X, y = make_separable_data(30, 2)
    basis = Radial("gaussian", X[:3])
    assert train_phi_net(X, y, basis).basis.chosen_centres == 3
    assert not train_phi_net(X[3:], y[3:], basis).basis.fitted


@pytest.mark.parametrize("order", [1, 2, 3])
def test_parity_needs_a_polynomial_of_full_degree(order):
    cube = np.array(list(product([-1, 1], repeat=3)))
    assert (
        train_phi_net(cube, cube.prod(axis=1), Polynomial(order)).mistakes(cube, cube.prod(axis=1)) == 0
    ) == (order == 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: train_phi_net(SQUARE, [0, 1, 2, 3]), "two classes, and y has 4"),
        (lambda: train_phi_net(SQUARE, [0, 1]), "4 points"),
        (lambda: train_phi_net(SQUARE, [0, np.nan, 0, 0]), "missing labels"),
        (lambda: train_phi_net(SQUARE, [0, None, 0, 1]), "missing labels"),
        (lambda: train_phi_net(SQUARE, ["a"] * 4), "every label is 'a'"),
        (lambda: train_phi_net([], []), "no examples"),
        (lambda: train_phi_net(SQUARE, XOR, "polynomial"), "must be a Basis"),
        (lambda: train_phi_net(SQUARE, XOR, method="lp", output="real"), "least_squares, lms, not"),
        (lambda: train_phi_net(SQUARE, XOR, method="lms", ridge=1), "no option 'ridge'"),
        (lambda: train_phi_net(*make_noisy_data(), method="lms", output="real", rate=5), "diverges"),
        (
            lambda: train_phi_net(SQUARE, XOR, Radial("gaussian", SQUARE), "hard_margin", exact=True),
            "rational",
        ),
        (lambda: train_phi_net(SQUARE, XOR).mistakes(SQUARE, [-1, 1, 1, -1]), "y contains -1"),
        (lambda: train_phi_net(SQUARE, XOR).predict([0, 1]), "rows of 2 inputs"),
        (lambda: regularization_net(*make_noisy_data(), "gaussian", width=100), "increase smoothing"),
        (lambda: PhiNet(Linear(), 2, [1, 2]), "3 weights, not 2"),
    ],
)
def test_invalid_arguments_raise_network_error(call, message):
    with pytest.raises(NetworkError, match=message):
        call()


@pytest.mark.parametrize(("smoothing", "scale"), [(1, 1), (1e-6, 1), (1, 1e60), (1, 1e-60)])
def test_large_smoothed_net_has_double_precision_accuracy(smoothing, scale):
    """The single-precision factorization must not affect the result, even if refinement fails."""
    rng = np.random.default_rng(0)
    X, y, test_points = rng.normal(size=(600, 3)), scale * rng.normal(size=600), rng.normal(size=(20, 3))
    expected = RBFInterpolator(X, y, smoothing=smoothing)(test_points)
    actual = regularization_net(X, y, smoothing=smoothing).predict(test_points)
    assert np.allclose(actual / scale, expected / scale, rtol=0, atol=1e-8)


def test_online_trainers_compile_without_cache_directory():
    script = """
import numba, numpy as np, networks
from networks.phi import online

try:
    numba.njit(cache=True)(online._run_lms_epoch)
except RuntimeError:
    print("no cache")
online.MAX_INTERPRETED_WORK = 0
for method in "perceptron", "lms":
    print(networks.train_phi_net([0, 1, 2, 3], [0, 0, 1, 1], method=method).predict([0, 3]))
"""
    # This locator applies only to IPython cells, so numba finds no cache directory for a source file.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert process.stdout.splitlines() == ["no cache", "[0 1]", "[0 1]"], process.stderr


@pytest.mark.parametrize("method", [*SEPARATORS, "least_squares", "lms"])
def test_training_does_not_modify_arguments(method):
    X, y = make_separable_data(30, 2)
    original_X, original_y = X.copy(), y.copy()
    train_phi_net(X, y, method=method)
    assert np.array_equal(X, original_X) and np.array_equal(y, original_y)

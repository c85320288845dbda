"""The default method finds known optima, and agrees with brute-force enumeration."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from networks import Linear, Polynomial, self_structure
from networks.errors import NetworkError
from tests.networks.structuring.problems import (
    CIRCLE_ROWS,
    PARITY_ROWS,
    make_circles,
    make_parity,
    make_sparse_polynomial,
)

IDENTITY_BASIS = Linear(bias=False)


@pytest.mark.parametrize(("inputs", "degree", "per_class"), PARITY_ROWS)
def test_parity_needs_one_weight(inputs, degree, per_class):
    for seed in range(5):
        net = self_structure(*make_parity(inputs, per_class, seed), basis=Polynomial(degree))
        assert net.terms == {"*".join(f"x{i + 1}" for i in range(inputs)): pytest.approx(1)}
        assert net.minimal


@pytest.mark.parametrize("radii", [(0.5, 1), (1, 2), (3, 7), (1, 1.001), (0.01, 100), (1e6, 3e6)])
def test_circles_need_two_weights(radii):
    for seed, (degree, class_size) in enumerate(CIRCLE_ROWS):
        net = self_structure(*make_circles(class_size, radii, seed), basis=Polynomial(degree))
        assert net.terms == pytest.approx({"x1^2": 1, "x2^2": 1})
        assert net.minimal


@pytest.mark.parametrize(
    ("examples", "degree", "inputs"), [(12, 12, 2), (200, 12, 2), (30, 4, 4), (40, 3, 10)]
)
def test_planted_polynomials(examples, degree, inputs):
    for seed in range(10):
        X, y, weights = make_sparse_polynomial(examples, degree, 3, seed, inputs)
        net = self_structure(X, y, Polynomial(degree))
        assert net.weights == pytest.approx(weights)
        assert (net.nonzero, net.minimal) == (3, True)


def test_heuristic_optimum_is_not_reported_as_proved():
    nets = [
        self_structure(*make_sparse_polynomial(40, 12, 8, seed)[:2], Polynomial(12), effort=0.01)
        for seed in range(10)
    ]
    assert sum(net.nonzero == 8 for net in nets) >= 8
    assert not any(net.minimal for net in nets)


def test_lower_bound_increases_with_effort():
    X, y, _ = make_sparse_polynomial(30, 12, 5, seed=0)
    assert [self_structure(X, y, Polynomial(12), effort=e).at_least for e in (0, 0.02, 1)] == [0, 4, 5]


@pytest.mark.parametrize("scale", [1e-12, 0.003, 7, 1e12, np.array([1e-6, 1e5])])
def test_result_is_scale_invariant(scale):
    rng = np.random.default_rng(1)
    random_problem = rng.normal(size=(9, 2)), rng.normal(size=9)
    for X, y in [
        random_problem,
        make_circles(10),
        make_sparse_polynomial(20, 6, 5, seed=2)[:2],
        make_parity(2, 2),
    ]:
        unscaled_result, scaled_result = (
            self_structure(X * s, y * t, Polynomial(6), effort=0.05) for s, t in [(1, 1), (scale, 1e-30)]
        )
        assert (scaled_result.support, scaled_result.rank, scaled_result.at_least) == (
            unscaled_result.support,
            unscaled_result.rank,
            unscaled_result.at_least,
        )
        assert scaled_result.predict(X * scale) * 1e30 == pytest.approx(y)


def _compute_error(P, y, support, cap=None):
    A = P[:, list(support)]
    weights = np.linalg.lstsq(A, y, rcond=1e-11)[0]
    if cap and abs(weights).max(initial=0) > cap:
        weights = lsq_linear(A, y, (-cap, cap), "trf", tol=1e-14).x
    return np.sum((A @ weights - y) ** 2)


def _find_minimum_size(P, y, budget, cap, protect):
    all_columns = range(P.shape[1])
    limit = _compute_error(P, y, all_columns) + budget + 1e-10
    if _compute_error(P, y, all_columns, cap) > limit:
        return None, limit
    sets = (s for size in range(P.shape[1] + 1) for s in combinations(all_columns, size))
    return next(
        len(s) for s in sets if set(protect) <= set(s) and _compute_error(P, y, s, cap) <= limit
    ), limit


@pytest.mark.parametrize("cap", [None, 1.37])
@pytest.mark.parametrize("budget", [0, 0.713])
def test_matches_brute_force(budget, cap):
    for seed in range(80):
        rng = np.random.default_rng(seed)
        shape = rng.integers(1, 12), rng.integers(3, 8 if cap else 10)
        P = rng.integers(-2, 3, shape) * 1.0 if seed % 2 else rng.normal(size=shape)
        if seed % 3 == 0:
            P[:, -1] = P[:, 0] * rng.integers(3) + P[:, 1] * rng.integers(2)
        y = P @ rng.integers(-1, 2, shape[1]) + rng.integers(2) * 0.3 * rng.normal(size=shape[0])
        protect = np.flatnonzero(rng.random(shape[1]) < 0.12).tolist()
        minimum_size, limit = _find_minimum_size(P, y, budget, cap, protect)
        options = {"budget": budget, "cap": cap, "protect": protect}
        if minimum_size is None:
            with pytest.raises(NetworkError, match="increase cap"):
                self_structure(P, y, IDENTITY_BASIS, **options)
            continue
        for effort in (0, 0.0005, 1):
            net = self_structure(P, y, IDENTITY_BASIS, effort=effort, **options)
            assert net.at_least <= minimum_size <= len(net.support)
            assert np.sum((P @ net.weights - y) ** 2) <= limit
            assert abs(net.weights).max() <= (cap or np.inf)
            assert cap or len(net.support) <= np.linalg.matrix_rank(P) + len(protect)
        assert net.minimal


@pytest.mark.parametrize("seed", range(6))
def test_branch_and_bound_on_correlated_columns(seed):
    rng = np.random.default_rng(seed)
    P = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 13)) + 0.2 * rng.normal(size=(30, 13))
    y = P @ rng.normal(size=13) + 0.1 * rng.normal(size=30)
    net = self_structure(P, y, IDENTITY_BASIS, budget=1)
    assert (net.nonzero, net.minimal) == (_find_minimum_size(P, y, 1, None, [])[0], True)


def test_noisy_outputs_need_every_independent_column():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 60))
    net = self_structure(X, rng.normal(size=300))
    assert (net.nonzero, net.minimal) == (61, True)
    one_hot = np.eye(4)[rng.integers(4, size=300)]
    net = self_structure(np.hstack([X[:, :25], one_hot]), rng.normal(size=300))
    assert (net.nonzero, net.rank, net.minimal) == (29, 29, True)


def test_irreducible_noise_does_not_change_support():
    for degree, class_size in CIRCLE_ROWS:
        X, y = make_circles(class_size)
        noise = np.random.default_rng(0).normal(size=len(y))
        net = self_structure(np.vstack([X, X]), np.concatenate([y + noise, y - noise]), Polynomial(degree))
        assert (net.nonzero, net.at_least) == (2, 2)
        assert net.error == pytest.approx(2 * noise @ noise)


def test_budget_is_inclusive():
    for scale in (1, 3, 7, 0.1):
        net = self_structure(np.eye(3), scale * np.array([5, 4, 3]), IDENTITY_BASIS, budget=9 * scale**2)
        assert (net.support, net.minimal) == ((0, 1), True)


def test_term_above_tolerance_is_retained():
    x = np.linspace(-1, 1, 20)
    assert list(self_structure(x, 1 + 1e-9 * x**3, Polynomial(5)).terms) == ["1", "x1^3"]
    assert list(self_structure(x, 1 + 1e-9 * x**3, Polynomial(5), tolerance=1e-6).terms) == ["1"]


def test_budget_recovers_support_from_noisy_targets():
    X, y = make_circles(50)
    y = y + np.random.default_rng(0).normal(scale=0.01, size=100)
    assert self_structure(X, y, Polynomial(8), effort=0).nonzero == 30
    net = self_structure(X, y, Polynomial(8), budget=0.01)
    assert net.terms == pytest.approx({"x1^2": 1, "x2^2": 1}, abs=0.01)
    assert self_structure(X, y, Polynomial(8), budget=1e200).nonzero == 0


@pytest.mark.parametrize(("cap", "size"), [(1, 1), (0.5, 2), (0.3, 4), ("1/6", 6)])
def test_cap_splits_parity_weight_among_duplicate_columns(cap, size):
    X, y = make_parity(2, 2)
    net = self_structure(X, y, Polynomial(6), cap=cap, effort=0.1)
    assert net.nonzero == size
    assert net.predict(X) == pytest.approx(y)


def test_cap_is_satisfied_on_circles():
    X, y = make_circles(20)
    net = self_structure(X, y, Polynomial(8), cap=0.9, effort=0.1)
    assert abs(net.weights).max() <= 0.9
    assert 2 < net.at_least <= net.nonzero <= 8
    assert net.predict(X) == pytest.approx(y)


def test_protected_weights_are_retained():
    net = self_structure(*make_parity(2, 2), Polynomial(6), protect="x1^3*x2")
    assert net.terms == {"x1^3*x2": pytest.approx(1)}
    net = self_structure(*make_circles(20), Polynomial(8), protect=["1"])
    assert (list(net.terms), net.minimal) == (["1", "x1^2", "x2^2"], True)


@pytest.mark.parametrize("degree", [10, 20, 40])
def test_error_is_attained_with_nearly_dependent_columns(degree):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=60)
    y = np.sin(9 * x) + 0.1 * rng.normal(size=60)
    net = self_structure(x, y, Polynomial(degree), effort=0.01)
    assert net.nonzero <= net.rank
    assert net.error <= 1.01 * _compute_error(Polynomial(degree).features(x), y, range(degree + 1))
    assert net.error == pytest.approx(net.least_error, rel=0.01)

"""The numbers of Holden's chapter 6, and its errata."""

from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from networks import Polynomial, TanhLMS, feature_rank, null_space_solutions, self_structure
from tests.networks.structuring.problems import (
    CIRCLE_ROWS,
    EXAMPLE,
    PARITY_ROWS,
    make_circles,
    make_parity,
    make_spirals,
)


def test_eq_6_37():
    weights = self_structure(*EXAMPLE, Polynomial(2), method="minimum-norm").weights
    assert weights == pytest.approx([-0.8703, -0.7076, 0.5870, 0.5779, -1.1786, 1.2833], abs=5e-5)
    assert weights == pytest.approx(np.array([-765, -622, 516, 508, -1036, 1128]) / 879, abs=1e-13)


def test_eq_6_38():
    published_weights = [
        [0, 0, -3.1667, -1, -1.75, 4.1667],
        [-0.8667, -0.1333, 0, 0, -1.4667, 1.8667],
        [-0.3333, -3.3333, 1.3333, 2.6667, 0, 0],
    ]
    solutions = null_space_solutions(*EXAMPLE, Polynomial(2))
    assert np.array([s.weights for s in solutions]) == pytest.approx(np.array(published_weights), abs=5e-5)
    assert [(s.nonzero, s.semi_optimum) for s in solutions] == [(4, True)] * 3


@pytest.mark.parametrize(
    ("row", "size", "rank", "minimum_norm", "semi_optimum", "others"),
    [
        (0, 28, 4, 6, 2, {4}),
        (1, 45, 4, 10, 2, {8}),
        (2, 70, 16, 1, 1, {1, None}),
        (3, 126, 16, 1, 1, {1, None}),
    ],
)
def test_table_6_1(row, size, rank, minimum_norm, semi_optimum, others):
    inputs, degree, class_size = PARITY_ROWS[row]
    problem = (*make_parity(inputs, class_size), Polynomial(degree))
    net = self_structure(*problem, method="minimum-norm")
    assert (len(net.weights), net.rank, net.nonzero) == (size, rank, minimum_norm)
    solutions = null_space_solutions(*problem)
    assert [s.nonzero for s in solutions if s.semi_optimum] == [semi_optimum]
    assert {s.nonzero for s in solutions if not s.semi_optimum} == others
    assert self_structure(*problem, method="null-space").nonzero == semi_optimum


@pytest.mark.parametrize("degree", [4, 5])
def test_erratum_eq_6_50_the_parity_weight_cannot_be_zero(degree):
    X, y = make_parity(4, 8)
    product = Polynomial(degree).names(4).index("x1*x2*x3*x4")
    infeasible_sets = [s.zeroed for s in null_space_solutions(X, y, Polynomial(degree)) if s.weights is None]
    assert infeasible_sets == [(product,)]
    # Every other column is orthogonal to y, so without this one the best output is zero.
    assert np.flatnonzero(y @ Polynomial(degree).features(X)).tolist() == [product]


@pytest.mark.parametrize(("degree", "published", "expected_rank"), [(10, 37, 38), (11, 37, 40), (12, 39, 40)])
def test_erratum_table_6_2_ranks(degree, published, expected_rank):
    slopes = [Fraction(k, 7) for k in range(-20, 20)]
    radii = [Fraction(1, 2), 1] * 20
    points = [
        [r * (1 - t * t) / (1 + t * t), r * 2 * t / (1 + t * t)] for t, r in zip(slopes, radii, strict=True)
    ]
    rows = Polynomial(degree).exact_features(points)
    assert (
        fmpq_mat([[fmpq(v.numerator, v.denominator) for v in row] for row in rows]).rank()
        == expected_rank
        > published
    )
    assert feature_rank(make_circles(20)[0], Polynomial(degree)) == expected_rank


def test_forming_the_normal_equations_loses_rank():
    P = Polynomial(12).features(make_circles(20, seed=1)[0])
    assert np.linalg.matrix_rank(P.T @ P) < 40 == feature_rank(make_circles(20, seed=1)[0], Polynomial(12))


@pytest.mark.parametrize(("degree", "per_class"), CIRCLE_ROWS)
def test_table_6_2(degree, per_class):
    X, y = make_circles(per_class)
    rank = min(2 * per_class, 4 * degree - 2)
    assert feature_rank(X, Polynomial(degree)) == rank
    P = Polynomial(degree).features(X)
    solutions = null_space_solutions(X, y, Polynomial(degree))
    assert sorted(j for s in solutions for j in s.zeroed) == list(range(P.shape[1]))
    for solution in solutions:
        assert P @ solution.weights == pytest.approx(y, abs=1e-8)
        assert not solution.weights[list(solution.zeroed)].any()
        assert solution.nonzero <= rank or not solution.semi_optimum


def test_figure_6_2_noise_raises_the_rank():
    ranks = [feature_rank(make_spirals(100, variance)[0][:50], Polynomial(8)) for variance in (0, 0.01)]
    assert ranks[0] <= ranks[1] == 45
    assert feature_rank(make_spirals(100, 0.01)[0][:30], Polynomial(8)) == 30


@pytest.mark.parametrize("scale", [1, 0.1, 30])
def test_minimum_norm_is_the_pseudoinverse_solution(scale):
    rng = np.random.default_rng(0)
    X, y = scale * rng.normal(size=(7, 2)), rng.normal(size=7)
    expected = np.linalg.pinv(Polynomial(3).features(X)) @ y
    weights = self_structure(X, y, Polynomial(3), method="minimum-norm").weights
    assert weights == pytest.approx(expected, rel=1e-6, abs=1e-9 * abs(expected).max())


def test_null_space_method_retains_protected_weights():
    solutions = null_space_solutions(*EXAMPLE, Polynomial(2), protect="1")
    assert [s.zeroed for s in solutions] == [(1, 2), (3, 4), (5,)]
    assert all(s.weights[0] != 0 for s in solutions)


def test_excess_error_matches_theorem_6_12():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 2)), rng.normal(size=40)
    P = Polynomial(3).features(X)
    net = self_structure(X, y, Polynomial(3), budget=2)
    singular_values, U = np.linalg.eigh(P.T @ P)
    steps = U.T @ (net.weights - np.linalg.lstsq(P, y)[0])
    assert 0 < net.error - net.least_error == pytest.approx(steps**2 @ singular_values)
    assert steps**2 @ singular_values <= 2


def test_lms_without_a_penalty_finds_the_least_squares_weights():
    rng = np.random.default_rng(0)
    P, weights = rng.normal(size=(50, 3)), np.array([2, 0, -0.5])
    assert TanhLMS(penalty=0, steps=2000).run_descent(P, P @ weights) == pytest.approx(weights)


def test_narrow_penalty_zeroes_weight_that_unit_width_shrinks():
    P, y = np.array([[1, 0.2]]), np.ones(1)
    assert TanhLMS(width=0.3, steps=3000).run_descent(P, y) == pytest.approx([1, 0], abs=1e-3)
    first_weight, second = TanhLMS(width=1, steps=3000).run_descent(P, y)
    # At the least penalty that fits, the penalty's gradient is parallel to the example.
    assert second / np.cosh(second**2) ** 2 == pytest.approx(
        0.2 * first_weight / np.cosh(first_weight**2) ** 2, rel=0.01
    )


@pytest.mark.parametrize("method", ["tanh-lms", TanhLMS(steps=5, threshold=10), "null-space", "minimum-norm"])
def test_holden_methods_attain_error_without_claiming_minimality(method):
    X, y = make_circles(10)
    net = self_structure(X, y, Polynomial(8), method=method)
    assert net.predict(X) == pytest.approx(y, abs=1e-9)
    assert net.nonzero > 2 == net.at_least
    assert not net.minimal


def test_narrow_penalty_solves_parity_reproducibly():
    first_result, second = (
        self_structure(*make_parity(4, 8), Polynomial(4), method=TanhLMS(width=0.1, seed=3)) for _ in range(2)
    )
    assert first_result.terms == second.terms == {"x1*x2*x3*x4": pytest.approx(1)}
    assert first_result.minimal


@pytest.mark.slow
def test_manual_tables_and_figure_are_reproducible():
    from docs.remake.self_structuring import build_tables, plot_ranks

    parity_table, circle_table = build_tables().values()
    assert (parity_table.count("| **1** |"), circle_table.count("| **2** |")) == (6, 14)
    _, r_axes, p_axes = plot_ranks().axes
    full_rank_sizes = [
        [list(line.get_ydata()).index(45) + 1 for line in axes.lines] for axes in (r_axes, p_axes)
    ]
    assert max(full_rank_sizes[1]) <= 50 < min(full_rank_sizes[0])
    assert full_rank_sizes[0][0] > full_rank_sizes[0][-1]

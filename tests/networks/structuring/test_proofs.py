"""Supports that the floating-point certificates exclude are infeasible in exact arithmetic too."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy

from networks import Linear, self_structure
from networks.structuring.bounds import find_essential_columns
from networks.structuring.exact import ExactColumns, remove_parallel_columns
from networks.structuring.exhaustive import ExhaustiveSearch
from networks.structuring.problem import StructuringProblem, normalize_columns


def test_exact_distances_match_sympy():
    P = np.array([[0.1, 1e-20, 0.2], [3, 5, 6], [-7, 0, -14], [0, 1e9, 0]])
    target = np.array([0.3, -1, 2.5, 1e-5])
    A, t = (sympy.Matrix(values).applyfunc(sympy.Rational) for values in (P[:, :2], target))
    residual = t - A * (A.T * A).solve(A.T * t)
    exact_columns = ExactColumns(P, target)
    assert (
        exact_columns.compute_squared_distance([0, 1])
        == exact_columns.compute_squared_distance([0, 2, 1])
        == residual.dot(residual)
    )
    assert exact_columns.compute_squared_distance([]) == t.dot(t)
    assert exact_columns.find_dependencies([0, 1, 2]) == ([0, 1], {0})


def test_only_exact_multiples_are_merged():
    a, signs = np.array([1.0, 2, 3]), np.array([1.0, -1, 0])
    perturbation = np.array([0, 2**-51, 0])
    P = np.column_stack([a, -3 * a, a + perturbation, signs, -0.1 * signs, signs + perturbation])
    assert remove_parallel_columns(P, normalize_columns(P)[0], range(6)) == [0, 2, 3, 5]


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-8, 1e-10, 1e-13, 1e-15])
def test_lower_bound_is_at_most_exact_optimum(gap):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        P = rng.normal(size=(rng.integers(5, 10), 7))
        P[:, 1] = P[:, 0] + gap * P[:, 1]
        P[:, 4] = P[:, 2] - P[:, 3] + gap * P[:, 4]
        y = [(P[:, 1] - P[:, 0]) / gap, (P[:, 4] - P[:, 2] + P[:, 3]) / gap, P[:, 5]] @ np.eye(len(P))
        problem = StructuringProblem(P, rng.integers(2, size=3) @ y + P[:, 6], tolerance=1e-11)
        exact_columns, limit = ExactColumns(P, problem.target), Fraction(problem.radius) ** 2
        feasible_supports = [
            s
            for k in range(8)
            for s in combinations(range(7), k)
            if exact_columns.compute_squared_distance(s) <= limit
        ]
        assert all(set(find_essential_columns(problem, list(range(7)))) <= set(s) for s in feasible_supports)
        searcher = ExhaustiveSearch(problem)
        searcher.force_essential_columns(1)
        searcher.search(8, 1)
        assert 1 <= searcher.at_least <= len(feasible_supports[0])


def test_support_feasible_only_in_exact_arithmetic_limits_lower_bound():
    # The first two columns differ by one bit, and exactly their difference is the target.
    P = np.array(
        [[1, 1, 1, 0, 0], [1, 1 + 2**-52, 1, 1, 0], [1, 1, 0, 1, 1], [1, 1, 0, 0, 1.5], [1, 1, 2, 0, 0]]
    )
    P = np.column_stack([P, [1, 0, 0, 3, 0], [0, 0, 1, 0, 5]])
    net = self_structure(P, [0, 1, 0, 0, 0], Linear(bias=False))
    assert net.at_least == 2 < net.nonzero
    assert not net.minimal

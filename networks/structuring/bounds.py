"""Floating-point certificates that a set of columns is infeasible. Each bounds all its rounding errors.

The unit columns are the rescaled features, with a relative error of at most EPS/2 per entry. A dot product of
n terms has an error of at most about n·EPS/2 times the product of the norms.
"""

from collections.abc import Sequence

import numpy as np
lazy from scipy.linalg import qr, solve_triangular

from networks.structuring.problem import EPS, Fit, StructuringProblem, compute_norm, compute_squared_norms
from networks.validation import Floats


def _bound_dot_error(term_count: int) -> float:
    return (term_count + 8) * EPS


def compute_shifted_gram(problem: StructuringProblem, order: Sequence[int]) -> Floats:
    """Return the Gram matrix of the columns `order` and the target, with a shifted diagonal."""
    vectors = np.column_stack([problem.columns[:, order], problem.target])
    gram: Floats = vectors.T @ vectors
    row_count, n = vectors.shape
    size = min(row_count + 1, n)  # any larger subset of the vectors is linearly dependent
    shift = size * _bound_dot_error(row_count + size) * max(1, gram[-1, -1])
    gram[np.diag_indices(n)] -= shift
    gram[-1, -1] -= problem.radius**2 * (1 + 4 * EPS)
    return gram


def find_essential_columns(problem: StructuringProblem, independent: list[int]) -> list[int]:
    """Return columns that are in every feasible subset of `independent`, or [] if it is ill-conditioned.

    With X an approximate left inverse of A and E = I − XA, two weight vectors differ by d = X(Ad) + Ed. This
    bounds the distance of each feasible weight from its least-squares value.
    """
    columns = problem.columns[:, independent]
    row_count, n = columns.shape
    Q, R = qr(columns, mode="economic", check_finite=False)
    if not n or n > row_count or np.abs(R.diagonal()).min() < EPS:
        return []
    inverse = solve_triangular(R, Q.T, check_finite=False)
    weights = inverse @ problem.target
    error = _bound_dot_error(row_count + n)
    inverse_norms = np.sqrt(compute_squared_norms(inverse.T))
    inverse_errors = np.abs(np.eye(n) - inverse @ columns).sum(axis=1) + n * error * inverse_norms
    if not inverse_errors.max() < 0.5:
        return []
    residual_bound = compute_norm(columns @ weights - problem.target) + _bound_dot_error(n) * (
        1 + np.abs(weights).sum()
    )
    max_deviations = (
        (problem.radius + residual_bound)
        * (inverse_norms + 2 * inverse_errors * inverse_norms.max())
        * (1 + 4 * error)
    )
    return [
        j
        for j, is_essential in zip(independent, np.abs(weights) > max_deviations, strict=True)
        if is_essential
    ]


def is_infeasible_under_cap(problem: StructuringProblem, fit: Fit) -> bool:
    """Return whether the residual u of a capped `fit` proves that its support is infeasible.

    For all weights within the cap, |u|·|t − Aw| ≥ u·t − Σ cap_j·|u·a_j|.
    """
    if problem.caps is None:
        return False
    columns, caps = problem.columns[:, fit.support], problem.caps[fit.support]
    residual = problem.target - columns @ fit.weights
    rounding = _bound_dot_error(len(residual) + len(fit)) * (2 + problem.radius + 2 * caps.sum())
    separation = residual @ problem.target - caps @ np.abs(residual @ columns)
    return bool(separation > (problem.radius + rounding) * compute_norm(residual))

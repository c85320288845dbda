"""Find weights with a positive dot product with every vector, or vectors whose convex hull contains 0."""

from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz_mat
lazy from scipy.optimize import linprog

from networks.shattering.vectors import Vector, to_primitive


class FarkasResult(NamedTuple):
    """Separating `weights`, or else the indices in `support` of vectors whose convex hull contains 0."""

    weights: Vector | None
    support: list[int]


def solve_exact_lp(vectors: list[Vector], is_strict: list[bool] | None = None) -> FarkasResult:
    """Solve Σ λ·(vector, 1) = (0, 1), λ ≥ 0 by phase one, with integer pivots and the lexicographic rule.

    Where `is_strict` is False, a dot product may be zero, and the vector is extended by 0 (Motzkin).
    """
    extended_vectors = [
        (*v, int(flag)) for v, flag in zip(vectors, is_strict or [True] * len(vectors), strict=True)
    ]
    size = len(vectors[0]) + 1
    columns = fmpz_mat(extended_vectors)
    # The inverse of the basis, times `divisor`. Its last column holds the values of the basic variables.
    inverse = fmpz_mat([[int(i == j) for j in range(size)] for i in range(size)])
    divisor = 1
    basic_variables: list[int | None] = [None] * size
    while True:
        duals = fmpz_mat([[int(variable is None) for variable in basic_variables]]) * inverse
        if not duals[0, size - 1]:
            support = [v for i, v in enumerate(basic_variables) if v is not None and inverse[i, size - 1]]
            return FarkasResult(None, support)
        reduced_costs = (columns * duals.transpose()).entries()
        entering_column = max(range(len(reduced_costs)), key=reduced_costs.__getitem__)
        if reduced_costs[entering_column] <= 0:
            return FarkasResult(to_primitive([-int(dual) for dual in duals.entries()[:-1]]), [])
        column = inverse * fmpz_mat([[x] for x in extended_vectors[entering_column]])
        rows = [i for i in range(size) if column[i, 0] > 0]
        for k in reversed(range(size)):
            if len(rows) > 1:
                ratios = [fmpq(inverse[i, k], column[i, 0]) for i in rows]
                min_ratio = min(ratios)
                rows = [i for i, ratio in zip(rows, ratios, strict=True) if ratio == min_ratio]
        row, pivot = rows[0], column[rows[0], 0]
        column[row, 0] = pivot - divisor  # This leaves the pivot row unchanged.
        inverse = (inverse * pivot - column * fmpz_mat([[inverse[row, k] for k in range(size)]])) / divisor
        divisor, basic_variables[row] = pivot, entering_column


def solve_float_lp(vectors: list[Vector]) -> FarkasResult:
    """Propose both weights and a support from the maximum-margin LP in floats. The caller verifies them."""
    scales = [1 << max(map(abs, column)).bit_length() for column in zip(*vectors, strict=True)]
    dtype = float if max(scales, default=1) < 2**1000 else object
    matrix = (np.array(vectors, dtype) / np.array(scales, dtype)).astype(float)
    matrix /= np.abs(matrix).max(axis=1, keepdims=True, initial=1e-300)
    count, width = matrix.shape
    # Constraint generation: most rows are slack, so add a row only when it is violated.
    active_rows = np.arange(0, count, max(1, count // (4 * width)))
    while True:
        constraints = (
            np.hstack([-matrix[active_rows], np.ones((len(active_rows), 1))]),
            np.zeros(len(active_rows)),
        )
        result = linprog([0] * width + [-1], *constraints, bounds=[(-1, 1)] * width + [(None, 1)])
        if not result.success:
            return FarkasResult(None, [])
        weights, margin = result.x[:-1], result.x[-1]
        margins = matrix @ weights
        violated_rows = np.setdiff1d(np.flatnonzero(margins < margin / 2), active_rows)
        if margin < 1e-12 or not len(violated_rows):
            break
        active_rows = np.union1d(active_rows, violated_rows[np.argsort(margins[violated_rows])[: 4 * width]])
    max_scale = max(scales)
    scaled_weights = [int(w * 2**53) * (max_scale // scale) for w, scale in zip(weights, scales, strict=True)]
    return FarkasResult(tuple(scaled_weights), active_rows[np.abs(result.ineqlin.marginals) > 1e-13].tolist())

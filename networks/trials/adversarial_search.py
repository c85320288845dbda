"""The search for consistent weights with a large true error.

The version space is the cone `rows @ w > 0`, where a row is an example's features times its label.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from networks.validation import Floats
lazy from networks.trials.kernels.halfplanes import ARC_STEPS, find_critical_lines, find_hull_vertices
lazy from networks.trials.kernels.vertices import find_distant_vertices

# Candidates move toward the target by this fraction, so that no example lies on a boundary.
EXACT_SHRINKAGE, SEARCH_SHRINKAGE = 1e-9, 1e-4
SEARCH_RADIUS = 1000.0
# A smaller error count is too noisy to rank candidates.
MIN_ERROR_COUNT = 40
type Indices = NDArray[np.intp]


def _normalize_rows(rows: Floats) -> Floats:
    return np.asarray(rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-300))


def find_extreme_halfplanes(X: Floats, signs: Floats, target: Floats, bias: bool) -> Floats:
    """Return rows (b, w1, w2) that include the consistent halfplane of largest error on Gaussian inputs."""
    X, pivots = np.ascontiguousarray(X), np.zeros((1, 2))
    constants = [(sign, 0.0, 0.0) for sign in (1.0, -1.0) if bias and (signs == sign).all()]
    if bias:
        hulls = np.empty(2 * len(X), np.intp)
        vertices = list(set(hulls[: find_hull_vertices(X, signs, X[:, 0].argsort(), hulls)].tolist()))
        pivots, signs = X[vertices], signs[vertices]
    lines = np.empty((len(pivots) * (2 + ARC_STEPS), 3))
    count = find_critical_lines(pivots if bias else X, signs, pivots, target, lines)
    candidates: Floats = np.vstack([lines[:count], target, *constants])
    candidates += EXACT_SHRINKAGE * target / np.abs(target).max()
    return candidates


def find_distant_weights(rows: Floats, target: Floats, pool: Floats, rng: Generator) -> Floats:
    """Return `target` and vertices of the cone that are far from it. The features should be whitened.

    Distance is measured on the points of `pool` that lie near the target's boundary, where errors arise.
    """
    size = len(target)
    target = target / np.sqrt(target @ target)
    rows, pool = _normalize_rows(rows), _normalize_rows(pool)
    candidates = [target[None]]
    if size > 1:
        boundary_points = pool[_select_smallest_indices(np.abs(pool @ target), max(4 * size, len(pool) // 8))]
        tangents = _compute_orthogonal_complement(target)
        nearest_rows = rows[_select_smallest_indices(rows @ target, max(200, 8 * size))]
        objectives = rng.standard_normal((min(8, max(1, 120 // size)), size - 1))
        projected_points, rates = boundary_points @ tangents, nearest_rows @ tangents
        vertices = _find_vertices(
            rates, nearest_rows @ target, projected_points.T @ projected_points, objectives, 4
        )
        candidates.append(target + vertices @ tangents.T)
    if len(rows) < 4 * size + 8:
        # With few examples, the cone may contain weights at an obtuse angle to the target.
        opposite_vertices = _find_vertices(rows, rows @ target, np.eye(size), -target[None], 1)
        candidates.append(target + opposite_vertices[np.abs(target + opposite_vertices).max(axis=1) > 1])
    steps = np.concatenate(candidates) - target
    overshoot = (-(steps @ rows.T) / (rows @ target).clip(1e-100)).max(axis=1, initial=1)
    return np.asarray(target + steps * ((1 - SEARCH_SHRINKAGE) / overshoot)[:, None])


def select_worst_candidate(scores: Floats, target: Floats, *, is_discrete: bool) -> int:
    """Return the index of the row of `scores` that most often differs in sign from `target`.

    A column is a point. If all error counts are small, rows are ranked by a low quantile of scores/target.
    """
    error_counts = ((scores >= 0) != (target >= 0)).sum(axis=1)
    if error_counts.max() >= (1 if is_discrete else MIN_ERROR_COUNT):
        return int(error_counts.argmax())
    ratios = np.sort(scores / np.where(target == 0, 1, target), axis=1)
    return int((ratios[:, MIN_ERROR_COUNT] / ratios[:, len(target) // 2].clip(1e-100)).argmin())


def find_weights_with_zero(rows: Floats, start: Floats, indices: Indices) -> tuple[Indices, Floats]:
    """Return the `indices` at which a vector in the cone is 0, and those vectors. `start` is in the cone."""
    rows, start = _normalize_rows(rows), start / np.sqrt(start @ start)
    # The cone lies on one side of the rows' sum, so a hyperplane orthogonal to that meets every ray.
    tangents = _compute_orthogonal_complement(_normalize_rows(rows.sum(axis=0, keepdims=True))[0])
    objectives = -np.sign(start[indices, None]) * tangents[indices]
    steps = _find_vertices(rows @ tangents, rows @ start, np.eye(len(start) - 1), objectives, 1) @ tangents.T
    changes = steps[np.arange(len(indices)), indices]
    is_crossed = (start[indices] + changes) * start[indices] < 0
    indices = indices[is_crossed]
    candidates = start - steps[is_crossed] * (start[indices] / changes[is_crossed])[:, None]
    candidates[np.arange(len(indices)), indices] = 0
    return indices, candidates


def _select_smallest_indices(values: Floats, count: int) -> slice | Indices:
    return slice(None) if len(values) <= count else values.argpartition(count)[:count]


def _compute_orthogonal_complement(unit: Floats) -> Floats:
    """Return orthonormal columns that are orthogonal to `unit`, by a Householder reflection."""
    reflector = unit.copy()
    reflector[0] += 1 if unit[0] >= 0 else -1
    return np.asarray(np.eye(len(unit))[:, 1:] - np.outer(reflector, reflector[1:] / abs(reflector[0])))


def _find_vertices(
    rates: Floats, slacks: Floats, metric: Floats, objectives: Floats, iterations: int
) -> Floats:
    size = len(metric)
    tableau = np.empty((size + 1, 2 * size + len(slacks)))
    tableau[:size, :size] = np.eye(size)
    tableau[:size, size : 2 * size] = -tableau[:size, :size]
    tableau[:size, 2 * size :] = rates.T
    tableau[size, : 2 * size], tableau[size, 2 * size :] = SEARCH_RADIUS, slacks
    find_distant_vertices(tableau, metric, objectives, iterations, SEARCH_RADIUS, np.ones(size))
    return objectives

"""Least squares, and the linear algebra that the other trainers share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg.lapack import dpocon, dpotrf, dpotrs

from networks.validation import Floats

# The normal equations square the condition number. Below this limit, iterative refinement converges.
MAX_GRAM_CONDITION = 1e11


class TrainingResult(NamedTuple):
    weights: Floats
    converged: bool = True


def compute_column_scales(P: Floats) -> Floats:
    """Return the maximum absolute value of each column, or 1 for a zero column."""
    scales = np.maximum(P.max(axis=0), -P.min(axis=0))
    return np.where(scales > 0, scales, 1)


def standardize_features(P: Floats, bias: bool) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Return standardized features with the same span, and a function that unscales their weights."""
    scales = compute_column_scales(P)
    scaled_features = P / scales
    means = scaled_features.mean(axis=0) * bias
    means[: int(bias)] = 0
    scaled_features -= means
    deviations = np.sqrt(np.einsum("ij,ij->j", scaled_features, scaled_features) / len(P))
    deviations[deviations < 1e-13] = 1
    scaled_features *= 1 / deviations
    scaled_features = np.ascontiguousarray(scaled_features)

    def unscale_weights(weights: Floats) -> Floats:
        weights = weights / deviations
        weights[0] -= weights @ means
        return np.asarray(weights / scales)

    return scaled_features, unscale_weights


def orthonormalize_columns(P: Floats) -> tuple[Floats, Floats]:
    """Return U, with orthonormal columns that span those of `P`, and T such that P T = U."""
    scales = compute_column_scales(P)
    U, singular_values, Vt = np.linalg.svd(P / scales, full_matrices=False)
    is_retained = singular_values > singular_values[0] * max(P.shape) * np.finfo(float).eps
    return U[:, is_retained], Vt[is_retained].T / singular_values[is_retained] / scales[:, None]


def solve_least_squares(P: Floats, targets: Floats, bias: bool, *, ridge: float = 0) -> TrainingResult:
    """Minimize ‖Pw − targets‖² + ridge·‖w‖², with the bias unpenalized. Ties go to minimum norm."""
    penalties = np.full(P.shape[1], float(ridge))
    penalties[: int(bias)] = 0
    weights = _solve_normal_equations(P, targets, penalties)
    if weights is None:
        if ridge:
            P, targets = np.vstack([P, np.diag(np.sqrt(penalties))]), np.append(targets, 0 * penalties)
        weights = _solve_minimum_norm(P, targets)
    return TrainingResult(weights)


def _solve_minimum_norm(P: Floats, targets: Floats) -> Floats:
    """Solve least squares, with the rank estimated on scaled columns to retain small features."""
    scales = compute_column_scales(P)
    weights, _, rank, _ = np.linalg.lstsq(P / scales, targets)
    if rank < P.shape[1]:
        minimum_norm_weights, _, unscaled_rank, _ = np.linalg.lstsq(P, targets)
        if unscaled_rank == rank:
            return np.asarray(minimum_norm_weights)
    return np.asarray(weights / scales)


def _solve_normal_equations(P: Floats, targets: Floats, penalties: Floats) -> Floats | None:
    if len(P) < P.shape[1]:
        return None
    with np.errstate(all="ignore"):
        gram = P.T @ P + np.diag(penalties)
        norms = np.sqrt(gram.diagonal())
        gram /= np.outer(norms, norms)
    if not np.isfinite(gram).all():
        return None
    factor, lapack_status = dpotrf(gram)
    if lapack_status or dpocon(factor, np.abs(gram).sum(axis=0).max())[0] * MAX_GRAM_CONDITION < 1:
        return None
    weights, residuals = np.zeros(len(gram)), targets
    for _ in range(3):
        weights += dpotrs(factor, (residuals @ P - penalties * weights) / norms)[0] / norms
        residuals = targets - P @ weights
    return weights

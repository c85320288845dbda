"""Φ-nets whose basis depends on the training inputs. Bounds for a fixed basis do not apply to them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.linalg.blas import get_blas_funcs
lazy from scipy.linalg.lapack import dgesv, dposv, spotrf, spotrs

from networks.bases import Basis, Functions, Polynomial, Radial
from networks.bases.radial import Kernel
from networks.errors import NetworkError
from networks.phi.least_squares import orthonormalize_columns
from networks.phi.net import Output, PhiNet
from networks.phi.training import TrainingMethod, encode_targets, train_phi_net
from networks.validation import (
    Floats,
    MatrixLike,
    NumberLike,
    Seed,
    VectorLike,
    find_first_equal_rows,
    to_float_matrix,
    validate_float,
)

MAX_CENTRES = 15_000
MIN_SINGLE_PRECISION_SIZE = 500
# These are conditionally negative definite, so the Green's function is minus the kernel.
_NEGATED_KERNELS = ("linear", "multiquadric")
_MIN_DEGREES = {"linear": 0, "multiquadric": 0, "cubic": 1, "thin_plate": 1}


def moody_darken(
    X: MatrixLike,
    y: ArrayLike,
    centres: int,
    *,
    neighbours: int = 2,
    method: TrainingMethod = "lms",
    output: Output = "threshold",
    seed: Seed = 0,
    exact: bool = False,
    **options: object,
) -> PhiNet:
    """Train Moody and Darken's hybrid network: Gaussians at k-means centres, then the weights.

    Parameters
    ----------
    X, y
        Training inputs and targets.
    centres
        Number of centres.
    neighbours
        Number of nearest centres that determine each width.
    seed
        Seed for k-means.
    method, output, exact, **options
        Passed to `train_phi_net`.

    Returns
    -------
    PhiNet
        The trained network. Its basis is marked as fitted.

    Examples
    --------
    >>> from networks import moody_darken
    >>> moody_darken([0, 1, 9, 10], [0, 0, 1, 1], centres=2).predict([0.5, 9.5])
    array([0, 1])
    """
    X = to_float_matrix(X)
    basis = Radial.k_means("gaussian", X, centres, neighbours=neighbours, seed=seed)
    return train_phi_net(X, y, basis, method, output=output, exact=exact, **options)


def regularization_net(
    X: MatrixLike,
    y: ArrayLike,
    kernel: Kernel | Callable[[Floats, Floats], float] = "thin_plate",
    smoothing: NumberLike = 0,
    *,
    width: VectorLike = 1,
    degree: int | None = None,
    output: Output = "real",
) -> PhiNet:
    """Train Poggio and Girosi's network, which solves (G + smoothing·I)w = y.

    Parameters
    ----------
    X, y
        Training inputs and targets. Each distinct input is a centre.
    kernel
        The Green's function G: the name of a `Radial` kernel, or a callable G(x, centre).
    smoothing
        The regularization parameter. With 0 the network interpolates.
    width
        Width of a named kernel.
    degree
        Degree of a polynomial part, to which the weights are orthogonal. The default is the minimum that
        makes the solution unique (Holden 2.33, 2.41).
    output
        "real" or "threshold".

    Returns
    -------
    PhiNet
        The trained network. Its basis is marked as fitted.

    Raises
    ------
    NetworkError
        If the kernel matrix is numerically singular.

    Examples
    --------
    >>> from networks import regularization_net
    >>> regularization_net([0, 1, 2], [1, 3, 2], "linear").predict([0.5]).round(6)
    array([2.])
    """
    X = to_float_matrix(X)
    targets, classes = encode_targets(y, len(X), output)
    penalty = validate_float(smoothing, "smoothing", allow_zero=True)
    # Duplicate inputs are equivalent to one example with their mean target, weighted by their count.
    groups = np.array(find_first_equal_rows(X))
    first_indices = np.flatnonzero(counts := np.bincount(groups))
    centres, counts = X[first_indices], counts[first_indices]
    means = np.bincount(groups, targets)[first_indices] / counts
    if len(centres) > MAX_CENTRES:
        raise NetworkError(f"there are over {MAX_CENTRES:,} inputs: use fewer centres, with Radial.at_inputs")
    basis: Basis
    if callable(kernel):
        basis = Functions([partial(_evaluate_kernel, kernel, c) for c in centres], bias=False, fitted=True)
        G = basis.features(centres)
    else:
        basis = Radial(kernel, centres, width, bias=False, fitted=True)
        G = basis.compute_kernel_matrix()
        degree = _MIN_DEGREES.get(kernel) if degree is None else degree
        penalty *= -1 if kernel in _NEGATED_KERNELS else 1
    np.fill_diagonal(G, G.diagonal() + penalty / counts)
    monomials = np.empty((len(G), 0)) if degree is None else Polynomial(degree).features(centres)
    weights, polynomial = _solve_kernel_system(G, monomials, means, bool(penalty))
    if degree is not None:
        basis, weights = basis + Polynomial(degree), np.concatenate([polynomial[:1], weights, polynomial[1:]])
    net = PhiNet(basis, X.shape[1], weights, output=output, classes=classes)
    net.method = "regularization"
    return net


def _evaluate_kernel(kernel: Callable[[Floats, Floats], float], centre: Floats, point: Floats) -> float:
    return kernel(point, centre)


def _solve_kernel_system(
    G: Floats, monomials: Floats, targets: Floats, is_smoothed: bool
) -> tuple[Floats, Floats]:
    """Solve G·weights + monomials·coefficients = targets, with the weights orthogonal to `monomials`."""
    U, transform = (
        orthonormalize_columns(monomials) if monomials.size else (np.zeros((len(G), 1)), np.empty((0, 1)))
    )
    rhs = targets - U @ (targets @ U)
    # (I − UUᵀ)G(I − UUᵀ) + c·UUᵀ, which is definite for the named kernels if c has the sign of their form.
    GU, UG = G @ U, U.T @ G
    sign = -1.0 if rhs @ G @ rhs < 0 else 1.0
    inner_matrix = UG @ U + sign * (np.abs(G[0]).max() or 1) * np.eye(U.shape[1])
    left_factor, right_factor = np.hstack([U, GU - U @ inner_matrix]), np.vstack([UG, U.T])
    target_scale = np.abs(targets).max()

    def build_system(precision: type) -> Any:
        """Return the transpose of the projected system matrix, for LAPACK's column-major order."""
        gemm = get_blas_funcs("gemm", dtype=precision)
        return gemm(-sign, right_factor.T, left_factor.T, sign, G.T.astype(precision), overwrite_c=True)

    def split_residuals(weights: Floats) -> tuple[Floats, Floats]:
        residuals = targets - G @ weights
        projection = residuals @ U
        return residuals - U @ projection, transform @ projection

    if is_smoothed and len(G) >= MIN_SINGLE_PRECISION_SIZE:
        # A single-precision factorization is twice as fast. Iterative refinement restores the accuracy.
        with np.errstate(all="ignore"):
            factor, lapack_status = spotrf(
                build_system(np.float32), lower=True, clean=False, overwrite_a=True
            )
            weights, residuals, previous_error = np.zeros(len(G)), rhs, target_scale
            while not lapack_status:
                weights += spotrs(factor, sign * residuals, lower=True)[0]
                weights -= U @ (weights @ U)
                residuals, coefficients = split_residuals(weights)
                if (error := np.abs(residuals).max()) <= 1e-11 * target_scale:
                    return weights, coefficients
                lapack_status, previous_error = not error < previous_error / 10, error
    for solver in dposv, dgesv:
        system = build_system(np.float64)
        *_, weights, lapack_status = solver(
            system if solver is dposv else system.T, sign * rhs, overwrite_a=True
        )
        residuals, coefficients = split_residuals(weights)
        if not lapack_status and np.abs(residuals).max() <= 1e-6 * target_scale:
            return weights, coefficients
    raise NetworkError(
        "the kernel matrix is singular to working precision: increase smoothing or reduce width"
    )

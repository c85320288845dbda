"""The self-structuring problem (Holden, definition 6.3), with columns and target scaled to unit norm.

By Theorem 6.12, a network's error is the least-squares error plus the squared distance from its outputs to
the least-squares outputs. A set of columns of P is feasible if it reaches a ball around those outputs, and
the goal is a feasible set of minimum size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import NDArray
lazy from scipy.linalg import lstsq, qr_multiply
lazy from scipy.linalg.lapack import dtrtri
lazy from scipy.optimize import lsq_linear

from networks.errors import NetworkError
from networks.structuring.exact import remove_parallel_columns
from networks.validation import Floats

EPS = float(np.finfo(np.float64).eps)
type Indices = NDArray[np.intp]


def compute_norm(vector: Floats) -> float:
    return sqrt(vector @ vector)


def compute_squared_norms(columns: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->j", columns, columns)
    return norms


def normalize_columns(matrix: Floats) -> tuple[Floats, Floats]:
    """Return the columns scaled to unit norm, and their scale factors. Zero columns are unchanged."""
    # Scale by powers of two first, which is exact, so that no square overflows.
    exponents = np.frexp(np.abs(matrix).max(axis=0))[1]
    scaled_columns = np.ldexp(matrix, -exponents, order="F")
    norms = np.sqrt(compute_squared_norms(scaled_columns))
    norms[norms == 0] = 1
    scaled_columns /= norms
    with np.errstate(over="ignore"):
        scales = np.ldexp(norms, exponents)
    if not np.isfinite(scales).all():
        raise NetworkError("the data overflow float64: rescale them")
    return scaled_columns, scales


def compute_pivoted_qr(columns: Floats, target: Floats) -> tuple[Floats, Floats, Indices, int]:
    """Return the unit `columns` and `target` in an orthonormal basis, the pivots, and the rank."""
    # Break ties in favour of earlier columns. Otherwise rounding, and so the input scale, would decide.
    tie_breakers = 1 - np.linspace(0, 1e-4, columns.shape[1])
    rotated_target, R, pivots = qr_multiply(columns * tie_breakers, target, pivoting=True, overwrite_a=True)
    rank = np.count_nonzero(np.abs(R.diagonal()) > max(columns.shape) * EPS)
    return R[:, np.argsort(pivots)] / tie_breakers, rotated_target, pivots, int(rank)


def _solve_least_squares(columns: Floats, target: Floats) -> Floats:
    """Return the least-squares weights, of minimum norm if the columns are dependent."""
    if not columns.size:
        return np.zeros(columns.shape[1])
    weights: Floats = lstsq(columns, target, cond=4 * EPS, lapack_driver="gelsy", check_finite=False)[0]
    return weights


@dataclass(frozen=True)
class Fit:
    """Weights for the unit columns in `support`, and the distance of their outputs from the target."""

    support: list[int]
    weights: Floats
    distance: float

    def __len__(self) -> int:
        return len(self.support)


class StructuringProblem:
    """Find a small set of unit `columns`, including `protected`, with a span within `radius` of `target`.

    `reduced_columns` and `reduced_target` are the same vectors in an orthonormal basis of dimension at most
    W.
    """

    def __init__(
        self,
        features: Floats,
        y: Floats,
        *,
        tolerance: float,
        budget: float = 0,
        cap: float | None = None,
        protected: Sequence[int] = (),
    ) -> None:
        self.features, self.cap, self.protected = features, cap, list(protected)
        self.columns, self.scales = normalize_columns(features)
        outputs, (self.y_scale,) = normalize_columns(y[:, None])
        self.reduced_columns, self.reduced_target, pivots, self.rank = compute_pivoted_qr(
            self.columns, outputs[:, 0]
        )
        self.reduced_target[self.rank :] = 0
        self.pivots: list[int] = pivots.tolist()

        self.full_fit = self.fit_uncapped_weights(self.pivots[: self.rank])
        self.target = self.columns[:, self.full_fit.support] @ self.full_fit.weights
        self.min_distance = compute_norm(self.target - outputs[:, 0])
        # The radius is at least the rounding error of the unpruned fit.
        slack = max(tolerance, 2 * self.full_fit.distance, self._estimate_target_error())
        # The target has norm at most 1, so any larger radius makes the empty set feasible.
        self.radius = min(slack + sqrt(budget) / float(self.y_scale), 2)

    def _estimate_target_error(self) -> float:
        """Estimate the rounding error of the target, from large weights and perturbation of the span."""
        if not self.rank:
            return 0
        inverse = dtrtri(self.reduced_columns[: self.rank, self.full_fit.support])[0]
        return EPS * float(
            np.abs(self.full_fit.weights).sum() + 2 * self.min_distance * np.linalg.norm(inverse)
        )

    @cached_property
    def caps(self) -> Floats | None:
        """The cap on each weight, in the scale of the unit columns."""
        if self.cap is None:
            return None
        with np.errstate(over="ignore"):
            caps: Floats = np.clip(self.cap * (self.scales / self.y_scale), 1e-150, 1e150)
        return caps

    @cached_property
    def candidates(self) -> list[int]:
        """The nonzero columns. Without a cap, only the first of each set of parallel columns."""
        nonzero_counts = np.count_nonzero(self.features, axis=0).tolist()
        order = [j for j in self.prepend_protected_columns(range(len(nonzero_counts))) if nonzero_counts[j]]
        return order if self.cap is not None else remove_parallel_columns(self.features, self.columns, order)

    def prepend_protected_columns(self, support: Sequence[int]) -> list[int]:
        return list(dict.fromkeys([*self.protected, *support]))

    def fit_uncapped_weights(self, support: Sequence[int]) -> Fit:
        """Return the least-squares fit on `support`, ignoring the cap."""
        columns = self.reduced_columns[:, support]
        weights = _solve_least_squares(columns, self.reduced_target)
        return Fit(list(support), weights, compute_norm(columns @ weights - self.reduced_target))

    def fit(self, support: Sequence[int]) -> Fit:
        """Return the least-squares fit on `support`, subject to the cap."""
        fit = self.fit_uncapped_weights(support)
        if self.caps is None or (np.abs(fit.weights) <= self.caps[fit.support]).all():
            return fit
        columns, caps = self.reduced_columns[:, support], self.caps[fit.support]
        solution = lsq_linear(
            columns, self.reduced_target, (-caps, caps), "bvls", tol=1e-15, max_iter=10 * len(caps)
        )
        weights = np.clip(solution.x, -caps, caps)
        return Fit(fit.support, weights, compute_norm(columns @ weights - self.reduced_target))

    def is_feasible(self, fit: Fit) -> bool:
        return fit.distance <= self.radius

    def solve(self, support: Sequence[int]) -> Fit | None:
        """Return a feasible fit on `support` that satisfies the cap, or None if none is found."""
        fit = self.fit_uncapped_weights(support)
        if self.cap is not None and self.is_feasible(fit):
            fit = self.fit(support)
        return fit if self.is_feasible(fit) else None

    def unscale_weights(self, fit: Fit) -> Floats:
        """Return all W weights, in the units of the data."""
        weights = np.zeros(len(self.scales))
        with np.errstate(over="ignore", invalid="ignore"):
            weights[fit.support] = fit.weights * (self.y_scale / self.scales[fit.support])
        if not np.isfinite(weights).all() or np.count_nonzero(weights) < np.count_nonzero(fit.weights):
            raise NetworkError("a weight is beyond the range of floats: rescale the inputs or the outputs")
        return weights if self.cap is None else np.clip(weights, -self.cap, self.cap)

"""The base class of bases that have one function per centre."""

from copy import copy
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial.distance import cdist

from networks.bases.base import Basis
from networks.errors import NetworkError
from networks.validation import ExactRows, Floats, MatrixLike, Points, find_first_equal_rows


class CenterBasedBasis(Basis):
    """A basis with one function per centre.

    `fitted` declares whether the centres depend on the training data. If it is None, `mark_if_fitted` marks
    the basis as fitted when a centre is a training input or a centroid of the training inputs.
    """

    def __init__(self, centres: MatrixLike, name: str, bias: bool, fitted: bool | None) -> None:
        self._centres = Points(centres, name)
        if not self.centres.size:
            raise NetworkError(f"{name} must contain at least one point")
        self.inputs = self.centres.shape[1]
        self.bias = bool(bias)
        self.fitted = bool(fitted)
        self._fitted_is_declared = fitted is not None

    @property
    def centres(self) -> Floats:
        return self._centres.floats

    @property
    def exact_centres(self) -> ExactRows:
        return self._centres.get_exact_rows()

    @property
    def has_identical_kernels(self) -> bool:
        """Whether all centres have the same function, so that their order is irrelevant."""
        return True

    def mark_if_fitted(self, X: Floats) -> Basis:
        self.size(X.shape[1])  # validates the number of inputs
        if self._fitted_is_declared or not len(X):
            return self
        # Compare in single precision, to also detect inputs that were converted to float32.
        with np.errstate(all="ignore"):
            has_input = _find_matching_rows(self.centres.astype(np.float32), X.astype(np.float32)).any()
            if not has_input and not _are_centroids(self.centres, X):
                return self
        marked_basis = copy(self)
        marked_basis.fitted = True
        among_inputs = _find_matching_rows(self.centres, X).all()
        marked_basis.chosen_centres = (
            len(self.centres) if among_inputs and self.has_identical_kernels else None
        )
        return marked_basis

    def _count_features(self, inputs: int) -> int:
        return len(self.centres)

    def _compute_offsets(self, point: list[Fraction], centre: int) -> list[Fraction]:
        return [abs(x - y) for x, y in zip(point, self._centres.get_exact_row(centre), strict=True)]


def _find_matching_rows(centres: NDArray[Any], X: NDArray[Any]) -> NDArray[np.bool_]:
    candidates = X[np.isin(X[:, 0], centres[:, 0])]
    return np.array(find_first_equal_rows(np.vstack([candidates, centres]))[len(candidates) :]) < len(
        candidates
    )


def _are_centroids(centres: Floats, X: Floats) -> bool:
    """Return whether the centres are approximately a fixed point of k-means on `X`.

    For centres that are independent of `X`, n·‖mean − centre‖² of a Voronoi cell with n points is at least
    the cell's variance in expectation. After k-means it is zero, up to the stopping tolerance. The limit 3e-4
    is three times scikit-learn's default tolerance, since the next step can exceed the last one.
    """
    cells = cdist(X, centres, "sqeuclidean").argmin(axis=1)
    offsets, counts = X - centres[cells], np.bincount(cells)
    squared_sums = sum(np.bincount(cells, column) ** 2 for column in offsets.T)
    ratios = (squared_sums / np.bincount(cells, np.einsum("ij,ij->i", offsets, offsets)))[counts > 1]
    if not ratios.size:
        return False
    has_converged = counts.all() and np.sum(squared_sums / counts**2) <= 3e-4 * X.var(axis=0).mean()
    return bool(has_converged or ratios.min() < 1e-9 or (ratios.size > 2 and np.median(ratios) < 0.03))

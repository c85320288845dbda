"""Indicators of local regions: the modified Kanerva model and the CMAC (Holden 2.5.5, 2.5.6).

Membership is decided in rational arithmetic for points within rounding error of a boundary.
"""

from copy import copy
from fractions import Fraction
from itertools import product
from math import floor, inf
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial.distance import cdist

from networks.bases.base import MAX_EXACT_CELLS, Basis, validate_random_shape
from networks.bases.center_based import CenterBasedBasis
from networks.errors import NetworkError
from networks.validation import (
    ExactRows,
    Floats,
    MatrixLike,
    NumberLike,
    Points,
    Seed,
    VectorLike,
    create_rng,
    is_sign_uncertain,
    to_exact_number,
    to_sequence,
    validate_integer,
    validate_positive_number,
    validate_scale,
)

MAX_NORM = 16


class Kanerva(CenterBasedBasis):
    """Indicators of open balls in the p-norm.

    Parameters
    ----------
    locations
        Centres of the balls, one per row.
    radius, p
        The common radius, and the norm: an integer from 1 to 16, or `math.inf`.
    bias
        Whether to include the constant feature.
    fitted
        Whether the basis depends on the training data. If None, training checks the locations.

    Examples
    --------
    >>> from networks import Kanerva
    >>> Kanerva([0, 1], radius=0.5, bias=False).features([0.2, 0.5]).tolist()
    [[1.0, 0.0], [0.0, 0.0]]
    """

    _undeclared_box: Floats | None = None

    def __init__(
        self,
        locations: MatrixLike,
        radius: NumberLike,
        p: float = inf,
        *,
        bias: bool = True,
        fitted: bool | None = None,
    ) -> None:
        super().__init__(locations, "locations", bias, fitted)
        self.radius = validate_scale(radius, "radius")
        self.p = _validate_norm(p)

    @classmethod
    def random(
        cls,
        low: VectorLike,
        high: VectorLike,
        count: int,
        *,
        active: NumberLike = 0.1,
        p: float = inf,
        seed: Seed = 0,
        bias: bool = True,
        fitted: bool | None = None,
    ) -> Kanerva:
        """Sample `count` locations uniformly from the box with corners `low` and `high`.

        The radius is set so that on average the fraction `active` of the balls contains a point of the box.
        If `fitted` is None, training checks whether the box is derived from its inputs.
        """
        lower, upper = np.array(_validate_box(low, high), dtype=float)
        active_fraction = validate_positive_number(active, "active")
        if active_fraction >= 1:
            raise NetworkError(f"active is a fraction, and must be below 1, not {active}")
        rng = create_rng(seed)
        locations = rng.uniform(lower, upper, validate_random_shape(count, len(upper)))
        probes = rng.uniform(lower, upper, (500, len(upper)))
        radius = np.quantile(
            _compute_distances(locations[:1000], probes, _validate_norm(p)), float(active_fraction)
        )
        basis = cls(locations, radius, p, bias=bias, fitted=bool(fitted))
        basis._undeclared_box = np.array([lower, upper]) if fitted is None else None
        return basis

    def mark_if_fitted(self, X: Floats) -> Basis:
        return _mark_fitted_box(super().mark_if_fitted(X), self._undeclared_box, X)

    def _build_names(self, variables: list[str]) -> list[str]:
        return [f"near{i + 1}" for i in range(len(self.centres))]

    def _contains_point(self, point: list[Fraction], location: int) -> bool:
        offsets = self._compute_offsets(point, location)
        if self.p == inf:
            return max(offsets) < self.radius
        return sum(offset ** int(self.p) for offset in offsets) < self.radius ** int(self.p)

    def _fill_features(self, X: Floats, out: Floats) -> None:
        radius, points = float(self.radius), Points(X)
        differences = _compute_distances(self.centres / radius, X / radius, self.p).T - 1
        out[:] = differences < 0
        magnitudes = (
            1 + (np.abs(X).sum(axis=1, keepdims=True) + np.abs(self.centres).sum(axis=1).max()) / radius
        )
        for row, location in np.argwhere(is_sign_uncertain(differences, magnitudes, X.shape[1])).tolist():
            out[row, location] = self._contains_point(points.get_exact_row(row), location)

    def _compute_exact(self, points: ExactRows) -> ExactRows:
        return [
            [Fraction(self._contains_point(point, i)) for i in range(len(self.centres))] for point in points
        ]

    def _format_arguments(self) -> list[str]:
        return [f"{len(self.centres)} locations", f"radius={float(self.radius):g}", f"p={self.p}"]


class CMAC(Basis):
    """Albus's overlapping grids. Exactly one cell of each grid contains any point.

    Parameters
    ----------
    low, high
        Opposite corners of the box that the grids cover. The outer cells are unbounded.
    tiles
        Number of cells per axis in the first grid.
    tilings
        Number of grids. Each is shifted along the diagonal by 1/`tilings` of a cell from the previous one, so
        all but the first have one more cell per axis.
    bias
        Whether to include the constant feature.
    fitted
        Whether the box depends on the training data. If None, training compares it with the bounding box of
        its inputs.

    Examples
    --------
    >>> from networks import CMAC
    >>> CMAC(0, 1, tiles=2, tilings=2, bias=False).features([0.3]).tolist()
    [[1.0, 0.0, 0.0, 1.0, 0.0]]
    """

    def __init__(
        self,
        low: VectorLike,
        high: VectorLike,
        tiles: int = 4,
        tilings: int = 4,
        *,
        bias: bool = True,
        fitted: bool | None = None,
    ) -> None:
        self.low, self.high = _validate_box(low, high)
        self.tiles = validate_integer(tiles, "tiles", 1)
        self.tilings = validate_integer(tilings, "tilings", 1)
        self.inputs = len(self.low)
        self.bias, self.fitted = bool(bias), bool(fitted)
        if self._count_features(self.inputs) > MAX_EXACT_CELLS:
            raise NetworkError(f"{self!r} has over {MAX_EXACT_CELLS:,} cells: use fewer tiles or inputs")
        self._undeclared_box = np.array([self.low, self.high], float) if fitted is None else None

    def mark_if_fitted(self, X: Floats) -> Basis:
        self.size(X.shape[1])  # validates the number of inputs
        return _mark_fitted_box(self, self._undeclared_box, X)

    def _count_features(self, inputs: int) -> int:
        return int(self.tiles**inputs + (self.tilings - 1) * (self.tiles + 1) ** inputs)

    def _build_names(self, variables: list[str]) -> list[str]:
        return [
            f"grid{tiling + 1}{list(cell)}"
            for tiling in range(self.tilings)
            for cell in product(range(self.tiles + (tiling > 0)), repeat=len(variables))
        ]

    def _find_step_index(self, value: Fraction, axis: int) -> int:
        """Return the index of the interval that contains `value`, among tiles × tilings on `axis`."""
        steps = self.tiles * self.tilings
        return min(
            max(floor((value - self.low[axis]) / (self.high[axis] - self.low[axis]) * steps), 0), steps - 1
        )

    def _activate_cells(self, steps: NDArray[np.intp], out: NDArray[Any]) -> None:
        start = 0
        for tiling in range(self.tilings):
            shape = (self.tiles + (tiling > 0),) * steps.shape[1]
            cells = np.ravel_multi_index(tuple((steps.T + tiling) // self.tilings), shape)
            out[np.arange(len(steps)), start + cells] = 1
            start += int(np.prod(shape))

    def _fill_features(self, X: Floats, out: Floats) -> None:
        count = self.tiles * self.tilings
        low = np.array(self.low, dtype=float)
        density = np.array(
            [count / (upper - lower) for lower, upper in zip(self.low, self.high, strict=True)], float
        )
        coordinates = np.clip((X - low) * density, 0.5, count - 0.5)
        steps = coordinates.astype(np.intp)
        for row, axis in np.argwhere(
            is_sign_uncertain(coordinates - np.rint(coordinates), (abs(X) + abs(low)) * density, 2)
        ):
            steps[row, axis] = self._find_step_index(to_exact_number(X[row, axis]), axis)
        out[:] = 0
        self._activate_cells(steps, out)

    def _compute_exact(self, points: ExactRows) -> ExactRows:
        out = np.zeros((len(points), self._count_features(len(self.low))), dtype=int)
        self._activate_cells(
            np.array([[self._find_step_index(x, i) for i, x in enumerate(point)] for point in points]), out
        )
        values = Fraction(0), Fraction(1)
        return [[values[bit] for bit in row] for row in out.tolist()]

    def _format_arguments(self) -> list[str]:
        return [f"{self.inputs} inputs", f"tiles={self.tiles}", f"tilings={self.tilings}"]


def _validate_box(low: VectorLike, high: VectorLike) -> tuple[list[Fraction], list[Fraction]]:
    lower, upper = (
        [to_exact_number(value, name) for value in to_sequence(corner)]
        for name, corner in [("low", low), ("high", high)]
    )
    if any(abs(value) > 1e300 for value in lower + upper):
        raise NetworkError("low and high must be at most 1e300 in absolute value: rescale the inputs")
    if len(lower) != len(upper) or not upper or any(a >= b for a, b in zip(lower, upper, strict=True)):
        raise NetworkError("low and high must be opposite corners of a box, with low below high on each axis")
    return lower, upper


def _validate_norm(p: float) -> float:
    if p != inf and validate_integer(p, "p, unless it is math.inf,", 1) > MAX_NORM:
        raise NetworkError(f"p must be at most {MAX_NORM}, or math.inf, not {p}")
    return inf if p == inf else int(p)


def _compute_distances(A: Floats, B: Floats, p: float) -> Floats:
    return np.asarray(cdist(A, B, "minkowski", p=p))


def _mark_fitted_box(basis: Basis, box: Floats | None, X: Floats) -> Basis:
    """Mark a copy of `basis` as fitted if a face of `box` is a face of the bounding box of `X`."""
    if box is None or not len(X):
        return basis
    # -1, 0 and 1 bound binary and normalized inputs, so a match there is no evidence of dependence.
    matches = np.isclose(box, [X.min(axis=0), X.max(axis=0)], rtol=1e-7, atol=0) & ~np.isin(box, (-1, 0, 1))
    if matches.any():
        basis = copy(basis)
        basis.fitted = True
    return basis

"""A fixed hidden layer as a basis: Gallant and Smith's distributed method (Holden 2.5.6)."""

from fractions import Fraction
from typing import Self

import numpy as np
lazy from flint import arb

from networks.bases.base import Basis, to_ball, validate_random_shape
from networks.errors import NetworkError
from networks.validation import (
    ExactRows,
    Floats,
    MatrixLike,
    NumberLike,
    Points,
    Seed,
    create_rng,
    is_sign_uncertain,
    validate_integer,
    validate_scale,
)


class HiddenUnits(Basis):
    """A fixed hidden layer. Each row of `weights` is a unit: its bias, then one weight per input."""

    def __init__(self, weights: MatrixLike, *, bias: bool = True, fitted: bool = False) -> None:
        self._units = Points(weights, "weights")
        self.weights = self._units.floats
        if not len(self.weights) or self.weights.shape[1] < 2:
            raise NetworkError(
                "weights must have a row for each unit: its bias, then a weight for each input"
            )
        self.inputs = self.weights.shape[1] - 1
        self.bias, self.fitted = bool(bias), bool(fitted)

    @classmethod
    def random(
        cls, inputs: int, count: int, *, spread: NumberLike = 1, seed: Seed = 0, bias: bool = True
    ) -> Self:
        """Sample `count` units with standard normal weights on `inputs` inputs.

        The signed distance of each hyperplane from the origin is normal with standard deviation `spread`.
        """
        shape = validate_random_shape(count, validate_integer(inputs, "inputs", 1) + 1)
        weights = create_rng(seed).standard_normal(shape)
        weights[:, 0] *= float(validate_scale(spread, "spread")) * np.linalg.norm(weights[:, 1:], axis=1)
        return cls(weights, bias=bias)

    def _count_features(self, inputs: int) -> int:
        return len(self.weights)

    def _build_names(self, variables: list[str]) -> list[str]:
        return [f"unit{i + 1}" for i in range(len(self.weights))]

    def _compute_sums(self, X: Floats) -> Floats:
        return (self.weights[:, 1:] @ X.T + self.weights[:, :1]).T

    def _compute_exact_sum(self, point: list[Fraction], unit: int) -> Fraction:
        bias, *weights = self._units.get_exact_row(unit)
        return sum((w * x for w, x in zip(weights, point, strict=True)), bias)

    def _compute_exact_sums(self, points: ExactRows) -> ExactRows:
        return [
            [self._compute_exact_sum(point, unit) for unit in range(len(self.weights))] for point in points
        ]

    def _format_arguments(self) -> list[str]:
        return [f"{len(self.weights)} units"]


class ThresholdUnits(HiddenUnits):
    """A fixed layer of threshold units: 1 if the weighted sum is at least zero, otherwise 0.

    Parameters
    ----------
    weights
        One row per unit: its bias, then one weight per input.
    bias
        Whether to include the constant feature.
    fitted
        Whether the weights depend on the training data.

    Examples
    --------
    >>> from networks import ThresholdUnits
    >>> ThresholdUnits([[-1, 2]], bias=False).features([0, 0.5]).tolist()
    [[0.0], [1.0]]
    """

    def _fill_features(self, X: Floats, out: Floats) -> None:
        sums, points = self._compute_sums(X), Points(X)
        out[:] = sums >= 0
        magnitudes = np.abs(self.weights).sum(axis=1).max() * np.abs(X).max(axis=1, keepdims=True, initial=1)
        for row, unit in np.argwhere(is_sign_uncertain(sums, magnitudes, X.shape[1])).tolist():
            out[row, unit] = self._compute_exact_sum(points.get_exact_row(row), unit) >= 0

    def _compute_exact(self, points: ExactRows) -> ExactRows:
        return [[Fraction(total >= 0) for total in row] for row in self._compute_exact_sums(points)]


class SigmoidUnits(HiddenUnits):
    """A fixed layer of logistic units: 1/(1 + exp(−s)) of each weighted sum s.

    The parameters are those of `ThresholdUnits`.

    Examples
    --------
    >>> from networks import SigmoidUnits
    >>> SigmoidUnits([[0, 1]], bias=False).features([0]).tolist()
    [[0.5]]
    """

    def _fill_features(self, X: Floats, out: Floats) -> None:
        np.reciprocal(1 + np.exp(-self._compute_sums(X)), out=out)

    def _compute_exact(self, points: ExactRows) -> None:
        return None

    def _compute_enclosures(self, points: ExactRows) -> list[list[arb]]:
        return [
            [1 / (1 + to_ball(-total).exp()) for total in row] for row in self._compute_exact_sums(points)
        ]

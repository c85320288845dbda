"""The Φ-net: a weighted sum of basis functions, thresholded or not (Holden 2.2.1)."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.bases.base import MAX_CELLS, Basis, validate_basis
from networks.errors import NetworkError
from networks.validation import (
    Floats,
    MatrixLike,
    Points,
    count_errors,
    is_sign_uncertain,
    to_float_matrix,
    validate_choice,
    validate_integer,
)

type Output = Literal["threshold", "real"]
# Maximum number of feature values computed at once, which bounds the memory of prediction.
BLOCK_SIZE = 1_000_000


class PhiNet:
    """A weighted sum of basis functions, with an optional threshold.

    Parameters
    ----------
    basis
        The basis functions.
    inputs
        Number of inputs.
    weights
        One weight per feature. The default is all zeros.
    output
        "real" returns the sum. "threshold" returns ``classes[1]`` if the sum is at least zero, otherwise
        ``classes[0]``.
    classes
        The negative and the positive label.

    Attributes
    ----------
    method, converged
        The training method, if any, and whether it met its stopping criterion.
    exact_weights
        The exact hard-margin solution after training with ``exact=True``, otherwise None.

    Examples
    --------
    >>> from networks import Linear, PhiNet
    >>> PhiNet(Linear(), inputs=1, weights=[-1, 2]).predict([0, 1])
    array([-1,  1])
    """

    def __init__(
        self,
        basis: Basis,
        inputs: int,
        weights: MatrixLike | None = None,
        *,
        output: Output = "threshold",
        classes: Sequence[Any] | NDArray[Any] = (-1, 1),
    ) -> None:
        self.basis = validate_basis(basis)
        self.inputs = validate_integer(inputs, "inputs", 1)
        self.output = validate_output(output)
        if (size := basis.size(self.inputs)) > MAX_CELLS:
            raise NetworkError(f"a Φ-net may have up to {MAX_CELLS:,} weights, and this one has more")
        self.weights = np.zeros(size) if weights is None else to_float_matrix(weights, "weights").flatten()
        if len(self.weights) != size:
            raise NetworkError(f"{basis!r} on {inputs} inputs has {size} weights, not {len(self.weights)}")
        self.classes = np.asarray(classes)
        if self.classes.shape != (2,) or self.classes[0] == self.classes[1]:
            raise NetworkError(
                f"classes must be the negative label and the positive one, not {classes!r:.40}"
            )
        self.method: str | None = None
        self.converged = True
        self.exact_weights: list[Fraction] | None = None

    @property
    def names(self) -> list[str]:
        """The name of the feature that each weight multiplies."""
        return self.basis.names(self.inputs)

    def decision_function(self, X: MatrixLike) -> Floats:
        """Return the weighted sum for each row of `X`."""
        floats = to_float_matrix(X)
        if floats.shape[1] != self.inputs:
            raise NetworkError(
                f"the network takes rows of {self.inputs} inputs, and X has rows of {floats.shape[1]}"
            )
        block_rows = max(1, BLOCK_SIZE // max(1, len(self.weights)))
        blocks = [
            self.basis.features(floats[i : i + block_rows]) @ self.weights
            for i in range(0, len(floats), block_rows)
        ]
        return np.concatenate(blocks) if blocks else np.empty(0)

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Return the label, or the real output, for each row of `X`."""
        if self.output == "real":
            return self.decision_function(X)
        if self.exact_weights is None:
            return self.classes[(self.decision_function(X) >= 0).astype(np.intp)]
        points = Points(X)
        sums = self.decision_function(points.floats)
        magnitudes = np.abs(self.basis.features(points.floats)) @ np.abs(self.weights)
        is_positive = sums >= 0
        # The error bound is generous, because the float features have rounding errors too.
        for row in np.flatnonzero(is_sign_uncertain(sums, magnitudes, 10**6)).tolist():
            if exact_rows := self.basis.exact_features([points.get_exact_row(row)]):
                is_positive[row] = (
                    sum(w * x for w, x in zip(self.exact_weights, exact_rows[0], strict=True)) >= 0
                )
        return self.classes[is_positive.astype(np.intp)]

    def mistakes(self, X: MatrixLike, y: ArrayLike) -> int:
        """Return the number of examples that a network with a threshold output misclassifies."""
        if self.output == "real":
            raise NetworkError("a net with a real output has residuals, not mistakes: use predict")
        return count_errors(self.predict(X), y, self.classes)

    def __repr__(self) -> str:
        return (
            f"PhiNet({self.basis!r}, {self.inputs} inputs, {len(self.weights)} weights, {self.output} output)"
        )


def validate_output(output: Output) -> Output:
    return validate_choice(output, "output", get_args(Output.__value__))

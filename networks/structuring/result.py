"""The result of self-structuring."""

from dataclasses import dataclass

import numpy as np

from networks.bases import Basis
from networks.errors import NetworkError
from networks.validation import Floats, MatrixLike, to_float_matrix


@dataclass(frozen=True, eq=False, repr=False)
class StructuredNet:
    """A sparse Φ-net with a real output. Errors are sums of squares over the training examples.

    Examples
    --------
    >>> from networks import Polynomial, self_structure
    >>> net = self_structure([0, 1, 2, 3], [0, 1, 4, 9], Polynomial(3))
    >>> net.support, net.minimal, net.predict([5]).round(6)
    ((2,), True, array([25.]))
    """

    #: The basis before pruning, and the number of inputs.
    basis: Basis
    inputs: int
    #: One weight per basis function; zero for a pruned function.
    weights: Floats
    #: Indices of the retained weights. A protected weight is retained even if it is zero.
    support: tuple[int, ...]
    #: A proved lower bound on the support size, subject to the error, the cap and the protected weights.
    at_least: int
    error: float
    #: The error of the unpruned network, and the permitted excess: the budget plus a rounding tolerance.
    least_error: float
    allowance: float
    #: The numerical rank of the feature matrix P.
    rank: int
    method: str

    @property
    def nonzero(self) -> int:
        """The number of nonzero weights."""
        return int(np.count_nonzero(self.weights))

    @property
    def minimal(self) -> bool:
        """Whether the support size is proved minimal. False does not imply that it is not minimal."""
        return len(self.support) <= self.at_least

    @property
    def terms(self) -> dict[str, float]:
        """The retained weights, keyed by feature name."""
        names = self.basis.names(self.inputs)
        return {names[j]: float(self.weights[j]) for j in self.support}

    def predict(self, X: MatrixLike) -> Floats:
        """Return the real output for each row of `X`. For labels ±1, the prediction is its sign."""
        X = to_float_matrix(X)
        if X.shape[1] != self.inputs:
            raise NetworkError(f"X must have {self.inputs} columns, as in training, not {X.shape[1]}")
        return self.basis.features(X) @ self.weights

    def __repr__(self) -> str:
        status = "proved minimal" if self.minimal else f"at least {self.at_least} needed"
        return f"<StructuredNet: {len(self.support)} of {len(self.weights)} weights, {status}>"

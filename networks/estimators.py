"""Φ-nets as scikit-learn estimators. The module imports without scikit-learn; construction requires it."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.bases import KERNELS, Basis, Polynomial, Radial
from networks.bases.radial import Kernel
from networks.errors import MissingExtraError, NetworkError
from networks.phi import PhiNet, train_phi_net
from networks.phi.net import Output
from networks.phi.training import TrainingMethod, encode_targets
from networks.validation import (
    Floats,
    MatrixLike,
    VectorLike,
    find_distinct_rows,
    validate_choice,
    validate_integer,
)
lazy from networks.structuring import self_structure
lazy from networks.structuring.api import StructuringMethod

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    ClassifierMixin, RegressorMixin = type("ClassifierMixin", (), {}), type("RegressorMixin", (), {})

    class BaseEstimator:  # type: ignore[no-redef]
        def __new__(cls, *arguments: object, **options: object) -> Self:
            raise MissingExtraError(f'{cls.__name__} needs scikit-learn: pip install "pacbounds[sklearn]"')


__all__ = ["PhiNetClassifier", "PhiNetRegressor"]

_STRUCTURING_OPTIONS = ("method", "budget", "cap", "protect", "tolerance", "effort")


class _PhiNetEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        basis: Basis | Kernel | Literal["polynomial"] = "polynomial",
        *,
        degree: int | None = None,
        centres: int = 20,
        placement: Literal["k-means", "inputs"] = "k-means",
        width: VectorLike | None = None,
        method: TrainingMethod | StructuringMethod | None = None,
        self_structure: bool = False,
        options: Mapping[str, object] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.basis = basis
        self.degree = degree
        self.centres = centres
        self.placement = placement
        self.width = width
        self.method = method
        self.self_structure = self_structure
        self.options = options
        self.random_state = random_state

    def _build_basis(self, X: Floats) -> Basis:
        if isinstance(self.basis, Basis):
            basis = self.basis.mark_if_fitted(X)
            return basis if self.degree is None else basis + Polynomial(self.degree)
        if self.basis == "polynomial":
            return Polynomial(1 if self.degree is None else self.degree)
        validate_choice(self.basis, "basis", ("polynomial", *KERNELS))
        count = min(validate_integer(self.centres, "centres", 1), len(find_distinct_rows(X)))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        if validate_choice(self.placement, "placement", ("k-means", "inputs")) == "k-means":
            radial = Radial.k_means(self.basis, X, count, self.width, seed=seed)
        else:
            radial = Radial.at_inputs(
                self.basis, X, count, 1 if self.width is None else self.width, seed=seed
            )
        return radial.with_polynomial(self.degree)

    def _fit_nets(self, X: Floats, targets: list[NDArray[Any]], output: Output) -> Self:
        self.basis_ = self._build_basis(X)
        self.nets_ = [self._train_net(X, y, output) for y in targets]
        weights = np.array([net.weights for net in self.nets_])
        self.weights_ = weights[0] if len(weights) == 1 else weights
        return self

    def _train_net(self, X: Floats, y: NDArray[Any], output: Output) -> PhiNet:
        if not isinstance(self.options, Mapping | None):
            raise NetworkError(f"options must be a dict, not {self.options!r:.40}")
        options: dict[str, Any] = {} if self.method is None else {"method": self.method}
        options.update(self.options or {})
        if not self.self_structure:
            if reserved_names := options.keys() & {"X", "y", "basis", "output"}:
                raise NetworkError(f"options must not contain {min(reserved_names)!r}: the estimator sets it")
            return train_phi_net(X, y, self.basis_, output=output, **options)
        for name in options:
            validate_choice(name, "each key of options", _STRUCTURING_OPTIONS)
        targets, classes = encode_targets(y, len(X), output)
        structuring_result = self_structure(X, targets, self.basis_, **options)
        net = PhiNet(self.basis_, X.shape[1], structuring_result.weights, output=output, classes=classes)
        net.method = "self_structure"
        return net

    @property
    def net_(self) -> PhiNet:
        """The fitted network. With more than two classes, use `nets_`."""
        check_is_fitted(self)
        if len(self.nets_) > 1:
            raise AttributeError("there is a network for each class: see nets_")
        return self.nets_[0]

    def _validate_inputs(self, X: MatrixLike) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False, dtype=np.float64))


class PhiNetRegressor(RegressorMixin, _PhiNetEstimator):  # type: ignore[misc]
    """A Φ-net with a real output, as a scikit-learn regressor.

    Parameters
    ----------
    basis
        A `Basis`, "polynomial", or the name of a radial kernel whose centres are fitted to the data.
    degree
        Degree of the polynomial basis (default 1), or of a polynomial part added to another basis.
    centres, placement, width
        For a kernel: the maximum number of centres, how they are selected, and the kernel width.
    method, options
        Passed to `train_phi_net`, or to `self_structure` if that is enabled.
    self_structure
        Whether to minimize the number of nonzero weights.
    random_state
        Seed for the selection of centres.

    Attributes
    ----------
    basis_, weights_, nets_
        The fitted basis, one weight per feature, and the list of fitted networks.

    Examples
    --------
    >>> from networks import PhiNetRegressor
    >>> PhiNetRegressor(degree=2).fit([[0], [1], [2]], [0, 1, 4]).predict([[3]]).round(6)
    array([9.])
    """

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Fit the network to inputs `X` and real targets `y`, and return the estimator."""
        inputs, targets = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return self._fit_nets(inputs, [targets], "real")

    def predict(self, X: MatrixLike) -> Floats:
        """Return the real output for each row of `X`."""
        X = self._validate_inputs(X)
        return self.net_.predict(X)


class PhiNetClassifier(ClassifierMixin, _PhiNetEstimator):  # type: ignore[misc]
    """A Φ-net with a threshold output, as a scikit-learn classifier.

    The parameters are those of `PhiNetRegressor`. With more than two classes, `nets_` has a one-vs-rest
    network per class, and the class with the largest score is predicted.

    Examples
    --------
    >>> from networks import PhiNetClassifier
    >>> PhiNetClassifier(degree=2).fit([[0], [1], [2]], [0, 1, 0]).predict([[1], [5]])
    array([1, 0])
    """

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Fit the networks to inputs `X` and labels `y`, and return the estimator."""
        inputs, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) == 1:
            raise NetworkError("y has only one class, and a classifier needs at least two")
        targets = [labels] if len(self.classes_) == 2 else [labels == label for label in self.classes_]
        return self._fit_nets(inputs, targets, "threshold")

    def decision_function(self, X: MatrixLike) -> Floats:
        """Return a score per row of `X`, or per row and class with more than two classes."""
        X = self._validate_inputs(X)
        sums = [net.decision_function(X) for net in self.nets_]
        # Linear programs produce exact ties between classes, which rounding errors must not break.
        return sums[0] if len(sums) == 1 else np.column_stack(sums).round(9)

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Return the predicted label for each row of `X`."""
        check_is_fitted(self)
        if len(self.nets_) == 1:
            return self.net_.predict(self._validate_inputs(X))
        return np.asarray(self.classes_[self.decision_function(X).argmax(axis=1)])

"""The `Basis` interface, and the concatenation of bases."""

from abc import ABC, abstractmethod
from copy import copy
from fractions import Fraction
from typing import Self

import numpy as np
lazy from flint import arb, ctx, fmpq

from networks.errors import NetworkError
from networks.validation import (
    ExactRows,
    Floats,
    MatrixLike,
    to_exact_points,
    to_float_matrix,
    validate_integer,
)

MAX_CELLS = 500_000_000
MAX_EXACT_CELLS = 20_000_000
MAX_BITS = 1_000_000


def to_ball(number: Fraction) -> arb:
    """Return an Arb ball that contains `number`, at the current precision."""
    return arb(fmpq(number.numerator, number.denominator))


class Basis(ABC):
    """The functions whose weighted sum a Φ-net computes.

    With ``bias=True``, the default, the constant 1 is the first feature and is counted in `size`. Nothing
    else in `networks` adds a constant, and a sum of bases has at most one. A subclass defines the nonconstant
    functions by implementing the abstract methods.

    Examples
    --------
    >>> from networks import Polynomial
    >>> basis = Polynomial(2)
    >>> basis.size(1), basis.names(1), basis.features([3]).tolist()
    (3, ['1', 'x1', 'x1^2'], [[1.0, 3.0, 9.0]])
    """

    bias: bool = True
    #: Whether the functions depend on the training data. If so, no bound for a fixed basis applies.
    fitted: bool = False
    #: The number of centres, if selecting them among the training inputs is the only data dependence.
    chosen_centres: int | None = None
    #: The number of inputs, where the basis fixes it.
    inputs: int | None = None

    @abstractmethod
    def _count_features(self, inputs: int) -> int:
        """Return the number of nonconstant functions for `inputs` inputs."""

    @abstractmethod
    def _build_names(self, variables: list[str]) -> list[str]:
        """Return the names of the nonconstant functions, given the names of the inputs."""

    @abstractmethod
    def _fill_features(self, X: Floats, out: Floats) -> None:
        """Write the values of the nonconstant functions into the columns of `out`."""

    @abstractmethod
    def _compute_exact(self, points: ExactRows) -> ExactRows | None:
        """Return the rational values, or None if they are only available from `_compute_enclosures`."""

    @abstractmethod
    def _format_arguments(self) -> list[str]:
        """Return the constructor arguments for the repr."""

    def _compute_enclosures(self, points: ExactRows) -> list[list[arb]]:
        rows = self._compute_exact(points)
        if rows is None:
            raise NetworkError(f"{self!r} has neither exact values nor enclosures at these points")
        return [[to_ball(value) for value in row] for row in rows]

    @property
    def parts(self) -> tuple[Basis, ...]:
        """The summands of this basis."""
        return (self,)

    def size(self, inputs: int) -> int:
        """Return W, the number of features (and weights) for `inputs` inputs, including the constant."""
        inputs = validate_integer(inputs, "the number of inputs")
        if self.inputs not in (None, inputs):
            raise NetworkError(f"{self!r} takes points with {self.inputs} coordinates, not {inputs}")
        return self.bias + self._count_features(inputs)

    def names(self, inputs: int | list[str]) -> list[str]:
        """Return the feature names, given the number of inputs or their names."""
        variables = list(map(str, inputs)) if np.iterable(inputs) else None
        count = validate_integer(inputs, "inputs") if variables is None else len(variables)
        self._validate_size(1, count, MAX_EXACT_CELLS)
        variables = variables or [f"x{i + 1}" for i in range(count)]
        return (["1"] if self.bias else []) + self._build_names(variables)

    def features(self, X: MatrixLike) -> Floats:
        """Return the feature matrix P as floats, with shape (n_samples, W)."""
        X = to_float_matrix(X)
        out = np.empty((len(X), self._validate_size(len(X), X.shape[1], MAX_CELLS)), order="F")
        out[:, : int(self.bias)] = 1
        with np.errstate(over="ignore", invalid="ignore"):
            self._fill_features(X, out[:, int(self.bias) :])
        if not np.isfinite(out).all():
            row = np.argwhere(~np.isfinite(out))[0, 0]
            raise NetworkError(f"a feature of {self!r} is not finite at row {row + 1}: rescale the inputs")
        return out

    def exact_features(self, points: MatrixLike) -> ExactRows | None:
        """Return P as rows of Fractions, or None unless every entry is known to be rational."""
        return self.compute_exact_features(to_exact_points(points))

    def compute_exact_features(self, exact: ExactRows) -> ExactRows | None:
        """As `exact_features`, for points that are already rows of Fractions."""
        rows = self._compute_exact(self._validate_rows(exact)) if exact else []
        constant = [Fraction(1)] * self.bias
        return None if rows is None else [constant + row for row in rows]

    def enclosed_features(self, points: MatrixLike, bits: int = 128) -> list[list[arb]]:
        """Return P as rows of `arb` balls that contain the true values, at precision `bits`."""
        exact_points = self._validate_rows(to_exact_points(points))
        if (bits := validate_integer(bits, "bits", 2)) > MAX_BITS:
            raise NetworkError(f"bits must be at most {MAX_BITS:,}")
        with ctx.workprec(bits):
            return (
                [[arb(1)] * self.bias + row for row in self._compute_enclosures(exact_points)]
                if exact_points
                else []
            )

    def without_bias(self) -> Self:
        """Return a copy without the constant feature."""
        result = copy(self)
        result.bias = False
        return result

    def mark_if_fitted(self, X: Floats) -> Basis:
        """Return this basis, or a copy marked as fitted if it is detectably derived from `X`."""
        return self

    def _validate_rows(self, rows: ExactRows) -> ExactRows:
        if rows:
            self._validate_size(len(rows), len(rows[0]), MAX_EXACT_CELLS)
        return rows

    def _validate_size(self, sample_count: int, inputs: int, limit: int) -> int:
        size = self.size(inputs)
        if max(sample_count, 1) * size > limit:
            raise NetworkError(
                f"{self!r} on {sample_count:,} points of {inputs:,} inputs has over {limit:,} "
                "feature values: use a smaller basis or fewer points"
            )
        return size

    def __add__(self, other: Basis) -> Basis:
        return Mixed(self, other) if isinstance(other, Basis) else NotImplemented

    def __repr__(self) -> str:
        arguments = self._format_arguments() if self.bias else [*self._format_arguments(), "bias=False"]
        return f"{type(self).__name__}({', '.join(arguments)})"


class Mixed(Basis):
    """The concatenation of bases, written ``a + b``.

    Parameters
    ----------
    *bases
        The summands. The features are the constant, if any summand has it, then the other features of each.

    Examples
    --------
    >>> from networks import Linear, Mixed, Radial
    >>> Mixed(Linear(), Radial("cubic", [0])).names(1)
    ['1', 'x1', 'cubic1']
    """

    def __init__(self, *bases: Basis) -> None:
        self._parts = tuple(part for basis in bases for part in validate_basis(basis).parts)
        self.bias = any(basis.bias for basis in bases)
        self.fitted = any(basis.fitted for basis in bases)
        centre_counts = [basis.chosen_centres for basis in bases if basis.fitted]
        # With two fitted parts, the assignment of centres to parts would be a further data-dependent choice.
        self.chosen_centres = centre_counts[0] if len(centre_counts) == 1 else None
        dimensions = {basis.inputs for basis in bases if basis.inputs is not None}
        if len(dimensions) > 1:
            raise NetworkError(f"bases for different numbers of inputs cannot be mixed: {sorted(dimensions)}")
        self.inputs = min(dimensions, default=None)

    @property
    def parts(self) -> tuple[Basis, ...]:
        return self._parts

    def without_bias(self) -> Self:
        result = super().without_bias()
        result._parts = tuple(part.without_bias() for part in self._parts)
        return result

    def mark_if_fitted(self, X: Floats) -> Basis:
        return Mixed(*(part.mark_if_fitted(X) for part in self._parts))

    def _count_features(self, inputs: int) -> int:
        return sum(part._count_features(inputs) for part in self._parts)

    def _build_names(self, variables: list[str]) -> list[str]:
        return [name for part in self._parts for name in part._build_names(variables)]

    def _fill_features(self, X: Floats, out: Floats) -> None:
        start = 0
        for part in self._parts:
            stop = start + part._count_features(X.shape[1])
            part._fill_features(X, out[:, start:stop])
            start = stop

    def _compute_exact(self, points: ExactRows) -> ExactRows | None:
        blocks = []
        for part in self._parts:
            if (block := part._compute_exact(points)) is None:
                return None
            blocks.append(block)
        return _concatenate_columns(blocks)

    def _compute_enclosures(self, points: ExactRows) -> list[list[arb]]:
        return _concatenate_columns([part._compute_enclosures(points) for part in self._parts])

    def _format_arguments(self) -> list[str]:
        return [repr(part) for part in self._parts]

    def __repr__(self) -> str:
        return " + ".join(self._format_arguments())


def _concatenate_columns[Value](blocks: list[list[list[Value]]]) -> list[list[Value]]:
    return [[value for piece in pieces for value in piece] for pieces in zip(*blocks, strict=True)]


def validate_random_shape(count: int, parameter_count: int) -> tuple[int, int]:
    """Return the shape of the parameter matrix of `count` random functions, within the size limit."""
    count = validate_integer(count, "count", 1)
    if count * parameter_count > MAX_EXACT_CELLS:
        raise NetworkError(f"{count:,} random functions have over {MAX_EXACT_CELLS:,} parameters: use fewer")
    return count, parameter_count


def validate_basis(basis: object) -> Basis:
    if not isinstance(basis, Basis):
        raise NetworkError(f"basis must be a Basis, such as networks.Polynomial(2), not {basis!r:.60}")
    return basis

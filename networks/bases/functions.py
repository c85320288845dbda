"""User-defined basis functions, and the partial predicates of perceptrons (Holden 2.5.1)."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
lazy from flint import arb

from networks.bases.base import Basis
from networks.bases.exact_or_ball import ExactOrBall
from networks.errors import NetworkError
from networks.validation import ExactRows, Floats, validate_integer

type Function = Callable[[Any], Any]


class Functions(Basis):
    """A basis of user-defined functions.

    Exact values and enclosures are available if the functions use only arithmetic, comparisons and numpy's
    elementary functions, and not `math` or `float`. A float constant denotes its repr.

    Parameters
    ----------
    functions
        Callables that take one point as a numpy vector: a list, or a dict keyed by feature name.
    bias
        Whether to include the constant feature.
    fitted
        Whether the functions depend on the training data.

    Examples
    --------
    >>> from networks import Functions
    >>> Functions({"area": lambda x: x[0] * x[1]}).features([[2, 3]])
    array([[1., 6.]])
    """

    def __init__(
        self,
        functions: Iterable[Function] | Mapping[str, Function],
        *,
        bias: bool = True,
        fitted: bool = False,
    ) -> None:
        if isinstance(functions, Mapping):
            self.functions = {str(name): function for name, function in functions.items()}
        else:
            callables = functions if isinstance(functions, Iterable) else [functions]
            self.functions = {f"f{i}": function for i, function in enumerate(callables, 1)}
        for name, function in self.functions.items():
            if not callable(function):
                raise NetworkError(f"{name} must be a function of a point, not {function!r:.40}")
        self.bias, self.fitted = bool(bias), bool(fitted)

    def _count_features(self, inputs: int) -> int:
        return len(self.functions)

    def _build_names(self, variables: list[str]) -> list[str]:
        return list(self.functions)

    def _fill_features(self, X: Floats, out: Floats) -> None:
        for column, (name, function) in enumerate(self.functions.items()):
            for row, point in enumerate(X.copy()):
                try:
                    out[row, column] = float(function(point))
                except (ArithmeticError, IndexError, TypeError, ValueError) as error:
                    raise NetworkError(
                        f"{name} does not return a number at row {row + 1}: {error}"
                    ) from error

    def _evaluate_exact_or_ball(self, points: ExactRows) -> list[list[ExactOrBall]]:
        rows = []
        for index, point in enumerate(points, 1):
            vector = np.array([ExactOrBall(value) for value in point], dtype=object)
            try:
                rows.append(
                    [ExactOrBall.from_number(function(vector.copy())) for function in self.functions.values()]
                )
            except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
                raise NetworkError(
                    f"{self!r} cannot be evaluated without rounding at row {index} ({error}): "
                    "use arithmetic and numpy's elementary functions, not math or float"
                ) from error
        return rows

    def _compute_exact(self, points: ExactRows) -> ExactRows | None:
        try:
            rows = self._evaluate_exact_or_ball(points)
        except NetworkError:
            return None  # callers then request enclosures, which report the cause
        is_rational = all(number.is_rational for row in rows for number in row)
        return [[number.value for number in row] for row in rows] if is_rational else None

    def _compute_enclosures(self, points: ExactRows) -> list[list[arb]]:
        rows = [[number.to_ball() for number in row] for row in self._evaluate_exact_or_ball(points)]
        for index, row in enumerate(rows, 1):
            if not all(value.is_finite() for value in row):
                raise NetworkError(
                    f"a function of {self!r} is undefined at row {index}, or too close to a singularity"
                )
        return rows

    def _format_arguments(self) -> list[str]:
        return (
            [", ".join(self.functions)] if len(self.functions) < 6 else [f"{len(self.functions)} functions"]
        )


class Predicates(Functions):
    """A basis of a perceptron's partial predicates.

    The parameters are those of `Functions`. Each function takes a tuple of bits and returns a bool.

    Examples
    --------
    >>> from networks import Predicates
    >>> Predicates([lambda bits: bits[0] != bits[1]]).features([[0, 1], [1, 1]]).tolist()
    [[1.0, 1.0], [1.0, 0.0]]
    """

    def _fill_features(self, X: Floats, out: Floats) -> None:
        out[:] = np.reshape(self._evaluate_predicates(X.tolist()), out.shape)

    def _evaluate_predicates(self, points: ExactRows | list[list[float]]) -> list[list[bool]]:
        _check_bits(points)
        predicates = self.functions.values()
        try:
            return [[bool(predicate(tuple(map(int, point)))) for predicate in predicates] for point in points]
        except (ArithmeticError, IndexError, TypeError, ValueError) as error:
            raise NetworkError(f"a predicate of {self!r} does not return a bool: {error}") from error

    def _compute_exact(self, points: ExactRows) -> ExactRows:
        return [[Fraction(truth) for truth in row] for row in self._evaluate_predicates(points)]

    _compute_enclosures = Basis._compute_enclosures


class Masks(Basis):
    """The conjunctions of up to `order` bits, which span all predicates of that order.

    Parameters
    ----------
    order
        Maximum number of bits in a conjunction.
    bias
        Whether to include the constant feature.

    Examples
    --------
    >>> from networks import Masks
    >>> Masks(2).names(2)
    ['1', 'x1', 'x2', 'x1&x2']
    """

    def __init__(self, order: int, *, bias: bool = True) -> None:
        self.order = validate_integer(order, "order")
        self.bias = bool(bias)

    def _count_features(self, inputs: int) -> int:
        return sum(comb(inputs, size) for size in range(1, min(self.order, inputs) + 1))

    def _list_subsets(self, inputs: int) -> list[tuple[int, ...]]:
        sizes = range(1, min(self.order, inputs) + 1)
        return [subset for size in sizes for subset in combinations(range(inputs), size)]

    def _build_names(self, variables: list[str]) -> list[str]:
        return ["&".join(variables[i] for i in subset) for subset in self._list_subsets(len(variables))]

    def _fill_features(self, X: Floats, out: Floats) -> None:
        _check_bits(X)
        for column, subset in enumerate(self._list_subsets(X.shape[1])):
            out[:, column] = X[:, subset].all(axis=1)

    def _compute_exact(self, points: ExactRows) -> ExactRows:
        _check_bits(points)
        subsets = self._list_subsets(len(points[0]))
        return [[Fraction(all(point[i] for i in subset)) for subset in subsets] for point in points]

    def _format_arguments(self) -> list[str]:
        return [str(self.order)]


def _check_bits(points: Floats | ExactRows | list[list[float]]) -> None:
    values = np.asarray(points)
    if (invalid_values := values[(values != 0) & (values != 1)]).size:
        raise NetworkError(f"a perceptron's inputs must be 0 or 1, not {invalid_values[0]}")

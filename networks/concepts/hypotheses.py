"""Single hypotheses, which are the witnesses of labellings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from networks.algebraic import Exact, Point, compute_abs, to_algebraic_points
from networks.bases import Basis
from networks.concepts.sample import Bools
from networks.errors import NetworkError
from networks.multilayer.net import EquivalenceNet
from networks.shattering.ordered_field import compute_exact_features
from networks.validation import MatrixLike

#: One point in each row, as floats or as exact numbers of dtype object.
type Coordinates = NDArray[np.float64 | np.object_]
type BooleanFunction = Literal["and", "or", "xor", "majority", "not"]


def format_number(value: Exact) -> str:
    """Return `value` exactly if it is rational, as a decimal where that terminates."""
    if isinstance(value, Fraction) and 10 ** value.denominator.bit_length() % value.denominator == 0:
        return f"{value:.{value.denominator.bit_length()}f}".rstrip("0").rstrip(".")
    return str(value)


def _cast_values(values: Sequence[Exact], X: Coordinates) -> NDArray[Any]:
    return np.array(values, X.dtype)


class Hypothesis(ABC):
    """A classifier that realizes one labelling. `str()` gives its rule, with inputs x1, x2 and so on.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> witness = find_dichotomies([1, 2, 3], concepts.Intervals()).find_witness([0, 1, 0])
    >>> print(witness)
    1.5 < x1 < 2.5
    >>> witness.predict([2.2, 7]).tolist()
    [1, -1]
    """

    @abstractmethod
    def evaluate(self, X: Coordinates) -> Bools:
        """Return which rows of `X` are positive, in the arithmetic of its dtype."""

    @abstractmethod
    def describe(self, names: Sequence[str] = ()) -> str:
        """Return the condition for a positive label, with `names` for the inputs."""

    def predict(self, points: MatrixLike) -> NDArray[np.int8]:
        """Return the exact label of each point, -1 or 1."""
        rows = to_algebraic_points(points)
        try:
            flags = self.evaluate(np.array(rows, object)) if rows else np.zeros(0, bool)
        except (IndexError, ValueError) as error:
            if isinstance(error, NetworkError):
                raise
            raise NetworkError(
                f"the hypothesis does not take points with {len(rows[0])} coordinates"
            ) from None
        return np.where(flags, 1, -1).astype(np.int8)

    def __repr__(self) -> str:
        return self.describe()


def _get_name(names: Sequence[str], axis: int) -> str:
    return names[axis] if names else f"x{axis + 1}"


class Side(NamedTuple):
    """The open interval from `low` to `high` on one axis. None is infinite."""

    axis: int
    low: Fraction | None
    high: Fraction | None


@dataclass(frozen=True, repr=False)
class Box(Hypothesis):
    sides: tuple[Side, ...]

    def evaluate(self, X: Coordinates) -> Bools:
        flags = np.ones(len(X), bool)
        for axis, low, high in self.sides:
            if low is not None:
                flags &= X[:, axis] > _cast_values([low], X)
            if high is not None:
                flags &= X[:, axis] < _cast_values([high], X)
        return flags

    def describe(self, names: Sequence[str] = ()) -> str:
        conditions = []
        for axis, low, high in self.sides:
            name = _get_name(names, axis)
            if high is None:
                conditions.append(f"{name} > {format_number(low or 0)}")
            else:
                prefix = "" if low is None else f"{format_number(low)} < "
                conditions.append(f"{prefix}{name} < {format_number(high)}")
        return " and ".join(conditions) or "true"


@dataclass(frozen=True, repr=False)
class Ball(Hypothesis):
    center: Point
    squared_radius: Exact

    def evaluate(self, X: Coordinates) -> Bools:
        offsets = X - _cast_values(self.center, X)
        return np.asarray((offsets * offsets).sum(axis=1) <= _cast_values([self.squared_radius], X))

    def describe(self, names: Sequence[str] = ()) -> str:
        squares = [
            f"({_get_name(names, axis)} {'+' if x < 0 else '-'} {format_number(compute_abs(x))})^2"
            for axis, x in enumerate(self.center)
        ]
        return f"{' + '.join(squares)} <= {format_number(self.squared_radius)}"


@dataclass(frozen=True, repr=False)
class LinearRule(Hypothesis):
    basis: Basis
    inputs: int
    weights: Point

    def evaluate(self, X: Coordinates) -> Bools:
        if X.dtype != object:
            scale = Fraction(1) / (max(map(compute_abs, self.weights), default=0) or 1)
            return np.asarray(
                self.basis.features(X) @ _cast_values([w * scale for w in self.weights], X) >= 0
            )
        features = np.array(compute_exact_features(self.basis, X.tolist()), object)
        return np.asarray((features * _cast_values(self.weights, X)).sum(axis=1) >= 0)

    def describe(self, names: Sequence[str] = ()) -> str:
        terms = [
            f"{'-' if weight < 0 else '+'} {compute_abs(weight)}{'' if name == '1' else f'*{name}'}"
            for name, weight in zip(self.basis.names(list(names) or self.inputs), self.weights, strict=True)
            if weight
        ]
        return f"{' '.join(terms).removeprefix('+ ') or 0} >= 0"


@dataclass(frozen=True, repr=False)
class NetworkRule(Hypothesis):
    """The first output of `net`, with one of `weights` for each weight class."""

    net: EquivalenceNet
    weights: Point

    def evaluate(self, X: Coordinates) -> Bools:
        graph, weights = self.net.graph, _cast_values(self.weights, X)
        values = np.zeros((len(graph.names), len(X)), X.dtype)
        values[0], values[2 : graph.first_node] = 1, X.T
        for node in range(self.net.node_count):
            edges = graph.get_incoming_edges(node)
            sums = (weights[graph.weight_indices[edges], None] * values[graph.sources[edges]]).sum(axis=0)
            values[graph.first_node + node] = (sums >= 0).astype(int).tolist()
        return np.asarray(values[self.net.output_rows[0]] > 0)

    def describe(self, names: Sequence[str] = ()) -> str:
        return f"the network with weights {list(self.weights)}"


@dataclass(frozen=True, repr=False)
class Composite(Hypothesis):
    function: BooleanFunction
    parts: tuple[Hypothesis, ...]

    def evaluate(self, X: Coordinates) -> Bools:
        votes, count = sum((part.evaluate(X) for part in self.parts), np.zeros(len(X), int)), len(self.parts)
        results = {"and": votes == count, "or": votes > 0, "xor": votes % 2 == 1, "not": votes == 0}
        return np.asarray(results.get(self.function, 2 * votes > count))

    def describe(self, names: Sequence[str] = ()) -> str:
        rules = [part.describe(names) for part in self.parts]
        if self.function in ("majority", "not"):
            return f"{self.function}({', '.join(rules)})"
        return rules[0] if len(rules) == 1 else f" {self.function} ".join(f"({r})" for r in rules) or "false"


@dataclass(frozen=True, repr=False)
class Branch(Hypothesis):
    test: Hypothesis
    if_true: Hypothesis
    if_false: Hypothesis

    def evaluate(self, X: Coordinates) -> Bools:
        return np.where(self.test.evaluate(X), self.if_true.evaluate(X), self.if_false.evaluate(X))

    def describe(self, names: Sequence[str] = ()) -> str:
        test, first, second = (part.describe(names) for part in (self.test, self.if_true, self.if_false))
        return f"if {test} then ({first}) else ({second})"


@dataclass(frozen=True, repr=False)
class Vote(Hypothesis):
    """The sign of a weighted sum of the labels, -1 or 1, that `parts` give."""

    weights: Point
    parts: tuple[Hypothesis, ...]

    def evaluate(self, X: Coordinates) -> Bools:
        labels = np.where([part.evaluate(X) for part in self.parts], 1, -1)
        return np.asarray(_cast_values(self.weights, X) @ labels >= 0)

    def describe(self, names: Sequence[str] = ()) -> str:
        pairs = zip(self.weights, self.parts, strict=True)
        terms = (f"{weight}*(1 if {part.describe(names)} else -1)" for weight, part in pairs)
        return f"{' + '.join(terms)} >= 0"


ALWAYS, NEVER = Box(()), Composite("or", ())

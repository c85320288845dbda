"""For each concrete hypothesis class, the class in `networks` that enumerates its labellings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from networks import concepts
from networks.algebraic import Point, to_algebraic_points
from networks.bases import Basis, Linear, Polynomial
from networks.concepts import ConceptClass
from networks.errors import NetworkError
from networks.multilayer import ThresholdNet
from networks.shattering import TooCostlyError
from networks.validation import MatrixLike, to_exact_number, to_sequence
from pacbounds.classes import HypothesisClass, to_class
from pacbounds.classes.registry import ClassLike
from pacbounds.errors import InputError, UndecidedError
from pacbounds.experiments.task_factory import bind_arguments, get_constructor, to_count
from pacbounds.formula.conversion import FormulaLike, to_formula
from pacbounds.formula.digits import format_count
from pacbounds.theorems.enums import Trait
from pacbounds.validation import MAX_PARTS, validate_choice

BOOLEAN_FUNCTIONS = ("and", "or", "xor", "majority")


@contextmanager
def translate_errors() -> Iterator[None]:
    try:
        yield
    except TooCostlyError as error:
        raise UndecidedError(f"{error} with max_seconds") from None
    except NetworkError as error:
        raise InputError(str(error)) from None


def parse_points(points: MatrixLike) -> list[Point]:
    def parse_value(value: object) -> object:
        try:
            return to_exact_number(value) if isinstance(value, str) else value
        except NetworkError:
            return to_formula(value, "a coordinate")

    if isinstance(points, list | tuple) or (isinstance(points, np.ndarray) and points.dtype.kind in "OU"):
        points = cast(MatrixLike, [list(map(parse_value, to_sequence(row))) for row in points])
    if not (rows := to_algebraic_points(points)):
        raise InputError("points must have at least one point")
    return rows


def build_concept_class(
    hypotheses: HypothesisClass, points: Sequence[Point], basis: Basis | None, function: str | None
) -> ConceptClass:
    """Return the counter of `hypotheses`, given the `basis` of a phi_net and the `function` of a boolean."""
    builder = _Builder(points, basis, function)
    concept = builder.build(hypotheses)
    if basis is not None and "phi_net" not in builder.names:
        raise InputError(
            f"a basis (--degree, --no-bias) goes with phi_net(...), and {hypotheses.name} has none"
        )
    if function is not None and "boolean" not in builder.names:
        raise InputError(f"a function goes with boolean(...), and {hypotheses.name} has none")
    return concept


def _to_optional_count(value: FormulaLike | None) -> int | None:
    return None if value is None else to_count(value)


@dataclass
class _Builder:
    """The method `_build_x` takes the arguments of the constructor `x`."""

    points: Sequence[Point]
    basis: Basis | None
    function: str | None
    names: set[str] = field(default_factory=set)

    def build(self, cls: ClassLike) -> ConceptClass:
        hypotheses = to_class(cls)
        name = getattr(get_constructor(hypotheses), "__name__", "")
        build: Callable[..., ConceptClass] | None = getattr(self, f"_build_{name}", None)
        if build is None or not hypotheses.binary:
            names = ", ".join(
                key.removeprefix("_build_") for key in vars(_Builder) if key.startswith("_build_")
            )
            raise InputError(
                f"the labellings of {hypotheses.name} cannot be enumerated. These classes can, with two "
                f"labels: {names}"
            )
        if hypotheses.symbols:
            raise InputError(f"{hypotheses.name} has symbols, and a count needs numbers")
        self.names.add(name)
        return build(**bind_arguments(hypotheses))

    def _check_inputs[Concept](self, inputs: FormulaLike, concept: Concept) -> Concept:
        if (expected := to_count(inputs)) != len(self.points[0]):
            raise InputError(
                f"the class takes points with {format_count(expected, 'coordinate')}, and these have "
                f"{len(self.points[0])}"
            )
        return concept

    def _combine_classes(
        self, function: Any, members: Sequence[ClassLike], copies: FormulaLike = 1
    ) -> ConceptClass:
        if to_count(copies) > MAX_PARTS:
            raise InputError(f"a count takes at most {MAX_PARTS:,} copies")
        return concepts.Combination(function, *list(map(self.build, members)) * to_count(copies))

    def _build_thresholds(self) -> ConceptClass:
        return self._check_inputs(1, concepts.Thresholds())

    def _build_intervals(self, pieces: int) -> ConceptClass:
        return self._check_inputs(1, concepts.Intervals(to_count(pieces)))

    def _build_boxes(self, n: int) -> ConceptClass:
        return self._check_inputs(n, concepts.Boxes())

    def _build_squares(self) -> ConceptClass:
        return self._check_inputs(2, concepts.Cubes())

    def _build_balls(self, n: int) -> ConceptClass:
        return self._check_inputs(n, concepts.Balls())

    def _build_convex_polygons(self, sides: int) -> ConceptClass:
        return self._check_inputs(2, concepts.ConvexPolygons(to_count(sides)))

    def _build_stumps(self, features: int) -> ConceptClass:
        return self._check_inputs(features, concepts.Stumps())

    def _build_decision_tree(
        self, features: int, depth: int | None, leaves: int | None, **_: object
    ) -> ConceptClass:
        trees = concepts.Trees(_to_optional_count(depth), leaves=_to_optional_count(leaves))
        return self._check_inputs(features, trees)

    def _build_conjunctions(self, n: int, literals: int | None, monotone: bool) -> ConceptClass:
        return self._check_inputs(
            n, concepts.Conjunctions(literals=_to_optional_count(literals), monotone=monotone)
        )

    def _build_halfspaces(self, n: int, bias: bool) -> ConceptClass:
        return self._check_inputs(n, concepts.PhiNets(Linear(bias=bias)))

    def _build_polynomial(self, inputs: int, degree: int, binary_inputs: bool) -> ConceptClass:
        if binary_inputs and any(len(set(column)) > 2 for column in zip(*self.points, strict=True)):
            raise InputError("with binary_inputs=True, each coordinate must take at most two values")
        return self._check_inputs(inputs, concepts.PhiNets(Polynomial(to_count(degree))))

    def _build_phi_net(self, weights: int, bias: bool, **_: object) -> ConceptClass:
        if not isinstance(basis := self.basis, Basis):
            raise InputError("phi_net(...) needs its basis: pass basis=, or --degree, or use polynomial(...)")
        if (size := basis.size(len(self.points[0]))) != to_count(weights) or basis.bias != bias:
            raise InputError(f"{basis!r} is a phi_net({size}, bias={basis.bias}) on these points")
        return concepts.PhiNets(basis)

    def _build_sparse(self, cls: ClassLike, nonzero: int, bias: bool) -> ConceptClass:
        dense_class, keep_bias = self.build(cls), bias and Trait.BIAS in to_class(cls).traits
        if not isinstance(dense_class, concepts.PhiNets):
            raise InputError("a count takes sparse(...) of a Φ-net that is not itself sparse")
        return concepts.SparsePhiNets(dense_class.basis, to_count(nonzero), keep_bias=keep_bias)

    def _build_threshold_layers(self, sizes: Sequence[int]) -> ConceptClass:
        return self._check_inputs(sizes[0], concepts.ThresholdNets(ThresholdNet.layers(map(to_count, sizes))))

    def _build_union(self, members: Sequence[ClassLike]) -> ConceptClass:
        return concepts.Union(*map(self.build, members))

    def _build_either_side(self, member: ClassLike) -> ConceptClass:
        return concepts.Union(concept := self.build(member), concepts.Combination("not", concept))

    def _build_all_of(self, members: Sequence[ClassLike], copies: int) -> ConceptClass:
        return self._combine_classes("and", members, copies)

    def _build_any_of(self, members: Sequence[ClassLike], copies: int) -> ConceptClass:
        return self._combine_classes("or", members, copies)

    def _build_boolean(self, members: Sequence[ClassLike]) -> ConceptClass:
        if self.function is None:
            raise InputError("boolean(...) needs its function: pass function= or --function, such as 'and'")
        return self._combine_classes(validate_choice(self.function, "function", BOOLEAN_FUNCTIONS), members)

    def _build_weighted_vote(self, member: ClassLike, voters: int) -> ConceptClass:
        return concepts.WeightedVote(self.build(member), to_count(voters))

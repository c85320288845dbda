"""The feasible region of a statement's conditions, sampled one variable at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, product

import sympy

from pacbounds.errors import UndecidedError
from pacbounds.formula.conversion import substitute_values
from pacbounds.formula.parse import to_canonical_form
from pacbounds.formula.size_limits import check_size
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import Number, Values, to_number, to_sympy
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.testing.boundaries import extract_coefficients, find_boundaries
from pacbounds.testing.conditions import compile_relations, is_satisfied
from pacbounds.testing.intervals import Rational, SamplingInterval, compute_complexity, normalize_rational
from pacbounds.verify.kernel.translation import Statement
lazy from pacbounds.verify import ContradictionError, prove

MAX_IMPLIED_CONDITIONS = 24
type ValueChooser = Callable[[Sequence[SamplingInterval]], Rational]


class Region:
    """Each variable is sampled in `variable_order`, from the values feasible given the earlier ones."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.conditions = compile_relations(statement.parse()[0])
        self.variable_order: list[str] = []
        self.conditions_by_variable: dict[str, list[CompiledRelation]] = {}
        names, pending_conditions = sorted(statement.variables), self.conditions
        while names:
            last_name = max(
                reversed(names), key=lambda name: self._score_solvability(name, pending_conditions)
            )
            names.remove(last_name)
            self.variable_order.insert(0, last_name)
            self.conditions_by_variable[last_name] = [
                condition for condition in pending_conditions if last_name in condition.symbols
            ]
            pending_conditions = [
                c for c in pending_conditions if last_name not in c.symbols
            ] + _eliminate_variable(self.conditions_by_variable[last_name], last_name)
        self.feasible_point = self._find_feasible_point()

    def _score_solvability(self, name: str, conditions: list[CompiledRelation]) -> tuple[bool, ...]:
        """Rank `name` by how directly the conditions that couple it to other variables solve for it."""
        coupling = [c for c in conditions if name in c.symbols and len(c.symbols) > 1]
        equations = [c for c in coupling if c.relation.rel_op == "==" and _get_linear_coefficients(c, name)]
        return (
            bool(equations) and name not in self.statement.integers,
            any(sympy.Symbol(name) in c.relation.args for c in equations),
            all(_get_linear_coefficients(c, name) for c in coupling),
            any(sympy.Symbol(name) == c.greater_side for c in coupling),
        )

    def _find_feasible_point(self) -> dict[str, Number]:
        point = self.build_point(lambda intervals: intervals[0].simplest_value)
        if point is not None:
            return point
        # A counterexample to a false claim is a feasible point. Contradictory conditions raise.
        names = " + ".join(["0", *self.variable_order])
        where = [format_text(condition.relation, unevaluated=True) for condition in self.conditions]
        has_cases = len(self.statement.cases) > 1
        verdict = prove(
            f"{names} < {names}", where if has_cases else self.statement.where, self.statement.integers
        )
        point = {name: to_number(value) for name, value in (verdict.witness or {}).items()}
        if verdict.status != "refuted" or not self.contains(point):
            raise UndecidedError(f"no point was found that satisfies {'; '.join(self.statement.where)}")
        return point

    def contains(self, point: Values) -> bool:
        """Return whether `point` provably satisfies every condition."""
        return all(is_satisfied(condition, point) for condition in self.conditions)

    def build_point(self, choose_value: ValueChooser) -> dict[str, Number] | None:
        """Return a point, or None if a choice leaves no feasible value for a later variable."""
        point: dict[str, Number] = {}
        for name in self.variable_order:
            value = self._sample_variable(name, self.conditions_by_variable[name], point, choose_value)
            if value is None:
                return None
            point[name] = value
        return point if all(is_satisfied(c, {}) for c in self.conditions if not c.symbols) else None

    def resample_variable(self, point: Values, name: str, choose_value: ValueChooser) -> dict[str, Number]:
        """Return `point` with a new feasible value of `name`, if one is found."""
        value = self._sample_variable(
            name, [c for c in self.conditions if name in c.symbols], point, choose_value
        )
        return {**point, name: point[name] if value is None else value}

    def _sample_variable(
        self, name: str, conditions: list[CompiledRelation], point: Values, choose_value: ValueChooser
    ) -> Number | None:
        def is_feasible(value: Number) -> bool:
            return all(is_satisfied(condition, {**point, name: value}) for condition in conditions)

        is_integer = name in self.statement.integers
        for equation in (c for c in conditions if c.relation.rel_op == "==" and not is_integer):
            if (root := _solve_for_irrational(equation, name, point)) is not None:
                return root if is_feasible(root) else None
        boundaries = {
            boundary
            for c in conditions
            for boundary in find_boundaries(
                c, name, is_integer, tuple((n, point[n]) for n in sorted(c.symbols - {name}))
            )
        }
        cells = [(cell, is_feasible(cell.simplest_value)) for cell in _iter_cells(boundaries, is_integer)]
        intervals = _merge_feasible_cells(cells)
        if not intervals:
            return None
        candidate = choose_value(
            sorted(intervals, key=lambda interval: compute_complexity(interval.simplest_value))
        )
        if is_feasible(candidate):
            return candidate
        # An interval may overshoot an irrational boundary, or span infeasible values between probe points.
        feasible_values = (cell.simplest_value for cell, is_cell_feasible in cells if is_cell_feasible)
        return min(feasible_values, key=lambda value: abs(Fraction(value) - candidate))


def build_regions(statement: Statement) -> list[Region]:
    """Return a region for each case of conditions with `or`, except the cases that are contradictory."""
    regions, errors = [], []
    for case in statement.cases:
        try:
            regions.append(Region(case))
        except ContradictionError as error:
            errors.append(error)
    if not regions:
        raise errors[0]
    return regions


def _get_linear_coefficients(condition: CompiledRelation, name: str) -> tuple[sympy.Expr, ...] | None:
    """Return the intercept and slope of the difference of the sides, if it is linear in `name`."""
    polynomials = extract_coefficients(condition, name)
    return polynomials[0] if polynomials and len(polynomials) == 1 and len(polynomials[0]) == 2 else None


def _solve_for_irrational(equation: CompiledRelation, name: str, point: Values) -> Number | None:
    """Return the solution of a linear equation if it is irrational, and so not among the boundaries."""
    linear_coefficients = _get_linear_coefficients(equation, name)
    if linear_coefficients is None:
        return None
    root = substitute_values(
        -linear_coefficients[0] / linear_coefficients[1],
        {key: to_sympy(value) for key, value in point.items()},
    )
    try:
        check_size(root, name)
    except ValueError:
        return None
    value = to_canonical_form(root)
    return to_number(value) if value.is_real and not value.is_Rational else None


def _eliminate_variable(conditions: list[CompiledRelation], name: str) -> list[CompiledRelation]:
    """Fourier-Motzkin elimination: each lower bound on `name` is at most each upper bound."""
    bounds: dict[bool, list[tuple[sympy.Expr, CompiledRelation]]] = {True: [], False: []}
    for condition in conditions:
        linear_coefficients, operator = _get_linear_coefficients(condition, name), condition.relation.rel_op
        if (
            linear_coefficients
            and linear_coefficients[1].is_Rational
            and linear_coefficients[1]
            and operator != "!="
        ):
            for is_lower in (True, False) if operator == "==" else [bool(linear_coefficients[1] > 0)]:
                bounds[is_lower].append((-linear_coefficients[0] / linear_coefficients[1], condition))
    implied_relations = []
    for (low, lower_condition), (high, second) in product(bounds[True], bounds[False]):
        is_strict = {lower_condition.relation.rel_op, second.relation.rel_op} & {"<", ">"}
        if (high - low).free_symbols:
            implied_relations.append((sympy.Lt if is_strict else sympy.Le)(low, high, evaluate=False))
    return [
        CompiledRelation(relation)
        for relation in list(dict.fromkeys(implied_relations))[:MAX_IMPLIED_CONDITIONS]
    ]


def _iter_cells(boundaries: set[Fraction], is_integer: bool) -> Iterator[SamplingInterval]:
    """Yield each boundary, and each open interval between two, in ascending order."""
    split_points = (
        {round_to_int(boundary) for boundary in boundaries for round_to_int in (math.floor, math.ceil)}
        if is_integer
        else boundaries
    )
    for low, high in pairwise([None, *sorted(map(normalize_rational, split_points)), None]):
        if not is_integer:
            yield SamplingInterval(low, high, False, False, is_integer)
        elif low is None or high is None or high - low > 1:
            yield SamplingInterval(
                None if low is None else low + 1, None if high is None else high - 1, True, True, is_integer
            )
        if high is not None:
            yield SamplingInterval(high, high, True, True, is_integer)


def _merge_feasible_cells(cells: list[tuple[SamplingInterval, bool]]) -> list[SamplingInterval]:
    intervals: list[SamplingInterval] = []
    for (_, is_previous_feasible), (cell, is_feasible) in pairwise([(cells[0][0], False), *cells]):
        if is_feasible and is_previous_feasible:
            intervals[-1] = intervals[-1]._replace(high=cell.high, includes_high=cell.includes_high)
        elif is_feasible:
            intervals.append(cell)
    return intervals

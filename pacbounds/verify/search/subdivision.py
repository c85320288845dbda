"""Proves a polynomial non-negative by successive difference substitution.

The domain is mapped to an orthant. That is split by the order of two coordinates, x >= y becomes x = y + t,
and so on until no coefficient is negative. A zero of the polynomial does no harm once it is a vertex.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from math import lcm, prod
from typing import Any, NamedTuple

from flint import fmpq_mpoly_ctx

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.facts import VariableBound, make_inequality
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import (
    ONE,
    RuleError,
    Term,
    add_terms,
    from_atom,
    make_atom,
    make_variable,
    multiply_terms,
)
from pacbounds.verify.kernel.translation import Statement
from pacbounds.verify.search.plans import Plan, make_plan
from pacbounds.verify.search.samples import order_variables
from pacbounds.verify.term_printer import format_term

# The total number of monomials over all cones, which the kernel's time is proportional to.
MAX_MONOMIALS = 9000
MAX_DEPTH = 20
MAX_FREE_VARIABLES = 4
MAX_EXPONENT, MAX_ROOT = 60, 6

type Polynomial = Any
type Schedule = tuple[tuple[int, ...], ...]
"""The sets of coordinates to order next. In each, the least coordinate is subtracted from the others."""


class Coordinate(NamedTuple):
    """A non-negative `value`, which is positive if `is_strict`. The form is homogeneous in each `group`."""

    value: Term
    is_strict: bool
    group: str


def is_polynomial(term: Term) -> bool:
    """Return whether `term` is a polynomial of moderate degree in the variables and their roots."""
    return all(
        0 < e <= MAX_EXPONENT
        and e.denominator <= MAX_ROOT
        and (a.kind == "var" or (a.kind == "abs" and a.args[0] in map(make_variable, a.variables)))
        for monomial in term.parts
        for a, e in monomial
    )


def _select_bound(domain: Domain, name: str, side: int, names: frozenset[str]) -> VariableBound | None:
    bounds = [
        bound
        for bound in domain.get_bounds(name)
        if bound.side == side
        and bound.value.variables <= names
        and all(a.kind == "var" and e > 0 for m in bound.value.parts for a, e in m)
    ]
    return max(
        bounds, key=lambda bound: (len(bound.value.variables), side * bound.value.offset), default=None
    )


def _map_to_orthant(domain: Domain, f: Term) -> tuple[Term, dict[str, Coordinate]] | Term:
    """Return `f` in non-negative coordinates, with the coordinates; or a variable that has no bound."""
    coordinates: dict[str, Coordinate] = {}
    names = f.variables
    for name, layer in reversed(order_variables(domain, domain.variables | f.variables)):
        if name not in f.variables:
            continue
        x, t = make_variable(name), make_variable(f"'{name}")
        low, high = (_select_bound(layer, name, side, names) for side in (1, -1))
        root = make_atom("abs", x)
        if root in f.atoms:
            degree = lcm(*(e.denominator for m in f.parts for a, e in m if a is root))
            coordinates[f"'{name}"] = Coordinate(
                from_atom(root, Fraction(1, degree)), domain.get_sign(x) > 0, ""
            )
            f = substitute(f, {name: t ** (2 * degree)})
            halved_parts = {
                tuple((a, e // 2 if a in t.atoms else e) for a, e in m): c for m, c in f.parts.items()
            }
            f = Term(halved_parts)
        elif low and high and domain.get_sign(width := high.value - low.value) > 0:
            position = algebra.divide(x - low.value, width)
            coordinates[f"'{name}"] = Coordinate(position, low.strict, name)
            coordinates[f"''{name}"] = Coordinate(algebra.cancel_factors(ONE - position), high.strict, name)
            f = substitute(f, {name: low.value + width * t})
        elif bound := (high if high and high.value.variables and not (low and low.value) else low or high):
            coordinates[f"'{name}"] = Coordinate(bound.to_fact(name).term, bound.strict, "")
            f = substitute(f, {name: bound.value + t * bound.side})
        else:
            return x
    return f, dict(sorted(coordinates.items()))


def _homogenize_polynomial(
    f: Term, coordinates: dict[str, Coordinate]
) -> tuple[Polynomial, list[Coordinate]]:
    """Multiply each monomial by powers of 1, written as the sum of a group's coordinates or as a new one."""
    unbounded_names = {name for name, coordinate in coordinates.items() if not coordinate.group}
    if len({sum(e for a, e in m if a.name in unbounded_names) for m in f.parts}) > 1:
        coordinates = {**coordinates, "1": Coordinate(ONE, True, "")}
    ring = fmpq_mpoly_ctx.get(("x", len(coordinates)), "lex")
    generators = dict(zip(coordinates, ring.gens(), strict=True))
    units = {
        c.group: generators[f"'{c.group}"] + generators[f"''{c.group}"]
        for c in coordinates.values()
        if c.group
    }
    units |= {"": generators["1"]} if "1" in generators else {}
    degrees = [{g: sum(e for a, e in m if coordinates[a.name].group == g) for g in units} for m in f.parts]
    max_degrees = {group: max(row[group] for row in degrees) for group in units}
    form = ring.constant(0)
    for (monomial, coefficient), row in zip(f.parts.items(), degrees, strict=True):
        factors = [generators[a.name] ** e for a, e in monomial]
        form += (
            prod([*factors, *(unit ** (max_degrees[g] - row[g]) for g, unit in units.items())]) * coefficient
        )
    return form, list(coordinates.values())


class _Cone(NamedTuple):
    """A form on the orthant, with the current names of its coordinates and which of them are positive."""

    form: Polynomial
    names: tuple[str, ...]
    is_strict: tuple[bool, ...]


class _Subdivision:
    def __init__(self, groups: Schedule, is_strict: bool, is_greedy: bool) -> None:
        self.groups, self.is_strict, self.is_greedy = groups, is_strict, is_greedy
        self.remaining_monomials = MAX_MONOMIALS

    def _is_evident(self, cone: _Cone) -> bool:
        if any(coefficient < 0 for coefficient in cone.form.coeffs()):
            return False
        return not self.is_strict or any(
            all(is_strict or not e for is_strict, e in zip(cone.is_strict, row, strict=True))
            for row in cone.form.monoms()
        )

    def _shift_coordinate(
        self, cone: _Cone, larger: int, smaller: int, is_strict: bool
    ) -> tuple[Plan, _Cone]:
        generators = list(cone.form.context().gens())
        name = algebra.make_fresh_name("t", frozenset(cone.names))
        generators[larger] += generators[smaller]
        x, y = make_variable(cone.names[larger]), make_variable(cone.names[smaller])
        plan = make_plan(
            "substitute", new=name, definition=x - y, old=cone.names[larger], inverse=y + make_variable(name)
        )
        names, flags = list(cone.names), list(cone.is_strict)
        names[larger], flags[larger] = name, is_strict
        return plan, _Cone(cone.form.compose(*generators), tuple(names), tuple(flags))

    def _advance(self, schedule: Schedule, smallest_index: int) -> Schedule:
        active_group, *other_groups = schedule
        full_group = next(group for group in self.groups if smallest_index in group)
        return (
            *other_groups,
            tuple(i for i in active_group if i != smallest_index) if len(active_group) > 2 else full_group,
        )

    def _count_negatives(self, cone: _Cone, pair: tuple[int, int]) -> int:
        halves = (self._shift_coordinate(cone, *order, False)[1] for order in (pair, pair[::-1]))
        return sum(c < 0 for half in halves for c in half.form.coeffs())

    def plan_symmetric(self, cone: _Cone, schedule: Schedule) -> Plan | None:
        """Order the coordinates without a case split, while the form is invariant under their cycle."""
        active_group, generators = schedule[0], cone.form.context().gens()
        rotation = dict(zip(active_group, [*active_group[1:], active_group[0]], strict=True))
        rotated_form = cone.form.compose(*(generators[rotation.get(i, i)] for i in range(len(generators))))
        if (
            self._is_evident(cone)
            or rotated_form != cone.form
            or len({cone.is_strict[i] for i in active_group}) > 1
        ):
            return self.plan(cone, schedule)
        plans = [make_plan("symmetry", names=[cone.names[i] for i in active_group])]
        for index in active_group[1:]:
            plan, cone = self._shift_coordinate(cone, index, active_group[0], False)
            plans.append(plan)
        continue_plan = self.plan_symmetric if len(active_group) > 2 and len(schedule) == 1 else self.plan
        result = continue_plan(cone, self._advance(schedule, active_group[0]))
        for plan in reversed(plans):
            result = plan.then(result)
        return result

    def plan(
        self, cone: _Cone, schedule: Schedule, queue: tuple[int, ...] = (), depth: int = 0
    ) -> Plan | None:
        """`queue` has the least coordinate so far, and then those that remain to be compared with it."""
        self.remaining_monomials -= len(cone.form) + 20
        if self._is_evident(cone):
            return None
        if self.remaining_monomials < 0 or depth > MAX_DEPTH or cone.form(*[1] * len(cone.names)) < 0:
            raise RuleError("the subdivision does not terminate")
        if len(queue) == 1:
            schedule, queue = self._advance(schedule, queue[0]), ()
        first_index, second, *other_indices = queue or schedule[0]
        if self.is_greedy:
            pairs = [pair for group in self.groups for pair in combinations(group, 2)]
            first_index, second = min(pairs, key=lambda pair: self._count_negatives(cone, pair))
        result = make_plan(
            "split",
            term=make_variable(cone.names[first_index]) - make_variable(cone.names[second]),
            strict=False,
        )
        for index, (larger_index, smaller_index) in (
            (-2, (first_index, second)),
            (-1, (second, first_index)),
        ):
            plan, half = self._shift_coordinate(cone, larger_index, smaller_index, index == -1)
            rest = () if self.is_greedy else (smaller_index, *other_indices)
            result = result.then(plan.then(self.plan(half, schedule, rest, depth + 1)), index)
        return result


def _iter_subdivisions(cone: _Cone, groups: Schedule, is_strict: bool) -> Iterator[Plan | None]:
    for is_greedy in (False, True):
        try:
            yield _Subdivision(groups, is_strict, is_greedy).plan_symmetric(cone, groups)
        except RuleError:
            continue


def plan_subdivision(goal: Goal, free_count: int = 0) -> Plan:
    """Return a plan for a goal that `is_polynomial`, or raise `RuleError`."""
    domain, (f, relation) = goal
    orthant_mapping = _map_to_orthant(domain, f)
    if isinstance(orthant_mapping, Term):
        if free_count >= MAX_FREE_VARIABLES:
            raise RuleError("too many variables have no bound")
        return make_plan("split", term=orthant_mapping, strict=False).attach_subplans(
            goal, lambda case: plan_subdivision(case, free_count + 1)
        )
    if not orthant_mapping[0] or not orthant_mapping[1]:
        raise RuleError("the polynomial is constant")
    form, coordinates = _homogenize_polynomial(*orthant_mapping)
    names = tuple(f"x{index}" for index in range(1, len(coordinates) + 1))
    signs = {make_inequality(c.value, c.is_strict) for c in coordinates}
    is_orthant = set(domain.facts) == signs and all(
        c.value in map(make_variable, f.variables) for c in coordinates
    )
    if is_orthant and not domain.integers:
        names = tuple(min(c.value.variables) for c in coordinates)
    members = (
        [i for i, c in enumerate(coordinates) if c.group == g] for g in sorted({c.group for c in coordinates})
    )
    groups = tuple(tuple(group) for group in members if len(group) > 1)
    cone = _Cone(form, names, tuple(coordinate.is_strict for coordinate in coordinates))
    for plan in _iter_subdivisions(cone, groups, goal.fact.strict) if groups else []:
        if plan and is_orthant and not domain.integers:
            return plan
        variables = list(map(make_variable, names))
        term = add_terms(
            multiply_terms(x ** int(e) for x, e in zip(variables, row, strict=True)) * c
            for row, c in form.terms()
        )
        where = [
            f"{name} {'>' if c.is_strict else '>='} 0" for name, c in zip(names, coordinates, strict=True)
        ]
        statement = Statement(f"{format_term(term)} {relation} 0", tuple(where))
        values = {name: c.value for name, c in zip(names, coordinates, strict=True)}
        return make_plan("lemma", statement=statement, values=values, cited="").then(plan, 0)
    raise RuleError("no subdivision was found")

"""Closed-form thresholds of an inequality. This is the engine's entry point, and it attaches no proof."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy
from flint import arb

from pacbounds.errors import NotApplicableError
from pacbounds.formula.condition import Condition
from pacbounds.formula.function_table import BIG_OPERATORS
from pacbounds.formula.functions import Hyp, Phi
from pacbounds.formula.text import format_text
from pacbounds.rendering.document import Link, Math, Prose, join_prose
from pacbounds.rendering.text import render_inline_text
from pacbounds.symbolic import certification, lemmas
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.context import Context, Options, Style
from pacbounds.symbolic.enclosures import Point, evaluate_at, get_sign
from pacbounds.symbolic.expressions import (
    ONE,
    ZERO,
    compute_size,
    find_nodes,
    get_variables,
    list_abbreviations,
    reject_hidden_dependence,
    unmask_integers,
)
from pacbounds.symbolic.inequality import Inequality, require_positive
from pacbounds.symbolic.relaxations import SPECIAL_FUNCTIONS, bound_special_function
from pacbounds.symbolic.search import Search, Solution
from pacbounds.symbolic.simplification import simplify_formula, to_printable
from pacbounds.symbolic.terms import build_monomial
lazy from pacbounds import verify
lazy from pacbounds.verify.hints import Hint

# If a side condition is not proved in this time, the result is valid all the same, and only longer.
_SIDE_CONDITION_TIMEOUT = 10
_MAX_RETRIES = 3
# A longer search is not repeated only to simplify its conditions.
_MAX_REPEATED_EXPANSIONS = 100


class NoClosedFormError(NotApplicableError):
    """No rule reduces a part of an inequality or, if not `is_missing_rule`, it seems to have no threshold."""

    def __init__(self, message: str, is_missing_rule: bool = True) -> None:
        super().__init__(message)
        self.is_missing_rule = is_missing_rule


@dataclass(frozen=True)
class DerivationStep:
    """One link of a derivation: `relations` together imply those of the link before, for the `reason` given.

    Attributes
    ----------
    relations : tuple of sympy.Rel
    reason : str or string.templatelib.Template
        Prose, as `pacbounds.rendering` takes it.
    is_equivalence : bool
        Whether the converse holds too.
    """

    relations: tuple[sympy.Rel, ...]
    reason: Prose
    is_equivalence: bool

    def _join_relations(self) -> Prose:
        return join_prose(" and ", [Math(relation, unevaluated=False) for relation in self.relations])

    def to_link(self) -> Link:
        """Return the step as a line of an aligned chain."""
        return Link("<=>" if self.is_equivalence else "<==", self._join_relations(), self.reason)

    def to_prose(self) -> Prose:
        """Return the step as a sentence."""
        connective = "" if self.is_equivalence else "it suffices that "
        return t"{self.reason:prose}: {connective}{self._join_relations()}."

    def __str__(self) -> str:
        return render_inline_text(self.to_prose())


@dataclass(frozen=True, eq=False)
class Threshold:
    """`solution.goal` holds wherever `inequality`, the assumptions and `required` do."""

    context: Context
    solution: Solution
    added_facts: tuple[Inequality, ...]
    """Conditions that the search added to the user's before it started."""
    verdicts: dict[Inequality, verify.Verdict] = field(default_factory=dict)

    @property
    def inequality(self) -> Inequality | None:
        """The bound on the unknown, or None if the goal holds on its whole range."""
        return self.solution.thresholds[0] if self.solution.thresholds else None

    @cached_property
    def internal_bound(self) -> sympy.Expr:
        """The threshold in internal form, without abbreviations; None if there is no `inequality`."""
        return self.inequality and self.context.get_bound(self.inequality.expand())

    @cached_property
    def bound(self) -> sympy.Expr:
        """The threshold as an ordinary sympy expression; None if there is no `inequality`."""
        return self.inequality and unmask_integers(self.internal_bound)

    @property
    def required(self) -> tuple[Inequality, ...]:
        """What the result needs beyond the user's conditions."""
        return (*self.added_facts, *self.solution.conditions)

    @cached_property
    def is_exact(self) -> bool:
        """Whether the steps are equivalences, and at no sample does the goal change its truth elsewhere.

        A guard such as `max(0, discriminant)`, or a side condition, can move the bound past the root.
        """
        applications = (a for step in self.solution.iter_steps() for a in step.applications)
        if not self.solution.is_equivalence or any(a.lemma is lemmas.MAX_LOWER_BOUND for a in applications):
            return False
        context, margin = self.context, self.solution.goal.margin
        for point in context.assumptions.points:
            value = evaluate_at(self.internal_bound, point)
            for side in (1, -1) if value.is_finite() and value.rel_accuracy_bits() > 100 else ():
                offset = side * context.direction * (abs(value.mid()) or arb(1)) / 2**40
                offset_point = {**point, context.unknown.name: (value + offset).mid()}
                if (
                    context.assumptions.sampler.contains(offset_point)
                    and get_sign(evaluate_at(margin, offset_point)) == -side
                ):
                    return False
        return True

    def list_root_conditions(self) -> tuple[Condition, ...] | None:
        """Return the conditions under which the bound is in the unknown's range, or None if it never is."""
        unknown, assumptions = self.context.unknown, self.context.assumptions
        stated_facts = (fact for fact in assumptions.facts if unknown in fact.symbols)
        conditions = []
        for condition in dict.fromkeys([*self.required, *stated_facts]):
            root_condition = condition.substitute({unknown: self.internal_bound})
            signs = {get_sign(evaluate_at(root_condition.margin, point)) for point in assumptions.points}
            if -1 in signs and 1 not in signs:
                return None
            # Lambert's function has no sign rules, so only samples can show that its condition is redundant.
            if not (
                assumptions.implies(root_condition)
                or (root_condition.margin.has(sympy.LambertW) and -1 not in signs)
            ):
                conditions.append(root_condition)
        return self._to_conditions((*self.added_facts, *conditions))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """`required`, for printing."""
        return self._to_conditions(self.required)

    @cached_property
    def simple_conditions(self) -> tuple[Condition, ...]:
        """Conditions that imply `required`, split into the signs of factors and without redundant ones."""
        parts = (
            part for c in self.solution.conditions for part in _decompose_condition(c.expand(), self.context)
        )
        return self._to_conditions(
            (*self.added_facts, *_remove_implied_conditions(parts, self.context.assumptions))
        )

    def _to_conditions(self, inequalities: Iterable[Inequality]) -> tuple[Condition, ...]:
        relations = (_balance_sides(c.expand()).to_relation(self.context.unknown) for c in inequalities)
        return tuple(dict.fromkeys(map(Condition, relations)))

    @cached_property
    def steps(self) -> tuple[DerivationStep, ...]:
        """The steps from the goal to the threshold."""
        unknown, pending_goals = self.context.unknown, [self.solution.goal]
        steps: list[DerivationStep] = []

        def add(reason: Prose, is_equivalence: bool) -> None:
            relations = tuple(
                to_printable(p.to_relation(unknown)) for p in pending_goals if unknown in p.symbols
            )
            steps.extend([DerivationStep(relations, reason, is_equivalence)] if relations else [])

        for step in self.solution.iter_steps():
            if step.goal in pending_goals:
                index = pending_goals.index(step.goal)
                pending_goals[index : index + 1] = step.premises
                add(step.reason, step.is_equivalence)
        if self.inequality is not None and pending_goals != [self.inequality]:
            pending_goals = [self.inequality]
            add("Meet these bounds and the side conditions", False)
        return tuple(steps)

    @cached_property
    def abbreviations(self) -> dict[sympy.Symbol, sympy.Expr]:
        """The symbols that `steps` introduces, with their definitions."""
        relations = (relation for step in self.steps for relation in step.relations)
        return {symbol: to_printable(symbol.definition) for symbol in list_abbreviations(*relations)}

    def create_hints(self) -> tuple[list[Hint], list[Hint]]:
        """Return the prover's hints that add the side facts, and those that then derive the goal."""
        assumptions = self.context.assumptions
        return (
            certification.create_fact_hints(self.solution, assumptions, self.verdicts),
            certification.create_step_hints(self.solution, assumptions),
        )


def _balance_sides(condition: Inequality) -> Inequality:
    """Move the negative terms of `0 <= sum` to the other side."""
    if condition.lesser != 0:
        return condition
    negative_part = sympy.Add(
        *(-t for t in sympy.Add.make_args(condition.greater) if t.as_coeff_Mul()[0] < 0)
    )
    return Inequality(negative_part, condition.greater + negative_part, condition.is_strict)


def find_thresholds(
    goal: Inequality,
    unknown: sympy.Symbol,
    assumptions: Assumptions,
    options: Options,
    *,
    typed_sides: Sequence[sympy.Expr] = (),
    direction: int | None = None,
) -> list[Threshold]:
    """Find closed forms beyond which `goal` holds: the tightest first, then a shorter one if there is one.

    Parameters
    ----------
    goal : Inequality
    unknown : sympy.Symbol
    assumptions : Assumptions
    options : Options
    typed_sides : sequence of sympy.Expr
        Unevaluated formulas that must be defined wherever the result holds.
    direction : {1, -1}, optional
        Whether `goal` is to hold above or below the threshold. By default above, if it holds for large
        values.

    Raises
    ------
    NoClosedFormError
    """
    reject_hidden_dependence(get_variables(goal.margin), unknown)
    attempt = _Attempt(goal, unknown, options, typed_sides)
    if not assumptions.typical_points and not assumptions.points:
        raise NoClosedFormError(
            "no point that satisfies the conditions was found; they may contradict each other"
        )
    for side in [direction] if direction else _list_directions(goal, unknown, assumptions, options):
        if thresholds := attempt.run(assumptions, side):
            return thresholds

    def holds_at_end(point: Point) -> bool:
        return bool(
            evaluate_at(goal.margin, assumptions.sampler.move_to_end(point, unknown, direction or 1)) > 0
        )

    # The goal may need a condition that is not typical of its parameters, such as r < eps.
    is_atypical = 2 * sum(map(holds_at_end, assumptions.typical_points)) <= len(assumptions.typical_points)
    is_possible = (
        options.style is not Style.EXACT and is_atypical and any(map(holds_at_end, assumptions.points))
    )
    if is_possible and (thresholds := attempt.run(assumptions.prefer(holds_at_end), direction or 1)):
        return thresholds
    raise attempt.create_error()


def bound_counts(
    goal: Inequality, unknown: sympy.Symbol, assumptions: Assumptions
) -> tuple[Inequality, list[Inequality]]:
    """Bound Sauer's sums and binomial coefficients by powers. Return the new goal and its conditions."""
    context, conditions = Context(unknown, assumptions, 1, Options()), []
    for node in find_nodes(goal.margin, (Phi, sympy.binomial), unknown):
        for step in bound_special_function(context, goal, node):
            goal = step.premises[0]
            conditions += [
                c
                for c in step.side_conditions
                if not c.margin.has(Phi, sympy.binomial) and not assumptions.implies(c)
            ]
    return goal, conditions


def _list_directions(
    goal: Inequality, unknown: sympy.Symbol, assumptions: Assumptions, options: Options
) -> Iterator[int]:
    """Yield the directions in which the goal holds at the end of the range, at some typical point."""

    def count_holding(direction: int) -> int:
        return Context(unknown, assumptions, direction, options).list_end_signs(goal).count(1)

    upper_count = count_holding(1)
    if 2 * upper_count > len(assumptions.typical_points[:5]):
        yield 1
        return
    lower_count = count_holding(-1)
    yield from (
        side
        for count, side in sorted([(upper_count, 1), (lower_count, -1)], reverse=True)
        if count or not upper_count + lower_count
    )


class _Attempt:
    def __init__(
        self, goal: Inequality, unknown: sympy.Symbol, options: Options, typed_sides: Sequence[sympy.Expr]
    ) -> None:
        self._goal, self._unknown, self._options, self._typed_sides = goal, unknown, options, typed_sides
        self._searches: list[Search] = []
        self._verdicts: dict[Inequality, verify.Verdict] = {}

    def run(self, assumptions: Assumptions, direction: int) -> list[Threshold]:
        """Search under `assumptions` alone, and then with simple conditions in place of any that arise."""
        thresholds = self._search_thresholds(assumptions, direction, ())
        if self._options.is_basic or (thresholds and not thresholds[0].required):
            return thresholds
        positivity_conditions = [
            require_positive(symbol)
            for symbol in get_variables(self._goal.margin)
            if not assumptions.is_nonnegative(symbol) and not assumptions.is_nonnegative(-symbol)
        ]
        is_unsigned = thresholds and any(
            c.symbols & u.symbols for c in thresholds[0].required for u in positivity_conditions
        )
        if positivity_conditions and (
            not thresholds or (is_unsigned and not self._options.defers_side_conditions)
        ):
            parameters = tuple(
                condition for condition in positivity_conditions if self._unknown not in condition.symbols
            )
            attempts = (
                self._search_thresholds(assumptions, direction, added_facts)
                for added_facts in dict.fromkeys([parameters, tuple(positivity_conditions)])
            )
            thresholds = next(filter(None, attempts), thresholds)
        is_cheap = thresholds and self._searches[-1].expansion_count <= _MAX_REPEATED_EXPANSIONS
        first_threshold = thresholds[0] if is_cheap else None
        if first_threshold and (
            restrictions := [c for c in first_threshold.solution.conditions if self._unknown not in c.symbols]
        ):
            simple_conditions = [
                part
                for condition in restrictions
                for part in _decompose_condition(condition.expand(), first_threshold.context)
            ]
            added_facts = _remove_implied_conditions(
                [*first_threshold.added_facts, *simple_conditions], assumptions
            )
            thresholds = self._search_thresholds(assumptions, direction, added_facts) or thresholds
        return thresholds

    def _search_thresholds(
        self, assumptions: Assumptions, direction: int, added: tuple[Inequality, ...]
    ) -> list[Threshold]:
        assumptions = assumptions.extend(*added) if added or self._options.uses_prover else assumptions
        options = self._options
        for retry_count in range(_MAX_RETRIES + 1):
            if not assumptions.typical_points and not assumptions.points:
                return []
            uses_prover = options.uses_prover and retry_count < _MAX_RETRIES
            search = Search(
                Context(self._unknown, assumptions, direction, replace(options, uses_prover=uses_prover))
            )
            self._searches.append(search)
            solutions = search.solve(self._goal, self._typed_sides)
            pending_facts = dict.fromkeys(f for s in solutions for f in s.facts if not assumptions.implies(f))
            verdicts = {fact: self._prove_fact(fact, assumptions, bool(added)) for fact in pending_facts}
            if all(verdicts.values()):
                return [Threshold(search.context, solution, added, verdicts) for solution in solutions]
            options = replace(options, unproved=options.unproved | {f for f, v in verdicts.items() if not v})
        return []

    def _prove_fact(self, fact: Inequality, assumptions: Assumptions, has_new_facts: bool) -> verify.Verdict:
        if fact not in self._verdicts or (has_new_facts and not self._verdicts[fact]):
            lemma = certification.create_fact_lemma(fact, assumptions)
            verdict = verify.prove(lemma, timeout=_SIDE_CONDITION_TIMEOUT)
            if has_new_facts:
                return verdict
            self._verdicts[fact] = verdict
        return self._verdicts[fact]

    def create_error(self) -> NoClosedFormError:
        """Name the part of the goal that has no rule."""
        search, unknown = self._searches[0], self._unknown
        prefix = f"no closed form for {unknown}"
        if all(other_search.context.fails_at_end(self._goal) for other_search in self._searches):
            relation = _format_relation(self._goal.to_relation(unknown))
            return NoClosedFormError(
                f"{prefix}: {relation} seems to fail at the end of the range of {unknown}", False
            )
        goal = min(search.unsolved, key=lambda g: compute_size(g.margin), default=self._goal).expand()
        if functions := find_nodes(goal.margin, (*SPECIAL_FUNCTIONS, Hyp, *BIG_OPERATORS), unknown):
            return NoClosedFormError(
                f"{prefix}: no rule bounds {_format_relation(functions[-1])} in the direction that is needed"
            )
        terms, _ = search.context.collect_terms(goal.margin)
        parts = ", ".join(_format_relation(build_monomial(monomial)) for monomial in terms if monomial)
        return NoClosedFormError(
            f"{prefix}: no rule solves {_format_relation(goal.to_relation(unknown))}, "
            f"which has terms in {parts}"
        )


def _format_relation(formula: sympy.Basic) -> str:
    return format_text(to_printable(formula), unevaluated=False)


def _decompose_condition(condition: Inequality, context: Context) -> Iterator[Inequality]:
    """Yield simpler conditions that imply `condition`: the signs of its factors, without logarithms."""
    margin = simplify_formula(condition.margin, context.assumptions)
    if margin.is_Add:
        margin = sympy.together(margin)
    powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(margin)]
    signs = [context.guess_sign(base) if exponent.is_Integer else 1 for base, exponent in powers]
    if sum(sign < 0 and exponent.is_odd for sign, (_, exponent) in zip(signs, powers, strict=True)) % 2:
        # The typical signs of the factors violate the condition.
        yield condition
        return
    for sign, (base, exponent) in zip(signs, powers, strict=True):
        part = Inequality(ZERO, sign * base, condition.is_strict or not exponent.is_positive)
        if not get_variables(base) or context.assumptions.implies(part):
            continue
        if isinstance(base, sympy.log):
            yield from _decompose_condition(
                Inequality.orient(ONE, base.args[0], sign, part.is_strict), context
            )
        else:
            yield part


def _remove_implied_conditions(
    conditions: Iterable[Inequality], assumptions: Assumptions
) -> tuple[Inequality, ...]:
    retained_conditions = sorted(
        dict.fromkeys(conditions), key=lambda condition: compute_size(condition.margin)
    )
    for condition in retained_conditions[::-1]:
        other_conditions = [
            other_condition for other_condition in retained_conditions if other_condition != condition
        ]
        if not condition.margin.is_Symbol and assumptions.extend(*other_conditions).implies(condition):
            retained_conditions = other_conditions
    return tuple(retained_conditions)

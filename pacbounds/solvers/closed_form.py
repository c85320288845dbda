"""A guarantee solved for one unknown, when some of the others are symbols."""

from functools import lru_cache

import sympy
from flint import fmpq

from pacbounds.errors import NotApplicableError, UndecidedError
from pacbounds.formula.conversion import substitute_subexpressions, substitute_values
from pacbounds.formula.functions import MinOfBounds, Phi, tau
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Environment, Values, to_sympy
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.solvers.conditions import M, collect_domains
from pacbounds.solvers.inapplicable import reject
from pacbounds.solvers.problem import Problem, Solution, Unknown
from pacbounds.validation import RATE, compile_constraint
lazy from pacbounds.symbolic.assumptions import Assumptions
lazy from pacbounds.symbolic.context import Options, Style
lazy from pacbounds.symbolic.expressions import (
    ZERO,
    find_nodes,
    get_variables,
    iter_nodes,
    to_internal_form,
    unmask_integers,
)
lazy from pacbounds.symbolic.inequality import (
    Inequality,
    list_divisor_symbols,
    list_domain_conditions,
    require_positive,
)
lazy from pacbounds.symbolic.roots import SignScanner
lazy from pacbounds.symbolic.statement import get_count_arguments
lazy from pacbounds.symbolic.thresholds import NoClosedFormError, Threshold, find_thresholds


def insert_values(formula: sympy.Basic, values: Values) -> sympy.Basic:
    """Return a formula with the values and `tau` substituted, unevaluated."""
    substituted_formula = substitute_values(
        formula, {name: to_sympy(value) for name, value in values.items()}
    )
    if isinstance(values, Environment) and values.growth is not None:
        sizes = {call: {"m": to_canonical_form(call.args[0])} for call in substituted_formula.atoms(tau)}
        substituted_formula = substitute_subexpressions(
            substituted_formula, {call: substitute_values(values.growth, m) for call, m in sizes.items()}
        )
    return substituted_formula


def expand_formula(formula: sympy.Basic, values: Values) -> sympy.Basic:
    """Return a formula or a relation in canonical form, with the values and `tau` substituted."""
    if isinstance(formula, sympy.Rel):
        return formula.func(*(expand_formula(side, values) for side in formula.args), evaluate=False)
    return to_canonical_form(insert_values(formula, values))


def build_goal(lesser: sympy.Expr, greater: sympy.Expr, values: Values, unknown: sympy.Symbol) -> Inequality:
    """Return `lesser <= greater` at `values`. Of several growth bounds in the unknown, the last is used."""
    sides = []
    for side in (insert_values(lesser, values), insert_values(greater, values)):
        while choices := {
            n: n.args[-1] for n in iter_nodes(side) if isinstance(n, MinOfBounds) and n.has(unknown)
        }:
            side = substitute_subexpressions(side, choices)
        sides.append(to_internal_form(side))
    return Inequality(*sides)


def holds_for_larger_sizes(relation: CompiledRelation, environment: Environment) -> bool:
    """Return whether a numeric inequality without `tau` is shown to hold from the environment's m on."""
    if relation.relation.has(tau) or relation.relation.rel_op[0] not in "<>":
        return False
    goal = build_goal(relation.lesser_side, relation.greater_side, environment.without("m"), M)
    cells = SignScanner(goal.margin, M, is_integer=True).iter_cells(fmpq(environment["m"]), None, 2000)
    try:
        return all(cell.sign > 0 for cell in cells)
    except UndecidedError:
        return False


def solve_in_closed_form(problem: Problem, unknown: Unknown) -> Solution:
    """Solve the goal of a symbolic `problem` for `unknown`, with the conditions that the algebra needs."""
    theorem, symbol = problem.theorem, sympy.Symbol(str(unknown))
    problem.require(problem.derive_environment(), goals=True)
    if any(symbol in to_sympy(value).free_symbols for value in problem.environment.values()):
        raise reject(theorem.name, t"is solved for {symbol}, which cannot also be in an argument")
    environment = problem.derive_environment(**{unknown: symbol})
    relation = theorem.goals[-1 if unknown == Unknown.DELTA else 0]
    lesser_side, greater_side = (
        insert_values(side, environment) for side in (relation.lesser_side, relation.greater_side)
    )
    if greater_side == symbol and not lesser_side.has(symbol):
        return Solution(_evaluate_safely(lesser_side), environment)
    goal = build_goal(relation.lesser_side, relation.greater_side, environment, symbol)
    assumptions = _assume_domains(problem, goal, symbol)
    sizes = [
        c for c in map(require_positive, _list_divisor_symbols(goal, symbol)) if not assumptions.implies(c)
    ]
    threshold = _find_threshold(
        goal, symbol, (*assumptions.facts, *sizes), assumptions.integers, theorem.is_builtin
    )
    if isinstance(threshold, str):
        raise NoClosedFormError(threshold)
    if threshold.bound is None:
        raise NotApplicableError(f"{theorem.name} does not depend on {symbol} here, so it certifies nothing")
    conditions = [condition.relation for condition in threshold.simple_conditions]
    conditions += [size.to_relation() for size in sizes]
    return Solution(
        threshold.bound, environment, tuple(step.to_prose() for step in threshold.steps), tuple(conditions)
    )


def _list_divisor_symbols(goal: Inequality, unknown: sympy.Symbol) -> list[sympy.Symbol]:
    """Return the symbols that must be positive for the goal, or a bound on its counts, to be defined."""
    dimensions = (1 / count.args[0] for count in find_nodes(goal.margin, Phi, unknown))
    return get_variables(
        *(s for formula in (goal.margin, *dimensions) for s in list_divisor_symbols(formula))
    )


def _evaluate_safely(formula: sympy.Expr) -> sympy.Expr:
    """Return the canonical form, unless it would multiply out a large power."""
    internal_formula = to_internal_form(formula)
    return (
        to_canonical_form(formula)
        if internal_formula.free_symbols <= formula.free_symbols
        else unmask_integers(internal_formula)
    )


def _assume_domains(problem: Problem, goal: Inequality, unknown: sympy.Symbol) -> Assumptions:
    """Return what the question implies about its symbols. One without a domain may be 0."""
    arguments = problem.environment.with_values(**{unknown.name: unknown})
    domains, relations = collect_domains(
        (value, RATE if name == "train_error" else problem.theorem.domain(name))
        for name, value in arguments.items()
    )
    facts = [Inequality.from_relation(relation) for relation in relations]
    for symbol in get_variables(goal.lesser, goal.greater):
        constraints = compile_constraint("x", domains[symbol.name]) if symbol.name in domains else ()
        facts += [Inequality.from_relation(substitute_values(c.relation, {"x": symbol})) for c in constraints]
        facts += [] if constraints else [Inequality(ZERO, symbol)]
    # A bound above 1 is vacuous and still true, so eps < 1 is kept only for a formula such as (1 - eps)^m.
    if not any(e.is_Add and e.has(unknown) for e, _ in list_domain_conditions(goal.margin)):
        facts = [fact for fact in facts if fact.lesser != unknown]
    counts = (
        symbol for node in iter_nodes(goal.margin) for symbol in get_variables(*get_count_arguments(node))
    )
    return Assumptions(facts, counts)


@lru_cache(maxsize=256)
def _find_threshold(
    goal: Inequality,
    unknown: sympy.Symbol,
    facts: tuple[Inequality, ...],
    integers: frozenset[sympy.Symbol],
    is_basic: bool,
) -> Threshold | str:
    """Return a short form for m, an exact root for another unknown if possible, or the cause of failure."""
    assumptions = Assumptions(facts, integers)
    for style in [Style.SHORT] if unknown == M else [Style.EXACT, Style.SHORT]:
        try:
            options = Options(style, defers_side_conditions=True, is_basic=is_basic)
            return find_thresholds(goal, unknown, assumptions, options, direction=1)[0]
        except NoClosedFormError as error:
            no_decrease_message = f"the bound does not fall as {unknown} grows, so it certifies nothing"
            reason = str(error) if error.is_missing_rule else no_decrease_message
    return reason

"""A solved guarantee as an `Answer`, with its conditions and its steps."""

from collections.abc import Iterator
from fractions import Fraction
from string.templatelib import Template
from typing import TYPE_CHECKING

import sympy

from pacbounds.answer import Answer, Explanation
from pacbounds.errors import PacboundsError, UndecidedError
from pacbounds.formula.condition import Condition
from pacbounds.formula.conversion import substitute_values
from pacbounds.formula.functions import tau
from pacbounds.numeric.evaluation import Environment, Number, Values, format_value
from pacbounds.numeric.rounding import DIGITS, compute_rounded_value, format_decimal
from pacbounds.rendering.document import Math, Notation, Prose, join_prose
from pacbounds.solvers.closed_form import expand_formula, solve_in_closed_form
from pacbounds.solvers.conditions import Domains, bound_log_slope, collect_domains, reduce_conditions
from pacbounds.solvers.inapplicable import is_decidable
from pacbounds.solvers.inversion import solve_numerically
from pacbounds.solvers.problem import Problem, Solution, Unknown
from pacbounds.validation import RATE

if TYPE_CHECKING:
    from pacbounds.theorems.record import Theorem

_IID_ASSUMPTION = "The examples are i.i.d., from the distribution on which the true error is measured."
_FIXED_CLASS = "The hypothesis class is independent of the sample."
_MAX_EXACT_LENGTH = 24


def solve_problem(
    problem: Problem, unknown: Unknown, digits: int = DIGITS, estimate: Number | None = None
) -> Answer:
    """Solve `problem` for `unknown`: in closed form if it has symbols, and otherwise numerically."""
    theorem, conditions = problem.theorem, tuple[Condition, ...]()
    relation = ">=" if unknown == Unknown.M else "<="
    if problem.is_symbolic:
        try:
            solution = solve_in_closed_form(problem, unknown)
            conditions = _collect_conditions(problem, solution, unknown)
        except ZeroDivisionError:
            raise UndecidedError(f"sympy cannot find the sign of a constant in {theorem.name}") from None
        if unknown == theorem.bounds == Unknown.M:
            relation = theorem.claims[0].relation.rel_op
    else:
        solution = solve_numerically(problem, unknown, digits, estimate)
    if problem.uses_one_side:
        step = "Half of this bound holds for one side, so its `delta` is twice the probability of failure."
        value = solution.value / 2 if unknown == Unknown.DELTA else solution.value
        solution = solution._replace(value=value, steps=(*solution.steps, step))
    parameters = {name: value for name, value in solution.environment.items() if name in theorem.all_symbols}

    def explain() -> Explanation:
        assumptions = (
            _IID_ASSUMPTION,
            *([_FIXED_CLASS] if theorem.has_fixed_class else []),
            *theorem.assumes,
        )
        steps = (*_iter_steps(problem, solution, unknown, parameters), *solution.steps)
        return Explanation(
            theorem.summary,
            theorem.source,
            assumptions,
            steps,
            describe_errata(theorem),
            references=theorem.references,
        )

    return Answer(
        str(unknown),
        relation,
        solution.value,
        theorem.name,
        explain,
        parameters,
        is_probability=unknown != Unknown.M,
        conditions=conditions,
    )


def describe_errata(theorem: Theorem) -> tuple[str, ...]:
    """Return one note for each erratum of the theorem's source."""
    return tuple(f"Erratum: {e.where} prints {e.printed}. {e.problem}" for e in theorem.errata)


def describe_values(values: Values) -> Template:
    """Return "a = 1, b = 2", with long fractions rounded."""
    return join_prose(
        ", ", [Math(f"{name} = {_format_briefly(value)}") for name, value in sorted(values.items())]
    )


def _format_briefly(value: Number) -> str:
    exact_text = format_value(value)
    is_long = len(exact_text) > _MAX_EXACT_LENGTH and isinstance(value, Fraction)
    return format_decimal(value, 15, up=True) if is_long else exact_text


def collect_argument_domains(theorem: Theorem, values: Values) -> tuple[Domains, list[sympy.Rel]]:
    """Return `collect_domains` for the values of a theorem's symbols."""
    return collect_domains(
        (value, RATE if name == "train_error" else theorem.domain(name)) for name, value in values.items()
    )


def _collect_conditions(problem: Problem, solution: Solution, unknown: Unknown) -> tuple[Condition, ...]:
    """Return what the closed form requires, in the user's symbols."""
    theorem, environment = problem.theorem, solution.environment
    other_goals = theorem.goals[:-1] if unknown == Unknown.DELTA else theorem.goals[1:]
    # A built-in tail is at least 1 where the gap or gamma is 0, so both are positive at its largest root.
    is_largest_root = theorem.is_builtin and unknown == Unknown.EPS and theorem.bounds != Unknown.M
    required_conditions = problem.declared_conditions if is_largest_root else problem.conditions
    relations = [c.relation for c in (*required_conditions, *other_goals) if not is_decidable(c, environment)]
    if not theorem.is_builtin and theorem.bounds == Unknown.DELTA and unknown != Unknown.M:
        relations += bound_log_slope(theorem.goals[0].lesser_side, sympy.S.Zero)
    relations = [expand_formula(relation, environment) for relation in relations]
    for call in sorted(theorem.claims[0].relation.atoms(tau), key=str):
        size = {"m": expand_formula(call.args[0], environment)}
        relations += [substitute_values(condition, size) for condition in problem.growth_conditions]
    arguments = problem.environment.with_values(**{unknown: sympy.Symbol(str(unknown))})
    domains, argument_conditions = collect_argument_domains(theorem, arguments)
    if unknown == Unknown.M:
        return reduce_conditions([*solution.conditions, *relations, *argument_conditions], domains)
    # The question has no symbol for the unknown, so its conditions are restated at the answer.
    conditions = reduce_conditions([*solution.conditions, *relations, *argument_conditions], domains)
    return reduce_conditions(
        (substitute_values(c.relation, {unknown: solution.value}) for c in conditions), domains
    )


def _iter_steps(
    problem: Problem, solution: Solution, unknown: Unknown, parameters: Values
) -> Iterator[Prose]:
    theorem, environment = problem.theorem, solution.environment
    yield t"{theorem.name} states {theorem.claims[0].to_math()}."
    if theorem.is_gap_bound and "train_error" in environment:
        yield "The risk is at most the empirical risk plus the generalization gap, which is `eps` here."
    if tuned_parameters := {name: parameters[name] for name in theorem.tuned if name in parameters}:
        yield t"Its free parameters are set to {describe_values(tuned_parameters)}."
    values = {
        name: v for name, v in parameters.items() if name not in tuned_parameters and v != sympy.Symbol(name)
    }
    if problem.is_symbolic:
        if values:
            yield t"It is applied at {describe_values(values)}."
    elif unknown != Unknown.M and solution.value == 1:
        yield t"At {describe_values(values)}, it certifies nothing below 1."
    else:
        yield t"At {describe_values(values)}, {_describe_outcome(problem, environment)}."


def _describe_outcome(problem: Problem, environment: Environment) -> Template:
    goal = problem.theorem.goals[0]
    if not goal.symbols - {problem.theorem.bounds} <= environment.keys():
        return t"it is met"
    try:
        bound = format_decimal(compute_rounded_value(goal.lesser_side, environment, up=True), 8, up=True)
    except PacboundsError:
        return t"it is met"
    return t"its right side is at most {Notation.from_digits(bound)}"

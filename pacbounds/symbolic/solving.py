"""`solve`: the last root of an equation or the threshold of an inequality, certified or as a formula."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

import sympy

from pacbounds.answer import Answer, Explanation
from pacbounds.errors import PacboundsError
from pacbounds.formula.condition import Condition
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number
from pacbounds.numeric.rounding import DIGITS, compute_rounded_value, format_decimal
from pacbounds.rendering.document import Math, Prose, join_prose
from pacbounds.rendering.renderable import inherit_notation
from pacbounds.symbolic.context import Options, Style
from pacbounds.symbolic.enclosures import evaluate_at
from pacbounds.symbolic.expressions import get_variables, to_internal_form
from pacbounds.symbolic.inequality import Inequality, require_positive
from pacbounds.symbolic.roots import Crossing, find_last_crossing
from pacbounds.symbolic.statement import Conditions, Names, RelationLike, Statement
from pacbounds.symbolic.thresholds import NoClosedFormError, Threshold, find_thresholds
from pacbounds.validation import validate_digits

_MAX_BISECTED_DIGITS = 300


@inherit_notation
def solve(
    equation: RelationLike,
    unknown: str | sympy.Symbol = "m",
    *,
    where: Conditions = (),
    integers: Names = (),
    values: Mapping[str, FormulaLike] | None = None,
    digits: int | None = None,
) -> Answer:
    """Find the largest root of an equation, or the last threshold of an inequality, in a range.

    Parameters
    ----------
    equation : str or sympy relation
        An equation or an inequality.
    unknown : str or sympy.Symbol, default "m"
    where : str, sympy relation or a list of them, optional
        Conditions, such as the range of the unknown.
    integers : str or list of str, optional
        The integer variables. If the unknown is one, so is a numeric answer.
    values : dict, optional
        Numbers for other variables.
    digits : int, optional
        Significant digits. The value is then an mpmath number.

    Returns
    -------
    Answer
        A certified number: rounded up for an equation, and to the side where it holds for an inequality.
        ``parameters`` has the enclosure as "lower" and "upper", and any formula for the root as "exact".
        If other variables remain, the value is that formula, and without `where` they are taken to be
        positive.

    Raises
    ------
    NotApplicableError
        If there is no root in the range, or no formula for it.
    UndecidedError
        If the two sides touch at an irrational point, or change order in a gap of the range.

    Examples
    --------
    >>> solve("kl(0.1, q) = 0.05", "q", where="0.1 < q < 1").headline()
    'q = 0.2200786012 (rounded up)'
    >>> solve("1 - Bin(k, 10000, 4e-5) <= 1e-20", "k").value
    16
    """
    statement = Statement.parse(equation, where, integers, values)
    symbol = statement.get_variable(unknown, "unknown")
    digit_count = DIGITS if digits is None else validate_digits(digits)
    if len(get_variables(statement.relation, *statement.conditions)) > 1:
        return _solve_symbolically(statement, symbol)
    crossing = find_last_crossing(statement, symbol, min(digit_count, _MAX_BISECTED_DIGITS))
    exact_formula = _find_formula(statement, symbol, crossing)
    should_round_up = crossing.value == crossing.high
    value: Number = crossing.value
    is_rounded = crossing.low != crossing.high and symbol.name not in statement.integers
    if is_rounded:
        if digit_count > _MAX_BISECTED_DIGITS and exact_formula is None:
            raise PacboundsError(
                f"digits may be at most {_MAX_BISECTED_DIGITS} for a root that has no formula"
            )
        if digit_count > _MAX_BISECTED_DIGITS:
            value = compute_rounded_value(exact_formula, {}, up=should_round_up, digits=digit_count)
        else:
            value = Fraction(Decimal(format_decimal(value, digit_count, up=should_round_up)))
    parameters = {"lower": crossing.low, "upper": crossing.high} | (
        {} if exact_formula is None else {"exact": exact_formula}
    )
    steps = (
        ()
        if exact_formula is None
        else (t"Exactly, {Math(sympy.Eq(symbol, exact_formula, evaluate=False), unevaluated=False)}.",)
    )
    explanation = Explanation(
        _summarize_problem(statement), steps=steps, notes=_list_notes(crossing, is_rounded)
    )
    is_strict = statement.relation.rel_op in ("<", ">") and crossing.low == crossing.high
    relation = (
        "=" if crossing.is_equation else (">" if crossing.holds_above else "<") + ("" if is_strict else "=")
    )
    method = "exact arithmetic" if crossing.low == crossing.high else "interval arithmetic"
    return Answer(
        symbol.name, relation, value, method, explanation, parameters, rounds_up=should_round_up
    ).with_digits(digits)


def _summarize_problem(statement: Statement) -> Prose:
    subject = "largest root" if statement.relation.rel_op == "==" else "last threshold"
    conditions = t" for {join_prose(', ', list(map(Math, statement.where)))}" if statement.where else t""
    return t"The {subject} of {Math(statement.relation, unevaluated=True)}{conditions}."


def _list_notes(crossing: Crossing, is_rounded: bool) -> tuple[str, ...]:
    notes = []
    if is_rounded and not crossing.is_equation:
        low, high = (format_decimal(end, 6, up=end == crossing.high) for end in (crossing.low, crossing.high))
        notes.append(
            f"The threshold is between {low} and {high}, and is rounded to the side where the inequality "
            "holds. To bound its solutions, as in a kl inversion, use the other end."
        )
    if crossing.has_others is not False:
        existence = "are" if crossing.has_others else "may be"
        notes.append(f"There {existence} other roots in the range, below this one.")
    if not crossing.is_last:
        notes.append("A later root is excluded only up to `10^400`.")
    return tuple(notes)


def _find_exact_threshold(
    statement: Statement, unknown: sympy.Symbol, facts: list[Inequality]
) -> tuple[Threshold, tuple[Condition, ...]]:
    """Solve whichever order of the sides holds for large values. Return the root, and where it is one."""
    left, right = map(to_internal_form, statement.relation.args)
    assumptions, errors = statement.assumptions.extend(*facts), []
    options = Options(Style.EXACT, defers_side_conditions=True)
    for goal in (Inequality(right, left), Inequality(left, right)):
        try:
            threshold = find_thresholds(goal, unknown, assumptions, options, direction=1)[0]
        except NoClosedFormError as error:
            errors.append(error)
            continue
        is_root = threshold.bound is not None and threshold.solution.is_equivalence
        if is_root and (conditions := threshold.list_root_conditions()) is not None:
            return threshold, conditions
    missing_rules = (error for error in errors if error.is_missing_rule)
    raise next(
        missing_rules, NoClosedFormError(f"no formula for {unknown} in range solves {statement.claim}")
    )


def _find_formula(statement: Statement, unknown: sympy.Symbol, crossing: Crossing) -> sympy.Expr | None:
    """Return a formula whose value lies in the enclosure `crossing`, if the engine finds one."""
    if crossing.low == crossing.high:
        return sympy.Rational(crossing.low)
    if unknown.name in statement.integers:
        return None
    try:
        formula = _find_exact_threshold(statement, unknown, [])[0].bound
    except NoClosedFormError:
        return None
    low, high = (evaluate_at(sympy.Rational(end), {}) for end in (crossing.low, crossing.high))
    return (
        formula
        if evaluate_at(formula, {}).overlaps(low.union(high)) and evaluate_at(formula, {}).is_finite()
        else None
    )


def _solve_symbolically(statement: Statement, unknown: sympy.Symbol) -> Answer:
    variables = statement.assumptions.variables
    facts = [] if statement.where else list(map(require_positive, variables))
    try:
        threshold, conditions = _find_exact_threshold(statement, unknown, facts)
    except NoClosedFormError as error:
        other_names = ", ".join(symbol.name for symbol in variables if symbol != unknown)
        raise NoClosedFormError(
            f"{error}; give values for {other_names} to get a certified number, or use derive for a bound"
        ) from None
    relation = "="
    if statement.relation.rel_op != "==":
        is_true_above = threshold.solution.goal.lesser == statement.to_inequality().lesser
        relation = (">" if is_true_above else "<") + statement.relation.rel_op[1:]
    explanation = Explanation(
        _summarize_problem(statement),
        assumptions=("Every symbol is positive.",) if facts else (),
        steps=tuple(step.to_prose() for step in threshold.steps),
        notes=("This formula is unproved. Use derive for a bound that the kernel checks.",),
    )
    parameters = {"exact": threshold.bound}
    return Answer(
        unknown.name,
        relation,
        threshold.bound,
        "algebra",
        explanation,
        parameters,
        conditions=conditions,
    )

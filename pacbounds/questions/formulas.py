"""A user's own formulas: their certified values, and their orders of growth."""

from fractions import Fraction

import sympy

from pacbounds.answer import Answer, Explanation
from pacbounds.errors import InputError, UndecidedError, quote_value
from pacbounds.formula.conversion import FormulaLike, substitute_values, to_formula
from pacbounds.formula.parse import canonicalize_name
from pacbounds.numeric.constant_folding import fold_constants
from pacbounds.numeric.evaluation import Values
from pacbounds.numeric.relations import is_symbolically_zero
from pacbounds.numeric.rounding import compute_rounded_value
from pacbounds.rendering.document import Math, Prose
from pacbounds.rendering.renderable import inherit_notation
from pacbounds.solvers.arguments import ArgumentLike
from pacbounds.solvers.explanation import describe_values
from pacbounds.solvers.inversion import get_working_digits
from pacbounds.theorems.record import Theorem
from pacbounds.validation import UNCONSTRAINED, is_array, validate_number
lazy from pacbounds.numeric.array_evaluation import evaluate_array, to_float_array
lazy from pacbounds.symbolic.asymptotics import Limits, Order, compute_order
lazy from pacbounds.symbolic.expressions import to_internal_form
lazy from pacbounds.symbolic.statement import Conditions, Statement, to_formula_text


@inherit_notation
def evaluate(
    formula: FormulaLike, /, *, digits: int | None = None, down: bool = False, **values: ArgumentLike
) -> Answer:
    """Evaluate a formula: exactly if the value is rational, and otherwise with certified rounding.

    Parameters
    ----------
    formula : str or sympy.Expr
    digits : int, optional
        The number of significant digits.
    down : bool, default False
        Round down, and not up.
    **values
        A number or a formula for each symbol. With arrays, the result is floats that are not certified.

    Returns
    -------
    Answer

    Examples
    --------
    >>> evaluate("floor(log2(2^31 - 1) + 1)").value, evaluate("ceil(49/x^2)", x=0.7).value
    (31, 100)
    """
    unevaluated_formula = to_formula(formula, "the formula")
    names = {symbol.name for symbol in unevaluated_formula.free_symbols}
    given_values = {canonicalize_name(name): value for name, value in values.items()}
    if unused_names := sorted(given_values.keys() - names):
        raise InputError(f"the formula has no symbol {quote_value(unused_names[0])}")
    point = {
        name: validate_number(value, name, UNCONSTRAINED)
        for name, value in given_values.items()
        if not is_array(value)
    }
    if len(point) == len(given_values):
        return _build_answer(
            "value",
            substitute_values(unevaluated_formula, point),
            digits,
            down,
            t"The value of {Math(unevaluated_formula, unevaluated=True)}{_describe_point(point)}.",
        )
    substituted_formula = substitute_values(unevaluated_formula, point)
    if missing_names := sorted(
        {symbol.name for symbol in substituted_formula.free_symbols} - given_values.keys()
    ):
        raise InputError(f"with arrays, every symbol needs a value, and {missing_names[0]} has none")
    array = evaluate_array(
        substituted_formula,
        {name: to_float_array(value, name) for name, value in given_values.items() if is_array(value)},
    )
    return Answer("value", "=", array, "floating point", lambda: Explanation("Floats, not certified."))


@inherit_notation
def find_order(
    formula: FormulaLike | Theorem, limits: Limits | None = None, *, where: Conditions = ()
) -> Order:
    """Return the order of growth of a formula together with its limits and its proof. See `order`.

    Returns
    -------
    Order

    Examples
    --------
    >>> find_order("8*d/eps + 3")
    d/eps as d -> oo, eps -> 0 (proved)
    """
    unevaluated_formula = to_formula(
        formula.formula if isinstance(formula, Theorem) else formula, "the formula"
    )
    assumptions = (
        Statement.parse(f"{to_formula_text(unevaluated_formula)} >= 0", where).assumptions
        if where != ()
        else None
    )
    return compute_order(to_internal_form(unevaluated_formula), limits, assumptions)


def order(
    formula: FormulaLike | Theorem, limits: Limits | None = None, *, where: Conditions = ()
) -> sympy.Expr:
    """Return a formula up to a constant factor, in the given limits.

    Parameters
    ----------
    formula : str, sympy.Expr or Theorem
    limits : dict, optional
        Maps a variable to 0 or "oo". Every other symbol is positive and fixed. By default `eps`, `delta` and
        `gamma` tend to 0 and the other symbols to infinity; if that leaves the order open, only the former
        move.
    where : str, sympy relation or a list of them, optional
        Conditions, such as ``r < eps``. The default limits respect them.

    Returns
    -------
    sympy.Expr
        It is not proved. `find_order` has the limits and the proof too.

    Examples
    --------
    >>> order("8*d/eps + 3"), order("d*ln(1 + m/d)", limits={"m": "oo"})
    (d/eps, d*log(m))
    """
    return find_order(formula, limits, where=where).value


def _build_answer(
    quantity: str, formula: sympy.Expr, digits: int | None, down: bool, meaning: Prose
) -> Answer:
    if formula.free_symbols:
        return Answer(
            quantity,
            "=",
            fold_constants(formula, "the formula"),
            "substitution",
            lambda: Explanation(meaning),
        )
    try:
        low, high = (
            compute_rounded_value(formula, {}, up=up, digits=get_working_digits(digits))
            for up in (False, True)
        )
    except UndecidedError:
        if not is_symbolically_zero(formula):
            raise
        low = high = Fraction(0)
    value = (
        int(low)
        if low == high and isinstance(low, Fraction) and low.denominator == 1
        else low
        if down
        else high
    )
    method = "exact arithmetic" if low == high else "interval arithmetic"
    exact_value_notes = (f"Exactly, it is `{value}`.",) if low == high and isinstance(value, Fraction) else ()
    explanation = Explanation(meaning, steps=exact_value_notes)
    return Answer(quantity, "=", value, method, lambda: explanation, rounds_up=not down).with_digits(digits)


def _describe_point(point: Values) -> Prose:
    return t" at {describe_values(point)}" if point else t""

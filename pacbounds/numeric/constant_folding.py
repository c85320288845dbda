"""Evaluation of the constants in a user's formula by certified arithmetic, before sympy simplifies it."""

from collections.abc import Iterator

import sympy
from flint import arb

from pacbounds.errors import InputError, UndecidedError, UndefinedError, quote_value
from pacbounds.formula.backends.arithmetic import ExactOrBall, is_exact
from pacbounds.formula.conversion import substitute_subexpressions, to_formula
from pacbounds.formula.functions import tau
from pacbounds.formula.parse import to_canonical_form
from pacbounds.formula.size_limits import MAX_DIGITS
from pacbounds.numeric.evaluation import MAX_MAGNITUDE, START_BITS, compile_expression, evaluate_at_precision


def fold_constants(value: object, name: str) -> sympy.Expr:
    """Return the argument `name` in sympy's ordinary form, with its rational constants evaluated.

    sympy alone would make ln(-1) complex, and can round a constant wrongly.

    Raises
    ------
    InputError
        If `value` is not a formula, or a constant in it is undefined or too large.
    UndecidedError
        If sympy's simplification would change the value of a constant.

    Examples
    --------
    >>> fold_constants("floor(10*ln(2))*m", "the formula")
    6*m
    """
    unevaluated_formula = to_formula(value, name)
    if unevaluated_formula.is_Atom:
        return unevaluated_formula
    try:
        folded_constants = {
            constant: _fold_constant(constant, name) for constant in _iter_constants(unevaluated_formula)
        }
        return to_canonical_form(substitute_subexpressions(unevaluated_formula, folded_constants))
    except UndefinedError as error:
        raise UndefinedError(f"{name} has no real value at {quote_value(value)}: {error}") from None


def _iter_constants(node: sympy.Basic) -> Iterator[sympy.Expr]:
    if node.args and isinstance(node, sympy.Expr) and not node.free_symbols and not node.has(tau):
        yield node
    elif not isinstance(node, sympy.Sum | sympy.Product | sympy.Integral):
        for argument in node.args:
            yield from _iter_constants(argument)


def _enclose_constant(constant: sympy.Expr) -> ExactOrBall:
    return evaluate_at_precision(compile_expression(constant), {}, 16 * START_BITS)


def _fold_constant(constant: sympy.Expr, name: str) -> sympy.Expr:
    value = _enclose_constant(constant)
    if is_exact(value):
        return sympy.Rational(int(value.p), int(value.q))
    if not abs(value) < MAX_MAGNITUDE:
        raise InputError(
            f"{name} contains a number that is not finite, or has more than {MAX_DIGITS:,} digits"
        )
    # sympy takes ln(1 + 1e-200) for zero, and may then select the wrong branch of a maximum or a square root.
    if not arb(_enclose_constant(to_canonical_form(constant))).overlaps(value):
        raise UndecidedError(
            f"{name} contains a constant that cannot be simplified safely; give it in digits"
        )
    return constant

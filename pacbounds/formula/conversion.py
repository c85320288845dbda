"""Conversion of a user's number, text or sympy object to an exact expression, and substitution in it."""

import numbers
import operator
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import inf

import sympy

from pacbounds.errors import FormulaError, InputError, quote_value
from pacbounds.formula.function_table import BIG_OPERATORS, build_logarithm, find_notation, get_function_spec
from pacbounds.formula.names import CONSTANTS, canonicalize_name, check_distinct_names, validate_name
from pacbounds.formula.parse import build_big_operator, parse_expression, to_canonical_form
from pacbounds.formula.parsed_objects import find_typed_form
from pacbounds.formula.size_limits import check_depth, check_size

type FormulaLike = str | int | float | Fraction | Decimal | sympy.Expr
"""Anything that `to_formula` accepts: text, a number or a sympy expression."""

_NON_REAL_VALUES = (sympy.nan, sympy.oo, -sympy.oo, sympy.zoo, sympy.I)
_STRUCTURAL_TYPES = (sympy.Add, sympy.Mul, sympy.Pow, sympy.Rational)


def to_formula(value: object, name: str = "the value") -> sympy.Expr:
    """Return `value` as an exact, unevaluated expression whose text form parses to the same formula.

    Parameters
    ----------
    value : FormulaLike
        A float stands for the decimal of its `repr`. Symbols get their canonical names.
    name : str
        The name of the parameter, for error messages.

    Raises
    ------
    InputError
        If `value` is not a real, finite formula of known functions and valid names.

    Examples
    --------
    >>> to_formula(0.05), to_formula("ε/ε")
    (1/20, eps/eps)
    """
    if type(value) is float and 0 < value < inf:  # The parser would give the same result, but slowly.
        return sympy.Rational(*Decimal(repr(value)).as_integer_ratio())
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        number = sympy.Rational(int(value.numerator), int(value.denominator))
        check_size(number, name)
        return number
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | Decimal | sympy.Expr):
        raise InputError(f"{name} must be a number or a formula, not {quote_value(value)}")
    try:
        if (formula := find_typed_form(value)) is not None:
            return formula
        if isinstance(value, sympy.Expr):
            check_depth(value, "the expression")
            formula = _normalize_node(value)
            check_size(formula, "the expression")
            _check_symbols(value)
        else:
            formula = parse_expression(str(value))
            if "_" in str(value):
                _check_symbols(formula)
    except FormulaError as error:
        raise FormulaError(f"{name}: {error}") from None
    return formula


def _normalize_node(node: sympy.Basic) -> sympy.Basic:
    """Return a sympy object in the terms that the parser would have built."""
    if isinstance(node, sympy.Symbol):
        return _normalize_symbol(node)
    if node.is_Float:
        is_double = node._prec <= 53 and 1e-300 < abs(node) < 1e300
        return parse_expression(repr(float(node)) if is_double else str(node))
    if node in _NON_REAL_VALUES:
        raise FormulaError(f"it must be real and finite, and it contains {node}")
    if isinstance(node, BIG_OPERATORS):
        return _normalize_big_operator(node)
    arguments = [_normalize_node(argument) for argument in node.args]
    if isinstance(node, sympy.log) and len(arguments) == 2:
        return build_logarithm(*arguments)
    if not (isinstance(node, _STRUCTURAL_TYPES) or node in CONSTANTS.values()):
        get_function_spec(node)
    return _replace_arguments(node, arguments)


def _normalize_big_operator(node: sympy.Expr) -> sympy.Expr:
    """Return nested operators with one limit each."""
    result = _normalize_node(node.function)
    for limit in node.limits:
        if len(limit) != 3 or limit[1] == sympy.oo or limit[2] == -sympy.oo:
            raise FormulaError(
                f"sympy's {node.func.__name__} needs a lower limit below oo and an upper limit"
            )
        ends = (end if end in (sympy.oo, -sympy.oo) else _normalize_node(end) for end in limit)
        result = build_big_operator(node.func, result, ends)
    return result


def _normalize_symbol(symbol: sympy.Symbol) -> sympy.Symbol:
    name = validate_name(symbol.name)
    notation = find_notation(name)
    if name in CONSTANTS or (notation and notation.is_reserved) or not symbol.is_commutative:
        raise FormulaError(
            f"the symbol {quote_value(symbol.name)} would be read as something else; "
            "use a plain symbol that is not named like a constant or a function"
        )
    return symbol if name == symbol.name else sympy.Symbol(name, **symbol.assumptions0)


@lru_cache(maxsize=4096)
def _check_symbols(formula: sympy.Expr) -> None:
    """Raise if two symbols that are in scope together would be printed alike."""
    scopes = [{*total.function.free_symbols, *total.variables} for total in formula.atoms(*BIG_OPERATORS)]
    for symbols in (formula.free_symbols, *scopes):
        names = sorted(canonicalize_name(symbol.name) for symbol in symbols)
        if duplicates := [name for name, next_name in pairwise(names) if name == next_name]:
            raise FormulaError(f"two different sympy symbols have the same name, {duplicates[0]}")
        check_distinct_names(names)


def to_expression(value: object, name: str = "the value") -> sympy.Expr:
    """Return `to_formula(value, name)` in sympy's ordinary, evaluated form.

    Examples
    --------
    >>> to_expression("ε/ε")
    1
    """
    result = to_canonical_form(to_formula(value, name))
    if result.has(sympy.nan, sympy.zoo, sympy.I):
        raise InputError(f"{name} has no real value: {quote_value(value)}")
    return result


def substitute_subexpressions(
    unevaluated: sympy.Basic, replacements: Mapping[sympy.Basic, sympy.Basic]
) -> sympy.Basic:
    """Replace subexpressions of `unevaluated`, and evaluate nothing.

    Examples
    --------
    >>> substitute_subexpressions(parse_expression("ln(x)"), {sympy.Symbol("x"): sympy.E})
    log(E)
    """
    if unevaluated in replacements:
        return replacements[unevaluated]
    if isinstance(unevaluated, BIG_OPERATORS):
        return _substitute_in_big_operator(unevaluated, replacements)
    return _replace_arguments(
        unevaluated, [substitute_subexpressions(argument, replacements) for argument in unevaluated.args]
    )


def _replace_arguments(node: sympy.Basic, arguments: Sequence[sympy.Basic]) -> sympy.Basic:
    if all(map(operator.is_, arguments, node.args, strict=True)):
        return node
    if isinstance(node, sympy.Tuple):
        return node.func(*arguments)
    return node.func(*arguments, evaluate=False)


def substitute_values(
    unevaluated: sympy.Basic, values: Mapping[str, int | Fraction | sympy.Expr]
) -> sympy.Basic:
    """Replace the symbols of `unevaluated` by their `values`, by name, and evaluate nothing.

    Examples
    --------
    >>> substitute_values(parse_expression("ln(x)"), {"x": 1})
    log(1)
    """
    symbols = (symbol for symbol in unevaluated.free_symbols if symbol.name in values)
    return substitute_subexpressions(
        unevaluated, {symbol: sympy.sympify(values[symbol.name], strict=True) for symbol in symbols}
    )


def _substitute_in_big_operator(
    total: sympy.Expr, replacements: Mapping[sympy.Basic, sympy.Basic]
) -> sympy.Basic:
    """The index is a bound variable: it is not replaced, and is renamed if it would capture a symbol."""
    *inner_limits, (index, *endpoints) = total.limits
    term = total.func(total.function, *inner_limits) if inner_limits else total.function
    term_replacements = {
        subexpression: replacement
        for subexpression, replacement in replacements.items()
        if subexpression != index and term.has(subexpression)
    }
    reserved_names = {
        symbol.name for replacement in term_replacements.values() for symbol in replacement.free_symbols
    }
    if index.name in reserved_names:
        reserved_names |= {symbol.name for symbol in term.atoms(sympy.Symbol)}
        candidates = sympy.numbered_symbols(index.name, start=1)
        term_replacements[index] = next(symbol for symbol in candidates if symbol.name not in reserved_names)
    limits = (
        term_replacements.get(index, index),
        *(substitute_subexpressions(end, replacements) for end in endpoints),
    )
    if not term_replacements and limits == tuple(total.limits[-1]):
        return total
    return build_big_operator(total.func, substitute_subexpressions(term, term_replacements), limits)

"""Limits on a formula, checked before anything tries to compute it."""

import math
from collections.abc import Callable
from functools import lru_cache

import sympy

from pacbounds.errors import FormulaError, quote_value
from pacbounds.formula.function_table import FUNCTIONS, SizeClass
from pacbounds.formula.functions import EAGER_TERMS

MAX_DEPTH = 60
MAX_DIGITS = 100_000
_MAX_FACTORS = 200
_SIZE_CLASSES = {function: spec.size_class for function, spec in FUNCTIONS.items()}
_LOGARITHMIC_FUNCTIONS = tuple(
    function for function in FUNCTIONS if _SIZE_CLASSES[function] is SizeClass.LOGARITHMIC
)
_EXPONENTIAL_FUNCTIONS = tuple(
    function for function in FUNCTIONS if _SIZE_CLASSES[function] is SizeClass.EXPONENTIAL
)
_APPROXIMATIONS: dict[type, Callable[..., float]] = {
    sympy.Add: lambda *terms: math.fsum(terms),
    sympy.Mul: lambda *factors: math.prod(factors),
    sympy.Pow: math.pow,
    **{function: spec.approximate for function, spec in FUNCTIONS.items() if spec.approximate},
}


def check_depth(expression: sympy.Basic, text: str) -> None:
    """Raise `FormulaError`, quoting `text`, if `expression` is too deep for recursive algorithms."""
    level = {id(expression): expression}
    # A subtraction or a division takes two levels of the tree.
    for _ in range(2 * MAX_DEPTH):
        level = {id(argument): argument for node in level.values() for argument in node.args}
        if not level:
            return
    raise FormulaError(f"{quote_value(text)} is nested more than {MAX_DEPTH} deep")


def check_size(expression: sympy.Basic, text: str) -> None:
    """Raise `FormulaError`, quoting `text`, if a constant in `expression` could exceed `MAX_DIGITS`."""
    try:
        _estimate_digits(expression)
    except OverflowError:
        raise FormulaError(
            f"{quote_value(text)} is too large: numbers may have at most {MAX_DIGITS:,} digits"
        ) from None


# A logarithm inside an exponential is visited twice, which would double the work at each level.
@lru_cache(maxsize=4096)
def _estimate_digits(node: sympy.Basic) -> float:
    """Return an upper estimate of the digits in any number that sympy could compute from `node`."""
    parts = [_estimate_digits(argument) for argument in node.args]
    size_class = _SIZE_CLASSES.get(node.func)
    if node.is_Rational:
        digits = math.log10(max(abs(node.p), node.q))
    elif node.is_Pow:
        base_digits = 0.5 if node.base in (sympy.E, sympy.pi) and node.exp.has(sympy.log) else parts[0]
        digits = base_digits and base_digits * max(1.0, _estimate_constant(node.exp))
        digits = max(digits, _estimate_power_digits(node.exp) if node.base.has(sympy.E, sympy.exp) else 0)
    elif isinstance(node, sympy.exp):
        digits = _estimate_constant(node.args[0]) / 2 if node.has(*_LOGARITHMIC_FUNCTIONS) else parts[0]
        digits = max(digits, _estimate_power_digits(node.args[0]))
    elif size_class is SizeClass.FACTORIAL and not node.free_symbols:
        digits = _estimate_constant(node.args[0]) * parts[0]
    elif size_class in (SizeClass.BINOMIAL, SizeClass.PARTIAL_SUM) and not node.free_symbols:
        term_count, max_argument = sorted(map(_estimate_constant, node.args[:2]))
        digits = term_count * max(parts)
        if size_class is SizeClass.PARTIAL_SUM and term_count > EAGER_TERMS:
            digits = sum(parts)
        if size_class is SizeClass.BINOMIAL and not all(map(_is_natural, node.args)):
            # For other arguments sympy multiplies out every factor, and slowly.
            digits = max(digits, max_argument * MAX_DIGITS / _MAX_FACTORS)
    else:
        digits = sum(parts) + (math.log10(len(parts)) if node.is_Add else 0)
    if digits > MAX_DIGITS:
        raise OverflowError
    return digits


def _estimate_power_digits(exponent: sympy.Basic) -> float:
    """sympy rewrites exp(c*log(b)) as b**c, which has many digits even where log(b) is close to zero."""
    if isinstance(exponent, _LOGARITHMIC_FUNCTIONS):
        return sum(map(_estimate_digits, exponent.args))
    if not (exponent.is_Add or exponent.is_Mul):
        return 0.0
    weights = [_estimate_power_digits(part) for part in exponent.args]
    if exponent.is_Add or not any(weights):
        return sum(weights)
    factors = (part for part, weight in zip(exponent.args, weights, strict=True) if not weight)
    return sum(weights) * math.prod(map(_estimate_constant, factors))


def _is_natural(constant: sympy.Basic) -> bool:
    is_integer = all(
        part.is_Integer or part.is_Add or part.is_Mul or (part.is_Pow and _is_natural(part.exp))
        for part in sympy.preorder_traversal(constant)
    )
    return is_integer and _approximate_value(constant) >= 0


def _estimate_constant(node: sympy.Basic) -> float:
    """Return an upper estimate of the constant that remains of `node` if its symbols cancel."""
    if node.is_Rational:
        return float(abs(node.p) / node.q)
    if not node.free_symbols:
        value = _approximate_value(node)
        if math.isfinite(value):
            return abs(value)
        return math.inf if node.has(*_EXPONENTIAL_FUNCTIONS) else 10.0 ** _estimate_digits(node)
    parts = [_estimate_constant(argument) for argument in node.args]
    if node.is_Mul:
        return math.prod(parts)
    return sum(parts) if node.is_Add else 1.0


def _approximate_value(constant: sympy.Basic) -> float:
    """Return the value in floats, or nan if that fails. sympy's own evaluation may not terminate."""
    try:
        if constant.is_Rational or constant.is_NumberSymbol:
            return float(constant.p / constant.q if constant.is_Rational else constant)
        return float(_APPROXIMATIONS[constant.func](*map(_approximate_value, constant.args)))
    except KeyError, TypeError, ValueError, ArithmeticError:
        return math.nan

"""Enclosures of an expression at a point, and over a box whose sides may be unbounded."""

from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy
from flint import arb, ctx, fmpq

from pacbounds.errors import PacboundsError, UndecidedError
from pacbounds.formula.function_table import BIG_OPERATORS
from pacbounds.formula.functions import Bin, MinOfBounds, Phi, kl
from pacbounds.numeric.evaluation import Scope, compile_expression
from pacbounds.symbolic.expressions import Abbreviation, get_symbols, get_variables, is_masked_integer

INFINITY = arb.pos_inf()
PRECISION = 320
_MAX_BINARY_EXPONENT = 10**6

type Point = Mapping[str, fmpq | arb]


class Range(NamedTuple):
    """A closed interval with exact endpoints, which may be infinite."""

    low: arb
    high: arb

    @property
    def sign(self) -> int:
        """1 or -1 if every member has that sign, else 0."""
        return 1 if self.low > 0 else -1 if self.high < 0 else 0


REAL_LINE = Range(-INFINITY, INFINITY)


class EmptyRangeError(Exception):
    """The expression is defined at no point of the box."""


def evaluate_at(expression: sympy.Expr, point: Point) -> arb:
    """Return an enclosure of `expression` at `point`. It is nan where the expression is undefined."""
    implicit_values = {
        symbol.name: evaluate_at(symbol.definition, point)
        if isinstance(symbol, Abbreviation)
        else fmpq(int(symbol.name))
        for symbol in get_symbols(expression)
        if isinstance(symbol, Abbreviation) or is_masked_integer(symbol)
    }
    precision = max(ctx.prec, PRECISION)
    with ctx.workprec(precision):
        try:
            return arb(compile_expression(expression)(Scope({**point, **implicit_values}, precision // 3)))
        except PacboundsError, ZeroDivisionError, OverflowError, KeyError:
            return arb.nan()


def get_sign(value: arb) -> int:
    """Return 1 or -1 if the enclosure `value` has that sign, else 0."""
    return 1 if value > 0 else -1 if value < 0 else 0


def to_range(low: fmpq | arb, high: fmpq | arb) -> Range:
    """Return the range from the lower end of `low` to the upper end of `high`."""
    low, high = arb(low), arb(high)
    return Range(
        low.lower() if low.is_finite() else -INFINITY, high.upper() if high.is_finite() else INFINITY
    )


def enclose(
    node: sympy.Expr, box: Mapping[sympy.Symbol, Range], cache: dict[sympy.Expr, Range] | None = None
) -> Range:
    """Return a range that contains the value of `node` at every point of `box` where it is defined.

    `cache` holds the ranges of subexpressions over the same box.
    """
    cache = {} if cache is None else cache
    if node not in cache:
        if not get_variables(node):
            cache[node] = _enclose_constant(node, ctx.prec)
        elif node.is_Symbol or isinstance(node, BIG_OPERATORS):
            cache[node] = box.get(node, REAL_LINE)
        else:
            cache[node] = _enclose_operation(node, [enclose(argument, box, cache) for argument in node.args])
    return cache[node]


@lru_cache(maxsize=4096)
def _enclose_constant(node: sympy.Expr, _precision: int) -> Range:
    value = evaluate_at(node, {})
    return to_range(value, value)


def _enclose_operation(node: sympy.Expr, parts: list[Range]) -> Range:
    if node.is_Add:
        return to_range(sum(part.low for part in parts), sum(part.high for part in parts))
    if node.is_Mul:
        return reduce(multiply_ranges, parts)
    if node.is_Pow:
        return _enclose_power(parts[0], node.exp, parts[1])
    if isinstance(node, sympy.Max | sympy.Min | MinOfBounds):
        select = max if isinstance(node, sympy.Max) else min
        return Range(select(part.low for part in parts), select(part.high for part in parts))
    return _ENCLOSURES[node.func](*parts) if node.func in _ENCLOSURES else REAL_LINE


def multiply_ranges(first: Range, second: Range) -> Range:
    """Return the range of products."""
    lows, highs = [], []
    for a in first:
        for b in second:
            if a.is_zero() or b.is_zero():
                low = high = arb(0)
            elif a.is_finite() and b.is_finite():
                low, high = (a * b).lower(), (a * b).upper()
            else:
                low = high = INFINITY if (a > 0) == (b > 0) else -INFINITY
            lows.append(low)
            highs.append(high)
    return Range(min(lows), max(highs))


def _negate_range(values: Range) -> Range:
    return Range(-values.high, -values.low)


def _enclose_exp(values: Range) -> Range:
    # Arb loses all accuracy on larger arguments.
    limit = arb(2) ** 100
    low, high = to_range(min(values.low, limit).exp(), max(values.high, -limit).exp())
    return Range(max(low, arb(0)), high)


def _enclose_log(values: Range) -> Range:
    if values.high <= 0:
        raise EmptyRangeError
    return to_range(values.low.log(), values.high.log())


def _enclose_power(base: Range, exponent: sympy.Expr, exponents: Range) -> Range:
    if exponent.is_Rational and exponent < 0:
        values = _enclose_power(base, -exponent, _negate_range(exponents))
        if values.low < 0 < values.high or values.low == values.high == 0:
            return REAL_LINE
        return (
            _invert_range(values) if values.low >= 0 else _negate_range(_invert_range(_negate_range(values)))
        )
    is_integer = exponents.low == exponents.high and exponents.low.is_integer()
    if base.low < 0 and is_integer and exponents.low > 0:
        left = _enclose_power(Range(max(-base.high, arb(0)), -base.low), exponent, exponents)
        left = left if int(exponents.low.unique_fmpz()) % 2 == 0 else _negate_range(left)
        right = _enclose_power(Range(arb(0), base.high), exponent, exponents) if base.high > 0 else left
        return Range(min(left.low, right.low), max(left.high, right.high))
    if base.low < 0 and not exponent.is_Rational:
        return REAL_LINE
    if base.high < 0:
        raise EmptyRangeError
    if exponent.is_Rational:
        power = fmpq(exponent.p, exponent.q)
        low, high = to_range(*(end**power if end > 0 else arb(0) for end in base))
        return Range(max(low, arb(0)), high)
    if base.high.is_zero():
        return Range(arb(0), INFINITY)
    return _enclose_exp(multiply_ranges(exponents, _enclose_log(base)))


def _invert_range(values: Range) -> Range:
    return to_range(1 / values.high if values.high.is_finite() else arb(0), 1 / values.low)


def has_rational_form(value: arb) -> bool:
    """Return whether the midpoint of `value` is a fraction that fits in memory, unlike exp(-10^12)."""
    return bool(value.is_finite() and abs(value.mid().man_exp()[1]) <= _MAX_BINARY_EXPONENT)


def to_fmpq(value: arb) -> fmpq:
    """Return the exact number `value` as a fraction."""
    if not has_rational_form(value):
        raise UndecidedError(f"the value {value.str(3, radius=False)} is too large or too close to zero")
    return value.fmpq()


def _evaluate_function(function: type, *arguments: arb) -> arb:
    """Evaluate `function` at exact endpoints. The result is nan if one is infinite."""
    if not all(has_rational_form(argument) and abs(argument) < arb(10) ** 400 for argument in arguments):
        return arb.nan()
    symbols = sympy.symbols(f"a:{len(arguments)}")
    point = {symbol.name: argument.fmpq() for symbol, argument in zip(symbols, arguments, strict=True)}
    return evaluate_at(function(*symbols, evaluate=False), point)


def _to_integer_range(values: Range) -> Range:
    low = values.low.ceil().lower() if values.low.is_finite() else values.low
    return Range(low, values.high.floor().upper() if values.high.is_finite() else values.high)


def _enclose_binomial_tail(successes: Range, trials: Range, probability: Range) -> Range:
    """Bin(k, m, p) is nondecreasing in k, and nonincreasing in m and p."""
    k, m = _to_integer_range(successes), _to_integer_range(trials)
    p = Range(max(probability.low, arb(0)), min(probability.high, arb(1)))
    low, high = to_range(
        _evaluate_function(Bin, k.low, m.high, p.high), _evaluate_function(Bin, k.high, m.low, p.low)
    )
    return Range(max(low, arb(0)), min(high, arb(1)))


def _enclose_subset_count(size: Range, points: Range) -> Range:
    d, m = _to_integer_range(size), _to_integer_range(points)
    low, high = to_range(_evaluate_function(Phi, d.low, m.low), _evaluate_function(Phi, d.high, m.high))
    return Range(max(low, arb(0)), high)


def _enclose_binomial(top: Range, bottom: Range) -> Range:
    if not (bottom.low >= 0 and top.low >= bottom.high):
        return REAL_LINE
    if bottom.low != bottom.high:
        return Range(arb(1), INFINITY)
    low, high = to_range(*(_evaluate_function(sympy.binomial, end, bottom.low) for end in top))
    return Range(max(low, arb(1)), high)


def _enclose_factorial(values: Range) -> Range:
    if not values.low >= 1:
        return Range(arb(1) / 2, to_range(0, (max(values.high, arb(1)) + 1).gamma()).high)
    low, high = to_range(*((end + 1).gamma() for end in values))
    return Range(max(low, arb(1)), high)


def _enclose_divergence(first: Range, second: Range) -> Range:
    """kl(p, q) is 0 at p = q, and increases as either argument moves away from the other."""
    p, q = (Range(max(values.low, arb(0)), min(values.high, arb(1))) for values in (first, second))
    if p.low > p.high or q.low > q.high:
        raise EmptyRangeError
    corners = [to_range(*[_evaluate_function(kl, a, b)] * 2) for a, b in ((p.low, q.high), (p.high, q.low))]
    low = corners[1].low if p.high < q.low else corners[0].low if q.high < p.low else arb(0)
    return Range(max(low, arb(0)), max(corner.high for corner in corners))


_ENCLOSURES: dict[type, Callable[..., Range]] = {
    sympy.exp: _enclose_exp,
    sympy.log: _enclose_log,
    sympy.floor: lambda values: to_range(values.low.floor(), values.high.floor()),
    sympy.ceiling: lambda values: to_range(values.low.ceil(), values.high.ceil()),
    sympy.factorial: _enclose_factorial,
    sympy.binomial: _enclose_binomial,
    Bin: _enclose_binomial_tail,
    Phi: _enclose_subset_count,
    kl: _enclose_divergence,
}

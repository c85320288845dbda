"""Evaluation of a sympy expression to its exact value or an enclosure, at increasing accuracy."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Self, cast

import sympy
from flint import arb, ctx, fmpq

from pacbounds.errors import InputError, UndefinedError
from pacbounds.formula.backends.arithmetic import (
    ONE,
    ZERO,
    ExactOrBall,
    can_stay_exact,
    enclose_power,
    is_exact,
    to_integer,
)
from pacbounds.formula.digits import format_rational
from pacbounds.formula.function_table import build_logarithm, get_function_spec
from pacbounds.formula.size_limits import MAX_DIGITS
from pacbounds.formula.text import format_text
from pacbounds.numeric import quadrature

type Number = int | Fraction | sympy.Expr
"""An exact value. A sympy expression is an irrational constant or, where `is_symbolic`, a formula."""

type Values = Mapping[str, Number]
"""A constant for each symbol, by name. An `Environment` also supplies the growth function."""


class Environment(frozendict[str, Number]):
    """The values of symbols, and the growth function that `tau(...)` stands for: an expression in `m`."""

    __slots__ = ("growth",)
    growth: sympy.Expr | None

    def __new__(cls, values: Values = frozendict(), growth: sympy.Expr | None = None) -> Self:
        environment = cast(Self, super().__new__(cls, values))
        environment.growth = growth
        return environment

    def with_values(self, **values: Number) -> Environment:
        """Return a copy in which `values` are added or replaced."""
        return Environment({**self, **values}, self.growth)

    def without(self, *names: str) -> Environment:
        """Return a copy without the symbols `names`."""
        return Environment({name: value for name, value in self.items() if name not in names}, self.growth)


MAX_TERMS = 100_000
MAX_MAGNITUDE = arb(10) ** MAX_DIGITS
START_BITS = 56
MISSING_GROWTH = "tau needs a class: give d=, or a growth formula as tau="


@dataclass(slots=True)
class Scope:
    """The values of the symbols at the accuracy `bits`, and the growth function."""

    values: dict[str, ExactOrBall]
    bits: int
    growth: sympy.Expr | None = None
    iteration_count: int = 1
    """The product of the lengths of the enclosing sums, which share the limit `MAX_TERMS`."""


type Compiled = Callable[[Scope], ExactOrBall]

_CONSTANTS = {sympy.E: arb.const_e, sympy.pi: arb.pi}


@lru_cache(maxsize=8192)
def compile_expression(node: sympy.Expr) -> Compiled:
    """Return a function that computes the exact value or an enclosure of `node` in a `Scope`.

    Raises
    ------
    FormulaError
        If `node` has a function that is not in the function table.

    Examples
    --------
    >>> evaluate_at_precision(compile_expression(1 / sympy.Symbol("m")), {"m": 3}, START_BITS)
    1/3
    """
    if node.is_Rational:
        constant = fmpq(node.p, node.q)
        return lambda _: constant
    if node.is_Symbol:
        name = node.name
        return lambda scope: scope.values[name]
    if enclose_constant := _CONSTANTS.get(node):
        return lambda _: enclose_constant()
    if isinstance(node, sympy.Sum | sympy.Product | sympy.Integral):
        return _compile_big_operator(node)
    if node.func == sympy.log and len(node.args) == 2:
        return compile_expression(build_logarithm(*node.args))
    arguments = [compile_expression(argument) for argument in node.args]
    if node.is_Add or node.is_Mul:
        combine = operator.add if node.is_Add else operator.mul
        first_argument, second, *other_arguments = arguments
        if not other_arguments:
            return lambda scope: combine(first_argument(scope), second(scope))
        return lambda scope: reduce(combine, [argument(scope) for argument in arguments])
    enclose = enclose_power if node.is_Pow else get_function_spec(node).enclose
    if enclose is None:
        return lambda scope: _enclose_growth(scope, arguments[0](scope))
    return lambda scope: enclose(scope.bits, *[argument(scope) for argument in arguments])


def _compile_big_operator(node: sympy.Sum | sympy.Product | sympy.Integral) -> Compiled:
    *inner_limits, (index, *endpoints) = node.limits
    if len(endpoints) != 2:
        raise InputError(f"an integral needs both limits, as in Integral(f, ({index}, a, b))")
    body = node.func(node.function, *inner_limits) if inner_limits else node.function
    term, is_product = compile_expression(body), isinstance(node, sympy.Product)
    if isinstance(node, sympy.Integral) or sympy.oo in endpoints or -sympy.oo in endpoints:
        names = sorted(symbol.name for symbol in node.free_symbols)

        def enclose(scope: Scope) -> ExactOrBall:
            values, bits = {name: scope.values[name] for name in names}, min(scope.bits, quadrature.MAX_BITS)
            arguments = node.func, body, (index, *endpoints), scope.growth, bits
            if all(map(is_exact, values.values())):
                return _enclose_limit_cached(*arguments, frozendict(values))
            return _enclose_limit(*arguments, values)

        return enclose
    limits = [compile_expression(endpoint) for endpoint in endpoints]

    def compute_sum(scope: Scope) -> ExactOrBall:
        first_index, last_index = (to_integer(limit(scope), "a limit of a sum") for limit in limits)
        iteration_count = scope.iteration_count * max(last_index - first_index + 1, 1)
        if iteration_count > MAX_TERMS:
            raise InputError(f"a sum may have at most {MAX_TERMS:,} terms")
        if last_index < first_index - 1:
            raise UndefinedError("a sum ends before it starts")
        term_scope = Scope(dict(scope.values), scope.bits, scope.growth, iteration_count)
        combine, total = (operator.mul, ONE) if is_product else (operator.add, ZERO)
        for index_value in range(first_index, last_index + 1):
            term_scope.values[index.name] = fmpq(index_value)
            total = combine(total, term(term_scope))
            if is_exact(total) and not can_stay_exact(total.height_bits(), scope.bits):
                total = arb(total)
        return total

    return compute_sum


def _enclose_limit(
    operation: type,
    body: sympy.Expr,
    limits: tuple[sympy.Expr, ...],
    growth: sympy.Expr | None,
    bits: int,
    values: quadrature.Values,
) -> ExactOrBall:
    """Return an integral, or a sum or product with an infinite limit."""
    index, low, high = limits

    def evaluate(node: sympy.Expr, point: quadrature.Values) -> ExactOrBall:
        return compile_expression(node)(Scope(dict(point), bits, growth))

    if any(
        inner_operator.has(sympy.oo, -sympy.oo) or inner_operator.func == sympy.Integral
        for inner_operator in body.atoms(*_BIG_OPERATORS)
    ):
        raise InputError("an integral or an infinite series cannot contain another")
    if any(index in inner_operator.free_symbols for inner_operator in body.atoms(*_BIG_OPERATORS)):
        raise InputError(
            f"a sum or a product inside an integral or a series cannot depend on its index {index}; "
            "write out the terms, or move the finite sum outside"
        )
    with ctx.workprec(2 * bits + 64):
        expression = quadrature.BoundExpression(body, index, values, evaluate, bits + 8)
        if operation is sympy.Integral:
            return expression.integrate(low, high)
        if low.is_infinite or high != sympy.oo:
            raise InputError("an infinite sum or product must run from an integer to oo")
        first_index = to_integer(evaluate(low, values), "a limit of a sum")
        return expression.sum_series(first_index, operation is sympy.Product)


_BIG_OPERATORS = sympy.Sum, sympy.Product, sympy.Integral
_enclose_limit_cached = lru_cache(maxsize=256)(_enclose_limit)


def _enclose_growth(scope: Scope, point_count: ExactOrBall) -> ExactOrBall:
    if scope.growth is None:
        raise InputError(MISSING_GROWTH)
    if not is_exact(point_count):
        raise UndefinedError("the argument of tau must be rational")
    return _enclose_growth_cached(scope.growth, int(point_count.ceil()), scope.bits, ctx.prec)


@lru_cache(maxsize=256)
def _enclose_growth_cached(growth: sympy.Expr, point_count: int, bits: int, _precision: int) -> ExactOrBall:
    value = compile_expression(growth)(Scope({"m": fmpq(point_count)}, bits)) if point_count else ONE
    if value < 1:
        raise InputError(f"a growth function is at least 1, and this one is less at m = {point_count:,}")
    return value


def get_growth(point: Mapping[str, object]) -> sympy.Expr | None:
    """Return the growth function of `point`, if it is an `Environment` that has one."""
    return point.growth if isinstance(point, Environment) else None


def to_exact_or_ball(number: Number, bits: int) -> ExactOrBall:
    """Return a constant as a rational or an enclosure, at Arb's current precision."""
    if type(number) is int:
        return fmpq(number)
    if type(number) is Fraction:
        return fmpq(number.numerator, number.denominator)
    return compile_expression(number)(Scope({}, bits))


def iter_precisions(start: int = START_BITS, steps: int = 5) -> Iterator[int]:
    """Yield `steps` accuracies in bits, each four times the previous one."""
    return (start * 4**step for step in range(steps))


def evaluate_at_precision[Result](task: Callable[[Scope], Result], point: Values, bits: int) -> Result:
    """Call `task` with `point` at the accuracy `bits`, and then restore Arb's process-wide precision."""
    previous_precision = ctx.prec
    # Large counts cancel in differences of log-gamma, which loses as many bits as they have.
    max_count = max([number for number in point.values() if type(number) is int], default=0)
    ctx.prec = (bits + 2 * max_count.bit_length()) // 64 * 64 + 128
    try:
        values = {name: to_exact_or_ball(number, bits) for name, number in point.items()}
        return task(Scope(values, bits, get_growth(point)))
    finally:
        ctx.prec = previous_precision


def to_number(constant: sympy.Expr) -> Number:
    """Return a sympy constant as an `int` or a `Fraction` if it is rational, and otherwise unchanged."""
    if constant.is_Rational:
        return int(constant) if constant.q == 1 else Fraction(constant.p, constant.q)
    return constant


def to_sympy(number: Number) -> sympy.Expr:
    """Return `number` as a sympy expression."""
    return sympy.Rational(number) if isinstance(number, int | Fraction) else number


def is_symbolic(value: object) -> bool:
    """Return whether `value` is a sympy object with free symbols."""
    return isinstance(value, sympy.Basic) and bool(value.free_symbols)


def format_value(value: object) -> str:
    """Format an exact value as a user would type it."""
    if isinstance(value, int | Fraction):
        return format_rational(value.numerator, value.denominator)
    return format_text(value) if isinstance(value, sympy.Basic) else str(value)

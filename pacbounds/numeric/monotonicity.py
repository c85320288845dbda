"""Showing that a relation which holds at one sample size m holds on a range of m, which may be infinite."""

from functools import reduce

import sympy
from flint import arb

from pacbounds.errors import UndefinedError
from pacbounds.formula.backends.intervals import (
    INFINITY,
    ONE_INTERVAL,
    ZERO_INTERVAL,
    Interval,
    enclose_point,
)
from pacbounds.formula.backends.slopes import (
    SlopeEnclosure,
    bound_constant,
    bound_power,
    bound_product,
    bound_sum,
)
from pacbounds.formula.function_table import FUNCTIONS
from pacbounds.formula.functions import MinOfBounds, tau
from pacbounds.numeric.evaluation import START_BITS, Scope, Values, compile_expression, evaluate_at_precision
from pacbounds.numeric.relations import CompiledRelation

_M = sympy.Symbol("m")


def is_proved_on_range(requirement: CompiledRelation, point: Values, last: int | None) -> bool:
    """Return whether a `requirement` that holds at `point` is shown to hold for every larger integer m.

    Parameters
    ----------
    requirement : CompiledRelation
        A relation in `m`. The caller has checked it at `point`.
    point : Values
        The values of all symbols. That of `m` starts the range.
    last : int or None
        The end of the range, or None if it is infinite.

    Examples
    --------
    >>> m = sympy.Symbol("m")
    >>> is_proved_on_range(CompiledRelation(m * sympy.exp(-m) < 1), {"m": 2}, None)
    True
    """

    def decide(scope: Scope) -> bool:
        interval = Interval(arb(point["m"]), INFINITY if last is None else arb(last))
        m = SlopeEnclosure(interval, interval, ONE_INTERVAL, is_integer=True)
        try:
            lesser_enclosure = _bound_node(requirement.lesser_side, scope, m)
            greater_enclosure = _bound_node(requirement.greater_side, scope, m)
        except UndefinedError:
            return False
        if lesser_enclosure.value.high < greater_enclosure.value.low:
            return True
        if requirement.relation.rel_op in ("==", "!="):
            return lesser_enclosure.slope == greater_enclosure.slope == ZERO_INTERVAL
        is_positive = lesser_enclosure.value.low >= 0 and greater_enclosure.value.low > 0
        return bool(
            lesser_enclosure.slope.high <= greater_enclosure.slope.low
            or (is_positive and lesser_enclosure.elasticity.high <= greater_enclosure.elasticity.low)
        )

    return evaluate_at_precision(decide, point, START_BITS)


def _bound_node(node: sympy.Expr, scope: Scope, m: SlopeEnclosure) -> SlopeEnclosure:
    """`scope` has the values at the start of the range, and `m` is the enclosure of the symbol m."""
    if node == _M:
        return m
    if _M not in node.free_symbols:
        return bound_constant(compile_expression(node)(scope))
    if node.func == tau:
        point_count = _bound_node(node.args[0], scope, m)
        if not point_count.is_integer or scope.growth is None:
            raise UndefinedError("tau is known only at integers")
        growth_scope = Scope({"m": compile_expression(node.args[0])(scope)}, scope.bits)
        return _bound_node(scope.growth, growth_scope, point_count)
    if node.func == MinOfBounds:
        # The bound that is smallest at the start of the range is valid on all of it.
        tightest_bound = min(
            node.args, key=lambda bound: enclose_point(compile_expression(bound)(scope)).high
        )
        return _bound_node(tightest_bound, scope, m)
    arguments = (_bound_node(argument, scope, m) for argument in node.args)
    if node.is_Add or node.is_Mul:
        return reduce(bound_sum if node.is_Add else bound_product, arguments)
    if node.is_Pow:
        return bound_power(scope.bits, *arguments)
    if node.func in FUNCTIONS and (rule := FUNCTIONS[node.func].bound_slopes):
        return rule(scope.bits, *arguments)
    raise UndefinedError(f"no rule bounds the slope of {node.func.__name__}")

"""Certified bounds on how fast an expression decays as the symbol `INDEX` tends to infinity."""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce

import sympy
from flint import arb

from pacbounds.errors import UndefinedError
from pacbounds.formula.backends import slopes
from pacbounds.formula.backends.arithmetic import ExactOrBall
from pacbounds.formula.backends.intervals import INFINITY, ONE_INTERVAL, Interval, compute_hull, enclose_range
from pacbounds.formula.backends.slopes import SlopeEnclosure
from pacbounds.formula.function_table import FUNCTIONS

INDEX = sympy.Dummy("m", positive=True)
_PRECISION_BITS = 64
_ROUNDING_ERROR = arb(2) ** -100

type IndexEvaluator = Callable[[sympy.Expr, ExactOrBall], ExactOrBall]
"""Returns the value of an expression at a value of `INDEX`."""


class Decay:
    """Bounds that hold for every real `INDEX` >= `start`. An infinite bound means no information."""

    def __init__(self, evaluate: IndexEvaluator, start: ExactOrBall) -> None:
        self.evaluate, self.start = evaluate, start

    def bound_tail(self, expression: sympy.Expr) -> arb:
        """Bound the integral of abs(`expression`) from `start`, and its sum over the integers above that."""

        def bound_term(term: sympy.Expr) -> arb:
            magnitude, exponent = self.bound_by_power(term)
            return magnitude * self.start / (-1 - exponent) if exponent < -1 else INFINITY

        bound = bound_term(expression)
        if not bound.is_finite():
            bound = sum(
                map(bound_term, sympy.Add.make_args(sympy.expand_mul(expression, deep=False))), arb(0)
            )
        return bound

    def bound_by_power(self, term: sympy.Expr) -> tuple[arb, arb]:
        """Return (c, p) with abs(`term`) <= c * (`INDEX`/`start`)^p."""
        magnitude, exponent = arb(1), arb(0)
        try:
            for factor in sympy.Mul.make_args(term):
                enclosure = self._enclose_node(factor)
                supremum = max(-enclosure.value.low, enclosure.value.high)
                if enclosure.elasticity.high < (0 if supremum.is_finite() else INFINITY):
                    # The value is nan if rounding leaves a radicand on both sides of zero.
                    value = abs(arb(self.evaluate(factor, self.start)))
                    magnitude *= value if value.is_finite() else supremum
                    exponent += enclosure.elasticity.high
                else:
                    magnitude *= supremum
        except UndefinedError:
            return INFINITY, INFINITY
        return magnitude, exponent

    def can_change_sign(self, expression: sympy.Expr) -> bool:
        """Return whether `expression` has an enclosure, and that contains values of both signs."""
        with suppress(UndefinedError):
            low, high = self._enclose_node(expression).value
            return bool(low < -_ROUNDING_ERROR and high > _ROUNDING_ERROR)
        return False

    def _enclose_node(self, node: sympy.Expr) -> SlopeEnclosure:
        if node == INDEX:
            values = enclose_range(self.start, INFINITY)
            return SlopeEnclosure(values, values, ONE_INTERVAL)
        if not node.has(INDEX):
            return slopes.bound_constant(self.evaluate(node, self.start))
        arguments = [self._enclose_node(argument) for argument in node.args]
        if node.is_Add:
            return self._enclose_sum(node, reduce(slopes.bound_sum, arguments))
        if node.is_Mul:
            return reduce(slopes.bound_product, arguments)
        if node.is_Pow:
            return _enclose_power(node.exp, *arguments)
        if node.func not in FUNCTIONS or not (rule := FUNCTIONS[node.func].bound_slopes):
            raise UndefinedError(f"no rule bounds the slope of {node.func.__name__}")
        result = rule(_PRECISION_BITS, *arguments)
        if node.func == sympy.log and result.value.low <= 0 <= result.value.high:
            # The elasticity of ln(1 + g) is that of g, times a factor between 1 and 1/(1 + g).
            with suppress(UndefinedError):
                factor = compute_hull(ONE_INTERVAL, arguments[0].value.invert())
                elasticity = self._enclose_node(sympy.together(node.args[0] - 1)).elasticity
                return result._replace(elasticity=elasticity.multiply(factor))
        return result

    def _enclose_sum(self, node: sympy.Add, result: SlopeEnclosure) -> SlopeEnclosure:
        """Narrow `result` by factoring out each term in turn, as in m^2 - m = m^2 (1 - 1/m)."""
        for term in (term for term in node.args if term.has(INDEX) and not term.is_Add):
            with suppress(UndefinedError):
                scale = self._enclose_node(term)
                if scale.elasticity.low > -INFINITY or scale.elasticity.high < INFINITY:
                    ratios = [self._enclose_node(argument / term) for argument in node.args]
                    product = slopes.bound_product(scale, reduce(slopes.bound_sum, ratios))
                    value, slope, elasticity = map(Interval.intersect, result[:3], product[:3], strict=True)
                    result = SlopeEnclosure(value, slope, elasticity)
        return result


def _enclose_power(power: sympy.Expr, base: SlopeEnclosure, exponent: SlopeEnclosure) -> SlopeEnclosure:
    if power.is_Integer and 0 < power <= 16:
        return reduce(slopes.bound_product, [base] * int(power))
    if power.is_Integer and base.value.high <= 0:
        magnitude = _enclose_power(
            power, slopes.bound_product(slopes.bound_constant(arb(-1)), base), exponent
        )
        return slopes.bound_product(slopes.bound_constant(arb(-1 if power % 2 else 1)), magnitude)
    if power.is_positive and power.is_noninteger and -_ROUNDING_ERROR < base.value.low < 0 <= base.value.high:
        # A radicand that tends to zero is negative only by rounding.
        base = SlopeEnclosure(Interval(arb(0), base.value.high))
    if base.value.low == 0 and base.elasticity.low.is_finite() and base.elasticity.high.is_finite():
        # With a finite elasticity, the base is zero everywhere or nowhere.
        return slopes.bound_exp(
            _PRECISION_BITS, slopes.bound_product(exponent, slopes.bound_log(_PRECISION_BITS, base))
        )
    return slopes.bound_power(_PRECISION_BITS, base, exponent)

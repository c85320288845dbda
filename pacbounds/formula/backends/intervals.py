"""Intervals with exact endpoints, which may be infinite. Arb's balls give nan on wide ranges."""

from collections.abc import Callable
from typing import NamedTuple

from flint import arb

from pacbounds.formula.backends.arithmetic import ExactOrBall

INFINITY = arb.pos_inf()


class Interval(NamedTuple):
    """A closed interval. Every operation returns an interval that contains all possible results."""

    low: arb
    high: arb

    def add(self, other: Interval) -> Interval:
        return enclose_range(self.low + other.low, self.high + other.high)

    def multiply(self, other: Interval) -> Interval:
        return compute_hull(*(enclose_point(_multiply_endpoints(a, b)) for a in self for b in other))

    def negate(self) -> Interval:
        return Interval(-self.high, -self.low)

    def invert(self) -> Interval:
        if not (self.low > 0 or self.high < 0):
            return REAL_LINE
        return enclose_range(*(1 / end if end.is_finite() else arb(0) for end in (self.high, self.low)))

    def intersect(self, other: Interval) -> Interval:
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def apply_nondecreasing_function(
        self, function: Callable[[arb], arb], infimum: arb = -INFINITY
    ) -> Interval:
        low, high = enclose_range(function(self.low), function(self.high))
        return Interval(max(low, infimum), high)


REAL_LINE = Interval(-INFINITY, INFINITY)
ZERO_INTERVAL = Interval(arb(0), arb(0))
ONE_INTERVAL = Interval(arb(1), arb(1))


def enclose_range(low: ExactOrBall, high: ExactOrBall) -> Interval:
    """Return the interval from the lower end of `low` to the upper end of `high`. nan is unbounded."""
    low, high = arb(low), arb(high)
    return Interval(
        low.lower() if low.is_finite() else -INFINITY, high.upper() if high.is_finite() else INFINITY
    )


def enclose_point(value: ExactOrBall) -> Interval:
    """Return an interval that contains `value`."""
    return Interval(value, value) if type(value) is arb and value.is_exact() else enclose_range(value, value)


def compute_hull(*intervals: Interval) -> Interval:
    """Return the smallest interval that contains all of `intervals`."""
    return Interval(min(low for low, _ in intervals), max(high for _, high in intervals))


def _multiply_endpoints(a: arb, b: arb) -> arb:
    # An infinite endpoint stands for large finite numbers, so its product with zero is zero.
    if a.is_zero() or b.is_zero():
        return arb(0)
    if a.is_finite() and b.is_finite():
        return a * b
    return INFINITY if (a > 0) == (b > 0) else -INFINITY

"""Rules that propagate enclosures of a value and of its derivatives over a range of m.

A function of integers is interpolated log-linearly between them. A rule takes the accuracy `bits`
and its arguments' enclosures, and raises `UndefinedError` where it does not apply.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from flint import arb, fmpq

from pacbounds.errors import UndefinedError
from pacbounds.formula.backends.arithmetic import ExactOrBall, enclose_binomial, is_integer
from pacbounds.formula.backends.intervals import (
    INFINITY,
    ONE_INTERVAL,
    REAL_LINE,
    ZERO_INTERVAL,
    Interval,
    compute_hull,
    enclose_point,
    enclose_range,
)
from pacbounds.formula.backends.tails import enclose_binomial_tail, enclose_phi


class SlopeEnclosure(NamedTuple):
    """Enclosures of f, of df/d(ln m) and of its elasticity d(ln f)/d(ln m), over a range of m.

    The elasticity of a power of m is finite, which shows that `m^d*exp(-c*m)` decreases for all large m.
    """

    value: Interval
    slope: Interval = REAL_LINE
    elasticity: Interval = REAL_LINE
    is_integer: bool = False
    """Whether f is an integer at every integer m."""
    constant: ExactOrBall | None = None
    """The value of f, if it does not depend on m."""


def bound_constant(value: ExactOrBall) -> SlopeEnclosure:
    """Return the enclosure of a constant."""
    return SlopeEnclosure(enclose_point(value), ZERO_INTERVAL, ZERO_INTERVAL, is_integer(value), value)


def bound_sum(a: SlopeEnclosure, b: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of a + b."""
    value, slope = a.value.add(b.value), a.slope.add(b.slope)
    elasticity = slope.multiply(value.invert())
    if a.value.low >= 0 and b.value.low >= 0:
        elasticity = elasticity.intersect(compute_hull(a.elasticity, b.elasticity))
    for varying_term, constant in ((a, b), (b, a)):
        if constant.slope == ZERO_INTERVAL:
            weight = ONE_INTERVAL.add(constant.value.multiply(value.invert()).negate())
            elasticity = elasticity.intersect(varying_term.elasticity.multiply(weight))
    return SlopeEnclosure(value, slope, elasticity, a.is_integer and b.is_integer)


def bound_product(a: SlopeEnclosure, b: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of a*b."""
    value, elasticity = a.value.multiply(b.value), a.elasticity.add(b.elasticity)
    slope = a.slope.multiply(b.value).add(b.slope.multiply(a.value))
    if elasticity != REAL_LINE:
        slope = slope.intersect(value.multiply(elasticity))
    return SlopeEnclosure(value, slope, elasticity, a.is_integer and b.is_integer)


def bound_power(bits: int, base: SlopeEnclosure, exponent: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of base^exponent."""
    if not (base.value.low > 0 or (base.value.low >= 0 and exponent.value.low > 0)):
        raise UndefinedError("the base of a power may not be positive")
    result = bound_exp(bits, bound_product(exponent, bound_log(bits, base)))
    return result._replace(is_integer=base.is_integer and exponent.is_integer and exponent.value.low >= 0)


def bound_exp(_: int, exponent: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of e^exponent."""
    return _enclose_from_elasticity(
        exponent.value.apply_nondecreasing_function(arb.exp, infimum=arb(0)), exponent.slope
    )


def bound_log(_: int, argument: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of ln(argument)."""
    if not argument.value.low >= 0:
        raise UndefinedError("the argument of a logarithm may be negative")
    value = argument.value.apply_nondecreasing_function(arb.log)
    return SlopeEnclosure(value, argument.elasticity, argument.elasticity.multiply(value.invert()))


def bound_log2(bits: int, argument: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of log2(argument)."""
    return bound_product(bound_log(bits, argument), bound_constant(1 / arb.const_log2()))


def bound_increasing_function(
    function: Callable[[arb], arb], max_derivative: ExactOrBall, _: int, argument: SlopeEnclosure
) -> SlopeEnclosure:
    """Return the enclosure of a `function` on the real line whose derivative is in [0, `max_derivative`]."""
    value = argument.value.apply_nondecreasing_function(function)
    slope = enclose_range(0, max_derivative).multiply(argument.slope)
    return SlopeEnclosure(value, slope, slope.multiply(value.invert()))


def bound_erfc(_: int, argument: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of erfc(argument)."""
    low, high = argument.value
    value = enclose_range(high.erfc() if high.is_finite() else 0, low.erfc() if low.is_finite() else 2)
    # For every x, -erfc'(x)/erfc(x) lies between max(0, 2x) and max(0, 2x) + 2.
    hazard_rate = enclose_range(max(2 * low, arb(0)), 2 * max(high, arb(0)) + 2)
    return _enclose_from_elasticity(
        value.intersect(enclose_range(0, 2)), hazard_rate.negate().multiply(argument.slope)
    )


def bound_sinusoid(_: int, argument: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of a sine or a cosine."""
    return SlopeEnclosure(enclose_range(-1, 1), enclose_range(-1, 1).multiply(argument.slope))


def bound_abs(_: int, argument: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of abs(argument)."""
    low, high = argument.value
    if low >= 0 or high <= 0:
        return bound_product(bound_constant(fmpq(1 if low >= 0 else -1)), argument)
    return SlopeEnclosure(enclose_range(0, max(-low, high)))


def bound_rounding(function: Callable[[arb], arb], _: int, argument: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of a floor or a ceiling."""
    return SlopeEnclosure(argument.value.apply_nondecreasing_function(function), is_integer=True)


def bound_extremum(select: Callable[..., arb], _: int, *arguments: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of an extremum. `select` is `min` or `max`."""

    def combine(a: SlopeEnclosure, b: SlopeEnclosure) -> SlopeEnclosure:
        for lower, upper in ((a, b), (b, a)):
            if lower.value.high <= upper.value.low:
                return upper if select is max else lower
        value = Interval(select(a.value.low, b.value.low), select(a.value.high, b.value.high))
        slope, elasticity = compute_hull(a.slope, b.slope), compute_hull(a.elasticity, b.elasticity)
        return SlopeEnclosure(value, slope, elasticity, a.is_integer and b.is_integer)

    return reduce(combine, arguments)


def bound_phi(bits: int, dimension: SlopeEnclosure, n: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of Φ_d(n), for a constant `dimension` d."""
    d, (low, high) = _get_constant(dimension), _get_integer_endpoints(n)
    value = enclose_range(enclose_phi(bits, d, low), INFINITY if high is None else enclose_phi(bits, d, high))
    # Φ_d(n + 1) / Φ_d(n) <= (n + 1) / (n + 1 - d), whose logarithm is at most d / (n + 1 - d).
    max_elasticity = d * (low + 1) / (low + 1 - d) if low >= d else INFINITY
    return _enclose_from_elasticity(value, enclose_range(0, max_elasticity).multiply(n.elasticity))


def bound_binomial(bits: int, n: SlopeEnclosure, subset_size: SlopeEnclosure) -> SlopeEnclosure:
    """Return the enclosure of C(n, k), for a constant `subset_size` k."""
    k, (low, high) = _get_constant(subset_size), _get_integer_endpoints(n)
    if not 0 <= k <= low:
        raise UndefinedError("the binomial coefficient may be zero")
    endpoints = (INFINITY if end is None else enclose_binomial(bits, end, k) for end in (low, high))
    elasticity = enclose_range(k * low / (low + 1), k * (low + 1) / (low + 1 - k))
    return _enclose_from_elasticity(enclose_range(*endpoints), elasticity.multiply(n.elasticity))


def bound_binomial_tail(
    bits: int, k: SlopeEnclosure, n: SlopeEnclosure, probability: SlopeEnclosure
) -> SlopeEnclosure:
    """Return the enclosure of Bin(k; n, p), for a constant `probability` p."""
    p, (min_k, max_k), (low, _) = _get_constant(probability), *map(_get_integer_endpoints, (k, n))
    value = enclose_range(0, 1 if max_k is None else enclose_binomial_tail(bits, max_k, low, p))
    if min_k != max_k:
        return SlopeEnclosure(value)
    # One more trial removes p times the last term, and the earlier terms decrease geometrically.
    decay_rate = p - min_k * (1 - p) / (low - min_k + 1) if low >= min_k else 0
    max_elasticity = -low * decay_rate if decay_rate > 0 else 0
    return _enclose_from_elasticity(value, enclose_range(-INFINITY, max_elasticity).multiply(n.elasticity))


def _get_constant(argument: SlopeEnclosure) -> ExactOrBall:
    if argument.constant is None:
        raise UndefinedError("a parameter depends on m")
    return argument.constant


def _get_integer_endpoints(count: SlopeEnclosure) -> tuple[fmpq, fmpq | None]:
    low, high = count.value
    if not (count.is_integer and low > -1):
        raise UndefinedError("a count may be negative or not an integer")
    return fmpq(low.fmpq().ceil()), fmpq(high.fmpq().floor()) if high.is_finite() else None


def _enclose_from_elasticity(value: Interval, elasticity: Interval) -> SlopeEnclosure:
    return SlopeEnclosure(value, value.multiply(elasticity), elasticity)

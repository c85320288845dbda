"""Intervals of rationals or integers, and sampling that shrinks to the simplest member."""

import math
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

Rational = int | Fraction
_DENOMINATORS = (1, 2, 3, 4, 5, 7, 10, 20, 100, 1000)


def normalize_rational(value: Rational) -> Rational:
    """Return `value`, as an `int` if it is an integer."""
    return int(value) if value.denominator == 1 else value


def find_simplest_rational(low: Rational | None, high: Rational | None) -> Fraction:
    """Return the rational in (low, high) with the least denominator and magnitude. None is infinite."""
    if (low is None or low < 0) and (high is None or high > 0):
        return Fraction(0)
    if low is None or low < 0:
        assert high is not None
        return -find_simplest_rational(-high, None if low is None else -low)
    # Follow both continued fractions until they differ.
    p, q, previous_p, previous_q = 1, 0, 0, 1
    while high is not None and (term := math.floor(low)) + 1 >= high:
        p, q, previous_p, previous_q = term * p + previous_p, term * q + previous_q, p, q
        low, high = 1 / Fraction(high - term), None if low == term else 1 / Fraction(low - term)
    step = math.floor(low) + 1
    return Fraction(step * p + previous_p, step * q + previous_q)


class SamplingInterval(NamedTuple):
    """An endpoint of None is infinite. An interval of integers includes its finite endpoints."""

    low: Rational | None
    high: Rational | None
    includes_low: bool
    includes_high: bool
    is_integer: bool

    @property
    def closed_endpoints(self) -> list[Rational]:
        """The endpoints that belong to the interval."""
        pairs = ((self.low, self.includes_low), (self.high, self.includes_high))
        return [endpoint for endpoint, is_included in pairs if is_included and endpoint is not None]

    @property
    def simplest_value(self) -> Rational:
        interior = (
            [] if self.low is not None and self.low == self.high else [find_simplest_rational(*self[:2])]
        )
        return normalize_rational(min([*self.closed_endpoints, *interior], key=compute_complexity))

    def _get_numerator_range(self, denominator: int, radius: int) -> tuple[int, int]:
        """Return the least and greatest k with k/denominator inside, within `radius` of `simplest_value`."""
        first_numerator, last_numerator = (
            math.floor(self.simplest_value * denominator) + sign * radius * denominator for sign in (-1, 1)
        )
        if self.low is not None:
            scaled_endpoint = self.low * denominator
            first_numerator = max(
                first_numerator,
                math.ceil(scaled_endpoint) if self.includes_low else math.floor(scaled_endpoint) + 1,
            )
        if self.high is not None:
            scaled_endpoint = self.high * denominator
            last_numerator = min(
                last_numerator,
                math.floor(scaled_endpoint) if self.includes_high else math.ceil(scaled_endpoint) - 1,
            )
        return first_numerator, last_numerator

    def __contains__(self, value: object) -> bool:
        if not isinstance(value, Rational):
            return False
        is_interior = (self.low is None or self.low < value) and (self.high is None or value < self.high)
        return is_interior or value in self.closed_endpoints

    def draw_value(self, draw: st.DrawFn, digits: int) -> Rational:
        """Draw a small value, a large one, an endpoint, or a value close to an endpoint or to 0."""
        mode = draw(st.sampled_from(["small", "large", "endpoint", "near_endpoint"]))
        if mode == "endpoint" and self.closed_endpoints:
            return normalize_rational(
                draw(st.sampled_from(sorted(self.closed_endpoints, key=compute_complexity)))
            )
        if mode == "large":
            magnitude: int = 10 ** draw(st.integers(0, digits))
            steps = [sign * magnitude for sign in (1, -1) if self.simplest_value + sign * magnitude in self]
            if steps:
                step = draw(st.sampled_from(steps))
                value = self.simplest_value + step + step // magnitude * draw(st.integers(0, 9 * magnitude))
                return value if value in self else self.simplest_value + step
        if mode in ("small", "large"):
            radius = draw(st.sampled_from([10, 30, 1000, 10**5]))
            return self._draw_multiple(
                draw, 1 if self.is_integer else draw(st.sampled_from(_DENOMINATORS)), radius
            )
        anchors = [
            (endpoint, sign) for endpoint, sign in ((self.low, 1), (self.high, -1)) if endpoint is not None
        ]
        if 0 in self:
            anchors += [(0, 1), (0, -1)]
        anchor, sign = draw(st.sampled_from(anchors))
        unit = (
            1 if self.is_integer else Fraction(1, self._base_denominator * 10 ** draw(st.integers(0, digits)))
        )
        value = anchor + sign * unit * draw(st.integers(1, 9))
        return normalize_rational(value) if value in self else self.simplest_value

    @property
    def _base_denominator(self) -> int:
        """A power of ten that divides a narrow interval into a few steps."""
        if self.is_integer or self.low is None or self.high is None or self.low == self.high:
            return 1
        return int(10 ** max(0, math.ceil(math.log10(1 + 1 // (self.high - self.low))) - 1))

    def _draw_multiple(self, draw: st.DrawFn, subdivisions: int, radius: int) -> Rational:
        denominator = 1 if self.is_integer else subdivisions * self._base_denominator
        first_numerator, last_numerator = self._get_numerator_range(denominator, radius)
        if first_numerator > last_numerator:
            denominator *= 100
            first_numerator, last_numerator = self._get_numerator_range(denominator, radius)
        return (
            normalize_rational(Fraction(draw(st.integers(first_numerator, last_numerator)), denominator))
            if first_numerator <= last_numerator
            else self.simplest_value
        )


def compute_complexity(value: Rational) -> tuple[Rational, ...]:
    """Return the sort key of shrinking: denominator, then magnitude, then sign."""
    return value.denominator, max(value, -value), -value


def list_shrink_candidates(value: Rational) -> list[Rational]:
    """Return numbers of lower complexity than `value`, in ascending order of complexity."""
    candidates = {Fraction(1, 2), Fraction(1, 10), *map(Fraction, (0, 1, int(value / Fraction(2))))}
    candidates |= {Fraction(value).limit_denominator(subdivisions) for subdivisions in _DENOMINATORS}
    if value:
        exponent = math.floor(math.log10(abs(value.numerator)) - math.log10(value.denominator))
        units = [Fraction(10) ** (exponent - digit_count) for digit_count in range(6)]
        candidates |= {
            round_to_int(value / unit) * unit for unit in units for round_to_int in (math.floor, math.ceil)
        }
    simpler_candidates = (
        number for number in candidates if compute_complexity(number) < compute_complexity(value)
    )
    return sorted(map(normalize_rational, simpler_candidates), key=compute_complexity)

"""Interval arithmetic with exact endpoints, each open or closed."""

from collections.abc import Callable
from functools import lru_cache, total_ordering
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from pacbounds.verify.kernel.terms import Exponent, to_fmpq

PRECISION = 100
_MAX_BITS = 4000
_MAX_MAGNITUDE = fmpq(2) ** _MAX_BITS
RATIONAL_ZERO, RATIONAL_ONE = fmpq(0), fmpq(1)


@total_ordering
class Infinity:
    def __init__(self, sign: int) -> None:
        self.sign = sign

    def __lt__(self, other: object) -> bool:
        return self.sign < 0 and other is not self

    def __neg__(self) -> Infinity:
        return NEG_INF if self is POS_INF else POS_INF

    def __add__(self, other: object) -> Infinity:
        # Lower endpoints are added to lower ones and upper to upper, so inf - inf cannot occur.
        return self

    def __mul__(self, other: Any) -> Any:
        return self if other > 0 else -self if other < 0 else RATIONAL_ZERO

    __radd__, __rmul__ = __add__, __mul__


POS_INF, NEG_INF = Infinity(1), Infinity(-1)


class KernelInterval(NamedTuple):
    low: Any
    high: Any
    low_open: bool = False
    high_open: bool = False

    @property
    def is_positive(self) -> bool:
        return bool(self.low > 0 or (self.low == 0 and self.low_open))

    @property
    def is_negative(self) -> bool:
        return bool(self.high < 0 or (self.high == 0 and self.high_open))

    @property
    def is_empty(self) -> bool:
        return bool(self.low > self.high or (self.low == self.high and (self.low_open or self.high_open)))

    def negate(self) -> KernelInterval:
        return KernelInterval(-self.high, -self.low, self.high_open, self.low_open)

    def add(self, other: KernelInterval) -> KernelInterval:
        return KernelInterval(
            self.low + other.low,
            self.high + other.high,
            self.low_open or other.low_open,
            self.high_open or other.high_open,
        )

    def multiply(self, other: KernelInterval) -> KernelInterval:
        corners = [
            (a * b, (a_open or b_open) and (a_open or a != 0) and (b_open or b != 0))
            for a, a_open in ((self.low, self.low_open), (self.high, self.high_open))
            for b, b_open in ((other.low, other.low_open), (other.high, other.high_open))
        ]
        low, low_open = min(corners)
        high, is_closed = max((value, not is_open) for value, is_open in corners)
        return KernelInterval(low, high, low_open, not is_closed)

    def intersect(self, other: KernelInterval) -> KernelInterval:
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, is_closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        return KernelInterval(low, high, low_open, not is_closed)

    def magnitude(self) -> KernelInterval:
        if self.low >= 0:
            return self
        return self.negate() if self.high <= 0 else KernelInterval(RATIONAL_ZERO, max(self.high, -self.low))

    def to_integer_hull(self) -> KernelInterval:
        """Return the smallest interval that contains the integers in this one."""
        low, high = self.low, self.high
        if low is not NEG_INF:
            low = fmpq(low.floor() + 1 if self.low_open else low.ceil())
        if high is not POS_INF:
            high = fmpq(high.ceil() - 1 if self.high_open else high.floor())
        return KernelInterval(low, high, low is NEG_INF, high is POS_INF)


REAL_LINE = KernelInterval(NEG_INF, POS_INF, True, True)
POSITIVE = KernelInterval(RATIONAL_ZERO, POS_INF, True, True)
NONNEGATIVE = KernelInterval(RATIONAL_ZERO, POS_INF, False, True)


def enclose_ball(ball: Any) -> KernelInterval:
    """Return an interval that contains `ball`, with endpoints of bounded bit length."""
    if not ball.is_finite():
        return REAL_LINE

    def round_down(endpoint: Any) -> Any:
        if not abs(endpoint) < _MAX_MAGNITUDE:
            return _MAX_MAGNITUDE / 2 if endpoint > 0 else NEG_INF
        if not abs(endpoint) * _MAX_MAGNITUDE > 1:
            return RATIONAL_ZERO if endpoint >= 0 else -2 / _MAX_MAGNITUDE
        return endpoint.fmpq()

    return KernelInterval(round_down(ball.lower()), -round_down((-ball).lower()))


@lru_cache(maxsize=1 << 14)
def _enclose_endpoint(function: str, endpoint: Any, exponent: Any) -> KernelInterval:
    if function == "power" and endpoint in (0, 1):
        return KernelInterval(endpoint, endpoint)
    if function == "power" and exponent.q == 1 and endpoint.height_bits() * exponent < _MAX_BITS:
        return KernelInterval(endpoint**exponent.p, endpoint**exponent.p)
    with ctx.workprec(PRECISION):
        x = arb(endpoint)
        return enclose_ball(x**exponent if function == "power" else x.exp() if function == "exp" else x.log())


def enclose_elementary(function: str, interval: KernelInterval, exponent: Any = None) -> KernelInterval:
    """Return the image under exp; or, for a non-negative interval, under log or a positive power."""
    if interval.low is NEG_INF or (function == "log" and interval.low == 0):
        low = NEG_INF
    else:
        low = _enclose_endpoint(function, interval.low, exponent).low
    high = POS_INF if interval.high is POS_INF else _enclose_endpoint(function, interval.high, exponent).high
    image = KernelInterval(low, high, interval.low_open, interval.high_open)
    if function == "log":
        return image
    return image.intersect(POSITIVE if function == "exp" or interval.is_positive else NONNEGATIVE)


def enclose_increasing(function: Callable[[arb], arb], interval: KernelInterval) -> KernelInterval:
    """Return the image under a function that is strictly increasing where it is defined on `interval`."""
    with ctx.workprec(PRECISION):
        low, high = (
            enclose_ball(
                function(arb("inf") * endpoint.sign if isinstance(endpoint, Infinity) else arb(endpoint))
            )
            for endpoint in interval[:2]
        )
    return KernelInterval(low.low, high.high, interval.low_open, interval.high_open)


def enclose_sine(quarter_turns: int, interval: KernelInterval) -> KernelInterval:
    """Return the image under sin(x + `quarter_turns` * pi/2), from the endpoints and the extrema between."""
    full_range = KernelInterval(-RATIONAL_ONE, RATIONAL_ONE)
    if isinstance(interval.low, Infinity) or isinstance(interval.high, Infinity):
        return full_range
    with ctx.workprec(PRECISION):
        y_low, y_high = (enclose_ball((arb.sin, arb.cos)[quarter_turns](arb(end))) for end in interval[:2])
        turns = interval.multiply(enclose_ball(2 / arb.pi())).to_integer_hull()
    phases = {int(turns.low.p + k + quarter_turns) % 4 for k in range(4) if turns.low + k <= turns.high}
    low, low_open = min((y_low.low, interval.low_open), (y_high.low, interval.high_open))
    high, is_closed = max((y_low.high, not interval.low_open), (y_high.high, not interval.high_open))
    low, high = NEG_INF if 3 in phases else low, POS_INF if 1 in phases else high
    return KernelInterval(low, high, low_open, not is_closed).intersect(full_range)


def enclose_reciprocal(interval: KernelInterval) -> KernelInterval:
    if interval.low < 0:
        return enclose_reciprocal(interval.negate()).negate() if interval.high <= 0 else REAL_LINE
    if interval.high == 0:
        return REAL_LINE
    low, high = (
        RATIONAL_ZERO if interval.high is POS_INF else 1 / interval.high,
        POS_INF if interval.low == 0 else 1 / interval.low,
    )
    return KernelInterval(low, high, interval.high_open or interval.high is POS_INF, interval.low_open)


def enclose_power(interval: KernelInterval, exponent: Exponent, is_odd: bool) -> KernelInterval:
    """Enclose |u|^exponent, multiplied by the sign of u if `is_odd`."""
    if exponent < 0:
        return enclose_reciprocal(enclose_power(interval, -exponent, is_odd))
    size = enclose_elementary("power", interval.magnitude(), to_fmpq(exponent))
    if not is_odd or interval.low >= 0:
        return size
    if interval.high <= 0:
        return size.negate()
    left, right = (
        enclose_power(KernelInterval(RATIONAL_ZERO, endpoint), exponent, False)
        for endpoint in (-interval.low, interval.high)
    )
    return KernelInterval(-left.high, right.high)

"""Arithmetic on values that are exact rationals while that is cheap, and Arb enclosures otherwise.

`bits` is the requested accuracy. It also limits the size of an exact result, so that increasing
it resolves ties between rationals. An undecided Arb comparison is False in both directions, so
none is ever negated here.
"""

from collections.abc import Callable

from flint import arb, fmpq, fmpz

from pacbounds.errors import UndefinedError

type ExactOrBall = fmpq | arb
"""An `arb` that is nan means that the value is unknown at this accuracy."""

ZERO, ONE = fmpq(0), fmpq(1)


def can_stay_exact(size_in_bits: float, bits: int) -> bool:
    """Return whether a rational of this size is cheap enough to keep exact at accuracy `bits`."""
    return size_in_bits <= 16 * bits


def is_exact(value: ExactOrBall) -> bool:
    """Return whether `value` is a rational, not an enclosure."""
    return type(value) is fmpq


def is_integer(value: ExactOrBall) -> bool:
    """Return whether `value` is an exact integer."""
    return type(value) is fmpq and value.q == 1


def to_integer(value: ExactOrBall, description: str) -> int:
    """Return `value` as an `int`, or raise `UndefinedError` with its `description`."""
    if is_integer(value):
        return int(value.p)
    raise UndefinedError(f"{description} must be an integer")


def enclose_power(bits: int, base: ExactOrBall, exponent: ExactOrBall) -> ExactOrBall:
    """Return base^exponent, with 0^0 = 1."""
    if is_exact(base):
        if base == 0 and exponent < 0:
            raise UndefinedError("it divides by zero")
        if base == 1 or (base == 0 and exponent > 0):
            return base
    if is_integer(exponent):
        count = int(exponent.p)
        if count == 0:
            return ONE
        if is_exact(base) and (count == -1 or can_stay_exact(abs(count) * base.height_bits(), bits)):
            return base**count
        return arb(base) ** exponent.p
    if base < 0:
        if is_exact(exponent) or exponent.floor() < exponent < exponent.ceil():
            raise UndefinedError("it takes a root of a negative number")
        return arb.nan()
    if is_exact(base) and is_exact(exponent) and exponent.q <= base.height_bits():
        degree = int(exponent.q)
        root = fmpq(base.p.root(degree), base.q.root(degree))
        if root**degree == base:
            return enclose_power(bits, root, fmpq(exponent.p))
    return arb(base) ** arb(exponent)


def enclose_log(_: int, value: ExactOrBall) -> ExactOrBall:
    """Return the natural logarithm."""
    if value <= 0:
        raise UndefinedError("it takes the logarithm of a number that is not positive")
    return ZERO if is_exact(value) and value == 1 else arb(value).log()


def enclose_log2(bits: int, value: ExactOrBall) -> ExactOrBall:
    """Return the logarithm to base 2, exactly for a power of 2."""
    if is_exact(value) and value > 0 and int(value.p * value.q).bit_count() == 1:
        return fmpq(value.p.bit_length() - value.q.bit_length())
    return enclose_log(bits, value) / arb.const_log2()


def enclose_exp(_: int, value: ExactOrBall) -> ExactOrBall:
    """Return e^value."""
    return ONE if is_exact(value) and value == 0 else arb(value).exp()


def enclose_elementary(function: Callable[[arb], arb], value: ExactOrBall) -> ExactOrBall:
    """Apply one of Arb's functions, whose value at 0 is exactly 0 or 1."""
    result = function(arb(value))
    return result.fmpq() if is_exact(value) and value == 0 and result.is_exact() else result


def enclose_arcsine(name: str, _: int, value: ExactOrBall) -> ExactOrBall:
    """Return the function `name`, which is "asin" or "acos"."""
    if abs(value) > 1:
        raise UndefinedError(f"{name}(x) needs -1 <= x <= 1")
    return enclose_elementary(getattr(arb, name), value)


def enclose_gamma(bits: int, value: ExactOrBall) -> ExactOrBall:
    """Return Γ(value), for a positive `value`."""
    if value <= 0:
        raise UndefinedError("gamma(x) needs x > 0")
    if is_integer(value):
        return enclose_factorial(bits, value - 1)
    return arb(value).gamma() if value > 0 else arb.nan()


def enclose_floor(bits: int, value: ExactOrBall) -> ExactOrBall:
    """Return the floor, exactly if the enclosure determines it."""
    if is_exact(value):
        return fmpq(value.floor())
    ball = value.floor()
    return fmpq(ball.unique_fmpz()) if ball.is_exact() and abs(ball) < arb(2) ** (16 * bits) else ball


def enclose_min(_: int, result: ExactOrBall, *others: ExactOrBall) -> ExactOrBall:
    """Return the minimum, which is one of the arguments if the comparisons are decided."""
    for operand in others:
        result = (
            result if result <= operand else operand if operand <= result else arb(result).min(arb(operand))
        )
    return result


def enclose_factorial(bits: int, value: ExactOrBall) -> ExactOrBall:
    """Return Γ(value + 1), for a non-negative `value`."""
    if value < 0:
        raise UndefinedError("it takes the factorial of a negative number")
    if is_integer(value) and can_stay_exact(int(value.p) * value.height_bits(), bits):
        return fmpq(fmpz.fac_ui(int(value.p)))
    return arb(value + 1).gamma() if value >= 0 else arb.nan()


def enclose_binomial(bits: int, n: ExactOrBall, k: ExactOrBall) -> ExactOrBall:
    """Return C(n, k): by a falling factorial for an integer `k`, else by the gamma function."""
    if is_integer(k):
        is_natural = is_integer(n) and n >= 0
        if is_natural:
            k = min(k, n - k)
        if k < 0:
            return ZERO
        count = int(k.p)
        if is_natural and can_stay_exact(count * n.height_bits(), bits):
            return fmpq(fmpz(n.p - count + 1).rising(count) // fmpz.fac_ui(count))
        if count <= bits:
            product = ONE
            for i in range(count):
                product = product * (n - i) / (i + 1)
            return product
    if n < 0 or k < 0 or n - k <= -1:
        raise UndefinedError("a binomial coefficient is outside 0 <= k <= n")
    return enclose_log_binomial(n, k).exp()


def enclose_log_binomial(n: ExactOrBall, k: ExactOrBall) -> arb:
    """Return ln C(n, k)."""
    return arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()


def enclose_kl(bits: int, p: ExactOrBall, q: ExactOrBall) -> ExactOrBall:
    """Return the divergence between two Bernoulli distributions, with 0 ln 0 = 0."""
    if p < 0 or p > 1 or q <= 0 or q >= 1:
        raise UndefinedError("kl(p, q) needs 0 <= p <= 1 and 0 < q < 1")
    pairs = [(a, b) for a, b in ((p, q), (1 - p, 1 - q)) if not (is_exact(a) and a == 0)]
    return sum((a * enclose_log(bits, a / b) for a, b in pairs), ZERO)


def enclose_lambert_w(_: int, value: ExactOrBall, branch: ExactOrBall = ZERO) -> arb:
    """Return one of the two real branches of Lambert's W function."""
    index = to_integer(branch, "the branch of LambertW")
    if index not in (0, -1) or value < -arb(-1).exp() or (index == -1 and value >= 0):
        raise UndefinedError("LambertW(x) needs x >= -1/e, and LambertW(x, -1) needs -1/e <= x < 0")
    return arb(value).lambertw(index)

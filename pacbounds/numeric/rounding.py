"""Values of formulas, with directed rounding. No result is an Arb object."""

from decimal import Decimal
from fractions import Fraction

import mpmath
import sympy
from flint import arb, fmpq

from pacbounds.errors import UndecidedError
from pacbounds.formula.backends.arithmetic import ExactOrBall, is_exact
from pacbounds.formula.digits import format_integer
from pacbounds.numeric.evaluation import (
    MAX_MAGNITUDE,
    START_BITS,
    Number,
    Scope,
    Values,
    compile_expression,
    evaluate_at_precision,
    iter_precisions,
    to_exact_or_ball,
)

DIGITS = 14
"""The default number of significant digits of a value that is not exact."""

# Python prints no integer of more than 4,300 digits, so a Fraction must stay under that.
_MAX_FRACTION_DIGITS = 4000


def compute_rounded_value(formula: sympy.Expr, point: Values, *, up: bool, digits: int = DIGITS) -> Number:
    """Return the value of `formula` at `point`: exactly if it is a short rational, else rounded.

    Parameters
    ----------
    formula : sympy.Expr
        The expression to evaluate.
    point : Values
        The value of each of its symbols.
    up : bool
        Whether to round towards positive infinity, or else towards negative infinity.
    digits : int
        The number of significant digits of a rounded result.

    Returns
    -------
    Fraction or sympy.Float
        A `Float` only if the value is too small or too large for a `Fraction`.

    Raises
    ------
    UndefinedError
        If `formula` is not real at `point`.
    UndecidedError
        If no accuracy gives `digits` digits.

    Examples
    --------
    >>> compute_rounded_value(sympy.pi, {}, up=True, digits=3)
    Fraction(63, 20)
    """
    function = compile_expression(formula)

    def round_value(scope: Scope) -> Number | None:
        value = function(scope)
        if is_exact(value) and value.height_bits() < 3 * _MAX_FRACTION_DIGITS:
            return Fraction(int(value.p), int(value.q))
        ball = arb(value)
        if ball.is_zero():
            return Fraction(0)
        if not (ball.is_finite() and ball.rel_accuracy_bits() > 3.32 * digits):
            return None
        # Far outside this range, decimal scaling loses every digit and FLINT aborts the process.
        if abs(abs(ball).log()) < 3 * _MAX_FRACTION_DIGITS:
            mantissa, exponent = _round_to_decimal(ball, digits, up)
            if abs(exponent + digits) < _MAX_FRACTION_DIGITS:
                return mantissa * Fraction(10) ** exponent
        bits = int(3.33 * digits) + 8
        return sympy.Float._new(_round_to_binary(ball, bits, up), bits)

    for bits in iter_precisions(max(START_BITS, int(3.4 * digits) + 8), steps=5 if digits < 200 else 2):
        if (result := evaluate_at_precision(round_value, point, bits)) is not None:
            return result
    raise UndecidedError("no precision separates the value from zero, from a discontinuity or from infinity")


def round_to_integer(formula: sympy.Expr, point: Values, *, ceiling: bool, at_least: bool) -> Number:
    """Return the `ceiling`, or else the floor, of `formula` at `point`.

    If a tie cannot be decided, the result is the larger candidate if `at_least`, and else the smaller.
    Above `MAX_DIGITS` digits it is a sympy `Float`, rounded in that direction.

    Examples
    --------
    >>> round_to_integer(sympy.pi, {}, ceiling=True, at_least=True)
    4
    """
    function = compile_expression(formula)

    def round_endpoints(scope: Scope) -> list[ExactOrBall]:
        value = function(scope)
        if is_exact(value):
            return [value.ceil() if ceiling else value.floor()] * 2
        return [end.ceil() if ceiling else end.floor() for end in (value.lower(), value.upper())]

    bits = START_BITS
    for remaining_attempts in (3, 2, 1, 0):
        low, high = evaluate_at_precision(round_endpoints, point, bits)
        if arb(low) > MAX_MAGNITUDE or arb(high) < -MAX_MAGNITUDE:
            return compute_rounded_value(formula, point, up=at_least)
        result_bits = 0
        if abs(arb(low)) < 2 * MAX_MAGNITUDE and abs(arb(high)) < 2 * MAX_MAGNITUDE:
            low, high = (int(end.unique_fmpz() if isinstance(end, arb) else end) for end in (low, high))
            if low == high or not remaining_attempts:
                return high if at_least else low
            result_bits = high.bit_length()
        bits = 4 * bits if bits > result_bits else result_bits + START_BITS
    raise UndecidedError("no precision separates the value from a discontinuity or from infinity")


def to_mpmath(number: Number, digits: int, *, up: bool) -> mpmath.mpf:
    """Return `number` as an `mpf` with at least `digits` digits, rounded `up` or down."""
    bits = int(3.33 * digits) + 8
    parts = evaluate_at_precision(
        lambda _: _round_to_binary(arb(_enclose_number(number, bits)), bits, up), {}, bits
    )
    return mpmath.mp.make_mpf(parts)


def format_decimal(number: Number, digits: int, *, up: bool) -> str:
    """Format `number` with at most `digits` significant digits, rounded `up` or down.

    Examples
    --------
    >>> format_decimal(Fraction(1, 3), 3, up=True)
    '0.334'
    """
    if number == 0:
        return "0"
    bits = 4 * digits + START_BITS
    # The bits of a huge exponent are added to the working precision.
    scale = {"exponent": abs(int(getattr(number, "_mpf_", (0, 0, 0))[2]))}
    mantissa, exponent = evaluate_at_precision(
        lambda _: _round_to_decimal(_enclose_number(number, bits), digits, up), scale, bits
    )
    all_digits = format_integer(abs(mantissa))
    significand, magnitude = all_digits.rstrip("0"), exponent + len(all_digits) - 1
    sign = "-" if mantissa < 0 else ""
    if -5 <= magnitude < max(digits, 7):
        return sign + format(Decimal(f"{significand}e{magnitude - len(significand) + 1}"), "f")
    return f"{sign}{significand[0]}.{significand[1:]}".rstrip(".") + f"e{magnitude}"


def round_up_decimal(number: Fraction, digits: int) -> Fraction:
    """Return `number` rounded up to `digits` significant digits."""
    return Fraction(Decimal(format_decimal(number, digits, up=True)))


def compute_float_log(number: Number) -> float:
    """Return ln(number) as a float, for ordering and plotting."""
    return float(
        evaluate_at_precision(lambda _: arb(_enclose_number(number, START_BITS)).log(), {}, START_BITS)
    )


def _enclose_number(number: Number, bits: int) -> ExactOrBall:
    if not hasattr(number, "_mpf_") or isinstance(number, sympy.Rational):
        return to_exact_or_ball(number, bits)
    is_negative, mantissa, exponent, _ = number._mpf_
    return arb((-int(mantissa) if is_negative else int(mantissa), int(exponent)))


def _round_to_decimal(value: ExactOrBall, digits: int, up: bool) -> tuple[int, int]:
    """Return the mantissa and the decimal exponent of `value`, rounded `up` or down."""
    exponent = int((abs(arb(value)).log() / arb.const_log10()).mid().floor().unique_fmpz()) - digits + 1
    if is_exact(value):
        scaled_value = value / fmpq(10) ** exponent
    else:
        ball = value * arb(10) ** -exponent
        scaled_value = (ball.upper() if up else ball.lower()).fmpq()
    return int(scaled_value.ceil() if up else scaled_value.floor()), exponent


def _round_to_binary(ball: ExactOrBall, bits: int, up: bool) -> tuple[int, int, int, int]:
    mantissa, exponent = (ball.upper() if up else ball.lower()).man_exp()
    return mpmath.libmp.from_man_exp(int(mantissa), int(exponent), bits, "c" if up else "f")  # type: ignore[no-any-return]

"""Decimal digits of exact numbers, of any length."""

from decimal import Decimal

# Longer decimals read better as fractions.
_MAX_SIGNIFICANT_DIGITS = 40


def format_integer(number: int, *, grouped: bool = False) -> str:
    """Return `str(number)`, without Python's limit on its length.

    Examples
    --------
    >>> format_integer(24626, grouped=True)
    '24,626'
    """
    return format(Decimal(number), ",f" if grouped else "f")


def format_rational(numerator: int, denominator: int, *, decimals: bool = True) -> str:
    """Format a rational in lowest terms exactly, as a decimal if `decimals` is set and it has a short one.

    Examples
    --------
    >>> format_rational(1, 20), format_rational(1, 3)
    ('0.05', '1/3')
    """
    if denominator == 1:
        return format_integer(numerator)
    scale = denominator.bit_length()
    if decimals and pow(10, scale, denominator) == 0:
        scaled_digits = format_integer(abs(numerator) * 10**scale // denominator)
        digits = scaled_digits.rstrip("0")
        if len(digits) <= _MAX_SIGNIFICANT_DIGITS:
            value = Decimal(
                (numerator < 0, tuple(map(int, digits)), len(scaled_digits) - len(digits) - scale)
            )
            return str(value).lower()
    return f"{format_integer(numerator)}/{format_integer(denominator)}"


def format_count(count: int, noun: str) -> str:
    """Return, for example, "1 trial" or "1,000 trials"."""
    return f"{format_integer(count, grouped=True)} {noun}{'' if count == 1 else 's'}"

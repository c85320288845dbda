"""The exceptions that pacbounds raises, and helpers for their messages."""

import reprlib
from collections.abc import Iterable
from difflib import get_close_matches


class PacboundsError(Exception):
    """The base class of all of the package's exceptions. The message is one line that names the cause.

    Examples
    --------
    >>> import pacbounds as pb
    >>> try:
    ...     pb.evaluate("1/0")
    ... except pb.PacboundsError as error:
    ...     print(type(error).__name__)
    UndefinedError
    """


class InputError(PacboundsError, ValueError):
    """An argument is malformed, out of range, or exceeds a documented limit.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.gap("vc(3)", samples=100, delta=2)
    Traceback (most recent call last):
    pacbounds.errors.InputError: delta must be between 0 and 1, not 2...
    """


class FormulaError(InputError):
    """Text or an expression is not a valid formula, or has two readings.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.evaluate("1 +")
    Traceback (most recent call last):
    pacbounds.errors.FormulaError: ...
    """


class UndefinedError(InputError):
    """A formula has no real value at the given point.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.evaluate("ln(0)")
    Traceback (most recent call last):
    pacbounds.errors.UndefinedError: ...
    """


class NotApplicableError(PacboundsError):
    """A theorem's conditions fail, or no theorem answers the question.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.theorem("sauer_exponential").evaluate(m=1, d=5)
    Traceback (most recent call last):
    pacbounds.errors.NotApplicableError: sauer_exponential needs m >= d, and here d = 5, m = 1
    """


class UndecidedError(PacboundsError):
    """Enclosures at the highest precision do not determine a value.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.evaluate("1/(cosh(1)^2 - sinh(1)^2 - 1)")
    Traceback (most recent call last):
    pacbounds.errors.UndecidedError: ...
    """


class MissingExtraError(PacboundsError, ImportError):
    """An optional library is not installed. The message gives the command that installs it.

    Examples
    --------
    >>> issubclass(MissingExtraError, ImportError)
    True
    """


def quote_value(value: object, limit: int = 60) -> str:
    """Quote a user's value for a message: on one line, in `limit` characters, with controls escaped.

    Examples
    --------
    >>> print(quote_value("abcdefghij", limit=8))
    'abcde...'
    """
    if isinstance(value, int) and value.bit_length() > 3 * limit:
        return f"a number of {value.bit_length():,} bits"
    text = reprlib.repr(value) if isinstance(value, list | tuple | dict | set) else str(value)
    return repr(text if len(text) <= limit else text[: limit - 3] + "...")


def format_suggestion(name: str, candidates: Iterable[str]) -> str:
    """Return a clause that suggests the candidate closest to `name`, or "" if none is close.

    Examples
    --------
    >>> format_suggestion("sqr", ["sqrt", "exp"])
    '; did you mean sqrt?'
    """
    candidate_by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    matches = get_close_matches(name[:100].lower(), candidate_by_lower_case, n=1)
    return f"; did you mean {candidate_by_lower_case[matches[0]]}?" if matches else ""

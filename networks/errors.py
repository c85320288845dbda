"""Exceptions that `networks` raises."""


class NetworkError(ValueError):
    """Invalid or unsupported input. The message names the cause.

    Examples
    --------
    >>> from networks import Polynomial
    >>> Polynomial(-1)
    Traceback (most recent call last):
    networks.errors.NetworkError: degree must be an integer, at least 0, not -1
    """


class MissingExtraError(NetworkError, ImportError):
    """An optional dependency is not installed. The message gives the command that installs it."""

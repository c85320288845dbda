"""Runs a function in a forked process, which can be killed even inside a long call to a C library."""

import math
import numbers
import os
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from multiprocessing import Pipe
from threading import Lock

from pacbounds.errors import InputError, PacboundsError, quote_value

MAX_SECONDS = 86_400
# One fork at a time: filelock, which torch loads, rejects a second, and a child would hold the other's pipe.
_FORK_LOCK = Lock()


class WorkerStoppedError(Exception):
    """The function produced no result."""

    @classmethod
    def from_timeout(cls, seconds: float) -> WorkerStoppedError:
        return cls(f"the time limit of {seconds:g} s was reached")


def validate_timeout(timeout: object) -> float:
    if isinstance(timeout, numbers.Real | Decimal) and not isinstance(timeout, bool):
        with suppress(OverflowError, ValueError):
            if 0 < float(timeout) <= MAX_SECONDS:
                return float(timeout)
    raise InputError(
        f"timeout must be a number of seconds above 0 and at most {MAX_SECONDS:,}, not {quote_value(timeout)}"
    )


def _call_with_guard[Result](function: Callable[[], Result]) -> Result:
    try:
        return function()
    except PacboundsError, WorkerStoppedError:
        raise
    except Exception as error:
        raise WorkerStoppedError(f"the computation failed with {type(error).__name__}: {error}") from error


def run_with_timeout[Result](seconds: float, function: Callable[[], Result]) -> Result:
    """Return the result of `function`, or raise its `PacboundsError`, or raise `WorkerStoppedError`.

    If no process can be forked, `function` runs in this one, so it must also check the time itself.
    """
    child_pid = None
    # The child only computes, so it cannot block on the locks of other threads, of which Python warns.
    with _FORK_LOCK, warnings.catch_warnings(action="ignore", category=DeprecationWarning), suppress(OSError):
        if hasattr(os, "fork"):
            receiver, sender = Pipe(duplex=False)
            if child_pid := os.fork():
                sender.close()
    if child_pid is None:
        return _call_with_guard(function)
    if child_pid == 0:
        try:
            # The alarm ends a child whose parent has been killed.
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(math.ceil(seconds) + 1)
            try:
                sender.send((_call_with_guard(function), None))
            except Exception as error:
                sender.send((None, error))
        finally:
            os._exit(0)
    try:
        if not receiver.poll(seconds):
            raise WorkerStoppedError.from_timeout(seconds)
        result, exception = receiver.recv()
    except EOFError, OSError:
        raise WorkerStoppedError("the computation ran out of resources") from None
    finally:
        receiver.close()
        # If the host ignores SIGCHLD, as some servers do, the child has already been reaped.
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child_pid, signal.SIGKILL)
            os.waitpid(child_pid, 0)
    if exception is not None:
        raise exception
    return result  # type: ignore[no-any-return]

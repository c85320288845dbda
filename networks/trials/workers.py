"""Execution of batches by joblib's active back end, or on a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import batched
from threading import Thread

lazy from joblib import Parallel, delayed, parallel_config
lazy from joblib.parallel import get_active_backend
lazy from threadpoolctl import ThreadpoolController

from networks.errors import MissingExtraError, NetworkError

CONNECT_TIMEOUT_SECONDS, WORKER_TIMEOUT_SECONDS = 3, 60
PARENT_POLL_SECONDS = 0.2


@cache
def get_thread_pools() -> ThreadpoolController:
    """Return the controller of this process's BLAS threads."""
    import scipy.linalg  # noqa: F401  The controller finds scipy's separate BLAS only if it is loaded.

    return ThreadpoolController()


def map_unordered[T, R](function: Callable[[T], R], items: Iterable[T], worker_count: int) -> Iterator[R]:
    """Yield `function(item)` for each item, in the order of completion."""
    calls = map(delayed(function), items)
    try:
        # Under a threading back end, one batch would otherwise lift the limit while another runs.
        with get_thread_pools().limit(limits=1):
            if get_active_backend()[0].supports_return_generator:
                options = {"initializer": _start_parent_monitor, "initargs": (os.getpid(),)}
                executor = Parallel(worker_count, batch_size=1, return_as="generator_unordered", **options)
                yield from executor(calls)
                return
            with Parallel(worker_count, batch_size=1) as executor:
                for chunk in batched(calls, 4 * worker_count, strict=False):
                    yield from executor(chunk)
    except (BrokenExecutor, OSError) as error:
        raise NetworkError(f"a worker process failed ({error!r:.120}): use fewer jobs, or jobs=1") from error


def _start_parent_monitor(parent_pid: int) -> None:
    """Exit this worker when its parent dies. After SIGTERM or SIGKILL, joblib does not stop its workers."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent_pid:
            time.sleep(PARENT_POLL_SECONDS)
        os._exit(1)

    if os.name == "posix":  # Only there is an orphan given another parent.
        Thread(target=exit_when_orphaned, daemon=True).start()


@contextmanager
def connect_cluster(address: str | None) -> Iterator[int | None]:
    """Make the Dask cluster at `address`, if any, joblib's back end, and yield its thread count."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError('scheduler requires Dask: pip install "pacbounds[dask]"') from None
    if not isinstance(address, str) or not address.strip():
        raise NetworkError("scheduler must be an address, such as tcp://HOST:8786")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address.strip(), timeout=CONNECT_TIMEOUT_SECONDS))
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT_SECONDS)
        except (OSError, ValueError) as error:
            raise NetworkError(f"no Dask cluster with workers responds at {address!r:.80}: {error}") from None
        stack.enter_context(parallel_config(backend="dask"))
        yield max(2, sum(client.nthreads().values()))

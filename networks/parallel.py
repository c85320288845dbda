"""Run a job in worker threads while the calling thread reports progress and handles Ctrl-C."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

type ProgressCallback = Callable[[str, float], None]
type ProgressPoll = Callable[[], float]
type Flag = NDArray[np.int64]

PROGRESS_DELAY_SECONDS = 1.0


@dataclass(frozen=True)
class WorkerPool:
    thread_count: int
    progress: ProgressCallback

    def create_step_counter(self, total_steps: Fraction | int) -> Callable[[int], None]:
        """Return a callback that adds completed steps and reports progress, for single-threaded jobs."""
        completed = reported = 0

        def add_steps(step_count: int) -> None:
            nonlocal completed, reported
            completed += step_count
            if completed > reported + 100_000:
                reported = completed
                self.progress("Counting", min(float(completed / Fraction(total_steps or 1)), 0.99))

        return add_steps

    def run[T](self, worker: Callable[[int], T], stop_flag: Flag, stage: str, poll: ProgressPoll) -> list[T]:
        """Call `worker(thread_index)` in each thread. It must return soon after `stop_flag[0]` is set."""
        with ThreadPoolExecutor(self.thread_count) as executor:
            try:
                futures = [executor.submit(worker, thread) for thread in range(self.thread_count)]
                while True:
                    finished_futures, running_futures = wait(futures, 0.1, FIRST_EXCEPTION)
                    for future in finished_futures:
                        future.result()
                    if not running_futures:
                        return [future.result() for future in futures]
                    self.progress(stage, min(poll(), 0.99))
            finally:
                stop_flag[0] = 1


@contextmanager
def open_progress_reporter(progress: ProgressCallback | bool | None) -> Iterator[ProgressCallback]:
    """Yield `progress` if it is callable, or else a callback that writes a status line to standard error.

    False disables the line, and None enables it only in a terminal or a notebook.
    """
    if callable(progress):
        yield progress
        return
    is_tty = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    start_time = time.monotonic()
    next_report, width = PROGRESS_DELAY_SECONDS, 0

    def print_status(stage: str, fraction: float) -> None:
        nonlocal next_report, width
        elapsed_seconds = time.monotonic() - start_time
        if (is_tty if progress is None else progress) and elapsed_seconds >= next_report:
            line = f"{stage}: {fraction:.0%} after {elapsed_seconds:.0f} s (Ctrl-C cancels)"
            print(f"\r{line:{width}}" if is_tty else f"{line}\n", end="", file=sys.stderr, flush=True)
            next_report, width = (
                elapsed_seconds + 0.5 if is_tty else 2 * elapsed_seconds,
                len(line) if is_tty else 0,
            )

    try:
        yield print_status
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)

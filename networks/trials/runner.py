"""Run trials in this process, in worker processes or on a Dask cluster, with identical results."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from os import PathLike
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray
lazy from joblib import cpu_count
lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

from networks.errors import NetworkError
from networks.trials.results import ResultsFile
from networks.trials.statistics import ROUNDING_TOLERANCE, TrialResults
from networks.trials.task import MAX_CELLS, Outcome, Task
from networks.trials.workers import connect_cluster, get_thread_pools, map_unordered
from networks.validation import to_exact_number, validate_bool, validate_count

MAX_TRIALS = 10_000_000
MAX_SAMPLES = 10**12
MAX_CURVE_POINTS = 1000
MAX_JOBS = 1024
# Bounds the memory of all workers together when `jobs` is not given.
MAX_TOTAL_CELLS = 2 * MAX_CELLS
# An interruption loses only the batches in progress.
BATCH_SECONDS = 0.2
MIN_PARALLEL_SECONDS = 8.0
PROGRESS_DELAY_SECONDS = 2.0
VERIFIED_TRIAL_COUNT = 3
NOT_RUN = -1
type Batch = list[tuple[int, Outcome]]


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `learning_curve`."""

    seed: int
    jobs: int | None
    scheduler: str | None
    results: str | PathLike[str] | None
    progress: bool


def run_trials(task: Task, samples: int, trials: int = 1000, **options: Unpack[RunOptions]) -> TrialResults:
    """Run independent trials at one sample size.

    Parameters
    ----------
    task : Task
        The hypothesis class, the distribution and the learner.
    samples : int
        The sample size.
    trials : int, default 1000
        The number of trials.
    **options
        `seed`, `jobs`, `scheduler`, `results` and `progress`, as in `learning_curve`.

    Returns
    -------
    TrialResults

    Examples
    --------
    >>> from networks import FiniteTask
    >>> run_trials(FiniteTask(1000, competitor_error=0.1), 10, trials=20, seed=1)
    TrialResults(20 on 10 examples, mean error 0.1)
    """
    return learning_curve(task, [samples], trials, **options)[0]


def learning_curve(
    task: Task,
    samples: Iterable[int],
    trials: int = 200,
    *,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    results: str | PathLike[str] | None = None,
    progress: bool = True,
) -> list[TrialResults]:
    """Run independent trials at each of several sample sizes.

    Parameters
    ----------
    task : Task
        The hypothesis class, the distribution and the learner.
    samples : iterable of int
        The sample sizes.
    trials : int, default 200
        The number of trials at each size.
    seed : int, default 0
        Each trial's generator is seeded from `seed`, the sample size and the trial's index.
    jobs : int, optional
        The number of processes, or -1 for one per core. By default, a run of over 8 seconds uses all cores.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the trials.
    results : path-like, optional
        A file to which finished trials are appended, and from which the same run is resumed or extended.
    progress : bool, default True
        Report the progress of a long run on standard error.

    Returns
    -------
    list of TrialResults
        One for each element of `samples`.

    Raises
    ------
    NetworkError
        If an argument is invalid or above its limit, or `results` is inaccessible or is for another run.

    Examples
    --------
    >>> from networks import ThresholdTask
    >>> curve = learning_curve(ThresholdTask(), [10, 1000], trials=50)
    >>> [(point.samples, point.quantile(0.9) < 0.01) for point in curve]
    [(10, False), (1000, True)]
    """
    if not isinstance(task, Task):
        raise NetworkError(f"task must be a Task, such as networks.PhiTask(2), not {type(task).__name__}")
    sizes = _validate_sample_counts(samples)
    trials = validate_count(trials, "trials", MAX_TRIALS // len(sizes))
    seed, progress = validate_count(seed, "seed", 2**128, 0), validate_bool(progress, "progress")
    if jobs is not None:
        uses_all_cores = to_exact_number(jobs, "jobs") == -1
        jobs = -1 if uses_all_cores else validate_count(jobs, "jobs (or -1 for all cores)", MAX_JOBS)
    if scheduler is not None and jobs is not None:
        raise NetworkError("pass jobs or scheduler, not both: a cluster uses all its workers")
    for size in sizes:
        task.validate_sample_count(size)
    curve = {size: _allocate_results(task, size, trials) for size in sizes}
    with connect_cluster(scheduler) as thread_count, _show_progress(len(curve) * trials, progress) as report:
        file = None if results is None else ResultsFile(results, task, sizes, seed)
        if file:
            _load_trials(file, task, seed, curve)
        completed_count = sum(int((point.mistakes != NOT_RUN).sum()) for point in curve.values())
        for size, point in curve.items():
            pending_indices = np.flatnonzero(point.mistakes == NOT_RUN)
            for batch in _iter_batches(task, seed, size, pending_indices, thread_count or jobs):
                if file:
                    file.append_trials(size, batch)
                for index, outcome in batch:
                    _store_outcome(point, index, outcome)
                report(completed_count := completed_count + len(batch))
    return [curve[size] for size in sizes]


def _validate_sample_counts(samples: Iterable[int]) -> list[int]:
    if isinstance(samples, str | bytes) or not np.iterable(samples):
        raise NetworkError("samples must be a list of sample sizes; for one size, use run_trials")
    sizes = [validate_count(size, "samples", MAX_SAMPLES) for size in islice(samples, MAX_CURVE_POINTS + 1)]
    if not 1 <= len(sizes) <= MAX_CURVE_POINTS:
        raise NetworkError(f"samples must have 1 to {MAX_CURVE_POINTS:,} sample sizes")
    return sizes


def _allocate_results(task: Task, samples: int, trials: int) -> TrialResults:
    noise = 0.0 if task.has_real_loss else task.noise
    mistakes = np.full(trials, NOT_RUN, float if task.has_real_loss else int)
    return TrialResults(samples, noise, mistakes, np.zeros(trials), np.zeros(trials, np.int64))


def _store_outcome(point: TrialResults, index: int, outcome: Outcome) -> None:
    point.mistakes[index], point.disagreements[index], point.test_counts[index] = outcome


def run_batch(task: Task, seed: int, samples: int, indices: list[int]) -> Batch:
    """Return (index, outcome) for the trials with these `indices`."""
    # A threaded BLAS sums in another order, and the last bit can change the result of a search.
    with get_thread_pools().limit(limits=1):
        return [(index, _run_trial(task, seed, samples, index)) for index in indices]


def _run_trial(task: Task, seed: int, samples: int, index: int) -> Outcome:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(samples, index)))
    mistakes, error, tests = task.trial(samples, rng)
    # A rounded sum of probabilities can lie just outside [0, 1].
    if not (0 <= mistakes <= samples and abs(error - 0.5) <= 0.5 + ROUNDING_TOLERANCE and tests >= 0):
        raise NetworkError(
            f"trial {index} of {type(task).__name__} returned an invalid outcome: "
            f"{mistakes} mistakes in {samples} examples, and disagreement {error} on {tests} test points"
        )
    mistakes = float(mistakes) if task.has_real_loss else int(mistakes)
    return Outcome(mistakes, min(max(float(error), 0.0), 1.0), int(tests))


def _iter_batches(
    task: Task, seed: int, samples: int, indices: NDArray[np.intp], jobs: int | None
) -> Iterator[Batch]:
    """Time three trials in this process, of which the first may import or compile, to size the batches."""
    run, trial_seconds = partial(run_batch, task, seed, samples), math.inf
    for index in indices[:3].tolist():
        start = time.perf_counter()
        batch = run([index])
        trial_seconds = min(trial_seconds, time.perf_counter() - start + 1e-6)
        yield batch
    if not len(remaining_indices := indices[3:]):
        return
    batch_size = max(1, int(BATCH_SECONDS / trial_seconds))
    if jobs == 1 or (jobs is None and trial_seconds * len(remaining_indices) < MIN_PARALLEL_SECONDS):
        yield from map(run, _split_indices(remaining_indices, batch_size))
        return
    max_workers = MAX_TOTAL_CELLS // max(1, task.count_cells(samples)) if jobs is None else MAX_JOBS
    worker_count = max(
        2, min(cpu_count() if jobs in (None, -1) else jobs, len(remaining_indices), max_workers)
    )
    batch_size = min(batch_size, math.ceil(len(remaining_indices) / (4 * worker_count)))
    yield from map_unordered(run, _split_indices(remaining_indices, batch_size), worker_count)


def _split_indices(indices: NDArray[np.intp], batch_size: int) -> Iterator[list[int]]:
    return (indices[start : start + batch_size].tolist() for start in range(0, len(indices), batch_size))


def _load_trials(file: ResultsFile, task: Task, seed: int, curve: dict[int, TrialResults]) -> None:
    for row_index, (samples, index, outcome) in enumerate(file.iter_trials()):
        # Another release, of this package or of numpy, may draw other trials from the same seed.
        if row_index < VERIFIED_TRIAL_COUNT:
            ((_, recomputed_outcome),) = run_batch(task, seed, samples, [index])
            if not np.allclose(outcome, recomputed_outcome, rtol=0, atol=1e-7):
                raise file.build_error("has trials that this installation does not reproduce")
        if index < len(point := curve[samples]):
            previous_outcome = point.mistakes[index], point.disagreements[index], point.test_counts[index]
            if previous_outcome[0] != NOT_RUN and previous_outcome != outcome:
                raise file.build_error(f"has a second, different result for trial {index}")
            _store_outcome(point, index, outcome)


@contextmanager
def _show_progress(total: int, is_enabled: bool) -> Iterator[Callable[[int], None]]:
    """Yield a callback that updates a bar on a terminal, and otherwise prints a line for every 10%."""
    deadline, bar, last_decile = time.monotonic() + PROGRESS_DELAY_SECONDS, None, -1

    def report_progress(completed: int) -> None:
        nonlocal bar, last_decile
        if not is_enabled or (bar is None and (completed == total or time.monotonic() < deadline)):
            return
        if bar is None:
            columns = *Progress.get_default_columns(), MofNCompleteColumn()
            bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task("Trials", total=total, completed=completed)
            if bar.console.is_terminal:
                stack.enter_context(bar)
        bar.update(bar.task_ids[0], completed=completed)
        if not bar.console.is_terminal and 10 * completed // total > last_decile:
            last_decile = 10 * completed // total
            bar.console.print(f"{completed:,} of {total:,} trials", highlight=False)

    with ExitStack() as stack:
        yield report_progress

"""Count the dichotomies that a threshold Φ-net realizes on a set of points."""

import os
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from numbers import Real

from flint import ctx

import networks.shattering.cost as cost
from networks.algebraic import Point, has_irrational_entries, to_algebraic_points
from networks.bases import Basis
from networks.errors import NetworkError
from networks.parallel import ProgressCallback, WorkerPool, open_progress_reporter
from networks.shattering.budget import Budget
from networks.shattering.chambers import METHODS, count_chambers
from networks.shattering.features import FeatureMatrix, resolve_basis
from networks.shattering.interval_count import build_ball_tableau, count_proved_chambers
from networks.shattering.ordered_field import (
    compute_exact_features,
    compute_rank,
    estimate_pattern_steps,
    split_chambers,
)
from networks.shattering.vectors import remove_parallel_vectors
from networks.validation import MatrixLike, validate_integer, validate_positive_number


@dataclass(frozen=True)
class DichotomyCount:
    """The result of `count_dichotomies`.

    Attributes
    ----------
    value, upper : int
        Proved lower and upper bounds on the number of dichotomies.
    points : int
        The number of distinct points.
    rank : int
        A proved lower bound on the rank of the feature matrix, exact for rational features.

    Examples
    --------
    >>> import networks
    >>> count = networks.count_dichotomies([(0, 0), (1, 1), (2, 2)])
    >>> count.value, count.exact, count.rank, count.shattered
    (6, True, 2, False)
    """

    value: int
    upper: int
    points: int
    rank: int

    @property
    def exact(self) -> bool:
        """Whether `value` equals `upper`."""
        return self.value == self.upper

    @property
    def shattered(self) -> bool:
        """Whether the distinct points are proved to be shattered."""
        return self.rank == self.points

    def __str__(self) -> str:
        return f"{self.value:,}" if self.exact else f"at least {self.value:,}, at most {self.upper:,}"


def validate_max_seconds(max_seconds: float | None) -> Fraction:
    unlimited_seconds = Fraction(10**30)
    if max_seconds is None or (isinstance(max_seconds, Real) and max_seconds == inf):
        return unlimited_seconds
    return min(unlimited_seconds, validate_positive_number(max_seconds, "max_seconds"))


def count_dichotomies(
    points: MatrixLike,
    basis: Basis | None = None,
    *,
    threads: int | None = None,
    max_seconds: float | None = 3600,
    progress: ProgressCallback | bool | None = None,
    method: str = "auto",
) -> DichotomyCount:
    """Count the labellings of a set of points that a threshold Φ-net realizes.

    A labelling counts if some weights realize it strictly, with no activation equal to zero.

    Parameters
    ----------
    points : array_like of shape (n_points, n_inputs)
        The points. A float is read as its decimal representation, so 0.1 is exactly 1/10. With a polynomial
        basis, they may be algebraic numbers, as for `find_dichotomies`.
    basis : Basis, optional
        The basis functions. The default, ``Linear()``, gives halfspaces.
    threads : int, optional
        The number of worker threads. The default is one for each available core.
    max_seconds : float or None, default 3600
        The limit on the estimated running time, or None for no limit. It is checked before the count
        starts, and is not a timeout.
    progress : bool or callable, optional
        Whether to report progress on standard error, or a callback ``(stage, fraction)``. By default,
        progress is reported only in a terminal or a notebook.
    method : {"auto", "big-integer", "compiled", "symmetric"}, default "auto"
        The algorithm. All give the same count.

    Returns
    -------
    DichotomyCount
        Exact for rational features. For irrational features it may be an interval.

    Raises
    ------
    TooCostlyError
        If the estimated running time exceeds `max_seconds`.
    NetworkError
        If an argument is invalid.

    Examples
    --------
    >>> import networks
    >>> square = [(0, 0), (1, 0), (0, 1), (1, 1)]
    >>> networks.count_dichotomies(square).value
    14
    >>> networks.count_dichotomies(square, networks.Polynomial(2)).shattered
    True
    """
    if method not in METHODS:
        raise NetworkError(f"method must be one of {', '.join(METHODS)}, not {method!r:.40}")
    threads = (os.process_cpu_count() or 1) if threads is None else validate_integer(threads, "threads", 1)
    limit = validate_max_seconds(max_seconds)
    with open_progress_reporter(progress) as report_progress:
        if has_irrational_entries(points):
            distinct_points = list(dict.fromkeys(to_algebraic_points(points)))
            return _count_in_number_field(
                distinct_points, basis, Budget(len(distinct_points), limit, report_progress)
            )
        features = FeatureMatrix.from_points(points, basis)
        pool = WorkerPool(min(threads, 1024), report_progress)
        if (vectors := features.find_equivalent_vectors()) is None:
            return _count_with_balls(features, pool, limit)
        lines = remove_parallel_vectors(vectors)
        value, rank = count_chambers(lines, method, pool, limit) if lines else (1, 0)
    return DichotomyCount(value, value, len(features.find_distinct_points()), rank)


def _count_in_number_field(points: list[Point], basis: Basis | None, budget: Budget) -> DichotomyCount:
    vectors = compute_exact_features(resolve_basis(basis), points)
    budget.check_time(estimate_pattern_steps(vectors))
    value = len(split_chambers(vectors, len(vectors[0]), budget))
    return DichotomyCount(value, value, len(points), compute_rank(vectors))


def _count_with_balls(features: FeatureMatrix, pool: WorkerPool, limit: Fraction) -> DichotomyCount:
    indices = features.find_distinct_points()
    upper = cost.cover_count(len(indices), features.width)
    value = rank = 0
    for bits in features.iter_precisions():
        if len(indices) > features.width + 1:
            steps = cost.count_generic_steps(features.width, len(indices) - features.width)
            if (seconds := steps * cost.BALL_STEP_SECONDS * (1 + bits // 1024)) > limit:
                if value:
                    break
                with ctx.workprec(bits):
                    min_rank, _ = build_ball_tableau([features.balls[i] for i in indices[: features.width]])
                raise cost.TooCostlyError(seconds, limit, 1 << min_rank, upper)
        with ctx.workprec(bits):
            min_rank, rows = build_ball_tableau([features.balls[i] for i in indices])
            add_steps = pool.create_step_counter(cost.count_generic_steps(min_rank, len(rows)))
            count = count_proved_chambers(min_rank, rows, add_steps)
        has_converged = count in (value, upper)
        value, rank = max(value, count), max(rank, min_rank)
        if has_converged:
            break
    return DichotomyCount(value, upper, len(indices), rank)

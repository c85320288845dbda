"""The empirical Rademacher complexity, E sup_f (1/m) Σ σ_i·f(z_i), with no absolute value or factor 2."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import fsum, inf, log, nextafter, sqrt
from typing import Literal, get_args

import numpy as np

from networks.algebraic import to_algebraic_points
from networks.concepts.base import ConceptClass, validate_concept_class
from networks.concepts.dichotomies import build_sample, report_progress
from networks.errors import NetworkError
from networks.parallel import ProgressCallback, open_progress_reporter
from networks.shattering.budget import STEPS_PER_SECOND
from networks.shattering.cost import format_time
from networks.shattering.counting import validate_max_seconds
from networks.validation import (
    Floats,
    MatrixLike,
    NumberLike,
    Seed,
    create_rng,
    to_float_matrix,
    validate_choice,
    validate_integer,
    validate_positive_number,
    validate_scale,
)

type Method = Literal["auto", "exact", "closed-form", "monte-carlo"]

# "auto" enumerates all sign vectors if that takes at most about two seconds.
MAX_AUTO_EXACT_STEPS = 2 * STEPS_PER_SECOND
MAX_POINTS = 1 << 24

_BLOCK_CELLS = 2_000_000
_DUAL_NORMS = {1: inf, 2: 2, inf: 1}


@dataclass(frozen=True)
class RademacherComplexity:
    """The result of `compute_rademacher_complexity`.

    Attributes
    ----------
    value : float
        The exact value, the closed-form upper bound, or the Monte Carlo mean, according to `method`.
    lower, upper : float
        An interval that contains the complexity, except with probability `delta`. A bound needs `upper`.
    delta : Fraction
        Zero, except for Monte Carlo. Subtract it from the failure probability of a bound that uses `upper`.
    method : {"exact", "closed-form", "monte-carlo"}
    samples : int
        The number of points, m.
    fraction : Fraction or None
        The exact value, if the method is exact and all function values are integers.

    Examples
    --------
    >>> import networks
    >>> networks.compute_rademacher_complexity([[0, 0], [0, 1], [1, 1]]).fraction
    Fraction(3, 8)
    """

    value: float
    lower: float
    upper: float
    delta: Fraction
    method: str
    samples: int
    fraction: Fraction | None = None

    def __str__(self) -> str:
        if self.method == "exact":
            return f"{self.value:.6g} (exact)"
        confidence = f", with probability at least 1 - {float(self.delta):g}" if self.delta else ""
        # The margin covers the rounding to six digits.
        return f"from {self.lower * (1 - 5e-6):.6g} to {self.upper * (1 + 5e-6):.6g}{confidence}"


@dataclass(frozen=True)
class _Supremum:
    """`compute` maps each row of signs to sup_f Σ σ_i·f(z_i), up to a term with mean zero.

    Flipping sign i changes it by at most `ranges[i]`, and its rounding error is at most `error`.
    """

    compute: Callable[[Floats], Floats]
    ranges: Floats
    steps_per_row: int
    error: float = 0
    width: int = 1


def compute_rademacher_complexity(
    table: MatrixLike,
    hypotheses: ConceptClass | None = None,
    *,
    norm: float | None = None,
    radius: NumberLike | None = None,
    method: Method = "auto",
    draws: int = 2000,
    delta: NumberLike = 0.001,
    seed: Seed = 0,
    max_seconds: float | None = 3600,
    progress: ProgressCallback | bool | None = None,
) -> RademacherComplexity:
    """Compute the empirical Rademacher complexity, E sup_f (1/m) Σ σ_i·f(z_i).

    Parameters
    ----------
    table : array_like
        The value of each function (row) at each point (column). With `hypotheses`, `norm` or `radius`,
        it is instead the points, one in each row.
    hypotheses : ConceptClass, optional
        A class from `networks.concepts`. Its values are taken as 0 and 1, so the result is the complexity
        of its 0-1 losses for any labels. For values of -1 and 1, double it.
    norm : {1, 2, inf}, default 2 if `radius` is given
    radius : number, default 1 if `norm` is given
        The class of the linear functions w·x, without a bias, whose weights have this norm at most `radius`.
    method : {"auto", "exact", "closed-form", "monte-carlo"}, default "auto"
        "auto" is the closed form for linear functions. Otherwise it is exact if all 2^m sign vectors take
        about two seconds or less, and Monte Carlo if not. Every supremum is exact.
    draws : int, default 2000
        The number of random sign vectors.
    delta : number, default 0.001
        The failure probability of the Monte Carlo interval, which is from McDiarmid's inequality.
    seed : int, default 0
        The seed of the signs. It must not be selected by the result.
    max_seconds, progress
        As for `count_dichotomies`.

    Returns
    -------
    RademacherComplexity

    Raises
    ------
    NetworkError
        If an argument is invalid, or the estimated running time exceeds `max_seconds`.

    Examples
    --------
    >>> import networks
    >>> thresholds = [[x >= t for x in range(12)] for t in range(13)]
    >>> print(networks.compute_rademacher_complexity(thresholds))
    0.193319 (exact)
    >>> round(networks.compute_rademacher_complexity([(3, 0), (0, 4)], radius=2).value, 9)
    5.0
    """
    validate_choice(method, "method", get_args(Method.__value__))
    draws, delta = validate_integer(draws, "draws", 1), validate_positive_number(delta, "delta")
    if delta >= 1:
        raise NetworkError(f"delta must be below 1, not {delta}")
    is_linear = norm is not None or radius is not None
    if is_linear and hypotheses is not None:
        raise NetworkError("give either hypotheses, or norm and radius")
    if method == "closed-form" and not is_linear:
        raise NetworkError("the closed form is for linear functions: give norm and radius")
    if hypotheses is not None:
        supremum = _build_class_supremum(table, validate_concept_class(hypotheses), max_seconds, progress)
    elif is_linear:
        if (norm := 2 if norm is None else norm) not in tuple(_DUAL_NORMS):
            raise NetworkError(f"norm must be 1, 2 or inf, not {norm!r:.40}")
        points = _validate_matrix(table) * float(validate_scale(1 if radius is None else radius, "radius"))
        if method in ("auto", "closed-form"):
            return _bound_linear_class(_validate_matrix(points), norm)
        supremum = _build_linear_supremum(_validate_matrix(points), norm)
    else:
        supremum = _build_table_supremum(_validate_matrix(table))
    size = len(supremum.ranges)
    steps_per_row = supremum.steps_per_row + size // 10 + 1
    is_exact = method == "exact" or (method == "auto" and steps_per_row << size <= MAX_AUTO_EXACT_STEPS)
    row_count = 1 << size if is_exact else draws
    seconds, limit = Fraction(row_count * steps_per_row, STEPS_PER_SECOND), validate_max_seconds(max_seconds)
    if seconds > limit or row_count >= 1 << 62:
        raise NetworkError(
            f"the suprema would take about {format_time(seconds)}, and the limit is {format_time(limit)}: "
            f"use {'Monte Carlo' if is_exact else 'fewer draws'}, or increase max_seconds"
        )
    total = Fraction(0)
    with open_progress_reporter(progress) as report:
        block_size = 1 + _BLOCK_CELLS // max(size, supremum.width)
        blocks = _iter_signs(size, row_count, block_size, None if is_exact else _create_sign_rng(seed))
        for index, signs in enumerate(blocks):
            values = supremum.compute(signs)
            # Without a rounding error, the values are multiples of 1/2.
            total += Fraction(fsum(values)) if supremum.error else Fraction(sum(map(int, 2 * values)), 2)
            report("Maximizing", index * block_size / row_count)
    mean, margin = total / (row_count * size), supremum.error / size
    if not is_exact:
        # Each of the draws·m signs changes the mean by at most ranges[i]/(draws·m).
        log_term = log(2 * delta.denominator) - log(delta.numerator)
        margin += float(np.linalg.norm(supremum.ranges)) / size * sqrt(log_term / (2 * draws)) * (1 + 1e-8)
    lower, upper = _round_outward(mean - Fraction(margin), -inf), _round_outward(mean + Fraction(margin), inf)
    if is_exact:
        fraction = None if supremum.error else mean
        return RademacherComplexity(float(mean), max(lower, 0), upper, Fraction(0), "exact", size, fraction)
    return RademacherComplexity(float(mean), max(lower, 0), max(upper, 0), delta, "monte-carlo", size)


def _create_sign_rng(seed: Seed) -> np.random.Generator:
    """Derive a separate stream, since the data may come from `default_rng(seed)` too."""
    return np.random.default_rng(create_rng(seed).integers(1 << 63, size=4))


def _round_outward(value: Fraction, direction: float) -> float:
    nearest_float = float(value)
    return nearest_float if nearest_float == value else nextafter(nearest_float, direction)


def _iter_signs(
    size: int, row_count: int, block_size: int, rng: np.random.Generator | None
) -> Iterator[Floats]:
    """Yield blocks of random sign vectors or, if `rng` is None, of all of them."""
    for start in range(0, row_count, block_size):
        codes = np.arange(start, min(start + block_size, row_count))[:, None]
        bits = codes >> np.arange(size) & 1 if rng is None else rng.integers(2, size=(len(codes), size))
        yield 2.0 * bits - 1


def _validate_matrix(table: MatrixLike) -> Floats:
    matrix = to_float_matrix(table, "table")
    if not matrix.size:
        raise NetworkError("table must have at least one row and one column")
    if (max_magnitude := np.abs(matrix).max()) and not 1e-100 < max_magnitude < 1e100:
        raise NetworkError("the largest function value must be from 1e-100 to 1e100: rescale the table")
    return matrix


def _bound_relative_error(matrix: Floats) -> float:
    """Bound the relative rounding error of sums along both axes, and of the entries themselves."""
    return (sum(matrix.shape) + 16) * 2.0**-51


def _build_table_supremum(table: Floats) -> _Supremum:
    # Subtracting one function from all leaves the expectation unchanged, and the midrange has least variance.
    low, ranges, magnitude = table.min(axis=0), np.ptp(table, axis=0), float(np.abs(table).max(axis=0).sum())
    is_integer = magnitude < 2**50 and bool((table == np.rint(table)).all())
    columns, half_ranges = (table - low).T, ranges / 2

    def compute(signs: Floats) -> Floats:
        return np.asarray((signs @ columns).max(axis=1) - signs @ half_ranges)

    error = 0 if is_integer else 4 * magnitude * _bound_relative_error(table)
    return _Supremum(compute, ranges, len(table) * (len(ranges) + 20) // 1000, error, len(table))


def _build_class_supremum(
    points: MatrixLike,
    hypotheses: ConceptClass,
    max_seconds: float | None,
    progress: ProgressCallback | bool | None,
) -> _Supremum:
    sample, indices = build_sample(to_algebraic_points(points), max_seconds)
    if len(indices) >= MAX_POINTS:
        raise NetworkError(f"there must be fewer than {MAX_POINTS:,} points")
    with report_progress(sample, progress):
        maximizer = hypotheses.build_maximizer(sample)
    order, starts = np.argsort(indices), np.cumsum([0, *np.bincount(indices)[:-1]])

    def compute(signs: Floats) -> Floats:
        max_sums = maximizer.maximize(np.add.reduceat(signs[:, order], starts, axis=1))
        return np.asarray(max_sums - signs.sum(axis=1) / 2)

    return _Supremum(compute, np.ones(len(indices)), maximizer.steps_per_row)


def _build_linear_supremum(points: Floats, norm: float) -> _Supremum:
    dual = _DUAL_NORMS[norm]
    lengths = np.linalg.norm(points, dual, axis=1)
    error = float(lengths.sum()) * _bound_relative_error(points)
    steps, width = points.size // 1000 + points.shape[1] // 20, points.shape[1]
    return _Supremum(
        lambda signs: np.linalg.norm(signs @ points, dual, axis=1), 2 * lengths, steps, error, width
    )


def _bound_linear_class(points: Floats, norm: float) -> RademacherComplexity:
    """Bound E‖Σ σ_i·x_i‖, in the dual norm, by Jensen's, Massart's and the Khintchine-Kahane inequalities."""
    size, lengths = len(points), np.linalg.norm(points, axis=0)
    scale = upper = float(np.linalg.norm(lengths, _DUAL_NORMS[norm]))
    if norm == 1:
        upper = min(scale * sqrt(2 * log(2 * len(lengths))), float(np.linalg.norm(lengths)))
    error = _bound_relative_error(points)
    lower, upper = scale / sqrt(2) / size * (1 - error), upper / size * (1 + error)
    return RademacherComplexity(upper, lower, upper, Fraction(0), "closed-form", size)

"""Estimate the running time of a count, to select a method and to reject infeasible input."""

import random
from bisect import bisect_right
from fractions import Fraction
from functools import partial
from math import comb, log10

import numpy as np
from numpy.typing import NDArray

from networks.errors import NetworkError
from networks.shattering.vectors import SCREENING_PRIME
from networks.validation import validate_integer

# Fractions, because the step counts that they multiply can overflow a float.
DOUBLE_STEP_SECONDS = Fraction(2, 10**9)
MODULAR_STEP_SECONDS = Fraction(5, 10**9)
PYTHON_STEP_SECONDS = Fraction(3, 10**7)
BALL_STEP_SECONDS = Fraction(2, 10**6)

MAX_ORBITS = 20_000_000
MAX_COUNT_BITS = 1_000_000


class TooCostlyError(NetworkError):
    """The estimated running time of a count exceeds ``max_seconds``.

    Attributes
    ----------
    seconds, limit : Fraction
        The estimated and the allowed running time, in seconds.
    lower, upper : int
        Proved bounds on the number of dichotomies.

    Examples
    --------
    >>> import networks
    >>> points = [(t, t**2, t**3) for t in range(20)]
    >>> try:
    ...     networks.count_dichotomies(points, max_seconds=1e-9)
    ... except networks.TooCostlyError as error:
    ...     print(error.lower, error.upper)
    144 2320
    """

    def __init__(
        self, seconds: Fraction, limit: Fraction, lower: int, upper: int, is_cover: bool = True
    ) -> None:
        self.seconds, self.limit, self.lower, self.upper = seconds, limit, lower, upper
        self._is_cover = is_cover
        low, high = format_count(lower), format_count(upper, round_up=True)
        bounds = (
            f"The count is at least {low} and at most {high} (Cover), which it reaches in general position. "
        )
        super().__init__(
            f"counting would take about {format_time(seconds)}, and the limit is {format_time(limit)}. "
            f"{bounds if is_cover else ''}Use fewer points or features, or allow more seconds"
        )

    def __reduce__(self) -> tuple[type, tuple[Fraction, Fraction, int, int, bool]]:
        return type(self), (self.seconds, self.limit, self.lower, self.upper, self._is_cover)


def format_time(seconds: Fraction) -> str:
    for unit, unit_seconds in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if (unit_count := round(seconds / unit_seconds)) >= 2:
            return f"{unit_count:,} {unit}" if unit_count < 10**6 else f"1e{round(log10(unit_count))} {unit}"
    return f"{float(seconds):.3g} s"


def format_count(number: int, *, round_up: bool = False) -> str:
    if number < 10**24:
        return f"{number:,}"
    exponent = int(log10(number)) - 2
    digits = str(-(-number // 10**exponent) if round_up else number // 10**exponent)
    return f"{digits[0]}.{digits[1:]}e{exponent + len(digits) - 1}"


def cover_count(points: int, dimension: int) -> int:
    """Compute Cover's count, the number of homogeneous linear dichotomies in general position.

    It equals ``2 * sum(comb(points - 1, i) for i in range(dimension))``, and is an upper bound for
    vectors in any position.

    Parameters
    ----------
    points : int
        The number of vectors.
    dimension : int
        The number of weights, including the bias.

    Returns
    -------
    int

    Raises
    ------
    NetworkError
        If an argument is not a non-negative integer, or the result may exceed a million bits.

    Examples
    --------
    >>> import networks
    >>> networks.cover_count(4, 3)
    14
    """
    points, dimension = validate_integer(points, "points"), validate_integer(dimension, "dimension")
    if min(points, dimension) * points.bit_length() > MAX_COUNT_BITS:
        raise NetworkError(f"points and dimension give a count that may exceed {MAX_COUNT_BITS:,} bits")
    total, term = 0, 2
    for i in range(min(dimension, points)):
        total, term = total + term, term * (points - 1 - i) // (i + 1)
    return total or 1


def compute_min_chambers(line_count: int, rank: int) -> int:
    """Return a lower bound on the chambers of `line_count` distinct hyperplanes of the given `rank`."""
    return (line_count - rank + 2) << (rank - 1) if rank else 1


def count_generic_steps(rank: int, row_count: int) -> int:
    """Count the steps for a tableau in general position. Restricting to row i takes (i + 6)·(rank − 2)."""
    if rank < 3 or row_count < 2:
        return 0
    restrictions = comb(row_count + rank - 2, rank - 2) - (rank - 1)
    return 6 * restrictions + comb(row_count + rank - 1, rank - 1) - rank - (rank - 1) * (row_count - 1)


def estimate_orbit_seconds(rank: int, size: int, order: int) -> Fraction | None:
    """Estimate the time of `count_by_orbits` in general position, or return None above `MAX_ORBITS`."""
    orbits = [Fraction(comb(size, k), order) + k for k in range(rank - 2)]
    if max(orbits) > MAX_ORBITS:
        return None
    return (4 * sum(orbits[:-1]) * (size + 200) + orbits[-1] * size) * size * DOUBLE_STEP_SECONDS


def estimate_step_fraction(residues: NDArray[np.int64]) -> Fraction:
    """Estimate the required fraction of `count_generic_steps` by Knuth's random-path estimator."""
    row_count, rank = residues.shape
    path_count = max(1, min(32, 2_000_000 // (rank * (row_count + 50) * (rank + 50) // 4)))
    rng = random.Random(0)
    return Fraction(sum(_sample_path(residues, rng) for _ in range(path_count)) / path_count)


def _sample_path(rows: NDArray[np.int64], rng: random.Random) -> float:
    fraction, weight = 0.0, 1.0
    while steps := count_generic_steps(rank := rows.shape[1], len(rows)):
        count_prefix_steps = partial(count_generic_steps, rank)
        i = bisect_right(range(len(rows) + 1), rng.randrange(steps), key=count_prefix_steps) - 1
        expected = count_prefix_steps(i + 1) - count_prefix_steps(i)
        fraction += weight * ((i + 6) * (rank - 2) / expected)
        if rank == 3 or not rows[i].any():
            break
        rows = _restrict_residues(rows, i)
        weight *= count_generic_steps(rank - 1, len(rows)) / expected
    return fraction


def _restrict_residues(rows: NDArray[np.int64], i: int) -> NDArray[np.int64]:
    column = np.flatnonzero(rows[i])[-1]
    images: NDArray[np.int64] = rows[: i + 1] * rows[i, column] - np.outer(rows[: i + 1, column], rows[i])
    images %= SCREENING_PRIME
    images[i] = rows[i]
    images = np.delete(images, column, axis=1)
    images = images[np.count_nonzero(images, axis=1) > 1]
    pivots = images[np.arange(len(images)), (images != 0).argmax(axis=1)].tolist()
    inverses = np.array([pow(lead, -1, SCREENING_PRIME) for lead in pivots], np.int64)
    index_by_line = {row.tobytes(): j for j, row in enumerate(images * inverses[:, None] % SCREENING_PRIME)}
    return np.take(images, sorted(index_by_line.values()), axis=0)

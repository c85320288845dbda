"""Finite classes, and the distribution behind the lower bound. Errors and worst hypotheses are exact."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from networks.errors import NetworkError
from networks.trials.selection import ERM, GAP_SIGNS, select_outcome
from networks.trials.task import MAX_CELLS, Outcome, Task, compute_digest
from networks.validation import Floats, validate_fraction

MAX_HYPOTHESES = 100_000
MAX_POINTS = 1_000_000


@dataclass(frozen=True)
class ShatteredTask(Task):
    """All labellings of a finite set, which is any class restricted to a set that it shatters.

    Parameters
    ----------
    point_count : int
        The size of the set, at least 2.
    rare_mass : float, optional
        The total probability of all points but the first, divided equally among them. The default
        maximizes the expected mass that is missing from the sample.
    learner : {"worst", "majority", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        The first three predict each point's majority label. "majority" breaks ties at random, which is
        optimal for a uniformly random target, and the other two against the target. See also `Task`.

    Examples
    --------
    >>> from networks import ShatteredTask, run_trials
    >>> run_trials(ShatteredTask(4, rare_mass=0.75), 1, trials=2).errors.tolist()
    [0.75, 0.75]
    """

    point_count: int
    rare_mass: float | None = None
    learners: ClassVar[tuple[str, ...]] = ("worst", "majority", ERM, *GAP_SIGNS)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("point_count", MAX_POINTS, 2)
        if self.rare_mass is not None:
            self._set_field("rare_mass", validate_fraction(self.rare_mass, "rare_mass"))

    @property
    def is_exhaustive(self) -> bool:
        return not self.noise

    def count_cells(self, samples: int) -> int:
        return self.point_count

    def trial(self, samples: int, rng: Generator) -> Outcome:
        rare_count = self.point_count - 1
        rare_mass = self.rare_mass or rare_count / max(samples + 1, self.point_count)
        masses = np.append(1 - rare_mass, np.full(rare_count, rare_mass / rare_count))
        occurrences = rng.multinomial(samples, masses)
        flip_counts = rng.binomial(occurrences, self.noise)
        if self.learner in GAP_SIGNS:
            options = np.column_stack([flip_counts, occurrences - flip_counts])
            return select_outcome(self, options, masses[:, None] * [0, 1], samples)
        is_misclassified = 2 * flip_counts >= occurrences
        if self.learner == "majority":
            is_misclassified &= (2 * flip_counts > occurrences) | (rng.random(self.point_count) < 0.5)
        mistakes = np.where(is_misclassified, occurrences - flip_counts, flip_counts).sum()
        return Outcome(int(mistakes), float(masses[is_misclassified].sum()))


@dataclass(frozen=True)
class FiniteTask(Task):
    """A finite class: the target, and competing hypotheses whose mistakes are independent.

    Independence makes the union bound nearly tight. Only the mistake counts are drawn.

    Parameters
    ----------
    hypothesis_count : int
        The size of the class, including the target.
    competitor_error : float, optional
        The true error of every other hypothesis. By default their errors are evenly spaced in (0, 1).
    learner : {"worst", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        See `Task`.

    Examples
    --------
    >>> from networks import FiniteTask, run_trials
    >>> run_trials(FiniteTask(1000, competitor_error=0.1), 10, trials=2).errors.tolist()
    [0.1, 0.1]
    """

    hypothesis_count: int
    competitor_error: float | None = None
    learners: ClassVar[tuple[str, ...]] = ("worst", ERM, *GAP_SIGNS)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("hypothesis_count", MAX_HYPOTHESES)
        if self.competitor_error is not None:
            self._set_field("competitor_error", validate_fraction(self.competitor_error, "competitor_error"))

    @property
    def is_exhaustive(self) -> bool:
        return True

    def count_cells(self, samples: int) -> int:
        return self.hypothesis_count

    def trial(self, samples: int, rng: Generator) -> Outcome:
        mistakes, errors = self._draw_mistakes(samples, rng)
        return select_outcome(self, mistakes[None], errors[None], samples)

    def _draw_mistakes(self, samples: int, rng: Generator) -> tuple[NDArray[np.int64], Floats]:
        """Return the mistake count and the noiseless true error of each hypothesis. The target is first."""
        errors = np.arange(self.hypothesis_count) / self.hypothesis_count
        if self.competitor_error:
            errors[1:] = self.competitor_error
        flip_count = rng.binomial(samples, self.noise)
        return rng.binomial(samples - flip_count, errors) + rng.binomial(flip_count, 1 - errors), errors


@dataclass(frozen=True, eq=False)
class TableTask(Task):
    """A class on equally likely points, given by all its labellings, with a uniformly random target.

    Parameters
    ----------
    labellings : array_like of shape (n_hypotheses, n_points)
        The labels, as -1 and 1, 0 and 1, or booleans.
    learner : {"worst", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        See `Task`. Each searches all the rows.

    Examples
    --------
    >>> from networks import TableTask, run_trials
    >>> run_trials(TableTask([[0, 0], [0, 1], [1, 0], [1, 1]]), 1, trials=2).errors.tolist()
    [0.5, 0.5]
    """

    labellings: ArrayLike = field(repr=False)
    learners: ClassVar[tuple[str, ...]] = ("worst", ERM, *GAP_SIGNS)
    # The inherited methods would compare only the noise and the learner.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            table = np.asarray(self.labellings, float)
        except TypeError, ValueError, OverflowError:
            table = np.empty(0)
        is_binary = np.isin(table, (0, 1)).all() or np.isin(table, (-1, 1)).all()
        if table.ndim != 2 or not 1 <= table.size <= MAX_CELLS or not is_binary:
            raise NetworkError(f"labellings must be a matrix of 1 to {MAX_CELLS:,} binary labels")
        self._set_field("labellings", np.unique(table > 0, axis=0))

    @property
    def is_exhaustive(self) -> bool:
        return True

    def count_cells(self, samples: int) -> int:
        return self._signs.size

    def compute_digests(self) -> dict[str, str]:
        return {"labellings": compute_digest(self._signs.shape, self._signs)}

    def trial(self, samples: int, rng: Generator) -> Outcome:
        row_count, point_count = self._signs.shape
        target_index = int(rng.integers(row_count))
        occurrences = rng.multinomial(samples, np.full(point_count, 1 / point_count))
        margins, target = occurrences - 2 * rng.binomial(occurrences, self.noise), self._signs[target_index]
        mistakes = (samples - self._signs @ (margins * target)) / 2
        disagreements = (1 - self._signs @ target / point_count) / 2
        order = np.roll(np.arange(row_count), -target_index)
        return select_outcome(self, mistakes[None, order], disagreements[None, order], samples)

    @cached_property
    def _signs(self) -> Floats:
        return np.where(self.labellings, 1.0, -1.0)

"""Thresholds, unions of intervals and stumps, whose worst hypothesis is exact, even with label noise.

Only the order of the inputs matters, so each is drawn as its quantile, which is uniform on [0, 1]. The
results are those for Gaussian inputs, and for any other continuous distribution.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from networks.errors import NetworkError
from networks.trials.selection import ERM, GAP_SIGNS, select_outcome
from networks.trials.task import Bools, Outcome, Task
from networks.validation import Floats
lazy from networks.trials.kernels.sign_change_dp import fill_max_errors

MAX_STEPS = 10**10


class Partition(NamedTuple):
    """The examples and the target's boundaries on one input, in the form that `fill_max_errors` takes."""

    breakpoints: Floats
    labels: NDArray[np.int8]
    positive_rates: Floats


def build_partition(x: Floats, y: Bools, boundaries: Floats, rates: Floats) -> Partition:
    """The target is positive with probability rates[i] between boundaries[i - 1] and boundaries[i]."""
    breakpoints = np.concatenate([x, boundaries, [1.0]])
    labels = np.full(len(breakpoints), -1, np.int8)
    labels[: len(y)] = y
    order = breakpoints.argsort()
    breakpoints = breakpoints[order]
    return Partition(breakpoints, labels[order], rates[boundaries.searchsorted(breakpoints)])


def compute_max_errors(
    partition: Partition, first_label: int, change_count: int, max_mistakes: int
) -> Floats:
    """Return the largest true error for each mistake count, over labellings that start with `first_label`."""
    table = np.full((change_count + 1, max_mistakes + 1), -np.inf)
    fill_max_errors(*partition, first_label, table)
    return table[-1, :]


def maximize_weighted_sum(
    partition: Partition, first_label: int, change_count: int, weights: tuple[float, float]
) -> Floats:
    """Return the (mistakes, true error) of the labelling for which their sum with `weights` is largest."""
    lengths = np.diff(partition.breakpoints, prepend=0)
    # totals[label, i] is for that label on the first i pieces, which alternate as segment and breakpoint.
    totals = np.zeros((2, 2 * len(lengths) + 1, 2))
    totals[:, 1::2, 1] = lengths * partition.positive_rates, lengths * (1 - partition.positive_rates)
    totals[:, 2::2, 0] = partition.labels == 1, partition.labels == 0
    totals = np.roll(totals.cumsum(axis=1), first_label, axis=0)
    # A sign change at i, from the first label to the other, adds differences[i] to the pair.
    differences = totals[0] - totals[1]
    gains, prefix_maxima, scores = differences @ weights, np.zeros(1), []
    for change in range(change_count):
        scores.append(prefix_maxima + (-1) ** change * gains)
        prefix_maxima = np.maximum.accumulate(scores[-1])
    result, index = totals[change_count % 2, -1], len(gains) - 1
    for change in reversed(range(change_count)):
        index = int(scores[change][: index + 1].argmax())
        result = result + (-1) ** change * differences[index]
    return np.asarray(result)


@dataclass(frozen=True, kw_only=True)
class _OneDimensionalTask(Task):
    """A task whose hypotheses each depend on one input."""

    learners: ClassVar[tuple[str, ...]] = ("worst", ERM, *GAP_SIGNS)

    @property
    def is_exhaustive(self) -> bool:
        return True

    @property
    def _change_count(self) -> int:
        return 1

    @property
    def _state_count(self) -> int:
        return 2

    def count_cells(self, samples: int) -> int:
        return samples * (20 + 2 * self._change_count) if self.learner in GAP_SIGNS else samples

    def validate_sample_count(self, samples: int) -> None:
        super().validate_sample_count(samples)
        flip_count = 0 if self.learner in GAP_SIGNS else self.noise * samples
        if self._state_count * samples * (1 + flip_count) > MAX_STEPS:
            raise NetworkError(f"a trial would take over {MAX_STEPS:,} steps: reduce samples or noise")

    def _search_labellings(self, partitions: Iterable[Partition], start_count: int, flips: Bools) -> Outcome:
        problems = ((part, label, self._change_count) for part in partitions for label in range(start_count))
        if self.learner in GAP_SIGNS:
            samples, signs = len(flips), GAP_SIGNS[self.learner]
            weights = [(-sign / samples, sign * (1 - 2 * self.noise)) for sign in signs]
            pairs = np.array([maximize_weighted_sum(*problem, w) for problem in problems for w in weights])
            return select_outcome(self, pairs[None, :, 0].astype(np.int64), pairs[None, :, 1], samples)
        max_mistakes = int(flips.sum())
        errors = reduce(np.maximum, (compute_max_errors(*problem, max_mistakes) for problem in problems))
        mistakes = int((errors if self.learner == "worst" else errors >= 0).argmax())
        return Outcome(mistakes, float(errors[mistakes]))

    def _run_trial(self, samples: int, rng: Generator, start_count: int = 1) -> Outcome:
        boundaries = np.sort(rng.random(change_count := self._change_count))
        x, flips = rng.random(samples), self.draw_label_flips(samples, rng)
        y = (boundaries.searchsorted(x) % 2 == 1) ^ flips
        partition = build_partition(x, y, boundaries, np.arange(change_count + 1.0) % 2)
        return self._search_labellings([partition], start_count, flips)


@dataclass(frozen=True)
class ThresholdTask(_OneDimensionalTask):
    """The classifiers x >= t. The worst hypothesis and the true error are exact.

    Parameters
    ----------
    learner : {"worst", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        See `Task`.

    Examples
    --------
    >>> from networks import ThresholdTask, run_trials
    >>> run_trials(ThresholdTask(), 50, trials=3).mistakes.tolist()
    [0, 0, 0]
    """

    def trial(self, samples: int, rng: Generator) -> Outcome:
        return self._run_trial(samples, rng)


@dataclass(frozen=True)
class IntervalTask(_OneDimensionalTask):
    """Unions of intervals. The worst hypothesis and the true error are exact.

    Parameters
    ----------
    interval_count : int, default 1
        The maximum number of intervals.
    learner : {"worst", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        See `Task`.

    Examples
    --------
    >>> from networks import IntervalTask, run_trials
    >>> run_trials(IntervalTask(2), 50, trials=3).mistakes.tolist()
    [0, 0, 0]
    """

    interval_count: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("interval_count", 10_000)

    @property
    def _change_count(self) -> int:
        return 2 * self.interval_count

    @property
    def _state_count(self) -> int:
        return 2 * self.interval_count + 1

    def trial(self, samples: int, rng: Generator) -> Outcome:
        return self._run_trial(samples, rng)


@dataclass(frozen=True)
class SignChangeTask(_OneDimensionalTask):
    """Signs of polynomials in one input. The worst hypothesis and the true error are exact.

    Parameters
    ----------
    change_count : int, default 1
        The maximum number of sign changes, which is the degree.
    learner : {"worst", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        See `Task`.

    Examples
    --------
    >>> from networks import SignChangeTask, run_trials
    >>> run_trials(SignChangeTask(3), 50, trials=3).mistakes.tolist()
    [0, 0, 0]
    """

    change_count: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("change_count", 10_000)

    @property
    def _change_count(self) -> int:
        return self.change_count

    @property
    def _state_count(self) -> int:
        return 2 * self.change_count + 2

    def trial(self, samples: int, rng: Generator) -> Outcome:
        return self._run_trial(samples, rng, start_count=2)


@dataclass(frozen=True)
class StumpTask(_OneDimensionalTask):
    """Decision stumps, in either direction. The worst hypothesis and the true error are exact.

    Parameters
    ----------
    feature_count : int, default 1
        The number of independent inputs.
    learner : {"worst", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        See `Task`.

    Examples
    --------
    >>> from networks import StumpTask, run_trials
    >>> run_trials(StumpTask(5), 50, trials=3).mistakes.tolist()
    [0, 0, 0]
    """

    feature_count: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("feature_count", 100_000)

    @property
    def _state_count(self) -> int:
        return 4 * self.feature_count

    def trial(self, samples: int, rng: Generator) -> Outcome:
        boundary, x, flips = rng.random(1), rng.random(samples), self.draw_label_flips(samples, rng)
        y = (x >= boundary) ^ flips

        def iter_partitions() -> Iterator[Partition]:
            yield build_partition(x, y, boundary, np.array([0.0, 1.0]))
            for _ in range(1, self.feature_count):
                yield build_partition(rng.random(samples), y, boundary, np.repeat(1 - boundary, 2))

        return self._search_labellings(iter_partitions(), 2, flips)

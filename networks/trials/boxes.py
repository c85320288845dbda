"""Axis-parallel boxes. Each input is drawn as its quantile, so a true error is a volume in the unit cube."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from networks.trials.task import Bools, Outcome, Task
from networks.validation import Floats

RESTART_COUNT = 3


@dataclass(frozen=True)
class BoxTask(Task):
    """Axis-parallel boxes, with a random target of probability 0.2 to 0.8. The true error is exact.

    Parameters
    ----------
    inputs : int, default 2
        The input dimension.
    learner : {"worst", "tightest"}
        "tightest" returns the bounding box of the positive examples.

    Examples
    --------
    >>> from networks import BoxTask, run_trials
    >>> run_trials(BoxTask(2, learner="tightest"), 50, trials=3).mistakes.tolist()
    [0, 0, 0]
    """

    inputs: int = 2
    learners: ClassVar[tuple[str, ...]] = ("worst", "tightest")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("inputs", 1000)

    @property
    def is_exhaustive(self) -> bool:
        return self.inputs == 2 and not self.noise

    def count_cells(self, samples: int) -> int:
        return 2 * samples * self.inputs

    def trial(self, samples: int, rng: Generator) -> Outcome:
        side_lengths = rng.uniform(0.2, 0.8) ** rng.dirichlet(np.full(self.inputs, 4.0))
        low = rng.random(self.inputs) * (1 - side_lengths)
        target, X = np.array([low, low + side_lengths]), rng.random((samples, self.inputs))
        true_labels, flips = contains_points(X, target), self.draw_label_flips(samples, rng)
        y = true_labels ^ flips
        if self.learner == "tightest":
            box = compute_bounding_box(X[y])
        else:
            box = find_worst_box(X[true_labels & ~flips], X[~true_labels & ~flips], target, rng)
        mistakes = int((contains_points(X, box) != y).sum())
        return Outcome(mistakes, float(compute_symmetric_differences(box[None], target)[0]))


def contains_points(X: Floats, box: Floats) -> Bools:
    return np.asarray(((box[0] <= X) & (box[1] >= X)).all(axis=1))


def compute_bounding_box(X: Floats) -> Floats:
    """Return the lower and the upper corner as rows. The box is empty if `X` is."""
    return np.array([X.min(axis=0, initial=1), X.max(axis=0, initial=0)])


def compute_symmetric_differences(boxes: Floats, target: Floats) -> Floats:
    """Return the volume of each box's symmetric difference with `target`."""
    low, high = boxes[:, 0], boxes[:, 1]
    intersections = (np.minimum(high, target[1]) - np.maximum(low, target[0])).clip(0).prod(axis=1)
    return np.asarray((high - low).clip(0).prod(axis=1) + (target[1] - target[0]).prod() - 2 * intersections)


def find_worst_box(positives: Floats, negatives: Floats, target: Floats, rng: Generator) -> Floats:
    """The error is convex in each side's position, so a side touches a positive or a negative example."""
    hull = compute_bounding_box(positives)
    if positives.shape[1] == 2 and len(positives):
        candidates = list(_iter_enclosures(hull, negatives))
    elif positives.shape[1] == 2:
        candidates = list(_iter_empty_boxes(target, negatives))
    else:
        start = hull if len(positives) else np.tile(target.mean(axis=0), (2, 1))
        candidates = [_expand_box(start, negatives, target, rng) for _ in range(RESTART_COUNT)]
    boxes = np.array([hull, *candidates])
    return np.asarray(boxes[compute_symmetric_differences(boxes, target).argmax()])


def _list_limits(obstacles: Floats, direction: float) -> list[float]:
    return [*np.nextafter(obstacles, direction).tolist(), 1 - direction]


def _iter_enclosures(hull: Floats, negatives: Floats) -> Iterator[Floats]:
    """Yield each consistent rectangle whose sides touch an example or the border of the unit square."""
    x, y = negatives.T
    (left, bottom), (right, top) = hull.tolist()
    aligned_x = x[(bottom <= y) & (y <= top)]
    x_min, x_max = aligned_x[aligned_x < left].max(initial=0), aligned_x[aligned_x > right].min(initial=1)
    is_reachable = (x >= x_min) & (x <= x_max)
    x, y = x[is_reachable], y[is_reachable]
    for a, b in product([left, *_list_limits(x[x < left], 1)], [right, *_list_limits(x[x > right], 0)]):
        strip = y[(a <= x) & (x <= b)]
        if ((bottom <= strip) & (strip <= top)).any():
            continue
        lower = np.nextafter(strip[strip < bottom].max(initial=0), 1)
        upper = np.nextafter(strip[strip > top].min(initial=1), 0)
        yield from (np.array([[a, c], [b, d]]) for c, d in product((lower, bottom), (top, upper)))


def _iter_empty_boxes(target: Floats, negatives: Floats) -> Iterator[Floats]:
    """Yield the candidates for a sample with no positive example, where a side may also touch `target`."""
    x, y = negatives.T
    (left, bottom), (right, top) = target.tolist()
    for a, b in product([right, *_list_limits(x, 1)], [left, *_list_limits(x, 0)]):
        for lower, upper in pairwise([0.0, *np.sort(y[(a <= x) & (x <= b)]).tolist(), 1.0] if a < b else ()):
            low, high = np.nextafter(lower, 1), np.nextafter(upper, 0)
            for c, d in (low, high), (max(low, top), high), (low, min(high, bottom)):
                yield np.array([[a, c], [b, d]])


def _expand_box(start: Floats, negatives: Floats, target: Floats, rng: Generator) -> Floats:
    """Move each side, in random order, out to the nearest negative example if that increases the error."""
    box = start
    is_outside = np.array([negatives < box[0], negatives > box[1]]).transpose(0, 2, 1)
    exclusion_counts = is_outside.sum(axis=(0, 1))
    for side_index in rng.permutation(box.size).tolist():
        side, axis = divmod(side_index, box.shape[1])
        values, is_excluded, expanded_box = negatives[:, axis], is_outside[side, axis], box.copy()
        limiting_values = values[is_excluded & (exclusion_counts == 1)]
        limit = limiting_values.min(initial=1) if side else limiting_values.max(initial=0)
        expanded_box[side, axis] = np.nextafter(limit, 1 - side)
        if compute_symmetric_differences(np.array([expanded_box, box]), target).argmax() == 0:
            box = expanded_box
            exclusion_counts -= is_excluded & (values <= box[1, axis] if side else values >= box[0, axis])
    return box

"""Classes that depend only on the order of the points along one axis."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from math import comb
from operator import xor

import numpy as np

from networks.concepts.base import ConceptClass, Maximizer, TabulatedClass
from networks.concepts.hypotheses import Box, Composite, Hypothesis, Side
from networks.concepts.sample import Axis, Sample
from networks.errors import NetworkError
from networks.validation import Floats, validate_integer


def _get_only_axis(sample: Sample, hypotheses: ConceptClass) -> Axis:
    if sample.inputs != 1:
        raise NetworkError(f"{hypotheses!r} takes points with 1 coordinate, not {sample.inputs}")
    return sample.axes[0]


def _compute_prefix_sums(weights: Floats, axis: Axis) -> Floats:
    """Return, for each row, the total weight of each of `axis.prefixes`."""
    sums = np.pad(weights[:, np.argsort(axis.ranks)].cumsum(axis=1), ((0, 0), (1, 0)))
    return sums[:, np.cumsum([0, *np.bincount(axis.ranks)])]


class Thresholds(ConceptClass):
    """The rules x ≥ t on the line.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies(range(10), concepts.Thresholds()).value
    11
    """

    def iter_masks(self, sample: Sample) -> Iterable[int]:
        return (sample.full_mask ^ prefix for prefix in _get_only_axis(sample, self).prefixes)

    def count_masks(self, sample: Sample) -> int:
        return len(_get_only_axis(sample, self).values) + 1

    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        axis, rank = _get_only_axis(sample, self), sample.size - mask.bit_count()
        is_suffix = (sample.to_flags(mask) == (axis.ranks >= rank)).all()
        return Box((Side(0, axis.find_cut(rank), None),)) if is_suffix else None

    def build_maximizer(self, sample: Sample) -> Maximizer:
        axis = _get_only_axis(sample, self)
        return Maximizer(
            lambda w: w.sum(axis=1) - _compute_prefix_sums(w, axis).min(axis=1), sample.size // 5
        )


class Intervals(ConceptClass):
    """Unions of at most `pieces` intervals of the line.

    Parameters
    ----------
    pieces : int, default 1

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies(range(1000), concepts.Intervals()).value
    500501
    """

    def __init__(self, pieces: int = 1) -> None:
        self.pieces = validate_integer(pieces, "pieces", 1)

    def _list_cut_counts(self, sample: Sample) -> range:
        return range(0, min(2 * self.pieces, len(_get_only_axis(sample, self).values) + 1) + 1, 2)

    def iter_masks(self, sample: Sample) -> Iterator[int]:
        for cut_count in self._list_cut_counts(sample):
            for prefixes in combinations(sample.axes[0].prefixes, cut_count):
                yield reduce(xor, prefixes, 0)

    def count_masks(self, sample: Sample) -> int:
        return sum(comb(sample.size + 1, cut_count) for cut_count in self._list_cut_counts(sample))

    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        axis = _get_only_axis(sample, self)
        changes = np.flatnonzero(np.diff(np.pad(sample.to_flags(mask)[np.argsort(axis.ranks)], 1)))
        if len(changes) > 2 * self.pieces:
            return None
        pairs = changes.reshape(-1, 2).tolist()
        return Composite("or", tuple(Box((Side(0, *map(axis.find_cut, pair)),)) for pair in pairs))

    def find_missing_pattern(self, sample: Sample, indices: Sequence[int]) -> int:
        return sum(1 << k for k in np.argsort(sample.axes[0].ranks[list(indices)])[::2].tolist())

    def build_maximizer(self, sample: Sample) -> Maximizer:
        axis, pieces = _get_only_axis(sample, self), min(self.pieces, sample.size)

        def maximize(weights: Floats) -> Floats:
            sums = _compute_prefix_sums(weights, axis)
            best_totals = np.zeros_like(sums)  # The best total within each prefix, with the pieces so far.
            for _ in range(pieces):
                best_totals = np.maximum.accumulate(
                    sums + np.maximum.accumulate(best_totals - sums, axis=1), axis=1
                )
            return best_totals[:, -1]

        return Maximizer(maximize, sample.size * (1 + pieces) // 5)


class Stumps(TabulatedClass[tuple[int, int]]):
    """Thresholds on any one coordinate, in either direction.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies([(0, 0), (1, 2), (2, 1)], concepts.Stumps()).value
    8
    """

    def build_table(self, sample: Sample) -> dict[int, tuple[int, int]]:
        sample.budget.check_memory(4 * sum(len(axis.values) for axis in sample.axes))
        return {
            prefix ^ flip: (index, rank)
            for index in sample.budget.track(range(sample.inputs), 10 * sample.size)
            for rank, prefix in enumerate(sample.axes[index].prefixes)
            for flip in (0, sample.full_mask)
        }

    # Tabulating a few points is faster than projecting the table of all of them.
    shatters = ConceptClass.shatters

    def build_hypothesis(self, sample: Sample, mask: int, entry: tuple[int, int]) -> Hypothesis:
        index, rank = entry
        cut = sample.axes[index].find_cut(rank)
        is_below = mask == sample.axes[index].prefixes[rank]
        return Box((Side(index, None, cut) if is_below else Side(index, cut, None),))

    def build_maximizer(self, sample: Sample) -> Maximizer:
        def maximize(weights: Floats) -> Floats:
            best_totals = np.zeros(len(weights))
            for axis in sample.axes:
                sums = _compute_prefix_sums(weights, axis)
                best_totals = np.maximum.reduce(
                    [best_totals, sums.max(axis=1), sums[:, -1] - sums.min(axis=1)]
                )
            return best_totals

        return Maximizer(maximize, sample.size * sample.inputs // 5)

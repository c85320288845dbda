"""A set of distinct points, on which a labelling is a bit mask of the positive points."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, groupby
from operator import or_
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.algebraic import Exact, Point, is_rational, round_to_integer
from networks.shattering.budget import Budget

type Bools = NDArray[np.bool_]


def to_mask(flags: ArrayLike) -> int:
    return int.from_bytes(np.packbits(np.asarray(flags, bool), bitorder="little"), "little")


def unpack_masks(masks: Iterable[int], point_count: int) -> Bools:
    """Return one row of flags for each mask."""
    byte_count = -(-point_count // 8)
    data = np.frombuffer(b"".join([mask.to_bytes(byte_count, "little") for mask in masks]), np.uint8)
    return np.unpackbits(data.reshape(-1, byte_count), axis=1, count=point_count, bitorder="little").view(
        bool
    )


def find_short_decimal(low: Exact, high: Exact) -> Fraction:
    """Return a short decimal in the middle half of the interval from `low` to `high`."""
    step, width = Fraction(1), high - low
    while width >= 20 * step:
        step *= 10
    while width < 2 * step:
        step /= 10
    return round_to_integer((low + high) / (2 * step)) * step


class Axis:
    """One coordinate of a sample: its distinct `values` in order, and the index in them of each point."""

    def __init__(self, column: Sequence[Exact], budget: Budget) -> None:
        keys: Sequence[Exact] | list[tuple[float, Exact]] = column
        if is_rational([column]):  # Rounding is monotonic, so only equal floats need an exact comparison.
            with suppress(OverflowError):
                keys = list(zip(map(float, column), column, strict=True))
        self.values: list[Exact] = []
        ranks = [0] * len(column)
        for _, group in groupby(sorted(range(len(column)), key=keys.__getitem__), keys.__getitem__):
            for index in group:
                ranks[index] = len(self.values)
            self.values.append(column[index])
        self.ranks, self._budget = np.array(ranks, np.intp), budget

    @cached_property
    def groups(self) -> list[int]:
        """The mask of the points that have each value."""
        self._budget.check_memory(2 * len(self.values))
        groups = [0] * len(self.values)
        for index, rank in enumerate(self.ranks.tolist()):
            groups[rank] |= 1 << index
        return groups

    @cached_property
    def prefixes(self) -> list[int]:
        """`prefixes[k]` is the mask of the points that have one of the k lowest values."""
        return list(accumulate(self.groups, or_, initial=0))

    def get_neighbors(self, rank: int) -> tuple[Exact, Exact]:
        """Return the values of ranks `rank` − 1 and `rank`. Past an end, one is padded."""
        values = self.values
        padding = (values[-1] - values[0]) / Fraction(2) or 1
        low = values[rank - 1] if rank else values[0] - padding
        return low, values[rank] if rank < len(values) else values[-1] + padding

    def find_cut(self, rank: int) -> Fraction:
        """Return a number that is above the `rank` lowest values and below the others."""
        return find_short_decimal(*self.get_neighbors(rank))


class Sample:
    """Distinct `points`, the `budget` for work on them, and a cache of that work."""

    def __init__(self, points: Sequence[Point], budget: Budget) -> None:
        self.points, self.budget = points, budget
        self.size, self.inputs = len(points), len(points[0])
        self.full_mask = (1 << self.size) - 1
        self._cache: dict[Hashable, object] = {}

    @cached_property
    def axes(self) -> list[Axis]:
        return [Axis(column, self.budget) for column in zip(*self.points, strict=True)]

    def to_flags(self, mask: int) -> Bools:
        return cast(Bools, unpack_masks([mask], self.size)[0])

    def select_points(self, indices: Sequence[int]) -> Sample:
        return Sample([self.points[i] for i in indices], Budget(len(indices), self.budget.max_seconds))

    def compute_once[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._cache:
            self._cache[key] = compute()
        return cast(Value, self._cache[key])

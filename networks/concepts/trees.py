"""Decision trees with axis-parallel splits."""

from collections.abc import Iterator
from functools import cache

from networks.concepts.base import TabulatedClass
from networks.concepts.hypotheses import ALWAYS, NEVER, Box, Branch, Hypothesis, Side
from networks.concepts.sample import Sample
from networks.errors import NetworkError
from networks.validation import validate_integer

#: The maximum depth and the maximum number of leaves of a subtree.
type Size = tuple[int, int]
#: The split's axis and rank, and the sizes of the subtrees below and above it. None is a leaf.
type Root = tuple[int, int, Size, Size] | None


def _reduce_size(size: Size, point_count: int) -> Size:
    """Return the least limits that allow the same labellings of `point_count` points."""
    leaves = min(size[1], point_count)
    depth = min(size[0], leaves - 1)
    return depth, min(leaves, 1 << depth)


def _iter_subtree_sizes(size: Size, left_count: int, right_count: int) -> Iterator[tuple[Size, Size]]:
    """Yield the maximal ways to divide the leaves between subtrees on this many points."""
    depth, leaves = size[0] - 1, size[1]
    max_left, max_right = (min(count, 1 << depth, leaves - 1) for count in (left_count, right_count))
    for left in range(min(max_left, max(1, leaves - max_right)), max_left + 1):
        yield _reduce_size((depth, left), left_count), _reduce_size((depth, leaves - left), right_count)


class Trees(TabulatedClass[Root]):
    """Binary decision trees that compare one coordinate with a threshold at each node.

    Parameters
    ----------
    depth : int, optional
        The maximum number of comparisons on a path.
    leaves : int, optional
        The maximum number of leaves. At least one of the two limits is required.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> square = [(0, 0), (0, 1), (1, 0), (1, 1)]
    >>> [find_dichotomies(square, concepts.Trees(leaves=count)).value for count in (2, 3, 4)]
    [6, 14, 16]
    """

    def __init__(self, depth: int | None = None, *, leaves: int | None = None) -> None:
        if depth is None and leaves is None:
            raise NetworkError("Trees needs a limit on depth or on leaves")
        self.depth = None if depth is None else validate_integer(depth, "depth")
        self.leaves = None if leaves is None else validate_integer(leaves, "leaves", 1)

    def _get_size(self, sample: Sample) -> Size:
        depth = sample.size if self.depth is None else self.depth
        return _reduce_size((depth, self.leaves or sample.size), sample.size)

    def build_table(self, sample: Sample) -> dict[int, Root]:
        split_count = sum(len(axis.values) - 1 for axis in sample.axes)

        @cache
        def estimate(point_count: int, size: Size) -> tuple[int, int]:
            """Return the labellings and the steps, if every split were balanced."""
            if size[1] == 1:
                return 2, 0
            splits = min(split_count, sample.inputs * (point_count - 1), 1 << point_count - 1)
            counts, candidates, steps = (point_count // 2, point_count - point_count // 2), 0, 0
            for sizes in _iter_subtree_sizes(size, *counts):
                (left, left_steps), (right, right_steps) = map(estimate, counts, sizes, strict=True)
                candidates, steps = candidates + splits * left * right, steps + left_steps + right_steps
            return min(candidates, 1 << point_count), candidates + splits * steps + 2 * split_count

        sample.budget.check_candidates(*estimate(sample.size, self._get_size(sample)))
        return self._get_subtrees(sample, sample.full_mask, self._get_size(sample))

    def _get_subtrees(self, sample: Sample, subset: int, size: Size) -> dict[int, Root]:
        if size[1] == 1:
            return {0: None, subset: None}
        return sample.compute_once((Trees, subset, size), lambda: self._build_subtrees(sample, subset, size))

    def _build_subtrees(self, sample: Sample, subset: int, size: Size) -> dict[int, Root]:
        splits = {
            min(part, subset ^ part): (index, rank, part)
            for index, axis in enumerate(sample.axes)
            for rank, prefix in enumerate(axis.prefixes)
            if 0 != (part := subset & prefix) != subset
        }
        table: dict[int, Root] = {}
        # Balanced splits come first, since they are the likeliest to shatter the subset.
        sorted_splits = sorted(
            splits.values(), key=lambda split: abs(subset.bit_count() - 2 * split[2].bit_count())
        )
        for position, (index, rank, part) in enumerate(sorted_splits):
            for sizes in _iter_subtree_sizes(size, part.bit_count(), (subset ^ part).bit_count()):
                left = self._get_subtrees(sample, part, sizes[0])
                right = self._get_subtrees(sample, subset ^ part, sizes[1])
                sample.budget.check_memory(len(table) + len(left) * len(right))
                table |= dict.fromkeys([a | b for a in left for b in right], (index, rank, *sizes))
            if len(table) == 1 << subset.bit_count():
                break
            if subset == sample.full_mask:
                sample.budget.report_progress("Counting", position / len(sorted_splits))
        table[0] = table[subset] = None
        return table

    def build_hypothesis(self, sample: Sample, mask: int, entry: Root) -> Hypothesis:
        def build_subtree(subset: int, root: Root) -> Hypothesis:
            if root is None:
                return ALWAYS if mask & subset else NEVER
            index, rank, *sizes = root
            left_mask = subset & sample.axes[index].prefixes[rank]
            subtrees = [
                build_subtree(part, self._get_subtrees(sample, part, size)[mask & part])
                for part, size in zip((left_mask, subset ^ left_mask), sizes, strict=True)
            ]
            return Branch(Box((Side(index, None, sample.axes[index].find_cut(rank)),)), *subtrees)

        return build_subtree(sample.full_mask, entry)

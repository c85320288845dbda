"""Axis-parallel boxes and cubes, and conjunctions, which are the boxes of binary inputs."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import accumulate, combinations_with_replacement
from math import lcm
from operator import and_, or_

from networks.algebraic import Exact, is_rational, round_to_integer
from networks.concepts.base import ConceptClass, TabulatedClass
from networks.concepts.hypotheses import NEVER, Box, Hypothesis, Side
from networks.concepts.sample import Sample, find_short_decimal, to_mask
from networks.errors import NetworkError
from networks.validation import validate_bool, validate_integer

#: The number of faces fixed, the points inside, and for each face the points on it.
type PartialBox = tuple[int, int, frozenset[int]]
#: The first rank, and the rank after the last, of a range of an axis's values.
type Run = tuple[int, int]


class Boxes(ConceptClass):
    """Axis-parallel boxes, which are rectangles in the plane.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies([(0, 1), (1, 0), (2, 1), (1, 2)], concepts.Boxes()).shattered
    True
    """

    def _iter_slabs(self, sample: Sample) -> Iterator[tuple[list[int], list[int]]]:
        """Yield the bounding boxes of subsets, which have a point on every face, grouped by all but one axis.

        A group is `(prefixes, stops)`: its boxes are ``prefixes[a] ^ prefixes[b]`` for ``b >= stops[a]``.
        """
        *axes, last_axis = sample.axes
        orders = [groups for axis in axes for groups in (axis.groups, axis.groups[::-1])]

        def is_leaf(box: PartialBox) -> bool:
            return box[0] == len(orders) or box[1].bit_count() == 1

        def add_face(box: PartialBox) -> list[PartialBox]:
            level, mask, faces = box
            children = []
            for face in [] if is_leaf(box) else filter(None, map(mask.__and__, orders[level])):
                children.append((level + 1, mask, faces | {face}))
                mask ^= face
                if not all(map(mask.__and__, faces)):
                    break
            return children

        def count_steps(box: PartialBox) -> int:
            return 30 + sample.size // 2 + box[1].bit_count() * (4 + len(box[2]) + sample.size // 300)

        for box in sample.budget.walk_tree((0, sample.full_mask, frozenset[int]()), add_face, count_steps):
            if is_leaf(box):
                _, mask, faces = box
                prefixes = list(accumulate(filter(None, map(mask.__and__, last_axis.groups)), or_, initial=0))
                yield prefixes, _find_stops(prefixes, faces)

    def iter_masks(self, sample: Sample) -> Iterator[int]:
        yield 0
        for prefixes, stops in self._iter_slabs(sample):
            for start, stop in enumerate(stops):
                yield from map(prefixes[start].__xor__, prefixes[stop:])

    def count_masks(self, sample: Sample) -> int:
        return 1 + sum(
            len(prefixes) * len(stops) - sum(stops) for prefixes, stops in self._iter_slabs(sample)
        )

    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        if not mask:
            return NEVER
        flags, sides, closure = sample.to_flags(mask), [], sample.full_mask
        for index, axis in enumerate(sample.axes):
            first_rank, last_rank = int(axis.ranks[flags].min()), int(axis.ranks[flags].max())
            closure &= to_mask((first_rank <= axis.ranks) & (axis.ranks <= last_rank))
            sides.append(Side(index, axis.find_cut(first_rank), axis.find_cut(last_rank + 1)))
        return Box(tuple(sides)) if closure == mask else None


def _find_stops(prefixes: list[int], faces: frozenset[int]) -> list[int]:
    """For each start in turn, return the first stop whose range meets all `faces`, while there is one."""
    stops, stop = list[int](), 0
    for start, excluded_mask in enumerate(prefixes[:-1]):
        stop = max(stop, start + 1)
        for face in faces:
            if not (remaining_mask := face & ~excluded_mask):
                return stops
            while not prefixes[stop] & remaining_mask:
                stop += 1
                if stop == len(prefixes):
                    return stops
        stops.append(stop)
    return stops


class Cubes(TabulatedClass[tuple[Run, ...]]):
    """Axis-parallel cubes of any size, which are squares in the plane.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies([(0, 1), (1, 0), (2, 1), (1, 2)], concepts.Cubes()).value
    14
    """

    def build_table(self, sample: Sample) -> dict[int, tuple[Run, ...]]:
        # A cube can shrink until a point lies on each of two opposite faces, which determines its side.
        budget, columns = sample.budget, [axis.values for axis in sample.axes]
        if is_rational(columns):  # Integers compare much faster than fractions.
            scale = lcm(*(Fraction(x).denominator for column in columns for x in column))  # type: ignore[arg-type]
            columns = [[round_to_integer(x * scale) for x in column] for column in columns]
        slab_count, cube_count = sum(len(column) ** 2 // 2 + 1 for column in columns), 1
        for column in sorted(columns, key=len)[1:]:
            cube_count = min(cube_count * len(column), 1 << sample.size)
        steps = sample.inputs * (sample.size * (10 if is_rational(columns) else 300) + cube_count)
        budget.check_candidates(slab_count * cube_count // 3, slab_count * steps)
        table: dict[int, tuple[Run, ...]] = {0: ()}
        for index, values in enumerate(columns):
            prefixes = sample.axes[index].prefixes
            for first_rank, last_rank in budget.track(
                [*combinations_with_replacement(range(len(values)), 2)], steps
            ):
                cubes: dict[int, tuple[Run, ...]] = {sample.full_mask: ()}
                for other_index, axis in enumerate(sample.axes):
                    runs = [(first_rank, last_rank + 1)]
                    if other_index != index:
                        runs = _list_windows(columns[other_index], values[last_rank] - values[first_rank])
                    slab = prefixes[last_rank + 1] ^ prefixes[first_rank]
                    windows = {(axis.prefixes[b] ^ axis.prefixes[a]) & slab: (a, b) for a, b in runs}
                    cubes = {m & w: (*entry, run) for m, entry in cubes.items() for w, run in windows.items()}
                table |= cubes
                budget.check_memory(len(table))
        return table

    def build_hypothesis(self, sample: Sample, mask: int, entry: tuple[Run, ...]) -> Hypothesis:
        if not mask:
            return NEVER
        runs = list(zip(sample.axes, entry, strict=True))
        extent = max(axis.values[stop - 1] - axis.values[start] for axis, (start, stop) in runs)
        padding = max(axis.values[-1] - axis.values[0] for axis in sample.axes) / Fraction(2) or 1
        limits = [
            (
                axis.values[start - 1] if start else axis.values[0] - extent - padding,
                axis.values[stop] if stop < len(axis.values) else axis.values[-1] + extent + padding,
            )
            for axis, (start, stop) in runs
        ]
        side = find_short_decimal(extent, min(extent + padding, *(high - low for low, high in limits)))
        corners = [
            find_short_decimal(max(low, axis.values[stop - 1] - side), min(axis.values[start], high - side))
            for (axis, (start, stop)), (low, high) in zip(runs, limits, strict=True)
        ]
        return Box(tuple(Side(index, corner, corner + side) for index, corner in enumerate(corners)))


def _list_windows(values: list[Exact], length: Exact) -> list[Run]:
    """Return the nonempty ranges of the sorted `values` that a closed interval of `length` can select."""
    runs, stop, count = [], 0, len(values)
    for start, low in enumerate(values):
        # The earlier value must be excluded, and the interval still stop short of the next one.
        stop = max(stop, start + 1)
        while start and stop < count and values[stop] - values[start - 1] <= length:
            stop += 1
        end = stop
        while end <= count and values[end - 1] - low <= length:
            runs.append((start, end))
            end += 1
    return runs


class Conjunctions(ConceptClass):
    """Conjunctions of literals on inputs in {0, 1} or in {-1, 1}, with the constants true and false.

    Parameters
    ----------
    literals : int, optional
        The maximum number of literals. The constant false is included whatever the limit.
    monotone : bool, default False
        Whether negated literals are excluded. The constant false is then excluded too.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies([(0, 0), (0, 1), (1, 0), (1, 1)], concepts.Conjunctions()).value
    10
    """

    def __init__(self, *, literals: int | None = None, monotone: bool = False) -> None:
        self.literals = None if literals is None else validate_integer(literals, "literals")
        self.monotone = validate_bool(monotone, "monotone")

    def _tabulate_conjunctions(self, sample: Sample) -> dict[int, tuple[Side, ...]]:
        """Return the shortest conjunction for each labelling, by breadth-first search."""
        literals, table = self._list_literals(sample), {sample.full_mask: tuple[Side, ...]()}
        frontier = list(table)
        for _ in range(min(self.literals or 0, sample.inputs)):
            sample.budget.check_candidates(len(frontier) * len(literals), 0)
            previous_size = len(table)
            for mask in sample.budget.track(frontier, 2 * len(literals)):
                for literal, side in literals.items():
                    if mask & literal not in table:
                        table[mask & literal] = (*table[mask], side)
                sample.budget.check_memory(len(table))
            frontier = list(table)[previous_size:]
        return table if self.monotone else table | {0: ()}

    def _get_conjunctions(self, sample: Sample) -> dict[int, tuple[Side, ...]]:
        return sample.compute_once((self, "shortest"), lambda: self._tabulate_conjunctions(sample))

    def _list_literals(self, sample: Sample) -> dict[int, Side]:
        values = {value for axis in sample.axes for value in axis.values}
        if not (values <= {0, 1} or values <= {-1, 1}):
            raise NetworkError("conjunctions take points whose coordinates are 0 and 1, or -1 and 1")
        literals = {}
        for index, column in enumerate(zip(*sample.points, strict=True)):
            literals[mask := to_mask([value > 0 for value in column])] = Side(index, Fraction(1, 2), None)
            if not self.monotone:
                literals[sample.full_mask ^ mask] = Side(index, None, Fraction(1, 2))
        return literals

    def iter_masks(self, sample: Sample) -> Iterator[int]:
        if self.literals is not None:
            return iter(self._get_conjunctions(sample))
        literals = list(self._list_literals(sample))

        def add_literal(node: tuple[int, int]) -> list[tuple[int, int]]:
            """Kuznetsov's Close-by-One: a child may not imply an earlier literal that its parent does not."""
            start, mask = node
            children, complements = [], list[int]()
            for index, literal in enumerate(literals):
                if mask & ~literal:
                    if index >= start and all(map((mask & literal).__and__, complements)):
                        children.append((index + 1, mask & literal))
                    complements.append(~literal)
            return children

        steps = 20 + len(literals) * (4 + len(literals) // 20)
        return (
            mask for _, mask in sample.budget.walk_tree((0, sample.full_mask), add_literal, lambda _: steps)
        )

    def count_masks(self, sample: Sample) -> int:
        return sum(1 for _ in self.iter_masks(sample))

    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        if not mask and not self.monotone:
            return NEVER
        if self.literals is not None:
            return None if (sides := self._get_conjunctions(sample).get(mask)) is None else Box(sides)
        implied_literals = {
            literal: side for literal, side in self._list_literals(sample).items() if not mask & ~literal
        }
        return (
            Box(tuple(implied_literals.values()))
            if reduce(and_, implied_literals, sample.full_mask) == mask
            else None
        )

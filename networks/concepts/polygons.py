"""Bounded convex polygons with a limit on the number of sides.

A halfplane that labels the points contains a ray in every direction from a negative point to a positive one,
and in the cone that those directions span. Any other direction is excluded by some halfplane with the same
labelling. So by Gordan's theorem, halfplanes with given labellings can have a bounded intersection if and
only if no direction lies in all of their cones.
"""

import random
from fractions import Fraction
from itertools import combinations, count, permutations, product

from networks.algebraic import Exact, Point, compute_abs, compute_dot, round_to_integer
from networks.bases import Linear
from networks.concepts.base import TabulatedClass
from networks.concepts.hypotheses import NEVER, Composite, Hypothesis, LinearRule
from networks.concepts.linear import PhiNets
from networks.concepts.sample import Sample, find_short_decimal
from networks.errors import NetworkError
from networks.shattering.vectors import to_primitive
from networks.validation import validate_integer

#: The labellings of the halfplanes that a polygon needs.
type Sides = tuple[int, ...]

_HALFPLANES = PhiNets()


def _compute_cross(a: Point, b: Point) -> Exact:
    return a[0] * b[1] - a[1] * b[0]


def _normalize_vector(vector: Point) -> Point:
    inverse = Fraction(1) / (compute_abs(vector[0]) + compute_abs(vector[1]))
    return vector[0] * inverse, vector[1] * inverse


def _split_points(sample: Sample, mask: int) -> tuple[list[int], list[int]]:
    """Return the indices of the positive points, and of the negative ones."""
    indices = range(sample.size)
    return [i for i in indices if mask >> i & 1], [i for i in indices if not mask >> i & 1]


class _Directions:
    """The directions between two points of `sample`, as `vectors` in counterclockwise order."""

    def __init__(self, sample: Sample) -> None:
        vector_by_pair = {
            (i, j): _normalize_vector((b[0] - a[0], b[1] - a[1]))
            for (i, a), (j, b) in permutations(enumerate(sample.points), 2)
        }
        self.vectors = sorted(set(vector_by_pair.values()), key=lambda v: 2 + v[0] if v[1] < 0 else -v[0])
        indices = {vector: index for index, vector in enumerate(self.vectors)}
        self._sample, self._indices = (
            sample,
            {pair: indices[vector] for pair, vector in vector_by_pair.items()},
        )

    def find_cone(self, mask: int) -> list[int]:
        """Return the indices, in order, of the directions that every halfplane with `mask` contains."""
        (positive_indices, negative_indices), size = _split_points(self._sample, mask), len(self.vectors)
        if not (indices := [self._indices[pair] for pair in product(negative_indices, positive_indices)]):
            return []
        # The cone is less than a half turn, and opposite directions are size/2 apart.
        offsets = [(index - indices[0] + size // 2) % size - size // 2 for index in indices]
        return [(indices[0] + offset) % size for offset in range(min(offsets), max(offsets) + 1)]

    def list_normals(self, mask: int, margin: Fraction) -> list[Point]:
        """Return inward normals of halfplanes with `mask`. As `margin` tends to 0, they span all of them."""
        if not (cone := self.find_cone(mask)):
            return [(1, 0), (0, 1), (-1, -1)]
        first_vector, last_vector = self.vectors[cone[0]], self.vectors[cone[-1]]
        limits = (-first_vector[1], first_vector[0]), (last_vector[1], -last_vector[0])
        x, y = (
            first_vector
            if first_vector == last_vector
            else (last_vector[1] - first_vector[1], first_vector[0] - last_vector[0])
        )
        return [(a + margin * x, b + margin * y) for a, b in limits]


class ConvexPolygons(TabulatedClass[Sides]):
    """Bounded convex polygons with at most `sides` sides.

    Intersections of that many halfplanes, which may be unbounded, can have more labellings.

    Parameters
    ----------
    sides : int
        At least 3.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies([(t, t * t) for t in range(7)], concepts.ConvexPolygons(3)).value
    127
    """

    def __init__(self, sides: int) -> None:
        self.sides = validate_integer(sides, "sides", 3)

    def _get_directions(self, sample: Sample) -> _Directions:
        return sample.compute_once(_Directions, lambda: _Directions(sample))

    def build_table(self, sample: Sample) -> dict[int, Sides]:
        if sample.inputs != 2:
            raise NetworkError(f"{self!r} takes points with 2 coordinates, not {sample.inputs}")
        budget, halfplane_count = sample.budget, _HALFPLANES.get_count(sample)
        budget.check_candidates(halfplane_count**3 // 20, halfplane_count**3 // 4)
        directions, masks = self._get_directions(sample), _HALFPLANES.get_masks(sample)
        cones = {mask: sum(1 << index for index in directions.find_cone(mask)) for mask in masks}
        # Breadth-first search. Below `sides` halfplanes, one more can always close the polygon.
        table: dict[int, Sides] = {0: (), sample.full_mask: ()}
        frontier: dict[tuple[int, int], Sides] = {(sample.full_mask, -1): ()}
        for side_count in range(1, min(self.sides, sample.size) + 1):
            previous_frontier, frontier, is_last = frontier, {}, side_count == self.sides
            for (inside_mask, common_cone), sides in budget.track(previous_frontier.items(), len(cones)):
                for mask, cone in cones.items():
                    if (result := inside_mask & mask) in table:
                        continue
                    if not is_last:
                        frontier[result, common_cone & cone] = (*sides, mask)
                    elif not common_cone & cone:
                        table[result] = (*sides, mask)
                budget.check_memory(len(table) + 2 * len(frontier))
            table |= {inside_mask: sides for (inside_mask, _), sides in frontier.items()}
            if len(table) > sample.full_mask:
                break
        return table

    def build_hypothesis(self, sample: Sample, mask: int, entry: Sides) -> Hypothesis:
        if not mask:
            return NEVER
        masks = [*entry, *[sample.full_mask] * (min(max(3, len(entry) + 1), self.sides) - len(entry))]
        directions, rng = self._get_directions(sample), random.Random(0)
        for bits in count(2):
            margin = Fraction(1, 1 << bits * bits // 4)
            normals = _balance_normals([directions.list_normals(side, margin) for side in masks], rng)
            if not normals:
                continue
            scale = 10 / margin**2
            normals = [tuple(round_to_integer(x * scale) for x in _normalize_vector(n)) for n in normals]
            rules = [_build_side(sample, side, n) for side, n in zip(masks, normals, strict=True)]
            if all(rules) and _is_bounded(normals):
                break
        return Composite("and", tuple(filter(None, rules)))


def _is_bounded(normals: list[Point]) -> bool:
    return all(any(_compute_cross(a, b) > 0 for b in normals) for a in normals)


def _balance_normals(groups: list[list[Point]], rng: random.Random) -> list[Point] | None:
    """Return a random positive combination of each group, such that they sum to zero, or None."""
    vectors = [(side, vector) for side, group in enumerate(groups) for vector in group]
    normals: list[Point] = [(0, 0)] * len(groups)
    for triple in combinations(vectors, 3):
        a, b, c = (vector for _, vector in triple)
        # The coefficients of the linear dependency among three vectors in the plane.
        weights = _compute_cross(b, c), _compute_cross(c, a), _compute_cross(a, b)
        if all(w >= 0 for w in weights) or all(w <= 0 for w in weights):
            factor = rng.randint(1, 9)
            for (side, vector), weight in zip(triple, weights, strict=True):
                pairs = zip(normals[side], vector, strict=True)
                normals[side] = tuple(x + factor * compute_abs(weight) * y for x, y in pairs)
    return normals if all(map(any, normals)) else None


def _build_side(sample: Sample, mask: int, normal: Point) -> Hypothesis | None:
    """Return a halfplane with the inward integer `normal` and the labelling `mask`, or None."""
    positive_projections, negative_projections = (
        [compute_dot(normal, sample.points[i]) for i in indices] for indices in _split_points(sample, mask)
    )
    high = min(positive_projections)
    if not (low := max(negative_projections, default=high - 2)) < high:
        return None
    cut = find_short_decimal(low, high)
    weights = [-cut.numerator, *(round_to_integer(x * cut.denominator) for x in normal)]
    return LinearRule(Linear(), 2, to_primitive(weights))

"""The chambers of a hyperplane arrangement whose coordinates are algebraic numbers."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from math import prod

from networks.algebraic import Exact, Point, compute_abs, compute_dot, is_rational
from networks.bases import Basis, Polynomial
from networks.errors import NetworkError
from networks.shattering.budget import Budget
from networks.shattering.cost import cover_count

#: Weights for each pattern, which is a bit mask of the vectors whose dot product with them is at least zero.
type Patterns = dict[int, Point]


def compute_exact_features(basis: Basis, points: Sequence[Point]) -> list[Point]:
    """Return the features as rational or algebraic numbers."""
    if is_rational(points):
        if (rows := basis.exact_features(points)) is not None:  # type: ignore[arg-type]
            return list(map(tuple, rows))
        raise NetworkError(f"{basis!r} has irrational features at these points: use count_dichotomies")
    if not isinstance(basis, Polynomial):
        raise NetworkError(f"irrational points need a polynomial basis, not {basis!r}")
    basis.names(len(points[0]))  # validates the size of the basis
    degrees = range(not basis.bias, basis.degree + 1)
    return [
        tuple(prod(term) for d in degrees for term in combinations_with_replacement(x, d)) for x in points
    ]


def estimate_pattern_steps(vectors: Sequence[Point]) -> int:
    """Return the `Budget` steps of finding the chambers of `vectors`, if they are in general position."""
    count, width = len(vectors), len(vectors[0])
    steps_per_chamber = width * (20 + count // 4 if is_rational(vectors) else 200 * count)
    return 3000 + cover_count(count, width) * steps_per_chamber


def compute_rank(vectors: Sequence[Point]) -> int:
    rank = 0
    while pivot := next(filter(any, vectors), None):
        rank, vectors = rank + 1, Hyperplane(pivot).restrict(vectors)
    return rank


class Hyperplane:
    """The weights that are orthogonal to `normal`, with one coordinate eliminated."""

    def __init__(self, normal: Point) -> None:
        self.axis = axis = next(k for k, x in enumerate(normal) if x)
        inverse = Fraction(1) / normal[axis]
        self._ratios = [x * inverse for k, x in enumerate(normal) if k != axis]

    def restrict(self, vectors: Sequence[Point]) -> list[Point]:
        k = self.axis
        return [
            tuple(x - v[k] * ratio for x, ratio in zip(v[:k] + v[k + 1 :], self._ratios, strict=True))
            for v in vectors
        ]

    def lift(self, weights: Point, offset: Exact = 0) -> Point:
        """Return the full weights, moved off the hyperplane by `offset` along `axis`."""
        return *weights[: self.axis], offset - compute_dot(self._ratios, weights), *weights[self.axis :]


def split_chambers(vectors: Sequence[Point], width: int, budget: Budget | None = None) -> Patterns:
    """Add one hyperplane at a time. It splits the chambers of the earlier ones restricted to it."""
    chambers: Patterns = {0: (0,) * width}
    for i, vector in enumerate(vectors):
        earlier_vectors, cut = vectors[:i], dict[int, Point]()
        if any(vector):
            plane = Hyperplane(vector)
            images = plane.restrict(earlier_vectors)
            if sum(map(any, images)) == sum(
                map(any, earlier_vectors)
            ):  # Otherwise the hyperplane is a repeated one.
                cut = split_chambers(images, width - 1)
        previous_chambers, chambers = chambers, {}
        for mask, weights in previous_chambers.items():
            if mask not in cut:
                chambers[mask | (compute_dot(vector, weights) >= 0) << i] = weights
                continue
            center, step = plane.lift(cut[mask]), Fraction(1 if vector[plane.axis] > 0 else -1)
            for earlier_vector in filter(any, earlier_vectors):
                margin = compute_abs(compute_dot(earlier_vector, center))
                while compute_abs(step * earlier_vector[plane.axis]) >= margin:
                    step /= 4
            chambers[mask | 1 << i] = plane.lift(cut[mask], step)
            chambers[mask] = plane.lift(cut[mask], -step)
        if budget:
            budget.report_progress("Enumerating", min(((i + 1) / len(vectors)) ** width, 0.99))
    return chambers

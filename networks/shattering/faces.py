"""The sign patterns of a hyperplane arrangement over the rationals or a number field, with witnesses."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import lcm

import numpy as np

from networks.algebraic import Point, compute_abs, compute_dot, is_rational, round_to_integer
from networks.bases import Linear
from networks.shattering.budget import Budget
from networks.shattering.cost import cover_count
from networks.shattering.enumeration import MAX_BATCH_CELLS, iter_batches
from networks.shattering.features import FeatureMatrix
from networks.shattering.ordered_field import Hyperplane, Patterns, estimate_pattern_steps, split_chambers
from networks.shattering.vectors import to_primitive

# A class solves many small arrangements, which together take less time than compiling a kernel.
MAX_PYTHON_SECONDS = 0.2
RAW_FEATURES = Linear(bias=False)


def is_one_sided(vectors: Sequence[Point]) -> bool:
    """Return whether one coordinate has a constant sign, as a bias has. Then every pattern is strict."""
    columns = zip(*filter(any, vectors), strict=True)
    return any(all(x > 0 for x in column) or all(x < 0 for x in column) for column in columns)


def find_patterns(vectors: Sequence[Point], budget: Budget, *, strict: bool = False) -> Patterns:
    """Return every pattern with weights. If `strict`, only a zero vector may have a zero dot product."""
    has_faces = not strict and not is_one_sided(vectors)
    budget.check_time(estimate_pattern_steps(vectors) * (len(vectors) if has_faces else 1))
    patterns = _find_faces(vectors, 0, budget) if has_faces else _find_chambers(vectors, budget)
    if has_faces or not is_rational(vectors):
        return {mask: _simplify_weights(weights, vectors) for mask, weights in patterns.items()}
    return patterns


def iter_rational_chambers(vectors: Sequence[Point]) -> Iterator[tuple[int, Point]]:
    features = FeatureMatrix(vectors, RAW_FEATURES)  # type: ignore[arg-type]
    batch_size = min(4096, 1 + MAX_BATCH_CELLS // len(vectors))
    for labels, weights in iter_batches(features, batch_size, MAX_PYTHON_SECONDS):
        rows = np.packbits(labels > 0, axis=1, bitorder="little")
        masks = (int.from_bytes(row, "little") for row in rows)
        yield from zip(masks, map(tuple, weights.tolist()), strict=True)


def _compute_signs(weights: Point, vectors: Sequence[Point]) -> list[int]:
    products = (compute_dot(vector, weights) for vector in vectors)
    return [1 if product > 0 else -1 if product else 0 for product in products]


def _find_chambers(vectors: Sequence[Point], budget: Budget) -> Patterns:
    width = len(vectors[0])
    if not any(map(any, vectors)):
        return {(1 << len(vectors)) - 1: (0,) * width}
    if not is_rational(vectors):
        return split_chambers(vectors, width, budget)
    chambers, max_count = {}, cover_count(len(vectors), width)
    budget.check_candidates(max_count, 0)
    for mask, weights in iter_rational_chambers(vectors):
        chambers[mask] = weights
        if not len(chambers) % 1024:
            budget.check_memory(len(chambers))
            budget.report_progress("Enumerating", min(len(chambers) / max_count, 0.99))
    return chambers


def _find_faces(vectors: Sequence[Point], start: int, budget: Budget) -> Patterns:
    """Return the patterns of the chambers of each intersection of hyperplanes from `start` on."""
    patterns = _find_chambers(vectors, budget)
    # Weights that are positive on every vector move any face into a chamber with the same pattern.
    if (1 << len(vectors)) - 1 not in patterns:
        for i in range(start, len(vectors)):
            if any(vectors[i]):
                plane = Hyperplane(vectors[i])
                for mask, weights in _find_faces(plane.restrict(vectors), i + 1, budget).items():
                    if mask not in patterns:
                        patterns[mask] = plane.lift(weights)
    return patterns


def _simplify_weights(weights: Point, vectors: Sequence[Point]) -> Point:
    """Return integer weights with the same signs, unless a zero dot product needs irrational ones."""
    if is_rational([weights]):
        scale = lcm(*(Fraction(w).denominator for w in weights))  # type: ignore[arg-type]
        return to_primitive([round_to_integer(w * scale) for w in weights])
    inverse, signs = Fraction(1) / max(map(compute_abs, weights)), _compute_signs(weights, vectors)
    for digits in (1, 3, 9, 30, 300):
        rounded_weights = to_primitive([round_to_integer(w * inverse * 10**digits) for w in weights])
        if _compute_signs(rounded_weights, vectors) == signs:
            return rounded_weights
    return weights

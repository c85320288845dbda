"""Slow reference implementations that share no code with `networks.shattering`, and degenerate inputs."""

import json
from fractions import Fraction
from itertools import combinations, product
from math import comb
from pathlib import Path

from hypothesis import strategies as st

CASES = json.loads(Path(__file__).with_name("dichotomies.json").read_text())
# OEIS A000609
THRESHOLD_FUNCTION_COUNTS = [
    2,
    4,
    14,
    104,
    1882,
    94572,
    15028134,
    8378070864,
    17561539552946,
    144130531453121108,
]


def build_cube(dimension):
    return list(product((0, 1), repeat=dimension))


def compute_cover_count(points, dimension):
    return 2 * sum(comb(points - 1, i) for i in range(dimension))


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def reduce_vector(vector, echelon):
    for column, row in echelon:
        factor = Fraction(vector[column], row[column])
        vector = [x - factor * y for x, y in zip(vector, row, strict=True)]
    return vector


def extend_echelon(echelon, vector):
    residual = reduce_vector(vector, echelon)
    return [*echelon, (next(k for k, x in enumerate(residual) if x), residual)] if any(residual) else echelon


def compute_rank(vectors):
    echelon = []
    for vector in vectors:
        echelon = extend_echelon(echelon, vector)
    return len(echelon)


def count_by_whitney(vectors):
    """Count chambers by Whitney's formula: the sum of (-1)^(size - rank) over subsets of nonzero vectors."""

    def sum_over_subsets(remaining, echelon):
        if not remaining:
            return 1
        extended_echelon = extend_echelon(echelon, remaining[0])
        return sum_over_subsets(remaining[1:], echelon) + (
            -1 if extended_echelon is echelon else 1
        ) * sum_over_subsets(remaining[1:], extended_echelon)

    return sum_over_subsets([vector for vector in vectors if any(vector)], [])


def is_feasible_by_elimination(vectors):
    """Return whether some weights have a positive dot product with every vector (Fourier-Motzkin)."""
    rows = {tuple(map(Fraction, vector)) for vector in vectors}
    while rows and all(any(row) for row in rows):
        positive_rows, negative_rows = (
            [[x / abs(r[0]) for x in r[1:]] for r in rows if r[0] * s > 0] for s in (1, -1)
        )
        sums = {tuple(x + y for x, y in zip(a, b, strict=True)) for a in positive_rows for b in negative_rows}
        rows = sums | {row[1:] for row in rows if not row[0]}
    return not rows


def realizes_labels(weights, labels, features):
    return all(
        label * dot(weights, row) > 0 if any(row) else label == 1
        for label, row in zip(labels, features, strict=True)
    )


def compute_growth(table, size):
    subsets = combinations(range(len(table[0])), size)
    return max(len({tuple(row[i] for i in subset) for row in table}) for subset in subsets)


@st.composite
def degenerate_points(draw, max_points=9, max_inputs=4):
    """Draw grid points, optionally under a singular or large linear map, and perturb one of them."""
    inputs = draw(st.integers(1, max_inputs))
    point = st.lists(st.integers(-1, 2), min_size=inputs, max_size=inputs)
    points = draw(st.lists(point, min_size=min(inputs + 2, max_points), max_size=max_points))
    if draw(st.booleans()):
        entry = st.sampled_from([0, 1, -1, 3, 2**31 - 1, 2**61 - 1, 10**20, Fraction(1, 3)])
        matrix = [[draw(entry) for _ in range(inputs)] for _ in range(inputs)]
        points = [[dot(row, point) for row in matrix] for point in points]
    points[-1][0] += draw(st.sampled_from([0, 0, Fraction(1, 5000), Fraction(1, 10**12), 2**64]))
    return points

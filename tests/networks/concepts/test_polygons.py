import random
from itertools import combinations, product

import pytest
import sympy

from networks import NetworkError, concepts, find_dichotomies
from tests.networks.concepts.oracles import enumerate_halfspace_labellings

# Three lines separate the trapezoid's vertices from the other points only if two of them diverge.
TRAPEZOID = [(0, 10), (0, -10), (100, 20), (100, -20), (-1, 0), (50, 16), (50, -16)]
TRAPEZOID_LABELS = [1, 1, 1, 1, 0, 0, 0]


def is_bounded(normals):
    """Return whether no direction along a side stays inside all the halfplanes."""
    directions = [(-sign * y, sign * x) for x, y in normals for sign in (1, -1)]
    return not any(all(x * u + y * v >= 0 for x, y in normals) for u, v in directions)


def enumerate_triangle_labellings(points):
    """Intersect three halfplanes, with normals just beside each direction where two points tie."""
    differences = {(a - c, b - d) for (a, b), (c, d) in product(points, repeat=2)} - {(0, 0)}
    normals = {
        (-(10**6) * y + s * x, 10**6 * x + s * y)
        for x, y in differences | {(1, 0), (-1, 0), (0, 1), (0, -1)}
        for s in (1, -1)
    }
    masks = {}
    for x, y in normals:
        values = [x * a + y * b for a, b in points]
        masks[x, y] = {sum((v >= cut) << i for i, v in enumerate(values)) for cut in values}
    result = {0}
    for a, b, c in filter(is_bounded, combinations(normals, 3)):
        result |= {p & q for p in {p & q for p in masks[a] for q in masks[b]} for q in masks[c]}
    return {tuple(bool(mask >> i & 1) for i in range(len(points))) for mask in result}


def check_witnesses(result, sides):
    for labels in result:
        witness = result.find_witness(labels)
        if 1 in labels:
            assert 3 <= len(witness.parts) <= sides and is_bounded([p.weights[1:] for p in witness.parts])


def test_unbounded_intersection_is_not_a_triangle():
    halfplanes = concepts.Combination("and", *[concepts.PhiNets()] * 3)
    assert find_dichotomies(TRAPEZOID, halfplanes).find_witness(TRAPEZOID_LABELS)
    assert find_dichotomies(TRAPEZOID, concepts.ConvexPolygons(3)).find_witness(TRAPEZOID_LABELS) is None
    assert find_dichotomies(TRAPEZOID, concepts.ConvexPolygons(4)).find_witness(TRAPEZOID_LABELS)


@pytest.mark.parametrize(
    "points",
    [
        [(0, 0)],
        [(t, 2 * t) for t in range(4)],
        TRAPEZOID,
        [(0, 2), (0, -2), (4, 2), (4, -2), (-1, 0), (2, 3), (2, -3)],
        random.Random(0).sample(list(product(range(4), range(3))), 8),
    ],
)
def test_triangles_equal_brute_force(points):
    result = find_dichotomies(points, concepts.ConvexPolygons(3))
    assert {tuple(y > 0 for y in labels) for labels in result} == enumerate_triangle_labellings(points)
    assert result.value >= len(enumerate_halfspace_labellings(points))
    check_witnesses(result, 3)


def test_triangle_cuts_three_arcs_from_a_regular_octagon():
    octagon = [(sympy.cos(k * sympy.pi / 4), sympy.sin(k * sympy.pi / 4)) for k in range(8)]
    result = find_dichotomies(octagon, concepts.ConvexPolygons(3))
    assert result.value == 2**8 - 2
    assert result.find_witness([1, 0, 1, 0, 1, 1, 0, 0]) and not result.find_witness([1, 0] * 4)


def test_points_must_be_in_the_plane():
    with pytest.raises(NetworkError, match="2 coordinates, not 1"):
        _ = find_dichotomies([1, 2], concepts.ConvexPolygons(3)).value

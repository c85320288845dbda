"""Enumerate chambers by the double description method: split each cone by the next hyperplane.

A cone is stored as its extreme rays, whose sum is an interior point. The input vectors have full rank and
start with a basis.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from flint import fmpz_mat

from networks.shattering.vectors import Vector, dot, to_integer_rows, to_primitive


class Ray(NamedTuple):
    """A direction, with bit masks of the vectors whose dot product with it is positive and negative."""

    coordinates: Vector
    positive: int
    negative: int


def compute_basis_rays(vectors: list[Vector]) -> list[Vector]:
    """Return the extreme rays of the cone in which all dot products with the basis are positive."""
    inverse, _ = fmpz_mat(vectors[: len(vectors[0])]).inv().numer_denom()
    return [to_primitive(axis) for axis in to_integer_rows(inverse.transpose())]


def iter_positive_chambers(vectors: list[Vector]) -> Iterator[tuple[int, Vector]]:
    """Yield the sign mask and an interior point of each chamber that is positive on the first vector."""

    def build_ray(coordinates: Vector) -> Ray:
        positive_mask = negative_mask = 0
        for j, vector in enumerate(vectors):
            if (value := dot(vector, coordinates)) > 0:
                positive_mask |= 1 << j
            elif value:
                negative_mask |= 1 << j
        return Ray(coordinates, positive_mask, negative_mask)

    first_ray, *other_rays = compute_basis_rays(vectors)
    ray_pairs = [(build_ray(axis), build_ray(tuple([-x for x in axis]))) for axis in other_rays]
    for orthant in product([build_ray(first_ray)], *ray_pairs):
        cones = [list(orthant)]
        while cones:
            rays = cones.pop()
            positive_mask = negative_mask = 0
            for ray in rays:
                positive_mask, negative_mask = positive_mask | ray.positive, negative_mask | ray.negative
            if not (splitting_mask := positive_mask & negative_mask):
                yield positive_mask, _find_interior_point([ray.coordinates for ray in rays])
                continue
            bit = splitting_mask & -splitting_mask
            new_rays = [build_ray(x) for x in _intersect_faces(rays, bit, vectors[bit.bit_length() - 1])]
            cones.append([ray for ray in rays if not ray.positive & bit] + new_rays)
            cones.append([ray for ray in rays if not ray.negative & bit] + new_rays)


def _find_interior_point(rays: list[Vector]) -> Vector:
    """Sum `rays` after scaling them to similar norms, which keeps the sum away from the boundary."""
    bit_lengths = [max(map(abs, ray)).bit_length() for ray in rays]
    scales = [1 << (max(bit_lengths) - length) for length in bit_lengths]
    return tuple([dot(column, scales) for column in zip(*rays, strict=True)])


def _intersect_faces(rays: list[Ray], bit: int, vector: Vector) -> Iterator[Vector]:
    """Yield the intersections of the hyperplane of `vector` with the cone's two-dimensional faces."""
    zeros = [~(ray.positive | ray.negative) & (bit - 1) for ray in rays]
    for a, zeros_a in zip(rays, zeros, strict=True):
        for b, zeros_b in zip(rays, zeros, strict=True) if a.positive & bit else ():
            shared_zeros = zeros_a & zeros_b
            is_candidate = b.negative & bit and shared_zeros.bit_count() >= len(vector) - 2
            if is_candidate and sum(z & shared_zeros == shared_zeros for z in zeros) == 2:
                dot_a, dot_b = dot(vector, a.coordinates), dot(vector, b.coordinates)
                pairs = zip(a.coordinates, b.coordinates, strict=True)
                yield to_primitive([dot_a * y - dot_b * x for x, y in pairs])

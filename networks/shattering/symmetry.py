"""Find the linear maps that permute a set of vectors, up to sign.

These maps preserve the Gram matrix V(VᵀV)⁻¹Vᵀ. Hashes of its residues propose permutations, and each one is
verified exactly. An undetected symmetry increases the running time but does not change the count.
"""

from dataclasses import dataclass
from math import prod

import numpy as np
from flint import fmpz_mat, nmod_mat
from numpy.typing import NDArray

from networks.shattering.vectors import Vector

MAX_VECTORS = 2048
MAX_SEARCH_STEPS = 20_000

_PRIME = 67_108_859  # Below 2^26, so that sums of MAX_VECTORS products fit in 63 bits.

type Colors = NDArray[np.uint64]
type Permutation = NDArray[np.intp]


@dataclass(frozen=True)
class SymmetryGroup:
    """A stabilizer chain on the lines. `transversals[i]` map the line `base[i]` to each line of its orbit."""

    base: list[int]
    transversals: list[NDArray[np.uint16]]
    #: A hash of each pair of lines, invariant under the group.
    pair_hashes: NDArray[np.uint32]

    @property
    def order(self) -> int:
        return prod(map(len, self.transversals))


def _hash_values(values: NDArray[np.integer]) -> Colors:
    hashes: Colors = (values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    hashes = (hashes ^ (hashes >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return hashes ^ (hashes >> np.uint64(32))


def _multiply_mod(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return `a @ b % _PRIME`. Splitting `a` into 13-bit halves keeps float64 BLAS exact."""
    high, low = ((half @ b.astype(float)).astype(np.int64) for half in np.divmod(a, 1 << 13))
    return np.asarray((((high % _PRIME) << 13) + low) % _PRIME)


def find_symmetries(vectors: list[Vector]) -> SymmetryGroup | None:
    """Return symmetries of the non-parallel, full-rank `vectors`, or None if none are detected."""
    if len(vectors) > MAX_VECTORS:
        return None
    residues = np.array([[x % _PRIME for x in vector] for vector in vectors], np.int64)
    moments = nmod_mat(_multiply_mod(residues.T, residues).tolist(), _PRIME)
    if not moments.det():
        return None
    inverse = np.array([[int(x) for x in row] for row in moments.inv().tolist()], np.int64)
    duals = _multiply_mod(residues, inverse)
    if len(set(((duals * residues).sum(axis=1) % _PRIME).tolist())) == len(vectors):
        return None
    return _SymmetrySearch(vectors, _multiply_mod(duals, residues.T)).build_chain()


class _SymmetrySearch:
    """Individualization-refinement on 2n points: vector i is point i, and its negative is point n + i."""

    def __init__(self, vectors: list[Vector], gram: NDArray[np.int64]) -> None:
        self.vectors, self.count, self.step_count = vectors, len(vectors), 0
        self.gram_hashes, self.negated_hashes = _hash_values(gram), _hash_values(-gram % _PRIME)
        self.pair_hashes = _hash_values(np.minimum(gram, _PRIME - gram))
        colors = self.pair_hashes.diagonal()
        for _ in range(3):
            colors = _hash_values(colors + self.pair_hashes @ colors)
        self.colorings, self.base = [np.tile(colors, 2)], list[int]()
        while True:
            _, first_indices, sizes = np.unique(self.colorings[-1], return_index=True, return_counts=True)
            if sizes.max() == 1:
                break
            # Large classes shorten the chain. A class with both v and -v fixes no sign, so it is last.
            fixes_sign = (
                self.colorings[-1][first_indices] != np.roll(self.colorings[-1], self.count)[first_indices]
            )
            self.base.append(int(first_indices[np.lexsort((sizes, fixes_sign, sizes > 1))[-1]]))
            self.colorings.append(self.individualize_point(self.colorings[-1], self.base[-1]))
        self.sorted_colors = [np.sort(colors) for colors in self.colorings]

    def individualize_point(self, colors: Colors, point: int) -> Colors:
        halves = [self.gram_hashes[point % self.count], self.negated_hashes[point % self.count]]
        refined_colors = colors + np.concatenate(halves if point < self.count else halves[::-1])
        refined_colors[point] = ~refined_colors[point]
        return _hash_values(refined_colors)

    def find_color_class(self, colors: Colors, level: int) -> list[int]:
        points: list[int] = np.flatnonzero(colors == self.colorings[level][self.base[level]]).tolist()
        return points

    def extend_mapping(self, colors: Colors, level: int, point: int) -> Permutation | None:
        """Return a symmetry that is consistent with `colors` and maps `base[level]` to `point`, or None."""
        self.step_count += 1
        if self.step_count > MAX_SEARCH_STEPS:
            return None
        colors = self.individualize_point(colors, point)
        if not np.array_equal(np.sort(colors), self.sorted_colors[level + 1]):
            return None
        if level + 1 < len(self.base):
            targets = self.find_color_class(colors, level + 1)
            results = (self.extend_mapping(colors, level + 1, target) for target in targets)
            return next((permutation for permutation in results if permutation is not None), None)
        permutation = np.empty(2 * self.count, np.intp)
        permutation[np.argsort(self.colorings[-1])] = np.argsort(colors)
        return permutation if is_linear_map(self.vectors, permutation) else None

    def build_chain(self) -> SymmetryGroup | None:
        count = self.count
        generators: list[Permutation] = []
        levels = []
        for level in reversed(range(len(self.base))):
            if level == 0:
                generators.append(np.roll(np.arange(2 * count), count))
            orbit, colors = {self.base[level]: np.arange(2 * count)}, self.colorings[level]
            _extend_orbit(orbit, generators)
            for point in self.find_color_class(colors, level):
                if point not in orbit and (mapping := self.extend_mapping(colors, level, point)) is not None:
                    generators.append(mapping)
                    _extend_orbit(orbit, generators)
            # Global negation fixes every line, so half of the first orbit suffices.
            cosets = [mapping[:count] % count for point, mapping in orbit.items() if level or point < count]
            if len(cosets) > 1:
                levels.append((self.base[level] % count, np.array(cosets, np.uint16)))
        if not levels:
            return None
        base, transversals = map(list, zip(*reversed(levels), strict=True))
        return SymmetryGroup(base, transversals, self.pair_hashes.astype(np.uint32))


def is_linear_map(vectors: list[Vector], permutation: Permutation) -> bool:
    """Return whether `permutation` of the 2n signed vectors is induced by a linear map."""
    count = len(vectors)
    if not np.array_equal(permutation[count:], (permutation[:count] + count) % (2 * count)):
        return False
    targets = permutation[:count].tolist()
    images = [vectors[i] if i < count else tuple([-x for x in vectors[i - count]]) for i in targets]
    augmented_matrix = fmpz_mat([vector + image for vector, image in zip(vectors, images, strict=True)])
    return bool((augmented_matrix.transpose() * augmented_matrix).rank() == len(vectors[0]))


def _extend_orbit(orbit: dict[int, Permutation], generators: list[Permutation]) -> None:
    points = list(orbit)
    for point in points:
        for generator in generators:
            if (image := int(generator[point])) not in orbit:
                orbit[image] = generator[orbit[point]]
                points.append(image)

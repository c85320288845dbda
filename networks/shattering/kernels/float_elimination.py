"""Exact elimination on integers below 2^26, stored as float64 so that the loops vectorize.

Products of two such integers, and differences of those products, are exact. Two quotients round to the same
float only if they are equal. The functions that compare vectors check the limit and report overflow.
A block has shape (coordinates, vectors).
"""

import numpy as np

from networks.jit import Array, compile_inline, float_to_bits
from networks.shattering.kernels.grouping import HashBuffers, group_keys
from networks.shattering.vectors import DOUBLE_LIMIT

LIMIT = float(DOUBLE_LIMIT)
OVERFLOW = -1

_HASH_COEFFICIENTS = np.random.default_rng(0).integers(1, 2**26, 64).astype(np.float64)


@compile_inline
def find_pivot_row(block: Array, rank: int, vector: int) -> int:
    """Return the last nonzero coordinate of column `vector`, or -1."""
    row = rank - 1
    while row >= 0 and block[row, vector] == 0:
        row -= 1
    return row


@compile_inline
def eliminate_vector(block: Array, rank: int, count: int, vector: int, divisor: float, out: Array) -> float:
    """Write the first `count` vectors modulo `vector` to `out` (Bareiss). Return the next divisor."""
    row = find_pivot_row(block, rank, vector)
    pivot, inverse, factors = block[row, vector], 1 / divisor, block[row]
    for k in range(rank - 1):
        source, target = block[k + (k >= row)], out[k]
        entry = source[vector]
        for j in range(count):
            target[j] = np.rint((source[j] * pivot - factors[j] * entry) * inverse)
        target[count] = -entry  # The unit vector that leaves the basis.
    return float(pivot)


@compile_inline
def _are_parallel(block: Array, rank: int, a: int, b: int, norms: Array) -> bool:
    is_same = is_opposite = True
    for k in range(rank):
        x, y = block[k, a] * norms[b], block[k, b] * norms[a]
        is_same &= x == y
        is_opposite &= x == -y
    return is_same | is_opposite


@compile_inline
def group_parallels(block: Array, rank: int, count: int, hashes: HashBuffers) -> bool:
    """Group parallel vectors, with 1-norms in `sums[0]` and max-norms in `sums[1]`. False on overflow."""
    keys, representatives = hashes.keys, hashes.representatives
    norms, max_norms = hashes.sums[0], hashes.sums[1]
    for j in range(count):
        norm = max_norm = projection = 0.0
        for k in range(rank):
            x = block[k, j]
            norm += abs(x)
            max_norm = max(max_norm, abs(x))
            projection += x * _HASH_COEFFICIENTS[k & 63]
        if norm >= LIMIT:
            return False
        norms[j], max_norms[j] = norm, max_norm
        keys[j] = float_to_bits(abs(projection) / norm if norm else -1.0)
    if group_keys(hashes, count) < count:
        for j in range(count - 1, -1, -1):
            if representatives[j] != j and not _are_parallel(block, rank, j, representatives[j], norms):
                representatives[j] = j  # A hash collision.
                for other_index in range(j + 1, count):
                    is_leader = representatives[other_index] == other_index and norms[other_index] != 0
                    if is_leader and _are_parallel(block, rank, j, other_index, norms):
                        representatives[j] = other_index
    return True


@compile_inline
def remove_parallel_columns(block: Array, rank: int, count: int, hashes: HashBuffers) -> int:
    """Drop the vectors that are parallel to another or to a unit vector. Return the number retained."""
    if not group_parallels(block, rank, count, hashes):
        return OVERFLOW
    retained_count, indices = 0, hashes.indices
    for j in range(count):
        indices[retained_count] = j
        retained_count += (hashes.representatives[j] == j) & (hashes.sums[0, j] != hashes.sums[1, j])
    if retained_count < count:
        for k in range(rank):
            row = block[k]
            for j in range(retained_count):
                row[j] = row[indices[j]]
    return retained_count


@compile_inline
def compute_slope_keys(block: Array, count: int, vector: int, divisor: float, keys: Array) -> bool:
    """In rank 3, key the direction of each vector and unit vector modulo `vector`. False on overflow."""
    row = find_pivot_row(block, 3, vector)
    factors, first_row, second = block[row], block[int(row == 0)], block[2 - (row == 2)]
    pivot, a, b = factors[vector], first_row[vector], second[vector]
    limit = LIMIT * abs(divisor)
    overflow = False
    for j in range(count):
        x, y = first_row[j] * pivot - factors[j] * a, second[j] * pivot - factors[j] * b
        overflow |= abs(x) + abs(y) >= limit
        keys[j] = float_to_bits(x / y + 0.0 if y else np.inf)  # Adding 0 turns -0 into 0.
    keys[count] = float_to_bits(a / b + 0.0 if b else np.inf)
    keys[count + 1] = float_to_bits(0.0)
    keys[count + 2] = float_to_bits(np.inf)
    return not overflow

"""Exact elimination on large integers, modulo several primes below 2^62.

A nonzero residue modulo the first prime proves an entry nonzero. A zero is verified modulo the other primes,
whose product exceeds every minor. If the primes disagree, the caller restarts with different primes.
A block has shape (primes, coordinates, vectors). The constant factor of Montgomery multiplication scales
entire vectors, so it is never removed.
"""

import numpy as np

from networks.jit import Array, compile_inline, multiply_high
from networks.shattering.kernels.float_elimination import find_pivot_row
from networks.shattering.kernels.grouping import HashBuffers, group_keys

STATUS_UNPROVED = -2

Word = np.uint64
_ZERO, _ONE, _HASH_MULTIPLIER = Word(0), Word(1), Word(0x1E3779B97F4A7C15)


@compile_inline
def _reduce_montgomery(high: Word, low: Word, prime: Word, inverse: Word) -> Word:
    difference = high - multiply_high(low * inverse, prime)
    return Word(min(difference, difference + prime))


@compile_inline
def _multiply_mod(a: Word, b: Word, prime: Word, inverse: Word) -> Word:
    return _reduce_montgomery(multiply_high(a, b), a * b, prime, inverse)


@compile_inline
def _eliminate_mod(plane: Array, rank: int, vector: int, row: int, modulus: Array, out: Array) -> None:
    prime, inverse = modulus[0], modulus[1]
    pivot, factors = plane[row, vector], plane[row]
    for k in range(rank - 1):
        source, target = plane[k + (k >= row)], out[k]
        negated_entry = prime - source[vector] if source[vector] else _ZERO
        for j in range(vector):
            partial_product = source[j] * pivot
            low = partial_product + factors[j] * negated_entry
            high = (
                multiply_high(source[j], pivot)
                + multiply_high(factors[j], negated_entry)
                + Word(low < partial_product)
            )
            target[j] = _reduce_montgomery(high, low, prime, inverse)
        target[vector] = negated_entry


@compile_inline
def _compute_direction_keys(plane: Array, rank: int, count: int, modulus: Array, hashes: HashBuffers) -> bool:
    """Set each key to hash / leading entry, times all leading entries. Return whether an entry is zero."""
    prime, inverse = modulus[0], modulus[1]
    keys, pivots, supports = hashes.keys, hashes.words[0], hashes.words[1]
    product, has_zero = _ONE, False
    for j in range(count):
        key, pivot = plane[0, j], plane[rank - 1, j]
        support = Word(key != 0)
        for k in range(1, rank):
            support += Word(plane[k, j] != 0)
            if rank > 2:
                key = _multiply_mod(key, _HASH_MULTIPLIER, prime, inverse) + plane[k, j]
        if not pivot:
            pivot = plane[max(find_pivot_row(plane, rank, j), 0), j]
        has_zero |= bool(support < rank)
        pivots[j], supports[j] = pivot, support
        keys[j] = _multiply_mod(key if support > 1 else _ZERO, product, prime, inverse)
        product = _multiply_mod(product, pivot if pivot else _ONE, prime, inverse)
    product = _ONE
    for j in range(count - 1, -1, -1):
        keys[j] = _multiply_mod(keys[j], product, prime, inverse)
        product = _multiply_mod(product, pivots[j] if pivots[j] else _ONE, prime, inverse)
    return has_zero


@compile_inline
def _verify_dependencies(block: Array, rank: int, count: int, moduli: Array, hashes: HashBuffers) -> bool:
    """Return whether the zeros and parallel pairs modulo the first prime hold modulo every prime."""
    for j in range(count):
        representative = hashes.representatives[j]
        if hashes.words[1, j] < rank:
            for k in range(rank):
                if not block[0, k, j]:
                    for p in range(1, len(moduli)):
                        if block[p, k, j]:
                            return False
        if representative != j and hashes.words[1, j] > 1:
            row = find_pivot_row(block[0], rank, j)
            for p in range(len(moduli)):
                plane, prime, inverse = block[p], moduli[p, 0], moduli[p, 1]
                a, b = plane[row, j], plane[row, representative]
                if not a or not b:
                    return False
                for k in range(rank):
                    product = _multiply_mod(plane[k, j], b, prime, inverse)
                    if product != _multiply_mod(plane[k, representative], a, prime, inverse):
                        return False
    return True


@compile_inline
def restrict_block(
    block: Array, rank: int, vector: int, moduli: Array, covers_minors: bool, out: Array, hashes: HashBuffers
) -> int:
    """Write the distinct lines among the vectors before `vector`, modulo it, to `out`. Return their number.

    Unless `covers_minors`, only general position can be proved, and any dependency returns `STATUS_UNPROVED`.
    """
    row, count = find_pivot_row(block[0], rank, vector), vector + 1
    is_degenerate = False
    for p in range(len(moduli)):
        if not block[p, row, vector]:
            return STATUS_UNPROVED
        _eliminate_mod(block[p], rank, vector, row, moduli[p], out[p])
        if p == 0:
            is_degenerate = _compute_direction_keys(out[0], rank - 1, count, moduli[0], hashes)
            is_degenerate |= group_keys(hashes, count) < count
            if rank == 3 and not is_degenerate:
                break
    if not is_degenerate:
        return count
    if not (covers_minors and _verify_dependencies(out, rank - 1, count, moduli, hashes)):
        return STATUS_UNPROVED
    retained_count, indices = 0, hashes.indices
    for j in range(count):
        indices[retained_count] = j
        retained_count += (hashes.representatives[j] == j) & (hashes.words[1, j] > 1)
    if rank > 3:
        for p in range(len(moduli)):
            for k in range(rank - 1):
                entries = out[p, k]
                for j in range(retained_count):
                    entries[j] = entries[indices[j]]
    return retained_count

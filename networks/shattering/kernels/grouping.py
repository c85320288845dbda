"""Group equal keys by hashing, with few unpredictable branches."""

from typing import NamedTuple

import numpy as np

from networks.jit import Array, compile_inline

_FIRST_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIER_STEP = np.uint64(0x632BE59BD9B4E01A)


class HashBuffers(NamedTuple):
    """The working memory of one thread, with an entry for each vector."""

    keys: Array
    representatives: Array
    indices: Array
    pending: Array
    slots: Array
    shift: np.uint64
    sums: Array
    words: Array

    @classmethod
    def allocate(cls, vector_count: int) -> HashBuffers:
        size = vector_count + 16
        bits = size.bit_length() + (5 if size < 256 else 3)
        representatives, indices, pending_indices = np.zeros((3, size), np.uint32)
        slots = np.zeros(1 << bits, np.uint32)
        sums, words = np.zeros((2, size)), np.zeros((2, size), np.uint64)
        keys, shift = np.zeros(size, np.uint64), np.uint64(64 - bits)
        return cls(keys, representatives, indices, pending_indices, slots, shift, sums, words)


@compile_inline
def group_keys(hashes: HashBuffers, count: int) -> int:
    """Return the number of distinct keys, and set `representatives[j]` to the last index with key j."""
    keys, representatives, indices, pending_indices, slots = hashes[:5]
    for j in range(count):
        slot = (keys[j] * _FIRST_MULTIPLIER) >> hashes.shift
        indices[j] = slot
        slots[slot] = j
    group_count = pending_count = 0
    for j in range(count):
        representative = slots[indices[j]]
        representatives[j] = representative
        group_count += representative == j
        if keys[representative] != keys[j]:
            pending_indices[pending_count] = j
            pending_count += 1
    multiplier = _FIRST_MULTIPLIER
    while pending_count:  # Rehash the keys that collided, with a new multiplier.
        multiplier += _MULTIPLIER_STEP
        for j in pending_indices[:pending_count]:
            indices[j] = (keys[j] * multiplier) >> hashes.shift
            slots[indices[j]] = j
        count, pending_count = pending_count, 0
        for j in pending_indices[:count]:
            representatives[j] = slots[indices[j]]
            group_count += representatives[j] == j
            if keys[representatives[j]] != keys[j]:
                pending_indices[pending_count] = j
                pending_count += 1
    return group_count

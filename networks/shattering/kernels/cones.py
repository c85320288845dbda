"""The double description method of `shattering/cones.py`, on int64. The caller rules out overflow.

A ray is a row of words: the mask of its positive dot products, that of its negative ones, and its
coordinates. `rays` is a stack of pending cones, in which cone i starts at row `starts[i]`.
"""

import numpy as np

from networks.jit import Array, compile_inline, compile_kernel, count_trailing_zeros, popcount

DEPTH, ORTHANT, BUFFER_FULL = range(3)


@compile_inline
def _compute_gcd(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


@compile_inline
def _set_sign_masks(vectors: Array, words: int, ray: Array, dots: Array) -> None:
    rank, count = vectors.shape
    for j in range(count):
        dots[j] = 0
    for k in range(rank):
        x, row = ray[2 * words + k], vectors[k]
        for j in range(count):
            dots[j] += x * row[j]
    for word in range(words):
        positive_mask = negative_mask = 0
        chunk = dots[64 * word : 64 * word + 64]
        for j in range(len(chunk)):
            positive_mask |= int(chunk[j] > 0) << j
            negative_mask |= int(chunk[j] < 0) << j
        ray[word], ray[words + word] = positive_mask, negative_mask


@compile_inline
def _copy_row(source: Array, i: int, target: Array, j: int, width: int) -> None:
    for k in range(width):
        target[np.uint64(j), k] = source[np.uint64(i), k]


@compile_inline
def _cut_face(vectors: Array, words: int, a: Array, b: Array, cut: int, cache: Array, dots: Array) -> int:
    """Return the row of `cache` that holds the ray between `a` and `b` on the hyperplane `cut`.

    Its signs up to that hyperplane identify it. Adjacent cones share most rays, so most lookups hit.
    """
    rank, last_word = len(vectors), cut >> 6
    key = 0
    for word in range(last_word + 1):
        prefix = (1 << (cut & 63)) - 1 if word == last_word else -1
        key = (key + ((a[word] | b[word]) & prefix)) * 0x1E3779B97F4A7C15 + cut
        key = (key ^ (key >> 32) ^ ((a[words + word] | b[words + word]) & prefix)) * 0x3F58476D1CE4E5B9
    slot = (key >> 40) & (len(cache) - 1)
    ray, mismatch = cache[slot], 0
    for word in range(last_word + 1):
        prefix = (1 << (cut & 63)) - 1 if word == last_word else -1
        inclusive_prefix = prefix << 1 | 1
        for k in (word, words + word):
            mismatch |= (ray[k] & inclusive_prefix) ^ ((a[k] | b[k]) & prefix)
    if mismatch:
        dot_a = dot_b = divisor = 0
        for k in range(rank):
            dot_a += a[2 * words + k] * vectors[k, cut]
            dot_b += b[2 * words + k] * vectors[k, cut]
        for k in range(2 * words, 2 * words + rank):
            ray[k] = dot_a * b[k] - dot_b * a[k]
            if divisor != 1:
                divisor = _compute_gcd(abs(ray[k]), divisor)
        if divisor > 1:
            for k in range(2 * words, 2 * words + rank):
                ray[k] //= divisor
        _set_sign_masks(vectors, words, ray, dots)
    return slot


@compile_kernel
def enumerate_next_chambers(
    vectors: Array,
    basis_rays: Array,
    mask_words: int | None,
    state: Array,
    starts: Array,
    rays: Array,
    zeros: Array,
    ray_indices: Array,
    cache: Array,
    dots: Array,
    masks: Array,
    points: Array,
) -> int:
    """Write chambers to `masks` and `points` until done or a buffer is full. Return the number written.

    `mask_words` is the number of words in a mask. None means one, and compiles without the word loops.
    """
    words = 1 if mask_words is None else mask_words
    rank = len(vectors)
    width = 2 * words + rank
    depth, written_count = state[DEPTH], 0
    while written_count < len(points):
        if depth == 0:
            if state[ORTHANT] >> (rank - 1):
                break
            for i in range(rank):
                sign = -1 if state[ORTHANT] >> (rank - 1 - i) & 1 else 1
                for k in range(rank):
                    rays[i, 2 * words + k] = sign * basis_rays[i, k]
                _set_sign_masks(vectors, words, rays[i], dots)
            state[ORTHANT] += 1
            depth, starts[1] = 1, rank
        start, end = starts[depth - 1], starts[depth]
        cone = rays[start:end]
        size, cut = len(cone), -1
        for word in range(words):
            positive_mask = negative_mask = 0
            for i in range(size):
                positive_mask, negative_mask = (
                    positive_mask | cone[i, word],
                    negative_mask | cone[i, words + word],
                )
            masks[written_count, word] = positive_mask
            if positive_mask & negative_mask:
                cut = 64 * word + count_trailing_zeros(np.uint64(positive_mask & negative_mask))
                break
        if cut < 0:
            point, coordinates = points[written_count], cone[:, 2 * words :]
            for k in range(rank):
                total = 0
                for i in range(size):
                    total += coordinates[i, k]
                point[k] = total
            written_count += 1
            depth -= 1
            continue

        last_word, bit = cut >> 6, cut & 63
        positive_count = negative_count = 0
        for i in range(size):
            for word in range(words):
                prefix = -1 if word < last_word else (1 << bit) - 1 if word == last_word else 0
                zeros[word, i] = ~(cone[i, word] | cone[i, words + word]) & prefix
            ray_indices[0, positive_count] = ray_indices[1, negative_count] = i
            positive_count += cone[i, last_word] >> bit & 1
            negative_count += cone[i, words + last_word] >> bit & 1
        if end + 2 * positive_count * negative_count + 2 * size > len(rays):
            state[BUFFER_FULL] = 1
            break
        new_count = 0
        for a in ray_indices[0, :positive_count]:
            neighbor_count = 0
            for b in ray_indices[1, :negative_count]:
                shared_count = 0
                for word in range(words):
                    shared_count += popcount(np.uint64(zeros[word, a] & zeros[word, b]))
                ray_indices[2, neighbor_count] = b
                neighbor_count += shared_count >= rank - 2
            for b in ray_indices[2, :neighbor_count]:
                face_size = 0
                for i in range(size):
                    missing_zeros = 0
                    for word in range(words):
                        missing_zeros |= zeros[word, a] & zeros[word, b] & ~zeros[word, i]
                    face_size += missing_zeros == 0
                if face_size == 2:
                    slot = _cut_face(vectors, words, cone[a], cone[b], cut, cache, dots)
                    _copy_row(cache, slot, rays, end + new_count, width)
                    new_count += 1

        # Rearrange [cone, new] into [negative, zero, new][zero, new, positive], using the free rows.
        free_row, write_row = end + 2 * new_count, start
        for i in range(positive_count):
            _copy_row(cone, ray_indices[0, i], rays, free_row + i, width)
        saved_count = positive_count
        for i in range(size):
            if not cone[i, last_word] >> bit & 1:
                if not cone[i, words + last_word] >> bit & 1:
                    _copy_row(cone, i, rays, free_row + saved_count, width)
                    saved_count += 1
                _copy_row(cone, i, rays, write_row, width)
                write_row += 1
        for i in range(new_count):
            _copy_row(rays, end + i, rays, write_row + i, width)
        middle = write_row + new_count
        for i in range(new_count):
            _copy_row(rays, write_row + i, rays, middle + i, width)
        for i in range(saved_count):
            _copy_row(rays, free_row + i, rays, middle + new_count + i, width)
        starts[depth], starts[depth + 1] = middle, middle + new_count + saved_count
        depth += 1
    state[DEPTH] = depth
    return written_count

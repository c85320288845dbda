"""The kernels of `orbits.py`. A flat is the set of all vectors in a subspace, stored as a bit mask."""

from typing import NamedTuple

import numpy as np

from networks.jit import Array, atomic_load, compile_inline, compile_kernel
from networks.shattering.kernels import float_elimination as floats
from networks.shattering.kernels.grouping import HashBuffers, group_keys

Color = np.uint32


class StabilizerChain(NamedTuple):
    """A `SymmetryGroup` as arrays. Level i starts at `starts[i]`, and maps its base line to `images`."""

    starts: Array
    images: Array
    transversals: Array
    pair_hashes: Array


class FlatBuffers(NamedTuple):
    blocks: Array
    indices: Array
    colors: Array
    permutations: Array

    @classmethod
    def allocate(cls, rank: int, count: int) -> FlatBuffers:
        indices, colors = np.zeros((4, count + 16), np.uint32), np.zeros((4, count), Color)
        return cls(np.zeros((2, rank, count + 1)), indices, colors, np.zeros((2, count), np.uint16))


@compile_inline
def _contains_vector(flat: Array, j: int) -> bool:
    return bool(flat[j >> 6] >> np.uint64(j & 63) & np.uint64(1))


@compile_inline
def _reduce_modulo_flat(
    vectors: Array, divisor: float, flat: Array, buffers: FlatBuffers, hashes: HashBuffers
) -> tuple[Array, float, int]:
    """Reduce all vectors modulo `flat` and group the parallel ones.

    Return the reduced block, the next Bareiss divisor, and the size of `flat`, or -1 on overflow.
    """
    rank, count = vectors.shape
    block, size, parity = vectors, 0, 0
    for j in range(count):
        if _contains_vector(flat, j):
            buffers.indices[0, size] = j
            size += 1
            if floats.find_pivot_row(block, rank, j) >= 0:
                divisor = floats.eliminate_vector(block, rank, count, j, divisor, buffers.blocks[parity])
                block, parity, rank = buffers.blocks[parity], 1 - parity, rank - 1
                overflow = False
                for k in range(rank):
                    for other_index in range(count):
                        overflow |= abs(block[k, other_index]) >= floats.LIMIT
                if overflow:
                    return block, divisor, -1
    return block, divisor, size if floats.group_parallels(block, rank, count, hashes) else -1


@compile_inline
def _hash_color(color: Color) -> Color:
    color = Color((color ^ (color >> Color(15))) * Color(0x2C1B3C6D))
    return Color(color ^ (color >> Color(13)))


@compile_inline
def _refine_colors(members: Array, pair_hashes: Array, colors: Array, weights: Array) -> None:
    """Recolor each line by its pair hashes with `members`, weighted by their hashes with all lines."""
    count = len(colors)
    for i in range(len(members)):
        row, total = pair_hashes[members[i]], Color(0)
        for j in range(count):
            total = Color(total + Color(row[j] * colors[j]))
        weights[i] = _hash_color(total)
    for i in range(len(members)):
        row, weight = pair_hashes[members[i]], weights[i]
        for j in range(count):
            colors[j] += Color(row[j] * weight)
    for j in range(count):
        colors[j] = _hash_color(colors[j]) | Color(1 << 31)
    for member in members:
        colors[member] &= Color((1 << 31) - 1)


@compile_inline
def _write_representative(members: Array, chain: StabilizerChain, buffers: FlatBuffers, out: Array) -> None:
    """Write the image of a flat under a symmetry selected by colors. It is nearly constant on an orbit."""
    colors, weights, is_member = buffers.colors[0], buffers.colors[1], buffers.colors[2]
    lines, next_lines = buffers.permutations[0], buffers.permutations[1]
    count = len(lines)
    for j in range(count):
        colors[j], is_member[j], lines[j] = 1, 0, j
    for member in members:
        is_member[member] = 1
    _refine_colors(members, chain.pair_hashes, colors, weights)
    _refine_colors(members, chain.pair_hashes, colors, weights)
    for level in range(len(chain.starts) - 1):
        start_index, stop_index = chain.starts[level], chain.starts[level + 1]
        best_index, min_color, is_tied = start_index, colors[lines[chain.images[start_index]]], False
        for index in range(start_index + 1, stop_index):
            color = colors[lines[chain.images[index]]]
            if color <= min_color:
                best_index, min_color, is_tied = index, color, color == min_color
        base_image, permutation = lines[chain.images[best_index]], chain.transversals[best_index]
        for j in range(count):
            next_lines[j] = lines[permutation[j]]
        lines, next_lines = next_lines, lines
        row = chain.pair_hashes[base_image]
        for j in range(count):
            low_bits = Color(_hash_color(Color(colors[j] + row[j])) >> Color(1))
            colors[j] = Color(colors[j] & Color(1 << 31)) | low_bits
        if is_tied:
            _refine_colors(members, chain.pair_hashes, colors, weights)
    for word in range(len(out)):
        bits = np.uint64(0)
        for j in range(64 * word, min(count, 64 * word + 64)):
            bits |= np.uint64(is_member[lines[j]]) << np.uint64(j & 63)
        out[word] = bits


@compile_kernel
def find_covers(
    vectors: Array,
    divisor: float,
    flats: Array,
    chain: StabilizerChain,
    buffers: FlatBuffers,
    hashes: HashBuffers,
    out: Array,
    ends: Array,
) -> bool:
    """Write a representative of each flat that covers `flats[i]` to `out`, up to row `ends[i]`."""
    count, members, written_count = vectors.shape[1], buffers.indices[0], 0
    for i in range(len(flats)):
        _, _, size = _reduce_modulo_flat(vectors, divisor, flats[i], buffers, hashes)
        if size < 0:
            return False
        for representative in range(count):
            if hashes.representatives[representative] == representative and hashes.sums[0, representative]:
                cover_size = size
                for j in range(representative + 1):
                    if hashes.representatives[j] == representative:
                        members[cover_size] = j
                        cover_size += 1
                _write_representative(members[:cover_size], chain, buffers, out[written_count])
                written_count += 1
        ends[i] = written_count
    return True


@compile_kernel
def count_top_chains(
    vectors: Array,
    divisor: float,
    flats: Array,
    buffers: FlatBuffers,
    hashes: HashBuffers,
    stop_flag: Array,
    counts: Array,
) -> bool:
    """Count the chains Y < X < Z from `flats` Y, which have corank 3 and equal size.

    `counts[x, z]` receives those with |X| = x and |Z| = z, and `counts[x, 0]` the number of flats X.
    """
    count, weights, totals = vectors.shape[1], buffers.indices[1], buffers.indices[2]
    for flat in flats:
        if atomic_load(stop_flag.ctypes.data):
            break
        block, last_divisor, size = _reduce_modulo_flat(vectors, divisor, flat, buffers, hashes)
        if size < 0:
            return False
        for j in range(count):
            totals[j] = 0
        for j in range(count):
            totals[hashes.representatives[j]] += 1
        line_count = 0
        for j in range(count):
            if totals[j] and hashes.sums[0, j]:
                for k in range(3):
                    block[k, line_count] = block[k, j]
                weights[line_count] = totals[j]
                line_count += 1
            totals[j] = 0
        for line in range(line_count):
            if not floats.compute_slope_keys(block, line_count, line, last_divisor, hashes.keys):
                return False
            hashes.keys[line] = 1  # No slope has this key, so the line forms its own group.
            group_keys(hashes, line_count)
            representatives = hashes.representatives
            for j in range(line_count):
                totals[representatives[j]] += weights[j]
            totals[line] = 0
            cover_size = size + weights[line]
            row = counts[cover_size]
            row[0] += 1
            # Non-representative lines increment row[cover_size], which no chain uses.
            for j in range(line_count):
                row[cover_size + totals[j]] += 1
                totals[j] = 0
            row[cover_size] = 0
    return True

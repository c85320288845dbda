"""The VC dimension of a sparse 0/1 table, in memory proportional to its nonzero entries.

In a shattered set of k columns, each column has at least 2^(k−1) ones, and each two share 2^(k−2). Few
columns of a sparse table qualify, and the search runs only among those.
"""

import time
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from networks.shattering.dimension import ShatteredSet

_CACHE_BITS = 2 * 10**9


def find_sparse_shattered_set(table: csr_array, deadline: float) -> ShatteredSet:
    """Return a largest shattered set of columns of `table`, which stores only its ones."""
    best_columns, indices = list[int](), np.arange(table.shape[1])
    while True:
        size = len(best_columns) + 1
        table, indices = _reduce_table(table, indices, size)
        if len(indices) < size or table.shape[0] < 1 << size:
            return ShatteredSet(tuple(best_columns), len(best_columns))
        try:
            columns = _search_columns(table, size, deadline)
        except TimeoutError:
            max_row_size = int(np.diff(table.indptr).max())
            return ShatteredSet(
                tuple(best_columns),
                max(len(best_columns), min(table.shape[0].bit_length() - 1, max_row_size)),
            )
        if columns is None:
            return ShatteredSet(tuple(best_columns), len(best_columns))
        best_columns = sorted(indices[columns].tolist())


def _reduce_table(table: csr_array, indices: np.ndarray, size: int) -> tuple[csr_array, np.ndarray]:
    """Remove duplicate rows, and columns that are in no shattered set of `size`. Sort by decreasing ones."""
    while True:
        ones = np.bincount(table.indices, minlength=len(indices))
        order = np.argsort(-ones, kind="stable")
        order = order[np.minimum(ones, table.shape[0] - ones)[order] >= 1 << size - 1]
        is_final = len(order) >= 0.9 * len(indices)
        table, indices = table[:, order].sorted_indices(), indices[order]
        data, starts = (
            table.indices.tobytes(),
            (table.indptr.astype(np.int64) * table.indices.itemsize).tolist(),
        )
        table = table[
            list({data[starts[row] : starts[row + 1]]: row for row in range(table.shape[0])}.values())
        ]
        if is_final:
            return table, indices


def _search_columns(table: csr_array, size: int, deadline: float) -> list[int] | None:
    transposed_table, row_count = table.T.tocsr(), table.shape[0]

    @lru_cache(_CACHE_BITS // int(row_count))
    def get_mask(column: int) -> int:
        flags = np.zeros(row_count, bool)
        flags[
            transposed_table.indices[transposed_table.indptr[column] : transposed_table.indptr[column + 1]]
        ] = True
        return int.from_bytes(np.packbits(flags, bitorder="little"), "little")

    # Blocks of columns keep the matrix of shared ones small, and start with the likeliest columns.
    start = 0
    while start < table.shape[1]:
        stop = start + min(16 + start, 1 + 10**7 // table.shape[1] + 64)
        overlap_counts = (transposed_table[start:stop] @ table[:, :stop]).tocsr()
        overlap_counts.data[overlap_counts.data < 1 << max(0, size - 2)] = 0
        overlap_counts.eliminate_zeros()
        for offset in range(overlap_counts.shape[0]):
            column, overlapping_columns = (
                start + offset,
                overlap_counts.indices[overlap_counts.indptr[offset] : overlap_counts.indptr[offset + 1]],
            )
            candidates = [column, *sorted(overlapping_columns[overlapping_columns < column].tolist())]
            if len(candidates) >= size and (
                columns := _extend_shattered_set(
                    [(1 << row_count) - 1], candidates, size, get_mask, deadline, 1
                )
            ):
                return columns
        start = stop
    return None


def _extend_shattered_set(
    cells: list[int],
    candidates: list[int],
    size: int,
    get_mask: Callable[[int], int],
    deadline: float,
    first_choices: int | None = None,
) -> list[int] | None:
    """Return `size` of `candidates` that shatter every cell of rows, starting with one of `first_choices`."""
    if time.monotonic() > deadline:
        raise TimeoutError
    half, first_candidate = 1 << size - 1, candidates[0]
    for cell in sorted(cells, key=int.bit_count):
        max_ones = cell.bit_count() - half
        candidates = [c for c in candidates if half <= (cell & get_mask(c)).bit_count() <= max_ones]
        if len(candidates) < size or (first_choices and candidates[0] != first_candidate):
            return None
    if size == 1:
        return candidates[:1]
    for position, column in enumerate(candidates[: first_choices or len(candidates) - size + 1], 1):
        mask = get_mask(column)
        parts = [part for cell in cells for part in (cell & mask, cell & ~mask)]
        if columns := _extend_shattered_set(parts, candidates[position:], size - 1, get_mask, deadline):
            return [column, *columns]
    return None

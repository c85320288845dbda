"""The VC dimension and growth function of a finite class, given as a hypotheses-by-points table."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import comb, prod

import numpy as np
lazy from scipy.sparse import csr_array

from networks.errors import NetworkError
from networks.shattering.counting import validate_max_seconds
from networks.shattering.dimension import ShatteredSet
from networks.shattering.patterns import BEST, BOUND, COLUMN, search_columns
from networks.validation import MatrixLike, to_float_matrix, validate_integer
lazy from networks.jit import compile_kernel
lazy from networks.shattering.sparse_tables import find_sparse_shattered_set

MAX_INTERPRETED_STEPS = 500_000
STEPS_BETWEEN_CHECKS = 20_000_000
MAX_SEARCH_CELLS = 200_000_000
MIN_SPARSE_CELLS = 250_000
MAX_DENSITY = 0.05

_NOT_BINARY_MESSAGE = "table must hold 0 and 1, or -1 and 1, or booleans"


@dataclass(frozen=True)
class TableGrowth:
    """The result of `table_growth`.

    Attributes
    ----------
    value : int
        The number of distinct rows of the table restricted to `indices`.
    upper : int
        A proved upper bound on the growth function.
    indices : tuple of int
        The zero-based indices of the columns that attain `value`.

    Examples
    --------
    >>> import networks
    >>> growth = networks.table_growth([[0, 0, 0], [0, 0, 1], [0, 1, 1]], 2)
    >>> growth.value, growth.exact, growth.indices
    (3, True, (1, 2))
    """

    value: int
    upper: int
    indices: tuple[int, ...]

    @property
    def exact(self) -> bool:
        """Whether `value` equals `upper`."""
        return self.value == self.upper


@cache
def _get_compiled_search() -> Callable[..., bool]:
    kernel: Callable[..., bool] = compile_kernel(search_columns)
    return kernel


class _ReducedTable:
    """A table without duplicate rows, and without constant, duplicate or complementary columns."""

    def __init__(self, table: MatrixLike) -> None:
        matrix = to_float_matrix(table, "table")
        if not len(matrix):
            raise NetworkError("table has no rows, but a class needs at least one hypothesis")
        if not (np.isin(matrix, (0, 1)).all() or np.isin(matrix, (-1, 1)).all()):
            raise NetworkError(_NOT_BINARY_MESSAGE)
        unique_rows = np.array(list({row.tobytes(): row for row in matrix > 0}.values()))
        self.row_count, self.width = unique_rows.shape
        columns = (unique_rows != unique_rows[0]).T  # Complementary columns become equal.
        index_by_column = {
            column.tobytes(): i for i, column in reversed(list(enumerate(columns))) if column.any()
        }
        imbalance = np.abs(2 * columns.sum(axis=1) - self.row_count)
        self.indices = sorted(index_by_column.values(), key=lambda i: (imbalance[i], i))
        self.columns = np.vstack([columns[self.indices], np.zeros(self.row_count, bool)]).astype(np.uint8)
        self.python_budget = 0 if _get_compiled_search.cache_info().currsize else MAX_INTERPRETED_STEPS

    def maximize_patterns(
        self, size: int, baseline: int, target: int, deadline: float
    ) -> tuple[int, list[int], bool]:
        """Return the best pattern count, its columns if it exceeds `baseline`, and whether it is final."""
        count = len(self.indices)
        if size * (self.row_count + 3 * count) > MAX_SEARCH_CELLS:
            raise NetworkError(f"table is too large to search for {size:,} columns: use a smaller table")
        cells = np.zeros((size + 1, self.row_count // 2, 2), np.int64)
        candidates = np.zeros((size + 1, count + 1, 3), np.int64)
        counts, witness = np.zeros((size + 1, 3), np.int64), np.zeros(size, np.int64)
        cells[0, 0], counts[0] = (0, self.row_count), (1, count + 1, 0)
        candidates[0, :, COLUMN] = [count, *range(count)]
        candidates[0, 0, BOUND] = min(self.row_count, 1 << size)
        state, order = np.array([0, baseline]), np.arange(self.row_count, dtype=np.uint32)
        arguments = self.columns, order, cells, candidates, counts, witness, state, target
        is_finished = False
        while not is_finished:
            if self.python_budget > self.columns.size:
                self.python_budget -= (steps := max(5000, self.columns.size))
                is_finished = search_columns(*arguments, steps)
            else:
                is_finished = _get_compiled_search()(*arguments, STEPS_BETWEEN_CHECKS)
            if time.monotonic() > deadline:
                break
        best_count = int(state[BEST])
        return best_count, [self.indices[i] for i in witness] if best_count > baseline else [], is_finished

    def find_shattered_set(self, max_size: int, deadline: float) -> ShatteredSet:
        """Return a largest shattered set of at most `max_size` columns."""
        upper = min(self.row_count.bit_length() - 1, len(self.indices))
        best_columns: list[int] = []
        while (size := len(best_columns) + 1) <= min(max_size, upper):
            _, columns, is_finished = self.maximize_patterns(size, (1 << size) - 1, 1 << size, deadline)
            if not columns:
                upper = len(best_columns) if is_finished else upper
                break
            best_columns = columns
        return ShatteredSet(tuple(sorted(best_columns)), upper)


def _to_sparse_table(table: MatrixLike) -> csr_array | None:
    """Return a large 0/1 table that is mostly zeros as a sparse matrix, and None for any other."""
    is_array = type(table) is np.ndarray and table.dtype.kind in "biuf"
    if not (is_array or hasattr(table, "tocsr")) or len(shape := getattr(table, "shape", ())) != 2:
        return None
    if prod(shape) < MIN_SPARSE_CELLS or (
        is_array and np.count_nonzero(np.asarray(table)) > MAX_DENSITY * prod(shape)
    ):
        return None
    matrix = csr_array(table, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if matrix.nnz > MAX_DENSITY * prod(shape):
        return None
    if (matrix.data != 1).any():
        raise NetworkError(_NOT_BINARY_MESSAGE)
    return matrix.astype(np.int32)


def table_vc_dimension(table: MatrixLike, *, max_seconds: float | None = 60) -> ShatteredSet:
    """Compute the VC dimension of a finite hypothesis class.

    Parameters
    ----------
    table : array_like of shape (n_hypotheses, n_points)
        The label that each hypothesis gives each point: 0 and 1, -1 and 1, or booleans. It may be a scipy
        sparse matrix, which is not converted to a dense one if it is large and at most 5% ones.
    max_seconds : float or None, default 60
        The timeout of the search, which takes exponential time in the worst case. None disables it.

    Returns
    -------
    ShatteredSet
        A largest shattered set of columns. After a timeout, the largest found and a proved upper bound.

    Raises
    ------
    NetworkError
        If `table` is empty or not binary.

    Examples
    --------
    >>> import networks
    >>> thresholds = [[x >= t for x in range(5)] for t in range(6)]
    >>> networks.table_vc_dimension(thresholds).value
    1
    """
    deadline = time.monotonic() + float(validate_max_seconds(max_seconds))
    if (sparse_table := _to_sparse_table(table)) is not None:
        return find_sparse_shattered_set(sparse_table, deadline)
    reduced_table = _ReducedTable(table)
    return reduced_table.find_shattered_set(reduced_table.width, deadline)


def table_growth(table: MatrixLike, samples: int, *, max_seconds: float | None = 60) -> TableGrowth:
    """Compute the growth function of a finite hypothesis class at one sample size.

    Parameters
    ----------
    table : array_like of shape (n_hypotheses, n_points)
        The label that each hypothesis gives each point: 0 and 1, -1 and 1, or booleans.
    samples : int
        The sample size, which is the number of columns to select.
    max_seconds : float or None, default 60
        The timeout of the search, which takes exponential time in the worst case. None disables it.

    Returns
    -------
    TableGrowth
        The maximum number of distinct rows on `samples` columns. After a timeout, proved bounds on it.

    Raises
    ------
    NetworkError
        If `table` is empty or not binary, or `samples` is not a non-negative integer.

    Examples
    --------
    >>> import networks
    >>> thresholds = [[x >= t for x in range(5)] for t in range(6)]
    >>> networks.table_growth(thresholds, 3).value
    4
    """
    start_time, seconds = time.monotonic(), float(validate_max_seconds(max_seconds))
    reduced_table = _ReducedTable(table)
    size = min(validate_integer(samples, "samples"), reduced_table.width)
    if size >= len(reduced_table.indices):
        value, upper, columns = reduced_table.row_count, reduced_table.row_count, reduced_table.indices
    else:
        shattered_columns = reduced_table.find_shattered_set(size, start_time + seconds / 2)
        value, columns = 1 << shattered_columns.value, list(shattered_columns.indices)
        sauer_bound = sum(comb(size, i) for i in range(shattered_columns.upper + 1))
        upper = min(reduced_table.row_count, sauer_bound)
        if value < upper:
            value, best_columns, is_finished = reduced_table.maximize_patterns(
                size, value, upper, start_time + seconds
            )
            upper, columns = value if is_finished else upper, best_columns or columns
    padding = sorted(set(range(reduced_table.width)) - set(columns))[: size - len(columns)]
    return TableGrowth(value, upper, tuple(sorted(columns + padding)))

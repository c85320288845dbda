"""Branch and bound over supports of increasing size. It provides the lower bound in "proved minimal"."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np
lazy from scipy.linalg.lapack import dpotrf

from networks.structuring.bounds import compute_shifted_gram, find_essential_columns, is_infeasible_under_cap
from networks.structuring.exact import ExactColumns
from networks.structuring.problem import Fit, StructuringProblem
from networks.validation import Floats

# Work is counted instead of timed, so results are machine-independent. A unit is under a microsecond.
WORK_PER_EFFORT = 1_000_000
NODE_WORK = 35
MAX_GRAM_COLUMNS = 4000


class _WorkLimitExceeded(Exception):
    pass


def _eliminate_pivot(gram: Floats, index: int) -> Floats:
    """Perform one Cholesky step at `index`, and return the Schur complement of the later vectors."""
    row = gram[index, index + 1 :] / np.sqrt(gram[index, index])
    remainder: Floats = gram[index + 1 :, index + 1 :] - row[:, None] * row
    return remainder


def _count_infeasible_suffix(gram: Floats) -> int:
    """Return the length of the longest suffix of columns that is infeasible, with all its subsets."""
    factor, lapack_status = dpotrf(gram[::-1, ::-1], clean=False)
    pivots = factor.diagonal()[: lapack_status - 1 if lapack_status else None]
    return max(int(np.count_nonzero(pivots > 0)) - 1, 0)  # some LAPACK builds do not report a NaN pivot


class ExhaustiveSearch:
    """Increases `at_least`, a proved lower bound on the support size, until it is attained."""

    def __init__(self, problem: StructuringProblem) -> None:
        self.problem = problem
        self.at_least = len(problem.protected)
        self._forced = list(problem.protected)
        self._free = [j for j in problem.candidates if j not in problem.protected]
        self._size = self.at_least  # the next size to try; exceeds at_least after an undecided support
        self._remaining_work = 0.0

    @cached_property
    def _exact_columns(self) -> ExactColumns:
        return ExactColumns(self.problem.features, self.problem.target)

    def _consume_work(self, work: float) -> None:
        if work > self._remaining_work:
            raise _WorkLimitExceeded
        self._remaining_work -= work

    def _consume_exact_work(self, count: int) -> None:
        self._consume_work(60 + len(self.problem.target) * count * (0.25 + count / 100) + count**4 / 40)

    def force_essential_columns(self, effort: float) -> None:
        """Fix the columns that every feasible support contains, to reduce the search space."""
        problem, self._remaining_work = self.problem, effort * WORK_PER_EFFORT
        independent_columns, replaceable_columns = problem.candidates, set[int]()
        if len(independent_columns) > problem.rank:
            if problem.rank == len(problem.target) or len(independent_columns) > 2 * problem.rank:
                return
            try:
                self._consume_exact_work(len(independent_columns))
            except _WorkLimitExceeded:
                return
            independent_columns, replaceable_columns = self._exact_columns.find_dependencies(
                independent_columns
            )
        essential_columns = set(find_essential_columns(problem, independent_columns)) - replaceable_columns
        self._forced += [j for j in self._free if j in essential_columns]
        self._free = [j for j in self._free if j not in essential_columns]
        self.at_least = max(self.at_least, len(self._forced))
        self._size = max(self._size, self.at_least)

    def search(self, size_limit: int, effort: float, ranking: Sequence[int] = ()) -> Fit | None:
        """Search for a feasible fit with fewer than `size_limit` weights, in the order of `ranking`."""
        self._remaining_work = effort * WORK_PER_EFFORT
        rank_by_column = {j: position for position, j in enumerate(ranking)}
        self._free.sort(key=lambda j: rank_by_column.get(j, len(rank_by_column)))
        if self._size >= size_limit:
            return None
        try:
            gram = self._build_root_gram()
            while self._size < size_limit and self._size <= len(self._forced) + len(self._free):
                # An incomplete pass over a size proves nothing, so it is useful only at size_limit - 1.
                is_last_size = self._size == size_limit - 1
                if not is_last_size and self._estimate_min_work(gram is not None) > self._remaining_work:
                    break
                is_proved = self.at_least == self._size
                for selected_columns in self._iter_candidates(gram, self._size - len(self._forced)):
                    outcome = self._test_support(self._forced + selected_columns, prove=is_proved)
                    if isinstance(outcome, Fit):
                        return outcome
                    is_proved = outcome
                self._size += 1
                self.at_least += is_proved
        except _WorkLimitExceeded:
            pass
        return None

    def _estimate_min_work(self, has_gram: bool) -> int:
        """Estimate the minimum work for the next size. At most `rank` columns are pruned at once."""
        count = self._size - len(self._forced)
        if not has_gram:
            return NODE_WORK * comb(len(self._free), count)
        return NODE_WORK * comb(max(len(self._free) - self.problem.rank, 0), max(count - 2, 0))

    def _test_support(self, support: list[int], prove: bool) -> Fit | bool:
        """Return a feasible fit on `support`, or else whether `support` is proved infeasible."""
        problem = self.problem
        self._consume_work(60 + problem.rank * len(support) ** 2 / 1000)
        fit = problem.fit_uncapped_weights(support)
        if problem.cap is not None and problem.is_feasible(fit):
            self._consume_work(300 + 60 * len(support))
            fit = problem.fit(support)
            if not problem.is_feasible(fit):
                return prove and is_infeasible_under_cap(problem, fit)
        if problem.is_feasible(fit):
            return fit
        if not prove:
            return False
        self._consume_exact_work(len(support) + 1)
        return self._exact_columns.compute_squared_distance(support) > Fraction(problem.radius) ** 2

    def _is_redundant(self, support: list[int]) -> bool:
        """Return whether the last column of `support` is in the span of the others."""
        if self.problem.cap is not None:
            return False
        self._consume_exact_work(len(support))
        return self._exact_columns.compute_rank(support) == self._exact_columns.compute_rank(support[:-1])

    def _build_root_gram(self) -> Floats | None:
        """Return the shifted Gram matrix after eliminating the forced columns, or None if that fails."""
        count = len(self._forced) + len(self._free)
        if count > MAX_GRAM_COLUMNS or not self._free:
            return None
        gram = compute_shifted_gram(self.problem, self._forced + self._free)
        for forced_count in range(1, len(self._forced) + 1):
            self._consume_work(10 + gram.size / 1000)
            if gram[0, 0] > 0:
                gram = _eliminate_pivot(gram, 0)
            elif self._is_redundant(self._forced[:forced_count]):
                gram = gram[1:, 1:]
            else:
                return None
        return gram

    def _iter_candidates(self, root: Floats | None, count: int) -> Iterator[list[int]]:
        """Yield the sets of `count` free columns that are neither excluded in floats nor redundant."""
        if root is None:
            yield from map(list, combinations(self._free, count))
            return
        stack: list[tuple[list[int], Floats, int]] = [([], root, -1)]
        while stack:
            selected_columns, gram, pivot = stack.pop()
            indices = self._free[len(self._free) - len(gram) + pivot + 2 :]
            needed_count = count - len(selected_columns)
            self._consume_work(NODE_WORK + len(indices) ** 2 / 200)
            if pivot >= 0:
                if not gram[pivot, pivot] > 0:
                    if not self._is_redundant(self._forced + selected_columns):
                        yield from (
                            [*selected_columns, *suffix] for suffix in combinations(indices, needed_count)
                        )
                    continue
                gram = _eliminate_pivot(gram, pivot)
            if needed_count <= 2:
                for suffix in _iter_final_candidates(gram, needed_count):
                    yield selected_columns + [indices[i] for i in suffix]
            else:
                self._consume_work(min(len(indices), self.problem.rank) ** 3 / 30_000)
                first_indices = range(len(indices) - max(needed_count - 1, _count_infeasible_suffix(gram)))
                stack += [([*selected_columns, indices[i]], gram, i) for i in reversed(first_indices)]


def _iter_final_candidates(gram: Floats, needed_count: int) -> Iterator[Sequence[int]]:
    """Vectorize the last Cholesky steps over all sets of up to two columns, target first."""
    count = len(gram) - 1
    if not gram[-1, -1] > 0:
        yield from combinations(range(count), needed_count)
    elif needed_count:
        row = gram[-1, :-1] / np.sqrt(gram[-1, -1])
        remainder = gram[:-1, :-1] - row[:, None] * row
        pivots = np.fmax(remainder.diagonal(), 0)
        if needed_count == 1:
            yield from np.argwhere(pivots == 0).tolist()
            return
        roots = np.sqrt(pivots)
        is_failed = ~(np.abs(remainder, out=remainder) < roots[:, None] * roots)
        is_failed.flat[:: count + 1] = False
        if is_failed.any():
            for first_index in np.flatnonzero(is_failed.any(axis=1)).tolist():
                yield from (
                    (first_index, first_index + 1 + k)
                    for k in np.flatnonzero(is_failed[first_index, first_index + 1 :]).tolist()
                )

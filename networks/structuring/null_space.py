"""The minimum-norm solution (Holden, eq 6.28) and his search of the solution space (6.6.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg import qr, solve_triangular

from networks.errors import NetworkError
from networks.structuring.problem import Fit, StructuringProblem, compute_norm, compute_pivoted_qr
from networks.validation import Floats

MAX_WEIGHTS = 1000


@dataclass(frozen=True, eq=False)
class NullSpaceSolution:
    """One of the sets T that Holden's null-space algorithm stores, with its weights.

    Examples
    --------
    >>> from networks import Polynomial, null_space_solutions
    >>> solution = null_space_solutions([-1, 1], [1, 1], Polynomial(2))[0]
    >>> solution.zeroed, solution.semi_optimum, solution.nonzero
    ((0,), True, 1)
    """

    #: Indices of the weights that were constrained to zero. Other weights may be zero too.
    zeroed: tuple[int, ...]
    #: Whether `zeroed` has W − rank elements.
    semi_optimum: bool
    #: None if the first weight cannot be zero, contrary to equation 6.50: the ★ of table 6.1.
    weights: Floats | None

    @property
    def nonzero(self) -> int | None:
        """The number of nonzero weights, or None if `weights` is None."""
        return None if self.weights is None else int(np.count_nonzero(self.weights))


def _drop_rounding_noise(problem: StructuringProblem, fit: Fit) -> Fit:
    """Remove from `fit` the weights that are nonzero only because of rounding."""
    magnitudes = np.abs(fit.weights)
    for threshold in (1e-7, 1e-9, 1e-11, 1e-13):
        is_retained = (magnitudes > threshold) | np.isin(fit.support, problem.protected)
        support = np.array(fit.support, dtype=int)[is_retained].tolist()
        if is_retained.all():
            break
        if problem.is_feasible(cleaned_fit := _solve_minimum_norm(problem, support)):
            return _drop_rounding_noise(problem, cleaned_fit)
    return fit


def _solve_minimum_norm(problem: StructuringProblem, support: Sequence[int]) -> Fit:
    columns, scales = problem.reduced_columns[:, support], problem.scales[list(support)]
    weights = np.zeros(len(support))
    if columns.any():
        rows, target, _, rank = compute_pivoted_qr(columns, problem.reduced_target)
        # Minimize the norm of the unscaled weights. Row sorting and pivoting keep QR accurate.
        order, scales = np.argsort(-scales, kind="stable"), scales / scales.max()
        Q, R, pivots = qr((rows[:rank] * scales).T[order], mode="economic", pivoting=True)
        if R.diagonal().all():
            weights[order] = Q @ solve_triangular(R, target[pivots], trans="T") * scales[order]
    return Fit(list(support), weights, compute_norm(columns @ weights - problem.reduced_target))


def fit_minimum_norm(problem: StructuringProblem, support: Sequence[int]) -> Fit:
    """Return the least-squares weights of minimum Euclidean norm on `support`."""
    fit = _solve_minimum_norm(problem, support)
    if not fit.distance <= max(problem.radius * 100, 1e-8):
        raise NetworkError(
            "the features' scales are too uneven for a minimum-norm solution in floats: "
            "rescale the inputs, or use the default method"
        )
    return _drop_rounding_noise(problem, fit)


def iter_zeroed_sets(problem: StructuringProblem) -> Iterator[tuple[list[int], Fit | None]]:
    """Yield Holden's sets T in his order, each with the minimum-norm weights that are zero on it.

    His equations 6.49 are consistent if and only if the remaining columns attain the least-squares outputs.
    That is tested directly, because the accuracy of a computed null space is limited by the conditioning of
    P.
    """
    weight_count = len(problem.scales)
    if weight_count > MAX_WEIGHTS:
        raise NetworkError(
            f"the null-space algorithm takes at most {MAX_WEIGHTS:,} weights, not {weight_count:,}: "
            "use the default method"
        )
    available_columns = [j for j in range(weight_count) if j not in problem.protected]
    while available_columns:
        zeroed_columns: list[int] = []
        retained_columns, witness = list(range(weight_count)), problem.full_fit
        for j in available_columns:
            if zeroed_columns and len(zeroed_columns) >= weight_count - problem.rank:
                break
            other_columns = [i for i in retained_columns if i != j]
            if (fit := problem.solve(other_columns) if j in witness.support else witness) is not None:
                zeroed_columns.append(j)
                retained_columns, witness = other_columns, fit
            elif not zeroed_columns:
                break
        yield (
            (zeroed_columns, fit_minimum_norm(problem, retained_columns))
            if zeroed_columns
            else (available_columns[:1], None)
        )
        available_columns = (
            [j for j in available_columns if j not in zeroed_columns]
            if zeroed_columns
            else available_columns[1:]
        )


def fit_null_space(problem: StructuringProblem) -> Fit:
    """Return the sparsest fit that Holden's algorithm finds."""
    fits = [fit for _, fit in iter_zeroed_sets(problem) if fit is not None]
    return min(fits, key=len) if fits else fit_minimum_norm(problem, range(len(problem.scales)))

"""The default method: heuristics decrease the upper bound, and exhaustive search increases the lower."""

from networks.structuring.exhaustive import ExhaustiveSearch
from networks.structuring.heuristics import (
    fit_unpruned_support,
    iter_improvements,
    prune_fit,
    rank_by_importance,
)
from networks.structuring.problem import Fit, StructuringProblem

# Sufficient for all sets of three among a hundred columns.
INITIAL_EFFORT = 0.008


def find_minimum_support(problem: StructuringProblem, effort: float) -> tuple[Fit, int]:
    """Return the sparsest fit found, and a proved lower bound on the size of any feasible support."""
    searcher = ExhaustiveSearch(problem)
    if len(problem.candidates) <= 500 and (
        (fit := searcher.search(len(problem.protected) + 4, min(effort, INITIAL_EFFORT))) is not None
    ):
        return fit, searcher.at_least
    if len(problem.candidates) == problem.rank:
        searcher.force_essential_columns(effort)
    for best_fit in iter_improvements(problem, fit_unpruned_support(problem)):
        if len(best_fit) <= searcher.at_least:
            return best_fit, searcher.at_least
    if len(problem.candidates) > problem.rank and len(best_fit) > 4:
        searcher.force_essential_columns(effort)
    fit = searcher.search(
        len(best_fit), effort, rank_by_importance(problem, best_fit) + _rank_unused_columns(problem, best_fit)
    )
    return best_fit if fit is None else prune_fit(problem, fit), searcher.at_least


def _rank_unused_columns(problem: StructuringProblem, best: Fit) -> list[int]:
    return [j for j in rank_by_importance(problem, problem.full_fit) if j not in best.support]


def compute_lower_bound(problem: StructuringProblem, fit: Fit, effort: float) -> int:
    """Return the lower bound on the support size that a short search proves, given a feasible `fit`."""
    searcher = ExhaustiveSearch(problem)
    searcher.force_essential_columns(effort / 20)
    searcher.search(len(fit), effort / 20)
    return searcher.at_least

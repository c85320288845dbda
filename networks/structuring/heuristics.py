"""Heuristics that find a small support where exhaustive search is too expensive. They prove no bound."""

from collections.abc import Iterator, Sequence

import numpy as np
lazy from scipy.linalg import qr, solve_triangular
lazy from scipy.linalg.blas import dger

from networks.errors import NetworkError
from networks.structuring.problem import (
    EPS,
    Fit,
    StructuringProblem,
    compute_norm,
    compute_pivoted_qr,
    compute_squared_norms,
)
from networks.validation import Floats

# A component of a unit column with a smaller norm is dominated by rounding error.
MIN_NORM = 1e-13


def _compute_removal_directions(problem: StructuringProblem, support: list[int]) -> tuple[Floats, Floats]:
    """Return an orthonormal basis of the span, and per column the unit normal to the other columns."""
    Q, R = qr(problem.reduced_columns[:, support], mode="economic", check_finite=False)
    tiny_pivots = np.flatnonzero(np.abs(R.diagonal()) < EPS)
    R[tiny_pivots, tiny_pivots] = EPS
    directions = solve_triangular(R, Q.T, check_finite=False)
    return Q, directions / np.sqrt(compute_squared_norms(directions.T))[:, None]


def rank_by_importance(problem: StructuringProblem, fit: Fit) -> list[int]:
    """Return the unprotected columns of `fit`, by decreasing increase of the error on removal."""
    if 0 < len(fit) <= problem.rank:
        losses = np.abs(_compute_removal_directions(problem, fit.support)[1] @ problem.reduced_target)
    else:
        losses = np.abs(fit.weights)
    ranked_columns = [fit.support[i] for i in np.argsort(-losses, kind="stable")]
    return [j for j in ranked_columns if j not in problem.protected]


def fit_shortest_prefix(problem: StructuringProblem, ranking: Sequence[int]) -> Fit | None:
    """Return a feasible fit on the protected columns and the shortest prefix of `ranking`."""
    order = problem.prepend_protected_columns(ranking)
    best_fit, low = problem.solve(order), len(problem.protected)
    while best_fit is not None and low < len(best_fit):
        # Try removing one column first: a pruned support rarely has more than one to spare.
        middle = len(best_fit) - 1 if len(best_fit) == len(order) else (low + len(best_fit)) // 2
        if (fit := problem.solve(order[:middle])) is None:
            low = middle + 1
        else:
            best_fit = fit
    return best_fit


def prune_fit(problem: StructuringProblem, fit: Fit) -> Fit:
    """Reduce the support of `fit` by backward elimination."""
    while ranking := rank_by_importance(problem, fit):
        # Remove in batches: zero weights first, then the least important columns of a large support.
        zero_columns = {j for j, weight in zip(fit.support, fit.weights, strict=True) if abs(weight) < 1e-9}
        batches = [len(ranking) // divisor for divisor in (8, 32, 128) if len(ranking) > max(64, 2 * divisor)]
        removal_sets = [zero_columns, *(set(ranking[-count:]) for count in batches)]
        removal_sets += [{j} for j in ranking[::-1][: 1 if problem.cap is None else 12]]
        for removed_columns in removal_sets:
            retained_columns = problem.prepend_protected_columns(
                [j for j in ranking if j not in removed_columns]
            )
            if (
                len(retained_columns) < len(fit)
                and (smaller_fit := problem.solve(retained_columns)) is not None
            ):
                fit = smaller_fit
                break
        else:
            break
    return fit


def rank_by_forward_selection(
    problem: StructuringProblem, columns: Floats, target: Floats, max_size: int
) -> list[int]:
    """Rank by forward selection: each step adds the column that most reduces the refitted error."""
    indices = problem.prepend_protected_columns(problem.candidates)
    projected_columns, residual = np.asfortranarray(columns[:, indices]), target.copy()
    projected_columns /= np.maximum(np.sqrt(compute_squared_norms(projected_columns)), MIN_NORM)
    selected_indices: list[int] = []
    while len(selected_indices) < max_size:
        norms = np.sqrt(compute_squared_norms(projected_columns))
        if len(selected_indices) < len(problem.protected):
            best_index = len(selected_indices)
        else:
            gains = np.abs(residual @ projected_columns) / np.maximum(norms, MIN_NORM) * (norms > MIN_NORM)
            best_index = int((gains >= gains.max() * (1 - 1e-9)).argmax())
            if gains[best_index] < MIN_NORM:
                break
        selected_indices.append(indices[best_index])
        if norms[best_index] > MIN_NORM:
            direction = projected_columns[:, best_index] / norms[best_index]
            residual -= direction * (direction @ residual)
            projected_columns = dger(
                -1, direction, direction @ projected_columns, a=projected_columns, overwrite_a=True
            )
        projected_columns[:, best_index] = 0
    return selected_indices


def rank_by_relevance(problem: StructuringProblem, steps: int) -> list[int]:
    """Rank by the weight variances of sparse Bayesian learning, fitted with MacKay's update.

    Unlike matching pursuit and the lasso, it is robust to nearly collinear columns, such as monomials.
    """
    indices = np.array(problem.candidates)
    columns, target = (
        problem.reduced_columns[: problem.rank, indices],
        problem.reduced_target[: problem.rank],
    )
    noise = max(problem.radius / np.sqrt(len(target)), 1e-10) * np.eye(len(target))
    is_protected, prior_scales = np.isin(indices, problem.protected), np.ones(len(indices))
    for _ in range(steps):
        is_active = prior_scales > 1e-12
        root = qr(
            np.vstack([(columns[:, is_active] * prior_scales[is_active]).T, noise]),
            mode="r",
            check_finite=False,
        )[0]
        whitened_system = solve_triangular(
            root[: len(target)],
            np.column_stack([columns[:, is_active], target]),
            trans="T",
            check_finite=False,
        )
        prior_scales[is_active] *= np.abs(whitened_system[:, -1] @ whitened_system[:, :-1]) / np.sqrt(
            compute_squared_norms(whitened_system[:, :-1])
        )
        prior_scales[is_protected] = 1e3
    ranking: list[int] = indices[np.argsort(-prior_scales, kind="stable")].tolist()
    return ranking


def exchange_columns(problem: StructuringProblem, fit: Fit) -> Fit | None:
    """Search for a fit with one weight fewer: drop a column, then swap columns while the error falls."""
    candidates = np.array(problem.candidates)
    columns, target, protected_count = (
        problem.reduced_columns[:, candidates],
        problem.reduced_target,
        len(problem.protected),
    )
    ranking = rank_by_importance(problem, fit)
    for dropped_column in ranking[::-1][:4] if 1 < len(ranking) <= problem.rank - protected_count else []:
        support, error = (
            problem.prepend_protected_columns([j for j in ranking if j != dropped_column]),
            np.inf,
        )
        for _ in range(min(2 * len(support), 30)):
            Q, directions = _compute_removal_directions(problem, support)
            residual, orthogonal_parts = target - Q @ (target @ Q), columns - Q @ (Q.T @ columns)
            if (
                compute_norm(residual) <= problem.radius
                and (smaller_fit := problem.solve(support)) is not None
            ):
                return smaller_fit
            if not residual @ residual < error * (1 - 1e-6):
                break
            error = compute_norm(residual) ** 2
            losses, overlaps = (
                directions[protected_count:] @ target[:, None],
                directions[protected_count:] @ columns,
            )
            denominators = compute_squared_norms(orthogonal_parts) + overlaps**2 + MIN_NORM**2
            changes = losses**2 - (residual @ orthogonal_parts + losses * overlaps) ** 2 / denominators
            changes[:, np.isin(candidates, support)] = np.inf
            if not changes.min() < 0:
                break
            leaving_index, entering_index = np.unravel_index(changes.argmin(), changes.shape)
            support[protected_count + leaving_index] = int(candidates[entering_index])
    return None


def _grow_capped_support(problem: StructuringProblem, start: Sequence[int], max_size: int) -> Fit | None:
    """Add the columns most correlated with the residual, until the capped fit is feasible."""
    assert problem.caps is not None
    fit = problem.fit(problem.prepend_protected_columns(start))
    while not problem.is_feasible(fit):
        other_columns = [j for j in problem.candidates if j not in fit.support]
        if not other_columns or len(fit) >= max_size:
            return None
        residual = problem.reduced_target - problem.reduced_columns[:, fit.support] @ fit.weights
        correlations = np.abs(residual @ problem.reduced_columns[:, other_columns])
        steps = np.minimum(correlations, problem.caps[other_columns])
        best_indices = np.argsort(steps * (steps - 2 * correlations), kind="stable")[: 1 + len(fit) // 16]
        fit = problem.fit([*fit.support, *(other_columns[i] for i in best_indices)])
    return fit


def fit_unpruned_support(problem: StructuringProblem) -> Fit:
    """Return a feasible fit. Without a cap, it has the protected columns and at most `rank` others."""
    if problem.cap is not None:
        fit = problem.fit(problem.prepend_protected_columns(problem.candidates))
        if not problem.is_feasible(fit):
            excess = (fit.distance * problem.y_scale) ** 2
            raise NetworkError(
                f"no weights within ±{problem.cap:g} were found that attain the least-squares error: "
                f"the best add {excess:.4g} to it, so increase cap or set budget above that"
            )
        return fit
    if not problem.protected:
        return problem.full_fit
    # Pivoting prefers large norms, so the protected columns replace as many others as possible.
    norms = np.where(np.isin(np.arange(len(problem.scales)), problem.protected), 1e6, 1)
    pivots = compute_pivoted_qr(problem.reduced_columns * norms, problem.reduced_target)[2][: problem.rank]
    support = problem.prepend_protected_columns(problem.full_fit.support)
    return problem.solve(problem.prepend_protected_columns(pivots.tolist())) or problem.fit_uncapped_weights(
        support
    )


def _iter_rankings(problem: StructuringProblem, max_size: int) -> Iterator[list[int]]:
    columns, target = problem.reduced_columns[: problem.rank], problem.reduced_target[: problem.rank]
    yield rank_by_forward_selection(problem, columns, target, max_size)
    if problem.rank == len(problem.candidates) > 200:
        return  # the other rankings select among exact solutions, and here the solution is unique
    # Orthonormalizing the rows preserves the exact solutions and reduces the coherence of the columns.
    Q, R = qr(columns.T, mode="economic", check_finite=False)
    yield rank_by_forward_selection(problem, Q.T, solve_triangular(R, target, trans="T"), max_size)
    if problem.rank**2 * len(problem.candidates) < 1e9:
        yield rank_by_relevance(problem, 40)[:max_size]


def iter_improvements(problem: StructuringProblem, best: Fit) -> Iterator[Fit]:
    """Yield fits of decreasing size, from the cheapest heuristic to the most expensive."""
    best = prune_fit(problem, best)
    yield best
    for ranking in _iter_rankings(problem, min(2 * len(best) + 8, problem.rank + len(problem.protected))):
        fit = fit_shortest_prefix(problem, ranking)
        if fit is None and problem.cap is not None:
            fit = _grow_capped_support(problem, ranking[:2], 2 * len(best))
        if fit is not None and len(fit := prune_fit(problem, fit)) < len(best):
            yield (best := fit)
    while (fit := exchange_columns(problem, best)) is not None:
        yield (best := prune_fit(problem, fit))

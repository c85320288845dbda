"""The public self-structuring functions."""

from collections.abc import Iterable
from numbers import Integral
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from networks.bases import Basis, Linear, Polynomial
from networks.bases.base import validate_basis
from networks.errors import NetworkError
from networks.structuring.lms import TanhLMS, fit_tanh_lms
from networks.structuring.minimum_support import compute_lower_bound, find_minimum_support
from networks.structuring.null_space import (
    NullSpaceSolution,
    fit_minimum_norm,
    fit_null_space,
    iter_zeroed_sets,
)
from networks.structuring.problem import StructuringProblem, compute_pivoted_qr, normalize_columns
from networks.structuring.result import StructuredNet
from networks.validation import (
    Floats,
    MatrixLike,
    NumberLike,
    to_float_matrix,
    to_real_targets,
    to_sequence,
    validate_absolute_quantity,
    validate_choice,
)

type StructuringMethod = Literal["smallest", "null-space", "minimum-norm", "tanh-lms"]
type WeightSelector = Iterable[int | str] | int | str | None
MAX_WEIGHTS = 20_000
MAX_CELLS = 50_000_000
TOLERANCE = 1e-11
SINGLE_PRECISION_TOLERANCE = 2e-6


def self_structure(
    X: MatrixLike,
    y: ArrayLike,
    basis: Basis | None = None,
    *,
    method: StructuringMethod | TanhLMS = "smallest",
    budget: NumberLike = 0,
    cap: NumberLike | None = None,
    protect: WeightSelector = (),
    tolerance: NumberLike | None = None,
    effort: NumberLike = 1,
) -> StructuredNet:
    """Find the sparsest Φ-net on a subset of `basis` that attains the least-squares error.

    Parameters
    ----------
    X, y
        Training inputs, one per row, and real targets.
    basis
        The candidate functions. The default is `Linear`.
    method
        "smallest", or one of Holden's methods: "null-space", "minimum-norm", "tanh-lms" or a `TanhLMS`.
    budget
        Permitted increase of the sum of squared errors.
    cap
        Maximum absolute value of a weight.
    protect
        Weights that are never pruned: indices, names from ``basis.names``, or a boolean mask.
    tolerance
        Change of the outputs, relative to the norm of `y`, that is attributed to rounding. The default is
        1e-11, or 2e-6 for float32 data.
    effort
        Work limit of the exhaustive search. 1 takes under a second, and is the same work on every machine.

    Returns
    -------
    StructuredNet
        The network, with a proved lower bound on its size.

    Raises
    ------
    NetworkError
        If an argument is invalid, or no weights within `cap` attain the permitted error.

    Examples
    --------
    >>> from networks import Polynomial, self_structure
    >>> self_structure([0, 1, 2, 3], [1, 2, 5, 10], Polynomial(3))
    <StructuredNet: 2 of 4 weights, proved minimal>
    """
    name = "tanh-lms" if isinstance(method, TanhLMS) else method
    validate_choice(name, "method", get_args(StructuringMethod.__value__))
    budget, effort = (
        validate_absolute_quantity(budget, "budget"),
        validate_absolute_quantity(effort, "effort"),
    )
    cap = None if cap is None else validate_absolute_quantity(cap, "cap")
    if cap == 0:
        raise NetworkError("cap must be positive, not 0")
    if name != "smallest" and (budget or cap):
        raise NetworkError(f"{name} takes no budget and no cap: use the default method")
    tolerance = _resolve_tolerance(tolerance, X, y)
    basis, inputs, features = _compute_features(X, basis)
    targets = to_real_targets(y, len(features))
    protected_indices = _resolve_protected_indices(protect, basis, inputs)
    problem = StructuringProblem(
        features, targets, tolerance=tolerance, budget=budget, cap=cap, protected=protected_indices
    )

    if name == "smallest":
        fit, lower_bound = find_minimum_support(problem, effort)
    else:
        if name == "null-space":
            fit = fit_null_space(problem)
        elif name == "minimum-norm":
            fit = fit_minimum_norm(problem, range(features.shape[1]))
        else:
            fit = fit_tanh_lms(problem, method if isinstance(method, TanhLMS) else TanhLMS())
        lower_bound = compute_lower_bound(problem, fit, effort)

    weights = problem.unscale_weights(fit)
    with np.errstate(over="ignore"):
        return StructuredNet(
            basis=basis,
            inputs=inputs,
            weights=weights,
            support=tuple(sorted(problem.prepend_protected_columns(np.flatnonzero(weights).tolist()))),
            at_least=lower_bound,
            error=float(np.sum((features @ weights - targets) ** 2)),
            least_error=float((problem.min_distance * problem.y_scale) ** 2),
            allowance=max(budget, float((problem.radius * problem.y_scale) ** 2)),
            rank=problem.rank,
            method=name,
        )


def null_space_solutions(
    X: MatrixLike, y: ArrayLike, basis: Basis | None = None, *, protect: WeightSelector = ()
) -> list[NullSpaceSolution]:
    """List the solutions of Holden's null-space algorithm, as in his tables 6.1 and 6.2.

    Parameters
    ----------
    X, y, basis, protect
        As for `self_structure`.

    Returns
    -------
    list of NullSpaceSolution
        The solutions, in the order in which the algorithm stores them.

    Examples
    --------
    >>> from networks import Polynomial, null_space_solutions
    >>> [solution.zeroed for solution in null_space_solutions([-1, 1], [1, 1], Polynomial(2))]
    [(0,), (1,), (2,)]
    """
    tolerance = _resolve_tolerance(None, X, y)
    basis, inputs, features = _compute_features(X, basis)
    protected_indices = _resolve_protected_indices(protect, basis, inputs)
    problem = StructuringProblem(
        features, to_real_targets(y, len(features)), tolerance=tolerance, protected=protected_indices
    )
    return [
        NullSpaceSolution(
            zeroed=tuple(zeroed_indices),
            semi_optimum=fit is not None and len(zeroed_indices) >= features.shape[1] - problem.rank,
            weights=None if fit is None else problem.unscale_weights(fit),
        )
        for zeroed_indices, fit in iter_zeroed_sets(problem)
    ]


def feature_rank(X: MatrixLike, basis: Basis | None = None) -> int:
    """Compute the numerical rank of the feature matrix, independently of the scale of its columns.

    Parameters
    ----------
    X, basis
        As for `self_structure`.

    Returns
    -------
    int
        The rank: an upper bound on the number of weights needed to attain the least-squares error.

    Examples
    --------
    >>> from networks import Polynomial, feature_rank
    >>> feature_rank([-1, 1], Polynomial(5))
    2
    """
    features = _compute_features(X, basis)[2]
    return compute_pivoted_qr(normalize_columns(features)[0], np.zeros(len(features)))[3]


def _resolve_tolerance(requested: NumberLike | None, *data: object) -> float:
    if requested is not None:
        if (tolerance := validate_absolute_quantity(requested, "tolerance")) >= 1:
            raise NetworkError(f"tolerance must be below 1, not {requested}")
        return max(tolerance, 1e-14)
    # Compare dtype names, which works for arrays, tensors and data frames.
    dtype_names = " ".join(str(getattr(part, "dtype", getattr(part, "dtypes", ""))) for part in data)
    return SINGLE_PRECISION_TOLERANCE if "float32" in dtype_names else TOLERANCE


def _compute_features(X: MatrixLike, basis: Basis | None) -> tuple[Basis, int, Floats]:
    basis = Linear() if basis is None else validate_basis(basis)
    X = to_float_matrix(X)
    sample_count, weight_count = len(X), basis.size(X.shape[1])
    if not sample_count or not weight_count:
        raise NetworkError("X has no examples" if not sample_count else f"{basis!r} has no functions")
    if weight_count > MAX_WEIGHTS or sample_count * weight_count > MAX_CELLS:
        raise NetworkError(
            f"self-structuring takes at most {MAX_WEIGHTS:,} weights and {MAX_CELLS:,} feature values, and "
            f"{basis!r} has {weight_count:,} weights for each of {sample_count:,} examples: "
            "use a smaller basis"
        )
    degree = max((part.degree for part in basis.parts if isinstance(part, Polynomial)), default=0)
    magnitudes = np.abs(X).max(axis=0)
    if (degree * np.log10(magnitudes[magnitudes > 0]) < -290).any():
        raise NetworkError(f"a feature of {basis!r} is too small for a float: rescale the inputs")
    return basis.mark_if_fitted(X), X.shape[1], basis.features(X)


def _resolve_protected_indices(protect: WeightSelector, basis: Basis, inputs: int) -> list[int]:
    if protect is None:
        return []
    items = to_sequence(protect)
    weight_count = basis.size(inputs)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != weight_count:
            raise NetworkError(f"as a mask, protect needs one value for each of the {weight_count} weights")
        return np.flatnonzero(items).tolist()
    names = basis.names(inputs) if any(isinstance(item, str) for item in items) else []
    indices = set()
    for item in items:
        if isinstance(item, str):
            if item not in names:
                preview = ", ".join([*names[:6], "..."] if weight_count > 6 else names)
                raise NetworkError(f"{basis!r} has no function named {item!r:.40}: its names are {preview}")
            indices.add(names.index(item))
        elif isinstance(item, Integral) and 0 <= int(item) < weight_count:
            indices.add(int(item))
        else:
            raise NetworkError(
                f"protect takes names, or indices from 0 to {weight_count - 1}, not {item!r:.40}"
            )
    return sorted(indices)

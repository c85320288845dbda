"""Decide whether one labelling is realizable, with a witness or a certificate of infeasibility.

By Gordan's theorem, either some weights have a positive dot product with every signed feature vector, or a
nontrivial non-negative combination of those vectors is zero.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from math import lcm
from operator import neg

import numpy as np
from flint import arb_mat, ctx, fmpz_mat
from numpy.typing import ArrayLike

from networks.bases import Basis
from networks.errors import NetworkError
from networks.shattering.features import FeatureMatrix
from networks.shattering.simplex import FarkasResult, solve_exact_lp, solve_float_lp
from networks.shattering.vectors import Vector, dot, find_row_basis, to_integer_rows, to_primitive
from networks.validation import MatrixLike, to_exact_number

# With fewer multiplications per pivot, the exact LP is faster than importing scipy.
_MAX_EXACT_PIVOT_COST = 20_000
_WEIGHT_MAGNITUDES = [*range(1, 10), *[10**k for k in (*range(1, 16), 30, 60, 120, 240)]]


@dataclass(frozen=True)
class Separation:
    """The result of `separate` and `failing_labelling`. Its truth value is `separable`.

    Attributes
    ----------
    labels : tuple of int
        The label of each point, -1 or 1.
    separable : bool or None
        Whether the labelling is realizable. None means undecided, which requires irrational features.
    weights : tuple of int or None
        If separable, weights with ``label * dot(weights, features) > 0`` at each point whose features
        are not all zero.
    conflict : tuple of int or None
        If not separable, the zero-based indices of a subset that is already not separable.
    certificate : tuple of int or None
        If not separable and the features are rational, a non-negative multiplier for each point such
        that the sum of ``multiplier * label * features`` is zero.

    Examples
    --------
    >>> import networks
    >>> result = networks.separate([0, 1, 2], [1, -1, 1])
    >>> bool(result), result.conflict, result.certificate
    (False, (0, 1, 2), (1, 2, 1))
    """

    labels: tuple[int, ...]
    separable: bool | None
    weights: tuple[int, ...] | None = None
    conflict: tuple[int, ...] | None = None
    certificate: tuple[int, ...] | None = None

    def __bool__(self) -> bool:
        if self.separable is None:
            raise NetworkError("an undecided Separation has no truth value: test .separable, which is None")
        return self.separable


def separate(points: MatrixLike, labels: ArrayLike | Iterable[int], basis: Basis | None = None) -> Separation:
    """Find weights that realize a labelling, or prove that none exist.

    Parameters
    ----------
    points : array_like of shape (n_points, n_inputs)
        The points.
    labels : array_like of shape (n_points,)
        The labels: -1 and 1, 0 and 1, or booleans.
    basis : Basis, optional
        The basis functions. The default is ``Linear()``.

    Returns
    -------
    Separation
        Always decided for rational features.

    Raises
    ------
    NetworkError
        If `labels` is not one binary label for each point.

    Examples
    --------
    >>> import networks
    >>> square = [(0, 0), (1, 0), (0, 1), (1, 1)]
    >>> networks.separate(square, [0, 0, 0, 1]).weights
    (-3, 2, 2)
    >>> networks.separate(square, [0, 1, 1, 0]).separable
    False
    """
    features = FeatureMatrix.from_points(points, basis)
    signs = validate_labels(labels, len(features.points))
    first_indices = features.first_occurrences
    for i, first_index in enumerate(first_indices):
        if signs[first_index] != signs[i]:
            return _build_refutation(features, signs, [first_index, i])
    for _ in features.iter_precisions():
        # A zero feature vector has activation 0, and so label +1, for any weights.
        active_indices = [
            i for i in features.find_distinct_points() if signs[i] < 0 or any(features.vectors[i])
        ]
        vectors = [
            features.vectors[i] if signs[i] > 0 else tuple(map(neg, features.vectors[i]))
            for i in active_indices
        ]
        weights, support = solve_feasibility(vectors) if vectors else FarkasResult((0,) * features.width, [])
        if weights is not None and not features.is_rational and not features.realizes_labels(weights, signs):
            # The weights may depend on rounding errors, so require robustness to a larger perturbation.
            weights = solve_exact_lp(_perturb_vectors(vectors, 1 << features.bits // 2)).weights or weights
        if weights is not None:
            weights = features.round_weights(features.unscale_weights(weights), signs, _WEIGHT_MAGNITUDES)
            if not signs or not features.width or features.realizes_labels(weights, signs):
                return Separation(signs, True, weights)
        elif features.is_rational or _is_origin_in_hull(
            features, signs, [active_indices[i] for i in support]
        ):
            return _build_refutation(features, signs, [active_indices[i] for i in support])
    return Separation(signs, None)


def failing_labelling(points: MatrixLike, basis: Basis | None = None) -> Separation | None:
    """Find a labelling that a threshold Φ-net does not realize. Equal points get equal labels.

    Parameters
    ----------
    points : array_like of shape (n_points, n_inputs)
        The points.
    basis : Basis, optional
        The basis functions. The default is ``Linear()``.

    Returns
    -------
    Separation or None
        A labelling that is proved not to be separable, or None if the points are proved to be shattered.

    Raises
    ------
    NetworkError
        If neither is proved, which requires irrational features.

    Examples
    --------
    >>> import networks
    >>> networks.failing_labelling([0, 1, 2]).labels
    (-1, 1, -1)
    >>> networks.failing_labelling([0, 1]) is None
    True
    """
    features = FeatureMatrix.from_points(points, basis)
    first_indices = features.first_occurrences
    distinct_indices = features.find_distinct_points()
    if features.is_rational:
        subsets = [distinct_indices[: features.width + 1]]
    else:
        basis_points, _ = features.find_independent_points()
        subsets = [[*basis_points, i] for i in distinct_indices if i not in basis_points][:100]
    for _ in features.iter_precisions():
        for subset in subsets:
            vectors = [features.vectors[i] for i in subset]
            if len(find_row_basis(vectors)) == len(subset):
                continue
            relation = dict(zip(subset, _find_dependency(vectors), strict=True))
            # Some label must be -1, since zero weights would give +1 throughout.
            sign = 1 if min(relation.values()) < 0 else -1
            signs = tuple(
                -1 if relation.get(first_index, 0) * sign < 0 else 1 for first_index in first_indices
            )
            support = [i for i, x in relation.items() if x]
            if features.is_rational or _is_origin_in_hull(features, signs, support):
                return _build_refutation(features, signs, support)
    if subsets and not features.is_rational:
        raise NetworkError(
            f"cannot decide whether {features.basis!r} shatters these points, because its features are "
            "irrational and possibly dependent: largest_shattered_subset gives proved bounds"
        )
    return None


def validate_labels(labels: ArrayLike | Iterable[int], point_count: int) -> tuple[int, ...]:
    if not np.iterable(labels) or isinstance(labels, str | bytes | Set | Mapping):
        raise NetworkError(f"labels must be a sequence with one label for each point, not {labels!r:.40}")
    values = [
        label if type(label) in (int, bool) else to_exact_number(label, "each label")
        for label in np.asarray(list(labels), object).ravel()
    ]
    if len(values) != point_count:
        raise NetworkError(f"there are {point_count} points and {len(values)} labels")
    if not (set(values) <= {0, 1} or set(values) <= {-1, 1}):
        examples = ", ".join(map(str, sorted(set(values))[:4]))
        raise NetworkError(f"labels must be -1 and 1, or 0 and 1, or booleans; these include {examples}")
    return tuple(1 if value == 1 else -1 for value in values)


def solve_feasibility(vectors: list[Vector]) -> FarkasResult:
    width = len(vectors[0])
    bits = max((abs(x) for x in vectors[-1]), default=0).bit_length()
    if (len(vectors) + 20 * width) * width * (1 + bits * width // 1000) > _MAX_EXACT_PIVOT_COST:
        weights, support = solve_float_lp(vectors)
        if weights is not None and all(dot(vector, weights) > 0 for vector in vectors):
            return FarkasResult(weights, [])
        if len(find_row_basis([vectors[i] for i in support])) < len(support):
            relation = _find_dependency([vectors[i] for i in support])
            if min(relation) >= 0 or max(relation) <= 0:
                return FarkasResult(None, [i for i, x in zip(support, relation, strict=True) if x])
    return solve_exact_lp(vectors)


def _perturb_vectors(vectors: list[Vector], radius: int) -> list[Vector]:
    steps = radius, -radius
    return [(*v[:k], v[k] + step, *v[k + 1 :]) for v in vectors for k in range(len(v)) for step in steps]


def _find_dependency(vectors: Sequence[Vector]) -> Vector:
    """Return the coefficients of the linear dependency of one minimal dependent subset of `vectors`."""
    if not vectors[0]:
        return (1,) + (0,) * (len(vectors) - 1)
    kernel, _ = fmpz_mat(list(vectors)).transpose().nullspace()
    return to_primitive(to_integer_rows(kernel.transpose())[0])


def _build_refutation(features: FeatureMatrix, signs: tuple[int, ...], support: list[int]) -> Separation:
    """Build and verify the certificate for the minimal dependent set `support`, on the unscaled features."""
    rows = features.basis.exact_features([features.points[i] for i in support])
    if not features.is_rational or rows is None:
        return Separation(signs, False, conflict=tuple(sorted(support)))
    scale = lcm(*[x.denominator for row in rows for x in row])
    signed_vectors = [
        tuple([int(signs[i] * x * scale) for x in row]) for i, row in zip(support, rows, strict=True)
    ]
    multipliers = (
        [abs(x) for x in _find_dependency(signed_vectors)] if any(signed_vectors[0]) else [1] * len(support)
    )
    assert not any(dot(multipliers, column) for column in zip(*signed_vectors, strict=True)), (
        "invalid certificate"
    )
    multiplier_by_point = dict(zip(support, multipliers, strict=True))
    certificate = tuple(multiplier_by_point.get(i, 0) for i in range(len(signs)))
    return Separation(signs, False, conflict=tuple(sorted(support)), certificate=certificate)


def _is_origin_in_hull(features: FeatureMatrix, signs: tuple[int, ...], support: list[int]) -> bool:
    """Return whether one signed vector of `support` is provably a negative combination of the others."""
    if len(support) != features.width + 1:
        return False
    with ctx.workprec(features.bits):
        last_vector, *basis = [[signs[i] * x for x in features.balls[i]] for i in support]
        solution = arb_mat(basis).transpose().solve(arb_mat([[x] for x in last_vector]), nonstop=True)
        return all(x < 0 for x in solution.entries())

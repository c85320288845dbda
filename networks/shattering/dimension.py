"""VC dimensions of Φ-nets. Points are shattered if and only if their features are linearly independent."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice, product

from networks.bases import CMAC, Basis, Kanerva, Masks, Polynomial, Predicates, ThresholdUnits
from networks.bases.center_based import CenterBasedBasis
from networks.errors import NetworkError
from networks.shattering.cost import format_count
from networks.shattering.features import FeatureMatrix, resolve_basis
from networks.validation import ExactRows, MatrixLike, to_exact_points, validate_integer

MAX_WEIGHTS = 2000
MAX_DOMAIN_CELLS = 4_000_000

_EPSILON = Fraction(1, 2**40)


class _DimensionBounds(ABC):
    """A proved lower bound, `value`, and a proved upper bound, `upper`."""

    upper: int

    @property
    @abstractmethod
    def value(self) -> int: ...

    @property
    def exact(self) -> bool:
        """Whether `value` equals `upper`."""
        return self.value == self.upper

    def __str__(self) -> str:
        return str(self.value) if self.exact else f"at least {self.value}, at most {self.upper}"


@dataclass(frozen=True)
class ShatteredSet(_DimensionBounds):
    """The result of `largest_shattered_subset` and `table_vc_dimension`.

    Attributes
    ----------
    indices : tuple of int
        The zero-based indices of points that are proved to be shattered.
    upper : int
        A proved upper bound on the size of any shattered subset.

    Examples
    --------
    >>> import networks
    >>> subset = networks.largest_shattered_subset([1, 2, 3])
    >>> subset.indices, subset.value, subset.exact
    ((0, 1), 2, True)
    """

    indices: tuple[int, ...]
    upper: int

    @property
    def value(self) -> int:
        """The number of shattered points."""
        return len(self.indices)


@dataclass(frozen=True)
class BasisDimension(_DimensionBounds):
    """The result of `vc_dimension`.

    Attributes
    ----------
    points : tuple of tuple of Fraction
        Points that are proved to be shattered.
    upper : int
        A proved upper bound on the VC dimension.

    Examples
    --------
    >>> import networks
    >>> dimension = networks.vc_dimension(networks.Linear(), 2)
    >>> dimension.value, dimension.exact, len(dimension.points)
    (3, True, 3)
    """

    points: tuple[tuple[Fraction, ...], ...]
    upper: int

    @property
    def value(self) -> int:
        """The number of shattered points."""
        return len(self.points)


def largest_shattered_subset(points: MatrixLike, basis: Basis | None = None) -> ShatteredSet:
    """Find a largest subset of the points that a threshold Φ-net shatters.

    Parameters
    ----------
    points : array_like of shape (n_points, n_inputs)
        The points.
    basis : Basis, optional
        The basis functions. The default is ``Linear()``.

    Returns
    -------
    ShatteredSet
        Exact for rational features. For irrational features it may be an interval.

    Examples
    --------
    >>> import networks
    >>> networks.largest_shattered_subset([(0, 0), (1, 1), (2, 2), (0, 1)]).indices
    (0, 1, 3)
    """
    indices, upper = FeatureMatrix.from_points(points, basis).find_independent_points()
    return ShatteredSet(tuple(indices), upper)


def vc_dimension(
    basis: Basis,
    inputs: int | None = None,
    *,
    domain: MatrixLike | None = None,
    seed: int = 0,
    assume_fixed: bool = False,
) -> BasisDimension:
    """Compute the VC dimension of the threshold Φ-nets on a fixed basis.

    It equals the dimension of the span of the basis functions on the input space (Dudley).

    Parameters
    ----------
    basis : Basis
        The basis functions. Without `domain`, at most 2,000 of them.
    inputs : int, optional
        The input dimension n. Required unless `basis` or `domain` determines it.
    domain : array_like of shape (n_points, n_inputs), optional
        A finite input space. The default is Rⁿ, or {0,1}ⁿ for predicates and masks.
    seed : int, default 0
        The seed of the random search for shattered points.
    assume_fixed : bool, default False
        Whether to accept a basis that was fitted to data. The result then gives no generalization
        bound for that data.

    Returns
    -------
    BasisDimension
        Proved lower and upper bounds, and a shattered set.

    Raises
    ------
    NetworkError
        If `basis` is fitted or too large, or the input dimension is unknown.

    Examples
    --------
    >>> import networks
    >>> networks.vc_dimension(networks.Polynomial(2), 3).value
    10
    >>> networks.vc_dimension(networks.Polynomial(2), domain=[0, 1]).value
    2
    """
    basis = resolve_basis(basis)
    if basis.fitted and not assume_fixed:
        raise NetworkError(
            f"{basis!r} was fitted to data, so its VC dimension understates that of the hypothesis class. "
            "To treat its functions as fixed, pass assume_fixed=True"
        )
    if domain is not None:
        points = to_exact_points(domain, "domain")
        if points and inputs not in (None, len(points[0])):
            raise NetworkError(f"the points of domain have {len(points[0])} coordinates, but inputs={inputs}")
        return _compute_on_domain(points, basis)
    if inputs is None and basis.inputs is None:
        raise NetworkError(f"{basis!r} does not fix the number of inputs: pass inputs or domain")
    inputs = validate_integer(basis.inputs if inputs is None else inputs, "inputs", 1)
    if (size := basis.size(inputs)) > MAX_WEIGHTS:
        raise NetworkError(f"{basis!r} has {format_count(size)} weights, and the limit is {MAX_WEIGHTS:,}")
    if (finite_domain := _enumerate_domain(basis, inputs)) is not None:
        return _compute_on_domain(finite_domain, basis)
    upper = _bound_span_dimension(basis, inputs)
    rng = random.Random(validate_integer(seed, "seed"))
    points = [point for part in basis.parts for point in _iter_candidates(part, inputs, rng)]
    shattered_points: tuple[tuple[Fraction, ...], ...] = ()
    for attempt in range(8):
        if attempt or len(points) < upper:
            count = upper - len(points) + 10 * attempt
            points += _filter_domain_points(
                basis, list(islice(_iter_samples(basis, inputs, attempt, rng), count))
            )
        shattered_points = _compute_on_domain(_filter_domain_points(basis, points), basis).points
        if len(shattered_points) == upper:
            break
        points = list(map(list, shattered_points))
    return BasisDimension(shattered_points, upper)


def _compute_on_domain(points: ExactRows, basis: Basis) -> BasisDimension:
    subset = largest_shattered_subset(points, basis)
    return BasisDimension(tuple(tuple(points[i]) for i in subset.indices), subset.upper)


def _has_binary_inputs(basis: Basis) -> bool:
    return any(isinstance(part, Masks | Predicates) for part in basis.parts)


def _enumerate_domain(basis: Basis, inputs: int) -> ExactRows | None:
    """Return points that attain every feature vector, or None if there are too many."""
    if _has_binary_inputs(basis):
        axes = [[Fraction(0), Fraction(1)]] * inputs
    elif isinstance(basis, CMAC):
        axes = [_compute_cell_centers(basis, axis) for axis in range(inputs)]
    else:
        return None
    if len(axes[0]) ** inputs * max(basis.size(inputs), inputs) > MAX_DOMAIN_CELLS:
        return None
    return list(map(list, product(*axes)))


def _compute_cell_centers(basis: CMAC, axis: int) -> list[Fraction]:
    cell_count, low = basis.tiles * basis.tilings, basis.low[axis]
    return [low + (basis.high[axis] - low) * Fraction(2 * i + 1, 2 * cell_count) for i in range(cell_count)]


def _bound_span_dimension(basis: Basis, inputs: int) -> int:
    """Return the weight count minus the linear dependencies that follow from the types of the parts."""
    sizes = [part.without_bias().size(inputs) for part in basis.parts if isinstance(part, Polynomial)]
    total, has_constant = max(sizes, default=0), basis.bias
    for part in basis.parts:
        size = part.without_bias().size(inputs)
        if isinstance(part, CMAC):  # The indicators of each tiling sum to the constant function.
            domain, has_constant = _enumerate_domain(part, inputs), True
            total += _compute_on_domain(domain, part).upper - 1 if domain else size - part.tilings
        elif isinstance(part, Kanerva):
            total += len(set(map(tuple, part.exact_centres)))
        elif not isinstance(part, Polynomial):
            total += size
    return total + has_constant


def _iter_candidates(part: Basis, inputs: int, rng: random.Random) -> Iterator[list[Fraction]]:
    """Yield points that discriminate between the functions of `part`, which random points rarely do."""
    if isinstance(part, Kanerva):
        # Points just inside an extreme point of each region give a triangular matrix, once sorted.
        for center in part.exact_centres:
            shifted_axes = inputs if part.p == float("inf") else 1
            yield [x + part.radius * (1 - _EPSILON) * (axis < shifted_axes) for axis, x in enumerate(center)]
        yield [max(column) + 2 * part.radius for column in zip(*part.exact_centres, strict=True)]
    elif isinstance(part, CenterBasedBasis):
        yield from part.exact_centres  # Micchelli's interpolation matrix
    elif isinstance(part, ThresholdUnits):
        for bias, *weights in to_exact_points(part.weights):
            if any(weights):
                axis = max(range(inputs), key=lambda axis: abs(weights[axis]))
                point = [Fraction(rng.randint(-999, 999), 1000) for _ in weights]
                point[axis] -= sum((w * x for w, x in zip(weights, point, strict=True)), bias) / weights[axis]
                for step in (-_EPSILON, 0, _EPSILON):
                    yield [x + step * (k == axis) for k, x in enumerate(point)]
    elif isinstance(part, Masks):
        for order in range(min(part.order, inputs) + 1):
            for ones in combinations(range(inputs), order):
                yield [Fraction(axis in ones) for axis in range(inputs)]


def _iter_samples(basis: Basis, inputs: int, attempt: int, rng: random.Random) -> Iterator[list[Fraction]]:
    grids = [part for part in basis.parts if isinstance(part, CMAC)]
    centers = [x for part in basis.parts if isinstance(part, CenterBasedBasis) for x in part.exact_centres]
    scale = Fraction(10) ** (0, 0, 1, -1, 2, -2, 4, -4)[attempt] / 1000
    while True:
        if _has_binary_inputs(basis):
            yield [Fraction(rng.getrandbits(1)) for _ in range(inputs)]
        elif grids and rng.random() < 0.9:
            grid = rng.choice(grids)
            ratios = [Fraction(rng.randrange(10**6), 10**6) for _ in range(inputs)]
            yield [a + (b - a) * ratio for a, b, ratio in zip(grid.low, grid.high, ratios, strict=True)]
        else:
            origin = rng.choice(centers) if centers else [Fraction(0)] * inputs
            min_offset = -2000 if rng.getrandbits(1) else 1
            yield [x + scale * rng.randint(min_offset, 2000) for x in origin]


def _filter_domain_points(basis: Basis, points: ExactRows) -> ExactRows:
    """Return the points at which `basis` is defined. User functions can have a restricted domain."""
    if all(isinstance(part, Polynomial | CenterBasedBasis) for part in basis.parts):
        return points
    try:
        if basis.exact_features(points) is None:
            basis.enclosed_features(points)
    except NetworkError:
        halves = points[: len(points) // 2], points[len(points) // 2 :]
        return [point for half in halves for point in _filter_domain_points(basis, half)] if halves[0] else []
    return points

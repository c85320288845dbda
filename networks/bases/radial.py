"""Radial basis functions (Holden 2.5.3, table 2.2)."""

import warnings
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Literal, TypedDict, Unpack, get_args

import numpy as np
lazy from flint import arb, fmpz
lazy from scipy.cluster.vq import kmeans2
lazy from scipy.spatial.distance import cdist, pdist, squareform

from networks.bases.base import Basis, to_ball
from networks.bases.center_based import CenterBasedBasis
from networks.bases.polynomial import Polynomial
from networks.errors import NetworkError
from networks.validation import (
    ExactRows,
    Floats,
    MatrixLike,
    NumberLike,
    Seed,
    VectorLike,
    create_rng,
    find_distinct_rows,
    to_float_matrix,
    to_sequence,
    validate_choice,
    validate_integer,
    validate_positive_number,
    validate_scale,
)

type Kernel = Literal["linear", "cubic", "thin_plate", "multiquadric", "inverse_multiquadric", "gaussian"]
KERNELS: tuple[Kernel, ...] = get_args(Kernel.__value__)
_POWERS = {"linear": Fraction(1, 2), "cubic": Fraction(3, 2)}
MAX_EXPONENT = 100


class _RadialOptions(TypedDict, total=False):
    exponent: NumberLike | None
    bias: bool


class Radial(CenterBasedBasis):
    """One radial kernel per centre. For a polynomial part, add a `Polynomial`.

    Parameters
    ----------
    kernel
        With distance r and width s: "linear" r/s, "cubic" (r/s)³, "thin_plate" (r/s)² ln(r/s), "gaussian"
        exp(−(r/s)²), "multiquadric" (r² + s²)^exponent or "inverse_multiquadric" (r² + s²)^−exponent.
    centres
        Distinct points, one per row.
    width
        A positive number, or one per centre.
    exponent
        For the multiquadric kernels only. The default is 1/2.
    bias
        Whether to include the constant feature.
    fitted
        Whether the basis depends on the training data. If None, training checks the centres.

    Examples
    --------
    >>> from networks import Radial
    >>> Radial("cubic", [0, 1]).features([2]).tolist()
    [[1.0, 8.0, 1.0]]
    """

    def __init__(
        self,
        kernel: Kernel,
        centres: MatrixLike,
        width: VectorLike = 1,
        *,
        exponent: NumberLike | None = None,
        bias: bool = True,
        fitted: bool | None = None,
    ) -> None:
        self.kernel = validate_choice(kernel, "kernel", KERNELS)
        super().__init__(centres, "centres", bias, fitted)
        count = len(self.centres)
        if len(find_distinct_rows(self.centres)) < count and len(set(map(tuple, self.exact_centres))) < count:
            raise NetworkError("the centres must be distinct: remove the duplicates")
        widths = [validate_scale(value, "width") for value in to_sequence(width)]
        if len(widths) not in (1, count):
            raise NetworkError(f"there are {count} centres and {len(widths)} widths")
        self.widths = tuple(widths * (count // len(widths)))
        #: The width that all centres share, or None.
        self.width = widths[0] if len(set(widths)) == 1 else None
        self.exponent = _validate_exponent(kernel, exponent)

    @classmethod
    def at_inputs(
        cls,
        kernel: Kernel,
        X: MatrixLike,
        count: int,
        width: VectorLike = 1,
        *,
        seed: Seed = 0,
        **options: Unpack[_RadialOptions],
    ) -> Radial:
        """Select `count` distinct rows of `X` uniformly at random as centres.

        The bound for the result corrects for the selection of centres. `width` is a hyperparameter, which is
        fixed before the data are drawn; `k_means` estimates widths from the data.
        """
        X = to_float_matrix(X)
        count = _validate_centre_count(count, len(candidates := find_distinct_rows(X)))
        rows = create_rng(seed).choice(candidates, count, replace=False)
        basis = cls(kernel, X[np.sort(rows)], width, fitted=True, **options)
        basis.chosen_centres = len(rows) if basis.has_identical_kernels else None
        return basis

    @classmethod
    def k_means(
        cls,
        kernel: Kernel,
        X: MatrixLike,
        count: int,
        width: VectorLike | None = None,
        *,
        neighbours: int = 2,
        seed: Seed = 0,
        **options: Unpack[_RadialOptions],
    ) -> Radial:
        """Build Moody and Darken's basis, with `count` centres from k-means on `X`.

        If `width` is None, each width is the root mean square distance to the `neighbours` nearest centres.
        """
        X = to_float_matrix(X)
        count = _validate_centre_count(count, len(find_distinct_rows(X)))
        mean = X.mean(axis=0)  # scipy expands the squares, which cancels far from the origin
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "One of the clusters is empty")
            initial_centres = _initialize_centres(X - mean, count, create_rng(seed))
            centres = (
                kmeans2(X - mean, initial_centres, iter=20, minit="matrix", check_finite=False)[0] + mean
            )
        if width is None and len(centres) == 1:
            width = float(np.sqrt(compute_squared_distances(X, centres).mean())) or 1
        elif width is None:
            neighbour_distances = np.sort(compute_squared_distances(centres, centres))[:, 1:]
            width = np.sqrt(
                neighbour_distances[:, : validate_integer(neighbours, "neighbours", 1)].mean(axis=1)
            )
        return cls(kernel, centres, width, fitted=True, **options)

    def with_polynomial(self, degree: int | None) -> Basis:
        """Add a polynomial part (Holden's equation 2.32), unless `degree` is None."""
        return self if degree is None else self + Polynomial(degree)

    @property
    def has_identical_kernels(self) -> bool:
        return self.width is not None

    @property
    def _power(self) -> Fraction:
        if self.exponent is None:
            return _POWERS[self.kernel]
        return self.exponent if self.kernel == "multiquadric" else -self.exponent

    def _build_names(self, variables: list[str]) -> list[str]:
        return [f"{self.kernel}{i + 1}" for i in range(len(self.centres))]

    def _fill_features(self, X: Floats, out: Floats) -> None:
        widths = np.array(self.widths, dtype=float)[:, None] if self.width is None else float(self.width)
        self._apply_kernel(compute_squared_distances(self.centres, X, out.T), widths**2)

    def compute_kernel_matrix(self) -> Floats:
        """Return the kernel matrix of the centres, using its symmetry if all widths are equal."""
        if self.width is None:
            return self.without_bias().features(self.centres)
        pairs, diagonal = pdist(self.centres, "sqeuclidean"), np.zeros(1)
        for squares in pairs, diagonal:
            self._apply_kernel(squares, float(self.width) ** 2)
        matrix: Floats = squareform(pairs)
        np.fill_diagonal(matrix, diagonal)
        return matrix

    def _apply_kernel(self, squares: Floats, widths: Floats | float) -> None:
        """Replace squared distances by kernel values in place. `widths` are squared too."""
        if self.kernel == "gaussian":
            np.exp(np.divide(squares, -widths, out=squares), out=squares)
        elif self.kernel == "thin_plate":
            squares /= widths
            logs = np.maximum(squares, 1e-300)
            squares *= np.log(logs, out=logs)
            squares *= 0.5
        else:
            (np.add if self.exponent else np.divide)(squares, widths, out=squares)
            squares **= float(self._power)

    def _iter_kernel_arguments(self, point: list[Fraction]) -> Iterator[Fraction]:
        """Yield the rational argument of the kernel for each centre."""
        numerators, scale = _to_common_denominator(point)
        for (centre, centre_scale), width in zip(self._integer_centres, self.widths, strict=True):
            square = sum((x * centre_scale - c * scale) ** 2 for x, c in zip(numerators, centre, strict=True))
            denominator, (a, b) = (scale * centre_scale) ** 2, width.as_integer_ratio()
            if self.exponent:
                yield Fraction(square * b * b + a * a * denominator, denominator * b * b)
            else:
                yield Fraction(square * b * b, denominator * a * a)

    @cached_property
    def _integer_centres(self) -> list[tuple[list[int], int]]:
        return list(map(_to_common_denominator, self.exact_centres))

    def _evaluate_rational(self, argument: Fraction) -> Fraction | None:
        if self.kernel == "gaussian":
            return Fraction(1) if argument == 0 else None
        if self.kernel == "thin_plate":
            return Fraction(0) if argument in (0, 1) else None
        return compute_rational_power(argument, self._power)

    def _compute_exact(self, points: ExactRows) -> ExactRows | None:
        rows: ExactRows = []
        for point in points:
            rows.append([])
            for argument in self._iter_kernel_arguments(point):
                if (value := self._evaluate_rational(argument)) is None:
                    return None
                rows[-1].append(value)
        return rows

    def _compute_enclosures(self, points: ExactRows) -> list[list[arb]]:
        return [
            [self._evaluate_ball(argument) for argument in self._iter_kernel_arguments(point)]
            for point in points
        ]

    def _evaluate_ball(self, argument: Fraction) -> arb:
        if (value := self._evaluate_rational(argument)) is not None:
            return to_ball(value)
        square = to_ball(argument)
        if self.kernel == "gaussian":
            return (-square).exp()
        return square * square.log() / 2 if self.kernel == "thin_plate" else square ** to_ball(self._power)

    def _format_arguments(self) -> list[str]:
        width = "one for each" if self.width is None else f"{float(self.width):g}"
        return [repr(self.kernel), f"{len(self.centres)} centres", f"width={width}"]


def _to_common_denominator(point: list[Fraction]) -> tuple[list[int], int]:
    scale = lcm(*[x.denominator for x in point])
    return [x.numerator * (scale // x.denominator) for x in point], scale


def compute_rational_power(base: Fraction, power: Fraction) -> Fraction | None:
    """Return base**power for base ≥ 0, or None if it is irrational."""
    if base in (0, 1) or power.denominator == 1:
        return base if power.denominator > 1 and power > 0 else base**power.numerator
    if power.denominator > max(base.numerator, base.denominator).bit_length():
        return None
    root = Fraction(*(int(fmpz(part).root(power.denominator)) for part in base.as_integer_ratio()))
    return root**power.numerator if root**power.denominator == base else None


def compute_squared_distances(A: Floats, B: Floats, out: Floats | None = None) -> Floats:
    """Compute from differences: expanding the square would lose small distances to cancellation."""
    return np.asarray(cdist(A, B, "sqeuclidean", out=out))


def _validate_exponent(kernel: Kernel, exponent: NumberLike | None) -> Fraction | None:
    if not kernel.endswith("multiquadric"):
        if exponent is not None:
            raise NetworkError(f"the {kernel} kernel has no exponent")
        return None
    value = Fraction(1, 2) if exponent is None else validate_positive_number(exponent, "exponent")
    limit = 1 if kernel == "multiquadric" else MAX_EXPONENT
    if value >= limit:
        raise NetworkError(f"the exponent of the {kernel} kernel must be below {limit}, not {exponent}")
    return value


def _validate_centre_count(count: int, distinct_count: int) -> int:
    if (count := validate_integer(count, "the number of centres", 1)) > distinct_count:
        raise NetworkError(f"{count} centres need as many distinct inputs, and there are {distinct_count}")
    return count


def _initialize_centres(X: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Return k-means++ initial centres. scipy's version recomputes all distances for each centre."""
    rows = [int(rng.integers(len(X)))]
    min_distances = np.full(len(X), np.inf)
    for _ in range(count - 1):
        np.minimum(min_distances, compute_squared_distances(X[rows[-1:]], X)[0], out=min_distances)
        cumulative = min_distances.cumsum()
        if not 0 < cumulative[-1] < np.inf:
            raise NetworkError("the distances between the inputs overflow or underflow float64: rescale them")
        rows.append(int((cumulative / cumulative[-1]).searchsorted(rng.random(), "right")))
    return X[rows]

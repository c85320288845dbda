"""The feature matrix of a basis on a set of points, as integer vectors or as Arb enclosures."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import takewhile
from math import factorial, gcd, lcm, prod
from typing import cast

from flint import arb, arb_mat, ctx

from networks.bases import Basis, Linear, Polynomial, Radial
from networks.bases.base import validate_basis
from networks.errors import NetworkError
from networks.shattering.scaled_points import ScaledPoints
from networks.shattering.vectors import Vector, clear_denominators, dot, find_row_basis, to_primitive
from networks.validation import ExactRows, MatrixLike, to_exact_points

PRECISIONS = (128, 1024, 8192)
DETERMINANT_PRECISIONS = (128, 256, 512, *PRECISIONS[1:])
MAX_SUBSTITUTION_BITS = 20_000

type BallMatrix = list[list[arb]]


def resolve_basis(basis: Basis | None) -> Basis:
    return Linear() if basis is None else validate_basis(basis)


class FeatureMatrix:
    """`vectors[i]` is a positive multiple of the features of point i, with column k scaled by `scales[k]`.

    Irrational features are rounded to the precision of the last call of `approximate`.
    """

    def __init__(self, points: MatrixLike, basis: Basis | None) -> None:
        self.basis = basis = resolve_basis(basis)
        self.points: ExactRows | ScaledPoints
        if isinstance(points, ScaledPoints) and isinstance(basis, Polynomial) and basis.degree == 1:
            self.points, self.is_rational = points, True
            self.vectors = list(zip(*[[1] * len(points)] * basis.bias, *points.columns, strict=True))
            self.scales = [1] * basis.bias + points.denominators
        else:
            self.points = to_exact_points(points)
            rows = basis.compute_exact_features(self.points)
            self.is_rational = rows is not None
            self.vectors, self.scales = clear_denominators(rows or [])
        self.width = basis.size(len(self.points[0])) if self.points else 0
        self.balls: BallMatrix = []
        self.bits = 0

    @classmethod
    def from_points(cls, points: MatrixLike, basis: Basis | None) -> FeatureMatrix:
        """Return the matrix of `points`, which may already be a rational one for the same `basis`."""
        is_reusable = isinstance(points, cls) and points.is_rational and points.basis is basis
        return cast(FeatureMatrix, points) if is_reusable else cls(points, basis)

    def __iter__(self) -> Iterator[list[Fraction]]:
        return iter(self.points)

    def approximate(self, bits: int) -> None:
        self.bits, self.balls = bits, self.basis.enclosed_features(self.points, bits)
        if not all(value.is_finite() for row in self.balls for value in row):
            raise NetworkError(f"a feature of {self.basis!r} is too large to enclose: rescale the inputs")
        self.vectors, self.scales = [_round_to_integers(row, bits) for row in self.balls], [1] * self.width
        self._matrix = arb_mat(self.balls)

    def iter_precisions(self, precisions: Sequence[int] = PRECISIONS) -> Iterator[int]:
        """Yield increasing precisions in bits, approximating at each. Rational features yield once."""
        for bits in precisions[:1] if self.is_rational else precisions:
            if not self.is_rational:
                self.approximate(bits)
            yield bits

    @cached_property
    def first_occurrences(self) -> list[int]:
        """For each point, the index of the first point that equals it."""
        keys: Iterable[Hashable] = self.vectors
        if not isinstance(self.points, ScaledPoints):
            keys = (tuple(map(Fraction.as_integer_ratio, point)) for point in self.points)  # Faster to hash.
        return list(map(dict[Hashable, int]().setdefault, keys, range(len(self.points)), strict=True))

    def find_distinct_points(self) -> list[int]:
        return [i for i, first_index in enumerate(self.first_occurrences) if i == first_index]

    def unscale_weights(self, scaled: Sequence[int]) -> Vector:
        """Convert weights for `vectors` to weights for the unscaled features."""
        return to_primitive([w * scale for w, scale in zip(scaled, self.scales, strict=True)])

    def round_weights(self, weights: Vector, labels: Sequence[int], magnitudes: Iterable[int]) -> Vector:
        """Rescale and round `weights` to the first maximum in `magnitudes` that preserves `labels`."""
        max_weight = max(map(abs, weights), default=0)
        for magnitude in takewhile(max_weight.__gt__, magnitudes):
            rounded_weights = to_primitive(
                [(2 * w * magnitude + max_weight) // (2 * max_weight) for w in weights]
            )
            if self.realizes_labels(rounded_weights, labels):
                return rounded_weights
        return weights

    def realizes_labels(self, weights: Sequence[int], labels: Sequence[int]) -> bool:
        """Return whether `weights` provably give `labels`. Only a zero vector may have zero activation."""
        dots: Iterable[int | arb]
        if self.is_rational:  # Lazily, since most rounded weights fail on an early point.
            multiple = lcm(*self.scales)
            scaled_weights = [w * (multiple // s) for w, s in zip(weights, self.scales, strict=True)]
            dots = (dot(vector, scaled_weights) for vector in self.vectors)
        else:
            with ctx.workprec(self.bits):
                dots = (self._matrix * arb_mat([[w] for w in weights])).entries()
        rows = zip(dots, labels, self.balls or self.vectors, strict=True)
        return all(value < 0 if y < 0 else value > 0 or all(x == 0 for x in row) for value, y, row in rows)

    def find_equivalent_vectors(self) -> list[Vector] | None:
        """Return integer vectors with the same linear dependencies as the features, or None if unknown."""
        return self.vectors if self.is_rational else _substitute_gaussians(list(self.points), self.basis)

    def find_independent_points(self) -> tuple[list[int], int]:
        """Return the indices of points with provably independent features, and an upper bound on the rank."""
        if (vectors := self.find_equivalent_vectors()) is not None:
            rows = find_row_basis(vectors)
            return rows, len(rows)
        distinct_indices, best_rows = self.find_distinct_points(), list[int]()
        max_rank = min(len(distinct_indices), self.width)
        is_square = len(distinct_indices) == self.width
        for bits in self.iter_precisions(DETERMINANT_PRECISIONS if is_square else PRECISIONS):
            with ctx.workprec(bits):
                balls = [self.balls[i] for i in distinct_indices]
                if is_square:  # Arb's determinant is much faster than our elimination.
                    if arb_mat(balls).det().abs_lower() > 0:
                        return distinct_indices, max_rank
                    if bits < PRECISIONS[-1]:
                        continue
                rows, _ = find_proved_pivots(balls)
            best_rows = max(best_rows, sorted(distinct_indices[row] for row in rows), key=len)
            if len(best_rows) == max_rank:
                break
        return best_rows, max_rank


def _round_to_integers(row: list[arb], bits: int) -> Vector:
    pairs = [tuple(map(int, value.mid().man_exp())) for value in row]
    low = max((e + m.bit_length() for m, e in pairs if m), default=0) - bits
    return tuple(m << e - low if m and e > low else m >> min(max(low - e, 0), 2 * bits) for m, e in pairs)


def find_proved_pivots(balls: BallMatrix) -> tuple[list[int], list[int]]:
    """Return the rows and columns of a provably nonzero minor, by Gaussian elimination."""
    matrix = arb_mat(balls)
    rows, columns = list[int](), list[int]()
    remaining_rows = list(range(len(balls)))
    for column in range(matrix.ncols()):
        entries = [matrix[i, column] for i in range(len(balls))]
        row = max(remaining_rows, key=lambda i: entries[i].abs_lower(), default=None)
        if row is not None and entries[row].abs_lower() > 0:
            pivot_row = arb_mat([[matrix[row, k] / entries[row] for k in range(matrix.ncols())]])
            matrix -= arb_mat([[entry] for entry in entries]) * pivot_row
            rows.append(row)
            columns.append(column)
            remaining_rows.remove(row)
    return rows, columns


def _scale_to_integers(column: Sequence[Fraction]) -> list[int]:
    denominator = lcm(*[value.denominator for value in column])
    return [int(value * denominator) for value in column]


def _substitute_gaussians(points: list[list[Fraction]], basis: Basis) -> list[Vector] | None:
    """Replace Gaussian features by integers with the same linear dependencies, or return None.

    At rational points they are powers of one transcendental number, exp(−1/N). A minor is therefore zero only
    if it is the zero polynomial in that number, so any integer above all the roots can be substituted.
    """
    if len(points) > 8 and _substitute_gaussians(points[:8], basis) is None:
        return None  # The integers only grow with more points.
    exponents: list[list[Fraction]] = []
    rows = [[Fraction(1)] if basis.bias else [] for _ in points]
    for part in basis.parts:
        if isinstance(part, Radial) and part.kernel == "gaussian":
            for center, width in zip(part.exact_centres, part.widths, strict=True):
                squares = [sum((x - c) ** 2 for x, c in zip(point, center, strict=True)) for point in points]
                exponents.append([square / width**2 for square in squares])
        elif (block := part.without_bias().exact_features(points)) is None:
            return None
        else:
            rows = [row + block_row for row, block_row in zip(rows, block, strict=True)]
    scale = lcm(*{exponent.denominator for column in exponents for exponent in column})
    powers = [[int((e - offset) * scale) for e in column] for column in exponents for offset in [min(column)]]
    divisor = gcd(*[power for column in powers for power in column]) or 1
    columns = [_scale_to_integers(column) for column in zip(*rows, strict=True)]
    size = len(columns) + len(powers)
    # Cauchy: the roots of an integer polynomial are below 1 + its largest coefficient.
    base = 2 + factorial(size) * prod(max(1, *map(abs, column)) for column in columns)
    if sum(map(max, powers)) // divisor * base.bit_length() > MAX_SUBSTITUTION_BITS:
        return None
    return list(zip(*columns, *[[base ** (p // divisor) for p in column] for column in powers], strict=True))

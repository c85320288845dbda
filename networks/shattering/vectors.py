"""Exact linear algebra that converts rows of rational features to integer tableaux.

The dichotomies of a set of vectors correspond to the chambers of the arrangement of their normal hyperplanes.
The number of chambers depends only on which subsets are linearly dependent (Zaslavsky), so it is invariant
under scaling of vectors and of coordinates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, isqrt, lcm, prod, sumprod

from flint import fmpz_mat, nmod_mat

type Vector = tuple[int, ...]

SCREENING_PRIME = 2**31 - 1
DOUBLE_LIMIT = 2**26


def clear_denominators(rows: Sequence[Sequence[Fraction]]) -> tuple[list[Vector], list[int]]:
    """Scale each column, then each row, by a positive integer. Return the integer rows and column scales."""
    columns = [{value.denominator for value in column} for column in zip(*rows, strict=True)]
    if all(denominators == {1} for denominators in columns):
        return [tuple([value.numerator for value in row]) for row in rows], [1] * len(columns)
    scales = []
    for denominators in columns:
        scale, limit = 1, max(denominators) ** 2 << 64
        for denominator in denominators:
            scale = lcm(scale, denominator)
            # Column scaling preserves symmetries, but an lcm this large is cheaper to clear by row.
            if scale > limit:
                scale = 1
                break
        scales.append(scale)
    vectors = []
    if all(scale > 1 or denominators == {1} for scale, denominators in zip(scales, columns, strict=True)):
        factors = [
            {d: scale // d for d in denominators} for scale, denominators in zip(scales, columns, strict=True)
        ]
        scaled_columns = [
            [row[k].numerator * f[row[k].denominator] for row in rows] for k, f in enumerate(factors)
        ]
        return list(zip(*scaled_columns, strict=True)), scales
    for row in rows:
        row_scale = lcm(*[x.denominator for x, s in zip(row, scales, strict=True) if s == 1])
        pairs = zip(row, scales, strict=True)
        vectors.append(tuple([x.numerator * (s * row_scale // x.denominator) for x, s in pairs]))
    return vectors, scales


def to_primitive(vector: Sequence[int]) -> Vector:
    divisor = gcd(*vector)
    return tuple(vector) if divisor < 2 else tuple([x // divisor for x in vector])


def normalize_direction(vector: Sequence[int]) -> Vector:
    """Return the canonical representative of all nonzero multiples of `vector`."""
    primitive_vector = to_primitive(vector)
    return (
        primitive_vector
        if primitive_vector > (0,) * len(primitive_vector)
        else tuple([-x for x in primitive_vector])
    )


def remove_parallel_vectors(vectors: Sequence[Vector]) -> list[Vector]:
    """Return one nonzero vector from each class of parallel vectors."""
    if vectors and vectors[0] and all(vector[0] == 1 for vector in vectors):  # With a bias, they are equal.
        return list(dict.fromkeys(vectors))
    return list({normalize_direction(vector): vector for vector in vectors if any(vector)}.values())


def dot(a: Sequence[int], b: Sequence[int]) -> int:
    return int(sumprod(a, b))


def to_integer_rows(matrix: fmpz_mat) -> list[Vector]:
    return [tuple(map(int, row)) for row in matrix.tolist()]


def find_pivot_columns(echelon: fmpz_mat | nmod_mat, rank: int) -> list[int]:
    columns, column = [], 0
    for row in range(rank):
        while not echelon[row, column]:
            column += 1
        columns.append(column)
    return columns


def find_column_basis(matrix: fmpz_mat) -> list[int]:
    """Return the indices of a basis of the column space of `matrix`."""
    echelon, rank = nmod_mat(matrix, SCREENING_PRIME).rref()
    if rank < min(matrix.nrows(), matrix.ncols()):  # The modular rank is only a lower bound.
        echelon, _, rank = matrix.rref()
    return find_pivot_columns(echelon, rank)


def find_row_basis(vectors: Sequence[Vector]) -> list[int]:
    if not vectors or not (width := len(vectors[0])):
        return []
    if len(vectors) > 100 * width and len(rows := find_row_basis(vectors[: 10 * width])) == width:
        return rows
    return find_column_basis(fmpz_mat(list(vectors)).transpose())


def compute_hadamard_bound(vectors: Sequence[Vector], size: int) -> int:
    """Return an upper bound on every minor of order at most `size` of the nonzero `vectors`."""
    return isqrt(prod(sorted((dot(vector, vector) for vector in vectors), reverse=True)[:size]))


@dataclass(frozen=True)
class Tableau:
    """Pairwise non-parallel vectors in the coordinates of a basis chosen among them, by Cramer's rule.

    The basis vectors are `determinant` times the unit vectors, and `rows` are the non-basic vectors. Up to
    sign, every entry is a maximal minor of `vectors`, and pivoting preserves this.
    """

    vectors: list[Vector]
    determinant: int
    rows: list[Vector]

    @property
    def rank(self) -> int:
        return len(self.vectors[0])

    @classmethod
    def from_vectors(cls, vectors: Sequence[Vector]) -> Tableau:
        vectors = _to_lattice_coordinates(vectors)
        basis = find_row_basis(vectors)
        basis_matrix = fmpz_mat([vectors[i] for i in basis])
        determinant = basis_matrix.det()
        basic_indices = set(basis)
        nonbasic_vectors = [vector for i, vector in enumerate(vectors) if i not in basic_indices]
        rows: list[Vector] = []
        if nonbasic_vectors:
            coordinates = basis_matrix.transpose().solve(fmpz_mat(nonbasic_vectors).transpose()) * determinant
            rows = to_integer_rows(coordinates.numer_denom()[0].transpose())
        return cls([vectors[i] for i in basis] + nonbasic_vectors, int(determinant), rows)

    def can_use_doubles(self) -> bool:
        """Return whether the initial entries suit the float64 kernels, which check later entries."""
        return all(sum(map(abs, row)) < DOUBLE_LIMIT for row in [(self.determinant,), *self.rows])

    def compute_minor_bound(self) -> int:
        """Return an upper bound on the maximal minors, whose squares sum to det(VᵀV) (Cauchy-Binet)."""
        gram = (matrix := fmpz_mat(self.vectors)).transpose() * matrix
        return min(isqrt(int(gram.det())), compute_hadamard_bound(self.vectors, self.rank))

    def split_components(self) -> list[Tableau]:
        """Split into tableaux that span independent subspaces. Their chamber counts multiply."""
        groups = find_components(self.rows, self.rank)
        if len(groups) == 1:
            return [self]
        tableaux = []
        for group in groups:
            rows = [row for row in (tuple(row[k] for k in group) for row in self.rows) if any(row)]
            unit_vectors = [
                tuple(self.determinant * (k == other_column) for other_column in group) for k in group
            ]
            tableaux.append(Tableau.from_vectors(unit_vectors + rows) if rows else Tableau([(1,)], 1, []))
        return tableaux


def find_components(rows: Sequence[Sequence[int]], width: int) -> list[list[int]]:
    """Return the connected components of the columns, where each row connects its nonzero columns."""
    groups = [1 << k for k in range(width)]
    for row in rows:
        if len(groups) == 1:
            break
        support = sum(1 << k for k, x in enumerate(row) if x)
        merged_group = sum(group for group in groups if group & support)
        groups = [group for group in groups if not group & support] + ([merged_group] if merged_group else [])
    return [[k for k in range(width) if group >> k & 1] for group in groups]


def _to_lattice_coordinates(vectors: Sequence[Vector]) -> list[Vector]:
    """Express `vectors` in a basis of the lattice that they generate, which undoes any linear map."""
    columns = find_column_basis(fmpz_mat(list(vectors)))
    rank = len(columns)
    if rank < len(vectors[0]):
        vectors = [tuple([vector[k] for k in columns]) for vector in vectors]
    matrix = fmpz_mat(list(vectors))
    lattice = [vectors[i] for i in find_column_basis(matrix.transpose())]
    coordinates = None
    missing_vectors = list(vectors[-4:])
    while missing_vectors:
        lattice = to_integer_rows(fmpz_mat(lattice + missing_vectors).hnf())[:rank]
        if all(lattice[k][k] == 1 for k in range(rank)):
            return [to_primitive(vector) for vector in vectors]
        inverse, denominator = fmpz_mat(lattice).inv().numer_denom()
        coordinates, divisor = to_integer_rows(matrix * inverse), int(denominator)
        missing_vectors = [v for v, row in zip(vectors, coordinates, strict=True) if gcd(*row) % divisor][
            : 4 * rank
        ]
    return [to_primitive(row) for row in coordinates or vectors]

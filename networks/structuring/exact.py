"""Integer linear algebra for cases that floats cannot decide. A float denotes its binary value."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
lazy from flint import fmpz_mat

from networks.validation import Floats


def _to_scaled_integers(column: Floats) -> tuple[list[int], int]:
    """Return integers n and an exponent e such that column = n·2^e."""
    fractions, exponents = np.frexp(column)
    min_exponent = int(exponents.min())
    mantissas = np.ldexp(fractions, 53).astype(np.int64).tolist()
    return [
        m << (e - min_exponent) for m, e in zip(mantissas, exponents.tolist(), strict=True)
    ], min_exponent - 53


def _are_parallel(first: Floats, second: Floats) -> bool:
    pivot = np.abs(first).argmax()
    if (np.abs(first) == np.abs(first[pivot]) * (first != 0)).all():  # one magnitude, as with binary inputs
        return bool((second == np.sign(first) * np.sign(first[pivot]) * second[pivot]).all())
    a, b = _to_scaled_integers(first)[0], _to_scaled_integers(second)[0]
    return all(x * b[pivot] == y * a[pivot] for x, y in zip(a, b, strict=True))


def remove_parallel_columns(features: Floats, unit_features: Floats, order: Sequence[int]) -> list[int]:
    """Return the nonzero columns in `order`, without exact multiples of an earlier column."""
    fingerprints = np.abs(np.sin(np.arange(1, len(unit_features) + 1) ** 2) @ unit_features).round(9).tolist()
    buckets: dict[float, list[int]] = {}
    retained_columns = []
    for j in order:
        earlier_columns = buckets.setdefault(fingerprints[j], [])
        if not any(_are_parallel(features[:, i], features[:, j]) for i in earlier_columns[:4]):
            earlier_columns.append(j)
            retained_columns.append(j)
    return retained_columns


class ExactColumns:
    """Exact ranks of sets of columns, and the distances of their spans from a target."""

    def __init__(self, features: Floats, target: Floats) -> None:
        self._features = features
        self._target, self._exponent = _to_scaled_integers(target)
        self._columns: dict[int, list[int]] = {}

    def _compute_gram(self, support: Sequence[int], *extra_columns: list[int]) -> fmpz_mat:
        for j in support:
            if j not in self._columns:
                self._columns[j] = _to_scaled_integers(self._features[:, j])[0]
        rows = fmpz_mat([*(self._columns[j] for j in support), *extra_columns])
        return rows * rows.transpose()

    def compute_rank(self, support: Sequence[int]) -> int:
        return int(self._compute_gram(support).rank()) if support else 0

    def find_dependencies(self, support: Sequence[int]) -> tuple[list[int], set[int]]:
        """Return a basis of `support`, and the basis columns on which the other columns depend."""
        echelon, _, rank = self._compute_gram(support).rref()
        nonzero_columns = [
            [support[j] for j, entry in enumerate(row) if entry] for row in echelon.tolist()[:rank]
        ]
        return [row[0] for row in nonzero_columns], {row[0] for row in nonzero_columns if len(row) > 1}

    def compute_squared_distance(self, support: Sequence[int]) -> Fraction:
        """Return the squared distance from the target to the span of `support`."""
        gram = self._compute_gram(support, self._target)
        determinant = fmpz_mat([row[:-1] for row in gram.tolist()[:-1]]).det() if support else 1
        if not determinant:
            return self.compute_squared_distance(self.find_dependencies(support)[0])
        return Fraction(int(gram.det()), int(determinant)) * Fraction(4) ** self._exponent

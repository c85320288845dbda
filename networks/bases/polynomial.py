"""Linear and polynomial discriminants (Holden 2.5.1, 2.5.2)."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from networks.bases.base import Basis
from networks.errors import NetworkError
from networks.validation import ExactRows, Floats, validate_integer

MAX_DEGREE = 10_000
MAX_EXACT_BITS = 4_000_000_000


class Polynomial(Basis):
    """All monomials up to a degree, in graded lexicographic order.

    Parameters
    ----------
    degree
        Maximum total degree.
    bias
        Whether to include the constant feature.

    Examples
    --------
    >>> from networks import Polynomial
    >>> Polynomial(2).names(2)
    ['1', 'x1', 'x2', 'x1^2', 'x1*x2', 'x2^2']
    """

    def __init__(self, degree: int, *, bias: bool = True) -> None:
        self.degree = validate_integer(degree, "degree")
        if self.degree > MAX_DEGREE:
            raise NetworkError(f"degree must be at most {MAX_DEGREE:,}, not {degree}")
        self.bias = bool(bias)

    def _count_features(self, inputs: int) -> int:
        return comb(inputs + self.degree, inputs) - 1

    def _build_names(self, variables: list[str]) -> list[str]:
        return [
            "*".join(
                f"{variables[i]}^{power}" if power > 1 else variables[i]
                for i, power in Counter(factors).items()
            )
            for degree in range(1, self.degree + 1)
            for factors in combinations_with_replacement(range(len(variables)), degree)
        ]

    def _iter_products(self, inputs: int) -> Iterator[tuple[int, int, int]]:
        """Yield (i, start, stop): the next monomials are input i times the monomials in start:stop."""
        starts, stop = list(range(inputs)), inputs
        for _ in range(self.degree - 1):
            end = stop
            for i in range(inputs):
                yield i, starts[i], stop
                starts[i], end = end, end + stop - starts[i]
            stop = end

    def _fill_features(self, X: Floats, out: Floats) -> None:
        if self.degree:
            end = X.shape[1]
            out[:, :end] = X
            for i, start, stop in self._iter_products(X.shape[1]):
                np.multiply(out[:, start:stop], out[:, i, None], out=out[:, end : end + stop - start])
                end += stop - start

    def _compute_exact(self, points: ExactRows) -> ExactRows:
        inputs = len(points[0])
        if self.degree > 2 and inputs:
            heights = (max(max(abs(x.numerator), x.denominator) for x in point) for point in points)
            bits = sum(number.bit_length() - 1 for number in heights)
            if bits * self.degree * self._count_features(inputs) > MAX_EXACT_BITS:
                raise NetworkError(
                    f"the exact features of {self!r} here would have over {MAX_EXACT_BITS:,} bits: "
                    "use a lower degree, or fewer digits"
                )
        products = list(self._iter_products(inputs))
        rows = []
        for point in points:
            row: list[Fraction] = list(point) if self.degree else []
            for i, start, stop in products:
                row += [point[i] * value for value in row[start:stop]]
            rows.append(row)
        return rows

    def _format_arguments(self) -> list[str]:
        return [str(self.degree)]


class Linear(Polynomial):
    """The inputs themselves. With a threshold output, the hypothesis class is the halfspaces.

    Parameters
    ----------
    bias
        Whether to include the constant feature.

    Examples
    --------
    >>> from networks import Linear
    >>> Linear().names(2)
    ['1', 'x1', 'x2']
    """

    def __init__(self, *, bias: bool = True) -> None:
        super().__init__(1, bias=bias)

    def _format_arguments(self) -> list[str]:
        return []

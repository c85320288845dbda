"""Rational points that are stored as integers, since a million Fractions take seconds to build and read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import (
    Clamped,
    Context,
    Decimal,
    DecimalException,
    InvalidOperation,
    Rounded,
    Subnormal,
    localcontext,
)
from fractions import Fraction
from math import gcd
from typing import Self

# Rounding is an error, so the arithmetic is exact. Columns that span more digits are left to Fractions.
_EXACT_CONTEXT = Context(prec=60, Emin=-60, Emax=60, traps=[Clamped, InvalidOperation, Rounded, Subnormal])


@dataclass(frozen=True)
class ScaledPoints:
    """Coordinate k of point i is ``columns[k][i] / denominators[k]``, with the least such denominator."""

    columns: list[list[int]]
    denominators: list[int]

    @classmethod
    def from_decimals(cls, text_columns: Sequence[Sequence[str]]) -> Self | None:
        """Parse columns of decimal literals, or return None if any cell is not one or has too many digits."""
        columns, denominators = [], []
        for cells in text_columns:
            if "".join(cells).encode().translate(None, b"0123456789+-.eE "):
                return None
            try:
                with localcontext(_EXACT_CONTEXT):
                    values = list(map(Decimal, cells))
                    # An exact sum has the least exponent of its terms.
                    digits = -int(sum(map(abs, values), Decimal(0)).as_tuple().exponent)
                    column = list(map(int, map(Decimal(1).scaleb(digits).__mul__, values)))
            except DecimalException:
                return None
            divisor = gcd(10**digits, *column)
            columns.append(column if divisor == 1 else [x // divisor for x in column])
            denominators.append(10**digits // divisor)
        return cls(columns, denominators)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: int) -> list[Fraction]:
        return [Fraction(column[index], d) for column, d in zip(self.columns, self.denominators, strict=True)]

    def __iter__(self) -> Iterator[list[Fraction]]:
        return map(self.__getitem__, range(len(self)))

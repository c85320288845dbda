"""The failure probability of an answer, and the union bounds that divide it."""

from dataclasses import dataclass
from functools import cached_property
from string.templatelib import Template
from typing import NamedTuple

from pacbounds.numeric.evaluation import Number
from pacbounds.numeric.rounding import format_decimal
from pacbounds.rendering.document import Notation, Prose


class Correction(NamedTuple):
    """A union bound over `choice`, which divides delta by `factor`."""

    factor: Number
    choice: Prose


@dataclass(frozen=True)
class DeltaBudget:
    """The user's `total` failure probability, and each union-bound correction that was applied to it.

    Examples
    --------
    >>> from fractions import Fraction
    >>> DeltaBudget(Fraction(1, 20)).divide(5, "the models that were tried").remaining
    Fraction(1, 100)
    """

    total: Number
    corrections: tuple[Correction, ...] = ()

    def divide(self, factor: Number, choice: Prose) -> DeltaBudget:
        """Return the budget after a union bound over `choice`, a noun phrase."""
        return (
            self if factor == 1 else DeltaBudget(self.total, (*self.corrections, Correction(factor, choice)))
        )

    @cached_property
    def remaining(self) -> Number:
        """The delta at which the theorem is applied."""
        delta = self.total
        for correction in self.corrections:
            delta /= correction.factor
        return delta

    @property
    def steps(self) -> tuple[Template, ...]:
        """One sentence for each correction."""
        return tuple(
            t"A union bound over {choice:prose} divides `delta` by {_abbreviate_factor(factor)}."
            for factor, choice in self.corrections
        )


def _abbreviate_factor(factor: Number) -> Number | Notation:
    is_long = isinstance(factor, int) and factor >= 10**15
    return Notation.from_digits(format_decimal(factor, 6, up=False)) if is_long else factor

"""Confidence limits on the mean of a quantity in [0, 1] over independent units: rows, or groups of rows."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacbounds.answer import Answer
from pacbounds.classes import HypothesisClass
from pacbounds.models.observations import Codes
from pacbounds.numeric.evaluation import Number
from pacbounds.numeric.relations import Decision
from pacbounds.numeric.root_finding import find_min_decimal
from pacbounds.numeric.rounding import DIGITS, round_up_decimal
from pacbounds.questions import risk
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.theorems.families.data_dependent import test_set
from pacbounds.theorems.families.sequential import betting

# A total is rounded up to a multiple of its reciprocal, since an exact one can have hundreds of digits.
_TOTAL_DENOMINATOR = 10**12
_NEAR_ONE = Fraction(99, 100)


class Sample(NamedTuple):
    """The number of units, and the exact total of the quantity over them."""

    unit_count: int
    total: Fraction
    is_binary: bool
    """Whether the quantity can only be 0 or 1. That is known in advance, and never read from the values."""

    @property
    def mean(self) -> Fraction:
        return self.total / (self.unit_count or 1)


def summarize_values(values: NDArray[Any], groups: Codes | None, scale: Fraction) -> Sample:
    """Return the sample of `values`/`scale`. The value of a group is the mean of its rows."""
    if groups is None or not len(groups):
        return Sample(len(values), _compute_exact_sum(values) / scale, values.dtype == bool)
    group_sizes = np.bincount(groups)
    order = np.argsort(group_sizes[groups])
    sizes, starts = np.unique(group_sizes[groups[order]], return_index=True)
    blocks = zip(np.split(values[order], starts[1:]), sizes.tolist(), strict=True)
    total = sum(_compute_exact_sum(block) / size for block, size in blocks)
    return Sample(int(np.count_nonzero(group_sizes)), total / scale, False)


def _compute_exact_sum(values: NDArray[Any]) -> Fraction:
    if values.dtype == bool:
        return Fraction(int(np.count_nonzero(values)))
    terms, total = values.tolist(), Fraction(0)
    # fsum rounds the exact sum once, so each pass yields the next 53 bits.
    while remainder := math.fsum(terms):
        total += Fraction(remainder)
        terms.append(-remainder)
    return total


@dataclass(frozen=True)
class MeanBounder:
    """Computes one-sided limits, each of which fails with probability at most `delta`."""

    hypotheses: HypothesisClass
    delta: Number
    is_anytime: bool
    answers: list[Answer] = field(default_factory=list)
    """The result of each application of a theorem."""

    def compute_upper_limit(self, sample: Sample) -> Fraction:
        """Return the upper limit on the mean."""
        if not sample.unit_count:
            return Fraction(1)
        is_exact = sample.is_binary and Trait.SINGLE in self.hypotheses.traits and not self.is_anytime
        # Naming the exact tail saves solving the weaker theorems.
        fixed_size_theorem = test_set if is_exact else None
        answer = risk(
            self.hypotheses,
            samples=sample.unit_count,
            mistakes=Fraction(math.ceil(sample.total * _TOTAL_DENOMINATOR), _TOTAL_DENOMINATOR),
            delta=self.delta,
            theorem=betting if self.is_anytime else fixed_size_theorem,
            loss=None if sample.is_binary else Loss.BOUNDED,
        )
        self.answers.append(answer)
        if is_exact and answer.value > _NEAR_ONE and sample.total < sample.unit_count:
            return 1 - self._find_distance_from_one(sample)
        return min(Fraction(answer.value), Fraction(1))

    def compute_lower_limit(self, sample: Sample) -> Fraction:
        """Return the lower limit on the mean: 1 minus the upper limit on the mean of its complement."""
        return 1 - self.compute_upper_limit(sample._replace(total=sample.unit_count - sample.total))

    def _find_distance_from_one(self, sample: Sample) -> Fraction:
        """Solve the exact tail for 1/(1 - eps), so that a small lower limit keeps its significant digits."""
        values = {"k": int(sample.total), "m": sample.unit_count, "delta": self.delta}

        def decide(reciprocal: Fraction) -> Decision:
            if reciprocal <= 1:
                return Decision(False)
            return test_set.goals[0].decide({**values, "eps": 1 - 1 / reciprocal})

        # With k < m the tail is at most m*(1 - eps), so this value passes.
        start = Fraction(2 * int(sample.unit_count / self.delta))
        return -round_up_decimal(-1 / find_min_decimal(decide, start, decide(start), DIGITS), DIGITS)

"""The range of the loss. The theorems are for [0, 1], so a question about another range is rescaled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import sympy

from pacbounds.answer import Answer
from pacbounds.classes.core import HypothesisClass
from pacbounds.errors import InputError, NotApplicableError, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, format_value, is_symbolic, to_number, to_sympy
from pacbounds.numeric.rounding import compute_rounded_value
from pacbounds.rendering.document import Prose
from pacbounds.solvers.problem import is_less
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.validation import UNCONSTRAINED, is_array, validate_number

type LossLike = str | Sequence[FormulaLike]
"""The name "0-1" or "bounded", or a range such as ``(0, 10)``, "0..10" or "[0, 10]"."""

# These traits describe a class without reference to the unit of its loss.
_SCALE_FREE_TRAITS = frozenset(
    {Trait.SINGLE, Trait.FINITE, Trait.CONSTANTS, Trait.POSTERIOR, Trait.SAMPLED_POSTERIOR}
)
_RANGE_PATTERNS = (re.compile(r"(.+)\.\.(.+)"), re.compile(r"[\[(](.+?),(?![^(]*\).)(.+)[\])]"))


class LossRange(NamedTuple):
    """The kind of a loss, and the interval in which it lies."""

    kind: Loss = Loss.ZERO_ONE
    low: Number = 0
    high: Number = 1

    @property
    def is_unit(self) -> bool:
        """Whether the interval is [0, 1]."""
        return self.low == 0 and self.high == 1

    @property
    def interval(self) -> str:
        """The interval, as text."""
        return f"[{format_value(self.low)}, {format_value(self.high)}]"

    def to_unit(self, value: Number, *, is_difference: bool = False) -> Number:
        """Rescale a mean loss, or a difference of two, to the range [0, 1]."""
        if self.is_unit:
            return value
        offset = 0 if is_difference else self.low
        return to_number((to_sympy(value) - to_sympy(offset)) / to_sympy(self.high - self.low))

    def from_unit(self, value: Number, *, is_difference: bool = False) -> Number:
        """Invert `to_unit`."""
        if self.is_unit:
            return value
        offset = 0 if is_difference else self.low
        return to_number(to_sympy(offset) + to_sympy(value) * to_sympy(self.high - self.low))


@dataclass(frozen=True, repr=False)
class RescaledAnswer(Answer):
    """A bound in the units of a loss whose range is not [0, 1]."""

    is_trivial: bool = False

    @property
    def vacuous(self) -> bool:
        """Whether the range of the loss alone implies the bound."""
        return self.is_trivial

    def _list_notes(self) -> tuple[Prose, ...]:
        vacuous_note = ("The range of the loss alone implies this bound.",) if self.vacuous else ()
        return (*vacuous_note, *self.explanation.notes)


def resolve_loss(
    loss: LossLike | None, hypotheses: HypothesisClass, *, has_empirical_risk: bool
) -> LossRange:
    """Validate `loss`, and that the capacity of `hypotheses` covers it. The default is the class's own."""
    if hypotheses.surrogate:
        hypotheses.surrogate.validate_declaration(loss, is_required=has_empirical_risk)
        return LossRange(Loss.BOUNDED)
    if loss is None or (isinstance(loss, str) and loss.strip() == Loss.ZERO_ONE):
        # A bound for a loss in [0, 1] covers the 0-1 loss.
        return LossRange(hypotheses.loss)
    is_named = isinstance(loss, str) and loss.strip().lower() == Loss.BOUNDED
    loss_range = LossRange(Loss.BOUNDED) if is_named else _parse_range(loss)
    if not hypotheses.can_bound_real_loss:
        raise NotApplicableError(
            f"the capacity of {hypotheses.name} is for the 0-1 loss; for a real-valued loss use "
            "pseudo_dimension(d), phi_regressor(weights), or finite(1) on a test set"
        )
    if not (loss_range.is_unit or hypotheses.traits.keys() <= _SCALE_FREE_TRAITS):
        raise NotApplicableError(
            f"the parameters of {hypotheses.name} are for a loss in [0, 1]; rescale the loss to that range"
        )
    return loss_range


def _parse_range(loss: LossLike) -> LossRange:
    endpoints: Sequence[FormulaLike] = loss if is_array(loss) else ()
    if isinstance(loss, str):
        matches = (pattern.fullmatch(loss.strip()) for pattern in _RANGE_PATTERNS)
        endpoints = next((match.groups() for match in matches if match), ())
    if len(endpoints) != 2:
        raise InputError(f'loss must be "0-1", "bounded" or a range such as 0..10, not {quote_value(loss)}')
    low, high = (_validate_endpoint(value, up=up) for value, up in zip(endpoints, (False, True), strict=True))
    if not is_symbolic(high - low) and not is_less(0, to_number(to_sympy(high - low))):
        raise InputError(f"write the range of the loss from low to high, not {quote_value(loss)}")
    return LossRange(Loss.BOUNDED, low, high)


def _validate_endpoint(value: FormulaLike, *, up: bool) -> Number:
    """An irrational endpoint is rounded outward, so that rescaled answers stay rational."""
    number = validate_number(value, "each end of the range of the loss", UNCONSTRAINED)
    if isinstance(number, sympy.Basic) and not is_symbolic(number):
        return compute_rounded_value(number, {}, up=up)
    return number


def rescale_answer(answer: Answer, loss: LossRange, *, is_difference: bool) -> Answer:
    """Convert a bound on a risk, or on a difference of two, to the units of the loss."""
    if loss.is_unit:
        return answer
    values = {entry.name: getattr(answer, entry.name) for entry in fields(Answer)}
    value = loss.from_unit(answer.value, is_difference=is_difference)
    return replace(RescaledAnswer(**values), value=value, is_probability=False, is_trivial=answer.vacuous)

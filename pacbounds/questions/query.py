"""A question, validated once: the class, the event, the known quantities and the unknown."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from string.templatelib import Template

from pacbounds.classes.core import CONTINUOUS_LOSS, HypothesisClass
from pacbounds.errors import NotApplicableError
from pacbounds.numeric.evaluation import Number, Values, is_symbolic
from pacbounds.questions.budget import DeltaBudget
from pacbounds.questions.losses import LossRange
from pacbounds.solvers.problem import Unknown, divide_exactly
from pacbounds.theorems.enums import Event, Learner, Loss, Trait
from pacbounds.theorems.guarantee import Guarantee


class Target(StrEnum):
    """The quantity that `eps` bounds."""

    ERROR = "error"
    GAP = "gap"
    ONE_SIDED_GAP = "one-sided gap"
    EXCESS = "excess"

    @property
    def events(self) -> tuple[Event, ...]:
        """The events whose bounds imply a bound on this quantity."""
        return _IMPLYING_EVENTS[self]


_IMPLYING_EVENTS = {
    Target.ERROR: (Event.ERROR, Event.GAP, Event.ONE_SIDED_GAP),
    Target.GAP: (Event.GAP,),
    Target.ONE_SIDED_GAP: (Event.GAP, Event.ONE_SIDED_GAP),
    Target.EXCESS: (Event.GAP, Event.EXCESS),
}


@dataclass(frozen=True, kw_only=True)
class Query:
    """Of `sample_count`, `eps` and `budget`, the one that `unknown` names is None.

    Losses are rescaled to [0, 1]. `loss` converts them back to the user's units.
    """

    hypotheses: HypothesisClass
    unknown: Unknown
    target: Target = Target.ERROR
    loss: LossRange = field(default_factory=LossRange)
    learner: Learner = Learner.ANY
    theorem: Guarantee | None = None
    """The theorem that the user named, if any."""
    sample_count: Number | None = None
    mistakes: Number | None = None
    """The total training loss, if `sample_count` is known."""
    train_error: Number | None = None
    """The empirical risk that is allowed, if `sample_count` is the unknown."""
    eps: Number | None = None
    budget: DeltaBudget | None = None

    def __post_init__(self) -> None:
        if self.learner != Learner.MAX_MARGIN:
            return
        if Trait.LINEAR not in self.hypotheses.traits:
            raise NotApplicableError(
                f"max-margin needs {Trait.LINEAR.description}, and {self.hypotheses.name} is not one"
            )
        if self.target != Target.ERROR or self.mistakes not in (None, 0) or self.train_error not in (None, 0):
            raise NotApplicableError("a max-margin learner separates the sample, so it has no mistakes")

    @property
    def has_real_loss(self) -> bool:
        """Whether the loss may take values other than 0 and 1."""
        return self.loss.kind == Loss.BOUNDED

    @cached_property
    def values(self) -> Values:
        """The known quantities, under the catalogue's symbols."""
        values = {
            "m": self.sample_count,
            "k": self.mistakes,
            "train_error": self.train_error,
            "eps": self.eps,
            "delta": self.budget.remaining if self.budget else None,
        }
        return {name: value for name, value in values.items() if value is not None}

    @cached_property
    def is_symbolic(self) -> bool:
        """Whether the class or a known quantity has symbols."""
        return bool(self.hypotheses.symbols) or any(map(is_symbolic, self.values.values()))

    @property
    def user_eps(self) -> Number:
        """`eps` in the units of the loss."""
        assert self.eps is not None
        return self.loss.from_unit(self.eps, is_difference=self.target != Target.ERROR)

    @property
    def risk_noun(self) -> str:
        """The name of the quantity that is bounded."""
        return "expected loss" if self._is_about_losses else "true error"

    @property
    def empirical_noun(self) -> str:
        """The name of the quantity that is measured on the sample."""
        if self.hypotheses.surrogate:
            return self.hypotheses.surrogate.noun
        return "mean training loss" if self._is_about_losses else "training error"

    @property
    def _is_about_losses(self) -> bool:
        if surrogate := self.hypotheses.surrogate:
            return surrogate == CONTINUOUS_LOSS
        return self.has_real_loss and not (self.hypotheses.learner and self.loss.is_unit)

    def describe_subject(self, quantifier: str) -> str:
        """Return what the guarantee covers: any hypothesis of a fixed class, or one learner's output."""
        return (self.hypotheses.learner or self.learner).output or f"{quantifier} hypothesis"

    def describe_sample(self) -> Template:
        """Return the sample of known size, as a noun phrase."""
        return t"{self.sample_count} {'example' if self.sample_count == 1 else 'examples'}"

    def describe_fit(self, qualifier: str = "") -> Template:
        """Return the performance on a sample of known size, as a noun phrase."""
        assert self.mistakes is not None and self.sample_count is not None
        if not self.has_real_loss:
            return t"{qualifier}{self.mistakes} {'mistake' if self.mistakes == 1 else 'mistakes'}"
        mean = self.loss.from_unit(divide_exactly(self.mistakes, self.sample_count))
        return t"{self.empirical_noun} {qualifier}{mean}"

    def describe_gap(self, size: Template) -> Template:
        """Return the clause that says that no gap exceeds `size`."""
        relation = t"within {size} of" if self.target == Target.GAP else t"at most {size} above"
        return (
            t"{self.describe_subject('every')} has its {self.risk_noun} {relation} its {self.empirical_noun}"
        )

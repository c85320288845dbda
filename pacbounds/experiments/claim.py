"""The statement that a simulation tests: a quantity is at most a bound, except with probability delta."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

from pacbounds.answer import Answer
from pacbounds.classes.core import HypothesisClass
from pacbounds.errors import NotApplicableError
from pacbounds.numeric.evaluation import Number
from pacbounds.questions.generalization import gap, risk
from pacbounds.questions.query import Target
from pacbounds.questions.sample_complexity import build_size_query, compute_upper_bound
from pacbounds.theorems.enums import Learner, Loss
from pacbounds.theorems.guarantee import Guarantee

MAX_EXCESS = Fraction(999, 1000)
MAX_INVERSION_STEPS = 12
_NOUNS = {
    Target.ERROR: "true error",
    Target.GAP: "generalization gap",
    Target.ONE_SIDED_GAP: "one-sided generalization gap",
    Target.EXCESS: "excess risk",
}


@dataclass(frozen=True)
class BoundUnderTest:
    """The bound on `quantity` is `error` if that is given, and otherwise the certified one.

    With `is_lower_bound`, it is the opposite: every learner exceeds `error` with probability above delta.
    """

    hypotheses: HypothesisClass
    samples: int
    delta: Number
    error: Number | None = None
    theorem: Guarantee | None = None
    learner: Learner | None = None
    observed: bool = True
    quantity: Target = Target.ERROR
    has_real_loss: bool = False
    is_lower_bound: bool = False
    necessary: Answer | None = None
    """The lower bound that gave `samples`, if that was not an argument."""
    _answers: dict[float, Answer] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def noun(self) -> str:
        """The name of `quantity` in a sentence."""
        return "risk" if self.has_real_loss and self.quantity == Target.ERROR else _NOUNS[self.quantity]

    @property
    def keyword(self) -> str:
        """The argument of `simulate` that takes a bound on `quantity`."""
        return Target.GAP.value if self.quantity == Target.ONE_SIDED_GAP else self.quantity.value

    def certify_bound(self, mistakes: float) -> Answer:
        """Return the certified bound, which is cached. Only that on the true error depends on `mistakes`."""
        key = mistakes if self.quantity == Target.ERROR else 0
        if key not in self._answers:
            self._answers[key] = self._compute_answer(key)
        return self._answers[key]

    def compute_bound(self, mistakes: float) -> Number | None:
        """Return the bound, at most 1, or None if the theorem does not apply to this mistake count."""
        if self.error is not None:
            return self.error
        try:
            return min(self.certify_bound(mistakes).value, Fraction(1))
        except NotApplicableError:
            return None

    def _compute_answer(self, mistakes: float) -> Answer:
        loss = Loss.BOUNDED.value if self.has_real_loss else None
        if self.quantity == Target.EXCESS:
            return self._invert_sample_size(loss)
        if self.quantity != Target.ERROR:
            return gap(
                self.hypotheses,
                samples=self.samples,
                delta=self.delta,
                theorem=self.theorem,
                two_sided=self.quantity == Target.GAP,
                loss=loss,
            )
        return risk(
            self.hypotheses,
            samples=self.samples,
            mistakes=mistakes,
            delta=self.delta,
            theorem=self.theorem,
            learner=self.learner,
            loss=loss,
            observed=self.observed,
        )

    def _invert_sample_size(self, loss: str | None) -> Answer:
        """Return nearly the least excess risk for which `sample_size` certifies `samples`, or else 1."""
        excess, bound, source = Fraction(1, 10), Fraction(1), None
        for _ in range(MAX_INVERSION_STEPS):
            answer = compute_upper_bound(
                build_size_query(
                    self.hypotheses, None, None, None, excess, self.delta, self.theorem, None, True, loss
                )
            )
            ratio = float(answer.value / self.samples)
            if ratio <= 1 and excess < bound:
                bound, source = excess, answer
            if 0.997 < ratio <= 1 or (ratio > 1 and excess == MAX_EXCESS):
                break
            # The sample size is about inversely proportional to the square of the excess risk.
            excess = min(MAX_EXCESS, Fraction(f"{excess * math.sqrt(ratio) * 1.0006:.4g}"))
        return replace(source or answer, quantity="excess", relation="<=", value=bound)

"""What is known about a class's VC dimension and growth function, with the reasons."""

from dataclasses import dataclass, field
from string.templatelib import Template
from typing import cast

from pacbounds.answer import Answer, Explanation
from pacbounds.classes.core import CapacityBound, HypothesisClass, Interval
from pacbounds.classes.registry import ClassLike, to_class
from pacbounds.errors import NotApplicableError
from pacbounds.formula.conversion import FormulaLike, substitute_values
from pacbounds.numeric.evaluation import Number, format_value, is_symbolic, to_sympy
from pacbounds.numeric.rounding import compute_rounded_value
from pacbounds.questions.arguments import validate_sample_count
from pacbounds.questions.description import add_class_conditions
from pacbounds.rendering.document import Math, Prose
from pacbounds.rendering.renderable import Json
from pacbounds.solvers.conditions import collect_domains
from pacbounds.solvers.growth import ALL_LABELLINGS
from pacbounds.theorems.enums import Loss
from pacbounds.validation import POSITIVE_COUNT

_TRIVIAL_BOUND = CapacityBound(ALL_LABELLINGS, "all labellings", theorem="the trivial bound")


@dataclass(frozen=True, repr=False)
class Capacity(Answer):
    """An answer whose `value` is `growth` or, without a sample size, the upper end of `vc`."""

    vc: Interval = field(default_factory=lambda: Interval(0, None))
    growth: Number | None = None

    def to_json(self) -> dict[str, Json]:
        """Return the answer as a JSON object, with the keys "vc" and "growth"."""
        lower, upper = (end if end is None or isinstance(end, int) else format_value(end) for end in self.vc)
        growth = None if self.growth is None else self.get_json_value()
        return super().to_json() | {"vc": {"lower": lower, "upper": upper}, "growth": growth}

    def get_json_value(self) -> int | str | None:
        """Return the value, or None if no upper bound is known."""
        return None if self.value is None else super().get_json_value()

    def build_statement(self) -> Template:
        """Return the range of the VC dimension, and the growth if it was requested."""
        dimension = t"{Math(str(self.vc))}"
        return dimension if self.growth is None else t"{dimension}, and {super().build_statement()}"


def capacity(cls: ClassLike, *, samples: FormulaLike | None = None) -> Capacity:
    """Return the known range of a class's VC dimension and, with `samples`, a bound on its growth function.

    Parameters
    ----------
    cls : HypothesisClass or str
    samples : int or formula, optional

    Returns
    -------
    Answer
        With the further attributes `vc` and `growth`.

    Examples
    --------
    >>> capacity("halfspaces(2)", samples=4).headline()
    'd = 3, and tau(4) <= 14'
    """
    hypotheses = to_class(cls)
    if hypotheses.learner:
        raise NotApplicableError(f"{hypotheses.name} depends on the sample, and has no capacity of its own")
    size = None if samples is None else validate_sample_count(samples)
    domains, relations = collect_domains([] if size is None else [(size, POSITIVE_COUNT)])
    if size is None:
        origin = (hypotheses.best_upper_bound or hypotheses.best_lower_bound).origin
        quantity, value, growth = "d", hypotheses.vc.upper, None
    else:
        origin, quantity = _select_growth_bound(hypotheses, size), f"tau({format_value(size)})"
        value = growth = hypotheses.growth(size)
        relations += [
            substitute_values(c, {"m": size}) for c in origin.growth_bound.extend_to_all_sizes().conditions
        ]
    answer = Capacity(
        quantity,
        "<=",
        value,
        origin.theorem,
        lambda: _explain_capacity(hypotheses, size),
        vc=hypotheses.vc,
        growth=growth,
    )
    return cast("Capacity", add_class_conditions(hypotheses, answer, domains, relations))


def _select_growth_bound(hypotheses: HypothesisClass, size: Number) -> CapacityBound:
    bounds = (*hypotheses.growth_bounds, _TRIVIAL_BOUND)
    if hypotheses.symbols or is_symbolic(size):
        return bounds[0]
    return min(
        bounds, key=lambda bound: to_sympy(compute_rounded_value(bound.global_formula, {"m": size}, up=True))
    )


def _explain_capacity(hypotheses: HypothesisClass, size: Number | None) -> Explanation:
    lower, upper = hypotheses.best_lower_bound, hypotheses.best_upper_bound
    steps: list[Prose] = [bound.describe_growth() for bound in hypotheses.growth_bounds]
    if upper is None:
        steps.append(t"No upper bound: {hypotheses.no_growth_reason}.")
    else:
        steps.append(t"{Math(f'd <= {format_value(upper.value)}')} ({upper.origin.reason:prose}).")
    steps.append(t"{Math(f'd >= {format_value(lower.value)}')} ({lower.origin.reason:prose}).")
    growth = t"" if size is None else t", and its growth function at {size} points"
    assumptions = hypotheses.assumes
    if lower.value != 0:
        assumptions += ("The lower bound assumes that the inputs range over their entire space.",)
    notes = () if hypotheses.binary else ("With several outputs, these count the patterns of mistakes.",)
    noun = "VC dimension"
    if hypotheses.loss == Loss.BOUNDED:
        noun, notes = "pseudo-dimension of the losses", ("These count the patterns `loss > u`.",)
    summary = t"The {noun} of {hypotheses.name}, {hypotheses.description}{growth}."
    return Explanation(summary, "", assumptions, tuple(steps), notes)

"""The confidence limits that `certify` and `certify_predictions` return."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from string.templatelib import Template

from pacbounds.answer import Answer
from pacbounds.numeric.rounding import DIGITS, format_decimal
from pacbounds.rendering.document import Document, Math, Notation, Prose, Table
from pacbounds.rendering.renderable import Json

_AT_MOST, _AT_LEAST = Notation(" <= ", r" \le "), Notation(" >= ", r" \ge ")


@dataclass(frozen=True, repr=False)
class CertifiedError(Answer):
    """Confidence limits on the true error (risk) of one model, or on another metric.

    It has every attribute of `Answer`, and these. `value` is the upper limit, or the lower one if only that
    was computed.

    Attributes
    ----------
    lower, upper : Fraction
        The limits, rounded outward. One that was not requested is the end of the metric's range. With
        `parts`, they enclose the limits of every part.
    estimate : Fraction or None
        The metric on these examples. None if there is no single one.
    samples : int
        The number of independent units that the metric averages over: examples, or groups.
    mistakes : int or None
        The number of misclassified examples in those units. None for a regressor.
    baseline : Fraction or None
        The metric, on these examples, of a predictor that ignores its input: for the error, the
        majority-class classifier. It is 0 in a paired comparison, and None with `parts`.
    useful : bool
        Whether the limits show that the model is better than `baseline`, in every part.
    needed : int or None
        If an upper bound on the error is not below `baseline`: the approximate sample size at which it would
        be, at the same empirical risk. None if there is none.
    parts : dict
        The `CertifiedError` of each class or subgroup. They all hold at once.

    Examples
    --------
    >>> import pacbounds as pb
    >>> bound = pb.certify_predictions([0, 0, 1, 1], [0, 0, 1, 1], delta=0.05)
    >>> bound.value_text(3), bound.baseline, bound.useful
    ('0.528', Fraction(1, 2), False)
    """

    samples: int = 0
    mistakes: int | None = 0
    baseline: Fraction | None = None
    needed: int | None = field(default=None, compare=False)
    lower: Fraction = Fraction(0)
    upper: Fraction = Fraction(1)
    estimate: Fraction | None = None
    useful: bool = False
    parts: Mapping[Hashable, CertifiedError] = field(default_factory=dict, hash=False)
    is_two_sided: bool = False
    is_trivial: bool = False
    qualifier: str = ""
    """What the headline adds in parentheses, such as that the bound is not below the baseline."""

    @property
    def vacuous(self) -> bool:
        """Whether the range of the metric alone implies the limits."""
        return self.is_trivial

    def build_statement(self) -> Template:
        """Return the metric with its limits, as mathematics."""
        is_word = self.quantity.isalpha()
        name = Math(self.quantity) if is_word else Notation(self.quantity, rf"\text{{{self.quantity}}}")
        lower = t"{_format_limit(self.lower, up=False)}{_AT_MOST}" if self.is_two_sided else t""
        return t"{lower}{name}{_AT_MOST if self.rounds_up else _AT_LEAST}{self.get_printed_value()}"

    def build_remark(self) -> Template:
        """Return what qualifies the statement."""
        return super().build_remark() + (t" ({self.qualifier})" if self.qualifier else t"")

    def to_document(self) -> Document:
        """Return the statement, a table of the parts if there are any, and the explanation."""
        statement, summary, *lists = super().to_document()
        rows = [
            [
                t"{format(label)}",
                t"{part.samples}",
                t"{format_estimate(part.estimate)}",
                t"{_format_limit(part.lower, up=False)}",
                t"{_format_limit(part.upper, up=True)}",
                t"{format_estimate(part.baseline)}",
            ]
            for label, part in self.parts.items()
        ]
        table = Table(("category", "samples", "estimate", "lower", "upper", "baseline"), rows, "lrrrrr")
        return [statement, summary, *([table] if rows else []), *lists]

    def to_json(self) -> dict[str, Json]:
        """Return the limits and their counts as a JSON object, as `--json` prints it."""
        parts = [{"category": str(label), **part._get_json_fields()} for label, part in self.parts.items()]
        return super().to_json() | self._get_json_fields() | {"needed": self.needed, "parts": parts}

    def _get_json_fields(self) -> dict[str, Json]:
        return {
            "lower": format_decimal(self.lower, DIGITS, up=False),
            "upper": self.get_json_value() if self.rounds_up else format_decimal(self.upper, DIGITS, up=True),
            "estimate": None if self.estimate is None else format_estimate(self.estimate, 12),
            "baseline": None if self.baseline is None else format_decimal(self.baseline, 12, up=False),
            "samples": self.samples,
            "mistakes": self.mistakes,
            "useful": self.useful,
        }

    def _list_notes(self) -> tuple[Prose, ...]:
        return super()._list_notes() if self.is_probability else self.explanation.notes


def format_estimate(value: Fraction | None, digits: int = 3) -> str:
    """Format a value that is not a limit, rounded to nearest."""
    return "none" if value is None else f"{float(value):.{digits}g}"


def _format_limit(value: Fraction, *, up: bool) -> Notation:
    return Notation.from_digits(format_decimal(value, 6, up=up))

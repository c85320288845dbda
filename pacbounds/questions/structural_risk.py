"""Structural risk minimization: one risk bound for each of several classes, under a weighted union bound."""

from collections.abc import Sequence
from dataclasses import dataclass

from pacbounds.answer import Answer
from pacbounds.classes.registry import ClassLike, to_class
from pacbounds.errors import InputError, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, format_value, to_sympy
from pacbounds.questions.arguments import validate_probability
from pacbounds.questions.generalization import risk
from pacbounds.rendering.document import Document, Equation, Math, Paragraph, Table
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.theorems.custom import validate_weights
from pacbounds.theorems.record import Theorem
from pacbounds.validation import is_array


@dataclass(frozen=True, eq=False, repr=False)
class StructuralRisk(Renderable):
    """Risk bounds that hold simultaneously with probability `1 - delta`, and the least of them.

    Attributes
    ----------
    names, weights, answers : tuple
        For each class, its name, its share of `delta` and its bound.

    Examples
    --------
    >>> classes = ["finite(10)", "finite(10^9)"]
    >>> minimize_structural_risk(classes, samples=200, mistakes=[5, 4], delta=0.05).index
    0
    """

    names: tuple[str, ...]
    weights: tuple[Number, ...]
    answers: tuple[Answer, ...]
    delta: Number

    @property
    def index(self) -> int:
        """The position of the class with the least bound."""
        return min(range(len(self.answers)), key=lambda index: self.answers[index].value)

    @property
    def value(self) -> Number:
        """The least bound, which holds for the hypothesis of the selected class."""
        return self.answers[self.index].value

    def to_document(self) -> Document:
        """Return the least bound, and a row for each class."""
        best_answer = self.answers[self.index]
        rows = [
            [t"{name}", t"{Math(format_value(weight))}", t"{answer.get_printed_value()}", t"{answer.theorem}"]
            for name, weight, answer in zip(self.names, self.weights, self.answers, strict=True)
        ]
        summary = (
            t"{self.names[self.index]} has the least bound. All hold simultaneously, "
            t"except with probability {Math(format_value(self.delta))}."
        )
        return [
            Equation(best_answer.build_statement(), best_answer.build_remark()),
            Paragraph([summary, "The classes and the weights must be independent of the sample."]),
            Table(["class", "weight", "error", "theorem"], rows, "lrrl"),
        ]

    def to_json(self) -> dict[str, Json]:
        """Return the result as a JSON object, as `--json` prints it."""
        rows: list[Json] = [
            {"class": name, "weight": format_value(weight), **answer.to_json()}
            for name, weight, answer in zip(self.names, self.weights, self.answers, strict=True)
        ]
        return {"value": self.answers[self.index].get_json_value(), "index": self.index, "rows": rows}


def minimize_structural_risk(
    classes: Sequence[ClassLike],
    *,
    samples: FormulaLike | None = None,
    mistakes: Sequence[FormulaLike] | None = None,
    delta: FormulaLike | None = None,
    weights: Sequence[FormulaLike] | None = None,
    theorem: str | Theorem | None = None,
) -> StructuralRisk:
    """Select among hypothesis classes by their risk bounds, with a union bound that covers the selection.

    Parameters
    ----------
    classes : list of HypothesisClass or str
    samples : int
    mistakes : list of int
        The training mistakes of the hypothesis that was fitted in each class.
    delta : number
    weights : list of numbers, optional
        The share of `delta` for each class, fixed before the sample was seen. Their sum is at most 1. By
        default they are equal.
    theorem : str or Theorem, optional
        As for `risk`.

    Returns
    -------
    StructuralRisk

    Examples
    --------
    >>> classes = ["vc(2)", "vc(10)", "vc(80)"]
    >>> minimize_structural_risk(classes, samples=2000, mistakes=[300, 40, 10], delta=0.05).index
    1
    """
    if not isinstance(classes, list | tuple) or not classes:
        raise InputError(f"classes must be a list of hypothesis classes, not {quote_value(classes)}")
    if mistakes is None or not is_array(mistakes) or len(mistakes) != len(classes):
        raise InputError(f"mistakes must be a list of {len(classes)} counts, not {quote_value(mistakes)}")
    total, shares = validate_probability(delta, "delta"), validate_weights(weights, len(classes))
    hypotheses = list(map(to_class, classes))
    answers = tuple(
        risk(candidate, samples=samples, mistakes=count, delta=share * to_sympy(total), theorem=theorem)
        for candidate, count, share in zip(hypotheses, mistakes, shares, strict=True)
    )
    if any(answer.is_symbolic for answer in answers):
        raise InputError("the bounds are compared as numbers, so no argument may have a symbol")
    return StructuralRisk(tuple(candidate.name for candidate in hypotheses), tuple(shares), answers, total)

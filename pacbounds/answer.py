"""The result of a question: a value, the conditions under which it holds, and its derivation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from string.templatelib import Template
from typing import Any, Self

import sympy

from pacbounds.formula.condition import Condition
from pacbounds.formula.digits import format_integer
from pacbounds.numeric.evaluation import Number, format_value
from pacbounds.numeric.rounding import DIGITS, format_decimal, to_mpmath
from pacbounds.rendering.bibtex import Citable
from pacbounds.rendering.document import (
    Block,
    Document,
    Equation,
    ItemList,
    Math,
    Notation,
    Paragraph,
    Prose,
    TheoremBlock,
    freeze_prose,
    join_prose,
)
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.rendering.text import render_inline_text

_LATEX_RELATIONS = {"<=": r"\le", ">=": r"\ge"}
# Python's JSON writer rejects integers of more than 4,300 digits.
_MAX_JSON_INTEGER_BITS = 14_000


@dataclass(frozen=True)
class Explanation:
    """Why an answer holds. `summary` states what the value guarantees."""

    summary: Prose
    source: str = ""
    assumptions: tuple[Prose, ...] = ()
    steps: tuple[Prose, ...] = ()
    notes: tuple[Prose, ...] = ()
    references: tuple[Citable, ...] = ()

    def __call__(self) -> Self:
        """Return itself, so that a finished explanation can be passed as `Answer.explain`."""
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        lists = (tuple(map(freeze_prose, items)) for items in (self.assumptions, self.steps, self.notes))
        return Explanation, (freeze_prose(self.summary), self.source, *lists, self.references)


@dataclass(frozen=True, repr=False)
class Answer(Renderable):
    """A statement `quantity relation value`, such as m >= 31801, with the theorem that gives it.

    Attributes
    ----------
    quantity, relation : str
        The left side and the relation sign.
    value : int, Fraction, mpmath.mpf, sympy.Expr or numpy.ndarray
        An `int` for a count. A conservatively rounded `Fraction` for any other number, or a sympy `Float`
        if it is too small for that. An expression if an argument was a symbol.
    theorem : str
        The name of the theorem that was applied.
    parameters : dict
        The values at which the theorem was applied, including its optimized parameters.
    necessary : Answer or None
        For a sample complexity, the matching lower bound.
    conditions : tuple of str
        The relations among the symbols that a symbolic answer requires. Every format prints them.

    Examples
    --------
    >>> import pacbounds as pb
    >>> answer = pb.sample_size("finite(1000)", error=0.1, delta=0.05)
    >>> answer.value, answer.theorem
    (94, 'occam')
    """

    quantity: str
    relation: str
    value: Any
    theorem: str
    explain: Callable[[], Explanation] = field(compare=False)
    """Called on first use, since most callers need only the value."""
    parameters: Mapping[str, Number] = field(default_factory=dict, compare=False)
    necessary: Answer | None = None
    is_probability: bool = False
    rounds_up: bool = True
    digits: int | None = None
    conditions: tuple[Condition, ...] = ()

    @cached_property
    def explanation(self) -> Explanation:
        """The assumptions, steps and notes, before rendering."""
        return self.explain()

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the answer assumes of the data and the class, as text."""
        return tuple(map(render_inline_text, self.explanation.assumptions))

    @property
    def steps(self) -> tuple[str, ...]:
        """The derivation, as text."""
        return tuple(map(render_inline_text, self.explanation.steps))

    @property
    def notes(self) -> tuple[str, ...]:
        """Remarks, such as errata of the theorem's source, as text."""
        return tuple(map(render_inline_text, self._list_notes()))

    @property
    def is_symbolic(self) -> bool:
        """Whether `value` is a formula."""
        return isinstance(self.value, sympy.Basic) and not self.value.is_Float

    @property
    def vacuous(self) -> bool:
        """Whether this bounds a probability by 1 or more."""
        return self.is_probability and not self.is_symbolic and bool(self.value >= 1)

    def with_digits(self, digits: int | None) -> Self:
        """Return a copy whose value is an mpmath number with `digits` significant digits."""
        if digits is None or self.is_symbolic or isinstance(self.value, int):
            return self
        return replace(self, value=to_mpmath(self.value, int(digits), up=self.rounds_up), digits=int(digits))

    def with_explanation(
        self,
        *,
        summary: Prose | None = None,
        first_steps: Callable[[], Sequence[Prose]] = tuple,
        steps: Sequence[Prose] = (),
        assumptions: Sequence[Prose] = (),
        notes: Sequence[Prose] = (),
    ) -> Self:
        """Return a copy with another `summary`, and with the other arguments added to its explanation."""

        def explain() -> Explanation:
            base = self.explanation
            return Explanation(
                base.summary if summary is None else summary,
                base.source,
                (*base.assumptions, *assumptions),
                (*first_steps(), *base.steps, *steps),
                (*base.notes, *notes),
                base.references,
            )

        return replace(self, explain=explain)

    def get_printed_value(self, digits: int | None = None) -> Math | Notation:
        """Return the value for printing, rounded conservatively to `digits` significant digits."""
        if self.is_symbolic:
            return Math(self.value, unevaluated=False)
        if self._is_array():
            return Notation(str(self.value), rf"\text{{an array of shape {self.value.shape}}}")
        if isinstance(self.value, int):
            return Notation.from_digits(format_integer(self.value, grouped=True))
        digit_count = self.digits or digits or (10 if self.relation == "=" else 6)
        return Notation.from_digits(format_decimal(self.value, digit_count, up=self.rounds_up))

    def value_text(self, digits: int | None = None) -> str:
        """Return the value as text, rounded conservatively to `digits` significant digits."""
        return str(self.get_printed_value(digits))

    def get_json_value(self) -> int | str | None:
        """Return the value as an integer if it is a count, and otherwise as text."""
        if isinstance(self.value, int):
            is_short = self.value.bit_length() < _MAX_JSON_INTEGER_BITS
            return self.value if is_short else format_integer(self.value)
        return self.value_text(DIGITS)

    def to_json(self) -> dict[str, Json]:
        """Return the answer as a JSON object, as `--json` prints it."""
        return {
            "quantity": self.quantity,
            "relation": self.relation,
            "value": self.get_json_value(),
            "conditions": list(map(str, self.conditions)),
            "vacuous": self.vacuous,
            "theorem": self.theorem,
            "meaning": render_inline_text(self.explanation.summary),
            "source": self.explanation.source,
            "parameters": {name: format_value(value) for name, value in self.parameters.items()},
            "assumptions": list(self.assumptions),
            "steps": list(self.steps),
            "notes": list(self.notes),
            "necessary": self.necessary.to_json() if self.necessary else None,
        }

    def headline(self) -> str:
        """Return the statement and its conditions on one line."""
        return render_inline_text(t"{self.build_statement()}{self.build_remark()}")

    def build_statement(self) -> Template:
        """Return `quantity relation value`, as mathematics."""
        sign = (
            r"\approx" if self._is_rounded_equality() else _LATEX_RELATIONS.get(self.relation, self.relation)
        )
        return t"{Math(self.quantity)}{Notation(f' {self.relation} ', f' {sign} ')}{self.get_printed_value()}"

    def build_remark(self) -> Template:
        """Return what qualifies the statement: its rounding, whether it is vacuous, and its conditions."""
        remark = t""
        if self._is_rounded_equality():
            remark += t" (rounded {'up' if self.rounds_up else 'down'})"
        if self.vacuous:
            remark += t" (vacuous)"
        if self.conditions:
            remark += t", if {join_prose(' and ', self.conditions)}"
        return remark

    def to_document(self) -> Document:
        """Return the statement, the lower bound if there is one, and the explanation."""
        explanation = self.explanation
        blocks: list[Block] = [
            Equation(self.build_statement(), self.build_remark()),
            Paragraph([explanation.summary, self._build_citation()]),
        ]
        if lower := self.necessary:
            statement = t"Necessary: {lower.build_statement()}{lower.build_remark()}."
            blocks.append(
                Paragraph([statement, t"{lower.explanation.summary:prose} {lower._build_citation()}"])
            )
        return [
            *blocks,
            ItemList("Assumptions", explanation.assumptions),
            ItemList("Steps", explanation.steps, numbered=True),
            ItemList("Notes", self._list_notes()),
        ]

    def to_theorem(self, *, full_proof: bool = False) -> Document:
        """Return a theorem with the assumptions and conditions, and another for the lower bound."""
        explanation = self.explanation
        remark = self.build_remark()
        statement: list[Block] = [
            Paragraph([*explanation.assumptions, explanation.summary]),
            Equation(self.build_statement(), t"{remark}." if any(remark) else ""),
        ]
        proof = [Paragraph([self._build_citation(), *explanation.steps])]
        return [
            TheoremBlock(statement, proof, references=explanation.references),
            *(self.necessary.to_theorem() if self.necessary else ()),
            ItemList("Notes", self._list_notes()),
        ]

    def list_references(self) -> Sequence[Citable]:
        """Return the sources of the theorem that was applied, and those of the lower bound."""
        return (*self.explanation.references, *(self.necessary.list_references() if self.necessary else ()))

    def __reduce__(self) -> tuple[type, tuple[object, ...], dict[str, object]]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return (
            type(self),
            tuple((values | {"explain": self.explanation}).values()),
            {"_typed_notation": self.get_typed_notation()},
        )

    def _is_rounded_equality(self) -> bool:
        if self.relation != "=" or self.is_symbolic or isinstance(self.value, int) or self._is_array():
            return False
        return not isinstance(self.value, Fraction) or self.value_text() != format_value(self.value)

    def _is_array(self) -> bool:
        return hasattr(self.value, "shape")

    def _build_citation(self) -> Template:
        source = self.explanation.source
        return t"By {self.theorem} ({source})." if source else t"By {self.theorem}."

    def _list_notes(self) -> tuple[Prose, ...]:
        vacuous_note = ("A bound of 1 or more on a probability is vacuous.",) if self.vacuous else ()
        return (*vacuous_note, *self.explanation.notes)

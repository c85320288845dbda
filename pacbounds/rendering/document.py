"""The data model of printed output: blocks of prose, displayed formulas, lists and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from string.templatelib import Interpolation, Template

import sympy

from pacbounds.formula.condition import Condition
from pacbounds.formula.digits import format_integer, format_rational
from pacbounds.formula.latex import format_number_latex
from pacbounds.formula.text import format_text
from pacbounds.rendering.bibtex import Citable

type Prose = str | Template
"""A sentence with formulas in it.

In a `str`, and in the literal parts of a t-string, formulas stand between backticks. A t-string's
interpolations are rendered by type: a sympy object, `Condition`, `Math` or `Notation` as mathematics, an
`int` or `Fraction` exactly, a t-string in place, and any other value as escaped text, which is how a user's
text must be passed. The format spec `prose` treats an interpolated `str` as `Prose`.
"""

_MAX_GROUPED_INTEGER = 10**30


@dataclass(frozen=True)
class Math:
    """A formula, as a sympy object or as text. `unevaluated` is passed to the printers."""

    formula: sympy.Basic | str
    unevaluated: bool | None = None

    def __str__(self) -> str:
        if isinstance(self.formula, str):
            return self.formula
        return format_text(self.formula, unevaluated=self.unevaluated)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        # Unpickling a sympy object evaluates it, which can take unbounded time.
        return Math, (str(self),)


@dataclass(frozen=True)
class Notation:
    """Mathematics that is not a formula, such as a rounded number or a sign, in both of its forms."""

    text: str
    latex: str

    def __str__(self) -> str:
        return self.text

    @classmethod
    def from_digits(cls, digits: str) -> Notation:
        """Create the notation of a printed number, such as 31,801 or 1.5e-300."""
        return cls(digits, format_number_latex(digits))


type Part = str | Math | Notation


@dataclass(frozen=True)
class Paragraph:
    """Sentences. In plain text, each element of `lines` starts a new line."""

    lines: Sequence[Prose]


@dataclass(frozen=True)
class Heading:
    """A title. `level` is the Markdown heading level."""

    title: Prose
    level: int = 3


@dataclass(frozen=True)
class Equation:
    """Displayed mathematics, followed by a `remark` such as its conditions."""

    math: Prose
    remark: Prose = ""
    indent: int = 0


@dataclass(frozen=True)
class ItemList:
    """A list, whose `title` may be empty. It is omitted if `items` is empty."""

    title: str
    items: Sequence[Prose]
    numbered: bool = False
    is_compact: bool = False
    """Whether LaTeX sets it as one paragraph in small type."""


@dataclass(frozen=True)
class Table:
    """`alignment` has one letter per column: l (left), r (right) or p (left, wrapped in LaTeX)."""

    header: Sequence[Prose]
    rows: Sequence[Sequence[Prose]]
    alignment: str


@dataclass(frozen=True)
class Link:
    """One line of a `Chain`.

    `relation` is "<", "<=", "=", ">=" or ">" between expressions, and "<==", "==>" or "<=>" between
    inequalities.
    """

    relation: str
    right: Prose
    reason: Prose = ""


@dataclass(frozen=True)
class Chain:
    """A derivation with one reason on each line. LaTeX sets it as `align*`."""

    first: Prose
    links: Sequence[Link]


@dataclass(frozen=True)
class TheoremBlock:
    """A statement and its proof. LaTeX sets them with amsthm, and cites `references` in the title."""

    statement: Document
    proof: Document = ()
    title: Prose = ""
    references: Sequence[Citable] = ()


type Block = Paragraph | Heading | Equation | ItemList | Table | Chain | TheoremBlock
type Document = Sequence[Block]


def iter_parts(prose: Prose) -> Iterator[Part]:
    """Split `prose` into plain text and mathematics."""
    for element in [prose] if isinstance(prose, str) else prose:
        if isinstance(element, Interpolation):
            yield from _iter_value_parts(element.value, element.format_spec)
        else:
            pieces = enumerate(element.split("`"))
            yield from (Math(piece) if index % 2 else piece for index, piece in pieces if piece)


def _iter_value_parts(value: object, format_spec: str) -> Iterator[Part]:
    match value:
        case Math() | Notation():
            yield value
        case Condition():
            yield Math(value.relation, unevaluated=False)
        case sympy.Basic():
            yield Math(value)
        case Template():
            yield from iter_parts(value)
        case str() if format_spec == "prose":
            yield from iter_parts(value)
        case int() if not format_spec and not isinstance(value, bool):
            yield format_integer(value, grouped=abs(value) < _MAX_GROUPED_INTEGER)
        case Fraction():
            yield Math(format_rational(value.numerator, value.denominator))
        case _:
            yield format(value, format_spec)


def join_prose(separator: str, items: Sequence[object]) -> Template:
    """Join `items`, each treated as a t-string's interpolation, with `separator` between them."""
    pieces = [piece for item in items for piece in (separator, Interpolation(item))]
    return Template(*pieces[1:])


def freeze_prose(prose: Prose) -> Template:
    """Return equivalent prose that can be pickled without evaluating its formulas."""
    return join_prose("", list(iter_parts(prose)))

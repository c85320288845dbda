"""Every theorem on one question, best first."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from string.templatelib import Template
from typing import NamedTuple, cast

import sympy

from pacbounds.answer import Answer
from pacbounds.classes.core import HypothesisClass
from pacbounds.classes.registry import ClassLike, instantiate_class, to_class
from pacbounds.errors import InputError, NotApplicableError, UndecidedError, UndefinedError, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.digits import format_count
from pacbounds.numeric.evaluation import Number, to_sympy
from pacbounds.questions.applicability import get_guarantee
from pacbounds.questions.dispatch import OPTIONS, select_question
from pacbounds.rendering.bibtex import Citable
from pacbounds.rendering.document import Document, ItemList, Math, Notation, Paragraph, Table, join_prose
from pacbounds.rendering.latex import render_math_latex
from pacbounds.rendering.renderable import Json, Renderable, inherit_notation
from pacbounds.rendering.text import render_inline_text
from pacbounds.report.curves import build_axis, draw_curves, format_assignments
from pacbounds.solvers.inapplicable import Inapplicable, get_inapplicable
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Theorem
from pacbounds.theorems.registry import list_guarantees
from pacbounds.validation import validate_string
lazy from pacbounds.report.canvas import Figure

_DEFAULT_RANGES = {"samples": "100..1e7", "error": "0.01..0.5", "gap": "0.01..0.5"}
_INTEGER_ARGUMENTS = ("samples", "mistakes")
_MAX_DEFAULT_CURVES = 7
_MIN_CURVE_RATIO = sympy.Rational(5, 4)
_PLOTTED_DIGITS = 4
_SELECTION_REMARK = "holds only if this theorem was chosen before the mistakes were counted"


class Row(NamedTuple):
    """A theorem's answer, or the reason why it gives none."""

    theorem: str
    answer: Answer | None
    inapplicable: Inapplicable | None = None

    @property
    def value(self) -> Number | None:
        """The value of the answer, if there is one."""
        return self.answer.value if self.answer else None

    @property
    def reason(self) -> str:
        """Why the theorem gives no answer, or the empty string."""
        return str(self.inapplicable or "")

    @property
    def remark(self) -> str:
        """The answer's conditions, whether it is vacuous, or `reason`."""
        return self.reason or render_inline_text(self.build_remark())

    def build_remark(self) -> Template:
        """Return what qualifies the answer."""
        if self.answer and self.answer.conditions:
            return t"if {join_prose(' and ', self.answer.conditions)}"
        return t"vacuous" if self.answer and self.answer.vacuous else t""

    def to_json(self) -> dict[str, Json]:
        """Return the row as a JSON object. A symbolic answer also has "conditions"."""
        answer = self.answer
        content: dict[str, Json] = {
            "theorem": self.theorem,
            "value": answer.get_json_value() if answer else None,
            "vacuous": answer.vacuous if answer else None,
            "reason": self.reason or None,
        }
        if answer and (answer.is_symbolic or answer.conditions):
            content["conditions"] = list(map(str, answer.conditions))
        return content


@dataclass(frozen=True, repr=False)
class Comparison(Renderable):
    """A sequence of rows, one for each theorem, best first. Index it by position or by a theorem's name.

    Attributes
    ----------
    rows : tuple of Row
        Each has `theorem`, `value`, `answer`, `reason` and `remark`.
    default : Answer or None
        The answer when no theorem is named.

    Examples
    --------
    >>> table = compare("finite(50)", error=0.1, delta=0.05)
    >>> table[0].value, table["finite_consistent"].value
    (66, 70)
    """

    hypotheses: HypothesisClass
    arguments: Mapping[str, object]
    records: tuple[Guarantee, ...]
    rows: tuple[Row, ...]
    default: Answer | None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, key: int | str) -> Row:
        return self.rows[key] if isinstance(key, int) else {row.theorem: row for row in self.rows}[key]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def title(self) -> str:
        """The class and the arguments."""
        return f"{self.hypotheses.name}: {format_assignments(self.arguments)}"

    @property
    def quantity(self) -> str:
        """What the rows bound."""
        answers = filter(None, [self.default, *(row.answer for row in self.rows)])
        return next((answer.quantity for answer in answers), "value")

    def to_document(self) -> Document:
        """Return the table of answers, its notes, and the reasons of the other theorems."""
        rows = [
            (t"{r.theorem}", t"{r.answer.get_printed_value()}", r.build_remark())
            for r in self.rows
            if r.answer
        ]
        settings = [_typeset_argument(name, value) for name, value in self.arguments.items()]
        return [
            Paragraph([t"{self.hypotheses.name}: {join_prose(', ', settings)}"]),
            Table(("theorem", t"{Math(self.quantity)}", ""), rows, "lrp"),
            *(Paragraph([note]) for note in self._list_notes()),
            ItemList("Not applicable", self._list_reasons(), is_compact=True),
        ]

    def _list_reasons(self) -> list[Template]:
        """Return why theorems do not answer. Those for other kinds of class are counted, unless named."""
        other_kinds = set()
        if len(self.records) >= len(list_guarantees()):
            traits = {Trait.GROWTH, Trait.VC, Trait.POWER_GROWTH, *self.hypotheses.traits}
            other_kinds = {
                record.name for record in self.records if record.is_builtin and record.needs not in traits
            }
        reasons = [row.inapplicable for row in self.rows if row.inapplicable]
        listed_reasons = [t"{r.theorem} {r.reason:prose}" for r in reasons if r.theorem not in other_kinds]
        count = len(reasons) - len(listed_reasons)
        return (
            [*listed_reasons, t"{format_count(count, 'theorem')} for other kinds of class"]
            if count
            else listed_reasons
        )

    def list_references(self) -> Sequence[Citable]:
        """Return the sources of the theorems that answer."""
        names = {row.theorem for row in self.rows if row.answer}
        return [source for record in self.records if record.name in names for source in record.references]

    def csv(self) -> str:
        """Return the rows as CSV, with the columns theorem, value and remark."""
        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(["theorem", "value", "remark"])
        for row in self.rows:
            remarks = [row.remark, _SELECTION_REMARK if row.answer and self.quantity == "error" else ""]
            value = str(row.answer.get_json_value()) if row.answer else ""
            writer.writerow(map(_escape_csv_cell, [row.theorem, value, "; ".join(filter(None, remarks))]))
        return output.getvalue()

    def to_json(self) -> dict[str, Json]:
        """Return the default answer, the rows and the notes as a JSON object."""
        default = self.default.to_json() if self.default else {}
        return {
            "class": self.hypotheses.name,
            "quantity": self.quantity,
            **{key: default.get(key) for key in ("value", "conditions", "theorem", "necessary")},
            "rows": [row.to_json() for row in self.rows],
            "notes": list(map(render_inline_text, self._list_notes())),
        }

    def _list_notes(self) -> list[Template]:
        notes, default = [], self.default
        if default and (lower := default.necessary):
            notes.append(t"Necessary: {lower.build_statement()}{lower.build_remark()}, by {lower.theorem}.")
        if self.quantity == "error":
            notes.append(t"Each row holds only if its theorem was chosen before the mistakes were counted.")
            if default:
                statement = t"{default.build_statement()}{default.build_remark()}"
                notes[-1] += t" With a union bound over that choice: {statement}, by {default.theorem}."
        return notes

    def plot(
        self,
        path: str | PathLike[str] | None = None,
        *,
        over: str | None = None,
        values: str | Sequence[FormulaLike] | None = None,
        ratio: bool = False,
    ) -> Figure:
        """Plot the theorems against an argument or a symbol of the class.

        Parameters
        ----------
        path : str or path, optional
            A .png, .pdf or .svg file to write.
        over : str, optional
        values : sequence or str, optional
            The values on the axis, or a range such as "10..500".
        ratio : bool, default False
            Divide the first of two named theorems by the second.

        Returns
        -------
        matplotlib.figure.Figure
        """
        symbols = sorted(map(str, self.hypotheses.symbols))
        choices = [*symbols, *(name for name in self.arguments if name not in OPTIONS)]
        default_name = next((name for name in (*symbols, *_DEFAULT_RANGES) if name in choices), choices[0])
        name = default_name if over is None else validate_string(over, "over").replace("-", "_")
        if name not in choices:
            raise InputError(f"a plot is over one of {', '.join(choices)}, not {quote_value(name)}")
        if values is None and name not in _DEFAULT_RANGES:
            raise InputError(f"give {name} a range, as in {name}=10..500")
        if ratio and len(self.records) != 2:
            raise InputError("a ratio takes two theorems: name them")
        fixed_arguments = {key: value for key, value in self.arguments.items() if key != name}
        question = select_question(self.arguments)
        options = {} if _is_size_question(self.arguments) else {"digits": _PLOTTED_DIGITS}

        def solve_at(record: Guarantee, x: Number) -> Answer:
            if name in symbols:
                return question(
                    instantiate_class(self.hypotheses, {name: x}),
                    theorem=record,
                    **fixed_arguments,
                    **options,
                )
            return question(self.hypotheses, theorem=record, **fixed_arguments, **options, **{name: x})

        is_integer = name in (*symbols, *_INTEGER_ARGUMENTS)
        axis = build_axis(name, _DEFAULT_RANGES[name] if values is None else values, is_integer=is_integer)
        records = self.records
        if len(records) >= len(list_guarantees()):
            endpoint_class = instantiate_class(self.hypotheses, {name: axis.values[-1]})
            records = _select_curves(
                _build_comparison(endpoint_class, records, fixed_arguments) if name in symbols else self
            )
        curves = {record.name: partial(solve_at, record) for record in records}
        title = f"{self.hypotheses.name}: {format_assignments(fixed_arguments)}"
        if not curves:
            raise NotApplicableError("no theorem answers this question, so there is nothing to plot")
        if not ratio:
            return draw_curves(axis, curves, title=title, path=path)
        numerator, denominator = curves
        divisors, label = {numerator: curves.pop(denominator)}, f"{numerator} / {denominator}"
        return draw_curves(axis, curves, title=title, ratio=divisors, ratio_label=label, path=path)


@inherit_notation
def compare(
    cls: ClassLike,
    *,
    theorems: Sequence[str | Theorem] | Theorem | None = None,
    **arguments: FormulaLike | None,
) -> Comparison:
    """Apply every theorem, or the given ones, to one question.

    Parameters
    ----------
    cls : HypothesisClass or str
    theorems : list of str or Theorem, optional
    **arguments
        Those of `sample_size` (no `samples`), `risk` (`mistakes` or `train_error`), `gap`, or
        `failure_probability` (no `delta`). The omitted quantity is the one that is solved for.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> compare("finite(50)", error=0.1, delta=0.05)["occam"].value
    66
    """
    selected_theorems = (
        theorems if isinstance(theorems, list | tuple | set | None) else [cast("Theorem", theorems)]
    )
    records = (
        _make_names_unique(map(get_guarantee, selected_theorems))
        if selected_theorems
        else tuple(list_guarantees())
    )
    values = {name: value for name, value in arguments.items() if value is not None}
    return _build_comparison(to_class(cls), records, values)


def _build_comparison(
    hypotheses: HypothesisClass, records: tuple[Guarantee, ...], arguments: Mapping[str, object]
) -> Comparison:
    question, rows = select_question(arguments), []
    try:
        default = question(hypotheses, **arguments)
    except NotApplicableError:
        default = None
    for record in records:
        try:
            rows.append(Row(record.name, question(hypotheses, theorem=record, **arguments)))
        except (NotApplicableError, UndefinedError, UndecidedError) as error:
            rows.append(Row(record.name, None, get_inapplicable(error, record.name)))
    return Comparison(hypotheses, arguments, records, tuple(sorted(rows, key=_get_sort_key)), default)


def _make_names_unique(records: Iterable[Guarantee]) -> tuple[Guarantee, ...]:
    """Number users' theorems that share a name with an earlier one, or with a built-in one."""
    distinct_records = list(dict.fromkeys(records))
    counts = Counter(record.name for record in distinct_records if record.is_builtin)
    names = {record.name for record in distinct_records}
    for index, record in enumerate(distinct_records):
        if not record.is_builtin:
            counts[record.name] += 1
            if (number := counts[record.name]) > 1:
                while f"{record.name}_{number}" in names:
                    number += 1
                distinct_records[index] = replace(record, name=f"{record.name}_{number}")
                names.add(distinct_records[index].name)
    return tuple(distinct_records)


def _get_sort_key(row: Row) -> tuple[int, sympy.Expr]:
    if row.answer is None or row.answer.is_symbolic:
        return 2 if row.answer is None else 1, sympy.S.Zero
    return 0, to_sympy(row.answer.value)


def _is_size_question(arguments: Mapping[str, object]) -> bool:
    return "samples" not in arguments


def _select_curves(table: Comparison) -> tuple[Guarantee, ...]:
    """Return the best few built-in theorems whose values differ visibly, and every theorem of the user's."""
    records_by_name = {record.name: record for record in table.records}
    selected_records: list[Guarantee] = []
    values: list[sympy.Expr] = []
    for row in table.rows:
        record, value = records_by_name[row.theorem], _get_sort_key(row)[1]
        is_distinct = not values or value > _MIN_CURVE_RATIO * values[-1]
        if row.answer and not record.is_builtin:
            selected_records.append(record)
        elif row.answer and is_distinct and not record.by_name_only and len(values) < _MAX_DEFAULT_CURVES:
            selected_records.append(record)
            values.append(value)
    return tuple(selected_records)


def _typeset_argument(name: str, value: object) -> Notation:
    text = format_assignments({name: value})
    sides = Math(name), Math(str(value))
    return Notation(text, render_math_latex(t"{sides[0]}{Notation('', ' = ')}{sides[1]}"))


def _escape_csv_cell(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

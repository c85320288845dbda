"""The base class of every result that prints."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import Unpack

from pacbounds.errors import InputError
from pacbounds.formula.conventions import CONVENTIONS, record_notation, use_conventions
from pacbounds.formula.latex_input.spelling import TypedNotation
from pacbounds.formula.latex_options import OutputOptions, apply_output_options
from pacbounds.formula.parsed_objects import find_typed_form
from pacbounds.rendering.bibtex import Citable, format_bibtex
from pacbounds.rendering.document import (
    Block,
    Chain,
    Document,
    Equation,
    Heading,
    ItemList,
    Notation,
    Paragraph,
    Prose,
    Table,
    TheoremBlock,
    join_prose,
)
from pacbounds.rendering.latex import render_latex, render_math_latex
from pacbounds.rendering.markdown import render_aligned_chain, render_markdown
from pacbounds.rendering.private_macros import replace_missing_commands
from pacbounds.rendering.text import render_text

type Json = bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None

_LOGARITHMS = {"e": "the natural logarithm", "2": "the logarithm to base 2", "10": "the logarithm to base 10"}


class Renderable:
    """A result whose text, Markdown and LaTeX forms all come from `to_document`."""

    def to_document(self) -> Document:
        """Return the content to print, independent of the output format."""
        raise NotImplementedError

    def to_full_document(self) -> Document:
        """Return `to_document()`, with every step of a proof that it abridges."""
        return self.to_document()

    def to_theorem(self, *, full_proof: bool = False) -> Document:
        """Return the content as a theorem. By default its chains and numbered lists are the proof.

        Its other lists, except those of its symbols and assumptions, follow it as remarks.
        """
        blocks = self.to_full_document() if full_proof else self.to_document()
        if (
            not any(isinstance(block, Equation) for block in blocks)
            or sum(isinstance(block, Heading) for block in blocks) > 1
        ):
            raise InputError(
                f"a {type(self).__name__} states no single inequality, so it cannot be set as a theorem"
            )
        title: Prose = ""
        statement: list[Block] = []
        proof: list[Block] = []
        remarks: list[Block] = []
        for block in blocks:
            match block:
                case Heading():
                    title = block.title
                case Chain():
                    proof.append(block)
                case ItemList(numbered=True):
                    proof.append(replace(block, title=""))
                case ItemList(title="Symbols" | "Assumptions"):
                    statement.append(block)
                case ItemList(title="References"):
                    pass  # The title cites them.
                case ItemList() | Table():
                    remarks.append(block)
                case _:
                    (remarks if remarks else proof or statement).append(block)
        return [TheoremBlock(statement, proof, title, self.list_references()), *remarks]

    def list_references(self) -> Sequence[Citable]:
        """Return the publications that the result cites."""
        return tuple(getattr(self, "references", ()))

    def latex(
        self,
        *,
        standalone: bool = False,
        theorem: bool = False,
        full_proof: bool = False,
        **options: Unpack[OutputOptions],
    ) -> str:
        r"""Return LaTeX source. A symbol that was given in LaTeX keeps its notation.

        Parameters
        ----------
        standalone : bool, default False
            Return a complete document, and not a fragment.
        theorem : bool, default False
            Set the result as an amsthm theorem with its proof. `bibtex` has the entries that it cites.
        full_proof : bool, default False
            Print every step that the verifier checked.
        **options
            `symbol_names`, `log_name` and `log2_name`, as for `pacbounds.latex`.

        Returns
        -------
        str
        """
        with self._use_notation(**options):
            note = self.describe_logarithms()
            if not theorem:
                document = [*(self.to_full_document() if full_proof else self.to_document()), *note]
            else:
                document = [
                    replace(block, statement=[*block.statement, *note])
                    if isinstance(block, TheoremBlock)
                    else block
                    for block in self.to_theorem(full_proof=full_proof)
                ]
            return render_latex(document, standalone=standalone)

    def bibtex(self) -> str:
        """Return the BibTeX entries of the publications that the result cites.

        Returns
        -------
        str
        """
        return format_bibtex(self.list_references())

    def get_typed_notation(self) -> TypedNotation:
        """Return the notation of the LaTeX from which the result was computed."""
        typed: TypedNotation = vars(self).get("_typed_notation") or TypedNotation()
        return typed

    def add_typed_notation(self, typed: TypedNotation) -> None:
        """Add to `get_typed_notation()`."""
        merged = TypedNotation()
        merged.update(self.get_typed_notation())
        merged.update(typed)
        vars(self)["_typed_notation"] = merged

    def describe_logarithms(self) -> Document:
        r"""Return the sentence that says how `\log` was read, if the input had one."""
        name = Notation("log", r"\log")
        bases = sorted(self.get_typed_notation().log_bases)
        return [Paragraph([t"Here {name} is {_LOGARITHMS[base]}."]) for base in bases]

    @contextmanager
    def _use_notation(self, **options: Unpack[OutputOptions]) -> Iterator[None]:
        conventions, typed_notation = apply_output_options(**options), TypedNotation()
        typed_notation.update(self.get_typed_notation())
        typed_notation.update(conventions.typed or TypedNotation())
        # A result may read some of its arguments only when it is printed.
        macros = conventions.macros | typed_notation.macros
        with use_conventions(replace(conventions, macros=macros, typed=typed_notation, printed_names={})):
            yield

    def __str__(self) -> str:
        with self._use_notation():
            return render_text([*self.to_document(), *self.describe_logarithms()])

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        with self._use_notation():
            return replace_missing_commands(
                render_markdown([*self.to_document(), *self.describe_logarithms()])
            )

    def _repr_latex_(self) -> str | None:
        """Return the first displayed equation with its conditions, or else the opening sentences."""
        with self._use_notation():
            document = self.to_document()
            match next((block for block in document if isinstance(block, Equation)), document[0]):
                case Equation(math, remark):
                    source = render_math_latex(t"{math:prose}{remark:prose}")
                case Chain() as chain:
                    source = render_aligned_chain(chain)
                case Paragraph(lines) if not any(isinstance(block, Table) for block in document):
                    source = render_math_latex(join_prose(" ", [t"{line:prose}" for line in lines]))
                case _:
                    return None
            return f"$${replace_missing_commands(source)}$$"


def inherit_notation[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Make the result of `function` print in the notation of its arguments.

    That is the notation of the LaTeX that it parses, and of the results and parsed formulas that it is given.
    """

    @wraps(function)
    def wrapper(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        typed_notation = TypedNotation(is_strict=True)
        values = [
            item
            for value in (*arguments, *keywords.values())
            for item in (value if isinstance(value, list | tuple) else [value])
        ]
        with use_conventions(replace(CONVENTIONS.get(), typed=typed_notation)):
            for value in values:
                find_typed_form(value)
            result = function(*arguments, **keywords)
        typed_notation.is_strict = False
        for value in values:
            if isinstance(value, Renderable):
                typed_notation.update(value.get_typed_notation())
        record_notation(typed_notation)
        if typed_notation and isinstance(result, Renderable):
            result.add_typed_notation(typed_notation)
        return result

    return wrapper

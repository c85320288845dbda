"""References as BibTeX, and as a bibliography that needs no BibTeX run."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from pacbounds.formula.latex import escape_latex

_VENUE_FIELDS = {
    "article": "journal",
    "book": "publisher",
    "inproceedings": "booktitle",
    "phdthesis": "school",
}


class Citable(Protocol):
    """A bibliography entry, as `theorems.bibliography.Reference` is. `str()` returns it as a sentence."""

    @property
    def key(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def authors(self) -> Sequence[str]: ...
    @property
    def title(self) -> str: ...
    @property
    def venue(self) -> str: ...
    @property
    def year(self) -> int: ...
    @property
    def volume(self) -> str: ...
    @property
    def pages(self) -> str: ...


def format_bibtex(references: Iterable[Citable]) -> str:
    """Return one BibTeX entry for each distinct reference."""
    return "\n\n".join(map(_format_entry, dict.fromkeys(references)))


def _format_entry(reference: Citable) -> str:
    volume, _, number = reference.volume.removesuffix(")").partition("(")
    # Braces keep BibTeX from splitting the name of a group, and from changing the case of a title.
    authors = (
        escape_latex(name) if "." in name else f"{{{escape_latex(name)}}}" for name in reference.authors
    )
    fields = {
        "author": " and ".join(authors),
        "title": f"{{{escape_latex(reference.title)}}}",
        _VENUE_FIELDS.get(reference.kind, "howpublished"): escape_latex(reference.venue),
        "volume": escape_latex(volume),
        "number": escape_latex(number),
        "pages": escape_latex(reference.pages),
        "year": str(reference.year),
    }
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
    return "\n".join([f"@{reference.kind}{{{reference.key},", *lines, "}"])


def format_bibliography(references: Iterable[Citable]) -> str:
    """Return a `thebibliography` environment."""
    items = [rf"\bibitem{{{entry.key}}} {escape_latex(str(entry))}" for entry in dict.fromkeys(references)]
    return "\n".join([r"\begin{thebibliography}{99}", *items, r"\end{thebibliography}"])

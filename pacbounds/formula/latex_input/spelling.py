"""How the symbols and logarithms of a formula were typed."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input.commands import quote_latex
from pacbounds.formula.latex_input.macros import Macros


class Spelling(NamedTuple):
    r"""A symbol as it was typed. `variant` tells apart letters that share a name, such as `l` and `\ell`."""

    source: str
    variant: str = ""


@dataclass
class TypedNotation:
    r"""The first spelling of each symbol, and the macros and bases of `\log` with which it was read.

    With `is_strict`, two spellings of one name that look different are an error.
    """

    spellings: dict[str, Spelling] = field(default_factory=dict)
    log_bases: set[str] = field(default_factory=set)
    has_ln: bool = False
    undefined_macros: set[str] = field(default_factory=set)
    macros: Macros = field(default_factory=frozendict)
    is_strict: bool = False

    def __bool__(self) -> bool:
        return bool(self.spellings or self.log_bases)

    def add_symbol(self, name: str, spelling: Spelling) -> None:
        """Record a spelling of `name`."""
        existing_spelling = self.spellings.setdefault(name, spelling)
        if self.is_strict and existing_spelling.variant != spelling.variant:
            raise FormulaError(
                f"{quote_latex(existing_spelling.source)} and {quote_latex(spelling.source)} would "
                "both be the symbol "
                f"{name}; use one spelling for one variable, or rename one of them"
            )

    def update(self, other: TypedNotation) -> None:
        """Record all of `other`."""
        for name, spelling in other.spellings.items():
            self.add_symbol(name, spelling)
        self.log_bases |= other.log_bases
        self.has_ln |= other.has_ln
        self.undefined_macros |= other.undefined_macros
        self.macros = other.macros | self.macros

r"""The user's LaTeX conventions: macros and the base of `\log` on input, and notation on output.

They are held in a context variable, so they reach every parser and printer without being passed along.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from pacbounds.formula.latex_input.macros import Macros
from pacbounds.formula.latex_input.spelling import TypedNotation
lazy from pacbounds.formula.latex_input.translator import translate_latex


@dataclass(frozen=True)
class Conventions:
    """The options in effect. `typed` collects the notation of the LaTeX that is read, if it is not None."""

    macros: Macros = field(default_factory=frozendict)
    log_base: str = "e"
    symbol_names: frozendict[str, str] = field(default_factory=frozendict)
    log_name: str = ""
    log2_name: str = ""
    typed: TypedNotation | None = None
    printed_names: dict[str, str] | None = None
    """The symbol behind each notation in the document that is being printed."""

    def get_log_names(self) -> tuple[str, str]:
        """Return the commands for the natural and the binary logarithm."""
        bases = self.typed.log_bases if self.typed else set()
        is_log_natural = bases == {"e"} and not (self.typed and self.typed.has_ln) and self.log2_name != "log"
        return rf"\{self.log_name or ('log' if is_log_natural else 'ln')}", rf"\{self.log2_name or 'log_2'}"


CONVENTIONS = ContextVar("conventions", default=Conventions())  # noqa: B039  It is immutable.


@contextmanager
def use_conventions(conventions: Conventions) -> Iterator[None]:
    """Put `conventions` in effect."""
    token = CONVENTIONS.set(conventions)
    try:
        yield
    finally:
        CONVENTIONS.reset(token)


def translate_with_conventions(source: str) -> str:
    """Translate LaTeX to plain text under the conventions in effect, and record its notation."""
    conventions = CONVENTIONS.get()
    text, typed_notation = translate_latex(source, conventions.macros, conventions.log_base)
    record_notation(typed_notation)
    return text


def record_notation(typed: TypedNotation) -> None:
    """Add `typed` to the notation that is being collected, if any."""
    if (collected_notation := CONVENTIONS.get().typed) is not None:
        collected_notation.update(typed)

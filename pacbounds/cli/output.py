"""Output formats, exit statuses and terminal-safe printing, shared by all commands."""

import json
import os
import re
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Protocol, TextIO

import typer

from pacbounds.cli.latex_options import LAYOUT, Layout
from pacbounds.errors import InputError
lazy from pacbounds.rendering.renderable import Renderable
lazy from pacbounds.rendering.text import render_text


class ExitCode(IntEnum):
    """The return value of a command, and the exit status of the process."""

    ANSWERED = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    CONDITIONAL = 4


JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
LatexFlag = Annotated[bool, typer.Option("--latex", help="Print LaTeX.")]
StandaloneFlag = Annotated[bool, typer.Option("--standalone", help="Print a complete LaTeX document.")]


class Result(Protocol):
    """A value that a command prints. `str()` returns its plain text."""

    def to_json(self) -> Mapping[str, object]: ...

    def latex(self, *, standalone: bool = False) -> str: ...


class OutputStream:
    """A standard stream that escapes unencodable characters, and discards output once it is closed.

    The exit status is the command's result, so a reader such as `head` must not change it.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or Path(os.devnull).open("w")  # noqa: SIM115
        self._stream.reconfigure(errors="backslashreplace")  # type: ignore[attr-defined]

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            # The interpreter flushes the buffer again at exit, and a failure there sets status 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if not isinstance(error, BrokenPipeError):
                raise
        return len(text)


def sanitize_terminal_text(text: str) -> str:
    """Escape the control characters in `text`, so that the terminal does not interpret them."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def print_json(content: Mapping[str, object]) -> None:
    """Print `content` as one JSON object, in ASCII."""
    print(json.dumps(content, indent=2))


def print_result(result: Result, *, as_json: bool, latex: bool = False, standalone: bool = False) -> None:
    """Print `result` in the format that the output flags select."""
    layout = LAYOUT.get()
    is_latex = latex or standalone or layout.as_theorem
    if as_json + is_latex + layout.bibtex > 1:
        raise InputError("choose one of --json and --latex, or --bibtex alone")
    if layout.has_notation and not is_latex:
        raise InputError("--symbol, --log-name and --log2-name go with --latex")
    if as_json:
        log_base = (
            {"log_base": min(layout.typed.log_bases)} if layout.typed and layout.typed.log_bases else {}
        )
        print_json({**result.to_json(), **log_base})
    elif layout.typed is not None and isinstance(result, Renderable):
        print(
            sanitize_terminal_text(_render_result(result, layout, is_latex=is_latex, standalone=standalone))
        )
    else:
        print(sanitize_terminal_text(result.latex(standalone=standalone) if is_latex else str(result)))


def _render_result(result: Renderable, layout: Layout, *, is_latex: bool, standalone: bool) -> str:
    if layout.typed:
        result.add_typed_notation(layout.typed)
    if layout.bibtex:
        return result.bibtex() or "% The result cites no publication."
    if is_latex:
        return result.latex(standalone=standalone, theorem=layout.as_theorem, full_proof=layout.full_proof)
    if layout.full_proof:
        return render_text([*result.to_full_document(), *result.describe_logarithms()])
    return str(result)

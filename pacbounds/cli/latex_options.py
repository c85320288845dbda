"""The options for LaTeX input and output, which the application adds to its commands."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from pacbounds.errors import InputError, quote_value
lazy from pacbounds.formula.conventions import use_conventions
lazy from pacbounds.formula.latex_input.spelling import TypedNotation
lazy from pacbounds.formula.latex_options import apply_input_options, apply_output_options

type Command = Callable[..., object]


def _create_parameter(
    name: str, annotation: object, help_text: str, metavar: str | None = None
) -> inspect.Parameter:
    option = typer.Option(f"--{name.replace('_', '-')}", help=help_text, metavar=metavar, show_default=False)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if annotation is bool else None,
        annotation=Annotated[annotation, option],
    )


_INPUT_PARAMETERS = (
    _create_parameter(
        "macro", list[str] | None, r"A macro in LaTeX input: '\eps=\varepsilon'.", "NAME=LATEX"
    ),
    _create_parameter(
        "preamble", Path | None, r"A LaTeX file whose \newcommand macros the input uses.", "FILE"
    ),
    _create_parameter(
        "log_base", str | None, r"The base of \log in LaTeX input: e (default), 2 or 10.", "BASE"
    ),
)
_NOTATION_PARAMETERS = (
    _create_parameter(
        "symbol", list[str] | None, r"A symbol's notation in LaTeX output: 'm=n'.", "NAME=LATEX"
    ),
    _create_parameter("log_name", str | None, "The natural logarithm in LaTeX output: ln or log.", "NAME"),
    _create_parameter(
        "log2_name", str | None, "The binary logarithm in LaTeX output: log_2, lg or log.", "NAME"
    ),
)
_LAYOUT_PARAMETERS = (
    _create_parameter("as_theorem", bool, "Print LaTeX for an amsthm theorem and its proof."),
    _create_parameter("bibtex", bool, "Print BibTeX entries for the sources."),
    _create_parameter("full_proof", bool, "Print every step that the verifier checked."),
)


@dataclass(frozen=True)
class Layout:
    """The options of the running command that `print_result` applies."""

    as_theorem: bool = False
    bibtex: bool = False
    full_proof: bool = False
    has_notation: bool = False
    typed: TypedNotation | None = None


LAYOUT = ContextVar("layout", default=Layout())  # noqa: B039  It is immutable.


def add_latex_options(command: Command) -> Command:
    """Return `command` with the options that apply to it, according to the output flags that it has."""
    signature = inspect.signature(command)
    if "standalone" not in signature.parameters:
        return command
    added_parameters: tuple[inspect.Parameter, ...] = (*_INPUT_PARAMETERS, *_NOTATION_PARAMETERS)
    if "latex" in signature.parameters:
        added_parameters += _LAYOUT_PARAMETERS
    added_parameters = tuple(
        parameter for parameter in added_parameters if parameter.name not in signature.parameters
    )

    @wraps(command)
    def wrapper(**arguments: object) -> object:
        with _use_options({parameter.name: arguments.pop(parameter.name) for parameter in added_parameters}):
            return command(**arguments)

    parameters = [*signature.parameters.values(), *added_parameters]
    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _parse_definitions(definitions: list[str] | None, option: str) -> dict[str, str] | None:
    pairs = [definition.partition("=") for definition in definitions or []]
    for name, sign, source in pairs:
        if not (name.strip() and sign):
            raise InputError(f"{option} takes NAME=LATEX, not {quote_value(name + sign + source)}")
    return {name.strip(): source for name, _, source in pairs} or None


@contextmanager
def _use_options(options: Mapping[str, Any]) -> Iterator[None]:
    typed_notation = TypedNotation(is_strict=True)
    with use_conventions(apply_input_options(options.get("preamble"), options.get("log_base"))):
        conventions = apply_input_options(_parse_definitions(options.get("macro"), "--macro"), None)
    notation = (
        _parse_definitions(options.get("symbol"), "--symbol"),
        options.get("log_name"),
        options.get("log2_name"),
    )
    with (
        use_conventions(replace(conventions, typed=typed_notation)),
        use_conventions(apply_output_options(*notation)),
    ):
        flags = {parameter.name: bool(options.get(parameter.name)) for parameter in _LAYOUT_PARAMETERS}
        token = LAYOUT.set(Layout(**flags, has_notation=any(notation), typed=typed_notation))
        try:
            yield
        finally:
            LAYOUT.reset(token)

"""The options for reading and printing LaTeX, validated and applied to the conventions in effect."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

lazy import sympy

from pacbounds.errors import FormulaError, InputError, quote_value
from pacbounds.formula.conventions import CONVENTIONS, Conventions, use_conventions
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.commands import quote_latex
from pacbounds.formula.latex_input.macros import MAX_PREAMBLE_CHARACTERS, Macros, parse_macros, tokenize
from pacbounds.formula.latex_input.spelling import TypedNotation
lazy from pacbounds.formula.names import canonicalize_name

type MacrosLike = Mapping[str, str] | str | PathLike[str]
"""Replacement texts by name, the text of a preamble, or the path of a file with one."""
type SymbolNames = Mapping[str, str] | Mapping[sympy.Symbol, str]
"""The LaTeX for each symbol, by its name."""

_MAX_NOTATION_CHARACTERS = 500


class OutputOptions(TypedDict, total=False):
    """The keyword arguments that select the notation of LaTeX output."""

    symbol_names: SymbolNames | None
    log_name: str | None
    log2_name: str | None


@contextmanager
def use_notation(
    *, macros: MacrosLike | None = None, log_base: int | str | None = None, **options: Unpack[OutputOptions]
) -> Iterator[None]:
    r"""Read and print all LaTeX in a ``with`` block by the conventions of one paper.

    A symbol that is read in the block is printed as it was typed, in every result.

    Parameters
    ----------
    macros : mapping, str or path, optional
        Replacement texts by name, the text of a preamble, or the path of a file with one.
    log_base : {"e", 2, 10}, optional
        The base of ``\log`` in LaTeX input. It is natural by default.
    **options
        `symbol_names`, `log_name` and `log2_name`, as for `latex`.

    Raises
    ------
    InputError
        If an option is malformed.

    Examples
    --------
    >>> import pacbounds as pb
    >>> with pb.use_notation(macros={r"\N": "1024"}, log_base=2):
    ...     pb.evaluate(r"\log \N").value
    10
    """
    conventions = replace(apply_input_options(macros, log_base), typed=TypedNotation())
    with use_conventions(conventions), use_conventions(apply_output_options(**options)):
        yield


def apply_input_options(macros: MacrosLike | None, log_base: int | str | None) -> Conventions:
    """Return the conventions in effect, with these options validated and applied."""
    conventions = CONVENTIONS.get()
    if macros is not None:
        conventions = replace(conventions, macros=conventions.macros | _load_macros(macros))
    if log_base is not None:
        if str(log_base) not in ("e", "2", "10"):
            raise InputError(f'log_base must be "e", 2 or 10, not {quote_value(log_base)}')
        conventions = replace(conventions, log_base=str(log_base))
    return conventions


def _load_macros(macros: MacrosLike) -> Macros:
    if isinstance(macros, PathLike) or (isinstance(macros, str) and macros.strip() and "\\" not in macros):
        try:
            with Path(macros).open(encoding="utf-8", errors="replace") as file:
                macros = file.read(MAX_PREAMBLE_CHARACTERS + 1)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"cannot read the macros in {quote_value(macros)}: {cause}") from None
    is_mapping = isinstance(macros, Mapping) and all(isinstance(x, str) for x in (*macros, *macros.values()))
    if not (is_mapping or isinstance(macros, str)):
        raise InputError(f"macros must map names to LaTeX, or be a preamble, not {quote_value(macros)}")
    try:
        return parse_macros(macros)
    except FormulaError as error:
        raise FormulaError(f"macros: {error}") from None


def apply_output_options(
    symbol_names: SymbolNames | None = None,
    log_name: str | None = None,
    log2_name: str | None = None,
) -> Conventions:
    """Return the conventions in effect, with these options validated and applied."""
    conventions = CONVENTIONS.get()
    if symbol_names is not None:
        if not isinstance(symbol_names, Mapping):
            raise InputError(f"symbol_names must map names to LaTeX, not {quote_value(symbol_names)}")
        names = {
            canonicalize_name(str(name)): _validate_notation(text) for name, text in symbol_names.items()
        }
        conventions = replace(conventions, symbol_names=conventions.symbol_names | names)
    if log_name is not None:
        conventions = replace(conventions, log_name=_validate_command(log_name, "log_name", ("ln", "log")))
    if log2_name is not None:
        name = _validate_command(log2_name, "log2_name", ("log_2", "lg", "log"))
        conventions = replace(conventions, log2_name=name)
    if conventions.log_name == conventions.log2_name == "log":
        raise InputError('log_name and log2_name cannot both be "log"')
    return conventions


def _validate_command(value: object, parameter: str, choices: tuple[str, ...]) -> str:
    name = value.removeprefix("\\") if isinstance(value, str) else None
    if name is None or name not in choices:
        raise InputError(f"{parameter} must be one of {', '.join(choices)}, not {quote_value(value)}")
    return name


def _validate_notation(source: object) -> str:
    """Return the LaTeX for one symbol, if it cannot affect the document around it."""
    if not isinstance(source, str) or not 0 < len(source.strip()) <= _MAX_NOTATION_CHARACTERS:
        raise InputError(
            f"a value of symbol_names must be LaTeX of 1 to {_MAX_NOTATION_CHARACTERS} characters, "
            f"not {quote_value(source)}"
        )
    source = source.strip(" $")
    is_valid = bool(source) and source.isprintable() and not re.search(r"(?<!\\)[%$#&]|\^\^|\\\\|\\$", source)
    depth = 0
    for text, _ in tokenize(source):
        depth += (text == "{") - (text == "}")
        is_valid = is_valid and depth >= 0 and text not in commands.UNSAFE
    if depth or not is_valid:
        raise InputError(
            f"{quote_latex(source)} in symbol_names is not the notation of a symbol: "
            "it must be a raw string for math mode, with balanced braces and no commands that program TeX"
        )
    return source

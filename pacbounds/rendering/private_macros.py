"""Stand-ins for the commands in a user's notation that a minimal TeX installation or a notebook lacks."""

import re
from contextlib import suppress

from pacbounds.errors import FormulaError
from pacbounds.formula.conventions import CONVENTIONS
from pacbounds.formula.latex_input.commands import COMMON_MACROS, UNSAFE
from pacbounds.formula.latex_input.macros import expand_macros, tokenize
from pacbounds.formula.latex_input.tree import join_sources

_COMMAND_PATTERN = re.compile(r"\\[A-Za-z]+")
_PACKAGE_COMMANDS = {
    r"\mathscr": r"\mathcal", r"\mathbbm": r"\mathbf", r"\mathds": r"\mathbf", r"\bm": r"\boldsymbol",
    r"\lt": "<", r"\gt": ">", r"\coloneqq": ":=", r"\nicefrac": r"\tfrac", r"\sfrac": r"\tfrac",
    r"\mleft": r"\left", r"\mright": r"\right",
}  # fmt: skip


def list_missing_commands(source: str) -> dict[str, str]:
    """Return a replacement text for each command of `source` that is private or needs another package."""
    conventions = CONVENTIONS.get()
    undefined_macros = conventions.typed.undefined_macros if conventions.typed else set()
    replacements: dict[str, str] = {}
    pending_commands = sorted(set(_COMMAND_PATTERN.findall(source)))
    while pending_commands:
        if (name := pending_commands.pop()) in replacements:
            continue
        if name in conventions.macros or name in COMMON_MACROS:
            with suppress(FormulaError):  # It takes arguments.
                tokens = [token.text for token in expand_macros(tokenize(name), conventions.macros)]
                if UNSAFE.isdisjoint(tokens) and any(
                    name in text for text in conventions.symbol_names.values()
                ):
                    replacements[name] = join_sources(tokens)
                    pending_commands += _COMMAND_PATTERN.findall(replacements[name])
        elif name in _PACKAGE_COMMANDS or name in undefined_macros:
            replacements[name] = _PACKAGE_COMMANDS.get(name, rf"\mathrm{{{name[1:]}}}")
    return replacements


def replace_missing_commands(source: str) -> str:
    """Return `source` with the replacement texts of `list_missing_commands` substituted."""
    replacements = list_missing_commands(source)
    return (
        _COMMAND_PATTERN.sub(lambda match: replacements.get(match[0], match[0]), source)
        if replacements
        else source
    )

"""The names of symbols: one spelling for each, and none that could be mistaken for another."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain

import sympy

from pacbounds.errors import FormulaError, quote_value
from pacbounds.formula.conventions import CONVENTIONS
from pacbounds.formula.latex_input.commands import is_latex, quote_latex
lazy from pacbounds.formula.latex_input.translator import translate_latex

CONSTANTS = frozendict(e=sympy.E, pi=sympy.pi)

# Omicron and the capitals that look like Latin letters are left out.
GREEK_NAMES = frozendict(
    (letter, name.capitalize() if letter.isupper() else name)
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
)
_ALIASES = GREEK_NAMES | dict.fromkeys(["ε", "epsilon", "varepsilon"], "eps")
_NON_FINITE_NAMES = frozenset({"inf", "infinity", "infty", "oo", "zoo", "nan"})
_KEYWORDS = frozenset({"and", "or", "not", "True", "False", "None"})


def _find_script_characters(tag: str) -> str:
    """Return the superscript or subscript forms of digits, signs, and Latin and Greek letters."""
    code_points = chain(b"\xb2\xb3\xb9", range(0x2B0, 0x2E4), range(0x1D2C, 0x1DC0), range(0x2070, 0x209D))
    return "".join(
        character
        for character in map(chr, [*code_points, 0x2C7C, 0x2C7D])
        if unicodedata.decomposition(character).startswith(tag)
        and re.fullmatch("[0-9A-Za-zα-ω+−]", unicodedata.normalize("NFKC", character))
    )


SUPERSCRIPTS = _find_script_characters("<super>")
SUBSCRIPTS = _find_script_characters("<sub>")
NAME_PATTERN = rf"[^\W\d_{SUPERSCRIPTS}{SUBSCRIPTS}][^\W{SUPERSCRIPTS}{SUBSCRIPTS}]*[{SUBSCRIPTS}]*"


def canonicalize_name(name: str) -> str:
    r"""Return the one spelling of a symbol's name, which may be given in LaTeX.

    Examples
    --------
    >>> [canonicalize_name(name) for name in ("ε", "epsilon_1", "δ₁", "xᵢ", r"\hat{R}(h)")]
    ['eps', 'eps_1', 'delta1', 'x_i', 'R_hat_of_h']
    """
    if not name.isidentifier() and (is_latex(name) or re.fullmatch(r"\w+(['(\[]|\^\*).*", name)):
        text = translate_latex(name, CONVENTIONS.get().macros).text
        if not text.isidentifier():
            raise FormulaError(f"{quote_latex(name)} is not one symbol: it is read as {quote_value(text)}")
        name = text
    return _canonicalize_plain_name(name)


@lru_cache(maxsize=4096)
def _canonicalize_plain_name(name: str) -> str:
    stem = name.rstrip(SUBSCRIPTS)
    subscript = unicodedata.normalize("NFKC", name[len(stem) :])
    separator = "_" if subscript and not subscript.isdigit() else ""
    normalized_name = unicodedata.normalize("NFKC", stem) + separator + subscript
    return re.sub(
        r"(?<![^_])[^\W\d_]+", lambda letters: _ALIASES.get(letters[0], letters[0]), normalized_name
    )


@lru_cache(maxsize=4096)
def validate_name(spelling: str) -> str:
    """Return the canonical form of a name, or raise `FormulaError` if it could be misread."""
    quoted_spelling = quote_value(spelling)
    if not re.fullmatch(NAME_PATTERN, spelling):
        raise FormulaError(f"{quoted_spelling} is not a name: a name is a letter, then letters, digits or _")
    for character in spelling.rstrip(SUBSCRIPTS):
        if not _is_name_character(character):
            raise FormulaError(
                f"{describe_character(character)} in {quoted_spelling} could be mistaken for another "
                "character; "
                "use plain letters, Latin or Greek"
            )
    name = canonicalize_name(spelling)
    if not name.isidentifier():
        raise FormulaError(f"the subscript of {quoted_spelling} may contain only letters and digits")
    if any(letter in GREEK_NAMES for letter in name.removeprefix("Δ")):
        raise FormulaError(
            f"{quoted_spelling} may be a product or one name; separate its parts with * or with _"
        )
    if name.lower() in _NON_FINITE_NAMES:
        raise FormulaError(f"{name} is not a finite number; it may only be a limit of a sum or an integral")
    if name in _KEYWORDS:
        raise FormulaError(f"{quoted_spelling} cannot be the name of a variable")
    return name


def _is_name_character(character: str) -> bool:
    # Text pasted from a PDF has italic letters. A bold or script letter denotes another object.
    if character in "µϵϑϕϱℓℎ" or unicodedata.name(character, "").startswith("MATHEMATICAL ITALIC"):
        character = unicodedata.normalize("NFKC", character)
    is_latin = unicodedata.normalize("NFD", character)[0].isascii() or "À" <= character <= "ÿ"
    return is_latin or character in GREEK_NAMES


def describe_character(character: str) -> str:
    """Return a character with its Unicode name, which identifies an invisible or look-alike one."""
    if character.isascii():
        return quote_value(character)
    return f"{quote_value(character)} ({unicodedata.name(character, f'U+{ord(character):04X}')})"


def check_distinct_names(names: Iterable[str]) -> None:
    """Raise `FormulaError` if two canonical names, such as `x1` and `x_1`, are typeset alike."""
    _check_distinct_keys(names, lambda name: re.sub(r"_(?=\d+$)", "", name))


def check_distinct_spellings(spellings: Iterable[str]) -> None:
    """Raise `FormulaError` if two spellings, such as `ε` and `ϵ`, differ only in the form of a letter."""
    _check_distinct_keys(
        spellings, lambda name: unicodedata.normalize("NFKC", name) + canonicalize_name(name)
    )


def _check_distinct_keys(names: Iterable[str], get_key: Callable[[str], str]) -> None:
    names_by_key: dict[str, str] = {}
    for name in sorted(set(names)):
        if (existing_name := names_by_key.setdefault(get_key(name), name)) != name:
            raise FormulaError(
                f"{quote_value(existing_name)} and {quote_value(name)} could be mistaken for each other; "
                "use one spelling for one variable, or rename one of them"
            )

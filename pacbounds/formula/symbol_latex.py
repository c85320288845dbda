r"""The LaTeX for a symbol's name. It inverts `latex_input.terms`: `R_hat_S_of_h` is `\hat{R}_{S}(h)`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.terms import DELIMITER_WORDS, PUNCTUATION_WORDS, is_operator_word
from pacbounds.formula.latex_input.translator import translate_latex
from pacbounds.formula.latex_input.tree import MAX_NESTING_DEPTH, join_sources

_LETTERS = {name: command for command, name in commands.LETTERS.items()}
_FONTS = {
    "cal": "mathcal",
    "scr": "mathscr",
    "frak": "mathfrak",
    "bb": "mathbb",
    "bf": "mathbf",
    "sf": "mathsf",
}
_MARKS = {"prime": r"\prime", "star": "*", "dagger": r"\dagger"}
_OPENING_BRACKETS = {word: bracket for bracket, word in DELIMITER_WORDS.items()}
_PUNCTUATION = {word: sign for sign, word in PUNCTUATION_WORDS.items()} | {
    "and": ", ", "leq": r"\leq", "geq": r"\geq", "neq": r"\neq", "given": r"\mid",
    "land": r"\land", "lor": r"\lor",
}  # fmt: skip


@dataclass
class _Atom:
    base: str
    subscript: str = ""
    superscript: str = ""
    marks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        subscript = self.subscript and f"_{{{self.subscript}}}"
        if not self.superscript and set(self.marks) <= {r"\prime"}:
            return self.base + subscript + "'" * len(self.marks)
        return f"{self.base}{subscript}^{{{join_sources([*self.marks, self.superscript])}}}"


def _format_word(word: str, *, is_upright: bool) -> str:
    if match := re.fullmatch(r"(cal|scr|frak|bb)([A-Z1])|(bf|sf)([A-Za-z]+)", word):
        font, letter = match[1] or match[3], match[2] or match[4]
        if len(letter) == 1 or letter in _LETTERS:
            command = "boldsymbol" if len(letter) > 1 else _FONTS[font]
            return rf"\{command}{{{letter if len(letter) == 1 else _LETTERS[letter]}}}"
    if word in _LETTERS or f"\\{word}" in commands.NAMED_OPERATORS:
        return _LETTERS.get(word, f"\\{word}")
    return rf"\mathrm{{{word}}}" if is_upright and len(word) > 1 and word[0].isalpha() else word


def _format_words(words: Iterator[str], depth: int, *, is_upright: bool = False) -> str:
    """Consume `words` through the next unmatched "end"."""
    if depth > MAX_NESTING_DEPTH:
        raise FormulaError("the name is nested too deeply")
    atoms: list[_Atom] = []
    follows_operand, is_one_term = False, depth == 0
    for word in words:
        if word == "end":
            break
        if follows_operand and f"\\{word}" in commands.ACCENTS:
            atoms[-1].base = rf"\{word}{{{atoms[-1].base}}}"
        elif atoms and word in _MARKS and follows_operand:
            atoms[-1].marks.append(_MARKS[word])
        elif atoms and word == "sub":
            atoms[-1].subscript = _format_words(words, depth + 1)
        elif atoms and word == "super":
            atoms[-1].superscript = _format_words(words, depth + 1, is_upright=True)
        elif follows_operand and is_one_term and word not in ("of", "at", "set"):
            atoms[-1].subscript = _format_word(word, is_upright=False)
        elif opening_bracket := _OPENING_BRACKETS.get(word):
            closing_bracket = (
                "}" if opening_bracket == "{" else commands.BRACKETS.get(opening_bracket, opening_bracket)
            )
            atoms.append(
                _Atom(join_sources([opening_bracket, _format_words(words, depth + 1), closing_bracket]))
            )
            follows_operand = True
        elif word == "by" or word in _PUNCTUATION or is_operator_word(word):
            atoms.append(_Atom(" " if word == "by" else _PUNCTUATION.get(word, f"\\{word}")))
            follows_operand = is_one_term = False
        elif follows_operand:
            atoms[-1].subscript = _format_word(word, is_upright=False)
        else:
            atoms.append(_Atom(_format_word(word, is_upright=is_upright or depth == 0)))
            follows_operand = True
    return join_sources(map(str, atoms))


@lru_cache(maxsize=4096)
def format_name_latex(name: str) -> str | None:
    r"""Return the notation that `name` spells, or None if it is a word.

    Examples
    --------
    >>> print(format_name_latex("R_hat_S_of_h"), format_name_latex("eps_1"), format_name_latex("train_error"))
    \hat{R}_{S}(h) \varepsilon_{1} None
    """
    if match := re.fullmatch(r"([A-Za-z]+)_?([0-9]*)", name):
        letter = _format_word(match[1], is_upright=True)
        if not letter.startswith(r"\mathrm") and not name.endswith("_"):
            # The second pair of braces does not show, and tells x1 from x_1 when it is read back.
            subscript = match[2] if "_" in name else f"{{{match[2]}}}"
            return f"{letter}_{{{subscript}}}" if match[2] else letter
    head, *other_words = words = name.split("_")
    is_word = _format_word(head, is_upright=True).startswith(r"\mathrm") and head not in _OPENING_BRACKETS
    is_prose = is_word and not is_operator_word(head) and all(_is_prose_word(word) for word in other_words)
    if is_prose or not (name.isascii() and all(map(str.isalnum, words))):
        return None
    try:
        source = _format_words(iter(words), 0)
        return source if translate_latex(source).text == name else None
    except FormulaError:
        return None


def _is_prose_word(word: str) -> bool:
    is_notation = word in ("of", "at", "sub", *_MARKS) or f"\\{word}" in commands.ACCENTS
    return word.isalpha() and _format_word(word, is_upright=True).startswith(r"\mathrm") and not is_notation

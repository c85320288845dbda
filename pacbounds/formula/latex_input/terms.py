r"""The extent and the name of a symbol such as `\hat{R}_S(h)`.

A name spells its notation out in words, here `R_hat_S_of_h`. So one notation has the same name in every
formula, two notations have different names, and a name can be typeset again wherever it is stored.
"""

import re
from dataclasses import dataclass, field

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.commands import ACCENTS, FONTS, LETTERS, MARKS, quote_latex
from pacbounds.formula.latex_input.tree import (
    MAX_NESTING_DEPTH,
    Node,
    Nodes,
    Space,
    format_nodes,
    get_node,
    iter_descendants,
    join_sources,
)

DELIMITER_WORDS = frozendict({
    "(": "of", "[": "at", r"\{": "set", "{": "group", "|": "abs", r"\|": "norm", r"\langle": "inner",
    r"\lfloor": "floor", r"\lceil": "ceil",
})  # fmt: skip
PUNCTUATION_WORDS = frozendict({
    ",": "and", ";": "semi", ":": "colon", "+": "plus", "-": "minus", "/": "per", "*": "ast", "=": "eq",
    "<": "lt", ">": "gt", "<=": "leq", ">=": "geq", "!=": "neq", "|": "given", r"\|": "from", ".": "point",
    "!": "factorial", "and": "land", "or": "lor", r"\\": "break", r"\%": "percent", r"\#": "count",
})  # fmt: skip
STRUCTURE_WORDS = frozenset({
    "sub", "super", "end", "by", *DELIMITER_WORDS.values(), *PUNCTUATION_WORDS.values(), *ACCENTS.values(),
    *MARKS.values(),
})  # fmt: skip
_MAX_PRODUCT_LENGTH = 3


@dataclass
class Term:
    """A base with its accents, primes and scripts. It ends before the index `end`.

    `font` is "" for an ordinary letter, and "macro" for a command without a definition. `sources` is the
    term as it was typed, without `superscript`, which may be an exponent.
    """

    base: str
    end: int
    sources: list[str]
    font: str = ""
    letter: str = ""
    accents: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    subscript: Nodes | None = None
    superscript: Nodes | None = None
    superscript_source: tuple[int, str] = (0, "")

    @property
    def is_plain(self) -> bool:
        """Whether it has no accent, mark or subscript."""
        return not (self.accents or self.marks) and self.subscript is None

    @property
    def is_word(self) -> bool:
        """Whether the base is a name of several letters."""
        return not self.letter and self.font != "macro"

    def format_source(self, *, with_superscript: bool) -> str:
        """Return the term as it was typed."""
        index, source = self.superscript_source
        superscript_sources = [source] if with_superscript else []
        return join_sources([*self.sources[:index], *superscript_sources, *self.sources[index:]]).strip()

    def list_words(self, *, with_superscript: bool, is_nested: bool = False) -> list[str]:
        """Return the words of its name. `x_{{1}}` is how the name x1 is printed."""
        digits = re.fullmatch(r"_\{\{(\d+)\}\}", self.sources[-1]) if self.letter and self.sources else None
        if digits and not (self.font or self.accents or self.marks or with_superscript):
            return [self.base + digits[1]]
        return [self.base, *self.accents, *self.list_script_words(with_superscript, is_nested)]

    def list_script_words(self, with_superscript: bool, is_nested: bool = False) -> list[str]:
        """Return the words for its marks and scripts."""
        words = list(self.marks)
        if self.subscript is not None:
            subscript_words = list_words(self.subscript)
            is_simple = len(subscript_words) == 1 and subscript_words[0] not in STRUCTURE_WORDS
            if is_simple and not is_nested and subscript_words[0][2:] in PUNCTUATION_WORDS.values():
                subscript_words = [
                    subscript_words[0].removeprefix("rm")
                ]  # No punctuation can follow the base of a name.
            if is_simple and is_nested:
                is_simple = not (is_operator_word(subscript_words[0]) or is_operator_word(self.base))
            words += subscript_words if is_simple else ["sub", *subscript_words, "end"]
        if with_superscript and self.superscript is not None:
            words += ["super", *list_words(self.superscript), "end"]
        return words


def is_operator_word(word: str) -> bool:
    """Return whether `word` stands for a command that is not an operand."""
    return f"\\{word}" in commands.OPERATOR_COMMANDS


def is_letter(node: Node) -> bool:
    """Return whether `node` is one Latin letter."""
    return len(node.text) == 1 and node.text.isascii() and node.text.isalpha()


def is_digit(node: Node) -> bool:
    """Return whether `node` is one decimal digit."""
    return len(node.text) == 1 and "0" <= node.text <= "9"


def is_undefined_macro(node: Node) -> bool:
    """Return whether `node` is a command that has no meaning in standard LaTeX, as far as is known here."""
    text = node.text
    return bool(re.fullmatch(r"\\[A-Za-z]+", text)) and not (
        node.closing
        or any(text in command_table for command_table in (LETTERS, ACCENTS, FONTS, commands.FONT_SWITCHES))
        or any(
            text in command_table for command_table in (commands.OPERATOR_COMMANDS, commands.NAMED_OPERATORS)
        )
    )


def read_argument(nodes: Nodes, index: int, command: str) -> tuple[Nodes, int]:
    """Return the argument of `command` that starts at `index`, and the index after it."""
    node = get_node(nodes, index)
    if node.text == "{":
        return node.children, index + 1
    end = index
    while get_node(nodes, end).text in FONTS or get_node(nodes, end).text in ACCENTS:
        end += 1
    end += 1 + commands.WITH_ARGUMENTS.get(get_node(nodes, end).text, 0)
    if end > len(nodes) or node.closing or node.text in ("^", "_"):
        raise FormulaError(f"the argument of {command} is missing, or needs braces")
    return nodes[index:end], end


def read_scripts(nodes: Nodes, term: Term, *, has_marks: bool = True) -> Term:
    """Add the primes, the subscript and the superscript at `term.end` to `term`."""
    while (operator := get_node(nodes, term.end).text) in ("_", "^") or (operator == "'" and has_marks):
        start = term.end
        if operator == "'":
            term.marks.append("prime")
            term.sources.append("'")
            term.end += 1
            continue
        script, term.end = read_argument(nodes, start + 1, operator)
        next_node = get_node(nodes, term.end)
        if is_digit(nodes[start + 1]) and _is_number_continuation(nodes, term.end):
            digits = nodes[start + 1].text
            typed_source = operator + digits + next_node.text
            raise commands.make_ambiguity_error(
                typed_source,
                f"{operator}{{{digits}{next_node.text}...}}",
                rf"{operator}{digits} \cdot {next_node.text}",
            )
        source = format_nodes(nodes[start : term.end])
        if (term.subscript if operator == "_" else term.superscript) is not None:
            raise FormulaError(f"{quote_latex(source)} is a second script of one base; add braces")
        if operator == "_":
            term.subscript = script
            term.sources.append(source)
            continue
        mark_count = next((i for i, node in enumerate(script) if node.text not in MARKS), len(script))
        if has_marks and mark_count:
            marks, script = script[:mark_count], script[mark_count:]
            term.marks += [MARKS[node.text] for node in marks]
            term.sources.append(f"^{{{format_nodes(marks)}}}" if script else source)
            source = f"{{}}^{{{format_nodes(script)}}}"
        if script or not mark_count:
            term.superscript, term.superscript_source = script, (len(term.sources), source)
    return term


def _is_number_continuation(nodes: Nodes, index: int) -> bool:
    node = get_node(nodes, index)
    if node.space or not (is_digit(node) or (node.text == "." and is_digit(get_node(nodes, index + 1)))):
        return False
    return node.text == "." or get_node(nodes, index + 1).text != "^"


def read_term(nodes: Nodes, index: int, depth: int = 0) -> Term | None:
    """Return the term that starts at `index`, or None if no symbol starts there."""
    term = _read_base(nodes, index, depth)
    return term and read_scripts(nodes, term)


def _read_single_term(nodes: Nodes, depth: int) -> Term | None:
    term = read_term(nodes, 0, depth + 1)
    return term if term and term.end == len(nodes) and term.superscript is None else None


def _read_base(nodes: Nodes, index: int, depth: int) -> Term | None:
    if depth > MAX_NESTING_DEPTH:
        raise FormulaError(f"it is nested more than {MAX_NESTING_DEPTH} deep")
    node = get_node(nodes, index)
    text, source = node.text, _strip_spacing(node.source)
    if is_letter(node) or text in LETTERS:
        return Term(LETTERS.get(text, text), index + 1, [source], letter=text)
    if text in commands.NAMED_OPERATORS:
        return Term(text[1:], index + 1, [source], font="rm")
    if is_undefined_macro(node):
        if text in commands.UNSAFE:
            raise FormulaError(f"{text} is a command of TeX, and no TeX is run")
        return Term(_escape_word(text[1:]), index + 1, [source], font="macro")
    end = index + 1
    if text == "{":
        term = _read_single_term(node.children, depth)
        if term and term.subscript is not None and get_node(nodes, end).text == "_":
            term = Term(join_words(term.list_words(with_superscript=False)), end, [], letter=text)
    elif text in ACCENTS or text in FONTS:
        argument, end = read_argument(nodes, index + 1, text)
        term = _read_single_term(argument, depth)
        if text in FONTS:
            term = _apply_font(FONTS[text], term, argument)
        elif term := term or _apply_font("it", None, argument):
            term.accents.append(ACCENTS[text])
        else:
            raise FormulaError(
                f"{quote_latex(format_nodes(nodes[index:end]))} is not an accent on one symbol"
            )
    else:
        return None
    if term:
        term.end, term.sources = end, [_strip_spacing(format_nodes(nodes[index:end]))]
    return term


def _apply_font(font: str, term: Term | None, argument: Nodes) -> Term | None:
    if term:
        if font not in ("rm", "it") and term.letter:
            term.base = font + term.base
        term.font = font if font != "it" else term.font
        return term
    content = "".join(node.text.removeprefix("\\") if node.text == r"\_" else node.text for node in argument)
    if font == "it" and re.fullmatch(r"[^\W\d_]\w*", content) and not any(n.text == "_" for n in argument):
        return Term(content, 0, [], font=font)
    if font in ("bb", "bf") and content == "1":
        return Term("bb1", 0, [], font="bb", letter="1")
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9.-]*(_[A-Za-z0-9]+)*", content) and not any(
        n.text == "_" for n in argument
    ):
        return Term(_escape_word(re.sub("[._-]", "", content)), 0, [], font="rm")
    word_length = next((i for i, node in enumerate(argument) if not is_letter(node)), 0)
    if word_length > 1:
        word = _escape_word("".join(node.text for node in argument[:word_length]))
        term = read_scripts(argument, Term(word, word_length, [], font="rm"))
        return term if term.end == len(argument) and term.superscript is None else None
    return None


def _strip_spacing(source: str) -> str:
    return re.sub(r"^(\s|~|\\[,:;> ]|\\(thin|med|thick|en)space)+", "", source)


def format_symbol(*sources: str) -> str:
    """Join the parts of a symbol's notation, without the spacing before it or alignment marks."""
    source = re.sub(r"\\\\|(?<!\\)&", " ", _strip_spacing(join_sources(sources)))
    if len(re.findall(r"\\left\b", source)) != len(re.findall(r"\\right\b", source)):
        return re.sub(r"\\(left|right|middle)\b", "", source)
    return source


def _escape_word(word: str) -> str:
    return f"rm{word}" if word in STRUCTURE_WORDS else word


def list_words(nodes: Nodes) -> list[str]:
    """Return the words for any sequence of nodes. Two adjacent operands are a base and its subscript."""
    words: list[str] = []
    index, follows_operand, pending_arguments = 0, False, 0
    while index < len(nodes):
        node = nodes[index]
        term, is_operand, starts_operand = _read_any_term(nodes, index, is_argument=pending_arguments > 0)
        if follows_operand and starts_operand:
            words.append("by")
        words += term.list_words(with_superscript=True, is_nested=True)
        pending_arguments = commands.WITH_ARGUMENTS.get(node.text, pending_arguments - 1)
        index, follows_operand = term.end, is_operand
    return "_".join(filter(None, words)).split("_") if any(words) else []


def _read_any_term(nodes: Nodes, index: int, *, is_argument: bool) -> tuple[Term, bool, bool]:
    """Return a term for any node, whether it ends as an operand, and whether its first word is an operand."""
    node, end = nodes[index], index + 1
    is_operand = starts_operand = True
    if is_argument:
        base, starts_operand = "_".join(["group", *list_words(node.children or [node]), "end"]), False
        return Term(base, end, []), True, False
    if is_letter(node) or is_digit(node):
        while is_letter(get_node(nodes, end)) or is_digit(get_node(nodes, end)):
            end += 1
        base = _escape_word("".join(part.text for part in nodes[index:end]))
    elif term := read_term(nodes, index):
        return term, True, True
    elif node.text == "{":
        base = "_".join(list_words(node.children))
    elif node.closing:
        base, starts_operand = (
            "_".join([DELIMITER_WORDS[node.text], *list_words(node.children), "end"]),
            False,
        )
        if node.closing != commands.BRACKETS.get(node.text, node.text):
            base += "_break"
    elif node.text in PUNCTUATION_WORDS or node.text in commands.OPERATOR_COMMANDS:
        base, is_operand, starts_operand = PUNCTUATION_WORDS.get(node.text, node.text[1:]), False, False
    elif node.text in FONTS or node.text in commands.FONT_SWITCHES or node.text == "&":
        return Term("", end, []), False, False
    else:
        raise FormulaError(f"unexpected {quote_latex(node.source)} in the notation of a symbol")
    return read_scripts(nodes, Term(base, end, [])), is_operand, starts_operand


def join_words(words: list[str]) -> str:
    """Return the name that `words` spell."""
    return re.sub("(_end)+$", "", "_".join(words))


def list_argument_names(name: str) -> set[str]:
    """Return the variables that may occur in the arguments that `name` spells: k and m for `Pi_of_km`."""
    words = name.split("_")
    start = next((i for i, word in enumerate(words) if word in DELIMITER_WORDS.values()), len(words))
    names = set(words[start + 1 :]) - STRUCTURE_WORDS
    for word in names - {*LETTERS.values(), "eps"}:
        # Adjacent letters are spelled as one word, which a longer word in a text font is not.
        is_product = word[:1].isdigit() or len(word) <= _MAX_PRODUCT_LENGTH
        if is_product and not is_operator_word(word):
            names.update(word)
    return names


def list_letters(nodes: Nodes) -> set[str]:
    """Return the names of the letters in `nodes`, except those that spell a word in a text font."""
    words = {
        id(letter)
        for parent in (Node("", "", children=tuple(nodes)), *iter_descendants(nodes))
        for font, group in zip(parent.children, parent.children[1:], strict=False)
        if FONTS.get(font.text) in ("rm", "it") and len(group.children) > 1
        for letter in group.children
    }
    return {
        LETTERS.get(node.text, node.text.removeprefix("\\"))
        for node in iter_descendants(nodes)
        if (is_letter(node) or node.text in LETTERS or is_undefined_macro(node)) and id(node) not in words
    }


def read_letter_run(nodes: Nodes, index: int) -> str:
    """Return the Latin letters from `index` on that are typed with no space between them."""
    end = index
    while is_letter(get_node(nodes, end)) and (end == index or nodes[end].space == Space.NONE):
        end += 1
    return "".join(node.text for node in nodes[index:end])

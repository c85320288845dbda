"""A whole formula in LaTeX: its delimiters, lines, relations and punctuation."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.commands import RELATIONS, quote_latex
from pacbounds.formula.latex_input.cursor import State
from pacbounds.formula.latex_input.expressions import translate_expression
from pacbounds.formula.latex_input.macros import Macros, expand_macros, tokenize
from pacbounds.formula.latex_input.spelling import TypedNotation
from pacbounds.formula.latex_input.terms import is_digit
from pacbounds.formula.latex_input.tree import (
    Node,
    Nodes,
    Space,
    build_tree,
    format_nodes,
    get_node,
    split_nodes,
)

MAX_CHARACTERS = 10_000

_CONNECTIVES = (",", ";", "and", "or")
_OPERATORS = frozenset({"+", "-", "/", "*", r"\cdot", r"\times", *RELATIONS})
_SEPARATOR = Node("and", r"\\")
# What Python makes of a backslash in a string that is not raw.
_PYTHON_ESCAPES = re.compile(r"[\a\b\f\v]|\t(au|heta|imes|ext|ilde|frac)|\r(ho|ight|ceil|floor|vert)")


class Translation(NamedTuple):
    """Plain text, and the notation in which it was typed."""

    text: str
    typed: TypedNotation


@lru_cache(maxsize=2048)
def translate_latex(source: str, macros: Macros = frozendict(), log_base: str = "e") -> Translation:
    r"""Translate a formula or relations from LaTeX to plain text.

    Raises
    ------
    FormulaError
        If `source` is not a formula, has two readings, or exceeds a limit.

    Examples
    --------
    >>> translate_latex(r"\hat{R}(h) \le \frac1n \log_2 (2d)").text
    'R_hat_of_h <= 1/n*log2(2*d)'
    """
    if len(source) > MAX_CHARACTERS:
        raise FormulaError(f"a formula may have {MAX_CHARACTERS:,} characters, and this has {len(source):,}")
    try:
        nodes = _join_lines(build_tree(expand_macros(tokenize(_clean_source(source)), macros)))
        state = State(log_base)
        text = _translate_relations(nodes, state)
        if state.needs_evidence:
            state = State(log_base, evidence=state.usage)
            text = _translate_relations(nodes, state)
        _check_symbols(state.typed)
    except FormulaError as error:
        raise FormulaError(f"cannot read {quote_latex(source)}: {error}") from None
    state.typed.macros = macros
    return Translation(text, state.typed)


def _check_symbols(typed: TypedNotation) -> None:
    """Raise for a symbol that the rest of the formula shows may be something else."""
    for macro in typed.undefined_macros:
        if macro[1] == "l" and (closing_macro := rf"\r{macro[2:]}") in typed.undefined_macros:
            raise FormulaError(
                f"{macro} and {closing_macro} may be brackets; give their definitions in macros"
            )
    for name, spelling in typed.spellings.items():
        if re.fullmatch("[A-Z]{2,3}", name) and spelling.source.startswith(r"\mathrm"):
            letters = [typed.spellings.get(letter) for letter in name]
            if all(letters) or any(letter and letter.variant == "rm" for letter in letters):
                raise commands.make_ambiguity_error(spelling.source, rf"\text{{{name}}}", " ".join(name))


def _clean_source(source: str) -> str:
    if _PYTHON_ESCAPES.search(source):
        raise FormulaError('Python has replaced a backslash by a control character; use a raw string, r"..."')
    # Markdown and JSON sources double backslashes, and Markdown escapes underscores.
    if re.search(r"\\\\[A-Za-z]{2}", source) and "\\" not in source.replace("\\\\", "") and "&" not in source:
        source = source.replace("\\\\", "\\")
    if source.count("\\\\|") % 2 == 0 and "&" not in source:
        source = source.replace("\\\\|", "\\|")
    source = re.sub(r"(\\(?:text|math|oper)[a-z]*\{[^{}]*\})|\\_", lambda match: match[1] or "_", source)
    if re.search(r"\d ?%", source):
        raise FormulaError(r"a % after a number starts a comment in LaTeX; write \% for a percentage")
    return source


def _has_relation(nodes: Nodes) -> bool:
    return any(node.text in RELATIONS or node.text == r"\in" for node in nodes)


def _join_lines(nodes: Nodes) -> list[Node]:
    """Join continued lines, put a separator between the others, and drop the final punctuation."""
    if len(nodes) == 1 and nodes[0].text == "{":
        return _join_lines(nodes[0].children)
    joined_nodes: list[Node] = []
    for line in split_nodes(nodes, [r"\\"]):
        content = _remove_alignment(line)
        if not content:
            continue
        if joined_nodes:
            first_text, last_text = content[0].text, joined_nodes[-1].text
            if (
                first_text in ("+", "-")
                and line[0].text != "&"
                and _has_relation(content)
                and last_text not in _OPERATORS
            ):
                raise FormulaError(
                    "a line that starts with a sign may continue the previous one; start it with &"
                )
            if first_text in RELATIONS and last_text in (",", "."):
                joined_nodes.pop()
            elif first_text == last_text and first_text in _OPERATORS - {"-"}:
                joined_nodes.pop()  # Some authors repeat the operator after a break.
            elif (
                first_text not in _OPERATORS and last_text not in _OPERATORS and last_text not in _CONNECTIVES
            ):
                joined_nodes.append(_SEPARATOR)
            content[0] = content[0]._replace(space=Space.SOURCE)
        joined_nodes += content
    while joined_nodes and joined_nodes[-1].text in (".", ",", ";", r"\square", r"\blacksquare", r"\Box"):
        joined_nodes.pop()
    if not joined_nodes:
        raise FormulaError("the formula is empty")
    return joined_nodes


def _remove_alignment(nodes: Nodes) -> list[Node]:
    """Drop the alignment marks. One between two operands leaves a wide space, since it may start a column."""
    result: list[Node] = []
    for index, node in enumerate(nodes):
        if node.text == "&":
            continue
        if node.children:
            node = node._replace(children=tuple(_remove_breaks(node.children)))
        result.append(node._replace(space=Space.WIDE) if get_node(nodes, index - 1).text == "&" else node)
    return result


def _remove_breaks(nodes: Nodes) -> list[Node]:
    """Drop the line breaks inside brackets that are next to an operator."""
    nodes = _remove_alignment(nodes)
    return [
        node
        for index, node in enumerate(nodes)
        if node.text != r"\\"
        or _OPERATORS.isdisjoint(get_node(nodes, index + offset).text for offset in (-1, 1))
    ]


def _translate_relations(nodes: Nodes, state: State) -> str:
    parts = split_nodes(nodes, _CONNECTIVES)
    connectives = [node for node in nodes if node.text in _CONNECTIVES]
    if len(parts) == 1 and not _has_relation(nodes) and not _is_enclosed_relation(nodes):
        return translate_expression(nodes, state).text
    texts: list[str] = []
    pending_parts: list[Nodes] = []
    for index, part in enumerate(parts):
        connective = connectives[index - 1].text.replace(";", "and") if index else ""
        if not part and 0 < index < len(connectives) and connective == ",":
            continue  # ", and"
        if pending_parts and connective != ",":
            break
        if not pending_parts and texts:
            is_tight = part and is_digit(part[0]) and not part[0].space
            texts.append(("," if is_tight else ", ") if connective == "," else f" {connective} ")
        if _is_enclosed_relation(part):
            texts.append(f"({_translate_relations(part[0].children, state)})")
        elif not _has_relation(part):
            pending_parts.append(part)
        elif len(sides := split_nodes(part, [r"\in"])) == 2:
            members = (
                _translate_membership(member, sides[1], state) for member in (*pending_parts, sides[0])
            )
            texts.append(" and ".join(members))
            pending_parts = []
        elif pending_parts:
            break
        else:
            texts.append(_translate_chain(part, state))
    if pending_parts:
        for operand in pending_parts:
            translate_expression(operand, state)  # Its own error is more specific.
        raise FormulaError(
            "each part between commas or lines must be a relation, as in 'x > 0, y > 0'; "
            "write numbers with a decimal point and no commas"
        )
    return "".join(texts)


def _is_enclosed_relation(nodes: Nodes) -> bool:
    if len(nodes) != 1 or nodes[0].text != "(":
        return False
    parts = split_nodes(nodes[0].children, _CONNECTIVES)
    return any(_has_relation(part) or _is_enclosed_relation(part) for part in parts)


def _translate_chain(nodes: Nodes, state: State) -> str:
    for left, right in pairwise(nodes):
        if left.text == "!" and right.text == "=" and not (right.space or left.space):
            raise commands.make_ambiguity_error("!=", "! =", r"\neq")
    operators = [node.text for node in nodes if node.text in RELATIONS]
    sides = split_nodes(nodes, RELATIONS)
    if not sides[0]:
        raise FormulaError("the left side is missing; include it, or remove the first relation sign")
    first_side, *other_sides = (translate_expression(side, state).text for side in sides)
    return first_side + "".join(
        f" {operator} {side}" for operator, side in zip(operators, other_sides, strict=True)
    )


def _translate_membership(member: Nodes, interval: Nodes, state: State) -> str:
    bracket = get_node(interval, 0)
    ends = split_nodes(bracket.children, [","])
    if len(interval) != 1 or bracket.text not in ("(", "[") or len(ends) != 2:
        raise FormulaError(r"\in must be followed by an interval, such as (0, 1]; give integers separately")
    is_infinite = [
        "".join(node.text for node in end) in spellings
        for end, spellings in zip(ends, ([r"-\infty"], [r"\infty", r"+\infty"]), strict=True)
    ]
    text = translate_expression(member, state).text
    if re.fullmatch("(cal|scr|bb)[A-Z]", text):
        raise FormulaError(f"{quote_latex(format_nodes(member))} is a set, so it is not in an interval")
    if not is_infinite[0]:
        text = f"{translate_expression(ends[0], state).text} {'<' if bracket.text == '(' else '<='} {text}"
    if not is_infinite[1]:
        text = f"{text} {'<' if bracket.closing == ')' else '<='} {translate_expression(ends[1], state).text}"
    return text

"""Tokens to a tree: layout is dropped, synonyms are merged, and brackets are matched."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.commands import BARS, BRACKETS, quote_latex
from pacbounds.formula.latex_input.macros import Token, TokenStack, tokenize

MAX_NESTING_DEPTH = 60

_MATH_SHIFTS = frozenset({"$", r"\[", r"\]", r"\(", r"\)"})
_CLOSING_BRACKETS = frozenset(BRACKETS.values())
_REMARK_PATTERN = re.compile(
    r"\(?(by|since|using|from|because) .*|\([A-Za-z][A-Za-z0-9 .,'-]+\)[.,]?", re.IGNORECASE
)
_CONDITION_WORD = re.compile(
    r"\b(if|for|when\w*|where|with|provided|assum\w+|unless|only|up to)\b|w\.", re.IGNORECASE
)
_ASCII_SOURCES = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_NON_OPERANDS = frozenset("+-*/^_,;:") | commands.RELATIONS | commands.OPERATOR_COMMANDS - {r"\infty"}


class Space(IntEnum):
    """What separates a node from the one before it."""

    NONE = 0
    SOURCE = 1
    THIN = 2
    WIDE = 3


class Node(NamedTuple):
    r"""A token, or a group or a pair of brackets with its `children`.

    `text` is the canonical spelling of the token or of the opening bracket, and `source` is the node as it
    was typed. `side` is -1 for a delimiter that is marked as opening, as by `\left`, and 1 for a closing one.
    """

    text: str
    source: str
    space: Space = Space.NONE
    children: tuple[Node, ...] = ()
    closing: str = ""
    side: int = 0


type Nodes = Sequence[Node]

END_NODE = Node("", "")


def get_node(nodes: Nodes, index: int) -> Node:
    """Return the node at `index`, or `END_NODE`."""
    return nodes[index] if 0 <= index < len(nodes) else END_NODE


def join_sources(sources: Iterable[str]) -> str:
    """Concatenate LaTeX, with a space where a letter would extend a command."""
    parts = [""]
    for source in filter(None, sources):
        needs_space = source[0].isalpha() and re.search(r"\\[A-Za-z]+$", parts[-1][-40:])
        parts.append(f" {source}" if needs_space else source)
    return "".join(parts)


def format_nodes(nodes: Iterable[Node]) -> str:
    """Return `nodes` as they were typed."""
    return join_sources(node.source for node in nodes).strip()


def iter_descendants(nodes: Nodes) -> Iterator[Node]:
    """Yield every node at any depth."""
    for node in nodes:
        yield node
        yield from iter_descendants(node.children)


def split_nodes(nodes: Nodes, separators: Iterable[str]) -> list[list[Node]]:
    """Split `nodes` at the tokens in `separators`."""
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if node.text in separators and not node.closing:
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


def build_tree(tokens: list[Token]) -> list[Node]:
    """Return the top-level nodes of a formula whose macros have been expanded."""
    open_nodes: list[tuple[Node, list[Node]]] = [(END_NODE, [])]
    for node in _iter_significant_nodes(TokenStack(reversed(tokens))):
        if node.text == "{" or node.text in BRACKETS or (node.text in BARS and node.side < 0):
            if len(open_nodes) > MAX_NESTING_DEPTH:
                raise FormulaError(f"it is nested more than {MAX_NESTING_DEPTH} deep")
            open_nodes.append((node, []))
        elif node.text == "}" or node.text in _CLOSING_BRACKETS or (node.text in BARS and node.side > 0):
            opening_node, children = open_nodes.pop()
            is_interval = opening_node.text in ("(", "[") and node.text in (")", "]")
            expected = "}" if opening_node.text == "{" else BRACKETS.get(opening_node.text, opening_node.text)
            if node.text != expected and not (is_interval and any(child.text == "," for child in children)):
                cause = f"it closes {quote_latex(opening_node.source)}" if open_nodes else "nothing opens it"
                raise FormulaError(f"the brackets do not match at {quote_latex(node.source)}: {cause}")
            open_nodes[-1][1].append(_close_bracket(opening_node, _pair_bars(children), node))
        else:
            open_nodes[-1][1].append(node)
    if len(open_nodes) > 1:
        raise FormulaError(
            f"the brackets do not match: {quote_latex(open_nodes[-1][0].source)} is not closed"
        )
    return _pair_bars(open_nodes[0][1])


def _close_bracket(opening: Node, children: list[Node], closing: Node) -> Node:
    source = join_sources(node.source for node in (opening, *children, closing))
    node = opening._replace(source=source, children=tuple(children), closing=closing.text)
    first_child = get_node(children, 0)
    if node.text == "{" and first_child.text in commands.FONT_SWITCHES:
        font = Node(commands.FONT_SWITCHES[first_child.text], commands.FONT_SWITCHES[first_child.text])
        group = Node("{", f"{{{format_nodes(children[1:])}}}", children=tuple(children[1:]), closing="}")
        return node._replace(children=(font, group))
    is_tight = not first_child.space and closing.space == Space.NONE
    if (
        node.text == first_child.text == "|"
        and first_child.closing
        and len(children) == 1
        and (is_tight or not node.side)
    ):
        return node._replace(text=r"\|", closing=r"\|", children=first_child.children)
    return node


def _pair_bars(nodes: list[Node]) -> list[Node]:
    """Match the bars that are not marked as opening or closing. One that follows an operand closes."""
    open_bars: list[tuple[Node, list[Node]]] = [(END_NODE, [])]
    for index, node in enumerate(nodes):
        opening_bar, content = open_bars[-1]
        if node.text not in BARS or node.closing:
            content.append(node)
        elif opening_bar.text == node.text and _is_operand_end(content):
            open_bars.pop()
            open_bars[-1][1].append(_close_bracket(opening_bar, content, node))
        elif _is_operand_end(content) and get_node(nodes, index + 1).text in ("+", "-"):
            content.append(node)  # In |a - 2|x| + 1|, this bar closes an inner pair.
        elif len(open_bars) > MAX_NESTING_DEPTH:
            raise FormulaError(f"it is nested more than {MAX_NESTING_DEPTH} deep")
        else:
            open_bars.append((node, []))
    paired_nodes: list[Node] = []
    for node in (
        node for opening_bar, content in open_bars for node in (opening_bar, *content) if node is not END_NODE
    ):
        previous_node = get_node(paired_nodes, len(paired_nodes) - 1)
        if node.text == previous_node.text == "|" and not (node.closing or previous_node.closing):
            paired_nodes[-1] = previous_node._replace(
                text=r"\|", source=join_sources([previous_node.source, node.source])
            )
        else:
            paired_nodes.append(node)
    return paired_nodes


def _is_operand_end(nodes: list[Node]) -> bool:
    if not nodes:
        return False
    if get_node(nodes, len(nodes) - 2).text in ("^", "_"):
        return get_node(nodes, len(nodes) - 3).text not in commands.STANDARD_FUNCTIONS
    return nodes[-1].text not in _NON_OPERANDS


def _iter_significant_nodes(stack: TokenStack) -> Iterator[Node]:
    """Yield a node for each token that is not layout. Its `source` starts with its spacing and its size."""
    space, prefix, side = Space.NONE, "", 0
    previous_text = ""
    while stack:
        text, is_spaced = stack.pop()
        source = f" {text}" if is_spaced else text
        space = max(space, Space(is_spaced))
        if text in (r"\l", r"\r") and _is_delimiter(stack.peek()):
            text = source = r"\left" if text == r"\l" else r"\right"
        if text in commands.SIZES:
            if not stack.accept("."):
                prefix += source
                side = (text in commands.CLOSING_SIZES) - (text in commands.OPENING_SIZES)
        elif text in commands.THIN_SPACES:
            space, prefix = Space.WIDE if space >= Space.THIN else Space.THIN, prefix + source
        elif (skipped_space := _skip_layout(text, stack, previous_text)) is not None:
            space = max(space, skipped_space)
        else:
            if text == r"\not" and stack.accept("="):
                text = source = r"\neq"
            elif text == r"\operatorname":
                stack.accept("*")
            elif text == r"\\" and stack and not stack[-1].is_spaced:
                _skip_line_spacing(stack)
            side = side or (text in (r"\rvert", r"\rVert")) - (text in (r"\lvert", r"\lVert"))
            previous_text = commands.SYNONYMS.get(text, text)
            source = source if text.isascii() else _ASCII_SOURCES.get(previous_text, previous_text)
            yield Node(previous_text, join_sources([prefix, source]), space, side=side)
            space, prefix, side = Space.NONE, "", 0


def _is_delimiter(text: str) -> bool:
    text = commands.SYNONYMS.get(text, text)
    return text in BRACKETS or text in _CLOSING_BRACKETS or text in (*BARS, ".")


def _skip_line_spacing(stack: TokenStack) -> None:
    lookahead_text = "".join(token.text for token in reversed(stack[-12:]))
    if re.match(r"\[-?[\d.]+(pt|ex|em|mm|cm)\]", lookahead_text):
        stack.read_optional_argument()


def _join_tokens(tokens: list[Token]) -> str:
    return "".join(" " * token.is_spaced + token.text for token in tokens).strip()


def _skip_layout(text: str, stack: TokenStack, previous_text: str) -> Space | None:
    """If `text` only affects layout, consume its arguments and return the space that it leaves."""
    if text in commands.WIDE_SPACES or text in _MATH_SHIFTS:
        return Space.WIDE
    if text in commands.IGNORED or (text == "{" and previous_text not in ("^", "_") and _is_filler(stack)):
        return Space.NONE
    if text in commands.IGNORED_WITH_ARGUMENT or text in (r"\hspace", r"\stackrel", r"\overset"):
        stack.accept("*")
        stack.read_argument(text)
        if text in (r"\stackrel", r"\overset"):
            relation = stack.read_argument(text)
            if commands.SYNONYMS.get(content := _join_tokens(relation), content) not in commands.RELATIONS:
                raise FormulaError(f"{text} is supported only over a relation")
            stack.push(relation, is_spaced=True)
        return Space.WIDE if text == r"\hspace" else Space.NONE
    if text in (r"\begin", r"\end"):
        environment = _join_tokens(stack.read_argument(text)).removesuffix("*")
        if environment not in commands.ENVIRONMENTS:
            raise FormulaError(f"the environment {quote_latex(environment)} is not supported")
        if text == r"\begin" and environment.endswith("at"):
            stack.read_argument(text)
        return Space.WIDE
    if text in commands.TRANSPARENT or text in (r"\boxed", r"\lefteqn", r"\underbrace", r"\overbrace"):
        content_tokens = [] if text in (r"\mathopen", r"\mathclose") else stack.read_argument(text)
        if text.endswith("brace"):
            content_tokens = [Token("{"), *content_tokens, Token("}")]
            if stack.accept("_" if text == r"\underbrace" else "^"):
                stack.read_argument(text)
        stack.push(content_tokens, is_spaced=False)
        return Space.NONE
    if text == r"\underset":
        subscript, operator = stack.read_argument(text), stack.read_argument(text)
        is_relation = commands.SYNONYMS.get(name := _join_tokens(operator), name) in commands.RELATIONS
        stack.push(
            operator if is_relation else [*operator, *tokenize("_{"), *subscript, Token("}")], is_spaced=True
        )
        return Space.NONE
    if commands.FONTS.get(text) == "rm" and stack.peek() == "{":
        return _skip_prose(text, stack, previous_text)
    return None


def _is_filler(stack: TokenStack) -> bool:
    r"""Consume the rest of an empty group, as in `={}&`, unless it carries a prescript."""
    return stack.peek() == "}" and (len(stack) < 2 or stack[-2].text not in ("^", "_")) and stack.accept("}")


def _skip_prose(command: str, stack: TokenStack, previous_text: str) -> Space | None:
    """Handle text that is blank, punctuation, "and", "or", or the reason at the end of a line."""
    tokens = stack.read_argument(command)
    content = _join_tokens([token for token in tokens if token.text not in commands.THIN_SPACES])
    is_script = previous_text in ("^", "_")
    if content in ("", ".", ",", "and", "or") and not is_script:
        stack.push([Token(content)] if content else [], is_spaced=True)
        return Space.THIN
    is_reason = _REMARK_PATTERN.fullmatch(content) and not _CONDITION_WORD.search(content)
    if is_reason and stack.peek() in ("", r"\\", r"\end", "$", r"\]") and not is_script:
        return Space.NONE
    stack.push([Token("{"), *tokens, Token("}")], is_spaced=False)
    return None

"""The output of the grammar, the state that its rules share, and a cursor over nodes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.calls import (
    Usage,
)
from pacbounds.formula.latex_input.commands import quote_latex
from pacbounds.formula.latex_input.spelling import Spelling, TypedNotation
from pacbounds.formula.latex_input.terms import (
    Term,
    is_digit,
    is_letter,
    read_argument,
    read_scripts,
)
from pacbounds.formula.latex_input.tree import (
    Node,
    Nodes,
    format_nodes,
    get_node,
)

SIGNS = ("+", "-")
MULTIPLICATIONS = (r"\cdot", r"\times", "*")
GROUPING_BRACKETS = ("(", "[", r"\{")
_HINTS = {
    **dict.fromkeys(
        commands.list_commands("approx sim simeq asymp propto ll gg lesssim gtrsim"),
        "it hides a constant or a limit; write an inequality with an explicit constant",
    ),
    **dict.fromkeys(commands.list_commands("dots ldots cdots"), r"write every term, or use \sum or \prod"),
    **dict.fromkeys(commands.list_commands("pm mp"), "write one formula for each sign"),
    **dict.fromkeys(commands.list_commands("forall exists"), "give the conditions separately, as where="),
    **dict.fromkeys(commands.list_commands("wedge vee"), r"write \min or \max"),
    r"\infty": "it may only be a limit of a sum, a product or an integral",
    "|": r"the bars do not pair up; write \lvert and \rvert",
    ",": "write numbers with a decimal point and no commas",
}


class Precedence(IntEnum):
    """How tightly the outermost operation of a text binds."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Text(NamedTuple):
    """An expression in the plain syntax."""

    text: str
    precedence: Precedence = Precedence.ATOM

    def enclose(self, precedence: Precedence) -> str:
        """Return the text, in parentheses if it binds less tightly than `precedence`."""
        return self.text if self.precedence >= precedence else f"({self.text})"


@dataclass
class State:
    """What the parts of one formula share. `evidence` is the `usage` of a first pass, if there was one."""

    log_base: str
    evidence: Usage | None = None
    usage: Usage = field(default_factory=Usage)
    typed: TypedNotation = field(default_factory=lambda: TypedNotation(is_strict=True))
    indices: list[str] = field(default_factory=list)
    needs_evidence: bool = False
    depth: int = 0


def build_power(base: Text, exponent: Text) -> Text:
    """Return `base` to the power `exponent`."""
    if base.text == "e":
        return Text(f"exp({exponent.text})")
    return Text(f"{base.enclose(Precedence.ATOM)}^{exponent.enclose(Precedence.ATOM)}", Precedence.POWER)


def get_text(nodes: Nodes) -> str:
    """Return the canonical spellings of `nodes`, concatenated."""
    return "".join(node.text for node in nodes)


def unwrap_groups(nodes: Nodes) -> Nodes:
    """Return `nodes` without the braces around all of them."""
    while len(nodes) == 1 and nodes[0].text == "{":
        nodes = nodes[0].children
    return nodes


class Cursor:
    """A position among the nodes at one level of the tree. Subclasses add the rules of the grammar."""

    def __init__(self, nodes: Nodes, state: State) -> None:
        self.nodes, self.state, self.index = nodes, state, 0

    @property
    def node(self) -> Node:
        return get_node(self.nodes, self.index)

    def _advance(self) -> Node:
        self.index += 1
        return get_node(self.nodes, self.index - 1)

    def _get_source(self, start: int, end: int | None = None) -> str:
        return format_nodes(self.nodes[start : self.index if end is None else end])

    def _read_argument(self, command: str) -> Nodes:
        argument, self.index = read_argument(self.nodes, self.index, command)
        return argument

    def _read_scripts(self) -> Term:
        scripts = read_scripts(self.nodes, Term("", self.index, []), has_marks=False)
        self.index = scripts.end
        return scripts

    def _make_token_error(self) -> FormulaError:
        node = self.node
        if not node.text:
            return FormulaError(
                "an operand is missing" + (f" after {quote_latex(self._get_source(0))}" if self.index else "")
            )
        hint = f"; {_HINTS[node.text]}" if node.text in _HINTS else ""
        if node.text in commands.RELATIONS:
            return FormulaError(f"a value is expected, not a relation with {quote_latex(node.source)}")
        if node.text in commands.OPERATOR_COMMANDS:
            return FormulaError(f"{node.text} is not supported{hint}")
        return FormulaError(f"unexpected {quote_latex(node.source)}{hint}")

    def _is_factor_start(self) -> bool:
        text = self.node.text
        if self.node.closing or is_letter(self.node) or is_digit(self.node):
            return True
        return text[:1] == "\\" and text[1:].isalpha() and text not in commands.UNSUPPORTED

    def _translate_signed_operand(self, translate: Callable[[], Text]) -> Text:
        if self.node.text not in SIGNS:
            return translate()
        sign, operand = self._advance().text, translate()
        return operand if sign == "+" else Text(f"-{operand.enclose(Precedence.PRODUCT)}", Precedence.SUM)

    def _apply_exponent(self, base: Text, exponent: Nodes) -> Text:
        if get_text(exponent) in SIGNS and self._is_factor_start():
            raise FormulaError("an exponent with a sign needs braces, as in x^{-1}")
        return build_power(base, self._translate(exponent))

    def _add_symbol(self, name: str, spelling: Spelling, letters: set[str]) -> Text:
        """`letters` are those in the scripts and arguments of the symbol."""
        for index in letters.intersection(self.state.indices):
            raise FormulaError(
                f"{quote_latex(spelling.source)} depends on {index}, the variable of a sum, product or "
                "integral, "
                "so it is not one number; write its formula, or one symbol for the total"
            )
        self.state.typed.add_symbol(name, spelling)
        return Text(name)

    def _translate(self, nodes: Nodes) -> Text:
        """Translate the content of a group."""
        raise NotImplementedError

    def _translate_product(self) -> Text:
        raise NotImplementedError

    def _translate_factor(self) -> Text:
        raise NotImplementedError

r"""Whether a symbol before brackets is a factor, as in `n(1-x)`, or takes arguments, as in `R(h)`."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.terms import Term, is_digit, join_words, list_letters, read_term
from pacbounds.formula.latex_input.tree import Node, Nodes, Space, get_node, iter_descendants

_COUNT_LETTERS = frozenset("dkmnNT")
_GROWTH_LETTERS = frozenset({"m", "s", "B", "G", "N", "S", "Delta"})
_NON_ARITHMETIC = (
    frozenset({",", ";", ":", *commands.BARS, *commands.RELATIONS})
    | commands.UNSUPPORTED - commands.list_commands("cdot times over choose")
    | commands.EXTREMA
)


class Reading(Enum):
    """The meaning of a symbol and the brackets after it."""

    CALL = auto()
    PRODUCT = auto()
    AMBIGUOUS = auto()


@dataclass
class Usage:
    """How one formula uses its symbols where that is clear.

    `values` are numbers. `calls` has the letters of each symbol's arguments, and `labels` those of its
    superscripts that are not exponents.
    """

    values: set[str] = field(default_factory=set)
    calls: dict[str, set[str]] = field(default_factory=dict)
    labels: dict[str, set[str]] = field(default_factory=dict)


def get_head_name(term: Term) -> str:
    """Return the name of `term` without its superscript and arguments."""
    return join_words(term.list_words(with_superscript=False))


def is_operator(term: Term) -> bool:
    """Return whether `term` is an expectation or a probability, which is undefined without an operand."""
    return is_expectation(term) or term.base in ("bbP", "bb1", "Pr", "Var", "Cov", "det")


def is_expectation(term: Term) -> bool:
    """Return whether `term` is an E in a font that is reserved for the expectation."""
    return term.base in ("bbE", "bfE", "sfE") or (term.base == "E" and term.font == "rm")


def is_single_operand(nodes: Nodes) -> bool:
    """Return whether `nodes` are one number or one symbol, which a product would not put in brackets."""
    if all(is_digit(node) or node.text == "." for node in nodes):
        return True
    if len(nodes) == 1 and nodes[0].text == "{":
        return is_single_operand(nodes[0].children)
    term = read_term(nodes, 0)
    if term is None or (term.superscript and is_digit(term.superscript[-1])):
        return False
    rest = nodes[term.end :]
    return not rest or (len(rest) == 1 and rest[0].text in ("(", "[") and has_arguments(rest[0]))


def has_arguments(bracket: Node) -> bool:
    """Return whether `bracket` cannot be a factor, whatever precedes it."""
    nodes = bracket.children
    is_list = any(
        node.text in _NON_ARITHMETIC - commands.EXTREMA
        and not node.closing
        and get_node(nodes, i - 1).text != "^"
        for i, node in enumerate(nodes)
    )
    return is_list or is_single_operand(nodes) or [node.text for node in nodes] == [r"\cdot"]


def is_sum(nodes: Nodes) -> bool:
    """Return whether `nodes` have a plus or minus sign between two operands."""
    if len(nodes) == 1 and nodes[0].text == "{":
        return is_sum(nodes[0].children)
    return any(
        node.text in ("+", "-") and nodes[i].text not in ("^", "_") for i, node in enumerate(nodes[1:])
    )


def _is_function_name(term: Term) -> bool:
    is_script_font = term.font in ("cal", "scr", "frak", "bb")
    has_class = any(
        commands.FONTS.get(node.text) in ("cal", "scr") or node.text in ("C", "F", "G", "H")
        for node in iter_descendants(term.subscript or ())
    )
    is_entropy = get_head_name(term) in ("H_2", "h_2", "H_b", "h_b")
    is_word = (term.is_word and term.font != "it") or is_entropy
    return (
        is_operator(term) or is_script_font or is_word or (has_class and term.base in ("tau", "Pi", "m", "S"))
    )


def classify_brackets(term: Term, bracket: Node, *, has_power: bool, usage: Usage) -> Reading:
    """Return the meaning of `term` before `bracket`. `has_power` says whether an exponent follows."""
    name, nodes = get_head_name(term), bracket.children
    is_value = name in usage.values or (term.is_plain and term.base in ("e", "pi"))
    if has_arguments(bracket):
        is_number = name in usage.values or name in _COUNT_LETTERS
        return Reading.AMBIGUOUS if has_power and is_number and is_single_operand(nodes) else Reading.CALL
    letters = list_letters(nodes)
    is_value = is_value or (term.is_plain and term.base in letters)
    is_call = name in usage.calls
    if is_operator(term) or (bracket.text == "[" and term.base in ("E", "P") and not is_value):
        return Reading.CALL
    if (is_value and not is_call) or (bracket.space >= Space.THIN and not is_call):
        return Reading.PRODUCT
    if is_call and not is_value and letters & usage.calls[name]:
        return Reading.CALL
    if _is_function_name(term):
        # The growth function takes 2m, but \mathcal{C}(1 - x) may be a constant times a difference.
        return Reading.AMBIGUOUS if has_power or (is_sum(nodes) and _has_leading_one(nodes)) else Reading.CALL
    if is_call:
        return Reading.AMBIGUOUS
    may_be_function = term.base in commands.FUNCTION_LETTERS or term.letter == r"\ell" or term.font == "macro"
    if term.superscript is not None and not may_be_function:
        # Vapnik's growth function has its class as a superscript.
        has_class = any(
            letter[-1].isupper() or letter[0].isupper() for letter in list_letters(term.superscript)
        )
        may_be_call = has_class and not (has_power or is_sum(nodes) or is_sum(term.superscript))
        return Reading.AMBIGUOUS if may_be_call else Reading.PRODUCT
    if name == "H" and not has_power:  # An entropy, or a horizon or the size of a class.
        return Reading.AMBIGUOUS
    if is_sum(nodes):
        is_time_step = re.fullmatch(r"t[-+]\d", "".join(node.text for node in nodes))
        if is_time_step and re.fullmatch("[A-Z]_[a-z]", name):  # A count, as of the pulls of an arm.
            return Reading.CALL
        # An estimate, a sigmoid and a growth function take arguments, but their letters also multiply 1 - p.
        is_estimate = ("hat" in term.accents or name in ("sigma", "tau")) and not _has_leading_one(nodes)
        is_risk = term.base in ("L", "R") and (_has_capital_subscript(term) or bool(letters & {"f", "h"}))
        is_unclear = (
            may_be_function or is_time_step or is_estimate or (is_risk and not _has_leading_one(nodes))
        )
        return Reading.AMBIGUOUS if is_unclear else Reading.PRODUCT
    if has_power:
        return Reading.AMBIGUOUS if may_be_function else Reading.PRODUCT
    # Without an exponent, a product has no use for brackets around 2m. It has some around 1/x or log x.
    is_monomial = not any(
        node.text in ("/", "-", "{") or node.text in commands.OPERATOR_COMMANDS
        for node in _skip_scripts(nodes)
    )
    is_function = may_be_function and term.font != "macro" and not term.base.startswith(("E", "Q"))
    is_double_sample = re.fullmatch("2[mnN]", "".join(node.text for node in nodes))
    is_growth_function = _has_capital_subscript(term) or (is_double_sample and term.base in _GROWTH_LETTERS)
    return Reading.CALL if (is_monomial and is_growth_function) or is_function else Reading.AMBIGUOUS


def _has_capital_subscript(term: Term) -> bool:
    """Return whether `term` is indexed by a sample, a distribution or a class, as `L_S` is."""
    is_constant = term.base in ("c", "C") or (term.letter.islower() and term.letter in commands.LETTERS)
    return not is_constant and any(map(str.isupper, list_letters(term.subscript or ())))


def _has_leading_one(nodes: Nodes) -> bool:
    return nodes[0].text == "1" and nodes[1].text in ("+", "-")


def _skip_scripts(nodes: Nodes) -> list[Node]:
    """Return the nodes that are neither scripts nor the arguments of fonts and accents."""
    prefixes = {"^", "_", *commands.FONTS, *commands.ACCENTS}
    return [node for index, node in enumerate(nodes) if get_node(nodes, index - 1).text not in prefixes]

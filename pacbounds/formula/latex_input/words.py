r"""Names that are typed without a command, such as `exp(x)` and `size(c)`, and the names of functions."""

import re
from functools import cache
from typing import NamedTuple

from pacbounds.errors import FormulaError
from pacbounds.formula.function_table import FUNCTIONS, NOTATIONS
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.calls import has_arguments
from pacbounds.formula.latex_input.terms import is_letter, read_letter_run
from pacbounds.formula.latex_input.tree import Node, Nodes, format_nodes, get_node

_GREEK_COMMANDS = {command[1:]: command for command in commands.LETTERS if len(command) > 3} | {
    "eps": r"\varepsilon"
}
_PREFIXED_FUNCTIONS = ("exp", "log", "ln", "sqrt", "max", "min")


class FunctionSyntax(NamedTuple):
    """How a function of the table is typeset: `positions` has the index of each argument as printed."""

    name: str
    positions: tuple[int, ...]
    has_subscript: bool


@cache
def get_function_syntaxes() -> frozendict[str, FunctionSyntax]:
    r"""Return the functions by the word that their LaTeX template starts with, such as `kl` or `Phi`."""
    syntaxes = {}
    for spec in reversed(FUNCTIONS.values()):
        if match := re.match(
            r"(?:\\(?:mathrm|operatorname)\{(\w+)\}|\\?([A-Za-z]+))(_\{#\d\})?\\left\(", spec.latex
        ):
            positions = tuple(int(digit) - 1 for digit in re.findall(r"#(\d)", spec.latex))
            syntaxes[match[1] or match[2]] = FunctionSyntax(spec.names.split()[0], positions, bool(match[3]))
    return frozendict(syntaxes)


def is_function_word(word: str) -> bool:
    """Return whether `word`, in an upright font or as a command, names a function."""
    if len(word) < 2 or f"\\{word}" in commands.LETTERS:
        return False
    return word in NOTATIONS or word in get_function_syntaxes() or f"\\{word}" in commands.STANDARD_FUNCTIONS


def merge_words(nodes: Nodes) -> list[Node]:
    """Replace each word among `nodes` by its command. Raise for letters that may be a word or a product."""
    merged_nodes: list[Node] = []
    index = 0
    while index < len(nodes):
        node = nodes[index]
        previous_text = get_node(nodes, index - 1).text
        if commands.FONTS.get(node.text) == "rm" and (word := _read_upright_function(nodes, index + 1)):
            merged_nodes.append(
                node._replace(text=f"\\{word}", source=format_nodes(nodes[index : index + 2]))
            )
            index += 2
        elif _is_braced_function(node) and not _is_argument(nodes, index):
            merged_nodes.append(node._replace(text=node.children[0].text, children=(), closing=""))
            index += 1
        elif not is_letter(node) or _is_argument(nodes, index) or previous_text in (r"\rm", r"\cal", r"\bf"):
            merged_nodes.append(node)
            index += 1
        else:
            run = read_letter_run(nodes, index)
            merged_nodes += _split_run(
                run, nodes[index : index + len(run)], get_node(nodes, index + len(run))
            )
            index += len(run)
    return merged_nodes


def _is_braced_function(node: Node) -> bool:
    return (
        node.text == "{" and len(node.children) == 1 and node.children[0].text in commands.STANDARD_FUNCTIONS
    )


def _is_argument(nodes: Nodes, index: int) -> bool:
    previous_text, second_previous_text = (get_node(nodes, index - offset).text for offset in (1, 2))
    takes_argument = previous_text in ("^", "_", *commands.FONTS, *commands.ACCENTS, *commands.WITH_ARGUMENTS)
    return takes_argument or commands.WITH_ARGUMENTS.get(second_previous_text) == 2


def _read_upright_function(nodes: Nodes, index: int) -> str:
    word = "".join(node.text for node in get_node(nodes, index).children)
    return word if word in _PREFIXED_FUNCTIONS or f"\\{word}" in commands.STANDARD_FUNCTIONS else ""


def _split_run(run: str, letters: Nodes, following: Node) -> list[Node]:
    if len(run) == 1:
        return list(letters)
    first_letter = letters[0]
    is_bracketed = following.text in ("(", "[", r"\{")
    is_call = is_bracketed and has_arguments(following)
    if run in _GREEK_COMMANDS:
        return [first_letter._replace(text=_GREEK_COMMANDS[run], source=_GREEK_COMMANDS[run])]
    if run in ("and", "or") and first_letter.space and following.space:
        return [first_letter._replace(text=run, source=run)]
    is_function = run in _PREFIXED_FUNCTIONS or f"\\{run}" in commands.STANDARD_FUNCTIONS
    if is_function and (len(run) > 2 or following.text not in ("", "+", "-", "/", *commands.RELATIONS)):
        return [first_letter._replace(text=f"\\{run}", source=f" \\{run}")]
    is_known = run in commands.KNOWN_WORDS or (
        run in commands.KNOWN_CALLS and (is_call or following.text == "_")
    )
    if not is_known and (run in ("KL", "VC") or (run == "kl" and following.text in ("^", "_"))):
        raise _make_word_error(run)
    if is_known or (is_bracketed and is_function_word(run) and (len(run) > 2 or is_call)):
        return [
            first_letter._replace(text=r"\mathrm", source=r" \mathrm"),
            Node("{", f"{{{run}}}", children=tuple(letters), closing="}"),
        ]
    for word in (
        *_PREFIXED_FUNCTIONS,
        *sorted(commands.KNOWN_WORDS | commands.KNOWN_CALLS, key=len, reverse=True),
    ):
        start = len(run) - len(word)
        if (
            run.endswith(word)
            and 0 < start <= 2
            and (is_call or (word in _PREFIXED_FUNCTIONS and following.text))
        ):
            if word in _PREFIXED_FUNCTIONS[:3] and (is_bracketed or following.text in ("_", "{", r"\frac")):
                return [*letters[:start], *_split_run(word, letters[start:], following)]
            raise _make_word_error(run)
    is_pronounceable = len(run) > 3 and re.search("[a-z]{3}", run) and re.search("[aeiou]", run.lower())
    if is_call and re.fullmatch("d[A-Z]", run):
        raise _make_word_error(run)  # It may be a measure.
    has_function = any(word in run for word in ("exp", "log"))
    is_acronym = is_call and (
        run.isupper() or (run[1:].islower() and (len(run) > 2 or (run[0].isupper() and run[1] not in "fgh")))
    )
    if (
        is_pronounceable
        or has_function
        or is_acronym
        or (run in commands.PROSE_WORDS and first_letter.space and following.space)
    ):
        raise _make_word_error(run)
    return list(letters)


def _make_word_error(run: str) -> FormulaError:
    return commands.make_ambiguity_error(run, rf"\mathrm{{{run}}}", " ".join(run))

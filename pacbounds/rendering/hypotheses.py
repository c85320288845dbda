"""The conditions of a theorem, as a sentence."""

from collections.abc import Iterable, Sequence
from string.templatelib import Template

import sympy

from pacbounds.formula.latex import is_chain_continuation
from pacbounds.formula.parse import parse_relation_clauses
from pacbounds.formula.text import format_text
from pacbounds.rendering.document import Math, join_prose


def format_conjunction(items: Sequence[object]) -> Template:
    """Return "a, b and c"."""
    return join_prose(" and ", [join_prose(", ", items[:-1]), items[-1]] if items[1:] else items)


def state_hypotheses(conditions: Iterable[str], integers: Sequence[str] = ()) -> list[Template]:
    """Return the sentence "Suppose that ...", if there is anything to suppose."""
    hypotheses: dict[str, Template] = {}
    for condition in conditions:
        clauses = parse_relation_clauses(condition)
        if any(len(clause) > 1 for clause in clauses):
            hypotheses[condition] = t"({Math(condition)})"
        else:
            hypotheses |= {
                chain: t"{Math(chain)}" for chain in _format_chains([clause[0] for clause in clauses])
            }
    items = list(hypotheses.values())
    if integers:
        names = join_prose(", ", [Math(name) for name in integers])
        items.append(t"{names} are integers" if integers[1:] else t"{names} is an integer")
    return [t"Suppose that {format_conjunction(items)}."] if items else []


def _format_chains(relations: Sequence[sympy.Rel]) -> list[str]:
    chains: list[str] = []
    for index, relation in enumerate(relations):
        text, previous_relation = format_text(relation, unevaluated=True), relations[index - 1]
        if index and is_chain_continuation(previous_relation, relation):
            chains[-1] += text.removeprefix(format_text(relation.lhs, unevaluated=True))
        else:
            chains.append(text)
    return chains

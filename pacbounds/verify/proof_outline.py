"""A checked proof as a paper has it: the user's own chains with one reason a line, and no bookkeeping."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import sympy

from pacbounds.errors import FormulaError
from pacbounds.formula.parse import parse_relations
from pacbounds.rendering.document import Block, Chain, ItemList, Link, Math, Paragraph

if TYPE_CHECKING:
    from pacbounds.verify.proof import ProofStep

_MAX_REASONS = 2
# In the order in which they are worth mentioning.
_TECHNIQUES = {
    "induction": "induction on `{name}`",
    "descent": "Stirling's formula",
    "monotone": "monotonicity in `{name}`",
    "concave": "concavity in `{name}`",
    "termwise": "term by term",
    "integrate": "bounding the integrand",
    "substitute": "substituting `{new} = {definition}`",
    "split": "cases on `{case}`",
}
# These are mentioned only if none of the above was used.
_ALGEBRAIC_TECHNIQUES = {
    "logarithm": "taking logarithms",
    "exponential": "exponentiating",
    "power": "raising to the power `{exponent}`",
    "factor": "factoring",
    "add": "adding non-negative terms",
}


@dataclass
class _Node:
    step: ProofStep
    premises: list[_Node]

    def iter_steps(self) -> Iterator[ProofStep]:
        pending_nodes = [self]
        while pending_nodes:
            node = pending_nodes.pop()
            yield node.step
            pending_nodes += reversed(node.premises)


def build_outline(
    claim: str, steps: Sequence[ProofStep], links: Sequence[Sequence[str]], *, has_cases: bool
) -> list[Block]:
    """Return the proof of `claim`. `links` has the inequalities of each chain hint.

    With `has_cases` the conditions have an `or`, so each goal is proved once for each case, and is listed.
    """
    nodes = [_Node(step, []) for step in steps]
    for node in nodes:
        node.premises = [nodes[number - 1] for number in node.step.premises]
    premise_numbers = {number for step in steps for number in step.premises}
    roots = [node for number, node in enumerate(nodes, 1) if number not in premise_numbers]
    relations = parse_relations(claim)
    # The goals that the claim is defined come first. An equation is two goals.
    goal_counts = [2 if isinstance(relation, sympy.Eq) else 1 for relation in relations]
    first_claim = 0 if has_cases else len(roots) - sum(goal_counts)
    claim_roots = roots[first_claim:]
    if len(relations) > 1 and not has_cases:
        ends = [sum(goal_counts[:index]) for index in range(len(relations) + 1)]
        reasons = [_summarize_proofs(claim_roots[start:end]) for start, end in pairwise(ends)]
        return [Paragraph(["We have"]), *_build_chains(relations, reasons)]
    blocks: list[Block] = []
    if len(claim_roots) == 1:
        blocks, claim_roots[0] = _extract_chains(claim_roots[0], links)
    for node in reversed(nodes):  # Premises have higher numbers, so they are pruned first.
        _prune_node(node)
    remaining_roots = [root for root in roots[:first_claim] if root.premises] + claim_roots
    if blocks and all(root.step.rule == "evident" for root in remaining_roots):
        return [*blocks, Paragraph(["The claim follows."])]
    sentences = _describe_steps(remaining_roots)
    return [*blocks, ItemList("", sentences, numbered=True) if sentences[1:] else Paragraph(sentences)]


def _extract_chains(root: _Node, chains: Sequence[Sequence[str]]) -> tuple[list[Block], _Node]:
    """Return the chains, and the proof without them. A chain is a `have` of nested `add` steps."""
    blocks: list[Block] = []
    sentinel_node = parent = _Node(root.step, [root])
    for links in chains:
        if _is_sign_fact(links[0]) and len(links) == 1:
            break  # It cannot be told from the sign facts that the prover adds.
        node = parent.premises[-1]
        while node.step.rule == "lemma" or (
            node.step.rule == "have" and _is_sign_fact(node.step.arguments["case"])
        ):
            parent, node = node, node.premises[-1]
        if node.step.rule != "have":
            break
        proofs = [node.premises[-2]]
        while len(proofs) < len(links) and proofs[-1].step.rule == "add":
            proofs[-1:] = proofs[-1].premises[-2:]
        if len(proofs) < len(links):
            break
        relations = [relation for link in links for relation in parse_relations(link)]
        blocks += [Paragraph(["Further," if blocks else "We have"])]
        blocks += _build_chains(relations, [_summarize_proofs([proof]) for proof in proofs])
        parent.premises[-1] = node.premises[-1]
    rest = sentinel_node.premises[-1]
    while blocks and rest.step.rule == "have" and _is_sign_fact(rest.step.arguments["case"]):
        rest = rest.premises[-1]
    return blocks, rest


def _is_sign_fact(relation: str) -> bool:
    return bool(re.fullmatch(r"\w+ ?> ?0|0 ?< ?\w+", relation))


def _build_chains(relations: Sequence[sympy.Rel], reasons: Sequence[str]) -> list[Block]:
    """Return one chain for each run of relations that share their sides."""
    chains: list[tuple[sympy.Expr, list[Link]]] = []
    for index, (relation, reason) in enumerate(zip(relations, reasons, strict=True)):
        if not index or relation.lhs != relations[index - 1].rhs:
            chains.append((relation.lhs, []))
        right = t"{Math(relation.rhs, unevaluated=True)}"
        chains[-1][1].append(Link(relation.rel_op.replace("==", "="), right, reason))
    return [Chain(t"{Math(first_expression, unevaluated=True)}", links) for first_expression, links in chains]


def _describe_lemma(step: ProofStep) -> str:
    """Return the lemma's claim, with the values of those of its variables that the goal does not have."""
    claim = step.arguments["statement"].claim
    names = set(re.findall(r"\w+", claim)) - set(re.findall(r"\w+", step.goal))
    values = [
        f"`{name} = {value}`"
        for name, value in step.arguments["values"].items()
        if name in names and value != name
    ]
    instance = f" at {', '.join(values)}" if values else ""
    return f"the {'cited lemma' if step.arguments['cited'] else 'inequality'} `{claim}`{instance}"


def _summarize_proofs(proofs: Sequence[_Node]) -> str:
    """Return the main techniques of `proofs`, as the reason for one line."""
    steps = [step for proof in proofs for step in proof.iter_steps()]
    lemmas = [_describe_lemma(step) for step in steps if step.rule == "lemma"]
    # The steps that prove a lemma are not those of the line that uses it.
    if lemmas:
        return "by " + " and ".join(dict.fromkeys(lemmas))
    first_steps = {step.rule: step for step in reversed(steps)}
    techniques = _ALGEBRAIC_TECHNIQUES if first_steps.keys().isdisjoint(_TECHNIQUES) else _TECHNIQUES
    rules = [rule for rule in techniques if rule in first_steps][:_MAX_REASONS]
    if not rules:
        if all(map(_is_trivial, steps)):
            return "immediate"
        return "interval arithmetic" if first_steps.keys() <= {"evident", "have"} else "machine-checked"
    rules.sort(key=lambda rule: steps.index(first_steps[rule]))
    return "; ".join(techniques[rule].format(**first_steps[rule].arguments) for rule in rules)


def _is_trivial(step: ProofStep) -> bool:
    """Return whether `step` compares two rational numbers, or repeats a condition."""
    if step.rule != "evident":
        return False
    try:
        sides = [side for relation in parse_relations(step.goal) for side in relation.args]
    except FormulaError:  # It says that a term is an integer.
        return True
    is_rational = not any(side.has(sympy.Symbol, sympy.Function, sympy.E, sympy.pi) for side in sides)
    return is_rational or step.goal in step.conditions


def _prune_node(node: _Node) -> None:
    """Drop the trivial premises of `node`, and `node` itself if it only restates its goal."""
    if node.step.rule != "split":  # A trivial goal there is a case that cannot occur.
        node.premises = [premise for premise in node.premises if not _is_trivial(premise.step)]
    if len(node.premises) == 1 and node.step.rule in ("have", "add", "drop", "forget"):
        (premise,) = node.premises
        if premise.step.goal == node.step.goal:
            node.step, node.premises = (
                replace(premise.step, conditions=node.step.conditions),
                premise.premises,
            )


def _describe_steps(roots: Sequence[_Node]) -> list[str]:
    """Return a sentence for each step. A premise that needs no steps is part of the sentence that uses it."""
    listed_nodes: list[_Node] = []
    pending_nodes = list(reversed(roots))
    while pending_nodes:
        listed_nodes.append(node := pending_nodes.pop())
        pending_nodes += [premise for premise in reversed(node.premises) if premise.step.rule != "evident"]
    numbers = {id(node): str(number) for number, node in enumerate(listed_nodes, 1)}
    sentences = []
    for node in listed_nodes:
        facts = [
            premise.step.describe_goal()
            for premise in node.premises
            if premise.step.rule == "evident" and not _is_trivial(premise.step)
        ]
        empty_cases = [
            " and ".join(f"`{c}`" for c in p.step.conditions) for p in node.premises if _is_trivial(p.step)
        ]
        cited_numbers = [numbers[id(premise)] for premise in node.premises if id(premise) in numbers]
        sentence = replace(node.step, premises=()).describe().removesuffix(".")
        if facts:
            sentence += f", since {' and '.join(facts)}"
        sentence += "".join(f"; the case {case} is immediate" for case in empty_cases if case)
        if cited_numbers:
            sentence += f" (step{'s' if cited_numbers[1:] else ''} {' and '.join(cited_numbers)})"
        sentences.append(f"{sentence}.")
    return sentences

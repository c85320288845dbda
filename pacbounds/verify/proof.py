"""A checked proof, as data and as a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pacbounds.errors import FormulaError
from pacbounds.formula.parse import parse_relation_clauses
from pacbounds.rendering.document import (
    Block,
    Chain,
    Document,
    Equation,
    ItemList,
    Math,
    Notation,
    Paragraph,
    Prose,
    TheoremBlock,
)
from pacbounds.rendering.hypotheses import state_hypotheses
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.rendering.text import render_inline_text, render_text
from pacbounds.verify.proof_outline import build_outline

_JUSTIFICATIONS = {
    "evident": "by interval arithmetic",
    "split": "by cases, on whether `{case}`",
    "have": "prove `{case}`, then assume it",
    "sign": "the difference of the two sides has a constant sign",
    "add": "subtract `{term}`; it and the remainder are non-negative",
    "factor": "the difference of the two sides is `{factors}`, and each factor has the required sign",
    "logarithm": "take logarithms",
    "exponential": "exponentiate both sides",
    "power": "raise both sides to the power `{exponent}`",
    "monotone": "it holds {endpoint}, and the difference of the two sides is {monotonicity} in `{name}`",
    "concave": "it holds at `{name} = {low}` and `{name} = {high}`, "
    "and the difference of the two sides is concave in `{name}`",
    "induction": "by {direction} induction on `{name}` from `{start}`",
    "descent": "the difference of the two sides is nonincreasing in `{name}`, "
    "and Stirling's formula gives its limit",
    "fix": "the conditions imply `{name} = {value}`",
    "substitute": "substitute `{new} = {definition}`, so that `{old} = {inverse}`",
    "generalise": "replace `{term}` by the variable `{new}`",
    "forget": "eliminate `{name}` from the conditions",
    "drop": "a subset of the conditions suffices",
    "contrapose": "by contraposition",
    "symmetry": "by symmetry, assume that the first of `{names}` is the least",
    "integrate": "call the integral or series `{name}`, and bound it by antiderivatives",
    "termwise": "compare the sums term by term",
    "lemma": "apply {lemma}",
}


class StatementText(NamedTuple):
    """A claim, its conditions and its integer variables, as text."""

    claim: str
    where: tuple[str, ...]
    integers: tuple[str, ...]

    def describe(self) -> str:
        """Return the statement as prose, with its formulas between backticks."""
        conditions = [f"`{condition}`" for condition in self.where]
        if self.integers:
            names = ", ".join(f"`{name}`" for name in self.integers)
            conditions.append(f"{names} integers" if self.integers[1:] else f"{names} an integer")
        return f"`{self.claim}` for {', '.join(conditions)}" if conditions else f"`{self.claim}`"


@dataclass(frozen=True)
class ProofStep:
    """One step of a `Proof`.

    Attributes
    ----------
    goal : str
        The relation that the step proves.
    conditions : tuple of str
        The conditions that it adds to those of the step that uses it.
    rule : str
        The kernel's rule, by its name in the certificate.
    arguments : mapping
        The rule's arguments, with formulas as text.
    premises : tuple of int
        The numbers, from 1, of the steps that it depends on.

    Examples
    --------
    >>> from pacbounds import prove
    >>> step = prove("ln(1 + x) <= x", "x >= 0").proof.steps[0]
    >>> step.rule, step.arguments["start"], step.premises
    ('monotone', '0', (2, 3))
    """

    goal: str
    conditions: tuple[str, ...]
    rule: str
    arguments: Mapping[str, Any] = field(hash=False)
    premises: tuple[int, ...]

    def describe_goal(self) -> str:
        """Return the goal and its conditions, between backticks."""
        return StatementText(self.goal, self.conditions, ()).describe()

    def describe(self) -> str:
        """Return the step as a sentence, with its formulas between backticks."""
        fields = dict(self.arguments)
        is_upward = fields.get("side", 1) > 0
        fields["direction"] = "upward" if is_upward else "downward"
        fields["monotonicity"] = "nondecreasing" if is_upward else "nonincreasing"
        if self.rule == "monotone":
            name, start = fields["name"], fields["start"]
            target = f"`{start}`" if start else "minus infinity" if is_upward else "infinity"
            fields["endpoint"] = (
                f"in the limit as `{name}` tends to {target}"
                if fields["by_limit"]
                else f"at `{name} = {start}`"
            )
        if self.rule == "lemma":
            values = ", ".join(f"`{value}` for `{name}`" for name, value in fields["values"].items())
            lemma = f"the {'cited lemma' if fields['cited'] else 'lemma'} {fields['statement'].describe()}"
            fields["lemma"] = f"{lemma}, with {values}" if values else lemma
        premises = f" [{', '.join(map(str, self.premises))}]" if self.premises else ""
        return f"{self.describe_goal()}: {_JUSTIFICATIONS[self.rule].format(**fields)}{premises}."


def build_summary(
    status: str, statement: StatementText, details: Sequence[Prose], cited: Sequence[str]
) -> Paragraph:
    """Return the lines that open a verdict or a proof."""
    lines = [
        f"{status}: {statement.describe()}",
        *details,
        *(t"assuming, as cited: {lemma}" for lemma in cited),
    ]
    # Plain text has a line break where the typeset forms need punctuation.
    endings = [*[Notation("", ";")] * (len(lines) - 1), Notation("", ".")]
    return Paragraph([t"{line:prose}{terminator}" for line, terminator in zip(lines, endings, strict=True)])


@dataclass(frozen=True, repr=False)
class Proof(Renderable):
    """A claim and the steps by which the kernel has checked it. `check` returns one.

    Attributes
    ----------
    status : {"proved", "conditional"}
        "conditional" if the proof assumes a user's cited lemma.
    claim : str
    where : tuple of str
    integers : tuple of str
    cited : tuple of str
        The lemmas that are assumed without proof.
    steps : tuple of ProofStep
    links : tuple of tuple of str
        The inequalities of each `chain` hint, which are printed as they were given.

    Examples
    --------
    >>> from pacbounds import prove
    >>> proof = prove("exp(x) > 0").proof
    >>> proof.status, [step.rule for step in proof.steps]
    ('proved', ['evident'])
    """

    status: Literal["proved", "conditional"]
    claim: str
    where: tuple[str, ...]
    integers: tuple[str, ...]
    cited: tuple[str, ...]
    steps: tuple[ProofStep, ...]
    links: tuple[tuple[str, ...], ...] = ()

    def to_document(self) -> Document:
        """Return the claim, its cited lemmas and the outline of its proof."""
        return [self._build_summary(), *self._build_outline()]

    def to_full_document(self) -> Document:
        """Return the claim, its cited lemmas and every step."""
        return [self._build_summary(), self._list_steps("Steps")]

    def to_theorem(self, *, full_proof: bool = False) -> Document:
        """Return the claim as a theorem whose hypotheses are the conditions and the cited lemmas."""
        sentences = [t"Assume, as cited, {lemma}." for lemma in self.cited]
        sentences += state_hypotheses(self.where, self.integers)
        statement: list[Block] = [
            Paragraph([*sentences, t"Then" if sentences else t"We have"]),
            Equation(t"{Math(self.claim)}{Notation('.', '.')}"),
        ]
        proof = [self._list_steps("")] if full_proof else self._build_outline()
        return [TheoremBlock(statement, proof)]

    def __str__(self) -> str:
        """Return the outline if the user gave a chain, and otherwise every step."""
        outline = self.to_document()
        has_chain = any(isinstance(block, Chain) for block in outline)
        return render_text(
            [*(outline if has_chain else self.to_full_document()), *self.describe_logarithms()]
        )

    def _build_summary(self) -> Paragraph:
        return build_summary(
            self.status, StatementText(self.claim, self.where, self.integers), [], self.cited
        )

    def _build_outline(self) -> list[Block]:
        try:
            has_cases = any(len(clause) > 1 for text in self.where for clause in parse_relation_clauses(text))
            return build_outline(self.claim, self.steps, self.links, has_cases=has_cases)
        except FormulaError:  # Version 1 allowed variable names that are now reserved, such as sin.
            return [self._list_steps("Steps")]

    def _list_steps(self, title: str) -> ItemList:
        return ItemList(title, [step.describe() for step in self.steps], numbered=True)

    def to_json(self) -> dict[str, Json]:
        """Return the object that ``pacbounds check --json`` prints."""
        return {
            "status": self.status,
            "claim": self.claim,
            "where": list(self.where),
            "integers": list(self.integers),
            "cited": list(self.cited),
            "steps": [render_inline_text(step.describe()) for step in self.steps],
        }

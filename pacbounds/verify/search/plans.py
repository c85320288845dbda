"""Plans, which are trees of steps, and proof trees, which are plans applied to a goal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from flint import fmpq

from pacbounds.errors import FormulaError
from pacbounds.formula.tokens import MAX_CHARACTERS
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.steps import apply_rule, read_term
from pacbounds.verify.kernel.terms import RuleError, Term, add_terms, multiply_terms
from pacbounds.verify.kernel.translation import CURRENT_SYNTAX, Statement
from pacbounds.verify.term_printer import serialize_argument


@dataclass(frozen=True, eq=False)
class Plan:
    """A rule and its arguments, with plans for some of its goals, indexed as in a list: -1 is the last."""

    rule: str
    arguments: dict[str, Any]
    subplans: dict[int, Plan] = field(default_factory=dict)

    def then(self, plan: Plan | None, index: int = -1) -> Plan:
        return self if plan is None else Plan(self.rule, self.arguments, {**self.subplans, index: plan})

    def attach_last_subplan(self, plan: Plan) -> Plan:
        """Attach `plan` to the last goal that this plan leaves open."""
        return self.then(self.subplans[-1].attach_last_subplan(plan) if -1 in self.subplans else plan)

    def attach_subplans(self, goal: Goal, find_plan: Callable[[Goal], Plan | None]) -> Plan:
        """Attach the plan that `find_plan` returns for each goal that is not evident."""
        goals, result = apply_rule(self.rule, goal, self.arguments), self
        for index, subgoal in enumerate(goals, -len(goals)):
            result = result if subgoal.is_evident else result.then(find_plan(subgoal), index)
        return result

    def apply(self, goal: Goal) -> ProofTree:
        goals = apply_rule(self.rule, goal, {key: _read_back(value) for key, value in self.arguments.items()})
        parts: list[ProofTree | RecordedSteps | Goal] = []
        for index, subgoal in enumerate(goals):
            plan = self.subplans.get(index) or self.subplans.get(index - len(goals))
            parts.append(plan.apply(subgoal) if plan and not subgoal.is_evident else subgoal)
        return ProofTree(self, parts)


def _read_back(argument: Any) -> Any:
    """Return an argument as the kernel will read it from the certificate."""
    if isinstance(argument, list | tuple):
        return type(argument)(map(_read_back, argument))
    if isinstance(argument, Statement) and len(argument.claim) > MAX_CHARACTERS:
        raise RuleError("a lemma is too long for a certificate")
    return _read_back_term(argument) if isinstance(argument, Term) else argument


@lru_cache(maxsize=1 << 12)
def _read_back_term(term: Term) -> Term:
    if any(a.kind == "source" for a in term.atoms):
        raise RuleError("an integral cannot be the argument of a step")
    # With a root inside a divisor or a logarithm, the normal form is not unique. A long term may not parse.
    if len(term.key) > MAX_CHARACTERS or any(
        b.kind == "abs" for a in term.atoms if a.kind != "exp" for arg in a.args for b in arg.outer_atoms
    ):
        try:
            return read_term(serialize_argument(term), CURRENT_SYNTAX)
        except FormulaError as error:
            raise RuleError(str(error)) from None
    return term


def make_plan(rule: str, **arguments: Any) -> Plan:
    return Plan(rule, arguments)


@dataclass(frozen=True, eq=False)
class RecordedSteps:
    """The steps of an earlier certificate."""

    steps: list[dict[str, Any]]

    def iter_steps(self) -> Iterator[dict[str, Any]]:
        return iter(self.steps)


@dataclass(frozen=True, eq=False)
class ProofTree:
    plan: Plan
    parts: list[ProofTree | RecordedSteps | Goal]

    def iter_open_goals(self) -> Iterator[Goal]:
        for part in self.parts:
            yield from (
                part.iter_open_goals()
                if isinstance(part, ProofTree)
                else [part]
                if isinstance(part, Goal)
                else []
            )

    def fill_goals(self, proofs: dict[Goal, ProofTree]) -> ProofTree:
        return ProofTree(
            self.plan,
            [
                part.fill_goals(proofs)
                if isinstance(part, ProofTree)
                else proofs[part]
                if isinstance(part, Goal)
                else part
                for part in self.parts
            ],
        )

    def iter_steps(self) -> Iterator[dict[str, Any]]:
        yield {"rule": self.plan.rule, **serialize_argument(self.plan.arguments)}
        for part in self.parts:
            assert not isinstance(part, Goal)
            yield from part.iter_steps()


type Move = tuple[float, Plan]
"""A plan, with its cost against the search budget."""


def plan_subtraction(multiplier: Term, fact: Term, strict: bool = False) -> Plan:
    """Return a plan that subtracts `multiplier * fact` from the goal."""
    plan = make_plan("add", term=multiplier * fact, strict=strict)
    if multiplier.rational is not None:
        return plan
    return plan.then(make_plan("factor", factors=[(multiplier, 1), (fact, 1)]), -2)


class Product(NamedTuple):
    """A product of powers that is non-negative by the signs of its `factors`, or positive if `is_strict`."""

    factors: list[tuple[Term, int]]
    is_strict: bool = False

    def expand(self) -> Term:
        return multiply_terms(base**power for base, power in self.factors)


def split_equation_multiple(equation: Term, multiplier: Term) -> list[Product]:
    """Write multiplier * equation as a sum of two products, where `equation` is both >= 0 and <= 0."""
    return [Product([(equation * side, 1), ((multiplier + side) * fmpq(1, 2), 2)]) for side in (1, -1)]


def plan_sum(products: Sequence[Product], is_strict: bool) -> Plan:
    """Return a plan for a goal whose term is the sum of `products`."""
    first_product, *other_products = sorted(products, key=lambda product: not product.is_strict)
    if is_strict and not first_product.is_strict:
        raise RuleError("no summand is positive")
    plan = make_plan("factor", factors=first_product.factors)
    if not other_products:
        return plan
    # Peel the summands off in blocks, so that the depth of the plan and its remainders stay small.
    head, tail = (
        [first_product, *other_products[: len(other_products) // 8]],
        other_products[len(other_products) // 8 :],
    )
    addition = make_plan("add", term=add_terms(product.expand() for product in head), strict=is_strict)
    return addition.then(plan_sum(head, is_strict), -2).then(plan_sum(tail, False))


def measure_size(term: Term) -> int:
    return sum(1 + len(monomial) for monomial in term.parts) + sum(
        len(arg.parts) for a in term.atoms for arg in a.args
    )

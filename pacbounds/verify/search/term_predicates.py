"""Predicates on the structure of a goal, shared by the tactics."""

from collections.abc import Callable

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.terms import ZERO, Atom, Term, from_monomial, group_terms
from pacbounds.verify.search.samples import estimate_sign

# The functions that the search tries to remove by differentiation.
TRANSCENDENTAL_KINDS = frozenset({"exp", "log", "atan", "asin", "sin", "cos", "erfc"})


def make_unused_name(goal: Goal, stem: str) -> str:
    return algebra.make_fresh_name(stem, goal.domain.variables | goal.fact.term.variables)


def list_equations(domain: Domain) -> list[Term]:
    """Return the terms that the facts force to be zero, each with one of its two signs."""
    terms = [fact.term for fact in domain.facts if fact.term.variables and not fact.strict]
    return [term for term in terms if term.items[0][1] > 0 and Fact(-term, ">=") in domain.facts]


def is_multiplicative(base: Atom) -> bool:
    return base.kind in {"exp", "factorial", "pow"} and bool(base.variables)


def partition_by_sign(goal: Goal, predicate: Callable[[Atom], bool]) -> tuple[Term, list[Term]]:
    """Return the sum of the groups that appear positive, and the coefficients that appear to change sign."""
    larger_side, indefinite_coefficients = ZERO, []
    for monomial, coefficient in group_terms(goal.fact.term, predicate).items():
        side = estimate_sign(goal.domain, coefficient)
        larger_side += coefficient * from_monomial(monomial) if side > 0 else ZERO
        indefinite_coefficients += [] if side else [coefficient]
    return larger_side, indefinite_coefficients


def is_nonrational(base: Atom) -> bool:
    return base.kind not in {"var", "inv"} and bool(base.variables)

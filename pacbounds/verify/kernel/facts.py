"""Facts about terms, bounds on variables, and definedness requirements."""

from functools import lru_cache
from typing import NamedTuple

from pacbounds.verify.kernel.terms import ZERO, RuleError, Term, make_atom, make_variable


class Fact(NamedTuple):
    """The relation term > 0, term >= 0 or term != 0; or, for "integer", that the term is an integer."""

    term: Term
    relation: str

    @property
    def strict(self) -> bool:
        return self.relation != ">="

    @property
    def is_inequality(self) -> bool:
        return self.relation in {">", ">="}

    @property
    def is_range(self) -> bool:
        """Whether it bounds one variable by a rational."""
        return len(self.term.outer_atoms) == 1 and bool(find_linear_forms(self.term))

    def negate(self) -> Fact:
        if not self.is_inequality:
            raise RuleError("only an inequality can be negated")
        return make_inequality(-self.term, not self.strict)


def make_inequality(term: Term, strict: bool) -> Fact:
    return Fact(term, ">" if strict else ">=")


class VariableBound(NamedTuple):
    """The inequality side * (variable - value) > 0, or >= 0 unless `strict`."""

    side: int
    value: Term
    strict: bool

    def to_fact(self, name: str) -> Fact:
        return make_inequality((make_variable(name) - self.value) * self.side, self.strict)


class Requirement(NamedTuple):
    """A condition for a formula to be defined.

    `fact` must hold at every index of the enclosing sums where `guard` holds and `unless` is not an integer.
    """

    fact: Fact
    indices: tuple[tuple[str, Term, Term], ...] = ()
    guard: Fact | None = None
    unless: Term | None = None

    def mentions(self, name: str) -> bool:
        limits = [limit for _, start, end in self.indices for limit in (start, end)]
        terms = [self.fact.term, *limits, self.guard.term if self.guard else ZERO, self.unless or ZERO]
        return any(name in term.variables for term in terms)


@lru_cache(maxsize=1 << 12)
def find_linear_forms(term: Term) -> list[tuple[str, tuple[Term, Term]]]:
    return [
        (name, affine)
        for name in sorted(term.variables)
        if (affine := term.split_linear(make_atom("var", name=name)))
    ]

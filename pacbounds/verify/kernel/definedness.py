"""The conditions under which a term is defined, and the goals that establish them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.facts import Fact, Requirement
from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import Term, from_atom, make_variable


def substitute_requirement(requirement: Requirement, values: dict[str, Term]) -> Requirement:
    """Replace variables in `requirement`. No value may contain one of its summation indices."""
    fact, indices, guard, exemption_term = requirement
    return Requirement(
        Fact(substitute(fact.term, values), fact.relation),
        tuple((index, substitute(start, values), substitute(end, values)) for index, start, end in indices),
        guard and Fact(substitute(guard.term, values), guard.relation),
        None if exemption_term is None else substitute(exemption_term, values),
    )


def build_requirement_goals(requirement: Requirement, domain: Domain) -> list[Goal]:
    for name, start, end in requirement.indices:
        limits = Fact(make_variable(name) - start, ">="), Fact(end - make_variable(name), ">=")
        domain = domain.assume(*limits, integers=[name])
    if requirement.unless is not None and domain.is_integer(requirement.unless):
        return []
    if requirement.guard is not None:
        if domain.implies(requirement.guard.negate()):
            return []
        domain = domain.assume(requirement.guard)
    goal = domain.make_goal(*requirement.fact)
    return [] if goal.is_evident else [goal]


def get_atom_requirements(kind: str, *args: Term) -> list[Requirement]:
    """Return the requirements that one atom imposes on its arguments."""
    if kind == "sum":
        start, end = args[-2:]
        facts = (Fact(start, "integer"), Fact(end, "integer"), Fact(end - start + 1, ">="))
        return [Requirement(fact) for fact in facts]
    return [] if kind == "var" else FUNCTIONS[kind].domain(*args)


def iter_requirements(term: Term, reserved_names: frozenset[str]) -> Iterator[Requirement]:
    """Yield all requirements of `term`, innermost first. Summation indices avoid `reserved_names`."""
    for base in term.outer_atoms:
        for arg in base.args[base.kind == "sum" :]:
            yield from iter_requirements(arg, reserved_names)
        yield from get_atom_requirements(base.kind, *base.args)
        if base.kind == "sum":
            index = algebra.make_fresh_name("i", reserved_names)
            body = substitute(base.args[0], {base.name: make_variable(index)})
            for requirement in iter_requirements(body, reserved_names | {index}):
                yield requirement._replace(
                    indices=((index, base.args[1], base.args[2]), *requirement.indices)
                )
        if any(a is base and e < 0 for m in term.parts for a, e in m) and base.kind != "exp":
            yield Requirement(Fact(from_atom(base), "!="))


def build_definedness_goals(domain: Domain, *terms: Term, defined_terms: Iterable[Term] = ()) -> list[Goal]:
    """Return the goals which show that `terms` are defined wherever the `defined_terms` are."""
    assumed_terms = [*defined_terms, *(fact.term for fact in domain.facts)]
    used_names = domain.variables.union(*(term.variables for term in (*terms, *assumed_terms)))
    premises = {item for term in assumed_terms for item in _list_requirements(term, used_names)}
    requirements = dict.fromkeys(item for term in terms for item in _list_requirements(term, used_names))
    open_requirements = (item for item in requirements if item not in premises)
    return [goal for item in open_requirements for goal in build_requirement_goals(item, domain)]


@lru_cache(maxsize=1 << 12)
def _list_requirements(term: Term, reserved_names: frozenset[str]) -> tuple[Requirement, ...]:
    return tuple(iter_requirements(term, reserved_names))

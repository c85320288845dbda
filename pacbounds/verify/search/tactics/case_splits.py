"""The mandatory tactics: cases of abs, floor, powers and binomials, and domains with no sample point."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.rewriting import get_free_atoms
from pacbounds.verify.kernel.terms import Atom, RuleError, from_atom, make_variable, to_term
from pacbounds.verify.search.plans import Move, make_plan
from pacbounds.verify.search.root_candidates import bracket_sign_changes, find_zeros, list_factors
from pacbounds.verify.search.samples import estimate_sign, get_samples, sample_signs
from pacbounds.verify.search.tactics.conditions import eliminate_variables, subtract_facts
from pacbounds.verify.search.tactics.equations import plan_multiple_of_fact, solve_equations
from pacbounds.verify.search.tactics.integrals import bound_integrals
from pacbounds.verify.search.tactics.polynomials import (
    apply_tangent_lines,
    find_sum_of_squares,
    prove_algebraic_goal,
    separate_variables,
)
from pacbounds.verify.search.term_predicates import list_equations, make_unused_name


def iter_forced_moves(goal: Goal) -> Iterator[Move]:
    """Yield the moves that must precede all others."""
    domain, (f, relation) = goal
    if any(a.kind == "source" for a in f.atoms):
        yield from bound_integrals(goal)
        return
    fixed_values = [
        (name, high.value)
        for name in sorted(domain.variables)
        for low, high in permutations(domain.get_bounds(name), 2)
        if low.side > high.side and low.value == high.value
    ]
    # An identity from a lemma is an equation too, but it does not restrict the domain.
    is_constrained = any(
        len(equation.variables) > 1 and all(a.kind != "sum" for a in equation.atoms)
        for equation in list_equations(domain)
    )
    if is_constrained and (fixed_values or not get_samples(domain, f)):
        yield from _use_equations(goal)
    if fixed_values:
        yield 0.5 * is_constrained, make_plan("fix", name=fixed_values[0][0], value=fixed_values[0][1])
    if fixed_values or (is_constrained and not get_samples(domain, f)):
        return
    if relation == "!=":
        yield from _prove_nonzero_goal(goal)
    elif not get_samples(domain, f):
        yield from _handle_degenerate_domain(goal)
    elif relation != "integer":
        atoms = get_free_atoms(f).union(*(get_free_atoms(fact.term) for fact in domain.facts))
        for base in sorted(atoms, key=lambda a: (len(a.key), a.key)):
            if base.kind in {"floor", "LambertW"} and base.variables:
                yield 0, make_plan("generalise", new=make_unused_name(goal, "j"), term=from_atom(base))
                return
            if fact := next(
                (
                    fact
                    for fact in _get_case_facts(base, goal)
                    if not domain.implies(fact) and not domain.implies(fact.negate())
                ),
                None,
            ):
                yield from _split_on_fact(domain, fact)
                return


def _use_equations(goal: Goal) -> Iterator[Move]:
    """Yield the moves for a domain with an equation, which seldom has a sample point."""
    if goal.fact.is_inequality:
        if plan := plan_multiple_of_fact(goal):
            yield 0, plan
        sides = {side for equation in list_equations(goal.domain) for side in (equation, -equation)}
        yield (
            0,
            make_plan("drop", indices=[i for i, fact in enumerate(goal.domain.facts) if fact.term in sides]),
        )
        if len(goal.fact.term.variables) == 1:
            yield from eliminate_variables(goal, True)
        if len(goal.fact.term.variables) > 2:
            with suppress(RuleError):
                yield from separate_variables(goal)
            yield from prove_algebraic_goal(goal)
            with suppress(RuleError):
                yield from apply_tangent_lines(goal)
    with suppress(RuleError):
        yield from solve_equations(goal)
    if goal.fact.is_inequality:
        yield from ((0.5, plan) for _, plan in find_sum_of_squares(goal))
        yield from ((cost + 0.5, plan) for cost, plan in _handle_degenerate_domain(goal))
    elif goal.fact.relation == "!=":
        yield from _prove_nonzero_goal(goal)


def _get_case_facts(base: Atom, goal: Goal) -> list[Fact]:
    """Return the facts whose truth value lets the kernel simplify the atom `base`."""
    if base.kind == "binomial":
        return [Fact(base.args[1], ">="), Fact(base.args[0] - base.args[1], ">=")]
    if base.kind == "pow":
        b, e = base.args
        unknown_sign_factors = (
            [factor for factor, _ in list_factors(b) if not goal.domain.get_sign(factor)]
            if b.variables
            else []
        )
        b = (
            unknown_sign_factors[0] * (estimate_sign(goal.domain, unknown_sign_factors[0]) or 1)
            if unknown_sign_factors
            else b
        )
        return [Fact(b, ">"), Fact(-b, ">")] if b.variables else [] if b else [Fact(e, ">")]
    if base.kind == "abs" and not goal.domain.get_sign(base.args[0], ">="):
        return [Fact(base.args[0] * (estimate_sign(goal.domain, base.args[0]) or 1), ">=")]
    return []


def _split_on_fact(domain: Domain, fact: Fact) -> Iterator[Move]:
    for side in (fact, fact.negate()):
        if sample_signs(domain, side.term) <= ({1} if side.strict else {0, 1}):
            yield 0, make_plan("have", term=side.term, strict=side.strict)
    yield 0, make_plan("split", term=fact.term, strict=fact.strict)


def _prove_nonzero_goal(goal: Goal) -> Iterator[Move]:
    domain, f = goal.domain, goal.fact.term
    if len(list_factors(f)) > 1 or any(power != 1 for _, power in list_factors(f)):
        yield 0, make_plan("factor", factors=[(to_term(algebra.factor(f).constant), 1), *list_factors(f)])
    if side := estimate_sign(domain, f):
        yield 0, make_plan("sign", side=side)
    elif len(f.variables) == 1 and f.variables <= domain.integers:
        (name,) = f.variables
        for _, high in bracket_sign_changes(domain, f, name, 30)[:1]:
            yield 0, make_plan("split", term=make_variable(name) - to_term(high.floor()), strict=True)
    for fact in domain.facts:
        if fact.relation == "!=" and not domain.get_sign(fact.term):
            yield 0, make_plan("split", term=fact.term, strict=True)


def _handle_degenerate_domain(goal: Goal) -> Iterator[Move]:
    """Yield moves for a domain with no sample point: it is empty, or an equation holds on it."""
    domain = goal.domain
    for index, fact in reversed(list(enumerate(domain.facts))):
        if fact.is_inequality:
            yield 0.4 + fact.is_range * (index < len(domain.facts) - 1), make_plan("contrapose", index=index)
    for fact in domain.facts:
        if Fact(-fact.term, ">=") in domain.facts:
            for name in sorted(fact.term.variables):
                yield from (
                    (0, make_plan("fix", name=name, value=value)) for value in find_zeros(fact.term, name)
                )
    yield from subtract_facts(goal)

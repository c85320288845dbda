"""Tactics that rewrite a goal algebraically."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from math import lcm

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import (
    Atom,
    Term,
    add_terms,
    from_atom,
    from_monomial,
    group_terms,
    make_variable,
    to_term,
)
from pacbounds.verify.search.plans import Move, make_plan, measure_size
from pacbounds.verify.search.root_candidates import find_zeros, list_factors
from pacbounds.verify.search.samples import estimate_sign, sample_signs
from pacbounds.verify.search.tactics.conditions import eliminate_variables
from pacbounds.verify.search.term_predicates import (
    TRANSCENDENTAL_KINDS,
    is_multiplicative,
    is_nonrational,
    make_unused_name,
    partition_by_sign,
)


def simplify_goal(goal: Goal) -> Iterator[Move]:
    f = goal.fact.term
    yield from eliminate_variables(goal, True)
    yield from _factor_goal(goal)
    groups = group_terms(f, is_multiplicative)
    powers = [
        a
        for a in f.outer_atoms
        if is_multiplicative(a) and (a.kind != "exp" or any(b.kind == "log" for b in a.atoms))
    ]
    occurs_in_facts = any(a in fact.term.outer_atoms for a in powers for fact in goal.domain.facts)
    if len(groups) == 2 and powers and not occurs_in_facts and all(a.kind != "sum" for a in f.outer_atoms):
        yield from take_logarithms(goal, 0)
    if all(
        not m or (len(m) == 1 and m[0][0].kind == "log" and m[0][1] == 1)
        for m in group_terms(f, lambda a: a.variables)
    ):
        yield from _exponentiate_sides(goal, 0)


def _factor_goal(goal: Goal) -> Iterator[Move]:
    domain, f = goal.domain, goal.fact.term
    parts = list_factors(f)
    unknown_sign_factors = [(base, power) for base, power in parts if not domain.get_sign(base, ">=")]
    if len(unknown_sign_factors) == 1 and unknown_sign_factors[0][1] == 1:
        # Factor only to remove a factor in other variables, or one that all terms share.
        core = unknown_sign_factors[0][0]
        transcendental = any(a.kind in TRANSCENDENTAL_KINDS and a.variables for a in core.outer_atoms)
        if len(parts) == 1 or (
            transcendental and core.variables == f.variables and measure_size(core) >= measure_size(f)
        ):
            return
    signed_factors = [
        (base, power, domain.get_sign(base, ">=") or estimate_sign(domain, base)) for base, power in parts
    ]
    indefinite_factors = [base for base, power, side in signed_factors if not side and power % 2]
    if indefinite_factors:
        yield 0, make_plan("split", term=min(indefinite_factors, key=measure_size), strict=False)
    else:
        factors = [(base * (side or 1), power) for base, power, side in signed_factors]
        constant = abs(algebra.factor(f).constant)
        yield 0, make_plan("factor", factors=factors if constant == 1 else [(to_term(constant), 1), *factors])


def take_logarithms(goal: Goal, cost: float) -> Iterator[Move]:
    larger_side, indefinite_coefficients = partition_by_sign(goal, is_multiplicative)
    smaller_side = larger_side - goal.fact.term
    if indefinite_coefficients:
        yield cost, make_plan("split", term=-indefinite_coefficients[0], strict=True)
    elif larger_side and smaller_side:
        yield cost, make_plan("logarithm", larger=larger_side)
        for base, power in list_factors(smaller_side):
            if power > 0 and 0 in sample_signs(goal.domain, base):
                yield cost, make_plan("split", term=base * estimate_sign(goal.domain, base), strict=True)


def _exponentiate_sides(goal: Goal, cost: float) -> Iterator[Move]:
    f = goal.fact.term
    logs = [c for m, c in f.items if len(m) == 1 and m[0][0].kind == "log" and m[0][0].variables]
    if any(a.kind in {"factorial", "sum"} for a in f.atoms):
        return
    if logs and (
        unit := algebra.split_content(add_terms(make_variable(f"x{i}") * c for i, c in enumerate(logs)))[0]
    ):
        scaled_term = f * (1 / abs(unit))
        if max(abs(c / unit) for c in logs) <= 12:
            larger_side = Term({m: c for m, c in scaled_term.parts.items() if c > 0})
            yield (
                cost,
                make_plan("factor", factors=[(to_term(abs(unit)), 1), (scaled_term, 1)]).then(
                    make_plan("exponential", larger=larger_side)
                ),
            )


def _find_roots(term: Term) -> dict[Atom, int]:
    """Return each outer root, with the power that eliminates it."""
    powers: dict[Atom, int] = {}
    for monomial, _ in term.items:
        for base, exponent in monomial:
            if base.kind == "abs" and (base.variables or not term.variables):
                powers[base] = lcm(powers.get(base, 1), exponent.denominator)
    return powers


def eliminate_radicals(goal: Goal) -> Iterator[Move]:
    f = goal.fact.term
    roots = _find_roots(f)
    if not roots:
        return
    cost = any(a.kind in TRANSCENDENTAL_KINDS and a.variables for a in f.outer_atoms) * 1.5
    if len(f.parts) == 2:
        yield cost, make_plan("logarithm", larger=Term({m: c for m, c in f.parts.items() if c > 0}))
    if set(roots.values()) == {2} and (not cost or measure_size(f) < 25):
        for selected_roots in [set(roots), *({base} for base in roots)][: 1 if len(roots) == 1 else 4]:
            larger_side, indefinite_coefficients = partition_by_sign(goal, selected_roots.__contains__)
            yield (
                cost,
                make_plan("split", term=indefinite_coefficients[0], strict=False)
                if indefinite_coefficients
                else make_plan("power", larger=larger_side, exponent=2),
            )
        yield (
            cost + 0.5,
            make_plan("power", larger=Term({m: c for m, c in f.parts.items() if c > 0}), exponent=2),
        )


def square_exponential_radicand(goal: Goal) -> Iterator[Move]:
    """Square away the goal's only square root of a sum of exponentials, which no derivative would remove."""
    f = goal.fact.term
    roots = {
        base
        for base, power in _find_roots(f).items()
        if power == 2 and any(map(is_multiplicative, base.args[0].outer_atoms))
    }
    groups = group_terms(f, roots.__contains__)
    if len(groups) == 2 and () in groups and estimate_sign(goal.domain, groups[()]):
        larger_side = groups[()] if estimate_sign(goal.domain, groups[()]) > 0 else f - groups[()]
        plan = make_plan("power", larger=larger_side, exponent=2)
        # The sign of the radicand is no longer needed.
        radicands = {base.args[0] * side for base in roots for side in (1, -1)}
        indices = [index for index, fact in enumerate(goal.domain.facts) if fact.term in radicands]
        yield 0, plan.then(make_plan("drop", indices=indices) if indices else None)


def change_variables(goal: Goal) -> Iterator[Move]:
    domain, f = goal.domain, goal.fact.term
    name = make_unused_name(goal, "t")
    t = make_variable(name)
    for old_name, other_name in permutations(sorted(f.variables), 2):
        x, y = make_variable(old_name), make_variable(other_name)
        if domain.get_sign(y) > 0 and all(a.kind not in {"factorial", "sum", "binomial"} for a in f.atoms):
            for definition, inverse in ((algebra.divide(x, y), t * y), (x * y, algebra.divide(t, y))):
                substituted_term = domain.simplify(substitute(f, {old_name: inverse}))
                if all(
                    other_name not in base.variables or len(base.parts) == 1
                    for base, _ in list_factors(substituted_term)
                ):
                    yield (
                        0,
                        make_plan(
                            "substitute", new=name, definition=definition, old=old_name, inverse=inverse
                        ),
                    )
    yield from _substitute_roots(goal, _find_roots(f), 1)


def _substitute_roots(goal: Goal, roots: dict[Atom, int], cost: float) -> Iterator[Move]:
    name = make_unused_name(goal, "t")
    for base, power in roots.items():
        side = goal.domain.get_sign(base.args[0], ">=") if power <= 6 else 0
        for old_name in sorted(base.variables) if side else []:
            for inverse in find_zeros(base.args[0] * side - make_variable(name) ** power, old_name)[:1]:
                yield (
                    cost,
                    make_plan(
                        "substitute",
                        new=name,
                        definition=from_atom(base, Fraction(1, power)),
                        old=old_name,
                        inverse=inverse,
                    ),
                )


def substitute_nested_roots(goal: Goal) -> Iterator[Move]:
    """Substitute for a root inside a logarithm or a divisor, where it prevents factoring of derivatives."""
    f = goal.fact.term
    roots: dict[Atom, int] = {}
    for outer_atom in sorted((a for a in f.atoms if a.kind in {"log", "inv"}), key=lambda a: a.key):
        if len(outer_atom.variables) == 1:
            roots |= {
                base: power
                for base, power in _find_roots(outer_atom.args[0]).items()
                if len(base.args[0].parts) == 1
            }
    yield from _substitute_roots(goal, roots, 0)


def split_summands(goal: Goal) -> Iterator[Move]:
    """Prove a partial sum and the remainder separately."""
    domain, f = goal.domain, goal.fact.term
    groups = [c * from_monomial(m) for m, c in group_terms(f, is_nonrational).items()]
    variable_groups = [
        add_terms(part for part in f if name in part.variables) for name in sorted(f.variables)
    ]
    for part in dict.fromkeys(groups + variable_groups):
        if part != f and estimate_sign(domain, part) > 0 and estimate_sign(domain, f - part) > 0:
            yield 0, make_plan("add", term=part, strict=False)
            if goal.fact.strict:
                yield 0, make_plan("add", term=part, strict=True)


def transform_sides(goal: Goal) -> Iterator[Move]:
    groups = group_terms(goal.fact.term, is_multiplicative)
    if len(groups) > 1 and all(a.kind != "sum" for a in goal.fact.term.outer_atoms):
        yield from take_logarithms(goal, len(groups) > 2)
    yield from _exponentiate_sides(goal, 1)

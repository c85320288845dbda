"""Tactics that eliminate a variable by a condition that is an equation."""

from collections.abc import Iterator
from fractions import Fraction

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.terms import ZERO, Term, group_terms, make_atom, make_variable, to_term
from pacbounds.verify.search.plans import Move, Plan, make_plan, measure_size
from pacbounds.verify.search.root_candidates import list_factors
from pacbounds.verify.search.term_predicates import list_equations


def plan_multiple_of_fact(goal: Goal) -> Plan | None:
    """Return a plan if the goal's term is one of the facts, times factors whose sign is evident."""
    domain, f = goal.domain, goal.fact.term
    for fact in (
        fact for fact in domain.facts if f and fact.term and fact.is_inequality and not fact.is_range
    ):
        powers = dict(list_factors(f))
        for base, power in list_factors(fact.term):
            powers[base] = powers.get(base, 0) - power
        sign = algebra.factor(f).constant / algebra.factor(fact.term).constant
        factors = [(to_term(abs(sign)), 1), (fact.term, 1)]
        for base, power in powers.items():
            side = domain.get_sign(base, ">=") if power % 2 else 1
            sign *= side
            factors += [(base * side, power)] if power else []
        if sign > 0 and (fact.strict or not goal.fact.strict):
            return make_plan("factor", factors=factors)
    return None


def plan_fix(goal: Goal, name: str, value: Term, degree: int = 1) -> Plan:
    """Return a plan that replaces a variable by `value`, which solves an equation in its power `degree`."""
    x = make_variable(name)

    def plan_bound(bound: Goal) -> Plan | None:
        for side in (1, -1) if degree > 1 else ():
            if bound.fact.term == bound.domain.simplify((x - value) * side):
                is_negative = goal.domain.get_sign(x, ">=") < 0
                larger_side = (x if (side > 0) != is_negative else value) * (-1 if is_negative else 1)
                return make_plan("power", larger=larger_side, exponent=degree).attach_subplans(
                    bound, plan_multiple_of_fact
                )
        return plan_multiple_of_fact(bound) if bound.domain is goal.domain else None

    return make_plan("fix", name=name, value=value).attach_subplans(goal, plan_bound)


def solve_equations(goal: Goal) -> Iterator[Move]:
    """Solve an equation a*x^k + b = 0 for x. A root comes first if it defines x, as in y^2 = 1 + x^2."""
    domain, options = goal.domain, []
    for equation in list_equations(domain):
        for name in sorted(equation.variables):
            groups = group_terms(equation, lambda a, name=name: name in a.variables)  # type: ignore[misc]
            rest, x = groups.pop((), ZERO), make_variable(name)
            ((base, exponent), *other_factors), slope = next(iter(groups.items()))
            if (
                len(groups) > 1
                or other_factors
                or base is not make_atom("var", name=name)
                or not domain.get_sign(slope)
            ):
                continue
            if exponent < 0 and not domain.get_sign(rest):
                continue
            value = algebra.divide(-rest, slope) if exponent > 0 else algebra.divide(-slope, rest)
            degree, side = abs(int(exponent)), domain.get_sign(x, ">=")
            if degree > 1 and not side:
                options.append((3, measure_size(value), make_plan("split", term=x, strict=False)))
            elif degree <= 12:
                rank = 1 if degree == 1 else 0 if domain.eliminate(name).get_sign(value, ">=") else 2
                value = value if degree == 1 else algebra.root(value, Fraction(1, degree)) * side
                options.append(
                    (rank, measure_size(value), plan_fix(goal, name, domain.simplify(value), degree))
                )
    for index, (*_, plan) in enumerate(sorted(options, key=lambda option: option[:2])[:3]):
        yield 0.5 * index, plan

"""Tactics for algebraic goals. Each returns a plan only if it has found the whole proof."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import permutations, product
from math import lcm
from typing import Any

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal, make_domain
from pacbounds.verify.kernel.facts import Fact, find_linear_forms
from pacbounds.verify.kernel.rewriting import differentiate, substitute
from pacbounds.verify.kernel.terms import (
    ONE,
    Monomial,
    RuleError,
    Term,
    add_terms,
    from_monomial,
    group_terms,
    make_variable,
    multiply_terms,
    to_term,
)
from pacbounds.verify.search.plans import (
    Move,
    Plan,
    Product,
    make_plan,
    measure_size,
    plan_subtraction,
    plan_sum,
    split_equation_multiple,
)
from pacbounds.verify.search.root_candidates import find_zeros, list_factors
from pacbounds.verify.search.samples import estimate_sign, fails_on_samples
from pacbounds.verify.search.squares import plan_sum_of_squares
from pacbounds.verify.search.subdivision import is_polynomial, plan_subdivision
from pacbounds.verify.search.tactics.equations import plan_multiple_of_fact, solve_equations
from pacbounds.verify.search.term_predicates import list_equations, make_unused_name

MAX_MONOMIALS = 500

type Planner = Callable[[Goal], Plan]


def _is_algebraic(term: Term) -> bool:
    return all(a.kind in {"var", "inv", "abs"} for a in term.atoms)


def _relax_equations(domain: Domain) -> Domain:
    """Return the domain without its equations, so that it has sample points."""
    equations = {side for equation in list_equations(domain) for side in (equation, -equation)}
    return make_domain(tuple(fact for fact in domain.facts if fact.term not in equations), domain.integers)


def _extend_plan(plan: Plan, goal: Goal, planner: Planner) -> Plan:
    """Return `plan`, with the plan that `planner` finds for its last goal."""
    last_goal = list(plan.apply(goal).iter_open_goals())[-1]
    return plan if last_goal.is_evident else plan.attach_last_subplan(planner(last_goal))


def _clear_denominators(goal: Goal, planner: Planner) -> Plan:
    """Remove the denominators and the factors of evident sign, and apply `planner` to what remains."""
    domain, f = goal.domain, goal.fact.term
    numerator, other_factors = to_term(algebra.factor(f).constant), []
    for base, power in list_factors(f):
        side = domain.get_sign(base, ">=")
        if power > 0 and not side and (power % 2 or goal.fact.strict):
            numerator *= base**power
            continue
        side = side or (estimate_sign(_relax_equations(domain), base) if power % 2 else 1)
        if not (side := side or (estimate_sign(domain, base) if list_equations(domain) else 0)):
            raise RuleError("a denominator changes sign")
        numerator *= side ** abs(power)
        other_factors.append((base * side, power))
    if len(numerator.parts) > MAX_MONOMIALS:
        raise RuleError("the numerator is too large")
    if not other_factors:
        return planner(goal)
    plan, core = (
        make_plan("factor", factors=[*other_factors, (numerator, 1)]),
        domain.make_goal(numerator, goal.fact.relation),
    )
    plan = plan if core.is_evident else plan.then(planner(core))

    def plan_sign(sign_goal: Goal) -> Plan | None:
        with suppress(RuleError):
            if sign_goal != core and sign_goal.fact.is_inequality and is_polynomial(sign_goal.fact.term):
                return plan_subdivision(sign_goal)
        return None

    return plan.attach_subplans(goal, plan_sign)


def _split_by_degree(term: Term) -> dict[Any, Term]:
    components: dict[Any, dict[Monomial, Any]] = {}
    for monomial, coefficient in term.items:
        components.setdefault(sum(e for _, e in monomial), {})[monomial] = coefficient
    return {degree: Term(parts) for degree, parts in sorted(components.items())}


def _plan_homogenization(goal: Goal, fact: Fact) -> Plan:
    """Use a fact that compares two homogeneous terms to raise every monomial to one degree."""
    domain, f = goal.domain, goal.fact.term
    scale = multiply_terms(base**-power for base, power in list_factors(fact.term) if power < 0)
    constraint = algebra.cancel_factors(fact.term * scale)
    sides, components = _split_by_degree(constraint), _split_by_degree(f)
    if len(sides) != 2 or len(components) < 2 or not is_polynomial(constraint):
        raise RuleError("the fact does not relate two degrees")
    (low_degree, low), (high_degree, high) = sides.items()
    side = domain.get_sign(low)
    low, high = low * side, high * -side
    counts = {
        Fraction(max(components) - degree) / (high_degree - low_degree): p for degree, p in components.items()
    }
    unit = lcm(*(count.denominator for count in counts))
    if side and 1 < unit <= 6 and len(constraint.parts) == 2 and fact.term in list_equations(domain):
        return _plan_root_of_equation(goal, fact, low, high, unit)
    if not side or any(count.denominator != 1 for count in counts) or (max_count := int(max(counts))) > 12:
        raise RuleError("the degrees do not differ by multiples of one step")
    form = domain.simplify(
        add_terms(p * high ** int(k) * low ** (max_count - int(k)) for k, p in counts.items())
    )
    # low^n * f - form is a multiple of low - high, by the geometric series.
    multiplier = (scale * side) * add_terms(
        p * high**j * low ** (max_count - 1 - j) for k, p in counts.items() for j in range(int(k))
    )
    is_equation = Fact(-fact.term, ">=") in domain.facts
    products = (
        split_equation_multiple(fact.term, multiplier)
        if is_equation
        else [Product([(fact.term, 1), (multiplier, 1)])]
    )
    indices = [
        index for index, other_fact in enumerate(domain.facts) if other_fact.term in (fact.term, -fact.term)
    ]
    form_plan = _extend_plan(
        make_plan("drop", indices=indices),
        domain.make_goal(form, goal.fact.relation),
        _plan_without_equations,
    )
    remainder_plan = plan_sum(products, False)
    if not is_equation and not (sign_goal := domain.make_goal(multiplier, ">=")).is_evident:
        remainder_plan = remainder_plan.then(plan_subdivision(sign_goal))
    plan = make_plan("add", term=form, strict=goal.fact.strict).then(form_plan, -2).then(remainder_plan)
    return make_plan("factor", factors=[(low, -max_count), (f * low**max_count, 1)]).then(plan)


def _plan_root_of_equation(goal: Goal, fact: Fact, low: Term, high: Term, degree: int) -> Plan:
    """Replace an equation between monomials, such as a*b*c = 1, by its root, and homogenize with that."""
    roots = [goal.domain.simplify(algebra.root(side, Fraction(1, degree))) for side in (low, high)]
    steps, current = [], goal
    for larger_root, smaller_root in (roots, roots[::-1]):
        step = make_plan("have", term=larger_root - smaller_root, strict=False)
        *_, premise, current = step.apply(current).iter_open_goals()
        power = make_plan("power", larger=larger_root, exponent=degree).attach_subplans(
            premise, plan_multiple_of_fact
        )
        steps.append(step.then(power, -2))
    indices = [
        index
        for index, other_fact in enumerate(current.domain.facts)
        if other_fact.term in (fact.term, -fact.term)
    ]
    plan = _extend_plan(make_plan("drop", indices=indices), current, _plan_polynomial)
    return steps[0].then(steps[1].then(plan))


def _plan_without_equations(goal: Goal) -> Plan:
    def subdivide(core: Goal) -> Plan:
        if not is_polynomial(core.fact.term) or fails_on_samples(core):
            raise RuleError("the goal is not a non-negative polynomial")
        return plan_subdivision(core)

    return _clear_denominators(goal, subdivide)


def _plan_polynomial(goal: Goal) -> Plan:
    domain = goal.domain
    if not is_polynomial(goal.fact.term):
        raise RuleError("the goal is not a polynomial")
    if plan := plan_multiple_of_fact(goal):
        return plan
    equations = list_equations(domain)
    planners: list[Planner] = [] if equations else [plan_subdivision]
    planners += [
        partial(_plan_homogenization, fact=fact)
        for fact in domain.facts
        if fact.is_inequality and len(fact.term.variables) > 1 and -fact.term not in equations
    ]
    for planner in planners:
        with suppress(RuleError):
            return planner(goal)
    for _, plan in solve_equations(goal):
        if plan.rule == "fix":
            return _extend_plan(plan, goal, partial(_clear_denominators, planner=_plan_polynomial))
    return _plan_monomial_change(goal)


def _get_reduced_degree(f: Term) -> Fraction:
    """Return the total degree of a Laurent polynomial, after its common monomial factor is removed."""
    return Fraction(max(_split_by_degree(f)) - sum(e for _, e in algebra.factor(f).atoms))


def _plan_monomial_change(goal: Goal) -> Plan:
    """Substitute t = x*y or t = x/y for x, if that lowers the degree. It straightens the curve x*y = 1."""
    domain, f, name = goal.domain, goal.fact.term, make_unused_name(goal, "t")
    positive_names = [n for n in sorted(f.variables) if domain.get_sign(make_variable(n)) > 0]
    for (old_name, other_name), power in product(permutations(positive_names, 2), (1, -1)):
        x, y = make_variable(old_name), algebra.raise_to_power(make_variable(other_name), power)
        inverse = algebra.divide(make_variable(name), y)
        if len(f.variables) <= 3 and _get_reduced_degree(
            substitute(f, {old_name: inverse})
        ) < _get_reduced_degree(f):
            plan = make_plan("substitute", new=name, definition=x * y, old=old_name, inverse=inverse)
            return _extend_plan(plan, goal, partial(_clear_denominators, planner=_plan_polynomial))
    raise RuleError("no method applies to the polynomial")


def _find_symmetric_point(goal: Goal) -> dict[str, Term]:
    """Return the feasible point with equal coordinates, where a symmetric claim is usually tight."""
    names, t = goal.domain.variables | goal.fact.term.variables, make_variable("'")
    terms = [*list_equations(goal.domain), goal.fact.term]
    diagonal = substitute(terms[0], dict.fromkeys(names, t))
    roots = [root for root in find_zeros(diagonal, "'") if root.rational is not None and root.rational > 0]
    return dict.fromkeys(names, roots[0] if roots else ONE)


def _bound_root(
    domain: Domain, coefficient: Term, root: Term, degree: int, estimate: Term
) -> tuple[Term, Plan]:
    """Return a non-negative term that cancels coefficient * root, and its plan, by the AM-GM inequality.

    The term vanishes where `root` equals `estimate`.
    """
    side = estimate_sign(_relax_equations(domain), coefficient)
    a, b = (root, estimate) if side < 0 else (estimate, root)
    # a^n + (n - 1)*b^n - n*a*b^(n - 1) = (a - b)^2 * cofactor.
    cofactor = add_terms(a ** (degree - 2 - k) * b**k * (k + 1) for k in range(degree - 1))
    mean = domain.simplify(a**degree + b**degree * (degree - 1))
    if side < 0:
        weight = algebra.divide(-coefficient, b ** (degree - 1) * degree)
        term = weight * mean + coefficient * root
    else:
        weight = algebra.divide(coefficient * root, mean)
        term = coefficient * (root - algebra.divide(a * b**degree * degree, mean))
    return domain.simplify(term), make_plan("factor", factors=[(weight, 1), (cofactor, 1), (a - b, 2)])


def _iter_tangent_plans(goal: Goal) -> Iterator[Plan]:
    """The tangent line method: bound each radical by a rational function, exact at the symmetric point."""
    domain, point = goal.domain, _find_symmetric_point(goal)
    groups = {
        m: c for m, c in group_terms(goal.fact.term, lambda a: a.kind == "abs" and a.variables).items() if m
    }
    total = add_terms(map(make_variable, point))
    for shape in ("total", "radicand", "summand", "constant") if 1 < len(groups) <= 6 else ():
        steps = []
        for monomial, coefficient in groups.items():
            root, degree = from_monomial(monomial), lcm(*(e.denominator for _, e in monomial))
            radical_degree = sum(max(_split_by_degree(a.args[0])) * e for a, e in monomial)
            scale = {
                "total": total ** max(0, int(radical_degree)),
                "radicand": add_terms(map(make_variable, root.variables)) ** max(0, int(radical_degree)),
                "summand": algebra.divide(ONE, coefficient),
                "constant": ONE,
            }[shape]
            estimate = algebra.divide(substitute(root, point) * scale, substitute(scale, point))
            if not 2 <= degree <= 4:
                return
            steps.append(_bound_root(domain, coefficient, root, degree, estimate))
        plan = None
        with suppress(RuleError):
            rest = domain.make_goal(goal.fact.term - add_terms(term for term, _ in steps), goal.fact.relation)
            if not fails_on_samples(rest):
                plan = _clear_denominators(rest, _plan_polynomial)
        for term, step_plan in steps if plan else []:
            plan = make_plan("add", term=term, strict=False).then(step_plan, -2).then(plan)
        yield from [plan] if plan else []


def _plan_projection(goal: Goal) -> Plan | None:
    """Eliminate the variables that occur only in the facts. Raise `RuleError` if the goal appears false."""
    for name in sorted(goal.domain.variables - goal.fact.term.variables):
        return make_plan("forget", name=name).attach_subplans(goal, _plan_projection)
    if fails_on_samples(goal):
        raise RuleError("a tangent line is not a bound")
    with suppress(RuleError):
        return _clear_denominators(goal, _plan_polynomial)
    return None


def separate_variables(goal: Goal) -> Iterator[Move]:
    """Jensen's inequality by tangent lines, where the goal and a condition are sums of univariate terms.

    Subtracting the Lagrange multiple of the condition leaves one inequality in each variable.
    """
    domain, f = goal.domain, goal.fact.term
    if len(f.variables) < 3 or any(len(part.variables) > 1 for part in f):
        return
    point, first_name = _find_symmetric_point(goal), min(f.variables)
    for fact in (fact for fact in domain.facts if fact.is_inequality and fact.term.variables == f.variables):
        slope, fact_slope = (substitute(differentiate(term, first_name), point) for term in (f, fact.term))
        multiplier = domain.simplify(algebra.divide(slope, fact_slope))
        rest = f - multiplier * fact.term
        if domain.get_sign(multiplier) > 0 and all(len(part.variables) < 2 for part in rest):
            plan = None
            for name in sorted(f.variables):
                part = add_terms(part for part in rest if name in part.variables)
                part_goal = domain.make_goal(part - substitute(part, point), ">=")
                addition = make_plan("add", term=part_goal.fact.term, strict=False)
                plan = addition.then(_plan_projection(part_goal), -2).then(plan)
            yield 0, plan_subtraction(multiplier, fact.term).then(plan)


def prove_algebraic_goal(goal: Goal) -> Iterator[Move]:
    """Prove a rational inequality in several variables by elimination, homogenization and subdivision."""
    f = goal.fact.term
    if len(f.variables) > 1 and _is_algebraic(f):
        with suppress(RuleError):
            yield 0, _clear_denominators(goal, _plan_polynomial)


def _is_large(goal: Goal) -> bool:
    """Return whether the goal is nonlinear in three or more variables, where calculus seldom succeeds."""
    f = goal.fact.term
    return len(f.variables) - len(find_linear_forms(f)) > 2


def prove_large_algebraic_goal(goal: Goal) -> Iterator[Move]:
    if _is_large(goal):
        yield from prove_algebraic_goal(goal)
        yield from apply_tangent_lines(goal)
        if all(a.kind in {"var", "inv"} for a in goal.fact.term.atoms):
            yield from find_sum_of_squares(goal)


def prove_small_algebraic_goal(goal: Goal) -> Iterator[Move]:
    if not _is_large(goal):
        yield from prove_algebraic_goal(goal)
        yield from apply_tangent_lines(goal)


def prove_univariate_goal(goal: Goal) -> Iterator[Move]:
    if len(goal.fact.term.variables) == 1 and _is_algebraic(goal.fact.term):
        yield 0, _clear_denominators(goal, _plan_polynomial)


def apply_tangent_lines(goal: Goal) -> Iterator[Move]:
    f = goal.fact.term
    if len(f.variables) > 1 and _is_algebraic(f) and measure_size(f) < 150:
        yield from ((0, plan) for plan in _iter_tangent_plans(goal))


def find_sum_of_squares(goal: Goal) -> Iterator[Move]:
    """Search for a Positivstellensatz certificate, if the atoms are algebraic or occur in the facts."""
    f = goal.fact.term
    constrained_atoms = {a for fact in goal.domain.facts for a in fact.term.outer_atoms}
    if len(f.variables | goal.domain.variables) > 1 and all(
        a.kind in {"var", "inv", "abs"} or (a in constrained_atoms and a.kind != "sum") for a in f.outer_atoms
    ):
        for extra_degree in (0, 1, 2):
            with suppress(RuleError):
                yield 0, _clear_denominators(goal, partial(plan_sum_of_squares, extra_degree=extra_degree))

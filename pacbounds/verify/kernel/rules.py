"""The inference rules. Each takes a goal and returns goals that together imply it, or raises `RuleError`.

A goal concerns only points where its term is defined, so a rule that introduces a term, or evaluates at a new
point, adds the goals that the term is defined there.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import cast

import sympy

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.definedness import (
    build_definedness_goals,
    build_requirement_goals,
    iter_requirements,
    substitute_requirement,
)
from pacbounds.verify.kernel.domain import FULL_DOMAIN, Domain, Goal, make_domain, to_bounds
from pacbounds.verify.kernel.facts import Fact, Requirement, VariableBound, make_inequality
from pacbounds.verify.kernel.functions import FUNCTIONS, approximate_log_gamma
from pacbounds.verify.kernel.limits import compute_limit, get_smoothness_facts
from pacbounds.verify.kernel.rewriting import (
    differentiate,
    get_free_atoms,
    make_sum,
    replace_atoms,
    substitute,
)
from pacbounds.verify.kernel.terms import (
    ONE,
    ZERO,
    Atom,
    RuleError,
    Term,
    from_atom,
    make_atom,
    make_variable,
    multiply_terms,
)
from pacbounds.verify.kernel.translation import INFINITIES, Source, Statement, TermTranslator, get_free_names


def _check_rule(condition: object, message: str) -> None:
    if not condition:
        raise RuleError(message)


def _unpack_inequality(goal: Goal) -> tuple[Domain, Term, str]:
    _check_rule(goal.fact.is_inequality, "the goal is not an inequality")
    return goal.domain, *goal.fact


def _require_domain(goal: Goal, *terms: Term) -> list[Goal]:
    return build_definedness_goals(goal.domain, *terms, defined_terms=[goal.fact.term])


def _get_variables(goal: Goal) -> frozenset[str]:
    return goal.domain.variables | goal.fact.term.variables


def _filter_goals(*goals: Goal) -> list[Goal]:
    return [goal for goal in goals if not goal.is_evident]


def _require_bound(goal: Goal, name: str, bound: VariableBound) -> list[Goal]:
    """Return the goals that `bound` is defined, and that the variable `name` satisfies it."""
    _check_rule(name not in bound.value.variables, "the start depends on the variable")
    return _require_domain(goal, bound.value) + _filter_goals(goal.domain.make_goal(*bound.to_fact(name)))


def apply_evident_rule(goal: Goal) -> list[Goal]:
    """Interval arithmetic, with at most one fact, proves the goal."""
    _check_rule(goal.is_evident, "interval arithmetic does not prove the goal")
    return []


def apply_split(goal: Goal, term: Term, strict: bool) -> list[Goal]:
    """Either term >= 0 or term < 0; if `strict`, either term > 0 or term <= 0."""
    case = make_inequality(term, strict)
    return [
        *_require_domain(goal, term),
        *(goal.domain.assume(fact).make_goal(*goal.fact) for fact in (case, case.negate())),
    ]


def apply_have_rule(goal: Goal, term: Term, strict: bool) -> list[Goal]:
    """Prove a fact, then use it."""
    fact = make_inequality(term, strict)
    return [
        *_require_domain(goal, term),
        goal.domain.make_goal(*fact),
        goal.domain.assume(fact).make_goal(*goal.fact),
    ]


def apply_sign(goal: Goal, side: int) -> list[Goal]:
    """A positive or negative term is not zero."""
    _check_rule(goal.fact.relation == "!=" and side in (1, -1), "the goal is not of the form a != b")
    return [goal.domain.make_goal(goal.fact.term * side, ">")]


def apply_addition(goal: Goal, term: Term, strict: bool) -> list[Goal]:
    """f = term + (f - term). If `strict`, the first summand is positive."""
    domain, f, relation = _unpack_inequality(goal)
    return [
        *_require_domain(goal, term),
        domain.make_goal(*make_inequality(term, strict)),
        domain.make_goal(f - term, ">=" if strict else relation),
    ]


def apply_factor(goal: Goal, factors: list[tuple[Term, int]]) -> list[Goal]:
    """f is a product of powers, and each base with an odd exponent is non-negative."""
    domain, (f, relation) = goal
    _check_rule(
        relation != "integer" and all(0 < abs(e) <= algebra.MAX_DEGREE for _, e in factors),
        "a power is out of range",
    )
    numerator, denominator = (
        multiply_terms(base ** abs(e) for base, e in factors if e * side > 0) for side in (1, -1)
    )
    # Clearing denominators can square a root, so the factors of the difference are simplified again.
    constant, _, sums = algebra.factor(domain.simplify(f * denominator - numerator))
    is_identity = not constant or any(e > 0 and not domain.simplify(base) for base, e in sums)
    _check_rule(is_identity, "the factors do not multiply to the goal")
    goals = []
    for base, exponent in factors:
        is_strict = goal.fact.strict or exponent < 0
        if exponent % 2 and relation != "!=":
            goals.append(domain.make_goal(*make_inequality(base, is_strict)))
        elif is_strict:
            goals.append(domain.make_goal(base, "!="))
    return [*_require_domain(goal, *(base for base, _ in factors)), *_filter_goals(*goals)]


def apply_logarithm(goal: Goal, larger: Term) -> list[Goal]:
    """f = a - b with a > 0, and ln a >= ln |b|."""
    domain, f, relation = _unpack_inequality(goal)
    smaller_side = larger - f
    signs = _filter_goals(domain.make_goal(larger, ">"), domain.make_goal(smaller_side, "!="))
    return [
        *_require_domain(goal, larger),
        *signs,
        domain.make_goal(algebra.log(larger) - algebra.log(smaller_side), relation),
    ]


def apply_exponential(goal: Goal, larger: Term) -> list[Goal]:
    """f = a - b, and exp a >= exp b."""
    domain, f, relation = _unpack_inequality(goal)
    return [
        *_require_domain(goal, larger),
        domain.make_goal(algebra.exp(larger) - algebra.exp(larger - f), relation),
    ]


def apply_power(goal: Goal, larger: Term, exponent: int) -> list[Goal]:
    """f = a - b with a >= 0, and a^n >= b^n."""
    domain, f, relation = _unpack_inequality(goal)
    _check_rule(2 <= exponent <= 12, "the power is out of range")
    power_goal = domain.make_goal(larger**exponent - (larger - f) ** exponent, relation)
    return [*_require_domain(goal, larger), *_filter_goals(domain.make_goal(larger, ">=")), power_goal]


def _build_segment(
    domain: Domain, name: str, start: VariableBound | None, side: int, is_discrete: bool
) -> Domain:
    """Return a domain that contains the segment from `start` to any point of `domain`, along one variable.

    If `is_discrete`, the segment ends one step before the point.
    """
    opposite_bounds = [
        b._replace(value=b.value - ONE * side) if is_discrete else b._replace(strict=True)
        for b in domain.get_bounds(name)
        if b.side != side
    ]
    bounds = opposite_bounds if start is None else [start, *opposite_bounds]
    return domain.eliminate(name).assume(
        *(b.to_fact(name) for b in bounds), integers=[name] if is_discrete else []
    )


def _require_smoothness(segment: Domain, f: Term, name: str) -> list[Goal]:
    """Return the goals that f is smooth on `segment`. Between singularities, pow or asin may be undefined."""
    goals = _filter_goals(*(segment.make_goal(*fact) for fact in get_smoothness_facts(f, name)))
    requirements = dict.fromkeys(iter_requirements(f, segment.variables | f.variables | {name}))
    inequalities = [item for item in requirements if item.mentions(name) and item.fact.is_inequality]
    return goals + [goal for item in inequalities for goal in build_requirement_goals(item, segment)]


def _substitute_value(domain: Domain, f: Term, name: str, value: Term) -> tuple[Term, list[Goal]]:
    """Return f with `name` replaced by `value`, and the goals which show that the result is defined."""
    used_names = domain.variables | f.variables | value.variables | {name}
    goals = [
        goal
        for requirement in iter_requirements(f, used_names)
        if requirement.mentions(name)
        for goal in build_requirement_goals(substitute_requirement(requirement, {name: value}), domain)
    ]
    return substitute(f, {name: value}), list(dict.fromkeys(goals))


def apply_monotonicity(
    goal: Goal, name: str, start: Term | None, side: int, strict: bool, by_limit: bool
) -> list[Goal]:
    """The goal holds at `start`, and f is nondecreasing as the variable moves away (upwards if `side` is 1).

    A `start` of None is infinity. If `strict`, f is increasing, so that equality at `start` suffices.
    """
    domain, f, relation = _unpack_inequality(goal)
    other_domain = domain.eliminate(name)
    _check_rule(side in (1, -1) and (by_limit or start is not None), "side or by_limit is invalid")
    bound = None if start is None else VariableBound(side, start, True)
    goals = _require_bound(goal, name, bound._replace(strict=strict or by_limit)) if bound else []
    segment = _build_segment(domain, name, bound, side, False)
    value, conditions = (
        compute_limit(f, name, start, side, other_domain)
        if start is None or by_limit
        else _substitute_value(other_domain, f, name, start)
    )
    derivative_goal = segment.make_goal(*make_inequality(differentiate(f, name) * side, strict))
    goals += [*_require_smoothness(segment, f, name), *conditions]
    return [*goals, other_domain.make_goal(value, ">=" if strict else relation), derivative_goal]


def apply_concavity(goal: Goal, name: str, low: Term, high: Term) -> list[Goal]:
    """f is concave in the variable between two endpoints, and the goal holds at both."""
    domain, f, relation = _unpack_inequality(goal)
    other_domain = domain.eliminate(name)
    _check_rule(name not in low.variables | high.variables, "an endpoint depends on the variable")
    endpoints = VariableBound(1, low, True), VariableBound(-1, high, True)
    segment = other_domain.assume(*(endpoint.to_fact(name) for endpoint in endpoints))
    goals = _require_domain(goal, low, high) + _filter_goals(
        *(domain.make_goal(endpoint.to_fact(name).term, ">=") for endpoint in endpoints)
    )
    for endpoint in endpoints:
        value, conditions = _substitute_value(other_domain, f, name, endpoint.value)
        goals += [*conditions, other_domain.make_goal(value, relation)]
    second_derivative = differentiate(differentiate(f, name), name)
    return [*goals, *_require_smoothness(segment, f, name), segment.make_goal(-second_derivative, ">=")]


def apply_induction(goal: Goal, name: str, start: Term, side: int) -> list[Goal]:
    """The goal holds at `start`, and if it holds at n then it holds at n + side."""
    domain, f, relation = _unpack_inequality(goal)
    other_domain = domain.eliminate(name)
    _check_rule(name in domain.integers and domain.is_integer(start), "name and start must be integers")
    _check_rule(side in (1, -1), "side must be 1 or -1")
    goals = _require_bound(goal, name, VariableBound(side, start, False))
    step_domain = _build_segment(domain, name, VariableBound(side, start, False), side, True)
    base_value, base_goals = _substitute_value(other_domain, f, name, start)
    next_value, next_goals = _substitute_value(step_domain, f, name, make_variable(name) + side)
    step = step_domain.assume(goal.fact).make_goal(next_value, relation)
    return [*goals, *base_goals, other_domain.make_goal(base_value, relation), *next_goals, step]


def _apply_stirling(f: Term, name: str) -> Term:
    """Replace each ln(u!) by Stirling's formula, which preserves the limit as `name` tends to infinity."""
    for base in (a for a in f.outer_atoms if a.kind == "log" and name in a.variables):
        if [a.kind for a in base.args[0].outer_atoms] == ["factorial"] and len(base.args[0].parts) == 1:
            u, affine = base.args[0].outer_atoms[0].args[0], f.split_linear(base)
            slope = (u - substitute(u, {name: make_variable(name) - 1})).rational
            is_affine = all(name not in a.variables or a.kind == "var" for a in u.atoms)
            has_constant_weight = affine and name not in affine[0].variables
            _check_rule(
                has_constant_weight and is_affine and slope and slope > 0, "ln(u!) has no usable limit"
            )
            f = replace_atoms(f, {base: approximate_log_gamma(u) + algebra.log(u)})
    return f


def apply_descent(goal: Goal, name: str, start: Term) -> list[Goal]:
    """From `start` on, f(n) >= f(n + 1); and f has a limit of at least 0, by Stirling's formula."""
    domain, f, relation = _unpack_inequality(goal)
    other_domain = domain.eliminate(name)
    _check_rule(name in domain.integers, "descent requires an integer variable")
    goals = _require_bound(goal, name, VariableBound(1, start, False))
    tail_domain = other_domain.assume(VariableBound(1, start, False).to_fact(name), integers=[name])
    next_value, conditions = _substitute_value(tail_domain, f, name, make_variable(name) + 1)
    value, limit_goals = compute_limit(_apply_stirling(f, name), name, None, -1, other_domain)
    goals += [*conditions, *limit_goals, other_domain.make_goal(value, ">=")]
    return [*goals, tail_domain.make_goal(f - next_value, relation)]


def _rewrite_goal(
    goal: Goal, transform: Callable[[Term], Term], integers: frozenset[str], *added: Fact
) -> Goal:
    facts = [Fact(transform(term), relation) for term, relation in goal.domain.facts]
    return FULL_DOMAIN.assume(*added, *facts, integers=integers).make_goal(
        transform(goal.fact.term), goal.fact.relation
    )


def apply_fix_rule(goal: Goal, name: str, value: Term) -> list[Goal]:
    """The conditions force the variable to equal `value`, which replaces it."""
    domain = goal.domain
    _check_rule(name not in value.variables, "the value depends on the variable")
    bound_goals = _filter_goals(
        *(domain.make_goal(*VariableBound(side, value, False).to_fact(name)) for side in (1, -1))
    )
    return [
        *_require_domain(goal, value),
        *bound_goals,
        _rewrite_goal(goal, lambda t: substitute(t, {name: value}), domain.integers - {name}),
    ]


def apply_substitution(goal: Goal, new: str, definition: Term, old: str, inverse: Term) -> list[Goal]:
    """Change variables: new = definition, so that old = inverse."""
    domain = goal.domain
    _check_rule(
        new not in _get_variables(goal) | definition.variables
        and old not in inverse.variables
        and new != old,
        "the new variable is in use",
    )
    composition, conditions = _substitute_value(domain, inverse, new, definition)
    difference = domain.simplify(composition - make_variable(old))
    if not algebra.is_zero(difference):
        conditions += [domain.make_goal(difference, ">="), domain.make_goal(-difference, ">=")]
    side = domain.get_sign(definition, ">=")
    sign_facts = [VariableBound(side, ZERO, domain.get_sign(definition) == side).to_fact(new)] if side else []
    integers = domain.integers - {old} | ({new} if domain.is_integer(definition) else set())
    new_goal = _rewrite_goal(goal, lambda t: substitute(t, {old: inverse}), integers, *sign_facts)
    inverse_goals = [
        g
        for requirement in iter_requirements(inverse, _get_variables(goal) | inverse.variables)
        if not requirement.mentions(new)
        for g in build_requirement_goals(requirement, domain)
    ]
    return [*_require_domain(goal, definition), *inverse_goals, *conditions, new_goal]


def apply_generalization(goal: Goal, new: str, term: Term) -> list[Goal]:
    """Replace an atom by a variable with the same range. The facts of its function are added."""
    domain = goal.domain
    _check_rule(
        len(term.outer_atoms) == 1 and term == from_atom(term.outer_atoms[0]), "the term is not a single atom"
    )
    _check_rule(new not in _get_variables(goal) | term.variables, "the new variable is in use")
    base = term.outer_atoms[0]
    _check_rule(
        base.kind not in {"var", "exp", "abs"}, "a variable, an exponential or a root cannot be generalized"
    )
    bounds = [] if domain.is_empty else to_bounds(domain.enclose(term))
    facts = [] if base.kind == "sum" else FUNCTIONS[base.kind].facts(make_variable(new), *base.args)
    integers = domain.integers | ({new} if domain.is_integer(term) else set())
    replace = partial(replace_atoms, values={base: make_variable(new)})
    new_goal = _rewrite_goal(goal, replace, integers, *(b.to_fact(new) for b in bounds), *facts)
    return [*_require_domain(goal, term), new_goal]


def apply_symmetry(goal: Goal, names: list[str]) -> list[Goal]:
    """The goal is invariant under the cyclic permutation of `names`, so assume that the first is least."""
    domain, variables = goal.domain, list(map(make_variable, names))
    rotation = dict(zip(names, [*variables[1:], *variables[:1]], strict=True))
    fact, *facts = (
        Fact(substitute(term, rotation), relation) for term, relation in (goal.fact, *domain.facts)
    )
    is_invariant = fact == goal.fact and set(facts) == set(domain.facts)
    is_cycle = len(rotation) == len(names) and len({name in domain.integers for name in names}) == 1
    _check_rule(is_cycle and is_invariant, "the goal is not invariant under the permutation")
    return [domain.assume(*(Fact(x - variables[0], ">=") for x in variables[1:])).make_goal(*goal.fact)]


def unpack_limit(goal: Goal, name: str) -> tuple[Atom, bool, Term, list[Term | None], list[Requirement]]:
    """Return the goal's first integral or series: its atom, whether it is a series, its body in the variable
    `name`, its endpoints (None if infinite), and their requirements."""
    atoms = [a for a in get_free_atoms(goal.fact.term) if a.kind in {"limit", "converges"}]
    _check_rule(atoms and name not in _get_variables(goal), "there is no integral, or the variable is in use")
    base = min(atoms, key=lambda a: (len(a.key), a.key))
    node = cast(Source, base.args[0].outer_atoms[0].name).node
    (index, low, high), is_series = node.args[1], not isinstance(node, sympy.Integral)
    _check_rule(low != sympy.oo and high != -sympy.oo, "the limits are in descending order")
    values = dict(zip(sorted(get_free_names(node)), base.args[1:], strict=True))
    limit_translator = TermTranslator(values, _get_variables(goal) | {name})
    body_translator = TermTranslator({**values, index.name: make_variable(name)}, _get_variables(goal))
    endpoints = [None if limit in INFINITIES else limit_translator.translate(limit) for limit in (low, high)]
    is_defined = not any(build_requirement_goals(item, goal.domain) for item in limit_translator.requirements)
    _check_rule(is_defined, "a limit of the range is not evidently defined")
    return base, is_series, body_translator.translate_body(node), endpoints, body_translator.requirements


def apply_integration(
    goal: Goal, name: str, points: list[Term], lower: list[Term], upper: list[Term]
) -> list[Goal]:
    """Bound an integral or a series, and replace it by the variable `name`.

    `points` divide the range. On each part, the body lies between the derivatives (for a series, the forward
    differences) of the terms in `lower` and `upper`, which have finite limits at its ends.
    """
    domain, x = goal.domain, make_variable(name)
    base, is_series, body, (start, stop), requirements = unpack_limit(goal, name)
    _check_rule(all(p.variables <= _get_variables(goal) for p in points), "a point has a new variable")
    is_partition = len(lower) == len(upper) == len(points) + 1 and not (is_series and start is None)
    _check_rule(is_partition, "the partition is invalid")
    goals, totals = _require_domain(goal, *points), {1: ZERO, -1: ZERO}
    for (low, high), *antiderivatives in zip(pairwise([start, *points, stop]), lower, upper, strict=True):
        ends = [(end, side) for end, side in ((low, 1), (high, -1)) if end is not None]
        bounds = [make_inequality((x - end) * side, side < 0 or not is_series) for end, side in ends]
        part = domain.assume(*bounds, integers=[name] if is_series else [])
        goals += [domain.make_goal(end, "integer") for end, _ in ends if is_series]
        goals += [domain.make_goal(ends[1][0] - ends[0][0], ">")] if ends[1:] else []
        goals += [g for requirement in requirements for g in build_requirement_goals(requirement, part)]
        for sign, antiderivative in zip((-1, 1), antiderivatives, strict=True):
            goals += build_definedness_goals(part, antiderivative)
            if is_series:
                next_value, conditions = _substitute_value(part, antiderivative, name, x + 1)
                slope = next_value - antiderivative
            else:
                conditions = _require_smoothness(part, antiderivative, name)
                slope = differentiate(antiderivative, name)
            goals += [*conditions, part.make_goal((slope - body) * sign, ">=")]
            for end, side in ((low, 1), (high, -1)):
                if is_series and end is not None:
                    value, conditions = _substitute_value(domain, antiderivative, name, end)
                else:
                    value, conditions = compute_limit(antiderivative, name, end, side, domain)
                goals, totals[sign] = goals + conditions, totals[sign] - value * side
    values = {make_atom("limit", *base.args): x, make_atom("converges", *base.args): ONE}
    facts = [Fact((total - x) * sign, ">=") for sign, total in totals.items()]
    new_goal = _rewrite_goal(goal, partial(replace_atoms, values=values), domain.integers, *facts)
    return [*_filter_goals(*dict.fromkeys(goals)), new_goal]


def apply_forget_rule(goal: Goal, name: str) -> list[Goal]:
    """Eliminate a variable from the facts: what holds on a superset of the domain holds on the domain."""
    return [goal.domain.eliminate(name).make_goal(*goal.fact)]


def apply_drop_rule(goal: Goal, indices: list[int]) -> list[Goal]:
    """Remove facts: what holds without them holds with them."""
    facts = goal.domain.facts
    _check_rule(indices and set(indices) <= set(range(len(facts))), "an index is out of range")
    retained_facts = tuple(fact for index, fact in enumerate(facts) if index not in indices)
    return [Goal(make_domain(retained_facts, goal.domain.integers), goal.fact)]


def apply_contraposition(goal: Goal, index: int) -> list[Goal]:
    """The negation of the goal implies the negation of one of the facts."""
    facts = list(goal.domain.facts)
    _check_rule(0 <= index < len(facts), "an index is out of range")
    negation = facts.pop(index).negate()
    return [make_domain(tuple(facts), goal.domain.integers).assume(goal.fact.negate()).make_goal(*negation)]


def apply_termwise_rule(goal: Goal, new: str, body: Term, first: Term, last: Term) -> list[Goal]:
    """f is at least a sum of non-negative terms. Sums over the same range are subtracted term by term."""
    domain, f, relation = _unpack_inequality(goal)
    _check_rule(new not in _get_variables(goal) | first.variables | last.variables, "the index is in use")
    index = make_variable(new)
    rest, summand = f, body
    for base in f.outer_atoms:
        affine = rest.split_linear(base)
        if (
            base.kind == "sum"
            and base.args[1:] == (first, last)
            and affine
            and all(a.kind != "sum" for a in affine[0].atoms)
        ):
            summand += affine[0] * substitute(base.args[0], {base.name: index})
            rest = affine[1]
    index_domain = domain.assume(Fact(index - first, ">="), Fact(last - index, ">="), integers=[new])
    _check_rule(rest != f, "the goal has no sum over that range")
    remainder = rest - make_sum(body, new, first, last)
    return [
        *build_definedness_goals(index_domain, body, defined_terms=[f]),
        index_domain.make_goal(summand, ">="),
        domain.make_goal(remainder, relation),
    ]


def apply_lemma(goal: Goal, statement: Statement, values: dict[str, Term], cited: str) -> list[Goal]:
    """Instantiate a statement at `values`. Unless it is `cited`, its own goals come first."""
    domain = goal.domain
    _check_rule(
        set(values) == statement.variables >= set(statement.integers), "the values do not match the lemma"
    )
    cases = [case.translate(values, _get_variables(goal)) for case in statement.cases]
    conditions, claim = min(cases, key=lambda case: len(_filter_goals(*case[0].build_goals(domain))))
    integer_goals = [domain.make_goal(values[name], "integer") for name in statement.integers]
    premises = _require_domain(goal, *(values[name] for name in sorted(values))) + _filter_goals(
        *integer_goals, *conditions.build_goals(domain)
    )
    return [
        *([] if cited else statement.build_goals()),
        *premises,
        domain.assume(*claim.facts).make_goal(*goal.fact),
    ]

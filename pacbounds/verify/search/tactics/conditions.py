"""Tactics that use, transform or drop the facts of a domain."""

from collections.abc import Iterator

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal, make_domain
from pacbounds.verify.kernel.facts import Fact, make_inequality
from pacbounds.verify.kernel.terms import Term, group_terms, make_atom, make_variable, to_term
from pacbounds.verify.search.plans import Move, Plan, make_plan, measure_size, plan_subtraction
from pacbounds.verify.search.root_candidates import find_zeros
from pacbounds.verify.search.samples import estimate_sign, fails_on_samples
from pacbounds.verify.search.term_predicates import is_multiplicative, is_nonrational, partition_by_sign


def eliminate_variables(goal: Goal, is_lossless: bool) -> Iterator[Move]:
    """Eliminate a variable that occurs only in the facts. This is lossless if each of them bounds it."""
    domain = goal.domain
    for name in sorted(domain.variables - goal.fact.term.variables):
        multivariate_fact_count = sum(
            name in fact.term.variables and len(fact.term.variables) > 1 for fact in domain.facts
        )
        bounds = sum(bool(bound.value.variables) for bound in domain.get_bounds(name))
        if (
            multivariate_fact_count
            and (multivariate_fact_count <= bounds) == is_lossless
            and not fails_on_samples(Goal(domain.eliminate(name), goal.fact))
        ):
            yield 0, make_plan("forget", name=name)
            return


def drop_unused_facts(goal: Goal) -> Iterator[Move]:
    """Drop the non-rational facts, if the goal appears to hold without them."""
    yield from eliminate_variables(goal, False)
    facts, f = goal.domain.facts, goal.fact.term
    indices = [index for index, fact in enumerate(facts) if any(map(is_nonrational, fact.term.outer_atoms))]
    relaxed_domain = make_domain(
        tuple(fact for index, fact in enumerate(facts) if index not in indices), goal.domain.integers
    )
    # A sign that follows only from the dropped facts would have to be proved again.
    if indices and all(
        relaxed_domain.get_sign(a.args[0], ">=") for a in f.atoms if a.kind in {"log", "abs", "inv"}
    ):
        yield 0, make_plan("drop", indices=indices)


def _iter_multipliers(f: Term, fact: Term) -> Iterator[Term]:
    """Yield the multipliers of `fact` that cancel a part of `f`."""
    for predicate in (is_nonrational, is_multiplicative):
        goal_groups, fact_groups = group_terms(f, predicate), group_terms(fact, predicate)
        yield from (
            algebra.divide(goal_groups[m], fact_groups[m]) for m in fact_groups if m and m in goal_groups
        )
    for base in fact.outer_atoms:
        if base.variables and (goal_form := f.split_linear(base)) and (fact_form := fact.split_linear(base)):
            yield algebra.divide(goal_form[0], fact_form[0])
    yield from (to_term(f.parts[m] / c) for m, c in fact.items if m and m in f.parts)


def subtract_facts(goal: Goal) -> Iterator[Move]:
    """Subtract a multiple of a fact from the goal, simplest remainder first."""
    domain, f = goal.domain, goal.fact.term
    options = []
    for fact in reversed(domain.facts):
        if fact.is_inequality and not fact.is_range:
            # Simplifying both together expresses their factorials and sums in the same atoms.
            aligned_term, aligned_fact = f, fact.term
            if any(a.kind in {"sum", "factorial"} for a in fact.term.atoms):
                aligned_fact, aligned_term = domain.simplify(f + fact.term * make_variable("'")).split_linear(
                    make_atom("var", name="'")
                ) or (fact.term, f)
            scales = dict.fromkeys(map(domain.simplify, _iter_multipliers(aligned_term, aligned_fact)))
            options += [
                (domain.simplify(f - scale * fact.term), scale, fact)
                for scale in scales
                if estimate_sign(domain, scale) > 0
            ]

    def measure_complexity(rest: Term) -> tuple[int, int]:
        return len(rest.variables), sum(map(is_nonrational, rest.outer_atoms))

    for rest, scale, fact in sorted(options, key=lambda option: measure_complexity(option[0])):
        if estimate_sign(domain, rest) > 0:
            cost = 0 if measure_size(rest) < measure_size(f) or not rest.atoms >= f.atoms else 1
            if fact.strict and goal.fact.strict:
                yield cost, plan_subtraction(scale, fact.term, strict=True)
            yield cost, plan_subtraction(scale, fact.term)


def _iter_non_range_facts(domain: Domain) -> Iterator[tuple[int, Fact]]:
    for index, fact in enumerate(domain.facts):
        if fact.is_inequality and not fact.is_range:
            yield index, fact


def plan_replacement(goal: Goal, new: Fact, *old: Fact) -> Plan:
    """Return a plan that proves the fact `new` and then drops the facts `old`."""
    plan = make_plan("have", term=new.term, strict=new.strict)
    facts = goal.domain.assume(new).facts
    indices = [index for index, fact in enumerate(facts) if fact in old]
    return plan.then(make_plan("drop", indices=indices)) if indices else plan


def _is_implicit(fact: Fact, name: str) -> bool:
    """Return whether `fact` contains the variable but cannot be solved for it."""
    return name in fact.term.variables and not find_zeros(fact.term, name)


def transform_implicit_facts(goal: Goal) -> Iterator[Move]:
    """Take the logarithm of a fact, or contrapose if the goal is easier to solve than the fact."""
    domain, f = goal.domain, goal.fact.term
    for index, fact in _iter_non_range_facts(domain):
        if len(group_terms(fact.term, is_multiplicative)) == 2 and all(
            a.kind != "sum" for a in fact.term.atoms
        ):
            larger_side, indefinite_coefficients = partition_by_sign(Goal(domain, fact), is_multiplicative)
            if (
                not indefinite_coefficients
                and larger_side
                and larger_side != fact.term
                and f.atoms.isdisjoint(a for a in fact.term.outer_atoms if is_multiplicative(a))
            ):
                difference = domain.simplify(algebra.log(larger_side) - algebra.log(larger_side - fact.term))
                yield (
                    0,
                    plan_replacement(goal, Fact(difference, fact.relation), fact).then(
                        make_plan("exponential", larger=algebra.log(larger_side)), -2
                    ),
                )
                return
        linear_names = {name for name in f.variables if f.split_linear(make_atom("var", name=name))}
        has_linear_bound = any(
            fact.term.split_linear(make_atom("var", name=name)) for name in f.variables - linear_names
        )
        if not has_linear_bound and any(_is_implicit(fact, name) for name in sorted(linear_names)):
            yield 0, make_plan("contrapose", index=index)


def solve_facts(goal: Goal) -> Iterator[Move]:
    """Solve a fact for a bound on one variable."""
    domain = goal.domain
    for _, fact in _iter_non_range_facts(domain):
        linear_names = [
            name
            for name in sorted(fact.term.variables)
            if (affine := fact.term.split_linear(make_atom("var", name=name))) and domain.get_sign(affine[0])
        ]
        for name in sorted(fact.term.variables & goal.fact.term.variables) if not linear_names else []:
            for candidate in find_zeros(fact.term, name):
                difference = domain.simplify(make_variable(name) - candidate)
                side = estimate_sign(domain, difference)
                if not side:
                    yield 0.5, make_plan("split", term=difference, strict=False)
                elif not domain.get_sign(difference, ">="):
                    bound = make_inequality(difference * side, fact.strict)
                    yield 0, plan_replacement(goal, bound, fact)
                    yield 0, make_plan("have", term=bound.term, strict=bound.strict)


def try_contraposition(goal: Goal) -> Iterator[Move]:
    for index, fact in _iter_non_range_facts(goal.domain):
        if measure_size(fact.term) > measure_size(goal.fact.term) or not any(
            fact.term.split_linear(a) for a in fact.term.outer_atoms if a.kind == "var"
        ):
            yield 0, make_plan("contrapose", index=index)

"""Tactics that replace a function by a standard bound. Each bound is proved in the certificate."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, permutations

from pacbounds.verify.hints import Lemma
from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.rewriting import get_free_atoms, substitute
from pacbounds.verify.kernel.terms import (
    ONE,
    ZERO,
    Atom,
    RuleError,
    Term,
    add_terms,
    from_atom,
    from_monomial,
    group_terms,
    make_variable,
)
from pacbounds.verify.search.library import (
    BINOMIAL_ENTROPY_BOUND,
    BINOMIAL_THEOREM,
    CHERNOFF,
    EXP_TANGENT,
    FACTORIAL_LOWER_BOUNDS,
    FACTORIAL_UPPER_BOUNDS,
    KL_LOWER_BOUNDS,
    KL_SERIES_BOUNDS,
    LOG_TANGENT,
    PYTHAGOREAN_IDENTITY,
    SAUER_UPPER_BOUNDS,
)
from pacbounds.verify.search.plans import (
    Move,
    Plan,
    make_plan,
    plan_subtraction,
    plan_sum,
    split_equation_multiple,
)
from pacbounds.verify.search.samples import estimate_sign
from pacbounds.verify.search.tactics.conditions import plan_replacement
from pacbounds.verify.search.term_predicates import make_unused_name


def _apply_lemma(goal: Goal, lemma: Lemma, multiplier: Term, **values: Term) -> Iterator[Plan]:
    """Subtract a multiple of `lemma` from the goal, if the remainder appears to be non-negative."""
    domain, statement = goal.domain, lemma.statement
    fact = statement.translate(values, domain.variables)[1].facts[0]
    difference = domain.simplify(fact.term)
    if estimate_sign(domain, goal.fact.term - multiplier * difference) > 0:
        yield make_plan("lemma", statement=statement, values=values, cited="").then(
            plan_subtraction(multiplier, difference, fact.strict and goal.fact.strict).then(
                _drop_lemma_facts(domain, fact, "log" if lemma in KL_SERIES_BOUNDS else "sum")
            )
        )


def _drop_lemma_facts(domain: Domain, fact: Fact, kind: str) -> Plan | None:
    """Drop a lemma's fact if it has an atom of `kind`. A sum would restrict the samples to small values."""
    indices = [
        index
        for index, added_fact in enumerate(domain.assume(fact).facts)
        if added_fact not in domain.facts and any(a.kind == kind for a in added_fact.term.outer_atoms)
    ]
    return make_plan("drop", indices=indices) if indices else None


def _iter_tangent_plans(goal: Goal) -> Iterator[Plan]:
    domain, f = goal.domain, goal.fact.term
    logs_by_weight: dict[Term, list[Term]] = {}
    for base in f.outer_atoms:
        if (
            base.kind == "log"
            and (affine := f.split_linear(base))
            and (side := estimate_sign(domain, affine[0]))
        ):
            logs_by_weight.setdefault(affine[0] * side, []).append(from_atom(base) * -side)
    for weight, logs in logs_by_weight.items():
        for subset in [logs, *combinations(logs, 2), *([logarithm] for logarithm in logs)][:8]:
            if add_terms(subset).variables:
                yield from _apply_lemma(
                    goal, LOG_TANGENT, weight, x=domain.simplify(algebra.exp(add_terms(subset)))
                )
    for monomial, weight in group_terms(f, lambda a: a.kind == "exp" and a.variables).items():
        exponent = algebra.log(from_monomial(monomial))
        side = estimate_sign(domain, weight) if monomial else 0
        if side > 0:
            yield from _apply_lemma(goal, EXP_TANGENT, weight, x=exponent)
        elif side < 0 and estimate_sign(domain, ONE - exponent) > 0:
            scale = algebra.divide(-weight * from_monomial(monomial), ONE - exponent)
            yield from _apply_lemma(goal, EXP_TANGENT, scale, x=-exponent)


def apply_log_tangent_bound(goal: Goal) -> Iterator[Move]:
    """Apply (1 - eps)^m <= exp(-eps*m). With many variables, this should precede differentiation."""
    f = goal.fact.term
    for base in f.outer_atoms if len(f.variables) > 2 else []:
        affine = f.split_linear(base) if base.kind == "log" and len(base.args[0].parts) == 2 else None
        is_independent = (
            affine and base.args[0].offset == 1 and affine[0].variables.isdisjoint(base.variables)
        )
        if affine and is_independent and estimate_sign(goal.domain, affine[0]) < 0:
            yield from ((0, plan) for plan in _apply_lemma(goal, LOG_TANGENT, -affine[0], x=base.args[0]))


def _iter_factorial_plans(goal: Goal) -> Iterator[Plan]:
    f = goal.fact.term
    weights = {}
    for base in f.outer_atoms:
        inner_atoms = base.args[0].outer_atoms if base.kind == "log" and len(base.args[0].parts) == 1 else []
        if inner_atoms and inner_atoms[0].kind == "factorial" and (affine := f.split_linear(base)):
            weights[inner_atoms[0].args[0]] = affine[0]
    for a, b in combinations(weights, 2):
        if (
            weights[a] == weights[b]
            and weights.get(a + b) == -weights[a]
            and estimate_sign(goal.domain, weights[a]) > 0
        ):
            yield from _split_off_zero(
                goal, [a, b], _apply_lemma(goal, BINOMIAL_ENTROPY_BOUND, weights[a], a=a, b=b)
            )
    for n, weight in weights.items():
        side = estimate_sign(goal.domain, weight)
        for lemma in {1: FACTORIAL_LOWER_BOUNDS, -1: FACTORIAL_UPPER_BOUNDS, 0: []}[side]:
            yield from _split_off_zero(goal, [n], _apply_lemma(goal, lemma, weight * side, n=n))


def _split_off_zero(goal: Goal, counts: list[Term], plans: Iterator[Plan]) -> Iterator[Plan]:
    """Yield `plans` or, while one of `counts` can be 0, a case split on it."""
    for plan in plans:
        zero = next((count for count in counts if not goal.domain.get_sign(count)), None)
        yield plan if zero is None else make_plan("split", term=zero, strict=True)


def bound_binomial_sums(goal: Goal) -> Iterator[Move]:
    """Bound a sum of c * binomial(m, i) * x^i by the binomial theorem, tilted as in Chernoff's method."""
    domain, f = goal.domain, goal.fact.term
    for base in f.outer_atoms:
        affine = f.split_linear(base) if base.kind == "sum" and not base.args[1] else None
        if not affine or not (side := estimate_sign(domain, affine[0])):
            continue
        body, first_index, d = base.args
        index, i = base.name, make_variable(base.name)
        for choice in (a for a in body.outer_atoms if a.kind == "binomial" and a.args[1] == i):
            m, weight = choice.args[0], domain.simplify(algebra.divide(body, from_atom(choice)))
            c = substitute(weight, {index: first_index})
            x = domain.simplify(algebra.divide(substitute(weight, {index: i + 1}), weight))
            if index in x.variables | m.variables:
                continue
            if side > 0:
                yield from (
                    (0, plan)
                    for plan in _apply_sum_lemma(goal, base, affine[0], c, BINOMIAL_THEOREM, m=m, d=d, x=x)
                )
                continue
            for numerator, denominator in ((x, ONE), (d, m), (d, m - d), (x, ONE * 2)):
                with suppress(RuleError):
                    y = domain.simplify(algebra.divide(numerator, denominator))
                    plans = _apply_sum_lemma(goal, base, affine[0], c, CHERNOFF, m=m, d=d, x=x, y=y)
                    counts = [part for part in (numerator, denominator) if part != x]
                    yield from ((0, plan) for plan in _split_off_zero(goal, counts, plans))


def bound_sauer_sums(goal: Goal) -> Iterator[Move]:
    """Bound Phi(d, m) by a polynomial in m."""
    f = goal.fact.term
    for base in f.outer_atoms:
        affine = f.split_linear(base) if base.kind == "sum" and not base.args[1] else None
        if affine and estimate_sign(goal.domain, affine[0]) < 0:
            for m in (a.args[0] for a in base.args[0].outer_atoms if a.kind == "binomial"):
                if base.name not in m.variables and base.args[0] == algebra.binomial(
                    m, make_variable(base.name)
                ):
                    for lemma in SAUER_UPPER_BOUNDS:
                        yield from (
                            (0, p) for p in _apply_lemma(goal, lemma, -affine[0], m=m, d=base.args[2])
                        )


def weaken_kl_conditions(goal: Goal) -> Iterator[Move]:
    """Weaken a condition kl(p, q) <= c to one without logarithms, by a Pinsker-type inequality."""
    domain = goal.domain
    for fact in (fact for fact in domain.facts if fact.is_inequality):
        logs = {a.args[0]: a for a in fact.term.outer_atoms if a.kind == "log"}
        probabilities = [u for u in logs if ONE - u in logs and len(u.parts) == 1]
        for p, q in permutations(probabilities, 2):
            affine, values = fact.term.split_linear(logs[q]), {"p": p, "q": q}
            if not affine:
                continue
            for lemma in KL_LOWER_BOUNDS:
                conditions, claim = lemma.statement.translate(values, domain.variables)
                weight, difference = (
                    domain.simplify(algebra.divide(affine[0], p)),
                    domain.simplify(claim.facts[0].term),
                )
                weakened_term = domain.simplify(fact.term + weight * difference)
                if logs[q] not in weakened_term.atoms and logs[p] not in weakened_term.atoms:
                    undecided_conditions = [c for c in conditions.facts if not estimate_sign(domain, c.term)]
                    if undecided_conditions:
                        yield 0.5, make_plan("split", term=undecided_conditions[0].term, strict=False)
                        continue
                    plan = make_plan("lemma", statement=lemma.statement, values=values, cited="")
                    subgoal = list(plan.apply(goal).iter_open_goals())[-1]
                    weakening_plan = plan_replacement(
                        subgoal, Fact(weakened_term, fact.relation), fact, subgoal.domain.facts[-1]
                    )
                    yield 0, plan.then(weakening_plan.then(plan_subtraction(weight, difference), -2))


def bound_kl_by_polynomials(goal: Goal) -> Iterator[Move]:
    """Replace kl(p, q) by a polynomial lower bound, if that leaves no logarithm of p or q."""
    domain, f = goal.domain, goal.fact.term
    logs = {a.args[0]: a for a in f.outer_atoms if a.kind == "log"}
    for p, q in permutations([u for u in logs if ONE - u in logs and len(u.parts) == 1], 2):
        weight = domain.simplify(algebra.divide((f.split_linear(logs[p]) or [ZERO])[0], p))
        divergence = (
            KL_SERIES_BOUNDS[0].statement.translate({"p": p, "q": q}, domain.variables)[1].facts[0].term
        )
        if domain.simplify(f - weight * divergence).atoms.isdisjoint([logs[p], logs[q]]):
            plans = (
                plan for lemma in KL_SERIES_BOUNDS for plan in _apply_lemma(goal, lemma, weight, p=p, q=q)
            )
            yield from ((0, plan) for plan in islice(plans, 2))


def replace_special_functions(goal: Goal) -> Iterator[Move]:
    """Replace gamma(u) by a variable within Stirling's bounds, and sin(u)^2 by 1 - cos(u)^2."""
    f = goal.fact.term
    for base in sorted(get_free_atoms(f), key=lambda a: (len(a.key), a.key)):
        if base.kind == "gamma" and base.variables:
            yield 0, make_plan("generalise", new=make_unused_name(goal, "g"), term=from_atom(base))
            return
        if base.kind == "sin" and base in f.outer_atoms:
            identity = PYTHAGOREAN_IDENTITY.statement.translate({"x": base.args[0]})[1].facts[0].term
            rest, multiplier = f, ZERO
            while quotient := Term({m: c for m, c in rest.parts.items() if dict(m).get(base, 0) > 1}):
                multiplier += quotient * from_atom(base, -2)
                rest = f - multiplier * identity
            if multiplier:
                plan = make_plan("add", term=multiplier * identity, strict=False)
                plan = plan.then(plan_sum(split_equation_multiple(identity, multiplier), False), -2)
                lemma_plan = make_plan(
                    "lemma", statement=PYTHAGOREAN_IDENTITY.statement, values={"x": base.args[0]}, cited=""
                )
                facts = list(lemma_plan.apply(goal).iter_open_goals())[-1].domain.facts
                indices = [index for index, fact in enumerate(facts) if fact.term in (identity, -identity)]
                yield 0, lemma_plan.then(plan.then(make_plan("drop", indices=indices)))


def _apply_sum_lemma(
    goal: Goal, base: Atom, weight: Term, c: Term, lemma: Lemma, **values: Term
) -> Iterator[Plan]:
    """Apply `lemma` to a sum that is c times the lemma's sum, comparing them term by term if necessary."""
    domain, side = goal.domain, estimate_sign(goal.domain, weight)
    fact = lemma.statement.translate(values, domain.variables)[1].facts[0]
    difference, cleanup = domain.simplify(fact.term), _drop_lemma_facts(domain, fact, "sum")
    lemma_sum = next((a for a in difference.outer_atoms if a.kind == "sum"), None)
    multiplier = weight * c * side
    if lemma_sum is None or estimate_sign(domain, goal.fact.term - multiplier * difference) <= 0:
        return
    index = algebra.make_fresh_name("i", domain.variables | goal.fact.term.variables)
    compare = make_plan("termwise", new=index, body=ZERO, first=ZERO, last=values["d"]).then(cleanup)
    yield make_plan("lemma", statement=lemma.statement, values=values, cited="").then(
        plan_subtraction(multiplier, difference).then(cleanup if lemma_sum is base else compare)
    )


def bound_factorials(goal: Goal) -> Iterator[Move]:
    return ((0.3, plan) for plan in _iter_factorial_plans(goal))


def apply_tangent_bounds(goal: Goal) -> Iterator[Move]:
    return ((0, plan) for plan in _iter_tangent_plans(goal))

"""Rules that rewrite an inequality into an equivalent one with the unknown closer to isolated."""

from collections.abc import Iterator
from math import lcm

import sympy

from pacbounds.symbolic import lemmas
from pacbounds.symbolic.context import Context
from pacbounds.symbolic.expressions import ONE, ZERO, exponentiate, find_nodes
from pacbounds.symbolic.inequality import Inequality
from pacbounds.symbolic.steps import Step, StepBuilder
from pacbounds.symbolic.terms import (
    CONSTANT_MONOMIAL,
    Monomial,
    TermCollector,
    Terms,
    build_monomial,
    build_sum,
    divide_monomials,
    multiply_monomials,
    raise_monomial,
)


def separate_signs(context: Context, terms: Terms) -> tuple[Terms, Terms]:
    """Return the terms that seem negative, negated, and those that seem positive."""
    signs = {m: context.guess_sign(c) * context.guess_sign(build_monomial(m)) for m, c in terms.items()}
    return {m: -c for m, c in terms.items() if signs[m] < 0}, {m: c for m, c in terms.items() if signs[m] > 0}


def build_inequality(context: Context, terms: Terms, is_strict: bool) -> Inequality:
    """Return `terms >= 0` with each term on the side where it is positive."""
    sides = separate_signs(context, terms)
    lesser_side, greater_side = (
        build_sum({m: context.simplify(c) for m, c in side.items()}) for side in sides
    )
    return Inequality(lesser_side, greater_side, is_strict)


def isolate_power(context: Context, goal: Inequality) -> Iterator[Step]:
    """Rewrite `c*u^p + k >= 0`, or a multiple of it, as a bound on `u^p`; or solve such a bound for `u`."""
    for is_expanding in (False, True):
        terms, conditions = context.collect_terms(goal.margin, is_expanding=is_expanding)
        if step := _isolate_power(StepBuilder(context, goal, conditions), terms):
            yield step
            return


def _isolate_power(builder: StepBuilder, terms: Terms) -> Step | None:
    context, goal = builder.context, builder.goal
    if len(terms) == 1:
        terms = {CONSTANT_MONOMIAL: ZERO} | terms
    if len(terms) == 1:
        builder.scale(Inequality(ZERO, terms[CONSTANT_MONOMIAL], goal.is_strict))
        return builder.build("Cancel the unknown", is_equivalence=True)
    if len(terms) != 2:
        return None
    low, high = sorted(terms, key=len)
    if len(ratio := divide_monomials(high, low)) != 1:
        return None
    ((base, power),) = ratio.items()
    if isinstance(base, sympy.exp) or not power.is_Rational or (power < 0 and terms[low] == 0):
        return None
    if power < 0:
        low, high, power = high, low, -power
    divisor = terms[high] * build_monomial(low)
    sign = context.guess_sign(terms[high]) * context.guess_sign(build_monomial(low))
    is_lower_bound = sign > 0
    bound = context.simplify(-terms[low] / terms[high])
    isolated_goal = Inequality(
        *((bound, base**power) if is_lower_bound else (base**power, bound)), goal.is_strict
    )
    if isolated_goal != goal and not _is_isolated(context, goal, base**power):
        builder.scale(isolated_goal, sign * divisor)
        return builder.build("Rearrange", is_equivalence=True)
    return _invert_function(builder, base, power, is_lower_bound)


def _is_isolated(context: Context, goal: Inequality, subject: sympy.Expr) -> bool:
    """Return whether `subject` is alone on its side. The unknown itself still needs its bound simplified."""
    sides = (goal.lesser, goal.greater)
    return subject in sides and subject != context.unknown and sum(map(context.has_unknown, sides)) == 1


def _invert_function(
    builder: StepBuilder, base: sympy.Expr, power: sympy.Rational, is_lower_bound: bool
) -> Step | None:
    context, goal = builder.context, builder.goal
    bound = goal.lesser if is_lower_bound else goal.greater
    if power != 1:
        if is_lower_bound and context.needs_guard(Inequality(ZERO, bound)):
            builder.relax(
                lambda b, node, _: b.use(lemmas.MAX_LOWER_BOUND, a=bound, b=ZERO) if node == bound else None
            )
            return builder.build("A negative lower bound holds trivially")
        root = context.simplify(bound ** (1 / power))
        builder.use(lemmas.create_power_inverse(power, not is_lower_bound), u=base, c=bound, r=root)
        return builder.build(t"Raise both sides to the power {1 / power}", is_equivalence=True)
    if isinstance(base, sympy.log):
        lemma = lemmas.LOG_LOWER_INVERSION if is_lower_bound else lemmas.LOG_UPPER_INVERSION
        builder.use(lemma, u=base.args[0], c=bound, r=context.simplify(exponentiate(bound)))
        return builder.build("Exponentiate both sides", is_equivalence=True)
    return None


def split_product(context: Context, goal: Inequality) -> Iterator[Step]:
    """Reduce the sign of a product to the signs of its factors."""
    terms, conditions = context.collect_terms(goal.margin)
    if len(terms) != 1:
        return
    ((monomial, coefficient),) = terms.items()
    builder = StepBuilder(context, goal, conditions)
    signs = {base: context.guess_sign(base) for base in (coefficient, *monomial)}
    if (
        context.guess_sign(goal.margin) > 0
        and len(monomial) + (monomial.get(next(iter(monomial), ONE)) != 1) > 1
    ):
        for base, sign in signs.items():
            exponent = monomial.get(base, ONE)
            is_strict = goal.is_strict or not (exponent.is_Rational and exponent > 0)
            builder.premises += (
                [] if isinstance(base, sympy.exp) else [Inequality(ZERO, sign * base, is_strict)]
            )
        yield builder.build("Consider the sign of each factor")


def take_logarithms(context: Context, goal: Inequality) -> Iterator[Step]:
    """Take logarithms of two products, one of which has an exponential or a symbolic power."""
    terms, conditions = context.collect_terms(goal.margin)
    negative_terms, positive_terms = separate_signs(context, terms)
    if len(negative_terms) != 1 or len(positive_terms) != 1:
        return
    if not any(
        isinstance(b, sympy.exp) or not e.is_Rational for monomial in terms for b, e in monomial.items()
    ):
        return
    lesser_side, greater_side = build_sum(negative_terms), build_sum(positive_terms)
    collector = TermCollector(context.unknown, context.guess_sign, is_expanding=False)
    logarithms = collector.collect_logarithm(greater_side), collector.collect_logarithm(lesser_side)
    difference = {
        m: logarithms[0].get(m, ZERO) - logarithms[1].get(m, ZERO) for m in logarithms[0] | logarithms[1]
    }
    premise = build_inequality(context, {m: c for m, c in difference.items() if c != 0}, goal.is_strict)
    builder = StepBuilder(context, goal, [*conditions, *collector.conditions])
    builder.scale(
        builder.use(
            lemmas.TAKE_LOGARITHMS, a=lesser_side, b=greater_side, u=premise.lesser, v=premise.greater
        )
    )
    yield builder.build("Take logarithms", is_equivalence=True)


def join_logarithms(context: Context, goal: Inequality) -> Iterator[Step]:
    """Write a combination of logarithms with commensurable coefficients as one logarithm."""
    terms, conditions = context.collect_terms(goal.margin)
    logarithms = {build_monomial(monomial): c for monomial, c in terms.items() if monomial}
    if len(logarithms) < 2 or not all(isinstance(node, sympy.log) for node in logarithms):
        return
    unit = next(iter(logarithms.values()))
    if all((coefficient / unit).is_Rational for coefficient in logarithms.values()):
        joined_logarithm = sympy.log(
            sympy.Mul(*(node.args[0] ** (c / unit) for node, c in logarithms.items()))
        )
        builder = StepBuilder(context, goal, conditions)
        builder.scale(
            Inequality(-terms.get(CONSTANT_MONOMIAL, ZERO), unit * joined_logarithm, goal.is_strict)
        )
        yield builder.build("Combine the logarithms", is_equivalence=True)


def raise_products(context: Context, goal: Inequality) -> Iterator[Step]:
    """Raise two products to the power that removes a radical, or the power of a logarithm."""
    terms, conditions = context.collect_terms(goal.margin)
    negative_terms, positive_terms = separate_signs(context, terms)
    if len(negative_terms) != 1 or len(positive_terms) != 1:
        return
    ratio = divide_monomials(*terms)
    exponents = {abs(e) for base, e in ratio.items() if base != context.unknown}
    if not exponents or not all(exponent.is_Rational for exponent in ratio.values()):
        return
    power = 1 / min(exponents) if len(exponents) == 1 else sympy.Integer(lcm(*(e.q for e in exponents)))
    if power == 1:
        return
    builder = StepBuilder(context, goal, conditions)
    raised_sides = []
    for ((monomial, coefficient),) in (negative_terms.items(), positive_terms.items()):
        builder.side_conditions += [Inequality(ZERO, base) for base in (coefficient, *monomial)]
        raised_sides.append(
            context.simplify(coefficient**power) * build_monomial(raise_monomial(monomial, power))
        )
    lemma = lemmas.create_power_comparison(power)
    builder.scale(
        builder.use(
            lemma,
            a=build_sum(negative_terms),
            b=build_sum(positive_terms),
            u=raised_sides[0],
            v=raised_sides[1],
        )
    )
    yield builder.build(t"Raise both sides to the power {power}", is_equivalence=True)


def square_radical(context: Context, goal: Inequality) -> Iterator[Step]:
    """Isolate the square root of an algebraic sum, and square both sides."""
    terms, conditions = context.collect_terms(goal.margin)
    radicands = [b for m in terms for b, e in m.items() if b.is_Add and e.is_Rational and e.q == 2]
    if not radicands or len(terms) < 3 or find_nodes(goal.margin, (sympy.log, sympy.exp), context.unknown):
        return
    radical = build_sum({m: c for m, c in terms.items() if not m.get(radicands[0], ONE).is_Integer})
    rest = build_sum({m: c for m, c in terms.items() if m.get(radicands[0], ONE).is_Integer})
    lesser_side, greater_side = (-rest, radical) if context.guess_sign(radical) > 0 else (-radical, rest)
    builder = StepBuilder(context, goal, conditions)
    squared_terms, expansion_conditions = context.collect_terms(
        greater_side**2 - lesser_side**2, is_expanding=True
    )
    builder.side_conditions += expansion_conditions
    premise = build_inequality(context, squared_terms, goal.is_strict)
    lemma = lemmas.create_power_comparison(sympy.Integer(2))
    builder.scale(builder.use(lemma, a=lesser_side, b=greater_side, u=premise.lesser, v=premise.greater))
    yield builder.build("Isolate the square root, and square both sides", is_equivalence=True)


def clear_denominators(context: Context, goal: Inequality) -> Iterator[Step]:
    """Multiply by the sums and logarithms that divide a term."""
    terms, conditions = context.collect_terms(goal.margin)
    divisors: dict[sympy.Expr, sympy.Expr] = {}
    for monomial in terms:
        for base, exponent in monomial.items():
            if exponent.is_Rational and exponent < 0 and not isinstance(base, sympy.exp):
                divisors[base] = max(divisors.get(base, ZERO), -exponent)
    nested_divisors = [
        node
        for monomial in terms
        for base in monomial
        if base.is_Add
        for node in _list_divisors(context, base)
    ]
    if nested_divisors and (combined_margin := sympy.together(goal.margin)) != goal.margin:
        builder = StepBuilder(context, goal)
        builder.scale(Inequality(ZERO, combined_margin, goal.is_strict))
        yield builder.build("Use a common denominator", is_equivalence=True)
    elif set(divisors) - {context.unknown}:
        multiplier: Monomial = frozendict(divisors)
        sign = context.guess_sign(build_monomial(multiplier))
        cleared_terms = {multiply_monomials(monomial, multiplier): sign * c for monomial, c in terms.items()}
        builder = StepBuilder(context, goal, conditions)
        builder.scale(
            build_inequality(context, cleared_terms, goal.is_strict), sign / build_monomial(multiplier)
        )
        yield builder.build(t"Multiply by {sign * build_monomial(multiplier)}", is_equivalence=True)


def _list_divisors(context: Context, total: sympy.Expr) -> list[sympy.Expr]:
    factors = (factor for term in total.args for factor in sympy.Mul.make_args(term))
    return [
        f
        for f in factors
        if f.is_Pow and f.exp.is_Integer and f.exp < 0 and context.has_unknown(f.base) and f.base.is_Add
    ]


def split_extremum(context: Context, goal: Inequality, node: sympy.Expr) -> Step:
    """Reduce a goal with the max or min `node` to the goals with each argument in its place."""
    builder = StepBuilder(context, goal)
    lemma, values, premises = lemmas.create_extremum_cases(goal, node, context.assumptions.integers)
    builder.add_application(lemma, values, premises)
    return builder.build(t"{node} equals one of its arguments", is_equivalence=True)

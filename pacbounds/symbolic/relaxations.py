"""Rules that replace an inequality by a stronger and simpler one."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import sympy

from pacbounds.formula.functions import Bin, Phi, kl
from pacbounds.rendering.document import Math, Prose
from pacbounds.symbolic import lemmas
from pacbounds.symbolic.context import Context
from pacbounds.symbolic.enclosures import evaluate_at
from pacbounds.symbolic.equivalences import build_inequality, separate_signs
from pacbounds.symbolic.expressions import (
    HALF,
    ONE,
    ZERO,
    find_nodes,
    split_linear,
)
from pacbounds.symbolic.inequality import Inequality
from pacbounds.symbolic.lemmas import LibraryLemma
from pacbounds.symbolic.steps import Replacer, Rule, Step, StepBuilder
from pacbounds.symbolic.terms import build_monomial, build_sum

SPECIAL_FUNCTIONS = (Phi, Bin, kl, sympy.binomial, sympy.factorial, sympy.floor, sympy.ceiling)

type _Bound = tuple[LibraryLemma, dict[str, sympy.Expr]]


def _relax_goal(context: Context, goal: Inequality, replace: Replacer, reason: Prose) -> Iterator[Step]:
    builder = StepBuilder(context, goal)
    if builder.relax(replace):
        yield builder.build(reason)


def _apply_lemma(
    context: Context,
    goal: Inequality,
    lemma: LibraryLemma,
    match: Callable[[sympy.Expr], dict[str, sympy.Expr] | None],
    is_upper: bool,
) -> Iterator[Step]:
    """Bound each subexpression that `match` gives values for, where that makes the goal stronger."""

    def replace(builder: StepBuilder, node: sympy.Expr, needs_upper: bool) -> Inequality | None:
        values = match(node) if needs_upper == is_upper else None
        return None if values is None else builder.use(lemma, **values)

    return _relax_goal(context, goal, replace, t"Use {Math(lemma.claim)}")


def _apply_to_node(
    context: Context, goal: Inequality, node: sympy.Expr, bound: _Bound, is_upper: bool
) -> Iterator[Step]:
    return _apply_lemma(context, goal, bound[0], lambda other: bound[1] if other == node else None, is_upper)


def bound_special_function(context: Context, goal: Inequality, node: sympy.Expr) -> Iterator[Step]:
    """Replace a binomial tail, a count, a divergence or a rounding by each of its elementary bounds."""
    for is_upper in (True, False):
        for bound in _list_special_bounds(context, node, is_upper):
            yield from _apply_to_node(context, goal, node, bound, is_upper)


def _list_special_bounds(context: Context, node: sympy.Expr, is_upper: bool) -> list[_Bound]:
    def bind(names: str, *options: LibraryLemma) -> list[_Bound]:
        return [(lemma, dict(zip(names, node.args, strict=True))) for lemma in options]

    match node:
        case Phi() if is_upper:
            return bind("dm", lemmas.SAUER)
        case sympy.binomial() if is_upper:
            return bind("md", lemmas.BINOMIAL_BELOW_POWER)
        case Bin():
            return bind("kmp", *((lemmas.CHERNOFF, lemmas.HOEFFDING) if is_upper else (lemmas.UPPER_TAIL,)))
        case kl() if is_upper:
            return bind("pq", lemmas.KL_UPPER_BOUND)
        case kl():
            is_above = context.guess_sign(node.args[1] - node.args[0]) > 0
            return bind("pq", lemmas.KL_ABOVE_UPPER if is_above else lemmas.KL_ABOVE_LOWER, lemmas.PINSKER)
        case sympy.factorial():
            return bind("n", lemmas.FACTORIAL_UPPER_BOUND if is_upper else lemmas.FACTORIAL_LOWER_BOUND)
        case sympy.floor():
            return bind("x", lemmas.FLOOR_UPPER_BOUND if is_upper else lemmas.FLOOR_LOWER_BOUND)
        case sympy.ceiling():
            return bind("x", lemmas.CEILING_UPPER_BOUND if is_upper else lemmas.CEILING_LOWER_BOUND)
    return []


def select_extremum_argument(context: Context, goal: Inequality, node: sympy.Expr) -> Iterator[Step]:
    """Replace a max or min by each argument, if that makes the goal stronger."""
    is_minimum = isinstance(node, sympy.Min)
    for a, b in (node.args, node.args[::-1]):
        bound = (lemmas.MIN_UPPER_BOUND if is_minimum else lemmas.MAX_LOWER_BOUND, {"a": a, "b": b})
        for step in _apply_to_node(context, goal, node, bound, is_minimum):
            if not step.premises[0].margin.has(node):
                yield step


def _is_small_at_end(context: Context, expression: sympy.Expr) -> bool:
    values = [evaluate_at(expression, point) for point in context.end_points]
    return 2 * sum(bool(abs(value) < 1) for value in values) > len(values)


def _bound_nested_logarithms(context: Context, goal: Inequality) -> Iterator[Step]:
    def match(node: sympy.Expr) -> dict[str, sympy.Expr] | None:
        is_nested = isinstance(node, sympy.log) and find_nodes(node.args[0], sympy.log, context.unknown)
        if not (is_nested and _is_polylogarithmic(context, node.args[0])):
            return None
        scale = node.args[0].as_independent(context.unknown, as_Add=False)[0]
        return {"x": node.args[0], "a": context.guess_sign(scale) / scale}

    return _apply_lemma(context, goal, lemmas.LOG_TANGENT, match, True)


def unify_logarithms(context: Context, goal: Inequality) -> Iterator[Step]:
    """In a product of different logarithms, bound each by the one with the largest argument."""
    products = find_nodes(goal.margin, sympy.Mul, context.unknown)
    factors = [[f.as_base_exp()[0] for f in node.args if context.has_unknown(f)] for node in products]
    groups = [[factor for factor in group if isinstance(factor, sympy.log)] for group in factors]
    logarithms = list(dict.fromkeys(node for group in groups if len(group) > 1 for node in group))
    for target in logarithms:
        if all(context.assumptions.implies(Inequality(n.args[0], target.args[0])) for n in logarithms):

            def match(node: sympy.Expr, target: sympy.Expr = target) -> dict[str, sympy.Expr] | None:
                return (
                    {"a": node.args[0], "b": target.args[0]}
                    if node in logarithms and node != target
                    else None
                )

            yield from _apply_lemma(context, goal, lemmas.LOG_MONOTONICITY, match, True)
            return


def _is_polylogarithmic(context: Context, node: sympy.Expr) -> bool:
    if isinstance(node, sympy.log) or not context.has_unknown(node):
        return True
    return bool(node.args) and all(_is_polylogarithmic(context, argument) for argument in node.args)


def _bound_logarithms_by_powers(context: Context, goal: Inequality) -> Iterator[Step]:
    """Use `ln(x) <= x^q/q` with the largest q that leaves the goal true at the end of the range."""
    if not find_nodes(goal.margin, sympy.log, context.unknown):
        return
    for power in (HALF**count for count in range(1, 7)):

        def match(node: sympy.Expr, power: sympy.Expr = power) -> dict[str, sympy.Expr] | None:
            is_growing = (
                isinstance(node, sympy.log)
                and context.has_unknown(node)
                and not _is_small_at_end(context, node)
            )
            return {"x": node.args[0], "q": power} if is_growing else None

        for step in _apply_lemma(context, goal, lemmas.LOG_BELOW_POWER, match, True):
            if not context.fails_at_end(step.premises[0]):
                yield step
                return


def _linearize_logarithms(context: Context, goal: Inequality) -> Iterator[Step]:
    """Bound `ln(1 + w)` by rational functions of w."""
    for node in find_nodes(goal.margin, sympy.log, context.unknown):
        argument = node.args[0]
        if argument == context.unknown and context.direction > 0:
            for start in [start for start in context.range_starts if start != 0][:1]:
                yield from _apply_to_node(
                    context, goal, node, (lemmas.LOG_ABOVE_START, {"x": argument, "t": start}), False
                )
        if not (argument.is_Add or _is_small_at_end(context, node)):
            continue
        excess = context.simplify(argument - 1)
        yield from _apply_to_node(context, goal, node, (lemmas.LOG_BELOW_LINE, {"x": argument}), True)
        bounds: list[_Bound] = [(lemmas.LOG_ABOVE_HYPERBOLA, {"x": argument})]
        if context.guess_sign(excess) > 0:
            bounds += [
                (lemma, {"w": excess}) for lemma in (lemmas.LOG_ABOVE_BERNSTEIN, lemmas.LOG_ABOVE_PADE)
            ]
        else:
            bounds.append((lemmas.LOG_ABOVE_CHERNOFF, {"w": -excess}))
        for bound in bounds:
            yield from _apply_to_node(context, goal, node, bound, False)


def linearize_constant_logarithms(context: Context, goal: Inequality) -> Iterator[Step]:
    """Use `ln(1 - p) <= -p` in a coefficient, which shortens the result."""

    def match(node: sympy.Expr) -> dict[str, sympy.Expr] | None:
        if not isinstance(node, sympy.log) or context.has_unknown(node):
            return None
        argument = node.args[0]
        return (
            {"x": argument}
            if argument.is_Add and ONE in argument.args and context.guess_sign(node) < 0
            else None
        )

    return _apply_lemma(context, goal, lemmas.LOG_BELOW_LINE, match, True)


def _linearize_exponentials(context: Context, goal: Inequality) -> Iterator[Step]:
    for node in find_nodes(goal.margin, sympy.exp, context.unknown):
        exponent = node.args[0]
        is_positive = context.guess_sign(exponent) > 0
        upper = [lemmas.EXP_BELOW_HYPERBOLA]
        if _is_small_at_end(context, exponent):
            upper += [lemmas.EXP_BELOW_QUADRATIC, *([lemmas.EXP_BELOW_CHORD] if is_positive else [])]
        elif is_positive:
            upper = []
        lower = [lemmas.EXP_ABOVE_LINE, *([lemmas.EXP_ABOVE_QUADRATIC] if is_positive else [])]
        for is_upper, options in ((True, upper), (False, lower)):
            for lemma in options:
                yield from _apply_to_node(context, goal, node, (lemma, {"w": exponent}), is_upper)
        line = split_linear(exponent, context.unknown)
        if line and is_positive and line[1] == 0 and _is_small_at_end(context, exponent):
            yield from _bound_outer_unknown(context, goal, node, line[0])


def _bound_outer_unknown(
    context: Context, goal: Inequality, node: sympy.Expr, rate: sympy.Expr
) -> Iterator[Step]:
    """Bound the unknown outside of `node`, which is `exp(rate*unknown)`, by a function of `node`."""

    def replace(builder: StepBuilder, other: sympy.Expr, is_upper: bool) -> Inequality | None:
        if other == node:
            return builder.use(lemmas.REFLEXIVE, a=node)
        is_replaced = other == context.unknown and is_upper
        return builder.use(lemmas.LINE_BELOW_EXP, x=other, k=rate) if is_replaced else None

    for step in _relax_goal(context, goal, replace, "Use `x <= exp(x) - 1`"):
        if step.premises[0] != goal:
            yield step


def _unify_shifts(context: Context, goal: Inequality) -> Iterator[Step]:
    """Where the unknown occurs as `x + a` and as `x + b`, bound one by the other."""
    shifts: dict[sympy.Expr, tuple[sympy.Expr, sympy.Expr]] = {context.unknown: (ONE, ZERO)}
    for parent in find_nodes(goal.margin, (sympy.Pow, sympy.log, sympy.Mul), context.unknown):
        for node in parent.args:
            if (
                node.is_Add
                and (line := split_linear(node, context.unknown))
                and context.guess_sign(line[0]) > 0
            ):
                shifts[node] = (line[0], line[1] / line[0])
    offsets = list(dict.fromkeys(offset for _, offset in shifts.values()))
    for offset in offsets if len(offsets) > 1 else ():
        target = context.unknown + offset

        def replace(
            builder: StepBuilder,
            node: sympy.Expr,
            is_upper: bool,
            target: sympy.Expr = target,
            offset: sympy.Expr = offset,
        ) -> Inequality | None:
            if node not in shifts:
                return None
            slope, own_offset = shifts[node]
            if own_offset == offset or (context.guess_sign(offset - own_offset) > 0) != is_upper:
                return builder.use(lemmas.REFLEXIVE, a=node)
            return builder.require(Inequality(*(node, slope * target)[:: 1 if is_upper else -1]))

        for step in _relax_goal(context, goal, replace, t"Bound each shift of {context.unknown} by {target}"):
            if step.premises[0] != goal:
                yield step


def _bound_power(
    builder: StepBuilder, exponent: sympy.Expr, target: sympy.Expr, is_upper: bool, is_large: bool
) -> Inequality | None:
    """Bound `x^exponent` by `x^target`, for x at least 1 if `is_large`, and otherwise at most 1."""
    is_raised = builder.context.guess_sign(target - exponent) > 0
    if target == exponent or (is_raised == is_large) != is_upper:
        return None
    low, high = (exponent, target) if is_raised else (target, exponent)
    lemma = lemmas.EXPONENT_MONOTONICITY if is_large else lemmas.EXPONENT_ANTITONE
    return builder.use(lemma, x=builder.context.unknown, a=low, b=high)


def _get_power_terms(context: Context, total: sympy.Expr) -> dict[sympy.Expr, sympy.Expr] | None:
    """Return the coefficient of each power of the unknown, if `total` is a sum of such powers."""
    terms, _ = context.collect_terms(total, is_expanding=True)
    if len(terms) < 2 or any(set(monomial) - {context.unknown} for monomial in terms):
        return None
    return {monomial.get(context.unknown, ZERO): coefficient for monomial, coefficient in terms.items()}


def _merge_powers(
    builder: StepBuilder,
    powers: dict[sympy.Expr, sympy.Expr],
    targets: dict[sympy.Expr, sympy.Expr],
    is_upper: bool,
    is_large: bool,
) -> Inequality | None:
    """Bound a sum of powers, moving each power to its target, or dropping it where that is the valid way."""
    context, total, is_changed = builder.context, Inequality(ZERO, ZERO), False
    for exponent, coefficient in powers.items():
        term, is_positive = coefficient * context.unknown**exponent, context.guess_sign(coefficient) > 0
        link = Inequality(term, term)
        if exponent in targets:
            is_changed = True
            if power_bound := _bound_power(
                builder, exponent, targets[exponent], is_upper == is_positive, is_large
            ):
                lemma = lemmas.MULTIPLE_MONOTONICITY if is_positive else lemmas.NEGATIVE_MULTIPLE
                link = builder.use(lemma, k=coefficient, a=power_bound.lesser, b=power_bound.greater)
            elif is_upper != is_positive:
                link = builder.require(Inequality(*(term, ZERO)[:: 1 if is_upper else -1]))
            else:
                return None
        total = builder.use(
            lemmas.SUM_MONOTONICITY, a=total.lesser, b=total.greater, c=link.lesser, d=link.greater
        )
    return total if is_changed else None


def _find_dominant_exponent(context: Context, powers: dict[sympy.Expr, sympy.Expr]) -> sympy.Expr:
    return next(
        (
            e
            for e in powers
            if all(
                context.guess_sign((e - other_exponent) * context.direction) > 0 for other_exponent in powers
            )
        ),
        next(iter(powers)),
    )


def _keep_dominant_powers(context: Context, goal: Inequality) -> Iterator[Step]:
    """Bound each inner sum of powers of the unknown by a multiple of its dominant power."""
    parents = find_nodes(goal.margin, (sympy.Pow, sympy.log, sympy.Mul), context.unknown)
    sums = {node for parent in parents for node in parent.args if node.is_Add}

    def replace(builder: StepBuilder, node: sympy.Expr, is_upper: bool) -> Inequality | None:
        if node not in sums or not (powers := _get_power_terms(context, node)):
            return None
        dominant_exponent = _find_dominant_exponent(context, powers)
        targets = {exponent: dominant_exponent for exponent in powers if exponent != dominant_exponent}
        merged_bound = _merge_powers(builder, powers, targets, is_upper, context.direction > 0)
        if not merged_bound:
            return None
        coefficients = _get_coefficient_sum(
            context, merged_bound.greater if is_upper else merged_bound.lesser, dominant_exponent
        )
        sides = (node, coefficients) if is_upper else (coefficients, node)
        return builder.use(
            lemmas.RESTATE, a=merged_bound.lesser, b=merged_bound.greater, c=sides[0], d=sides[1]
        )

    return _relax_goal(
        context, goal, replace, t"Bound each sum of powers of {context.unknown} by its dominant power"
    )


def _get_coefficient_sum(context: Context, total: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    terms, _ = context.collect_terms(total, is_expanding=True)
    return sympy.Add(*terms.values()) * context.unknown**exponent


def _merge_adjacent_powers(context: Context, goal: Inequality) -> Iterator[Step]:
    """In a sum of three or more powers of the unknown, bound one by a neighbour."""
    powers = _get_power_terms(context, goal.margin)
    if not powers or len(powers) < 3 or not all(exponent.is_Rational for exponent in powers):
        return
    values = context.assumptions.ranges[context.unknown]
    is_large = bool(values.low >= 1) or (context.direction > 0 and not values.high <= 1)
    exponents = sorted(powers)
    for pair in pairwise(exponents):
        for exponent, target in (pair, pair[::-1]):
            is_harder = (target > exponent) == is_large
            if is_harder == (context.guess_sign(powers[exponent]) < 0):
                builder = StepBuilder(context, goal, context.collect_terms(goal.margin, is_expanding=True)[1])
                if merged_bound := _merge_powers(builder, powers, {exponent: target}, False, is_large):
                    terms, _ = context.collect_terms(merged_bound.lesser, is_expanding=True)
                    premise = build_inequality(context, terms, goal.is_strict)
                    builder.use(
                        lemmas.RESTATE,
                        a=merged_bound.lesser,
                        b=merged_bound.greater,
                        c=premise.margin,
                        d=goal.margin,
                    )
                    builder.scale(premise)
                    yield builder.build(t"Bound {context.unknown**exponent} by {context.unknown**target}")


def _split_sum(context: Context, goal: Inequality) -> Iterator[Step]:
    """Split the bound equally among the terms of a sum, as a union bound splits delta."""
    terms, conditions = context.collect_terms(goal.margin)
    if len(terms) < 3:
        terms, conditions = context.collect_terms(goal.margin, is_expanding=True)
    negative_terms, positive_terms = separate_signs(context, terms)
    if not 2 <= len(negative_terms) <= 6 or not positive_terms:
        return
    summands = {f"a{index}": c * build_monomial(m) for index, (m, c) in enumerate(negative_terms.items())}
    builder = StepBuilder(context, goal, conditions)
    builder.scale(
        builder.use(lemmas.create_equal_split(len(summands)), c=build_sum(positive_terms), **summands)
    )
    yield builder.build(t"Split the bound equally among the {len(summands)} terms")
    radical_count = sum(any(e.is_Rational and e.q == 2 for e in m.values()) for m in negative_terms)
    if radical_count and len(negative_terms) <= 3 and len(positive_terms) == 1:
        squares = len(summands) * sympy.Add(*(summand**2 for summand in summands.values()))
        builder = StepBuilder(context, goal, conditions)
        lemma = lemmas.create_cauchy_schwarz(len(summands))
        builder.scale(builder.use(lemma, c=build_sum(positive_terms), s=squares, **summands))
        yield builder.build("Square both sides, by the Cauchy-Schwarz inequality")


def _drop_terms(context: Context, goal: Inequality) -> Iterator[Step]:
    """Drop one nonnegative term of the greater side."""
    for is_expanding in (False, True):
        terms, conditions = context.collect_terms(goal.margin, is_expanding=is_expanding)
        _, positive_terms = separate_signs(context, terms)
        for monomial, coefficient in positive_terms.items() if len(positive_terms) > 1 else ():
            term = coefficient * build_monomial(monomial)
            builder = StepBuilder(context, goal, [*conditions, Inequality(ZERO, term)])
            builder.scale(
                build_inequality(context, {m: c for m, c in terms.items() if m != monomial}, goal.is_strict)
            )
            yield builder.build(t"Drop the nonnegative term {term}")
        if len(positive_terms) > 1:
            return


def _split_roots(context: Context, goal: Inequality) -> Iterator[Step]:
    def match(node: sympy.Expr) -> dict[str, sympy.Expr] | None:
        if not (node.is_Pow and node.exp == HALF and node.base.is_Add and context.has_unknown(node)):
            return None
        first_term = next(term for term in node.base.args if context.has_unknown(term))
        parts = {"a": first_term, "b": node.base - first_term}
        return parts if all(context.guess_sign(part) > 0 for part in parts.values()) else None

    return _apply_lemma(context, goal, lemmas.ROOT_SUBADDITIVE, match, True)


def replace_inner_unknown(
    nodes: list[sympy.Expr], bound: Inequality, establish: Callable[[StepBuilder, Inequality], Inequality]
) -> Replacer:
    """Return a replacer that applies `bound` to the unknown inside `nodes`, wherever its direction allows."""

    def replace_unknown(builder: StepBuilder, node: sympy.Expr, is_upper: bool) -> Inequality | None:
        is_applicable = node == builder.context.unknown == (bound.lesser if is_upper else bound.greater)
        return establish(builder, bound) if is_applicable else None

    def replace(builder: StepBuilder, node: sympy.Expr, is_upper: bool) -> Inequality | None:
        return builder.bound(node, is_upper, replace_unknown) if node in nodes else None

    return replace


def _substitute_range_start(context: Context, goal: Inequality) -> Iterator[Step]:
    """Replace the unknown by the start of its range in one subexpression that only helps as it moves on."""
    starts = [start for start in context.range_starts if start != 0][:1] or [ONE]
    nodes = find_nodes(goal.margin, (sympy.Pow, sympy.log, sympy.exp), context.unknown)
    for node in nodes if len(nodes) <= 8 else ():
        threshold = context.build_threshold(starts[0])
        replace = replace_inner_unknown([node], threshold, StepBuilder.require)
        reason = t"Use {threshold.to_relation(context.unknown)} in {node}"
        for step in _relax_goal(context, goal, replace, reason):
            if context.has_unknown(step.premises[0].margin) and not step.premises[0].margin.has(
                sympy.zoo, sympy.nan
            ):
                yield step


BASIC_RELAXATIONS = (_keep_dominant_powers, _unify_shifts)
RELAXATIONS: tuple[Rule, ...] = (
    _bound_nested_logarithms,
    _unify_shifts,
    _keep_dominant_powers,
    _split_sum,
    _bound_logarithms_by_powers,
    _linearize_logarithms,
    _linearize_exponentials,
    _merge_adjacent_powers,
    _drop_terms,
    _substitute_range_start,
    _split_roots,
)

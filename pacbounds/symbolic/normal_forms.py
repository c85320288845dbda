"""Rules that solve the standard shapes: quadratics, sums of powers, and a logarithm plus a linear term."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import sympy

from pacbounds.symbolic import lemmas
from pacbounds.symbolic.context import Context, Style
from pacbounds.symbolic.enclosures import evaluate_at, to_fmpq
from pacbounds.symbolic.equivalences import separate_signs
from pacbounds.symbolic.expressions import (
    ONE,
    ZERO,
    expand_products,
    exponentiate,
    get_symbols,
    get_variables,
    is_masked_integer,
    unmask_integers,
)
from pacbounds.symbolic.inequality import Inequality, require_positive
from pacbounds.symbolic.simplification import combine_logarithms, factor_formula
from pacbounds.symbolic.steps import Step, StepBuilder
from pacbounds.symbolic.terms import (
    CONSTANT_MONOMIAL,
    Monomial,
    Terms,
    build_monomial,
    build_power,
    divide_monomials,
)


def _match_powers(
    terms: Terms, reference: Monomial
) -> tuple[sympy.Expr, dict[sympy.Expr, sympy.Expr]] | None:
    """Write `terms / reference` as powers of one expression. Return it, and the coefficient of each power."""
    ratios = {divide_monomials(monomial, reference): c for monomial, c in terms.items()}
    bases = {base for ratio in ratios for base in ratio}
    if len(bases) != 1:
        return None
    (base,) = bases
    unit = next(ratio[base] for ratio in ratios if ratio)
    powers = {expand_products(ratio.get(base, ZERO) / unit): c for ratio, c in ratios.items()}
    return (build_power(base, unit), powers) if all(power.is_Rational for power in powers) else None


def _raise_positive_base(variable: sympy.Expr, power: sympy.Expr) -> sympy.Expr:
    base, exponent = variable.as_base_exp()
    return base ** (exponent * power)


def solve_quadratic(context: Context, goal: Inequality) -> Iterator[Step]:
    """Solve a quadratic in a power of the unknown, or in one function of it."""
    for is_expanding in (False, True):
        terms, conditions = context.collect_terms(goal.margin, is_expanding=is_expanding)
        for reference in terms if len(terms) == 3 else ():
            if not (match := _match_powers(terms, reference)):
                break
            step = reduce(sympy.gcd, match[1]) * (1 if max(match[1]) > 0 else -1)
            variable = _raise_positive_base(match[0], step)
            powers = {power / step: coefficient for power, coefficient in match[1].items()}
            exponent = variable.as_base_exp()[1]
            if set(powers) == {0, 1, 2} and context.guess_sign(exponent) > 0:
                builder = StepBuilder(context, goal, conditions)
                sign = context.guess_sign(build_monomial(reference))
                claim = _apply_quadratic_formula(
                    builder, variable, *(sign * powers[ONE * n] for n in (2, 1, 0))
                )
                builder.scale(claim, sign * build_monomial(reference))
                yield builder.build(t"Solve the quadratic in {variable}", is_equivalence=True)
                return


def _apply_quadratic_formula(builder: StepBuilder, v: sympy.Expr, *coefficients: sympy.Expr) -> Inequality:
    context = builder.context
    is_convex = context.guess_sign(coefficients[0]) > 0
    signs = (1, -1, -1) if is_convex else (-1, 1, 1)
    a, b, c = (context.simplify(sign * value) for sign, value in zip(signs, coefficients, strict=True))
    discriminant = context.simplify(b**2 + 4 * a * c)
    if not context.assumptions.is_nonnegative(discriminant):
        factored_discriminant = factor_formula(discriminant)
        discriminant = (
            factored_discriminant
            if context.assumptions.is_nonnegative(factored_discriminant)
            else discriminant
        )
    if is_convex and context.needs_guard(Inequality(ZERO, discriminant)):
        discriminant = builder.use(lemmas.MAX_LOWER_BOUND, a=discriminant, b=ZERO).greater
    builder.require(Inequality(ZERO, discriminant))
    s = context.simplify(sympy.sqrt(discriminant))
    larger_root, smaller_root = (context.simplify((b + sign * s) / (2 * a)) for sign in (1, -1))
    if is_convex and context.estimate_trend(v) > 0:
        return builder.use(lemmas.ABOVE_LARGER_ROOT, a=a, b=b, c=c, s=s, v=v, r=larger_root)
    if is_convex:
        return builder.use(lemmas.BELOW_SMALLER_ROOT, a=a, b=b, c=c, s=s, v=v, r=smaller_root)
    if context.guess_sign(c) > 0 and context.is_available(require_positive(v)):
        return builder.use(lemmas.BELOW_POSITIVE_ROOT, a=a, b=b, c=c, v=v, r=larger_root)
    return builder.use(lemmas.BETWEEN_ROOTS, a=a, b=b, c=c, v=v, q=smaller_root, r=larger_root)


def bound_by_root_sum(context: Context, goal: Inequality) -> Iterator[Step]:
    """Bound the root of one dominant power against several others by the sum of the two-term roots."""
    for is_expanding in (False, True):
        terms, conditions = context.collect_terms(goal.margin, is_expanding=is_expanding)
        negative_terms, positive_terms = separate_signs(context, terms)
        if len(positive_terms) != 1 or len(negative_terms) < 2:
            continue
        ((dominant_monomial, scale),) = positive_terms.items()
        if not (match := _match_powers(negative_terms, dominant_monomial)) or min(match[1]) < 0:
            continue
        unit = min(match[1])
        v = _raise_positive_base(match[0], -unit)
        if context.estimate_trend(v) < 0:
            continue
        powers = sorted(match[1])
        roots = [context.simplify((match[1][power] / scale) ** (unit / power)) for power in powers]
        builder = StepBuilder(context, goal, conditions)
        builder.side_conditions += [Inequality(ZERO, coefficient) for coefficient in negative_terms.values()]
        claim = builder.use(
            lemmas.create_root_sum(tuple(power / unit for power in powers)),
            v=v,
            r=context.simplify(sympy.Add(*roots)),
            **{f"r{index}": root for index, root in enumerate(roots)},
        )
        builder.scale(claim, scale * build_monomial(dominant_monomial))
        yield builder.build(t"Each term divided by the dominant one is at most its own root divided by {v}")
        return


class _LogLinear(NamedTuple):
    """`scale*(log_weight*ln(u) + slope*u + constant)`."""

    u: sympy.Expr
    log_weight: sympy.Expr
    slope: sympy.Expr
    constant: sympy.Expr
    scale: sympy.Expr


def _match_log_linear(context: Context, terms: Terms) -> _LogLinear | None:
    bases = {base for monomial in terms for base in monomial}
    for function in sorted(
        (b for b in bases if isinstance(b, sympy.log | sympy.exp)), key=sympy.default_sort_key
    ):
        function_monomials = [monomial for monomial in terms if function in monomial]
        if isinstance(function, sympy.exp):
            # With u = exp(c*s), the term in s is the logarithm.
            logarithm, _ = context.collect_terms(function.args[0], is_expanding=True)
            candidates = [(m, next(iter(logarithm))) for m in terms if len(logarithm) == 1]
        else:
            candidates = [
                (m, frozendict({function: ONE})) for m in function_monomials if len(function_monomials) == 1
            ]
        for candidate_monomial, logarithm_monomial in candidates:
            common_factor = divide_monomials(candidate_monomial, logarithm_monomial)
            ratios = {
                divide_monomials(m, common_factor): c for m, c in terms.items() if m != candidate_monomial
            }
            constant = ratios.pop(CONSTANT_MONOMIAL, ZERO)
            if len(ratios) == 1 and (form := _match_variable(context, function, *next(iter(ratios.items())))):
                u, exponent, slope, offset = form
                return _LogLinear(
                    u,
                    terms[candidate_monomial] / exponent,
                    slope,
                    constant + offset,
                    build_monomial(common_factor),
                )
    return None


def _match_variable(
    context: Context, function: sympy.Expr, monomial: Monomial, coefficient: sympy.Expr
) -> tuple[sympy.Expr, sympy.Expr, sympy.Expr, sympy.Expr] | None:
    """Write the linear term as `slope*u + offset`, where `ln(u)` is `exponent` times the logarithmic term."""
    base = function if isinstance(function, sympy.exp) else function.args[0]
    if set(monomial) == {base}:
        return build_monomial(monomial), monomial[base], coefficient, ZERO
    base_terms, _ = context.collect_terms(base, is_expanding=True)
    if isinstance(function, sympy.log) and set(base_terms) == {monomial, CONSTANT_MONOMIAL}:
        slope = coefficient / base_terms[monomial]
        return base, ONE, slope, -slope * base_terms[CONSTANT_MONOMIAL]
    return None


def solve_log_linear(context: Context, goal: Inequality) -> Iterator[Step]:
    """Solve `a*ln(u) + c*u + b >= 0`, by Lambert's function or by elementary bounds on it."""
    terms, conditions = context.collect_terms(goal.margin, is_expanding=True)
    if len(terms) > 3 or not (form := _match_log_linear(context, terms)):
        return
    if context.guess_sign(form.scale) < 0:
        form = _LogLinear(form.u, *(-part for part in form[1:]))
    form = form._replace(log_weight=context.simplify(form.log_weight), slope=context.simplify(form.slope))
    signs = context.guess_sign(form.log_weight), context.guess_sign(form.slope)
    trend = context.estimate_trend(form.u)

    def create_builder() -> StepBuilder:
        return StepBuilder(context, goal, conditions)

    if context.options.style is Style.EXACT:
        yield _apply_lambert(create_builder(), form, signs, trend)
    elif signs == (-1, 1) and trend > 0:
        yield _apply_tangent(create_builder(), form)
        if context.options.style is Style.TIGHT:
            yield _apply_iteration(create_builder(), form)
    elif signs[0] == signs[1] == trend:
        yield _bound_lambert(create_builder(), form, trend)


def _compute_lambert_argument(context: Context, form: _LogLinear) -> sympy.Expr:
    exponent = combine_logarithms(-form.constant / form.log_weight, context.assumptions)
    return context.simplify(form.slope / form.log_weight * exponentiate(exponent))


def _apply_lambert(builder: StepBuilder, form: _LogLinear, signs: tuple[int, int], trend: int) -> Step:
    """The kernel has no Lambert function, so this step has no proof."""
    context = builder.context
    # With opposite signs there are two roots, and the lower branch gives the larger.
    branch = [-ONE] if signs[0] != signs[1] and trend == signs[1] else []
    lambert = sympy.LambertW(_compute_lambert_argument(context, form), *branch, evaluate=False)
    root = context.simplify(form.log_weight / form.slope) * lambert
    builder.side_conditions += [require_positive(s * c) for s, c in zip(signs, form[1:3], strict=True)]
    if signs[0] != signs[1]:
        builder.require(Inequality(-1 / sympy.E, lambert.args[0]))
    builder.premises.append(Inequality.orient(root, form.u, trend, builder.goal.is_strict))
    return builder.build("Apply Lambert's W function", is_equivalence=True)


def _apply_tangent(builder: StepBuilder, form: _LogLinear) -> Step:
    context, share = builder.context, builder.context.options.share
    a, b, c = context.simplify(-form.log_weight), -form.constant, form.slope
    total = combine_logarithms(b + a * sympy.log(a / (share * c)) - a, context.assumptions)
    threshold = context.simplify(_round_constant_up(context, total) / ((1 - share) * c))
    builder.scale(
        builder.use(lemmas.LOG_LINEAR_TANGENT, a=a, b=b, c=c, s=share, u=form.u, r=threshold), form.scale
    )
    slope = context.simplify(share * c / a)
    return builder.build(t"The tangent `ln(x) <= a*x - ln(a) - 1` at `a` = {slope} makes it linear")


def _round_constant_up(context: Context, total: sympy.Expr) -> sympy.Expr:
    """Replace a long sum of logarithms of numbers, as the layers of a network give, by an integer."""
    if sum(map(is_masked_integer, get_symbols(total))) < 2:
        return total
    combined_sum = combine_logarithms(unmask_integers(total), context.assumptions)
    constant = sympy.Add(*(term for term in sympy.Add.make_args(combined_sum) if not get_variables(term)))
    return context.simplify(combined_sum - constant) + sympy.Integer(
        int(to_fmpq(evaluate_at(constant, {}).upper()).ceil())
    )


def _apply_iteration(builder: StepBuilder, form: _LogLinear) -> Step:
    context = builder.context
    a, b = context.simplify(-form.log_weight / form.slope), -form.constant / form.slope
    estimate = context.simplify(b + a * sympy.log(a))
    if context.needs_guard(require_positive(estimate)):
        # The inequality holds for every u if the estimate is at most a, so any positive guard is valid.
        guard = ONE if context.assumptions.implies(Inequality(ONE, form.u)) else a
        estimate = builder.use(lemmas.MAX_LOWER_BOUND, a=estimate, b=guard).greater
    start = sympy.Mul(2, estimate)
    threshold = context.simplify(b + a * sympy.log(start))
    claim = builder.use(lemmas.LOG_LINEAR_ITERATION, a=a, b=b, t=start, u=form.u, r=threshold)
    builder.scale(claim, form.scale * form.slope)
    return builder.build(
        t"The tangent to the logarithm covers {Inequality(start, form.u).to_relation(context.unknown)}, "
        t"and below that the logarithm is at most its value there"
    )


def _bound_lambert(builder: StepBuilder, form: _LogLinear, sign: int) -> Step:
    """Bound the root of `w + ln(w) = ln(z)`: above by `ln(1 + z)`, below by a Newton step from there."""
    context = builder.context
    z, ratio = _compute_lambert_argument(context, form), context.simplify(form.slope / form.log_weight)
    level, upper = sympy.log(ratio) - form.constant / form.log_weight, sympy.log(1 + z)
    builder.side_conditions += [require_positive(ratio), require_positive(form.u)]
    if sign > 0:
        claim = builder.use(lemmas.LOG_PLUS_LINEAR_LOWER_BOUND, u=ratio * form.u, b=level, r=upper)
        reason = "Lambert's function satisfies `W <= ln(1 + z)`"
    else:
        root = upper * context.simplify(sympy.log(sympy.E * z / upper)) / (1 + upper)
        claim = builder.use(lemmas.LOG_PLUS_LINEAR_UPPER_BOUND, u=ratio * form.u, b=level, t=upper, r=root)
        reason = "Bound the logarithm by its tangent near the root"
    builder.scale(claim, sign * form.log_weight * form.scale)
    return builder.build(reason)

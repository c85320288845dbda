"""Tactics for integrals, infinite series and sums that have a closed form. sympy only proposes."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

import sympy
from flint import fmpq
from sympy.concrete.gosper import gosper_term

from pacbounds.errors import PacboundsError
from pacbounds.formula.parse import parse_expression, to_canonical_form
from pacbounds.formula.text import format_text
from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.enclosure import IntervalEvaluator
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.intervals import Infinity, KernelInterval
from pacbounds.verify.kernel.points import PointEvaluator
from pacbounds.verify.kernel.rewriting import differentiate, substitute
from pacbounds.verify.kernel.rules import unpack_limit
from pacbounds.verify.kernel.terms import ONE, ZERO, RuleError, Term, from_atom, make_variable, to_term
from pacbounds.verify.kernel.translation import parse_term
from pacbounds.verify.search.plans import Move, make_plan, plan_subtraction
from pacbounds.verify.search.samples import approximate_ball, estimate_sign, find_simplest_rational
from pacbounds.verify.search.term_predicates import make_unused_name
from pacbounds.verify.term_printer import format_term

PART_COUNTS = (4, 16, 64, 200)

type Antiderivatives = tuple[Term, Term]
"""The antiderivatives of a lower and an upper bound."""


def _find_antiderivative(domain: Domain, body: Term, name: str, is_series: bool) -> Term | None:
    """Return a term whose derivative, or for a series whose forward difference, may be `body`."""

    def make_symbol(symbol: sympy.Symbol) -> sympy.Symbol:
        is_positive = domain.get_sign(make_variable(symbol.name)) > 0
        return sympy.Symbol(symbol.name, positive=is_positive or None, real=True)

    with suppress(PacboundsError, RuleError, sympy.PolynomialError, NotImplementedError):
        expression = to_canonical_form(parse_expression(format_term(body, domain)))
        symbols = {symbol: make_symbol(symbol) for symbol in {sympy.Symbol(name), *expression.free_symbols}}
        expression, x = expression.xreplace(symbols), symbols[sympy.Symbol(name)]
        if is_series:
            expression = sympy.factor(sympy.powsimp(sympy.combsimp(expression)))
            ratio = gosper_term(expression, x)
            result = None if ratio is None else sympy.factor(ratio * expression)
        else:
            result = sympy.integrate(expression, x, conds="none", heurisch=False)
        if result is not None and not result.has(sympy.Integral, sympy.Piecewise, sympy.I):
            return parse_term(
                format_text(
                    result.xreplace(
                        {
                            replacement_symbol: original_symbol
                            for original_symbol, replacement_symbol in symbols.items()
                        }
                    )
                )
            )
    return None


def _scale_majorant(
    body: Term, name: str, primitive: Term, slope: Term, probes: list[fmpq]
) -> Antiderivatives:
    """Bound `body` by multiples of `slope`, the derivative of `primitive`, from their ratio at `probes`."""
    ratios = [PointEvaluator({name: probe})(body) / PointEvaluator({name: probe})(slope) for probe in probes]
    values = [approximate_ball(ratio) or fmpq(0) for ratio in ratios]
    margin = max(fmpq(1, 10**30), *map(abs, values)) / 64
    low, high = min(values), max(values)
    lower = find_simplest_rational(max(low - 2 * margin, min(0, 2 * low)), max(low - margin, min(0, 2 * low)))
    return primitive * lower, primitive * find_simplest_rational(high + margin, high + 2 * margin)


def _bound_part(
    body: Term, name: str, low: fmpq | None, high: fmpq | None, is_series: bool
) -> Antiderivatives:
    """Bound `body` by a constant, or at an infinite or singular end by an integrable power."""
    x = make_variable(name)
    if low is None or high is None:
        end, side = (low, 1) if high is None else (high, -1)
        probes = [end * fmpq(3, 2) ** k for k in range(40)]
        decay = PointEvaluator({name: probes[-1]})(body * x * x)
        exponent = Fraction(-1) if abs(decay) < 1000 else Fraction(-1, 4)
        primitive = -algebra.root(x - ONE * fmpq(int(is_series), 2), exponent) * side
        slope = (
            substitute(primitive, {name: x + 1}) - primitive if is_series else differentiate(primitive, name)
        )
        return _scale_majorant(body, name, primitive, slope, probes)
    values = IntervalEvaluator({name: KernelInterval(low, high - int(is_series))})(body)
    if not isinstance(values.low, Infinity) and not isinstance(values.high, Infinity):
        margin = (values.high - values.low) / 64 + (abs(values.low) + abs(values.high)) / 2**24
        lower = find_simplest_rational(values.low - 2 * margin, values.low - margin)
        return x * lower, x * find_simplest_rational(values.high + margin, values.high + 2 * margin)
    end, other_end = (high, low) if PointEvaluator({name: low})(body).is_finite() else (low, high)
    primitive = algebra.root(x - to_term(end), Fraction(1, 2)) * (1 if end == low else -1)
    probes = [end + (other_end - end) * fmpq(2, 3) ** k for k in range(60)]
    return _scale_majorant(body, name, primitive, differentiate(primitive, name), probes)


def _choose_points(first: fmpq | None, last: fmpq | None, count: int, is_series: bool) -> list[fmpq]:
    if is_series and first is not None:
        return [first + k for k in range(1, count + max(0, -int(first.floor())))]
    span = fmpq(count.bit_length())
    low = min(0, last or 0) - span if first is None else first
    high = max(0, first or 0) + span if last is None else last
    return [low + (high - low) * fmpq(k, count) for k in range(first is not None, count + (last is None))]


def bound_integrals(goal: Goal) -> Iterator[Move]:
    """Replace an integral or a series by its closed form or, if it has no parameter, by Riemann sums."""
    domain, name = goal.domain, make_unused_name(goal, "s")
    _, is_series, body, endpoints, _ = unpack_limit(goal, name)
    x = make_variable(name)
    limits = [
        Fact((x - end) * side, ">=" if is_series else ">")
        for end, side in zip(endpoints, (1, -1), strict=True)
        if end is not None
    ]
    inner_domain = domain.assume(*limits)
    if antiderivative := _find_antiderivative(inner_domain, inner_domain.simplify(body), name, is_series):
        yield 0, make_plan("integrate", name=name, points=[], lower=[antiderivative], upper=[antiderivative])
    if body.variables - {name} or any(end and end.variables for end in endpoints):
        return
    lower_limit, upper_limit = (
        None if end is None else end.rational if end.rational is not None else _round_constant(end)
        for end in endpoints
    )
    for index, count in enumerate(PART_COUNTS):
        points = _choose_points(lower_limit, upper_limit, count, is_series)
        lower, upper = zip(
            *(
                _bound_part(body, name, *ends, is_series)
                for ends in pairwise([lower_limit, *points, upper_limit])
            ),
            strict=True,
        )
        yield (
            0.25 * index,
            make_plan("integrate", name=name, points=[*map(to_term, points)], lower=[*lower], upper=[*upper]),
        )


def _round_constant(constant: Term) -> fmpq:
    return fmpq(approximate_ball(PointEvaluator({})(constant), 50) or 0)


def telescope_sums(goal: Goal) -> Iterator[Move]:
    """Replace the sums over one range by Gosper's closed form, which induction proves."""
    domain, f = goal.domain, goal.fact.term
    name, sums = make_unused_name(goal, "i"), [a for a in f.outer_atoms if a.kind == "sum"]
    if not sums or not all(f.split_linear(a) and a.args[1:] == sums[0].args[1:] for a in sums):
        return
    i, (first_index, last_index) = make_variable(name), sums[0].args[1:]
    total = body = ZERO
    for base in sums:
        weight, _ = f.split_linear(base) or (ZERO, ZERO)
        total, body = (
            total + weight * from_atom(base),
            body + weight * substitute(base.args[0], {base.name: i}),
        )
    counts = [
        n
        for n in sorted(last_index.variables & domain.integers)
        if n not in body.variables | first_index.variables
    ]
    if not counts or any(a.kind in {"sum", "binomial"} for a in body.atoms):
        return
    index_domain = domain.assume(Fact(i - first_index, ">="), integers=[name])
    if antidifference := _find_antiderivative(index_domain, index_domain.simplify(body), name, True):
        closed_form = substitute(antidifference, {name: last_index + 1}) - substitute(
            antidifference, {name: first_index}
        )
        excess = domain.simplify(total - closed_form)
        for bound in domain.get_bounds(counts[0]) if estimate_sign(domain, excess) > 0 else []:
            if bound.side > 0 and domain.is_integer(bound.value):
                induction = make_plan("induction", name=counts[0], start=bound.value, side=1)
                yield (
                    0,
                    make_plan("add", term=excess, strict=False).then(
                        induction.then(plan_subtraction(ONE, excess)), -2
                    ),
                )

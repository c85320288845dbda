"""Tactics that use the sign of a derivative, or split the domain where it changes."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, product
from typing import Any, NamedTuple

from flint import fmpq

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.enclosure import IntervalEvaluator
from pacbounds.verify.kernel.intervals import NEG_INF, POS_INF, KernelInterval
from pacbounds.verify.kernel.points import PointEvaluator
from pacbounds.verify.kernel.rewriting import differentiate, substitute
from pacbounds.verify.kernel.terms import (
    ONE,
    RuleError,
    Term,
    from_monomial,
    group_terms,
    make_variable,
    multiply_terms,
    to_term,
)
from pacbounds.verify.search.plans import Move, Plan, make_plan, measure_size
from pacbounds.verify.search.root_candidates import (
    bracket_sign_changes,
    find_zeros,
    iter_simple_zeros,
    list_factors,
)
from pacbounds.verify.search.samples import estimate_sign, find_simplest_rational, get_samples, sample_signs
from pacbounds.verify.search.term_predicates import TRANSCENDENTAL_KINDS

MAX_BOXES = 150
MAX_SYMMETRIC_SIZE = 120


class Quotient(NamedTuple):
    """The goal's term, divided by a positive `divisor` that simplifies its derivative in `name`."""

    name: str
    term: Term
    divisor: Term
    derivative: Term

    def wrap_plan(self, plan: Plan) -> Plan:
        if self.divisor == ONE:
            return plan
        return make_plan("factor", factors=[(self.divisor, 1), (self.term, 1)]).then(plan)


def _iter_divisors(f: Term, name: str) -> Iterator[Term]:
    yield ONE
    groups = group_terms(f, lambda a: name in a.variables and a.kind in TRANSCENDENTAL_KINDS)
    for monomial, coefficient in groups.items():
        exponential = from_monomial(tuple((a, e) for a, e in monomial if a.kind == "exp"))
        dependent_factor = multiply_terms(
            algebra.raise_to_power(base, power)
            for base, power in list_factors(coefficient)
            if name in base.variables
        )
        yield exponential * dependent_factor
        yield exponential
    yield multiply_terms(
        algebra.raise_to_power(base, power)
        for base, power in list_factors(f)
        if name in base.variables and (power < 0 or len(base.parts) == 1)
    )


def _estimate_difficulty(quotient: Quotient) -> tuple[int, int]:
    sums = [base for base, power in list_factors(quotient.derivative) if power > 0 and len(base.parts) > 1]
    dependent_monomials = {
        m
        for base in sums
        for m in group_terms(base, lambda a: quotient.name in a.variables and a.kind in TRANSCENDENTAL_KINDS)
        if m
    }
    return sum(1 if a.kind == "exp" else abs(int(e)) for m in dependent_monomials for a, e in m), sum(
        map(measure_size, sums)
    )


@lru_cache(maxsize=256)
def build_quotients(goal: Goal) -> tuple[list[Quotient], list[Term]]:
    """Return the goal's quotients, simplest first, and the divisors whose sign needs a case split."""
    domain, f = goal.domain, goal.fact.term
    quotients, indefinite_terms = [], []
    for name in sorted(f.variables):
        with suppress(RuleError):
            for divisor in dict.fromkeys(_iter_divisors(f, name)):
                side = domain.get_sign(divisor, ">=") or estimate_sign(domain, divisor)
                if not side:
                    indefinite_terms += [
                        base
                        for base, power in list_factors(divisor)
                        if power % 2 and not estimate_sign(domain, base)
                    ]
                elif 0 in sample_signs(domain, divisor):
                    indefinite_terms += [
                        base * estimate_sign(domain, base)
                        for base, _ in list_factors(divisor)
                        if 0 in sample_signs(domain, base)
                    ]
                else:
                    term = f if divisor == ONE else domain.simplify(algebra.divide(f, divisor * side))
                    quotients.append(
                        Quotient(name, term, divisor * side, domain.simplify(differentiate(term, name)))
                    )

    def rank(quotient: Quotient) -> tuple[int, ...]:
        # A variable that bounds others comes last: eliminating it would lose their bounds.
        fact_count = sum(
            quotient.name in fact.term.variables and len(fact.term.variables) > 1 for fact in domain.facts
        )
        lost_bounds = fact_count - sum(
            bool(bound.value.variables) for bound in domain.get_bounds(quotient.name)
        )
        return lost_bounds, *_estimate_difficulty(quotient)

    return sorted(quotients, key=rank), list(dict.fromkeys(indefinite_terms))


def plan_monotonicity(goal: Goal, quotient: Quotient, start: Term | None, side: int) -> Iterator[Plan]:
    is_by_limit = start is None
    if start is not None:
        start_values = [
            PointEvaluator({**p.values, quotient.name: p(start)})(quotient.term)
            for p in get_samples(goal.domain, quotient.term)[:12]
        ]
        if any(value < 0 for value in start_values):
            return
        is_by_limit = not any(value.is_finite() for value in start_values)
    for is_strict in (False, True)[: 1 + goal.fact.strict]:
        yield make_plan(
            "monotone", name=quotient.name, start=start, side=side, strict=is_strict, by_limit=is_by_limit
        )


def _iter_start_points(domain: Domain, quotient: Quotient, side: int) -> Iterator[Term | None]:
    bounds = [bound.value for bound in domain.get_bounds(quotient.name) if bound.side == side]
    x = make_variable(quotient.name)
    for candidate in iter_simple_zeros(domain, quotient.term, quotient.name):
        if domain.get_sign((x - candidate) * side, ">=") > 0:
            yield candidate
    yield from sorted(bounds, key=measure_size)
    if not bounds or side < 0:
        yield None


def try_monotonicity(goal: Goal) -> Iterator[Move]:
    for quotient in build_quotients(goal)[0]:
        if side := estimate_sign(goal.domain, quotient.derivative):
            for start in dict.fromkeys(_iter_start_points(goal.domain, quotient, side)):
                yield from (
                    (0, quotient.wrap_plan(plan)) for plan in plan_monotonicity(goal, quotient, start, side)
                )


def _split_at_point(goal: Goal, quotient: Quotient, split_point: Term) -> Iterator[Move]:
    """Split at `split_point`, followed by monotonicity on both sides if the term has its minimum there."""
    domain = goal.domain
    difference = domain.simplify(make_variable(quotient.name) - split_point)
    if estimate_sign(domain, difference):
        return
    split_plan = make_plan("split", term=difference, strict=False)
    if estimate_sign(domain, difference * quotient.derivative) > 0:
        for upper_plan, lower_plan in zip(
            plan_monotonicity(goal, quotient, split_point, 1),
            plan_monotonicity(goal, quotient, split_point, -1),
            strict=False,
        ):
            yield 0, quotient.wrap_plan(split_plan.then(upper_plan, -2).then(lower_plan))
    yield 0.3, split_plan


def split_at_stationary_points(goal: Goal) -> Iterator[Move]:
    domain, f = goal.domain, goal.fact.term
    quotients, indefinite_terms = build_quotients(goal)
    non_monotone_quotients = [
        quotient for quotient in quotients if not estimate_sign(domain, quotient.derivative)
    ]
    for quotient in non_monotone_quotients:
        for candidate in dict.fromkeys(
            [
                *iter_simple_zeros(domain, quotient.term, quotient.name),
                *find_zeros(quotient.derivative, quotient.name),
            ]
        ):
            with suppress(RuleError):
                yield from _split_at_point(goal, quotient, domain.simplify(candidate))
    for base in indefinite_terms[:2]:
        yield 0, make_plan("split", term=base, strict=True)
    if len(f.variables) == 1:
        for quotient in non_monotone_quotients[:2]:
            yield from _split_off_neighbourhood(goal, quotient)


def split_on_algebraic_derivative(goal: Goal) -> Iterator[Move]:
    """If one derivative removes every transcendental function, use it even if that needs a case split."""
    f = goal.fact.term
    if len(f.variables) == 1 and any(a.kind == "abs" and a.variables for a in f.atoms):
        for quotient in build_quotients(goal)[0][:1]:
            is_transcendental = any(a.kind in TRANSCENDENTAL_KINDS and a.variables for a in f.outer_atoms)
            if is_transcendental and not _estimate_difficulty(quotient)[0]:
                yield from _split_off_neighbourhood(goal, quotient)


def split_at_symmetric_zeros(goal: Goal) -> Iterator[Move]:
    """Handle a term with two double zeros, mirror images in an inflection point of its derivative.

    The derivative vanishes at all three points, and is concave or convex between them. The Kearns-Saul
    inequality has this form.
    """
    domain, f = goal.domain, goal.fact.term
    if len(f.variables) != 2 or measure_size(f) > MAX_SYMMETRIC_SIZE or goal.fact.strict:
        return
    for name in sorted(f.variables) if any(a.kind == "log" for a in f.outer_atoms) else []:
        zeros = list(iter_simple_zeros(domain, f, name))
        if not zeros or estimate_sign(domain, derivative := differentiate(f, name)):
            continue
        third_derivative = differentiate(differentiate(derivative, name), name)
        if measure_size(third_derivative) > MAX_SYMMETRIC_SIZE:
            continue
        for centre in map(domain.simplify, find_zeros(third_derivative, name)):
            points = get_samples(domain, f)[:4]
            values = [PointEvaluator({**point.values, name: point(centre)})(derivative) for point in points]
            if centre == zeros[0] or not all(value.is_finite() and value.contains(0) for value in values):
                continue
            if side := estimate_sign(domain, centre - zeros[0]):
                plan = make_plan("split", term=(centre - make_variable(name)) * side, strict=False)
                plan = plan.then(_plan_double_zero(name, zeros[0], centre, side), -2)
                plan = plan.then(_plan_double_zero(name, centre * 2 - zeros[0], centre, -side))
                yield 0, make_plan("have", term=(centre - zeros[0]) * side, strict=False).then(plan)
            else:
                yield 0, make_plan("split", term=centre - zeros[0], strict=True)


def _plan_double_zero(name: str, zero: Term, centre: Term, side: int) -> Plan:
    """Return a plan for the half-line that ends at `centre`, which lies above `zero` if `side` is 1."""
    inward_plan, outward_plan = (
        make_plan("monotone", name=name, start=zero, side=direction, strict=False, by_limit=False)
        for direction in (side, -side)
    )
    low, high = (zero, centre)[::side]
    plan = make_plan("split", term=(make_variable(name) - zero) * side, strict=False)
    return plan.then(inward_plan.then(make_plan("concave", name=name, low=low, high=high)), -2).then(
        outward_plan.then(outward_plan)
    )


def _split_off_neighbourhood(goal: Goal, quotient: Quotient) -> Iterator[Move]:
    """Split off a neighbourhood of a stationary point that is small enough for interval arithmetic."""
    name, f = quotient.name, goal.fact.term
    x = make_variable(name)
    for low, high in bracket_sign_changes(goal.domain, quotient.derivative, name)[:2]:
        if name in goal.domain.integers:
            yield 0, make_plan("split", term=x - to_term(high.floor()), strict=True)
            continue
        scale = max(abs(high), fmpq(1, 2**20))
        approximation = find_simplest_rational(low - scale / 2**60, high + scale / 2**60)
        if approximation.height_bits() < 20:
            yield from _split_at_point(goal, quotient, to_term(approximation))
        for bits in range(1, 76):
            width = scale / 2**bits
            left, right = (
                find_simplest_rational(low - width, low - width / 2),
                find_simplest_rational(high + width / 2, high + width),
            )
            if IntervalEvaluator({name: KernelInterval(left, right)})(f).is_positive:
                upper = make_plan("split", term=x - to_term(right), strict=False)
                yield 0, make_plan("split", term=x - to_term(left), strict=True).then(upper, -2)
                break


def split_on_minimum(goal: Goal) -> Iterator[Move]:
    """Split off the region in which the minimum along one variable is non-negative."""
    domain = goal.domain
    for quotient in build_quotients(goal)[0][:4]:
        side = estimate_sign(domain, quotient.derivative)
        candidates = (
            [b.value for b in domain.get_bounds(quotient.name) if b.side == side]
            if side
            else find_zeros(quotient.derivative, quotient.name)
        )
        for candidate in candidates:
            with suppress(RuleError):
                minimum = domain.simplify(substitute(quotient.term, {quotient.name: candidate}))
                indefinite_factors = [
                    base
                    for base, power in list_factors(minimum)
                    if power % 2 and not estimate_sign(domain, base)
                ]
                if len(indefinite_factors) == 1 and len(indefinite_factors[0].variables) == 1:
                    (name,) = indefinite_factors[0].variables
                    for root in find_zeros(indefinite_factors[0], name):
                        if not estimate_sign(
                            domain, difference := domain.simplify(make_variable(name) - root)
                        ):
                            yield 0, make_plan("split", term=difference, strict=False)
                    for low, high in bracket_sign_changes(domain, indefinite_factors[0], name, 6)[:1]:
                        approximation = (
                            high + (high - low)
                            if PointEvaluator({name: high})(indefinite_factors[0]) > 0
                            else low - (high - low)
                        )
                        yield (
                            0,
                            make_plan(
                                "split",
                                term=make_variable(name)
                                - to_term(
                                    find_simplest_rational(
                                        approximation - (high - low), approximation + (high - low)
                                    )
                                ),
                                strict=False,
                            ),
                        )


def try_concavity(goal: Goal) -> Iterator[Move]:
    domain = goal.domain
    for quotient in build_quotients(goal)[0]:
        lows, highs = (
            [b.value for b in domain.get_bounds(quotient.name) if b.side == side] for side in (1, -1)
        )
        is_non_monotone = lows and highs and not estimate_sign(domain, quotient.derivative)
        if is_non_monotone and estimate_sign(domain, -differentiate(quotient.derivative, quotient.name)) > 0:
            yield from (
                (0, quotient.wrap_plan(make_plan("concave", name=quotient.name, low=low, high=high)))
                for low in lows
                for high in highs
            )


def choose_midpoint(values: KernelInterval) -> Any:
    low, high = values.low, values.high
    if low is NEG_INF or high is POS_INF:
        return fmpq(0) if low < 0 < high else 4 * low + 1 if high is POS_INF else 4 * high - 1
    if low > 0 and high > 16 * low:
        low, high = (low * 2 ** ((high / low).floor().bit_length() // 2 + shift) for shift in (-1, 0))
    return find_simplest_rational((3 * low + 2 * high) / 5, (2 * low + 3 * high) / 5)


def bisect_box(goal: Goal) -> Iterator[Move]:
    """Bisect a bounded box until interval arithmetic proves the goal on every part."""
    f, ranges = goal.fact.term, goal.domain.ranges
    names = sorted(f.variables)
    if not names or any(
        name not in ranges or ranges[name].low is NEG_INF or ranges[name].high is POS_INF for name in names
    ):
        return
    remaining_boxes = MAX_BOXES

    def bisect(box: dict[str, KernelInterval], depth: int) -> Plan | None:
        nonlocal remaining_boxes
        remaining_boxes -= 1
        if remaining_boxes < 0 or depth > 12 * len(names):
            raise RuleError("too many boxes")
        splittable_names = [name for name in names if box[name].low < box[name].high]
        if not splittable_names or IntervalEvaluator(box)(f).is_positive:
            return None
        name = splittable_names[depth % len(splittable_names)]
        values, middle = box[name], choose_midpoint(box[name])
        halves = [values._replace(low=middle, low_open=False), values._replace(high=middle, high_open=True)]
        if name in goal.domain.integers:
            halves = [half.to_integer_hull() for half in halves]
        upper_plan, lower_plan = (bisect({**box, name: half}, depth + 1) for half in halves)
        return (
            make_plan("split", term=make_variable(name) - to_term(middle), strict=False)
            .then(upper_plan, -2)
            .then(lower_plan)
        )

    if plan := bisect({name: ranges[name] for name in names}, 0):
        yield 0, plan


def split_on_integer_order(goal: Goal) -> Iterator[Move]:
    """Compare a floor in the goal with one that occurs only in the facts, which eliminating would lose."""
    domain, f = goal.domain, goal.fact.term
    # The variables that stand for floors have a non-integer bound on each side.
    floors = {
        name
        for name in domain.integers
        if len({b.side for b in domain.get_bounds(name) if b.value.variables - domain.integers}) == 2
    }
    for goal_floor, fact_floor in product(sorted(floors & f.variables), sorted(floors - f.variables)):
        difference = make_variable(goal_floor) - make_variable(fact_floor)
        if not domain.get_sign(difference, ">="):
            yield from (
                (0, make_plan("split", term=difference, strict=is_strict)) for is_strict in (False, True)
            )


def split_cases(goal: Goal) -> Iterator[Move]:
    """Split as a last resort: between two bounds on one side, at a closed endpoint, or at a midpoint."""
    domain, f = goal.domain, goal.fact.term
    for name in sorted(f.variables):
        for first_bound, second in combinations(domain.get_bounds(name), 2):
            if first_bound.side == second.side and not estimate_sign(
                domain.eliminate(name), difference := first_bound.value - second.value
            ):
                yield -1, make_plan("split", term=difference, strict=False)
    for name in sorted(f.variables):
        for bound in domain.get_bounds(name):
            if not bound.strict:
                yield (
                    0 if name in domain.integers else 0.5,
                    make_plan("split", term=bound.to_fact(name).term, strict=True),
                )
    for name in sorted(f.variables):
        values = domain.ranges.get(name, KernelInterval(NEG_INF, POS_INF))
        yield (
            0.5,
            make_plan("split", term=make_variable(name) - to_term(choose_midpoint(values)), strict=False),
        )
    for first_name, second_name in combinations(sorted(f.variables), 2):
        if not estimate_sign(domain, difference := make_variable(first_name) - make_variable(second_name)):
            yield 1, make_plan("split", term=difference, strict=False)

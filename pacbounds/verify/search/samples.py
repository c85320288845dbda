"""Sample points of a domain, by which the search prunes false goals."""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from random import Random
from typing import Any

from flint import arb, fmpq

from pacbounds.verify.kernel.domain import Domain, Goal
from pacbounds.verify.kernel.facts import Fact
from pacbounds.verify.kernel.points import MAX_SUM_LENGTH, PointEvaluator, get_ball_sign
from pacbounds.verify.kernel.terms import Term, make_atom

SAMPLE_COUNT = 36
MAX_SAMPLED_SUM = 20
_PERTURBATION = fmpq(1, 2**110)
type Values = dict[str, Any]
_SPECIAL_VALUES = [fmpq(0), fmpq(1), fmpq(1, 2), fmpq(2), fmpq(-1), fmpq(3), fmpq(1, 4)]


def approximate_ball(ball: Any, bits: int = 90) -> Any:
    """Return a rational near the midpoint of `ball`, or None if it is not finite or its exponent is huge."""
    if not ball.is_finite():
        return None
    mantissa, exponent = ball.mid().man_exp()
    excess = max(0, mantissa.bit_length() - bits)
    return None if abs(exponent) > 20_000 else (mantissa >> excess) * fmpq(2) ** int(exponent + excess)


def find_simplest_rational(low: Any, high: Any) -> Any:
    """Return the rational of least denominator in [low, high]."""
    if low <= 0 <= high:
        return fmpq(0)
    if high < 0:
        return -find_simplest_rational(-high, -low)
    quotients = []
    while low.ceil() > high:
        quotients.append(low.floor())
        low, high = 1 / (high - quotients[-1]), 1 / (low - quotients[-1])
    result = fmpq(low.ceil())
    for quotient in reversed(quotients):
        result = quotient + 1 / result
    return result


@lru_cache(maxsize=1 << 11)
def order_variables(domain: Domain, names: frozenset[str]) -> list[tuple[str, Domain]]:
    """Return the variables in drawing order, each with the domain that bounds it by earlier ones."""
    if not names:
        return []

    def compute_ordering_cost(name: str) -> tuple[int, int, str]:
        containing_facts = [fact for fact in domain.facts if name in fact.term.variables]
        dependent_bounds = [bound for bound in domain.get_bounds(name) if bound.value.variables]
        multivariate_fact_count = sum(len(fact.term.variables) > 1 for fact in containing_facts)
        return (
            multivariate_fact_count - len(dependent_bounds),
            -sum(bound.side > 0 for bound in dependent_bounds),
            name,
        )

    last_name = min(names, key=compute_ordering_cost)
    return [*order_variables(domain.eliminate(last_name), names - {last_name}), (last_name, domain)]


def _evaluate_laurent(term: Term, values: Values) -> Any:
    """Evaluate a Laurent polynomial exactly. Return None for any other term."""
    if any(a.kind != "var" or not values[a.name] for a in term.outer_atoms):
        return None
    return sum((prod((values[a.name] ** e for a, e in m), start=c) for m, c in term.parts.items()), fmpq(0))


def compute_endpoints(domain: Domain, name: str, values: Values) -> tuple[Any, Any, bool, bool]:
    """Return the endpoints for `name` given the earlier `values` (None if unbounded), and which are open."""
    endpoints: dict[int, tuple[Any, bool]] = {}
    point = PointEvaluator(values, MAX_SAMPLED_SUM)
    for side, value, is_strict in domain.get_bounds(name):
        end = _evaluate_laurent(value, values)
        if end is None:
            end = approximate_ball(point(value), 120)
            if end is None:
                continue
            end += side * abs(end) * _PERTURBATION
        endpoints[side] = max(endpoints.get(side, (side * end, is_strict)), (side * end, is_strict))
    (low, low_open), (high, high_open) = endpoints.get(1, (None, True)), endpoints.get(-1, (None, True))
    high = None if high is None else -high
    if name in domain.integers:
        low = None if low is None else fmpq(low.floor() + 1 if low_open else low.ceil())
        high = None if high is None else fmpq(high.ceil() - 1 if high_open else high.floor())
        return low, high, False, False
    return low, high, low_open, high_open


def _draw_magnitude(random: Random, max_exponent: int, min_exponent: float) -> Any:
    """Draw a positive number: usually of moderate size, and occasionally up to 10^max_exponent."""
    kind = random.random()
    power = (
        random.uniform(-1, 1.3)
        if kind < 0.55
        else random.uniform(-4, 4)
        if kind < 0.85
        else random.uniform(-max_exponent, max_exponent)
    )
    power = power if power >= min_exponent else -power
    return fmpq(round(10 ** (power % 1 + 2))) * fmpq(10) ** (int(power // 1) - 2)


def _draw_value(
    random: Random, limits: tuple[Any, Any, bool, bool], is_integer: bool, earlier: Values, max_exponent: int
) -> Any:
    low, high, low_open, high_open = limits
    closed_endpoints = [
        end for end, is_open in ((low, low_open), (high, high_open)) if end is not None and not is_open
    ]
    kind = random.random()
    if closed_endpoints and kind < 0.22:
        return random.choice(closed_endpoints)
    distance = _draw_magnitude(random, max_exponent, -1 if is_integer else -max_exponent)
    if kind > (0.9 if max_exponent < 50 else 0.65):
        centre = random.choice([*_SPECIAL_VALUES, *earlier.values(), *earlier.values()])
        value = centre + random.choice([0, 1, -1]) * fmpq(1, 10 ** random.randint(1, max_exponent // 5))
    elif low is None and high is None:
        value = distance * random.choice([1, -1])
    elif low is None or high is None:
        value = (
            high - distance
            if low is None
            else low + distance * (max(1, abs(low)) if random.random() < 0.4 else 1)
        )
    elif distance < high - low and high - low > 100 and random.random() < 0.5:
        value = low + distance
    else:
        value = (
            low + (high - low) * distance / (1 + distance)
            if random.random() < 0.5
            else high - (high - low) * distance / (1 + distance)
        )
    return fmpq(value.round()) if is_integer else value


def is_in_range(value: Any, limits: tuple[Any, Any, bool, bool]) -> bool:
    low, high, low_open, high_open = limits
    return (low is None or value > low or (value == low and not low_open)) and (
        high is None or value < high or (value == high and not high_open)
    )


def violates(fact: Fact, point: PointEvaluator) -> bool:
    value = point(fact.term)
    if fact.relation == "integer":
        return bool(value.is_finite() and not value.contains_integer())
    return bool((fact.is_inequality and value < 0) or (fact.strict and value.is_zero()))


def contains_point(domain: Domain, point: PointEvaluator) -> bool:
    """Return whether `point` appears to be in `domain`. Equality counts only for a non-strict inequality."""
    for fact in domain.facts:
        value = point(fact.term)
        if not (
            value > 0
            or (value < 0 and not fact.is_inequality)
            or (not fact.strict and value.is_finite() and not value < 0 and value.rad() < 1e-20)
        ):
            return False
    return True


@lru_cache(maxsize=1 << 11)
def _find_implicit_variables(domain: Domain, names: frozenset[str]) -> list[str]:
    """Return the variables of the facts that are not explicit bounds."""
    result: set[str] = set()
    for name, layer in order_variables(domain, names):
        for fact in layer.facts:
            affine = fact.term.split_linear(make_atom("var", name=name))
            if (
                fact.is_inequality
                and name in fact.term.variables
                and not (affine and layer.get_sign(affine[0]))
            ):
                result |= fact.term.variables if all(a.kind != "sum" for a in fact.term.atoms) else set()
    return sorted(result)


def _move_to_boundary(domain: Domain, point: PointEvaluator, name: str, random: Random) -> PointEvaluator:
    """Move one variable to the boundary of the domain, where a claim is usually tight."""
    feasible_value = point.values[name]
    step = (abs(feasible_value) or fmpq(1)) * random.choice([1, -1])
    infeasible_value = None
    for _ in range(18):
        value = feasible_value + step if infeasible_value is None else (feasible_value + infeasible_value) / 2
        value = fmpq(value.round()) if name in domain.integers else value
        if value in (feasible_value, infeasible_value):
            break
        trial = PointEvaluator({**point.values, name: value}, point.max_sum_length)
        if contains_point(domain, trial):
            point, feasible_value, step = trial, value, step * 4
        else:
            infeasible_value = value
    return point


def draw_points(
    domain: Domain,
    names: frozenset[str],
    attempts: int,
    max_exponent: int,
    seed: int = 0,
    max_sum_length: int = MAX_SAMPLED_SUM,
) -> Iterator[PointEvaluator]:
    """Yield distinct points of the domain, at its corners and at many scales."""
    random, seen_points = Random(seed), set()
    implicit_names: list[str] = []
    lows = [domain.ranges[name].low for name in domain.integers]
    max_sum_length += max((int(low) for low in lows if 0 < low < MAX_SUM_LENGTH), default=0)
    for _ in range(0 if domain.is_empty else attempts if names else 1):
        values: Values = {}
        for name, layer in order_variables(domain, names):
            limits = compute_endpoints(layer, name, values)
            candidate_values = (
                _draw_value(random, limits, name in domain.integers, values, max_exponent) for _ in range(4)
            )
            value = next((value for value in candidate_values if is_in_range(value, limits)), None)
            if value is None:
                break
            values[name] = value
        else:
            point, key = PointEvaluator(values, max_sum_length), str(values)
            if not contains_point(domain, point):
                implicit_names = _find_implicit_variables(domain, names)
            elif key not in seen_points:
                yield (
                    _move_to_boundary(domain, point, random.choice(implicit_names), random)
                    if implicit_names and random.random() < 0.5
                    else point
                )
            seen_points.add(key)


@lru_cache(maxsize=1 << 11)
def _draw_samples(domain: Domain, names: frozenset[str]) -> list[PointEvaluator]:
    count = SAMPLE_COUNT + 8 * max(0, len(names) - 2)
    return [point for point, _ in zip(draw_points(domain, names, 4 * count, 25), range(count), strict=False)]


def get_samples(domain: Domain, *terms: Term) -> list[PointEvaluator]:
    return _draw_samples(domain, domain.variables.union(*(term.variables for term in terms)))


def fails_on_samples(goal: Goal) -> bool:
    points = get_samples(goal.domain, goal.fact.term)
    if goal.fact.strict and not goal.fact.term:
        return bool(points)
    return any(violates(goal.fact, point) for point in points)


@lru_cache(maxsize=1 << 8)
def _draw_extra_samples(domain: Domain, names: frozenset[str]) -> list[PointEvaluator]:
    return list(draw_points(domain, names, 60 * min(len(names), 3), 60, seed=1))


def fails_on_extra_samples(goal: Goal) -> bool:
    names = goal.domain.variables | goal.fact.term.variables
    return any(violates(goal.fact, point) for point in _draw_extra_samples(goal.domain, names))


@lru_cache(maxsize=1 << 12)
def sample_signs(domain: Domain, term: Term) -> frozenset[int]:
    """Return the signs of `term` at the samples. A small ball that contains zero counts as zero."""
    values = [point(term) for point in get_samples(domain, term)]
    return frozenset(
        get_ball_sign(value) or 0
        for value in values
        if value.is_finite() and (get_ball_sign(value) or value.rad() < arb(2) ** -100)
    )


def estimate_sign(domain: Domain, term: Term) -> int:
    """Return 1 or -1 if no sample has the opposite sign, else 0."""
    observed_signs = sample_signs(domain, term)
    return 0 if {1, -1} <= observed_signs else -1 if -1 in observed_signs else 1

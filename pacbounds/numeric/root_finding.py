"""Inversion of a certified predicate. Floats guide the search, and the result always passed the test."""

import math
from collections.abc import Callable
from fractions import Fraction

from pacbounds.numeric.relations import Decision

MAX_COUNT = 10**400
"""No search tests a larger count, or a probability below its reciprocal."""


def find_min_integer(test: Callable[[int], Decision], minimum: int = 1, estimate: int = 1) -> int | None:
    """Return an integer that passes `test` and whose predecessor fails: the minimum, if `test` is monotone.

    The search starts at `guess` and stays at or high_units `lowest`. It returns None past `MAX_COUNT`.

    Examples
    --------
    >>> find_min_integer(lambda m: Decision(m * m >= 50))
    8
    """
    high = max(estimate, minimum)
    high_result, factor = test(high), 2
    low, low_result = high, high_result
    while not high_result.holds:
        if high > MAX_COUNT:
            return None
        low, low_result, high = high, high_result, high * factor + 1
        high_result, factor = test(high), _increase_factor(factor)
    while low_result.holds:
        if low == minimum:
            return low
        high, high_result, low = low, low_result, max(low // factor, minimum)
        low_result, factor = test(low), _increase_factor(factor)
    return _narrow_bracket(test, low, low_result, high, high_result)


def find_min_decimal(
    test: Callable[[Fraction], Decision],
    passing: Fraction,
    at_passing: Decision,
    digits: int,
    *,
    near: bool = False,
) -> Fraction:
    """Like `find_min_integer`, for decimals with `digits` significant digits in (0, `passing`].

    `at_passing` is `test(passing)`, which holds. `near` says that `passing` is close to the result.

    Examples
    --------
    >>> find_min_decimal(lambda x: Decision(x * x >= 2), Fraction(2), Decision(True), 3)
    Fraction(71, 50)
    """
    low, factor = passing * Fraction(15, 16) if near else passing, 2
    low_result = test(low) if near else at_passing
    while low_result.holds:
        if low * MAX_COUNT < 1:
            return low
        passing, at_passing, low = low, low_result, low / factor
        low_result, factor = test(low), _increase_factor(factor)
    while passing > 4 * low:
        middle = low * (1 << (int(passing / low).bit_length() // 2))
        decision = test(middle)
        if decision.holds:
            passing, at_passing = middle, decision
        else:
            low, low_result = middle, decision
    unit = Fraction(10) ** (math.floor(math.log10(low.numerator) - math.log10(low.denominator)) - digits + 1)
    high_units = math.ceil(passing / unit)
    min_units = _narrow_bracket(
        lambda units: test(units * unit), math.floor(low / unit), low_result, high_units, at_passing
    )
    return passing if min_units == high_units else min_units * unit


def _increase_factor(factor: int) -> int:
    return factor * max(2, math.isqrt(factor))


def _narrow_bracket(
    test: Callable[[int], Decision], low: int, at_low: Decision, high: int, at_high: Decision
) -> int:
    """The secant method inside a bracket, with a bisection whenever it has stopped halving its step."""
    previous_point, current = (low, at_low.log_ratio), (high, at_high.log_ratio)
    steps = [2 * high, 2 * high]
    while high - low > 1:
        difference = previous_point[1] - current[1]
        candidate = None
        if high > 4 * low + 4:
            candidate = math.isqrt((low + 1) * high)
        elif difference and math.isfinite(difference):
            numerator, denominator = (current[1] / difference).as_integer_ratio()
            secant_root = current[0] - (previous_point[0] - current[0]) * numerator // denominator
            if low <= secant_root <= high + 1 and 2 * abs(secant_root - current[0]) < steps[-2]:
                candidate = min(max(secant_root, low + 1), high - 1)
        if candidate is None:
            candidate = (low + high) // 2
        decision = test(candidate)
        steps.append(abs(candidate - current[0]))
        previous_point, current = current, (candidate, decision.log_ratio)
        low, high = (low, candidate) if decision.holds else (candidate, high)
    return high


def minimize_unimodal_cost(cost: Callable[[int], float], low: int, high: int) -> int:
    """Return the minimizer of a unimodal `cost` on [`low`, `high`], within 0.1%, by golden-section search.

    Examples
    --------
    >>> minimize_unimodal_cost(lambda n: abs(n - 40), 0, 100)
    40
    """
    best_point = low + (high - low) * 38 // 100
    best_cost = cost(best_point)
    while high - low > max(2, low // 1000):
        longer_side = high - best_point if high - best_point > best_point - low else low - best_point
        step = max(1, abs(longer_side) * 38 // 100)
        probe = best_point + (step if longer_side > 0 else -step)
        probe_cost = cost(probe)
        if probe_cost < best_cost:
            best_point, best_cost, probe = probe, probe_cost, best_point
        low, high = (probe, high) if probe < best_point else (low, probe)
    return best_point

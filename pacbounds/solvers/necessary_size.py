"""A lower bound on the failure probability, solved for the largest sample size that is too small.

A learner may ignore examples, so every size below one that is too small is too small as well.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

from pacbounds.answer import Answer, Explanation
from pacbounds.errors import UndefinedError
from pacbounds.numeric.evaluation import (
    START_BITS,
    Environment,
    Number,
    Values,
    evaluate_at_precision,
    is_symbolic,
)
from pacbounds.numeric.relations import Decision
from pacbounds.numeric.root_finding import find_min_integer, minimize_unimodal_cost
from pacbounds.numeric.rounding import compute_float_log, compute_rounded_value
from pacbounds.solvers.explanation import describe_values
from pacbounds.solvers.hard_distributions import HardDistribution
from pacbounds.solvers.inapplicable import reject, require_conditions
from pacbounds.solvers.inversion import get_working_digits

if TYPE_CHECKING:
    from pacbounds.theorems.lower_bound import LowerBound

# The search runs in floats. Past these limits, only the closed forms answer.
_MAX_DIMENSION = 10**13
_MIN_EPS = Fraction(1, 10**100)
_FRACTIONAL_STEPS = 256
_MAX_RESOLUTION = 10**9


def find_necessary_size(
    theorem: LowerBound, values: Values, known_size: int = 0, *, is_default: bool = False
) -> Answer:
    """Return a necessary size above `known_size`. `values` has d, eps, delta and any fixed parameters."""
    _require_searchable_values(theorem, values)
    parameters, estimate = _select_parameters(theorem.distribution, frozendict(values))
    environment = Environment({**parameters, **values})
    require_conditions(theorem.name, theorem.claims[0].requirements, environment)
    if is_default and environment.get("D", 0) > (theorem.max_default_points or math.inf):
        raise reject(theorem.name, "is too slow for a default answer")
    if estimate < known_size * 0.95:
        raise reject(theorem.name, "gives no larger size")

    @lru_cache
    def is_too_small(m: int) -> Decision:
        point = theorem.distribution.complete(environment.with_values(m=m))
        try:
            return evaluate_at_precision(
                theorem.goal.decide_in_scope, point, 4 * START_BITS
            ) or theorem.goal.decide(point)
        except UndefinedError:
            return Decision(False)

    lowest, unit = (
        max(1, known_size),
        max(1, estimate // (theorem.resolution if is_default else _MAX_RESOLUTION)),
    )
    start = max(lowest, estimate) if theorem.max_default_points or not known_size else lowest
    if (size := _find_last_size(is_too_small, start, lowest, unit)) is None:
        raise reject(theorem.name, "shows no sample size to be too small here")
    completed_environment = theorem.distribution.complete(environment.with_values(m=size))
    return Answer(
        "m",
        ">=",
        size + 1,
        theorem.name,
        _build_explainer(theorem, completed_environment),
        completed_environment,
        rounds_up=False,
    )


def bound_failure_probability(theorem: LowerBound, values: Values, digits: int | None) -> Answer:
    """Return a lower bound on the failure probability. `values` has d, eps, m and any fixed parameters."""
    _require_searchable_values(theorem, values)
    family, m = theorem.distribution, float(min(values["m"], 10**300))
    candidates = _list_candidates(family, values, lambda candidate: -family.estimate(candidate, m))
    best_environment = Environment(min(candidates, key=lambda candidate: -family.estimate(candidate, m)))
    require_conditions(theorem.name, theorem.claims[0].requirements, best_environment)
    best_environment = family.complete(best_environment)
    value = compute_rounded_value(
        theorem.goal.greater_side, best_environment, up=False, digits=get_working_digits(digits)
    )
    answer = Answer(
        "P",
        ">=",
        max(value, Fraction(0)),
        theorem.name,
        _build_explainer(theorem, best_environment),
        best_environment,
        rounds_up=False,
    )
    return answer.with_digits(digits)


def _require_searchable_values(theorem: LowerBound, values: Values) -> None:
    if any(map(is_symbolic, values.values())):
        raise reject(
            theorem.name, "has free parameters that are optimized numerically, so it has no closed form"
        )
    require_conditions(theorem.name, theorem.claims[0].requirements, Environment(values))
    if values["d"] > _MAX_DIMENSION or values["eps"] < _MIN_EPS:
        raise reject(theorem.name, "is evaluated only for `d <= 10^13` and `eps >= 10^-100`")


@lru_cache(maxsize=64)
def _select_parameters(family: HardDistribution, values: frozendict[str, Number]) -> tuple[Values, int]:
    """Return the parameters with the largest estimated size, and that size."""
    log_delta, previous_steps = compute_float_log(values["delta"]), [_FRACTIONAL_STEPS]

    def compute_cost(candidate: Values) -> float:
        def is_sufficient(steps: int) -> Decision:
            margin = family.estimate(candidate, steps / _FRACTIONAL_STEPS) - log_delta
            return Decision(not margin > 0 or steps > 10**300, margin)

        # Where even one example suffices, the margin still leads the search to better parameters.
        if (unit_size_decision := is_sufficient(_FRACTIONAL_STEPS)).holds:
            return -unit_size_decision.log_ratio
        unit = max(1, previous_steps[0] >> 30)
        steps = find_min_integer(lambda count: is_sufficient(count * unit), 1, previous_steps[0] // unit)
        previous_steps[0] = (steps or 1) * unit
        return -previous_steps[0] / _FRACTIONAL_STEPS

    costs = [
        (compute_cost(candidate), candidate) for candidate in _list_candidates(family, values, compute_cost)
    ]
    cost, best_candidate = min(costs, key=lambda pair: pair[0])
    return best_candidate, max(1, math.floor(-cost)) if cost < 0 else 1


def _list_candidates(
    family: HardDistribution, values: Values, compute_cost: Callable[[Values], float]
) -> list[Values]:
    """Return `values` with parameters, for each error count near the one of least cost."""
    if family.count_symbol in values:
        return family.list_parameters(values, int(values[family.count_symbol]))
    low, high = family.get_count_range(values)
    best_count = minimize_unimodal_cost(
        lambda count: compute_cost(family.list_parameters(values, count)[0]), low, high
    )
    counts = dict.fromkeys([*range(max(low, best_count - 2), min(high, best_count + 2) + 1), low])
    return [candidate for count in counts for candidate in family.list_parameters(values, count)]


def _find_last_size(holds: Callable[[int], Decision], start: int, lowest: int, unit: int) -> int | None:
    """Return the last m >= `lowest` at which `holds`, by steps of `unit` that widen from `start`."""
    if holds(start).holds:

        def fails_after(steps: int) -> Decision:
            decision = holds(start + steps * unit)
            return Decision(not decision.holds, decision.log_ratio)

        return start + ((find_min_integer(fails_after) or 1) - 1) * unit

    def holds_before(steps: int) -> Decision:
        size = start - steps * unit
        return holds(size) if size > lowest else Decision(True)

    size = max(lowest, start - (find_min_integer(holds_before) or 0) * unit)
    return size if holds(size).holds else None


def _build_explainer(theorem: LowerBound, values: Values) -> Callable[[], Explanation]:
    def explain() -> Explanation:
        outcome = "its right side is above `delta`" if "delta" in values else "it is evaluated"
        steps = (
            t"{theorem.name} states {theorem.claims[0].to_math()}.",
            t"At {describe_values(values)}, {outcome:prose}.",
        )
        return Explanation(
            theorem.summary, theorem.source, theorem.assumes, steps, references=theorem.references
        )

    return explain

"""Sample sizes that hold for every larger sample too.

A bound that is met at m need not be met at m + 1: one more mistake may be allowed, or the formula may
rise again. So the result is the start of a range that is certified up to infinity.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from pacbounds.errors import NotApplicableError
from pacbounds.numeric.evaluation import Environment
from pacbounds.numeric.monotonicity import is_proved_on_range
from pacbounds.numeric.relations import CompiledRelation, Decision
from pacbounds.numeric.root_finding import find_min_integer
from pacbounds.rendering.document import Math, Prose
from pacbounds.solvers.closed_form import holds_for_larger_sizes
from pacbounds.solvers.custom_tails import find_larger_failure
from pacbounds.solvers.inapplicable import reject
from pacbounds.solvers.problem import Problem, Unknown

if TYPE_CHECKING:
    from pacbounds.theorems.guarantee import Guarantee

# A search that stops early gives a size that is sound, and slightly above the minimum.
_MAX_INTERVALS = 250
_MAX_DOUBLINGS = 40
_MAX_RESTARTS = 8


class StableSize(NamedTuple):
    """A sample size, and why every larger one is certified too."""

    size: int
    justification: Prose


def find_stable_sample_size(problem: Problem, estimate: int = 1) -> StableSize:
    """Return a near-minimal m from which the guarantee holds. `estimate` only speeds up the search."""
    theorem, rate = problem.theorem, problem.environment.get("train_error", 0)
    if rate != 0 and "k" in theorem.all_symbols:
        return _find_size_with_growing_count(problem, estimate)
    if theorem.is_gap_bound and theorem.extension.fallback and theorem.is_builtin:
        return _find_size_below_fallback(problem, theorem.extension.fallback, estimate)
    first_size = _find_first_size(problem, estimate)
    if theorem.extension.is_time_uniform and not theorem.extension.envelope:
        return StableSize(first_size, "It is proved that the bound at one `m` covers every larger `m` too.")
    is_count_fixed = rate == 0 and (problem.has_training_error or theorem.is_realizable)
    event_shrinks = is_count_fixed and not theorem.learner and theorem.bounds != Unknown.M
    monotonicity_result = StableSize(
        first_size, "With the number of mistakes fixed, the event shrinks as `m` grows."
    )
    if event_shrinks and theorem.is_builtin:
        return monotonicity_result

    def holds_from(start: int, end: int | None) -> bool:
        if not problem.decide(m=start).holds:
            return False
        return start == end or _holds_on_size_range(
            problem, problem.tune_environment(m=start), theorem.goals, end
        )

    try:
        tail_start = _find_tail_start(problem, first_size, lambda m: holds_from(m, None))
    except NotApplicableError:
        if event_shrinks:
            return monotonicity_result
        raise
    size = _extend_range_downwards(tail_start, first_size, holds_from)
    return StableSize(size, "Interval arithmetic shows that the bound holds at every larger `m` too.")


def _find_size_below_fallback(problem: Problem, fallback: Guarantee, estimate: int) -> StableSize:
    """An exact tail is a sawtooth in m, so each size below the range of `fallback` is checked."""
    size = tail_start = find_stable_sample_size(replace(problem, theorem=fallback), estimate).size
    problem.require(problem.derive_environment(m=tail_start), goals=True)
    while size > 1 and problem.decide(m=size - 1).holds:
        size -= 1
    justification = (
        t"For `m` >= {tail_start}, {fallback.name} is at most `delta`. Each smaller `m` is checked."
    )
    return StableSize(size, justification)


def _find_size_with_growing_count(problem: Problem, estimate: int) -> StableSize:
    theorem, rate = problem.theorem, problem.environment["train_error"]

    def covers_interval(start: int, end: int) -> bool:
        worst_case = problem.without("train_error").with_values(k=problem.compute_allowed_loss(end, rate))
        if not worst_case.decide(m=start).holds or find_larger_failure(worst_case, start):
            return False
        if not theorem.learner or start == end:
            return True
        return _holds_on_size_range(worst_case, worst_case.tune_environment(m=start), theorem.goals, end)

    fallback = theorem.extension.fallback
    if theorem.extension.envelope:
        tail_start, cover = _find_envelope_start(problem, estimate), "a smooth upper bound on the tail"
    elif fallback and problem.environment.growth is not None:
        first_size = _find_first_size(problem, estimate)
        fallback_size = find_stable_sample_size(
            Problem(fallback, problem.environment.without(*theorem.tuned)), first_size
        )
        tail_start, cover = max(fallback_size.size, first_size + first_size // 64 + 8), fallback.name
        while not problem.decide(m=tail_start).holds:
            tail_start = _find_min_size(problem, lambda m: problem.decide(m=m), 2 * tail_start, tail_start)
    else:
        raise reject(theorem.name, "cannot be shown to hold for every larger m")
    size = _extend_range_downwards(tail_start, 1, covers_interval)
    justification = t"For `m` >= {tail_start}, {cover} is at most `delta`."
    if size < tail_start:
        count = Math("k = train_error*b" if problem.has_real_loss else "k = floor(train_error*b)")
        justification += t" Each interval [a, b] below that is checked at `m = a` and {count}."
    return StableSize(size, justification)


def _find_envelope_start(problem: Problem, estimate: int) -> int:
    extension, smooth_problem = (
        problem.theorem.extension,
        problem.with_values(r=problem.environment["train_error"]),
    )
    goals = (extension.goal,)

    def holds_from(start: int) -> bool:
        if not smooth_problem.decide(goals, m=start).holds:
            return False
        return _holds_on_size_range(smooth_problem, smooth_problem.tune_environment(m=start), goals, None)

    first_size = _find_min_size(problem, lambda m: smooth_problem.decide(goals, m=m), estimate)
    return first_size if extension.is_time_uniform else _find_tail_start(problem, first_size, holds_from)


def _find_first_size(problem: Problem, estimate: int) -> int:
    """Return the least m at which the bound is met, past any range in which a user's formula rises."""
    first_size = _find_min_size(problem, lambda m: problem.decide(m=m), estimate)
    for _ in range(_MAX_RESTARTS):
        if (failure := find_larger_failure(problem, first_size)) is None:
            return first_size
        if (next_size := find_min_integer(lambda m: problem.decide(m=m), failure, failure)) is None:
            break
        first_size = next_size
    raise _reject_unstable_size(problem, first_size)


def _find_min_size(problem: Problem, test: Callable[[int], Decision], estimate: int, lowest: int = 1) -> int:
    size = find_min_integer(test, lowest, estimate)
    if size is None:
        problem.require(problem.derive_environment(m=10**30))
        raise reject(problem.theorem.name, "certifies no sample size up to `10^400`")
    return size


def _holds_on_size_range(
    problem: Problem, environment: Environment, goals: tuple[CompiledRelation, ...], end: int | None
) -> bool:
    relations = (
        r for r in (*problem.conditions, *goals) if "m" in r.symbols and r.symbols <= environment.keys()
    )
    is_open_custom = end is None and not problem.theorem.is_builtin
    return all(
        is_proved_on_range(r, environment, end) or (is_open_custom and holds_for_larger_sizes(r, environment))
        for r in relations
    )


def _find_tail_start(problem: Problem, first: int, holds_from: Callable[[int], bool]) -> int:
    for doubling in range(_MAX_DOUBLINGS):
        if holds_from(start := first << doubling * (doubling + 1) // 2):
            return start
    raise _reject_unstable_size(problem, first)


def _reject_unstable_size(problem: Problem, size: int) -> NotApplicableError:
    return reject(
        problem.theorem.name, t"is met at `m` = {size}, but cannot be shown to hold for every larger m"
    )


def _extend_range_downwards(certified: int, lowest: int, covers_interval: Callable[[int, int], bool]) -> int:
    """Extend the range that starts at `certified`, by intervals that widen while they are certified."""
    width = 1
    for _ in range(_MAX_INTERVALS):
        start = max(certified - width, lowest)
        if start == certified:
            break
        if covers_interval(start, certified - 1):
            certified, width = start, width * 4 if width < 64 else width * 3 // 2
        elif width == 1:
            break
        else:
            width = (certified - start) // 2 or 1
    return certified

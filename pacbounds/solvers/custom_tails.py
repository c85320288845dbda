"""The sample sizes at which a user's formula is applied.

A published tail such as `(2*e*m/d)^d*2^(-eps*m/2)` is small at small m, where it bounds nothing. The
probability that it bounds does not grow with m, so a formula is applied only where it has stopped rising.
"""

from collections.abc import Iterator
from contextlib import suppress

from pacbounds.errors import InputError
from pacbounds.numeric.evaluation import Number
from pacbounds.numeric.root_finding import MAX_COUNT
from pacbounds.solvers.problem import Problem

_PROBE_SHIFTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64)


def find_larger_failure(problem: Problem, sample_count: int, **unknowns: Number) -> int | None:
    """Return a larger m at which the formula fails although its conditions hold, if a probe finds one."""
    if problem.theorem.is_builtin:
        return None
    # A sum over the examples reaches its limit on terms, which ends the probes.
    with suppress(InputError):
        for probe in _iter_probes(sample_count):
            is_applicable = problem.satisfies_conditions(problem.derive_environment(m=probe, **unknowns))
            if is_applicable and not problem.decide(m=probe, **unknowns).holds:
                return probe
    return None


def _iter_probes(sample_count: int) -> Iterator[int]:
    # The first probe is a quarter further, so that the sawtooth of a floor is not taken for a rise.
    yield sample_count + sample_count // 4 + 1
    yield from (sample_count << shift for shift in _PROBE_SHIFTS if sample_count << shift < MAX_COUNT)

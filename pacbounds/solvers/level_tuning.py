"""The free parameters of the level bounds: the ghost size `g`, the weight `z` of an error, and `t`.

The elementary bound on the level sum is the partition function of a two-state Markov chain. It is least
when the chain makes W - 1 changes and visits the state 1 as often as the bounded pattern has errors.
"""

import math
from fractions import Fraction

from pacbounds.errors import UndefinedError
from pacbounds.numeric.evaluation import Environment, Values
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.rounding import compute_float_log
from pacbounds.solvers.tuning import estimate_error_by_retuning, invert_normal_hazard

_MAX_FLOAT_COUNT = 10**150


def tune_levels(environment: Environment, _: CompiledRelation) -> Values:
    """Return `g`, `z` and `t` for at most `k` mistakes."""
    m, k, changes, eps = _read_floats(environment)
    ghost_size = _find_ghost_size(m, k, changes, eps)
    z, t = _fit_chain(m + ghost_size, k + ghost_size, changes)
    return _round_parameters(ghost_size, z, t, changes)


def tune_realizable_levels(environment: Environment, _: CompiledRelation) -> Values:
    """Shift the optimum of `tune_levels` by the normal approximation of the binomial tail."""
    m, _k, changes, eps = _read_floats(environment)
    ghost_size = error_count = _find_ghost_size(m, 0, changes, eps)
    for _step in range(4):
        z, t = _fit_chain(m + ghost_size, error_count, changes)
        slope = _compute_log_eigenvalue(z, t) - math.log1p(-eps * (1 - z))
        odds = z * eps / (1 - eps)
        deviation = math.sqrt(m * odds * (1 + odds))
        if not 1e-12 < (hazard := slope * deviation) < 30:
            break
        score = invert_normal_hazard(hazard)
        ghost_size = max(1.0, m * odds - score * deviation - (1 + odds) / 2)
        error_count = max(0.5, ghost_size + 0.5 - (hazard - score) * deviation / (1 + odds))
    parameters = _round_parameters(ghost_size, z, t, changes)
    return {**parameters, "z": max(parameters["z"], Fraction(parameters["g"], int(m) + parameters["g"]))}


def estimate_level_error(environment: Environment) -> Fraction | None:
    """Estimate the least eps of the elementary level bound."""
    if max(environment["m"], environment["W"]) > _MAX_FLOAT_COUNT:
        return None
    m, k, changes, _ = _read_floats(environment.with_values(eps=Fraction(1, 2)))
    log_net_count = 0.0 if environment["H"] == 1 else compute_float_log(environment["H"])

    def retune(error: float) -> tuple[int, float]:
        ghost_size = round(_find_ghost_size(m, k, changes, error))
        z, t = _fit_chain(m + ghost_size, k + ghost_size, changes)
        log_sum = math.log1p(z) + (m + ghost_size - 1) * _compute_log_eigenvalue(z, t) - changes * math.log(t)
        return ghost_size, log_net_count + log_sum - (k + ghost_size) * math.log(z)

    return estimate_error_by_retuning(
        environment, lambda: log_net_count + changes * (1 + math.log1p(m / changes)), retune
    )


def _compute_log_eigenvalue(z: float, t: float) -> float:
    return math.log1p(2 * z * t * t / (1 - z + math.hypot(1 - z, 2 * t * math.sqrt(z))))


def _read_floats(environment: Environment) -> tuple[float, float, float, float]:
    """Return m, k, the number of changes and eps."""
    m, weights, eps = environment["m"], environment["W"], float(environment["eps"])
    if max(m, weights) > _MAX_FLOAT_COUNT or not 1 / _MAX_FLOAT_COUNT < eps < 1:
        raise UndefinedError("the level bounds need m and W below 10^150, and eps between 10^-150 and 1")
    return float(m), float(environment.get("k", 0)), max(0.5, float(weights - 1)), eps


def _find_ghost_size(m: float, k: float, changes: float, eps: float) -> float:
    """At the optimum, the error rate x = (k + g)/(m + g) satisfies x² = eps*(x - changes/(2*(m + g)))."""
    ratio = min(1.0, changes / (2 * max(m - k, 1)))
    linear_coefficient = eps * (1 + ratio)
    rate = min(
        eps,
        (linear_coefficient + math.sqrt(max(0.0, linear_coefficient * linear_coefficient - 4 * eps * ratio)))
        / 2,
    )
    return max(1.0, (rate * m - k) / (1 - rate))


def _fit_chain(length: float, error_count: float, changes: float) -> tuple[float, float]:
    """Return z and t for the chain with these expected numbers of ones and of changes."""
    error_count = min(error_count, length / 2)
    leave_one, leave_zero = changes / (2 * error_count), changes / (2 * (length - error_count))
    if leave_one + leave_zero >= 1:
        return error_count / (length - error_count), 1.0
    t = math.sqrt(leave_one / (1 - leave_one)) * math.sqrt(leave_zero / (1 - leave_zero))
    return (1 - leave_one) / (1 - leave_zero), t


def _round_parameters(ghost_size: float, z: float, t: float, changes: float) -> Values:
    digits = 3 + int(math.log10(changes + 1) / 2)

    def round_significant(value: float) -> Fraction:
        return Fraction(f"{value:.{digits}e}")

    weight = round_significant(z) if z < 0.5 else 1 - round_significant(max(0.0, 1 - z))
    return {"g": round(ghost_size), "z": weight, "t": round_significant(t)}

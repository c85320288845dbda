"""Near-optimal values for a theorem's free parameters. Any value is sound, so floats choose them."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy

from pacbounds.errors import UndefinedError
from pacbounds.formula.parse import parse_expression
from pacbounds.numeric.evaluation import (
    START_BITS,
    Environment,
    Number,
    Values,
    compile_expression,
    evaluate_at_precision,
)
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.root_finding import minimize_unimodal_cost
from pacbounds.numeric.rounding import compute_float_log, compute_rounded_value

_SIGNIFICANT_BITS = 7
_MAX_FLOAT_SIZE = 10**12
_MAX_RETUNINGS = 8


class Tuning(NamedTuple):
    """A theorem's free parameters, and a function from the other values and the goal to theirs."""

    symbols: tuple[str, ...]
    optimize: Callable[[Environment, CompiledRelation], Values]
    estimate_error: Callable[[Environment], Fraction | None] | None = None
    """A fast, uncertified estimate of the least `eps`, at which the parameters can be optimized."""


def tune_ghost_size(environment: Environment, _: CompiledRelation) -> Values:
    """Increasing g multiplies the moment bound by `tau(n + 1)/tau(n)*(k + g + 1)/((m + g + 1)*eps)`."""
    return {"g": _find_stationary_ghost_size(environment)[0]}


def estimate_moment_error(environment: Environment) -> Fraction | None:
    """Estimate the least eps of the moment bound."""
    m, k, growth = int(environment["m"]), environment.get("k", 0), environment.growth

    def retune(error: float) -> tuple[int, float]:
        ghost_size = _iterate_ghost_size(growth, m, float(k), error)[0]
        return ghost_size, _interpolate_log_growth(growth, m + ghost_size)

    return estimate_error_by_retuning(environment, lambda: _interpolate_log_growth(growth, m), retune)


def estimate_error_by_retuning(
    environment: Environment,
    get_complexity: Callable[[], float],
    retune: Callable[[float], tuple[int, float]],
) -> Fraction | None:
    """Solve a moment bound for eps in floats, or return None if that is 1 or more.

    `get_complexity` returns about ln tau(m). `retune` maps an eps to the best g, and to the logarithm of the
    count of patterns there.
    """
    m, delta = int(environment["m"]), environment["delta"]
    if m >= _MAX_FLOAT_SIZE or (k := float(environment.get("k", 0))) >= m:
        return None
    log_delta = (
        math.log(delta) if isinstance(delta, Fraction) and delta > 1e-300 else compute_float_log(delta)
    )
    nats = get_complexity() - log_delta
    # Bernstein's bound with a margin is above the result, from where the iteration converges quadratically.
    error, previous_ghost_size = (
        min((k + 1.5 * (nats + math.sqrt(2 * k * nats))) / m, (3 * m + k) / (4 * m)),
        0,
    )
    for _ in range(_MAX_RETUNINGS):
        ghost_size, log_count = retune(error)
        if abs(ghost_size - previous_ghost_size) <= ghost_size // 10**6:
            return Fraction(error)
        log_count += math.lgamma(k + ghost_size + 1) - math.lgamma(k + 1)
        log_error = (
            log_count - _compute_log_falling_factorial(m + ghost_size, ghost_size) - log_delta
        ) / ghost_size
        if not -700 < log_error < -1e-9:
            break
        error, previous_ghost_size = math.exp(log_error), ghost_size
    return None


def tune_ghost_size_with_centres(environment: Environment, goal: CompiledRelation) -> Values:
    """Tune g for the examples that are not centres."""
    return tune_ghost_size(environment.with_values(m=max(1, environment["m"] - environment["p"])), goal)


def tune_realizable_ghost_size(environment: Environment, _: CompiledRelation) -> Values:
    """Shift the moment bound's optimum by the normal approximation of the binomial tail."""
    ghost_size, slope = _find_stationary_ghost_size(environment)
    eps = _to_fraction(environment["eps"])
    deviation = Fraction(math.isqrt(math.ceil(environment["m"] * eps * 10**6)), 1000) / (1 - eps)
    target = float(min(slope * deviation, Fraction(40)))
    if not 1e-12 < target < 30:
        return {"g": ghost_size}
    return {"g": max(1, round(ghost_size + Fraction(target - invert_normal_hazard(target)) * deviation))}


def invert_normal_hazard(target: float) -> float:
    """Return the x at which the standard normal density, divided by its upper tail, is `target`."""
    # Newton's method on the logarithm, which is concave.
    x = target - 1 / target if target > 1 else -math.sqrt(2 * max(0.0, -math.log(2.5 * target)))
    for _step in range(4):
        hazard = math.exp(-x * x / 2) * math.sqrt(2 / math.pi) / math.erfc(x / math.sqrt(2))
        x -= math.log(hazard / target) / (hazard - x)
    return x


def tune_gap_ghost_size(environment: Environment, _: CompiledRelation) -> Values:
    """Use the largest g that the theorem allows."""
    eps = environment["eps"]
    if not isinstance(eps, int | Fraction):
        eps = compute_rounded_value(eps, {}, up=False)
    return {"g": max(1, math.floor(2 * eps * environment["m"]) - 1)}


def tune_excess_split(environment: Environment, goal: CompiledRelation) -> Values:
    """At the optimum, the term for the best hypothesis is the fraction u/eps of the whole tail."""
    eps, m = _to_fraction(environment["eps"]), environment["m"]
    if "delta" not in environment:

        def compute_log_bound(numerator: int) -> float:
            return _estimate_log_bound(
                goal, environment.with_values(u=eps * (1 - Fraction(numerator, 10**6)))
            )

        return {"u": eps * (1 - Fraction(minimize_unimodal_cost(compute_log_bound, 1, 10**6 // 2), 10**6))}
    exponent, remainder = float(min(2 * m * eps**2, Fraction(10**300))), 0.5
    log_inverse_delta = -compute_float_log(environment["delta"])
    for _step in range(4):
        remainder = min(0.75, math.sqrt((log_inverse_delta - math.log1p(-remainder)) / max(exponent, 1e-300)))
    # Rounding the remainder would move the second term, which is nearly all of delta, past delta.
    digits = 4 + int(math.log10(2 + log_inverse_delta) - math.log10(remainder))
    return {"u": eps * (1 - Fraction(f"{remainder * (1 + 1e-14):.{digits}e}"))}


def tune_ghost_size_and_fraction(environment: Environment, _: CompiledRelation) -> Values:
    """Use Shawe-Taylor's choice, with the growth function's local degree as d."""
    m, eps = int(environment["m"]), _to_fraction(environment["eps"])
    ghost_size = int(environment.get("g", 2 * m))
    for _step in range(0 if "g" in environment else 2):
        slope = _compute_log_growth_slope(environment.growth, _quantize_count(m + ghost_size))
        degree = max(slope * (m + ghost_size), Fraction(1))
        ghost_size = max(m + 1, _quantize_count(math.ceil(m * (eps * m / degree - 1))))
    return {"g": ghost_size, "r": 1 - Fraction(1000, math.isqrt(math.floor(eps * ghost_size * 500_000)) or 1)}


def tune_hypergeometric_ghost_size(environment: Environment, _: CompiledRelation) -> Values:
    """The bound is a sawtooth in g, whose local minima are where `eps*g` has just reached an integer."""
    eps, m, k = _to_fraction(environment["eps"]), int(environment["m"]), int(environment["k"])

    def estimate_log_bound(error_count: int) -> float:
        point_count = m + math.ceil(error_count / eps)
        log_tail = _estimate_log_hypergeometric_tail(k, m, error_count + k + 1, point_count)
        return _interpolate_log_growth(environment.growth, point_count) + log_tail

    return {"g": math.ceil(minimize_unimodal_cost(estimate_log_bound, 1, math.ceil(64 * eps * m) + 2) / eps)}


def _estimate_log_hypergeometric_tail(k: int, m: int, marked: int, n: int) -> float:
    """Bound the terms before the last by a geometric series, which is accurate in the far tail."""
    if (slack := n - marked - m + k) < 0:
        return -math.inf
    if (ratio := k * slack / ((marked - k + 1) * (m - k + 1))) >= 1:
        return 0.0
    # The last term is C(m, k) C(n - m, marked - k)/C(n, marked), which cancels least as falling factorials.
    log_last_term = _compute_log_falling_factorial(n - m, marked - k) - _compute_log_falling_factorial(
        n, marked
    )
    log_last_term += (
        _compute_log_falling_factorial(m, k) + _compute_log_falling_factorial(marked, k) - math.lgamma(k + 1)
    )
    return min(0.0, log_last_term - math.log1p(-ratio))


def _compute_log_falling_factorial(n: int, count: int) -> float:
    if n < 10**4 * (count + 1):
        return math.lgamma(n + 1) - math.lgamma(n - count + 1)
    return count * math.log(n - count // 2)


def _interpolate_log_growth(growth: sympy.Expr | None, point_count: int) -> float:
    """Interpolate ln tau linearly in the logarithm of the count, between cached values."""
    dropped_bits = max(0, point_count.bit_length() - _SIGNIFICANT_BITS + 2)
    low = point_count >> dropped_bits << dropped_bits
    low_value, high_value = (
        _compute_log_growth(growth, low),
        _compute_log_growth(growth, low + (1 << dropped_bits)),
    )
    weight = math.log1p((point_count - low) / low) / math.log1p((1 << dropped_bits) / low)
    return low_value + (high_value - low_value) * weight


@lru_cache(maxsize=1024)
def _compute_log_growth(growth: sympy.Expr | None, point_count: int) -> float:
    function, environment = (
        compile_expression(parse_expression("ln(tau(n))")),
        Environment({"n": point_count}, growth),
    )
    return evaluate_at_precision(lambda scope: float(function(scope)), environment, START_BITS)


def _estimate_log_bound(goal: CompiledRelation, environment: Environment) -> float:
    decision = evaluate_at_precision(goal.decide_in_scope, environment.with_values(delta=1), START_BITS)
    return decision.log_ratio if decision and not math.isnan(decision.log_ratio) else math.inf


def estimate_complexity(environment: Environment) -> int:
    """Return about ln(tau(m)/delta), in nats."""
    return _estimate_complexity(environment.growth, environment["m"], environment["delta"])


@lru_cache(maxsize=256)
def _estimate_complexity(growth: sympy.Expr | None, m: int, delta: Number) -> int:
    formula = parse_expression("4 - ln(delta)" if growth is None else "ln(tau(m)/delta) + 4")
    return math.ceil(
        compute_rounded_value(formula, Environment({"m": m, "delta": delta}, growth), up=True, digits=3)
    )


def _find_stationary_ghost_size(environment: Environment) -> tuple[int, Fraction]:
    """Return the g at which the moment bound is stationary, and the slope of ln tau there."""
    m, k, eps = int(environment["m"]), environment.get("k", 0), _to_fraction(environment["eps"])
    if not 0 < eps < 1:
        raise UndefinedError("eps must be between 0 and 1")
    # Floats are faster, and separate eps from the training error below this size.
    if m < _MAX_FLOAT_SIZE and 0 < float(eps) < 1:
        return _iterate_ghost_size(environment.growth, m, float(k), float(eps))
    return _iterate_ghost_size(environment.growth, m, _to_fraction(k), eps)


def _iterate_ghost_size[Real: (float, Fraction)](
    growth: sympy.Expr | None, m: int, k: Real, eps: Real
) -> tuple[int, Fraction]:
    ghost_size, slope = max(1, math.floor((eps * m - k) / (1 - eps))), Fraction(0)
    for _ in range(8):
        point_count = _quantize_count(m + ghost_size)
        slope = _compute_log_growth_slope(growth, point_count)
        # Fixed-point iteration converges at once for small eps, and ever more slowly as eps nears 1.
        if 2 * eps > 1 and k < m:
            slope = _solve_stationary_slope(slope * point_count / (m - k), eps)
        reduced_eps = eps * (1 + type(eps)(math.expm1(-min(float(slope), 700))))
        previous_ghost_size, ghost_size = (
            ghost_size,
            max(1, math.floor((reduced_eps * m - k) / (1 - reduced_eps))),
        )
        if 200 * abs(previous_ghost_size - ghost_size) <= m + ghost_size:
            break
    return ghost_size, slope


def _solve_stationary_slope(degree_per_example: Fraction | float, eps: Fraction | float) -> Fraction:
    """Return the slope at the optimum if tau were a power: the root of x = s (1 - eps e^-x)."""
    s, accuracy, error = (
        float(degree_per_example) if degree_per_example < 700 else 700.0,
        float(1 - eps),
        float(eps),
    )
    x = s
    for _step in range(6):
        x -= (x - s * (accuracy - error * math.expm1(-x))) / (1 - s * error * math.exp(-x))
    return Fraction(max(x, 0.0))


@lru_cache(maxsize=1024)
def _compute_log_growth_slope(growth: sympy.Expr, point_count: int) -> Fraction:
    stride, function = point_count // 1024 + 1, compile_expression(parse_expression("ln(tau(n + h)/tau(n))"))
    environment = Environment({"n": point_count, "h": stride}, growth)
    increase = evaluate_at_precision(lambda scope: float(function(scope)), environment, START_BITS // 2)
    return Fraction(max(increase, 0.0) if math.isfinite(increase) else stride) / stride


def _quantize_count(count: int) -> int:
    """Round `count`, so that nearby counts share one cached slope."""
    dropped_bits = max(0, count.bit_length() - _SIGNIFICANT_BITS)
    return (count >> dropped_bits << dropped_bits) + (1 << dropped_bits >> 1)


def _to_fraction(number: Number) -> Fraction:
    return Fraction(
        number if isinstance(number, int | Fraction) else compute_rounded_value(number, {}, up=True)
    )

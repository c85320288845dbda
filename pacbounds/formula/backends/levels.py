"""The level sum Z_W(n, z): z^(number of ones), summed over the n-bit strings with at most W - 1 changes."""

from flint import arb, ctx, fmpq

from pacbounds.errors import InputError, UndefinedError
from pacbounds.formula.backends.arithmetic import (
    ExactOrBall,
    can_stay_exact,
    enclose_power,
    is_exact,
    to_integer,
)
from pacbounds.formula.backends.tails import enclose_phi

MAX_LEVEL_WEIGHTS = 5000
_MAX_PRECISION_DOUBLINGS = 8


def enclose_level_sum(bits: int, weights: ExactOrBall, length: ExactOrBall, z: ExactOrBall) -> ExactOrBall:
    """Return Z_W(n, z), for a rational `z` in (0, 1]."""
    weight_count, n = (to_integer(value, "W and n in LevelSum(W, n, z)") for value in (weights, length))
    if weight_count < 1 or n < 1 or not (is_exact(z) and 0 < z <= 1):
        raise UndefinedError("LevelSum(W, n, z) needs W >= 1, n >= 1 and a rational z in (0, 1]")
    if weight_count >= n:
        return enclose_power(bits, 1 + z, length)
    if z == 1:
        return 2 * enclose_phi(bits, weights - 1, length - 1)
    if weight_count > MAX_LEVEL_WEIGHTS:
        raise InputError(f"W in LevelSum(W, n, z) may be at most {MAX_LEVEL_WEIGHTS:,}")
    if can_stay_exact(n * z.height_bits(), bits):
        return _sum_by_run_count(weight_count, n, z, z**n)
    # The recurrence cancels a few bits in each step.
    precision = ctx.prec + 2 * weight_count
    for doubling_count in range(_MAX_PRECISION_DOUBLINGS):
        with ctx.workprec(precision << doubling_count):
            total = _sum_by_run_count(weight_count, n, z, arb(z) ** n)
        if total.rel_accuracy_bits() > bits:
            break
    return total


def _sum_by_run_count(weight_count: int, n: int, z: fmpq, all_ones: ExactOrBall) -> ExactOrBall:
    """Sum the coefficients A(a, b) of x^n in u^a v^b, for a runs of ones and b runs of zeros.

    Here u = zx/(1 - zx) and v = x/(1 - x). The identities (1 - z)uv = zv - u, xu' = u + u² and
    xv' = v + v² give A(a, a), A(a + 1, a) and A(a, a + 1) from their values at a - 1.
    """
    p, q, gap = int(z.p), int(z.q), int(z.q - z.p)
    more_ones, more_zeros, total = all_ones, 1, all_ones + 1
    for runs in range(1, weight_count // 2 + 1):
        balanced_term = (more_zeros * p - more_ones * q) / gap
        total += 2 * balanced_term
        if 2 * runs < weight_count:
            unbalanced_term = balanced_term * (n - 2 * runs) / runs
            total += unbalanced_term
            more_ones = (balanced_term * (runs * (p + q) - q) - more_ones * ((n - 2 * runs + 1) * q)) / (
                runs * gap
            )
            more_zeros = unbalanced_term - more_ones
    return total

"""Enclosures of binomial and hypergeometric tails and of Φ_d(m), in time that does not grow with m."""

import math
from collections.abc import Callable
from functools import lru_cache

from flint import arb, ctx, fmpq

from pacbounds.errors import UndefinedError
from pacbounds.formula.backends.arithmetic import (
    ONE,
    ZERO,
    ExactOrBall,
    can_stay_exact,
    enclose_log_binomial,
    enclose_power,
    is_exact,
    to_integer,
)
from pacbounds.formula.functions import count_subsets

_HALF = fmpq(1, 2)


def enclose_phi(bits: int, d: ExactOrBall, m: ExactOrBall) -> ExactOrBall:
    """Return Φ_d(m), the number of subsets of m points that have at most d elements."""
    max_size, point_count = to_integer(d, "d in Phi(d, m)"), to_integer(m, "m in Phi(d, m)")
    if point_count < 0:
        raise UndefinedError("m in Phi(d, m) must not be negative")
    if max_size >= point_count:
        return enclose_power(bits, fmpq(2), m)
    if can_stay_exact(min(max_size * point_count.bit_length(), point_count + 8 * max_size), bits):
        return fmpq(count_subsets(max_size, point_count))
    return arb(2) ** point_count * _enclose_inexact_tail(bits, max_size, point_count, _HALF)


def enclose_binomial_tail(bits: int, k: ExactOrBall, m: ExactOrBall, p: ExactOrBall) -> ExactOrBall:
    """Return the probability of at most k successes in m trials with success probability p."""
    max_successes, trial_count = to_integer(k, "k in Bin(k, m, p)"), to_integer(m, "m in Bin(k, m, p)")
    if p < 0 or p > 1 or trial_count < 0:
        raise UndefinedError("Bin(k, m, p) needs m >= 0 and 0 <= p <= 1")
    if max_successes < 0 or max_successes >= trial_count:
        return ZERO if max_successes < 0 else ONE
    if is_exact(p) and p in (0, 1):
        return 1 - p
    if is_exact(p) and can_stay_exact(trial_count * p.height_bits(), bits):
        term = total = (1 - p) ** trial_count
        for i in range(max_successes):
            term *= p / (1 - p) * (trial_count - i) / (i + 1)
            total += term
        return total
    return _enclose_inexact_tail(bits, max_successes, trial_count, p)


def _enclose_inexact_tail(bits: int, k: int, m: int, p: ExactOrBall) -> ExactOrBall:
    if not 0 < p < 1:
        return arb.nan()
    if k > p * m:
        return 1 - _enclose_lower_tail(bits, m - k - 1, m, arb(1 - p), arb(p))
    return _enclose_lower_tail(bits, k, m, arb(p), arb(1 - p))


def _enclose_lower_tail(bits: int, k: int, m: int, p: ExactOrBall, q: ExactOrBall) -> ExactOrBall:
    """Bin(k; m, p) for k at or below the mean, where the last term is the largest."""
    last_term = (enclose_log_binomial(m, k) + k * p.log() + (m - k) * q.log()).exp()
    if k == 0:
        return last_term
    odds = q / p
    term_count = _estimate_term_count(bits, k * odds / (m - k + 1), arb(k) * (m - k) / m)
    if min(term_count, k) <= 6 * bits:
        return last_term * _sum_decreasing_terms(lambda i: odds * i / (m - i + 1), k, min(term_count, k))
    return last_term * (m - k) / q * _enclose_beta_integral(bits, k, m - k - 1, p, q)


def _estimate_term_count(bits: int, first_ratio: ExactOrBall, variance: ExactOrBall) -> int:
    """The estimate affects only the width of the enclosure."""
    slope, log_decay = max(-float(first_ratio.log()), 0.0), 0.75 * bits + 3
    scale = slope + math.sqrt(slope * slope + 2 * log_decay * float(1 / variance))
    return int(2 * log_decay / scale) + 2 if scale > 1e-9 else 10**12


def _sum_decreasing_terms(
    compute_ratio: Callable[[int], ExactOrBall], start: int, term_count: int
) -> ExactOrBall:
    """1 + r(start) + r(start) r(start - 1) + ..., where r >= 0 is nondecreasing."""
    tail_ratio = compute_ratio(start - term_count)
    if not tail_ratio < 1:
        return arb.nan()
    total = arb(1).union(1 / (1 - tail_ratio))
    for i in range(start - term_count + 1, start + 1):
        total = total * compute_ratio(i) + 1
    return total


def _enclose_beta_integral(bits: int, k: int, n: int, p: ExactOrBall, q: ExactOrBall) -> ExactOrBall:
    """The integral of f(u) = (1 + u/p)^k (1 - u/q)^n over [0, q], by Gauss-Legendre quadrature."""
    slope, curvature = n / q - k / p, k / p**2 + n / q**2
    log_decay = 0.8 * bits + 4
    length = (2 * log_decay / (slope + (slope**2 + 2 * log_decay * curvature).sqrt())).mid()
    if not 0 < length < q:
        return arb.nan()
    p_scale, q_scale = length / p, -length / q

    def evaluate_integrand(fraction: ExactOrBall) -> ExactOrBall:
        return (k * (fraction * p_scale).log1p() + n * (fraction * q_scale).log1p()).exp()

    node_count = bits * 4 // 3
    quadrature = sum(
        weight * evaluate_integrand(node) for node, weight in _compute_legendre_rule(node_count, ctx.prec)
    )
    # |1 + x| <= exp(Re x + |x|²/2) bounds f on the Bernstein ellipse of parameter 2, where
    # |u| <= 9/8 length and Re u >= -length/8. The error is then at most
    # (64/15) max|f| 2^(1 - 2 node_count).
    radius = length * 9 / 8
    max_modulus = ((slope * length / 8).max(-slope * radius) + curvature * radius**2 / 2).exp()
    error = max_modulus * 64 / 15 * arb(2) ** (1 - 2 * node_count)
    # f is log-concave, so after `length` it is bounded by its tangent exponential.
    end_slope = n / (q - length) - k / (p + length)
    remainder = evaluate_integrand(arb(1)) / end_slope if end_slope > 0 else arb.nan()
    return length * (quadrature + error.union(-error)) + remainder.union(0)


@lru_cache(maxsize=16)
def _compute_legendre_rule(node_count: int, _precision: int) -> list[tuple[ExactOrBall, ExactOrBall]]:
    """Nodes and weights on [0, 1]."""
    rule = (arb.legendre_p_root(node_count, index, weight=True) for index in range(node_count))
    return [((node + 1) / 2, weight / 2) for node, weight in rule]


def enclose_hypergeometric_tail(bits: int, *arguments: ExactOrBall) -> ExactOrBall:
    """Return the probability of at most k marked items in m draws without replacement from n items."""
    k, m, marked_count, n = (to_integer(argument, "each argument of Hyp") for argument in arguments)
    if not (0 <= m <= n and 0 <= marked_count <= n):
        raise UndefinedError("Hyp(k, m, K, n) needs m and K between 0 and n")
    min_marked_count = max(0, m + marked_count - n)
    if k < min_marked_count or k >= min(m, marked_count):
        return ZERO if k < min_marked_count else ONE
    if can_stay_exact(8 * n, bits):
        outcome_count = sum(
            math.comb(marked_count, i) * math.comb(n - marked_count, m - i) for i in range(k + 1)
        )
        return fmpq(outcome_count, math.comb(n, m))
    if k * n > m * marked_count:
        return 1 - enclose_hypergeometric_tail(bits, *map(fmpq, (m - k - 1, m, n - marked_count, n)))

    def compute_ratio(i: int) -> ExactOrBall:
        return arb(i * (n - marked_count - m + i)) / ((marked_count - i + 1) * (m - i + 1))

    last_term = (
        enclose_log_binomial(marked_count, k)
        + enclose_log_binomial(n - marked_count, m - k)
        - enclose_log_binomial(n, m)
    ).exp()
    term_count = min(
        k - min_marked_count,
        2000 * bits,
        k - min_marked_count and _estimate_term_count(bits, compute_ratio(k), arb(k)),
    )
    return last_term * _sum_decreasing_terms(compute_ratio, k, term_count)

"""Special functions over float arrays, most of them as logarithms so that they do not overflow."""

import math
from collections.abc import Callable
from fractions import Fraction

from flint import arb, ctx, fmpq
lazy import numpy as np
lazy from scipy import special

from pacbounds.errors import UndefinedError
from pacbounds.formula.backends.arithmetic import ExactOrBall

type FloatArray = np.ndarray
"""An array of floats, or a scalar that broadcasts like one."""


def compute_log_binomial(n: FloatArray, k: FloatArray) -> FloatArray:
    """Return ln C(n, k) by Stirling's series, arranged so that nothing cancels when n is far above k."""
    k = np.minimum(k, n - k)
    complement = n - k
    inverse = 1 / n
    leading_terms = k * (np.log(n) - 1) - (complement + 0.5) * np.log1p(-k * inverse)
    correction = _compute_stirling_correction(inverse) - _compute_stirling_correction(1 / complement)
    result = np.asarray(leading_terms + correction - special.gammaln(k + 1))
    is_small = np.broadcast_to(complement < 50, result.shape)
    if is_small.any():
        n, k = (np.broadcast_to(array, result.shape)[is_small] for array in (n, k))
        result[is_small] = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    return np.where(complement < 0, -np.inf, result) if np.min(complement) < 0 else result


def _compute_stirling_correction(x: FloatArray) -> FloatArray:
    return np.asarray(x * (1 / 12 - x * x * (1 / 360 - x * x / 1260)))


def compute_log_phi(d: FloatArray, m: FloatArray) -> FloatArray:
    """Return ln Φ_d(m)."""
    return _compute_log_tail(d, m, np.array(0.5), compute_log_binomial(m, d), m * np.log(2))


def compute_log_binomial_tail(k: FloatArray, m: FloatArray, p: FloatArray) -> FloatArray:
    """Return ln Bin(k; m, p)."""
    log_last_term = compute_log_binomial(m, k) + special.xlogy(k, p) + (m - k) * np.log1p(-p)
    return _compute_log_tail(k, m, p, log_last_term, 0.0)


def compute_lambert_w(x: FloatArray, branch: FloatArray | int = 0) -> FloatArray:
    """Return a branch of Lambert's W function, and nan where it is not real."""
    result = special.lambertw(x, np.asarray(branch, dtype=int), tol=1e-14)
    return np.where((result.imag == 0) & (branch % 1 == 0), result.real, np.nan)


def compute_log_elementwise(enclose: Callable[..., ExactOrBall], *arguments: FloatArray) -> FloatArray:
    """Return the logarithm of a function that only Arb evaluates, and nan where it is undefined."""

    def compute_log(*values: float) -> float:
        if not all(map(math.isfinite, values)):
            return math.nan
        try:
            value = enclose(64, *(fmpq(*Fraction(str(value)).as_integer_ratio()) for value in values))
        except UndefinedError:
            return math.nan
        return -math.inf if value == 0 else float(arb(value).log())

    with ctx.workprec(128):
        return np.asarray(np.vectorize(compute_log, otypes=[float])(*arguments))


def _compute_log_tail(
    k: FloatArray, m: FloatArray, p: FloatArray, log_last_term: FloatArray, offset: FloatArray | float
) -> FloatArray:
    """Return ln Bin(k; m, p) + offset. `log_last_term` includes the offset too."""
    odds = (1 - p) / p
    # Near and above the mean the series is slow, and the incomplete beta function does not underflow.
    uses_beta = (k > m * p) | ((k * odds > 0.5 * (m - k + 1)) & (log_last_term - offset > -600))
    if not np.any(uses_beta):
        return np.asarray(log_last_term + _compute_log_series(k, m, odds))
    log_tail = np.log(np.where(k >= m, 1.0, special.betaincc(k + 1, np.where(uses_beta, m - k, np.nan), p)))
    log_series = _compute_log_series(np.where(uses_beta, 0, k), m + uses_beta, odds)
    return np.where(uses_beta, log_tail + offset, log_last_term + log_series)


def _compute_log_series(k: FloatArray, m: FloatArray, odds: FloatArray) -> FloatArray:
    """Return ln of the sum over i <= k of C(m, i) odds^(k - i), relative to its last term."""
    total, term = np.ones(np.broadcast(k, m, odds).shape), np.array(1.0)
    divisor, flat_total, active_indices = m - k, total.reshape(-1), None
    while True:
        for _ in range(3):
            divisor = divisor + 1
            term, k = term * (np.maximum(k, 0) * odds) / divisor, k - 1
            flat_total[slice(None) if active_indices is None else active_indices] += np.ravel(term)
        is_active = np.ravel(term > 1e-15)
        if not is_active.any():
            return np.log(total)
        if is_active.mean() < 0.5:
            active_indices = (
                np.flatnonzero(is_active) if active_indices is None else active_indices[is_active]
            )
            term, divisor, k, odds = (
                np.ravel(array)[is_active] if np.size(array) > 1 else array
                for array in (term, divisor, k, odds)
            )

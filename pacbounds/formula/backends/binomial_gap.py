"""The largest probability, over all p, that a binomial proportion differs from p by more than eps."""

import math
from functools import cache, lru_cache

from flint import arb, arb_poly, ctx, fmpq, fmpz

from pacbounds.errors import InputError, UndefinedError
from pacbounds.formula.backends.arithmetic import ZERO, ExactOrBall, enclose_floor, is_exact, to_integer

MAX_GAP_TRIALS = 10_000
_BLOCK_LENGTH = 32


def enclose_binomial_gap(bits: int, trials: ExactOrBall, eps: ExactOrBall) -> ExactOrBall:
    """Return the supremum over p of P[|k/m - p| > eps], where k is binomial with m `trials`.

    While the range of counts within eps of p is fixed, its probability is unimodal in p. So, by symmetry,
    the supremum is a limit from above at some p = j/m + eps, where the range is (j, j + 2*eps*m].
    """
    m = to_integer(trials, "m in BinomialGap(m, eps)")
    if m < 1 or eps <= 0:
        raise UndefinedError("BinomialGap(m, eps) needs m >= 1 and eps > 0")
    if m > MAX_GAP_TRIALS:
        raise InputError(f"m in BinomialGap(m, eps) may be at most {MAX_GAP_TRIALS:,}")
    if eps >= 1:
        return ZERO
    width, index_count = enclose_floor(bits, 2 * eps * m), -enclose_floor(bits, (eps - 1) * m)
    if not (is_exact(width) and is_exact(index_count)):
        return arb.nan()
    # The coverage is subtracted from 1, which cancels about as many bits as Hoeffding's exponent has.
    with ctx.workprec(ctx.prec + int(4 * m * float(eps) ** 2)):
        return _maximize_failure(m, eps, int(width), int(index_count))


def _maximize_failure(m: int, eps: ExactOrBall, width: int, index_count: int) -> arb:
    coefficients, maximum = _list_binomial_coefficients(m), arb(0)

    @cache
    def get_block(block: int) -> arb_poly:
        return arb_poly(coefficients[block * _BLOCK_LENGTH : (block + 1) * _BLOCK_LENGTH + width])

    spacing, eps_ball = 1 / arb(m), arb(eps)
    centre = min(index_count - 1, max(0, math.floor(m * (0.5 - float(eps)))))
    for indices in (range(centre, index_count), range(centre - 1, -1, -1)):
        for step, index in enumerate(indices):
            p = spacing * index + eps_ball
            if step and step % 8 == 0 and _bound_outer_failure(m, eps, p) < maximum:
                break
            block, offset = divmod(index + 1, _BLOCK_LENGTH)
            failure = 1 - p
            odds = 1 / failure - 1
            series = get_block(block).right_shift(offset).truncate(width)(odds)
            maximum = maximum.max(1 - series * ((index + 1) * odds.log() + m * failure.log()).exp())
    return maximum


def _bound_outer_failure(m: int, eps: ExactOrBall, p: arb) -> arb:
    """Bound the failure probability at every parameter that is at least as far from 1/2 as `p`.

    This is binomial_normal, with the largest variance on each side of p in place of 1/4.
    """
    deviation, distance = arb(eps - fmpq(1, m)), abs(p - 0.5)
    if not deviation > 0:
        return arb(1)
    variances = (0.25 - offset**2 for offset in (distance, (distance - deviation).max(0)))
    return sum(((deviation * (m / (2 * variance)).sqrt()).erfc() for variance in variances), arb(0)) / 2


@lru_cache(maxsize=4)
def _list_binomial_coefficients(m: int) -> list[arb]:
    coefficient, coefficients = fmpz(1), []
    for k in range(m + 1):
        coefficients.append(arb(coefficient))
        coefficient = coefficient * (m - k) // (k + 1)
    return coefficients

"""The distributions of the lower bounds: their free parameters, and float estimates that select them."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction

from flint import arb

from pacbounds.numeric.evaluation import START_BITS, Environment, Number, Scope, Values, evaluate_at_precision
from pacbounds.numeric.rounding import compute_float_log, compute_rounded_value, format_decimal

_MAX_SUMMED_VARIANCE = 200
_MAX_SUMMED_MEAN = 1000
_MAX_POISSON_MEAN = 10**5
_MAX_EXPONENT_BITS = 10_000


class HardDistribution(ABC):
    """A family of distributions on shattered points. A learner fails if it errs on enough of the points."""

    count_symbol: str
    """The symbol of that number of points."""
    derived: tuple[str, ...] = ()
    """The symbols that `complete` computes."""

    @abstractmethod
    def get_count_range(self, values: Values) -> tuple[int, int]:
        """Return the least and the greatest number of points that is worth trying."""

    @abstractmethod
    def list_parameters(self, values: Values, count: int) -> list[Values]:
        """Return `values` with each choice of the missing parameters that is worth trying."""

    @abstractmethod
    def estimate(self, values: Values, m: float) -> float:
        """Return approximately the logarithm of the failure probability."""

    def complete(self, environment: Environment) -> Environment:
        """Add certified values of the symbols in `derived`."""
        return environment


class UnseenPoints(HardDistribution):
    """`D` points have mass eps/j each and random labels. One more point has the remaining mass."""

    count_symbol = "j"

    def get_count_range(self, values: Values) -> tuple[int, int]:
        """Return the range of `j`."""
        return 1, max(1, int(values.get("D", values["d"] - 1)))

    def list_parameters(self, values: Values, count: int) -> list[Values]:
        """Use as many points as have a total mass below 1."""
        point_count = min(values["d"] - 1, math.ceil(count / _round_eps_up(values["eps"])) - 1)
        return [{"j": count, "D": point_count, **values}]

    def estimate(self, values: Values, m: float) -> float:
        """Fit a binomial distribution to the mean and the variance of the number of errors."""
        count, point_count = int(values["j"]), int(values["D"])
        mass = min(float(values["eps"]) / count, 1 - 1e-15)
        log_mean = math.log(max(point_count, 1) / 2) + m * math.log1p(-mass)
        if point_count < 2 or mass >= 0.5:
            return _estimate_log_tail(count, max(point_count, 1), log_mean)
        # 1/trials is the relative deficit of E[X(X - 1)] against the squared mean.
        log_ratio = math.log1p(-1 / point_count) + m * math.log1p(-((mass / (1 - mass)) ** 2))
        return _estimate_log_tail(count, max(count, -1 / math.expm1(log_ratio)), log_mean)


class NoisyPoints(HardDistribution):
    """`d` equally likely points have labels that agree with a hidden coin with probability (1 + b)/2."""

    count_symbol = "t"
    derived = ("q", "s")

    def get_count_range(self, values: Values) -> tuple[int, int]:
        """Return the range of `t`."""
        dimension = int(values["d"])
        return min(dimension, math.floor(_round_eps_up(values["eps"]) * dimension) + 1), dimension

    def list_parameters(self, values: Values, count: int) -> list[Values]:
        """Spend about delta/30 on the Poisson tail. Small samples do better with more."""
        score = math.sqrt(2 * (math.log(30) - compute_float_log(values.get("delta", Fraction(1, 20))))) - 0.6
        return [
            {"t": count, "z": Fraction(f"{score * scale:.3g}"), **values} for scale in (1, 0.85, 0.7, 1.3)
        ]

    def estimate(self, values: Values, m: float) -> float:
        """Use normal approximations for the majority vote and for the Poisson tail."""
        count, dimension = int(values["t"]), int(values["d"])
        bias, mean = min(1.0, float(values["eps"]) * dimension / count), m + float(values["z"]) * math.sqrt(m)
        score = math.sqrt(2 * mean / dimension * bias**2 / (1 + math.sqrt(1 - bias**2)))
        log_tail = _estimate_log_tail(count, dimension, math.log(dimension) + _compute_log_normal_tail(score))
        shortfall = min(mean - m + 0.5, mean - 0.25) if m < 1e15 else float(values["z"]) * math.sqrt(m)
        log_shortfall = _compute_log_normal_tail(shortfall / math.sqrt(mean - shortfall / 3))
        # Past the point at which the difference vanishes, the estimate must still fall.
        excess = log_shortfall - log_tail
        return log_tail + (math.log1p(-math.exp(excess)) if excess < -0.01 else -4.6 - 100 * (excess + 0.01))

    def complete(self, environment: Environment) -> Environment:
        """Bound the error `q` of a majority vote from below, and the Poisson tail `s` from above."""

        def compute_bounds(scope: Scope) -> Environment:
            m, z, d, eps, t = (scope.values[name] for name in ("m", "z", "d", "eps", "t"))
            mean, digits = m + z * arb(m).sqrt(), 10 + len(str(d)) // 2
            error = _bound_majority_error(mean / d, arb(eps * d / t))
            shortfall = _bound_poisson_tail(arb(m), mean)
            return environment.with_values(
                q=_to_decimal(error.lower(), digits, up=False), s=_to_decimal(shortfall.upper(), 6, up=True)
            )

        return evaluate_at_precision(compute_bounds, environment, START_BITS)


def _bound_majority_error(mean: arb, bias: arb) -> arb:
    """Return at most P[U < V] + P[U = V]/2, for independent Poisson U and V of means mean*(1 ± bias)/2."""
    if mean > _MAX_SUMMED_MEAN:
        # The probability is the integral of (bias/2) exp(-x) I0(cx) over x > mean, and I0(y) >= e^y/√(2πy).
        c = (1 - bias**2).sqrt()
        return (mean * bias**2 / (1 + c)).sqrt().erfc() / 2 if c * mean > 1 else arb(0)
    right_mean, wrong_mean = mean * (1 + bias) / 2, mean * (1 - bias) / 2
    right_term = wrong_term = arb(1)
    total, right_partial_sum = arb(0), arb(0)
    for count in range(1, int(float(mean) / 2 + 6 * math.sqrt(float(mean))) + 20):
        total += wrong_term * (right_partial_sum + right_term / 2)
        right_partial_sum += right_term
        right_term, wrong_term = right_term * right_mean / count, wrong_term * wrong_mean / count
    return total * (-mean).exp()


def _bound_poisson_tail(m: arb, mean: arb) -> arb:
    """Return at least P[Poisson(mean) < m], for mean >= m."""
    # This is the limit of binomial_normal's inequality, before its use of Pinsker's.
    normal_bound = (mean - m + m * (m / mean).log()).lower().max(0).sqrt().erfc() / 2
    if not mean < _MAX_POISSON_MEAN:
        return normal_bound
    exact_tail = mean.gamma_upper(m, regularized=1)
    return exact_tail if exact_tail < normal_bound else normal_bound


def _to_decimal(value: arb, digits: int, *, up: bool) -> Number:
    mantissa, exponent = map(int, value.man_exp())
    if mantissa <= 0 or exponent + mantissa.bit_length() < -_MAX_EXPONENT_BITS:
        return Fraction(1, 1 << _MAX_EXPONENT_BITS) if up else Fraction(0)
    return Fraction(format_decimal(mantissa * Fraction(2) ** exponent, digits, up=up))


def _round_eps_up(eps: Number) -> Fraction:
    return Fraction(eps if isinstance(eps, int | Fraction) else compute_rounded_value(eps, {}, up=True))


def _compute_log_normal_tail(score: float) -> float:
    if score < 30:
        return math.log(math.erfc(score / math.sqrt(2)) / 2)
    return -score * score / 2 - math.log(score * math.sqrt(2 * math.pi))


def _estimate_log_tail(count: int, trials: float, log_mean: float) -> float:
    """Return about ln P[X >= count], for a binomial X with a real number of `trials` >= `count`."""
    log_p = min(log_mean - math.log(trials), -1e-9)
    p = math.exp(log_p)
    log_q = math.log1p(-p)
    if count * (1 - count / trials) > _MAX_SUMMED_VARIANCE or count < trials * p:
        successes, failures = count - 0.5, trials - count + 0.5
        divergence = successes * (math.log(successes / trials) - log_p)
        divergence += failures * (math.log1p(-successes / trials) - log_q)
        return _compute_log_normal_tail(
            math.copysign(math.sqrt(max(0.0, 2 * divergence)), successes - trials * p)
        )
    term = total = 1.0
    index, odds = count, p / (1 - p)
    while term > 1e-7 * total and index < trials:
        term *= (trials - index) * odds / (index + 1)
        total, index = total + term, index + 1
    log_choices = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
    return log_choices + count * log_p + (trials - count) * log_q + math.log(total)

"""The value of a term at a point, as an Arb ball, and the exact sign of a constant."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from flint import arb, ctx

from pacbounds.verify.kernel.algebra import is_zero
from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.terms import Atom, Exponent, Term, to_fmpq

PRECISIONS = (128, 1024, 8192)
MAX_SUM_LENGTH = 3000
NAN = arb("nan")


class PointEvaluator:
    """Evaluates terms at one point, and caches powers of atoms. A non-finite ball means no information."""

    def __init__(self, values: Mapping[str, Any], max_sum_length: int = MAX_SUM_LENGTH) -> None:
        self.values, self.max_sum_length = values, max_sum_length
        self._powers: dict[tuple[Atom, Exponent], Any] = {}

    def __call__(self, term: Term) -> Any:
        cache = self._powers
        result = arb(0)
        for monomial, value in term.parts.items():
            for factor in monomial:
                power = cache.get(factor)
                if power is None:
                    power = cache[factor] = self._evaluate_power(*factor)
                value = power * value
            result += value
        return result

    def _evaluate_power(self, base: Atom, exponent: Exponent) -> Any:
        if base.kind == "exp":
            return (self(base.args[0]) * to_fmpq(exponent)).exp()
        value = self._evaluate_atom(base)
        return value if exponent == 1 else value ** to_fmpq(exponent)

    def _evaluate_atom(self, base: Atom) -> Any:
        if base.kind == "var":
            return arb(self.values[base.name])
        if base.kind == "sum":
            return self._evaluate_sum(base)
        return FUNCTIONS[base.kind].evaluate(*map(self, base.args))

    def _evaluate_sum(self, base: Atom) -> Any:
        start, end = (self(limit).unique_fmpz() for limit in base.args[1:])
        if start is None or end is None or not -1 <= end - start < self.max_sum_length:
            return NAN
        indices = range(int(start), int(end) + 1)
        points = (PointEvaluator({**self.values, base.name: i}, self.max_sum_length) for i in indices)
        return sum((point(base.args[0]) for point in points), arb(0))


def get_ball_sign(ball: Any) -> int | None:
    return 1 if ball > 0 else -1 if ball < 0 else 0 if ball.is_zero() else None


@lru_cache(maxsize=1 << 12)
def decide_sign(term: Term) -> int | None:
    """Return the sign of a term without variables, or None if it is undecided."""
    if is_zero(term):
        return 0
    for precision in PRECISIONS:
        with ctx.workprec(precision):
            sign = get_ball_sign(PointEvaluator({})(term))
        if sign is not None:
            return sign
    return None

"""Interval enclosures of terms. An enclosure is valid wherever its term is defined."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from flint import ctx

from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.intervals import (
    POSITIVE,
    PRECISION,
    RATIONAL_ONE,
    RATIONAL_ZERO,
    REAL_LINE,
    KernelInterval,
    enclose_ball,
    enclose_elementary,
    enclose_power,
)
from pacbounds.verify.kernel.points import PointEvaluator
from pacbounds.verify.kernel.terms import Atom, Monomial, Term, group_terms, make_atom, to_fmpq


class IntervalEvaluator:
    """Encloses terms over a box of `ranges`. `enclose_argument` may narrow the argument of an atom."""

    def __init__(
        self,
        ranges: Mapping[str, KernelInterval],
        enclose_argument: Callable[[Term], KernelInterval] | None = None,
    ) -> None:
        self.ranges, self._enclose_argument = ranges, enclose_argument or self.enclose_tightly
        self._cache: dict[Monomial, KernelInterval] = {}

    def __call__(self, term: Term) -> KernelInterval:
        result = KernelInterval(RATIONAL_ZERO, RATIONAL_ZERO)
        for monomial, coefficient in _group_by_variables(term):
            if monomial not in self._cache:
                self._cache[monomial] = self._enclose_monomial(monomial)
            result = result.add(self._cache[monomial].multiply(coefficient) if monomial else coefficient)
        return result

    def enclose_tightly(self, term: Term) -> KernelInterval:
        """Also enclose a short sum as m * (sum / m), for each of its non-zero monomials m."""
        result = self(term)
        if result.low < 0 < result.high and len(term.parts) <= 3:
            for monomial, quotient in _divide_by_monomials(term):
                scale = self(monomial)
                if scale.is_positive or scale.is_negative:
                    result = result.intersect(scale.multiply(self(quotient)))
        return result

    def _enclose_monomial(self, monomial: Monomial) -> KernelInterval:
        powers = dict(monomial)
        factors = []
        # |u|^r is enclosed jointly with the integer power of u, and all exponentials as one.
        for base, exponent in monomial:
            if base.kind == "abs":
                argument = base.args[0]
                sign = -1 if len(argument.parts) > 1 else 1
                sibling = make_atom("inv", argument) if sign < 0 else next(iter(argument.outer_atoms), base)
                integer_exponent = sign * powers.get(sibling, 0) if sibling is not base else 0
                if integer_exponent and exponent + integer_exponent:
                    del powers[sibling]
                    exponent += integer_exponent
                else:
                    integer_exponent = 0
                factors.append(
                    enclose_power(self._enclose_argument(argument), exponent, integer_exponent % 2 == 1)
                )
                del powers[base]
        exponents = {m: to_fmpq(e) for a, e in powers.items() if a.kind == "exp" for m in a.args[0].parts}
        if exponents:
            factors.append(enclose_elementary("exp", self._enclose_argument(Term(exponents))))
        for base, exponent in powers.items():
            if base.kind != "exp":
                value = self._enclose_atom(base)
                factors.append(value if exponent == 1 else enclose_power(value, exponent, exponent % 2 == 1))
        result = factors.pop() if factors else KernelInterval(RATIONAL_ONE, RATIONAL_ONE)
        for factor in factors:
            result = result.multiply(factor)
        return result

    def _enclose_atom(self, base: Atom) -> KernelInterval:
        if base.kind == "var":
            return self.ranges.get(base.name, REAL_LINE)
        if base.kind == "sum":
            start, end = (self(limit) for limit in base.args[1:])
            indices = KernelInterval(start.low, end.high)
            box = IntervalEvaluator({**self.ranges, base.name: indices})
            body = REAL_LINE if indices.is_empty else box(base.args[0])
            # An undefined body can still occur in an empty sum.
            return (REAL_LINE if body.is_empty else body).multiply(self(base.args[2] - base.args[1] + 1))
        return FUNCTIONS[base.kind].enclose(
            *map(self._enclose_argument, base.args[:1]), *map(self, base.args[1:])
        )


@lru_cache(maxsize=1 << 12)
def _enclose_constant(term: Term) -> KernelInterval:
    if term.rational is not None:
        return KernelInterval(term.rational, term.rational)
    with ctx.workprec(PRECISION):
        ball = PointEvaluator({})(term)
        return enclose_ball(ball).intersect(
            POSITIVE if ball > 0 else POSITIVE.negate() if ball < 0 else REAL_LINE
        )


@lru_cache(maxsize=1 << 14)
def _group_by_variables(term: Term) -> list[tuple[Monomial, KernelInterval]]:
    return [
        (monomial, _enclose_constant(c)) for monomial, c in group_terms(term, lambda a: a.variables).items()
    ]


@lru_cache(maxsize=1 << 12)
def _divide_by_monomials(term: Term) -> list[tuple[Term, Term]]:
    invertible_monomials = [m for m, _ in term.items if m and all(a.kind in {"var", "exp"} for a, _ in m)]
    return [
        (Term({m: RATIONAL_ONE}), term * Term({tuple((a, -e) for a, e in m): RATIONAL_ONE}))
        for m in invertible_monomials
    ]

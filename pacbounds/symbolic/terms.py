"""A formula as a sum of coefficients times monomials in the unknown."""

from collections.abc import Callable
from functools import reduce

import sympy

from pacbounds.symbolic.expressions import ONE, ZERO, expand_products, get_symbols
from pacbounds.symbolic.inequality import Inequality, require_positive

_MAX_EXPANDED_POWER = 4

type Monomial = frozendict[sympy.Expr, sympy.Expr]
"""Bases that depend on the unknown, with exponents that do not. `exp(c*s)` has the base `exp(s)`."""

type Terms = dict[Monomial, sympy.Expr]
"""The nonzero coefficient of each monomial."""

CONSTANT_MONOMIAL: Monomial = frozendict()


def build_power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Return `base^exponent` for a base of a monomial."""
    return sympy.exp(exponent * base.args[0]) if isinstance(base, sympy.exp) else base**exponent


def build_monomial(monomial: Monomial) -> sympy.Expr:
    """Return a monomial as an expression."""
    return sympy.Mul(*(build_power(base, exponent) for base, exponent in monomial.items()))


def build_sum(terms: Terms) -> sympy.Expr:
    """Return terms as an expression."""
    return sympy.Add(*(coefficient * build_monomial(monomial) for monomial, coefficient in terms.items()))


def multiply_monomials(first: Monomial, second: Monomial) -> Monomial:
    """Return the product of two monomials."""
    exponents = {base: first.get(base, ZERO) + second.get(base, ZERO) for base in (*first, *second)}
    return frozendict({base: exponent for base, exponent in exponents.items() if exponent != 0})


def divide_monomials(numerator: Monomial, denominator: Monomial) -> Monomial:
    """Return the quotient of two monomials."""
    return multiply_monomials(numerator, raise_monomial(denominator, -ONE))


def raise_monomial(monomial: Monomial, power: sympy.Expr) -> Monomial:
    """Return a power of a monomial whose bases are positive."""
    return frozendict({base: exponent * power for base, exponent in monomial.items()})


def _add_terms(*summands: Terms) -> Terms:
    total: Terms = {}
    for terms in summands:
        for monomial, coefficient in terms.items():
            total[monomial] = total.get(monomial, ZERO) + coefficient
    return {m: c for m, c in total.items() if c != 0 and not (c.is_Add and expand_products(c) == 0)}


class TermCollector:
    """Collects terms, and records the sign conditions under which its rewriting is valid.

    Parameters
    ----------
    unknown : sympy.Symbol
    guess_sign : callable
        Proposes the sign, 1 or -1, of an expression.
    is_expanding : bool
        Multiply out products of sums, and split logarithms and exponentials.
    """

    def __init__(
        self, unknown: sympy.Symbol, guess_sign: Callable[[sympy.Expr], int], *, is_expanding: bool
    ) -> None:
        self._unknown, self._guess_sign, self._is_expanding = unknown, guess_sign, is_expanding
        self.conditions: list[Inequality] = []

    def collect(self, node: sympy.Expr) -> Terms:
        """Return the terms of `node`."""
        if not self._is_dependent(node):
            return {} if node == 0 else {CONSTANT_MONOMIAL: node}
        if node.is_Add:
            return _add_terms(*map(self.collect, node.args))
        if node.is_Mul:
            is_distributed = self._is_expanding or sum(map(self._is_dependent, node.args)) == 1
            factors = [self.collect(factor) for factor in node.args]
            return reduce(self.multiply, factors if is_distributed else map(self._to_single_term, factors))
        if node.is_Pow and self._is_dependent(node.exp):
            self.conditions.append(require_positive(node.base))
            return self._collect_exponential(node.exp * sympy.log(node.base))
        if node.is_Pow:
            return self._raise_terms(self.collect(node.base), node.exp)
        if isinstance(node, sympy.exp):
            return self._collect_exponential(node.args[0])
        if isinstance(node, sympy.log) and self._is_expanding:
            return self.collect_logarithm(node.args[0])
        return {frozendict({node: ONE}): ONE}

    def multiply(self, first: Terms, second: Terms) -> Terms:
        """Return the terms of a product."""
        products = []
        for left, left_coefficient in first.items():
            for right, right_coefficient in second.items():
                monomial = multiply_monomials(left, right)
                sums = {b: e for b, e in monomial.items() if self._is_expanding and self._is_expandable(b, e)}
                rest = frozendict({base: exponent for base, exponent in monomial.items() if base not in sums})
                factors = (self._raise_terms(self.collect(base), exponent) for base, exponent in sums.items())
                products.append(reduce(self.multiply, factors, {rest: left_coefficient * right_coefficient}))
        return _add_terms(*products)

    def collect_logarithm(self, argument: sympy.Expr) -> Terms:
        """Return the terms of the logarithm of the positive expression `argument`."""
        factored_collector = TermCollector(self._unknown, self._guess_sign, is_expanding=False)
        ((monomial, coefficient),) = factored_collector._to_positive_term(
            factored_collector.collect(argument) or {CONSTANT_MONOMIAL: ZERO}
        ).items()
        self.conditions += factored_collector.conditions
        summands = [self.collect(sympy.log(coefficient))]
        self.conditions.append(require_positive(coefficient))
        for base, exponent in monomial.items():
            is_exponential = isinstance(base, sympy.exp)
            logarithm = (
                self.collect(base.args[0]) if is_exponential else {frozendict({sympy.log(base): ONE}): ONE}
            )
            self.conditions += [] if is_exponential else [require_positive(base)]
            summands.append(self.multiply({CONSTANT_MONOMIAL: exponent}, logarithm))
        return _add_terms(*summands)

    def _is_dependent(self, node: sympy.Expr) -> bool:
        return self._unknown in get_symbols(node)

    @staticmethod
    def _is_expandable(base: sympy.Expr, exponent: sympy.Expr) -> bool:
        return bool(base.is_Add and exponent.is_Integer and 0 < exponent <= _MAX_EXPANDED_POWER)

    def _collect_exponential(self, exponent: sympy.Expr) -> Terms:
        product: Terms = {CONSTANT_MONOMIAL: ONE}
        for monomial, coefficient in self.collect(exponent).items():
            argument = build_monomial(monomial)
            if not monomial:
                factor = {CONSTANT_MONOMIAL: sympy.exp(coefficient)}
            elif isinstance(argument, sympy.log):
                factor = self._raise_terms(self.collect(argument.args[0]), coefficient)
            else:
                factor = {frozendict({sympy.exp(argument, evaluate=False): coefficient}): ONE}
            product = self.multiply(product, factor)
        return product

    def _raise_terms(self, terms: Terms, power: sympy.Expr) -> Terms:
        if not terms:
            return terms
        if self._is_expanding and len(terms) > 1 and power.is_Integer and 0 < power <= _MAX_EXPANDED_POWER:
            return reduce(self.multiply, [terms] * int(power))
        single_term = self._to_single_term(terms) if power.is_Integer else self._to_positive_term(terms)
        ((monomial, coefficient),) = single_term.items()
        if not power.is_Integer:
            # A fractional power of zero is defined, so only a sign is required.
            is_strict = not (power.is_Rational and power > 0)
            bases = (base for base in (coefficient, *monomial) if not isinstance(base, sympy.exp))
            self.conditions += [Inequality(ZERO, base, is_strict) for base in bases]
        return self.multiply({CONSTANT_MONOMIAL: coefficient**power}, {raise_monomial(monomial, power): ONE})

    def _to_single_term(self, terms: Terms) -> Terms:
        """Write a sum as its common monomial times one new base."""
        if len(terms) <= 1:
            return terms
        common_factor = {}
        for base in next(iter(terms)):
            exponents = [monomial.get(base, ZERO) for monomial in terms]
            if len(set(exponents)) == 1 or all(e.is_Rational and e * exponents[0] > 0 for e in exponents):
                common_factor[base] = exponents[0] if len(set(exponents)) == 1 else min(exponents, key=abs)
        rest = {
            divide_monomials(m, frozendict(common_factor)): coefficient for m, coefficient in terms.items()
        }
        slope = rest.get(frozendict({self._unknown: ONE}), ONE)
        scale = abs(slope) if len(rest) == 2 and slope.is_Rational else ONE
        base = build_sum({monomial: coefficient / scale for monomial, coefficient in rest.items()})
        sign = self._guess_sign(base)
        return {multiply_monomials(frozendict(common_factor), frozendict({sign * base: ONE})): sign * scale}

    def _to_positive_term(self, terms: Terms) -> Terms:
        """Write a positive expression as one term whose coefficient and bases seem positive."""
        ((monomial, coefficient),) = self._to_single_term(terms).items()
        bases = {}
        for base, exponent in monomial.items():
            sign = self._guess_sign(base) if exponent.is_Integer and not isinstance(base, sympy.exp) else 1
            bases[sign * base] = exponent
            coefficient *= (-ONE) ** exponent if sign < 0 else ONE
        return {frozendict(bases): coefficient}

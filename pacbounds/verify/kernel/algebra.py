"""Factorization and the elementary functions, on terms in normal form."""

from collections import Counter
from fractions import Fraction
from functools import lru_cache
from math import comb, lcm
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from pacbounds.verify.kernel.terms import (
    ONE,
    ZERO,
    Atom,
    Exponent,
    Monomial,
    SingularityError,
    Term,
    add_terms,
    from_atom,
    from_monomial,
    group_terms,
    make_atom,
    multiply_terms,
    to_exponent,
    to_term,
)

# Above these limits a sum is not factored, and a power, factorial or sum stays an atom.
MAX_DEGREE = 120
MAX_EXPANDED_SIZE = 2000
MAX_POWER_OF_SUM = 24


class Factors(NamedTuple):
    """constant * (a product of powers of atoms) * (a product of integer powers of sums)."""

    constant: Any
    atoms: Monomial
    sums: tuple[tuple[Term, int], ...]


def split_content(term: Term) -> tuple[Any, Term]:
    """Return (c, p) with term = c * p, where p has coprime integer coefficients and the first is positive."""
    content = fmpq(0)
    for coefficient in term.parts.values():
        content = content.gcd(coefficient)
    content = content if term.items[0][1] > 0 else -content
    return content, term * (1 / content)


@lru_cache(maxsize=1 << 14)
def factor(term: Term) -> Factors:
    sums: Counter[Term] = Counter()
    while reciprocal := next((a for a in term.outer_atoms if a.kind == "inv"), None):
        groups = {
            int(m[0][1]) if m else 0: c for m, c in group_terms(term, lambda a: a is reciprocal).items()
        }
        term = add_terms(c * reciprocal.args[0] ** (max(groups) - power) for power, c in groups.items())
        sums[reciprocal.args[0]] -= max(groups)
    if not term:
        return Factors(fmpq(0), (), ())
    rows = [dict(monomial) for monomial in term.parts]
    min_exponents = {a: min(row.get(a, 0) for row in rows) for a in term.outer_atoms}
    bases = [a for a in term.outer_atoms if any(row.get(a, 0) != min_exponents[a] for row in rows)]
    units = [lcm(*((row.get(a, 0) - min_exponents[a]).denominator for row in rows)) for a in bases]
    polynomial = {
        tuple(int((row.get(a, 0) - min_exponents[a]) * unit) for a, unit in zip(bases, units, strict=True)): c
        for row, c in zip(rows, term.parts.values(), strict=True)
    }
    constant, irreducibles = _factor_polynomial(polynomial)
    for irreducible, power in irreducibles:
        parts = {
            tuple(
                (a, to_exponent(Fraction(int(e), u))) for a, e, u in zip(bases, row, units, strict=True) if e
            ): c
            for row, c in irreducible.items()
        }
        content, base = split_content(Term(parts))
        constant *= content**power
        sums[base] += power
    sorted_factors = sorted(((base, e) for base, e in sums.items() if e), key=lambda pair: pair[0].key)
    return Factors(constant, tuple((a, e) for a, e in min_exponents.items() if e), tuple(sorted_factors))


def _factor_polynomial(polynomial: dict[tuple[int, ...], Any]) -> tuple[Any, list[tuple[Any, int]]]:
    if len(polynomial) == 1:
        return next(iter(polynomial.values())), []
    if not 1 < max(map(sum, polynomial)) <= MAX_DEGREE:
        return fmpq(1), [(polynomial, 1)]
    ring = fmpq_mpoly_ctx.get(("x", len(next(iter(polynomial)))), "lex")
    constant, irreducibles = ring.from_dict(polynomial).factor()
    return constant, [(irreducible.to_dict(), int(power)) for irreducible, power in irreducibles]


def is_zero(term: Term) -> bool:
    return not term or (any(a.kind == "inv" for a in term.outer_atoms) and not factor(term).constant)


def expand_factors(factors: Factors, exponent: int = 1) -> Term:
    """Return the product of `factors`, raised to an integer power."""
    scale = factors.constant if exponent > 0 else 1 / factors.constant
    sums = [(base, e * exponent) for base, e in factors.sums]
    return multiply_terms(
        [to_term(scale) ** abs(exponent), *(from_atom(a, e * exponent) for a, e in factors.atoms)]
        + [base**e if e > 0 else from_atom(make_atom("inv", base), -e) for base, e in sums]
    )


def _factor_nonzero_term(term: Term) -> Factors:
    factors = factor(term)
    if not factors.constant:
        raise SingularityError("a division by zero, or the logarithm of zero")
    return factors


def raise_to_power(term: Term, exponent: int) -> Term:
    return term**exponent if exponent >= 0 else expand_factors(_factor_nonzero_term(term), exponent)


def divide(numerator: Term, denominator: Term) -> Term:
    return numerator * raise_to_power(denominator, -1)


def _factor_magnitude(term: Term) -> list[tuple[Term | Atom, Exponent]]:
    """Factor |term| into powers of |prime|, |atom| and |sum|. An exp factor is returned as an `Atom`."""
    constant, atoms, sums = _factor_nonzero_term(term)
    bases: list[tuple[Term | Atom, Exponent]] = [*sums]
    for integer, sign in ((abs(constant.p), 1), (constant.q, -1)):
        primes = integer.factor_smooth(15) if integer.bit_length() < 2000 else [(integer, 1)]
        bases += [(to_term(prime), sign * int(e)) for prime, e in primes]
    return bases + [
        (a if a.kind == "exp" else a.args[0] if a.kind == "abs" else from_atom(a), e) for a, e in atoms
    ]


@lru_cache(maxsize=1 << 12)
def log(term: Term) -> Term:
    """Return ln|term|."""
    return add_terms(
        (b.args[0] if isinstance(b, Atom) else from_atom(make_atom("log", b))) * e
        for b, e in _factor_magnitude(term)
    )


def root(term: Term, exponent: Exponent) -> Term:
    """Return |term| raised to a rational power."""
    if exponent > 0 and is_zero(term):
        return ZERO
    return multiply_terms(
        from_atom(b if isinstance(b, Atom) else make_atom("abs", b), e * exponent)
        for b, e in _factor_magnitude(term)
    )


def exp(term: Term) -> Term:
    def exponentiate_part(monomial: Monomial, coefficient: Any) -> Term:
        if len(monomial) == 1 and monomial[0][0].kind == "log" and monomial[0][1] == 1:
            base = monomial[0][0].args[0]
            if abs(coefficient) <= (MAX_EXPANDED_SIZE if len(base.parts) == 1 else MAX_POWER_OF_SUM):
                return root(base, to_exponent(coefficient))
        return from_atom(make_atom("exp", from_monomial(monomial)), to_exponent(coefficient))

    return multiply_terms(
        exponentiate_part(monomial, coefficient) for monomial, coefficient in cancel_factors(term).items
    )


def power(base: Term, exponent: Term) -> Term:
    """Return base ** exponent, with 0 ** 0 = 1. A negative base requires an integer exponent."""
    value = exponent.rational
    if value is not None and abs(value) <= (MAX_EXPANDED_SIZE if len(base.parts) <= 1 else MAX_POWER_OF_SUM):
        return raise_to_power(base, int(value.p)) if value.q == 1 else root(base, to_exponent(value))
    return ONE if base == ONE else from_atom(make_atom("pow", base, exponent))


def to_small_int(term: Term) -> int | None:
    value = term.rational
    return int(value.p) if value is not None and value.q == 1 and abs(value) <= MAX_EXPANDED_SIZE else None


def factorial(term: Term) -> Term:
    value = to_small_int(term)
    return (
        from_atom(make_atom("factorial", term)) if value is None or value < 0 else to_term(fmpz.fac_ui(value))
    )


def binomial(n: Term, k: Term) -> Term:
    """Return C(n, k) for integers n >= 0 and k. It is 0 unless 0 <= k <= n."""
    n_value, k_value = to_small_int(n), to_small_int(k)
    if n_value is not None and k_value is not None and min(n_value, k_value) >= 0:
        return to_term(comb(n_value, k_value))
    for count in (k_value, to_small_int(n - k)):
        if count is not None and (count <= 12 or n.rational is not None):
            return multiply_terms((n - i) * fmpq(1, i + 1) for i in range(count)) if count >= 0 else ZERO
    return from_atom(make_atom("binomial", n, k))


def floor(term: Term) -> Term:
    return from_atom(make_atom("floor", term)) if term.rational is None else to_term(term.rational.floor())


def make_fresh_name(stem: str, reserved_names: frozenset[str]) -> str:
    return next(
        name for i in range(len(reserved_names) + 1) if (name := f"{stem}{i or ''}") not in reserved_names
    )


@lru_cache(maxsize=1 << 14)
def cancel_factors(term: Term) -> Term:
    """Cancel common factors in the coefficient of each transcendental monomial."""
    if all(a.kind != "inv" for a in term.outer_atoms):
        return term
    if is_zero(term):
        return ZERO
    denominator_atoms = {b for a in term.outer_atoms if a.kind == "inv" for b in a.args[0].outer_atoms}
    parts = []
    for monomial, coefficient in group_terms(
        term, lambda a: a.kind not in {"var", "inv"} and a not in denominator_atoms
    ).items():
        depth: Counter[Term] = Counter()
        for row in coefficient.parts:
            depth |= Counter({a.args[0]: int(e) for a, e in row if a.kind == "inv"})
        if depth and len(coefficient.parts) > 1:
            factors = factor(coefficient)
            if -sum(e for _, e in factors.sums if e < 0) < depth.total():
                coefficient = expand_factors(factors)
        parts.append(coefficient * from_monomial(monomial))
    return add_terms(parts)

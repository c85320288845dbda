"""Candidate roots of a term. A wrong candidate costs only time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

from flint import fmpq

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Domain
from pacbounds.verify.kernel.points import PointEvaluator, get_ball_sign
from pacbounds.verify.kernel.terms import (
    ONE,
    PI,
    ZERO,
    Atom,
    RuleError,
    Term,
    add_terms,
    from_atom,
    from_monomial,
    group_terms,
    make_atom,
    make_variable,
)
from pacbounds.verify.search.samples import get_samples


def list_factors(term: Term) -> list[tuple[Term, int]]:
    """Return factors with integer powers whose product is a rational multiple of `term`."""
    _, atoms, sums = algebra.factor(term)
    return [
        (from_atom(a, e), 1) if a.kind in {"exp", "abs"} else (from_atom(a), int(e)) for a, e in atoms
    ] + list(sums)


@lru_cache(maxsize=1 << 11)
def find_zeros(term: Term, name: str, depth: int = 0) -> list[Term]:
    """Return values of `name`, in terms of the other variables, at which `term` may vanish."""
    result: list[Term] = []
    for factor, power in list_factors(term) if depth < 4 else []:
        if power > 0 and name in factor.variables:
            with suppress(RuleError):
                result.extend(_iter_factor_zeros(factor, name, depth + 1))
    return list(dict.fromkeys(result))


def _iter_factor_zeros(factor: Term, name: str, depth: int) -> Iterator[Term]:
    unknown = make_atom("var", name=name)
    groups = group_terms(factor, lambda a: name in a.variables)
    dependent_atoms = [a for a in factor.outer_atoms if name in a.variables]
    if affine := factor.split_linear(unknown):
        yield algebra.divide(-affine[1], affine[0])
    elif len(groups) == 1:
        yield from _invert_atom(dependent_atoms[0], ZERO, name, depth)
    elif (
        all(a.kind == "log" for a in dependent_atoms)
        and len(dependent_atoms) > 1
        and all(sum(e for _, e in m) <= 1 for m in groups)
    ):
        scaled_factor = algebra.cancel_factors(algebra.divide(factor, groups[((dependent_atoms[0], 1),)]))
        exponential = algebra.exp(scaled_factor)
        for side in (1, -1):
            yield from (
                find_zeros(exponential - ONE * side, name, depth)
                if not _contains_abs(exponential)
                else find_zeros(exponential**2 - 1, name, depth)
            )
    elif len(groups) == 2:
        (first_monomial, a), (second, b) = sorted(groups.items(), key=lambda group: len(group[0]))
        ratio = algebra.divide(from_monomial(second), from_monomial(first_monomial))
        if [base.kind for base in dependent_atoms] == ["log"] and ratio == from_atom(dependent_atoms[0]):
            yield from _invert_atom(dependent_atoms[0], algebra.divide(-a, b), name, depth)
        else:
            yield from find_zeros(algebra.log(ratio) - algebra.log(a) + algebra.log(b), name, depth)
    elif dependent_atoms == [unknown] and set(groups) == {(), ((unknown, 1),), ((unknown, 2),)}:
        c, b, a = groups[()], groups[((unknown, 1),)], groups[((unknown, 2),)]
        discriminant_root = algebra.root(b * b - a * c * 4, Fraction(1, 2))
        yield from (algebra.divide(discriminant_root * side - b, a * 2) for side in (1, -1))
    else:
        for base in dependent_atoms:
            if base.kind == "abs" and {e for m in factor.parts for a, e in m if a is base} == {
                Fraction(1, 2)
            }:
                rest = add_terms(part for part in factor if base not in part.outer_atoms)
                for side in (1, -1):
                    coefficient = algebra.cancel_factors(
                        Term(
                            {
                                tuple(f for f in m if f[0] is not base): c
                                for m, c in (factor - rest).parts.items()
                            }
                        )
                    )
                    yield from find_zeros(
                        coefficient * coefficient * base.args[0] * side - rest * rest, name, depth
                    )
                break


def _contains_abs(term: Term) -> bool:
    return any(a.kind == "abs" for a in term.outer_atoms)


def _invert_atom(base: Atom, value: Term, name: str, depth: int) -> Iterator[Term]:
    """Yield the solutions of base = value."""
    preimages: dict[str, Callable[[], list[Term]]] = {
        "log": lambda: [algebra.exp(value), -algebra.exp(value)],
        "abs": lambda: [value, -value],
        "atan": lambda: [] if value else [ZERO],
        "sin": lambda: [] if value else [ZERO, PI, -PI],
        "cos": lambda: [] if value else [PI * fmpq(1, 2), PI * fmpq(-1, 2)],
    }
    for preimage in preimages.get(base.kind, list)():
        yield from find_zeros(base.args[0] - preimage, name, depth)


def iter_simple_zeros(domain: Domain, term: Term, name: str) -> Iterator[Term]:
    """Yield simple values of `name` at which `term` appears to vanish identically."""
    other_variables = [make_variable(other_name) for other_name in sorted(term.variables - {name})]
    for candidate in [
        ZERO,
        ONE,
        *other_variables,
        ONE * fmpq(1, 2),
        *(ONE - other_name for other_name in other_variables),
    ]:
        points = get_samples(domain, term)[:3]
        substituted_values = [
            PointEvaluator({**point.values, name: point(candidate)})(term) for point in points
        ]
        if (
            substituted_values
            and any(value.is_finite() for value in substituted_values)
            and not any(get_ball_sign(value) for value in substituted_values)
        ):
            yield candidate


def bracket_sign_changes(domain: Domain, term: Term, name: str, bits: int = 80) -> list[tuple[Any, Any]]:
    """Return narrow brackets in which a term of one variable changes sign."""
    signed_samples = sorted(
        (point.values[name], sign)
        for point in get_samples(domain, term, make_variable(name))
        if (sign := get_ball_sign(point(term)))
    )
    brackets = []
    for (low, sign), (high, next_sign) in pairwise(signed_samples):
        if sign != next_sign:
            for _ in range(bits + 100):
                if high - low <= max(abs(low), abs(high), fmpq(1, 2**20)) / 2**bits:
                    break
                middle = (
                    (low + high) / 2
                    if low <= 0 or high < 4 * low
                    else low * 2 ** (((high / low).floor().bit_length()) // 2)
                )
                low, high = (
                    (middle, high)
                    if get_ball_sign(PointEvaluator({name: middle})(term)) == sign
                    else (low, middle)
                )
            brackets.append((low, high))
    return brackets

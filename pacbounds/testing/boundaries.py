"""The values of one variable at which a condition changes between true and false."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise

import sympy
from flint import arb, ctx, fmpq, fmpq_poly

from pacbounds.errors import InputError, UndefinedError
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Number, Values, compile_expression, evaluate_at_precision
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.testing.conditions import PRECISION_BITS, is_satisfied
from pacbounds.testing.intervals import find_simplest_rational

MAX_DEGREE, MAX_HEIGHT_BITS = 8, 128
BOUNDARY_TOLERANCE = Fraction(1, 10**30)
"""The relative distance within which a rational approximates an irrational boundary."""
MAX_EXPONENT = 20_000
_MAGNITUDES = [Fraction(10) ** (sign * k) for k in (1, 2, 3, 4, 6, 9, 15, 30, 100, 300) for sign in (1, -1)]
_MAGNITUDES += [Fraction(n, 4) for n in (1, 2, 3, 4, 6, 8, 12, 16, 20, 28)]
PROBE_POINTS = sorted([Fraction(0), *_MAGNITUDES, *(-magnitude for magnitude in _MAGNITUDES)])


@cache
def extract_coefficients(condition: CompiledRelation, name: str) -> tuple[tuple[sympy.Expr, ...], ...] | None:
    """Return the coefficients, in ascending order, of the difference of the sides as a function of `name`.

    A polynomial gives one tuple, a rational function its numerator's and denominator's, and any other None.
    """
    symbol = sympy.Symbol(name)
    difference = to_canonical_form(condition.greater_side) - to_canonical_form(condition.lesser_side)
    powers = (power.exp for power in difference.atoms(sympy.Pow) if power.has(symbol))
    if not all(exponent.is_Integer and abs(exponent) <= MAX_DEGREE for exponent in powers):
        return None
    if not difference.is_rational_function(symbol):
        return None
    polynomials = []
    for part in difference.as_numer_denom() if not difference.is_polynomial(symbol) else [difference]:
        derivatives = [part]
        while derivatives[-1].has(symbol) and len(derivatives) <= MAX_DEGREE:
            derivatives.append(derivatives[-1].diff(symbol) / len(derivatives))
        if derivatives[-1].has(symbol):
            return None
        polynomials.append(tuple(derivative.xreplace({symbol: sympy.S.Zero}) for derivative in derivatives))
    return tuple(polynomials)


@lru_cache(maxsize=4096)
def find_boundaries(
    condition: CompiledRelation, name: str, is_integer: bool, other_values: tuple[tuple[str, Number], ...]
) -> tuple[Fraction, ...]:
    """Return rationals at each detected boundary in `name`, or just on both sides of it."""
    point = dict(other_values)
    if polynomials := extract_coefficients(condition, name):
        with suppress(InputError):
            return tuple(root for polynomial in polynomials for root in _iter_roots(polynomial, point))
    return tuple(_iter_bisected_boundaries(condition, name, is_integer, point))


def _iter_roots(polynomial: tuple[sympy.Expr, ...], point: Values) -> Iterator[Fraction]:
    values = evaluate_at_precision(
        lambda scope: [compile_expression(part)(scope) for part in polynomial], point, PRECISION_BITS
    )
    is_exact = all(type(value) is fmpq for value in values)
    approximation = fmpq_poly([_compute_midpoint(value) for value in values])
    if approximation.degree() < 1:
        return
    if approximation.degree() > 2 and max(c.height_bits() for c in approximation.coeffs()) > MAX_HEIGHT_BITS:
        raise UndefinedError("the roots may cluster too tightly to isolate")
    roots = [root for root, _ in approximation.roots()]
    yield from map(_to_fraction, roots if is_exact else [])
    if approximation.degree() > 1:
        with ctx.workprec(PRECISION_BITS):
            roots = [
                _compute_midpoint(root.real)
                for root, _ in approximation.complex_roots()
                if root.imag.is_zero()
            ]
    for root in map(_to_fraction, roots if approximation.degree() > 1 or not is_exact else []):
        tolerance = abs(root) * BOUNDARY_TOLERANCE
        yield from (
            find_simplest_rational(root + low * tolerance, root + (low + 1) * tolerance)
            for low in (-2, 1)
            if tolerance
        )
        yield find_simplest_rational(root - tolerance, root + tolerance) if tolerance else root


def _compute_midpoint(value: fmpq | arb) -> fmpq:
    if isinstance(value, fmpq):
        return value
    mantissa, exponent = arb(value).mid().man_exp() if value.is_finite() else (1, 2 * MAX_EXPONENT)
    if abs(exponent) > MAX_EXPONENT:
        raise UndefinedError("a coefficient is too large or too small to convert to a rational")
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def _to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _iter_bisected_boundaries(
    condition: CompiledRelation, name: str, is_integer: bool, point: Values
) -> Iterator[Fraction]:
    def is_feasible(value: Fraction) -> bool:
        return is_satisfied(condition, {**point, name: int(value) if value.denominator == 1 else value})

    known_values = {
        sign * value for value in point.values() if isinstance(value, int | Fraction) for sign in (1, -1)
    }
    probes = sorted(
        p for p in map(Fraction, {*PROBE_POINTS, *known_values}) if not is_integer or p.denominator == 1
    )
    for (low, is_low_feasible), (high, is_high_feasible) in pairwise(
        (probe, is_feasible(probe)) for probe in probes
    ):
        if is_low_feasible == is_high_feasible:
            continue
        while low * high and high - low > (1 if is_integer else BOUNDARY_TOLERANCE * abs(low)):
            midpoint = _choose_split_point(low, high)
            midpoint = Fraction(midpoint // 1) if is_integer else midpoint
            low, high = (midpoint, high) if is_feasible(midpoint) == is_low_feasible else (low, midpoint)
        yield from (low, high)
        if not is_integer:
            yield find_simplest_rational(low, high)


def _choose_split_point(low: Fraction, high: Fraction) -> Fraction:
    """Split an interval of one sign: geometrically if it is wide, and otherwise at its midpoint."""
    min_magnitude, max_magnitude = (low, high) if low > 0 else (-high, -low)
    log_ratio = (max_magnitude // min_magnitude).bit_length() - 1
    return (
        (low + high) / 2 if log_ratio < 2 else min_magnitude * 2 ** (log_ratio // 2) * (1 if low > 0 else -1)
    )

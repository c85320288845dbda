"""Exact arithmetic and comparison of real algebraic numbers, for points such as a regular hexagon's.

The coordinates of one point set are elements of one number field Q(θ): polynomials in θ, reduced modulo its
minimal polynomial. Equality is therefore exact, and an Arb enclosure of θ decides the sign of the rest.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, total_ordering
from itertools import chain, count
from math import floor, lcm
from typing import cast

import numpy as np
lazy import sympy
lazy from flint import arb, arb_poly, ctx, fmpq, fmpq_mat, fmpq_poly, fmpz_poly

from networks.errors import NetworkError
from networks.validation import MAX_EXPONENT, MatrixLike, to_exact_number, to_exact_points, to_sequence

MAX_DEGREE = 64
# The degree of an extension before it is factored, which exceeds the final one if a root is in the field.
MAX_EXTENSION_DEGREE = 256

type Exact = int | Fraction | AlgebraicNumber
type Point = tuple[Exact, ...]


def _iter_precisions() -> Iterator[int]:
    return (64 << doubling_count for doubling_count in count())


class NumberField:
    """Q(θ), where `enclose_generator` returns a ball around θ at the current precision."""

    def __init__(self, modulus: fmpq_poly, enclose_generator: Callable[[], arb]) -> None:
        _check_degree(modulus.degree(), MAX_DEGREE)
        self.modulus = modulus
        self._enclose_at = cache(lambda bits: enclose_generator())

    def enclose(self, polynomial: fmpq_poly) -> arb:
        """Return a ball around `polynomial` at θ, at the current precision."""
        return arb_poly(polynomial.numer())(self._enclose_at(ctx.prec)) / polynomial.denom()

    def adjoin_root(self, radicand: fmpq_poly, order: int) -> tuple[NumberField, fmpq_poly, fmpq_poly]:
        """Return the field with the positive root y of a positive `radicand`, and θ and y as its elements."""
        degree = self.modulus.degree()
        _check_degree(size := degree * order, MAX_EXTENSION_DEGREE)
        theta, zero = fmpq_poly([0, 1]) % self.modulus, fmpq_poly()

        def to_coordinates(element: list[fmpq_poly]) -> list[fmpq]:
            return [part[i] for part in element for i in range(degree)]

        # In Q(θ)[y]/(y^order − radicand), γ = y + shift·θ is a primitive element for almost every shift.
        for shift in count():
            powers = [[fmpq_poly([1]), *[zero] * (order - 1)]]
            for _ in range(size):
                times_y = [powers[-1][-1] * radicand, *powers[-1][:-1]]
                pairs = zip(times_y, powers[-1], strict=True)
                powers.append([(a + shift * theta * b) % self.modulus for a, b in pairs])
            matrix = fmpq_mat(list(map(to_coordinates, powers[:-1]))).transpose()
            if matrix.det():
                break
        targets = fmpq_mat([to_coordinates(powers[-1]), to_coordinates([theta, *[zero] * (order - 1)])])
        top_power, old_generator = map(fmpq_poly, matrix.solve(targets.transpose()).transpose().tolist())

        def enclose_generator() -> arb:
            return self.enclose(radicand).root(order) + shift * self.enclose(theta)

        factors = [factor for factor, _ in (fmpq_poly([0] * size + [1]) - top_power).factor()[1]]
        for bits in _iter_precisions():
            with ctx.workprec(bits):
                ball = enclose_generator()
                factors = [f for f in factors if not arb_poly(f.numer())(ball).abs_lower() > 0]
            if len(factors) == 1:
                break
        root = fmpq_poly([0, 1]) - shift * old_generator
        return NumberField(factors[0], enclose_generator), old_generator % factors[0], root % factors[0]


def _check_degree(degree: int, limit: int) -> None:
    if degree > limit:
        raise NetworkError(
            f"the coordinates generate a number field of degree over {MAX_DEGREE}: "
            "use fewer different roots and angles"
        )


@total_ordering
class AlgebraicNumber:
    """An element of a `NumberField`. It combines with integers, fractions and elements of the same field."""

    __slots__ = ("field", "polynomial")

    def __init__(self, field: NumberField, polynomial: fmpq_poly) -> None:
        self.field, self.polynomial = field, polynomial

    def _coerce_operand(self, other: Exact) -> fmpq_poly | fmpq:
        if not isinstance(other, AlgebraicNumber):
            return fmpq(other.numerator, other.denominator)
        if other.field is not self.field:
            raise NetworkError("algebraic numbers from different point sets cannot be combined")
        return other.polynomial

    def _wrap_polynomial(self, polynomial: fmpq_poly) -> Exact:
        return create_number(self.field, polynomial)

    def __add__(self, other: Exact) -> Exact:
        return self._wrap_polynomial(self.polynomial + self._coerce_operand(other))

    def __sub__(self, other: Exact) -> Exact:
        return self._wrap_polynomial(self.polynomial - self._coerce_operand(other))

    def __rsub__(self, other: Exact) -> Exact:
        return -self + other

    def __mul__(self, other: Exact) -> Exact:
        return self._wrap_polynomial(self.polynomial * self._coerce_operand(other) % self.field.modulus)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Exact) -> Exact:
        return self * (Fraction(1) / other)

    def __rtruediv__(self, other: Exact) -> Exact:
        return self._wrap_polynomial(self.polynomial.xgcd(self.field.modulus)[1]) * other

    def __neg__(self) -> AlgebraicNumber:
        return AlgebraicNumber(self.field, -self.polynomial)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AlgebraicNumber) and bool(self.polynomial == self._coerce_operand(other))

    def __hash__(self) -> int:
        return hash(tuple(self.polynomial.numer().coeffs()))

    def __lt__(self, other: Exact) -> bool:
        difference = self - other
        if isinstance(difference, AlgebraicNumber):
            return bool(difference._enclose_until(lambda ball: ball > 0 or ball < 0) < 0)
        return difference < 0

    def __floor__(self) -> int:
        mantissa, exponent = self._enclose_until(lambda ball: ball.rad() < 0.25).mid().man_exp()
        nearest_integer = round(int(mantissa) * Fraction(2) ** int(exponent))
        return nearest_integer - (self < nearest_integer)

    def __float__(self) -> float:
        return float(self._enclose_until(lambda ball: ball.rel_accuracy_bits() > 53))

    def __repr__(self) -> str:
        return f"{float(self):.10g}..."

    def _enclose_until(self, is_sufficient: Callable[[arb], bool]) -> arb:
        for bits in _iter_precisions():
            with ctx.workprec(bits):
                if is_sufficient(ball := self.field.enclose(self.polynomial)):
                    break
        return ball


def create_number(field: NumberField, polynomial: fmpq_poly) -> Exact:
    """Return a reduced `polynomial` as a number. An `AlgebraicNumber` is always irrational."""
    if polynomial.degree() > 0:
        return AlgebraicNumber(field, polynomial)
    return Fraction(int(polynomial[0].p), int(polynomial[0].q))


def compute_abs(value: Exact) -> Exact:
    return -value if value < 0 else value


def round_to_integer(value: Exact) -> int:
    return floor(value + Fraction(1, 2))


def compute_dot(a: Iterable[Exact], b: Iterable[Exact]) -> Exact:
    return sum((x * y for x, y in zip(a, b, strict=True)), 0)


def is_rational(rows: Iterable[Iterable[Exact]]) -> bool:
    return not any(isinstance(value, AlgebraicNumber) for row in rows for value in row)


def _is_irrational_expression(value: object) -> bool:
    return isinstance(value, sympy.Expr) and not value.is_Number


def has_irrational_entries(points: MatrixLike) -> bool:
    """Return whether `points` is a list, an array or a sympy matrix with a sympy expression in it."""
    if "sympy" not in sys.modules or not isinstance(points, list | tuple | np.ndarray | sympy.MatrixBase):
        return False
    if isinstance(points, np.ndarray) and points.dtype != object:
        return False
    return any(_is_irrational_expression(value) for row in points for value in to_sequence(row))


def to_algebraic_points(points: MatrixLike, name: str = "points") -> list[Point]:
    """Convert an array-like to exact rows. Entries may be sympy numbers such as sqrt(3) or cos(pi/7)."""
    if isinstance(points, Iterator):
        points = list(points)
    if type(points) is list and any(type(row) is tuple and not is_rational([row]) for row in points):
        return cast(list[Point], points)  # An earlier call has converted them.
    if not has_irrational_entries(points):
        return list(map(tuple, to_exact_points(points, name)))
    rows = list(map(to_sequence, to_sequence(points.tolist() if hasattr(points, "tolist") else points)))
    to_exact_points([[0 if _is_irrational_expression(x) else x for x in row] for row in rows], name)
    evaluator = _Evaluator(list(dict.fromkeys(filter(_is_irrational_expression, chain(*rows)))), name)
    return [tuple(map(evaluator.evaluate, row)) for row in rows]


def _get_angle(node: sympy.Expr) -> Fraction | None:
    """Return r if `node` is a trigonometric function of r·π."""
    if isinstance(node, sympy.cos | sympy.sin | sympy.tan):
        ratio = node.args[0].doit() / sympy.pi
        return to_exact_number(ratio) if ratio.is_Rational else None
    return None


class _Evaluator:
    """Evaluates `expressions` in a number field that contains all of their angles and roots."""

    def __init__(self, expressions: list[sympy.Expr], name: str) -> None:
        self._name = name
        nodes = dict.fromkeys(node for root in expressions for node in sympy.postorder_traversal(root))
        # θ = 2cos(π/N), where every angle, and its complement, is a multiple of π/N.
        denominators = [angle.denominator for node in nodes if (angle := _get_angle(node)) is not None]
        self._steps = steps = lcm(2, *denominators)
        _check_degree(steps, 10 * MAX_DEGREE)
        modulus = fmpq_poly(fmpz_poly.cos_minpoly(2 * steps))
        self._field = NumberField(modulus, lambda: 2 * arb.cos_pi_fmpq(fmpq(1, steps)))
        self._cosine = fmpq_poly([0, fmpq(1, 2)]) % modulus
        self._roots: dict[tuple[sympy.Expr, int], fmpq_poly] = {}
        for node in nodes:
            if node.is_Pow and isinstance(exponent := self.evaluate(node.exp), Fraction):
                self._adjoin_root(node.base, exponent.denominator)

    def _adjoin_root(self, base: sympy.Expr, order: int) -> None:
        if order == 1 or (base, order) in self._roots:
            return
        value, root = self.evaluate(base), fmpq_poly()
        if value < 0:
            raise NetworkError(f"{self._name} has a root of the negative number {base!s:.40}")
        if value != 0:
            radicand = (
                value.polynomial
                if isinstance(value, AlgebraicNumber)
                else fmpq_poly([value.numerator], value.denominator)
            )
            self._field, theta, root = self._field.adjoin_root(radicand, order)
            self._cosine = self._compose_polynomials(self._cosine, theta)
            self._roots = {
                key: self._compose_polynomials(old_root, theta) for key, old_root in self._roots.items()
            }
        self._roots[base, order] = root

    def _compose_polynomials(self, outer: fmpq_poly, inner: fmpq_poly) -> fmpq_poly:
        result = fmpq_poly()
        for coefficient in reversed(outer.coeffs()):
            result = (result * inner + coefficient) % self._field.modulus
        return result

    def _evaluate_cosine(self, angle: Fraction) -> Exact:
        chebyshev = fmpq_poly(fmpz_poly.chebyshev_t(int(angle * self._steps) % (2 * self._steps)))
        return create_number(self._field, self._compose_polynomials(chebyshev, self._cosine))

    def evaluate(self, node: sympy.Expr) -> Exact:
        try:
            return self._evaluate_node(node)
        except ZeroDivisionError:
            raise NetworkError(f"{self._name} has a division by zero in {node!s:.40}") from None

    def _evaluate_node(self, node: sympy.Expr) -> Exact:
        if not _is_irrational_expression(node):
            return to_exact_number(node, f"each value of {self._name}")
        if node.is_Add or node.is_Mul:
            result, *other_operands = map(self.evaluate, node.args)
            for operand in other_operands:
                result = result + operand if node.is_Add else result * operand
            return result
        if (angle := _get_angle(node)) is not None:
            cosine, sine = self._evaluate_cosine(angle), self._evaluate_cosine(Fraction(1, 2) - angle)
            if node.func is sympy.tan:
                return sine * (Fraction(1) / cosine)
            return sine if node.func is sympy.sin else cosine
        if node.is_Pow and isinstance(exponent := self.evaluate(node.exp), Fraction):
            if abs(exponent.numerator) > MAX_EXPONENT:
                raise NetworkError(f"{self._name} has an exponent beyond ±{MAX_EXPONENT}")
            if exponent.denominator == 1:
                base = self.evaluate(node.base)
            else:
                base = create_number(self._field, self._roots[node.base, exponent.denominator])
            result = Fraction(1)
            for bit in f"{abs(exponent.numerator):b}":
                result = result * result * (base if bit == "1" else 1)
            return result if exponent > 0 else Fraction(1) / result
        raise NetworkError(
            f"each value of {self._name} must be built from rationals, roots, and cos, sin and tan of "
            f"rational multiples of pi, unlike {node!s:.40}"
        )

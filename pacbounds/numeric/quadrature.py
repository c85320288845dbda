"""Certified enclosures of definite integrals, infinite sums and infinite products.

Arb integrates with a rigorous error bound. It needs a bounded range and integrand, so each end of the range
is mapped to infinity, where `Decay` bounds the remainder. A result is nan unless it is shown to converge.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import factorial

import sympy
from flint import acb, arb, ctx, fmpq
from sympy.codegen.cfunctions import log2

from pacbounds.errors import PacboundsError, UndefinedError
from pacbounds.formula.backends.arithmetic import ONE, ZERO, ExactOrBall, is_exact
from pacbounds.formula.conversion import substitute_subexpressions
from pacbounds.formula.function_table import FUNCTIONS
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.decay import INDEX, Decay

MAX_BITS = 224
MAX_SERIES_TERMS = 1 << 14
_MAX_EVALUATIONS = 20_000
_MAX_LOG_INDEX = 1 << 9
_EULER_MACLAURIN_START, _EULER_MACLAURIN_ORDER = 1 << 10, 3
NAN = arb("nan")

type Values = Mapping[str, ExactOrBall]
type ComplexFunction = Callable[[Mapping[str, acb]], acb]


@lru_cache(maxsize=1024)
def _compile_continuation(node: sympy.Expr) -> ComplexFunction:
    """Return the analytic continuation of `node`, which is not finite on a ball where it may not exist."""
    if node.is_Symbol:
        return lambda values: values[node.name]
    if node.is_Rational:
        constant = fmpq(node.p, node.q)
        return lambda _: acb(constant)
    if node in (sympy.E, sympy.pi):
        return lambda _: acb.pi() if node == sympy.pi else acb(1).exp()
    function: Callable[..., acb] | None
    if node.is_Add or node.is_Mul:
        combine = operator.add if node.is_Add else operator.mul
        function = lambda *parts: reduce(combine, parts)  # noqa: E731
    elif node.is_Pow:
        function = lambda base, exponent: base.pow(exponent, analytic=True)  # noqa: E731
    else:
        spec = FUNCTIONS.get(node.func)
        function = spec.continuation if spec and len(node.args) in spec.arity else None
    if function is None:
        return lambda _: acb(NAN)
    arguments = [_compile_continuation(argument) for argument in node.args]
    return lambda values: function(*[argument(values) for argument in arguments])


def _iter_restricted_arguments(body: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the divisors, radicands and arguments of logarithms, which must not change sign."""
    for node in sympy.preorder_traversal(body):
        if node.is_Pow and node.exp.is_Integer and node.exp < 0:
            yield from sympy.Mul.make_args(node.base)
        elif (node.is_Pow and not node.exp.is_Integer) or node.func in (sympy.log, log2):
            yield node.args[0]


@dataclass(frozen=True)
class BoundExpression:
    """A `body` in the bound variable `index`, with the `values` of the other symbols."""

    body: sympy.Expr
    index: sympy.Symbol
    values: Values
    evaluate: Callable[[sympy.Expr, Values], ExactOrBall]
    bits: int

    def _evaluate_body(self, value: ExactOrBall) -> ExactOrBall:
        return self.evaluate(self.body, {**self.values, self.index.name: value})

    def _make_decay(self, start: ExactOrBall) -> Decay:
        def evaluate_at(node: sympy.Expr, value: ExactOrBall) -> ExactOrBall:
            renamed_node = substitute_subexpressions(node, {INDEX: sympy.Symbol("#")})
            return self.evaluate(renamed_node, {**self.values, "#": value})

        return Decay(evaluate_at, start)

    def _simplify_node(self, node: sympy.Expr, position: sympy.Expr) -> sympy.Expr:
        """Return `node` at `position`, with small rational values substituted so that they can cancel."""
        substituted_node = substitute_subexpressions(node, {self.index: position})
        rationals = {
            symbol: sympy.Rational(int(value.p), int(value.q))
            for symbol in substituted_node.free_symbols - {INDEX}
            if is_exact(value := self.values[symbol.name]) and value.height_bits() < 12
        }
        return to_canonical_form(substitute_subexpressions(substituted_node, rationals))

    def _can_be_undefined(self, position: sympy.Expr, decay: Decay) -> bool:
        """Check the body's restrictions on a tail, since `_simplify_node` cancels some, as in sqrt(u)^2."""
        arguments = (node for node in _iter_restricted_arguments(self.body) if node.has(self.index))
        return any(decay.can_change_sign(self._simplify_node(node, position)) for node in arguments)

    def _is_negligible(self, remainder: arb, total: ExactOrBall) -> bool:
        return bool(remainder <= max(abs(arb(total).mid()) * arb(2) ** -self.bits, arb(total).rad()))

    def _integrate_segment(self, position: Callable[[acb], tuple[acb, acb]], low: acb, high: acb) -> arb:
        """Integrate over t from `low` to `high`. `position` returns the index and its derivative at t."""
        parameters = {name: acb(value) for name, value in self.values.items()}
        continuation, errors = _compile_continuation(self.body), list[PacboundsError]()

        def integrand(t: acb, is_analytic: bool) -> acb:
            x, derivative = position(t)
            if is_analytic:
                return continuation({**parameters, self.index.name: x}) * derivative
            try:
                return acb(0) if errors else acb(self._evaluate_body(x.real)) * derivative
            except PacboundsError as error:
                errors.append(error)
                return acb(0)

        tolerance = arb(2) ** -self.bits
        # The absolute tolerance follows the integrand, so that a small integral has relative accuracy too.
        samples = [abs(integrand(low + (high - low) * fmpq(k, 7), False)) for k in range(8)]
        scale = max((sample.upper() for sample in samples if sample.is_finite()), default=arb(1))
        result = acb.integral(
            integrand,
            low,
            high,
            rel_tol=tolerance,
            abs_tol=tolerance * scale / 1024,
            eval_limit=_MAX_EVALUATIONS,
            use_heap=True,
        )
        if errors:
            raise errors[0]
        return result.real

    def _integrate_to_endpoint(self, start: sympy.Expr, end: sympy.Expr) -> arb:
        """Integrate from `start`, where the body is regular, to an `end` that may be singular or infinite."""
        origin = acb(self.evaluate(start, self.values))
        if end.is_infinite:
            side = 1 if end == sympy.oo else -1
            position, power, step = start + side * (INDEX - 1), 1, acb(side)
            anchor = origin - step
        else:
            anchor = acb(self.evaluate(end, self.values))
            position, power, step = end + (start - end) / INDEX, -1, origin - anchor
            margin = abs(step).upper() / 1024
            near_end = {name: acb(value) for name, value in self.values.items()}
            near_end[self.index.name] = anchor + acb(arb(0, margin), arb(0, margin))
            if _compile_continuation(self.body)(near_end).is_finite():
                return self._integrate_segment(lambda t: (t, acb(1)), origin, anchor)

        def compute_position(log_index: acb) -> tuple[acb, acb]:
            offset = step * (log_index * power).exp()
            return anchor + offset, offset * power

        integrand = self._simplify_node(self.body, position) * INDEX ** (power - 1)
        if not self._make_decay(arb(_MAX_LOG_INDEX).exp()).bound_tail(integrand).is_finite():
            return NAN
        total, low, high = arb(0), 0, 2
        while True:
            with ctx.workprec(ctx.prec + (2 * high if power < 0 else 0)):
                total += self._integrate_segment(compute_position, acb(low), acb(high))
            decay = self._make_decay(arb(high).exp())
            remainder = (
                NAN if self._can_be_undefined(position, decay) else decay.bound_tail(integrand) * abs(step)
            )
            if self._is_negligible(remainder, total) or not total.is_finite() or high >= _MAX_LOG_INDEX:
                return total + arb(0, remainder) if remainder.is_finite() else NAN
            low, high = high, 2 * high

    def integrate(self, low: sympy.Expr, high: sympy.Expr) -> ExactOrBall:
        """Return the integral from `low` to `high`."""
        finite_limits = [limit for limit in (low, high) if not limit.is_infinite]
        if len(finite_limits) == 2:
            middle = (low + high) / 2
            width = self.evaluate(high, self.values) - self.evaluate(low, self.values)
            if low == high or (is_exact(width) and width == 0):
                return ZERO
        else:
            middle = sum(finite_limits, sympy.S.Zero) + sum(map(sympy.sign, {low, high} - {*finite_limits}))
        return self._integrate_to_endpoint(middle, high) - self._integrate_to_endpoint(middle, low)

    def sum_series(self, first: int, is_product: bool) -> ExactOrBall:
        """Return the sum or the product from `first` to infinity."""
        summand = sympy.log(self.body, evaluate=False) if is_product else self.body
        term = self._simplify_node(summand, INDEX)
        term = sympy.factor(term) if term.is_rational_function(INDEX) else term
        has_factorial = term.has(sympy.factorial, sympy.binomial, sympy.gamma)
        ratio = sympy.combsimp(term.xreplace({INDEX: INDEX + 1}) / term) if has_factorial else None
        total, index, count = ONE if is_product else ZERO, first, 16
        while True:
            for value in (self._evaluate_body(fmpq(i)) for i in range(index, first + count)):
                total = total * arb(value) if is_product else total + arb(value)
            index = first + count
            tail = self._enclose_series_tail(summand, term, ratio, index, count) if index > 1 else NAN
            if self._is_negligible(tail.rad(), ONE if is_product else total) or count >= MAX_SERIES_TERMS:
                return total * tail.exp() if is_product else total + tail
            count *= 4

    def _enclose_series_tail(
        self, summand: sympy.Expr, term: sympy.Expr, ratio: sympy.Expr | None, index: int, count: int
    ) -> arb:
        """Enclose the sum from `index` on: by the ratio test, the integral test or Euler-Maclaurin."""
        decay = self._make_decay(fmpq(index))
        try:
            first_term = arb(decay.evaluate(term, decay.start))
        except UndefinedError:
            return NAN
        if self._can_be_undefined(INDEX, decay):
            return NAN
        if ratio is not None:
            max_ratio, exponent = decay.bound_by_power(ratio)
            return arb(0, abs(first_term) / (1 - max_ratio)) if max_ratio < 1 and exponent <= 0 else NAN
        remainder = decay.bound_tail(term)
        if not remainder.is_finite():
            return NAN
        is_smooth = not term.has(sympy.floor, sympy.ceiling, sympy.Abs, sympy.Min, sympy.Max)
        if count < _EULER_MACLAURIN_START or not is_smooth:
            return first_term + arb(0, remainder)
        derivatives = [term]
        for _ in range(2 * _EULER_MACLAURIN_ORDER):
            derivatives.append(derivatives[-1].diff(INDEX))
        try:
            series = BoundExpression(summand, self.index, self.values, self.evaluate, self.bits)
            tail = series._integrate_to_endpoint(sympy.Integer(index), sympy.oo) + first_term / 2
            for order in range(2, len(derivatives), 2):
                weight = fmpq.bernoulli(order) / factorial(order)
                tail -= weight * decay.evaluate(derivatives[order - 1], decay.start)
        except PacboundsError:
            return first_term + arb(0, remainder)
        tail += arb(0, abs(weight) * decay.bound_tail(derivatives[-1]))
        return tail if tail.rad() < remainder else first_term + arb(0, remainder)

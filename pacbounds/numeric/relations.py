"""Deciding a relation at a point."""

import math
from fractions import Fraction
from typing import NamedTuple

import sympy
from flint import arb

from pacbounds.errors import PacboundsError
from pacbounds.formula.backends.arithmetic import is_exact
from pacbounds.formula.conversion import substitute_subexpressions
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import (
    Scope,
    Values,
    compile_expression,
    evaluate_at_precision,
    iter_precisions,
    to_sympy,
)

_MAX_FACTORED_INTEGER = 10**24


class Decision(NamedTuple):
    """Whether a relation is certified to hold, and an estimate that only guides root finding."""

    holds: bool
    log_ratio: float = math.nan
    """Approximately ln(lesser side / greater side)."""


class CompiledRelation:
    """A relation that is compiled once and decided at many points.

    Examples
    --------
    >>> CompiledRelation(sympy.log(sympy.Symbol("m")) < 1).decide({"m": 2}).holds
    True
    """

    def __init__(self, relation: sympy.Rel) -> None:
        self.relation = relation
        sides = relation.args
        self.lesser_side, self.greater_side = sides[::-1] if relation.rel_op in (">", ">=") else sides
        self.symbols = frozenset(symbol.name for symbol in relation.free_symbols)
        self._sides = compile_expression(self.lesser_side), compile_expression(self.greater_side)
        self._true_signs = {"<": {-1}, ">": {-1}, "==": {0}, "!=": {-1, 1}}.get(relation.rel_op, {-1, 0})

    def decide(self, point: Values) -> Decision:
        """Decide the relation at `point`. If no accuracy decides it, `holds` is False."""
        for step, bits in enumerate(iter_precisions(steps=4)):
            if decision := evaluate_at_precision(self.decide_in_scope, point, bits):
                return decision
            if step == 1 and not _has_long_fraction(point) and self._has_identical_sides(point):
                return Decision(0 in self._true_signs, 0.0)
        return Decision(False)

    def decide_in_scope(self, scope: Scope) -> Decision | None:
        """Decide the relation in `scope`, or return None if its accuracy does not suffice."""
        lesser_value, greater_value = self._sides[0](scope), self._sides[1](scope)
        if lesser_value < greater_value:
            sign = -1
        elif lesser_value > greater_value:
            sign = 1
        elif is_exact(lesser_value) and is_exact(greater_value):
            sign = 0
        else:
            return None
        log_ratio = float((arb(lesser_value) / greater_value).log()) if greater_value > 0 else math.nan
        return Decision(sign in self._true_signs, log_ratio)

    def _has_identical_sides(self, point: Values) -> bool:
        """Enclosures cannot decide a tie such as 8 exp(-1.5 W) = 8 exp(-300), but simplification can."""
        values = {symbol: to_sympy(point[symbol.name]) for symbol in self.relation.free_symbols}
        difference = sympy.Add(
            self.lesser_side, sympy.Mul(-1, self.greater_side, evaluate=False), evaluate=False
        )
        return is_symbolically_zero(substitute_subexpressions(difference, values))


def is_symbolically_zero(constant: sympy.Expr) -> bool:
    """Return whether `constant` simplifies to zero, which no enclosure can show. False proves nothing.

    Examples
    --------
    >>> is_symbolically_zero(sympy.log(6) - sympy.log(2) - sympy.log(3))
    True
    """
    # sympy's own floor, ceiling, sums and extrema decide numerically, and are not trusted.
    if constant.has(
        sympy.floor, sympy.ceiling, sympy.Sum, sympy.Product, sympy.Integral, sympy.Min, sympy.Max, sympy.Abs
    ):
        return False
    try:
        canonical = to_canonical_form(constant)
    except PacboundsError:
        return False
    log_arguments = (number for call in canonical.atoms(sympy.log) for number in call.atoms(sympy.Rational))
    can_factor = all(max(abs(number.p), number.q) < _MAX_FACTORED_INTEGER for number in log_arguments)
    return bool(canonical == 0 or (can_factor and sympy.expand_log(canonical, factor=True) == 0))


def _has_long_fraction(point: Values) -> bool:
    """Such a point comes from a search for many digits, so it is only near a tie."""
    return any(isinstance(value, Fraction) and value.numerator.bit_length() > 200 for value in point.values())

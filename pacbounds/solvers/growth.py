"""Growth bounds: the range in which one is valid, and the VC dimension that it implies."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy

from pacbounds.errors import InputError, UndefinedError, quote_value
from pacbounds.formula.conversion import FormulaLike, substitute_values
from pacbounds.formula.functions import MinOfBounds, tau
from pacbounds.formula.parse import to_canonical_form
from pacbounds.formula.text import format_text
from pacbounds.numeric.constant_folding import fold_constants
from pacbounds.numeric.evaluation import Number, to_number, to_sympy
from pacbounds.numeric.relations import CompiledRelation, Decision
from pacbounds.numeric.root_finding import find_min_integer
from pacbounds.numeric.rounding import compute_rounded_value
from pacbounds.solvers.conditions import M, bound_log_slope

ALL_LABELLINGS = sympy.Pow(2, M, evaluate=False)
_BITS_PER_NAT = Fraction(1 / math.log(2))
# Just above 2, since no precision decides a near tie such as that of m + 2^floor(m/2) at a large odd m.
_DOUBLING_LIMIT = 2 + sympy.Rational(1, 2**40)
_LARGE_SIZES = (1 << 48, 1 << 96, 1 << 384)


class GrowthBound(NamedTuple):
    """A bound on `tau(m)` that is valid from `valid_from`, wherever the relations `conditions` hold."""

    formula: sympy.Expr
    valid_from: Number = 1
    conditions: tuple[sympy.Rel, ...] = ()

    def extend_to_all_sizes(self) -> GrowthBound:
        """Return a bound that is valid from 1, since a growth function is nondecreasing."""
        if self.valid_from == 1:
            return self
        size = {"m": sympy.Max(M, self.valid_from, evaluate=False)}
        conditions = tuple(substitute_values(condition, size) for condition in self.conditions)
        return GrowthBound(substitute_values(self.formula, size), 1, conditions)

    def list_conditions(self) -> tuple[sympy.Rel, ...]:
        """Return `conditions` together with the range of m."""
        start = () if self.valid_from == 1 else (sympy.Ge(M, to_sympy(self.valid_from), evaluate=False),)
        return (*start, *self.conditions)


def match_power_growth(bound: GrowthBound) -> dict[str, Number] | None:
    """Return `c` and `d` if `bound` is `(e*c*m/d)^d` for `m >= d`."""
    if not bound.formula.is_Pow or bound.conditions:
        return None
    base, degree = map(to_canonical_form, bound.formula.args)
    factor = base * degree / (sympy.E * M)
    if factor.has(M) or to_sympy(bound.valid_from) not in (1, degree):
        return None
    if not (
        degree.is_Integer
        or degree.is_Symbol
        or (degree.free_symbols and to_sympy(bound.valid_from) == degree)
    ):
        return None
    return {"c": to_number(factor if factor.free_symbols else sympy.Max(factor, 1)), "d": to_number(degree)}


def parse_growth_formula(formula: FormulaLike) -> sympy.Expr:
    """Return a user's growth function as an expression in `M`."""
    growth = fold_constants(formula, "the growth function")
    if growth.has(tau):
        raise InputError("a growth function is written in m, without tau")
    if growth.free_symbols and "m" not in map(str, growth.free_symbols):
        raise InputError(
            f"a growth function is written in m, and {quote_value(format_text(growth))} has no m"
        )
    return growth.xreplace({symbol: M for symbol in growth.free_symbols if symbol.name == "m"})


@lru_cache(maxsize=64)
def restrict_growth_formula(formula: sympy.Expr) -> GrowthBound:
    """Restrict a user's formula to the sizes at which it can be a bound.

    Formulas such as `(e*m/d)^d` and `binomial(m, d)` are below the growth function at small m. A growth
    function at most doubles with each point, so a formula is used only from where it does that for good,
    and is below 2^m.
    """
    if formula.free_symbols - {M}:
        divisors = sorted({p.base for p in formula.atoms(sympy.Pow) if p.exp.is_negative}, key=str)
        divisor_conditions = (
            sympy.Gt(divisor, 0, evaluate=False) for divisor in divisors if divisor.free_symbols
        )
        return GrowthBound(formula, conditions=(*divisor_conditions, *bound_log_slope(formula, sympy.log(2))))
    below_all_labellings = CompiledRelation(sympy.Lt(formula, ALL_LABELLINGS, evaluate=False))
    successor = substitute_values(formula, {"m": M + 1})
    doubling_condition = CompiledRelation(
        sympy.Le(successor, sympy.Mul(_DOUBLING_LIMIT, formula, evaluate=False), evaluate=False)
    )

    def test(m: int) -> Decision:
        return Decision(
            _decide_at_size(below_all_labellings, m).holds and _decide_at_size(doubling_condition, m).holds
        )

    size = _LARGE_SIZES[-1]
    if not test(size).holds:
        return GrowthBound(ALL_LABELLINGS)
    while size > 1 and test(smaller_size := _choose_smaller_size(formula, size)).holds:
        size = smaller_size
    start = find_min_integer(test, smaller_size + 1, size) if size > 1 else 1
    return GrowthBound(formula, start or size)


def _choose_smaller_size(formula: sympy.Expr, size: int) -> int:
    """Step down from `size`. A nondecreasing formula is below 2^m down to its value's binary logarithm."""
    if compute_rounded_value(formula, {"m": size}, up=True, digits=3) < 1:
        raise InputError("a growth function is at least 1, and this formula falls below that")
    logarithm = sympy.log(sympy.Add(formula, 1, evaluate=False), evaluate=False)
    bit_count = math.floor(compute_rounded_value(logarithm, {"m": size}, up=True) * _BITS_PER_NAT) + 1
    # Halving catches a formula that peaks below 2^m. Far above that range, the step can be longer.
    smaller_size = min(size // 2, bit_count << 11)
    return smaller_size if size > _LARGE_SIZES[0] else min(max(smaller_size, bit_count), size * 15 // 16)


def find_first_unshattered_size(growth: sympy.Expr) -> int | None:
    """Return an m at which `growth`, a bound that is valid for every m, has just fallen below 2^m."""
    below_all_labellings = CompiledRelation(sympy.Lt(growth, ALL_LABELLINGS, evaluate=False))

    def test(m: int) -> Decision:
        return _decide_at_size(below_all_labellings, m)

    size = next((size for size in _LARGE_SIZES if test(size).holds), None)
    if size is None:
        return None
    while size > 1 and test(size // 2).holds:
        size //= 2
    return find_min_integer(test, size // 2 + 1, size)


def bound_by_all_labellings(*formulas: sympy.Expr) -> sympy.Expr:
    """Return the least of 2^m and `formulas`, each a growth bound that is valid for every m."""
    return MinOfBounds(ALL_LABELLINGS, *formulas, evaluate=False)


def _decide_at_size(relation: CompiledRelation, m: int) -> Decision:
    try:
        return relation.decide({"m": m})
    except UndefinedError:
        return Decision(False)

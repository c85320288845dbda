"""The inequalities that the engine transforms, and the conditions under which formulas are defined."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy
from sympy.codegen.cfunctions import log2

from pacbounds.formula.functions import kl
from pacbounds.formula.text import format_text
from pacbounds.symbolic.expressions import (
    ONE,
    ZERO,
    expand_abbreviations,
    get_symbols,
    get_variables,
    iter_nodes,
    substitute,
    to_internal_form,
    unmask_integers,
)


@dataclass(frozen=True)
class Inequality:
    """`lesser < greater` if `is_strict`, and otherwise `lesser <= greater`."""

    lesser: sympy.Expr
    greater: sympy.Expr
    is_strict: bool = False

    @classmethod
    def from_relation(cls, relation: sympy.Rel) -> Inequality:
        """Convert a parsed relation with <, <=, > or >=."""
        left, right = map(to_internal_form, relation.args)
        sides = (left, right) if relation.rel_op[0] == "<" else (right, left)
        return cls(*sides, relation.rel_op in ("<", ">"))

    @classmethod
    def orient(
        cls, first: sympy.Expr, second: sympy.Expr, direction: int, is_strict: bool = False
    ) -> Inequality:
        """Return `first <= second` if `direction` is 1, and `second <= first` if it is -1."""
        return cls(first, second, is_strict) if direction > 0 else cls(second, first, is_strict)

    @cached_property
    def margin(self) -> sympy.Expr:
        """`greater - lesser`."""
        return self.greater - self.lesser

    @cached_property
    def symbols(self) -> frozenset[sympy.Symbol]:
        """The free symbols of both sides."""
        return get_symbols(self.lesser) | get_symbols(self.greater)

    @cached_property
    def text(self) -> str:
        """The inequality as the prover reads it."""
        sign = "<" if self.is_strict else "<="
        return f"{format_formula(self.lesser)} {sign} {format_formula(self.greater)}"

    def negate(self) -> Inequality:
        """Return the inequality that holds exactly where this one is false."""
        return Inequality(self.greater, self.lesser, not self.is_strict)

    def substitute(self, replacements: Mapping[sympy.Expr, sympy.Expr]) -> Inequality:
        """Return the inequality with subexpressions replaced."""
        return Inequality(
            substitute(self.lesser, replacements), substitute(self.greater, replacements), self.is_strict
        )

    def expand(self) -> Inequality:
        """Return the inequality without abbreviations."""
        return Inequality(
            expand_abbreviations(self.lesser), expand_abbreviations(self.greater), self.is_strict
        )

    def to_relation(self, subject: sympy.Symbol | None = None) -> sympy.Rel:
        """Return a sympy relation, with `subject` on the left if it occurs."""
        lesser_side, greater_side = unmask_integers(self.lesser), unmask_integers(self.greater)
        is_reversed = not get_symbols(lesser_side) or (
            bool(get_symbols(greater_side)) and (greater_side.is_Symbol or not lesser_side.is_Symbol)
        )
        if subject in self.symbols:
            is_reversed = subject not in get_symbols(lesser_side) or greater_side == subject
        if is_reversed:
            return (sympy.Gt if self.is_strict else sympy.Ge)(greater_side, lesser_side, evaluate=False)
        return (sympy.Lt if self.is_strict else sympy.Le)(lesser_side, greater_side, evaluate=False)


@lru_cache(maxsize=1 << 13)
def format_formula(expression: sympy.Expr) -> str:
    """Return an expression in internal form as text that parses to the same value."""
    return format_text(expression, unevaluated=False)


def require_positive(expression: sympy.Expr) -> Inequality:
    """Return `0 < expression`."""
    return Inequality(ZERO, expression, is_strict=True)


@lru_cache(maxsize=1 << 13)
def list_domain_conditions(formula: sympy.Expr) -> tuple[tuple[sympy.Expr, str], ...]:
    """Return what makes `formula` defined, innermost first: pairs of an expression and ">", ">=" or "!="."""
    conditions: list[tuple[sympy.Expr, str]] = []
    for node in iter_nodes(formula):
        if isinstance(node, sympy.log | log2):
            conditions.append((node.args[0], ">"))
        elif isinstance(node, kl):
            p, q = node.args
            conditions += [(p, ">="), (ONE - p, ">="), (q, ">"), (ONE - q, ">")]
        elif node.is_Pow:
            exponent = to_internal_form(node.exp)
            if exponent.is_Integer:
                conditions += [(node.base, "!=")] if exponent < 0 else []
            else:
                conditions.append((node.base, ">=" if exponent.is_Rational and exponent > 0 else ">"))
    return tuple(dict.fromkeys(condition for condition in conditions if get_symbols(condition[0])))


def list_divisor_symbols(formula: sympy.Expr) -> list[sympy.Symbol]:
    """Return the symbols at whose value 0 a divisor or the argument of a logarithm in `formula` is 0."""
    divisors = (part for part, relation in list_domain_conditions(formula) if relation != ">=")
    factors = (factor for divisor in divisors for factor in sympy.Mul.make_args(divisor))
    return get_variables(*(factor for factor in factors if factor.as_base_exp()[0].is_Symbol))

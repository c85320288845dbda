"""What the rules of a derivation may consult: the unknown, the assumptions and the sampled behaviour."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from math import prod

import sympy
from flint import arb

from pacbounds.formula.functions import Bin, Hyp, Phi, kl
from pacbounds.symbolic.assumptions import Assumptions, compute_majority_sign
from pacbounds.symbolic.enclosures import Point, evaluate_at, get_sign
from pacbounds.symbolic.expressions import HALF, ONE, compute_size, find_nodes, get_symbols, split_linear
from pacbounds.symbolic.inequality import Inequality
from pacbounds.symbolic.sampling import LARGE_VALUE
from pacbounds.symbolic.simplification import simplify_formula
from pacbounds.symbolic.terms import TermCollector, Terms

_MAX_UNGUARDED_SIZE = 20


class Style(Enum):
    """Which closed forms a search produces."""

    EXACT = auto()
    """Equivalences only. The result may contain Lambert's W function."""
    SHORT = auto()
    TIGHT = auto()


@dataclass(frozen=True)
class Options:
    """The settings of one search.

    Attributes
    ----------
    share : sympy.Expr
        The fraction of the linear term that the tangent to a logarithm uses.
    defers_side_conditions : bool
        Report a side condition on the unknown as a condition, and do not solve it.
    is_basic : bool
        Search once, and relax only counts, shifts and sums of powers. This is fast, and enough for a standard
        tail.
    uses_prover : bool
        Rely on side conditions that hold at every sample. The caller must then prove them.
    unproved : frozenset of Inequality
        Side conditions that must not be relied on.
    """

    style: Style = Style.TIGHT
    share: sympy.Expr = HALF
    defers_side_conditions: bool = False
    is_basic: bool = False
    uses_prover: bool = False
    unproved: frozenset[Inequality] = frozenset()


@dataclass
class Context:
    """One search for a threshold. `direction` is 1 for `unknown >= bound` and -1 for `unknown <= bound`."""

    unknown: sympy.Symbol
    assumptions: Assumptions
    direction: int
    options: Options
    _signs: dict[sympy.Expr, int] = field(default_factory=dict)
    _terms: dict[tuple[sympy.Expr, bool], tuple[Terms, list[Inequality]]] = field(default_factory=dict)

    @cached_property
    def end_points(self) -> list[Point]:
        """Typical points with the unknown at the end of its range where the goal is to hold."""
        points = self.assumptions.typical_points[:5]
        return [self.assumptions.sampler.move_to_end(p, self.unknown, self.direction) for p in points]

    def has_unknown(self, expression: sympy.Expr) -> bool:
        """Return whether `expression` depends on the unknown."""
        return self.unknown in get_symbols(expression)

    def guess_sign(self, expression: sympy.Expr) -> int:
        """Propose the sign that `expression` has near the end of the unknown's range."""
        if expression.is_Mul:
            return prod(map(self.guess_sign, expression.args))
        if not self.has_unknown(expression):
            return self.assumptions.guess_sign(expression)
        if expression not in self._signs:
            self._signs[expression] = compute_majority_sign(
                evaluate_at(expression, p) for p in self.end_points
            )
        return self._signs[expression]

    def estimate_trend(self, expression: sympy.Expr) -> int:
        """Propose whether `expression` increases (1) or decreases (-1) toward the end of the range."""
        return self.direction * self.guess_sign(expression.diff(self.unknown))

    def fails_at_end(self, goal: Inequality) -> bool:
        """Return whether `goal` is false at every end point, so that no threshold can be expected."""
        signs = self.list_end_signs(goal)
        return -1 in signs and 1 not in signs

    def list_end_signs(self, goal: Inequality) -> list[int]:
        """Return the sign of the margin of `goal` at each end point. A small power needs a farther point."""
        signs = [get_sign(evaluate_at(goal.margin, point)) for point in self.end_points]
        powers = find_nodes(goal.margin, (sympy.Pow, sympy.log), self.unknown)
        if (
            1 in signs
            or not powers
            or find_nodes(goal.margin, (Bin, Hyp, Phi, sympy.binomial, sympy.Sum), self.unknown)
        ):
            return signs
        name = self.unknown.name
        extreme_points = (
            {**p, name: arb(p[name]) ** 2000} if p[name] == LARGE_VALUE else p for p in self.end_points
        )
        return [
            get_sign(evaluate_at(goal.margin, point)) or sign
            for point, sign in zip(extreme_points, signs, strict=True)
        ]

    def is_available(self, condition: Inequality) -> bool:
        """Return whether `condition` can be used without restricting the result."""
        if self.options.uses_prover and condition not in self.options.unproved:
            return self.assumptions.is_plausible(condition)
        return self.assumptions.implies(condition)

    def needs_guard(self, condition: Inequality) -> bool:
        """Return whether a max must enforce `condition`. Only a short one is worth a call to the prover."""
        if self.options.style is Style.EXACT:
            return False
        is_short = compute_size(condition.margin) <= _MAX_UNGUARDED_SIZE and not condition.margin.has(kl)
        return not (self.is_available(condition) if is_short else self.assumptions.implies(condition))

    def simplify(self, expression: sympy.Expr) -> sympy.Expr:
        """Return a short form of `expression`."""
        return simplify_formula(expression, self.assumptions)

    def collect_terms(
        self, expression: sympy.Expr, *, is_expanding: bool = False
    ) -> tuple[Terms, list[Inequality]]:
        """Return the terms of `expression` in the unknown, and the conditions of that rewriting."""
        if (expression, is_expanding) not in self._terms:
            collector = TermCollector(self.unknown, self.guess_sign, is_expanding=is_expanding)
            self._terms[expression, is_expanding] = collector.collect(expression), collector.conditions
        return self._terms[expression, is_expanding]

    def build_threshold(self, bound: sympy.Expr, *, is_strict: bool = False) -> Inequality:
        """Return `unknown >= bound` or `unknown <= bound`, according to the direction."""
        return Inequality.orient(bound, self.unknown, self.direction, is_strict)

    def get_bound(self, threshold: Inequality) -> sympy.Expr | None:
        """Return the bound of an inequality that `build_threshold` could have built, else None."""
        bound, subject = (threshold.lesser, threshold.greater)[:: self.direction]
        return bound if subject == self.unknown and not self.has_unknown(bound) else None

    @cached_property
    def range_starts(self) -> list[sympy.Expr]:
        """The stated bounds on the unknown at the other end of its range, the tightest first."""
        lines = (
            split_linear(fact.margin, self.unknown)
            for fact in self.assumptions.facts
            if fact.margin.is_Symbol or fact.margin.is_Add
        )
        bounds = [
            -line[1] / line[0]
            for line in lines
            if line and line[0].is_Rational and line[0] * self.direction > 0
        ]
        if self.unknown in self.assumptions.integers and self.assumptions.ranges[self.unknown].low == 1:
            bounds += [ONE] if self.direction > 0 else []
        points = self.assumptions.typical_points[:1]
        return sorted(
            bounds, key=lambda b: [-self.direction * float(evaluate_at(b, point)) for point in points]
        )

"""Seeded points of a domain. They propose signs and rank formulas, and never establish anything."""

from collections.abc import Mapping, Sequence
from random import Random

import sympy
from flint import arb, fmpq

from pacbounds.symbolic.enclosures import Point, Range, evaluate_at, to_fmpq
from pacbounds.symbolic.expressions import Abbreviation, expand_abbreviations, get_variables, split_linear
from pacbounds.symbolic.inequality import Inequality

_MAX_REPAIRS = 40
LARGE_VALUE = fmpq(10) ** 40
# Only the choice among valid formulas depends on these names.
_SMALL_SYMBOL_NAMES = frozenset({"eps", "delta", "gamma", "alpha", "beta", "eta"})


def to_rational(value: float | arb, bit_count: int = 40) -> fmpq:
    """Return a rational close to the finite number `value`."""
    mantissa, exponent = arb(value).mid().man_exp()
    excess = max(0, mantissa.bit_length() - bit_count)
    return (mantissa >> excess) * fmpq(2) ** max(-4000, min(4000, int(exponent + excess)))


class Sampler:
    """Draws points that satisfy `conditions`, given a range for each variable."""

    def __init__(
        self,
        conditions: Sequence[Inequality],
        ranges: Mapping[sympy.Symbol, Range],
        integers: frozenset[sympy.Symbol],
    ) -> None:
        self._conditions, self._ranges, self._integers = conditions, ranges, integers
        self._symbols = [symbol for symbol in ranges if not isinstance(symbol, Abbreviation)]
        self._random = Random(0)

    def draw_points(self, count: int, *, is_typical: bool) -> list[Point]:
        """Return at most `count` points: of typical magnitude, or at corners and extreme scales."""
        points: list[Point] = []
        for attempt in range(3 * count):
            point = {symbol.name: self._draw_value(symbol, is_typical) for symbol in self._symbols}
            if self._repair_point(point, is_typical):
                points.append(point)
            if len(points) == count or (attempt > count and not points):
                break
        return points

    def contains(self, point: Point) -> bool:
        """Return whether `point` seems to satisfy every condition."""
        return all(self._is_satisfied(condition, point) for condition in self._conditions)

    def move_to_end(self, point: Point, symbol: sympy.Symbol, direction: int) -> Point:
        """Return `point` with `symbol` near the upper (`direction` 1) or lower end of its range."""
        conditions = [condition for condition in self._conditions if symbol in condition.symbols]

        def is_inside(value: fmpq) -> bool:
            return all(self._is_satisfied(c, {**point, symbol.name: value}) for c in conditions)

        feasible_value, infeasible_value = point[symbol.name], direction * LARGE_VALUE
        for value in (infeasible_value, *([1 / LARGE_VALUE] if direction < 0 and feasible_value > 0 else [])):
            if is_inside(value := self._round_value(symbol, value)):
                return {**point, symbol.name: value}
            infeasible_value = value
        for _ in range(24):
            is_wide = (
                feasible_value * infeasible_value > 0
                and not 0.25 < float(feasible_value / infeasible_value) < 4
            )
            middle = (feasible_value + infeasible_value) / 2
            if is_wide:
                middle = to_rational(arb(feasible_value * infeasible_value).sqrt()) * (
                    1 if feasible_value > 0 else -1
                )
            middle = self._round_value(symbol, middle)
            feasible_value, infeasible_value = (
                (middle, infeasible_value) if is_inside(middle) else (feasible_value, middle)
            )
        return {**point, symbol.name: feasible_value}

    @staticmethod
    def _is_satisfied(condition: Inequality, point: Point) -> bool:
        margin = evaluate_at(condition.margin, point)
        return bool(margin > 0 or (not condition.is_strict and margin.is_finite() and not margin < 0))

    def _round_value(self, symbol: sympy.Symbol, value: fmpq) -> fmpq:
        return fmpq(value.round()) if symbol in self._integers else value

    def _draw_offset(self, low: float, high: float) -> fmpq:
        return to_rational(10 ** self._random.uniform(low, high), 10)

    def _draw_value(self, symbol: sympy.Symbol, is_typical: bool) -> fmpq:
        low, high = (to_fmpq(end) if end.is_finite() else None for end in self._ranges[symbol])
        if is_typical:
            if (low is None or low < 0) and (high is None or high > 0):
                low = fmpq(0)
            is_small = (high is not None and low is not None) or symbol.name in _SMALL_SYMBOL_NAMES
            offset = self._draw_offset(-2.3, -0.6) if is_small else self._draw_offset(0, 2)
        else:
            offset = self._draw_offset(*self._random.choice([(-1, 1), (-7, -1), (-7, -1), (1, 7)]))
        if low is not None and high is not None:
            return self._round_value(symbol, low + (high - low) * offset / (1 + offset))
        if low is None and high is None:
            return self._round_value(symbol, offset * self._random.choice([1, -1]))
        return self._round_value(symbol, high - offset if low is None else low + offset)

    def _repair_point(self, point: dict[str, fmpq], is_typical: bool) -> bool:
        """Move variables of violated conditions until none is left. Return whether that succeeded."""
        for attempt in range(_MAX_REPAIRS):
            violated_condition = next((c for c in self._conditions if not self._is_satisfied(c, point)), None)
            if violated_condition is None:
                return True
            if not (variables := get_variables(expand_abbreviations(violated_condition.margin))):
                return False
            symbol = self._random.choice(variables)
            point[symbol.name] = self._draw_value(symbol, is_typical and attempt < _MAX_REPAIRS // 2)
            if len(variables) > 1 and (line := split_linear(violated_condition.margin, symbol)):
                slope, intercept = (evaluate_at(part, point) for part in line)
                if (boundary := -intercept / slope).is_finite():
                    offset = self._draw_offset(*((0, 1.5) if is_typical else (-5, 1)))
                    factor = 1 + offset if (slope > 0) == (boundary > 0) else 1 / (1 + offset)
                    point[symbol.name] = self._round_value(symbol, to_rational(boundary) * factor)
        return False

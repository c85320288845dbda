"""A certified enclosure of the minimum of a function that has no free parameter."""

import heapq
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import count

import sympy
from flint import arb, ctx, fmpq

from pacbounds.errors import NotApplicableError, UndecidedError
from pacbounds.numeric.rounding import format_decimal
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.enclosures import (
    INFINITY,
    PRECISION,
    EmptyRangeError,
    Point,
    enclose,
    evaluate_at,
    multiply_ranges,
    to_fmpq,
    to_range,
)
from pacbounds.symbolic.expressions import find_nodes
from pacbounds.symbolic.roots import (
    MAX_BOXES,
    NONSMOOTH_FUNCTIONS,
    End,
    SignScanner,
    find_middle,
    get_range,
    to_fraction,
    to_sympy_rational,
)
from pacbounds.symbolic.sampling import to_rational

_START_COUNT = 4
_MAX_SWEEPS = 400
_MAX_COORDINATE = fmpq(10) ** 30
_DIGITS = 12
_TOLERANCES = (fmpq(1, 10**11), fmpq(1, 10**7), fmpq(1, 10**3))

type _Box = tuple[tuple[End, End], ...]


def search_minimum(cost: Callable[[Point], arb], assumptions: Assumptions) -> tuple[arb, Point] | None:
    """Return the least value that pattern search finds, and its point. This certifies nothing."""

    def evaluate(point: Point) -> arb:
        value = cost(point)
        return value.mid() if value.is_finite() and value.rad() <= (1 + abs(value)) * 1e-25 else INFINITY

    results = []
    for point in sorted(assumptions.points, key=evaluate)[:_START_COUNT]:
        best_value, steps = evaluate(point), dict.fromkeys(point, fmpq(1))
        for _ in range(_MAX_SWEEPS):
            for name, step in steps.items():
                value, is_integer = point[name], sympy.Symbol(name) in assumptions.integers
                trials = (value * (1 + step), value / (1 + step), value + step, value - step)
                steps[name] = step / 4
                for trial in dict.fromkeys(
                    fmpq(t.round()) if is_integer else to_rational(arb(t), 52) for t in trials
                ):
                    trial_point = {**point, name: trial}
                    is_moderate = trial == 0 or 1 / _MAX_COORDINATE < abs(trial) < _MAX_COORDINATE
                    if (
                        is_moderate
                        and (result := evaluate(trial_point)) < best_value
                        and assumptions.sampler.contains(trial_point)
                    ):
                        best_value, point, steps[name] = result, trial_point, min(2 * step, fmpq(1000))
                        break
            if all(step < fmpq(1, 10**14) for step in steps.values()):
                break
        results.append((best_value, point))
    return min(
        (result for result in results if result[0].is_finite()), key=lambda result: result[0], default=None
    )


def enclose_minimum(
    function: sympy.Expr, variables: Sequence[sympy.Symbol], assumptions: Assumptions
) -> tuple[Fraction, Fraction, dict[sympy.Symbol, Fraction]]:
    """Return a lower bound on the infimum, the value at a point rounded up, and that point."""
    result = search_minimum(lambda point: evaluate_at(function, point), assumptions)
    if result is None:
        raise NotApplicableError(
            "no point was found that satisfies the conditions and where the formula is defined"
        )
    point = result[1]
    with ctx.workprec(PRECISION):
        upper = to_fmpq(evaluate_at(function, point).upper())
        box = tuple(get_range(assumptions, symbol) for symbol in variables)
        if len(variables) == 1:
            lower = _bound_on_line(
                function, variables[0], variables[0] in assumptions.integers, box[0], upper
            )
        else:
            lower = _BranchAndBound(function, variables, assumptions).bound(box, upper)
    if lower is None:
        raise UndecidedError(
            f"no lower bound was certified; the formula may be unbounded below, "
            f"and takes the value {float(upper):.10g}"
        )
    low, high = (
        Fraction(Decimal(format_decimal(to_fraction(v), _DIGITS, up=v is upper))) for v in (lower, upper)
    )
    return low, high, {symbol: to_fraction(point[symbol.name]) for symbol in variables}


def _bound_on_line(
    function: sympy.Expr, variable: sympy.Symbol, is_integer: bool, ends: tuple[End, End], upper: fmpq
) -> fmpq | None:
    for tolerance in _TOLERANCES:
        # Near an infimum of 0, a relative tolerance would leave the bound positive.
        for lower in (upper - abs(upper) * tolerance, *([-tolerance] if abs(upper) < tolerance else [])):
            scanner = SignScanner(function - to_sympy_rational(lower), variable, is_integer)
            try:
                cells = scanner.iter_cells(*ends, MAX_BOXES // 8)
                if all(cell.sign > 0 or (not cell.sign and scanner.prove_sign(cell, 1)) for cell in cells):
                    return lower
            except UndecidedError:
                continue
    return None


class _BranchAndBound:
    """Best-first subdivision of a box, with natural and mean value enclosures."""

    def __init__(
        self, function: sympy.Expr, variables: Sequence[sympy.Symbol], assumptions: Assumptions
    ) -> None:
        self._function, self._variables, self._facts = function, variables, assumptions.facts
        is_smooth = not any(find_nodes(function, NONSMOOTH_FUNCTIONS, symbol) for symbol in variables)
        self._gradient = [function.diff(symbol) for symbol in variables] if is_smooth else []

    def bound(self, box: _Box, upper: fmpq) -> fmpq | None:
        order = count()
        pending_boxes = [(-INFINITY, next(order), box, 0)]
        for _ in range(MAX_BOXES // 4):
            low, _, box, depth = heapq.heappop(pending_boxes)
            index = depth % len(box)
            if low >= upper - abs(upper) * _TOLERANCES[1]:
                break
            middle = find_middle(*box[index], is_integer=False)
            for side in (
                [box[index]] if middle is None else [(box[index][0], middle), (middle, box[index][1])]
            ):
                part = (*box[:index], side, *box[index + 1 :])
                heapq.heappush(
                    pending_boxes, (max(low, self._compute_lower_bound(part)), next(order), part, depth + 1)
                )
        return min(to_fmpq(low), upper) if low.is_finite() else None

    def _compute_lower_bound(self, box: _Box) -> arb:
        sides = (
            to_range(-INFINITY if low is None else low, INFINITY if high is None else high)
            for low, high in box
        )
        ranges = dict(zip(self._variables, sides, strict=True))
        try:
            if any(enclose(fact.margin, ranges).high < 0 for fact in self._facts):
                return INFINITY
            values = enclose(self._function, ranges)
            if not self._gradient or not all(
                end.is_finite() for side in (values, *ranges.values()) for end in side
            ):
                return values.low
            centre = {
                symbol.name: (low + high) / 2
                for symbol, (low, high) in zip(self._variables, box, strict=True)
            }
            total = evaluate_at(self._function, centre)
            for derivative, (low, high) in zip(self._gradient, box, strict=True):
                total += multiply_ranges(
                    enclose(derivative, ranges), to_range((low - high) / 2, (high - low) / 2)
                ).low
        except EmptyRangeError:
            return INFINITY
        return max(values.low, to_range(total, total).low)

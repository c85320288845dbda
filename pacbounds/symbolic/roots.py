"""Certified crossings of a relation in one variable, by interval branch and bound."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any

import sympy
from flint import arb, ctx, fmpq

from pacbounds.errors import InputError, NotApplicableError, UndecidedError, UndefinedError
from pacbounds.formula.function_table import BIG_OPERATORS
from pacbounds.formula.functions import Bin, Hyp, Phi
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.rounding import DIGITS
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.context import Options, Style
from pacbounds.symbolic.enclosures import (
    INFINITY,
    PRECISION,
    EmptyRangeError,
    enclose,
    evaluate_at,
    get_sign,
    multiply_ranges,
    to_fmpq,
    to_range,
)
from pacbounds.symbolic.expressions import ZERO, find_nodes, to_internal_form
from pacbounds.symbolic.inequality import Inequality
from pacbounds.symbolic.sampling import to_rational
from pacbounds.symbolic.statement import Statement
from pacbounds.symbolic.thresholds import NoClosedFormError, find_thresholds
lazy from pacbounds import verify

MAX_BOXES = 40_000
_MAX_BOXES_FOR_OTHER_ROOTS = 1500
_MAX_MAGNITUDE = fmpq(10) ** 400
_PROOF_TIMEOUT = 30
_EXTRA_DIGITS = 100
NONSMOOTH_FUNCTIONS = (
    sympy.Max,
    sympy.Min,
    sympy.floor,
    sympy.ceiling,
    *BIG_OPERATORS,
    sympy.binomial,
    sympy.factorial,
    Phi,
    Bin,
    Hyp,
)

type End = Any
"""An endpoint: an `fmpq`, or None for infinity."""


def to_fraction(value: fmpq) -> Fraction:
    """Convert FLINT's rational to Python's."""
    return Fraction(int(value.p), int(value.q))


def to_sympy_rational(value: fmpq) -> sympy.Rational:
    """Convert FLINT's rational to sympy's."""
    return sympy.Rational(int(value.p), int(value.q))


@dataclass(frozen=True)
class Cell:
    """An interval on which a function has the given `sign` wherever it is defined; 0 if it is undecided."""

    low: End
    high: End
    sign: int


def find_middle(low: End, high: End, is_integer: bool, digits: int = DIGITS) -> fmpq | None:
    """Split at 0, geometrically over several scales, and else in half. None ends the splitting."""
    if (
        low is not None
        and high is not None
        and (high - low) * 10 ** (digits + 3) <= (0 if is_integer else abs(high))
    ):
        return None
    if (low is None or low < 0) and (high is None or high > 0):
        return fmpq(0)
    sign = 1 if low is not None and low >= 0 else -1
    min_magnitude, max_magnitude = (low, high) if sign > 0 else (-high, None if low is None else -low)
    if max_magnitude is None:
        middle = (
            max(min_magnitude * min_magnitude, 4 * min_magnitude, fmpq(1))
            if min_magnitude < _MAX_MAGNITUDE
            else None
        )
    elif min_magnitude == 0 and not is_integer:
        middle = (
            min(max_magnitude * max_magnitude, max_magnitude / 4)
            if max_magnitude * _MAX_MAGNITUDE > 1
            else None
        )
    else:
        middle = (
            to_rational(arb(min_magnitude * max_magnitude).sqrt(), 8)
            if max_magnitude > 4 * min_magnitude > 0
            else (min_magnitude + max_magnitude) / 2
        )
    return None if middle is None else fmpq((sign * middle).floor()) if is_integer else sign * middle


class SignScanner:
    """Determines the sign of a function of one variable on intervals, from the top down."""

    def __init__(
        self, function: sympy.Expr, variable: sympy.Symbol, is_integer: bool = False, digits: int = DIGITS
    ) -> None:
        self.function, self.variable, self.is_integer = function, variable, is_integer
        self.box_count = 0
        self._digits = digits
        self.precision = PRECISION + 4 * digits

    @cached_property
    def _derivative(self) -> sympy.Expr | None:
        return (
            None
            if find_nodes(self.function, NONSMOOTH_FUNCTIONS, self.variable)
            else self.function.diff(self.variable)
        )

    def evaluate(self, value: fmpq) -> arb:
        """Return an enclosure of the function at `value`."""
        with ctx.workprec(self.precision + 2 * value.p.bit_length()):
            return evaluate_at(self.function, {self.variable.name: value})

    def iter_cells(self, low: End, high: End, max_boxes: int = MAX_BOXES) -> Iterator[Cell]:
        """Yield cells that cover the defined part of [low, high], in decreasing order."""
        pending_intervals = [(low, high)]
        limit = self.box_count + max_boxes
        while pending_intervals:
            low, high = pending_intervals.pop()
            self.box_count += 1
            if self.box_count > limit:
                raise UndecidedError(
                    f"the sign was not determined within {max_boxes:,} subintervals; "
                    f"narrow the range of {self.variable}"
                )
            try:
                sign = self._compute_sign(low, high)
            except EmptyRangeError:
                continue
            if sign or (middle := find_middle(low, high, self.is_integer, self._digits)) is None:
                yield Cell(low, high, sign)
            else:
                pending_intervals += [(low, middle), (middle + self.is_integer, high)]

    def _compute_sign(self, low: End, high: End) -> int:
        if low is not None and low == high:
            value = self.evaluate(low)
            if not value.is_finite():
                raise EmptyRangeError
            return get_sign(value)
        with ctx.workprec(self.precision):
            box = {
                self.variable: to_range(-INFINITY if low is None else low, INFINITY if high is None else high)
            }
            values = enclose(self.function, box)
            if values.sign or self._derivative is None:
                return values.sign
            if low is None or high is None:
                return self._compute_tail_sign(low, high)
            slopes = enclose(self._derivative, box)
            # Finite enclosures exclude a pole, and the values at both ends exclude a boundary of the domain.
            ends = [self.evaluate(end) for end in (low, high)]
            if not all(end.is_finite() for end in (*values, *slopes, *ends)):
                return 0
            if slopes.sign:
                return get_sign(ends[0]) if get_sign(ends[0]) == get_sign(ends[1]) else 0
            radius = to_range(-(high - low) / 2, (high - low) / 2)
            change, centre = multiply_ranges(slopes, radius), self.evaluate((low + high) / 2)
            return to_range(centre + change.low, centre + change.high).sign

    def _compute_tail_sign(self, low: End, high: End) -> int:
        """Decide an unbounded interval by a closed-form threshold, since its enclosure is unbounded."""
        start = high if low is None else low
        if start is None or abs(start) < 4 or not (sign := get_sign(self.evaluate(start))):
            return 0
        key = (1 if high is None else -1, sign)
        if key not in self._tail_starts and get_sign(self.evaluate(start * 10**20)) != -sign:
            self._tail_starts[key] = self._find_tail_start(*key)
        bound = self._tail_starts.get(key)
        return sign if bound is not None and (start - bound) * key[0] > 0 else 0

    @cached_property
    def _tail_starts(self) -> dict[tuple[int, int], arb | None]:
        return {}

    def _find_tail_start(self, direction: int, sign: int) -> arb | None:
        goal = Inequality(ZERO, sign * self.function, is_strict=True)
        tail_condition = Inequality.orient(sympy.Integer(4 * direction), self.variable, direction)
        assumptions = Assumptions([tail_condition], [self.variable] if self.is_integer else [])
        try:
            threshold = find_thresholds(
                goal, self.variable, assumptions, Options(Style.SHORT), direction=direction
            )[0]
        except NoClosedFormError:
            return None
        if threshold.required:
            return None
        return arb(0) if threshold.bound is None else evaluate_at(threshold.internal_bound, {})

    def prove_sign(self, cell: Cell, sign: int) -> bool:
        """Ask the prover for the sign inside an undecided cell that touches 0 or infinity."""
        name = self.variable.name
        if cell.high is None or cell.low is None:
            where = f"{name} >= 10^100" if cell.high is None else f"{name} <= -10^100"
        elif cell.low * cell.high == 0:
            where = f"0 < {name} <= 10^-100" if cell.low == 0 else f"-10^-100 <= {name} < 0"
        else:
            return False
        return self.prove_inequality(Inequality(ZERO, sign * self.function, is_strict=True), where)

    def prove_inequality(self, claim: Inequality, *where: str) -> bool:
        """Return whether the prover shows `claim` for all values of the variable that satisfy `where`."""
        integers = [self.variable.name] if self.is_integer else []
        try:
            return bool(verify.prove(claim.text, where, integers, _PROOF_TIMEOUT))
        except InputError:
            return False

    def is_last_root(self, root: fmpq, high: fmpq, sign: int) -> bool:
        """Return whether the function, which is 0 at `root`, is shown to have `sign` in (root, high]."""
        if root == high:
            return True
        if self._derivative is not None:
            with ctx.workprec(self.precision):
                box = {self.variable: to_range(root, high)}
                slopes = enclose(self._derivative, box)
                if slopes.sign and all(end.is_finite() for end in (*slopes, *enclose(self.function, box))):
                    return True
        claim = Inequality(ZERO, sign * self.function, is_strict=True)
        return self.prove_inequality(claim, f"{root} < {self.variable} <= {high}")


class _ResolutionError(UndecidedError):
    """The crossings in an interval of the least width were not determined."""


@dataclass(frozen=True)
class Crossing:
    """The last point of the range at which the two sides of a relation change order, or are equal.

    Attributes
    ----------
    low, high : Fraction or int
        It lies between them. For an integer unknown, they are the values on either side.
    holds_above : bool
        Whether `lesser <= greater` holds above it.
    has_others : bool or None
        Whether the range has another, or None if that was not decided.
    is_last : bool
        Whether the absence of a later one is certified. Otherwise it is certified up to 10^400.
    is_order_change : bool
        False if the sides only touch there.
    """

    low: Fraction | int
    high: Fraction | int
    holds_above: bool
    has_others: bool | None
    is_last: bool
    is_equation: bool
    is_order_change: bool

    @property
    def value(self) -> Fraction | int:
        """The end at which an inequality holds; for an equation, the upper end."""
        return self.high if self.holds_above or self.is_equation else self.low


def get_range(assumptions: Assumptions, unknown: sympy.Symbol) -> tuple[End, End]:
    """Return rational endpoints that enclose the values of `unknown` that the linear conditions allow."""
    with ctx.workprec(PRECISION):
        values = Assumptions(assumptions.facts, assumptions.integers, [unknown]).ranges[unknown]
    return _simplify_end(values.low), _simplify_end(values.high)


def _simplify_end(end: arb) -> End:
    """Undo the outward rounding of a short rational such as 1/10."""
    if not end.is_finite():
        return None
    exact_value = to_fraction(to_fmpq(end))
    approximation = exact_value.limit_denominator(10**30)
    value = approximation if abs(approximation - exact_value) <= abs(exact_value) / 10**80 else exact_value
    return fmpq(value.numerator, value.denominator)


def find_last_crossing(statement: Statement, unknown: sympy.Symbol, digits: int = DIGITS) -> Crossing:
    """Enclose the last crossing of the claim of `statement`, whose only variable is `unknown`."""
    try:
        return _CrossingSearch(statement, unknown, digits).locate_last_crossing()
    except _ResolutionError:
        return _CrossingSearch(statement, unknown, digits + _EXTRA_DIGITS).locate_last_crossing()


def list_crossings(statement: Statement, unknown: sympy.Symbol, max_count: int = 20) -> list[Crossing]:
    """Enclose the last `max_count` changes of order, in increasing order."""

    def search(digits: int) -> list[Crossing]:
        crossings = _CrossingSearch(statement, unknown, digits).iter_crossings()
        return list(islice((c for c in crossings if c.is_order_change), max_count))[::-1]

    try:
        return search(DIGITS)
    except _ResolutionError:
        return search(DIGITS + _EXTRA_DIGITS)


class _CrossingSearch:
    def __init__(self, statement: Statement, unknown: sympy.Symbol, digits: int) -> None:
        relation = statement.relation
        if relation.rel_op == "!=":
            raise InputError("an equation or an inequality is expected, not a relation with !=")
        self._statement, self._unknown = statement, unknown
        self._is_equation = relation.rel_op == "=="
        self._goal = (
            Inequality(*map(to_internal_form, relation.args))
            if self._is_equation
            else statement.to_inequality()
        )
        self._is_integer = unknown.name in statement.integers
        self._scanner = SignScanner(self._goal.margin, unknown, self._is_integer, digits)
        self._range = get_range(statement.assumptions, unknown)
        self._is_last = True
        self._undecided_ends: list[tuple[Cell, int]] = []
        self._stop_at: int | None = None

    def locate_last_crossing(self) -> Crossing:
        points = self._statement.assumptions.typical_points
        margins = [evaluate_at(self._goal.margin, point) for point in points]
        if len({str(point) for point in points}) > 2 and all(
            abs(margin) < 1e-70 and margin.contains(0) for margin in margins
        ):
            raise NotApplicableError(
                f"the two sides of {self._statement.claim} seem to be equal, so it has no largest real root"
            )
        crossings = self.iter_crossings()
        crossing = next(crossings, None)
        if crossing is None:
            raise self._create_absence_error({get_sign(margin) for margin in margins} - {0})
        self._stop_at = self._scanner.box_count + _MAX_BOXES_FOR_OTHER_ROOTS
        try:
            has_other_crossings = next(crossings, None) is not None
        except UndecidedError:
            has_other_crossings = None
        return replace(crossing, has_others=has_other_crossings)

    def _create_absence_error(self, signs: set[int]) -> NotApplicableError | UndecidedError:
        """Describe a range without a crossing. `signs` are those of the margin at admissible points."""
        claim, name = self._statement.claim, self._unknown.name
        if not self._is_last:
            return UndecidedError(f"{claim} has no crossing up to {name} = 10^400, and may have one beyond")
        for cell, sign in self._undecided_ends:
            if not self._scanner.prove_sign(cell, sign):
                return UndecidedError(f"{claim} has no crossing with 10^-400 <= abs({name}) <= 10^400")
        where = f" for {' and '.join(self._statement.where)}" if self._statement.where else ""
        if self._is_equation or len(signs) != 1:
            return NotApplicableError(f"{claim} has no root{where}")
        outcome = "holds" if 1 in signs else "fails"
        return NotApplicableError(f"{claim} {outcome} for every {name}{where}, so it has no threshold")

    def iter_crossings(self) -> Iterator[Crossing]:
        upper_cell: Cell | None = None
        undecided_cells: list[Cell] = []
        for cell in self._scanner.iter_cells(*self._range):
            if self._stop_at is not None and self._scanner.box_count > self._stop_at:
                raise UndecidedError("the search for other crossings reached its limit")
            if cell.high is None and not cell.sign:
                sign = get_sign(self._scanner.evaluate(cell.low))
                self._is_last = bool(sign) and self._scanner.prove_sign(cell, sign)
                continue
            if self._is_integer and not cell.sign and not self._is_equation and cell.low is not None:
                cell = Cell(cell.low, cell.high, self._decide_tie(cell.low))
            if not cell.sign:
                if cell.low is not None:
                    undecided_cells.append(cell)
                elif upper_cell:
                    self._undecided_ends.append((cell, upper_cell.sign))
                if len(undecided_cells) > 200:
                    raise UndecidedError(f"the sign is undecided near {self._format_point(cell.high)}")
                continue
            if crossing := self._find_crossing_in_gap(upper_cell, undecided_cells, cell):
                yield crossing
            upper_cell, undecided_cells = cell, []
        if undecided_cells and (crossing := self._find_crossing_in_gap(upper_cell, undecided_cells, None)):
            yield crossing

    def _format_point(self, value: fmpq) -> str:
        return f"{self._unknown} = {arb(value).str(10, radius=False)}"

    def _decide_tie(self, value: fmpq) -> int:
        if not self._is_root(value):
            raise UndecidedError(f"the two sides cannot be told apart at {self._unknown} = {value}")
        return -1 if self._goal.is_strict else 1

    def _is_root(self, value: fmpq) -> bool:
        equation = sympy.Eq(*self._statement.relation.args, evaluate=False)
        try:
            return CompiledRelation(equation).decide({self._unknown.name: to_fraction(value)}).holds
        except UndefinedError:
            return False

    def _is_admissible(self, value: fmpq) -> bool:
        """Return whether `value` satisfies the conditions, and the claim as typed is defined there."""
        point = {self._unknown.name: to_fraction(value) if value.q != 1 else int(value.p)}
        try:
            CompiledRelation(self._statement.relation).decide(point)
            return all(CompiledRelation(c).decide(point).holds for c in self._statement.conditions)
        except UndefinedError:
            return False

    def _find_crossing_in_gap(
        self, above: Cell | None, undecided: list[Cell], below: Cell | None
    ) -> Crossing | None:
        """Return the crossing between two cells of known sign, if it exists and is admissible."""
        if undecided:
            low, high = undecided[-1].low, undecided[0].high
        elif above and below and not self._is_equation:
            # They are adjacent, or a gap in the domain lies between them.
            low, high = below.high, above.low
            # A cell may end at an integer where the claim is undefined.
            if self._is_integer and below.sign != above.sign:
                low -= int(below.low != low and not self._scanner.evaluate(low).is_finite())
                high += int(above.high != high and not self._scanner.evaluate(high).is_finite())
        else:
            return None
        # At an end of the range there is no further cell, and the value at the end takes its role.
        upper_sign = above.sign if above else get_sign(self._scanner.evaluate(high))
        lower_sign = below.sign if below else get_sign(self._scanner.evaluate(low))
        is_change = upper_sign * lower_sign < 0
        if undecided:
            ends = self._enclose_crossing(low, high, upper_sign, lower_sign)
            if not (upper_sign and lower_sign):
                self._undecided_ends += [
                    (cell, upper_sign or lower_sign)
                    for cell in undecided
                    if not ends and 0 in (cell.low, cell.high)
                ]
        else:
            ends = (low, high) if is_change else ()
        if not ends:
            return None
        if not all(map(self._is_admissible, ends)):
            if not is_change:
                return None
            if self._is_equation or not (self._is_admissible(low) and self._is_admissible(high)):
                self._reject_gap(low, high, is_exact=ends[0] == ends[1])
                return None
            ends = low, high
        low_end, high_end = (int(end.p) if end.q == 1 else to_fraction(end) for end in ends)
        is_true_above = upper_sign > 0 if upper_sign else lower_sign < 0
        return Crossing(low_end, high_end, is_true_above, None, self._is_last, self._is_equation, is_change)

    def _reject_gap(self, low: fmpq, high: fmpq, *, is_exact: bool) -> None:
        """Raise unless the change of sign in [low, high], which has an inadmissible end, is out of range."""
        if not (is_exact or self._is_integer) and self._is_admissible(low) != self._is_admissible(high):
            raise _ResolutionError(
                f"a crossing cannot be separated from the end of the range near {self._format_point(high)}"
            )
        values = (point[self._unknown.name] for point in self._statement.assumptions.points)
        sides = {value > low for value in values if not low <= value <= high and self._is_admissible(value)}
        if len(sides) > 1 and not self._is_equation:
            raise UndecidedError(
                f"the order of the two sides changes in a gap of the range near {self._format_point(high)}; "
                "pass one interval as where"
            )

    def _enclose_crossing(self, low: fmpq, high: fmpq, sign_above: int, sign_below: int) -> tuple[fmpq, ...]:
        """Return the ends of the last crossing in the undecided interval [low, high], if it has one."""
        if self._is_integer:
            roots = (fmpq(n) for n in range(int(high), int(low) - 1, -1))
            return next(((root, root) for root in roots if self._is_root(root)), ())
        is_change, is_touching = sign_above * sign_below < 0, sign_above * sign_below > 0
        simplest_rational = _find_simplest_rational(low, high)
        # An inequality changes its truth at a point of contact if equality differs from the sign around it.
        is_decisive = (
            self._is_equation or is_change or (is_touching and self._goal.is_strict == (sign_above > 0))
        )
        if is_decisive and self._is_root(simplest_rational):
            if not sign_above or self._scanner.is_last_root(simplest_rational, high, sign_above):
                return simplest_rational, simplest_rational
            return low, high
        if self._is_equation and not self._is_continuous(low, high):
            return ()
        if is_touching and not self._prove_constant_truth(low, simplest_rational, high, sign_above):
            raise _ResolutionError(f"the sides touch without crossing near {self._format_point(high)}")
        return (low, high) if is_change else ()

    def _prove_constant_truth(self, low: fmpq, simplest: fmpq, high: fmpq, sign: int) -> bool:
        """Show that the relation keeps its truth on [low, high]. The point `simplest` may be a pole."""
        claim = self._goal if sign > 0 else self._goal.negate()
        claim = replace(claim, is_strict=claim.is_strict or self._is_equation)
        name = self._unknown.name
        parts = [f"{low} <= {name} < {simplest}"] if low < simplest else []
        parts += [f"{simplest} < {name} <= {high}"] if simplest < high else []
        return all(self._scanner.prove_inequality(claim, part) for part in parts)

    def _is_continuous(self, low: fmpq, high: fmpq) -> bool:
        with ctx.workprec(self._scanner.precision):
            box = {self._unknown: to_range(low, high)}
            steps = find_nodes(self._goal.margin, (sympy.floor, sympy.ceiling), self._unknown)
            is_constant = all(len(set(map(str, enclose(step, box)))) == 1 for step in steps)
            return is_constant and all(end.is_finite() for end in enclose(self._goal.margin, box))


def _find_simplest_rational(low: fmpq, high: fmpq) -> fmpq:
    """Return a rational of small denominator in [low, high]."""
    if low <= 0 <= high:
        return fmpq(0)
    middle = to_fraction((low + high) / 2)
    candidates = (middle.limit_denominator(10 ** (2**power)) for power in range(12))
    best_candidate = next((c for c in candidates if to_fraction(low) <= c <= to_fraction(high)), middle)
    return fmpq(best_candidate.numerator, best_candidate.denominator)

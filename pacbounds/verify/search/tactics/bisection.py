"""Bisects a box until, on each part, interval arithmetic proves the goal or the sign of a derivative.

Unlike plain bisection, this converges quickly on a nearly tight claim, and reaches a zero at an endpoint.
"""

from collections.abc import Iterator
from itertools import product

from flint import arb

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.enclosure import IntervalEvaluator
from pacbounds.verify.kernel.intervals import REAL_LINE, Infinity, KernelInterval
from pacbounds.verify.kernel.points import PointEvaluator, get_ball_sign
from pacbounds.verify.kernel.rewriting import differentiate, substitute
from pacbounds.verify.kernel.terms import RuleError, Term, make_variable, to_term
from pacbounds.verify.search.plans import Move, Plan, make_plan, measure_size
from pacbounds.verify.search.tactics.calculus import build_quotients, choose_midpoint

MAX_EVALUATIONS, MAX_DEPTH, MAX_OPEN_DEPTH = 900, 22, 3
# The order of the derivatives to try, and the higher order that a zero at an endpoint may require.
MAX_ORDER, MAX_ZERO_ORDER = 2, 9
MAX_DERIVATIVE_SIZE, MAX_QUICK_EVALUATIONS = 500, 400

type Box = dict[str, KernelInterval]
_EVIDENT_PLAN = make_plan("evident")


class _Bisection:
    def __init__(self, is_strict: bool, is_quick: bool) -> None:
        self.is_strict, self.is_quick = is_strict, is_quick
        self.remaining_evaluations = MAX_QUICK_EVALUATIONS if is_quick else MAX_EVALUATIONS

    def _is_evident(self, f: Term, box: Box, is_strict: bool) -> bool:
        self.remaining_evaluations -= 1 + len(f.parts) // 20
        values = IntervalEvaluator(box)(f)
        return values.is_positive or (not is_strict and bool(values.low >= 0))

    def _plan_monotonicity(
        self, f: Term, box: Box, is_strict: bool, order: int, depth: int | None
    ) -> Plan | None:
        """Prove f on `box` from an endpoint. With a `depth`, the face at that endpoint may be bisected."""
        if self._is_evident(f, box, is_strict):
            return _EVIDENT_PLAN
        if measure_size(f) > MAX_DERIVATIVE_SIZE:
            return None
        middle = PointEvaluator({name: choose_midpoint(values) for name, values in box.items()})
        for name in sorted(f.variables):
            derivative = differentiate(f, name)
            side = get_ball_sign(middle(derivative)) or 1
            start, is_open = (
                (box[name].low, box[name].low_open) if side > 0 else (box[name].high, box[name].high_open)
            )
            if isinstance(start, Infinity):
                continue
            start_value = PointEvaluator({**middle.values, name: start})(f)
            is_zero = start_value.is_finite() and not get_ball_sign(start_value)
            if not (is_zero or start_value > 0) or order >= (MAX_ZERO_ORDER if is_zero else MAX_ORDER):
                continue
            is_increasing = is_strict and is_zero and is_open
            segment = {**box, name: box[name]._replace(low_open=True, high_open=True)}
            if slope_plan := self._plan_monotonicity(
                derivative * side, segment, is_increasing, order + 1, None
            ):
                face = algebra.cancel_factors(substitute(f, {name: to_term(start)}))
                is_face_strict = is_strict and not is_increasing
                face_plan = (
                    self.plan(face, box, depth)
                    if depth is not None and face.variables and is_face_strict == self.is_strict
                    else self._plan_monotonicity(face, box, is_face_strict, order, None)
                )
                if face_plan:
                    plan = make_plan(
                        "monotone",
                        name=name,
                        start=to_term(start),
                        side=side,
                        strict=is_increasing,
                        by_limit=False,
                    )
                    return plan.then(_discard_evident_plan(face_plan), -2).then(
                        _discard_evident_plan(slope_plan)
                    )
        return None

    def plan(self, f: Term, box: Box, depth: int = 0) -> Plan:
        """Return a plan. It leaves to the search a part that is unbounded, or has a singular endpoint."""
        if self.remaining_evaluations < 0 or depth > MAX_DEPTH:
            raise RuleError("too many boxes")
        if plan := self._plan_monotonicity(f, box, self.is_strict, 0, depth):
            return plan
        names = sorted(f.variables)
        if (
            len(names) == 1
            and depth >= MAX_OPEN_DEPTH
            and any(
                isinstance(end, Infinity) or not PointEvaluator({names[0]: end})(f).is_finite()
                for end in box[names[0]][:2]
            )
        ):
            if self.is_quick:
                raise RuleError("a part remains open")
            return _EVIDENT_PLAN
        middle = {name: choose_midpoint(box[name]) for name in names}
        if PointEvaluator(middle)(f) < 0:
            raise RuleError("the goal is false on the box")

        def estimate_variation(name: str) -> float:
            width = box[name].high + -box[name].low
            return float(abs(PointEvaluator(middle)(differentiate(f, name))) * width) + float(width) ** 2

        name = names[0] if len(names) == 1 else max(names, key=estimate_variation)
        upper = box[name]._replace(low=middle[name], low_open=False)
        lower = box[name]._replace(high=middle[name], high_open=True)
        plan = make_plan("split", term=make_variable(name) - to_term(middle[name]), strict=False)
        for index, half in ((-2, upper), (-1, lower)):
            plan = plan.then(_discard_evident_plan(self.plan(f, {**box, name: half}, depth + 1)), index)
        return plan


def _discard_evident_plan(plan: Plan) -> Plan | None:
    return None if plan is _EVIDENT_PLAN else plan


def bisect_with_derivatives(goal: Goal, is_quick: bool = False) -> Iterator[Move]:
    """With `is_quick`, do little work, and yield only a plan that leaves no part of the box open."""
    domain, f = goal.domain, goal.fact.term
    box = {name: domain.ranges.get(name, REAL_LINE) for name in f.variables}
    ends = [end for values in box.values() for end in values[:2]]
    is_bounded = not any(isinstance(end, Infinity) for end in ends)
    if not 1 <= len(box) <= (3 if is_bounded else 1) or any(
        values.low == values.high for values in box.values()
    ):
        return
    if f.variables & domain.integers:
        return
    # A denominator that vanishes at an endpoint would defeat interval arithmetic, and is cleared.
    quotients = [
        quotient
        for quotient in build_quotients(goal)[0]
        if all(end_value.is_finite() for end_value in _evaluate_corners(quotient.term, box))
    ]
    for quotient in sorted(
        quotients if quotients or is_quick else build_quotients(goal)[0],
        key=lambda quotient: measure_size(quotient.term),
    )[:1]:
        if plan := _discard_evident_plan(_Bisection(goal.fact.strict, is_quick).plan(quotient.term, box)):
            yield 0, quotient.wrap_plan(plan)


def _evaluate_corners(f: Term, box: Box) -> Iterator[arb]:
    endpoints = ([end for end in values[:2] if not isinstance(end, Infinity)] for values in box.values())
    return (PointEvaluator(dict(zip(box, corner, strict=True)))(f) for corner in product(*endpoints))


def bisect_univariate_goal(goal: Goal) -> Iterator[Move]:
    if len(goal.fact.term.variables) == 1:
        yield from bisect_with_derivatives(goal, is_quick=True)

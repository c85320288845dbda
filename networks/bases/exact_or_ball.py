"""A number type for evaluating user-defined functions without untracked rounding."""

import operator
from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from typing import Any

import numpy as np
lazy from flint import arb

from networks.bases.base import to_ball
from networks.bases.radial import compute_rational_power
from networks.errors import NetworkError
from networks.validation import to_exact_number

type Operation = Callable[[Any, Any], Any]


def _compute_power(base: Any, power: Any) -> Any:
    if not isinstance(base, Fraction) or power.denominator == 1:
        return base**power
    value = compute_rational_power(base, power) if base >= 0 else None
    return to_ball(base) ** to_ball(power) if value is None else value


def _wrap_operator(operation: Operation, reflected: bool = False) -> Operation:
    def method(self: ExactOrBall, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        pair = [self, ExactOrBall.from_number(other)][:: -1 if reflected else 1]
        if all(number.is_rational for number in pair):
            result = operation(pair[0].value, pair[1].value)
            return ExactOrBall(Fraction(result) if isinstance(result, int) else result)
        return ExactOrBall(operation(pair[0].to_ball(), pair[1].to_ball()))

    return method


def _wrap_comparison(operation: Operation) -> Operation:
    def method(self: ExactOrBall, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        difference = (self - other).value
        if not (difference > 0 or difference < 0 or difference == 0):
            raise NetworkError("a comparison of irrational numbers is too close to decide")
        return operation(difference, 0)

    return method


def _wrap_arb_method(name: str) -> Callable[[ExactOrBall], ExactOrBall]:
    return lambda self: ExactOrBall(getattr(self.to_ball(), name)())


class ExactOrBall:
    def __init__(self, value: Fraction | arb) -> None:
        self.value: Any = value
        self.is_rational = isinstance(value, Fraction)

    @staticmethod
    def from_number(number: object) -> ExactOrBall:
        number = number[()] if isinstance(number, np.ndarray) else number
        return (
            number
            if isinstance(number, ExactOrBall)
            else ExactOrBall(to_exact_number(number, "a function's value"))
        )

    def to_ball(self) -> arb:
        return to_ball(self.value) if self.is_rational else self.value

    __add__ = __radd__ = _wrap_operator(operator.add)
    __mul__ = __rmul__ = _wrap_operator(operator.mul)
    __sub__, __rsub__ = _wrap_operator(operator.sub), _wrap_operator(operator.sub, True)
    __truediv__, __rtruediv__ = (_wrap_operator(operator.truediv), _wrap_operator(operator.truediv, True))
    __pow__, __rpow__ = _wrap_operator(_compute_power), _wrap_operator(_compute_power, True)
    __floordiv__, __mod__ = _wrap_operator(operator.floordiv), _wrap_operator(operator.mod)
    __lt__, __le__ = _wrap_comparison(operator.lt), _wrap_comparison(operator.le)
    __gt__, __ge__ = _wrap_comparison(operator.gt), _wrap_comparison(operator.ge)
    __eq__, __ne__ = _wrap_comparison(operator.eq), _wrap_comparison(operator.ne)
    exp, log, sin, cos, tan = map(_wrap_arb_method, ["exp", "log", "sin", "cos", "tan"])
    sinh, cosh, tanh, arctan, log1p = map(_wrap_arb_method, ["sinh", "cosh", "tanh", "atan", "log1p"])

    def sqrt(self) -> Any:
        return self ** Fraction(1, 2)

    def conjugate(self) -> ExactOrBall:
        return self

    def __neg__(self) -> ExactOrBall:
        return ExactOrBall(-self.value)

    def __abs__(self) -> ExactOrBall:
        return ExactOrBall(abs(self.value))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __floor__(self) -> ExactOrBall:
        return ExactOrBall(Fraction(floor(self.value)) if self.is_rational else self.value.floor())

    def __ceil__(self) -> ExactOrBall:
        return ExactOrBall(Fraction(ceil(self.value)) if self.is_rational else self.value.ceil())

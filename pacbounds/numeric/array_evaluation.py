"""Evaluation over numpy arrays, in log space so that nothing overflows. The floats are not certified."""

import operator
from collections.abc import Mapping, Sized
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import numpy as np
import sympy
from flint import arb

from pacbounds.errors import FormulaError, InputError, UndefinedError, quote_value
from pacbounds.formula.backends.arrays import FloatArray
from pacbounds.formula.function_table import FUNCTIONS, ArrayRule
from pacbounds.formula.functions import tau
from pacbounds.numeric.evaluation import (
    MISSING_GROWTH,
    START_BITS,
    Environment,
    Number,
    compile_expression,
    evaluate_at_precision,
    get_growth,
    to_sympy,
)
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.rounding import compute_float_log, compute_rounded_value

type ArrayValues = Mapping[str, Number | FloatArray]
"""A constant or an array for each symbol, by name."""

type _SignedLog = tuple[FloatArray | int, FloatArray]
"""A sign, and the logarithm of a magnitude."""

MAX_POINTS = 10**9
# A block of this size stays in the processor's cache from one operation to the next.
_BLOCK_SIZE = 1 << 15
_ARRAY_RULES = {function: spec.array for function, spec in FUNCTIONS.items() if spec.array}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def evaluate_array(formula: sympy.Expr, point: ArrayValues, *, log: bool = False) -> FloatArray:
    """Return the values of `formula`, or with `log` their logarithms, broadcast over the arrays in `point`.

    Raises
    ------
    InputError
        If the arrays do not broadcast, or have more than `MAX_POINTS` elements.

    Examples
    --------
    >>> evaluate_array(sympy.exp(sympy.Symbol("m")), {"m": np.array([1.0, 1e6])}, log=True)
    array([1.e+00, 1.e+06])
    """
    arrays = {name: value for name, value in point.items() if isinstance(value, np.ndarray)}
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        raise InputError(f"the arrays for {' and '.join(arrays)} have shapes that do not match") from None
    if np.prod(shape, dtype=float) > MAX_POINTS:
        raise InputError(f"a sweep may have at most {MAX_POINTS:,} points")
    try:
        result, constants = np.empty(shape), dict[sympy.Expr, _SignedLog]()
    except MemoryError:
        raise InputError(f"a sweep of shape {shape} does not fit in memory; split it") from None
    # Ravelling a broadcast array would copy it in full, while a flat iterator copies one block at a time.
    flat_arrays = {
        name: array.ravel() if array.shape == shape else np.broadcast_to(array, shape).flat
        for name, array in arrays.items()
    }
    with np.errstate(all="ignore"):
        for start in range(0, result.size, _BLOCK_SIZE):
            block = slice(start, start + _BLOCK_SIZE)
            values = {**point, **{name: array[block] for name, array in flat_arrays.items()}}
            evaluator = _ArrayEvaluator(values, get_growth(point), constants)
            result.reshape(-1)[block] = (evaluator.compute_log if log else evaluator.compute_value)(formula)
    return result


def decide_relation_elementwise(requirement: CompiledRelation, point: ArrayValues) -> np.ndarray:
    """Return a boolean array that says where `requirement` holds in floating point."""
    evaluator = _ArrayEvaluator(point, get_growth(point), {})
    with np.errstate(all="ignore"):
        left, right = map(evaluator.compute_value, requirement.relation.args)
    return np.asarray(_COMPARISONS[requirement.relation.rel_op](left, right))


def to_float_array(values: Sized, name: str) -> FloatArray:
    """Return the argument `name` as an array of floats, or raise `InputError`."""
    if len(values) > MAX_POINTS:
        raise InputError(f"{name} may have at most {MAX_POINTS:,} values")
    try:
        return np.asarray(values, dtype=float)
    except TypeError, ValueError, OverflowError:
        raise InputError(f"{name} must be an array of numbers that fit a float") from None


@dataclass(slots=True)
class _ArrayEvaluator:
    point: ArrayValues
    growth: sympy.Expr | None
    constants: dict[sympy.Expr, _SignedLog]

    def compute_value(self, node: sympy.Expr) -> FloatArray:
        if node.is_Symbol:
            value = self.point[node.name]
            return value if isinstance(value, np.ndarray) else self.compute_value(to_sympy(value))
        if node.is_Rational and abs(node.p).bit_length() - node.q.bit_length() < 1000:
            return np.array(node.p / node.q)
        if (rule := _ARRAY_RULES.get(node.func)) and not rule.returns_log:
            return self._apply_rule(rule, node)
        if (node.is_Add or node.is_Mul or node.is_Pow) and _is_in_range(
            direct_value := self._apply_operator(node)
        ):
            return direct_value
        sign, log_magnitude = self._compute_signed_log(node)
        return np.asarray(sign * np.exp(log_magnitude))

    def compute_log(self, node: sympy.Expr) -> FloatArray:
        sign, log_magnitude = self._compute_signed_log(node)
        return log_magnitude if np.all(sign >= 0) else np.where(sign >= 0, log_magnitude, np.nan)

    def _apply_rule(self, rule: ArrayRule, node: sympy.Expr) -> FloatArray:
        return rule.compute(*map(self.compute_log if rule.takes_logs else self.compute_value, node.args))

    def _apply_operator(self, node: sympy.Expr) -> FloatArray:
        operation = np.add if node.is_Add else np.multiply if node.is_Mul else np.power
        return reduce(operation, map(self.compute_value, node.args))

    def _compute_signed_log(self, node: sympy.Expr) -> _SignedLog:
        if node.is_Symbol and not isinstance(value := self.point[node.name], np.ndarray):
            node = to_sympy(value)
        if not node.free_symbols and not node.has(tau):
            if node not in self.constants:
                number = compute_rounded_value(node, {}, up=True, digits=20)
                log_magnitude = np.array(compute_float_log(abs(number)) if number else -np.inf)
                self.constants[node] = (1 if number >= 0 else -1), log_magnitude
            return self.constants[node]
        if node.is_Mul:
            signs, logs = zip(*map(self._compute_signed_log, node.args), strict=True)
            return reduce(np.multiply, signs), reduce(np.add, logs)
        if node.is_Pow:
            (sign, log_base), exponent = self._compute_signed_log(node.base), self.compute_value(node.exp)
            scaled_log = (
                exponent * log_base if np.all(exponent) else np.where(exponent, exponent * log_base, 0)
            )
            return 1 if np.all(sign >= 0) else sign**exponent, scaled_log
        if node.is_Add:
            return self._add_signed_logs(node)
        if node.func == tau:
            if self.growth is None:
                raise InputError(MISSING_GROWTH)
            values = {**self.point, "m": np.asarray(np.ceil(self.compute_value(node.args[0])))}
            return 1, _ArrayEvaluator(values, self.growth, self.constants).compute_log(self.growth)
        if (rule := _ARRAY_RULES.get(node.func)) and rule.returns_log:
            return 1, self._apply_rule(rule, node)
        if isinstance(node, sympy.Sum | sympy.Product | sympy.Integral):
            return self._compute_pointwise(node)
        if not (node.is_Symbol or rule):
            raise FormulaError(f"{quote_value(node.func.__name__)} cannot be evaluated over arrays")
        return _to_signed_log(self.compute_value(node))

    def _compute_pointwise(self, node: sympy.Expr) -> _SignedLog:
        """Evaluate a sum, a product or an integral by certified arithmetic, one element at a time."""
        symbols, function = list(node.free_symbols), compile_expression(node)

        def compute_element(*floats: float) -> tuple[float, float]:
            if not np.all(np.isfinite(floats)):
                return np.nan, np.nan
            values = {symbol.name: Fraction(value) for symbol, value in zip(symbols, floats, strict=True)}
            try:
                ball = arb(evaluate_at_precision(function, Environment(values, self.growth), START_BITS))
            except UndefinedError:
                return np.nan, np.nan
            if ball.is_zero():
                return 0, -np.inf
            return (1 if ball > 0 else -1), float(
                abs(ball).log()
            ) if ball.rel_accuracy_bits() > 30 else np.nan

        signs, logs = np.vectorize(compute_element, otypes=[float, float])(*map(self.compute_value, symbols))
        return signs, logs

    def _add_signed_logs(self, total: sympy.Add) -> _SignedLog:
        if len(total.args) == 2 and sympy.S.One in total.args:
            other_term = self.compute_value(total.args[total.args[0] == 1])
            if np.all(np.abs(other_term) < 1):
                return 1, np.log1p(other_term)
        if _is_in_range(direct_value := self._apply_operator(total)):
            return _to_signed_log(direct_value)
        terms = [self._compute_signed_log(term) for term in total.args]
        max_log = np.nan_to_num(reduce(np.maximum, (log for _, log in terms)), nan=np.nan, neginf=0)
        sign, scaled_log = _to_signed_log(
            reduce(np.add, (sign * np.exp(log - max_log) for sign, log in terms))
        )
        # Where the terms fit in floats, their direct sum is more accurate, especially if it is zero.
        fits_float, (direct_sign, direct_log) = np.abs(max_log) < 600, _to_signed_log(direct_value)
        return np.where(fits_float, direct_sign, sign), np.where(fits_float, direct_log, scaled_log + max_log)


def _is_in_range(values: FloatArray) -> bool:
    magnitudes = np.abs(values)
    return bool(np.min(magnitudes) > 1e-290 and np.max(magnitudes) < 1e290)


def _to_signed_log(values: FloatArray) -> _SignedLog:
    return (1, np.log(values)) if np.min(values) >= 0 else (np.sign(values), np.log(np.abs(values)))

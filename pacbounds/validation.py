"""Validation of the arguments of public functions. Every failure raises `InputError`."""

import math
import operator
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from numbers import Integral
from typing import NamedTuple, TypeGuard

import sympy

from pacbounds.errors import InputError, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.parse import parse_relations, to_canonical_form
from pacbounds.numeric.constant_folding import fold_constants
from pacbounds.numeric.evaluation import Number, format_value, is_symbolic, to_number
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.root_finding import MAX_COUNT

MAX_REQUESTED_DIGITS = 10_000
MAX_PARTS = 1000
"""The maximum number of layers or node classes of a network, or of members of a union."""


class Constraint(NamedTuple):
    """The relations that a value `x` must satisfy, and their description for error messages."""

    relations: str
    description: str
    is_integer: bool = False


COUNT = Constraint("x >= 0", "a non-negative integer", is_integer=True)
POSITIVE_COUNT = Constraint("x >= 1", "a positive integer", is_integer=True)
PROBABILITY = Constraint("0 < x < 1", "between 0 and 1")
RATE = Constraint("0 <= x < 1", "at least 0 and below 1")
NON_NEGATIVE = Constraint("x >= 0", "at least 0")
UNCONSTRAINED = Constraint("", "a number")

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMMA_GROUPING_PATTERN = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_POINT_GROUPING_PATTERN = re.compile(r"\+?[1-9]\d{0,2}(\.\d{3})+")


@cache
def compile_constraint(symbol: str, constraint: Constraint) -> tuple[CompiledRelation, ...]:
    """Return the relations of `constraint`, written for `symbol`."""
    relations = parse_relations(constraint.relations.replace("x", symbol)) if constraint.relations else ()
    return tuple(map(CompiledRelation, relations))


def validate_string(value: object, name: str) -> str:
    """Return `value` as text. A sympy symbol counts as its name."""
    if not isinstance(value, str | sympy.Symbol):
        raise InputError(f"{name} must be text, not {quote_value(value)}")
    return str(value)


def validate_bool(value: object, name: str) -> bool:
    """Return a Python or numpy boolean as a `bool`."""
    numpy = sys.modules.get("numpy")
    if not (isinstance(value, bool) or (numpy and isinstance(value, numpy.bool_))):
        raise InputError(f"{name} must be True or False, not {quote_value(value)}")
    return bool(value)


def validate_choice[Choice: str](value: object, name: str, options: Iterable[Choice]) -> Choice:
    """Return the option that `value` names, ignoring case and the kind of word separator."""
    options_by_key = {_normalize_option(option): option for option in options}
    key = _normalize_option(validate_string(value, name))
    if key not in options_by_key:
        raise InputError(
            f"{name} must be one of {', '.join(options_by_key.values())}, not {quote_value(value)}"
        )
    return options_by_key[key]


def _normalize_option(text: str) -> str:
    return re.sub("[- ]", "_", text.strip().lower())


def validate_digits(digits: object, maximum: int = MAX_REQUESTED_DIGITS) -> int:
    """Return a requested number of significant digits."""
    if isinstance(digits, bool) or not isinstance(digits, Integral) or not 1 <= int(digits) <= maximum:
        raise InputError(f"digits must be an integer from 1 to {maximum:,}, not {quote_value(digits)}")
    return int(digits)


def is_array(value: object) -> TypeGuard[Sequence[FormulaLike]]:
    """Return whether `value` is a list, a tuple, a range or an array, without importing numpy."""
    return isinstance(value, list | tuple | range) or bool(getattr(value, "ndim", 0))


def validate_number(value: object, name: str, constraint: Constraint) -> Number:
    """Return `value` as an exact number that satisfies `constraint`, or as an expression with symbols."""
    if value is None:
        raise InputError(f"{name} is required")
    if constraint.is_integer and isinstance(value, str):
        value = _remove_digit_grouping(value.strip(), name)
    number = value if type(value) is int else to_number(fold_constants(value, name))
    if is_symbolic(number):
        return number
    if type(number) is int and number > MAX_COUNT:
        raise InputError(f"{name} may be at most 10^400")
    if not _satisfies_constraint(number, constraint) or (constraint.is_integer and type(number) is not int):
        formatted_value = quote_value(value if isinstance(value, str) else format_value(number)).strip("'")
        hint = _suggest_percentage(name, number) if constraint in (PROBABILITY, RATE) else ""
        raise InputError(f"{name} must be {constraint.description}, not {formatted_value}{hint}")
    return number


def _satisfies_constraint(number: Number, constraint: Constraint) -> bool:
    if isinstance(number, int | Fraction):
        return all(compare(number, limit) for compare, limit in _list_limits(constraint))
    return all(relation.decide({"x": number}).holds for relation in compile_constraint("x", constraint))


@cache
def _list_limits(constraint: Constraint) -> list[tuple[Callable[[Number, Number], bool], Number]]:
    """Return each relation as a comparison with a number, which is faster than a compiled relation."""
    relations = (compiled_relation.relation for compiled_relation in compile_constraint("x", constraint))
    oriented_relations = (relation if relation.lhs.is_Symbol else relation.reversed for relation in relations)
    return [(_COMPARISONS[r.rel_op], to_number(to_canonical_form(r.rhs))) for r in oriented_relations]


def _remove_digit_grouping(text: str, name: str) -> str:
    """Answers print counts as 24,626, so that form is accepted. 24.626 has two readings."""
    if _POINT_GROUPING_PATTERN.fullmatch(text):
        raise InputError(
            f"{name} = {text} is ambiguous: its point may be a decimal point or a thousands separator; "
            f"write {text.replace('.', '')} or {text.partition('.')[0]}"
        )
    return text.replace(",", "") if _COMMA_GROUPING_PATTERN.fullmatch(text) else text


def _suggest_percentage(name: str, number: Number) -> str:
    if isinstance(number, sympy.Basic) or not 1 < number < 100:
        return ""
    if name == "delta" and number > 50:
        return f"; for {format_value(number)}% confidence, write {format_value(100 - number)}%"
    return f"; for a percentage, write {format_value(number)}%"


def validate_rate(value: object, name: str, sample_count: Number | None = None) -> Number:
    """Return an error rate in [0, 1).

    A float is usually a rounded quotient. It stands for the largest k/`sample_count` within its type's
    machine epsilon or, with no numeric `sample_count`, for the simplest fraction within that distance.
    """
    rate = validate_number(value, name, RATE)
    tolerance = _get_machine_epsilon(value)
    if tolerance is None:
        return rate
    low, high = (Fraction(float(value)) + sign * tolerance for sign in (-1, 1))  # type: ignore[arg-type]
    if isinstance(sample_count, int):
        fraction = Fraction(math.floor(high * sample_count), sample_count)
    else:
        # A positive rate below the tolerance is kept: rounding it to 0 would be optimistic.
        fraction = _find_simplest_fraction(low, high) if low > 0 else Fraction(0 if rate == 0 else -1)
    return fraction if low <= fraction < 1 else rate


def _get_machine_epsilon(value: object) -> Fraction | None:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.floating) and value.itemsize < 8:
        return Fraction(float(numpy.finfo(value.dtype).eps))
    return Fraction(sys.float_info.epsilon) if isinstance(value, float) else None


def _find_simplest_fraction(low: Fraction, high: Fraction) -> Fraction:
    """Return the fraction with the least denominator in [low, high], by continued fractions."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    integer_part = math.floor(low)
    return integer_part + 1 / _find_simplest_fraction(1 / (high - integer_part), 1 / (low - integer_part))

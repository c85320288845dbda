"""The Hypothesis strategy for points that satisfy conditions."""

import numbers
import re
from collections.abc import Sequence
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st

from pacbounds.errors import InputError, quote_value
from pacbounds.formula.names import CONSTANTS, canonicalize_name
from pacbounds.numeric.evaluation import Number
from pacbounds.testing.conditions import Conditions, Names, build_test_statement
from pacbounds.testing.floats import round_to_floats
from pacbounds.testing.intervals import Rational, SamplingInterval
from pacbounds.testing.region import Region, build_regions
from pacbounds.verify.claims import to_list

DEFAULT_DIGITS, MAX_DIGITS = 100, 300
MAX_ATTEMPTS = 4


def points(
    where: Conditions = (),
    integers: Names = (),
    *,
    variables: Names = (),
    digits: int = DEFAULT_DIGITS,
    floats: bool = False,
) -> st.SearchStrategy[dict[str, Any]]:
    """Return a Hypothesis strategy for points that satisfy the conditions.

    Parameters
    ----------
    where : condition or iterable of conditions
        Relations, as text or sympy objects. A theorem, or its name, stands for all of its conditions.
    integers : str or iterable of str
        The variables that take only integer values.
    variables : str or iterable of str
        Variables that appear in no condition.
    digits : int, default 100
        Values reach ``10**digits`` in magnitude, and come within ``10**-digits`` of an endpoint.
    floats : bool, default False
        Whether real variables take floats, for code that uses numpy or `math`. The floats satisfy every
        inequality exactly, and an equation up to their rounding. Integers then fit in 64 bits.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        Its values are dicts of `int` and `Fraction`, or with `floats` of `int` and `float`. Without `floats`,
        an equation may also give a sympy number.

    Raises
    ------
    ContradictionError
        If no point can satisfy the conditions.
    UndecidedError
        If no such point is found.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(points("n^2 > 50, n > 0", integers="n"), lambda point: True)
    {'n': 8}
    >>> find(points("x >= 1/2", floats=True), lambda point: True)
    {'x': 0.5}
    """
    names = [name for entry in to_list(variables) for name in re.findall(r"[^\s,]+", str(entry))]
    variable_sum = " + ".join(["0", *map(validate_variable_name, names)])
    regions = build_regions(build_test_statement(f"{variable_sum} >= 0", where, integers))
    if not isinstance(floats, bool):
        raise InputError(f"floats must be True or False, not {quote_value(floats)}")
    return st.one_of([(_build_float_strategy if floats else build_strategy)(r, digits) for r in regions])


def validate_variable_name(spelling: str) -> str:
    """Return the canonical name of a variable. The name of a constant is an error."""
    name = canonicalize_name(spelling)
    if name in CONSTANTS:
        raise InputError(f"{quote_value(spelling)} is a constant: use another name for the variable")
    if not name.isidentifier():
        raise InputError(f"{quote_value(spelling)} is not the name of a variable")
    return name


def validate_integer_option(value: object, name: str, minimum: int, maximum: int) -> int:
    """Return `value` as an `int` from `minimum` to `maximum`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Integral)
        or not minimum <= int(value) <= maximum
    ):
        raise InputError(f"{name} must be an integer from {minimum} to {maximum:,}, not {quote_value(value)}")
    return int(value)


def build_strategy(region: Region, digits: int) -> st.SearchStrategy[dict[str, Number]]:
    """Return a strategy for the points of `region`, which rejects no draw."""
    digits = validate_integer_option(digits, "digits", 0, MAX_DIGITS)

    @st.composite
    def draw_point(draw: st.DrawFn) -> dict[str, Number]:
        def choose_value(intervals: Sequence[SamplingInterval]) -> Rational:
            return draw(st.sampled_from(intervals)).draw_value(draw, digits)

        attempts = (region.build_point(choose_value) for _ in range(MAX_ATTEMPTS))
        point = next((point for point in attempts if point is not None), None)
        if point is None:
            # Resampling one variable at a time, from a feasible point, never leaves the region.
            point = region.feasible_point
            for name in 2 * draw(st.permutations(region.variable_order)):
                point = region.resample_variable(point, name, choose_value)
        return dict(sorted(point.items()))

    return draw_point()


def _build_float_strategy(region: Region, digits: int) -> st.SearchStrategy[dict[str, Any]]:
    """Return a strategy for the floats in `region`. It rejects a draw that has no feasible float nearby."""
    rounded_strategy = build_strategy(region, digits).map(lambda point: round_to_floats(region, point))

    @st.composite
    def draw_point(draw: st.DrawFn) -> dict[str, int | float]:
        attempts = (draw(rounded_strategy) for _ in range(MAX_ATTEMPTS))
        point = next((point for point in attempts if point is not None), fallback)
        assume(point is not None)
        return dict(point or {})

    fallback = round_to_floats(region, region.feasible_point)
    return draw_point()

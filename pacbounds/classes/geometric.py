"""The standard classes of the textbooks. Their positive side is fixed; `either_side` lets it be learned."""

import itertools
import math

import sympy

from pacbounds.classes.core import SYMMETRIC_TRAITS, CapacityBound, HypothesisClass, because, by
from pacbounds.classes.generic import build_vc_class
from pacbounds.classes.registry import constructor, count, require_ordering
from pacbounds.formula.conversion import FormulaLike, substitute_values
from pacbounds.formula.parse import parse_expression
from pacbounds.numeric.evaluation import to_number, to_sympy
from pacbounds.numeric.rounding import round_to_integer
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.families.growth import (
    conjunction_capacity,
    finite_class,
    sauer,
    square_capacity,
    standard_classes,
    stump_growth,
)
from pacbounds.validation import COUNT, validate_bool

_MAX_EXACT_INPUTS = 200


@constructor
def thresholds() -> HypothesisClass:
    """The rules `x >= t` on the line.

    Examples
    --------
    >>> thresholds().growth(10)
    11
    """
    return build_vc_class("thresholds on the line", by(standard_classes, "thresholds"), Trait.CONSTANTS)


@constructor
def intervals(pieces: FormulaLike = 1) -> HypothesisClass:
    """Unions of at most `pieces` intervals of the line.

    Parameters
    ----------
    pieces : int or symbol, default 1

    Examples
    --------
    >>> intervals(3).vc.upper
    6
    """
    dimension = by(standard_classes, "unions of intervals", j=count(pieces, "pieces"))
    return build_vc_class("intervals of the line", dimension, Trait.CONSTANTS)


@constructor
def boxes(n: FormulaLike) -> HypothesisClass:
    """Axis-parallel boxes on `n` real inputs.

    Parameters
    ----------
    n : int or symbol

    Examples
    --------
    >>> boxes(2).vc.upper
    4
    """
    return build_vc_class(
        "axis-parallel boxes", by(standard_classes, "boxes", n=count(n, "n")), Trait.CONSTANTS
    )


@constructor
def squares() -> HypothesisClass:
    """Axis-parallel squares in the plane.

    Examples
    --------
    >>> squares().vc.upper
    3
    """
    return build_vc_class("axis-parallel squares", by(square_capacity), Trait.CONSTANTS)


@constructor
def balls(n: FormulaLike) -> HypothesisClass:
    """Balls on `n` real inputs.

    Parameters
    ----------
    n : int or symbol

    Examples
    --------
    >>> balls(2).vc.upper
    3
    """
    return build_vc_class("balls", by(standard_classes, "balls", n=count(n, "n")), Trait.CONSTANTS)


@constructor
def convex_polygons(sides: FormulaLike) -> HypothesisClass:
    """Bounded convex polygons in the plane.

    Parameters
    ----------
    sides : int or symbol
        At least 3.

    Examples
    --------
    >>> convex_polygons(3).vc.upper
    7
    """
    side_count = count(sides, "sides")
    require_ordering(3, side_count, f"a polygon has at least 3 sides, not {side_count}")
    return build_vc_class(
        "convex polygons in the plane", by(standard_classes, "convex polygons", j=side_count), Trait.CONSTANTS
    )


@constructor
def stumps(features: FormulaLike) -> HypothesisClass:
    """Thresholds on any one of `features` real features, in either direction.

    Parameters
    ----------
    features : int or symbol

    Examples
    --------
    >>> stumps(30).vc.upper
    7
    """
    feature_count = count(features, "features")
    splits = by(stump_growth, l=feature_count)
    if not isinstance(feature_count, int):
        return HypothesisClass(
            description="decision stumps", growth_bounds=(splits,), counted=True, traits=SYMMETRIC_TRAITS
        )
    d = next(d for d in itertools.count(1) if math.comb(d + 1, (d + 1) // 2) > 2 * feature_count)
    reason = "the largest `d` with `binomial(d, floor(d/2)) <= 2*l`"
    dimension = (CapacityBound(to_sympy(d), reason, theorem=stump_growth.name),)
    return HypothesisClass(
        description="decision stumps",
        growth_bounds=(splits, by(sauer, d=d)),
        upper_bounds=dimension,
        lower_bounds=dimension,
        traits=SYMMETRIC_TRAITS,
    )


@constructor
def conjunctions(
    n: FormulaLike, *, literals: FormulaLike | None = None, monotone: bool = False
) -> HypothesisClass:
    """Conjunctions of literals over `n` Boolean inputs. Disjunctions have the same capacity.

    Parameters
    ----------
    n : int or symbol
    literals : int or symbol, optional
        The maximum number of literals. The constant false, which needs two, is included.
    monotone : bool, default False
        No input is negated, and the constant false is not included.

    Examples
    --------
    >>> conjunctions(3).vc, conjunctions(3).growth(8)
    (Interval(lower=3, upper=3), 28)
    """
    input_count, is_monotone = count(n, "n"), validate_bool(monotone, "monotone")
    literal_count = input_count if literals is None else count(literals, "literals", COUNT)
    require_ordering(literal_count, input_count, f"literals must be at most n = {input_count}")
    if literals is None:
        formula = "2^n" if is_monotone else "3^n + 1"
    else:
        formula = "Phi(j, n)" if is_monotone else "3^n*Bin(j, n, 2/3) + 1"
    size = substitute_values(parse_expression(formula), {"n": input_count, "j": literal_count})
    if not size.free_symbols and input_count <= _MAX_EXACT_INPUTS:
        size = to_sympy(round_to_integer(size, {}, ceiling=True, at_least=True))
    # With one input, its two literals and the two constants shatter both points.
    dimension = input_count if is_monotone else sympy.Max(input_count, 2)
    upper = by(conjunction_capacity, n=dimension)
    lower = (
        upper
        if literals is None
        else because(literal_count, "it contains the conjunctions of that many inputs")
    )
    return HypothesisClass(
        description="conjunctions of Boolean inputs",
        growth_bounds=(by(finite_class, "growth", H=size), by(sauer, d=dimension)),
        upper_bounds=(upper, by(finite_class, H=size)),
        lower_bounds=(lower,),
        traits={Trait.FINITE: {"H": to_number(size)}} | ({} if is_monotone else {Trait.CONSTANTS: {}}),
    )

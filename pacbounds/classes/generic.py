"""Classes that are known by one number or one formula."""

from dataclasses import replace

import sympy

from pacbounds.classes.core import CapacityBound, HypothesisClass, because, by
from pacbounds.classes.registry import constructor, count, validate_label_count
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.constant_folding import fold_constants
from pacbounds.numeric.evaluation import Number, Values, to_number, to_sympy
from pacbounds.numeric.root_finding import MAX_COUNT
from pacbounds.numeric.rounding import compute_rounded_value, round_to_integer
from pacbounds.solvers.growth import parse_growth_formula, restrict_growth_formula
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.families import growth as theorems
from pacbounds.theorems.families.growth import finite_class, sauer
from pacbounds.validation import COUNT, POSITIVE_COUNT, Constraint

_LARGE_SIZE = {"m": 2**40}


def bound_growth_by_dimension(dimension: CapacityBound) -> CapacityBound:
    """Return Sauer's bound, from an upper bound on the VC dimension that need not be an integer."""
    if dimension.formula.free_symbols:
        return by(sauer, d=sympy.floor(dimension.formula, evaluate=False))
    return by(sauer, d=round_to_integer(dimension.formula, {}, ceiling=False, at_least=True))


def build_vc_class(description: str, dimension: CapacityBound, *traits: Trait) -> HypothesisClass:
    """Create a class whose VC dimension is known exactly."""
    return HypothesisClass(
        description=description,
        growth_bounds=(by(sauer, d=dimension.formula),),
        upper_bounds=(dimension,),
        lower_bounds=(dimension,),
        traits={trait: {} for trait in traits},
    )


def validate_class_size(size: FormulaLike, constraint: Constraint) -> Number:
    """Validate a number of hypotheses. No search runs over it, so it may exceed the usual limit."""
    value = fold_constants(size, "size")
    return value if value.is_Integer and value > MAX_COUNT else count(size, "size", constraint)


@constructor
def vc(d: FormulaLike) -> HypothesisClass:
    """Any class of VC dimension `d`.

    Parameters
    ----------
    d : int or symbol

    Examples
    --------
    >>> vc(2).growth(5)
    16
    """
    return build_vc_class("a class of known VC dimension", because(count(d, "d", COUNT), "given"))


@constructor
def finite(size: FormulaLike | None = None, *, bits: FormulaLike | None = None) -> HypothesisClass:
    """Any `size` hypotheses, or all that can be stored in `bits` bits. finite(1) is a model on a test set.

    Parameters
    ----------
    size, bits : int or symbol
        Give one of the two.

    Examples
    --------
    >>> finite(50).vc.upper, finite(bits=10).growth(100)
    (5, 1024)
    """
    if (size is None) == (bits is None):
        raise InputError("finite takes either a size or bits=")
    hypothesis_count: Number
    if size is None:
        exponent = count(bits, "bits", COUNT)
        is_small = isinstance(exponent, int) and exponent < 64
        hypothesis_count = 2**exponent if is_small else sympy.Pow(2, exponent, evaluate=False)
        dimension = CapacityBound(to_sympy(exponent), finite_class.name, theorem=finite_class.name)
    else:
        hypothesis_count = validate_class_size(size, POSITIVE_COUNT)
        dimension = by(finite_class, H=hypothesis_count)
    traits: dict[Trait, Values] = {Trait.FINITE: {"H": hypothesis_count}}
    if hypothesis_count == 1:
        traits[Trait.SINGLE] = {}
    return HypothesisClass(
        description="one classifier" if hypothesis_count == 1 else "a finite class",
        growth_bounds=(by(finite_class, "growth", H=hypothesis_count),),
        upper_bounds=(dimension,),
        traits=traits,
    )


@constructor
def growth(formula: FormulaLike, valid_from: FormulaLike = 1) -> HypothesisClass:
    """A class whose growth function is at most this formula in `m`.

    Bounds such as ``(e*m/d)^d`` are false at small m. So the formula is used only from where it stays
    below 2^m and at most doubles with each point. With symbols, that is a condition of each answer.

    Parameters
    ----------
    formula : str or sympy.Expr
    valid_from : int or formula, default 1
        The formula is not used below this size.

    Examples
    --------
    >>> growth("(e*m/50)^50").growth(10)
    1024
    """
    bound, start = restrict_growth_formula(parse_growth_formula(formula)), count(valid_from, "valid_from")
    start = to_number(sympy.Max(start, bound.valid_from)) if bound.valid_from != 1 else start
    hypotheses = HypothesisClass(
        description="a class with a given growth function",
        growth_bounds=(CapacityBound(bound.formula, "given", start, bound.conditions, "the given formula"),),
        counted=True,
        assumes=("The user's formula bounds the growth function.",),
    )
    if hypotheses.symbols or (upper := hypotheses.best_upper_bound) is None:
        return hypotheses
    # The formula may grow faster than the VC dimension that it implies allows.
    implied_bound, given_bound = by(sauer, d=upper.value), hypotheses.growth_bounds[0]
    implied_count, given_count = (
        to_sympy(compute_rounded_value(b.global_formula, _LARGE_SIZE, up=True, digits=3))
        for b in (implied_bound, given_bound)
    )
    growth_bounds = (implied_bound, given_bound) if implied_count < given_count else (given_bound,)
    return replace(hypotheses, growth_bounds=growth_bounds, upper_bounds=(upper.origin,), counted=False)


@constructor
def natarajan(d: FormulaLike, labels: FormulaLike) -> HypothesisClass:
    """Any multiclass class of Natarajan dimension `d`, with `labels` labels.

    Parameters
    ----------
    d, labels : int or symbol

    Examples
    --------
    >>> natarajan(1, 3).growth(10)
    33
    """
    dimension, label_count = count(d, "d", COUNT), validate_label_count(labels)
    if label_count == 2:
        return vc(dimension)
    pair_count = to_number(to_sympy(label_count) * (label_count - 1) / 2)
    return HypothesisClass(
        description="a multiclass class of known Natarajan dimension",
        growth_bounds=(by(theorems.natarajan, "by Sauer's sum", d=dimension, q=pair_count),),
        lower_bounds=(because(dimension, "the mistakes on a Natarajan-shattered set take every pattern"),),
        counted=True,
        binary=False,
    )

"""Classes of real-valued predictors, whose losses lie in [0, 1]."""

import sympy

from pacbounds.classes.core import CapacityBound, HypothesisClass, because, by
from pacbounds.classes.registry import constructor, count
from pacbounds.formula.conversion import FormulaLike, substitute_values
from pacbounds.solvers.conditions import M
from pacbounds.theorems.enums import Loss
from pacbounds.theorems.families.ghost import regressor_growth
from pacbounds.theorems.families.growth import sauer, sauer_exponential
from pacbounds.validation import COUNT


@constructor
def pseudo_dimension(d: FormulaLike) -> HypothesisClass:
    """Any class whose losses lie in [0, 1] and have pseudo-dimension at most `d`.

    Parameters
    ----------
    d : int or symbol
        The pseudo-dimension of the losses, not of the predictors: the VC dimension of the tests
        ``loss(h, example) > u``.

    Examples
    --------
    >>> pseudo_dimension(2).growth(5)
    16
    """
    dimension = because(count(d, "d", COUNT), "the pseudo-dimension of the losses")
    return HypothesisClass(
        description="a class of losses with known pseudo-dimension",
        growth_bounds=(by(sauer, d=dimension.formula),),
        upper_bounds=(dimension,),
        binary=False,
        loss=Loss.BOUNDED,
    )


@constructor
def phi_regressor(weights: FormulaLike) -> HypothesisClass:
    """A Φ-net with one real output, whose loss is a bounded nondecreasing function of the absolute residual.

    Examples are the squared and the absolute error, clipped at a level that is fixed in advance.

    Parameters
    ----------
    weights : int or symbol
        The number of weights, with any bias.

    Examples
    --------
    >>> phi_regressor(2).growth(8)
    137
    """
    weight_count = count(weights, "weights")
    power = by(sauer_exponential, d=weight_count).formula
    elementary_formula = substitute_values(power, {"m": sympy.Mul(2, M, evaluate=False)})
    return HypothesisClass(
        description="a Φ-net with a real output",
        growth_bounds=(by(regressor_growth, W=weight_count),),
        elementary=CapacityBound(
            elementary_formula, regressor_growth.name, weight_count, theorem=regressor_growth.name
        ),
        upper_bounds=(by(regressor_growth, 1, W=weight_count),),
        counted=True,
        binary=False,
        loss=Loss.BOUNDED,
        assumes=regressor_growth.assumes,
    )

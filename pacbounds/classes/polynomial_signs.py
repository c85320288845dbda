"""Any computation that branches only on the signs of polynomials in its weights."""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from pacbounds.classes.core import HypothesisClass, by
from pacbounds.classes.registry import constructor, validate_counts
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike, substitute_values
from pacbounds.formula.parse import parse_expression
from pacbounds.numeric.evaluation import to_number, to_sympy
from pacbounds.solvers.conditions import M
from pacbounds.theorems.families.growth import sauer
from pacbounds.theorems.families.multilayer import piecewise_polynomial_net
from pacbounds.validation import validate_bool

# Equation 7 of Bartlett et al.: the product over the rounds, by the AM-GM inequality.
_MERGED_PRODUCT = "2^L*(2*e*m*R/W)^W"


@constructor
def sign_tests(
    tests: Sequence[FormulaLike],
    weights: Sequence[FormulaLike],
    degrees: Sequence[FormulaLike],
    *,
    binary: bool = True,
) -> HypothesisClass:
    """A network of piecewise-polynomial units on any graph, round by round.

    Parameters
    ----------
    tests, weights, degrees : list of int or symbol
        Given the outcomes of the earlier rounds, round i tests for each example the signs of ``tests[i]``
        polynomials of degree at most ``degrees[i]`` in ``weights[i]`` distinct weights. The signs decide
        whether the prediction is correct.
    binary : bool, default True
        There is one binary output.

    Examples
    --------
    >>> sign_tests([1], [3], [1]).vc.upper
    3
    """
    k_i, w_i, c_i = map(
        validate_counts, (tests, weights, degrees), ("tests", "weights", "degrees"), strict=True
    )
    if not len(k_i) == len(w_i) == len(c_i):
        raise InputError("tests, weights and degrees need one entry each for every round")
    net = HypothesisClass(
        description="a network of piecewise-polynomial units",
        counted=True,
        binary=validate_bool(binary, "binary"),
    )
    if c_i == [1]:
        linear_bound = by(sauer, d=w_i[0], m=M if k_i[0] == 1 else sympy.Mul(k_i[0], M, evaluate=False))
        reason = "sauer and dudley, on tests that are linear in the weights"
        return replace(net, growth_bounds=(replace(linear_bound, reason=reason),))
    start = to_number(sympy.Max(*(sympy.ceiling(to_sympy(w) / k) for k, w in zip(k_i, w_i, strict=True))))
    product = by(piecewise_polynomial_net, valid_from=start, p=1, k_i=k_i, W_i=w_i, c_i=c_i)
    totals = {"L": len(k_i), "R": sum(k * c for k, c in zip(k_i, c_i, strict=True)), "W": sum(w_i)}
    formula = substitute_values(parse_expression(_MERGED_PRODUCT), totals)
    merged_bound = replace(product, formula=formula, reason=f"{product.reason}, with its factors merged")
    return replace(net, growth_bounds=(product,), elementary=merged_bound)

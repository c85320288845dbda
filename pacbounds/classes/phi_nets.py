"""Φ-nets: thresholded weighted sums of fixed basis functions."""

from dataclasses import replace

import sympy

from pacbounds.classes.core import SYMMETRIC_TRAITS, CapacityBound, HypothesisClass, because, by
from pacbounds.classes.generic import bound_growth_by_dimension
from pacbounds.classes.polynomial_signs import sign_tests
from pacbounds.classes.registry import ClassLike, constructor, count, require_ordering, to_class
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Number, Values, to_sympy
from pacbounds.numeric.root_finding import MAX_COUNT
from pacbounds.numeric.rounding import round_to_integer
from pacbounds.theorems.enums import Learner, Trait
from pacbounds.theorems.families import phi_nets as theorems
from pacbounds.theorems.families.growth import cover, dudley, sauer
from pacbounds.theorems.families.multilayer import sigmoid_capacity
from pacbounds.validation import COUNT, validate_bool, validate_choice

BIAS_LOWER_BOUND = because(1, "the bias alone labels a point both ways")
_NON_SINGULAR_KERNELS = ("gaussian", "linear", "multiquadric", "inverse_multiquadric")
_AFFINE_KERNELS = ("cubic", "thin_plate")


def _build_linear_class(
    description: str, weights: Number, bias: bool, *lower: CapacityBound
) -> HypothesisClass:
    traits: dict[Trait, Values] = {
        Trait.PHI_NET: {"W": weights},
        Trait.LINEAR: {"W": weights},
        Trait.LEVEL_COUNT: {"W": weights if bias else weights + 1, "H": 1},
    }
    return HypothesisClass(
        description=description,
        growth_bounds=(
            by(theorems.phi_net_capacity, "with a bias" if bias else "without a bias", W=weights),
        ),
        upper_bounds=(by(theorems.phi_net_capacity, 2, W=weights),),
        lower_bounds=(*lower, BIAS_LOWER_BOUND) if bias else lower,
        traits={**traits, **SYMMETRIC_TRAITS, Trait.BIAS: {}} if bias else traits,
        assumes=("The basis functions are independent of the sample.",),
    )


def _bound_by_inputs(input_count: Number) -> CapacityBound:
    return replace(by(theorems.restricted_phi_net, n=input_count), input_count=input_count)


def build_argmax_class(score: HypothesisClass, label_count: Number) -> HypothesisClass:
    """Return the class of the argmax of `label_count` functions from the Φ-net `score`."""
    if label_count == 2:
        return score
    # Only differences of scores matter, and the true label is compared with each of the others.
    weight_count = (label_count - 1) * score.traits[Trait.PHI_NET]["W"]
    return replace(
        sign_tests([label_count - 1], [weight_count], [1], binary=False),
        description=f"{score.description} with one score for each label",
        lower_bounds=score.lower_bounds,
        assumes=score.assumes,
    )


@constructor
def phi_net(
    weights: FormulaLike,
    *,
    bias: bool = True,
    independent: bool = False,
    inputs: FormulaLike | None = None,
    outputs: FormulaLike = 1,
    argmax: bool = False,
) -> HypothesisClass:
    """A Φ-net with `weights` weights, the bias among them.

    Parameters
    ----------
    weights : int or symbol
    bias : bool, default True
    independent : bool, default False
        The basis functions are linearly independent, so the VC dimension equals `weights`. Otherwise it
        may be far lower.
    inputs : int or symbol, optional
        The basis includes the bias and this many raw inputs, which gives a lower bound.
    outputs : int or symbol, default 1
        Each output has its own `weights` weights on the same basis, and is thresholded. A prediction is an
        error if any output is wrong.
    argmax : bool, default False
        The outputs are the scores of that many labels, and the largest one is predicted.

    Examples
    --------
    >>> phi_net(200).vc, phi_net(200, independent=True).vc
    (Interval(lower=1, upper=200), Interval(lower=200, upper=200))
    """
    weight_count, bias = count(weights, "weights"), validate_bool(bias, "bias")
    lower = [by(dudley, dimension=weight_count)] if validate_bool(independent, "independent") else []
    if inputs is not None:
        message = "with inputs=, the weights must include a bias and one for each input"
        if not bias:
            raise InputError(message)
        input_count = count(inputs, "inputs")
        require_ordering(input_count + 1, weight_count, message)
        lower.append(_bound_by_inputs(input_count))
    net, output_count = _build_linear_class("a Φ-net", weight_count, bias, *lower), count(outputs, "outputs")
    if validate_bool(argmax, "argmax"):
        require_ordering(2, output_count, "argmax needs outputs=, the number of labels, of at least 2")
        return build_argmax_class(net, output_count)
    if output_count == 1:
        return net
    (growth,) = net.growth_bounds
    formula = sympy.Pow(growth.formula, output_count, evaluate=False)
    return HypothesisClass(
        description="a Φ-net with several thresholded outputs",
        growth_bounds=(replace(growth, formula=formula, reason=f"{growth.reason}, for each output"),),
        lower_bounds=net.lower_bounds,
        counted=True,
        binary=False,
        assumes=net.assumes,
    )


@constructor
def halfspaces(n: FormulaLike, *, bias: bool = True) -> HypothesisClass:
    """Linear classifiers on `n` real inputs.

    Parameters
    ----------
    n : int or symbol
    bias : bool, default True

    Examples
    --------
    >>> halfspaces(2).growth(4)
    14
    """
    input_count = count(n, "n")
    if not validate_bool(bias, "bias"):
        dimension = replace(by(dudley, dimension=input_count), input_count=input_count)
        return replace(
            _build_linear_class("halfspaces through the origin", input_count, False, dimension), assumes=()
        )
    dimension = replace(by(cover, 1, n=input_count), input_count=input_count)
    net = _build_linear_class("halfspaces", input_count + 1, True, dimension)
    return replace(net, growth_bounds=(by(cover, n=input_count),), upper_bounds=(dimension,), assumes=())


@constructor
def polynomial(inputs: FormulaLike, degree: FormulaLike, *, binary_inputs: bool = False) -> HypothesisClass:
    """Signs of polynomials of at most this degree, on real inputs or on two-valued ones.

    Parameters
    ----------
    inputs, degree : int or symbol
    binary_inputs : bool, default False
        Each input takes one of two values, which may be any two.

    Examples
    --------
    >>> polynomial(2, 4).vc.upper
    15
    """
    sizes = {"n": count(inputs, "inputs"), "degree": count(degree, "degree", COUNT)}
    case = "binary inputs" if validate_bool(binary_inputs, "binary_inputs") else "real inputs"
    dimension = by(theorems.polynomial_capacity, case, 1, **sizes)
    if not binary_inputs and isinstance(sizes["degree"], int) and sizes["degree"] > 0:
        dimension = replace(dimension, input_count=sizes["n"])
    net = _build_linear_class(
        f"polynomial classifiers on {case}", _evaluate_size(dimension.formula), True, dimension
    )
    net = replace(net, upper_bounds=(dimension,), assumes=())
    if not binary_inputs:
        return net
    # On the values {1, 2}, x and x^2 are different functions, so a sparse net chooses among all monomials.
    monomials = {"W": by(theorems.polynomial_capacity, "real inputs", 1, **sizes).formula}
    return replace(
        net,
        traits={**net.traits, Trait.REDUNDANT_BASIS: monomials},
        assumes=("Each input takes two values.",),
    )


def _evaluate_size(size: Number) -> Number:
    formula = to_sympy(size)
    if formula.free_symbols:
        return to_canonical_form(formula)
    value = round_to_integer(formula, {}, ceiling=True, at_least=True)
    return count(value if isinstance(value, int) else MAX_COUNT + 1, "the number of monomials")


@constructor
def rbf(
    centres: FormulaLike,
    kernel: str = "gaussian",
    *,
    inputs: FormulaLike | None = None,
    bias: bool = True,
    affine: bool | None = None,
    placed: str = "fixed",
    power: FormulaLike | None = None,
) -> HypothesisClass:
    """A radial basis function network on distinct centres.

    Parameters
    ----------
    centres : int or symbol
    kernel : str, default "gaussian"
        Or "linear", "multiquadric", "inverse_multiquadric", "cubic", "thin_plate" or "even_power".
    inputs : int or symbol, optional
        Required for an affine part, for "even_power", and for an upper bound on adaptive Gaussians.
    bias : bool, default True
    affine : bool, optional
        Whether it has an affine part. By default, "cubic" and "thin_plate" do.
    placed : {"fixed", "on_examples", "adaptive"}, default "fixed"
        The centres are independent of the sample, selected among its inputs, or anywhere, as by k-means.
    power : int, optional
        The exponent of "even_power".

    Examples
    --------
    >>> rbf(20, bias=False).vc, rbf(20, placed="adaptive").vc
    (Interval(lower=20, upper=20), Interval(lower=21, upper=None))
    >>> rbf(10, inputs=5, placed="adaptive").vc
    Interval(lower=60, upper=1008958)
    """
    p, bias = count(centres, "centres"), validate_bool(bias, "bias")
    kernel = validate_choice(kernel, "kernel", (*_NON_SINGULAR_KERNELS, *_AFFINE_KERNELS, "even_power"))
    placement = validate_choice(placed, "placed", ("fixed", "on_examples", "adaptive"))
    affine = kernel in _AFFINE_KERNELS if affine is None else validate_bool(affine, "affine")
    if inputs is None and (affine or kernel == "even_power"):
        raise InputError("an affine part, or an even power, needs inputs=")
    n = 0 if inputs is None else count(inputs, "inputs")
    has_bias, weight_count = bias or affine, p + (n + 1 if affine else int(bias))
    lower = [_bound_by_inputs(n)] if affine else []
    if kernel != "even_power":
        lower.insert(0, by(theorems.rbf_independence, W=weight_count))
    net = _build_linear_class("a radial basis network", weight_count, has_bias, *lower)
    net = replace(net, assumes=("The centres and widths are independent of the sample.",))
    if kernel == "even_power":
        return _build_even_power_class(net, n, power, placement)
    if placement == "on_examples":
        return HypothesisClass(
            description=net.description,
            growth_bounds=net.growth_bounds,
            lower_bounds=net.lower_bounds,
            traits={Trait.CHOSEN_CENTRES: {"p": p}},
            learner=Learner.CENTRES,
        )
    if placement == "fixed":
        return net
    if kernel == "gaussian" and inputs is not None:
        return _build_adaptive_gaussian_class(net, p, n, affine=affine)
    reason = (
        "for centres that adapt, only Gaussians with inputs= have one; select the centres among the training "
        "inputs, or use a test set"
    )
    return HypothesisClass(description=net.description, lower_bounds=tuple(lower), no_growth_reason=reason)


def _build_adaptive_gaussian_class(
    net: HypothesisClass, centre_count: Number, input_count: Number, *, affine: bool
) -> HypothesisClass:
    # Each sigmoid unit reads the inputs, their squared norm and a bias, and has one output weight.
    weight_count = centre_count * (input_count + 3) + 1 + (input_count if affine else 0)
    dimension = by(sigmoid_capacity, W=weight_count, N=centre_count + 1)
    dimension = replace(dimension, reason=f"{dimension.reason}, with Gaussians as limits of sigmoid units")
    ball_bound = by(theorems.rbf_adaptive_capacity, 1, p=centre_count, n=input_count)
    return HypothesisClass(
        description="a Gaussian network with adaptive centres and widths",
        growth_bounds=(bound_growth_by_dimension(dimension),),
        upper_bounds=(dimension,),
        lower_bounds=(ball_bound, *net.lower_bounds) if Trait.BIAS in net.traits else net.lower_bounds,
    )


def _build_even_power_class(
    net: HypothesisClass, input_count: Number, power: FormulaLike | None, placement: str
) -> HypothesisClass:
    if power is None or not isinstance(degree := count(power, "power"), int) or degree % 2:
        raise InputError("the kernel even_power needs an even number for power=")
    # With s the squared norm, a basis is the monomials in (x, s) of degree at most q = degree/2, without
    # those that the relation between s and x makes redundant.
    sizes = (sympy.binomial(input_count + q, q, evaluate=False) for q in (degree // 2, degree // 2 - 1))
    superset = _build_linear_class("", _evaluate_size(sympy.Add(*sizes, evaluate=False)), True)
    reason = "it is a subset of the polynomials of half that degree in the inputs and their squared norm"
    upper = tuple(replace(bound, reason=reason) for bound in superset.upper_bounds)
    if placement == "fixed":
        return replace(
            net,
            growth_bounds=net.growth_bounds + superset.growth_bounds,
            upper_bounds=net.upper_bounds + upper,
        )
    lower = net.lower_bounds
    if placement == "adaptive" and Trait.BIAS in net.traits:
        lower = (because(input_count + 2, "it contains the balls and their complements"), *lower)
    return HypothesisClass(
        description=net.description,
        growth_bounds=superset.growth_bounds,
        upper_bounds=upper,
        lower_bounds=lower,
    )


@constructor
def sparse(cls: ClassLike, nonzero: FormulaLike, *, bias: bool = True) -> HypothesisClass:
    """The Φ-nets of `cls` with at most `nonzero` non-zero weights, which the sample selects.

    Parameters
    ----------
    cls : HypothesisClass or str
        A Φ-net with a fixed basis.
    nonzero : int or symbol
    bias : bool, default True
        The bias always counts as one of the non-zero weights. If False, it is a weight like any other.

    Examples
    --------
    >>> sparse("phi_net(500)", 20).growth(10**4) < phi_net(500).growth(10**4)
    True
    """
    full_class, support_size = to_class(cls), count(nonzero, "nonzero")
    if Trait.PHI_NET not in full_class.traits:
        raise InputError(f"sparse needs a Φ-net with a fixed basis, and {full_class.name} is not one")
    if Trait.MIXED_FEATURES in full_class.traits:
        raise InputError(
            f"{full_class.name} has fitted mixtures of features, so a few non-zero weights may use "
            "all the inputs"
        )
    traits: dict[Trait, Values] = {
        trait: values
        for trait, values in full_class.traits.items()
        if trait in (Trait.PHI_NET, Trait.REDUNDANT_BASIS)
    }
    basis_size = _evaluate_size(traits.get(Trait.REDUNDANT_BASIS, traits[Trait.PHI_NET])["W"])
    message = f"{full_class.name} has {basis_size} weights, so {support_size} cannot be non-zero"
    require_ordering(support_size, basis_size, message)
    sizes = traits[Trait.SPARSE_PHI_NET] = {"W": basis_size, "l": support_size}
    assumptions = full_class.assumes
    if validate_bool(bias, "bias") and Trait.BIAS in full_class.traits:
        over_supports = by(theorems.sparse_growth, "exact", 1, **sizes)
        traits |= {**SYMMETRIC_TRAITS, Trait.BIAS: {}}
        assumptions += ("The bias is counted among the non-zero weights.",)
        support_count = sympy.binomial(basis_size - 1, support_size - 1, evaluate=False)
        traits[Trait.LEVEL_COUNT] = {"W": support_size, "H": support_count}
    else:
        support_count = sympy.binomial(basis_size, support_size, evaluate=False)
        traits[Trait.LEVEL_COUNT] = {"W": support_size + 1, "H": support_count}
        factors = support_count, by(sauer, d=support_size).formula
        over_supports = CapacityBound(
            sympy.Mul(*factors, evaluate=False), "sauer, on each support", theorem=sauer.name
        )
    return HypothesisClass(
        description=f"{full_class.description} with few non-zero weights",
        growth_bounds=(over_supports, *full_class.growth_bounds),
        elementary=by(theorems.sparse_growth, "elementary", support_size, **sizes),
        upper_bounds=full_class.upper_bounds,
        lower_bounds=_list_sparse_lower_bounds(full_class, support_size, has_bias=Trait.BIAS in traits),
        counted=True,
        traits=traits,
        assumes=assumptions,
        union_bound_factor=full_class.union_bound_factor,
    )


def _list_sparse_lower_bounds(
    full: HypothesisClass, support_size: Number, *, has_bias: bool
) -> tuple[CapacityBound, ...]:
    dimension = full.vc.lower if full.vc.lower in (0, 1) else sympy.Min(support_size, full.vc.lower)
    bounds = [because(dimension, "dudley, on a part of the basis")]
    free_count = support_size - int(has_bias)
    for bound in full.lower_bounds:
        n = bound.input_count
        if isinstance(n, int) and isinstance(free_count, int) and 1 <= free_count <= n:
            bounds.append(by(theorems.sparse_halfspaces_lower, n=n, l=free_count))
    return tuple(bounds)

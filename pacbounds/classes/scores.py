"""Classes of real scores with a known Rademacher complexity, and their margin and Lipschitz losses."""

import math
from collections.abc import Sequence
from dataclasses import replace

import sympy

from pacbounds.classes.core import CONTINUOUS_LOSS, HypothesisClass, Surrogate
from pacbounds.classes.registry import (
    ClassLike,
    constructor,
    count,
    require_ordering,
    to_class,
    validate_coefficient,
    validate_label_count,
)
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.constant_folding import fold_constants
from pacbounds.numeric.evaluation import Number, Values, format_value, to_number, to_sympy
from pacbounds.solvers.conditions import M
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.theorems.families import rademacher as theorems
from pacbounds.theorems.record import Theorem
from pacbounds.theorems.symbols import POSITIVE
from pacbounds.validation import MAX_PARTS, NON_NEGATIVE, is_array, validate_bool

_NEEDS_A_LOSS = (
    "it is a class of real scores; pass it to margin(scores, rho) or lipschitz_loss(scores, constant)"
)
_IS_EMPIRICAL = {
    Trait.SCORES: False,
    Trait.RADEMACHER: False,
    Trait.EMPIRICAL_SCORES: True,
    Trait.EMPIRICAL_RADEMACHER: True,
}


def _build_score_class(
    description: str, theorem: Theorem, factor: Number = 1, **values: Number
) -> HypothesisClass:
    """Create the class whose complexity is `factor` times the last claim of `theorem`, in 1/sqrt(m)."""
    bound = theorem.claims[-1].substitute(m=1, **values)
    coefficient = to_number(fold_constants(sympy.Mul(factor, bound, evaluate=False), "the complexity"))
    return HypothesisClass(
        description=f"{description}, whose Rademacher complexity {theorem.name} bounds",
        traits={Trait.SCORES: {"A": coefficient}},
        assumes=theorem.assumes,
        no_growth_reason=_NEEDS_A_LOSS,
    )


@constructor
def l2_linear(norm: FormulaLike, radius: FormulaLike) -> HypothesisClass:
    """Linear scores with a bound on the Euclidean norm of the weights, in any dimension.

    Parameters
    ----------
    norm : number or symbol
        The bound on the weights. It is fixed in advance: the norm of the fitted weights is not valid.
    radius : number or symbol
        The bound on the Euclidean norm of every possible input.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(margin(l2_linear(5, 1), 0.5), error=0.1, delta=0.05).value
    45046
    """
    values = {"B": count(norm, "norm", POSITIVE), "X": count(radius, "radius", POSITIVE)}
    return _build_score_class("linear scores of bounded Euclidean norm", theorems.l2_linear, 1, **values)


@constructor
def kernel_class(
    norm: FormulaLike,
    radius: FormulaLike | None = None,
    *,
    trace: FormulaLike | None = None,
    samples: FormulaLike | None = None,
) -> HypothesisClass:
    """The scores of bounded norm in the reproducing kernel Hilbert space of a fixed kernel.

    Parameters
    ----------
    norm : number or symbol
        It is fixed in advance.
    radius : number or symbol
        The bound on ``sqrt(K(x, x))`` for every possible input, which is 1 for a Gaussian kernel.
    trace, samples : number or symbol
        Instead of `radius`: the trace of the kernel matrix of the sample, and the size of that sample.

    Examples
    --------
    >>> import pacbounds as pb
    >>> svm = margin(kernel_class(10, 1), 1)
    >>> pb.risk(svm, samples=10_000, train_error=0.05, loss="margin", delta=0.05).headline()
    'error <= 0.262239'
    """
    if (radius is None) == (trace is None) or (trace is None) != (samples is None):
        raise InputError("kernel_class takes either a radius, or both trace= and samples=")
    size = None if samples is None else count(samples, "samples")
    mean_diagonal = (
        count(radius, "radius", POSITIVE) ** 2
        if size is None
        else to_sympy(count(trace, "trace", NON_NEGATIVE)) / size
    )
    scores = _build_score_class(
        "kernel scores of bounded norm",
        theorems.kernel_class,
        B=count(norm, "norm", POSITIVE),
        T=mean_diagonal,
    )
    if size is None:
        return replace(scores, assumes=(*scores.assumes, "The radius bounds the entire distribution."))
    return replace(scores, traits={Trait.EMPIRICAL_SCORES: scores.traits[Trait.SCORES]}, sample_count=size)


@constructor
def l1_linear(norm: FormulaLike, radius: FormulaLike, inputs: FormulaLike) -> HypothesisClass:
    """Linear scores with a bound on the sum of the absolute weights, as in the lasso.

    Parameters
    ----------
    norm : number or symbol
        It is fixed in advance.
    radius : number or symbol
        The bound on the absolute value of each input.
    inputs : int or symbol

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(margin(l1_linear(5, 1, 30), 1), error=0.1, delta=0.05).theorem
    'margin'
    """
    values = {
        "B": count(norm, "norm", POSITIVE),
        "X": count(radius, "radius", POSITIVE),
        "n": count(inputs, "inputs"),
    }
    return _build_score_class("linear scores of bounded L1 norm", theorems.l1_linear, 1, **values)


@constructor
def frobenius_net(norms: Sequence[FormulaLike], radius: FormulaLike) -> HypothesisClass:
    """The scores of a ReLU network of any width, without biases, whose layers have bounded Frobenius norms.

    Parameters
    ----------
    norms : list of number or symbol
        One bound for each layer, fixed in advance.
    radius : number or symbol
        The bound on the Euclidean norm of every possible input.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(margin(frobenius_net([2, 2, 2], 1), 1), error=0.1, delta=0.05).theorem
    'margin'
    """
    if not is_array(norms) or not 1 <= len(norms) <= MAX_PARTS:
        raise InputError(f"norms must be a list of 1 to {MAX_PARTS:,} numbers")
    product = math.prod(to_sympy(count(norm, "each of norms", POSITIVE)) for norm in norms)
    values = {"B": product, "X": count(radius, "radius", POSITIVE), "D": len(norms)}
    return _build_score_class("a network of bounded Frobenius norms", theorems.frobenius_net, 1, **values)


@constructor
def convex_hull(base: ClassLike) -> HypothesisClass:
    """Weighted averages of any number of voters from `base`, each with the output -1 or 1, as in boosting.

    Parameters
    ----------
    base : HypothesisClass or str
        A class with one binary output and an upper bound on its VC dimension.

    Examples
    --------
    >>> import pacbounds as pb
    >>> votes = margin(convex_hull("stumps(10)"), 0.2)
    >>> pb.risk(votes, samples=10**6, train_error=0.05, loss="margin", delta=0.05).headline()
    'error <= 0.176238'
    """
    voters = to_class(base)
    if voters.learner or not voters.binary or voters.vc.upper is None:
        raise InputError(
            f"convex_hull needs one binary output and an upper bound on the VC dimension, and {voters.name} "
            "lacks one"
        )
    # A convex hull has the complexity of its base, and outputs of -1 and 1 have twice that of 0 and 1.
    description, dimension = f"weighted votes of {voters.description}", voters.vc.upper
    if Trait.FINITE in voters.traits:
        # A size such as 2^(10^6) is too large to compute, so its exponent is taken out of the logarithm.
        size, exponent = to_sympy(voters.traits[Trait.FINITE]["H"]).as_base_exp()
        scores = _build_score_class(description, theorems.massart, 2 * sympy.sqrt(exponent), N=size)
    else:
        scores = _build_score_class(description, theorems.vc_rademacher, 2, d=dimension)
    return replace(
        scores,
        traits={**scores.traits, Trait.VOTES: {"d": dimension}},
        assumes=(
            *voters.assumes,
            "The voters output -1 or 1, and their weights are non-negative and sum to 1.",
        ),
        union_bound_factor=voters.union_bound_factor,
    )


@constructor
def rademacher(
    complexity: FormulaLike, *, samples: FormulaLike | None = None, empirical: bool = False
) -> HypothesisClass:
    """Any class of losses in [0, 1] with this Rademacher complexity. `margin` takes it as a class of scores.

    Parameters
    ----------
    complexity : number or formula
        A multiple of ``1/sqrt(m)`` or, with `samples`, a number. It has no absolute value and no factor 2.
    samples : int or symbol, optional
        The size at which `complexity` holds. Questions about any other size have no answer.
    empirical : bool, default False
        It is the complexity on the one sample at hand, not the mean over all samples. It needs `samples`.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.risk(rademacher(0.02, samples=1000), samples=1000, train_error=0, delta=0.05).headline()
    'error <= 0.0787023'
    """
    if validate_bool(empirical, "empirical") and samples is None:
        raise InputError("an empirical complexity is that of one sample, so it needs samples=")
    coefficient, size = validate_coefficient(complexity, "complexity", 1 / sympy.sqrt(M), samples)
    return HypothesisClass(
        description="a class of known Rademacher complexity",
        traits={Trait.EMPIRICAL_RADEMACHER if empirical else Trait.RADEMACHER: {"A": coefficient}},
        loss=Loss.BOUNDED,
        sample_count=size,
        no_growth_reason="it is known only by its Rademacher complexity",
    )


def _get_complexity(scores: HypothesisClass) -> tuple[Number, bool]:
    """Return the coefficient of the complexity of `scores`, and whether that is the empirical one."""
    trait = next((trait for trait in _IS_EMPIRICAL if trait in scores.traits), None)
    if trait is None or scores.surrogate:
        raise InputError(
            "a class of scores such as l2_linear(5, 1) or convex_hull(stumps(10)) is expected, not "
            f"{scores.name}"
        )
    return scores.traits[trait]["A"], _IS_EMPIRICAL[trait]


@constructor
def margin(
    scores: ClassLike,
    rho: FormulaLike,
    *,
    labels: FormulaLike = 2,
    candidates: FormulaLike = 1,
    observed: bool = False,
) -> HypothesisClass:
    """The classifiers of a class of scores, with bounds from their margin loss.

    A question takes the margin loss as `train_error`, and only together with ``loss="margin"``.

    Parameters
    ----------
    scores : HypothesisClass or str
        Such as `l2_linear`, `kernel_class`, `convex_hull` or `rademacher`.
    rho : number or symbol
        The margin. Unless `candidates` or `observed` is given, it is fixed in advance.
    labels : int or symbol, default 2
        With more than two, each label has a score from `scores`, and the largest is predicted.
    candidates : int or symbol, default 1
        The sample selected `rho` and the norm among this many fixed pairs. delta is divided by it.
    observed : bool, default False
        `rho` is any value up to 1, selected after the sample was seen. `scores` is still fixed in advance.

    Examples
    --------
    >>> import pacbounds as pb
    >>> linear = margin(l2_linear(1, 1), 0.1, observed=True)
    >>> pb.risk(linear, samples=10_000, train_error=0.05, loss="margin", delta=0.05).headline()
    'error <= 0.47568'
    """
    base, level, label_count = to_class(scores), count(rho, "rho", POSITIVE), validate_label_count(labels)
    coefficient, is_empirical = _get_complexity(base)
    choices = {"rho": level, "J": count(candidates, "candidates")}
    values, is_observed = {"A": coefficient, **choices}, validate_bool(observed, "observed")
    if is_empirical and label_count != 2:
        raise InputError("the bound for several labels needs the mean complexity, not the empirical one")
    traits: dict[Trait, Values]
    if is_empirical or label_count != 2:
        if is_observed:
            raise InputError(
                "observed=True needs two labels and the mean complexity; use candidates= instead"
            )
        traits = (
            {Trait.EMPIRICAL_MARGIN: values}
            if is_empirical
            else {Trait.MULTICLASS_MARGIN: values | {"L": label_count}}
        )
    elif is_observed:
        require_ordering(
            level, 1, "with observed=True, rho must be at most 1; divide it and the norm by a fixed bound"
        )
        traits = {Trait.UNIFORM_MARGIN: values}
    else:
        traits = {Trait.MARGIN: values, Trait.UNIFORM_MARGIN: values}
        if Trait.VOTES in base.traits:
            traits[Trait.VOTING_MARGIN] = {**base.traits[Trait.VOTES], **choices}
    definition = (
        f"The margin loss is the fraction of the examples whose margin is at most `{format_value(level)}`, "
        "or their mean ramp loss at that margin."
    )
    return replace(
        base,
        description=f"classifiers with a margin, from {base.description}",
        traits=traits,
        binary=label_count == 2,
        loss=Loss.BOUNDED,
        surrogate=Surrogate("margin", "margin loss", definition),
        no_growth_reason="it has only one-sided bounds, where its complexity is known",
    )


@constructor
def lipschitz_loss(scores: ClassLike, constant: FormulaLike) -> HypothesisClass:
    """A class of scores under a loss in [0, 1] that is Lipschitz in the score, such as a clipped residual.

    A question takes the mean of that loss as `train_error`, and only together with ``loss="bounded"``.

    Parameters
    ----------
    scores : HypothesisClass or str
        As for `margin`.
    constant : number or symbol
        The Lipschitz constant.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.gap(lipschitz_loss(l2_linear(5, 1), 2), samples=10**6, delta=0.05).headline()
    'gap <= 0.0213582'
    """
    base, factor = to_class(scores), count(constant, "constant", POSITIVE)
    coefficient, is_empirical = _get_complexity(base)
    return replace(
        base,
        description=f"Lipschitz losses of {base.description}",
        traits={
            Trait.EMPIRICAL_RADEMACHER if is_empirical else Trait.RADEMACHER: {"A": factor * coefficient}
        },
        loss=Loss.BOUNDED,
        surrogate=CONTINUOUS_LOSS,
        no_growth_reason="it is known only by its Rademacher complexity",
    )

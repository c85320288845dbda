"""Families of losses in [0, 1] that are known by a variance, by bounded differences or by a cover."""

from dataclasses import replace

from pacbounds.classes.core import CONTINUOUS_LOSS, HypothesisClass, by
from pacbounds.classes.generic import finite, validate_class_size
from pacbounds.classes.geometric import thresholds
from pacbounds.classes.registry import constructor, count, validate_coefficient
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, to_sympy
from pacbounds.solvers.conditions import M
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.theorems.families.covering import ball_cover
from pacbounds.theorems.symbols import AT_LEAST_ONE, POSITIVE
from pacbounds.validation import NON_NEGATIVE, PROBABILITY, RATE


@constructor
def fixed_hypothesis(
    *, variance: FormulaLike | None = None, sample_variance: FormulaLike | None = None
) -> HypothesisClass:
    """One hypothesis on a test set, as ``finite(1)``, with the variance of its loss in [0, 1].

    Parameters
    ----------
    variance : number or symbol
        An upper bound on the true variance, which is known in advance.
    sample_variance : number or symbol
        Instead: the variance on the sample, with the denominator m - 1.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.risk(fixed_hypothesis(variance=0.0225), samples=1000, train_error=0.05, delta=0.05).headline()
    'error <= 0.0625714'
    """
    if (variance is None) == (sample_variance is None):
        raise InputError(
            "fixed_hypothesis takes either variance= or sample_variance=; without one, use finite(1)"
        )
    if variance is None:
        return HypothesisClass(
            description="one hypothesis with a known sample variance",
            traits={Trait.SAMPLE_VARIANCE: {"V": count(sample_variance, "sample_variance", NON_NEGATIVE)}},
            loss=Loss.BOUNDED,
            no_growth_reason="the empirical Bernstein bound is on the risk or the one-sided gap",
        )
    singleton_class = finite(1)
    return replace(
        singleton_class,
        description="one hypothesis with a known variance",
        traits={**singleton_class.traits, Trait.VARIANCE: {"v": count(variance, "variance", POSITIVE)}},
        loss=Loss.BOUNDED,
        # Each bounds the distribution function of the empirical risk.
        risk_theorems=("bennett", "bernstein", "bentkus", "chernoff_kl", "hoeffding_mean", "hoeffding"),
    )


@constructor
def bounded_differences(difference: FormulaLike, *, samples: FormulaLike | None = None) -> HypothesisClass:
    """A statistic in [0, 1] that changes by at most `difference` when one example is replaced.

    In a question, its value is the empirical risk, and its mean is the risk.

    Parameters
    ----------
    difference : number or formula
        A multiple of ``1/m`` or, with `samples`, a number.
    samples : int or symbol, optional
        The only size at which `difference` holds.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(bounded_differences("2/m"), gap=0.1, two_sided=False, delta=0.05).value
    600
    """
    coefficient, size = validate_coefficient(difference, "difference", 1 / M, samples)
    return HypothesisClass(
        description="a statistic with bounded differences",
        traits={Trait.BOUNDED_DIFFERENCES: {"b": count(coefficient, "difference", POSITIVE)}},
        loss=Loss.BOUNDED,
        assumes=("The empirical risk is the value of the statistic, in [0, 1], and the risk is its mean.",),
        sample_count=size,
        no_growth_reason="McDiarmid's bound is on the mean or the one-sided gap, where the difference is "
        "known",
    )


@constructor
def distribution_function() -> HypothesisClass:
    """The losses `score <= t` of one fixed real score, whose risks are its distribution function.

    Unlike the classifiers of `thresholds`, they involve no label.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.gap(distribution_function(), samples=1000, delta=0.05).headline()
    'gap <= 0.042947'
    """
    return replace(
        thresholds(),
        description="the distribution function of one score",
        lower_bounds=(),
        traits={Trait.DISTRIBUTION_FUNCTION: {}},
        binary=False,
        assumes=(
            "The score is independent of the sample, and each loss says whether it is at most a threshold.",
        ),
    )


def _build_covered_class(description: str, size: Number, radius: Number) -> HypothesisClass:
    return HypothesisClass(
        description=description,
        traits={Trait.COVER: {"N": size, "u": radius}},
        loss=Loss.BOUNDED,
        no_growth_reason="its cover bounds only the risk, and only above the empirical risk plus twice its "
        "radius",
    )


@constructor
def uniform_cover(size: FormulaLike, radius: FormulaLike) -> HypothesisClass:
    """Any class of losses in [0, 1], each within `radius` of one of `size` fixed ones at every example.

    Parameters
    ----------
    size, radius : number or symbol

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.risk(uniform_cover("201^30", 0.01), samples=10_000, train_error=0.05, delta=0.05).headline()
    'error <= 0.122316'
    """
    values = validate_class_size(size, AT_LEAST_ONE), count(radius, "radius", RATE)
    return _build_covered_class("a class of losses with a uniform cover", *values)


@constructor
def parameter_ball(
    parameters: FormulaLike, norm: FormulaLike, lipschitz: FormulaLike, radius: FormulaLike
) -> HypothesisClass:
    """A model whose parameters lie in a ball, and whose loss in [0, 1] is Lipschitz in them.

    A question takes the mean of that loss as `train_error`, and only together with ``loss="bounded"``.

    Parameters
    ----------
    parameters : int or symbol
    norm, lipschitz : number or symbol
        The radius of the ball and the Lipschitz constant, in any one norm and for every possible example.
    radius : number or symbol
        The accuracy of the cover, fixed in advance. The bound is at least twice this.

    Examples
    --------
    >>> import pacbounds as pb
    >>> model = parameter_ball(30, 1, 1, 0.01)
    >>> pb.risk(model, samples=10_000, train_error=0.05, loss="bounded", delta=0.05).headline()
    'error <= 0.122316'
    """
    extent = to_sympy(count(norm, "norm", POSITIVE)) * count(lipschitz, "lipschitz", POSITIVE)
    accuracy = count(radius, "radius", PROBABILITY)
    size = by(ball_cover, n=count(parameters, "parameters"), B=extent, u=accuracy).formula
    covered_class = _build_covered_class(
        "a model with bounded parameters and a Lipschitz loss", size, accuracy
    )
    return replace(covered_class, surrogate=CONTINUOUS_LOSS)

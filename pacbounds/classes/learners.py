"""Learners that are not fixed classes: compression schemes, stable learners and posteriors."""

from dataclasses import replace

from pacbounds.classes.core import CONTINUOUS_LOSS, HypothesisClass, Surrogate
from pacbounds.classes.registry import constructor, count, validate_coefficient
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Values, to_number, to_sympy
from pacbounds.solvers.conditions import M
from pacbounds.theorems.enums import Learner, Loss, Trait
from pacbounds.theorems.families.stability import regularised_stability
from pacbounds.theorems.symbols import POSITIVE
from pacbounds.validation import COUNT, NON_NEGATIVE, validate_bool

# All of these follow from the one event of pac_bayes_xi, so the least needs no union bound.
_NESTED_PAC_BAYES = ("pac_bayes_xi", "mcallester", "pac_bayes_lambda", "pac_bayes_quadratic")


@constructor
def compression(
    size: FormulaLike, *, preferent: bool = False, stable: bool = False, fixed_size: bool = False
) -> HypothesisClass:
    """A learner that reconstructs its hypothesis from at most `size` of the examples.

    Parameters
    ----------
    size : int or symbol
    preferent : bool, default False
        The compression has Campi and Garatti's preference property, and `size` also counts every other
        misclassified example.
    stable : bool, default False
        Deleting examples that it did not keep does not change its hypothesis, as with support vectors. Unless
        `fixed_size` is set, `risk` then covers only a hypothesis without training mistakes.
    fixed_size : bool, default False
        `size` is a limit that was fixed in advance. Otherwise `risk` allows for its having been observed.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(compression(20), error=0.1, delta=0.05).value
    946
    """
    traits, risk_theorems = [Trait.COMPRESSION, Trait.LIMITED_COMPRESSION], tuple[str, ...]()
    is_fixed = validate_bool(fixed_size, "fixed_size")
    if validate_bool(preferent, "preferent"):
        traits.append(Trait.PREFERENT_COMPRESSION)
    if validate_bool(stable, "stable"):
        traits += [Trait.STABLE_COMPRESSION, Trait.LIMITED_STABLE_COMPRESSION]
    if stable and not is_fixed:
        risk_theorems = ("observed_compression" if preferent else "stable_compression_observed",)
    elif is_fixed and not (stable or preferent):
        risk_theorems = ("limited_compression",)
    return HypothesisClass(
        description="a compression scheme",
        traits=dict.fromkeys(traits, frozendict(s=count(size, "size", COUNT))),
        learner=Learner.COMPRESSION,
        risk_theorems=risk_theorems,
        planning_traits=frozenset(
            () if is_fixed else (Trait.LIMITED_COMPRESSION, Trait.LIMITED_STABLE_COMPRESSION)
        ),
    )


@constructor
def tightest_box(n: FormulaLike) -> HypothesisClass:
    """The learner for `boxes` that returns the bounding box of the positive examples, on `n` real inputs.

    Parameters
    ----------
    n : int or symbol

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(tightest_box(10), error=0.1, delta=0.05).value
    351
    """
    scheme = compression(2 * count(n, "n"), preferent=True, fixed_size=True)
    return replace(
        scheme, description="the bounding box, a preferent compression to one example on each side"
    )


@constructor
def scenario(variables: FormulaLike) -> HypothesisClass:
    """The solution of a convex program with one constraint for each example. An error is a violation.

    Parameters
    ----------
    variables : int or symbol

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(scenario(10), error=0.05, delta=1e-6).value
    643
    """
    traits = {Trait.SCENARIO: {"d": count(variables, "variables")}}
    return HypothesisClass(description="a convex scenario program", traits=traits, learner=Learner.SCENARIO)


@constructor
def stable_learner(
    beta: FormulaLike, *, samples: FormulaLike | None = None, removal: bool = False
) -> HypothesisClass:
    """A learner whose loss, in [0, 1], changes by at most `beta` when one training example is replaced.

    A question takes the mean of that loss as `train_error`, and only together with ``loss="bounded"``.

    Parameters
    ----------
    beta : number or formula
        The uniform stability: a multiple of ``1/m`` or, with `samples`, a number.
    samples : int or symbol, optional
        The only size at which `beta` holds.
    removal : bool, default False
        `beta` is for removing an example, as in Bousquet and Elisseeff's definition.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.gap(stable_learner("1/m"), samples=10_000, two_sided=False, delta=0.05).headline()
    'gap <= 0.0368163'
    """
    coefficient, size = validate_coefficient(beta, "beta", 1 / M, samples)
    trait = Trait.REMOVAL_STABILITY if validate_bool(removal, "removal") else Trait.REPLACEMENT_STABILITY
    return HypothesisClass(
        description="a uniformly stable learner",
        traits={trait: {"b": coefficient}},
        loss=Loss.BOUNDED,
        surrogate=CONTINUOUS_LOSS,
        learner=Learner.STABLE,
        sample_count=size,
    )


@constructor
def regularized_learner(
    penalty: FormulaLike, radius: FormulaLike, lipschitz: FormulaLike = 1
) -> HypothesisClass:
    """The minimizer of a mean convex loss plus `penalty` times the squared norm, such as a soft-margin SVM.

    A question takes the mean of that loss, clipped at 1, as `train_error`, and only with ``loss="bounded"``.

    Parameters
    ----------
    penalty : number or symbol
        It is fixed in advance. For scikit-learn's `C`, it is ``1/(2*C*m)``.
    radius : number or symbol
        The bound on the norm of every possible input, in the feature space of the kernel.
    lipschitz : number or symbol, default 1
        The Lipschitz constant of the non-negative loss, which is 1 for the hinge loss.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.sample_size(regularized_learner(0.5, 1), gap=0.1, two_sided=False, delta=0.05).theorem
    'stability_replacement'
    """
    values = {
        "lam": count(penalty, "penalty", POSITIVE),
        "X": count(radius, "radius", POSITIVE),
        "c": count(lipschitz, "lipschitz", POSITIVE),
    }
    beta = to_canonical_form(regularised_stability.claims[0].substitute(**values))
    clipping = "The loss is clipped at 1. The clipped hinge loss is at least the 0-1 loss."
    return replace(
        stable_learner(beta),
        description=f"a regularized learner, with the stability of {regularised_stability.name}",
        assumes=(clipping, *regularised_stability.assumes),
    )


def _build_posterior_class(traits: dict[Trait, Values], *risk_theorems: str) -> HypothesisClass:
    is_vote = Trait.MAJORITY_VOTE in traits
    return HypothesisClass(
        description="the majority vote of a posterior" if is_vote else "a posterior over classifiers",
        traits=traits,
        loss=Loss.BOUNDED,
        learner=Learner.VOTE if is_vote else Learner.POSTERIOR,
        risk_theorems=risk_theorems,
    )


@constructor
def posterior(kl: FormulaLike, *, catoni: FormulaLike | None = None) -> HypothesisClass:
    """A Gibbs classifier whose posterior is within KL divergence `kl` of a prior, for PAC-Bayes bounds.

    The training error is the exact mean over the posterior. For an estimate, see `sampled_posterior`.

    Parameters
    ----------
    kl : number or symbol
        In nats.
    catoni : number or symbol, optional
        The constant `c` of Catoni's bound, fixed in advance. `risk` then uses that bound.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.risk(posterior(10), samples=1000, train_error=0.05, delta=0.05).headline()
    'error <= 0.0999742'
    """
    values = {"KL": count(kl, "kl", NON_NEGATIVE)}
    if catoni is None:
        return _build_posterior_class({Trait.POSTERIOR: values}, *_NESTED_PAC_BAYES)
    catoni_values = values | {"c": count(catoni, "catoni", POSITIVE)}
    return _build_posterior_class({Trait.POSTERIOR: values, Trait.CATONI: catoni_values}, "catoni")


@constructor
def sampled_posterior(kl: FormulaLike, draws: FormulaLike) -> HypothesisClass:
    """A `posterior` whose training error is the mean over `draws` hypotheses that are drawn from it.

    Parameters
    ----------
    kl : number or symbol
    draws : int or symbol

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.risk(sampled_posterior(10, 10_000), samples=1000, train_error=0.05, delta=0.05).theorem
    'pac_bayes_monte_carlo'
    """
    values = {"KL": count(kl, "kl", NON_NEGATIVE), "n": count(draws, "draws")}
    return _build_posterior_class({Trait.SAMPLED_POSTERIOR: values}, "pac_bayes_monte_carlo")


@constructor
def majority_vote(kl: FormulaLike) -> HypothesisClass:
    """The deterministic majority vote of a `posterior`.

    A question takes the training error of the Gibbs classifier, not that of the vote, as `train_error`, and
    only together with ``loss="gibbs"``.

    Parameters
    ----------
    kl : number or symbol

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.risk(majority_vote(5), samples=1000, train_error=0.3, loss="gibbs", delta=0.05).headline()
    'error <= 0.745598'
    """
    vote = _build_posterior_class({Trait.MAJORITY_VOTE: {"KL": count(kl, "kl", NON_NEGATIVE)}})
    definition = "The Gibbs loss is the mean of the voters' training errors, weighted by the posterior."
    return replace(vote, surrogate=Surrogate("gibbs", "Gibbs loss", definition))


@constructor
def gaussian_posterior(mu: FormulaLike, *, vote: bool = False) -> HypothesisClass:
    """A normal posterior over linear classifiers, with unit covariance and a mean of norm `mu` along `w`.

    A question takes the mean of ``Q(mu*y*(w.x)/(|w|*|x|))`` as `train_error`, and only together with
    ``loss="gibbs"``. Q is the upper tail of the standard normal distribution, and `y` is -1 or 1.

    Parameters
    ----------
    mu : number or symbol
        It may depend on the sample, as `w` may.
    vote : bool, default False
        Bound the error of the deterministic classifier ``sign(w.x)``, not that of the Gibbs classifier.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.risk(gaussian_posterior(6), samples=1000, train_error=0.036, loss="gibbs", delta=0.05).theorem
    'pac_bayes_xi'
    """
    norm = count(mu, "mu", NON_NEGATIVE)
    values = {"KL": to_number(to_sympy(norm) ** 2 / 2)}
    if validate_bool(vote, "vote"):
        hypotheses = _build_posterior_class({Trait.MAJORITY_VOTE: values})
    else:
        traits: dict[Trait, Values] = {Trait.POSTERIOR: values, Trait.GAUSSIAN_POSTERIOR: {"mu": norm}}
        hypotheses = _build_posterior_class(traits, *_NESTED_PAC_BAYES)
    definition = (
        "The Gibbs loss is the mean, over the examples, of the standard normal upper tail at `mu` times the "
        "margin, with the weights and the input scaled to norm 1."
    )
    return replace(
        hypotheses,
        surrogate=Surrogate("gibbs", "Gibbs loss", definition),
        assumes=(
            "There are two labels. The features, their scaling and any kernel are fixed in advance, and a "
            "bias is a constant feature.",
        ),
    )

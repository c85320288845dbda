"""The kinds of event, learner, loss and class that a guarantee can be about."""

from enum import StrEnum
from typing import NoReturn

from pacbounds.errors import InputError, format_suggestion, quote_value


class _StrictEnum(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        hint = format_suggestion(str(value), cls) or f"; it is one of {', '.join(map(repr, map(str, cls)))}"
        raise InputError(f"{quote_value(value)} is not a known {cls.__name__.lower()}{hint}")


class Event(_StrictEnum):
    """The event whose probability a guarantee bounds."""

    ERROR = "error"
    """Some hypothesis with a small enough training error has true error above `eps`."""
    GAP = "gap"
    """Some hypothesis has a generalization gap above `eps`."""
    ONE_SIDED_GAP = "one-sided gap"
    """The true error of some hypothesis exceeds its training error by more than `eps`."""
    EXCESS = "excess"
    """Empirical risk minimization has an excess risk above `eps`."""


class Learner(_StrictEnum):
    """Which hypotheses a guarantee covers: all of a fixed class, or the output of one learner."""

    ANY = ""
    MAX_MARGIN = "max-margin"
    COMPRESSION = "compression"
    CENTRES = "centres"
    POSTERIOR = "posterior"
    VOTE = "vote"
    STABLE = "stable"
    SCENARIO = "scenario"

    @property
    def output(self) -> str | None:
        """A noun phrase for what this learner returns, if a guarantee covers nothing else."""
        return _LEARNER_OUTPUTS.get(self)


_LEARNER_OUTPUTS = {
    Learner.MAX_MARGIN: "the maximum-margin separator",
    Learner.COMPRESSION: "the learner's hypothesis",
    Learner.POSTERIOR: "the Gibbs classifier",
    Learner.VOTE: "the majority vote",
    Learner.STABLE: "the learner's hypothesis",
    Learner.SCENARIO: "the solution of the program",
}


class Loss(_StrictEnum):
    """The range of the loss. A guarantee for `BOUNDED` losses, in [0, 1], covers the 0-1 loss too."""

    ZERO_ONE = "0-1"
    BOUNDED = "bounded"


class Trait(_StrictEnum):
    """A property of a hypothesis class, which supplies the values of a theorem's symbols."""

    GROWTH = "growth"
    VC = "vc"
    POWER_GROWTH = "power_growth"
    """`tau(m) <= (e*c*m/d)^d` for `m >= d`. It follows from a VC dimension, or from a growth bound's form."""
    SINGLE = "single"
    FINITE = "finite"
    PHI_NET = "phi_net"
    LINEAR = "linear"
    SPARSE_PHI_NET = "sparse_phi_net"
    LEVEL_COUNT = "level_count"
    """The class is a subset of a union of `H` Φ-nets, each with `W` weights that include a bias."""
    THRESHOLD_NET = "threshold_net"
    SPARSE_THRESHOLD_NET = "sparse_threshold_net"
    EQUIVALENCE_NET = "equivalence_net"
    COMPRESSION = "compression"
    PREFERENT_COMPRESSION = "preferent_compression"
    CHOSEN_CENTRES = "chosen_centres"
    POSTERIOR = "posterior"
    BIAS = "bias"
    MIXED_FEATURES = "mixed_features"
    REDUNDANT_BASIS = "redundant_basis"
    CONSTANTS = "constants"
    NEGATIONS = "negations"
    VARIANCE = "variance"
    SAMPLE_VARIANCE = "sample_variance"
    BOUNDED_DIFFERENCES = "bounded_differences"
    DISTRIBUTION_FUNCTION = "distribution_function"
    SCORES = "scores"
    EMPIRICAL_SCORES = "empirical_scores"
    VOTES = "votes"
    RADEMACHER = "rademacher"
    EMPIRICAL_RADEMACHER = "empirical_rademacher"
    MARGIN = "margin"
    UNIFORM_MARGIN = "uniform_margin"
    EMPIRICAL_MARGIN = "empirical_margin"
    MULTICLASS_MARGIN = "multiclass_margin"
    VOTING_MARGIN = "voting_margin"
    COVER = "cover"
    REPLACEMENT_STABILITY = "replacement_stability"
    REMOVAL_STABILITY = "removal_stability"
    CATONI = "catoni"
    SAMPLED_POSTERIOR = "sampled_posterior"
    GAUSSIAN_POSTERIOR = "gaussian_posterior"
    MAJORITY_VOTE = "majority_vote"
    LIMITED_COMPRESSION = "limited_compression"
    STABLE_COMPRESSION = "stable_compression"
    LIMITED_STABLE_COMPRESSION = "limited_stable_compression"
    SCENARIO = "scenario"

    @property
    def description(self) -> str:
        """A noun phrase for the classes that have this trait."""
        return _TRAIT_DESCRIPTIONS[self]


_TRAIT_DESCRIPTIONS = {
    Trait.GROWTH: "a class with a known growth function",
    Trait.VC: "a class with an upper bound on its VC dimension",
    Trait.POWER_GROWTH: "a class whose growth function is at most a power of m",
    Trait.SINGLE: "one classifier, finite(1)",
    Trait.FINITE: "a finite class",
    Trait.PHI_NET: "a Φ-net",
    Trait.LINEAR: "a Φ-net with all its weights free",
    Trait.SPARSE_PHI_NET: "a sparse Φ-net",
    Trait.LEVEL_COUNT: "a Φ-net with a fixed basis and one binary output",
    Trait.THRESHOLD_NET: "a threshold network without tied weights",
    Trait.SPARSE_THRESHOLD_NET: "a threshold network with possible_edges",
    Trait.EQUIVALENCE_NET: "a threshold network",
    Trait.COMPRESSION: "a compression scheme",
    Trait.PREFERENT_COMPRESSION: "a preferent compression scheme",
    Trait.CHOSEN_CENTRES: "centres selected among the training inputs",
    Trait.POSTERIOR: "a posterior",
    Trait.BIAS: "a Φ-net with a bias",
    Trait.MIXED_FEATURES: "a Φ-net on fitted mixtures of features",
    Trait.REDUNDANT_BASIS: "a Φ-net with linearly dependent basis functions",
    Trait.CONSTANTS: "a class that gives any finite set both constant labellings",
    Trait.NEGATIONS: "a class whose labellings of any finite set are closed under negation",
    Trait.VARIANCE: "one hypothesis whose loss has a known bound on its variance",
    Trait.SAMPLE_VARIANCE: "one hypothesis with the sample variance of its loss",
    Trait.BOUNDED_DIFFERENCES: "a statistic with bounded differences",
    Trait.DISTRIBUTION_FUNCTION: "the distribution function of one score",
    Trait.SCORES: "a class of real scores",
    Trait.EMPIRICAL_SCORES: "a class of real scores with a known empirical Rademacher complexity",
    Trait.VOTES: "the convex hull of a class of known VC dimension",
    Trait.RADEMACHER: "a class of losses with a known Rademacher complexity",
    Trait.EMPIRICAL_RADEMACHER: "a class of losses with a known empirical Rademacher complexity",
    Trait.MARGIN: "binary scores with a fixed margin",
    Trait.UNIFORM_MARGIN: "binary scores with a margin and a known Rademacher complexity",
    Trait.EMPIRICAL_MARGIN: "binary scores with a fixed margin and a known empirical Rademacher complexity",
    Trait.MULTICLASS_MARGIN: "multiclass scores with a fixed margin",
    Trait.VOTING_MARGIN: "a convex hull with a fixed margin",
    Trait.COVER: "a class of losses with a uniform cover",
    Trait.REPLACEMENT_STABILITY: "a learner that is stable when an example is replaced",
    Trait.REMOVAL_STABILITY: "a learner that is stable when an example is removed",
    Trait.CATONI: "a posterior with catoni=",
    Trait.SAMPLED_POSTERIOR: "a posterior whose empirical risk is a Monte Carlo estimate",
    Trait.GAUSSIAN_POSTERIOR: "a Gaussian posterior over linear classifiers",
    Trait.MAJORITY_VOTE: "the majority vote of a posterior",
    Trait.LIMITED_COMPRESSION: "a compression scheme whose size limit is fixed in advance",
    Trait.STABLE_COMPRESSION: "a stable compression scheme",
    Trait.LIMITED_STABLE_COMPRESSION: "a stable compression scheme whose size limit is fixed in advance",
    Trait.SCENARIO: "a convex scenario program",
}

"""Bounds that use more than a growth function: a holdout set, a prior, or how the learner works."""

from pacbounds.solvers.tuning import Tuning, tune_ghost_size_with_centres
from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Learner, Loss, Trait
from pacbounds.theorems.families.ghost import IN_THE_MANUAL
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.theorems.source_errata import FITTED_BASIS

_LANGFORD = "Langford, JMLR 6"

test_set = Guarantee(
    name="test_set",
    summary="The probability that one classifier with true error above `eps` makes at most `k` mistakes on "
    "a holdout set of `m` examples. Its inverse is the Clopper-Pearson bound.",
    claims=(Claim("P <= Bin(k, m, eps)"),),
    needs=Trait.SINGLE,
    all_counts=True,
    extension=Extension("exp(-m*kl(r, eps))", is_time_uniform=True),
    assumes=("The classifier is independent of these examples.",),
    source=f"{_LANGFORD}, Theorem 3.3",
    references=(bibliography.LANGFORD_2005,),
)

occam = Guarantee(
    name="occam",
    summary="The probability that one of `H` hypotheses has at most `k` mistakes and true error above `eps`.",
    claims=(Claim("P <= H*Bin(k, m, eps)"),),
    needs=Trait.FINITE,
    all_counts=True,
    extension=Extension("H*exp(-m*kl(r, eps))", is_time_uniform=True),
    remarks=("It also holds, under any prior fixed in advance, for the hypotheses of mass `1/H` or more.",),
    source=f"{_LANGFORD}, Theorem 4.1",
    references=(bibliography.LANGFORD_2005,),
)

compression = Guarantee(
    name="compression",
    summary="The probability that a hypothesis rebuilt from `s` kept examples has at most `k` mistakes on "
    "the others and true error above `eps`.",
    claims=(Claim("P <= m*binomial(m, s)*Bin(k, m - s, eps)", "s < m"),),
    needs=Trait.COMPRESSION,
    learner=Learner.COMPRESSION,
    all_counts=True,
    # Chernoff's bound at the rate r, with a factor for the s missing trials.
    extension=Extension("m*binomial(m, s)*exp(-m*kl(r, eps))/(1 - eps)^s"),
    assumes=("The hypothesis is rebuilt from the unordered kept examples alone, with no side information.",),
    remarks=("The factor `m` is a union bound over `s`, which may depend on the data.",),
    source=f"{_LANGFORD}, section 6, with its indices corrected",
    references=(bibliography.LANGFORD_2005,),
)

observed_compression = Guarantee(
    name="observed_compression",
    summary="The probability that a preferent compression keeps `s` examples and has true error above `eps`.",
    claims=(Claim("P <= m*binomial(m, s)*(1 - eps)^(m - s)*eps^(s + 1)/(1 - Bin(s, m, eps))", "s < m"),),
    tolerance="0",
    needs=Trait.PREFERENT_COMPRESSION,
    learner=Learner.COMPRESSION,
    assumes=(
        "The compression has the preference property, and the hypothesis is rebuilt from it alone.",
        "`s` counts the kept examples and every other misclassified one.",
    ),
    remarks=("This is the paper's equation with its sum in closed form. `s` may depend on the data.",),
    source="Campi and Garatti, JMLR 24, Theorems 4 and 17",
    references=(bibliography.CAMPI_GARATTI_2023,),
)

chosen_centres = Guarantee(
    name="chosen_centres",
    summary="The probability that a network on `p` centres selected among the training inputs has at most "
    "`k` mistakes and true error `eps` or more.",
    claims=(
        Claim(
            "P <= binomial(m, p)*tau(m - p + g)*binomial(k + g, g)/(binomial(m - p + g, g)*eps^g)", "m > p"
        ),
    ),
    needs=Trait.CHOSEN_CENTRES,
    learner=Learner.CENTRES,
    all_counts=True,
    tuning=Tuning(("g",), tune_ghost_size_with_centres),
    # relative_deviation on the other examples, which may hold all the mistakes.
    extension=Extension("4*binomial(m, p)*tau(2*m)*exp(-(eps - r - r*p/(m - p))^2*(m - p)/(4*eps))"),
    assumes=(
        "`p` and one width for all centres are fixed before the data.",
        "The centres are training inputs. Those of k-means are not.",
    ),
    remarks=(
        "Any bound for fixed centres holds on the other `m - p` examples at `delta/binomial(m, p)`. "
        "This is that union bound over ghost_moment, the tightest of them.",
        "Centres that are independent of the sample need no correction.",
    ),
    source="a union bound",
    references=(bibliography.MANUAL,),
    errata=(FITTED_BASIS,),
)

max_margin = Guarantee(
    name="max_margin",
    summary="The probability that the sample is separable and its maximum-margin separator, with `W` "
    "weights, has true error above `eps`.",
    claims=(Claim("P <= Bin(W, m, eps)"),),
    tolerance="0",
    needs=Trait.LINEAR,
    learner=Learner.MAX_MARGIN,
    binary_only=True,
    assumes=(
        "The weights are the exact minimiser of the norm with all margins at least 1, ties going to the "
        "least absolute bias. A soft margin, or a solver's approximation, is not covered.",
        "The features and any scaling are fixed before the data.",
    ),
    remarks=(
        "The better-known `Bin(W - 1, m, eps)` needs a separable distribution, which no sample can show.",
    ),
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

TITLE = "Holdout, Occam, compression and PAC-Bayes bounds"

pac_bayes_kl = Guarantee(
    name="pac_bayes_kl",
    summary="The PAC-Bayes bound: the probability that a posterior within `KL` of the prior has mean "
    "training error at most `r` and mean true error above `eps`.",
    claims=(Claim("P <= 2*sqrt(m)*exp(KL - m*kl(r, eps))", "m >= 8, r <= eps"),),
    defines={"r": "k/m"},
    needs=Trait.POSTERIOR,
    learner=Learner.POSTERIOR,
    loss=Loss.BOUNDED,
    all_counts=True,
    assumes=("The prior is fixed before the data.", "The errors are those of the Gibbs classifier."),
    source="Maurer 2004",
    references=(bibliography.MAURER_2004,),
)

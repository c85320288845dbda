"""Bounds for one fixed hypothesis, and by a union bound for `H` of them."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss, Trait
from pacbounds.theorems.families.ghost import IN_THE_MANUAL, TOTAL_LOSS
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim

TITLE = "Means of bounded losses, and binomial gaps"

hoeffding_mean = Guarantee(
    name="hoeffding_mean",
    summary="The probability that one of `H` hypotheses has a risk that exceeds its empirical risk by `eps`.",
    claims=(Claim("P <= H*exp(-2*m*eps^2)"),),
    defaults={"H": 1},
    event=Event.ONE_SIDED_GAP,
    needs=Trait.FINITE,
    loss=Loss.BOUNDED,
    all_counts=True,
    extension=Extension(is_time_uniform=True),
    source="Hoeffding 1963",
    references=(bibliography.HOEFFDING_1963,),
)

chernoff_kl = Guarantee(
    name="chernoff_kl",
    summary="The probability that one of `H` hypotheses has empirical risk at most `r` and risk above `eps`.",
    claims=(Claim("P <= H*exp(-m*kl(r, eps))", "r <= eps"),),
    defines={"r": "k/m"},
    notation=TOTAL_LOSS,
    defaults={"H": 1},
    needs=Trait.FINITE,
    loss=Loss.BOUNDED,
    all_counts=True,
    extension=Extension(is_time_uniform=True),
    source="Hoeffding 1963",
    references=(bibliography.HOEFFDING_1963,),
)

bentkus = Guarantee(
    name="bentkus",
    summary="The probability that one of `H` hypotheses has total loss at most `k` and risk above `eps`.",
    claims=(Claim("P <= e*H*Bin(ceil(k), m, eps)"),),
    notation=TOTAL_LOSS,
    defaults={"H": 1},
    needs=Trait.FINITE,
    loss=Loss.BOUNDED,
    all_counts=True,
    extension=Extension("H*exp(-m*kl(r, eps))", is_time_uniform=True),
    remarks=(
        "This and chernoff_kl both bound the distribution function of the total loss, so the lesser of the "
        "two needs no union bound.",
    ),
    source=f"Bentkus 2004, {IN_THE_MANUAL}",
    references=(bibliography.MANUAL,),
)

binomial_normal = Guarantee(
    name="binomial_normal",
    summary="The probability that one of `H` classifiers has a generalization gap above `eps`.",
    claims=(Claim("P <= H*erfc(sqrt(2*m)*(eps - 1/m))", "eps*m >= 1"),),
    defaults={"H": 1},
    event=Event.GAP,
    is_symmetric=True,
    needs=Trait.FINITE,
    all_counts=True,
    extension=Extension(is_time_uniform=True),
    source=f"an inequality of Zubkov and Serov, {IN_THE_MANUAL}",
    references=(bibliography.MANUAL,),
)

binomial_gap = Guarantee(
    name="binomial_gap",
    summary="The probability that one of `H` classifiers has a generalization gap above `eps`. For one "
    "classifier it is exact, at the worst true error.",
    claims=(Claim("P <= H*BinomialGap(m, eps)", "m <= 500"),),
    defaults={"H": 1},
    event=Event.GAP,
    needs=Trait.FINITE,
    all_counts=True,
    eps_step="1/(2*m)",
    extension=Extension(fallback=binomial_normal),
    remarks=(
        "`BinomialGap(m, eps)` is the supremum over `p` of the probability that a binomial proportion "
        "differs from `p` by more than `eps`. The limit on `m` keeps its evaluation fast.",
    ),
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

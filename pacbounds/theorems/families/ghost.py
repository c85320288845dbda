"""The tightest bounds for a class that is known by its growth function."""

from pacbounds.solvers.tuning import (
    Tuning,
    estimate_moment_error,
    tune_ghost_size,
    tune_hypergeometric_ghost_size,
    tune_realizable_ghost_size,
)
from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.validation import NON_NEGATIVE

IN_THE_MANUAL = "proved in the manual's page on the tight bounds"
TOTAL_LOSS = {"k": ("the number of training mistakes, or the total of a loss in [0, 1]", NON_NEGATIVE)}

ghost_moment = Guarantee(
    name="ghost_moment",
    summary="The probability that some hypothesis has at most `k` mistakes and true error `eps` or more, "
    "for any `g` that is independent of the sample.",
    claims=(Claim("P <= tau(m + g)*binomial(k + g, g)/(binomial(m + g, g)*eps^g)"),),
    notation=TOTAL_LOSS,
    loss=Loss.BOUNDED,
    all_counts=True,
    tuning=Tuning(("g",), tune_ghost_size, estimate_moment_error),
    extension=Extension("tau(m + g)*binomial(r*m + g, g)/(binomial(m + g, g)*eps^g)", is_time_uniform=True),
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_binomial = Guarantee(
    name="ghost_binomial",
    summary="The probability that some consistent hypothesis has true error `eps` or more, for any `g` that "
    "is independent of the sample.",
    claims=(Claim("P <= tau(m + g)*(1 - eps)^m/Bin(g, m + g, eps)"),),
    tolerance="0",
    loss=Loss.BOUNDED,
    tuning=Tuning(("g",), tune_realizable_ghost_size, estimate_moment_error),
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_consistent = Guarantee(
    name="ghost_consistent",
    summary="The sample complexity of a class of VC dimension `d`, in the realizable case.",
    claims=(Claim("m >= 5/(4*eps)*(d*ln(5/eps) + ln(5/delta))", "d >= 1"),),
    tolerance="0",
    loss=Loss.BOUNDED,
    needs=Trait.VC,
    source="derived from ghost_moment in the manual's page on the proofs",
    references=(bibliography.MANUAL,),
)

regressor_growth = Theorem(
    name="regressor_growth",
    summary="The number of patterns `loss > u` of a Φ-net with `W` weights and a real output, and the "
    "pseudo-dimension of its losses.",
    claims=(Claim("tau(m) <= Phi(W, 2*m)"), Claim("d <= 5*W")),
    assumes=(
        "The basis functions are independent of the sample.",
        "The loss is a bounded nondecreasing function of the absolute residual, fixed in advance.",
    ),
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

TITLE = "The tightest bounds from a growth function"

hypergeometric = Guarantee(
    name="hypergeometric",
    summary="Hypergeometric tail inversion, as the probability that some hypothesis has at most `k` "
    "mistakes and true error above `eps`.",
    claims=(
        Claim("P <= 4*tau(m + g)*Hyp(k, m, floor(eps*g) + k + 1, m + g)", "eps*g >= 1, k < m, m <= 10^8"),
    ),
    all_counts=True,
    tuning=Tuning(("g",), tune_hypergeometric_ghost_size),
    extension=Extension(fallback=ghost_moment),
    by_name_only=True,
    remarks=("Its sums grow with `m`, so it is limited to `10^8` examples.",),
    source="Leboeuf, LeBlanc and Marchand 2021, Theorem 5",
    references=(bibliography.LEBOEUF_2021,),
)

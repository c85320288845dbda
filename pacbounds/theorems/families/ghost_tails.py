"""Exponential tails that follow from ghost_moment: the gap, the error and the excess risk."""

from pacbounds.solvers.tuning import Tuning, tune_excess_split, tune_gap_ghost_size
from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss
from pacbounds.theorems.families.ghost import IN_THE_MANUAL, TOTAL_LOSS
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.validation import PROBABILITY

TITLE = "Exponential tails from a ghost sample"

_TIME_UNIFORM_EXTENSION = Extension(is_time_uniform=True)
_GAP_SUMMARY = "The probability that some hypothesis has a generalization gap of `eps` or more."

ghost_gap = Guarantee(
    name="ghost_gap",
    summary=_GAP_SUMMARY,
    claims=(Claim("P <= 2*tau(m + g)*(1 + eps)^(-g)", "g <= 2*eps*m - 1"),),
    event=Event.GAP,
    is_symmetric=True,
    loss=Loss.BOUNDED,
    all_counts=True,
    tuning=Tuning(("g",), tune_gap_ghost_size),
    extension=_TIME_UNIFORM_EXTENSION,
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_hoeffding = Guarantee(
    name="ghost_hoeffding",
    summary=_GAP_SUMMARY,
    claims=(Claim("P <= 2*tau(floor(m*(1 + eps)/(1 - eps)))*exp(4*eps - 2*m*eps^2)", "eps < 1"),),
    event=Event.GAP,
    is_symmetric=True,
    loss=Loss.BOUNDED,
    all_counts=True,
    extension=_TIME_UNIFORM_EXTENSION,
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_hoeffding_simple = Guarantee(
    name="ghost_hoeffding_simple",
    summary=f"{_GAP_SUMMARY} It is ghost_hoeffding in a form that can be solved for `eps`.",
    claims=(Claim("P <= 2*tau(3*m)*exp(2 - 2*m*eps^2)", "eps <= 1/2"),),
    event=Event.GAP,
    is_symmetric=True,
    loss=Loss.BOUNDED,
    all_counts=True,
    extension=_TIME_UNIFORM_EXTENSION,
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_chernoff = Guarantee(
    name="ghost_chernoff",
    summary="The probability that some hypothesis has training error at most `r` and true error `eps` or "
    "more.",
    claims=(Claim("P <= sqrt(eps/r)*tau(floor(m*(1 - r)/(1 - eps)))*exp(-m*kl(r, eps))", "0 < r < eps < 1"),),
    defines={"r": "k/m"},
    notation=TOTAL_LOSS,
    loss=Loss.BOUNDED,
    extension=_TIME_UNIFORM_EXTENSION,
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_realizable = Guarantee(
    name="ghost_realizable",
    summary="The probability that some consistent hypothesis has true error `eps` or more.",
    claims=(Claim("P <= 2*tau(ceil(m/(1 - eps)))*(1 - eps)^m"),),
    tolerance="0",
    loss=Loss.BOUNDED,
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_excess = Guarantee(
    name="ghost_excess",
    summary="The probability that empirical risk minimization has an excess risk above `eps`.",
    claims=(
        Claim("P <= tau(floor(m*(1 + u)/(1 - u)))*exp(4*u - 2*m*u^2) + exp(-2*m*(eps - u)^2)", "u < eps"),
    ),
    notation={
        "eps": ("the excess risk", PROBABILITY),
        "u": ("the part of `eps` that uniform convergence covers", PROBABILITY),
    },
    event=Event.EXCESS,
    loss=Loss.BOUNDED,
    tuning=Tuning(("u",), tune_excess_split),
    extension=_TIME_UNIFORM_EXTENSION,
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

ghost_excess_split = Guarantee(
    name="ghost_excess_split",
    summary="The bound ghost_excess, with `u` set so that its two terms are equal. It needs no tuning.",
    claims=(
        Claim(
            "P <= 2*exp(-max(0, 2*m*eps^2 - 4*eps - ln(tau(floor(m*(1 + eps)/(1 - eps)))))^2/(8*m*eps^2))",
            "eps < 1",
        ),
    ),
    event=Event.EXCESS,
    loss=Loss.BOUNDED,
    extension=_TIME_UNIFORM_EXTENSION,
    source=IN_THE_MANUAL,
    references=(bibliography.MANUAL,),
)

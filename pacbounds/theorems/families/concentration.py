"""Concentration inequalities that use more than the range of the loss."""

from dataclasses import replace

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss, Trait
from pacbounds.theorems.families import MOHRI, SECONDARY_SOURCE, SHALEV_SHWARTZ
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.theorems.symbols import POSITIVE
from pacbounds.validation import NON_NEGATIVE

TITLE = "Concentration inequalities"

# The formula decreases with m. The event need not shrink: its statistic is not a total loss.
_DECREASING_EXTENSION = Extension(is_time_uniform=True)

bennett = Guarantee(
    name="bennett",
    summary="The probability that the risk of one fixed hypothesis exceeds its empirical risk by `eps`.",
    claims=(Claim("P <= exp(-m*((v + eps)*ln(1 + eps/v) - eps))"),),
    notation={"v": ("an upper bound on the true variance of the loss", POSITIVE)},
    event=Event.ONE_SIDED_GAP,
    needs=Trait.VARIANCE,
    loss=Loss.BOUNDED,
    all_counts=True,
    assumes=("`v` is fixed in advance. The sample variance is not a valid `v`.",),
    source=f"{SHALEV_SHWARTZ}, Lemma B.8",
    references=(bibliography.SHALEV_SHWARTZ_2014,),
)

bernstein = replace(
    bennett,
    name="bernstein",
    claims=(Claim("P <= exp(-m*eps^2/(2*v + 2*eps/3))"),),
    source=f"{SHALEV_SHWARTZ}, Lemma B.9",
)

empirical_bernstein = Guarantee(
    name="empirical_bernstein",
    summary="With probability `1 - delta`, the risk of one fixed hypothesis exceeds its empirical risk by at "
    "most this.",
    claims=(Claim("gap <= sqrt(2*V*ln(2/delta)/m) + 7*ln(2/delta)/(3*(m - 1))", "m >= 2"),),
    notation={"V": ("the sample variance of the loss, with the denominator `m - 1`", NON_NEGATIVE)},
    event=Event.ONE_SIDED_GAP,
    needs=Trait.SAMPLE_VARIANCE,
    loss=Loss.BOUNDED,
    all_counts=True,
    extension=_DECREASING_EXTENSION,
    assumes=("The sample variance of the loss, with the denominator `m - 1`, is at most `V`.",),
    source=f"Maurer and Pontil 2009, Theorem 4, {SECONDARY_SOURCE}",
    references=(bibliography.MAURER_PONTIL_2009,),
)

mcdiarmid = Guarantee(
    name="mcdiarmid",
    summary="The probability that the mean of a statistic exceeds its value by `eps`. The other side has the "
    "same bound.",
    claims=(Claim("P <= exp(-2*m*eps^2/b^2)"),),
    defines={"b": "m*c"},
    notation={
        "b": ("`m*c`, where replacing one example moves the statistic by at most `c`", POSITIVE),
        "c": ("the bound on the differences", POSITIVE),
    },
    event=Event.ONE_SIDED_GAP,
    needs=Trait.BOUNDED_DIFFERENCES,
    loss=Loss.BOUNDED,
    all_counts=True,
    extension=_DECREASING_EXTENSION,
    assumes=("The bound on the differences holds for every sample.",),
    remarks=("If it differs among the examples, `c` is its root mean square.",),
    source=f"{MOHRI}, Theorem D.3",
    references=(bibliography.MOHRI_2012,),
)

dkw = Guarantee(
    name="dkw",
    summary="The Dvoretzky-Kiefer-Wolfowitz inequality: the probability that the empirical distribution "
    "function of one fixed real score differs from the true one by more than `eps` somewhere.",
    claims=(Claim("P <= 2*exp(-2*m*eps^2)"),),
    event=Event.GAP,
    needs=Trait.DISTRIBUTION_FUNCTION,
    all_counts=True,
    source="Massart 1990",
    references=(bibliography.MASSART_1990,),
)

dkw_one_sided = Guarantee(
    name="dkw_one_sided",
    summary="The probability that the true distribution function of one fixed real score exceeds the "
    "empirical one by more than `eps` somewhere.",
    claims=(Claim("P <= exp(-2*m*eps^2)", "2*m*eps^2 >= ln(2)"),),
    event=Event.ONE_SIDED_GAP,
    needs=Trait.DISTRIBUTION_FUNCTION,
    all_counts=True,
    source="Massart 1990",
    references=(bibliography.MASSART_1990,),
)

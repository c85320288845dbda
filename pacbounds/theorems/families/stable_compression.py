"""Compression schemes that are stable or have a size limit, and convex scenario programs."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Learner, Trait
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.validation import POSITIVE_COUNT

TITLE = "Stable compression and scenario programs"

_RECONSTRUCTION_ASSUMPTION = (
    "The hypothesis is rebuilt from the unordered kept examples alone, with no side information."
)
_STABILITY_ASSUMPTION = (
    "The scheme is stable: deleting examples that it did not keep does not change its hypothesis."
)
_FIXED_LIMIT = "The limit `s` is fixed in advance."
_STABLE_EVENT = (
    "The probability that a stable scheme keeps {} examples, makes no training mistake, and has true error "
    "above `eps`."
)

limited_compression = Guarantee(
    name="limited_compression",
    summary="The probability that a hypothesis rebuilt from at most `s` kept examples has at most `k` "
    "mistakes on the others and true error above `eps`.",
    claims=(Claim("P <= Phi(s, m)*Bin(k, m - s, eps)", "s < m"),),
    needs=Trait.LIMITED_COMPRESSION,
    learner=Learner.COMPRESSION,
    all_counts=True,
    extension=Extension("Phi(s, m)*exp(-m*kl(r, eps))/(1 - eps)^s"),
    assumes=(_RECONSTRUCTION_ASSUMPTION, _FIXED_LIMIT),
    source="test_set, for each set of at most `s` examples",
    references=(bibliography.LANGFORD_2005,),
)

stable_compression = Guarantee(
    name="stable_compression",
    summary=_STABLE_EVENT.format("at most `s`"),
    claims=(Claim("P <= 4^s*exp(-eps*(m - 2*s)/2)", "m > 2*s"),),
    tolerance="0",
    needs=Trait.LIMITED_STABLE_COMPRESSION,
    learner=Learner.COMPRESSION,
    assumes=(_RECONSTRUCTION_ASSUMPTION, _STABILITY_ASSUMPTION, _FIXED_LIMIT),
    remarks=("The distribution need not be realizable.",),
    source="Bousquet, Hanneke, Moran and Zhivotovskiy, Theorem 15; Hanneke and Kontorovich, Theorem 9",
    references=(bibliography.BOUSQUET_2020, bibliography.HANNEKE_KONTOROVICH_2021),
)

stable_compression_observed = Guarantee(
    name="stable_compression_observed",
    summary=_STABLE_EVENT.format("`s`"),
    claims=(Claim("P <= (s + 1)*(s + 2)*4^s*exp(-eps*(m - 2*s)/2)", "m > 2*s"),),
    tolerance="0",
    needs=Trait.STABLE_COMPRESSION,
    learner=Learner.COMPRESSION,
    assumes=(_RECONSTRUCTION_ASSUMPTION, _STABILITY_ASSUMPTION),
    remarks=("`s` may depend on the data.",),
    source="Hanneke and Kontorovich, Theorem 10",
    references=(bibliography.HANNEKE_KONTOROVICH_2021,),
)

scenario = Guarantee(
    name="scenario",
    summary="The probability that the solution of a convex program with `m` sampled constraints violates a "
    "new one with probability above `eps`.",
    claims=(Claim("P <= Bin(d - 1, m, eps)"),),
    notation={"d": ("decision variables", POSITIVE_COUNT)},
    tolerance="0",
    needs=Trait.SCENARIO,
    learner=Learner.SCENARIO,
    assumes=(
        "The objective, the domain and each constraint are convex.",
        "For every sample, the program is feasible, with an interior point, and has a unique solution.",
        "An error is a violated constraint.",
    ),
    source="Campi and Garatti 2008, Theorem 1",
    references=(bibliography.CAMPI_GARATTI_2008,),
)

"""The textbook bounds on the generalization gap."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss, Trait
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim

_TEXTBOOK = "Abu-Mostafa, Magdon-Ismail and Lin, Learning From Data"

hoeffding = Guarantee(
    name="hoeffding",
    summary="The probability that one of `H` hypotheses has a generalization gap above `eps`.",
    claims=(Claim("P <= 2*H*exp(-2*m*eps^2)"),),
    event=Event.GAP,
    is_symmetric=True,
    needs=Trait.FINITE,
    loss=Loss.BOUNDED,
    all_counts=True,
    source="Hoeffding 1963",
    references=(bibliography.HOEFFDING_1963,),
)

devroye = Guarantee(
    name="devroye",
    summary="The probability that some hypothesis has a generalization gap above `eps`.",
    claims=(Claim("P <= 4*tau(m^2)*exp(4*eps + 4*eps^2 - 2*m*eps^2)"),),
    event=Event.GAP,
    all_counts=True,
    source=f"Devroye 1982, as in {_TEXTBOOK}",
    references=(bibliography.ABU_MOSTAFA_2012,),
)

parrondo = Guarantee(
    name="parrondo",
    summary="The probability that some hypothesis has a generalization gap above `eps`.",
    claims=(Claim("P <= 6*tau(2*m)*exp(2*eps - m*eps^2)"),),
    event=Event.GAP,
    all_counts=True,
    source=f"Parrondo and Van den Broeck 1993, as in {_TEXTBOOK}",
    references=(bibliography.ABU_MOSTAFA_2012,),
)

TITLE = "Uniform convergence"

rademacher_penalty = Guarantee(
    name="rademacher_penalty",
    summary="With probability `1 - delta`, no hypothesis has a larger generalization gap than this.",
    claims=(Claim("gap <= sqrt(2*ln(2*m*tau(m))/m) + sqrt(2/m*ln(1/delta)) + 1/m"),),
    event=Event.GAP,
    all_counts=True,
    source=_TEXTBOOK,
    references=(bibliography.ABU_MOSTAFA_2012,),
)

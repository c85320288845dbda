"""The tail bounds of the two source papers, and Blumer's."""

from pacbounds.solvers.tuning import Tuning, tune_ghost_size_and_fraction
from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event
from pacbounds.theorems.families import BAUM_HAUSSLER, HOLDEN, SHAWE_TAYLOR
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim

vc_uniform = Guarantee(
    name="vc_uniform",
    summary="The probability that some hypothesis has a generalization gap above `eps`.",
    claims=(Claim("P <= 4*tau(2*m)*exp(-eps^2*m/8)"),),
    event=Event.GAP,
    all_counts=True,
    source=f"Vapnik and Chervonenkis, as in {HOLDEN}, eq 3.12",
    references=(bibliography.HOLDEN_1993,),
)

baum_haussler_tail = Guarantee(
    name="baum_haussler_tail",
    summary="The probability that some hypothesis has training error at most `(1 - gamma)*eps` and true "
    "error above `eps`.",
    claims=(Claim("P <= 8*tau(2*m)*exp(-gamma^2*eps*m/4)"),),
    source=f"{BAUM_HAUSSLER}, 5.2",
    references=(bibliography.BAUM_HAUSSLER_1989, bibliography.HOLDEN_1993),
)

relative_deviation = Guarantee(
    name="relative_deviation",
    summary="The probability that some hypothesis has true error `R > eps` and training error at most `(1 - "
    "gamma)*R`.",
    claims=(Claim("P <= 4*tau(2*m)*exp(-gamma^2*eps*m/4)"),),
    source=f"{SHAWE_TAYLOR}, 3.3",
    references=(bibliography.SHAWE_TAYLOR_1991,),
)

consistent_tail = Guarantee(
    name="consistent_tail",
    summary="The probability that some consistent hypothesis has true error above `eps`.",
    claims=(
        Claim(
            "P <= eps*g*(1 - r)^2/(eps*g*(1 - r)^2 - 1)*tau(m + g)*exp(-r*eps*g*m/(m + g))",
            "g > m, 0 < r < 1 - 1/sqrt(eps*g)",
        ),
    ),
    tolerance="0",
    tuning=Tuning(("g", "r"), tune_ghost_size_and_fraction),
    source=f"{SHAWE_TAYLOR}, 3.1",
    references=(bibliography.SHAWE_TAYLOR_1991,),
)

TITLE = "Tail bounds of the source papers"

blumer_tail = Guarantee(
    name="blumer_tail",
    summary="The probability that some consistent hypothesis has true error above `eps`.",
    claims=(Claim("P <= 2*tau(2*m)*2^(-eps*m/2)", "m >= 8/eps"),),
    tolerance="0",
    source="Blumer, Ehrenfeucht, Haussler and Warmuth 1989, as quoted in secondary sources",
    references=(bibliography.BLUMER_1989,),
)

"""Covering numbers, and the pseudo-dimension."""

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss, Trait
from pacbounds.theorems.families import MOHRI, SECONDARY_SOURCE
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.theorems.symbols import AT_LEAST_ONE, POSITIVE
from pacbounds.validation import COUNT, POSITIVE_COUNT, RATE, Constraint

TITLE = "Covering numbers and the pseudo-dimension"

haussler_packing = Theorem(
    name="haussler_packing",
    summary="The number of binary vectors, from a class of VC dimension `d`, that differ pairwise on a "
    "fraction `u` or more of their entries.",
    claims=(Claim("N <= e*(d + 1)*(2*e/u)^d"),),
    notation={"u": ("the distance", Constraint("0 < x <= 1", "in (0, 1]"))},
    real_valued=True,
    remarks=(
        "A largest packing is a cover. The same holds in the mean absolute distance for values in [0, 1] and "
        "pseudo-dimension `d`.",
    ),
    source=f"Haussler 1995, {SECONDARY_SOURCE}",
    references=(bibliography.HAUSSLER_1995,),
)

ball_cover = Theorem(
    name="ball_cover",
    summary="The number of points that cover a ball of radius `B` within `u`, in any norm on `n` dimensions.",
    claims=(Claim("N <= (1 + 2*B/u)^n"),),
    notation={
        "B": ("the radius of the ball", POSITIVE),
        "u": ("the distance", POSITIVE),
        "n": ("dimensions", POSITIVE_COUNT),
    },
    real_valued=True,
    remarks=(
        "A maximal set of points that are more than `u` apart is a cover. The balls of radius `u/2` about "
        "them are disjoint, and lie in the ball of radius `B + u/2`.",
    ),
    source="a comparison of volumes",
    references=(bibliography.MANUAL,),
)

covering_union = Guarantee(
    name="covering_union",
    summary="The probability that some hypothesis has empirical risk at most `r` and risk above `eps`.",
    claims=(Claim("P <= N*exp(-m*kl(r + u, eps - u))", "r + 2*u <= eps"),),
    defines={"r": "k/m"},
    notation={"N": ("the size of the cover", AT_LEAST_ONE), "u": ("the radius of the cover", RATE)},
    needs=Trait.COVER,
    loss=Loss.BOUNDED,
    all_counts=True,
    assumes=("Each loss function is within `u` of one of `N` fixed ones, at every possible example.",),
    source="chernoff_kl, on each member of the cover",
    references=(bibliography.HOEFFDING_1963,),
)

pseudo_dimension = Guarantee(
    name="pseudo_dimension",
    summary="With probability `1 - delta`, no risk exceeds its empirical risk by more than this.",
    claims=(Claim("gap <= sqrt(2*d*ln(e*m/d)/m) + sqrt(ln(1/delta)/(2*m))", "m >= d >= 1"),),
    notation={"d": ("the pseudo-dimension of the losses, not of the predictors", COUNT)},
    event=Event.ONE_SIDED_GAP,
    needs=Trait.VC,
    loss=Loss.BOUNDED,
    all_counts=True,
    by_name_only=True,
    remarks=(
        "For the 0-1 loss, `d` is the VC dimension. A vector space of functions has its dimension as its "
        "pseudo-dimension.",
    ),
    source=f"{MOHRI}, Theorems 10.5 and 10.6",
    references=(bibliography.MOHRI_2012,),
)

"""Bounds on the 0-1 error of a real score, from its margin loss on the sample."""

from collections.abc import Mapping

from pacbounds.theorems import bibliography
from pacbounds.theorems.enums import Event, Loss, Trait
from pacbounds.theorems.families import MOHRI
from pacbounds.theorems.families.growth import LABEL_COUNT
from pacbounds.theorems.families.rademacher import COMPLEXITY_NOTATION, EXACT_SUPREMUM, SCALED_COMPLEXITY
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.theorems.symbols import POSITIVE
from pacbounds.validation import POSITIVE_COUNT, Constraint

TITLE = "Margin bounds"

_NOTATION = {
    "rho": ("the margin", POSITIVE),
    "J": ("fixed candidates among which the sample selects, by a union bound", POSITIVE_COUNT),
}
_FIXED_MARGIN = "The class of scores and the margin `rho` are one of `J` pairs that are fixed in advance."


def _create_margin_bound(
    name: str,
    claim: Claim,
    needs: Trait,
    location: str,
    *assumptions: str,
    notation: Mapping[str, tuple[str, Constraint]] = frozendict(),
) -> Guarantee:
    return Guarantee(
        name=name,
        summary="With probability `1 - delta`, no true error exceeds its margin loss by more than this. The "
        "margin loss is the fraction of the examples whose margin is at most `rho`, or their mean ramp loss.",
        claims=(claim,),
        defines=SCALED_COMPLEXITY if "A" in claim.symbols else {},
        notation={**COMPLEXITY_NOTATION, **_NOTATION, **notation},
        defaults={"J": 1},
        event=Event.ONE_SIDED_GAP,
        needs=needs,
        loss=Loss.BOUNDED,
        all_counts=True,
        assumes=(*assumptions, "The true error is that of the 0-1 loss, and a margin of 0 is an error."),
        source=f"{MOHRI}, {location}",
        references=(bibliography.MOHRI_2012,),
    )


margin = _create_margin_bound(
    "margin",
    Claim("gap <= (2*A/rho + sqrt(ln(J/delta)/2))/sqrt(m)"),
    Trait.MARGIN,
    "Theorem 4.4",
    _FIXED_MARGIN,
)

empirical_margin = _create_margin_bound(
    "empirical_margin",
    Claim("gap <= (2*A/rho + 3*sqrt(ln(2*J/delta)/2))/sqrt(m)"),
    Trait.EMPIRICAL_MARGIN,
    "Theorem 4.4",
    _FIXED_MARGIN,
    EXACT_SUPREMUM,
)

margin_uniform = _create_margin_bound(
    "margin_uniform",
    Claim("gap <= (4*A/rho + sqrt(ln(log2(2/rho))) + sqrt(ln(2*J/delta)/2))/sqrt(m)", "rho <= 1"),
    Trait.UNIFORM_MARGIN,
    "Theorem 4.5",
    "The margin `rho` may depend on the sample, but the class of scores is one of `J` that are fixed in "
    "advance.",
)

multiclass_margin = _create_margin_bound(
    "multiclass_margin",
    Claim("gap <= (2*L^2*A/rho + sqrt(ln(J/delta)/2))/sqrt(m)"),
    Trait.MULTICLASS_MARGIN,
    "Theorem 8.1",
    _FIXED_MARGIN,
    "The margin of an example is the score of its label, less the largest other score.",
    "`Rad` is that of the class of the scores of all labels.",
    notation={"L": LABEL_COUNT},
)

voting_margin = _create_margin_bound(
    "voting_margin",
    Claim("gap <= 2/rho*sqrt(2*d*ln(e*m/d)/m) + sqrt(ln(J/delta)/(2*m))", "m >= d >= 1"),
    Trait.VOTING_MARGIN,
    "Theorem 6.2 and Corollary 6.2",
    _FIXED_MARGIN,
    "The score is a convex combination of any number of voters, from a class of VC dimension `d`.",
)

"""ghost_gap at `g = floor(2*eps*m) - 1`, solved for m by two iterations of `x = a + ln(x)`."""

from pacbounds.theorems.families.ghost_sizes import GAP_TAIL
from pacbounds.verify import Lemma, chain, use
from proofs.ghost_sizes import EPS_RANGE, FLOOR_BOUND, ITERATED_FORM, RANGES, TailProof, derive_closed_form
from proofs.obligations import get_claim

GHOST_SIZE = "floor(2*eps*m) - 1"
# The size is at least (d + L)/b, and b is at most 2*eps*ln(2), which leaves room for d ghosts.
GHOST_COUNT = Lemma(
    "d + 1 <= floor(2*eps*m)", [*RANGES, f"d + {GAP_TAIL.log_ratio} <= {GAP_TAIL.rate}*m"], "d, m",
    hints=[
        use(Lemma(f"ln(2) <= {GAP_TAIL.log_ratio}", RANGES)),
        chain("(d + 1)*ln(2)", "<= d + ln(2)", f"<= {GAP_TAIL.rate}*m", "<= 2*eps*m*ln(2)"),
        use(FLOOR_BOUND, d="d + 1", x="2*eps*m"),
    ],
)  # fmt: skip
ROUNDING = Lemma("(2*eps*m - 2)*ln(1 + eps) <= (floor(2*eps*m) - 1)*ln(1 + eps)", [EPS_RANGE, "m >= 1"])
GAP = TailProof(
    get_claim("ghost_gap", g=GHOST_SIZE),
    GAP_TAIL,
    f"m + {GHOST_SIZE}",
    f"2*(1 + eps)^(-({GHOST_SIZE}))",
    hints=(use(GHOST_COUNT),),
    bound_hints=(use(ROUNDING),),
)

DERIVATION = derive_closed_form("ghost_gap_iterated", GAP, ITERATED_FORM, side_hints=[use(GHOST_COUNT)])

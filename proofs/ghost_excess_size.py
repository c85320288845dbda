"""ghost_excess at `u = 5*eps/6`, with half of delta for each of its two terms."""

from pacbounds.theorems.families.ghost_sizes import EXCESS_TAIL
from pacbounds.verify import Lemma, have, use
from proofs.ghost_sizes import EPS_RANGE, TANGENT_FORM, TailProof, derive_closed_form
from proofs.obligations import get_claim

BEST_HYPOTHESIS = Lemma(
    "exp(-m*eps^2/18) <= delta/2", [EPS_RANGE, "0 < delta < 1", "m >= 18*ln(2/delta)/eps^2"]
)
EXCESS = TailProof(
    get_claim("ghost_excess", u="5*eps/6"),
    EXCESS_TAIL,
    "floor(m*(1 + 5*eps/6)/(1 - 5*eps/6))",
    "exp(10*eps/3 - 25*m*eps^2/18)",
    delta="delta/2",
)

DERIVATION = derive_closed_form(
    "ghost_excess_size", EXCESS, TANGENT_FORM, have(f"m >= {EXCESS_TAIL.tangent_size}"), use(BEST_HYPOTHESIS)
)

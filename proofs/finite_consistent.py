"""Occam's bound for a consistent hypothesis is `H*(1 - eps)^m`, and `1 - eps <= exp(-eps)`."""

from pacbounds.verify import chain
from proofs.obligations import derive_sample_complexity, get_claim

DERIVATION = derive_sample_complexity(
    "finite_consistent",
    tail=get_claim("occam", k="0"),
    hints=chain("H*(1 - eps)^m", "<= H*exp(-eps*m)", "<= delta"),
)

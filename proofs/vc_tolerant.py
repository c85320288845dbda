"""Shawe-Taylor 3.3 and Holden 5.9, with `gamma^(4/3)`. After Sauer's bound, this is 2.6 at `N = 1`."""

from pacbounds.verify import chain, use
from proofs.equivalence_tolerant import MIN_SAMPLE_SIZE, TAIL
from proofs.obligations import derive_sample_complexity, get_claim
from proofs.sauer_exponential import SAUER

DERIVATION = derive_sample_complexity(
    "vc_tolerant",
    tail=get_claim("relative_deviation"),
    growth=get_claim("sauer"),
    hints=chain(
        "4*Phi(d, 2*m)*exp(-gamma^2*eps*m/4)",
        "<= 4*(2*e*m/d)^d*exp(-gamma^2*eps*m/4)", use(MIN_SAMPLE_SIZE, W="d", N=1), use(SAUER, m="2*m"),
        "<= delta", use(TAIL, W="d", N=1),
    ),
)  # fmt: skip

"""Holden table 5.2, second row. Eq 5.9 with `K = N` is stronger than the eq 5.8 that this needs."""

from pacbounds.verify import chain, use
from proofs.holden_phi_net_confident import EQ_5_9
from proofs.obligations import derive_sample_complexity, get_claim

DERIVATION = derive_sample_complexity(
    "baum_haussler_confident",
    tail=get_claim("baum_haussler_tail", gamma="1/2"),
    growth=get_claim("threshold_net_growth"),
    hints=chain(
        "8*(2*e*m*N/W)^W*exp(-eps*m/16)",
        "<= 8*(4*e*m*N/W)^W*exp(-eps*m/16)",
        "<= 8*exp(-eps*m/32)", use(EQ_5_9, K="N"),
    ),
)  # fmt: skip

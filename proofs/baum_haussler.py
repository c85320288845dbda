"""Holden table 5.2, first row. This is the tail of Holden 5.3 with `K = N`."""

from pacbounds.verify import use
from proofs.holden_phi_net import TAIL
from proofs.obligations import derive_sample_complexity, get_claim

DERIVATION = derive_sample_complexity(
    "baum_haussler",
    tail=get_claim("baum_haussler_tail", gamma="1/2"),
    growth=get_claim("threshold_net_growth"),
    hints=use(TAIL, K="N"),
)

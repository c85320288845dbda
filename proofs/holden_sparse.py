"""Holden 5.8. With eq 5.29 for the growth, this is the tail of 5.3 with `l` weights and `K = W`."""

from pacbounds.verify import use
from proofs.holden_phi_net import TAIL
from proofs.obligations import derive_sample_complexity, get_claim

DERIVATION = derive_sample_complexity(
    "holden_sparse",
    tail=get_claim("baum_haussler_tail", gamma="1/2"),
    growth=get_claim("sparse_growth", "elementary"),
    hints=use(TAIL, W="l", K="W"),
)

"""The end of Holden 5.4. There are at most `possible_edges^W` graphs, so `K = N*possible_edges`."""

from pacbounds.verify import Lemma, chain, use
from proofs.holden_phi_net import TAIL
from proofs.obligations import derive_sample_complexity, get_claim
from proofs.sauer_polynomial import POWER

GRAPH_COUNT = Lemma("Phi(W - N, n) <= n^W", ["n >= 2", "N >= 1", "W >= N + 1"], "W, N, n", hints=chain(
    "Phi(W - N, n)",
    "<= n^(W - N) + 1", use(POWER, d="W - N"),
    "<= 2*n^(W - N)",
    "<= n^W",
))  # fmt: skip

DERIVATION = derive_sample_complexity(
    "baum_haussler_sparse",
    tail=get_claim("baum_haussler_tail", gamma="1/2"),
    choices="Phi(W - N, possible_edges)",
    growth=get_claim("threshold_net_growth"),
    hints=chain(
        "8*Phi(W - N, possible_edges)*(2*e*m*N/W)^W*exp(-eps*m/16)",
        "<= 8*(2*e*m*N*possible_edges/W)^W*exp(-eps*m/16)", use(GRAPH_COUNT, n="possible_edges"),
        "<= 8*exp(-1.5*W)", use(TAIL, K="N*possible_edges"),
    ),
)  # fmt: skip

"""Holden 4.19, Baum and Haussler's count. It is Shawe-Taylor 4.1 and 4.2 with no weights tied."""

from proofs.obligations import Derivation, compare_bounds, get_claim

GROWTH, DIMENSION = (get_claim("threshold_net_growth", position) for position in range(2))
TIED_GROWTH, TIED_DIMENSION = (get_claim("equivalence_growth", position) for position in range(2))

DERIVATION = Derivation(
    (GROWTH, DIMENSION),
    premises=(TIED_GROWTH, TIED_DIMENSION),
    obligations={
        "growth": compare_bounds(GROWTH, TIED_GROWTH),
        "dimension": compare_bounds(DIMENSION, TIED_DIMENSION),
    },
    argument="A feedforward network is an equivalence network with each node and weight in its own class.",
)

"""Holden 5.3, first part. Sauer's bound gives eq 5.4, which decreases in `m`; then use eq 5.5 and 5.6."""

from pacbounds.verify import Lemma, chain, have, monotone, use
from proofs.obligations import derive_sample_complexity, get_claim
from proofs.sauer_exponential import SAUER

# Eq 5.5 and 5.6 for each weight, with u = eps*m/W and x = 32*K/eps. K is 1 for a Φ-net.
PER_WEIGHT = Lemma(
    "ln(e*u*x/16) - u/16 <= -1.5", ["x >= 128", "u >= 32*ln(x)"], hints=monotone("u", "32*ln(x)")
)
CONDITIONS = ["W >= 1", "eps > 0", "m >= 1", "K >= 4*eps", "m >= 32*W/eps*ln(32*K/eps)"]
TAIL = Lemma(
    "(2*e*m*K/W)^W*exp(-eps*m/16) <= exp(-1.5*W)",
    CONDITIONS,
    hints=have("W*ln(2*e*m*K/W) - eps*m/16 <= -1.5*W", by=use(PER_WEIGHT, u="eps*m/W", x="32*K/eps")),
)

DERIVATION = derive_sample_complexity(
    "holden_phi_net",
    tail=get_claim("baum_haussler_tail", gamma="1/2"),
    growth=get_claim("phi_net_capacity", "without a bias"),
    hints=chain(
        "8*Phi(W, 2*m)*exp(-eps*m/16)",
        "<= 8*(2*e*m/W)^W*exp(-eps*m/16)", use(SAUER, d="W", m="2*m"),
        "<= 8*exp(-1.5*W)", use(TAIL, K=1),
    ),
)  # fmt: skip

"""Holden 5.3, second part. The thesis takes eq 5.9 from eq 5.8, which does not apply; here it is proved."""

from pacbounds.verify import Lemma, chain, have, monotone, use
from proofs.obligations import derive_sample_complexity, get_claim
from proofs.sauer_exponential import SAUER

# For each weight, with u = eps*m/W and x = 64*K/eps. It reduces to 4*e*ln(x) <= x.
PER_WEIGHT = Lemma("ln(e*u*x/16) <= u/32", ["x >= 256", "u >= 64*ln(x)"], hints=monotone("u", "64*ln(x)"))
EQ_5_9 = Lemma(
    "(4*e*m*K/W)^W <= exp(eps*m/32)",
    ["W >= 1", "eps > 0", "m >= 1", "K >= 4*eps", "m >= 64*W/eps*ln(64*K/eps)"],
    hints=have("W*ln(4*e*m*K/W) <= eps*m/32", by=use(PER_WEIGHT, u="eps*m/W", x="64*K/eps")),
)

DERIVATION = derive_sample_complexity(
    "holden_phi_net_confident",
    tail=get_claim("baum_haussler_tail", gamma="1/2"),
    growth=get_claim("phi_net_capacity", "without a bias"),
    hints=chain(
        "8*Phi(W, 2*m)*exp(-eps*m/16)",
        "<= 8*(2*e*m/W)^W*exp(-eps*m/16)", use(SAUER, d="W", m="2*m"),
        "<= 8*(4*e*m/W)^W*exp(-eps*m/16)",
        "<= 8*exp(-eps*m/32)", use(EQ_5_9, K=1),
    ),
)  # fmt: skip

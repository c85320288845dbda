"""Half of the exponent cancels the growth function, and the other half gives the factor `delta`."""

from pacbounds.verify import Lemma, chain, monotone, use
from proofs.obligations import derive_sample_complexity, get_claim
from proofs.sauer_exponential import SAUER

# With u = eps*m/d and x = 13/eps.
PER_DIMENSION = Lemma(
    "ln(2*e*u*x/13) <= u*ln(2)/4", ["x >= 13", "u >= 8*log2(x)"], hints=monotone("u", "8*log2(x)")
)
CONDITIONS = ["d >= 1", "m >= 1", "0 < eps < 1", "0 < delta < 1"]
TAIL = Lemma(
    "2*(2*e*m/d)^d*2^(-eps*m/2) <= delta",
    [*CONDITIONS, "m >= 4/eps*log2(2/delta)", "m >= 8*d/eps*log2(13/eps)"],
    hints=chain(
        "ln(2/delta) + d*ln(2*e*m/d)",
        "<= ln(2/delta) + eps*m*ln(2)/4", use(PER_DIMENSION, u="eps*m/d", x="13/eps"),
        "<= eps*m*ln(2)/2",
    ),
)  # fmt: skip
MAXIMUM_BOUNDS = use(
    Lemma("m >= a and m >= b", "m >= max(a, b)"), a="4/eps*log2(2/delta)", b="8*d/eps*log2(13/eps)"
)
MIN_SAMPLE_SIZE = Lemma("m >= 8*d/eps", [*CONDITIONS[:3], "m >= 8*d/eps*log2(13/eps)"])

DERIVATION = derive_sample_complexity(
    "blumer",
    tail=get_claim("blumer_tail"),
    growth=get_claim("sauer"),
    side_hints=[MAXIMUM_BOUNDS, use(MIN_SAMPLE_SIZE)],
    hints=[MAXIMUM_BOUNDS, use(MIN_SAMPLE_SIZE), chain(
        "2*Phi(d, 2*m)*2^(-eps*m/2)",
        "<= 2*(2*e*m/d)^d*2^(-eps*m/2)", use(SAUER, m="2*m"),
        "<= delta", use(TAIL),
    )],
)  # fmt: skip

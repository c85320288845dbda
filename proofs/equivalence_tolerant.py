"""Shawe-Taylor 2.6, with `gamma^(4/3)`. One tangent to the logarithm makes the tail linear in `m`."""

from pacbounds.verify import Lemma, chain, use
from proofs.lemmas import TANGENT
from proofs.obligations import derive_sample_complexity, get_claim

LOG_TERMS = "4*ln(4/delta) + 6*W*ln(4*N/(gamma^(4/3)*eps))"
CONDITIONS = ["W >= 1", "N >= 1", "m >= 1", "0 < eps < 1", "0 < delta < 1", "0 < gamma <= 1"]
CONDITIONS += [f"m >= ({LOG_TERMS})/(gamma^2*eps*(1 - sqrt(eps/N)))"]

SCALED_SIZE = Lemma(f"{LOG_TERMS} <= m*gamma^2*eps*(1 - sqrt(eps/N))", CONDITIONS)
MIN_SAMPLE_SIZE = Lemma("m >= W", CONDITIONS, hints=chain(
    "W", f"<= {LOG_TERMS}", "<= m*gamma^2*eps*(1 - sqrt(eps/N))", use(SCALED_SIZE), "<= m",
))  # fmt: skip
TAIL = Lemma("4*(2*e*m*N/W)^W*exp(-gamma^2*eps*m/4) <= delta", CONDITIONS, hints=chain(
    "ln(4/delta) + W*ln(2*e*m*N/W)",
    f"<= ({LOG_TERMS})/4 + m*gamma^2*eps*sqrt(eps/N)/4",
    use(TANGENT, x="m", a="gamma^2*eps*sqrt(eps/N)/(4*W)"),
    "<= gamma^2*eps*m/4", use(SCALED_SIZE),
))  # fmt: skip

DERIVATION = derive_sample_complexity(
    "equivalence_tolerant",
    tail=get_claim("relative_deviation"),
    growth=get_claim("equivalence_growth"),
    side_hints=use(MIN_SAMPLE_SIZE),
    hints=use(TAIL),
)

"""Holden eq 3.10, corrected. Each term of Sauer's sum after the second adds at most `m^i/2`."""

from pacbounds.verify import Lemma, chain, induction, split, use
from proofs.lemmas import BINOMIAL_BOUND
from proofs.obligations import Derivation, compare_bounds, get_claim

POWER = Lemma("Phi(d, n) <= n^d + 1", ["n >= 2", "d >= 1"], "n, d", hints=[induction("d"), chain(
    "Phi(d + 1, n)",
    "== Phi(d, n) + binomial(n, d + 1)",
    "<= n^d + 1 + binomial(n, d + 1)",
    "<= n^d + 1 + n^(d + 1)/factorial(d + 1)", use(BINOMIAL_BOUND, d="d + 1"),
    "<= n^d + 1 + n^(d + 1)/2",
    "<= n^(d + 1) + 1",
)])  # fmt: skip
ONE_POINT = Lemma("Phi(d, 1) <= 2", "d >= 1", "d", hints=induction("d"))

CLAIM, PREMISE = get_claim("sauer_polynomial"), get_claim("sauer")
CASES = split("d >= 1", then=split("m >= 2", then=use(POWER, n="m"), otherwise=use(ONE_POINT)))

DERIVATION = Derivation(
    (CLAIM,), premises=(PREMISE,), obligations={"bound": compare_bounds(CLAIM, PREMISE, CASES)}
)

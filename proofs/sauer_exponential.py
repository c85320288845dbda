"""Holden eq 3.9. Weight the terms of Sauer's sum by `t^i`, complete the expansion, and take `t = d/m`."""

from pacbounds.verify import Lemma, chain, induction, use
from proofs.obligations import Derivation, get_claim, make_obligation


def format_weighted_sum(n: str) -> str:
    return f"Sum(binomial({n}, i)*t^i, (i, 0, d))"


CONDITIONS = ["n >= 0", "d >= 0", "t > 0"]
LAST_TERM = "binomial(n, d)*t^(d + 1)"

PASCAL_RECURRENCE = Lemma(
    f"{format_weighted_sum('n + 1')} <= (1 + t)*{format_weighted_sum('n')} - {LAST_TERM}",
    CONDITIONS,
    "n, d",
    hints=induction("d"),
)
EXPANSION_BOUND = Lemma(
    f"{format_weighted_sum('n')} <= (1 + t)^n",
    CONDITIONS,
    "n, d",
    hints=[
        induction("n"),
        chain(
            format_weighted_sum("n + 1"),
            f"<= (1 + t)*{format_weighted_sum('n')} - {LAST_TERM}",
            use(PASCAL_RECURRENCE),
            f"<= (1 + t)*{format_weighted_sum('n')}",
            "<= (1 + t)^(n + 1)",
        ),
    ],
)
WEIGHTED_SUM_BOUND = Lemma(
    f"t^d*Phi(d, n) <= {format_weighted_sum('n')}", [*CONDITIONS, "t <= 1"], "n, d", hints=induction("d")
)
CHERNOFF = Lemma(
    "Phi(d, n) <= (1 + t)^n/t^d",
    [*CONDITIONS, "t <= 1"],
    "n, d",
    hints=chain(
        "Phi(d, n)",
        f"<= {format_weighted_sum('n')}/t^d",
        use(WEIGHTED_SUM_BOUND),
        "<= (1 + t)^n/t^d",
        use(EXPANSION_BOUND),
    ),
)

CLAIM = get_claim("sauer_exponential")
SAUER = make_obligation(
    CLAIM,
    CLAIM.claim.statement,
    hints=chain(
        "Phi(d, m)",
        "<= (1 + d/m)^m/(d/m)^d",
        use(CHERNOFF, n="m", t="d/m"),
        "< (e*m/d)^d",
    ),
)

DERIVATION = Derivation((CLAIM,), premises=(), obligations={"bound": SAUER})

"""Inequalities that several proofs share. Each is proved inside the certificates that use it."""

from pacbounds.verify import Lemma, chain, induction, use

TANGENT = Lemma("ln(x) <= a*x - ln(a) - 1", ["a > 0", "x > 0"])

_COUNT_CONDITIONS = ["n >= 1", "d >= 0"]
BINOMIAL_BOUND = Lemma("binomial(n, d) <= n^d/factorial(d)", _COUNT_CONDITIONS, "n, d", hints=induction("d"))
_BERNOULLI_INEQUALITY = Lemma("(a + d + 1)*a^d <= (a + 1)^(d + 1)", ["a >= 1", "d >= 0"])
_NEXT_POWER = Lemma(
    "(n + d)^d*(d + 1) + n^(d + 1) <= (n + d + 1)^(d + 1)",
    _COUNT_CONDITIONS,
    "n, d",
    hints=chain(
        "(n + d)^d*(d + 1) + n^(d + 1)",
        "<= (n + d)^d*(d + 1) + (n + d)^(d + 1)",
        use(Lemma("n^(d + 1) <= (n + d)^(d + 1)", _COUNT_CONDITIONS, "n, d")),
        "<= (n + d + 1)^(d + 1)",
        use(_BERNOULLI_INEQUALITY, a="n + d"),
    ),
)
PHI_FACTORIAL = Lemma(
    "Phi(d, n) <= (n + d)^d/factorial(d)",
    _COUNT_CONDITIONS,
    "n, d",
    hints=[
        induction("d"),
        chain(
            "Phi(d + 1, n)",
            "== Phi(d, n) + binomial(n, d + 1)",
            "<= (n + d)^d/factorial(d) + binomial(n, d + 1)",
            "<= (n + d)^d/factorial(d) + n^(d + 1)/factorial(d + 1)",
            use(BINOMIAL_BOUND, d="d + 1"),
            "<= (n + d + 1)^(d + 1)/factorial(d + 1)",
            use(_NEXT_POWER),
        ),
    ],
)

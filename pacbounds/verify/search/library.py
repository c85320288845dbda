"""Standard lemmas that the search may use. Each is proved in every certificate that uses it."""

from pacbounds.verify.hints import Lemma, chain, induction, monotone, split, use

LOG_TANGENT = Lemma("ln(x) <= x - 1", "x > 0")
EXP_TANGENT = Lemma("exp(x) >= 1 + x")

FACTORIAL_LOWER_BOUNDS = [
    Lemma("ln(factorial(n)) >= n*ln(n) - n + 1", "n >= 1", "n"),
    Lemma("ln(factorial(n)) > (n + 1/2)*ln(n) - n + ln(2*pi)/2", "n >= 1", "n"),
]
FACTORIAL_UPPER_BOUNDS = [
    Lemma("ln(factorial(n)) <= (n + 1/2)*ln(n) - n + 1", "n >= 1", "n"),
    Lemma("ln(factorial(n)) < (n + 1/2)*ln(n) - n + ln(2*pi)/2 + 1/(12*n)", "n >= 1", "n"),
]

_LOG_BINOMIAL = "ln(factorial(a + b)/(factorial(a)*factorial(b)))"
_ENTROPY = "(a + b)*ln(a + b) - a*ln(a) - b*ln(b)"
BINOMIAL_ENTROPY_BOUND = Lemma(f"{_LOG_BINOMIAL} < {_ENTROPY}", ["a >= 1", "b >= 1"], "a, b")


def _format_partial_sum(m: str) -> str:
    return f"Sum(binomial({m}, i)*x^i, (i, 0, d))"


_CONDITIONS = ["m >= 0", "d >= 0", "x > 0"]
_PASCAL_RECURRENCE = Lemma(
    f"{_format_partial_sum('m + 1')} == (1 + x)*{_format_partial_sum('m')} - binomial(m, d)*x^(d + 1)",
    _CONDITIONS,
    "m, d",
    hints=induction("d"),
)
_PARTIAL_SUM_BOUND = Lemma(
    f"{_format_partial_sum('m')} <= (1 + x)^m",
    _CONDITIONS,
    "m, d",
    hints=[induction("m"), use(_PASCAL_RECURRENCE)],
)
BINOMIAL_THEOREM = Lemma(
    f"{_format_partial_sum('m')} >= (1 + x)^m",
    [*_CONDITIONS, "d >= m"],
    "m, d",
    hints=[induction("m", 0), use(_PASCAL_RECURRENCE)],
)
_TILTED_SUM_BOUND = Lemma(
    f"y^d*{_format_partial_sum('m')} <= x^d*Sum(binomial(m, i)*y^i, (i, 0, d))",
    [*_CONDITIONS, "0 < y <= x"],
    "m, d",
    hints=induction("d"),
)
CHERNOFF = Lemma(
    f"{_format_partial_sum('m')} <= (1 + y)^m*x^d/y^d",
    [*_CONDITIONS, "0 < y <= x"],
    "m, d",
    hints=[use(_TILTED_SUM_BOUND), use(_PARTIAL_SUM_BOUND, x="y")],
)

_BINOMIAL_BOUND = Lemma("binomial(m, d) <= m^d/factorial(d)", ["m >= 1", "d >= 0"], "m, d")
_SAUER_POWER = Lemma("Phi(d, m) <= m^d + 1", ["m >= 2", "d >= 1"], "m, d", hints=[induction("d"), chain(
    "Phi(d + 1, m)",
    "<= m^d + 1 + binomial(m, d + 1)",
    "<= m^d + 1 + m^(d + 1)/factorial(d + 1)", use(_BINOMIAL_BOUND, d="d + 1"),
    "<= m^d + 1 + m^(d + 1)/2",
    "<= m^(d + 1) + 1",
)])  # fmt: skip
_SAUER_RATIO = Lemma("Phi(d, m) <= 2*m^d/factorial(d)", "1 <= d < m", "m, d", hints=[induction("d", 1), chain(
    "Phi(d + 1, m)",
    "<= 2*m^d/factorial(d) + binomial(m, d)*(m - d)/(d + 1)",
    "<= 2*m^d/factorial(d) + m^d/factorial(d)*(m - d)/(d + 1)", use(_BINOMIAL_BOUND),
    "<= 2*m^(d + 1)/factorial(d + 1)",
)])  # fmt: skip
_ALL_SUBSETS = use(_PARTIAL_SUM_BOUND, x=1)
# For d much smaller than m, these are tighter than Chernoff's bound.
SAUER_UPPER_BOUNDS = [
    Lemma("Phi(d, m) <= m^d + 1", ["m >= 1", "d >= 0"], "m, d", hints=split(
        "d >= 1", then=split("m >= 2", then=use(_SAUER_POWER), otherwise=_ALL_SUBSETS)
    )),
    Lemma("Phi(d, m) <= 2*m^d/factorial(d)", "1 <= d <= m", "m, d", hints=split(
        "d < m",
        then=use(_SAUER_RATIO),
        otherwise=chain("Phi(d, m)", "<= 2^m", _ALL_SUBSETS, "<= 2*m^d/factorial(d)"),
    )),
]  # fmt: skip

_KL_DIVERGENCE = "p*ln(p/q) + (1 - p)*ln((1 - p)/(1 - q))"
KL_LOWER_BOUNDS = [
    Lemma(f"{_KL_DIVERGENCE} >= 2*(p - q)^2", ["0 < p < 1", "0 < q < 1"]),
    Lemma(f"{_KL_DIVERGENCE} >= (q - p)^2/(2*q)", "0 < p <= q < 1"),
    Lemma(f"{_KL_DIVERGENCE} >= (p - q)^2/(2*p)", "0 < q <= p < 1"),
]


def _bound_kl_by_series(order: int) -> Lemma:
    """Integrate twice the bound 1/(p*(1 - p)) >= 4 * (the sum of (2*p - 1)^(2*k) over k <= `order`)."""
    terms = (
        f"((2*p - 1)^{n} - (2*q - 1)^{n} - {2 * n}*(2*q - 1)^{n - 1}*(p - q))/{n * (n - 1)}"
        for n in range(2, 2 * order + 3, 2)
    )
    return Lemma(f"{_KL_DIVERGENCE} >= {' + '.join(terms)}", ["0 < p < 1", "0 < q < 1"])


# These give Pinsker's inequality to higher orders.
KL_SERIES_BOUNDS = [_bound_kl_by_series(order) for order in (1, 2, 3)]
PYTHAGOREAN_IDENTITY = Lemma("sin(x)^2 + cos(x)^2 == 1", hints=[split("x >= 0"), monotone("x", 0)])

HINTS_BY_STATEMENT = {
    lemma.statement: lemma.hints
    for lemma in (BINOMIAL_THEOREM, CHERNOFF, PYTHAGOREAN_IDENTITY, *SAUER_UPPER_BOUNDS)
}

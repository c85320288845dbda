"""A product of Sauer's sums is at most one such sum. This is Vandermonde's identity, summed."""

from pacbounds.verify import Lemma, chain, induction, split, use
from pacbounds.verify.hints import Hint

SIZES = ["x >= 0", "y >= 0"]


def count_equal(w: str, j: str) -> str:
    """Count the subsets of x + y items that have w members, at most j of them among the first x."""
    return f"Sum(binomial(x, i)*binomial(y, {w} - i), (i, 0, {j}))"


def format_count_sum(w: str, j: str) -> str:
    """Count the subsets of x + y items that have at most w members, at most j of them among the first x."""
    return f"Sum(binomial(x, i)*Phi({w} - i, y), (i, 0, {j}))"


def format_recurrence(j: str) -> str:
    return f"(w + 1)*{count_equal('w + 1', j)} - (x + y - w)*{count_equal('w', j)}"


def format_boundary(j: str) -> str:
    return f"({j} + 1)*binomial(x, {j} + 1)*binomial(y, w - ({j}))"


def make_chain_hint(low: str, middle: str, high: str) -> Hint:
    """Return a hint that keeps both ends as they are written, so that sums up to j + 1 are not expanded."""
    return use(Lemma("a <= c", "a <= b <= c"), a=low, b=middle, c=high)


# The partial sums of the recurrence in w telescope.
TERM = "(w + 1)*binomial(x, j + 1)*binomial(y, w - j) - (x + y - w)*binomial(x, j + 1)*binomial(y, w - j - 1)"
ONE_TERM = Lemma(
    f"{TERM} <= {format_boundary('j')} - {format_boundary('j + 1')}",
    [*SIZES, "0 <= j < w"],
    "x, y, w, j",
)
TELESCOPING_BOUND = Lemma(
    f"{format_recurrence('j')} <= -{format_boundary('j')}",
    [*SIZES, "0 <= j <= w"],
    "x, y, w, j",
    hints=[
        induction("j", 0),
        use(ONE_TERM),
        make_chain_hint(
            f"{format_recurrence('j + 1')} + {format_boundary('j + 1')}",
            f"{format_recurrence('j')} + {format_boundary('j')}",
            "0",
        ),
    ],
)

ROW, NEXT_ROW = count_equal("w", "w"), count_equal("w + 1", "w + 1")
CONDITIONS = [*SIZES, "w >= 0"]
RATIO_BOUND = Lemma(
    f"{NEXT_ROW} <= (x + y - w)/(w + 1)*{ROW}",
    CONDITIONS,
    "x, y, w",
    hints=chain(
        NEXT_ROW,
        f"== {count_equal('w + 1', 'w')} + binomial(x, w + 1)",
        f"<= (x + y - w)/(w + 1)*{ROW}",
        use(TELESCOPING_BOUND, j="w"),
    ),
)
VANDERMONDE_BOUND = Lemma(
    f"{ROW} <= binomial(x + y, w)",
    CONDITIONS,
    "x, y, w",
    hints=[
        induction("w"),
        chain(
            NEXT_ROW,
            f"<= (x + y - w)/(w + 1)*{ROW}",
            use(RATIO_BOUND),
            "<= binomial(x + y, w + 1)",
            split(
                "w <= x + y",
                then=chain(
                    f"(x + y - w)/(w + 1)*{ROW}",
                    "<= (x + y - w)/(w + 1)*binomial(x + y, w)",
                    "<= binomial(x + y, w + 1)",
                ),
            ),
        ),
    ],
)


def format_excess(j: str) -> str:
    return f"{format_count_sum('w + 1', j)} - {format_count_sum('w', j)} - {count_equal('w + 1', j)}"


INCREMENT = Lemma(
    f"{format_excess('j')} <= 0",
    [*SIZES, "0 <= j <= w"],
    "x, y, w, j",
    hints=[
        induction("j", 0),
        make_chain_hint(format_excess("j + 1"), format_excess("j"), "0"),
    ],
)
CUMULATIVE_BOUND = Lemma(
    f"{format_count_sum('w', 'w')} <= Phi(w, x + y)",
    CONDITIONS,
    "x, y, w",
    hints=[
        induction("w"),
        chain(
            format_count_sum("w + 1", "w + 1"),
            f"== {format_count_sum('w + 1', 'w')} + binomial(x, w + 1)",
            f"<= {format_count_sum('w', 'w')} + {count_equal('w + 1', 'w')} + binomial(x, w + 1)",
            use(INCREMENT, j="w"),
            f"== {format_count_sum('w', 'w')} + {NEXT_ROW}",
            f"<= {format_count_sum('w', 'w')} + binomial(x + y, w + 1)",
            use(VANDERMONDE_BOUND, w="w + 1"),
            "<= Phi(w, x + y) + binomial(x + y, w + 1)",
            "== Phi(w + 1, x + y)",
        ),
    ],
)

PHI_MONOTONICITY = Lemma(
    "Phi(b, y) <= Phi(c, y)", ["y >= 0", "0 <= b <= c"], "b, c, y", hints=induction("c", "b")
)


def format_difference(j: str) -> str:
    return f"{format_count_sum('w', j)} - Phi({j}, x)*Phi(b, y)"


FIRST_TERMS = Lemma(
    f"{format_difference('j')} >= 0",
    [*SIZES, "b >= 0", "0 <= j <= w - b"],
    "x, y, w, j, b",
    hints=[
        use(PHI_MONOTONICITY, c="w"),
        induction("j", 0),
        use(PHI_MONOTONICITY, c="w - j - 1"),
        make_chain_hint("0", format_difference("j"), format_difference("j + 1")),
    ],
)
OTHER_TERMS = Lemma(
    f"{format_count_sum('w', 'j')} <= {format_count_sum('w', 'k')}",
    [*SIZES, "0 <= j <= k <= w"],
    "x, y, w, j, k",
    hints=[
        induction("k", "j"),
        make_chain_hint(*(format_count_sum("w", limit) for limit in ("j", "k", "k + 1"))),
    ],
)
COUNT_CONDITIONS = [*SIZES, "a >= 0", "b >= 0"]
PRODUCT = Lemma(
    "Phi(a, x)*Phi(b, y) <= Phi(a + b, x + y)",
    COUNT_CONDITIONS,
    "a, b, x, y",
    hints=chain(
        "Phi(a, x)*Phi(b, y)",
        f"<= {format_count_sum('a + b', 'a')}",
        use(FIRST_TERMS, j="a", w="a + b"),
        f"<= {format_count_sum('a + b', 'a + b')}",
        use(OTHER_TERMS, j="a", k="a + b", w="a + b"),
        "<= Phi(a + b, x + y)",
        use(CUMULATIVE_BOUND, w="a + b"),
    ),
)

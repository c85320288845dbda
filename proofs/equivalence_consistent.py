"""Shawe-Taylor 2.5, from 3.1 with `g = ceil(m*(eps*m/W - 1))` and `r = 1 - sqrt(2/(eps*g))`.

The paper's choice of `r` fails for small `W`. This one makes the first factor of 3.1 exactly 2, and the
exact sum for the growth saves a factor `e`. It holds for every `W`, and even with 1 in place of 1.3.
"""

from pacbounds.verify import Lemma, chain, induction, use
from proofs.lemmas import PHI_FACTORIAL, TANGENT
from proofs.obligations import derive_sample_complexity, get_claim

GHOST_SIZE, ERROR_FRACTION = "m*(eps*m/W - 1)", "1 - sqrt(2/(eps*g))"
LOG_TERMS = "ln(1/delta) + 2*W*ln(6*sqrt(N)/eps)"
RANGES = ["W >= 1", "N >= 1", "m >= 1", "0 < eps < 1", "0 < delta < 1"]
SIZE_CONDITION = f"{LOG_TERMS} <= m*eps*(1 - sqrt(eps))"

MIN_SAMPLE_SIZE = Lemma("eps*m >= 8*W", [*RANGES, SIZE_CONDITION], hints=chain(
    "8*W",
    "<= 2*W*ln(6/eps)/(1 - sqrt(eps))", use(Lemma("ln(6/eps) >= 4*(1 - sqrt(eps))", "0 < eps < 1")),
    f"<= ({LOG_TERMS})/(1 - sqrt(eps))",
    "<= eps*m",
))  # fmt: skip
GHOST_CONDITIONS = ["W >= 1", "m >= 1", "g >= 1", "0 < eps < 1", "eps*m >= 8*W", f"{GHOST_SIZE} <= g"]
MIN_GHOST_SIZE = Lemma("g > m", GHOST_CONDITIONS, hints=chain("g", f">= {GHOST_SIZE}", ">= 7*m"))
ADMISSIBILITY_LEMMA = Lemma("0 < 1 - sqrt(2/q) < 1 - 1/sqrt(q)", "q > 2")

# The exponent of 3.1.
DECAY_EXPONENT = f"({ERROR_FRACTION})*eps*g*m/(m + g)"
RATIO_BOUND = Lemma("eps*m^2/(m + g) <= W", GHOST_CONDITIONS)
ROOT_BOUND = Lemma("sqrt(2*eps*g)*m/(m + g) <= sqrt(2*W)", GHOST_CONDITIONS, hints=chain(
    "2*eps*g*m^2/(m + g)^2", "<= 2*eps*m^2/(m + g)", "<= 2*W", use(RATIO_BOUND),
))  # fmt: skip
EXPONENT_BOUND = Lemma(f"{DECAY_EXPONENT} >= eps*m - W - sqrt(2*W)", GHOST_CONDITIONS, hints=chain(
    DECAY_EXPONENT,
    "== eps*m - eps*m^2/(m + g) - sqrt(2*eps*g)*m/(m + g)",
    ">= eps*m - W - sqrt(2*eps*g)*m/(m + g)", use(RATIO_BOUND),
    ">= eps*m - W - sqrt(2*W)", use(ROOT_BOUND),
))  # fmt: skip

# The growth at m + g. Rounding g up, and the W in PHI_FACTORIAL, cost (W + 1)/64.
SQUARE = Lemma("eps*m^2 >= 64*W^2", ["W >= 1", "0 < eps < 1", "eps*m >= 8*W"])
POINT_COUNT = Lemma(
    "(m + g)*N + W <= N*eps*m^2/W*(1 + (W + 1)/(64*W))",
    ["W >= 1", "N >= 1", "m >= 1", "0 < eps < 1", "eps*m >= 8*W", f"g < {GHOST_SIZE} + 1"],
    hints=chain(
        "(m + g)*N + W",
        "<= N*(eps*m^2/W + 1) + W",
        "<= N*(eps*m^2/W + W + 1)",
        "<= N*eps*m^2/W*(1 + (W + 1)/(64*W))", use(SQUARE),
    ),
)  # fmt: skip
STIRLING_BOUND = Lemma("ln(factorial(W)) >= W*ln(W) - W + 1", "W >= 1", "W", hints=induction("W"))
LOG_MONOTONICITY = Lemma("W*ln(a) <= W*ln(b)", ["W >= 1", "0 < a <= b"])
GROWTH = "W*ln((m + g)*N + W) - ln(factorial(W))"
REMAINDER = "(W + 1)/64 - 1"
LOG_GROWTH = Lemma(
    f"{GROWTH} <= m*eps*sqrt(eps) + 2*W*ln(2*sqrt(N)/eps) - W + {REMAINDER}",
    ["W >= 1", "N >= 1", "m >= 1", "g >= 1", "0 < eps < 1", "eps*m >= 8*W", f"g < {GHOST_SIZE} + 1"], "W",
    hints=chain(
        GROWTH,
        "<= W*ln((m + g)*N + W) - W*ln(W) + W - 1", use(STIRLING_BOUND),
        "<= W*ln(N*eps*m^2/W^2) + W*ln(1 + (W + 1)/(64*W)) + W - 1",
        use(POINT_COUNT), use(LOG_MONOTONICITY, a="(m + g)*N + W", b="N*eps*m^2/W*(1 + (W + 1)/(64*W))"),
        f"<= W*ln(N*eps*m^2/W^2) + W + {REMAINDER}",
        f"<= m*eps*sqrt(eps) + 2*W*ln(2*sqrt(N)/eps) - W + {REMAINDER}",
        use(TANGENT, x="m", a="eps*sqrt(eps)/(2*W)"),
    ),
)  # fmt: skip
SLACK_BOUND = Lemma(f"ln(2) + sqrt(2*W) + {REMAINDER} <= 2*W*ln(3)", "W >= 1")

CONDITIONS = [*RANGES, "g >= 1", SIZE_CONDITION, f"{GHOST_SIZE} <= g < {GHOST_SIZE} + 1"]
ELEMENTARY_BOUND = f"2*((m + g)*N + W)^W/factorial(W)*exp(-{DECAY_EXPONENT})"
ELEMENTARY_TAIL = Lemma(f"{ELEMENTARY_BOUND} <= delta", CONDITIONS, "W", hints=[use(MIN_SAMPLE_SIZE), chain(
    f"ln(2) + {GROWTH} - {DECAY_EXPONENT}",
    f"<= ln(2) + {GROWTH} - eps*m + W + sqrt(2*W)", use(EXPONENT_BOUND),
    f"<= ln(2) + sqrt(2*W) + {REMAINDER} + 2*W*ln(2*sqrt(N)/eps) - m*eps*(1 - sqrt(eps))", use(LOG_GROWTH),
    "<= 2*W*ln(6*sqrt(N)/eps) - m*eps*(1 - sqrt(eps))", use(SLACK_BOUND),
    "<= ln(delta)",
)])  # fmt: skip
TAIL = Lemma(f"2*Phi(W, (m + g)*N)*exp(-{DECAY_EXPONENT}) <= delta", CONDITIONS, "W, N, m, g", hints=chain(
    f"2*Phi(W, (m + g)*N)*exp(-{DECAY_EXPONENT})",
    f"<= {ELEMENTARY_BOUND}", use(PHI_FACTORIAL, d="W", n="(m + g)*N"),
    "<= delta", use(ELEMENTARY_TAIL),
))  # fmt: skip
WITHOUT_FACTOR = Lemma(
    SIZE_CONDITION, [*RANGES, "c >= 1", "m >= (ln(c/delta) + 2*W*ln(6*sqrt(N)/eps))/(eps*(1 - sqrt(eps)))"],
    hints=chain(LOG_TERMS, "<= ln(c/delta) + 2*W*ln(6*sqrt(N)/eps)", "<= m*eps*(1 - sqrt(eps))"),
)  # fmt: skip

DERIVATION = derive_sample_complexity(
    "equivalence_consistent",
    tail=get_claim("consistent_tail", r=ERROR_FRACTION),
    ghosts=GHOST_SIZE,
    growth=get_claim("equivalence_growth", "exact sum"),
    ghost_hints=[use(WITHOUT_FACTOR, c="1.3"), use(MIN_SAMPLE_SIZE)],
    side_hints=[
        use(WITHOUT_FACTOR, c="1.3"),
        use(MIN_SAMPLE_SIZE),
        use(MIN_GHOST_SIZE),
        use(ADMISSIBILITY_LEMMA, q="eps*g"),
    ],
    hints=[use(WITHOUT_FACTOR, c="1.3"), use(TAIL)],
)

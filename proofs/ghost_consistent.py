"""ghost_moment in the realizable case, with `g = ceil(eps*m)`.

The tail is at most `(m + g + d)^d/d!` times `g!*m!/((m + g)!*eps^g)`. The second factor is about
`sqrt(g)*exp(-eps*m)`. A tangent to the logarithm bounds the first, and the root with it, at a cost of a fifth
of that exponent. The product `(m + 1)*...*(m + g)` exceeds `m^g` by enough to cancel the `g + d`.
"""

from pacbounds.verify import Lemma, chain, have, induction, use
from proofs.lemmas import PHI_FACTORIAL, TANGENT
from proofs.obligations import derive_sample_complexity, get_claim

STIRLING_UPPER = Lemma("ln(factorial(g)) <= (g + 1/2)*ln(g) - g + 1", "g >= 1", "g", hints=induction("g"))
STIRLING_LOWER = Lemma(
    "ln(factorial(d)) >= (d + 1/2)*ln(d) - d + 3/4 + 1/(4*d)", "d >= 1", "d", hints=induction("d")
)
RISING_FACTORIAL = Lemma(
    "ln(factorial(m + g)) >= ln(factorial(m)) + g*ln(m) + g^2/(3*m)",
    ["m >= 1", "0 <= g <= m"],
    "m, g",
    hints=induction("g", 0),
)
ROUNDING_LEMMA = Lemma("g*ln(g/x) - g <= 1/4 - x", ["x >= 4", "x <= g <= x + 1"])

RANGES = ["m >= 1", "g >= 1", "d >= 1", "0 < eps < 1"]
GHOST_RANGE = "eps*m <= g < eps*m + 1"
SIZE_CONDITIONS = ["eps*m >= 4", "eps*m >= 2*d"]

LOG_FACTOR = "ln(factorial(g)) + ln(factorial(m)) - ln(factorial(m + g)) - g*ln(eps)"
GHOST_FACTOR = Lemma(
    f"{LOG_FACTOR} <= ln(g)/2 + 5/4 - eps*m - eps*g/3",
    ["m >= 1", "1 <= g <= m", "0 < eps < 1", GHOST_RANGE, SIZE_CONDITIONS[0]],
    "m, g",
    hints=chain(
        LOG_FACTOR,
        "<= ln(factorial(g)) - g*ln(eps*m) - g^2/(3*m)",
        use(RISING_FACTORIAL),
        "<= ln(g)/2 + 1 + g*ln(g/(eps*m)) - g - g^2/(3*m)",
        use(STIRLING_UPPER),
        "<= ln(g)/2 + 5/4 - eps*m - g^2/(3*m)",
        use(ROUNDING_LEMMA, x="eps*m"),
        "<= ln(g)/2 + 5/4 - eps*m - eps*g/3",
    ),
)

GROWTH_FACTOR = Lemma(
    "(d + 1/2)*ln(z) - ln(factorial(d)) <= z - 3/4",
    ["z > 0", "d >= 1"],
    "d",
    hints=chain(
        "(d + 1/2)*ln(z) - ln(factorial(d))",
        "<= (d + 1/2)*ln(z/d) + d - 3/4 - 1/(4*d)",
        use(STIRLING_LOWER),
        "<= z + (d + 1/2)*ln(1 + 1/(2*d)) - 5/4 - 1/(4*d)",
        use(TANGENT, x="z", a="1/(d + 1/2)"),
        "<= z - 3/4",
    ),
)

SIZE_CONDITION = "m >= 5/(4*eps)*(d*ln(5/eps) + ln(5/delta))"
CONDITIONS = ["m >= 1", "d >= 1", "0 < eps < 1", "0 < delta < 1", SIZE_CONDITION]
MIN_SAMPLE_SIZE = Lemma(
    "eps*m >= 2*d + 2", CONDITIONS, hints=chain("2*d + 2", "<= 5/4*(d*ln(5/eps) + ln(5/delta))", "<= eps*m")
)
Z = "eps*(m + g + d)/5"
ROOT_BOUND = Lemma(
    f"ln(g)/2 <= ln({Z})/2 + ln(5/2)",
    [*RANGES, GHOST_RANGE, SIZE_CONDITIONS[0]],
    hints=chain(
        "g",
        "<= eps*m + 1",
        "<= 5/4*eps*m",
        f"<= 25/4*{Z}",
    ),
)
LINEAR = Lemma(f"{Z} <= eps*m/5 + eps*g/3", [*RANGES, "2*d <= g"])
LOG_TAIL = Lemma(
    f"d*ln(m + g + d) - ln(factorial(d)) + {LOG_FACTOR} <= d*ln(5/eps) + ln(5) - 4/5*eps*m",
    [*RANGES, "g <= m", GHOST_RANGE, "eps*m >= 2*d + 2"],
    "m, g, d",
    hints=chain(
        f"d*ln(m + g + d) - ln(factorial(d)) + {LOG_FACTOR}",
        "<= d*ln(m + g + d) - ln(factorial(d)) + ln(g)/2 + 5/4 - eps*m - eps*g/3",
        use(GHOST_FACTOR),
        f"<= d*ln(5/eps) + (d + 1/2)*ln({Z}) - ln(factorial(d)) + ln(5/2) + 5/4 - eps*m - eps*g/3",
        use(ROOT_BOUND),
        f"<= d*ln(5/eps) + {Z} + ln(5/2) + 1/2 - eps*m - eps*g/3",
        use(GROWTH_FACTOR, z=Z),
        "<= d*ln(5/eps) + ln(5/2) + 1/2 - 4/5*eps*m",
        use(LINEAR),
        "<= d*ln(5/eps) + ln(5) - 4/5*eps*m",
    ),
)
MAX_GHOST_SIZE = Lemma("g <= m", ["m >= 1", "0 < eps < 1", "g < eps*m + 1"], "m, g", hints=have("g < m + 1"))
TAIL = Lemma(
    "(m + g + d)^d/factorial(d)/(binomial(m + g, g)*eps^g) <= delta",
    [*CONDITIONS, "g >= 1", GHOST_RANGE],
    "m, g, d",
    hints=chain(
        f"d*ln(m + g + d) - ln(factorial(d)) + {LOG_FACTOR}",
        "<= d*ln(5/eps) + ln(5) - 4/5*eps*m",
        use(MIN_SAMPLE_SIZE),
        use(MAX_GHOST_SIZE),
        use(LOG_TAIL),
        "<= ln(delta)",
    ),
)

DERIVATION = derive_sample_complexity(
    "ghost_consistent",
    tail=get_claim("ghost_moment", k="0"),
    ghosts="eps*m",
    growth=get_claim("sauer"),
    hints=chain(
        "Phi(d, m + g)/(binomial(m + g, g)*eps^g)",
        "<= (m + g + d)^d/factorial(d)/(binomial(m + g, g)*eps^g)",
        use(PHI_FACTORIAL, n="m + g"),
        "<= delta",
        use(TAIL),
    ),
)

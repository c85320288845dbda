"""Shawe-Taylor 4.1 and 4.2, from the product over node classes.

The paper bounds each factor by `(e*m*c_i/n_i)^n_i`, which needs `m*c_i >= n_i` in every class. Here the
product is first gathered into one sum, so that `m*N >= W` is enough. The route from 4.1 to 4.2 needs
`N >= 2`; one node has a bound of its own.
"""

from pacbounds.verify import Lemma, chain, have, monotone, split, use
from proofs.obligations import Derivation, bound_vc_dimension, compare_bounds, get_claim, make_obligation
from proofs.sauer_exponential import CHERNOFF, SAUER
from proofs.vandermonde import PRODUCT

FACTOR_CLAIM = get_claim("equivalence_product", "any bias")
GROWTH, DIMENSION, EXACT = (get_claim("equivalence_growth", position) for position in range(3))

# With u = m/W and x = e*N.
PER_WEIGHT = Lemma("ln(u*x) < u*ln(2)", ["x >= 2*e", "u >= 2*log2(x)"], hints=monotone("u", "2*log2(x)"))
ABOVE_DIMENSION = ["W >= 1", "m >= 1", "m > 2*W*log2(e*N)"]
MANY_NODES = Lemma("(e*m*N/W)^W < 2^m", [*ABOVE_DIMENSION, "N >= 2"], hints=have(
    "W*ln(e*m*N/W) < m*ln(2)", by=use(PER_WEIGHT, u="m/W", x="e*N"),
))  # fmt: skip
MIN_SAMPLE_SIZE = Lemma("m*N >= W", [*ABOVE_DIMENSION, "N >= 1"], hints=have("m >= W"))
ONE_NODE = Lemma("Phi(W, m) < 2^m", ["W >= 1", "m > 2*W*log2(e)"], "W, m", hints=chain(
    "Phi(W, m)", "<= (3/2)^m*2^W", use(CHERNOFF, d="W", n="m", t="1/2"), "< 2^m",
))  # fmt: skip
NON_SHATTERING_HINT = split(
    "N >= 2",
    then=chain(
        "Phi(W, m*N)",
        "<= (e*m*N/W)^W",
        use(MIN_SAMPLE_SIZE),
        use(SAUER, d="W", m="m*N"),
        "< 2^m",
        use(MANY_NODES),
    ),
    otherwise=use(ONE_NODE),
)

DERIVATION = Derivation(
    (GROWTH, DIMENSION, EXACT),
    premises=(FACTOR_CLAIM,),
    obligations={
        "first_class": make_obligation(
            FACTOR_CLAIM, f"{FACTOR_CLAIM.bound} <= {EXACT.at(W='n_i', N='c_i').bound}"
        ),
        "next_class": make_obligation(
            EXACT,
            f"({EXACT.bound})*({FACTOR_CLAIM.bound}) <= {EXACT.at(W='W + n_i', N='N + c_i').bound}",
            symbols=FACTOR_CLAIM.claim.symbols,
            hints=use(PRODUCT, a="W", x="m*N", b="n_i", y="m*c_i"),
        ),
        "growth": compare_bounds(GROWTH, EXACT, use(SAUER, d="W", m="m*N")),
        "dimension": bound_vc_dimension(DIMENSION, EXACT, NON_SHATTERING_HINT),
    },
    argument="The exact sum follows by induction on the node classes, as `W` is the sum of the `n_i` "
    "and `N` of the `c_i`. A class shatters no `m` points where its growth function is below `2^m`.",
)

"""Shawe-Taylor 3.2. With Sauer's bound for the growth, this is 2.5 at `N = 1`."""

from pacbounds.verify import use
from proofs.equivalence_consistent import (
    ADMISSIBILITY_LEMMA,
    ERROR_FRACTION,
    GHOST_SIZE,
    MIN_GHOST_SIZE,
    MIN_SAMPLE_SIZE,
    TAIL,
    WITHOUT_FACTOR,
)
from proofs.obligations import derive_sample_complexity, get_claim

SIZE_HINT = use(WITHOUT_FACTOR, W="d", N=1, c="d/(d - 1)")

DERIVATION = derive_sample_complexity(
    "vc_consistent",
    tail=get_claim("consistent_tail", r=ERROR_FRACTION),
    ghosts=GHOST_SIZE.replace("W", "d"),
    growth=get_claim("sauer"),
    ghost_hints=[SIZE_HINT, use(MIN_SAMPLE_SIZE, W="d", N=1)],
    side_hints=[
        SIZE_HINT,
        use(MIN_SAMPLE_SIZE, W="d", N=1),
        use(MIN_GHOST_SIZE, W="d"),
        use(ADMISSIBILITY_LEMMA, q="eps*g"),
    ],
    hints=[SIZE_HINT, use(TAIL, W="d", N=1)],
)

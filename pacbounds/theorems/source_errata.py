"""Errors in the two source papers. The catalogue answers with the corrected forms only."""

from pacbounds.theorems.record import Erratum

TOLERANT_EXPONENT = Erratum(
    "Shawe-Taylor 2.6 and 3.3, and Holden 5.9",
    "`gamma^(2/3)`",
    "The derivation gives `gamma^(4/3)`. The printed size does not bring its own tail bound down to `delta`. "
    "No distribution that breaks it is known, so it is unproved, not false. "
    "Holden's example needs 180,272 examples, where the printed form gives 162,527.",
    "at `d = 100`, `eps = 0.01`, `delta = 0.05` and `gamma = 1/2`, the printed size is 1,728,741, "
    "where relative_deviation is 1.85e27.",
)
SAUER_POWER = Erratum(
    "Holden eq 3.10",
    "`tau(m) < m^d`",
    "That is false for `d <= 1`.",
    "thresholds have `d = 1` and `tau(m) = m + 1`.",
)
FITTED_BASIS = Erratum(
    "Holden 5.2.4",
    "that a basis fitted to the training data keeps Theorem 5.3",
    "That is false; chosen_centres is the sound form.",
    "with inputs uniform on 10,000 unit vectors, a constant target and three Gaussians at k-means centres, "
    "`W = 4` and `m = 2485`, some weights fit the sample and have true error over 0.75.",
)
FEW_EXAMPLES = Erratum(
    "Shawe-Taylor 4.1",
    "no condition on `m`",
    "It needs `m*N >= W`.",
    "`N = 1`, `m = 1` and `W = 2` give 1.85, and the count is 2.",
)
RECURRENT_TYING_ERRATUM = Erratum(
    "Shawe-Taylor 2.2",
    "only that tied weights feed nodes of one class",
    "The counting also needs an acyclic graph of node classes, which an unrolled recurrent net lacks.",
    "seven nodes of one class can write out the binary digits of a weight. "
    "With `m = 7`, `N = 7` and `W = 15` that gives `2^49` state sequences, against a bound of `2^47.3`.",
)
RANDOMISED_LEARNER = Erratum(
    "Holden 5.4",
    "a bound for any algorithm",
    "Its first term needs a deterministic one.",
    "on all four labellings of two points, with `eps = 1/8`, `delta = 0.01` and `m = 32`, "
    "guessing an unseen point by a coin fails with probability 0.007.",
)
REMOVABLE_WEIGHT = Erratum(
    "Holden eq 6.50",
    "that any one weight can be set to zero",
    "That needs its row of the null-space basis to be non-zero, or the weight to be zero already.",
    "4-bit parity, the starred entry of table 6.1.",
)
ROUNDED_RANKS = Erratum(
    "Holden table 6.2",
    "ranks 37, 37 and 39 in rows 8 to 10",
    "Those come from rounding in the normal equations. Exactly, they are 38, 40 and 40.",
    "`k` rational points on each circle give rank `min(2*k, 4*degree - 2)`.",
)

ERRATA = tuple(value for value in list(globals().values()) if isinstance(value, Erratum))

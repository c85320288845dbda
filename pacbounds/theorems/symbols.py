"""What each symbol of the catalogue stands for, and the values that it can take."""

from pacbounds.validation import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE_COUNT,
    PROBABILITY,
    RATE,
    UNCONSTRAINED,
    Constraint,
)

POSITIVE = Constraint("x > 0", "positive")
AT_LEAST_ONE = Constraint("x >= 1", "at least 1")

SYMBOLS: dict[str, tuple[str, Constraint]] = {
    "m": ("the sample size", POSITIVE_COUNT),
    "k": ("the number of training mistakes", COUNT),
    "eps": ("the true error (risk), or the generalization gap", PROBABILITY),
    "delta": ("the failure probability", PROBABILITY),
    "gamma": (
        "the relative margin: the training error is at most `(1 - gamma)*eps`",
        Constraint("0 < x <= 1", "in (0, 1]"),
    ),
    "r": ("the training error (empirical risk), or a free parameter", RATE),
    "g": ("the size of the ghost sample", POSITIVE_COUNT),
    "d": ("the VC dimension", COUNT),
    "H": ("hypotheses in the class", POSITIVE_COUNT),
    "W": ("weights, with the biases; tied weights count once", POSITIVE_COUNT),
    "N": ("computation nodes", POSITIVE_COUNT),
    "n": ("inputs", POSITIVE_COUNT),
    "l": ("non-zero weights, or features of a stump", POSITIVE_COUNT),
    "p": ("centres, or breakpoints of an activation", POSITIVE_COUNT),
    "s": ("the size of the compression set", COUNT),
    "j": ("intervals, or sides", POSITIVE_COUNT),
    "h": ("hidden nodes", POSITIVE_COUNT),
    "h1": ("nodes in the first hidden layer", POSITIVE_COUNT),
    "h2": ("nodes in the second hidden layer", POSITIVE_COUNT),
    "c": ("connections from the inputs", POSITIVE_COUNT),
    "degree": ("the degree of a polynomial", COUNT),
    "dimension": ("the dimension of a space of functions", COUNT),
    "edges": ("edges in use", POSITIVE_COUNT),
    "possible_edges": ("edges to choose from", POSITIVE_COUNT),
    "KL": ("the KL divergence of the posterior from the prior", NON_NEGATIVE),
    "n_i": ("weight classes of node class i", POSITIVE_COUNT),
    "c_i": ("nodes in node class i, or the degree reached in layer i", POSITIVE_COUNT),
    "k_i": ("units in layer i", POSITIVE_COUNT),
    "W_i": ("parameters that layer i depends on", POSITIVE_COUNT),
}


def get_constraint(symbol: str) -> Constraint:
    """Return the values that `symbol` may take in the catalogue."""
    return SYMBOLS[symbol][1] if symbol in SYMBOLS else UNCONSTRAINED

"""Trainers that find a separator if one exists, and otherwise minimize a surrogate loss (Holden 2.4.2)."""

import numpy as np
lazy from scipy.optimize import linprog

from networks.errors import NetworkError
from networks.phi.least_squares import TrainingResult, orthonormalize_columns
from networks.validation import Floats


def train_ho_kashyap(
    P: Floats, signs: Floats, bias: bool, *, rate: float = 1.8, epochs: int = 20_000
) -> TrainingResult:
    """Alternate least squares against target margins with increases of the margins that are exceeded.

    The procedure converges when the examples are separated, or when no target margin is exceeded, which shows
    that they are inseparable to working precision.
    """
    if not rate < 2:
        raise NetworkError(f"the Ho-Kashyap procedure needs a rate below 2, not {rate}")
    U, transform = orthonormalize_columns(P)
    U = np.asfortranarray(U * signs[:, None])
    margins = np.ones(len(P))
    best_weights, min_error_count = np.zeros(U.shape[1]), len(P) + 1
    for _ in range(epochs):
        weights = margins @ U
        outputs = U @ weights
        if (error_count := np.count_nonzero(outputs <= 1e-9)) <= min_error_count:
            best_weights, min_error_count = weights, int(error_count)
        excess = np.maximum(outputs - margins, 0)
        if not error_count or excess.max() < 1e-7:
            return TrainingResult(transform @ best_weights)
        margins += rate * excess
    return TrainingResult(transform @ best_weights, converged=False)


def minimize_hinge_loss(P: Floats, signs: Floats) -> Floats:
    """Minimize the total hinge loss Σ max(0, 1 − y·w·φ), which is zero for separable examples."""
    U, transform = orthonormalize_columns(P)
    if not U.size:
        return np.zeros(P.shape[1])
    scale = np.sqrt(len(P))
    # The dual has a row for each weight rather than for each example, and its multipliers are the weights.
    result = linprog(
        -np.ones(len(P)),
        A_eq=U.T * (scale * signs),
        b_eq=np.zeros(U.shape[1]),
        bounds=(0, 1),
        options={"presolve": False},
    )
    if not result.success:
        raise NetworkError(f"the linear program failed ({result.message}): try method='ho_kashyap'")
    return np.asarray(transform @ result.eqlin.marginals * -scale)

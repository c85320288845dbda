"""The trainers of Φ-nets, with fast paths for the small problems of trials."""

import numpy as np
lazy from scipy.linalg.lapack import dposv

from networks.phi.training import TRAINERS
from networks.trials.task import Bools
from networks.validation import Floats
lazy from networks.trials.kernels.margin import solve_max_margin

TRAINER_NAMES = ("least-squares", "max-margin", "lp", "perceptron")
# Above this, solving each active set's system from scratch is slower than the general trainer.
MAX_ACTIVE_SET_WEIGHTS = 40


def train_weights(learner: str, features: Floats, y: Bools, bias: bool) -> Floats:
    """Return the weights that `learner` fits. With `bias`, the first feature is the constant."""
    signs, size = 2.0 * y - 1, features.shape[1]
    if learner == "least-squares":
        # Only signs are used, so a well-conditioned fit needs none of the general trainer's refinement.
        gram = features.T @ features
        factor, weights, lapack_status = dposv(gram, signs @ features)
        if not lapack_status and (factor.diagonal() ** 2 > 1e-3 * gram.diagonal()).all():
            return np.asarray(weights)
    if learner == "max-margin" and bias and size <= MAX_ACTIVE_SET_WEIGHTS and y.any() and not y.all():
        active_set, weights = np.zeros(size + 2, np.intp), np.empty(size)
        active_set[:2] = y.argmax(), y.argmin()
        scratch = np.zeros(size + 2), np.empty((size + 3, size + 4)), np.empty(len(features))
        if solve_max_margin(np.ascontiguousarray(features.T), signs, active_set, *scratch, weights):
            return np.asarray(weights)
    trainer = TRAINERS["hard_margin" if learner == "max-margin" else learner.replace("-", "_")]
    return trainer(features, signs, bias).weights

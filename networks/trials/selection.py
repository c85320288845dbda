"""Exact selection of a hypothesis from tables of training losses and true errors."""

import numpy as np
from numpy.typing import NDArray

from networks.trials.task import Outcome, Task
from networks.validation import Floats

# For each learner that maximizes a generalization gap, the signs of risk - empirical risk that it tries.
GAP_SIGNS = frozendict({"largest-gap": (1, -1), "largest-one-sided-gap": (1,)})
ERM = "fewest-mistakes"


def select_outcome(
    task: Task, losses: NDArray[np.int64 | np.float64], disagreements: Floats, samples: int
) -> Outcome:
    """Return the outcome of the task's learner, in a class whose hypotheses take one column from each row.

    Both fields of the outcome are sums over the rows. "worst" has no more loss in any row than column 0.
    """
    if task.learner in GAP_SIGNS:
        noise = 0 if task.has_real_loss else task.noise
        gaps = noise / len(losses) + (1 - 2 * noise) * disagreements - losses / samples
        candidates = (sign * gaps for sign in GAP_SIGNS[task.learner])
        scores = max(candidates, key=lambda signed_gaps: signed_gaps.max(axis=1).sum())
    else:
        limits = losses.min(axis=1, keepdims=True) if task.learner == ERM else losses[:, :1]
        scores = np.where(losses <= limits, disagreements, -1)
    if len(scores) == 1:  # Scalar indexing is faster.
        return Outcome(losses.item(index := int(scores.argmax())), disagreements.item(index))
    selected_indices = np.arange(len(scores)), scores.argmax(axis=1)
    return Outcome(losses[selected_indices].sum().item(), float(disagreements[selected_indices].sum()))

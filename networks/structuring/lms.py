"""Holden's modified weight decay: LMS with the penalty Σ tanh(w²) (6.8.5)."""

from dataclasses import dataclass

import numpy as np

from networks.errors import NetworkError
from networks.structuring.heuristics import fit_shortest_prefix, fit_unpruned_support
from networks.structuring.problem import Fit, StructuringProblem
from networks.validation import Floats, to_exact_number, validate_float, validate_integer

MAX_STEPS = 100_000_000


@dataclass(frozen=True)
class TanhLMS:
    """Hyperparameters of ``method="tanh-lms"``, for features and targets scaled to unit mean square.

    Parameters
    ----------
    penalty
        The initial λ' of Holden's equation 6.68. It decreases linearly to zero.
    width
        The penalty on a weight w is width²·tanh((w/width)²). Holden uses width 1.
    steps
        Number of single-example updates.
    threshold
        Weights of smaller magnitude are removed.
    seed
        Seed for the initial weights and the order of the examples.

    Examples
    --------
    >>> from networks import TanhLMS, self_structure
    >>> self_structure([0, 1, 2], [0, 2, 4], method=TanhLMS(steps=500)).predict([3]).round(6)
    array([6.])
    """

    penalty: float = 0.02
    width: float = 1.0
    steps: int = 20_000
    threshold: float = 1e-3
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= to_exact_number(self.penalty, "penalty") < 1:
            raise NetworkError(f"penalty must be at least 0 and below 1, not {self.penalty}")
        validated_settings = {
            "penalty": float(to_exact_number(self.penalty)),
            "width": validate_float(self.width, "width"),
            "steps": validate_integer(self.steps, "steps", 1),
            "threshold": validate_float(self.threshold, "threshold"),
            "seed": validate_integer(self.seed, "seed"),
        }
        if validated_settings["steps"] > MAX_STEPS:
            raise NetworkError(f"steps must be at most {MAX_STEPS:,}")
        for name, value in validated_settings.items():
            object.__setattr__(self, name, value)

    def run_descent(self, features: Floats, y: Floats) -> Floats:
        """Iterate equation 6.68 from small random weights, with randomly sampled examples."""
        rng = np.random.default_rng(self.seed)
        rows = np.ascontiguousarray(features)
        weights: Floats = 0.1 * self.width * rng.standard_normal(len(rows.T))
        # 2α: the largest constant rate that is stable for every example.
        rate = 1 / max(np.einsum("ij,ij->i", rows, rows).max(), 1)
        for step in range(self.steps):
            i = rng.integers(len(rows))
            slope = 2 * weights * (1 - np.tanh((weights / self.width) ** 2) ** 2)
            decay = self.penalty * (1 - step / self.steps)
            weights += rate * (y[i] - rows[i] @ weights) * rows[i] - decay * slope
        return weights


def fit_tanh_lms(problem: StructuringProblem, settings: TanhLMS) -> Fit:
    """Refit the columns whose weights exceed the threshold, plus the next largest if necessary."""
    scale = np.sqrt(len(problem.target))
    magnitudes = np.abs(settings.run_descent(problem.columns * scale, problem.target * scale))
    ranking = [j for j in np.argsort(-magnitudes, kind="stable").tolist() if problem.columns[:, j].any()]
    retained_columns = problem.prepend_protected_columns(
        [j for j in ranking if magnitudes[j] >= settings.threshold]
    )
    for fit in (problem.solve(retained_columns), fit_shortest_prefix(problem, ranking)):
        if fit is not None:
            return fit
    return fit_unpruned_support(problem)

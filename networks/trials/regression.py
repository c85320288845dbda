"""Tasks whose loss is a real number in [0, 1]. Their risks are exact."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator
lazy from scipy.special import chdtr

from networks.trials.discrete import FiniteTask
from networks.trials.phi import MAX_WEIGHTS
from networks.trials.selection import ERM, GAP_SIGNS, select_outcome
from networks.trials.task import Outcome, Task
from networks.validation import Floats

ABSTENTION_RATE = 0.1
RESIDUAL_DEVIATION = 0.3
MAX_CELL_COUNT = 100_000
# Multiples of 1/8, so that every total loss is exact in floating point.
LABEL_OFFSETS = np.array([-1, 0, 1]) / 8
LABELS = np.concatenate([LABEL_OFFSETS, 1 + LABEL_OFFSETS])


@dataclass(frozen=True)
class BoundedFiniteTask(FiniteTask):
    """`FiniteTask`, in which each hypothesis independently abstains on 10% of the inputs, at a loss of 1/2.

    Examples
    --------
    >>> from networks import BoundedFiniteTask, run_trials
    >>> run_trials(BoundedFiniteTask(1), 10, trials=2).errors.tolist()
    [0.05, 0.05]
    """

    has_real_loss: ClassVar[bool] = True

    @property
    def min_risk(self) -> float:
        return self._add_abstentions(self.noise)

    def trial(self, samples: int, rng: Generator) -> Outcome:
        mistakes, disagreements = self._draw_mistakes(samples, rng)
        abstentions = rng.binomial([samples - mistakes, mistakes], ABSTENTION_RATE)
        losses = mistakes + (abstentions[0] - abstentions[1]) / 2
        risks = self._add_abstentions(self.noise + (1 - 2 * self.noise) * disagreements)
        return select_outcome(self, losses[None], risks[None], samples)

    @staticmethod
    def _add_abstentions[Error: (float, Floats)](error: Error) -> Error:
        return (1 - ABSTENTION_RATE) * error + ABSTENTION_RATE / 2


@dataclass(frozen=True)
class RegressogramTask(Task):
    """A real-valued Φ-net on the indicators of equally likely cells, with the absolute error clipped at 1.

    A label is 0, or 1 with probability `noise`, plus one of -1/8, 0 and 1/8. Both risks are piecewise
    linear in each weight, so a search of the breakpoints finds the supremum over all real weights.

    Parameters
    ----------
    cell_count : int
        The number of weights. The pseudo-dimension of the losses is at most twice this.
    learner : {"worst", "fewest-mistakes", "largest-gap", "largest-one-sided-gap"}
        "worst" has no more loss than the target in any cell. For the others, see `Task`.

    Examples
    --------
    >>> from networks import RegressogramTask, run_trials
    >>> task = RegressogramTask(2, learner="fewest-mistakes")
    >>> print(f"{run_trials(task, 10_000, trials=1).errors[0]:.4f} {task.min_risk:.4f}")
    0.0833 0.0833
    """

    cell_count: int
    learners: ClassVar[tuple[str, ...]] = ("worst", ERM, *GAP_SIGNS)
    has_real_loss: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("cell_count", MAX_CELL_COUNT)

    @property
    def min_risk(self) -> float:
        return float(self._risks.min())

    def count_cells(self, samples: int) -> int:
        return self.cell_count * len(self._risks)

    def trial(self, samples: int, rng: Generator) -> Outcome:
        masses = np.tile(self._label_probabilities / self.cell_count, self.cell_count)
        losses = rng.multinomial(samples, masses).reshape(self.cell_count, -1) @ self._loss_table
        risks = np.broadcast_to(self._risks / self.cell_count, losses.shape)
        return select_outcome(self, losses, risks, samples)

    @cached_property
    def _label_probabilities(self) -> Floats:
        return np.repeat(np.array([1 - self.noise, self.noise]) / len(LABEL_OFFSETS), len(LABEL_OFFSETS))

    @cached_property
    def _loss_table(self) -> Floats:
        """The loss on each label, of the weight 0 and then of each breakpoint."""
        weights = np.append(0, np.unique(LABELS[:, None] + [-1, 0, 1]))
        return np.asarray(np.abs(LABELS[:, None] - weights).clip(max=1))

    @cached_property
    def _risks(self) -> Floats:
        return np.asarray(self._label_probabilities @ self._loss_table)


@dataclass(frozen=True)
class LinearRegressionTask(Task):
    """Least squares on Gaussian inputs, with the squared error clipped at 1.

    A label is the first input, negated with probability `noise`, plus a Gaussian of standard deviation 0.3.

    Parameters
    ----------
    inputs : int
        The number of weights. There is no bias.

    Examples
    --------
    >>> from networks import LinearRegressionTask, run_trials
    >>> print(f"{run_trials(LinearRegressionTask(3), 1000, trials=5).errors.mean():.2f}")
    0.09
    """

    inputs: int
    learner: str = field(default="least-squares", kw_only=True)
    learners: ClassVar[tuple[str, ...]] = ("least-squares",)
    has_real_loss: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("inputs", MAX_WEIGHTS)

    @property
    def min_risk(self) -> float | None:
        return None if self.noise else self.compute_risk(np.ones(1))

    def count_cells(self, samples: int) -> int:
        return samples * self.inputs

    def trial(self, samples: int, rng: Generator) -> Outcome:
        X, signs = rng.standard_normal((samples, self.inputs)), 1 - 2 * self.draw_label_flips(samples, rng)
        y = signs * X[:, 0] + RESIDUAL_DEVIATION * rng.standard_normal(samples)
        weights = np.linalg.lstsq(X, y)[0]
        return Outcome(float(((X @ weights - y) ** 2).clip(max=1).sum()), self.compute_risk(weights))

    def compute_risk(self, weights: Floats) -> float:
        """Return the mean clipped loss of `weights`. Given the label's sign, the residual is Gaussian."""
        variances = (weights[0] - np.array([1, -1])) ** 2 + weights[1:] @ weights[1:] + RESIDUAL_DEVIATION**2
        risks = variances * chdtr(3, 1 / variances) + 1 - chdtr(1, 1 / variances)
        return float(risks @ [1 - self.noise, self.noise])

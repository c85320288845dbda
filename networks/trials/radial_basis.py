"""Trials of radial basis networks whose centres depend on the training inputs."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from networks.bases import Radial
from networks.bases.radial import Kernel
from networks.errors import NetworkError
from networks.trials.learners import train_weights
from networks.trials.phi import MAX_WEIGHTS
from networks.trials.task import HoldoutTask, Outcome, Task
from networks.validation import Floats, validate_option

PLACEMENTS = ("fixed", "on_examples", "k_means")


@dataclass(frozen=True)
class CentresTask(HoldoutTask):
    """A radial basis network on Gaussian inputs. The target is another, with independent random centres.

    Parameters
    ----------
    centres, inputs : int
        The number of centres, and the input dimension (default 2). All units have the width sqrt(inputs).
    placed : {"on_examples", "fixed", "k_means"}
        Whether the centres are training inputs, independent random inputs or k-means centres.
    kernel : str, default "gaussian"
        A kernel of `Radial`.
    learner : {"least-squares", "lp"}
        The trainer of the output weights.
    test_points : int, optional
        The size of the holdout set: by default 10 per example, and at least 10,000.

    Examples
    --------
    >>> from networks import CentresTask, run_trials
    >>> run_trials(CentresTask(4, placed="k_means", test_points=500), 50, trials=2).test_counts.tolist()
    [500, 500]
    """

    centres: int
    inputs: int = 2
    placed: str = "on_examples"
    kernel: Kernel = "gaussian"
    learner: str = field(default="least-squares", kw_only=True)
    learners: ClassVar[tuple[str, ...]] = ("least-squares", "lp")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("centres", MAX_WEIGHTS)
        self._validate_count("inputs", MAX_WEIGHTS)
        self._set_field("placed", validate_option(self.placed, "placed", PLACEMENTS))
        Radial(self.kernel, [[0.0]])  # Raises for an unknown kernel, before any trial.

    def count_cells(self, samples: int) -> int:
        return samples * max(self.centres, self.inputs)

    def validate_sample_count(self, samples: int) -> None:
        super().validate_sample_count(samples)
        if samples < self.centres:
            raise NetworkError(f"samples must be at least centres = {self.centres}, not {samples}")

    def trial(self, samples: int, rng: Generator) -> Outcome:
        def draw_inputs(count: int) -> Floats:
            return rng.standard_normal((count, self.inputs))

        width = self.inputs**0.5
        target_basis = Radial(self.kernel, draw_inputs(self.centres), width)
        target = rng.standard_normal(self.centres + 1)
        target[0] -= np.median(target_basis.features(draw_inputs(16)) @ target)
        X, fixed_centres = draw_inputs(samples), draw_inputs(self.centres)
        y = (target_basis.features(X) @ target >= 0) ^ self.draw_label_flips(samples, rng)
        if self.placed == "k_means":
            basis = Radial.k_means(self.kernel, X, self.centres, width, seed=rng)
        else:
            basis = Radial(self.kernel, fixed_centres if self.placed == "fixed" else X[: self.centres], width)
        features = basis.features(X)
        weights = train_weights(self.learner, features, y, True)

        def count_errors(count: int) -> int:
            X_test = draw_inputs(count)
            y_test = target_basis.features(X_test) @ target >= 0
            return int(((basis.features(X_test) @ weights >= 0) != y_test).sum())

        mistakes = ((features @ weights >= 0) != y).sum()
        return self.measure_outcome(mistakes, samples, self.centres + self.inputs, count_errors)


@dataclass(frozen=True)
class UnitVectorTask(Task):
    """Gaussian units at k-means centres, with inputs uniform on the unit vectors and the constant target 1.

    The support of a mean of unit vectors identifies them, so a few centres separate the sample from all
    other points. This is a counterexample to Holden's section 5.2.4, which treats such a basis as fixed.

    Parameters
    ----------
    centres, inputs : int
        The number of centres, and the input dimension (default 10,000).

    Examples
    --------
    >>> from networks import UnitVectorTask, run_trials
    >>> results = run_trials(UnitVectorTask(3, inputs=1000), 100, trials=2)
    >>> results.mistakes.tolist(), bool(results.errors.min() >= 0.9)
    ([0, 0], True)
    """

    centres: int
    inputs: int = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("centres", MAX_WEIGHTS)
        self._validate_count("inputs", 10_000_000)

    def count_cells(self, samples: int) -> int:
        return max(samples, self.inputs) * self.centres

    def trial(self, samples: int, rng: Generator) -> Outcome:
        indices, y = rng.integers(self.inputs, size=samples), ~self.draw_label_flips(samples, rng)
        centres = cluster_unit_vectors(indices, self.centres, self.inputs, rng)
        features = np.exp(-_compute_squared_distances(centres))
        # The net is the sum of its Gaussians, with the highest threshold that keeps the positive examples.
        scores = features.sum(axis=0)
        predictions = scores >= scores[indices[y]].min(initial=np.inf)
        return Outcome(int((predictions[indices] != y).sum()), float(1 - predictions.mean()))


def _compute_squared_distances(centres: Floats) -> Floats:
    """Return a row per centre, with a column per unit vector."""
    return np.asarray(1 + (centres**2).sum(axis=1, keepdims=True) - 2 * centres)


def cluster_unit_vectors(indices: NDArray[np.int64], count: int, inputs: int, rng: Generator) -> Floats:
    """Return `count` centres for the unit vectors with these `indices`, by Lloyd's k-means algorithm."""
    assignments, centres = rng.integers(count, size=len(indices)), np.zeros((count, inputs))
    for _ in range(20):
        totals = np.bincount(assignments * inputs + indices, minlength=count * inputs).reshape(count, inputs)
        sizes = totals.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, totals / np.maximum(sizes, 1), centres)
        nearest_centres = _compute_squared_distances(centres)[:, indices].argmin(axis=0)
        if (nearest_centres == assignments).all():
            break
        assignments = nearest_centres
    return centres

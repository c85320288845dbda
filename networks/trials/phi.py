"""Trials of Φ-nets on a fixed basis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from networks.bases import Basis, Linear, Polynomial
from networks.bases.base import validate_basis
from networks.errors import NetworkError
from networks.trials.adversarial_search import (
    Indices,
    find_distant_weights,
    find_extreme_halfplanes,
    find_weights_with_zero,
    select_worst_candidate,
)
from networks.trials.gaussian import compute_halfspace_disagreement
from networks.trials.learners import TRAINER_NAMES, train_weights
from networks.trials.monomials import GaussianMonomials
from networks.trials.task import HoldoutTask, Outcome, compute_digest
from networks.validation import Floats, validate_bool

MAX_WEIGHTS = 1000
MIN_POOL_SIZE = 1500
MAX_DEGREE = 50
# The sparse search tries to swap each of SWAP_IN_COUNT features for one of the SWAP_OUT_COUNT smallest.
SWAP_IN_COUNT, SWAP_OUT_COUNT = 8, 4
type Support = slice | Indices


@dataclass(frozen=True)
class PhiTask(HoldoutTask):
    """A Φ-net, with a random target on the same basis. For halfspaces on Gaussian inputs the error is exact.

    Parameters
    ----------
    inputs : int
        The input dimension.
    basis : Basis, default Linear()
        The feature map.
    nonzero : int, optional
        The number of nonzero weights, including the bias. "worst" searches over supports of that size,
        and the other learners are given the target's support.
    binary_inputs : bool, default False
        Draw the inputs uniformly from ±1, and not from the standard Gaussian.
    learner : {"worst", "least-squares", "max-margin", "lp", "perceptron"}
        The learning algorithm.
    test_points : int, optional
        The size of the holdout set: by default 10 per example, and at least 10,000.

    Examples
    --------
    >>> from networks import PhiTask, Polynomial, run_trials
    >>> run_trials(PhiTask(2, Polynomial(2), learner="max-margin"), 50, trials=3).mistakes.tolist()
    [0, 0, 0]
    """

    inputs: int
    basis: Basis = field(default_factory=Linear)
    nonzero: int | None = field(default=None, kw_only=True)
    binary_inputs: bool = field(default=False, kw_only=True)
    learners: ClassVar[tuple[str, ...]] = ("worst", *TRAINER_NAMES)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._validate_count("inputs", MAX_WEIGHTS)
        self._set_field("binary_inputs", validate_bool(self.binary_inputs, "binary_inputs"))
        if not 1 <= validate_basis(self.basis).size(self.inputs) <= MAX_WEIGHTS:
            raise NetworkError(f"trials support Φ-nets of 1 to {MAX_WEIGHTS:,} weights")
        if getattr(self.basis, "degree", 0) > MAX_DEGREE:
            raise NetworkError(f"trials support polynomials of degree up to {MAX_DEGREE}")
        if self.nonzero is not None:
            self._validate_count("nonzero", self._weight_count)
            self._set_field("nonzero", None if self.nonzero == self._weight_count else self.nonzero)
        if self.learner == "max-margin" and self.noise:
            raise NetworkError("the learner max-margin requires separable examples, so noise must be 0")

    @property
    def is_exhaustive(self) -> bool:
        return self._is_halfspace and self.inputs == 2 and not self.noise and self.nonzero is None

    def count_cells(self, samples: int) -> int:
        return samples * max(self._weight_count, self.inputs)

    def compute_digests(self) -> dict[str, str]:
        return {"features": compute_digest(self._draw_features(8, np.random.default_rng(0)))}

    def trial(self, samples: int, rng: Generator) -> Outcome:
        support = self._draw_support(rng)
        target, features = self._draw_target(support, rng), self._draw_features(samples, rng)
        true_labels, flips = features @ target >= 0, self.draw_label_flips(samples, rng)
        y, weights = true_labels ^ flips, np.zeros(self._weight_count)
        if self.learner == "worst":
            signs = 2.0 * true_labels[~flips] - 1
            weights = self._find_worst_weights(features[~flips], signs, target, support, rng)
        else:
            weights[support] = train_weights(self.learner, features[:, support], y, self.basis.bias)
        mistakes = int(np.count_nonzero((features @ weights >= 0) != y))
        if self._is_halfspace:
            return Outcome(mistakes, self._compute_error(weights, target))
        if self._monomials and self.basis.bias:
            test_count = self.get_test_count(samples)
            error_count = self._monomials.count_disagreements(weights, target, test_count, rng)
            return Outcome(mistakes, error_count / test_count, test_count)

        def count_errors(count: int) -> int:
            test_features = self._draw_features(count, rng)
            return int(np.count_nonzero((test_features @ weights >= 0) != (test_features @ target >= 0)))

        return self.measure_outcome(mistakes, samples, self._weight_count, count_errors)

    @cached_property
    def _weight_count(self) -> int:
        return self.basis.size(self.inputs)

    @cached_property
    def _is_halfspace(self) -> bool:
        return isinstance(self.basis, Polynomial) and self.basis.degree == 1 and not self.binary_inputs

    @cached_property
    def _monomials(self) -> GaussianMonomials | None:
        if isinstance(self.basis, Polynomial) and self.basis.degree and not self.binary_inputs:
            return GaussianMonomials(self.inputs, self.basis.degree)
        return None

    @cached_property
    def _pool(self) -> Floats:
        """The features of fixed points on which candidates are ranked. No reported error uses them."""
        return self._draw_features(max(MIN_POOL_SIZE, 8 * self._weight_count), np.random.default_rng(0))

    @cached_property
    def _scales(self) -> Floats:
        deviations = np.ones(self._weight_count) if self._is_halfspace else self._pool.std(axis=0)
        return 1 / np.where(deviations > 0, deviations, 1)

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        return _compute_whitening(self._pool)

    def _draw_features(self, count: int, rng: Generator) -> Floats:
        if self._monomials:
            return self._monomials.draw_features(count, rng)[:, 1 - self.basis.bias :]
        shape = self.inputs, count
        X = rng.choice([-1.0, 1.0], shape) if self.binary_inputs else rng.standard_normal(shape)
        return self.basis.features(X.T)

    def _draw_support(self, rng: Generator) -> Support:
        if self.nonzero is None:
            return slice(None)
        bias = int(self.basis.bias)
        indices = rng.choice(self._weight_count - bias, self.nonzero - bias, replace=False)
        return np.append(np.arange(bias), bias + indices)

    def _draw_target(self, support: Support, rng: Generator) -> Floats:
        """Draw Gaussian weights on standardized features, with a bias near the median score."""
        weights = np.zeros(self._weight_count)
        weights[support] = (rng.standard_normal(self._weight_count) * self._scales)[support]
        if self.basis.bias:
            start = int(rng.random() * (len(self._pool) - 4))
            scores = sorted((self._pool[start : start + 4] @ weights).tolist())
            weights[0] = weights[0] * 1.001 - (scores[1] + scores[2]) / 2
        return weights

    def _compute_error(self, weights: Floats, target: Floats) -> float:
        if not self.basis.bias:
            weights, target = np.append(0, weights), np.append(0, target)
        return compute_halfspace_disagreement(weights, target)

    def _add_constraints(self, rows: Floats) -> Floats:
        return rows

    def _find_worst_weights(
        self, features: Floats, signs: Floats, target: Floats, support: Support, rng: Generator
    ) -> Floats:
        bias = self.basis.bias
        if self._is_halfspace and self.inputs == 2 and self.nonzero is None:
            padded_target = target if bias else np.append(0, target)
            candidates = find_extreme_halfplanes(features[:, -2:], signs, padded_target, bias)
            return self._select_worst_candidate(candidates[:, 1 - bias :], target)
        rows = self._add_constraints(features * signs[:, None])
        weights = self._select_worst_candidate(
            [*self._search_support(rows, target, support, rng), target], target
        )
        if self.nonzero is not None and self.nonzero > bias and len(rows):
            unused_features = np.delete(np.arange(self._weight_count), support)
            for feature in rng.permutation(unused_features)[:SWAP_IN_COUNT]:
                swap_candidates = self._swap_feature(rows, weights, feature, rng)
                weights = self._select_worst_candidate([weights, *swap_candidates], target)
        return weights

    def _search_support(self, rows: Floats, start: Floats, support: Support, rng: Generator) -> Floats:
        """Return consistent weights on `support` that are far from `start`."""
        pool, rows = self._pool[:, support], rows[:, support]
        basis, inverse = self._whitening if self.nonzero is None else _compute_whitening(pool)
        vertices = find_distant_weights(rows @ basis, inverse @ start[support], pool @ basis, rng) @ basis.T
        vertices = vertices[(rows @ vertices.T > 1e-14 * np.abs(rows) @ np.abs(vertices.T)).all(axis=0)]
        candidates = np.zeros((len(vertices), self._weight_count))
        candidates[:, support] = vertices
        return candidates

    def _swap_feature(self, rows: Floats, weights: Floats, feature: int, rng: Generator) -> Iterable[Floats]:
        """Return consistent weights whose support has `feature` instead of one feature of `weights`."""
        bias = int(self.basis.bias)
        support = np.r_[np.arange(bias), bias + np.flatnonzero(weights[bias:]), feature]
        scales, start = self._scales[support], np.zeros(self._weight_count)
        standardized_weights = weights[support] / scales
        smallest_indices = bias + np.abs(standardized_weights[bias:-1]).argsort()[:SWAP_OUT_COUNT]
        removable_indices, candidates = find_weights_with_zero(
            rows[:, support] * scales, standardized_weights, smallest_indices
        )
        if not len(removable_indices):
            return ()
        start[support] = candidates[-1] * scales
        return self._search_support(rows, start, np.delete(support, removable_indices[-1]), rng)

    def _select_worst_candidate(self, candidates: Sequence[Floats] | Floats, target: Floats) -> Floats:
        if len(candidates) == 1:
            return np.asarray(candidates[0])
        if self._is_halfspace:
            return np.asarray(max(candidates, key=lambda weights: self._compute_error(weights, target)))
        scores = np.asarray(candidates) @ self._pool.T
        index = select_worst_candidate(scores, self._pool @ target, is_discrete=self.binary_inputs)
        return np.asarray(candidates[index])


def _compute_whitening(pool: Floats) -> tuple[Floats, Floats]:
    """Return (A, B) such that pool @ A is orthonormal and pool @ A @ B @ w = pool @ w."""
    norms = np.linalg.norm(pool, axis=0) + 1e-300
    _, singular_values, axes = np.linalg.svd(pool / norms, full_matrices=False)
    is_retained = singular_values > 1e-11 * singular_values[0]
    # Small singular values are clipped, since their inverses would amplify rounding errors.
    singular_values, axes = singular_values[is_retained].clip(1e-6 * singular_values[0]), axes[is_retained]
    return axes.T / singular_values / norms[:, None], singular_values[:, None] * axes * norms


@dataclass(frozen=True)
class BallTask(PhiTask):
    """Euclidean balls on Gaussian inputs, as Φ-nets on 1, x and ``|x|²`` whose last weight is negative.

    Parameters
    ----------
    inputs : int
        The input dimension.
    test_points : int, optional
        The size of the holdout set: by default 10 per example, and at least 10,000.

    Examples
    --------
    >>> from networks import BallTask, run_trials
    >>> run_trials(BallTask(2), 50, trials=3).mistakes.tolist()
    [0, 0, 0]
    """

    basis: Basis = field(default_factory=Linear, init=False, repr=False)
    nonzero: int | None = field(default=None, init=False, repr=False)
    binary_inputs: bool = field(default=False, init=False, repr=False)
    learners: ClassVar[tuple[str, ...]] = ("worst",)

    @cached_property
    def _weight_count(self) -> int:
        return self.inputs + 2

    @cached_property
    def _is_halfspace(self) -> bool:
        return False

    @cached_property
    def _monomials(self) -> None:
        return None

    def _draw_features(self, count: int, rng: Generator) -> Floats:
        features = super()._draw_features(count, rng)
        return np.column_stack([features, (features[:, 1:] ** 2).sum(axis=1)])

    def _draw_target(self, support: Support, rng: Generator) -> Floats:
        weights = super()._draw_target(support, rng)
        return -weights if weights[-1] > 0 else weights

    def _add_constraints(self, rows: Floats) -> Floats:
        return np.vstack([rows, -np.eye(self._weight_count)[-1]])

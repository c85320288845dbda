"""Online learning rules: LMS and the perceptron."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from networks.errors import NetworkError
from networks.phi.least_squares import TrainingResult, standardize_features
from networks.validation import Floats, Seed, create_rng
lazy from networks.jit import compile_kernel

# The interpreter performs this many multiplications in less time than importing numba takes.
MAX_INTERPRETED_WORK = 200_000
# LMS halves its rate after this many examples without improvement, clipped to 2 to 20 epochs.
MAX_IDLE_EXAMPLES = 4000

type Epoch = Callable[..., Any]


def _run_lms_epoch(P: Floats, y: Floats, weights: Floats, order: NDArray[np.intp], rate: float) -> Floats:
    """Update `weights` once per example, and return the average of the iterates."""
    total = np.zeros_like(weights)
    for i in order:
        error = y[i]
        for j in range(len(weights)):
            error -= P[i, j] * weights[j]
        for j in range(len(weights)):
            weights[j] += rate * error * P[i, j]
            total[j] += weights[j]
    return total / len(order)


def _run_perceptron_epoch(
    P: Floats, signs: Floats, weights: Floats, order: NDArray[np.intp], min_margin: float
) -> None:
    for i in order:
        total = 0.0
        for j in range(len(weights)):
            total += P[i, j] * weights[j]
        if total * signs[i] <= min_margin:
            for j in range(len(weights)):
                weights[j] += signs[i] * P[i, j]


class _LazyKernel:
    """An epoch function that is interpreted until its cumulative cost exceeds that of compilation."""

    def __init__(self, function: Epoch) -> None:
        self.function, self.work = function, 0

    @cached_property
    def compiled(self) -> Epoch:
        # Reassociation lets LLVM vectorize the dot product, and _nrt enables array allocation.
        return cast(Epoch, compile_kernel(self.function, fastmath={"reassoc"}, _nrt=True))

    def __call__(self, P: Floats, *arguments: object) -> Any:
        self.work += P.size
        return (self.function if self.work < MAX_INTERPRETED_WORK else self.compiled)(P, *arguments)


_LMS, _PERCEPTRON = _LazyKernel(_run_lms_epoch), _LazyKernel(_run_perceptron_epoch)


def _prepare_features(P: Floats, bias: bool, standardise: bool) -> tuple[Floats, Callable[[Floats], Floats]]:
    return (
        standardize_features(P, bias) if standardise else (np.ascontiguousarray(P), lambda weights: weights)
    )


def _iter_epoch_orders(count: int, epochs: int, seed: Seed) -> Iterator[NDArray[np.intp]]:
    """Yield the order of the examples for each epoch: shuffled, unless `seed` is None."""
    rng, order = create_rng(seed), np.arange(count)
    for _ in range(epochs):
        if seed is not None:
            rng.shuffle(order)
        yield order


@np.errstate(over="ignore", invalid="ignore")
def train_lms(
    P: Floats,
    targets: Floats,
    bias: bool,
    *,
    rate: float | None = None,
    epochs: int = 10_000,
    tolerance: float = 1e-5,
    standardise: bool = True,
    seed: Seed = 0,
) -> TrainingResult:
    """Run Widrow and Hoff's rule, and return the per-epoch average of the weights with the least error.

    The default `rate` is the largest that is stable for every example. It is halved whenever several epochs
    fail to reduce the squared error by the fraction `tolerance`. Training converges after two halvings.
    """
    P, unscale_weights = _prepare_features(P, bias, standardise)
    stable_rate = 1 / (np.einsum("ij,ij->i", P, P).max() or 1)
    step = stable_rate if rate is None else rate
    weights = np.zeros(P.shape[1])
    best_weights, min_error = weights.copy(), float(targets @ targets)
    max_error = 1e6 * min_error
    error_floor, idle_epochs, halvings = 1e-24 * min_error, 0, 0
    for order in _iter_epoch_orders(len(P), epochs, seed):
        average = _LMS(P, targets, weights, order, step)
        residuals = P @ average - targets
        error = float(residuals @ residuals)
        if not error <= max_error:
            raise NetworkError(f"LMS diverges at rate {step:g}: use at most {stable_rate:.3g}, or omit rate")
        idle_epochs = 0 if error < min_error * (1 - tolerance) else idle_epochs + 1
        if error < min_error:
            best_weights, min_error = average, error
        if idle_epochs == min(20, max(2, MAX_IDLE_EXAMPLES // len(P))):
            step, idle_epochs, halvings = step / 2, 0, halvings + 1
        if halvings == 2 or min_error <= error_floor:
            return TrainingResult(unscale_weights(best_weights))
    return TrainingResult(unscale_weights(best_weights), converged=False)


def train_perceptron(
    P: Floats, signs: Floats, bias: bool, *, epochs: int = 1000, standardise: bool = True, seed: Seed = 0
) -> TrainingResult:
    """Run Rosenblatt's rule, and return the end-of-epoch weights with the fewest training errors."""
    P, unscale_weights = _prepare_features(P, bias, standardise)
    weights = np.zeros(P.shape[1])
    best_weights, min_error_count = weights, len(P) + 1
    # A sum within rounding error of zero could change sign when the weights are unscaled.
    min_margin = 1e-12 * np.einsum("ij,ij->i", P, P).max()
    for order in _iter_epoch_orders(len(P), epochs, seed):
        _PERCEPTRON(P, signs, weights, order, min_margin)
        error_count = np.count_nonzero(P @ weights * signs <= min_margin)
        if error_count < min_error_count:
            best_weights, min_error_count = weights.copy(), int(error_count)
        if not min_error_count:
            break
    return TrainingResult(unscale_weights(best_weights), converged=not min_error_count)

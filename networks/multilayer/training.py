"""Train a threshold network through sigmoid surrogates whose gain increases during training.

There is one parameter per weight class. Its gradient is the sum of the gradients of the class's edges.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.errors import NetworkError
from networks.multilayer.layer_matrices import build_input_values
from networks.multilayer.net import EquivalenceNet
from networks.validation import (
    Floats,
    MatrixLike,
    NumberLike,
    Points,
    Seed,
    check_sample_count,
    create_rng,
    encode_binary_labels,
    to_label_array,
    validate_float,
    validate_integer,
)

BATCH_SIZE = 128
FINAL_GAIN = 16.0


def train_threshold_net[Net: EquivalenceNet](
    net: Net,
    X: MatrixLike,
    y: ArrayLike,
    *,
    steps: int = 1000,
    restarts: int = 16,
    rate: NumberLike = 0.1,
    seed: Seed = 0,
) -> Net:
    """Minimize the empirical risk of a threshold network heuristically, by Adam with restarts.

    Parameters
    ----------
    net
        The architecture. It is not modified.
    X, y
        Training inputs, and binary labels of shape (n_samples,) or (n_samples, n_outputs).
    steps, restarts
        Number of steps per run, and the maximum number of runs. Training stops at zero training errors.
    rate
        Initial learning rate.
    seed
        Seed for the initial weights and the minibatches.

    Returns
    -------
    EquivalenceNet
        A copy of `net` with the weights that had the fewest training errors. They need not be a global
        minimum.

    Examples
    --------
    >>> from networks import ThresholdNet, train_threshold_net
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> train_threshold_net(ThresholdNet.layers([2, 2, 1]), X, y).mistakes(X, y)
    0
    """
    if not isinstance(net, EquivalenceNet):
        raise NetworkError(
            f"net must be a threshold network, such as ThresholdNet.layers([2, 2, 1]), not {net!r:.40}"
        )
    points, labels = net.validate_points(X), to_label_array(y)
    check_sample_count(labels, len(points))
    if labels.size != len(points) * len(net.outputs):
        raise NetworkError(
            f"y needs a column for each of {len(net.outputs)} outputs, and its shape is {labels.shape}"
        )
    signs, classes = encode_binary_labels(labels.reshape(len(points), -1))
    problem = _TrainingProblem(net, points, signs.T > 0)
    steps, rate = validate_integer(steps, "steps", 1), validate_float(rate, "rate")
    rng = create_rng(seed)
    best_weights, min_error_count = net.weights, len(points) + 1
    for _ in range(validate_integer(restarts, "restarts", 1)):
        weights, error_count = problem.run_adam(steps, rate, rng)
        if error_count < min_error_count:
            best_weights, min_error_count = weights, error_count
        if not min_error_count:
            break
    trained_net = net.with_weights(best_weights)
    trained_net.classes = classes
    return trained_net


class _TrainingProblem:
    """Parameters are weights for inputs standardized per weight class, which preserves the sharing."""

    def __init__(self, net: EquivalenceNet, points: Points, targets: NDArray[np.bool_]) -> None:
        X = self.X = points.floats
        self.net, self.points, self.targets = net, points, targets
        graph, count = net.graph, net.weight_count
        means = np.concatenate([[1, 0], X.mean(axis=0), np.full(net.node_count, 0.5)])
        variances = np.concatenate([[0, 0], X.var(axis=0), np.full(net.node_count, 0.25)])
        weight_node_classes = [node_class for node_class in net.node_classes for _ in node_class.weights]
        sizes = np.array([node_class.size for node_class in weight_node_classes])
        has_own_bias = np.array([node_class.bias_is_own_class for node_class in weight_node_classes])
        self.bias_indices = np.array([node_class.weights[0] for node_class in weight_node_classes])
        is_bias = has_own_bias & (self.bias_indices == np.arange(count))
        self.means = np.bincount(graph.weight_indices, means[graph.sources], count) / sizes
        class_variances = (
            np.bincount(graph.weight_indices, variances[graph.sources], count) / sizes
            + ~has_own_bias * self.means**2
        )
        self.means[is_bias | ~has_own_bias] = 0
        class_variances[class_variances <= 1e-26 * self.means**2] = 1
        fan_in = np.array([max(1, node_class.weight_count - 1) for node_class in weight_node_classes])
        self.scales = np.where(is_bias, 1, 1 / np.sqrt(class_variances * fan_in))

    def to_weights(self, parameters: Floats) -> Floats:
        weights = parameters * self.scales
        return weights - np.bincount(self.bias_indices, weights * self.means, len(weights))

    def run_adam(self, steps: int, rate: float, rng: np.random.Generator) -> tuple[Floats, int]:
        count = len(self.X)
        parameters = rng.standard_normal(self.net.weight_count)
        first_moment, second_moment = np.zeros_like(parameters), np.zeros_like(parameters)
        best_weights, min_error_count = parameters, count + 1
        check_interval = max(5, count // BATCH_SIZE)
        for step in range(1, steps + 1):
            batch = slice(None) if count <= BATCH_SIZE else rng.integers(count, size=BATCH_SIZE)
            annealing_fraction = max(0, 2 * step / steps - 1)
            gradient = self.compute_gradient(
                self.to_weights(parameters), batch, FINAL_GAIN**annealing_fraction
            )
            gradient = (gradient - self.means * gradient[self.bias_indices]) * self.scales
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient**2 - second_moment)
            step_size = rate * (1 - 0.9 * annealing_fraction) * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            parameters -= step_size * first_moment / (np.sqrt(second_moment) + 1e-9)
            if step % check_interval == 0 or step == steps:
                weights = self.to_weights(parameters)
                if (error_count := self.count_errors(weights)) <= min_error_count:
                    best_weights, min_error_count = weights, error_count
                if not min_error_count:
                    break
        return best_weights, min_error_count

    def count_errors(self, weights: Floats) -> int:
        outputs = self.net.with_weights(weights).compute_values(self.points, self.net.output_rows)
        return int((outputs != self.targets.T).any(axis=1).sum())

    def compute_gradient(self, weights: Floats, batch: slice | NDArray[np.int64], gain: float) -> Floats:
        """Return the gradient of the cross-entropy, with hidden sigmoids of steepness `gain`."""
        net = self.net
        values = build_input_values(net.graph, self.X[batch])
        is_output = np.zeros((len(values), 1), dtype=bool)
        is_output[net.output_rows] = True
        gains = np.where(is_output, 1, gain)
        matrices = [level.build_matrix(weights) for level in net.layer_matrices]
        for level, matrix in zip(net.layer_matrices, matrices, strict=True):
            values[level.rows] = 0.5 + 0.5 * np.tanh(
                0.5 * gains[level.rows] * (matrix @ values[level.source_rows])
            )
        output_errors, backpropagated_errors = np.zeros_like(values), np.zeros_like(values)
        output_errors[net.output_rows] = values[net.output_rows] - self.targets[:, batch]
        gradient = np.zeros_like(weights)
        for level, matrix in zip(net.layer_matrices[::-1], matrices[::-1], strict=True):
            outputs = values[level.rows]
            slopes = gains[level.rows] * outputs * (1 - outputs)
            errors = output_errors[level.rows] + backpropagated_errors[level.rows] * slopes
            gradient += level.compute_gradient(errors, values[level.source_rows], len(weights))
            if level.first:
                backpropagated_errors[level.source_rows] += matrix.T @ errors
        return gradient

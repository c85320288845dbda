"""Trials of threshold networks, with or without tied weights."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from networks.errors import NetworkError
from networks.multilayer import EquivalenceNet, NodeClass, train_threshold_net
from networks.multilayer.layer_matrices import build_input_values
from networks.trials.adversarial_search import Indices, find_distant_weights
from networks.trials.task import Bools, HoldoutTask, Outcome, compute_digest
from networks.validation import Floats

MAX_WEIGHTS = 2000
MIN_POOL_SIZE = 1000
SEARCH_PASSES = 2
MAX_RELAXED_NODES = 32
GRADIENT_STEPS, RESTART_COUNT = 300, 3


@dataclass(frozen=True)
class NetTask(HoldoutTask):
    """A threshold network on Gaussian inputs. The target is the same network with random weights.

    Parameters
    ----------
    net : EquivalenceNet
        The architecture, with or without weight sharing. It must have one output.
    learner : {"worst", "gradient"}
        "worst" is a local search, and "gradient" is `train_threshold_net`.
    test_points : int, optional
        The size of the holdout set: by default 10 per example, and at least 10,000.

    Examples
    --------
    >>> from networks import NetTask, ThresholdNet, run_trials
    >>> run_trials(NetTask(ThresholdNet.layers([2, 2, 1])), 20, trials=2).mistakes.tolist()
    [0, 0]
    """

    net: EquivalenceNet
    learners: ClassVar[tuple[str, ...]] = ("worst", "gradient")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.net, EquivalenceNet) or len(self.net.outputs) != 1:
            raise NetworkError("net must be a threshold network with one output")
        if self.net.weight_count > MAX_WEIGHTS:
            raise NetworkError(f"trials support threshold networks of up to {MAX_WEIGHTS:,} weights")

    def count_cells(self, samples: int) -> int:
        return max(samples, MIN_POOL_SIZE) * len(self.net.graph.weight_indices)

    def compute_digests(self) -> dict[str, str]:
        graph = self.net.graph
        return {"wiring": compute_digest(graph.sources, graph.weight_indices, graph.starts)}

    def trial(self, samples: int, rng: Generator) -> Outcome:
        net = self.net
        target, X = draw_weights(net, rng), rng.standard_normal((samples, net.inputs))
        flips = self.draw_label_flips(samples, rng)
        y = compute_outputs(net, target, X) ^ flips
        if self.learner == "worst":
            weights = find_worst_weights(net, target, X, y, rng)
        else:
            weights = _train_weights(net, X, y, RESTART_COUNT, rng)

        def count_errors(count: int) -> int:
            X_test = rng.standard_normal((net.inputs, count)).T
            return _count_errors(net, weights, X_test, compute_outputs(net, target, X_test))

        mistakes = _count_errors(net, weights, X, y)
        return self.measure_outcome(mistakes, samples, len(net.graph.names), count_errors)


def _train_weights(net: EquivalenceNet, X: Floats, y: Bools, restarts: int, rng: Generator) -> Floats:
    training_result = train_threshold_net(
        net, X, y.astype(int), steps=GRADIENT_STEPS, restarts=restarts, seed=rng
    )
    return training_result.weights


def _compute_activations(
    net: EquivalenceNet, weights: Floats, X: Floats, inverted: Bools | None = None
) -> Floats:
    """Return a row per input and node, and a column per point. Outputs are negated where `inverted`."""
    activations = build_input_values(net.graph, X)
    for level in net.layer_matrices:
        outputs = level.build_matrix(weights) @ activations[level.source_rows] >= 0
        activations[level.rows] = outputs if inverted is None else outputs ^ inverted[level.rows]
    return activations


def compute_outputs(net: EquivalenceNet, weights: Floats, X: Floats) -> Bools:
    return np.asarray(_compute_activations(net, weights, X)[net.output_rows[0]] > 0)


def _count_errors(net: EquivalenceNet, weights: Floats, X: Floats, y: Bools) -> int:
    return int((compute_outputs(net, weights, X) != y).sum())


def _compute_features(net: EquivalenceNet, node_class: NodeClass, activations: Floats) -> Floats:
    """Return the coefficients of the weights of `node_class`, with a row per node and point."""
    graph = net.graph
    features = np.zeros((node_class.weight_count, node_class.size, activations.shape[1]))
    for index, node in enumerate(node_class.nodes):
        edges = graph.get_incoming_edges(graph.source_indices[node] - graph.first_node)
        for source, weight_index in zip(
            graph.sources[edges].tolist(), graph.weight_indices[edges].tolist(), strict=True
        ):
            features[weight_index - node_class.weights.start, index] += activations[source]
    return features.reshape(node_class.weight_count, -1).T


def draw_weights(net: EquivalenceNet, rng: Generator) -> Floats:
    """Draw Gaussian weights. Each bias centres its node's pre-activations, so the net is rarely constant."""
    weights, X = rng.standard_normal(net.weight_count), rng.standard_normal((8, net.inputs))
    for depth in range(1, len(net.layer_matrices) + 1):
        activations = _compute_activations(net, weights, X)
        for node_class in net.node_classes:
            if node_class.depth == depth and node_class.bias_is_own_class:
                scores = _compute_features(net, node_class, activations) @ weights[node_class.weights]
                jitter = 0.2 * (scores.std() + 0.01) * rng.standard_normal()
                weights[node_class.weights.start] -= scores.mean() + jitter
    return weights


def _find_irrelevant_nodes(
    net: EquivalenceNet, weights: Floats, X: Floats, activations: Floats, rows: Indices
) -> Bools:
    """Return, for each node in `rows` and each example, whether negating the node preserves the output.

    Active nodes are negated together, and so are inactive ones, since the two changes could cancel.
    """
    output, is_active = net.output_rows[0], activations > 0
    is_irrelevant = np.zeros(activations.shape, bool)
    for row in rows:
        is_irrelevant[row] = True
        is_inverted = is_irrelevant & (is_active == is_active[row])
        is_irrelevant[row] = _compute_activations(net, weights, X, is_inverted)[output] == activations[output]
    return is_irrelevant


def find_worst_weights(net: EquivalenceNet, target: Floats, X: Floats, y: Bools, rng: Generator) -> Floats:
    """Search locally from `target`, and from a trained net if that has no more mistakes."""
    starts = [target, _train_weights(net, X, y, 1, rng)]
    # Errors are of order 1/m, so the pool that estimates them grows with m.
    pool = rng.standard_normal((max(MIN_POOL_SIZE, 3 * len(X)), net.inputs))
    pool_labels = compute_outputs(net, target, pool)
    correct_masks = [compute_outputs(net, start, X) == y for start in starts]
    candidates = [
        _increase_error(net, start, X[is_correct], pool, pool_labels, rng)
        for start, is_correct in zip(starts, correct_masks, strict=True)
        if is_correct.sum() >= correct_masks[0].sum()
    ]
    return max(candidates, key=lambda weights: _count_errors(net, weights, pool, pool_labels))


def _increase_error(
    net: EquivalenceNet, weights: Floats, X: Floats, pool: Floats, pool_labels: Bools, rng: Generator
) -> Floats:
    """Update each node class in turn to increase the error on `pool`, keeping the outputs on `X`."""
    y, error_count = compute_outputs(net, weights, X), _count_errors(net, weights, pool, pool_labels)
    for node_class in net.node_classes * SEARCH_PASSES:
        rows = np.array([net.graph.source_indices[node] for node in node_class.nodes])
        activations, start = _compute_activations(net, weights, X), weights[node_class.weights]
        relaxed_rows = rng.permutation(rows)[:MAX_RELAXED_NODES]
        is_irrelevant = _find_irrelevant_nodes(net, weights, X, activations, relaxed_rows)[rows]
        signs = 2 * activations[rows].reshape(-1, 1) - 1
        constraints = (_compute_features(net, node_class, activations) * signs)[~is_irrelevant.ravel()]
        subset = pool[: max(16, MIN_POOL_SIZE // node_class.size)]
        pool_features = _compute_features(net, node_class, _compute_activations(net, weights, subset))
        for vertex in find_distant_weights(constraints, start, pool_features, rng)[1:]:
            for step in 1, 0.5, 0.25:
                candidate = weights.copy()
                candidate[node_class.weights] = step * vertex + (1 - step) * start / np.linalg.norm(start)
                if (count := _count_errors(net, candidate, pool, pool_labels)) <= error_count:
                    break
                if (compute_outputs(net, candidate, X) == y).all():
                    weights, error_count = candidate, count
                    break
    return weights

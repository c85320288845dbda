"""Local search for the labellings and shattered sets of a multilayer network.

The search runs in floats, and `Witnesses` verifies its results exactly. An archive stores one weight vector
per labelling. A move takes the weights of one node class along a random line, just past the first few values
at which a node's output on a point changes, so the step size adapts to the cells of the arrangement.
"""

from fractions import Fraction
from itertools import product

import numpy as np
from numpy.typing import NDArray

from networks.errors import NetworkError
from networks.multilayer.constructions import build_moment_curve, compute_moment_curve_weights
from networks.multilayer.layer_matrices import build_input_values
from networks.multilayer.net import EquivalenceNet
from networks.multilayer.witnesses import Witnesses, compute_exact_labellings
from networks.phi.least_squares import orthonormalize_columns
from networks.validation import (
    ExactRows,
    Floats,
    MatrixLike,
    NumberLike,
    Seed,
    create_rng,
    validate_integer,
    validate_positive_number,
)

MAX_POINTS = 16
MAX_EDGES = 500
BATCH_SIZE = 512
ROUNDS_PER_EFFORT = 2000
GRID_SCALE = 1000
# A step between coincident crossings ends on a tie that rounding would decide, so it is discarded.
MIN_MARGIN = 1e-10


def find_labellings(
    net: EquivalenceNet, points: MatrixLike, *, effort: NumberLike = 1, seed: Seed = 0
) -> Witnesses:
    """Search for labellings of `points` that `net` realizes: a lower bound on its growth function.

    Parameters
    ----------
    net
        A network with one output and at most 500 edges.
    points
        Between 1 and 16 points, one per row.
    effort
        Multiplier of the number of search rounds.
    seed
        Seed for the search.

    Returns
    -------
    Witnesses
        Exactly verified weights for each labelling that was found.

    Examples
    --------
    >>> from networks import ThresholdNet, find_labellings
    >>> len(find_labellings(ThresholdNet.layers([1, 1]), [0, 1, 2], effort=0.01))
    6
    """
    rounds, validated_points = _compute_round_count(net, effort), net.validate_points(points)
    if not 1 <= len(validated_points) <= MAX_POINTS:
        raise NetworkError(f"the search takes from 1 to {MAX_POINTS} points, not {len(validated_points)}")
    archive = _Archive(net, validated_points.floats, create_rng(seed))
    archive.run_search(rounds, max_idle_rounds=rounds)
    return archive.build_witnesses(validated_points.get_exact_rows())


def find_shattered_set(
    net: EquivalenceNet, *, most: int = MAX_POINTS, effort: NumberLike = 1, seed: Seed = 0
) -> Witnesses:
    """Search for a large shattered set: a lower bound on the VC dimension of `net`.

    Parameters
    ----------
    net
        A network with one output and at most 500 edges.
    most
        Maximum number of points, up to 16.
    effort
        Multiplier of the number of search rounds. The result does not depend on elapsed time.
    seed
        Seed for the search.

    Returns
    -------
    Witnesses
        The largest shattered set found, with exactly verified weights for each labelling.

    Examples
    --------
    >>> from networks import ThresholdNet, find_shattered_set
    >>> find_shattered_set(ThresholdNet.layers([2, 1])).vc_lower_bound
    3
    """
    rounds, rng = _compute_round_count(net, effort), create_rng(seed)
    if (most := validate_integer(most, "most", 1)) > MAX_POINTS:
        raise NetworkError(f"most must be at most {MAX_POINTS}: for more, use baum_net and moment_curve_net")
    if net.node_count == 1:
        most = min(most, net.weight_count)
    best_witnesses = _construct_shattered_set(net, most)
    current: _Archive | None = None
    while rounds > 0 and len(best_witnesses.points) < most:
        size = len(best_witnesses.points) + 1
        if current is None or (len(current.X) == size and rng.random() < 0.1):
            candidate = _Archive(net, _sample_points(size, net.inputs, rng), rng)
        else:
            candidate = _Archive(net, _mutate_points(current.X, size, rng), rng)
            candidate.add_candidates(current.weights[current.is_realized])
        rounds -= candidate.run_search(rounds, max_idle_rounds=5 * len(net.node_classes) + 2**size // 64)
        if current is None or len(current.X) < size or len(candidate) >= len(current):
            current = candidate
        if candidate.is_realized.all():
            points = [
                [Fraction(round(x * GRID_SCALE), GRID_SCALE) for x in point] for point in candidate.X.tolist()
            ]
            if (witnesses := candidate.build_witnesses(points)).shattered:
                best_witnesses = witnesses
    return best_witnesses


def _compute_round_count(net: EquivalenceNet, effort: NumberLike) -> int:
    if not isinstance(net, EquivalenceNet) or len(net.outputs) != 1:
        raise NetworkError(f"the search is for a threshold network with one output, not {net!r:.80}")
    if len(net.graph.weight_indices) > MAX_EDGES:
        raise NetworkError(
            f"the search takes up to {MAX_EDGES} edges, and the network has {len(net.graph.weight_indices):,}"
        )
    return max(1, round(validate_positive_number(effort, "effort") * ROUNDS_PER_EFFORT))


def _construct_shattered_set(net: EquivalenceNet, max_points: int) -> Witnesses:
    """Return nh+1 shattered points for one fully connected hidden layer, otherwise the empty set."""
    sizes = net.layer_sizes
    if sizes is None or len(sizes) != 3:
        return Witnesses(net, [], {(): [0] * net.weight_count})
    inputs, hidden_count, _ = sizes
    size = min(max_points, inputs * hidden_count + 1)
    # The construction lists a node's weights by source, and the edges may have been given in any order.
    graph = net.graph
    order = np.argsort(graph.weight_indices[np.lexsort((graph.sources, graph.targets))]).tolist()
    weights = {}
    for labels in product((0, 1), repeat=size):
        source_order_weights = compute_moment_curve_weights(inputs, hidden_count, labels)
        weights[labels] = [source_order_weights[i] for i in order]
    return Witnesses(
        net, [[Fraction(x) for x in point] for point in build_moment_curve(inputs, size)], weights
    )


def _sample_points(size: int, inputs: int, rng: np.random.Generator) -> Floats:
    X = rng.standard_normal((size, inputs))
    if inputs > 1 and rng.random() < 0.7:
        X *= np.sqrt(inputs) / np.linalg.norm(X, axis=1, keepdims=True)
    return np.rint(X * GRID_SCALE) / GRID_SCALE


def _mutate_points(X: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Return a copy of `X` with one point added, replaced or perturbed."""
    new_point = _sample_points(1, X.shape[1], rng)
    if len(X) < size:
        return np.vstack([X, new_point])
    X, row = X.copy(), rng.integers(size)
    X[row] = (
        new_point[0]
        if rng.random() < 0.4
        else np.rint((X[row] + 0.25 * new_point[0]) * GRID_SCALE) / GRID_SCALE
    )
    return X


class _Archive:
    """One weight vector per labelling. Array axes are weight vector, source or node, and point."""

    def __init__(self, net: EquivalenceNet, X: Floats, rng: np.random.Generator) -> None:
        self.net, self.X, self.rng = net, X, rng
        self.bit_masks = 1 << np.arange(len(X))
        self.is_realized = np.zeros(2 ** len(X), dtype=bool)
        self.weights = np.zeros((len(self.is_realized), net.weight_count))
        self.input_values = build_input_values(net.graph, X)
        output_class = net.node_classes[net.graph.class_indices[net.output_rows[0] - net.graph.first_node]]
        #: Negating the weights of the output node yields the complementary labelling.
        self.negation = np.ones(net.weight_count)
        self.negation[output_class.weights] = -1
        self.add_candidates(rng.standard_normal((BATCH_SIZE, net.weight_count)))

    def __len__(self) -> int:
        return int(self.is_realized.sum())

    def compute_values(self, weights: Floats, depth: int | None = None) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the source values, and a mask of the weight vectors for which no sum is nearly zero."""
        values = np.repeat(self.input_values[None], len(weights), axis=0)
        has_margin = np.ones(len(weights), dtype=bool)
        for level in self.net.layer_matrices[:depth]:
            sums = level.build_dense_matrices(weights) @ values[:, level.source_rows]
            values[:, level.rows] = sums >= 0
            has_margin &= np.abs(sums).reshape(len(sums), -1).min(axis=1) > MIN_MARGIN
        return values, has_margin

    def add_candidates(self, weights: Floats) -> None:
        for start in range(0, len(weights), BATCH_SIZE):
            values, has_margin = self.compute_values(weights[start : start + BATCH_SIZE])
            # With random weights, a tie is caused by the architecture.
            has_margin |= not self.is_realized.any()
            batch = weights[start : start + BATCH_SIZE][has_margin]
            codes = values[has_margin, self.net.output_rows[0]].astype(np.intp) @ self.bit_masks
            complements = codes ^ (len(self.is_realized) - 1)
            self.is_realized[codes], self.weights[codes] = True, batch
            self.is_realized[complements], self.weights[complements] = True, batch * self.negation

    def run_search(self, rounds: int, max_idle_rounds: int) -> int:
        """Search until the set is shattered or progress stops, and return the number of rounds used."""
        idle_rounds = 0
        for round_count in range(1, rounds + 1):
            previous_count = len(self)
            if previous_count == len(self.is_realized) or idle_rounds >= max_idle_rounds:
                return round_count
            self.add_candidates(self.mutate_weights(self.weights[self.sample_parents()]))
            idle_rounds = 0 if len(self) > previous_count else idle_rounds + 1
        return rounds

    def sample_parents(self) -> NDArray[np.intp]:
        """Sample known labellings, mostly at Hamming distance 1 from a missing labelling."""
        rng = self.rng
        neighbours = rng.choice(np.flatnonzero(~self.is_realized), BATCH_SIZE) ^ rng.choice(
            self.bit_masks, BATCH_SIZE
        )
        is_usable = self.is_realized[neighbours] & (rng.random(BATCH_SIZE) < 0.8)
        return np.where(is_usable, neighbours, rng.choice(np.flatnonzero(self.is_realized), BATCH_SIZE))

    def mutate_weights(self, weights: Floats) -> Floats:
        rng, graph = self.rng, self.net.graph
        index = rng.integers(len(graph.classes))
        node_class = graph.classes[index]
        values = self.compute_values(weights, node_class.depth - 1)[0]
        # The coefficient of each weight of the class, at each of its nodes and each point.
        coefficients: Floats = np.zeros((len(weights), node_class.weight_count, node_class.size, len(self.X)))
        for node_index, node in enumerate(np.flatnonzero(graph.class_indices == index).tolist()):
            edges = graph.get_incoming_edges(node)
            for source, weight_index in zip(graph.sources[edges], graph.weight_indices[edges], strict=True):
                coefficients[:, weight_index - node_class.weights.start, node_index] += values[:, source]
        coefficients = coefficients.reshape(len(weights), node_class.weight_count, -1)
        class_weights = weights[:, None, node_class.weights.start : node_class.weights.stop]
        # Inputs have arbitrary units, so directions are isotropic in the sums instead of the weights.
        axes = (
            orthonormalize_columns(coefficients[0].T)[1].T
            if node_class.depth == 1
            else np.eye(node_class.weight_count)
        )
        direction = rng.standard_normal((len(weights), 1, len(axes))) @ axes
        sums, slopes = class_weights @ coefficients, direction @ coefficients
        if not slopes.any(axis=(1, 2)).all():
            return weights  # tied weights can cancel at every point
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings = -(sums / slopes)[:, 0]
            crossings = np.sort(np.where(crossings > 0, crossings, np.inf))
        step_scale = np.abs(sums).max(axis=(1, 2)) / np.abs(slopes).max(axis=(1, 2))
        crossings = np.pad(crossings, ((0, 0), (1, 1)), constant_values=(0, np.inf))
        crossing_counts = np.minimum(
            rng.geometric(0.45, len(weights)) - 1, np.isfinite(crossings).sum(axis=1) - 1
        )
        low, high = (crossings[np.arange(len(weights)), crossing_counts + i] for i in (0, 1))
        high = np.where(np.isfinite(high), high, 2 * low + step_scale)
        class_weights += (low + (high - low) * rng.uniform(0.1, 0.9, len(weights)))[:, None, None] * direction
        class_weights /= np.abs(class_weights).max(axis=2, keepdims=True)
        return weights

    def build_witnesses(self, points: ExactRows) -> Witnesses:
        """Round the weights to low-precision integers that preserve their labellings exactly."""
        witness_weights: dict[tuple[int, ...], list[int]] = {}
        codes = np.flatnonzero(self.is_realized)
        weights = self.weights[codes]
        for node_class in self.net.node_classes:
            weights[:, node_class.weights] /= np.abs(weights[:, node_class.weights]).max(
                axis=1, keepdims=True
            )
        for bits in (8, 24, 64, 512):
            integer_weights = [[int(w) for w in row] for row in np.rint(weights * 2.0**bits).tolist()]
            labellings = compute_exact_labellings(self.net, points, integer_weights)
            witness_weights = dict(zip(labellings, integer_weights, strict=True)) | witness_weights
            is_changed = np.array(labellings) @ self.bit_masks != codes
            if not is_changed.any():
                break
            codes, weights = codes[is_changed], weights[is_changed]
        return Witnesses(self.net, points, dict(sorted(witness_weights.items())))

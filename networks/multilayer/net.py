"""Threshold networks on any acyclic graph, with or without weight sharing (Shawe-Taylor 2.1)."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from fractions import Fraction
from itertools import pairwise
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.errors import NetworkError
from networks.multilayer.graph import (
    Edge,
    NetworkGraph,
    Node,
    NodeClass,
    check_edge_count,
    resolve_input_names,
    validate_edges,
    validate_hashable,
)
from networks.multilayer.layer_matrices import build_input_values, build_layer_matrices
from networks.validation import (
    Floats,
    MatrixLike,
    NumberLike,
    Points,
    count_errors,
    is_sign_uncertain,
    to_sequence,
    validate_integer,
)

# Maximum number of node values computed at once, which bounds the memory of prediction.
BLOCK_SIZE = 500_000


class EquivalenceNet:
    """A threshold network with tied weights (weight sharing). The weights are initially zero.

    Every node has a bias, and outputs 1 if its weighted sum is at least zero, otherwise 0. Nodes that share a
    weight class form a node class.

    Parameters
    ----------
    inputs
        Names of the inputs, or their number n for the names 0, ..., n−1.
    edges
        Triples (source, target, name of the weight class).
    outputs
        The output nodes. The default is the nodes without outgoing edges.
    biases
        A mapping from nodes to the weight classes of their biases. By default a node class shares one bias.

    Raises
    ------
    NetworkError
        If the graph of nodes or of node classes has a cycle, or the nodes of a class differ in their weight
        classes.

    Examples
    --------
    >>> from networks import EquivalenceNet
    >>> EquivalenceNet(2, [(0, "y", "w"), (1, "y", "w")]).with_weights([-2, 1]).predict([[1, 1], [0, 1]])
    array([1, 0])
    """

    def __init__(
        self,
        inputs: int | Iterable[Node],
        edges: Iterable[Edge],
        outputs: Iterable[Node] | None = None,
        *,
        biases: Mapping[Node, Hashable] | None = None,
    ) -> None:
        edge_list = validate_edges(edges, 3, "(source, target, weight class)")
        if not edge_list:
            raise NetworkError("a network needs at least one edge")
        if not isinstance(biases, Mapping | None):
            raise NetworkError(f"biases must be a dict from nodes to weight classes, not {biases!r:.40}")
        self.graph = NetworkGraph(resolve_input_names(inputs), edge_list, biases or {})
        if outputs is None:
            sources = {source for source, _, _ in edge_list}
            outputs = dict.fromkeys(target for _, target, _ in edge_list if target not in sources)
        if isinstance(outputs, str) or not isinstance(outputs, Iterable):
            outputs = [outputs]
        self.outputs = validate_hashable(tuple(outputs))
        for output in self.outputs:
            if self.graph.source_indices.get(output, 0) < self.graph.first_node:
                raise NetworkError(f"the output {output!r} is not a node that an edge leads to")
        if not self.outputs:
            raise NetworkError("a network needs at least one output")
        self.output_rows = [self.graph.source_indices[output] for output in self.outputs]
        self.layer_matrices = build_layer_matrices(self.graph)
        #: The labels that represent the outputs 0 and 1.
        self.classes = np.array([0, 1])
        self._weights = Points(np.zeros(self.weight_count))

    @property
    def inputs(self) -> int:
        """The number of inputs."""
        return len(self.graph.inputs)

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The computation nodes, in topological order."""
        return self.graph.nodes

    @property
    def node_count(self) -> int:
        """N in the bounds: the number of computation nodes."""
        return len(self.nodes)

    @property
    def weight_count(self) -> int:
        """W in the bounds: the number of weight classes, biases included."""
        return len(self.graph.labels)

    @property
    def node_classes(self) -> tuple[NodeClass, ...]:
        """The node classes, in topological order (Shawe-Taylor's lemma 2.4)."""
        return tuple(self.graph.classes)

    @property
    def weight_classes(self) -> dict[Hashable, list[tuple[Node, Node]]]:
        """The edges of each weight class, in the order of `weights`. A bias is an edge from `BIAS`."""
        graph = self.graph
        classes: dict[Hashable, list[tuple[Node, Node]]] = {label: [] for label in graph.labels}
        for source, target, weight_index in zip(
            graph.sources, graph.targets, graph.weight_indices, strict=True
        ):
            classes[graph.labels[weight_index]].append((graph.names[source], graph.nodes[target]))
        return classes

    @property
    def layer_sizes(self) -> tuple[int, ...] | None:
        """(inputs, hidden..., outputs) for fully connected layers without sharing, otherwise None."""
        graph, previous_nodes = self.graph, np.arange(2, self.graph.first_node)
        if self.weight_count < len(graph.weight_indices):
            return None
        for level in self.layer_matrices:
            if level.source_rows[1:].tolist() != previous_nodes.tolist() or len(
                level.weight_indices
            ) != np.prod(level.shape):
                return None
            previous_nodes = np.arange(level.rows.start, level.rows.stop)
        sizes = self.inputs, *(level.shape[0] for level in self.layer_matrices)
        return sizes if sorted(self.output_rows) == previous_nodes.tolist() else None

    @property
    def weights(self) -> Floats:
        """One value per weight class. The array is read-only: use `with_weights`."""
        weights = self._weights.floats[:, 0]
        weights.flags.writeable = False
        return weights

    def with_weights(self, weights: MatrixLike | Mapping[Any, NumberLike]) -> Self:
        """Return a copy with new `weights`: a vector, or a dict of the weight classes to update."""
        if isinstance(weights, Mapping):
            current = dict(
                zip(self.graph.labels, (row[0] for row in self._weights.get_exact_rows()), strict=True)
            )
            if unknown := [label for label in weights if label not in current]:
                raise NetworkError(f"there is no weight class {unknown[0]!r}: see weight_classes")
            weights = list({**current, **weights}.values())
        result = copy(self)
        result._weights = Points(weights, "weights")
        if result._weights.floats.shape != (self.weight_count, 1):
            raise NetworkError(
                f"weights must be a flat list of {self.weight_count}, one for each weight class"
            )
        return result

    def states(self, X: MatrixLike) -> NDArray[np.uint8]:
        """Return the exact output of every node, in the order of `nodes`, for each row of `X`."""
        return self.compute_values(self.validate_points(X), slice(self.graph.first_node, None))

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Return the labels, with shape (n_samples,), or (n_samples, n_outputs) for several outputs."""
        labels = self.classes[self.compute_values(self.validate_points(X), self.output_rows)]
        return labels[:, 0] if len(self.outputs) == 1 else labels

    def mistakes(self, X: MatrixLike, y: ArrayLike) -> int:
        """Return the number of examples on which any output differs from `y`."""
        return count_errors(self.predict(X), y, self.classes)

    def validate_points(self, X: MatrixLike) -> Points:
        """Validate `X` and convert it to `Points`. Images and sequences are flattened in C order."""
        points = Points(_flatten_samples(X))
        if (column_count := points.floats.shape[1]) != self.inputs:
            raise NetworkError(
                f"the network takes rows of {self.inputs} inputs, and X has rows of {column_count}"
            )
        return points

    def compute_values(self, points: Points, rows: slice | list[int]) -> NDArray[np.uint8]:
        """Return the values of the sources `rows`, indexed as in `graph`, at each point."""
        blocks = []
        matrices = [level.build_matrix(self.weights) for level in self.layer_matrices]
        block_rows = max(16, BLOCK_SIZE // len(self.graph.names))
        for start in range(0, max(1, len(points)), block_rows):
            values = build_input_values(self.graph, points.floats[start : start + block_rows])
            max_values = np.abs(values).max(axis=0)
            for level, matrix in zip(self.layer_matrices, matrices, strict=True):
                with np.errstate(over="ignore", invalid="ignore"):
                    sums = matrix @ values[level.source_rows]
                    magnitudes = np.outer(abs(matrix).sum(axis=1), max_values)
                values[level.rows] = sums >= 0
                is_integer = self._weights.is_integer and (points.is_integer or not level.reads_inputs)
                is_uncertain = is_sign_uncertain(sums, magnitudes, level.fan_in)
                if (is_integer and magnitudes.max(initial=0) < 2**52) or not is_uncertain.any():
                    continue
                # A sum whose terms are all zero is exact.
                is_uncertain &= (matrix != 0) @ (values[level.source_rows] != 0).astype(float) > 0
                for row, example in np.argwhere(is_uncertain).tolist():
                    is_active = self._evaluate_node_exactly(
                        level.first + row, points.get_exact_row(start + example), values[:, example]
                    )
                    values[level.rows.start + row, example] = is_active
            blocks.append(values[rows].T.astype(np.uint8))
        return np.concatenate(blocks)

    def _evaluate_node_exactly(self, node: int, point: Sequence[Fraction], values: Floats) -> bool:
        graph, total = self.graph, Fraction(0)
        edges = graph.get_incoming_edges(node)
        for source, weight_index in zip(
            graph.sources[edges].tolist(), graph.weight_indices[edges].tolist(), strict=True
        ):
            if value := point[source - 2] if 2 <= source < graph.first_node else int(values[source]):
                total += value * self._weights.get_exact_row(weight_index)[0]
        return total >= 0

    def __repr__(self) -> str:
        counts = f"inputs={self.inputs}, nodes={self.node_count}, weights={self.weight_count}"
        return f"{type(self).__name__}({counts}, outputs={len(self.outputs)})"


class ThresholdNet(EquivalenceNet):
    """A threshold network without weight sharing.

    Parameters
    ----------
    inputs, outputs
        As for `EquivalenceNet`.
    edges
        Pairs (source, target). The pair also names the edge's weight; a bias is named (BIAS, node).

    Examples
    --------
    >>> from networks import ThresholdNet
    >>> ThresholdNet(2, [(0, "or"), (1, "or")]).with_weights([-1, 1, 1]).predict([[0, 0], [0, 1]])
    array([0, 1])
    """

    def __init__(
        self,
        inputs: int | Iterable[Node],
        edges: Iterable[tuple[Node, Node]],
        outputs: Iterable[Node] | None = None,
    ) -> None:
        pairs = validate_edges(edges, 2, "(source, target)")
        super().__init__(inputs, [(*pair, pair) for pair in pairs], outputs)

    @classmethod
    def layers(cls, sizes: Iterable[int]) -> Self:
        """Build fully connected layers of `sizes`, inputs first. A node is (layer, position)."""
        counts = [validate_integer(size, "the size of a layer", 1) for size in to_sequence(sizes)]
        if len(counts) < 2:
            raise NetworkError("sizes must list the inputs and at least one layer, as in [2, 2, 1]")
        check_edge_count(sum(a * b for a, b in pairwise(counts)))
        names = [[(layer, i) for i in range(count)] for layer, count in enumerate(counts)]
        return cls(
            names[0],
            [
                (a, b)
                for previous_nodes, next_nodes in pairwise(names)
                for b in next_nodes
                for a in previous_nodes
            ],
        )


def _flatten_samples(X: MatrixLike) -> MatrixLike:
    try:
        array = np.asanyarray(X, dtype=None if hasattr(X, "__array__") else object)
    except ValueError:
        return X
    return array.reshape(len(array), prod(array.shape[1:])) if array.ndim > 2 else X

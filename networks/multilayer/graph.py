"""The graph of a threshold network, with its node classes and weight classes (Shawe-Taylor 2.2, 2.4)."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from networks.errors import NetworkError
from networks.validation import validate_integer

type Node = Hashable
type Edge = tuple[Node, Node, Hashable]
MAX_EDGES = 2_000_000


class Constant(Enum):
    """Constant sources: `BIAS`, the 1 that a bias multiplies, and `ZERO`, for zero padding."""

    BIAS = 1
    ZERO = 0

    def __repr__(self) -> str:
        return self.name


BIAS, ZERO = Constant.BIAS, Constant.ZERO


@dataclass(frozen=True)
class NodeClass:
    """Nodes that share their weights. Each class is one factor of Shawe-Taylor's product bound.

    Examples
    --------
    >>> from networks import convolutional_net
    >>> node_class = convolutional_net(4, [(2, 1)]).node_classes[0]
    >>> node_class.size, node_class.weight_count, node_class.depth
    (3, 3, 1)
    """

    nodes: tuple[Node, ...]
    #: Indices into the network's `weights` of the weight classes of these nodes, including biases.
    weights: range
    #: Whether one weight class is the bias of all these nodes, and is used by no other edge.
    bias_is_own_class: bool
    #: 1 if all sources are inputs, otherwise 1 plus the maximum depth of a source.
    depth: int

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def weight_count(self) -> int:
        """The number of weight classes, including biases."""
        return len(self.weights)


class NetworkGraph:
    """A validated graph as arrays. Sources are indexed in the order BIAS, ZERO, inputs, nodes by depth."""

    def __init__(
        self, inputs: tuple[Node, ...], edges: Sequence[Edge], biases: Mapping[Node, Hashable]
    ) -> None:
        check_edge_count(len(edges))
        self.inputs = inputs
        incoming_edges = _collect_incoming_edges(inputs, edges)
        for node, label in biases.items():
            if node not in incoming_edges:
                raise NetworkError(f"{node!r} has a bias, but no edge leads to it")
            incoming_edges[node].insert(0, (BIAS, label))
        groups = _partition_nodes(incoming_edges)
        for group in groups:
            for node in group:
                if node not in biases:
                    incoming_edges[node].insert(0, (BIAS, (BIAS, group[0])))

        self.labels: list[Hashable] = []
        self.classes: list[NodeClass] = []
        for depth, group in _sort_by_depth(groups, incoming_edges):
            labels = _collect_shared_labels(group, incoming_edges)
            has_own_bias = all(
                (source is BIAS) == (label == labels[0])
                for node in group
                for source, label in incoming_edges[node]
            )
            start = len(self.labels)
            self.labels += labels
            self.classes.append(NodeClass(tuple(group), range(start, len(self.labels)), has_own_bias, depth))
        label_indices = {label: i for i, label in enumerate(self.labels)}
        if len(label_indices) < len(self.labels):
            raise NetworkError("a weight class has the name of a default bias: rename it")

        self.nodes = tuple(node for node_class in self.classes for node in node_class.nodes)
        self.names = (BIAS, ZERO, *inputs, *self.nodes)
        self.source_indices = {name: i for i, name in enumerate(self.names)}
        self.first_node = 2 + len(inputs)
        #: The source index and the weight class index of each edge, sorted by target.
        self.sources = np.array(
            [self.source_indices[source] for node in self.nodes for source, _ in incoming_edges[node]]
        )
        self.weight_indices = np.array(
            [label_indices[label] for node in self.nodes for _, label in incoming_edges[node]]
        )
        #: The edges into node i are starts[i]:starts[i+1], and the first is its bias.
        self.starts = np.cumsum([0, *(len(incoming_edges[node]) for node in self.nodes)])
        self.targets = np.repeat(np.arange(len(self.nodes)), np.diff(self.starts))
        #: The node class index of each node.
        self.class_indices = np.repeat(
            np.arange(len(self.classes)), [node_class.size for node_class in self.classes]
        )

    def get_incoming_edges(self, node: int) -> slice:
        return slice(self.starts[node], self.starts[node + 1])


def check_edge_count(edge_count: int) -> None:
    if edge_count > MAX_EDGES:
        raise NetworkError(f"a network may have up to {MAX_EDGES:,} edges, and this one has more")


def resolve_input_names(inputs: int | Iterable[Node]) -> tuple[Node, ...]:
    """Return the names in `inputs`, or 0, ..., n−1 if it is an integer n."""
    if np.iterable(inputs) and not isinstance(inputs, str):
        return validate_hashable(tuple(inputs))
    check_edge_count(count := validate_integer(inputs, "inputs", 1))
    return tuple(range(count))


def validate_edges(edges: Iterable[Any], length: int, edge_format: str) -> list[Any]:
    if not np.iterable(edges):
        raise NetworkError(f"edges must be a list of {edge_format}, not {edges!r:.40}")
    edge_list = list(edges)
    for edge in edge_list:
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) != length:
            raise NetworkError(f"an edge must be {edge_format}, not {edge!r:.60}")
    return [validate_hashable(tuple(edge)) for edge in edge_list]


def validate_hashable(names: tuple[Node, ...]) -> tuple[Node, ...]:
    try:
        hash(names)
    except TypeError:
        raise NetworkError(
            f"names must be hashable, such as text, numbers or tuples, unlike {names!r:.60}"
        ) from None
    return names


type IncomingEdges = dict[Node, list[tuple[Node, Hashable]]]


def _collect_incoming_edges(inputs: tuple[Node, ...], edges: Sequence[Edge]) -> IncomingEdges:
    valid_sources = {*inputs, BIAS, ZERO}
    if not inputs or len(valid_sources) < len(inputs) + 2:
        raise NetworkError("there must be at least one input, and the inputs must have distinct names")
    incoming_edges: IncomingEdges = {}
    for source, target, label in edges:
        incoming_edges.setdefault(target, []).append((source, label))
    for target, pairs in incoming_edges.items():
        if target in valid_sources:
            raise NetworkError(f"an edge leads into the input {target!r}")
        seen_sources = set()
        for source, _ in pairs:
            if source is BIAS:
                raise NetworkError(f"{target!r} has a bias already: it takes no edge from BIAS")
            if source in seen_sources and source is not ZERO:
                raise NetworkError(f"the edge from {source!r} to {target!r} is given twice")
            if source not in valid_sources and source not in incoming_edges:
                raise NetworkError(
                    f"{source!r} feeds {target!r}, but is not an input, and no edge leads to it"
                )
            seen_sources.add(source)
    return incoming_edges


def label_components(count: int, first: Sequence[int], second: Sequence[int]) -> list[int]:
    """Return the component index of each of `count` vertices, given the edges (first[i], second[i])."""
    graph = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return list(connected_components(graph, directed=False)[1].tolist())


def _partition_nodes(incoming: IncomingEdges) -> list[list[Node]]:
    """Return the finest partition of the nodes in which each weight class has targets in only one part."""
    first_target: dict[Hashable, int] = {}
    links = {
        (first_target.setdefault(label, i), i)
        for i, pairs in enumerate(incoming.values())
        for _, label in pairs
    }
    has_sharing = any(first != second for first, second in links)
    group_indices = (
        label_components(len(incoming), *zip(*links, strict=True)) if has_sharing else range(len(incoming))
    )
    groups: dict[int, list[Node]] = {}
    for group_index, node in zip(group_indices, incoming, strict=True):
        groups.setdefault(group_index, []).append(node)
    return list(groups.values())


def _collect_shared_labels(group: list[Node], incoming: IncomingEdges) -> list[Hashable]:
    labels = dict.fromkeys(label for _, label in incoming[group[0]])
    for node in group[1:]:
        if unmatched_labels := labels.keys() ^ {label for _, label in incoming[node]}:
            raise NetworkError(
                f"tied weights put {group[0]!r} and {node!r} in one class, so they need the same weight "
                f"classes, but only one has {min(map(repr, unmatched_labels))}: "
                "give the other an edge from ZERO for it"
            )
    return list(labels)


def _sort_by_depth(groups: list[list[Node]], incoming: IncomingEdges) -> list[tuple[int, list[Node]]]:
    group_by_node = {node: i for i, group in enumerate(groups) for node in group}
    predecessors = {
        i: {
            group_by_node[source] for node in group for source, _ in incoming[node] if source in group_by_node
        }
        for i, group in enumerate(groups)
    }
    depths: dict[int, int] = {}
    try:
        for i in TopologicalSorter(predecessors).static_order():
            depths[i] = 1 + max((depths[j] for j in predecessors[i]), default=0)
    except CycleError as error:
        raise _build_cycle_error([groups[i][0] for i in error.args[1]], incoming) from None
    return [(depths[i], groups[i]) for i in sorted(range(len(groups)), key=depths.__getitem__)]


def _build_cycle_error(representatives: list[Node], incoming: IncomingEdges) -> NetworkError:
    try:
        TopologicalSorter(
            {node: [source for source, _ in pairs] for node, pairs in incoming.items()}
        ).prepare()
    except CycleError as error:
        return NetworkError(f"the graph has a cycle: {' -> '.join(map(repr, error.args[1])):.200}")
    return NetworkError(
        f"the class of {representatives[0]!r} feeds itself, as in an unrolled recurrent network, "
        "and Shawe-Taylor's bounds are false unless the graph of node classes is acyclic: "
        "untie the weights of different steps"
    )

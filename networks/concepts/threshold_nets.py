"""Exact counts for a threshold network, by walking the arrangement of one node class at a time.

Once the outputs of the earlier classes are fixed, each pair of a node and a point is a vector in the weight
space of the node's class. The sign patterns of these vectors are the possible outputs of the class.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import compress
from math import comb, prod
from typing import NamedTuple

from networks.algebraic import Exact, Point
from networks.concepts.base import TabulatedClass
from networks.concepts.hypotheses import Hypothesis, NetworkRule
from networks.concepts.sample import Sample
from networks.errors import NetworkError
from networks.multilayer.graph import BIAS
from networks.multilayer.net import EquivalenceNet
from networks.shattering.cost import cover_count
from networks.shattering.faces import find_patterns

MAX_EDGES = 10_000


class _Prefix(NamedTuple):
    """The first `class_count` node classes: the mask of each of their nodes, and their weights."""

    class_count: int
    masks: tuple[int, ...]
    weights: Point


class NetworkStates:
    """The number of state sequences of `net` on `sample`, and weights for each sequence of its outputs.

    In a key of `outputs`, the mask of output k is shifted left by k times the number of points.
    """

    def __init__(self, net: EquivalenceNet, sample: Sample) -> None:
        if sample.inputs != net.inputs:
            raise NetworkError(f"the network takes points with {net.inputs} coordinates, not {sample.inputs}")
        self._net, self._sample, graph = net, sample, net.graph
        #: For each class, for each of its nodes, the pairs (source, weight index within the class).
        self._edges: list[list[list[tuple[int, int]]]] = [[] for _ in graph.classes]
        for node, index in enumerate(graph.class_indices.tolist()):
            edges, start = graph.get_incoming_edges(node), graph.classes[index].weights.start
            pairs = zip(
                graph.sources[edges].tolist(), (graph.weight_indices[edges] - start).tolist(), strict=True
            )
            self._edges[index].append(list(pairs))
        self._patterns: dict[tuple[Point, ...], list[tuple[list[int], Point]]] = {}
        self._steps = list(map(self._estimate_steps, range(len(graph.classes))))
        self.state_count, self.outputs = 0, dict[int, Point]()
        last_index = len(graph.classes) - 1
        for prefix in sample.budget.walk_tree(
            _Prefix(0, (), ()),
            lambda prefix: self._extend(prefix) if prefix.class_count < last_index else [],
            lambda prefix: self._steps[prefix.class_count],
        ):
            if prefix.class_count == last_index:
                self._record_outputs(prefix)

    def _estimate_steps(self, index: int) -> int:
        """Return the `Budget` steps of extending one prefix by the node class `index`."""
        graph, nodes, point_count = self._net.graph, self._edges[index], self._sample.size
        width, vector_count, reads_inputs = graph.classes[index].weight_count, 0, False
        for edges in nodes:
            has_input = any(2 <= source < graph.first_node for source, _ in edges)
            vector_count += point_count if has_input else min(point_count, 1 << len(edges) - 1)
            reads_inputs |= has_input
        steps = 100 + 6 * vector_count * len(nodes[0])
        if not reads_inputs:  # The coordinates of a vector count the active sources of each weight class.
            sizes = Counter(weight for source, weight in nodes[0] if source)
            vector_count = min(vector_count, prod(size + 1 for size in sizes.values()))
        steps += (pattern_count := cover_count(vector_count, width)) * (6 + 4 * len(nodes))
        # Only inputs beside hidden nodes give vectors that are too varied for the cache of patterns.
        return steps + (3000 + 50 * pattern_count if reads_inputs and graph.classes[index].depth > 1 else 0)

    def _group_vectors(self, prefix: _Prefix) -> dict[Point, int]:
        """Map each distinct vector of the next class to its (node, point) pairs, as concatenated masks."""
        sample, first_node = self._sample, self._net.graph.first_node
        width, groups = self._net.graph.classes[prefix.class_count].weight_count, dict[Point, int]()
        for position, edges in enumerate(self._edges[prefix.class_count]):
            # A cell is a set of points on which all sources of the node agree.
            if any(2 <= source < first_node for source, _ in edges):
                cells = [1 << i for i in range(sample.size)]
            else:
                cells = [sample.full_mask]
                for mask in (
                    prefix.masks[source - first_node] for source, _ in edges if source >= first_node
                ):
                    cells = [part for cell in cells for part in (cell & mask, cell & ~mask) if part]
            for cell in cells:
                vector: list[Exact] = [0] * width
                for source, index in edges:
                    if source >= first_node:
                        vector[index] += 1 if cell & prefix.masks[source - first_node] else 0
                    elif source >= 2:
                        vector[index] += sample.points[cell.bit_length() - 1][source - 2]
                    else:
                        vector[index] += self._net.graph.names[source] is BIAS
                key = tuple(vector)
                groups[key] = groups.get(key, 0) | cell << position * sample.size
        return groups

    def _iter_class_states(self, prefix: _Prefix) -> Iterator[tuple[int, Point]]:
        """Yield the concatenated masks of the next class's nodes, with weights that give them."""
        groups = self._group_vectors(prefix)
        vectors = tuple(sorted(groups))
        if (patterns := self._patterns.get(vectors)) is None:
            if len(self._patterns) > 10_000:
                self._patterns.clear()
            patterns = self._patterns[vectors] = [
                ([mask >> i & 1 for i in range(len(vectors))], weights)
                for mask, weights in find_patterns(vectors, self._sample.budget).items()
            ]
        masks = [groups[vector] for vector in vectors]
        return ((sum(compress(masks, flags)), weights) for flags, weights in patterns)

    def _extend(self, prefix: _Prefix) -> list[_Prefix]:
        size, full_mask = self._sample.size, self._sample.full_mask
        shifts = range(0, size * len(self._edges[prefix.class_count]), size)
        return [
            _Prefix(
                prefix.class_count + 1,
                (*prefix.masks, *[states >> shift & full_mask for shift in shifts]),
                prefix.weights + weights,
            )
            for states, weights in self._iter_class_states(prefix)
        ]

    def _record_outputs(self, prefix: _Prefix) -> None:
        sample, first_node, earlier_count = self._sample, self._net.graph.first_node, len(prefix.masks)
        fixed_mask, shifts = 0, []
        for k, row in enumerate(self._net.output_rows):
            if (node := row - first_node) < earlier_count:
                fixed_mask |= prefix.masks[node] << k * sample.size
            else:
                shifts.append(((node - earlier_count) * sample.size, k * sample.size))
        is_only_output = shifts == [(0, 0)] and len(self._edges[-1]) == 1
        for states, weights in self._iter_class_states(prefix):
            self.state_count += 1
            key = states if is_only_output else sum((states >> a & sample.full_mask) << b for a, b in shifts)
            if fixed_mask | key not in self.outputs:
                self.outputs[fixed_mask | key] = prefix.weights + weights
        sample.budget.check_memory(len(self.outputs))


def compute_product_bound(net: EquivalenceNet, point_count: int) -> int:
    """Return Shawe-Taylor's bound on the state sequences: a product with one factor for each node class."""
    return prod(
        cover_count(point_count * part.size, part.weight_count)
        if part.bias_is_own_class
        else sum(comb(point_count * part.size, k) for k in range(part.weight_count + 1))
        for part in net.node_classes
    )


def validate_net(net: object) -> EquivalenceNet:
    if not isinstance(net, EquivalenceNet):
        raise NetworkError(f"net must be a threshold network, not {net!r:.60}")
    if len(net.graph.sources) > MAX_EDGES:
        raise NetworkError(f"exact counts take networks of up to {MAX_EDGES:,} edges")
    return net


class ThresholdNets(TabulatedClass[Point]):
    """The functions that one threshold network computes, over all of its weights.

    Parameters
    ----------
    net : ThresholdNet or EquivalenceNet
        A network with one output. For several, see `networks.count_network_states`.

    Examples
    --------
    >>> from networks import ThresholdNet, concepts, find_dichotomies
    >>> square = [(0, 0), (0, 1), (1, 0), (1, 1)]
    >>> find_dichotomies(square, concepts.ThresholdNets(ThresholdNet.layers([2, 2, 1]))).value
    16
    """

    def __init__(self, net: EquivalenceNet) -> None:
        self.net = validate_net(net)
        if len(net.outputs) != 1:
            raise NetworkError(f"net must have one output, not {len(net.outputs)}: use count_network_states")

    def get_states(self, sample: Sample) -> NetworkStates:
        return sample.compute_once((self, "states"), lambda: NetworkStates(self.net, sample))

    def build_table(self, sample: Sample) -> dict[int, Point]:
        return self.get_states(sample).outputs

    def build_hypothesis(self, sample: Sample, mask: int, entry: Point) -> Hypothesis:
        return NetworkRule(self.net, entry)

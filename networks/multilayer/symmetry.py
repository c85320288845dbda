"""Symmetry networks, whose classes are the orbits of a group of automorphisms (Shawe-Taylor 2.1, 2.3)."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from networks.errors import NetworkError
from networks.multilayer.graph import (
    Node,
    check_edge_count,
    label_components,
    resolve_input_names,
    validate_edges,
)
from networks.multilayer.net import EquivalenceNet
from networks.validation import validate_integer, validate_list

MAX_GROUP_ORDER = 5040
type Permutation = tuple[int, ...]


class SymmetryNet(EquivalenceNet):
    """A threshold network whose outputs are invariant under a permutation group, for all weights.

    Parameters
    ----------
    inputs, edges, outputs
        As for `ThresholdNet`.
    generators
        Dicts from nodes and inputs to their images; omitted nodes are fixed. Each must map inputs to inputs
        and edges to edges, and fix every output.

    Examples
    --------
    >>> from networks import SymmetryNet
    >>> SymmetryNet(2, [(0, "y"), (1, "y")], [{0: 1, 1: 0}]).weight_count
    2
    """

    def __init__(
        self,
        inputs: int | Iterable[Node],
        edges: Iterable[tuple[Node, Node]],
        generators: Iterable[Mapping[Node, Node]],
        outputs: Iterable[Node] | None = None,
    ) -> None:
        names, pairs = resolve_input_names(inputs), validate_edges(edges, 2, "(source, target)")
        self.generators = tuple(validate_list(generators, "generators"))
        index_by_pair = {pair: i for i, pair in enumerate(pairs)}
        images = []
        for generator_number, generator in enumerate(self.generators, 1):
            _check_generator(generator_number, generator, set(names), {target for _, target in pairs})
            for source, target in pairs:
                image = generator.get(source, source), generator.get(target, target)
                if image not in index_by_pair:
                    raise NetworkError(
                        f"generator {generator_number} maps the edge {source, target} to {image}, "
                        "which is not an edge"
                    )
                images.append(index_by_pair[image])
        orbits = (
            label_components(len(pairs), list(range(len(pairs))) * len(self.generators), images)
            if pairs
            else []
        )
        representatives: dict[int, tuple[Node, Node]] = {}
        labelled_edges = [
            (a, b, representatives.setdefault(orbit, (a, b)))
            for (a, b), orbit in zip(pairs, orbits, strict=True)
        ]
        super().__init__(names, labelled_edges, outputs)
        for generator_number, generator in enumerate(self.generators, 1):
            if moved_outputs := [
                output for output in self.outputs if generator.get(output, output) != output
            ]:
                raise NetworkError(
                    f"generator {generator_number} moves the output {moved_outputs[0]!r}, and must fix it"
                )

    @classmethod
    def layers(
        cls,
        permutations: Iterable[Sequence[int]],
        channels: Iterable[int] = (1,),
        dense: Iterable[int] = (),
        outputs: int = 1,
        *,
        regular: bool = False,
    ) -> Self:
        """Build fully connected layers that are invariant under a group of input permutations.

        Parameters
        ----------
        permutations
            Generators of the group. Each lists the images of 0, 1, ..., n−1.
        channels
            Number of channels in each equivariant hidden layer.
        dense, outputs
            Sizes of the subsequent layers, whose nodes the group fixes.
        regular
            Whether a channel has one node per group element, instead of one per input.
        """
        input_action = _validate_permutations(permutations)
        channel_action = _compute_regular_action(input_action) if regular else input_action
        trivial_action: list[Permutation] = [(0,)] * len(input_action)
        layer_specs = [(1, input_action)]
        layer_specs += [
            (validate_integer(count, "channels", 1), channel_action)
            for count in validate_list(channels, "channels")
        ]
        sizes = [*validate_list(dense, "dense"), outputs]
        layer_specs += [
            (validate_integer(count, "the size of a layer", 1), trivial_action) for count in sizes
        ]
        check_edge_count(
            sum(a * b for a, b in pairwise(count * len(action[0]) for count, action in layer_specs))
        )
        names = [
            [(layer, channel, i) for channel in range(count) for i in range(len(action[0]))]
            for layer, (count, action) in enumerate(layer_specs)
        ]
        generators: list[Mapping[Node, Node]] = [
            {
                (layer, c, i): (layer, c, layer_specs[layer][1][g][i])
                for nodes in names
                for layer, c, i in nodes
            }
            for g in range(len(input_action))
        ]
        return cls(
            names[0],
            [
                (a, b)
                for previous_nodes, next_nodes in pairwise(names)
                for b in next_nodes
                for a in previous_nodes
            ],
            generators,
        )


def _check_generator(generator_number: int, generator: object, inputs: set[Node], nodes: set[Node]) -> None:
    if not isinstance(generator, Mapping):
        raise NetworkError(
            f"generator {generator_number} must be a dict from nodes to nodes, not {generator!r:.40}"
        )
    if set(generator) != set(generator.values()):
        raise NetworkError(
            f"generator {generator_number} is not a permutation: its keys and its values must be the same"
        )
    for node, image in generator.items():
        if node not in inputs and node not in nodes:
            raise NetworkError(f"generator {generator_number} moves {node!r}, which is not in the network")
        if (node in inputs) != (image in inputs):
            raise NetworkError(
                f"generator {generator_number} maps {node!r} to {image!r}, and only one is an input"
            )


def _validate_permutations(permutations: Iterable[Sequence[int]]) -> list[Permutation]:
    permutation_list = validate_list(permutations, "permutations")
    if not permutation_list or not all(
        np.ndim(permutation) == 1 and len(permutation) for permutation in permutation_list
    ):
        raise NetworkError("permutations must be a list of lists, such as [[1, 2, 0]]")
    for permutation in permutation_list:
        if sorted(permutation) != list(range(len(permutation_list[0]))):
            raise NetworkError(
                f"{list(permutation)!r:.60} is not a permutation of 0, ..., {len(permutation_list[0]) - 1}"
            )
    return [tuple(map(int, permutation)) for permutation in permutation_list]


def _compute_regular_action(generators: list[Permutation]) -> list[Permutation]:
    """Return the permutation of the group elements by left multiplication with each generator."""
    elements = [tuple(range(len(generators[0])))]
    index_by_element = {elements[0]: 0}
    images: list[list[int]] = [[] for _ in generators]
    for element in elements:
        for generator, row in zip(generators, images, strict=True):
            product = tuple(generator[i] for i in element)
            if product not in index_by_element:
                index_by_element[product] = len(elements)
                elements.append(product)
            row.append(index_by_element[product])
        if len(elements) > MAX_GROUP_ORDER:
            raise NetworkError(f"the group has over {MAX_GROUP_ORDER:,} elements: use regular=False")
    return [tuple(row) for row in images]

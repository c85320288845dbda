"""Weights that realize labellings, and their verification in integer arithmetic."""

from dataclasses import dataclass
from math import lcm
from typing import Any

import numpy as np

from networks.errors import NetworkError
from networks.multilayer.net import EquivalenceNet
from networks.validation import ExactRows

type Labelling = tuple[int, ...]


def compute_exact_labellings(
    net: EquivalenceNet, points: ExactRows, weights: list[list[int]]
) -> list[Labelling]:
    """Return the labelling of `points` under each vector of integer `weights`, without rounding."""
    if not points or not weights:
        return [()] * len(weights)
    graph, scale = net.graph, lcm(*(value.denominator for point in points for value in point))
    class_weights = np.array(weights, dtype=object).T[:, :, None]
    inputs = np.array([[int(value * scale) for value in point] for point in points], dtype=object)
    values: list[Any] = [scale, 0, *inputs.T]
    for node in range(net.node_count):
        edges = zip(
            graph.sources[graph.get_incoming_edges(node)],
            graph.weight_indices[graph.get_incoming_edges(node)],
            strict=True,
        )
        total = sum(class_weights[weight_index] * values[source] for source, weight_index in edges)
        values.append(np.asarray(total >= 0).astype(object) * scale)
    outputs = np.broadcast_to(values[net.output_rows[0]] != 0, (len(weights), len(points)))
    return [tuple(row) for row in outputs.astype(int).tolist()]


@dataclass(frozen=True, repr=False)
class Witnesses:
    """Verified integer weights for some labellings of `points`. Other labellings may be realizable too.

    Examples
    --------
    >>> from networks import ThresholdNet, Witnesses
    >>> witnesses = Witnesses(ThresholdNet.layers([1, 1]), [[0]], {(0,): [-1, 0], (1,): [1, 0]})
    >>> witnesses.shattered, witnesses.vc_lower_bound
    (True, 1)
    """

    net: EquivalenceNet
    points: ExactRows
    #: Maps a labelling, as a tuple of 0 and 1, to weights for `net.with_weights`.
    weights: dict[Labelling, list[int]]

    def __post_init__(self) -> None:
        self.check()

    def check(self) -> None:
        """Evaluate every witness exactly, and raise `NetworkError` if its labelling differs."""
        labellings = compute_exact_labellings(self.net, self.points, list(self.weights.values()))
        for claimed_labelling, computed_labelling in zip(self.weights, labellings, strict=True):
            if claimed_labelling != computed_labelling:
                raise NetworkError(f"the weights for {claimed_labelling} give {computed_labelling}")

    @property
    def shattered(self) -> bool:
        """Whether all labellings have a witness. False does not prove that the set is not shattered."""
        return len(self.weights) == 1 << len(self.points)

    @property
    def vc_lower_bound(self) -> int:
        """The lower bound on the VC dimension that Sauer's lemma gives for the number of labellings."""
        size, sauer_bound, term = 0, 1, 1
        while sauer_bound < len(self.weights):
            size += 1
            term = term * (len(self.points) - size + 1) // size
            sauer_bound += term
        return size

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        qualifier = "all" if self.shattered else "at least"
        return (
            f"<{qualifier} {len(self)} labellings of {len(self.points)} points: "
            f"the VC dimension is at least {self.vc_lower_bound}>"
        )

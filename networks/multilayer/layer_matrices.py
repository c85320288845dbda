"""The nodes of one depth, as a matrix that maps the values of their sources to their weighted sums."""

import numpy as np
lazy from scipy.sparse import csr_array

from networks.multilayer.graph import NetworkGraph
from networks.validation import Floats

# A dense product is faster than a sparse one up to this ratio of matrix entries to edges.
MAX_DENSE_RATIO = 16


class LayerMatrix:
    """The nodes `first:stop`, of equal depth. Value arrays have shape (n_sources, n_samples)."""

    def __init__(self, graph: NetworkGraph, first: int, stop: int) -> None:
        self.first = first
        self.rows = slice(graph.first_node + first, graph.first_node + stop)
        edges = slice(graph.starts[first], graph.starts[stop])
        self.source_rows, self._columns = np.unique(graph.sources[edges], return_inverse=True)
        self._targets = graph.targets[edges] - first
        self._starts = graph.starts[first : stop + 1] - graph.starts[first]
        self.weight_indices = graph.weight_indices[edges]
        self.shape = stop - first, len(self.source_rows)
        self.reads_inputs = bool(((self.source_rows >= 2) & (self.source_rows < graph.first_node)).any())
        self.fan_in = int(np.diff(self._starts).max())
        self._is_dense = self.shape[0] * self.shape[1] <= max(
            MAX_DENSE_RATIO * len(self.weight_indices), 10_000
        )

    def build_dense_matrices(self, weights: Floats) -> Floats:
        """Return a dense weight matrix for each vector in `weights`."""
        matrices = np.zeros(weights.shape[:-1] + self.shape)
        matrices[..., self._targets, self._columns] = weights[..., self.weight_indices]
        return matrices

    def build_matrix(self, weights: Floats) -> Floats | csr_array:
        if self._is_dense:
            return self.build_dense_matrices(weights)
        return csr_array((weights[self.weight_indices], self._columns, self._starts), shape=self.shape)

    def compute_gradient(self, errors: Floats, values: Floats, weight_count: int) -> Floats:
        """Return, for each weight class, the sum of error·value over its edges and the examples."""
        if self._is_dense:
            return np.bincount(
                self.weight_indices, (errors @ values.T)[self._targets, self._columns], weight_count
            )
        total = np.zeros(weight_count)
        for start in range(0, len(self.weight_indices), 1024):
            chunk = slice(start, start + 1024)
            products = np.einsum("ij,ij->i", errors[self._targets[chunk]], values[self._columns[chunk]])
            np.add.at(total, self.weight_indices[chunk], products)
        return total


def build_layer_matrices(graph: NetworkGraph) -> list[LayerMatrix]:
    depths = np.array([node_class.depth for node_class in graph.classes])[graph.class_indices]
    boundaries = np.searchsorted(depths, np.arange(1, depths[-1] + 2)).tolist()
    return [LayerMatrix(graph, boundaries[i], boundaries[i + 1]) for i in range(depths[-1])]


def build_input_values(graph: NetworkGraph, X: Floats) -> Floats:
    values = np.zeros((len(graph.names), len(X)))
    values[0] = 1
    values[2 : graph.first_node] = X.T
    return values

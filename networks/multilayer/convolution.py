"""Convolutional and time-delay networks as equivalence networks. A node is (layer, position, channel)."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import Literal, get_args

import numpy as np

from networks.errors import NetworkError
from networks.multilayer.graph import ZERO, Edge, check_edge_count
from networks.multilayer.net import EquivalenceNet
from networks.validation import to_sequence, validate_choice, validate_integer, validate_list

type Padding = Literal["valid", "zeros", "circular"]
type Shape = tuple[int, ...]
type NodeName = tuple[int, Shape, int]


def convolutional_net(
    shape: int | Sequence[int],
    layers: Iterable[tuple[int | Sequence[int], int]],
    dense: Iterable[int] = (),
    outputs: int = 1,
    *,
    channels: int = 1,
    stride: int | Sequence[int] = 1,
    padding: Padding = "valid",
    pool: bool = False,
) -> EquivalenceNet:
    """Build a convolutional threshold network with zero weights.

    Parameters
    ----------
    shape
        Spatial shape of the input, in any number of dimensions. The channel axis follows it.
    layers
        One (kernel size, channel count) pair per convolution.
    dense, outputs
        Sizes of the fully connected hidden layers after the convolutions, and the number of outputs.
    channels
        Number of input channels.
    stride
        Stride of every convolution: one integer, or one per dimension.
    padding
        "valid", "zeros" or "circular". The last two centre the kernel, and preserve the shape at stride 1.
    pool
        Whether the first layer after the convolutions shares one weight among all positions of a channel.

    Returns
    -------
    EquivalenceNet
        The network.

    Examples
    --------
    >>> from networks import convolutional_net
    >>> convolutional_net(8, [(3, 2)], pool=True)
    EquivalenceNet(inputs=8, nodes=13, weights=11, outputs=1)
    """
    validate_choice(padding, "padding", get_args(Padding.__value__))
    grid = _validate_shape(shape, len(to_sequence(shape)), "shape")
    strides, channels = (
        _validate_shape(stride, len(grid), "stride"),
        validate_integer(channels, "channels", 1),
    )
    check_edge_count(prod(grid) * channels)
    inputs = previous_nodes = _list_node_names(0, grid, channels)
    edges: list[Edge] = []
    layer = 0
    for layer, pair in enumerate(validate_list(layers, "layers"), 1):
        if not isinstance(pair, Sequence) or len(pair) != 2:
            raise NetworkError(f"a layer must be (kernel size, channels), not {pair!r:.40}")
        kernel = _validate_shape(pair[0], len(grid), "a kernel size")
        filter_count = validate_integer(pair[1], "channels", 1)
        if padding != "zeros" and any(k > n for k, n in zip(kernel, grid, strict=True)):
            raise NetworkError(f"the kernel {kernel} of layer {layer} is larger than its input {grid}")
        axes = list(zip(grid, kernel, strides, strict=True))
        grid = tuple((n - (k if padding == "valid" else 1)) // s + 1 for n, k, s in axes)
        check_edge_count(len(edges) + prod(grid) * filter_count * prod(kernel) * channels)
        for position in product(*map(range, grid)):
            window = _list_receptive_field(position, axes, padding)
            edges += [
                (
                    ZERO if source is None else (layer - 1, source, c),
                    (layer, position, f),
                    (layer, f, offset, c),
                )
                for f in range(filter_count)
                for offset, source in window
                for c in range(channels)
            ]
        previous_nodes, channels = _list_node_names(layer, grid, filter_count), filter_count
    for depth, size in enumerate([*validate_list(dense, "dense"), outputs], layer + 1):
        count = validate_integer(size, "the size of a layer", 1)
        check_edge_count(len(edges) + len(previous_nodes) * count)
        next_nodes = _list_node_names(depth, (), count)
        edges += [
            (a, b, (depth, b[2], () if pool else a[1], a[2])) for b in next_nodes for a in previous_nodes
        ]
        previous_nodes = next_nodes
    return EquivalenceNet(inputs, edges, previous_nodes)


def time_delay_net(
    steps: int, features: int, layers: Iterable[tuple[int, int]], outputs: int = 1
) -> EquivalenceNet:
    """Build a time-delay network whose outputs sum over time.

    Parameters
    ----------
    steps, features
        Number of time steps, and of features per step.
    layers
        One (window, units) pair per layer. Each unit reads `window` steps of the previous layer.
    outputs
        Number of outputs.

    Returns
    -------
    EquivalenceNet
        The network, with zero weights.

    Examples
    --------
    >>> from networks import time_delay_net
    >>> time_delay_net(5, 2, [(3, 1)])
    EquivalenceNet(inputs=10, nodes=4, weights=9, outputs=1)
    """
    return convolutional_net(steps, layers, (), outputs, channels=features, pool=True)


def _validate_shape(sizes: int | Sequence[int], dimension_count: int, name: str) -> Shape:
    values = list(sizes) if np.iterable(sizes) and not isinstance(sizes, str) else [sizes] * dimension_count
    if len(values) != dimension_count:
        raise NetworkError(f"{name} must be one number, or {dimension_count} of them, not {sizes!r:.40}")
    return tuple(validate_integer(size, name, 1) for size in values)


def _list_node_names(layer: int, grid: Shape, channels: int) -> list[NodeName]:
    return [
        (layer, position, channel) for position in product(*map(range, grid)) for channel in range(channels)
    ]


def _list_receptive_field(
    position: Shape, axes: list[tuple[int, int, int]], padding: Padding
) -> list[tuple[Shape, Shape | None]]:
    """Return each kernel offset with the input position that it reads, or None for zero padding."""
    index_ranges = []
    for index, (length, kernel, stride) in zip(position, axes, strict=True):
        start = index * stride - (0 if padding == "valid" else (kernel - 1) // 2)
        index_ranges.append(
            [i % length if padding == "circular" else i for i in range(start, start + kernel)]
        )
    return [
        (offset, source if all(0 <= i < axis[0] for i, axis in zip(source, axes, strict=True)) else None)
        for offset, source in zip(
            product(*(range(len(index_range)) for index_range in index_ranges)),
            product(*index_ranges),
            strict=True,
        )
    ]

"""Explicit constructions of networks with one hidden layer that realize a labelling (Holden 4.20)."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from math import gcd, lcm

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.errors import NetworkError
from networks.multilayer.net import ThresholdNet
from networks.validation import (
    MatrixLike,
    encode_binary_labels,
    to_exact_points,
    to_label_array,
    to_label_vector,
    validate_integer,
)


def baum_net(points: MatrixLike, labels: ArrayLike) -> ThresholdNet:
    """Construct Baum's network, which encloses the minority class in slabs of two hidden nodes.

    Parameters
    ----------
    points : array_like of shape (n_samples, n_inputs)
    labels : array_like of shape (n_samples,)
        Two distinct values.

    Returns
    -------
    ThresholdNet
        A network with one hidden layer that classifies every point correctly.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> baum_net(corners, [0, 1, 1, 0]).predict(corners).tolist()
    [0, 1, 1, 0]
    """
    rows = to_exact_points(points)
    signs, classes = encode_binary_labels(to_label_vector(labels, len(rows)))
    scale = lcm(*(value.denominator for row in rows for value in row))
    sign_by_point: dict[tuple[int, ...], float] = {}
    for index, (row, sign) in enumerate(zip(rows, signs, strict=True), 1):
        if sign_by_point.setdefault((1, *(int(value * scale) for value in row)), sign) != sign:
            raise NetworkError(f"point {index} occurs earlier with the other label, so no network fits both")
    minority_sign = 1 if 2 * sum(sign > 0 for sign in sign_by_point.values()) <= len(sign_by_point) else -1
    uncovered_points = [point for point, sign in sign_by_point.items() if sign == minority_sign]
    majority_points = np.array(
        [point for point, sign in sign_by_point.items() if sign != minority_sign], dtype=object
    )

    hidden_weights: list[list[Fraction]] = []
    while uncovered_points:
        plane = _find_covering_plane(uncovered_points, majority_points)
        uncovered_points = [
            point for point in uncovered_points if np.dot(np.array(point, dtype=object), plane)
        ]
        half_width = Fraction(min(abs(majority_points @ plane)), 2)
        offset, normal = plane[0], [scale * value for value in plane[1:]]
        normal_scale = max(map(abs, normal))
        for side in (1, -1):
            hidden_weights.append(
                [Fraction(w, normal_scale) for w in [half_width + side * offset, *(side * x for x in normal)]]
            )
    # At least one node of each pair is active, and both are active only inside the slab.
    output_bias = -minority_sign * Fraction(len(hidden_weights) + 1, 2)
    weights = [w for node in hidden_weights for w in node] + [output_bias]
    if hidden_weights:
        sizes = [len(rows[0]), len(hidden_weights), 1]
        weights += [Fraction(minority_sign)] * len(hidden_weights)
    else:
        sizes = [len(rows[0]), 1]
        weights += [Fraction(0)] * len(rows[0])
    net = ThresholdNet.layers(sizes).with_weights(weights)
    net.classes = classes
    return net


def _find_covering_plane(
    uncovered: list[tuple[int, ...]], majority_points: NDArray[np.object_]
) -> NDArray[np.object_]:
    """Return a hyperplane through `uncovered[0]` and further points, but no majority point."""
    planes = np.eye(majority_points.shape[1], dtype=int).astype(object)
    for point in uncovered:
        values = planes @ np.array(point, dtype=object)
        if not values.any():
            continue
        pivot = np.flatnonzero(values)[0]
        restricted_planes = np.delete(planes * values[pivot] - np.outer(values, planes[pivot]), pivot, axis=0)
        if (majority_points @ restricted_planes.T).astype(bool).any(axis=1).all():
            planes = np.array([row // gcd(*row) for row in restricted_planes])
        if len(planes) == 1:
            break
    # At each majority point the value is a nonzero polynomial in t, so only finitely many t fail.
    combinations = (np.array([t**i for i in range(len(planes))], dtype=object) @ planes for t in count(1))
    return np.asarray(next(plane for plane in combinations if (majority_points @ plane).astype(bool).all()))


def build_moment_curve(inputs: int, size: int) -> list[list[int]]:
    """Return the points (t, t², ..., tⁿ) for t = 0, 2, 4, ..."""
    return [[(2 * i) ** power for power in range(1, inputs + 1)] for i in range(size)]


def compute_moment_curve_weights(inputs: int, hidden: int, labels: Sequence[int]) -> list[int]:
    """Return weights for `layers([n, h, 1])` that realize 0/1 `labels` on up to nh+1 curve points.

    On the moment curve, a hidden node computes the sign of an arbitrary polynomial of degree n. Each node
    realizes the next n of the at most nh label changes, and the output node adds or subtracts it.
    """
    label_changes = [2 * i - 1 for i in range(1, len(labels)) if labels[i] != labels[i - 1]]
    weights, output_weights = [], [labels[0] - 1]
    for start in range(0, inputs * hidden, inputs):
        coefficients = [-1] + [0] * inputs
        for root in label_changes[start : start + inputs]:
            coefficients = [
                root * c - previous_coefficient
                for c, previous_coefficient in zip(coefficients, [0, *coefficients], strict=False)
            ]
        weights += coefficients
        output_weights.append(-1 if (labels[0] + start) % 2 else 1)
    return weights + output_weights


def moment_curve_net(inputs: int, hidden: int, labels: ArrayLike) -> tuple[list[list[int]], ThresholdNet]:
    """Construct points on the moment curve, and a fully connected network that realizes `labels`.

    This proves Bartlett's lower bound nh+1 on the VC dimension, for any n and h.

    Parameters
    ----------
    inputs, hidden
        The number n of inputs, and the number h of hidden nodes.
    labels
        Up to nh+1 binary labels.

    Returns
    -------
    tuple
        The list of points, and the `ThresholdNet`.

    Examples
    --------
    >>> from networks import moment_curve_net
    >>> points, net = moment_curve_net(2, 1, [0, 1, 0])
    >>> points, net.predict(points)
    ([[0, 0], [2, 4], [4, 16]], array([0, 1, 0]))
    """
    net = ThresholdNet.layers([inputs, hidden, 1])
    inputs, hidden = net.inputs, validate_integer(hidden, "hidden")
    signs, classes = encode_binary_labels(to_label_vector(labels, to_label_array(labels).size))
    if len(signs) > inputs * hidden + 1:
        raise NetworkError(f"this construction labels up to {inputs * hidden + 1} points, not {len(signs)}")
    net = net.with_weights(compute_moment_curve_weights(inputs, hidden, [int(sign > 0) for sign in signs]))
    net.classes = classes
    return build_moment_curve(inputs, len(signs)), net

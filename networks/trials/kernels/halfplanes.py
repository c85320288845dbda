"""The candidates for the consistent halfplane of largest error under Gaussian inputs.

A line through no example is not a maximum: where the derivative in its offset vanishes, that in its angle
does not. So each vertex of the two classes' convex hulls is a pivot, about which a line rotates through an
arc of consistent angles. The maximum is at an endpoint of an arc or at a stationary point on it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from networks.jit import compile_kernel
from networks.validation import Floats

ARC_STEPS = 48
type Indices = NDArray[np.intp]


@compile_kernel
def find_hull_vertices(X: Floats, signs: Floats, order: Indices, hulls: Indices) -> int:
    """Write both classes' upper and lower hulls to `hulls`; return their length. `order` sorts X by x1."""
    size = 0
    for hull_index in range(4):
        start, sign, side = size, 1 - 2 * (hull_index & 1), 1 - (hull_index & 2)
        for i in order:
            if signs[i] != sign:
                continue
            while size >= start + 2:
                a, b = hulls[size - 2], hulls[size - 1]
                cross = (X[b, 0] - X[a, 0]) * (X[i, 1] - X[a, 1]) - (X[b, 1] - X[a, 1]) * (X[i, 0] - X[a, 0])
                if side * cross > 0:
                    break
                size -= 1
            hulls[size] = i
            size += 1
    return size


@compile_kernel
def _is_increasing(angle: float, x: float, y: float, target: Floats) -> bool:
    """Return whether the error of the line through (x, y) is increasing in the `angle` of its normal."""
    cos, sin = math.cos(angle), math.sin(angle)
    slope = cos * target[2] - sin * target[1]
    crossing = -(target[0] + (cos * x + sin * y) * (cos * target[1] + sin * target[2])) / slope
    moment = math.sqrt(2 / math.pi) * math.exp(-(crossing**2) / 2)
    moment += (cos * y - sin * x) * math.erf(crossing / math.sqrt(2))
    return moment * math.copysign(1.0, slope) < 0


@compile_kernel
def _append_line(lines: Floats, line_count: int, angle: float, x: float, y: float) -> int:
    cos, sin = math.cos(angle), math.sin(angle)
    lines[line_count, 0], lines[line_count, 1], lines[line_count, 2] = -cos * x - sin * y, cos, sin
    return line_count + 1


@compile_kernel
def find_critical_lines(X: Floats, signs: Floats, pivots: Floats, target: Floats, lines: Floats) -> int:
    """Write up to 2 + ARC_STEPS rows (b, w1, w2) per pivot to `lines`, and return their number."""
    line_count = 0
    for pivot in range(len(pivots)):
        x, y = pivots[pivot, 0], pivots[pivot, 1]
        low, high, is_unconstrained = -math.pi, math.pi, True
        for i in range(len(X)):
            if low <= high and (X[i, 0] != x or X[i, 1] != y):
                middle = math.atan2(signs[i] * (X[i, 1] - y), signs[i] * (X[i, 0] - x))
                if is_unconstrained:
                    low, high, is_unconstrained = middle - math.pi, middle + math.pi, False
                middle += 2 * math.pi * round(((low + high) / 2 - middle) / (2 * math.pi))
                low, high = max(low, middle - math.pi / 2), min(high, middle + math.pi / 2)
        if low > high:
            continue
        line_count = _append_line(lines, _append_line(lines, line_count, low, x, y), high, x, y)
        for step in range(ARC_STEPS):
            a, b = low + (high - low) * step / ARC_STEPS, low + (high - low) * (step + 1) / ARC_STEPS
            if _is_increasing(a, x, y, target) and not _is_increasing(b, x, y, target):
                for _ in range(45):
                    a, b = ((a + b) / 2, b) if _is_increasing((a + b) / 2, x, y, target) else (a, (a + b) / 2)
                line_count = _append_line(lines, line_count, a, x, y)
    return line_count

"""Compiled sampling of Gaussian points and their monomials, which dominates the time of a trial.

The sampler is Marsaglia and Tsang's ziggurat on a SplitMix64 stream, seeded from the trial's generator.
"""

import math

import numpy as np
from numpy.typing import NDArray

from networks.jit import compile_inline, compile_kernel
from networks.validation import Floats

LAYER_COUNT = 1024


def _compute_layer_edges() -> Floats:
    """Return the right edges of equal-area layers under exp(-x²/2). Layer 0 includes the tail."""

    def stack_layers(tail: float) -> list[float]:
        height = math.exp(-(tail**2) / 2)
        area = tail * height + math.sqrt(math.pi / 2) * math.erfc(tail / math.sqrt(2))
        edges = [area / height, tail]
        while len(edges) <= LAYER_COUNT and (height := height + area / edges[-1]) < 1:
            edges.append(math.sqrt(-2 * math.log(height)))
        return edges

    low, high = 4.0, 4.1
    for _ in range(48):
        middle = (low + high) / 2
        low, high = (low, middle) if len(stack_layers(middle)) > LAYER_COUNT else (middle, high)
    return np.array([*stack_layers(high)[:LAYER_COUNT], 0.0])


EDGES = _compute_layer_edges()


@compile_inline
def _draw_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@compile_inline
def _draw_uniform(state: np.uint64) -> tuple[np.uint64, float]:
    state, bits = _draw_bits(state)
    return state, (np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53


@compile_inline
def _draw_normal(state: np.uint64) -> tuple[np.uint64, float]:
    while True:
        state, bits = _draw_bits(state)
        layer = bits & np.uint64(LAYER_COUNT - 1)
        outer_edge, inner_edge = EDGES[layer], EDGES[layer + np.uint64(1)]
        x = (np.int64(bits) >> 11) * 2.0**-52 * outer_edge
        if abs(x) < inner_edge:
            return state, x
        while layer == 0:
            state, u = _draw_uniform(state)
            state, v = _draw_uniform(state)
            excess = -math.log(u) / inner_edge
            if -2 * math.log(v) > excess**2:
                return state, math.copysign(inner_edge + excess, x)
        state, u = _draw_uniform(state)
        if (1 - u) * math.exp(-(outer_edge**2) / 2) + u * math.exp(-(inner_edge**2) / 2) < math.exp(
            -(x**2) / 2
        ):
            return state, x


@compile_inline
def _fill_monomials(state: np.uint64, rows: Floats, factors: NDArray[np.uintp]) -> np.uint64:
    """Set row 0 to 1, and each other row to a new input or to the product of its two rows in `factors`."""
    for row in range(len(rows)):
        out, first_factor, second = rows[row], rows[factors[row, 0]], rows[factors[row, 1]]
        if row and not factors[row, 0]:
            for i in range(len(out)):
                state, out[i] = _draw_normal(state)
        else:
            for i in range(len(out)):
                out[i] = first_factor[i] * second[i] if row else 1.0
    return state


@compile_kernel
def draw_monomials(seed: int, rows: Floats, factors: NDArray[np.uintp]) -> None:
    _fill_monomials(np.uint64(seed), rows, factors)


@compile_kernel
def count_disagreements(
    seed: int, point_count: int, rows: Floats, factors: NDArray[np.uintp], weights: Floats, scores: Floats
) -> int:
    """Count the new points, of `point_count`, at which the two rows of `weights` give different signs."""
    state, disagreement_count, block_size = np.uint64(seed), 0, rows.shape[1]
    first_scores, second_scores = scores[0], scores[1]
    for start in range(0, point_count, block_size):
        state = _fill_monomials(state, rows, factors)
        for i in range(block_size):
            first_scores[i], second_scores[i] = weights[0, 0], weights[1, 0]
        for row in range(1, len(rows)):
            values, a, b = rows[row], weights[0, row], weights[1, row]
            for i in range(block_size):
                first_scores[i] += a * values[i]
                second_scores[i] += b * values[i]
        for i in range(min(block_size, point_count - start)):
            disagreement_count += (first_scores[i] >= 0) != (second_scores[i] >= 0)
    return disagreement_count

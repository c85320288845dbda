"""The maximum-margin separator of a small problem, by an active-set method on the dual.

A small ridge term keeps each system nonsingular. If the result fails its check, the caller uses the
general hard-margin trainer.
"""

import numpy as np
from numpy.typing import NDArray

from networks.jit import compile_kernel
from networks.validation import Floats

RIDGE, TOLERANCE = 1e-13, 1e-6


@compile_kernel
def _solve_linear_system(system: Floats, size: int) -> None:
    """Gaussian elimination with partial pivoting. The solution overwrites the right side, column `size`."""
    for i in range(size):
        pivot = i
        for j in range(i + 1, size):
            pivot = j if abs(system[j, i]) > abs(system[pivot, i]) else pivot
        for k in range(i, size + 1):
            system[i, k], system[pivot, k] = system[pivot, k], system[i, k]
        for j in range(i + 1, size):
            factor = system[j, i] / system[i, i]
            for k in range(i, size + 1):
                system[j, k] -= factor * system[i, k]
    for i in range(size - 1, -1, -1):
        system[i, size] /= system[i, i]
        for j in range(i):
            system[j, size] -= system[j, i] * system[i, size]


@compile_kernel
def solve_max_margin(
    features: Floats,
    signs: Floats,
    active: NDArray[np.intp],
    multipliers: Floats,
    system: Floats,
    scores: Floats,
    weights: Floats,
) -> bool:
    """Write the separator to `weights`, and return whether it satisfies the optimality conditions.

    `features` has one row per feature, the constant first. `active` starts with an example of each class.
    """
    active_count = 2
    for _ in range(100 * len(features)):
        for i in range(active_count):
            for j in range(i + 1):
                product = 0.0
                for row in range(1, len(features)):
                    product += features[row, active[i]] * features[row, active[j]]
                system[i, j] = system[j, i] = product * signs[active[i]] * signs[active[j]]
            system[i, i] *= 1 + RIDGE
            system[i, active_count] = system[active_count, i] = signs[active[i]]
            system[i, active_count + 1] = 1
        system[active_count, active_count] = system[active_count, active_count + 1] = 0
        _solve_linear_system(system, active_count + 1)
        step, leaving_index = 1.0, -1
        for i in range(active_count):
            proposed_multiplier = system[i, active_count + 1]
            if proposed_multiplier < 0 and multipliers[i] < step * (multipliers[i] - proposed_multiplier):
                step, leaving_index = multipliers[i] / (multipliers[i] - proposed_multiplier), i
        for i in range(active_count):
            multipliers[i] += step * (system[i, active_count + 1] - multipliers[i])
        if leaving_index >= 0:
            active_count -= 1
            active[leaving_index], multipliers[leaving_index] = (
                active[active_count],
                multipliers[active_count],
            )
            continue
        weights[0] = system[active_count, active_count + 1]
        for i in range(len(scores)):
            scores[i] = weights[0]
        for row in range(1, len(features)):
            values, weight = features[row], 0.0
            for i in range(active_count):
                weight += multipliers[i] * signs[active[i]] * values[active[i]]
            weights[row] = weight
            for i in range(len(scores)):
                scores[i] += weight * values[i]
        for i in range(active_count):
            if not abs(scores[active[i]] * signs[active[i]] - 1) < TOLERANCE:
                return False
        entering_index, min_margin = -1, 1 - TOLERANCE
        for i in range(len(scores)):
            if scores[i] * signs[i] < min_margin:
                entering_index, min_margin = i, scores[i] * signs[i]
        if entering_index < 0 or active_count == len(active):
            return entering_index < 0
        active[active_count], multipliers[active_count] = entering_index, 0
        active_count += 1
    return False

"""Distant vertices of a polytope, by the simplex method with a warm start for each objective."""

import numpy as np

from networks.jit import compile_kernel
from networks.validation import Floats

TOLERANCE = 1e-10


@compile_kernel
def _maximize_objective(tableau: Floats, is_free: Floats, objective: Floats) -> int:
    """Maximize objective·d, and return the number of pivots.

    Column i is the slack of constraint i: its value in the last row, and its rate for each variable above.
    The first columns are those of d + radius >= 0, and so give d.
    """
    size, column_count = tableau.shape[0] - 1, tableau.shape[1]
    max_pivots: int = 20 * size
    for pivot_count in range(max_pivots):
        entering_index, best_gain, direction = -1, TOLERANCE, 1.0
        for j in range(size):
            rate, length = 0.0, 0.0
            for i in range(size):
                rate += objective[i] * tableau[j, i]
                length += tableau[j, i] ** 2
            gain = (abs(rate) if is_free[j] else rate) / np.sqrt(length)
            if gain > best_gain:
                entering_index, best_gain, direction = j, gain, np.sign(rate)
        if entering_index < 0:
            return pivot_count
        row, leaving_index, step = tableau[entering_index], -1, np.inf
        for i in range(column_count):
            decrease = -direction * row[i]
            if decrease > TOLERANCE and tableau[size, i] < step * decrease:
                leaving_index, step = i, tableau[size, i] / decrease
        if leaving_index < 0:
            return pivot_count
        scale = 1 / row[leaving_index]
        for i in range(column_count):
            row[i] *= scale
        for j in range(size + 1):
            if j != entering_index:
                other_row, factor = tableau[j], tableau[j, leaving_index]
                for i in range(column_count):
                    other_row[i] -= factor * row[i]
        is_free[entering_index] = 0
    return max_pivots


@compile_kernel
def find_distant_vertices(
    tableau: Floats, metric: Floats, objectives: Floats, iteration_count: int, radius: float, is_free: Floats
) -> None:
    """Replace each objective by a vertex d with a large d·metric·d, whose gradient is the next objective."""
    size = len(metric)
    for index in range(len(objectives)):
        objective = objectives[index]
        for iteration in range(iteration_count):
            if not _maximize_objective(tableau, is_free, objective) and iteration:
                break
            length = 1e-300
            for i in range(size):
                objective[i] = 0
                for j in range(size):
                    objective[i] += metric[i, j] * (tableau[size, j] - radius)
                length += objective[i] ** 2
            for i in range(size):
                objective[i] /= np.sqrt(length)
        for i in range(size):
            objective[i] = tableau[size, i] - radius

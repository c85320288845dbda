"""Dynamic programming for the largest error of a labelling of [0, 1] with few sign changes."""

import numpy as np
from numpy.typing import NDArray

from networks.jit import compile_kernel
from networks.validation import Floats


@compile_kernel
def fill_max_errors(
    breakpoints: Floats, labels: NDArray[np.int8], positive_rates: Floats, first_label: int, table: Floats
) -> None:
    """Set table[c, k], initially -inf, to the largest error with k mistakes and at most c sign changes.

    `breakpoints` partition [0, 1] and end with 1. An example has label 0 or 1, any other breakpoint -1.
    The target is 1 with probability positive_rates[i] on the segment that ends at breakpoints[i]. The error
    is linear in a sign change's position within a segment, so at the supremum each is at a breakpoint.
    """
    max_changes, max_mistakes = table.shape[0] - 1, table.shape[1] - 1
    table[0, 0] = 0.0
    start = 0.0
    for i in range(len(breakpoints)):
        length = breakpoints[i] - start
        start = breakpoints[i]
        for is_breakpoint in range(2):
            for state in range(1, max_changes + 1):
                for k in range(max_mistakes + 1):
                    table[state, k] = max(table[state, k], table[state - 1, k])
            for state in range(max_changes + 1):
                label = (first_label + state) & 1
                if not is_breakpoint:
                    gain = length * (1 - positive_rates[i] if label else positive_rates[i])
                    for k in range(max_mistakes + 1):
                        table[state, k] += gain
                elif labels[i] == 1 - label:
                    for k in range(max_mistakes, 0, -1):
                        table[state, k] = table[state, k - 1]
                    table[state, 0] = -np.inf
    for state in range(max_changes):
        for k in range(max_mistakes + 1):
            table[state + 1, k] = max(table[state + 1, k], table[state, k])

"""Branch and bound for the columns of a 0/1 table on which the rows have the most distinct patterns.

`search_columns` runs as plain Python on small tables, which avoids loading numba, and is compiled otherwise.
"""

import numpy as np
from numpy.typing import NDArray

DEPTH, BEST = range(2)
CELLS, CANDIDATES, NEXT = range(3)
COLUMN, BOUND, SCORE = range(3)


def search_columns(
    table: NDArray[np.uint8],
    order: NDArray[np.uint32],
    cells: NDArray[np.int64],
    candidates: NDArray[np.int64],
    counts: NDArray[np.int64],
    witness: NDArray[np.int64],
    state: NDArray[np.int64],
    target: int,
    budget: int,
) -> bool:
    """Search for `len(witness)` columns with over `state[BEST]` patterns. Return False if `budget` runs out.

    The selected columns partition the rows into cells, stored as ranges of `order`, without the singletons.
    With k more columns a cell has at most min(size, 2^k) patterns, and a candidate's BOUND is the sum of
    these. `table` is transposed, and its constant last row is the only candidate at depth 0.
    """
    size, depth = len(witness), state[DEPTH]
    while depth >= 0 and state[BEST] < target and budget > 0:
        position, remaining_count, best_count = counts[depth, NEXT], size - depth, state[BEST]
        active_count = counts[depth, CANDIDATES] - position - 1
        if active_count < remaining_count:
            depth -= 1
            continue
        counts[depth, NEXT] += 1
        column, bound = candidates[depth, position, COLUMN], candidates[depth, position, BOUND]
        if bound <= best_count:
            continue
        if remaining_count == 0:
            state[BEST] = bound
            for level in range(size):
                witness[level] = candidates[level + 1, counts[level + 1, NEXT] - 1, COLUMN]
            continue
        children, capacity, cell_count = candidates[depth + 1], 1 << min(remaining_count - 1, 40), 0
        for i in range(active_count):
            children[i, COLUMN] = candidates[depth, position + 1 + i, COLUMN]
            children[i, BOUND], children[i, SCORE] = bound, 0
        budget -= active_count
        for cell in range(counts[depth, CELLS]):
            start, end = cells[depth, cell, 0], cells[depth, cell, 1]
            middle, rows = start, order[start:end]
            for i in range(len(rows)):
                row = rows[i]
                rows[i] = order[middle]
                order[middle] = row
                middle += int(table[column, row])
            budget -= (end - start) * (active_count + 1)
            for half in range(2):
                is_first = (half == 0) == (middle - start < end - middle)  # The smaller part prunes more.
                low, high = (start, middle) if is_first else (middle, end)
                if high - low < 2 or active_count < remaining_count:
                    continue
                cells[depth + 1, cell_count, 0], cells[depth + 1, cell_count, 1] = low, high
                cell_count += 1
                retained_count, rows = 0, order[low:high]
                for i in range(active_count):
                    child, ones = children[i, COLUMN], 0
                    for row in rows:
                        ones += int(table[child, row])
                    zeros = high - low - ones
                    loss = min(high - low, 2 * capacity) - min(ones, capacity) - min(zeros, capacity)
                    new_bound = children[i, BOUND] - loss
                    children[retained_count, COLUMN], children[retained_count, BOUND] = child, new_bound
                    children[retained_count, SCORE] = children[i, SCORE] + ones * zeros
                    retained_count += new_bound > best_count
                active_count = retained_count
            if active_count < remaining_count:
                break
        if active_count >= remaining_count:
            # Try the column that separates the most pairs of rows first, so the first descent is greedy.
            argmax = 0
            for i in range(active_count):
                if children[i, SCORE] > children[argmax, SCORE]:
                    argmax = i
            for field in range(3):
                children[0, field], children[argmax, field] = children[argmax, field], children[0, field]
            depth += 1
            counts[depth, CELLS], counts[depth, CANDIDATES], counts[depth, NEXT] = cell_count, active_count, 0
    state[DEPTH] = depth
    return bool(depth < 0 or state[BEST] >= target)

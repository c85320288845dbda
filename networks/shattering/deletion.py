"""Deletion-restriction on Python integers, for small input and as a reference for the compiled kernels."""

from collections.abc import Callable
from math import gcd

from networks.shattering.vectors import Tableau, Vector, normalize_direction


def count_by_big_integers(tableau: Tableau, add_steps: Callable[[int], None]) -> int:
    """Count the chambers of the unit vectors and the rows of `tableau`.

    Each row adds the chamber count of the preceding vectors modulo that row. The row replaces a unit vector
    in the basis, as in a simplex pivot, so each subproblem is again a tableau.
    """
    total = 0
    pending_subproblems = [(tableau.rank, tableau.rows)]
    while pending_subproblems:
        rank, rows = pending_subproblems.pop()
        add_steps((len(rows) + 12) * (len(rows) - 1) // 2 * (rank - 2) if rows else 0)
        if rank == 2:
            total += 4 + 2 * len(rows)
        elif rank == 3:
            total += 8 + sum(4 + 2 * _count_slopes(rows, i) for i in range(len(rows)))
        elif not rows:
            total += 1 << rank
        else:
            # The first row forms one circuit with the basis, which excludes two of its sign patterns.
            total += (2 << rank) - (2 << rows[0].count(0))
            pending_subproblems += [(rank - 1, _restrict_rows(rows, i)) for i in range(1, len(rows))]
    return total


def _restrict_rows(rows: list[Vector], i: int) -> list[Vector]:
    pivot_row = list(rows[i])
    column = next(k for k, x in enumerate(pivot_row) if x)
    pivot = pivot_row.pop(column)
    images = [pivot_row]
    for row in rows[:i]:
        factor = row[column]
        entries = row[:column] + row[column + 1 :]
        images.append([x * pivot - factor * y for x, y in zip(entries, pivot_row, strict=True)])
    lines = [normalize_direction(image) for image in images if image.count(0) < len(pivot_row) - 1]
    return list(dict.fromkeys(lines))


def _count_slopes(rows: list[Vector], i: int) -> int:
    """Return the length of `_restrict_rows(rows, i)`, specialized to rank 3, which dominates the time."""
    column = 0 if rows[i][0] else 1
    other_column = 1 - column
    pivot, a, b = rows[i][column], rows[i][other_column], rows[i][2]
    slopes = set()
    images = [(r[other_column] * pivot - r[column] * a, r[2] * pivot - r[column] * b) for r in rows[:i]]
    for x, y in [(a, b), *images]:
        if x and y:
            divisor = gcd(x, y) if x > 0 else -gcd(x, y)
            slopes.add((x // divisor, y // divisor))
    return len(slopes)

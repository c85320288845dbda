"""A lower bound on the chamber count, for features that are known only as Arb balls.

Ball arithmetic can prove that a minor is nonzero, but not that it is zero. The recursion of `deletion.py`
therefore retains only vectors that are provably non-parallel. Omitting a vector never increases the count.
"""

from collections.abc import Callable

from flint import arb, arb_mat

from networks.shattering.features import BallMatrix, find_proved_pivots


def build_ball_tableau(balls: BallMatrix) -> tuple[int, BallMatrix]:
    """Return a proved lower bound on the rank, and the non-basic rows in the coordinates of the basis."""
    basis, columns = find_proved_pivots(balls)
    nonbasic_rows = [[row[k] for k in columns] for i, row in enumerate(balls) if i not in basis]
    if not basis or not nonbasic_rows:
        return len(basis), []
    inverse = arb_mat([[balls[i][k] for k in columns] for i in basis]).inv(nonstop=True)
    return len(basis), _select_nonparallel((arb_mat(nonbasic_rows) * inverse).tolist())


def count_proved_chambers(rank: int, rows: BallMatrix, add_steps: Callable[[int], None]) -> int:
    total = 0
    pending_subproblems = [(rank, rows)]
    while pending_subproblems:
        rank, rows = pending_subproblems.pop()
        if rank == 2 or not rows:
            total += (1 << rank) + 2 * len(rows)
            continue
        total += (2 << rank) - (2 << rank - sum(map(_is_nonzero, rows[0])))
        for i in range(1, len(rows)):
            support = [k for k in range(rank) if _is_nonzero(rows[i][k])]
            column = max(support, key=lambda k: rows[i][k].abs_lower())
            other_columns = [k for k in range(rank) if k != column]
            ratios = [rows[i][k] / rows[i][column] for k in other_columns]
            images = [
                [row[k] - row[column] * x for k, x in zip(other_columns, ratios, strict=True)]
                for row in rows[:i]
            ]
            lines = _select_nonparallel([ratios, *images])
            if rank == 3:
                total += 4 + 2 * len(lines)
            else:
                pending_subproblems.append((rank - 1, lines))
            add_steps((i + 6) * (rank - 2))
    return total


def _is_nonzero(ball: arb) -> bool:
    return bool(ball > 0 or ball < 0)


def _select_nonparallel(rows: BallMatrix) -> BallMatrix:
    rows = [row for row in rows if sum(map(_is_nonzero, row)) > 1]
    selected_rows: BallMatrix = []
    if rows and len(rows[0]) == 2:
        last_slope = None
        for slope, row in sorted(((row[0] / row[1], row) for row in rows), key=lambda pair: pair[0].mid()):
            if last_slope is None or slope > last_slope:
                selected_rows.append(row)
                last_slope = slope
        return selected_rows
    for row in rows:
        pivot = next(k for k, x in enumerate(row) if _is_nonzero(x))
        columns = range(len(row) - 1, -1, -1)
        if all(
            any(_is_nonzero(row[k] * v[pivot] - v[k] * row[pivot]) for k in columns) for v in selected_rows
        ):
            selected_rows.append(row)
    return selected_rows

"""Detection of results that may depend on the last digits of rounded coordinates."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb

import numpy as np

from networks.algebraic import Exact, Point
from networks.bases import Polynomial
from pacbounds.cli.table import Table
lazy from networks import concepts

MAX_MATRIX_ENTRIES = 200_000

# Four decimals or more, not all of them trailing zeros, suggest a computed value.
_ROUNDED_NUMBER = re.compile(r"\s*[-+−]?\d*[.,](\d{3,}[1-9]\d*|\d\d[1-9]0)(?:e([-+]?\d+))?\s*", re.I)
_FLOAT_ERROR = 8 * np.finfo(float).eps


def _estimate_error(cell: str) -> float:
    """Return the unit of the last digit of a rounded number, and 0 for an exact one."""
    match = _ROUNDED_NUMBER.fullmatch(cell)
    return float(f"1e{int(match[2] or 0) - len(match[1])}") if match else 0.0


def _has_rounded_cell(table: Table, columns: Sequence[int]) -> bool:
    return any(
        _estimate_error(cell)
        for column in columns
        for cell in table.columns[column]
        if "." in cell or "," in cell
    )


def is_rounding_sensitive(
    table: Table, columns: Sequence[int], points: Iterable[Sequence[Exact]], basis: Polynomial
) -> bool | None:
    """Return whether some feature vectors are within rounding error of being linearly dependent.

    The dichotomies can change only where such a dependency appears or disappears. None means that
    `points` are rounded, and have too many subsets to check.
    """
    cell_columns = [table.columns[column] for column in columns]
    if not _has_rounded_cell(table, columns):
        return False
    weight_count, rows = basis.size(len(columns)), set[tuple[str, ...]]()
    for row in zip(*cell_columns, strict=True):
        if row not in rows:
            rows.add(row)
            size = min(len(rows), weight_count)
            if comb(len(rows), size) * size * weight_count > MAX_MATRIX_ENTRIES:
                return None
    points_by_row = dict(zip(zip(*cell_columns, strict=True), points, strict=True))
    if not all(-(10**300) < value < 10**300 for point in points_by_row.values() for value in point):
        return None
    # The longest cell of a row shows its precision: a shorter one may have lost trailing zeros.
    row_errors = [min(filter(None, map(_estimate_error, row)), default=0.0) for row in points_by_row]
    coordinates = np.array(list(points_by_row.values()), float)
    centered_coordinates = coordinates - coordinates.mean(axis=0) if basis.bias else coordinates
    scale = abs(centered_coordinates).max() or 1.0
    subsets = np.array(list(combinations(range(len(coordinates)), size)))
    errors_by_subset = np.array(row_errors)[subsets].max(axis=1)
    # On the unit cube, a monomial changes by at most its degree times the change in the coordinates.
    feature_errors = basis.degree * (errors_by_subset + _FLOAT_ERROR * abs(coordinates).max()) / scale
    distances = np.linalg.svdvals(basis.features(centered_coordinates / scale)[subsets])[:, -1]
    return bool(((errors_by_subset > 0) & (distances <= feature_errors * np.sqrt(size * weight_count))).any())


def is_class_rounding_sensitive(
    table: Table, columns: Sequence[int], points: Sequence[Point], concept: concepts.ConceptClass
) -> bool | None:
    """As `is_rounding_sensitive`, for any class. None also means that there is no test for the class."""
    if not _has_rounded_cell(table, columns):
        return False
    if isinstance(concept, concepts.PhiNets) and isinstance(concept.basis, Polynomial):
        return is_rounding_sensitive(table, columns, points, concept.basis)
    # These classes depend only on the order of the values of each coordinate.
    if not isinstance(
        concept, concepts.Thresholds | concepts.Intervals | concepts.Stumps | concepts.Boxes | concepts.Trees
    ):
        return None
    try:
        values = np.array(points, float).T
    except OverflowError:
        return None
    order = np.argsort(values)
    errors = np.array([[*map(_estimate_error, table.columns[column])] for column in columns])
    errors = np.take_along_axis(errors, order, 1)
    pair_errors, gaps = errors[:, 1:] + errors[:, :-1], np.diff(np.take_along_axis(values, order, 1))
    return bool(((pair_errors > 0) & (gaps <= pair_errors + _FLOAT_ERROR * abs(values).max())).any())

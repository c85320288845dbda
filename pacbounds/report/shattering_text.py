"""The phrases that the reports on dichotomies share. This module does not import sympy."""

from collections.abc import Sequence

from pacbounds.formula.digits import format_count, format_integer

MAX_LISTED_ITEMS = 40


def format_headline(value: int, point_count: int, row_count: int) -> str:
    total = f"{1 << point_count:,}" if point_count <= 64 else f"2^{point_count}"
    points = format_count(point_count, "distinct point" if point_count < row_count else "point")
    return f"{format_integer(value, grouped=True)} of the {total} labellings of {points} are realised (exact)"


def format_sign(label: int) -> str:
    return "+" if label > 0 else "-"


def format_list(items: Sequence[object], separator: str = ", ") -> str:
    ellipsis = f"{separator}... (--json lists all)" if len(items) > MAX_LISTED_ITEMS else ""
    return separator.join(map(str, items[:MAX_LISTED_ITEMS])) + ellipsis

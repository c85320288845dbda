"""Selection of the columns that hold coordinates, as opposed to row numbers or labels."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

lazy import sympy

from pacbounds.cli.table.cells import fold_case, is_formula, normalize_cell, parse_number
from pacbounds.cli.table.columns import Table, find_column
from pacbounds.cli.table.layout import is_row_numbering
from pacbounds.errors import InputError, quote_value
lazy from pacbounds.formula.conversion import to_formula

_IDENTIFIER_WORDS = (
    "#|ids?|uid|uuid|idx|ind|index|key|no|nr|num|number|row|rowid|rownames?|rownum|rn|point|obs|observation"
    "|sample|example|instance|record|case|subject|name"
)
_LABEL_WORDS = (
    "labels?|lbl|class|classes|cls|targets?|outcomes?|species|category|cluster|group|response|result|sign|type"
    "|truth|gt|true|pred|predicted|prediction|diagnosis|status|tag|flag"
)
_RESERVED_NAME = re.compile(
    rf"|unnamed 0|level 0|(.* )?({_IDENTIFIER_WORDS}|{_LABEL_WORDS})|(is|has|label|class) .*"
)
_INTEGER_PATTERN = re.compile(r"[+-]?\d+([.,]0*(e\+00)?)?")
_AXIS_NAMES = frozenset("xyzw")
_BINARY_CODINGS = ({0, 1}, {-1, 1}, {1, 2})


def parse_coordinate(text: str) -> Fraction | sympy.Expr | None:
    """Return a cell's number, or its formula, such as sqrt(3)/2, or else None."""
    if (number := parse_number(text)) is None and is_formula(text):
        return to_formula(text, "a coordinate")
    return number


def resolve_column(table: Table, name: str) -> int:
    """Return the index of a column, given its name or its number from 1."""
    column_count = len(table.columns)
    if not re.fullmatch(r"[0-9]{1,9}", name.strip()):
        return find_column(name, [*map(table.get_name, range(column_count))], table.source)
    if not 1 <= int(name) <= column_count:
        raise InputError(f"{table.source} has columns 1 to {column_count}, and no column {int(name)}")
    return int(name) - 1


def select_coordinates(table: Table, label_column: int | None, *, are_hypotheses: bool) -> list[int]:
    """Return the numeric columns, or raise `InputError` if one of them may not be a coordinate."""
    columns = [
        column
        for column in range(len(table.columns))
        if column != label_column
        and not _is_row_name_column(table, column)
        and not table.is_text_column(column)
    ]
    if not columns:
        raise InputError(f"{table.source} has no column of coordinates")
    table.check_no_summary_row("remove the row, or keep it by naming the coordinates with --columns")
    if table.names and len(columns) > 1:
        names = {column: _split_words(table.names[column]) for column in columns}
        suspect_columns = [column for column in columns if _RESERVED_NAME.fullmatch(names[column])]
        if not suspect_columns and not are_hypotheses and len(columns) > 2:
            suspect_columns = [
                c for c in (columns[0], columns[-1]) if _is_index_or_label_column(table, c, names)
            ]
        if suspect_columns:
            other_columns = [column for column in columns if column not in suspect_columns] or columns
            raise InputError(
                f"{table.source}: {quote_value(table.get_name(suspect_columns[0]))} may hold row "
                "numbers or labels: "
                "name the coordinates, as in --columns "
                f"{','.join(str(column + 1) for column in other_columns)}"
            )
    return columns


def _is_row_name_column(table: Table, column: int) -> bool:
    """R and pandas leave their first column unnamed, and name all the others."""
    if column or not table.names or table.names[0] or not all(table.names[1:]):
        return False
    cells = table.columns[0]
    return len({*cells}) == len(cells) and not any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in cells)


def _split_words(name: str) -> str:
    """Return the lower-case words of a snake_case or camelCase `name`, without a unit in brackets."""
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=\S)\s*[(\[].*", "", name))
    return " ".join(re.findall(r"[^\W_]+|#", fold_case(spaced_name))) or name.strip()


def _has_common_name_pattern(names: Sequence[str]) -> bool:
    """Return whether `names` are axes such as x, y, z, or differ only in a number, as x1, x2, x3 do."""
    return {*names} <= _AXIS_NAMES or len({re.sub(r"\d+", "0", name) for name in names}) == 1


def _is_index_or_label_column(table: Table, column: int, names: dict[int, str]) -> bool:
    if _has_common_name_pattern([*names.values()]):
        return False
    cells = table.columns[column]
    if not all(_INTEGER_PATTERN.fullmatch(normalize_cell(cell)) for cell in set(cells)):
        return False
    integers = [int(parse_number(normalize_cell(cell)) or 0) for cell in dict.fromkeys(cells)]
    other_columns = [other_column for other_column in names if other_column != column]
    if _has_common_name_pattern([names[other_column] for other_column in other_columns]):
        is_increasing = len(integers) == len(cells) and all(a < b for a, b in pairwise(integers))
        is_range = max(integers) - min(integers) < len(integers)
        return is_increasing or is_range or len(integers) <= max(3, len(cells) // 2)
    if column < other_columns[0] and len(cells) > 2 and is_row_numbering(cells):
        return True
    return {*integers} in _BINARY_CODINGS and all(
        len({*table.columns[other_column]}) > 2 for other_column in other_columns
    )

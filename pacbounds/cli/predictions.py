"""True labels and predictions from a table, and labels in the options of `pacbounds certify`."""

import csv
from collections.abc import Hashable, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from pacbounds.cli.table import Table, read_table
from pacbounds.cli.table.cells import BOOLEANS, fold_case, normalize_cell, parse_number
from pacbounds.errors import InputError, quote_value
from pacbounds.models.observations import Codes, EncodedColumns, Observations, encode_labels

_SUMMARY_FIX = "remove the row, or move it up if it is an example"


def read_observations(
    path: str,
    outcomes: Sequence[str],
    groups: str | None,
    subgroups: str | None,
    *,
    encoding: str,
    is_real: bool,
) -> Observations:
    """Read the named columns. `outcomes` are the true labels and one or two models' predictions."""
    names = list(dict.fromkeys(name for name in (*outcomes, groups, subgroups) if name is not None))
    table = read_table(path, names, encoding=encoding)
    indices = [names.index(name) for name in outcomes]
    if len(set(map(table.get_name, indices))) < len(outcomes):
        raise InputError("two of --label, --prediction and --versus name the same column")
    if is_real:
        encoded_columns = _parse_real_columns(table, indices)
    else:
        encoded_columns = _encode_columns(table, indices)
        _check_rows_are_examples(table, encoded_columns)
    keys = (
        None if name is None else _encode_columns(table, [names.index(name)]) for name in (groups, subgroups)
    )
    return Observations(encoded_columns, *keys)


def parse_label(text: str) -> Hashable:
    """Return the label that `text` stands for in an option."""
    number = parse_number(normalize_cell(text))
    return _to_builtin(normalize_cell(text) if number is None else number)


def parse_label_list(text: str) -> list[Hashable]:
    """Parse labels that are separated by commas, and quoted as in CSV."""
    return list(map(parse_label, next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))))


def parse_costs(assignments: Sequence[str]) -> dict[tuple[Hashable, Hashable], str]:
    """Parse each TRUE,PREDICTED=COST."""
    costs: dict[tuple[Hashable, Hashable], str] = {}
    for assignment in assignments:
        pair, _, cost = assignment.rpartition("=")
        if len(labels := parse_label_list(pair)) != 2:
            raise InputError(f"--cost is written as TRUE,PREDICTED=COST, not {quote_value(assignment)}")
        if costs.setdefault((labels[0], labels[1]), cost) != cost:
            raise InputError(f"--cost gives {quote_value(pair)} twice")
    return costs


def _to_builtin(label: Fraction | str) -> Hashable:
    """Return the value that the label would have in Python, so that it prints as it was typed."""
    if isinstance(label, str):
        return bool(BOOLEANS[key]) if (key := fold_case(label)) in BOOLEANS else label
    if label.is_integer():
        return int(label)
    return float(label) if abs(label) < 1e300 and Fraction(repr(float(label))) == label else label


def _encode_columns(table: Table, indices: Sequence[int]) -> EncodedColumns:
    selected_table = table.select_columns(indices)
    parsed_labels = selected_table.parse_labels()
    labels = {cell: _to_builtin(label) for cell, label in parsed_labels.items()}
    # Among other classes, the text True and the number 1 stay distinct.
    is_merged = len(set(labels.values())) < len(set(parsed_labels.values()))
    return encode_labels(selected_table.columns, parsed_labels if is_merged else labels)


def _parse_real_columns(table: Table, indices: Sequence[int]) -> EncodedColumns:
    table.check_no_summary_row(_SUMMARY_FIX)
    table.check_no_thousands_points(indices)
    with suppress(ValueError):
        values = np.array([table.columns[index] for index in indices], dtype=float)
        if np.isfinite(values).all():
            return EncodedColumns(list(values), [])
    # The exact parser is slower. It reads decimal commas, and names the line of an invalid cell.
    try:
        return EncodedColumns(list(np.array(table.parse_numbers(indices), dtype=float).T), [])
    except OverflowError:
        raise InputError(f"{table.source} has a number beyond the range of floats") from None


def _check_rows_are_examples(table: Table, encoded: EncodedColumns) -> None:
    """Raise `InputError` for a repeated header, a row of units or a summary row."""
    (y_true, y_pred, *_), labels = encoded

    def match_header(codes: Codes, column: int) -> NDArray[np.bool_]:
        # Each of several concatenated files may start with a byte-order mark.
        name = table.get_name(column)
        is_name = [isinstance(label, str) and label.strip('\ufeff"') == name for label in labels]
        return np.take(is_name, codes)

    if len(headers := np.flatnonzero(match_header(y_true, 0) & match_header(y_pred, 1))):
        raise InputError(
            f"{table.source}, line {table.lines[headers[0]]} repeats the header: "
            "remove it, and any duplicate examples"
        )
    is_text_label = np.array([isinstance(label, str) for label in labels])
    has_text = is_text_label[y_true] | is_text_label[y_pred]
    if has_text[0] and np.count_nonzero(has_text) == 1 < len(table):
        raise InputError(
            f"{table.source}, line {table.lines[0]}: {quote_value(table.columns[0][0])} may be a unit or a "
            "second header, since all the other labels are numbers: remove the row"
        )
    may_be_summary = not has_text[-1] or np.count_nonzero(has_text) == 1
    if may_be_summary and np.count_nonzero((y_true == y_true[-1]) & (y_pred == y_pred[-1])) == 1:
        table.check_no_summary_row(_SUMMARY_FIX)

"""A table's columns, parsed as exact numbers or as labels."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from pacbounds.cli.table.cells import BOOLEANS, Label, fold_case, is_formula, normalize_cell, parse_number
from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.missing_values import MISSING_LABEL_FIX, find_missing_marker, is_missing, is_possibly_missing

_THOUSANDS_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_POINT_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_HUNDREDS_PATTERN = re.compile(r"[+-]?[1-9]\d\d")
_SUMMARY_PATTERN = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?")
_INTEGRAL_FLOAT = re.compile(r"-?(0|[1-9]\d*)\.0")
_MISSING_MESSAGE = f"is a missing value: {MISSING_LABEL_FIX}"


@dataclass(frozen=True)
class Table:
    """Columns of unparsed cells.

    `names` is None if the file has no header. `lines` holds each row's line number, and `last_row` the
    cells of the last row, including those of unselected columns.
    """

    source: str
    names: list[str] | None
    columns: list[list[str]]
    lines: Sequence[int]
    last_row: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def get_name(self, column: int) -> str:
        """Return the column's name in the header, or else its number."""
        return (self.names and self.names[column]) or f"column {column + 1}"

    def is_text_column(self, column: int) -> bool:
        """Return whether no cell is a number. A named column of missing values counts as numeric."""
        if parse_number(normalize_cell(self.columns[column][0])) is not None:
            return False
        cells = set(map(normalize_cell, set(self.columns[column]))) - {""}
        if not cells:
            return not (self.names and self.names[column])
        is_text = all((cell[0].isalpha() or cell in ("+", "-")) and not is_missing(cell) for cell in cells)
        return is_text and not all(map(is_possibly_missing, cells)) and not any(map(is_formula, cells))

    def parse_numbers(self, columns: Sequence[int]) -> list[tuple[Fraction, ...]]:
        """Return the rows of `columns` as exact numbers. All cells must use the same decimal mark."""
        return self.parse_cells(columns, parse_number)

    def parse_cells[Value](
        self, columns: Sequence[int], parse: Callable[[str], Value | None]
    ) -> list[tuple[Value, ...]]:
        """Return the rows of `columns`, where `parse` returns a cell's number, or None if it is not one."""
        values: dict[str, Value] = {}
        commas: list[tuple[int, str]] = []
        for column in columns:
            for cell in dict.fromkeys(self.columns[column]):
                try:
                    value = parse(normalize_cell(cell))
                except InputError as error:
                    raise self._build_error(column, cell, f"is not a number: {error}") from None
                if value is None:
                    raise self._build_error(column, cell, "is not a number such as -1234.5, 2e-3 or 1/3")
                values[cell] = value
                if "," in cell:
                    commas.append((column, cell))
        if commas and any("." in cell for cell in values):
            raise self._build_error(
                *commas[0], "has a comma, and other numbers a point: use one decimal mark"
            )
        if commas and all(_THOUSANDS_PATTERN.fullmatch(normalize_cell(cell)) for _, cell in commas):
            raise self._build_error(
                *commas[0], "may mark decimals or thousands: use a decimal point, or no mark"
            )
        return list(zip(*(map(values.__getitem__, self.columns[column]) for column in columns), strict=True))

    def parse_labels(self) -> dict[str, Label]:
        """Map each distinct cell to its label. `n` and `n.0` merge, as do booleans with 0 and 1."""
        labels: dict[str, Label] = {}
        spellings: dict[Label, str] = {}
        for column, cells in enumerate(self.columns):
            for cell in dict.fromkeys(cells):
                text = normalize_cell(cell)
                if is_missing(text):
                    raise self._build_error(column, cell, _MISSING_MESSAGE)
                key: Label | None = parse_number(text)
                labels[cell] = text if key is None else key
                if key is None:
                    # Single letters keep their case: a and A are two classes of handwriting.
                    key = fold_case(text).rstrip(".") if len(text) > 1 else text
                elif _INTEGRAL_FLOAT.fullmatch(text):
                    text = text.removesuffix(".0")
                # Codes such as 3.1 and 3.10, or 42 and 042, may be different classes.
                if (other_spelling := spellings.setdefault(key, text)) != text:
                    message = (
                        f"may be the same label as {quote_value(other_spelling)}: spell each label one way"
                    )
                    raise self._build_error(column, cell, message)
        text_cells = {label: cell for cell, label in labels.items() if isinstance(label, str)}
        if marker := find_missing_marker(text_cells):
            column = next(index for index, cells in enumerate(self.columns) if text_cells[marker] in cells)
            raise self._build_error(column, text_cells[marker], _MISSING_MESSAGE)
        merged_labels = {cell: BOOLEANS.get(fold_case(cell), label) for cell, label in labels.items()}
        has_numbers = any(isinstance(label, Fraction) for label in labels.values())
        return merged_labels if has_numbers and {*merged_labels.values()} <= {0, 1} else labels

    def check_no_thousands_points(self, columns: Sequence[int]) -> None:
        """Raise `InputError` for numbers such as 1.200 beside 950, where the point may mark thousands."""
        cells = ((column, cell) for column in columns for cell in self.columns[column])
        decimal_cells = ((column, cell) for column, cell in cells if "." in cell)
        if (first_cell := next(decimal_cells, None)) is None or not _POINT_THOUSANDS.fullmatch(
            first_cell[1].strip()
        ):
            return
        if all(_POINT_THOUSANDS.fullmatch(cell.strip()) for _, cell in decimal_cells) and any(
            _HUNDREDS_PATTERN.fullmatch(cell.strip()) for column in columns for cell in self.columns[column]
        ):
            raise self._build_error(
                *first_cell, "may mark decimals or thousands: write no thousands separator"
            )

    def check_no_summary_row(self, fix: str) -> None:
        """Raise `InputError`, which suggests `fix`, if the last row may be a total or a mean."""
        for cell in map(str.strip, self.last_row):
            if _SUMMARY_PATTERN.fullmatch(fold_case(cell)):
                raise InputError(
                    f"{self.source}, line {self.lines[-1]}: {quote_value(cell)} may mark a summary: {fix}"
                )

    def select_columns(self, columns: Sequence[int]) -> Table:
        """Return a table of `columns` only."""
        return Table(
            self.source, [*map(self.get_name, columns)], [self.columns[c] for c in columns], self.lines
        )

    def _build_error(self, column: int, cell: str, message: str) -> InputError:
        line = self.lines[self.columns[column].index(cell)]
        subject = quote_value(cell.strip()) if cell.strip() else "the empty cell"
        return InputError(
            f"{self.source}, line {line}, {quote_value(self.get_name(column))}: {subject} {message}"
        )


def find_column(name: str, header: list[str], source: str) -> int:
    """Return the index of `name` in `header`. Case matters only if several columns match."""
    matches = [column for column, cell in enumerate(header) if fold_case(cell) == fold_case(name)]
    if len(matches) > 1:
        matches = [column for column in matches if header[column] == name] or matches
    if len(matches) > 1:
        raise InputError(f"{source} has {len(matches)} columns named {quote_value(name)}: rename all but one")
    if not matches:
        available_names = quote_value(", ".join(header), 200)
        raise InputError(
            f"{source} has no column {quote_value(name)} among "
            f"{available_names}{format_suggestion(name, header)}"
        )
    return matches[0]

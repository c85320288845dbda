"""Detection of a table's separator, header and row names from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from pacbounds.cli.table.cells import fold_case, is_number_like
from pacbounds.cli.table.markup import COMMENT_PREFIX
from pacbounds.errors import InputError, quote_value

if TYPE_CHECKING:
    from _csv import Reader

SAMPLE_LINE_COUNT = 200
SEPARATORS = "\t;,| "  # The comma has low priority, since it is also a decimal mark.

_VARIABLE_NAME = re.compile(r"[a-z](_\w+|\d*)", re.I)

type Rows = dict[int, list[str]]


class Layout(NamedTuple):
    """The column names, if any, the number of lines before the data, and the number of columns.

    A column of row names has the name "".
    """

    header: list[str] | None
    preamble_length: int
    width: int


def create_csv_reader(lines: Iterable[str], separator: str, *, strict: bool) -> Reader:
    """Return a reader of `lines`. A space as `separator` stands for any run of whitespace."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def trim_row(row: list[str]) -> list[str]:
    """Strip each cell, and drop the trailing empty ones."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_row_numbering(cells: Sequence[str]) -> bool:
    """Return whether `cells` count up from 0 or 1."""
    return any(all(cell.strip() == str(index) for index, cell in enumerate(cells, start)) for start in (0, 1))


def _number_columns(width: int) -> list[str]:
    """Return default names for the columns that follow the row names."""
    return [f"column {number}" for number in range(2, width + 1)]


class LayoutDetector:
    """Finds the layout from `lines`, the start of a file without its markup.

    `names` are the columns that the header must have, if the caller knows any.
    """

    def __init__(self, lines: list[str], names: Sequence[str], source: str) -> None:
        self.lines, self.names, self.source = dict(enumerate(lines, 1)), {*map(fold_case, names)}, source
        self.comments = {number for number, line in self.lines.items() if COMMENT_PREFIX.match(line)}
        candidates = {separator: self._split_lines(separator) for separator in SEPARATORS}
        self.separator, self.rows = max(candidates.items(), key=lambda item: self._score_separator(*item))
        self.data = self._select_data(self.rows)

    def detect_layout(self, has_header: bool | None) -> Layout:
        """Return the layout. `has_header` overrides the detection of a header."""
        if not self.rows:
            raise InputError(f"{self.source} is empty")
        if self.names:
            return self._find_named_header()
        if not self.data:
            raise InputError(
                f"{self.source} has no row with a number among its first {SAMPLE_LINE_COUNT} lines"
            )
        width_counts = Counter(map(len, self.data.values()))
        width = max(width_counts, key=lambda width: (width_counts[width], width))
        first_line = next(line for line, row in self.data.items() if len(row) == width)
        if has_header is False:
            return Layout(None, min(self.data) - 1, width)
        if layout := self._find_row_names(first_line, width, is_header_declared=bool(has_header)):
            return layout
        candidates = [
            line for line in self.rows if line < first_line and self._can_be_header(line, first_line, width)
        ]
        # A row of group names above the header has gaps, and a row of units comes below it.
        if candidates:
            top = max(
                candidates, key=lambda line: (line not in self.comments, sum(map(bool, self.rows[line])))
            )
            return Layout(
                self.rows[top], next(line for line in self.data if line > top) - 1, len(self.rows[top])
            )
        if has_header or self.rows[first_line] == ["", *map(str, range(width - 1))]:
            return Layout(self.rows[first_line], first_line, width)
        return self._resolve_headerless_layout(width)

    def _split_lines(self, separator: str) -> Rows:
        """Return the non-empty rows, keyed by the number of the line on which each ends."""
        rows = {}
        lines = (
            COMMENT_PREFIX.sub("", line, 1) if number in self.comments else line
            for number, line in self.lines.items()
        )
        reader = create_csv_reader(lines, separator, strict=False)
        with suppress(csv.Error):  # The reader reports it, with its line number.
            for row in reader:
                if cells := trim_row(row):
                    rows[reader.line_num] = cells
        return rows

    def _select_data(self, rows: Rows) -> Rows:
        return {
            line: row
            for line, row in rows.items()
            if line not in self.comments and (self.names or any(map(is_number_like, row)))
        }

    def _score_separator(self, separator: str, rows: Rows) -> tuple[int, int, bool]:
        data = self._select_data(rows).values()
        regular_count = max(Counter(len(row) for row in data if len(row) > 1).values(), default=0)
        if separator == " ":  # Titles and labels contain spaces too, so a space never wins a tie.
            regular_count = int(2 * regular_count > len(data))
        is_frequent = separator != " " and 2 * sum(separator in line for line in self.lines.values()) > len(
            rows
        )
        return max(map(self._count_names, rows.values()), default=0), regular_count, is_frequent

    def _count_names(self, row: list[str]) -> int:
        return len(self.names.intersection(map(fold_case, row))) if self.names else 0

    def _can_be_header(self, line: int, first: int, width: int) -> bool:
        row = self.rows[line]
        if line in self.comments:  # numpy.savetxt writes the header as the last comment.
            return line == first - 1 and len(row) == width and not any(map(is_number_like, row))
        return line not in self.data and (len(row) == width if self.separator == " " else len(row) >= width)

    def _find_named_header(self) -> Layout:
        rows = self.rows
        line = max(
            rows,
            key=lambda line: (self._count_names(rows[line]), len(rows[line]) > 1, line not in self.comments),
        )
        header, width = rows[line], len(rows[line])
        body = [number for number in self.data if number > line]
        # pandas prints the name of its index on a line of its own.
        if len(body) > 1 and len(rows[body[0]]) == 1 and self._is_aligned_past_index(line, body[1]):
            body = body[1:]
        if body and len(rows[body[0]]) == width + 1 and self._has_row_names(line, body[0], width + 1):
            return Layout(["", *header], body[0] - 1, width + 1)
        return Layout(header, line, width)

    def _find_row_names(self, first: int, width: int, *, is_header_declared: bool) -> Layout | None:
        """R and pandas start each row with its name, and write no header cell for that column."""
        preceding_lines = [line for line in self.rows if line < first]
        for line in (line for line in preceding_lines if self._is_aligned_past_index(line, first)):
            # Names with spaces in them may still be separated by wider gaps.
            splits = (self.rows[line], re.split(r"\s{2,}", self.lines[line].strip()), _number_columns(width))
            return Layout(["", *next(names for names in splits if len(names) == width - 1)], first - 1, width)
        if not preceding_lines or any(self._can_be_header(line, first, width) for line in preceding_lines):
            return None
        line, header = preceding_lines[-1], self.rows[preceding_lines[-1]]
        if len(header) != width - 1:
            return None
        if is_header_declared or self._has_row_names(line, first, width):
            return Layout(["", *header], first - 1, width)
        cells, text = self._get_first_cells(first, width), self.lines[line].strip()
        is_title = line in self.comments or line != first - 1 or re.search(r"^sep=|:", text)
        if is_title or (width == 2 and (self.separator == "," or " " in text)):
            return None
        are_row_numbers = all(map(str.isdecimal, cells)) and len({*cells}) == len(cells) > 1
        if are_row_numbers or all(map(_VARIABLE_NAME.fullmatch, header)):
            raise InputError(
                f"{self.source}, line {line}: {quote_value(text)} has one cell fewer than the rows. It "
                "may be a header that omits the row names (pass --header), or a title (pass --no-header)"
            )
        return None

    def _get_first_cells(self, first: int, width: int) -> list[str]:
        return [row[0] for line, row in self.data.items() if line >= first and len(row) == width]

    def _has_row_names(self, header_line: int, first: int, width: int) -> bool:
        if self._is_aligned_past_index(header_line, first):
            return True
        cells = self._get_first_cells(first, width)
        is_quoted = all(self.lines[line].startswith('"') for line in (header_line, first))
        has_short_names = all(map(_VARIABLE_NAME.fullmatch, self.rows[header_line]))
        is_numbered = has_short_names and is_row_numbering(cells) and (width > 2 or self.separator != ",")
        return len({*cells}) == len(cells) and (is_quoted or is_numbered)

    def _is_aligned_past_index(self, header_line: int, first: int) -> bool:
        """Return whether the header is right-aligned with the data, and blank above the first column."""
        header, row = self.lines[header_line].rstrip(), self.lines[first].rstrip()
        index_end = row.find(self.rows[first][0]) + len(self.rows[first][0])
        return (
            self.separator == " "
            and len(header) == len(row) > index_end
            and header[: index_end + 1].isspace()
        )

    def _resolve_headerless_layout(self, width: int) -> Layout:
        """Return the layout of data without a header, or raise `InputError` if there is another reading."""
        first_line = min(self.data)
        row, previous_row = self.rows[first_line], self.rows.get(first_line - 1)
        location = f"{self.source}, line {first_line}: {quote_value(self.separator.join(row))}"
        if previous_row and self.separator == "," and first_line - 1 not in self.comments:
            if len(previous_row) > 1 and width == 2 * len(previous_row):
                return Layout(
                    previous_row, first_line - 1, len(previous_row)
                )  # Unquoted decimal commas fail on the width.
            are_pairs = all(re.fullmatch(r"[+-]?\d+,\d+", ",".join(row)) for row in self.data.values())
            if are_pairs and not re.search(r"^sep=|:", previous_row[0]):
                raise InputError(
                    f"{location} may be two numbers, or one with a decimal comma: name both columns, "
                    "use a decimal point, or pass --no-header"
                )
        cells = self._get_first_cells(first_line, width)
        is_sorted_integers = all(map(str.isdecimal, cells)) and all(
            (len(a), a) < (len(b), b) for a, b in pairwise(cells)
        )
        if (
            row == [*map(str, range(width))]
            and len(cells) > 1
            and (width > 1 or not (previous_row or is_sorted_integers))
        ):
            raise InputError(
                f"{location} may be pandas' default column names (pass --header), or data (pass --no-header)"
            )
        # R quotes row names, and no number, even when it writes no header.
        if width > 1 and all(re.fullmatch(r'"\d+"[^"]+', self.lines[line]) for line in self.data):
            return Layout(["", *_number_columns(width)], first_line - 1, width)
        return Layout(None, first_line - 1, width)

"""Reading a file into columns of text."""

import csv
import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from pacbounds.cli.table.columns import Table, find_column
from pacbounds.cli.table.layout import SAMPLE_LINE_COUNT, LayoutDetector, create_csv_reader, trim_row
from pacbounds.cli.table.markup import is_comment, strip_markup, strip_sample_markup
from pacbounds.errors import InputError, quote_value

BLOCK_SIZE = 1 << 16
MAX_LINE_LENGTH = 10_000_000

type Chunk = tuple[Sequence[int], list[list[str]]]


def read_table(
    path: str | Path,
    names: Sequence[str] = (),
    *,
    encoding: str = "utf-8",
    has_header: bool | None = None,
    max_cells: int = 100_000_000,
) -> Table:
    """Read a table, detecting its separator and header.

    Parameters
    ----------
    path : str or Path
        The file, or "-" for standard input.
    names : sequence of str
        The columns to return, in order. The header is the first row that has them. By default all columns
        are returned, the data start at the first row with a number, and the header is optional.
    encoding : str, default "utf-8"
    has_header : bool, optional
        Without `names`, whether the file has a header. By default that is detected.
    max_cells : int

    Raises
    ------
    InputError
        If the file is unreadable, malformed, ambiguous or too large.
    """
    is_stdin = str(path) == "-"
    source = "standard input" if is_stdin else str(path)
    if is_stdin and sys.stdin is None:
        raise InputError("cannot read standard input: it is closed")
    try:
        with open(sys.stdin.fileno() if is_stdin else path, encoding=encoding, closefd=not is_stdin) as file:
            return _parse_file(file, source, names, has_header, max_cells)
    except UnicodeError:
        raise InputError(
            f"{source} is not {encoding.upper()} text: export it as CSV, or pass its --encoding, "
            "such as cp1252 or utf-16"
        ) from None
    except LookupError:
        raise InputError(f"--encoding {quote_value(encoding)} is not a text encoding") from None
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror or error}") from None


def _read_line(file: TextIO, source: str) -> str:
    line = file.readline(MAX_LINE_LENGTH)
    if "\0" in line:  # UTF-16 without a byte-order mark decodes as UTF-8, with these between its characters.
        raise UnicodeError
    if len(line) == MAX_LINE_LENGTH:
        raise InputError(f"{source} has a line of {MAX_LINE_LENGTH:,} characters or more")
    return line


def _parse_file(
    file: TextIO, source: str, names: Sequence[str], has_header: bool | None, max_cells: int
) -> Table:
    raw_sample = list(islice(iter(lambda: _read_line(file, source), ""), SAMPLE_LINE_COUNT))
    raw_sample[:1] = [line.removeprefix("\ufeff") for line in raw_sample[:1]]
    sample = strip_sample_markup(raw_sample)
    detector = LayoutDetector(sample, names, source)
    header, preamble_length, width = detector.detect_layout(has_header)
    selected_columns = [find_column(name, header or [], source) for name in names] or list(range(width))
    blocks: Iterator[str] = iter(lambda: file.read(BLOCK_SIZE) + _read_line(file, source), "")
    if sample != raw_sample:
        blocks = ("".join(map(strip_markup, StringIO(block))) for block in blocks)
    columns: list[list[str]] = [[] for _ in selected_columns]
    lines = array("q")
    parser = _BodyParser(source, detector.separator, width, selected_columns, preamble_length)
    for line_numbers, chunk_columns in parser.iter_chunks(chain(["".join(sample[preamble_length:])], blocks)):
        lines.extend(line_numbers)
        for column, cells in zip(columns, chunk_columns, strict=True):
            column += cells
        if len(lines) * len(selected_columns) > max_cells:
            raise InputError(f"{source} has more than {max_cells:,} cells")
    if not lines:
        raise InputError(f"{source} has no rows of data")
    return Table(
        source, header and [header[column] for column in selected_columns], columns, lines, parser.last_row
    )


@dataclass
class _BodyParser:
    """Splits the text after line `line_number` into chunks: line numbers, and the `selected` columns."""

    source: str
    separator: str
    width: int
    selected: list[int]
    line_number: int
    last_row: Sequence[str] = ()

    def iter_chunks(self, blocks: Iterator[str]) -> Iterator[Chunk]:
        for block in blocks:
            if (chunk := self._split_unquoted_block(block)) is None:
                yield from self._parse_csv(chain.from_iterable(map(StringIO, chain([block], blocks))))
                return
            yield chunk

    def _split_unquoted_block(self, block: str) -> Chunk | None:
        """Split complete rows without quotation marks in one call, which is several times faster."""
        if '"' in block or self.separator == " ":
            return None
        *cells, rest = block.replace("\n", f"{self.separator}\n{self.separator}").split(self.separator)
        row_count, step = block.count("\n"), self.width + 1
        if rest or len(cells) != row_count * step or cells[self.width :: step].count("\n") != row_count:
            return None
        columns = [cells[column::step] for column in self.selected]
        if not all(map(str.strip, set(columns[0]))):  # The row may be blank.
            return None
        self.line_number, self.last_row = self.line_number + row_count, cells[-step:-1] or self.last_row
        return range(self.line_number - row_count + 1, self.line_number + 1), columns

    def _parse_csv(self, lines: Iterator[str]) -> Iterator[Chunk]:
        reader, width = create_csv_reader(lines, self.separator, strict=True), self.width
        line_number, line_numbers, cells = self.line_number, list[int](), list[str]()
        try:
            for row in reader:
                line_number = self.line_number + reader.line_num
                if len(row) != width or not row[0].strip():
                    cell_count, text = len(trim_row(row)), self.separator.join(row)
                    if not cell_count or self._is_skipped(text, cell_count):
                        continue
                    if not cell_count <= width <= len(row):
                        raise InputError(
                            f"{self.source}, line {line_number}: expected {width} cells, found "
                            f"{max(cell_count, min(width, len(row)))} in {quote_value(text)}"
                        )
                    del row[width:]
                line_numbers.append(line_number)
                cells += row
                self.last_row = row
                if len(cells) > BLOCK_SIZE:
                    yield line_numbers, [cells[column::width] for column in self.selected]
                    line_numbers, cells = [], []
        except csv.Error as error:
            raise InputError(
                f"{self.source}, from line {line_number + 1}: {error}; is a quotation mark unmatched?"
            ) from None
        yield line_numbers, [cells[column::width] for column in self.selected]

    def _is_skipped(self, text: str, cell_count: int) -> bool:
        """A line with one cell for each column is data, even if it starts with a comment mark."""
        return cell_count != self.width and (is_comment(text) or not strip_markup(text).strip())

"""The borders, rules, brackets and footers of tables that Markdown, SQL shells, R and numpy print."""

import re

COMMENT_PREFIX = re.compile(r"\s*(#+|%|//) +(?=[^\s|,;])")

_VERTICAL_BORDERS = str.maketrans(dict.fromkeys("│┃║┆┊", "|"))
_RULE_CHARACTERS = re.compile(r"[-=:+| \u2500-\u257f]+")
_LONG_RULE = re.compile(r"[-=─━═╌]{3}")
_SHORT_RULE = re.compile(r"(?=\||.*(--|:-|-:|-\+-))(?=.*-)([-:| ]|(?<=-)\+(?=-))+")
_ANNOTATION_PATTERN = re.compile(
    r"\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected).*|\[\d+ rows x \d+ columns\]|shape: \(.*\)|```\w*"
    r"|(<(dbl|int|num|chr|char|fct|fctr|ord|lgl|date|dttm)> *)+"
)
_ARRAY_ROW = re.compile(
    r"(?:(?:np\.)?array\(|tensor\()?\[+([-+\d.,e\s]+)\]+\)?,?|\[?\(([-+\d.e]+(?:, [-+\d.e]+)+)\)\]?,?"
)


def strip_markup(line: str) -> str:
    """Return `line` without outer borders or brackets. A rule or a footer becomes an empty line."""
    text = line.strip()
    if _ANNOTATION_PATTERN.fullmatch(text) or (_RULE_CHARACTERS.fullmatch(text) and _LONG_RULE.search(text)):
        return "\n"
    if array_row := _ARRAY_ROW.fullmatch(text):
        return f"{array_row[1] or array_row[2]}\n"
    if not text.isascii():
        text = text.translate(_VERTICAL_BORDERS)
    return f"{text[1:-1]}\n" if text.startswith("|") and text.endswith("|") else line


def strip_sample_markup(sample: list[str]) -> list[str]:
    """Apply `strip_markup` to a file's first lines, and also empty those that only follow a header."""
    lines = list(map(strip_markup, sample))
    # DuckDB and polars print the column types between the header and its rule.
    box_rule = next((index for index, line in enumerate(sample) if line.lstrip().startswith(("╞", "├"))), 0)
    header_lines = [index for index in range(box_rule) if sample[index].lstrip().startswith("│")]
    if not box_rule and re.match(r"shape: .*\n(\+-.*\n)?.*\n\| --- .*\n.*\n[|+][-=]{3}", "".join(sample[:6])):
        header_lines = [index for index, line in enumerate(sample[:5]) if line.startswith("| ")]
    if len(header_lines) <= 3:
        for index in header_lines[1:]:
            lines[index] = "\n"
    # A short rule such as |-|-| must follow the first row. Further down, it is a row of minus signs.
    first_row = next((index for index, line in enumerate(sample) if "|" in line), None)
    if first_row is None:
        first_row = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if _SHORT_RULE.fullmatch("".join(sample[first_row + 1 : first_row + 2]).strip()):
        lines[first_row + 1] = "\n"
    return lines


def is_comment(line: str) -> bool:
    """Return whether `line` can be skipped as a comment. R's note that it omitted rows cannot."""
    return bool(COMMENT_PREFIX.match(line)) and "more row" not in line

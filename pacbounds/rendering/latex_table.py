"""A table in LaTeX that fits the width of a page."""

import re
from collections.abc import Sequence

from pacbounds.formula.latex import escape_latex
from pacbounds.rendering.document import Table
from pacbounds.rendering.line_breaking import (
    PAGE_WIDTH,
    break_lines,
    estimate_text_width,
    estimate_unbreakable_width,
    estimate_width,
)

type Cell = Sequence[tuple[bool, str]]
"""Runs of mathematics in LaTeX and of plain text, each with whether it is mathematics."""

_MAX_UNBROKEN_LINES = 24
_COLUMN_GAP = 1.2
_HORIZONTAL_RULE = r"\noalign{\smallskip}\hline\noalign{\smallskip}"


def render_table(rows: Sequence[Sequence[Cell]], table: Table) -> str:
    """Return a `tabular` or, if it may not fit one page, a `longtable`. `rows` starts with the header."""
    if not rows:
        return ""
    widths = _choose_widths(list(zip(*rows, strict=True)))
    columns = "".join(
        letter.replace("p", "l") if width is None else rf"p{{{width / PAGE_WIDTH:.2f}\linewidth}}"
        for letter, width in zip(table.alignment, widths, strict=True)
    )
    row_terminator = r" \tabularnewline" if any(widths) else r" \\"
    lines = [
        " & ".join(map(_render_cell, row, widths, table.alignment, strict=True)) + row_terminator
        for row in rows
    ]
    # Space between the rows keeps tall fractions apart.
    gap = r" \noalign{\medskip}" if any(r"\frac" in line for line in lines) else ""
    head = [lines.pop(0), _HORIZONTAL_RULE] if table.header else []
    content = "\n".join(
        [_HORIZONTAL_RULE, *head, *(line + gap for line in lines[:-1]), *lines[-1:], _HORIZONTAL_RULE]
    )
    if len(lines) * (1 + bool(gap) + any(widths)) > _MAX_UNBROKEN_LINES:
        return f"\\begin{{longtable}}{{{columns}}}\n{content}\n\\end{{longtable}}"
    return f"\\begin{{center}}\n\\begin{{tabular}}{{{columns}}}\n{content}\n\\end{{tabular}}\n\\end{{center}}"


def _estimate_cell_width(cell: Cell) -> float:
    return sum(estimate_width(run) if is_math else estimate_text_width(run) for is_math, run in cell)


def _estimate_minimum_width(cell: Cell) -> float:
    widths = (
        estimate_unbreakable_width(run) + 1 if is_math else max(map(estimate_text_width, ["", *run.split()]))
        for is_math, run in cell
    )
    return max(widths, default=0.0)


def _choose_widths(columns: Sequence[Sequence[Cell]]) -> list[float | None]:
    """Return the width of each column that must wrap, and None for the others."""
    total = PAGE_WIDTH - _COLUMN_GAP * len(columns)
    natural_widths = [max(map(_estimate_cell_width, column)) for column in columns]
    if sum(natural_widths) <= total:
        return [None] * len(columns)
    minimum = [
        min(max(map(_estimate_minimum_width, column)), limit)
        for column, limit in zip(columns, natural_widths, strict=True)
    ]
    if sum(minimum) <= total:
        share = (total - sum(minimum)) / (sum(natural_widths) - sum(minimum))
        widths = [low + share * (high - low) for low, high in zip(minimum, natural_widths, strict=True)]
    else:  # The narrow columns keep their minimum, and formulas in the others are rewritten.
        is_narrow = [width <= total / len(columns) * 1.2 for width in minimum]
        is_narrow[minimum.index(max(minimum))] = False
        fixed_width = sum(
            width for width, is_narrow_column in zip(minimum, is_narrow, strict=True) if is_narrow_column
        )
        scale = max(total - fixed_width, total / len(columns)) / sum(
            width**0.5
            for width, is_narrow_column in zip(minimum, is_narrow, strict=True)
            if not is_narrow_column
        )
        widths = [
            width if is_narrow_column else scale * width**0.5
            for width, is_narrow_column in zip(minimum, is_narrow, strict=True)
        ]
    return [None if width >= limit else width for width, limit in zip(widths, natural_widths, strict=True)]


def _render_cell(cell: Cell, width: float | None, alignment: str) -> str:
    def render_math(source: str) -> str:
        is_tall = alignment != "p" and re.search(r"\\(frac|binom|sum|prod|int)", source)
        lines = [source] if width is None else break_lines(source, width)
        return " ".join(rf"$\displaystyle {line}$" if is_tall else f"${line}$" for line in lines)

    def render_words(text: str) -> str:
        return escape_latex(text) if width is None else escape_latex(text).replace(r"\_", r"\_\allowbreak{}")

    content = "".join(render_math(run) if is_math else render_words(run) for is_math, run in cell)
    return (
        content if width is None or not content else rf"\raggedright\lineskip=3pt\lineskiplimit=3pt {content}"
    )

"""A `Document` as plain text for a terminal."""

from collections.abc import Iterator
from textwrap import fill

from pacbounds.rendering.document import (
    Block,
    Chain,
    Document,
    Equation,
    Heading,
    ItemList,
    Paragraph,
    Prose,
    Table,
    TheoremBlock,
    iter_parts,
)

LINE_WIDTH = 100
_MAX_PADDED_WIDTH = 40


def render_inline_text(prose: Prose) -> str:
    """Render `prose` on one line."""
    return "".join(map(str, iter_parts(prose)))


def wrap_text(prose: Prose, first_indent: str = "", indent: str = "") -> str:
    """Render `prose` in lines of at most `LINE_WIDTH` characters."""
    return fill(
        render_inline_text(prose),
        LINE_WIDTH,
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def render_text(document: Document) -> str:
    """Render `document`, with a blank line between blocks except after an equation or a heading."""
    lines: list[str] = []
    previous_block: Block | None = None
    for block in document:
        if block_lines := list(_iter_lines(block)):
            is_attached = isinstance(previous_block, Equation | Heading) and isinstance(
                block, Paragraph | Equation
            )
            if isinstance(previous_block, Equation) and previous_block.indent:
                is_attached = isinstance(block, Equation)
            if isinstance(block, Chain) and isinstance(previous_block, Paragraph):
                is_attached = True
            if lines and not is_attached:
                lines.append("")
            lines += block_lines
            previous_block = block
    return "\n".join(lines)


def _iter_lines(block: Block) -> Iterator[str]:
    match block:
        case Paragraph(lines):
            yield from map(wrap_text, lines)
        case Heading(title):
            yield wrap_text(title)
        case Equation(math, remark, indent):
            yield " " * indent + render_inline_text(math) + render_inline_text(remark)
        case ItemList(title, items, numbered) if items:
            yield from [title] if title else []
            for number, item in enumerate(items, 1):
                marker = f"  {number}. " if numbered else "  - "
                yield wrap_text(item, marker, " " * len(marker))
        case Table():
            yield from _iter_table_lines(block)
        case Chain():
            yield from _iter_chain_lines(block)
        case TheoremBlock(statement, proof, title):
            yield wrap_text(t"Theorem ({title:prose})." if title else "Theorem.")
            yield render_text(statement)
            if proof_text := render_text(proof):
                yield from ("", "Proof.", proof_text)


def _iter_chain_lines(chain: Chain) -> Iterator[str]:
    sign_width = max((len(link.relation) for link in chain.links), default=0)
    lines = [f"  {link.relation:{sign_width}} {render_inline_text(link.right)}" for link in chain.links]
    reasons = [render_inline_text(link.reason) for link in chain.links]
    width = max(map(len, lines), default=0) + 3
    is_inline = width + max(map(len, reasons), default=0) + 2 <= LINE_WIDTH
    yield " " * (sign_width + 3) + render_inline_text(chain.first)
    for line, reason in zip(lines, reasons, strict=True):
        yield f"{line:{width}}({reason})" if reason and is_inline else line
        if reason and not is_inline:
            yield wrap_text(t"({reason})", " " * (sign_width + 7), " " * (sign_width + 8))


def _iter_table_lines(table: Table) -> Iterator[str]:
    rows = [list(map(render_inline_text, row)) for row in (table.header, *table.rows) if row]
    widths = [min(max(map(len, column)), _MAX_PADDED_WIDTH) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, table.alignment, strict=True)
        yield "  ".join(
            cell.rjust(width) if alignment == "r" else cell.ljust(width) for cell, width, alignment in cells
        ).rstrip()

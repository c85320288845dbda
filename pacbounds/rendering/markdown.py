"""A `Document` as Markdown, for a notebook or a page of the manual."""

import re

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
)
from pacbounds.rendering.latex import RELATION_COMMANDS, render_inline_latex, render_math_latex


def render_markdown(document: Document) -> str:
    """Render `document`, with its mathematics as LaTeX between dollar signs."""
    return "\n\n".join(filter(None, map(_render_block, document)))


def render_inline_markdown(prose: Prose) -> str:
    """Render `prose` on one line, with Markdown and HTML syntax in its text escaped."""
    return render_inline_latex(prose, _escape_markdown)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_$<>\[\]|#&~]", r"\\\g<0>", re.sub(r"\s", " ", text))


def _render_cell(prose: Prose) -> str:
    """A bar ends a cell even inside mathematics."""
    pieces = re.split(r"(?<!\\)\$", render_inline_markdown(prose))
    pieces[1::2] = [math.replace(r"\|", r"\Vert ").replace("|", r"\vert ") for math in pieces[1::2]]
    return "$".join(pieces)


def render_aligned_chain(chain: Chain) -> str:
    """Render `chain` for math mode, in the subset of LaTeX that notebooks typeset."""
    lines = [
        f"&{RELATION_COMMANDS[link.relation]} {render_math_latex(link.right)} && "
        f"{render_math_latex(link.reason)}"
        for link in chain.links
    ]
    return rf"\begin{{aligned}} {render_math_latex(chain.first)} {r' \\ '.join(lines)} \end{{aligned}}"


def _render_block(block: Block) -> str:
    match block:
        case Paragraph(lines):
            return " ".join(map(render_inline_markdown, lines))
        case Heading(title, level):
            return f"{'#' * level} {render_inline_markdown(title)}"
        case Equation(math, remark):
            return f"$${render_math_latex(math)}$$\n\n{render_inline_markdown(remark).lstrip(', ')}".rstrip()
        case ItemList(title, items, numbered):
            lines = [
                f"{f'{number}.' if numbered else '-'} {render_inline_markdown(item)}"
                for number, item in enumerate(items, 1)
            ]
            return "\n".join([f"**{_escape_markdown(title)}**", "", *lines] if title and items else lines)
        case Table(header, rows, alignment):
            cells = (map(_render_cell, row) for row in (header or [""] * len(alignment), *rows))
            head, *body = (f"| {' | '.join(row)} |" for row in cells)
            rule = "".join("|--:" if letter == "r" else "|---" for letter in alignment) + "|"
            return "\n".join([head, rule, *body])
        case Chain():
            return f"$${render_aligned_chain(block)}$$"
        case TheoremBlock(statement, proof, title):
            heading = f"**Theorem** ({render_inline_markdown(title)})." if title else "**Theorem.**"
            proof_parts = ["*Proof.*", text] if (text := render_markdown(proof)) else []
            return "\n\n".join([heading, render_markdown(statement), *proof_parts])

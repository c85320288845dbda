"""A `Document` as LaTeX."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from pacbounds.errors import FormulaError
from pacbounds.formula.latex import escape_latex, latex
from pacbounds.rendering.bibtex import Citable, format_bibliography
from pacbounds.rendering.document import (
    Block,
    Chain,
    Document,
    Equation,
    Heading,
    ItemList,
    Math,
    Notation,
    Paragraph,
    Prose,
    Table,
    TheoremBlock,
    iter_parts,
)
from pacbounds.rendering.latex_table import render_table
from pacbounds.rendering.line_breaking import (
    PAGE_WIDTH,
    allow_breaks,
    break_lines,
    estimate_text_width,
    estimate_width,
)
from pacbounds.rendering.private_macros import list_missing_commands

RELATION_COMMANDS = frozendict({
    "<": "<", "<=": r"\leq", "=": "=", "==": "=", ">=": r"\geq", ">": ">", "!=": r"\neq",
    "<==": r"\Longleftarrow", "==>": r"\Longrightarrow", "<=>": r"\Longleftrightarrow",
})  # fmt: skip

_PREAMBLE = (
    r"\documentclass{article}",
    r"\usepackage{amsmath,amssymb,amsthm,longtable}",
    r"\usepackage[margin=3cm]{geometry}",
    r"\newtheorem{theorem}{Theorem}",
    r"\setlength{\parindent}{0pt}\setlength{\parskip}{0.6em}\sloppy\allowdisplaybreaks",
)
_MAX_INLINE_WIDTH = 24
_MAX_FIRST_SIDE_WIDTH = 9


def build_standalone_latex(body: str, references: Sequence[Citable] = ()) -> str:
    """Wrap `body` in a complete document, which needs only a minimal TeX installation."""
    # LaTeX itself defines most one-letter commands, as text accents.
    definitions = [
        rf"\def{name}{{{text}}}" if len(name) == 2 else rf"\providecommand{{{name}}}{{{text}}}"
        for name, text in list_missing_commands(body).items()
    ]
    bibliography = [format_bibliography(references)] if references else []
    return "\n".join([*_PREAMBLE, *definitions, r"\begin{document}", body, *bibliography, r"\end{document}"])


def render_latex(document: Document, *, standalone: bool = False) -> str:
    """Render `document` as a fragment or, with `standalone`, as a complete LaTeX document."""
    body, previous_block = "", None
    for block in document:
        if source := _render_block(block):
            # A display belongs to the paragraph around it.
            is_attached = isinstance(block, Equation | Chain) and isinstance(
                previous_block, Paragraph | Equation
            )
            is_attached |= isinstance(block, Paragraph) and (
                isinstance(previous_block, Chain) or body.endswith("\\]")
            )
            body += f"{'\n' if is_attached else '\n\n'}{source}" if body else source
            previous_block = block
    cited_references = [
        reference for block in document if isinstance(block, TheoremBlock) for reference in block.references
    ]
    return build_standalone_latex(body, cited_references) if standalone else body


def render_inline_latex(prose: Prose, escape: Callable[[str], str] = escape_latex) -> str:
    """Render `prose` with its mathematics between dollar signs, and its text through `escape`."""
    return "".join(
        f"${allow_breaks(run, _MAX_INLINE_WIDTH)}$" if is_math else escape(run)
        for is_math, run in _split_runs(prose)
    )


def render_math_latex(prose: Prose) -> str:
    """Render `prose` for math mode."""
    return "".join(
        run if is_math else rf"\text{{{escape_latex(run)}}}" for is_math, run in _split_runs(prose)
    )


def _split_runs(prose: Prose) -> list[tuple[bool, str]]:
    """Return (is_math, content) for each maximal run of mathematics or of text."""
    converted_parts = (
        (False, part) if isinstance(part, str) else _convert_math(part) for part in iter_parts(prose)
    )
    runs = groupby(converted_parts, key=lambda pair: pair[0])
    return [(is_math, "".join(content for _, content in run)) for is_math, run in runs]


def _convert_math(part: Math | Notation) -> tuple[bool, str]:
    if isinstance(part, Notation):
        return True, part.latex
    try:
        return True, latex(part.formula, unevaluated=part.unevaluated)
    except FormulaError:
        return False, str(part)


def _render_block(block: Block) -> str:
    match block:
        case Paragraph(lines):
            return " ".join(map(render_inline_latex, lines))
        case Heading(title, level):
            command = "section*" if level <= 2 else "paragraph"
            return rf"\{command}{{{render_inline_latex(title)}}}"
        case Equation(math, remark):
            display = render_display(render_math_latex(math))
            return f"{display}\n{render_inline_latex(remark).lstrip(', ')}".rstrip()
        case ItemList(title, items, numbered):
            if not items:
                return ""
            if block.is_compact:
                content = "; ".join(map(render_inline_latex, items))
                return rf"{{\footnotesize {escape_latex(title)}: {content}.\par}}"
            environment = "enumerate" if numbered else "itemize"
            lines = [rf"\textbf{{{escape_latex(title)}}}"] if title else []
            lines.append(rf"\begin{{{environment}}}")
            lines += [rf"\item {render_inline_latex(item)}" for item in items]
            return "\n".join([*lines, rf"\end{{{environment}}}"])
        case Table():
            return render_table(
                [list(map(_split_runs, row)) for row in (block.header, *block.rows) if row], block
            )
        case Chain():
            return _render_chain(block)
        case TheoremBlock():
            return _render_theorem(block)


def render_display(source: str) -> str:
    """Return mathematics as a display, on several lines if it is wider than a page."""
    lines = break_lines(source, PAGE_WIDTH)
    if len(lines) == 1:
        return rf"\[ {lines[0]} \]"
    return "\n".join([r"\begin{multline*}", " \\\\\n".join(lines), r"\end{multline*}"])


def _render_theorem(theorem: TheoremBlock) -> str:
    keys = ",".join(dict.fromkeys(reference.key for reference in theorem.references))
    title = " ".join(filter(None, [render_inline_latex(theorem.title), keys and rf"\cite{{{keys}}}"]))
    lines = [
        r"\begin{theorem}" + (title and f"[{{{title}}}]"),
        render_latex(theorem.statement),
        r"\end{theorem}",
    ]
    if proof := render_latex(theorem.proof):
        # Otherwise the closing square would stand alone on a line after a list or a display.
        if r"\tag" not in proof.splitlines()[-2:][0]:
            proof = re.sub(r"(?=\n\\end\{(enumerate|itemize|align\*)\}\Z)", r" \\qedhere", proof)
        if proof.startswith((r"\begin{enumerate}", r"\begin{align*}")):
            proof = f"\\leavevmode\n{proof}"
        lines += [r"\begin{proof}", proof, r"\end{proof}"]
    return "\n".join(lines)


def _render_chain(chain: Chain) -> str:
    first_expression = render_math_latex(chain.first)
    is_implication = any(len(link.relation) == 3 for link in chain.links)
    is_stacked = is_implication or estimate_width(first_expression) > _MAX_FIRST_SIDE_WIDTH
    margin = 4 if is_stacked else estimate_width(first_expression) + 2
    reasons = [render_inline_latex(link.reason) for link in chain.links]
    sides = [break_lines(render_math_latex(link.right), PAGE_WIDTH - margin) for link in chain.links]
    max_line_width = max(
        (estimate_width(line) for lines in [*sides, [first_expression]] for line in lines), default=0
    )
    has_column = margin + max_line_width + max(map(estimate_text_width, reasons), default=0) + 2 <= PAGE_WIDTH
    separator = " \\\\\n&\\qquad "
    rows = (
        ["&" + separator.join(break_lines(first_expression, PAGE_WIDTH - 2))]
        if is_stacked or not chain.links
        else []
    )
    for link, lines, reason in zip(chain.links, sides, reasons, strict=True):
        sign = RELATION_COMMANDS[link.relation]
        start = (
            rf"{sign}\quad &"
            if len(link.relation) == 3
            else rf"&\quad {sign} "
            if is_stacked
            else f"&{sign} "
        )
        row = ("" if rows else f"{first_expression} ") + start + separator.join(lines)
        if reason and has_column:
            row += rf" && \text{{({reason})}}"
        elif estimate_text_width(reason) > PAGE_WIDTH - 6:
            row += rf" \\ &\qquad \parbox[t]{{0.7\linewidth}}{{\raggedright ({reason})}}"
        elif reason:
            row += rf" \tag{{{reason}}}"  # amsmath moves a tag that does not fit to a line of its own.
        rows.append(row)
    is_tall = any(r"\sqrt" in row and r"\frac" in row for row in rows)
    line_break = " \\\\[1ex]\n" if is_tall else " \\\\\n"
    return "\n".join([r"\begin{align*}", line_break.join(rows), r"\end{align*}"])

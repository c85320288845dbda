import pickle
from fractions import Fraction

import sympy

from pacbounds.rendering.document import Equation, ItemList, Paragraph, Table, freeze_prose
from pacbounds.rendering.latex import render_inline_latex, render_latex
from pacbounds.rendering.markdown import render_inline_markdown, render_markdown
from pacbounds.rendering.text import render_inline_text, render_text

x = sympy.Symbol("x")
DOCUMENT = [
    Equation(t"{x**2}", ", if `x > 0`"),
    Paragraph(["One.", "Two."]),
    ItemList("Empty", []),
    ItemList("Steps", ["First.", "Second."], numbered=True),
    Table(("name", "count"), [("a", t"{12345}")], "lr"),
]


def test_text_layout():
    expected = "x^2, if x > 0\nOne.\nTwo.\n\nSteps\n  1. First.\n  2. Second.\n\nname   count\na     12,345"
    assert render_text(DOCUMENT) == expected


def test_markdown_layout():
    assert render_markdown(DOCUMENT).split("\n\n") == [
        "$$x^{2}$$",
        "if $x > 0$",
        "One. Two.",
        "**Steps**",
        "1. First.\n2. Second.",
        "| name | count |\n|---|--:|\n| a | 12,345 |",
    ]


def test_latex_compiles(pdflatex):
    assert pdflatex(render_latex(DOCUMENT, standalone=True)).exists()


def test_interpolated_text_is_never_markup():
    name = r"`x^2` <b> \input{a}"
    assert render_inline_text(t"{name}") == name
    assert render_inline_markdown(t"{name}") == r"\`x^2\` \<b\> \\input{a}"
    assert "$" not in render_inline_latex(t"{name}") and r"\input" not in render_inline_latex(t"{name}")


def test_frozen_prose_is_not_evaluated_by_pickling():
    prose = t"{sympy.Pow(2, 50, evaluate=False)} and {Fraction(1, 3)}"
    assert render_inline_text(pickle.loads(pickle.dumps(freeze_prose(prose)))) == "2^50 and 1/3"

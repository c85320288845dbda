"""Derived results as theorems, from LaTeX input to a compiled page."""

import doctest
import re
from pathlib import Path

import pacbounds as pb
from tests.rendering.test_paper_layout import list_overfull_boxes

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial-researcher.md"


def get_statement(result):
    return result.latex(theorem=True).partition(r"\end{theorem}")[0]


def test_tutorial_compiles_to_one_page_in_the_authors_notation(pdflatex):
    block = re.search(r"```pycon\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    names = {}
    exec(doctest.script_from_examples(block), names)
    source = names["size"].latex(theorem=True, standalone=True)
    assert all(rf"\begin{{{name}}}" in source for name in ("theorem", "proof", "align*", "tabular"))
    assert not re.search(r"\\ln|\\varepsilon|\\hat|\\textit|not verified", source)
    pdf_path = pdflatex(source)
    assert "(1 page" in pdf_path.with_suffix(".log").read_text(errors="replace")
    assert not list_overfull_boxes(pdf_path)


def test_theorem_has_the_direction_of_its_goal():
    claim, where = r"R(h) \le \sqrt{c R(h)} + r", "$R(h) > 0, c > 0, r > 0$"
    for goal in ("sufficient", "necessary"):
        derivation = pb.derive(claim, unknown="R(h)", where=where, goal=goal)
        hypothesis, _, conclusion = get_statement(derivation).partition("then")
        assert pb.latex(claim) in (conclusion if goal == "sufficient" else hypothesis)


def test_theorem_from_a_tail_states_every_condition():
    derivation = pb.derive(pb.tail_bound(r"2\tau(2m) e^{-\epsilon m/4}", where=r"m \ge 8/\epsilon"))
    statement = get_statement(derivation)
    assert all(part in statement for part in (r"m \geq \frac{8}{\epsilon}", r"2 m \geq d", r"0 < \delta < 1"))


def test_minimum_is_stated_with_its_minimizer(pdflatex):
    minimum = pb.minimize(r"\frac{1}{\eta} + 4\eta", over=r"\eta", where=r"\eta > 0")
    statement = get_statement(minimum)
    assert r"\frac{1}{\eta} + 4 \eta \geq 4" in statement and r"\eta = \frac{1}{2}" in statement
    assert pdflatex(minimum.latex(theorem=True, full_proof=True, standalone=True)).exists()

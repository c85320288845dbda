"""Chains, theorems, tables and references, as they are set in a paper."""

import re
import subprocess
from dataclasses import replace

import pytest

import pacbounds as pb
from pacbounds.formula.conversion import to_expression
from pacbounds.rendering.document import Chain, Equation, Link, Table
from pacbounds.rendering.latex import build_standalone_latex, render_latex
from pacbounds.rendering.line_breaking import break_lines
from pacbounds.rendering.markdown import render_markdown

LONG_SUM = " + ".join(f"a_{index}*ln({index + 2}/delta)" for index in range(12))


@pytest.fixture(scope="module")
def chain_verdict():
    return pb.prove("x/(1 + x) <= ln(1 + x) <= x <= exp(x) - 1", "x >= 0", timeout=60)


def list_overfull_boxes(pdf_path):
    return re.findall(r"Overfull \\hbox \((\d\d+)", pdf_path.with_suffix(".log").read_text(errors="replace"))


def test_chain_has_one_line_and_one_reason_for_each_link(chain_verdict):
    source = chain_verdict.latex()
    lines = re.search(r"\\begin\{align\*\}\n(.*)\n\\end", source, re.DOTALL)[1].splitlines()
    assert [line.split("&")[1].strip() for line in lines] == [
        r"\leq \ln\left(1 + x\right)",
        r"\leq x",
        r"\leq e^{x} - 1",
    ]
    assert all("monotonicity in $x$" in line for line in lines)
    assert r"0 \geq 0" not in source and "0 >= 0" not in str(chain_verdict)
    assert chain_verdict.latex(full_proof=True).count(r"\item") == len(chain_verdict.proof.steps)


def test_chain_hint_is_printed_verbatim():
    hint = pb.chain("ln(n*x)", "<= 2*sqrt(n*x) - 2", "<= n*x - 1", "< n*x")
    verdict = pb.prove("ln(n*x) < n*x", "x > 0, n >= 1", hints=hint, timeout=60)
    text = str(replace(verdict, links=(tuple(link for link, _ in hint.links),)))
    assert re.search(r"<= 2\*sqrt\(n\*x\) - 2 .*\n  <= n\*x - 1 .*\n  <  n\*x +\(immediate\)", text)


def test_proof_without_a_chain_omits_trivial_steps():
    source = pb.prove("ln(1 + x) <= x", "x >= 0", timeout=60).latex(theorem=True)
    assert r"\frac{1}{1 + x} \leq 1" in source and r"0 \geq 0" not in source


def test_proof_by_cases_of_the_conditions_lists_every_case():
    source = pb.prove("1 <= x^2 <= x^4", "x <= -1 or x >= 1", timeout=60).latex(theorem=True)
    proof = source.partition(r"\begin{proof}")[2]
    assert r"1 + x \leq 0" in proof and r"x \geq 1" in proof


def test_theorem_states_its_conditions_and_cited_lemmas():
    lemma = pb.Lemma("Sum(1/i^2, (i, 1, n)) < pi^2/6", "n >= 1", "n", cited="Euler")
    verdict = pb.prove("Sum(1/i^2, (i, 1, n)) < 1.645", "n >= 1", "n", 60, hints=pb.use(lemma))
    statement = verdict.latex(theorem=True).partition(r"\end{theorem}")[0]
    assert all(part in statement for part in ("Euler", r"n \geq 1", "$n$ is an integer"))
    answer = pb.sample_size("vc(d)", error="eps", delta="delta", theorem="vc_consistent")
    statements = re.findall(r"\\begin\{theorem\}(.*?)\\end\{theorem\}", answer.latex(theorem=True), re.DOTALL)
    for statement, result in zip(statements, (answer, answer.necessary), strict=True):
        assert result.conditions and all(pb.latex(c.relation) in statement for c in result.conditions)


def test_non_theorem_result_raises():
    with pytest.raises(pb.InputError, match="refuted"):
        pb.prove("x > 0", timeout=60).latex(theorem=True)
    with pytest.raises(pb.InputError, match="no single inequality"):
        pb.compare("finite(5)", error=0.1, delta=0.05).latex(theorem=True)


def test_every_cited_key_has_a_valid_bibtex_entry(pdflatex):
    theorems = pb.catalogue()
    body = "\n\n".join(theorem.latex(theorem=True) for theorem in theorems)
    pdf_path = pdflatex(build_standalone_latex(body + r"\bibliographystyle{plain}\bibliography{sources}"))
    entries = {entry for theorem in theorems for entry in theorem.bibtex().split("\n\n")}
    (pdf_path.parent / "sources.bib").write_text("\n".join(sorted(entries)), encoding="utf-8")
    process = subprocess.run(["bibtex", "document"], cwd=pdf_path.parent, capture_output=True, text=True)
    assert process.returncode == 0 and "Warning" not in process.stdout, process.stdout
    keys = {reference.key for theorem in theorems for reference in theorem.references}
    assert set(re.findall(r"\\bibitem\{(.*)\}", pdf_path.with_suffix(".bbl").read_text())) == keys


def test_wide_formulas_and_tables_fit_the_page(pdflatex, chain_verdict):
    formula = f"`sqrt(({LONG_SUM})/(2*n))`"
    document = [
        Equation(f"`x <= ({LONG_SUM})/eps`"),
        Chain(formula, [Link("<=", formula, "a long reason " * 9), Link("=", "`x`", "short")]),
        Chain("`x <= y`", [Link("<==", "`x <= 0`", "as `y >= 0`")]),
        Table(
            ("name", "value", ""), [("long_name", formula, "if `0 < eps <= 1/8` and `delta < 1/100`")], "lrp"
        ),
    ]
    results = [
        pb.compare("phi_net(W)", error="eps", delta="delta").latex(),
        chain_verdict.latex(theorem=True),
    ]
    assert not list_overfull_boxes(
        pdflatex(build_standalone_latex("\n\n".join([render_latex(document), *results])))
    )


@pytest.mark.parametrize(
    "template", ["{}", "x - ({})/eps", "2*sqrt({})", "x/({})*y", "exp(-({}))^2", "max({}, 1)"]
)
def test_line_breaking_preserves_formula(template):
    text = template.format(LONG_SUM)
    lines = break_lines(pb.latex(text), 25)
    assert len(lines) > 1
    assert pb.parse_latex(r" \\ & ".join(lines)) == to_expression(text)


def test_bars_do_not_end_a_markdown_cell():
    assert render_markdown([Table((), [("`abs(x)`",)], "l")]).splitlines()[-1].count("|") == 2


def test_notebook_typesets_verdicts(chain_verdict):
    assert r"\begin{aligned}" in chain_verdict._repr_markdown_()
    assert r"\text{refuted: }x > 0" in pb.prove("x > 0", timeout=60)._repr_latex_()

"""The user's notation in LaTeX output, from Python and from the command line."""

import pickle

import pytest
import sympy

import pacbounds as pb
from pacbounds.rendering.renderable import inherit_notation

BOUND = r"\widehat{R}_S(h) + \epsilon \log \vert\cH\vert + \reg"
evaluate = inherit_notation(pb.evaluate)


@pytest.mark.parametrize("convert", [str, pb.parse_latex])
def test_symbols_are_printed_in_input_notation(convert):
    expected = r"\widehat{R}_S(h) + \epsilon \log \vert\mathcal{H}\vert + \reg"
    assert pb.latex(convert(BOUND)) == expected
    assert expected in evaluate(convert(BOUND)).latex()


def test_notation_does_not_affect_other_formulas():
    parsed_formulas = [pb.parse_latex(source) for source in (r"\epsilon", r"2\epsilon", r"|\mathcal{H}|")]
    eps = sympy.Symbol("eps")
    assert list(map(pb.latex, parsed_formulas)) == [r"\epsilon", r"2 \epsilon", r"|\mathcal{H}|"]
    assert list(map(pb.latex, [eps, 2 * eps, "H"])) == [r"\varepsilon", r"2 \varepsilon", "H"]


def test_notation_survives_pickling():
    assert r"\widehat{R}_S(h)" in pickle.loads(pickle.dumps(evaluate(BOUND))).latex()


def test_notation_block_applies_to_every_result():
    with pb.use_notation(symbol_names={"m": "N"}):
        pb.parse_latex(r"\epsilon")
        source = pb.theorem("vc_uniform").latex()
    assert r"\epsilon^{2} N" in source
    assert r"\varepsilon^{2} m" in pb.theorem("vc_uniform").latex()


def test_two_letters_with_one_name_in_one_call_raise():
    with pytest.raises(pb.FormulaError, match="would both be the symbol eps"):
        evaluate(r"\epsilon + x", x=r"\varepsilon")


def test_answer_reports_log_base(cli):
    answer = evaluate(r"\log 8")
    assert all(
        "the natural logarithm" in text for text in (str(answer), answer.latex(), answer._repr_markdown_())
    )
    assert "logarithm" not in str(evaluate(r"\ln 8"))
    content = cli("eval", r"\log 8", "--log-base", "2", "--json").json()
    assert (content["value"], content["log_base"]) == (3, "2")


@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        ("g^2", {"symbol_names": {"g": r"\gamma^*"}}, r"{\gamma^*}^{2}"),
        ("2*w", {"symbol_names": {"w": "b-a"}}, r"2 \left(b-a\right)"),
        ("tau(2*m)", {"symbol_names": {"tau": r"\Pi_H", sympy.Symbol("m"): "n"}}, r"\Pi_H\left(2 n\right)"),
        ("a + b", {"symbol_names": {"a": "b", "b": "a"}}, "b + a"),
        ("eps", {"symbol_names": {r"\epsilon": "t"}}, "t"),
        ("ln(x) + log2(y)", {"log_name": "log", "log2_name": "lg"}, r"\log x + \lg y"),
        (r"\log x + \log_2 y", {"log2_name": "log"}, r"\ln x + \log y"),
    ],
)
def test_output_options(formula, options, expected):
    assert pb.latex(formula, **options) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"symbol_names": {"a": "b"}},
        {"symbol_names": {"a": r"\input{x}"}},
        {"symbol_names": {"a": "x}"}},
        {"symbol_names": {"a": "x%"}},
        {"symbol_names": {"a": 1}},
        {"symbol_names": "a"},
        {"log_name": "Log"},
        {"log_name": "log", "log2_name": "log"},
    ],
    ids=str,
)
def test_invalid_output_option_raises(options):
    with pytest.raises(pb.InputError):
        pb.latex("a + b", **options)


def test_private_macros_compile_and_are_typeset_in_a_notebook(pdflatex):
    answer = evaluate(BOUND + r" + P(X ≤ t) + \mathscr{L} + \D + \bm{w} + \H_1 + z")
    assert pdflatex(answer.latex(standalone=True, symbol_names={"z": r"\cZ"})).exists()
    assert r"\mathrm{reg}" in answer._repr_markdown_() and r"\reg" not in answer._repr_latex_()


@pytest.mark.parametrize(
    "command",
    [
        ["latex", "m*ln(m)"],
        ["eval", "m*ln(m)", "--latex"],
        ["show", "blumer", "--latex"],
        ["samples", "vc(d)", "--error", "eps", "--delta", "delta", "--as-theorem"],
        ["compare", "vc(5)", "--error", "0.1", "--delta", "0.05", "--theorem", "blumer", "--latex"],
        ["prove", "ln(m) < m", "--where", "m > 0", "--latex"],
    ],
    ids=lambda command: command[0],
)
def test_commands_accept_notation_options(cli, command):
    run = cli(*command, "--symbol", r"m=\nu", "--log-name", "log")
    assert run.status == 0 and r"\nu" in run.out and r"\ln" not in run.out


def test_latex_command_compiles_an_undefined_macro(cli, pdflatex):
    assert pdflatex(cli("latex", r"\reg \le 1", "--standalone").out).exists()


def test_command_reads_a_preamble_and_keeps_the_notation(cli, tmp_path):
    (path := tmp_path / "paper.tex").write_text(r"\newcommand{\emp}{\widehat{L}}")
    assert r"\widehat{L} + \epsilon" in cli("eval", r"\emp + \epsilon", "--preamble", path, "--latex").out


@pytest.mark.parametrize(
    "options",
    [["--symbol", "x", "--latex"], ["--symbol", "x=y"], ["--bibtex", "--json"], ["--log-base", "3"]],
)
def test_invalid_command_option_is_input_error(cli, options):
    assert cli("eval", "x", *options).status == 2

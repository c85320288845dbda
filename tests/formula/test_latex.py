import pytest

import pacbounds as pb
from pacbounds.formula.latex import escape_latex
from pacbounds.rendering.latex import build_standalone_latex
from pacbounds.rendering.markdown import render_inline_markdown


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("log2(x)", r"\log_2 x"),
        ("log(x, 2)", r"\log_2 x"),
        ("C(m, d)", r"\binom{m}{d}"),
        ("sqrt(2*x/m)", r"\sqrt{\frac{2 x}{m}}"),
        ("32*W/eps*ln(32/eps)", r"\frac{32 W}{\varepsilon} \ln\left(\frac{32}{\varepsilon}\right)"),
        ("gamma^(4/3)", r"\gamma^{4/3}"),
        ("2*3^x", r"2 \cdot 3^{x}"),
        ("a - (b - c)", r"a - \left(b - c\right)"),
        ("0 < eps <= 1", r"0 < \varepsilon \leq 1"),
        ("Phi(d, 2*m)", r"\Phi_{d}\left(2 m\right)"),
        ("ν + v + x_ε", r"\nu + v + x_{\varepsilon}"),
        ("(n + 1)!*n!", r"\left(n + 1\right)! n!"),
        ("atan(x)^2", r"\left(\arctan\left(x\right)\right)^{2}"),
        ("LambertW(x) - LambertW(x, -1)", r"\mathrm{W}_{0}\left(x\right) - \mathrm{W}_{-1}\left(x\right)"),
    ],
)
def test_output_uses_standard_notation(formula, expected):
    assert pb.latex(formula) == expected


def test_catalogue_compiles(cli, pdflatex):
    source = cli("theorems", "--latex", "--standalone").out
    assert all(escape_latex(theorem.name) in source for theorem in pb.catalogue())
    assert pdflatex(source).stat().st_size > 10_000


def test_answers_tables_and_derivations_compile(pdflatex):
    theorem_with_markup = pb.tail_bound(
        "2*tau(2*m)*exp(-eps^2*m/2)", event="gap", name=r"\input{/x} 100% $_& é 中", source="^~#`"
    )
    results = [
        pb.sample_size("vc(20)", error=0.1, train_error=0.01, delta=0.01),
        pb.sample_size("phi_net(W)", error="eps", delta="delta"),
        pb.risk("relu_net([4, 3, 1])", samples=10**6, mistakes=5, delta="8*exp(-300)"),
        pb.failure_probability("vc(3)", samples=10**9, gap=0.1, theorem=theorem_with_markup),
        pb.largest("phi_net(W)", samples=1000, error=0.2, delta=0.05),
        pb.capacity("threshold_layers([2, 2, 1])", samples=1000),
        pb.compare("vc(5)", gap=0.1, delta=0.05, theorems=[theorem_with_markup, "devroye", "occam"]),
        pb.derive("vc_uniform"),
        pb.solve("m = 10*ln(m) + 10^4"),
        theorem_with_markup,
    ]
    source = build_standalone_latex("\n\n".join(result.latex() for result in results))
    assert r"\input" not in source
    assert pdflatex(source).exists()
    assert all("$" in result._repr_markdown_() for result in results)


def test_markdown_escapes_plain_text():
    assert render_inline_markdown("<b>*a*</b> `x^2`") == r"\<b\>\*a\*\</b\> $x^{2}$"

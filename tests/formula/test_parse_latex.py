"""LaTeX input. The expected readings are model-labelled."""

import re

import pytest
import sympy

import pacbounds as pb
from pacbounds.formula.names import canonicalize_name
from pacbounds.formula.parse import (
    is_relation_text,
    parse_expression,
    parse_relations,
    to_canonical_form,
    to_plain_text,
)

# Each line has LaTeX, and after "::" its meaning in plain text.
PARSE_CASES = r"""
3ab^2c :: 3*a*b^2*c
\frac1\gamma\ln\frac3\beta + \tfrac25x + \frac 1 n :: ln(3/beta)/gamma + 2*x/5 + 1/n
{a \over b+1} + {n \choose k} + \dbinom nk :: a/(b + 1) + 2*binomial(n, k)
\Bigl(1-\frac1k\Bigr)^{k} \cdot \bigg\{a+b\bigg\}\left[a-b\right] :: (1 - 1/k)^k*(a + b)*(a - b)
\l( a+b \r)^2 + \left\lceil x \right\rceil - \lfloor y\rfloor :: (a + b)^2 + ceil(x) - floor(y)
\sqrt[3]{n} + \sqrt2 + \sqrt[]{m} + \sqrt n\log n :: n^(1/3) + sqrt(2) + sqrt(m) + sqrt(n)*ln(n)
\log^{3/2} n + \log_2^2(n) + \log\log n + \log_{10} x :: ln(n)^(3/2) + log2(n)^2 + ln(ln(n)) + log10(x)
\log n^2 + \log(n)^2 + \log n! + \log 1/\delta :: ln(n^2) + ln(n)^2 + ln(n!) + ln(1/delta)
\log a \log b + \ln a \cdot b + \ln a\,c + \log n/n :: ln(a)*ln(b) + b*ln(a) + c*ln(a) + ln(n)/n
\log{2}d + \log{(a+b)} + \log[a/b] + \log a/\log b :: d*ln(2) + ln(a + b) + ln(a/b) + ln(a)/ln(b)
5ke^{-k/3} + \mathrm{e}^x + {\rm e}^{y} + \exp\{-t\} :: 5*k*exp(-k/3) + exp(x) + exp(y) + exp(-t)
2exp(-\gamma) + nlog(n) + sqrt(\beta) + eps*\delta :: 2*exp(-gamma) + n*ln(n) + sqrt(beta) + eps*delta
2.5\times10^{-3} + 10{,}000 + 20\,000 + 5\% :: 0.0025 + 30000 + 0.05
n!/(k!(n-k)!) + k3^k :: n!/(k!*(n - k)!) + k*3^k
\max\{1, \log n\} + \min(a,b)^2 + (a-b)_+ :: max(1, ln(n)) + min(a, b)^2 + max(a - b, 0)
\sum_{j=1}^k j^2 + 1 :: Sum(j^2, (j, 1, k)) + 1
\sum\limits_{1 \le j \le k} 2^{-j} \cdot c :: Sum(c/2^j, (j, 1, k))
\sum_{j\ge1} j^{-2} + \prod_{j \in [k]} (1+j) :: Sum(j^-2, (j, 1, oo)) + Product(1 + j, (j, 1, k))
\int_a^\infty \sqrt{d/u}\,\mathrm{d}u + 4a :: Integral(sqrt(d/u), (u, a, oo)) + 4*a
\int_0^1 \int_0^y xy \,dx\,dy :: Integral(Integral(x*y, (x, 0, y)), (y, 0, 1))
|a-b| + \lvert c\rvert|d| + \bigl||x|-1\bigr| + |G| :: abs(a - b) + abs(c)*abs(d) + abs(abs(x) - 1) + abs(G)
\ln|\mathcal{H}| + \vert\mathcal G\vert|{\cal A}| :: ln(H) + abs_calG*abs_calA
\|w\|_2^2 + ||v|| + \langle u, v\rangle :: norm_w_end_2^2 + norm_v + inner_u_and_v
\widehat{L}_S(g) - {\hat L}_{S}\left(g\right) + \bar{x}_n :: x_bar_n
a_j' + a'_j + a_j^\prime + \beta^{*2} + {\beta^\star}^2 :: 3*a_prime_j + 2*beta_star^2
x_j^2 + x^2_j + {x_j}^2 + w^{(t)} + m^{\text{UC}} :: 3*x_j^2 + w_super_of_t + m_super_UC
k(1-p) + p_j(1-p_j) + c(d+\ln n)/t + 2d(3n/d)^d :: k*(1 - p) + p_j*(1 - p_j) + c*(d + ln(n))/t + 2*d*(3*n/d)^d
3kL_D(g) + G_F(2n) + w(t+1) - w(t) :: 3*k*L_D_of_g + G_F_of_2n + w_of_t_plus_1 - w_of_t
\mathrm{KL}(Q\|P) + KL(Q||P) + \KL{Q}{P} :: 3*KL_of_Q_from_P
\Pr[X > t] + \E{Y}^2 + \mathrm{Var}(X+Y) :: Pr_at_X_gt_t + bbE_at_Y^2 + Var_of_X_plus_Y
2^{\mathrm{VCdim}(G)} + m^{d_{\rm vc}} + size(t) :: 2^VCdim_of_G + m^d_vc + size_of_t
\max_j \|x_j\|_\infty/\sqrt{n} + c :: max_sub_j_end_norm_x_j_end_sub_infty/sqrt(n) + c
\tau(2n) + \Phi_d(m) + \mathrm{kl}(p \| q) + W_{-1}(x) :: tau(2*n) + Phi(d, m) + kl(p, q) + LambertW(x, -1)
\tau(1-x) + \Phi_t(x) + \pi(g)\pi + e_1 :: tau*(1 - x) + Phi_t_of_x + pi_of_g*pi + e_1
\eps\abs{x} + \ceil*{y} + \regret_T + R(\cG) :: eps*abs(x) + ceil(y) + regret_T + R_of_calG
\underbrace{a}_{\text{bias}} + \textcolor{red}{b} + \boxed{c} :: a + b + c
\\frac{\\alpha}{2} :: alpha/2
\mathbf{x}_t^i + N_a(t-1) + nH_2(k/n) :: bfx_t_super_i + N_a_of_t_minus_1 + n*H_2_of_k_per_n
R^{0-1}(g) + R_S^{0/1}(g) :: R_super_0_minus_1_end_of_g + R_S_super_0_per_1_end_of_g
\chi^2(P\|Q) + \sigma^2(g) :: chi_super_2_end_of_P_from_Q + sigma_of_g^2
\E X - \mathbb{E}[X] + \E_S R(g) + \E\exp(tX) :: bbE_S_at_R_of_g + bbE_at_exp_of_tX
\mathbf{E} Y^2 + E \cdot X + (\hat\theta)^k + (C_n)^k :: bfE_at_Y_super_2 + E*X + theta_hat^k + C_n^k
\tau(2m+1) + \tau\left(m-1\right) + m_H(N+1) :: tau(2*m + 1) + tau(m - 1) + m_H_of_N_plus_1
\Gamma(1-\gamma) + \gamma(1-x) + H(1-x)^m :: Gamma(1 - gamma) + gamma*(1 - x) + H*(1 - x)^m
{\log}_2 n + {\ln}(x) :: log2(n) + ln(x)
b\_n + \textit{train\_error} :: b_n + train_error
$$a \le b \lt c.$$ :: a <= b < c
\begin{align*} a &\stackrel{(i)}{\leq} b \\ &\quad + c \tag{3} \\[2pt] &= d\,. \end{align*} :: a <= b + c = d
a &\ge b && \text{(by Jensen)} \\ c &:= d \label{eq:c} \quad \square :: a >= b and c = d
a, b \in (0, 1], \; c \in [2, \infty) \text{ and } d \ne 1 :: 0 < a <= 1 and 0 < b <= 1, c >= 2, d != 1
\newcommand{\sq}[1]{#1^2} \sq{x} ≤ ε :: x^2 <= eps
"""

# Each line has LaTeX, and after "::" a part of its error message.
ERRORS = r"""
\log 3k :: '\log(3 k)' or '\log(3) k'
\ln n/\beta :: '\ln(n /\beta)' or '\ln(n) /\beta'
\ln\frac{a}{b}\sqrt{n} :: two readings
\log(a/b)^k :: '(\log(a/b))^k' or '\log((a/b)^k)'
\log^{-1} x :: inverse
\lg n :: '\log_2' or '\log_{10}'
e^{-t^2/2v} :: 't^2/(2 v)' or '(t^2/2) v'
2\frac{1}{3} :: two readings
2^10 + \alpha :: two readings
\alpha x2 :: 'x_{2}' or 'x \cdot 2'
\alpha + 1 000 :: two readings
\alpha + 1,000 :: no commas
\alpha + 1e-5 :: two readings
\alpha + 5% + 1 :: comment
{a+b}^2 \alpha :: two readings
2{a+\beta} :: two readings
\left[\frac{a}{b}\right] c :: \lfloor
h(1+\beta) :: for one symbol
C(d/\epsilon) :: for a product
n(\epsilon)^2 :: two readings
c(t-1) + \beta :: two readings
\sigma(ax+b) :: two readings
(a-b)^T \Sigma :: transpose
(Tq)(\beta) :: two readings
\mathrm{S} + \ln\mathrm{SA} :: '\text{SA}' or 'S A'
\beta_t^i :: '(\beta_t)^{i}' or '\beta_t^{(i)}'
\Delta f :: two readings
\beta + weight :: '\mathrm{weight}' or 'w e i g h t'
w^T \beta :: transpose
\frac{dy}{dx} :: derivative
\sum_{j=1}^n x_j :: depends on j
\int_0^1 N(u) \,du :: depends on u
\sum_{j=1}^n j + j^2 :: binds j
\sum_j j :: both limits
\int_0^1 x :: differential
x + \infty :: only be a limit
\epsilon + \varepsilon :: would both be the symbol eps
H|\mathcal{H}| :: would both be the symbol H
O(\log n) :: hides a constant
a \lesssim b :: explicit constant
1 + \dots + n :: write every term
a \oplus b :: \oplus is not supported
\E X Y :: operand in brackets
E X^2 + \beta :: 'E[X^2 ...]' or 'E \cdot X^2'
\operatorname{tr} A :: two readings
\mathrm{VC}\,\mathcal{G} :: two readings
\sqrt{KL/n} :: '\mathrm{KL}' or 'K L'
kl^{-1}(p, \beta) :: two readings
\mathrm{kl}(\rho \| \pi) :: may be distributions
\mathbf{u} \cdot \mathbf{v} :: inner product
\bigO{n} :: hides a constant
\hat\theta^k :: '(\hat\theta)^{k}' or '{\hat\theta}_{k}'
w^{t+1} - \beta :: two readings
N_t^k :: two readings
N^{F}(2k) :: two readings
\theta^0 :: two readings
\nu^\arm :: two readings
M^{u} + M^{u,v} :: two readings
m^{agn} :: two readings
C_n^k :: '\binom{n}{k}'
1 - H(1/2 - \gamma) :: two readings
L_S(u + \beta) :: two readings
\tau(k+1) :: two readings
\tau\left(k+1\right) :: two readings
\eta_t(2L) :: two readings
C_1(2n) :: two readings
x \le y \text{ for all } x :: is text
x \le y \quad \text{(if x is small)} :: if x is small
x > 0 \quad y > 0 :: wide space
0 < \epsilon, \delta < 1 :: two readings
\le 3x :: left side is missing
a \le b \\ -c \le d :: starts with a sign
\left( a + b :: is not closed
\lfloor a \rceil :: brackets do not match
|1 - 2|\beta| + 1| :: do not pair up
\frac{1} :: argument of \frac
\foo{x} :: \foo is not defined
\e^2 :: \e is not defined
\hat{\e} :: \e is not defined
\lb a + b \rb :: may be brackets
\input{/etc/hostname} :: no TeX is run
\begin{cases} a \end{cases} :: environment
\def\a{\a\a} \a :: recursive
10^{10^{10}} :: too large
"""

NOTATIONS = r"""
R R' R^* \hat{R} \bar{R} \mathcal{R} \mathbf{R} R_S R_{S'} R_S' R(S) R[S] R_{hat} R_{\hat{S}} \hat{R}_S
R^{(S)} R(S,T) R(S;T) R(S|T) R(S\|T) R_{S_T} R_{ST} R_{S,T} R_S(T) R_{S(T)} R(S_T) R(S(T),U) R(S(T,U))
\|R\| \|R\|_S \|R_S\| |\mathcal{R}| R_{S-1} R_{S+1} R^+ R_+ \phi \varphi
"""


def split_cases(table):
    return [line.split(" :: ") for line in table.strip().splitlines()]


def parse_to_canonical_form(text):
    if is_relation_text(text):
        return [
            (r.canonical.rel_op, *map(to_canonical_form, r.canonical.args)) for r in parse_relations(text)
        ]
    return to_canonical_form(parse_expression(text))


@pytest.mark.parametrize(("source", "plain"), split_cases(PARSE_CASES))
def test_latex_parses_to_expected_formula(source, plain):
    assert parse_to_canonical_form(source if "\\" in source else f"${source}$") == parse_to_canonical_form(
        plain
    )


@pytest.mark.parametrize(("source", "plain"), split_cases(PARSE_CASES))
def test_printed_latex_parses_to_same_formula(source, plain):
    assert parse_to_canonical_form(f"${pb.latex(pb.parse_latex(source))}$") == parse_to_canonical_form(plain)


@pytest.mark.parametrize(("source", "cause"), split_cases(ERRORS))
def test_error_names_the_cause(source, cause):
    with pytest.raises(pb.FormulaError, match=re.escape(cause)):
        pb.parse_latex(source)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x+" * 6000 + "x", "10,000 characters"),
        ("{" * 3000 + "x" + "}" * 3000, "nested"),
        ("|" * 3000, "nested"),
        (r"\log" * 2000 + " x", "nested"),
        (r"\hat" * 2000 + " x", "nested"),
        (r"\sqrt" * 1500 + " x", "argument|nested"),
        (r"\sum_{i=1}^2" * 700 + " x", "nested"),
        (r"\def\d#1{#1#1#1#1}" + r"\d{" * 30 + "x" + "}" * 30, "20,000 tokens"),
        ("\frac{1}{2}", "raw string"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_input_exceeding_a_limit_raises(source, cause):
    with pytest.raises(pb.FormulaError, match=cause):
        pb.parse_latex(source)


@pytest.mark.parametrize("text", ["gamma(1 - x)", "γ(x + 1)", "gamma(n + 1)/gamma", "2e-m", "H(1/2 - eps)"])
def test_ambiguous_plain_text_raises(text):
    with pytest.raises(pb.FormulaError, match=r"two readings|for a product"):
        parse_expression(text)


def test_conditions_of_opposite_directions_are_not_chained():
    assert pb.latex("t>0,0<x<= 1") == r"t > 0,\quad 0 < x \leq 1"


def test_result_is_an_ordinary_sympy_object():
    x, n = sympy.symbols("x n")
    assert pb.parse_latex(r"\frac{2x}{4} + nn") == x / 2 + n**2
    assert pb.parse_latex(r"x \le n") == (x <= n)
    assert pb.parse_latex(r"0 < x \le n") == [sympy.Lt(0, x), x <= n]


def test_parsed_object_is_undefined_where_its_source_is():
    with pytest.raises(pb.UndefinedError):
        pb.evaluate(pb.parse_latex(r"\frac{x^2}{x}"), x=0)


PREAMBLE = r"""
\documentclass{article} \usepackage{mathtools}
\newcommand{\conf}{\log(1/\delta)}  % \newcommand{\conf}{0}
\newcommand*\rate[2][2]{\frac{#2}{#1n}}
\def\pow#1#2{#1^{#2}}  \let\N\conf
\DeclareMathOperator{\Risk}{Risk}
\DeclarePairedDelimiter{\up}{\lceil}{\rceil}
\renewcommand{\eps}{\eta}  \providecommand{\conf}{1}
\let\old\phi \let\phi\varphi \let\varphi\old  \let\oldleft\left \renewcommand{\left}{\mathopen{}\oldleft}
\NewDocumentCommand{\odd}{s m}{#2}
"""


def test_macros_are_loaded_from_preamble_text_or_file(tmp_path):
    source = r"\up[\big]{\rate{\conf}} + \rate[3]{\N} + \pow{\eps}{2} + \Risk(g)"
    expected = parse_to_canonical_form("ceil(ln(1/delta)/(2*n)) + ln(1/delta)/(3*n) + eta^2 + Risk_of_g")
    (path := tmp_path / "paper.tex").write_text(PREAMBLE)
    assert pb.parse_latex(source, PREAMBLE) == pb.parse_latex(source, path) == expected
    assert pb.parse_latex(r"\left(\phi - \varphi\right)", PREAMBLE) == parse_to_canonical_form("varphi - phi")
    with pytest.raises(pb.FormulaError, match="needs TeX to run"):
        pb.parse_latex(r"\odd{x}", PREAMBLE)


def test_macro_is_substituted_as_text_and_only_in_its_call():
    assert pb.parse_latex(r"2\total", {r"\total": "a+b"}) == parse_to_canonical_form("2*a + b")
    assert pb.parse_latex(r"2\total") == 2 * sympy.Symbol("total")


@pytest.mark.parametrize(
    "options", [{"macros": 3}, {"macros": {"a b": "x"}}, {"macros": "/no/file"}, {"log_base": 1}]
)
def test_invalid_option_raises(options):
    with pytest.raises(pb.InputError):
        pb.parse_latex("x", **options)


def test_log_base_applies_only_to_log_without_a_base():
    expected = parse_to_canonical_form("log2(x) + ln(y) + log10(z)")
    assert pb.parse_latex(r"\log x + \ln y + \log_{10} z", log_base=2) == expected


def test_different_notations_have_different_names():
    notations = re.findall(r"\S+", NOTATIONS)
    assert len({to_plain_text(f"${notation}$") for notation in notations}) == len(notations)


@pytest.mark.parametrize("notation", NOTATIONS.split())
def test_standalone_name_is_typeset_as_its_notation(notation):
    name = to_plain_text(f"${notation}$")
    source = pb.latex(sympy.Symbol(name))
    assert r"\textit" not in source or name == "R_rmhat"
    assert to_plain_text(f"${source}$") == name


def test_latex_is_accepted_wherever_a_formula_is():
    assert pb.evaluate(r"2\hat{R}(h) + \epsilon", **{r"\hat R(h)": 3, "eps": r"\frac42"}).value == 8
    assert pb.sample_size(r"finite(10^{3})", error=r"\frac{1}{10}", delta=r"5\%").value == 94
    tail = pb.tail_bound(r"|\mathcal{H}| e^{-\epsilon m}", where=r"m \ge 1")
    assert pb.sample_size("finite(50)", error=0.1, delta=0.05, theorem=tail).value == 70
    with pytest.raises(pb.FormulaError, match="10k has two readings"):
        pb.capacity("vc(10k)")
    assert canonicalize_name("x'") == "x_prime"

"""The LaTeX commands that the reader knows, by role."""

import string

from pacbounds.errors import FormulaError


def list_commands(names: str) -> frozenset[str]:
    """Return the commands with these space-separated names."""
    return frozenset(f"\\{name}" for name in names.split())


def is_latex(text: str) -> bool:
    """Return whether `text` has a backslash, a dollar sign or a script in braces, as plain text never has."""
    # In a string that is not raw, Python turns the start of \frac into a form feed.
    return "\\" in text or "$" in text or "^{" in text or "_{" in text or "\frac" in text


def quote_latex(source: str, limit: int = 70) -> str:
    """Quote LaTeX for a message. Unlike `repr`, this does not double its backslashes."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(source.split()))
    return f"'{text if len(text) <= limit else text[: limit - 3] + '...'}'"


def make_ambiguity_error(source: str, first: str, second: str) -> FormulaError:
    """Return the error for `source`, with an unambiguous spelling of each of its two readings."""
    return FormulaError(
        f"{quote_latex(source)} has two readings; write {quote_latex(first, 90)} or {quote_latex(second, 90)}"
    )


LETTERS = frozendict(
    {
        command: command[1:]
        for command in list_commands(
            "alpha beta gamma delta zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
            "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega vartheta varkappa "
            "varpi varrho varsigma varphi varGamma varDelta varTheta varLambda varPi varSigma varPhi varPsi "
            "varOmega"
        )
    }
    | {r"\epsilon": "eps", r"\varepsilon": "eps", r"\ell": "l"}
)
"""The name of the symbol for each letter command."""

FUNCTION_LETTERS = frozenset(
    {"f", "g", "h", "E", "F", "Q", "phi", "varphi", "psi", "Phi", "Psi", "Pi", "Gamma"}
)
"""Letters that denote a function about as often as a number."""

ACCENTS = frozendict(
    {
        f"\\{name}": name
        for name in ("hat", "tilde", "bar", "check", "dot", "ddot", "vec", "breve", "underline")
    }
    | {r"\widehat": "hat", r"\widetilde": "tilde", r"\overline": "bar"}
)
MARKS = frozendict({"'": "prime", r"\prime": "prime", "*": "star", r"\star": "star", r"\dagger": "dagger"})

FONTS = frozendict(
    {r"\mathcal": "cal", r"\mathscr": "scr", r"\mathfrak": "frak", r"\mathsf": "sf"}
    | dict.fromkeys(list_commands("mathbb mathbbm mathds Bbb"), "bb")
    | dict.fromkeys(list_commands("mathbf boldsymbol bm pmb textbf"), "bf")
    | dict.fromkeys(list_commands("mathrm operatorname text textrm textup textnormal mbox hbox"), "rm")
    | dict.fromkeys(list_commands("textsf textsc texttt mathtt"), "rm")
    | dict.fromkeys(list_commands("mathit textit emph"), "it")
)
FONT_SWITCHES = frozendict(
    {r"\cal": r"\mathcal", r"\rm": r"\mathrm", r"\bf": r"\mathbf", r"\sf": r"\mathsf", r"\it": r"\mathit"}
)

SYNONYMS = frozendict(
    (spelling, meaning)
    for meaning, spellings in {
        "<=": r"\le \leq \leqslant \leqq ≤ ⩽ ≦",
        ">=": r"\ge \geq \geqslant \geqq ≥ ⩾ ≧",
        "<": r"\lt",
        ">": r"\gt",
        "!=": r"\ne \neq ≠",
        "=": r":= =: == \coloneqq \coloneq \eqqcolon \triangleq \doteq ≔",
        "-": "− –",
        "*": r"\ast ∗",
        r"\cdot": r"\cdotp \centerdot · ⋅",
        r"\times": "×",
        "/": r"\div \slash ÷",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "(": r"\lparen",
        ")": r"\rparen",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "|": r"\vert \mid \lvert \rvert",
        r"\|": r"\Vert \lVert \rVert \parallel ‖",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\infty": "∞",
        r"\in": "∈",
        r"\\": r"\cr \newline",
        "and": r"\land",
        "or": r"\lor",
        "'": "’ ′",
    }.items()
    for spelling in spellings.split()
)
RELATIONS = frozenset({"<", "<=", ">", ">=", "=", "!="})
BRACKETS = frozendict(
    {"(": ")", "[": "]", r"\{": r"\}", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil", r"\langle": r"\rangle"}
)
BARS = ("|", r"\|")

OPENING_SIZES = list_commands("left mleft bigl Bigl biggl Biggl")
CLOSING_SIZES = list_commands("right mright bigr Bigr biggr Biggr")
SIZES = OPENING_SIZES | CLOSING_SIZES | list_commands("big Big bigg Bigg bigm Bigm biggm Biggm middle")
THIN_SPACES = list_commands(", : ; > thinspace medspace thickspace enspace") | {"\\ ", "~"}
WIDE_SPACES = list_commands("quad qquad hfill")
IGNORED = list_commands(
    "! displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag allowbreak "
    "nobreak negthinspace relax xspace qedhere mathstrut strut small footnotesize scriptsize normalsize "
    "large Large protect displaybreak qed"
)
IGNORED_WITH_ARGUMENT = list_commands("tag label color textcolor phantom vphantom hphantom vspace eqno")
TRANSPARENT = list_commands("ensuremath mathop mathord mathrel mathbin mathopen mathclose mathinner smash")
ENVIRONMENTS = frozenset(
    "equation align aligned alignat alignedat flalign gather gathered multline multlined split eqnarray "  # noqa: SIM905
    "displaymath math dmath subequations".split()
)

BIG_OPERATORS = frozendict({r"\sum": "Sum", r"\prod": "Product", r"\int": "Integral"})
EXTREMA = list_commands("min max sup inf")
NAMED_OPERATORS = list_commands("Pr det dim deg gcd ker")
STANDARD_FUNCTIONS = list_commands(
    "log ln lg exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan"
)
WITH_ARGUMENTS = frozendict({r"\frac": 2, r"\binom": 2, r"\sqrt": 1, r"\substack": 1})

UNSUPPORTED = list_commands(
    "approx approxeq sim simeq cong equiv propto asymp ll gg lesssim gtrsim lessapprox gtrapprox prec succ "
    "preceq succeq preccurlyeq succcurlyeq nleq ngeq nless ngtr lneq gneq not neg lnot in notin ni subset "
    "subseteq subsetneq supset supseteq cup cap bigcup bigcap setminus backslash emptyset varnothing forall "
    "exists nexists to gets mapsto rightarrow leftarrow Rightarrow Leftarrow leftrightarrow Leftrightarrow "
    "longrightarrow Longrightarrow longleftarrow Longleftarrow Longleftrightarrow xrightarrow uparrow "
    "downarrow nearrow searrow implies impliedby iff therefore because pm mp circ bullet oplus ominus otimes "
    "odot bigoplus bigotimes bigvee bigwedge coprod iint iiint oint star dagger prime top bot perp intercal "
    "nabla partial infty dots ldots cdots vdots ddots dotsc dotsb dotsm lim limsup liminf arg argmin argmax "
    "mod bmod pmod triangle square Box blacksquare diamond angle colon models vdash nmid sharp flat aleph "
    "Re Im hom atop cancel vee wedge ref eqref cite footnote intertext cdot times over choose"
)
"""Standard commands that are not operands. They may be part of a symbol's subscript or arguments."""

OPERATOR_COMMANDS = (
    UNSUPPORTED | STANDARD_FUNCTIONS | EXTREMA | frozenset(BIG_OPERATORS) | frozenset(WITH_ARGUMENTS)
)

UNSAFE = list_commands(
    "input include includeonly includegraphics InputIfFileExists endinput openin openout closein closeout "
    "read readline write immediate special directlua latelua ShellEscape csname endcsname expandafter "
    "catcode scantokens def edef gdef xdef let futurelet newcommand renewcommand providecommand usepackage "
    "RequirePackage documentclass makeatletter verb verbatiminput lstinputlisting href url loop repeat "
    "begin end begingroup endgroup bgroup egroup stop dump par shipout output uppercase lowercase if ifx "
    "ifnum ifmmode else fi mathchoice mathpalette pdfobj pdffiledump pdfliteral UseName ExpandArgs"
)
"""Commands that program TeX. They are never symbols, so they cannot reach the output."""

COMMON_MACROS = frozendict(
    {
        name: body
        for letter in string.ascii_uppercase
        for names, body in [
            (f"c{letter} cal{letter} {letter}cal mc{letter}", rf"\mathcal{{{letter}}}"),
            (f"bb{letter} {letter}bb", rf"\mathbb{{{letter}}}"),
        ]
        for name in list_commands(names)
    }
    | {
        name: body
        for names, body in {
            "eps veps vareps": r"\varepsilon",
            "half": r"\frac{1}{2}",
            "E EE Ex Exp Expect": r"\mathbb{E}",
            "P PP Prob prob pr": r"\mathbb{P}",
            "Var var": r"\mathrm{Var}",
            "KL": r"\mathrm{KL}",
            "kl": r"\mathrm{kl}",
            "bigO bigo BigO bigOh": "O",
            "defeq eqdef deq": "=",
            "lp": "(",
            "rp": ")",
            "mc": r"\mathcal",
            "mbb": r"\mathbb",
            "wh": r"\widehat",
            "wt": r"\widetilde",
            "abs card": r"\left|#1\right|",
            "norm": r"\left\|#1\right\|",
            "ceil": r"\left\lceil #1\right\rceil",
            "floor": r"\left\lfloor #1\right\rfloor",
            "paren parens prn rbr pa": r"\left(#1\right)",
            "bracket brackets brk sbr": r"\left[#1\right]",
            "braces crl cbr set": r"\left\{#1\right\}",
        }.items()
        for name in list_commands(names)
    }
)
"""Private macros on whose meaning authors agree. A user's own definition takes precedence."""

COMMON_MACROS_WITH_BRACES = frozendict(
    dict.fromkeys(list_commands("E EE Ex Expect"), r"\mathbb{E}\left[#1\right]")
    | dict.fromkeys(list_commands("P PP Prob prob"), r"\mathbb{P}\left(#1\right)")
    | {r"\Var": r"\mathrm{Var}\left[#1\right]", r"\KL": r"\mathrm{KL}\left(#1 \| #2\right)"}
)
"""The meanings that apply if a brace follows."""

KNOWN_WORDS = frozenset(
    "VCdim VCDim VCD Ldim Pdim dim err error size Var Cov Reg Regret regret OPT opt gap loss risk Risk Rad "  # noqa: SIM905
    "diam rank margin cost vol Vol Lip MSE UCB bias".split()
)
"""Names that authors type without a font command. Other adjacent letters are a product."""

KNOWN_CALLS = frozenset({"KL", "VC", "TV", "Pr", "er", "tr", "Tr"})
"""Likewise, but only if arguments follow."""

PROSE_WORDS = frozenset(
    "for all if iff where when whenever with as then since by otherwise else is are any some such that in "  # noqa: SIM905
    "holds provided so thus hence a.s. w.p. s.t. i.e. w.h.p. mod times".split()
)

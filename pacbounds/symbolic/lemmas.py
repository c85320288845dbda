"""The library of inequalities from which every derivation is built. The kernel proves each one that is used.

In a statement, `<~` and `>~` are strict exactly if the goal is, and `<!` exactly if it is not. A premise
with `~` continues the
derivation, and any other is a side condition. An identity holds by construction of the values; it lets a
rule pass a simplified expression, and has the kernel confirm that the simplification is valid.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

import sympy

from pacbounds.formula.parse import parse_relations
from pacbounds.symbolic.expressions import build_extremum, create_symbol, get_variables
from pacbounds.symbolic.inequality import Inequality
lazy from pacbounds import verify
lazy from pacbounds.verify.hints import Hint


@dataclass(frozen=True)
class LibraryLemma:
    """A statement over placeholder variables. `create_hints` takes the sign that `<~` stands for."""

    claim: str
    premises: tuple[str, ...] = ()
    identities: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()
    create_hints: Callable[[str], list[Hint]] = field(default=lambda _: [], compare=False)

    def instantiate(self, text: str, values: Mapping[str, sympy.Expr], is_strict: bool) -> Inequality:
        """Return the claim or premise `text` at `values`."""
        template = _parse_inequality(_resolve_strictness(text, is_strict))
        replacements = {
            sympy.Symbol(name): sympy.sympify(value, strict=True) for name, value in values.items()
        }
        return template.substitute(replacements)

    @cache  # noqa: B019  The library is finite.
    def to_prover_lemma(self, is_strict: bool = False) -> verify.Lemma:
        """Return the lemma as the prover takes it."""
        claim, *where = (
            _resolve_strictness(t, is_strict) for t in (self.claim, *self.premises, *self.identities)
        )
        return verify.Lemma(claim, where, self.integers, hints=self.create_hints("<" if is_strict else "<="))


def is_main_premise(text: str) -> bool:
    """Return whether the premise `text` continues the derivation."""
    return "~" in text


def _resolve_strictness(text: str, is_strict: bool) -> str:
    return text.replace("~", "" if is_strict else "=").replace("!", "=" if is_strict else "")


@cache
def _parse_inequality(text: str) -> Inequality:
    (relation,) = parse_relations(text)
    return Inequality.from_relation(relation)


def _use_lemma(lemma: LibraryLemma, **values: str) -> Hint:
    return verify.use(lemma.to_prover_lemma(), **values)


def _join_terms(template: str, count: int, separator: str = " + ") -> str:
    return separator.join(template.format(index) for index in range(count))


def _repeat_template(template: str, count: int) -> tuple[str, ...]:
    return tuple(template.format(index) for index in range(count))


# Order and arithmetic.

SCALE_BY_DIVISION = LibraryLemma("0 <~ f", ("k > 0", "a <~ b"), ("f/k >= b - a",))
SCALE = LibraryLemma("0 <~ f", ("k > 0", "a <~ b"), ("f >= k*(b - a)",))
CHAIN = LibraryLemma("a <~ d", ("a <= b", "c <= d", "b <~ c"))
TRANSITIVE = LibraryLemma("a <= d", ("a <= b", "c <= d"), ("b <= c",))
REFLEXIVE = LibraryLemma("a <= a")
RESTATE = LibraryLemma("c <= d", ("a <= b",), ("d - c >= b - a",))
SUM_MONOTONICITY = LibraryLemma("a + c <= b + d", ("a <= b", "c <= d"))
MULTIPLE_MONOTONICITY = LibraryLemma("k*a <= k*b", ("k >= 0", "a <= b"))
NEGATIVE_MULTIPLE = LibraryLemma("k*b <= k*a", ("k <= 0", "a <= b"))
LOG_MONOTONICITY = LibraryLemma("ln(a) <= ln(b)", ("a > 0", "a <= b"))
EXP_MONOTONICITY = LibraryLemma("exp(a) <= exp(b)", ("a <= b",))
POWER_MONOTONICITY = LibraryLemma("a^p <= b^p", ("a > 0", "p >= 0", "a <= b"))
POWER_ANTITONE = LibraryLemma("b^p <= a^p", ("a > 0", "p <= 0", "a <= b"))
EXPONENT_MONOTONICITY = LibraryLemma("x^a <= x^b", ("x >= 1", "a <= b"))
EXPONENT_ANTITONE = LibraryLemma("x^b <= x^a", ("x > 0", "x <= 1", "a <= b"))
MAX_LOWER_BOUND = LibraryLemma("a <= max(a, b)")
MIN_UPPER_BOUND = LibraryLemma("min(a, b) <= a")
ABOVE_MAX = LibraryLemma("a <~ x", ("max(a, b) <~ x",))
BELOW_MIN = LibraryLemma("x <~ a", ("x <~ min(a, b)",))
OTHER_OF_MIN = LibraryLemma("b <~ x", ("min(a, b) <~ x",), ("x <! a",))
OTHER_OF_MAX = LibraryLemma("x <~ b", ("x <~ max(a, b)",), ("a <! x",))


@cache
def create_root_monotonicity(power: sympy.Rational) -> LibraryLemma:
    """A positive rational power is nondecreasing from 0 on."""
    return LibraryLemma(f"a^({power}) <= b^({power})", ("a >= 0", "a <= b"))


@cache
def create_transitivity(is_first_strict: bool, is_second_strict: bool) -> LibraryLemma:
    """Chain two inequalities, either of which may be strict."""
    first_operator, second = ("<" if is_strict else "<=" for is_strict in (is_first_strict, is_second_strict))
    return LibraryLemma(f"a {min(first_operator, second)} c", (f"a {first_operator} b", f"b {second} c"))


def create_extremum_cases(
    goal: Inequality,
    node: sympy.Expr,
    integers: frozenset[sympy.Symbol],
) -> tuple[LibraryLemma, dict[str, sympy.Expr], list[Inequality]]:
    """State that `goal` holds if it does with each of two arguments in place of their max or min `node`.

    Return the lemma, the values of its variables, and its premises at those values.
    """

    def replace(value: sympy.Expr) -> Inequality:
        return goal.substitute({node: value})

    first_argument, second = node.args
    a = create_symbol("a", goal.lesser, goal.greater)
    b = create_symbol("b", goal.lesser, goal.greater)
    claim = replace(build_extremum(node.func, [a, b]))
    variables = get_variables(claim.lesser, claim.greater)
    lemma = LibraryLemma(
        claim.text,
        (replace(a).text, replace(b).text),
        integers=tuple(symbol.name for symbol in variables if symbol in integers),
        create_hints=lambda _: [verify.split(f"{a} <= {b}")],
    )
    return lemma, {a.name: first_argument, b.name: second}, [replace(first_argument), replace(second)]


# Inverse functions.

TAKE_LOGARITHMS = LibraryLemma("a <~ b", ("a > 0", "b > 0", "u <~ v"), ("ln(b) - ln(a) >= v - u",))
LOG_UPPER_INVERSION = LibraryLemma("ln(u) <~ c", ("u > 0", "u <~ r"), ("r <= exp(c)",))
LOG_LOWER_INVERSION = LibraryLemma("c <~ ln(u)", ("r <~ u",), ("r >= exp(c)",))


@cache
def create_power_comparison(power: sympy.Rational) -> LibraryLemma:
    """Raise both sides to a positive rational power."""
    premises = ("b >= 0", "u <~ v") if power.is_Integer else ("a >= 0", "b >= 0", "u <~ v")
    return LibraryLemma("a <~ b", premises, (f"b^({power}) - a^({power}) >= v - u",))


@cache
def create_power_inverse(power: sympy.Rational, is_upper_bound: bool) -> LibraryLemma:
    """Solve `u^power <= c`, or `u^power >= c`, for u."""
    if not is_upper_bound:
        return LibraryLemma(f"c <~ u^({power})", ("c >= 0", "r <~ u"), (f"r >= c^({1 / power})",))
    lower = "-r <~ u" if power.is_even else "u >= 0"
    return LibraryLemma(f"u^({power}) <~ c", ("c >= 0", lower, "u <~ r"), (f"r <= c^({1 / power})",))


# Polynomials.


def _use_product(le: str, first: str, second: str) -> Hint:
    """Add the fact that a positive `first` times a `second` that is nonnegative, or positive, is so too."""
    return verify.use(verify.Lemma(f"0 {le} x*y", ["x > 0", f"0 {le} y"]), x=first, y=second)


def _complete_square(le: str, root: str, distance: str) -> list[Hint]:
    return [
        _use_product(le, "2*a", distance),
        _use_transitivity(le, "s", f"{root} - 2*a*({distance})", root),
        verify.use(verify.Lemma(f"x^2 {le} y^2", ["x >= 0", f"x {le} y"]), x="s", y=root),
        _use_transitivity(le, "b^2 + 4*a*c", "s^2", f"({root})^2"),
        _use_product(le, "1/(4*a)", f"({root})^2 - b^2 - 4*a*c"),
    ]


def _use_transitivity(le: str, low: str, middle: str, high: str) -> Hint:
    return verify.use(verify.Lemma(f"x {le} z", ["x <= y", f"y {le} z"]), x=low, y=middle, z=high)


_DISCRIMINANT = "s^2 >= b^2 + 4*a*c"
ABOVE_LARGER_ROOT = LibraryLemma(
    "b*v + c <~ a*v^2", ("a > 0", "s >= 0", "r <~ v"), (_DISCRIMINANT, "2*a*r >= b + s"),
    create_hints=lambda le: _complete_square(le, "2*a*v - b", "v - r"),
)  # fmt: skip
BELOW_SMALLER_ROOT = LibraryLemma(
    "b*v + c <~ a*v^2", ("a > 0", "s >= 0", "v <~ r"), (_DISCRIMINANT, "2*a*r <= b - s"),
    create_hints=lambda le: _complete_square(le, "b - 2*a*v", "r - v"),
)  # fmt: skip
BELOW_POSITIVE_ROOT = LibraryLemma(
    "a*v^2 <~ b*v + c", ("a > 0", "c >= 0", "v > 0", "v <~ r"), ("a*r^2 <= b*r + c",),
    create_hints=lambda _: [verify.have("r > 0"), verify.have("b*v + c - a*v^2 >= (r - v)*(a*v + c/r)")],
)  # fmt: skip
BETWEEN_ROOTS = LibraryLemma(
    "a*v^2 <~ b*v + c", ("a > 0", "q <~ v", "v <~ r"), ("a*(v - q)*(r - v) <= b*v + c - a*v^2",)
)


@cache
def create_root_sum(powers: tuple[sympy.Rational, ...]) -> LibraryLemma:
    """The sum of `(r_i/v)^p_i`, with every `p_i >= 1`, is at most 1 if `v` bounds the sum of the `r_i`."""
    count = len(powers)
    return LibraryLemma(
        " + ".join(f"(r{index}/v)^({power})" for index, power in enumerate(powers)) + " <~ 1",
        ("v > 0", *_repeat_template("r{} >= 0", count), "r <~ v"),
        (f"r >= {_join_terms('r{}', count)}",),
        create_hints=lambda _: [
            verify.use(verify.Lemma(f"(r/v)^({power}) <= r/v", ["v > 0", "0 <= r <= v"]), r=f"r{index}")
            for index, power in enumerate(powers)
            if power != 1
        ],
    )


@cache
def create_equal_split(count: int) -> LibraryLemma:
    """Give each of `count` terms an equal share of their common bound."""
    return LibraryLemma(f"{_join_terms('a{}', count)} <~ c", _repeat_template(f"a{{}} <~ c/{count}", count))


@cache
def create_cauchy_schwarz(count: int) -> LibraryLemma:
    """The square of a sum of `count` terms is at most `count` times the sum of their squares."""
    total, squares = _join_terms("a{}", count), _join_terms("a{}^2", count)
    differences = [f"(a{i} - a{j})^2" for i in range(count) for j in range(i)]
    return LibraryLemma(
        f"{total} <~ c",
        ("c >= 0", "s <~ c^2"),
        (f"s >= {count}*({squares})",),
        create_hints=lambda le: [
            verify.use(verify.Lemma(f"({total})^2 <= {count}*({squares})", hints=verify.chain(
                f"({total})^2",
                *(f"<= ({total})^2 + " + " + ".join(differences[: end + 1])
                  for end in range(len(differences))),
            ))),
            verify.use(verify.Lemma(f"x {le} z", ["x <= y", "y <= w", f"w {le} z"]),
                       x=f"({total})^2", y=f"{count}*({squares})", w="s", z="c^2"),
            verify.use(verify.Lemma(f"x {le} y", ["y >= 0", f"x^2 {le} y^2"]), x=total, y="c"),
        ],
    )  # fmt: skip


# Logarithms.

LOG_TANGENT = LibraryLemma("ln(x) <= a*x - ln(a) - 1", ("a > 0", "x > 0"))
LOG_BELOW_LINE = LibraryLemma("ln(x) <= x - 1", ("x > 0",))
LOG_BELOW_POWER = LibraryLemma(
    "ln(x) <= x^q/q", ("x > 0", "q > 0"), create_hints=lambda _: [_use_lemma(LOG_BELOW_LINE, x="x^q")]
)
LOG_ABOVE_HYPERBOLA = LibraryLemma("1 - 1/x <= ln(x)", ("x > 0",))
LOG_ABOVE_PADE = LibraryLemma("2*w/(2 + w) <= ln(1 + w)", ("w >= 0",))
LOG_ABOVE_BERNSTEIN = LibraryLemma("w*(6 + 5*w)/((1 + w)*(6 + 2*w)) <= ln(1 + w)", ("w >= 0",))
LOG_ABOVE_START = LibraryLemma(
    "ln(t) + (x - t)*(t + 5*x)/(x*(4*t + 2*x)) <= ln(x)",
    ("t > 0", "x >= t"),
    create_hints=lambda _: [verify.substitute(x="t*(1 + w)"), _use_lemma(LOG_ABOVE_BERNSTEIN)],
)
LOG_ABOVE_CHERNOFF = LibraryLemma("(w^2/2 - w)/(1 - w) <= ln(1 - w)", ("w >= 0", "w < 1"))

LOG_LINEAR_TANGENT = LibraryLemma(
    "a*ln(u) + b <~ c*u",
    ("a > 0", "c > 0", "u > 0", "s > 0", "s < 1", "r <~ u"),
    ("(1 - s)*c*r >= b + a*ln(a/(s*c)) - a",),
    create_hints=lambda le: [
        _use_lemma(LOG_TANGENT, x="u", a="s*c/a"),
        _use_lemma(MULTIPLE_MONOTONICITY, k="a", a="ln(u)", b="s*c*u/a + ln(a/(s*c)) - 1"),
        _use_product(le, "1 - s", "u - r"),
        _use_product(le, "c", "(1 - s)*(u - r)"),
        _use_transitivity(le, "b + a*ln(a/(s*c)) - a", "(1 - s)*c*r", "(1 - s)*c*u"),
        _use_transitivity(le, "a*ln(u) + b", "s*c*u + b + a*ln(a/(s*c)) - a", "c*u"),
    ],
)
_LOG_BELOW_HALF = LibraryLemma(
    "a*ln(u/a) < u/2", ("a > 0", "u > 0"), create_hints=lambda _: [_use_lemma(LOG_TANGENT, x="u/a", a="1/2")]
)
LOG_LINEAR_ITERATION = LibraryLemma(
    "a*ln(u) + b <~ u",
    ("a > 0", "u > 0", "t > 0", "r <~ u"),
    ("t >= 2*(b + a*ln(a))", "r >= b + a*ln(t)"),
    create_hints=lambda le: [verify.split(
        "u >= t",
        then=[_use_lemma(_LOG_BELOW_HALF), _use_transitivity("<=", "2*(b + a*ln(a))", "t", "u"),
              _use_transitivity("<", "a*ln(u) + b", "a*ln(u/a) + u/2", "u")],
        otherwise=[_use_lemma(LOG_MONOTONICITY, a="u", b="t"),
                   _use_lemma(MULTIPLE_MONOTONICITY, k="a", a="ln(u)", b="ln(t)"),
                   _use_transitivity("<=", "a*ln(u) + b", "a*ln(t) + b", "r"),
                   _use_transitivity(le, "a*ln(u) + b", "r", "u")],
    )],
)  # fmt: skip
LOG_PLUS_LINEAR_UPPER_BOUND = LibraryLemma(
    "u + ln(u) <~ b", ("u > 0", "t > 0", "u <~ r"), ("r*(1 + 1/t) <= b + 1 - ln(t)",),
    create_hints=lambda _: [_use_lemma(LOG_BELOW_LINE, x="u/t"),
                            verify.have("b - u - ln(u) >= (r - u)*(1 + 1/t)")],
)  # fmt: skip
_LAMBERT_BELOW_LOG = LibraryLemma(
    "ln(1 + z) + ln(ln(1 + z)) > ln(z)",
    ("z > 0",),
    create_hints=lambda _: [verify.have("ln(1 + z) > z/(1 + z)")],
)
LOG_PLUS_LINEAR_LOWER_BOUND = LibraryLemma(
    "b <~ u + ln(u)",
    ("r <~ u",),
    ("r >= ln(1 + exp(b))",),
    create_hints=lambda _: [
        _use_lemma(_LAMBERT_BELOW_LOG, z="exp(b)"),
        verify.have("u >= ln(1 + exp(b))"),
        _use_lemma(LOG_MONOTONICITY, a="ln(1 + exp(b))", b="u"),
    ],
)

# Exponentials and roots.

EXP_ABOVE_LINE = LibraryLemma("1 + w <= exp(w)")
EXP_ABOVE_QUADRATIC = LibraryLemma("1 + w + w^2/2 <= exp(w)", ("w >= 0",))
EXP_BELOW_HYPERBOLA = LibraryLemma("exp(w) <= 1/(1 - w)", ("w < 1",))
EXP_BELOW_QUADRATIC = LibraryLemma("exp(w) <= 1 + w + w^2", ("w <= 1",))
EXP_BELOW_CHORD = LibraryLemma("exp(w) <= 1 + 2*w", ("w >= 0", "w <= 1"))
LINE_BELOW_EXP = LibraryLemma(
    "x <= (exp(k*x) - 1)/k", ("k > 0",), create_hints=lambda _: [_use_lemma(EXP_ABOVE_LINE, w="k*x")]
)
ROOT_SUBADDITIVE = LibraryLemma("sqrt(a + b) <= sqrt(a) + sqrt(b)", ("a >= 0", "b >= 0"))

# Integer-valued functions.

FLOOR_UPPER_BOUND = LibraryLemma("floor(x) <= x")
FLOOR_LOWER_BOUND = LibraryLemma("x - 1 <= floor(x)")
CEILING_UPPER_BOUND = LibraryLemma("ceil(x) <= x + 1")
CEILING_LOWER_BOUND = LibraryLemma("x <= ceil(x)")
SAUER = LibraryLemma("Phi(d, m) <= (e*m/d)^d", ("m >= d", "d >= 1"), integers=("d", "m"))
BINOMIAL_BELOW_POWER = LibraryLemma("binomial(m, d) <= (e*m/d)^d", ("m >= d", "d >= 1"), integers=("d", "m"))
BINOMIAL_ABOVE_ONE = LibraryLemma(
    "1 <= binomial(m, d)",
    ("d >= 0", "m >= d"),
    integers=("d", "m"),
    create_hints=lambda _: [verify.induction("m", "d")],
)
FACTORIAL_LOWER_BOUND = LibraryLemma("(n/e)^n <= factorial(n)", ("n >= 1",), integers=("n",))
FACTORIAL_UPPER_BOUND = LibraryLemma("factorial(n) <= n^n", ("n >= 1",), integers=("n",))

# Divergences and binomial tails.

_UNIT_INTERVAL = ("p >= 0", "p <= 1", "q > 0", "q < 1")
PINSKER = LibraryLemma("2*(q - p)^2 <= kl(p, q)", _UNIT_INTERVAL)
KL_ABOVE_UPPER = LibraryLemma("(q - p)^2/(2*q) <= kl(p, q)", ("p >= 0", "q > 0", "q < 1", "p <= q"))
KL_ABOVE_LOWER = LibraryLemma("(p - q)^2/(2*p) <= kl(p, q)", ("q > 0", "q < 1", "p <= 1", "q <= p"))
KL_UPPER_BOUND = LibraryLemma("kl(p, q) <= (q - p)^2/(q*(1 - q))", _UNIT_INTERVAL)

_TAIL_PREMISES = ("k >= 0", "m >= 1", "p > 0", "p < 1", "k <= m*p")
CHERNOFF = LibraryLemma("Bin(k, m, p) <= exp(-(m*p - k)^2/(2*m*p))", _TAIL_PREMISES, integers=("k", "m"))
HOEFFDING = LibraryLemma("Bin(k, m, p) <= exp(-2*(m*p - k)^2/m)", _TAIL_PREMISES, integers=("k", "m"))
_COMPLEMENTARY_TAILS = LibraryLemma(
    "1 <= Bin(k, m, p) + Bin(m - k - 1, m, 1 - p)",
    ("k >= -1", "k <= m - 1", "m >= 1", "p > 0", "p < 1"),
    integers=("k", "m"),
    create_hints=lambda _: [verify.induction("k", -1)],
)
UPPER_TAIL = LibraryLemma(
    "1 - exp(-2*(k + 1 - m*p)^2/m) <= Bin(k, m, p)",
    ("k >= 0", "k <= m - 1", "p > 0", "p < 1", "m*p <= k + 1"),
    integers=("k", "m"),
    create_hints=lambda _: [
        _use_lemma(_COMPLEMENTARY_TAILS),
        _use_lemma(HOEFFDING, k="m - k - 1", p="1 - p"),
        _use_transitivity(
            "<=", "1 - exp(-2*(k + 1 - m*p)^2/m)", "1 - Bin(m - k - 1, m, 1 - p)", "Bin(k, m, p)"
        ),
    ],
)

"""The table of the kernel's functions. To add a function, add its entry to `FUNCTIONS`.

There is no default entry, so a function that is not listed is an error. Variables and finite sums are not
functions, and `translation` expands the functions that are defined by a formula, such as cosh and kl.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import comb, prod

from flint import arb, fmpq

from pacbounds.verify.kernel import algebra, intervals
from pacbounds.verify.kernel.facts import Fact, Requirement
from pacbounds.verify.kernel.intervals import POS_INF, RATIONAL_ONE, RATIONAL_ZERO, KernelInterval
from pacbounds.verify.kernel.terms import ONE, PI, ZERO, RuleError, Term, from_atom, make_atom, to_term

# sin(q*pi)^2, by q.
_SQUARED_SINES = {fmpq(0): fmpq(0), fmpq(1, 6): fmpq(1, 4), fmpq(1, 4): fmpq(1, 2), fmpq(1, 3): fmpq(3, 4)}
_UP_TO_2 = KernelInterval(RATIONAL_ZERO, fmpq(2), True, True)


@dataclass(frozen=True, kw_only=True)
class Function:
    """All that the verifier knows about one function. Each callable takes one value per argument.

    Attributes
    ----------
    build
        The normal form of a call. It must equal the function wherever that is defined.
    domain
        The requirements under which the function is defined.
    evaluate
        A ball that contains the value, or a ball that is not finite.
    enclose
        An interval that contains the image of the argument intervals.
    derivative
        f'(u); or None if the rules must not differentiate f.
    singularities
        Terms that must be non-zero for f to be smooth, so that Taylor's theorem applies.
    at_infinity
        For limits: given u and its sign, a term that equals f(u) for all large |u| of that sign.
    is_integer
        Whether every value is an integer.
    facts
        Given the value and then the arguments, facts that relate them wherever the function is defined.
    """

    build: Callable[..., Term]
    domain: Callable[..., list[Requirement]]
    evaluate: Callable[..., arb]
    enclose: Callable[..., KernelInterval]
    derivative: Callable[[Term], Term] | None = None
    singularities: Callable[..., list[Term]] = lambda *_: [ZERO]
    at_infinity: Callable[[Term, int], Term] | None = None
    is_integer: bool = False
    facts: Callable[..., list[Fact]] = lambda *_: []


def _make_empty_list[Item](*_: Term) -> list[Item]:
    return []


def _require_nonzero_argument(u: Term) -> list[Requirement]:
    return [Requirement(Fact(u, "!="))]


def _require_counts(n: Term, *others: Term) -> list[Requirement]:
    return [*(Requirement(Fact(arg, "integer")) for arg in (n, *others)), Requirement(Fact(n, ">="))]


def _require_power(base: Term, exponent: Term) -> list[Requirement]:
    return [
        Requirement(Fact(base, ">="), unless=exponent),
        Requirement(Fact(base, "!="), guard=Fact(-exponent, ">")),
    ]


def _enclose_pow(base: KernelInterval, exponent: KernelInterval) -> KernelInterval:
    if base.low >= -1 and base.high <= 1 and (base.high == -1 or exponent.low >= 0):
        return KernelInterval(RATIONAL_ZERO if base.low >= 0 else -RATIONAL_ONE, RATIONAL_ONE)
    return intervals.NONNEGATIVE if base.low >= 0 else intervals.REAL_LINE


def _evaluate_binomial(n: arb, k: arb) -> arb:
    exact_n, exact_k = n.unique_fmpz(), k.unique_fmpz()
    if exact_n is not None and exact_k is not None and 0 <= exact_k <= exact_n < 1000:
        return arb(comb(int(exact_n), int(exact_k)))
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _build_angle(kind: str, u: Term) -> Term:
    """Return atan(u) or asin(u). Both functions are odd."""
    if algebra.is_zero(u):
        return ZERO
    if u.items[0][1] < 0:
        return -_build_angle(kind, -u)
    return PI * fmpq(1, 4 if kind == "atan" else 2) if u == ONE else from_atom(make_atom(kind, u))


def _build_sine(quarter_turns: int, u: Term) -> Term:
    """Return sin(u + `quarter_turns` * pi/2), with the multiple of pi in the argument reduced to [0, 1/2)."""
    multiple = u.parts.get(PI.items[0][0], RATIONAL_ZERO)
    rest = u - PI * multiple
    if rest and rest.items[-1][1] < 0:
        return -_build_sine(-quarter_turns, -u)
    shift = (2 * multiple).floor()
    half_turns, is_cosine = divmod((quarter_turns + int(shift)) % 4, 2)
    sign = 1 - 2 * half_turns
    multiple -= fmpq(shift, 2)
    if not rest and (square := _SQUARED_SINES.get(multiple)) is not None:
        return algebra.root(to_term(1 - square if is_cosine else square), Fraction(1, 2)) * sign
    return from_atom(make_atom("cos" if is_cosine else "sin", rest + PI * multiple)) * sign


def _build_erfc(u: Term) -> Term:
    if not u:
        return ONE
    return -_build_erfc(-u) + 2 if u.items[-1][1] < 0 else from_atom(make_atom("erfc", u))


def _build_gamma(u: Term) -> Term:
    """Shift the argument up by gamma(u) = gamma(u + 1)/u, to where Stirling's series is accurate."""
    if (count := algebra.to_small_int(u * 2)) is not None and count > 0:
        if count % 2 == 0:
            return algebra.factorial(u - 1)
        return algebra.root(PI, Fraction(1, 2)) * to_term(prod(fmpq(k, 2) for k in range(1, count - 1, 2)))
    if -12 < u.offset < 2 and (u.rational is None or u.rational > 0):
        return algebra.divide(_build_gamma(u + 1), u)
    return from_atom(make_atom("gamma", u))


def approximate_log_gamma(u: Term) -> Term:
    """Return Stirling's approximation of ln gamma(u), for u > 0."""
    return (u - to_term(fmpq(1, 2))) * algebra.log(u) - u + algebra.log(PI * 2) * to_term(fmpq(1, 2))


def _list_gamma_facts(value: Term, u: Term) -> list[Fact]:
    """Consecutive partial sums of Stirling's series enclose ln gamma(u) (DLMF 5.11(ii))."""
    upper = approximate_log_gamma(u) + algebra.divide(ONE, u * 12)
    lower = upper - algebra.divide(ONE, u**3 * 360)
    return [Fact(algebra.exp(upper) - value, ">"), Fact(value - algebra.exp(lower), ">")]


def _require_lambert_w(u: Term, branch: Term = ZERO) -> list[Requirement]:
    if branch not in (ZERO, -ONE):
        raise RuleError("the branch of LambertW must be 0 or -1")
    return [Requirement(Fact(u + algebra.exp(-ONE), ">=")), *([Requirement(Fact(-u, ">"))] if branch else [])]


def _build_lambert_w(u: Term, branch: Term = ZERO) -> Term:
    values = (w for w in ([-ONE] if branch else [-ONE, ZERO, ONE]) if u == w * algebra.exp(w))
    return next(values, from_atom(make_atom("LambertW", u, branch)))


def _enclose_lambert_w(u: KernelInterval, branch: KernelInterval) -> KernelInterval:
    if branch.low < 0:
        return KernelInterval(intervals.NEG_INF, -RATIONAL_ONE)
    return intervals.enclose_increasing(arb.lambertw, u).intersect(KernelInterval(-RATIONAL_ONE, POS_INF))


def _list_lambert_w_facts(w: Term, u: Term, branch: Term) -> list[Fact]:
    difference = w * algebra.exp(w) - u
    return [Fact(difference, ">="), Fact(-difference, ">="), Fact((w + 1) * (branch * 2 + 1), ">=")]


def _describe_sinusoid(quarter_turns: int) -> Function:
    return Function(
        build=partial(_build_sine, quarter_turns), domain=_make_empty_list, singularities=_make_empty_list,
        evaluate=(arb.sin, arb.cos)[quarter_turns], enclose=partial(intervals.enclose_sine, quarter_turns),
        derivative=partial(_build_sine, quarter_turns + 1),
    )  # fmt: skip


def _describe_opaque(kind: str) -> Function:
    """Describe a total function of which only the rule `integrate` knows anything."""
    return Function(
        build=lambda *args: from_atom(make_atom(kind, *args)), domain=_make_empty_list,
        evaluate=lambda *_: arb("nan"), enclose=lambda *_: intervals.REAL_LINE,
    )  # fmt: skip


# A key is an atom's kind. For a function that users type, it is also the name of the sympy class.
FUNCTIONS: Mapping[str, Function] = frozendict(
    pi=Function(
        build=lambda: PI, domain=_make_empty_list, evaluate=arb.pi,
        enclose=lambda: intervals.enclose_ball(arb.pi()),
    ),
    exp=Function(
        build=algebra.exp, domain=_make_empty_list, evaluate=arb.exp, derivative=algebra.exp,
        enclose=partial(intervals.enclose_elementary, "exp"), singularities=_make_empty_list,
    ),
    log=Function(
        build=algebra.log, domain=_require_nonzero_argument, evaluate=lambda u: abs(u).log(),
        enclose=lambda u: intervals.enclose_elementary("log", u.magnitude()), singularities=lambda u: [u],
        derivative=partial(algebra.divide, ONE),
    ),
    abs=Function(
        build=lambda u: algebra.root(u, 1), domain=_make_empty_list, evaluate=abs,
        singularities=lambda u: [u],
        enclose=KernelInterval.magnitude, derivative=lambda u: algebra.divide(algebra.root(u, 1), u),
    ),
    inv=Function(
        build=partial(algebra.divide, ONE), domain=_require_nonzero_argument, evaluate=lambda u: 1 / u,
        enclose=intervals.enclose_reciprocal, derivative=lambda u: -algebra.raise_to_power(u, -2),
        singularities=lambda u: [u],
    ),
    pow=Function(
        build=algebra.power, domain=_require_power, evaluate=pow, enclose=_enclose_pow,
        singularities=lambda base, _: [base],
    ),
    floor=Function(
        build=algebra.floor, domain=_make_empty_list, evaluate=arb.floor, is_integer=True,
        enclose=lambda u: KernelInterval(u.low + -RATIONAL_ONE, u.high, True, u.high_open).to_integer_hull(),
        facts=lambda value, u: [Fact(u - value, ">="), Fact(value - u + 1, ">")],
    ),
    factorial=Function(
        build=algebra.factorial, domain=_require_counts, evaluate=lambda n: (n + 1).gamma(), is_integer=True,
        enclose=lambda _: KernelInterval(RATIONAL_ONE, POS_INF),
    ),
    binomial=Function(
        build=algebra.binomial, domain=_require_counts, evaluate=_evaluate_binomial, is_integer=True,
        enclose=lambda *_: intervals.NONNEGATIVE,
    ),
    atan=Function(
        build=partial(_build_angle, "atan"), domain=_make_empty_list, evaluate=arb.atan,
        singularities=_make_empty_list, enclose=partial(intervals.enclose_increasing, arb.atan),
        derivative=lambda u: algebra.divide(ONE, u ** 2 + 1),
        at_infinity=lambda u, sign: PI * fmpq(sign, 2) - _build_angle("atan", algebra.divide(ONE, u)),
    ),
    asin=Function(
        build=partial(_build_angle, "asin"), evaluate=arb.asin, singularities=lambda u: [u + 1, u - 1],
        domain=lambda u: [Requirement(Fact(v + 1, ">=")) for v in (u, -u)],
        enclose=partial(intervals.enclose_increasing, arb.asin),
        derivative=lambda u: algebra.root(ONE - u * u, Fraction(-1, 2)),
    ),
    sin=_describe_sinusoid(0),
    cos=_describe_sinusoid(1),
    erfc=Function(
        build=_build_erfc, domain=_make_empty_list, evaluate=arb.erfc, singularities=_make_empty_list,
        enclose=lambda u: intervals.enclose_increasing(lambda x: -x.erfc(), u).negate().intersect(_UP_TO_2),
        derivative=lambda u: algebra.exp(-u * u) * algebra.root(PI, Fraction(-1, 2)) * -2,
    ),
    gamma=Function(
        build=_build_gamma, domain=lambda u: [Requirement(Fact(u, ">"))], facts=_list_gamma_facts,
        evaluate=lambda u: u.gamma() if u > 0 else arb("nan"),
        enclose=lambda u: intervals.enclose_increasing(arb.gamma, u) if u.low >= 2 else intervals.POSITIVE,
    ),
    LambertW=Function(
        build=_build_lambert_w, domain=_require_lambert_w, enclose=_enclose_lambert_w,
        evaluate=lambda u, branch: u.lambertw(-1 if branch < 0 else 0), facts=_list_lambert_w_facts,
    ),
    # An integral or a series is limit(source, *parameters). converges(...) is 1, or both are 0.
    **{kind: _describe_opaque(kind) for kind in ("source", "limit", "converges")},
)  # fmt: skip

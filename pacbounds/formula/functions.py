"""The sympy functions of learning theory. Each evaluates only its trivial cases."""

import re
from collections.abc import Sequence
from functools import cache
from typing import ClassVar

import sympy
from flint import fmpz
from sympy.core.function import ArgumentIndexError
from sympy.printing.latex import LatexPrinter
lazy import mpmath
lazy import numpy as np
lazy from numpy.typing import NDArray
lazy from scipy.special import rel_entr
lazy from scipy.stats import binom, hypergeom

# Larger sums stay symbolic, so that building an expression never hangs.
EAGER_TERMS = 2000

tau = sympy.Function("tau")
tau.__doc__ = """The growth function of the hypothesis class to which a theorem is applied.

Examples
--------
>>> 2 * tau(2 * sympy.Symbol("m"))
2*tau(2*m)
"""


def fill_latex_template(template: str, arguments: Sequence[str], *, is_atomic: bool = False) -> str:
    r"""Substitute printed arguments in a function's LaTeX template.

    `#1` is the first argument, an omitted last argument is 0, and `#*` is all of them. `#(1)` is the first
    argument, in parentheses unless it `is_atomic`.

    Examples
    --------
    >>> print(fill_latex_template(r"\binom{#1}{#2}", ["n", "k"]))
    \binom{n}{k}
    """
    return _compile_latex_template(template, is_atomic).format(*arguments, "0", all=", ".join(arguments))


@cache
def _compile_latex_template(template: str, is_atomic: bool) -> str:
    """Return the template as a string for `str.format`."""
    template = re.sub(r"( ?)#\(1\)", r"\1#1" if is_atomic else r"\\left(#1\\right)", template)
    escaped_template = template.replace("{", "{{").replace("}", "}}").replace("#*", "{all}")
    return re.sub(r"#(\d)", lambda placeholder: f"{{{int(placeholder[1]) - 1}}}", escaped_template)


class _SpecialFunction(sympy.Function):  # type: ignore[misc]
    latex_template: ClassVar[str]

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        text = fill_latex_template(self.latex_template, [printer._print(argument) for argument in self.args])
        return text if exp is None else f"{text}^{{{exp}}}"


class Phi(_SpecialFunction):
    """Φ_d(m), the number of subsets of m points that have at most d elements.

    By the Sauer-Shelah lemma, it bounds the growth function of a class of VC dimension d.

    Parameters
    ----------
    d, m : int or sympy.Expr
        The largest size of a subset, and the number of points.

    Examples
    --------
    >>> Phi(2, 5)
    16
    """

    nargs = 2
    latex_template = r"\Phi_{#1}\left(#2\right)"

    @classmethod
    def eval(cls, d: sympy.Expr, m: sympy.Expr) -> sympy.Expr | None:
        if d.is_zero:
            return sympy.S.One
        if d.is_Integer and m.is_Integer and m >= 0 and min(d, m) <= EAGER_TERMS:
            return cls(d, m, evaluate=False).doit()
        return None

    def doit(self, **hints: object) -> sympy.Expr:
        d, m = (argument.doit(**hints) for argument in self.args)
        if not (d.is_Integer and m.is_Integer and m >= 0):
            return self.func(d, m)
        return sympy.Integer(count_subsets(int(d), int(m)))

    @staticmethod
    def _imp_(d: float | NDArray[np.float64], m: float | NDArray[np.float64]) -> float | NDArray[np.float64]:
        """The implementation that `lambdify` calls."""
        if np.ndim(d) or np.ndim(m):
            return np.asarray(np.vectorize(Phi._imp_, otypes=[float])(d, m))
        return count_subsets(int(d), int(m) if m == int(m) else float(m))

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        d, m = self.args
        if not (d.is_Integer and m.is_number and d <= 10 * EAGER_TERMS):
            return None
        count = count_subsets(int(d), int(m) if m.is_Integer else m._evalf(prec + 20))
        return sympy.sympify(count, strict=True)._evalf(prec)

    def fdiff(self, argindex: int = 2) -> sympy.Expr:
        if argindex != 2:
            raise ArgumentIndexError(self, argindex)
        d, m = self.args
        i = sympy.Dummy("i")
        slope = sympy.binomial(m, i) * (sympy.digamma(m + 1) - sympy.digamma(m - i + 1))
        return sympy.Sum(slope, (i, 0, d))

    def _eval_rewrite_as_Sum(self, d: sympy.Expr, m: sympy.Expr, **_: object) -> sympy.Expr:
        i = sympy.Dummy("i")
        return sympy.Sum(sympy.binomial(m, i), (i, 0, d))


class Bin(_SpecialFunction):
    """Bin(k; m, p), the distribution function of the binomial distribution.

    Parameters
    ----------
    k, m, p : int or sympy.Expr
        The value is the probability of at most `k` successes in `m` trials with success probability `p`.

    Examples
    --------
    >>> Bin(1, 3, sympy.Rational(1, 2))
    1/2
    """

    nargs = 3
    latex_template = r"\mathrm{Bin}\left(#1;\, #2,\, #3\right)"

    @classmethod
    def eval(cls, k: sympy.Expr, m: sympy.Expr, p: sympy.Expr) -> sympy.Expr | None:
        if k.is_zero:
            return (1 - p) ** m
        if k.is_Integer and m.is_Integer and p.is_Rational and 0 <= m <= EAGER_TERMS // 10:
            return cls(min(k, m), m, p, evaluate=False).rewrite(sympy.Sum).doit()
        return None

    @staticmethod
    def _imp_(k: NDArray[np.float64], m: NDArray[np.float64], p: NDArray[np.float64]) -> NDArray[np.float64]:
        return binom.cdf(*(np.asarray(argument, dtype=float) for argument in (k, m, p)))  # type: ignore[no-any-return]

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        k, m, p = self.args
        if not (k.is_Integer and m.is_number and p.is_number):
            return None
        with mpmath.workprec(prec + 80):
            value = _sum_binomial_terms(int(k), m._to_mpmath(prec + 80), p._to_mpmath(prec + 80))
            return sympy.Expr._from_mpmath(mpmath.mpf(value), prec)

    def fdiff(self, argindex: int = 3) -> sympy.Expr:
        if argindex != 3:
            raise ArgumentIndexError(self, argindex)
        k, m, p = self.args
        return -(m - k) * sympy.binomial(m, k) * p**k * (1 - p) ** (m - k - 1)

    def _eval_rewrite_as_Sum(self, k: sympy.Expr, m: sympy.Expr, p: sympy.Expr, **_: object) -> sympy.Expr:
        i = sympy.Dummy("i")
        return sympy.Sum(sympy.binomial(m, i) * p**i * (1 - p) ** (m - i), (i, 0, k))


class Hyp(_SpecialFunction):
    """Hyp(k; m, K, n), the distribution function of the hypergeometric distribution.

    Parameters
    ----------
    k, m, K, n : int or sympy.Expr
        The value is the probability that `m` draws without replacement from `n` items, of which `K` are
        marked, contain at most `k` marked items.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.evaluate(Hyp(0, 2, 2, 4)).value
    Fraction(1, 6)
    """

    nargs = 4
    latex_template = r"\mathrm{Hyp}\left(#1;\, #2,\, #3,\, #4\right)"

    @staticmethod
    def _imp_(
        k: NDArray[np.float64], m: NDArray[np.float64], marked: NDArray[np.float64], n: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return hypergeom.cdf(*(np.asarray(argument, dtype=float) for argument in (k, n, marked, m)))  # type: ignore[no-any-return]


class LevelSum(_SpecialFunction):
    """Z_W(n, z), the sum of z^(number of ones) over the strings of n bits with at most W - 1 changes."""

    nargs = 3
    latex_template = r"Z_{#1}\left(#2, #3\right)"


class BinomialGap(_SpecialFunction):
    """The supremum over p of P[|k/m - p| > eps], for a binomial count k with m trials."""

    nargs = 2
    latex_template = r"\mathrm{BinomialGap}\left(#1, #2\right)"


class MinOfBounds(_SpecialFunction):
    """The minimum of several upper bounds on one quantity. Unlike `Min`, any argument may replace it."""

    latex_template = r"\min\left(#*\right)"


class kl(_SpecialFunction):
    """kl(p ‖ q), the Kullback-Leibler divergence between two Bernoulli distributions, with 0 ln 0 = 0.

    Parameters
    ----------
    p, q : sympy.Expr
        The two success probabilities.

    Examples
    --------
    >>> kl(0, sympy.Rational(1, 2))
    log(2)
    """

    nargs = 2
    latex_template = r"\mathrm{kl}\left(#1 \,\|\, #2\right)"

    @classmethod
    def eval(cls, p: sympy.Expr, q: sympy.Expr) -> sympy.Expr | None:
        if p.is_zero:
            return -sympy.log(1 - q)
        if p == 1:
            return -sympy.log(q)
        return sympy.S.Zero if p == q else None

    @staticmethod
    def _imp_(p: NDArray[np.float64], q: NDArray[np.float64]) -> NDArray[np.float64]:
        return rel_entr(p, q) + rel_entr(1 - p, 1 - q)  # type: ignore[no-any-return]

    def _eval_evalf(self, prec: int) -> sympy.Expr:
        return self.rewrite(sympy.log)._evalf(prec)

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        p, q = self.args
        return sympy.log(p * (1 - q) / (q * (1 - p))) if argindex == 1 else (q - p) / (q * (1 - q))

    def _eval_rewrite_as_log(self, p: sympy.Expr, q: sympy.Expr, **_: object) -> sympy.Expr:
        return p * sympy.log(p / q) + (1 - p) * sympy.log((1 - p) / (1 - q))


def count_subsets(d: int, m: float | sympy.Float) -> float | sympy.Float:
    """Return Φ_d(m) by summation: exactly for an integer `m`, and as a polynomial in `m` otherwise."""
    if isinstance(m, int) and d >= m >= 0:
        return 1 << m
    if isinstance(m, int) and m > d > EAGER_TERMS:
        _, denominator, numerator = _sum_binomial_ratios(m, 0, d)
        return 1 + int(numerator // denominator)
    term: float = int(d >= 0)
    total = term
    for i in range(d):
        term = term * (m - i) // (i + 1) if isinstance(m, int) else term * (m - i) / (i + 1)
        total += term
    return total


def _sum_binomial_ratios(m: int, start: int, end: int) -> tuple[fmpz, fmpz, fmpz]:
    """Return (p, q, s) by binary splitting, for the ratios (m - i)/(i + 1) with `start` <= i < `end`.

    Their product is p/q, and the sum of their partial products is s/q.
    """
    if end - start == 1:
        return fmpz(m - start), fmpz(end), fmpz(m - start)
    middle = (start + end) // 2
    (p1, q1, s1), (p2, q2, s2) = _sum_binomial_ratios(m, start, middle), _sum_binomial_ratios(m, middle, end)
    return p1 * p2, q1 * q2, s1 * q2 + p1 * s2


def _sum_binomial_terms(k: int, m: mpmath.mpf, p: mpmath.mpf) -> mpmath.mpf:
    """Return Bin(k; m, p) in mpmath, by summing the tail whose terms decrease."""
    if k < 0 or k >= m or p == 0:
        return int(k >= 0)
    if k > m * p and m == int(m):
        return 1 - _sum_binomial_terms(int(m) - k - 1, m, 1 - p)
    term = total = mpmath.binomial(m, k) * p**k * (1 - p) ** (m - k)
    while k > 0 and abs(term) > abs(total) * mpmath.eps:
        term, k = term * k * (1 - p) / ((m - k + 1) * p), k - 1
        total += term
    return total

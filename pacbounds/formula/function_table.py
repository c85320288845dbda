"""The table of the functions that a formula may contain.

The parser, the text and LaTeX printers, the size limits and the three evaluators in
`pacbounds.numeric` take everything that they know about a function from its `FunctionSpec`, so a
new function is one entry. There is no default entry: an unlisted function raises `FormulaError`.
"""

import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial, reduce
from typing import NamedTuple

import sympy
from flint import acb, arb
from sympy.codegen.cfunctions import log2
lazy import numpy as np
lazy from scipy import special, stats

from pacbounds.errors import FormulaError, quote_value
from pacbounds.formula.backends import arithmetic, arrays, binomial_gap, levels, slopes, tails
from pacbounds.formula.backends.arithmetic import ExactOrBall
from pacbounds.formula.backends.intervals import INFINITY
from pacbounds.formula.functions import Bin, BinomialGap, Hyp, LevelSum, MinOfBounds, Phi, kl, tau

BIG_OPERATORS = (sympy.Sum, sympy.Product, sympy.Integral)
"""The operators that bind a variable between two limits. Only there may `oo` occur."""

_VARIADIC_ARITY = range(2, 101)
_UNDEFINED_VALUE = acb(arb("nan"))


class SizeClass(Enum):
    """How large a number sympy can compute from a function's arguments. `size_limits` estimates each."""

    MODERATE = auto()
    """The value has about as many digits as the arguments."""
    LOGARITHMIC = auto()
    """As moderate, but its exponential is rewritten as a power of the arguments."""
    EXPONENTIAL = auto()
    """The value stays symbolic, but may exceed the range of a float."""
    FACTORIAL = auto()
    BINOMIAL = auto()
    PARTIAL_SUM = auto()
    """A sum of binomial coefficients, which is expanded up to `EAGER_TERMS` terms."""


class ArrayRule(NamedTuple):
    """A function over float arrays, and whether its arguments and its result are logarithms."""

    compute: Callable[..., arrays.FloatArray]
    takes_logs: bool = False
    returns_log: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class FunctionSpec:
    """Everything that the calculator knows about one function.

    Attributes
    ----------
    names : str
        The spellings that the parser accepts, separated by spaces. The first is printed.
    latex : str
        A template for `fill_latex_template`.
    size_class : SizeClass
        How the size limits estimate the value.
    approximate : callable or None
        The value in floats, which the size limits use. With None they assume the worst case.
    enclose : callable or None
        The exact value or an Arb enclosure, from the accuracy in bits and the arguments.
    array : ArrayRule or None
        The value over float arrays. This and `enclose` are None only for `tau`, which depends on a class.
    bound_slopes : callable or None
        A rule from `backends.slopes`. With None, no monotonicity is inferred.
    continuation : callable or None
        The analytic continuation, for integrals. Its value must not be finite on a complex ball where it may
        not be analytic. With None, an integral of the function is enclosed with little accuracy.
    arity : range
        The valid numbers of arguments.
    is_reserved : bool
        Whether the names are never variables, so that `ln x` is a call.
    """

    names: str
    latex: str
    size_class: SizeClass
    approximate: Callable[..., float] | None
    enclose: Callable[..., ExactOrBall] | None
    array: ArrayRule | None
    bound_slopes: Callable[..., slopes.SlopeEnclosure] | None
    continuation: Callable[..., acb] | None = None
    arity: range = range(1, 2)
    is_reserved: bool = False


def _build_elementary_spec(
    names: str,
    latex_name: str,
    size_class: SizeClass,
    max_derivative: ExactOrBall | None,
    continuation: Callable[[acb], acb] | None = None,
) -> FunctionSpec:
    """Describe a function on the real line that `math`, numpy and Arb all have under its first name.

    `max_derivative` is None unless the function is increasing.
    """
    name = names.split()[0]
    method = getattr(arb, name)
    return FunctionSpec(
        names=names,
        latex=rf"{latex_name}\left(#1\right)",
        size_class=size_class,
        approximate=getattr(math, name),
        enclose=lambda _, x: arithmetic.enclose_elementary(method, x),
        array=ArrayRule(lambda x: getattr(np, name)(x)),
        bound_slopes=None
        if max_derivative is None
        else partial(slopes.bound_increasing_function, method, max_derivative),
        continuation=continuation or getattr(acb, name),
        is_reserved=True,
    )


def _describe_arcsine(names: str, latex_name: str, from_arcsine: Callable[[acb], acb]) -> FunctionSpec:
    """Describe asin or acos, whose domain is [-1, 1]."""
    return replace(
        _build_elementary_spec(names, latex_name, SizeClass.MODERATE, None),
        enclose=partial(arithmetic.enclose_arcsine, names.split()[0]),
        continuation=lambda z: from_arcsine(z.asin()) if abs(z.real) < 1 else _UNDEFINED_VALUE,
    )


def _describe_sinusoid(name: str) -> FunctionSpec:
    spec = _build_elementary_spec(name, rf"\{name}", SizeClass.MODERATE, None)
    return replace(spec, bound_slopes=slopes.bound_sinusoid)


FUNCTIONS: frozendict[sympy.FunctionClass, FunctionSpec] = frozendict({
    sympy.sin: _describe_sinusoid("sin"),
    sympy.cos: _describe_sinusoid("cos"),
    sympy.tan: _build_elementary_spec("tan", r"\tan", SizeClass.MODERATE, max_derivative=None),
    sympy.asin: _describe_arcsine("asin arcsin", r"\arcsin", lambda angle: angle),
    sympy.acos: _describe_arcsine("acos arccos", r"\arccos", lambda angle: acb.pi() / 2 - angle),
    sympy.atan: _build_elementary_spec(
        "atan arctan", r"\arctan", SizeClass.MODERATE, max_derivative=1,
        continuation=lambda z: z.atan() if abs(z.imag) < 1 or abs(z.real) > 0 else _UNDEFINED_VALUE,
    ),
    sympy.erf: FunctionSpec(
        names="erf", latex=r"\operatorname{erf}\left(#1\right)", size_class=SizeClass.MODERATE,
        approximate=math.erf, enclose=lambda _, x: arithmetic.enclose_elementary(arb.erf, x),
        array=ArrayRule(lambda x: special.erf(x)), continuation=acb.erf,
        bound_slopes=partial(slopes.bound_increasing_function, arb.erf, arb(2)),
    ),
    sympy.erfc: FunctionSpec(
        names="erfc", latex=r"\operatorname{erfc}\left(#1\right)", size_class=SizeClass.MODERATE,
        approximate=math.erfc, enclose=lambda _, x: arithmetic.enclose_elementary(arb.erfc, x),
        array=ArrayRule(lambda x: special.log_ndtr(-math.sqrt(2) * x) + math.log(2), returns_log=True),
        bound_slopes=slopes.bound_erfc, continuation=acb.erfc,
    ),
    sympy.gamma: FunctionSpec(
        names="gamma Gamma", latex=r"\Gamma\left(#1\right)", size_class=SizeClass.FACTORIAL,
        approximate=math.gamma, enclose=arithmetic.enclose_gamma, bound_slopes=None,
        array=ArrayRule(lambda x: np.where(x > 0, special.gammaln(x), np.nan), returns_log=True),
        continuation=lambda z: z.gamma() if z.real > 0 else _UNDEFINED_VALUE,
    ),
    sympy.cosh: _build_elementary_spec("cosh", r"\cosh", SizeClass.EXPONENTIAL, max_derivative=None),
    sympy.sinh: _build_elementary_spec("sinh", r"\sinh", SizeClass.EXPONENTIAL, max_derivative=INFINITY),
    sympy.tanh: _build_elementary_spec("tanh", r"\tanh", SizeClass.MODERATE, max_derivative=1),
    sympy.exp: FunctionSpec(
        names="exp", latex=r"\exp\left(#1\right)", size_class=SizeClass.EXPONENTIAL, approximate=math.exp,
        enclose=arithmetic.enclose_exp, array=ArrayRule(lambda x: x, returns_log=True),
        bound_slopes=slopes.bound_exp, continuation=acb.exp, is_reserved=True,
    ),
    sympy.log: FunctionSpec(
        names="ln", latex=r"\ln #(1)", size_class=SizeClass.LOGARITHMIC, approximate=math.log,
        enclose=arithmetic.enclose_log, array=ArrayRule(lambda log_x: log_x, takes_logs=True),
        bound_slopes=slopes.bound_log, continuation=partial(acb.log, analytic=True), is_reserved=True,
    ),
    log2: FunctionSpec(
        names="log2", latex=r"\log_2 #(1)", size_class=SizeClass.MODERATE, approximate=math.log2,
        enclose=arithmetic.enclose_log2, array=ArrayRule(lambda log_x: log_x / math.log(2), takes_logs=True),
        bound_slopes=slopes.bound_log2, is_reserved=True,
        continuation=lambda z: z.log(analytic=True) / arb.const_log2(),
    ),
    sympy.LambertW: FunctionSpec(
        names="LambertW lambertw", latex=r"\mathrm{W}_{#2}\left(#1\right)", size_class=SizeClass.MODERATE,
        approximate=None, enclose=arithmetic.enclose_lambert_w, array=ArrayRule(arrays.compute_lambert_w),
        bound_slopes=None, arity=range(1, 3),
        continuation=lambda z, *branch: (
            z.lambertw() if not branch and z.real > -arb(-1).exp() else _UNDEFINED_VALUE
        ),
    ),
    sympy.floor: FunctionSpec(
        names="floor", latex=r"\left\lfloor{#1}\right\rfloor", size_class=SizeClass.MODERATE,
        approximate=math.floor, enclose=arithmetic.enclose_floor, array=ArrayRule(lambda x: np.floor(x)),
        bound_slopes=partial(slopes.bound_rounding, arb.floor),
        continuation=partial(acb.real_floor, analytic=True),
    ),
    sympy.ceiling: FunctionSpec(
        names="ceil ceiling", latex=r"\left\lceil{#1}\right\rceil", size_class=SizeClass.MODERATE,
        approximate=math.ceil, enclose=lambda bits, x: -arithmetic.enclose_floor(bits, -x),
        array=ArrayRule(lambda x: np.ceil(x)), bound_slopes=partial(slopes.bound_rounding, arb.ceil),
        continuation=partial(acb.real_ceil, analytic=True),
    ),
    sympy.Abs: FunctionSpec(
        names="abs Abs", latex=r"\left|{#1}\right|", size_class=SizeClass.MODERATE, approximate=abs,
        enclose=lambda _, x: abs(x), array=ArrayRule(abs), bound_slopes=slopes.bound_abs,
        continuation=partial(acb.real_abs, analytic=True),
    ),
    sympy.Min: FunctionSpec(
        names="min Min", latex=r"\min\left(#*\right)", size_class=SizeClass.MODERATE, approximate=min,
        enclose=arithmetic.enclose_min, array=ArrayRule(lambda *values: reduce(np.minimum, values)),
        bound_slopes=partial(slopes.bound_extremum, min), arity=_VARIADIC_ARITY,
        continuation=lambda *values: reduce(partial(acb.real_min, analytic=True), values),
    ),
    sympy.Max: FunctionSpec(
        names="max Max", latex=r"\max\left(#*\right)", size_class=SizeClass.MODERATE, approximate=max,
        enclose=lambda bits, *values: -arithmetic.enclose_min(bits, *(-value for value in values)),
        array=ArrayRule(lambda *values: reduce(np.maximum, values)),
        bound_slopes=partial(slopes.bound_extremum, max), arity=_VARIADIC_ARITY,
        continuation=lambda *values: reduce(partial(acb.real_max, analytic=True), values),
    ),
    sympy.factorial: FunctionSpec(
        names="factorial", latex="#(1)!", size_class=SizeClass.FACTORIAL,
        approximate=lambda n: math.gamma(n + 1), enclose=arithmetic.enclose_factorial,
        array=ArrayRule(lambda n: special.gammaln(n + 1), returns_log=True), bound_slopes=None,
    ),
    sympy.binomial: FunctionSpec(
        names="binomial binom choose comb C", latex=r"\binom{#1}{#2}", size_class=SizeClass.BINOMIAL,
        approximate=None, enclose=arithmetic.enclose_binomial,
        array=ArrayRule(arrays.compute_log_binomial, returns_log=True), bound_slopes=slopes.bound_binomial,
        arity=range(2, 3),
    ),
    Phi: FunctionSpec(
        names="Phi", latex=Phi.latex_template, size_class=SizeClass.PARTIAL_SUM, approximate=None,
        enclose=tails.enclose_phi, array=ArrayRule(arrays.compute_log_phi, returns_log=True),
        bound_slopes=slopes.bound_phi, arity=range(2, 3),
    ),
    Bin: FunctionSpec(
        names="Bin", latex=Bin.latex_template, size_class=SizeClass.PARTIAL_SUM, approximate=None,
        enclose=tails.enclose_binomial_tail,
        array=ArrayRule(arrays.compute_log_binomial_tail, returns_log=True),
        bound_slopes=slopes.bound_binomial_tail, arity=range(3, 4),
    ),
    Hyp: FunctionSpec(
        names="Hyp", latex=Hyp.latex_template, size_class=SizeClass.MODERATE, approximate=None,
        enclose=tails.enclose_hypergeometric_tail,
        array=ArrayRule(lambda k, m, marked, n: stats.hypergeom.logcdf(k, n, marked, m), returns_log=True),
        bound_slopes=None, arity=range(4, 5),
    ),
    LevelSum: FunctionSpec(
        names="LevelSum", latex=LevelSum.latex_template, size_class=SizeClass.MODERATE, approximate=None,
        enclose=levels.enclose_level_sum, bound_slopes=None, arity=range(3, 4),
        array=ArrayRule(partial(arrays.compute_log_elementwise, levels.enclose_level_sum), returns_log=True),
    ),
    BinomialGap: FunctionSpec(
        names="BinomialGap", latex=BinomialGap.latex_template, size_class=SizeClass.MODERATE,
        approximate=None, enclose=binomial_gap.enclose_binomial_gap, bound_slopes=None, arity=range(2, 3),
        array=ArrayRule(
            partial(arrays.compute_log_elementwise, binomial_gap.enclose_binomial_gap), returns_log=True
        ),
    ),
    kl: FunctionSpec(
        names="kl", latex=kl.latex_template, size_class=SizeClass.LOGARITHMIC, approximate=None,
        enclose=arithmetic.enclose_kl, array=ArrayRule(kl._imp_), bound_slopes=None, arity=range(2, 3),
    ),
    MinOfBounds: FunctionSpec(
        names="min", latex=MinOfBounds.latex_template, size_class=SizeClass.MODERATE, approximate=None,
        enclose=arithmetic.enclose_min,
        array=ArrayRule(lambda *logs: reduce(np.fmin, logs), takes_logs=True, returns_log=True),
        bound_slopes=None, arity=range(1, sys.maxsize),
    ),
    tau: FunctionSpec(
        names="tau", latex=r"\tau\left(#1\right)", size_class=SizeClass.MODERATE, approximate=None,
        enclose=None, array=None, bound_slopes=None,
    ),
})  # fmt: skip


def get_function_spec(node: sympy.Basic) -> FunctionSpec:
    """Return the table's entry for a call, or raise `FormulaError` if it has none.

    Examples
    --------
    >>> get_function_spec(sympy.atan(2)).names
    'atan arctan'
    """
    spec = FUNCTIONS.get(node.func)
    if spec is None or len(node.args) not in spec.arity:
        raise FormulaError(f"sympy's {quote_value(node.func.__name__)} is not a known function or constant")
    return spec


class Notation(NamedTuple):
    """What a function's name means to the parser. `sqrt` and `log10` are notation for other functions."""

    build: Callable[..., sympy.Expr]
    arity: range = range(1, 2)
    is_reserved: bool = True


def build_reciprocal(value: sympy.Expr) -> sympy.Expr:
    """Return 1/`value`, unevaluated."""
    return sympy.Pow(value, -1, evaluate=False)


def build_logarithm(value: sympy.Expr, base: sympy.Expr = sympy.E) -> sympy.Expr:
    """Return an unevaluated logarithm. sympy's log(x, base) would lose its base in print and in diff."""
    if base == 2:
        return log2(value, evaluate=False)
    natural_log = sympy.log(value, evaluate=False)
    if base == sympy.E:
        return natural_log
    return sympy.Mul(natural_log, build_reciprocal(build_logarithm(base)), evaluate=False)


# Where two entries have a name in common, it denotes the earlier one.
NOTATIONS = frozendict(
    (name, Notation(partial(function, evaluate=False), spec.arity, spec.is_reserved))
    for function, spec in reversed(FUNCTIONS.items())
    for name in spec.names.split()
) | {"log": Notation(build_logarithm, range(1, 3)), "sqrt": Notation(partial(sympy.sqrt, evaluate=False))}


def find_notation(name: str) -> Notation | None:
    """Return the meaning of a function's name, if it has one. `log10` and `log_10` have base 10."""
    if name.startswith("log") and (match := re.fullmatch(r"log_?([1-9][0-9]{0,8})", name)):
        return Notation(partial(build_logarithm, base=sympy.Integer(match[1])))
    return NOTATIONS.get(name)

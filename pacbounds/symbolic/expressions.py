"""Structural operations on sympy expressions that trigger no expensive or unsafe evaluation."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from itertools import product
from math import comb, prod

import sympy
from sympy.codegen.cfunctions import log2

from pacbounds.errors import NotApplicableError
from pacbounds.formula.conversion import substitute_subexpressions
from pacbounds.formula.function_table import BIG_OPERATORS
from pacbounds.formula.functions import Bin, Phi, kl
from pacbounds.formula.latex_input.terms import list_argument_names
from pacbounds.formula.size_limits import check_size

ZERO, ONE, HALF = sympy.S.Zero, sympy.S.One, sympy.S.Half
MAX_EXPANDED_EXPONENT = 12
MAX_DISTRIBUTED_TERMS = 64
_MAX_UNMASKED_COEFFICIENT = 400

# sympy evaluates these by numeric comparisons, which are slow and can be wrong.
_UNEVALUATED_FUNCTIONS = (sympy.Max, sympy.Min, sympy.floor, sympy.ceiling, sympy.LambertW, sympy.binomial)


class Abbreviation(sympy.Symbol):  # type: ignore[misc]
    """A symbol for a long expression. Lemmas are stated for the symbol, and used at its definition."""

    definition: sympy.Expr

    def __new__(cls, name: str, definition: sympy.Expr) -> Abbreviation:
        symbol = sympy.Symbol.__xnew__(cls, name)
        symbol.definition = definition
        return symbol  # type: ignore[no-any-return]

    def _hashable_content(self) -> tuple[object, ...]:
        return (*super()._hashable_content(), self.definition)

    def __getnewargs_ex__(self) -> tuple[tuple[str, sympy.Expr], dict[str, bool]]:
        return (self.name, self.definition), {}


def list_abbreviations(*expressions: sympy.Basic) -> list[Abbreviation]:
    """Return the abbreviations that `expressions` depend on, each after those in its definition."""
    direct_abbreviations = [
        symbol for symbol in get_variables(*expressions) if isinstance(symbol, Abbreviation)
    ]
    return list(
        dict.fromkeys(
            s for symbol in direct_abbreviations for s in (*list_abbreviations(symbol.definition), symbol)
        )
    )


@lru_cache(maxsize=4096)
def expand_abbreviations(expression: sympy.Expr) -> sympy.Expr:
    """Replace every abbreviation by its definition."""
    symbols = (symbol for symbol in get_symbols(expression) if isinstance(symbol, Abbreviation))
    return substitute(expression, {symbol: expand_abbreviations(symbol.definition) for symbol in symbols})


@lru_cache(maxsize=1 << 14)
def estimate_expansion(node: sympy.Expr) -> tuple[int, int]:
    """Estimate the number of terms and of characters of `node` in the kernel's expanded form."""
    if not node.args:
        return 1, 4
    parts = [estimate_expansion(argument) for argument in node.args]
    counts, lengths = [count for count, _ in parts], [length for _, length in parts]
    if node.is_Add:
        return sum(counts), sum(lengths)
    if node.is_Mul:
        return prod(counts), sum(length * prod(counts) // count for count, length in parts)
    if node.is_Pow and node.exp.is_Integer and 0 < node.exp <= MAX_EXPANDED_EXPONENT:
        count = comb(counts[0] + int(node.exp) - 1, int(node.exp))
        return count, count * min(counts[0], int(node.exp)) * lengths[0] // counts[0]
    if isinstance(node, sympy.log):
        factors = sympy.Mul.make_args(node.args[0])
        return len(factors), sum(estimate_expansion(factor)[1] + 6 for factor in factors)
    if isinstance(node, sympy.Max | sympy.Min):
        return sum(counts) + 1, 2 * sum(lengths) + 8
    if isinstance(node, kl | sympy.binomial):
        return 6, 12 * sum(lengths) + 100
    return 1, sum(lengths) + 6


@lru_cache(maxsize=1 << 16)
def get_symbols(expression: sympy.Basic) -> frozenset[sympy.Symbol]:
    """Return the free symbols of `expression`, cached."""
    if expression.is_Symbol or isinstance(expression, BIG_OPERATORS):
        return frozenset(expression.free_symbols)
    return frozenset().union(*map(get_symbols, expression.args))


def reject_hidden_dependence(variables: Iterable[sympy.Symbol], unknown: sympy.Symbol) -> None:
    """Raise if the name of one of `variables` spells a function of `unknown`, as `psi_of_lambda` does."""
    for symbol in variables:
        if symbol != unknown and {*unknown.name.split("_")} <= list_argument_names(symbol.name):
            raise NotApplicableError(
                f"{symbol.name} has {unknown} among its arguments, but a symbol is a constant here; "
                "write its formula in its place, or a plain letter if it is constant"
            )


def get_variables(*expressions: sympy.Basic) -> list[sympy.Symbol]:
    """Return the free symbols that are not masked integers, sorted by name."""
    return list(_sort_variables(frozenset().union(*map(get_symbols, expressions))))


@lru_cache(maxsize=4096)
def _sort_variables(symbols: frozenset[sympy.Symbol]) -> list[sympy.Symbol]:
    return sorted(
        (symbol for symbol in symbols if not is_masked_integer(symbol)), key=lambda symbol: symbol.name
    )


def create_symbol(stem: str, *expressions: sympy.Basic) -> sympy.Symbol:
    """Return a symbol that occurs in none of `expressions`."""
    reserved_names = {symbol.name for symbol in get_variables(*expressions)}
    return next(
        symbol for symbol in sympy.numbered_symbols(stem, start=1) if symbol.name not in reserved_names
    )


def rebuild(node: sympy.Expr, arguments: Iterable[sympy.Expr]) -> sympy.Expr:
    """Apply the function of `node` to new `arguments`."""
    arguments = tuple(arguments)
    if isinstance(node, sympy.Max | sympy.Min):
        return build_extremum(node.func, arguments)
    if isinstance(node, _UNEVALUATED_FUNCTIONS) and not all(argument.is_Rational for argument in arguments):
        return node.func(*arguments, evaluate=False)
    try:
        return node.func(*arguments)
    except ZeroDivisionError:  # sympy tests a sign at 2 bits, where ln(1 + 10^-9) is zero.
        return node.func(*arguments, evaluate=False)


def build_extremum(function: type, arguments: Iterable[sympy.Expr]) -> sympy.Expr:
    """Return nested binary `sympy.Max` or `sympy.Min`, which the kernel reads alike in either order."""

    def join(first: sympy.Expr, second: sympy.Expr) -> sympy.Expr:
        is_decided = first == second or (first.is_Rational and second.is_Rational)
        return function(first, second, evaluate=is_decided)

    return reduce(join, arguments)


def substitute(expression: sympy.Expr, replacements: Mapping[sympy.Expr, sympy.Expr]) -> sympy.Expr:
    """Replace subexpressions simultaneously, and evaluate the nodes that change."""
    if expression in replacements:
        return replacements[expression]
    if isinstance(expression, BIG_OPERATORS):
        return substitute_subexpressions(expression, replacements)
    arguments = [substitute(argument, replacements) for argument in expression.args]
    if all(
        new_argument is old_argument
        for new_argument, old_argument in zip(arguments, expression.args, strict=True)
    ):
        return expression
    return rebuild(expression, arguments)


def iter_nodes(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the subexpressions, innermost first. The body of a sum is skipped."""
    if not isinstance(expression, BIG_OPERATORS):
        for argument in expression.args:
            yield from iter_nodes(argument)
    yield expression


def find_nodes(
    expression: sympy.Expr, kind: type | tuple[type, ...], symbol: sympy.Symbol
) -> list[sympy.Expr]:
    """Return the distinct subexpressions of type `kind` that depend on `symbol`, innermost first."""
    nodes = (node for node in iter_nodes(expression) if isinstance(node, kind))
    return [node for node in dict.fromkeys(nodes) if symbol in get_symbols(node)]


@lru_cache(maxsize=1 << 14)
def compute_size(expression: sympy.Expr) -> float:
    """Return an estimate of the printed length of `expression`, in symbols."""
    if expression.is_Rational:
        bit_count = abs(expression.p).bit_length() + expression.q.bit_length()
        return float((0.5 if expression == -1 else 1) + (expression.q != 1) + max(0, bit_count - 12) / 6)
    if not expression.args:
        return compute_size(expression.definition) if isinstance(expression, Abbreviation) else 1
    if expression.is_Pow and expression.exp == -1:
        return compute_size(expression.base) + 0.25
    overhead = 0 if expression.is_Mul else len(expression.args) - 0.5 if expression.is_Add else 1.5
    return float(overhead + sum(map(compute_size, expression.args)))


def distribute(expression: sympy.Expr, is_opened: Callable[[sympy.Expr], bool] = bool) -> list[sympy.Expr]:
    """Return the terms of `expression`, multiplying out the sums that satisfy `is_opened`.

    Arguments of functions and radicals are left unchanged.
    """
    if expression.is_Add:
        return [term for argument in expression.args for term in distribute(argument, is_opened)]
    factors: list[list[sympy.Expr]] = []
    term_count = 1
    for factor in sympy.Mul.make_args(expression):
        base, exponent = factor.as_base_exp()
        is_expandable = base.is_Add and exponent.is_Integer and 0 < exponent <= 3 and is_opened(base)
        factors += [distribute(base, is_opened)] * int(exponent) if is_expandable else [[factor]]
    for terms in factors:
        term_count *= len(terms)
    if not 1 < term_count <= MAX_DISTRIBUTED_TERMS:
        return [expression]
    return [term for parts in product(*factors) for term in distribute(sympy.Mul(*parts), is_opened)]


def list_summed_radicals(node: sympy.Expr) -> list[sympy.Expr]:
    """Return the radicals that are factors of the terms of a sum in `node`."""
    terms = (term for total in iter_nodes(node) if total.is_Add for term in total.args)
    factors = (factor for term in terms for factor in sympy.Mul.make_args(term))
    return [
        f for f in factors if f.is_Pow and f.exp.is_Rational and not f.exp.is_Integer and get_variables(f)
    ]


def expand_products(expression: sympy.Expr) -> sympy.Expr:
    """Return `expression` with its outer products of sums multiplied out."""
    return sympy.Add(*distribute(expression, lambda _: True))


def split_linear(expression: sympy.Expr, symbol: sympy.Symbol) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Return (slope, intercept) if `expression` is an affine function of `symbol`."""
    slope = intercept = ZERO
    for term in distribute(expression, lambda base: symbol in get_symbols(base)):
        if symbol not in get_symbols(term):
            intercept += term
        elif symbol in get_symbols(term / symbol):
            return None
        else:
            slope += term / symbol
    return None if slope == 0 else (slope, intercept)


def is_masked_integer(symbol: sympy.Symbol) -> bool:
    """Return whether `symbol` stands for the integer that its name spells."""
    return bool(symbol.name.isdigit())


@lru_cache(maxsize=4096)
def to_internal_form(formula: sympy.Expr) -> sympy.Expr:
    """Evaluate a parsed formula, with plain symbols, natural logarithms and no hyperbolic functions.

    An integer that is, or will become, a large exponent is masked by a symbol that is named by its digits,
    so that sympy computes no power such as 2^100000. Such a symbol prints as the integer.
    """
    exponents = [
        argument
        for node in iter_nodes(formula)
        for argument in _get_exponents(node)
        if not get_symbols(argument)
    ]
    large_integers = {
        n for e in exponents for n in iter_nodes(e) if n.is_Integer and MAX_EXPANDED_EXPONENT < n < 10**100
    }
    masked_formula = substitute_subexpressions(
        formula, {number: sympy.Symbol(str(number)) for number in large_integers}
    )
    check_size(masked_formula, "the formula")
    return _evaluate_node(masked_formula)


def _get_exponents(node: sympy.Expr) -> tuple[sympy.Expr, ...]:
    if node.is_Pow and (
        get_symbols(node.base) or (node.exp.is_Integer and node.exp > _MAX_UNMASKED_COEFFICIENT)
    ):
        return (node.exp,)
    return tuple(node.args[:2]) if isinstance(node, Phi | Bin | sympy.binomial) else ()


def _evaluate_node(node: sympy.Expr) -> sympy.Expr:
    if node.is_Symbol:
        return node if isinstance(node, Abbreviation) else sympy.Symbol(node.name)
    if not node.args or isinstance(node, BIG_OPERATORS):
        return node
    first_operand, *other_operands = map(_evaluate_node, node.args)
    if isinstance(node, log2):
        return sympy.log(first_operand) / sympy.log(2)
    if isinstance(node, sympy.cosh | sympy.sinh):
        return (
            sympy.exp(first_operand) + (1 if isinstance(node, sympy.cosh) else -1) * sympy.exp(-first_operand)
        ) / 2
    if isinstance(node, sympy.tanh):
        return 1 - 2 / (sympy.exp(2 * first_operand) + 1)
    if isinstance(node, sympy.Abs):
        return build_extremum(sympy.Max, [first_operand, -first_operand])
    return rebuild(node, [first_operand, *other_operands])


def exponentiate(exponent: sympy.Expr) -> sympy.Expr:
    """Return exp(exponent). Large numbers are masked, since sympy would evaluate exp(n*ln(x)) as a power."""
    numbers = exponent.atoms(sympy.Rational) if exponent.has(sympy.log) else ()
    large_coefficients = (number for number in numbers if _MAX_UNMASKED_COEFFICIENT < abs(number.p) < 10**100)
    return sympy.exp(
        substitute(
            exponent, {n: sympy.sign(n) * sympy.Symbol(str(abs(n.p))) / n.q for n in large_coefficients}
        )
    )


def unmask_integers(expression: sympy.Expr) -> sympy.Expr:
    """Replace masked integers by their values. A power with a large exponent stays unevaluated."""
    if expression.is_Symbol:
        return sympy.Integer(expression.name) if is_masked_integer(expression) else expression
    if not any(map(is_masked_integer, get_symbols(expression))):
        return expression
    arguments = [unmask_integers(argument) for argument in expression.args]
    is_large_power = (
        expression.is_Pow and arguments[1].is_Rational and abs(arguments[1]) > MAX_EXPANDED_EXPONENT
    )
    if (is_large_power and not arguments[0].is_Symbol) or isinstance(expression, Phi | Bin | sympy.binomial):
        return expression.func(*arguments, evaluate=False)
    if expression.is_Mul and any(a.is_Pow and a.exp.is_Rational and abs(a.exp) > 12 for a in arguments):
        return sympy.Mul(*arguments, evaluate=False)
    return rebuild(expression, arguments)

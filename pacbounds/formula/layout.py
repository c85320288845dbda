"""The order and grouping of terms and factors, which the text and LaTeX printers share.

With `unevaluated`, an expression keeps the order and shape in which it was typed.
"""

from itertools import groupby

import sympy

from pacbounds.errors import FormulaError
from pacbounds.formula.parse import to_canonical_form

type Quotient = tuple[list[sympy.Expr], list[sympy.Expr]]
"""The factors of a numerator, and those of its denominator."""


def is_unevaluated(expression: sympy.Basic) -> bool:
    """Return whether sympy would rewrite `expression`, so that its order and shape are deliberate."""
    try:
        return bool(to_canonical_form(expression) != expression)
    except FormulaError:
        return True


def should_print_decimal(number: sympy.Rational, *, unevaluated: bool) -> bool:
    """Return whether to print 0.05 and not 1/20. A rational that was typed as one token is a decimal."""
    return unevaluated or number.q > 10**4


def split_terms(total: sympy.Add, *, unevaluated: bool) -> list[tuple[bool, sympy.Expr]]:
    """Return `split_sign` of each term, in the order of printing."""
    terms = [split_sign(term) for term in (total.args if unevaluated else total.as_ordered_terms())]
    return terms if unevaluated else sorted(terms, key=lambda term: term[0])


def join_terms(terms: list[tuple[bool, str]]) -> str:
    """Join printed terms, each preceded by whether it is subtracted."""
    text = "".join(f" - {term}" if is_negative else f" + {term}" for is_negative, term in terms)
    return f"-{text[3:]}" if terms[0][0] else text[3:]


def split_sign(term: sympy.Expr) -> tuple[bool, sympy.Expr]:
    """Return whether `term` has a leading minus sign, and `term` without it."""
    if term.is_Number:
        return bool(term.is_negative), abs(term)
    if not term.is_Mul:
        return False, term
    is_negative, first_factor = split_sign(term.args[0])
    if not is_negative:
        return False, term
    other_factors = term.args[1:]
    return True, sympy.Mul(
        *(other_factors if first_factor == 1 else (first_factor, *other_factors)), evaluate=False
    )


def group_quotients(product: sympy.Expr, *, unevaluated: bool) -> list[Quotient]:
    """Return a product as consecutive quotients: the unevaluated a*b/c*d is (a*b/c) and d."""
    factors = list(sympy.Mul.make_args(product))
    if not unevaluated:
        factors.sort(key=lambda factor: (not factor.is_Number, factor.is_Function, factor.sort_key()))
        if factors[0].is_Rational and not should_print_decimal(factors[0], unevaluated=False):
            numerator, denominator = factors[0].as_numer_denom()
            factors[:1] = [] if numerator == 1 else [numerator]
            if denominator != 1:
                factors.insert(int(numerator != 1), sympy.Pow(denominator, -1, evaluate=False))
        factors.sort(key=lambda factor: is_reciprocal(factor, unevaluated=False))
    quotients: list[Quotient] = []
    for is_denominator, run in groupby(factors, lambda f: is_reciprocal(f, unevaluated=unevaluated)):
        if is_denominator:
            quotients = quotients or [([sympy.S.One], [])]
            quotients[-1][1].extend(
                power.base if power.exp == -1 else sympy.Pow(power.base, -power.exp, evaluate=False)
                for power in run
            )
        else:
            quotients.append((list(run), []))
    return quotients


def is_reciprocal(factor: sympy.Expr, *, unevaluated: bool) -> bool:
    """Return whether `factor` is a power that is printed in a denominator."""
    return bool(
        factor.is_Pow
        and (factor.exp == -1 or (not unevaluated and factor.exp.is_Rational and factor.exp < 0))
    )

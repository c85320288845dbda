"""Converts the arguments that state a claim to the text that a certificate stores."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import sympy

from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.formula.conversion import to_formula
from pacbounds.formula.names import NAME_PATTERN, canonicalize_name, check_distinct_spellings
from pacbounds.formula.parse import parse_clauses, parse_relations, to_plain_text
from pacbounds.formula.text import format_text
from pacbounds.validation import validate_string
from pacbounds.verify.kernel.translation import Statement

MAX_VARIABLES = 30
MAX_CONDITIONS = 200
MAX_LIST_LENGTH = 1000
# A name in LaTeX may have commas and spaces inside brackets, as in n_{1, 2}.
_LIST_ITEM_PATTERN = r"(?:\{[^{}]*\}|\([^()]*\)|[^\s,])+"

type RelationLike = str | sympy.Rel | sympy.And | sympy.Or
type Conditions = RelationLike | Iterable[RelationLike] | None
type VariableNames = str | sympy.Symbol | Iterable[str | sympy.Symbol] | None

# The condition that each sign assumption of a sympy symbol implies.
_SIGN_CONDITIONS = {
    "zero": "== 0",
    "positive": "> 0",
    "negative": "< 0",
    "nonnegative": ">= 0",
    "nonpositive": "<= 0",
    "nonzero": "!= 0",
}


def _canonicalize_symbol(symbol: sympy.Symbol, **assumptions: bool) -> sympy.Symbol:
    return sympy.Symbol(canonicalize_name(symbol.name), **assumptions)


def to_formula_text(value: object) -> str:
    """Convert text, a number or a sympy expression to the text of a formula."""
    formula = to_formula(value)
    return " ".join(to_plain_text(value).split()) if isinstance(value, str) else format_text(formula)


def to_relation_text(value: object, parse: Callable[[str], object] = parse_relations) -> str:
    """Convert text or a sympy relation to one line of text, validated by `parse`."""
    if isinstance(value, sympy.And | sympy.Or):
        texts = [to_relation_text(part, parse) for part in value.args]
        texts = [
            t if isinstance(part, sympy.Rel) else f"({t})" for t, part in zip(texts, value.args, strict=True)
        ]
        value = (" and " if isinstance(value, sympy.And) else " or ").join(texts)
    if isinstance(value, sympy.Rel):
        value = f"{to_formula_text(value.lhs)} {value.rel_op} {to_formula_text(value.rhs)}"
    if isinstance(value, bool) or value is sympy.true or value is sympy.false:
        raise InputError(f"the inequality was evaluated to {value} before the call; pass it as text")
    if not isinstance(value, str):
        raise InputError(f"an inequality is expected, such as 'x <= y', not {quote_value(value)}")
    parse(value)
    return " ".join(to_plain_text(value).split())


def to_list(value: object) -> list[Any]:
    """Return one item, several items or None as a list."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, str) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        return [] if value is None else [value]
    items = list(islice(value, MAX_LIST_LENGTH + 1))
    if len(items) > MAX_LIST_LENGTH:
        raise InputError(
            f"a list of conditions, integers or hints may have at most {MAX_LIST_LENGTH:,} items"
        )
    return items


def to_variable_name(value: object) -> str:
    """Return the canonical name of a variable that is given as text or as a sympy symbol."""
    return canonicalize_name(validate_string(value, "the name of a variable"))


def _translate_assumptions(symbol: sympy.Symbol) -> list[str]:
    """Return the condition on a symbol's sign. Dropping any other assumption could refute a true claim."""
    if symbol.is_real is False:
        raise InputError(f"the verifier's variables are real, and {symbol} is assumed not to be")
    real_symbol = _canonicalize_symbol(symbol, **symbol.assumptions0 | {"real": True})
    signs = [key for key in _SIGN_CONDITIONS if getattr(real_symbol, f"is_{key}")][:1]
    expressible_symbol = _canonicalize_symbol(
        symbol, **dict.fromkeys(["integer" if real_symbol.is_integer else "real", *signs], True)
    )
    if unsupported_assumptions := sorted(
        real_symbol.assumptions0.items() - expressible_symbol.assumptions0.items()
    ):
        descriptions = [key for key, is_true in unsupported_assumptions if is_true] or [
            f"not {key}" for key, _ in unsupported_assumptions
        ]
        raise InputError(
            f"cannot assume that {symbol} is {' and '.join(descriptions)}; use a formula, such as 2*k"
        )
    return [f"{symbol} {_SIGN_CONDITIONS[key]}" for key in signs]


def build_statement(claim: RelationLike, where: Conditions = (), integers: VariableNames = ()) -> Statement:
    """Validate a claim, its conditions and its integer variables, and return them as a `Statement`."""
    relations = [condition for condition in to_list(where) if condition is not sympy.true]
    if len(relations) > MAX_CONDITIONS:
        raise InputError(
            f"a claim may have at most {MAX_CONDITIONS} conditions, and this has {len(relations)}"
        )
    conditions = [to_relation_text(condition, parse_clauses) for condition in relations]
    integer_names = [
        canonicalize_name(name)
        for entry in to_list(integers)
        for name in re.findall(_LIST_ITEM_PATTERN, validate_string(entry, "integers"))
    ]
    parts = [part for part in (claim, *relations) if isinstance(part, sympy.Basic)]
    # Indices count too: in text, a sum would capture a variable that is named like its index.
    symbols = {symbol for part in parts for symbol in part.atoms(sympy.Symbol)}
    if len(set(map(_canonicalize_symbol, symbols))) < len(symbols):
        raise InputError("two different sympy symbols have the same name")
    for symbol in sorted({symbol for part in parts for symbol in part.free_symbols}, key=str):
        conditions += _translate_assumptions(symbol)
        if symbol.is_integer:
            integer_names.append(canonicalize_name(symbol.name))
    statement = Statement(to_relation_text(claim), tuple(conditions), tuple(dict.fromkeys(integer_names)))
    check_distinct_spellings(re.findall(NAME_PATTERN, " ".join([statement.claim, *statement.where])))
    names = statement.variables
    if len(names) > MAX_VARIABLES:
        raise InputError(f"a claim may have at most {MAX_VARIABLES} variables, and this has {len(names)}")
    for name in statement.integers:
        if name not in names:
            raise InputError(
                f"the integer {quote_value(name)} is not a variable{format_suggestion(name, names)}"
            )
    return statement

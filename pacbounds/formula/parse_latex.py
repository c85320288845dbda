"""`parse_latex`: a formula as its author typed it, as a sympy object."""

from dataclasses import replace

import sympy

from pacbounds.errors import FormulaError, InputError, quote_value
from pacbounds.formula.conventions import (
    record_notation,
    translate_with_conventions,
    use_conventions,
)
from pacbounds.formula.conversion import to_formula
from pacbounds.formula.latex_input.spelling import TypedNotation
from pacbounds.formula.latex_options import MacrosLike, apply_input_options
from pacbounds.formula.parse import is_relation_text, parse_relations, to_canonical_form
from pacbounds.formula.parsed_objects import register_parsed_object


def parse_latex(
    source: str, macros: MacrosLike | None = None, *, log_base: int | str | None = None
) -> sympy.Expr | sympy.Rel | list[sympy.Rel]:
    r"""Parse a formula, a relation or a chain of relations in LaTeX. No TeX is run.

    Parameters
    ----------
    source : str
        The formula, with or without its delimiters, alignment marks, tag and final punctuation.
    macros : mapping, str or path, optional
        Replacement texts by name, the text of a preamble, or the path of a file with one.
    log_base : {"e", 2, 10}, optional
        The base of ``\log``. It is natural by default.

    Returns
    -------
    sympy.Expr, sympy.Rel or list of sympy.Rel
        A list for a chain or for several relations. A term such as ``\hat{R}_S(h)`` is one symbol. `latex`
        and the functions that take a formula use the result in the shape and notation of `source`.

    Raises
    ------
    FormulaError
        If `source` is not a formula, has two readings, or exceeds a limit.

    Examples
    --------
    >>> parse_latex(r"\hat{R}_S(h) + \sqrt{\frac{\log(2/\delta)}{2n}}")
    R_hat_S_of_h + sqrt(2)*sqrt(log(2/delta)/n)/2
    >>> parse_latex(r"0 < \sq{x} \le 1", macros={r"\sq": "#1^2"})
    [0 < x**2, x**2 <= 1]
    """
    if not isinstance(source, str):
        raise InputError(f"source must be text, not {quote_value(source)}")
    typed_notation = TypedNotation()
    with use_conventions(replace(apply_input_options(macros, log_base), typed=typed_notation)):
        text = translate_with_conventions(source)
    record_notation(typed_notation)
    if not is_relation_text(text):
        return _build_expression(to_formula(text, "the formula"), typed_notation)
    relations = [
        register_parsed_object(
            relation.func(
                *(_build_expression(side, typed_notation) for side in relation.args), evaluate=False
            ),
            relation,
            typed_notation,
        )
        for relation in parse_relations(text)
    ]
    return relations if len(relations) > 1 else relations[0]


def _build_expression(unevaluated: sympy.Expr, typed: TypedNotation) -> sympy.Expr:
    """Return the ordinary sympy form, unless evaluation would lose a symbol or an undefined operation."""
    try:
        result = to_canonical_form(unevaluated)
    except FormulaError:
        result = unevaluated
    is_undefined = result.has(sympy.nan, sympy.zoo, sympy.I)
    if is_undefined or result.free_symbols != unevaluated.free_symbols:
        result = unevaluated
    return register_parsed_object(result, unevaluated, typed)

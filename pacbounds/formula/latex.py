"""Formulas in LaTeX, as a textbook prints them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Unpack

import sympy
from sympy.codegen.cfunctions import log2
from sympy.printing.latex import LatexPrinter

from pacbounds.errors import FormulaError, InputError
from pacbounds.formula.conventions import CONVENTIONS, use_conventions
from pacbounds.formula.conversion import FormulaLike, to_formula
from pacbounds.formula.digits import format_rational
from pacbounds.formula.function_table import BIG_OPERATORS, FUNCTIONS
from pacbounds.formula.functions import fill_latex_template, tau
from pacbounds.formula.latex_input.commands import LETTERS, quote_latex
from pacbounds.formula.latex_input.spelling import TypedNotation
from pacbounds.formula.latex_input.translator import translate_latex
from pacbounds.formula.latex_options import OutputOptions, apply_output_options
from pacbounds.formula.layout import (
    group_quotients,
    is_reciprocal,
    is_unevaluated,
    join_terms,
    should_print_decimal,
    split_sign,
    split_terms,
)
from pacbounds.formula.names import GREEK_NAMES
from pacbounds.formula.parse import Clause, is_relation_text, parse_relation_clauses, to_plain_text
from pacbounds.formula.parsed_objects import find_typed_form
from pacbounds.formula.symbol_latex import format_name_latex

_MATH_COMMANDS = (
    {letter: f"\\{name}" for letter, name in GREEK_NAMES.items()}
    | {"ε": r"\varepsilon", "ϵ": r"\epsilon", "<": "<", ">": ">", "|": "|", "−": "-", "²": "^2", "ⁿ": "^n"}
    | {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "×": r"\times", "·": r"\cdot", "±": r"\pm", "∞": r"\infty"}
    | {"→": r"\to", "‖": r"\|", "\\": r"\backslash"}
)
_TEXT_ESCAPES = (
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"\\ensuremath{{{command}}}" for character, command in _MATH_COMMANDS.items()}
    | {"^": r"\^{}", "~": r"\~{}", "[": "{[}", "]": "{]}", '"': "''", "–": "--", "—": "---", "’": "'"}
)
_OPERATOR_COMMANDS = {sympy.Sum: r"\sum", sympy.Product: r"\prod"}


def escape_latex(text: str) -> str:
    r"""Return any text, escaped for LaTeX's text mode.

    Examples
    --------
    >>> print(escape_latex("5% of x_1"))
    5\% of x\_1
    """
    return "".join(map(_escape_character, text.replace("<=", "≤").replace(">=", "≥")))


def _escape_character(character: str) -> str:
    if character.isspace():
        return " "
    is_accented = "À" <= character <= "ÿ" and unicodedata.normalize("NFD", character)[0].isascii()
    is_supported = " " <= character <= "~" or is_accented
    return _TEXT_ESCAPES.get(character, character if is_supported else f"{{[}}U+{ord(character):04X}{{]}}")


def format_number_latex(digits: str) -> str:
    r"""Return a printed number, such as 31,801 or 1.5e-300, in LaTeX.

    Examples
    --------
    >>> print(format_number_latex("1.5e-300"))
    1.5 \times 10^{-300}
    """
    mantissa, _, exponent = digits.replace(",", "{,}").partition("e")
    if not exponent:
        return mantissa
    power = f"10^{{{int(exponent)}}}"
    return power if mantissa == "1" else rf"{mantissa} \times {power}"


class _TextbookPrinter(LatexPrinter):  # type: ignore[misc]
    def __init__(self, unevaluated: bool) -> None:
        super().__init__()
        self.unevaluated, self.conventions = unevaluated, CONVENTIONS.get()

    def _print(self, node: object, **options: object) -> str:
        if not isinstance(node, sympy.Expr) or node.func not in FUNCTIONS:
            return str(super()._print(node, **options))
        arguments = [self._print(argument) for argument in node.args]
        template = FUNCTIONS[node.func].latex
        if node.func == sympy.exp and len(arguments[0]) <= 12:
            template = "e^{#1}"
        elif node.func == sympy.log and len(arguments) == 2:
            template = r"\log_{#2} #(1)"
        elif node.func in (sympy.log, log2):
            template = f"{self.conventions.get_log_names()[node.func == log2]} #(1)"
        elif node.func == tau and "tau" in self.conventions.symbol_names:
            return rf"{self.get_notation('tau')}\left({arguments[0]}\right)"
        source = fill_latex_template(template, arguments, is_atomic=self._is_atomic(node.args[0]))
        letter = re.match(r"(\\[A-Za-z]+|[A-Z])(?=_\{#|\\left\()", template)
        call = tuple(f"{name}(" for name in FUNCTIONS[node.func].names.split())
        if (
            letter
            and (letter[0] in LETTERS or letter[0].isalpha())
            and not (_read_back(source) or "").startswith(call)
        ):
            # It would be read as a product or as one symbol.
            return rf"\operatorname{{{letter[0]}}}{source[letter.end() :]}"
        return source

    def _is_atomic(self, node: sympy.Expr) -> bool:
        """Return whether `node` needs no parentheses as a base or as an argument."""
        if node.is_Symbol:
            return not re.match(r"\\(min|max|sup|inf)(?![a-z])", self.get_notation(node.name))
        return bool(node.is_Integer and node >= 0 and "times" not in self._print(node))

    def _print_Sum(self, node: sympy.Expr) -> str:
        is_enclosed = node.function.is_Add or split_sign(node.function)[0]
        source = self._parenthesize_if(node.function, is_enclosed)
        for variable, lower, upper in (map(self._print, limit) for limit in node.limits):
            if isinstance(node, sympy.Integral):
                source = rf"\int_{{{lower}}}^{{{upper}}} {source} \, \mathrm{{d}}{variable}"
            else:
                source = f"{_OPERATOR_COMMANDS[node.func]}_{{{variable}={lower}}}^{{{upper}}} {source}"
        return source

    _print_Product = _print_Integral = _print_Sum

    def _parenthesize_if(self, node: sympy.Expr, condition: bool) -> str:
        return rf"\left({self._print(node)}\right)" if condition else self._print(node)

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        source = self.get_notation(symbol.name)
        printed_names = self.conventions.printed_names
        if printed_names is not None and self.conventions.symbol_names:
            existing_name = printed_names.setdefault(re.sub(r"[{}\s]", "", source), symbol.name)
            if existing_name != symbol.name and self.conventions.symbol_names.keys() & {
                existing_name,
                symbol.name,
            }:
                raise InputError(
                    f"symbol_names would print both {existing_name} and {symbol.name} as "
                    f"{quote_latex(source)}; "
                    "give one of them another notation"
                )
        return rf"\left({source}\right)" if re.search(r".[-+]", _remove_brackets(source)) else source

    def get_notation(self, name: str) -> str:
        """Return the LaTeX that the user chose for `name`, or else typed, or else that the name spells."""
        if name in self.conventions.symbol_names:
            return self.conventions.symbol_names[name]
        if self.conventions.typed and name in self.conventions.typed.spellings:
            return self.conventions.typed.spellings[name].source
        return format_name_latex(name) or rf"\textit{{{escape_latex(name)}}}"

    _print_Dummy = _print_Symbol

    def _print_Rational(self, number: sympy.Rational) -> str:
        decimals = should_print_decimal(number, unevaluated=self.unevaluated)
        numerator, _, denominator = format_rational(abs(number.p), number.q, decimals=decimals).partition("/")
        text = rf"\frac{{{numerator}}}{{{denominator}}}" if denominator else format_number_latex(numerator)
        return f"-{text}" if number.p < 0 else text

    def _print_Add(self, total: sympy.Add, order: None = None) -> str:
        terms = split_terms(total, unevaluated=self.unevaluated)
        return join_terms([(is_negative, self._format_term(term, total)) for is_negative, term in terms])

    def _format_term(self, term: sympy.Expr, total: sympy.Expr = sympy.S.Zero) -> str:
        # The scope of an operator must be shown if another term uses the name of its variable.
        has_open_scope = isinstance(term, BIG_OPERATORS) and not total.free_symbols.isdisjoint(term.variables)
        return self._parenthesize_if(term, term.is_Add or split_sign(term)[0] or has_open_scope)

    def _print_Mul(self, product: sympy.Expr) -> str:
        is_negative, unsigned_product = split_sign(product)
        if is_negative:
            return "-" + self._format_term(unsigned_product)
        quotients = []
        for numerator, denominator in group_quotients(product, unevaluated=self.unevaluated):
            if denominator:
                parts = (
                    self._print(factors[0]) if len(factors) == 1 else self._format_factors(factors)
                    for factors in (numerator, denominator)
                )
                quotients.append(r"\frac{{{}}}{{{}}}".format(*parts))
            else:
                quotients.append(self._format_factors(numerator))
        return _join_factors(quotients)

    def _format_factors(self, factors: list[sympy.Expr]) -> str:
        return _join_factors(
            [
                self._parenthesize_if(
                    factor,
                    isinstance(factor, (sympy.Add, *BIG_OPERATORS))
                    or split_sign(factor)[0]
                    or (factor.is_Symbol and not self._is_atomic(factor)),
                )
                for factor in factors
            ]
        )

    def _print_Pow(self, power: sympy.Pow) -> str:
        if is_reciprocal(power, unevaluated=self.unevaluated):
            return self._print_Mul(power)
        base, exponent = power.args
        if exponent == sympy.S.Half:
            return rf"\sqrt{{{self._print(base)}}}"
        if base == sympy.E:
            return self._print(sympy.exp(exponent, evaluate=False))
        # A small fraction in an exponent is set with a slash, as in 4/3.
        superscript = self._print(exponent)
        if not exponent.has(sympy.Function):
            superscript = re.sub(r"^(-?)\\frac\{([\w\\ ]+)\}\{(\w+)\}$", r"\1\2/\3", superscript)
        source = self._parenthesize_if(base, not (self._is_atomic(base) or base.is_NumberSymbol))
        if base.is_Symbol and re.search(r"(\^|'_)[^(]*$", _remove_brackets(source)):
            source = f"{{{source}}}"
        if (
            base.is_Symbol
            and (exponent == 0 or not exponent.is_Number)
            and not _is_read_as_power(source, superscript)
        ):
            source = rf"\left({source}\right)"
        return f"{source}^{{{superscript}}}"

    def _print_AppliedUndef(self, call: sympy.Function, exp: None = None) -> str:
        name = self.get_notation(call.func.__name__)
        return rf"{name}\left({', '.join(map(self._print, call.args))}\right)"


def _remove_brackets(source: str) -> str:
    """Return the top level of `source`: groups are emptied, brackets become "()", and signs in scripts go."""
    source = re.sub(r"\\[lr]?[vV]ert|\\\|", "|", re.sub(r"([_^])[-+]", r"\1x", source))
    pattern = r"\{[^{}]*\}|(\([^()]*\)|\[[^][]*\]|\|[^|]+\||\\langle.*?\\rangle)"
    while (reduced_source := re.sub(pattern, lambda match: "\0" if match[1] else "x", source)) != source:
        source = reduced_source
    return source.replace("\0", "()")


@lru_cache(maxsize=4096)
def _read_back(source: str) -> str | None:
    try:
        return translate_latex(source).text
    except FormulaError:
        return None


def _is_read_as_power(base: str, exponent: str) -> bool:
    r"""Return whether the superscript cannot be taken for a label, as that of `V^{\pi}` is."""
    expected = _read_back(rf"\left({base}\right)^{{{exponent}}}")
    return expected is None or _read_back(f"{base}^{{{exponent}}}") == expected


def _join_factors(factors: list[str]) -> str:
    """Join factors, with a dot only where juxtaposition would change the reading."""
    source = factors[0]
    for previous_factor, factor in pairwise(factors):
        needs_dot = factor[0].isdigit() or (previous_factor[-1].isdigit() and factor.startswith(r"\frac"))
        needs_dot = needs_dot or bool(
            re.search(r"\\(ln|lg|log|log_2|log_x) \S", _remove_brackets(previous_factor))
        )
        if not needs_dot and _can_factors_merge(previous_factor, factor):
            expected = _read_back(rf"{previous_factor} \cdot {factor}")
            needs_dot = expected is not None and _read_back(f"{previous_factor} {factor}") != expected
        source += rf" \cdot {factor}" if needs_dot else f" {factor}"
    return source


def _can_factors_merge(previous: str, factor: str) -> bool:
    r"""Return whether two factors may read as a call, an operator as in `\Delta x`, or a transpose."""
    if factor.startswith((r"\left(", "{")):
        return not (previous.isdigit() or previous.endswith(r"\right)"))
    return previous.endswith((r"\Delta", "^{T}")) or previous.startswith(
        ("E", r"\mathrm", r"\text", r"\oper")
    )


def latex(
    formula: FormulaLike | sympy.Rel | Sequence[sympy.Rel],
    *,
    unevaluated: bool | None = None,
    **options: Unpack[OutputOptions],
) -> str:
    r"""Return a formula or an inequality in LaTeX.

    Parameters
    ----------
    formula : str, number, sympy object or list of relations
        An expression, a relation, or a chain of relations. Text keeps its order and shape, and a symbol
        that is given in LaTeX keeps its notation.
    unevaluated : bool, optional
        Whether a sympy object keeps its order and shape too. By default, whether sympy would rewrite it.
    symbol_names : mapping, optional
        The LaTeX for each symbol, by its name. "tau" also renames the growth function.
    log_name : {"ln", "log"}, optional
        The name of the natural logarithm. By default "ln", unless the input had only ``\log``.
    log2_name : {"log_2", "lg", "log"}, optional
        The name of the binary logarithm.

    Returns
    -------
    str
        Source for math mode, without delimiters.

    Raises
    ------
    InputError
        If `formula` is not a formula, or `symbol_names` would print two symbols alike.

    Examples
    --------
    >>> print(latex("2*W*log2(e*N)"))
    2 W \log_2\left(e N\right)
    >>> print(latex("R + ln(n)", symbol_names={"R": r"\widehat{R}_S(h)"}, log_name="log"))
    \widehat{R}_S(h) + \log n
    """
    conventions, typed_notation = apply_output_options(**options), TypedNotation()
    printed_names = {} if conventions.printed_names is None else conventions.printed_names
    with use_conventions(replace(conventions, typed=typed_notation, printed_names=printed_names)):
        if isinstance(formula, list | tuple) and formula and all(isinstance(r, sympy.Rel) for r in formula):
            content: sympy.Basic | Sequence[Clause] = [(_get_typed_form(relation),) for relation in formula]
        elif isinstance(formula, str) and is_relation_text(formula):
            content = parse_relation_clauses(to_plain_text(formula))
        elif not isinstance(formula, sympy.Expr | sympy.Rel) or formula.is_Matrix:
            content = to_formula(formula, "the formula")
            unevaluated = True if isinstance(formula, str) else unevaluated
        else:
            content = formula if unevaluated is False else _get_typed_form(formula)
            unevaluated = True if content is not formula else unevaluated
        if conventions.typed is not None:
            conventions.typed.update(typed_notation)
            typed_notation.update(conventions.typed)
        if not isinstance(content, sympy.Basic):
            return _format_clauses(content)
        return str(
            _TextbookPrinter(is_unevaluated(content) if unevaluated is None else unevaluated).doprint(content)
        )


def _get_typed_form(formula: sympy.Basic) -> sympy.Basic:
    typed_form = find_typed_form(formula)
    return formula if typed_form is None else typed_form


def is_chain_continuation(previous: sympy.Rel, relation: sympy.Rel) -> bool:
    """Return whether `relation` can be written as the next link after `previous`."""
    directions = {previous.rel_op[0], relation.rel_op[0]} - {"="}
    return bool(relation.lhs == previous.rhs) and directions in (set(), {"<"}, {">"})


def _format_clauses(clauses: Sequence[Clause]) -> str:
    """Relations that share a side are set as one chain, unless their directions differ."""
    printer, source = _TextbookPrinter(unevaluated=True), ""
    for previous_clause, clause in pairwise([(), *clauses]):
        link = r" \text{ or } ".join(map(printer.doprint, clause))
        if len(previous_clause) == len(clause) == 1 and is_chain_continuation(previous_clause[0], clause[0]):
            source += link.removeprefix(printer.doprint(clause[0].lhs))
        else:
            source += rf",\quad {link}" if source else link
    return source

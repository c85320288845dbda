"""The formula syntax of version 1 certificates, and the migration of their text to the current syntax.

Version 1 read `E` as Euler's number, accepted text that is now ambiguous, and spelled fewer Greek letters in
Latin. The steps of a proof depend on the order of its variables' names, so the kernel replays them as this
module parses them, and only the reported text is migrated. This syntax is a file format: do not change it.
"""

import ast
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import lru_cache, partial
from itertools import pairwise

import sympy
from sympy.codegen.cfunctions import log2

from pacbounds.errors import FormulaError, quote_value
from pacbounds.formula.functions import Bin, Phi, kl
from pacbounds.formula.size_limits import MAX_DEPTH, MAX_DIGITS, check_size
from pacbounds.formula.text import format_text
from pacbounds.verify.kernel.translation import CURRENT_SYNTAX, Syntax

_MAX_CHARACTERS = 10_000
_OPERATOR_SPELLINGS = str.maketrans(
    {"≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "≠": "!=", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*"}
    | {"÷": "/", "^": "**", "⌊": "floor(", "⌋": ")", "⌈": "ceiling(", "⌉": ")"}
    | dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True))
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_NUMBER_PATTERN = r"(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?"
_REWRITES = {
    r"\s+": " ",
    r"√ ?\(": "sqrt(",
    r"√ ?([\w.]+)": r"sqrt(\1)",
    rf"(?<![\w.])({_NUMBER_PATTERN}) ?%(?! ?[\w(.])": r"(\1e-2)",
    r"(\d[eE][-+]?\d+)e-2": r"\1/100",
    r"(?<![\w.])(\w+)!(?![=!])": r"factorial(\1)",
    rf"(?<![\w.])((?>{_NUMBER_PATTERN}))(?=and|or|not|else|for|i[fns])": r"\1 ",
    r"\blambda\b(?![^:]*:)": "λ",
}
_NAME_SPELLINGS = {
    "ε": "eps", "epsilon": "eps", "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "η": "eta",
    "θ": "theta", "λ": "lambda", "μ": "mu", "π": "pi", "ρ": "rho", "σ": "sigma", "τ": "tau", "Φ": "Phi",
}  # fmt: skip
_CONSTANTS = {"e": sympy.E, "E": sympy.E, "pi": sympy.pi}
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
# The names of each function, and the numbers of arguments that it takes.
_CALLS = {
    name: (function, arity)
    for function, names, arity in [
        (sympy.log, "ln log", [1]), (log2, "log2 log_2", [1]), (sympy.exp, "exp", [1]),
        (sympy.sqrt, "sqrt", [1]), (sympy.cosh, "cosh", [1]), (sympy.sinh, "sinh", [1]),
        (sympy.tanh, "tanh", [1]), (sympy.factorial, "factorial", [1]), (sympy.floor, "floor", [1]),
        (sympy.ceiling, "ceil ceiling", [1]), (sympy.Abs, "abs Abs", [1]), (Phi, "Phi", [2]), (kl, "kl", [2]),
        (sympy.Min, "min Min", range(2, 21)), (sympy.Max, "max Max", range(2, 21)), (Bin, "Bin", [3]),
        (sympy.binomial, "binomial binom choose comb C", [2]),
    ]
    for name in names.split()
}  # fmt: skip


def _negate_node(value: sympy.Expr) -> sympy.Expr:
    return sympy.Mul(-1, value, evaluate=False)


def _invert_node(value: sympy.Expr) -> sympy.Expr:
    return sympy.Pow(value, -1, evaluate=False)


def _build_logarithm(value: sympy.Expr, base: sympy.Expr) -> sympy.Expr:
    if base in (2, sympy.E):
        return (log2 if base == 2 else sympy.log)(value, evaluate=False)
    return sympy.Mul(
        sympy.log(value, evaluate=False), _invert_node(sympy.log(base, evaluate=False)), evaluate=False
    )


class _Parser:
    """Builds unevaluated sympy expressions from the Python syntax tree of one text, which is never run."""

    def __init__(self, text: str) -> None:
        self.error = FormulaError(f"{quote_value(text)} is not a formula of a version 1 certificate")
        if len(text) > _MAX_CHARACTERS or re.search(r"[#\\]", text):
            raise self.error
        source = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda run: f"**({run[0].translate(_SUPERSCRIPTS)})", text)
        source = source.translate(_OPERATOR_SPELLINGS)
        for pattern, replacement in _REWRITES.items():
            source = re.sub(pattern, replacement, source)
        try:
            self.tree, self._source = ast.parse(source.strip(), mode="eval").body, source.strip().encode()
        except SyntaxError, ValueError:
            raise self.error from None

    def build_relations(self, node: ast.expr) -> list[sympy.Rel]:
        match node:
            case ast.BoolOp(ast.And(), parts) | ast.Tuple([_, *_] as parts):
                return [relation for part in parts for relation in self.build_relations(part)]
            case ast.Compare(left, operators, others) if all(type(op) in _RELATIONS for op in operators):
                pairs = zip(pairwise(map(self.build_formula, [left, *others])), operators, strict=True)
                return [sympy.Rel(*sides, _RELATIONS[type(op)], evaluate=False) for sides, op in pairs]
        raise self.error

    def build_formula(self, node: ast.expr) -> sympy.Expr:
        expression = self._build_node(node, 0)
        check_size(expression, "a formula")
        return expression

    def _build_node(self, node: ast.expr, depth: int) -> sympy.Expr:
        if depth > MAX_DEPTH:
            raise self.error
        build = partial(self._build_node, depth=depth + 1)
        match node:
            case ast.Constant():
                with suppress(InvalidOperation):
                    value = Decimal(self._source[node.col_offset : node.end_col_offset].decode())
                    if abs(value.adjusted()) <= MAX_DIGITS:
                        return sympy.Rational(*value.as_integer_ratio())
            case ast.Name(name):
                name = _NAME_SPELLINGS.get(name, name)
                if not re.fullmatch("[A-Za-z0-9_À-ÿΓΔΘΛΞΠΣΨΩζκνξφχψω]+", name):
                    raise FormulaError(f"the name {name!a} could be mistaken for another")
                if name.lower() not in {"inf", "infinity", "oo", "nan"}:
                    return _CONSTANTS[name] if name in _CONSTANTS else sympy.Symbol(name)
            case ast.UnaryOp(ast.UAdd(), operand):
                return build(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return -argument if (argument := build(operand)).is_Rational else _negate_node(argument)
            case ast.BinOp(base, ast.Pow(), exponent):
                return sympy.Pow(build(base), build(exponent), evaluate=False)
            case ast.BinOp(_, ast.Add() | ast.Sub() | ast.Mult() | ast.Div()):
                is_sum, operands = isinstance(node.op, ast.Add | ast.Sub), []
                operators, invert = (
                    ((ast.Add, ast.Sub), _negate_node) if is_sum else ((ast.Mult, ast.Div), _invert_node)
                )
                while isinstance(node, ast.BinOp) and isinstance(node.op, operators):
                    right = build(node.right)
                    operands.append(invert(right) if isinstance(node.op, operators[1]) else right)
                    node = node.left
                return (sympy.Add if is_sum else sympy.Mul)(build(node), *operands[::-1], evaluate=False)
            case ast.Call(ast.Name("Sum" | "sum"), [body, ast.Tuple([index, _, _] as limits)], []):
                if build(index).is_Symbol:  # Sum's own constructor would rewrite the body.
                    total = sympy.Expr.__new__(sympy.Sum, build(body), sympy.Tuple(*map(build, limits)))
                    total.is_commutative = True
                    return total
            case ast.Call(ast.Name("log"), [operand, base], []):
                return _build_logarithm(build(operand), build(base))
            case ast.Call(ast.Name("log10"), [operand], []):
                return _build_logarithm(build(operand), sympy.Integer(10))
            case ast.Call(ast.Name(name), arguments, []):
                function, arity = _CALLS.get(_NAME_SPELLINGS.get(name, name), (None, []))
                if function and len(arguments) in arity:
                    return function(*map(build, arguments), evaluate=False)
        raise self.error


def _parse_expression(text: str) -> sympy.Expr:
    parser = _Parser(text)
    return parser.build_formula(parser.tree)


@lru_cache(maxsize=4096)
def _parse_relations(text: str) -> tuple[sympy.Rel, ...]:
    # Python's parser folds these into plain letters, so that x with a raised n would be the variable xn.
    if any(c.isalpha() and re.match("<(super|sub|font)>", unicodedata.decomposition(c)) for c in text):
        raise FormulaError(f"a letter in {quote_value(text)} could be mistaken for a plain letter")
    parser = _Parser(re.sub(r"(?<![<>=!])=(?![<>=])", "==", text))
    return tuple(parser.build_relations(parser.tree))


VERSION_1_SYNTAX = Syntax(
    _parse_expression,
    _parse_relations,
    lambda text: tuple(zip(_parse_relations(text))),
    check_names=lambda _: None,
)


def migrate_relations(text: str) -> str:
    """Return version 1 text unchanged if the current syntax reads it the same way, and otherwise rewritten.

    Examples
    --------
    >>> migrate_relations("E*ln(x) <= 2"), migrate_relations("0 < eps, delta < 1")
    ('e*ln(x) <= 2', '0 < eps and delta < 1')
    """
    relations = _parse_relations(text)
    with suppress(FormulaError):
        if CURRENT_SYNTAX.parse_claim(text) == relations:
            return text
    return " and ".join(format_text(relation, unevaluated=True) for relation in relations)

"""Formulas as plain text, which the parser reads back to the same value."""

import sympy
from sympy.printing.str import StrPrinter

from pacbounds.formula.digits import format_rational
from pacbounds.formula.function_table import FUNCTIONS
from pacbounds.formula.layout import (
    group_quotients,
    is_reciprocal,
    is_unevaluated,
    join_terms,
    should_print_decimal,
    split_sign,
    split_terms,
)


class _TextPrinter(StrPrinter):  # type: ignore[misc]
    def __init__(self, expression: sympy.Basic, unevaluated: bool) -> None:
        super().__init__()
        self.expression, self.unevaluated = expression, unevaluated

    def _parenthesize_if(self, node: sympy.Expr, condition: bool) -> str:
        return f"({self._print(node)})" if condition else str(self._print(node))

    def _is_compound(self, node: sympy.Expr) -> bool:
        if node.is_Rational:
            return bool(node < 0 or "/" in self._print(node))
        return bool(node.is_Add or node.is_Mul or is_reciprocal(node, unevaluated=self.unevaluated))

    def _print_Rational(self, number: sympy.Rational) -> str:
        decimals = should_print_decimal(number, unevaluated=self.unevaluated)
        return format_rational(number.p, number.q, decimals=decimals)

    _print_Integer = _print_Rational

    def _print_Dummy(self, symbol: sympy.Dummy) -> str:
        return str(symbol.name)

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "e"

    def _print_Add(self, total: sympy.Add, order: None = None) -> str:
        terms = split_terms(total, unevaluated=self.unevaluated)
        return join_terms([(sign, self._parenthesize_if(term, term.is_Add)) for sign, term in terms])

    def _print_Mul(self, product: sympy.Expr) -> str:
        is_negative, unsigned_product = split_sign(product)
        if is_negative:
            return "-" + self._parenthesize_if(
                unsigned_product, unsigned_product.is_Add or split_sign(unsigned_product)[0]
            )
        quotients = []
        for numerator, denominator in group_quotients(product, unevaluated=self.unevaluated):
            divisor = self._join_factors(denominator)
            suffix = f"/({divisor})" if len(denominator) > 1 else divisor and f"/{divisor}"
            quotients.append(self._join_factors(numerator) + suffix)
        return "*".join(quotients)

    def _join_factors(self, factors: list[sympy.Expr]) -> str:
        return "*".join(self._parenthesize_if(factor, self._is_compound(factor)) for factor in factors)

    def _print_Pow(self, power: sympy.Pow, rational: bool = False) -> str:
        if is_reciprocal(power, unevaluated=self.unevaluated):
            return self._print_Mul(power)
        if power.exp == sympy.S.Half:
            return f"sqrt({self._print(power.base)})"
        return "^".join(
            self._parenthesize_if(side, side.is_Pow or self._is_compound(side)) for side in power.args
        )

    def _print_Sum(self, node: sympy.Expr) -> str:
        limits = ", ".join(f"({self.stringify(limit, ', ')})" for limit in node.limits)
        return f"{node.func.__name__}({self._print(node.function)}, {limits})"

    _print_Product = _print_Integral = _print_Sum

    def _print_Function(self, call: sympy.Function) -> str:
        spec = FUNCTIONS.get(call.func)
        name = spec.names.split()[0] if spec and len(call.args) in spec.arity else call.func.__name__
        return f"{name}({self.stringify(call.args, ', ')})"

    def _print_gamma(self, call: sympy.Function) -> str:
        argument = self._print(call.args[0])
        names = {symbol.name for symbol in self.expression.atoms(sympy.Symbol)}
        may_be_product = "gamma" in names or argument.startswith("1 -")
        return f"{'Gamma' if may_be_product else 'gamma'}({argument})"

    _print_LatticeOp = _print_Min = _print_Max = _print_Function

    def _print_MinOfBounds(self, call: sympy.Function) -> str:
        return self._print_Function(call) if len(call.args) > 1 else f"({self._print(call.args[0])})"

    def _print_Relational(self, relation: sympy.Rel) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op.replace('==', '=')} {self._print(relation.rhs)}"


def format_text(expression: sympy.Basic, *, unevaluated: bool | None = None) -> str:
    """Return an expression or a relation as a user would type it.

    Parameters
    ----------
    expression : sympy.Basic
        What to print.
    unevaluated : bool, optional
        Whether to keep the order and shape of `expression`. By default, whether sympy would rewrite it.

    Examples
    --------
    >>> format_text(sympy.log(sympy.Symbol("m")) ** 2 / 3)
    'ln(m)^2/3'
    """
    printer = _TextPrinter(expression, is_unevaluated(expression) if unevaluated is None else unevaluated)
    return str(printer.doprint(expression))

"""A recursive-descent parser from text to sympy. The text is never executed.

The result is *unevaluated*, so `exp(log(x))` and `x/x` stay as they were typed. A difference is
`Add(a, Mul(-1, b))` and a quotient is `Mul(a, Pow(b, -1))`. `to_canonical_form` gives the ordinary
sympy expression. Text that has two readings raises `FormulaError`. The grammar is::

    clauses   = item {"," item}
    item      = chain {"and" chain} | chain {"or" chain}
    chain     = "(" clauses ")" | sum relation_operator sum {relation_operator sum}
    sum       = product {("+" | "-") product}
    product   = factor {["*" | "/"] factor}
    factor    = ("+" | "-") factor | primary ["!"] ["^" factor | superscript]
    primary   = number ["%"] | name | name "(" sum {"," sum} ")" | ("√" | function_name) primary
              | "(" sum ")" | "⌊" sum "⌋" | "⌈" sum "⌉" | "|" sum "|"

LaTeX is first translated to this syntax, by `latex_input`.
"""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import sympy

from pacbounds.errors import FormulaError, format_suggestion, quote_value
from pacbounds.formula.conventions import translate_with_conventions
from pacbounds.formula.function_table import (
    BIG_OPERATORS,
    NOTATIONS,
    Notation,
    build_reciprocal,
    find_notation,
)
from pacbounds.formula.latex_input.commands import FUNCTION_LETTERS, LETTERS, is_latex
from pacbounds.formula.names import (
    CONSTANTS,
    canonicalize_name,
    check_distinct_names,
    check_distinct_spellings,
    validate_name,
)
from pacbounds.formula.size_limits import MAX_DEPTH, MAX_DIGITS, check_depth, check_size
from pacbounds.formula.tokens import COMMA_HINT, TokenStream, iter_tokens

__all__ = [
    "Clause",
    "FormulaParser",
    "build_big_operator",
    "canonicalize_name",
    "is_relation_text",
    "parse_clauses",
    "parse_conditions",
    "parse_expression",
    "parse_relation_clauses",
    "parse_relations",
    "to_canonical_form",
    "to_plain_text",
]

_RELATIONS = {
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
    "=": sympy.Eq,
    "==": sympy.Eq,
    "!=": sympy.Ne,
}
_ROUNDING_BRACKETS = {"⌊": ("⌋", sympy.floor), "⌈": ("⌉", sympy.ceiling)}
_POSTFIX_OPERATORS = ("^", "superscript", "!")
_FACTOR_STARTS = ("name", "(", "√", "⌊", "⌈")
_BIG_OPERATORS = {name: op for op in BIG_OPERATORS for name in (op.__name__, op.__name__.lower())}
_INFINITY_SPELLINGS = ("oo", "∞", "inf")
_UNIT_EXPONENTS = {"k": 3, "K": 3, "M": 6, "B": 9, "G": 9}
MAX_CLAUSES = 200

type Clause = tuple[sympy.Rel, ...]
"""Relations of which at least one holds."""


class _Side(NamedTuple):
    """One side of a chain of relations, and the operator that precedes it."""

    operator: str
    expression: sympy.Expr
    source: str


def _is_letter(name: str) -> bool:
    """Return whether `name` is one Latin or Greek letter, with or without a subscript."""
    stem = name.partition("_")[0].rstrip("0123456789")
    return len(stem) == 1 or stem in LETTERS.values()


def _is_known_word(word: str) -> bool:
    return _is_letter(canonicalize_name(word)) or find_notation(word) is not None or word in _BIG_OPERATORS


def build_big_operator(
    operator: type[sympy.Expr], term: sympy.Basic, limits: Iterable[sympy.Basic]
) -> sympy.Expr:
    """Return a sum, product or integral. sympy's own constructors would rewrite `term`."""
    result = sympy.Expr.__new__(operator, term, sympy.Tuple(*limits))
    result.is_commutative = True
    return result


def _build_negation(value: sympy.Expr) -> sympy.Expr:
    return sympy.Mul(-1, value, evaluate=False)


class FormulaParser(TokenStream):
    """Builds unevaluated sympy expressions from one text."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._is_between_bars = False
        self._last_operation: sympy.Expr = sympy.S.Zero
        if not self.text.isascii():
            check_distinct_spellings(token.text for token in self.tokens if token.kind == "name")

    def parse_formula(self) -> sympy.Expr:
        """Parse an expression, and check it against the limits on depth and size."""
        start_index = self.index
        expression = self._parse_sum()
        if self.index - start_index > MAX_DEPTH:
            check_depth(expression, self.text)
        check_size(expression, self.text)
        return expression

    def parse_clauses(self) -> list[Clause]:
        """Parse chains of relations that are joined by commas, `and` or `or`, to conjunctive normal form."""
        clauses: list[Clause] = []
        operands: list[list[Clause]] = []
        connectives: set[str] = set()
        previous_chain: list[_Side] = []
        while True:
            if self.token.kind == "(" and self.has_token_in_brackets(*_RELATIONS):
                self.advance()
                operands.append(self.parse_nested_level(self.parse_clauses))
                self.expect(")")
                chain = []
            else:
                chain = self._parse_chain()
                if previous_chain:
                    self._check_comma(*previous_chain[-2:], *chain[:2])
                operands.append([
                    (_RELATIONS[right.operator](left.expression, right.expression, evaluate=False),)
                    for left, right in pairwise(chain)
                ])  # fmt: skip
            if self.token.kind == ",":
                # Nobody writes zero as 0,0, so "t>0,0<x" has one reading.
                is_zero = self.peek(-1).text == self.peek().text == "0"
                may_be_decimal = " " in self.text.strip() and not is_zero
                self.check_separator(self.peek(-1), self.peek(), may_be_decimal=may_be_decimal)
            previous_chain = chain if self.token.kind == "," else []
            if self.token.kind == "or" or (self.token.kind == "and" and self.peek().kind != "end"):
                connectives.add(self.advance().kind)
                continue
            clauses += self._join_operands(operands, connectives)
            operands, connectives = [], set()
            if not (self.accept(",") or self.accept("and")) or self.token.kind == "end":
                return clauses

    def _join_operands(self, operands: list[list[Clause]], connectives: set[str]) -> list[Clause]:
        if "or" not in connectives:
            return [clause for operand in operands for clause in operand]
        if "and" in connectives:
            raise self.make_error(
                "'a and b or c' has two readings; write '(a and b) or c' or 'a and (b or c)'"
            )
        if math.prod(map(len, operands)) > MAX_CLAUSES:
            raise self.make_error(f"with 'or' multiplied out, it has more than {MAX_CLAUSES} clauses")
        return [sum(clauses, ()) for clauses in product(*operands)]

    def parse_nested_level[Result](self, parse: Callable[[], Result]) -> Result:
        """Call `parse` one level deeper, within the limit on nesting."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.make_error(f"it is nested more than {MAX_DEPTH} deep")
        result = parse()
        self._depth -= 1
        return result

    def has_token_in_brackets(self, *kinds: str, max_depth: int = MAX_DEPTH) -> bool:
        """Return whether the brackets that open at the current token contain one of `kinds`."""
        depth = 0
        for index in range(self.index, len(self.tokens)):
            kind = self.tokens[index].kind
            depth += (kind in ("(", "[")) - (kind in (")", "]"))
            if depth == 0 or (kind in kinds and depth <= max_depth):
                return depth > 0
        return False

    def _parse_chain(self) -> list[_Side]:
        follows_comma = self.peek(-1).kind == ","
        chain = [self._parse_side("")]
        while self.token.kind in _RELATIONS:
            if self.token.text == "!=" and self.peek(-1).end == self.token.start:
                # A factorial is positive, so x!=0 and x!=-1 have one reading.
                left, right = chain[-1].source, self.peek().text
                if right != "0" and self.peek().kind != "-":
                    raise self.make_error(
                        "'!=' may be 'not equal', or a factorial and '='; "
                        f"write {quote_value(f'{left} != ...')} or {quote_value(f'{left}! = ...')}"
                    )
            chain.append(self._parse_side(self.advance().kind))
        if len(chain) == 1:
            if not (follows_comma or self.token.kind == ","):
                self.expect(self.token.kind if self.token.kind in ("and", "or") else "end")
                raise self.make_error("an inequality is expected, such as x <= y")
            hint = "write each relation in full, as in 'x > 0, y > 0'"
            raise self.make_error(hint if chain[0].expression.free_symbols else f"{COMMA_HINT}, and {hint}")
        if sum(side.operator == "!=" for side in chain) > 1:
            raise self.make_error("a != b != c may or may not include a != c; write each relation separately")
        return chain

    def _parse_side(self, operator: str) -> _Side:
        start_index = self.index
        return _Side(operator, self.parse_formula(), self.get_source(start_index, self.index))

    def _check_comma(self, start: _Side, left: _Side, right: _Side, end: _Side) -> None:
        """Raise if `start < left, right < end` could put both `left` and `right` between the bounds."""
        direction = left.operator[0]
        left_symbols, right_symbols = left.expression.free_symbols, right.expression.free_symbols
        bound_symbols = start.expression.free_symbols | end.expression.free_symbols
        if direction not in "<>" or direction != end.operator[0] or not (left_symbols and right_symbols):
            return
        if left_symbols & right_symbols or (left_symbols | right_symbols) & bound_symbols:
            return
        # By convention "a <= x, y <= b" is a range, and "m >= d, eps > 0" is not.
        is_range = direction == "<" and left.expression.is_Symbol and right.expression.is_Symbol
        if is_range or not start.expression.free_symbols:
            lower, upper = f"{start.source} {left.operator}", f"{end.operator} {end.source}"
            joint_suggestion = f"{lower} {left.source} {upper} and {lower} {right.source} {upper}"
            separate_suggestion = f"{lower} {left.source} and {right.source} {upper}"
            raise self.make_error(
                f"the comma has two readings; write {quote_value(joint_suggestion, 120)} or "
                f"{quote_value(separate_suggestion, 120)}"
            )

    def _parse_sum(self) -> sympy.Expr:
        terms = [self._parse_product()]
        if self.token.kind in ("+", "-"):
            terms = self._unwrap_operation(terms[0], sympy.Add)
            while self.token.kind in ("+", "-"):
                is_subtracted, term = self.advance().kind == "-", self._parse_product()
                terms.append(_build_negation(term) if is_subtracted else term)
            terms[0] = self._last_operation = sympy.Add(*terms, evaluate=False)
        return terms[0]

    def _parse_product(self) -> sympy.Expr:
        start_index = self.index
        factors = [self._parse_factor()]
        if self.token.kind in ("*", "/") or self._is_implicit_factor_start():
            factors, operator = self._unwrap_operation(factors[0], sympy.Mul), ""
            while self.token.kind in ("*", "/") or self._is_implicit_factor_start():
                if self.token.kind in ("*", "/"):
                    operator = self.advance().kind
                else:
                    self._check_implicit_product(start_index, follows_divisor=operator == "/")
                start_index, factor = self.index, self._parse_factor()
                factors.append(build_reciprocal(factor) if operator == "/" else factor)
            factors[0] = self._last_operation = sympy.Mul(*factors, evaluate=False)
        return factors[0]

    def _is_implicit_factor_start(self) -> bool:
        """Return whether a factor follows with no operator, as in 2m, 2(x + 1), (x + 1)y or 2|x|."""
        token, previous_token = self.token, self.peek(-1)
        if token.kind == "|":
            is_opening = not self._is_between_bars and self.peek().kind not in ("+", "-")
            return is_opening and previous_token.kind in ("number", ")", "|")
        if token.kind not in _FACTOR_STARTS or token.text in ("if", "for") or previous_token.kind == "%":
            return False
        if previous_token.kind == "name":
            is_separate = previous_token.end < token.start or token.kind != "name"
            return is_separate and _is_letter(canonicalize_name(previous_token.text))
        # 0x10 and 1j are Python's numbers.
        return previous_token.text not in ("0", "1") or self.peek(-2).kind in ("^", "/")

    def _check_implicit_product(self, start_index: int, *, follows_divisor: bool) -> None:
        """Raise if the factor at the cursor, after the one at `start_index`, has a second reading."""
        token, previous_token = self.token, self.peek(-1)
        left, right = (
            self.get_source(start_index, self.index),
            token.text if token.kind == "name" else f"{token.text}...",
        )
        is_separate = previous_token.end < token.start or token.kind == "("
        is_exponent = self.peek(-3 if self.peek(-2).kind in ("+", "-") else -2).kind == "^"
        readings = None
        if follows_divisor:
            readings = f".../({left}*{right})", f".../{left}*{right}"
        elif is_exponent and not (
            previous_token.kind == "number" and self.peek(-2).kind == "^" and is_separate
        ):
            readings = f"...^({previous_token.text}*{right})", f"{left}*{right}"
        elif token.kind == "name" and re.match("[A-Za-z]{2}", token.text) and not _is_known_word(token.text):
            readings = (
                f"{left}*{right}",
                f"{left}*{re.sub('^[A-Za-z]+', lambda stem: '*'.join(stem[0]), right)}",
            )
        elif previous_token.kind == "number" and re.match(r"e[-−][^\W\d]", self.text[previous_token.end :]):
            exponent = self.peek(2).text
            readings = f"{left}*e^(-{exponent})", f"{left}*e - {exponent}"
        elif len(self.tokens) == 3 and token.text in _UNIT_EXPONENTS:
            readings = f"{left}*{right}", f"{left}e{_UNIT_EXPONENTS[right]}"
        if readings:
            first_reading, second = map(quote_value, readings)
            raise self.make_error(
                f"a product without * has two readings here; write {first_reading} or {second}"
            )

    def _unwrap_operation(self, first: sympy.Expr, operation: type[sympy.Expr]) -> list[sympy.Expr]:
        """Operators associate to the left, so (a*b)/c is the same product as a*b/c."""
        return list(first.args) if first.func is operation and self._last_operation is first else [first]

    def _parse_factor(self) -> sympy.Expr:
        if self.accept("+"):
            return self.parse_nested_level(self._parse_factor)
        if self.accept("-"):
            operand = self.parse_nested_level(self._parse_factor)
            return -operand if operand.is_Rational else _build_negation(operand)
        base = self._parse_primary()
        if self.accept("!"):
            base = sympy.factorial(base, evaluate=False)
        if self.accept("^"):
            return sympy.Pow(base, self.parse_nested_level(self._parse_factor), evaluate=False)
        if self.accept("superscript"):
            base = sympy.Pow(base, self._parse_primary(), evaluate=False)
            if self.token.kind in _POSTFIX_OPERATORS:
                raise self.make_error(f"{quote_value(self.token.text)} after a superscript needs parentheses")
        return base

    def _parse_primary(self) -> sympy.Expr:
        kind = self.token.kind
        if kind == "number":
            return self._parse_number()
        if kind == "name":
            return self._parse_name()
        if self.accept("("):
            return self._parse_enclosed_expression(")")
        if self.accept("|"):
            return sympy.Abs(self._parse_enclosed_expression("|"), evaluate=False)
        if kind in _ROUNDING_BRACKETS:
            closing_bracket, function = _ROUNDING_BRACKETS[self.advance().kind]
            return function(self._parse_enclosed_expression(closing_bracket), evaluate=False)
        if self.accept("√"):
            return sympy.sqrt(self._parse_bare_argument("sqrt", _POSTFIX_OPERATORS), evaluate=False)
        raise self.make_unexpected_token_error()

    def _parse_enclosed_expression(self, closing: str) -> sympy.Expr:
        was_between_bars, self._is_between_bars = self._is_between_bars, closing == "|"
        expression = self.parse_nested_level(self._parse_sum)
        self._is_between_bars = was_between_bars
        self.expect(closing)
        return expression

    def _parse_bare_argument(self, name: str, ambiguous_operators: tuple[str, ...]) -> sympy.Expr:
        """Parse the argument in `√x` or `ln x`, whose extent must be clear without parentheses."""
        start_index, is_bracketed = self.index, self.token.kind == "("
        argument = self.parse_nested_level(self._parse_primary)
        if not is_bracketed and self.token.kind in (*ambiguous_operators, "number", *_FACTOR_STARTS):
            call = f"{name}({self.get_source(start_index, self.index)}"
            separator = "" if self.token.kind in ambiguous_operators else "*"
            rest = f"{separator}{self.token.text}..."
            raise self.make_error(
                f"the argument of {name} has two readings; "
                f"write {quote_value(f'{call}){rest}')} or {quote_value(f'{call}{rest})')}"
            )
        return argument

    def _parse_number(self) -> sympy.Rational:
        digits = self.advance().text
        if digits[0] == "0" and digits != "0" and digits.isdigit():
            raise self.make_error(f"{quote_value(digits)} has a leading zero; {COMMA_HINT}")
        try:
            value = Decimal(digits)
        except InvalidOperation:  # The exponent is beyond the range of Decimal.
            value = Decimal(f"1e{MAX_DIGITS + 1}")
        if abs(value.adjusted()) > MAX_DIGITS:
            raise self.make_error(f"numbers may have at most {MAX_DIGITS:,} digits")
        numerator, denominator = value.as_integer_ratio()
        return sympy.Rational(numerator, denominator * 100 if self.accept("%") else denominator)

    def _parse_name(self) -> sympy.Expr:
        try:
            name = validate_name(self.advance().text)
        except FormulaError as error:
            raise self.make_error(error) from None
        notation = find_notation(name)
        if name == "gamma" and self.token.kind == "(":
            self._check_gamma_call()
        is_factor = notation is None and self.token.kind == "(" and self._is_coefficient(name)
        if not is_factor and self.accept("("):
            if name in _BIG_OPERATORS:
                return self.parse_nested_level(lambda: self._parse_big_operator(_BIG_OPERATORS[name]))
            return self._parse_call(name, notation)
        if notation and notation.is_reserved:
            if self.token.kind not in ("number", "name", "|"):
                raise self.make_error(f"{name} is a function; write {name}(x), or {name}(x)^2 for its square")
            return notation.build(self._parse_bare_argument(name, (*_POSTFIX_OPERATORS, "*", "/")))
        return CONSTANTS[name] if name in CONSTANTS else sympy.Symbol(name)

    def _check_gamma_call(self) -> None:
        """Raise if the `gamma` before the cursor may be a margin or a discount factor, not the function."""
        is_variable = any(
            token.text in ("gamma", "γ") and next_token.kind != "("
            for token, next_token in pairwise(self.tokens)
        )
        is_complement = self.peek().text == "1" and self.peek(2).kind == "-"
        if is_variable or is_complement or self.peek(-1).text != "gamma":
            raise self.make_error(
                "gamma(...) has two readings; write 'gamma*(...)' for a product, "
                "or 'Gamma(...)' for the function"
            )

    def _is_coefficient(self, name: str) -> bool:
        """Return whether `name` multiplies the parentheses at the cursor, as in n(1 - x)."""
        if not _is_letter(name) or name in FUNCTION_LETTERS or self.has_token_in_brackets(",", max_depth=1):
            return False
        if name == "H" and not re.match(r"\([^()]*\)\s*(\^|\*\*)", self.text[self.token.start :]):
            return False  # It may be an entropy.
        is_time_step = self.peek().text == "t" and self.peek(4).kind == ")"
        return (
            self.has_token_in_brackets("+", "-", max_depth=1)
            and self.peek().kind != "-"
            and not is_time_step
            and name not in ("O", "o", "Omega", "Theta", "P")
        )

    def _parse_call(self, name: str, notation: Notation | None) -> sympy.Expr:
        if name == "lg":
            raise self.make_error("lg may have base 2 or base 10; write log2 or log10")
        if notation is None:
            suggestion = format_suggestion(name, NOTATIONS) if len(name) > 2 else ""
            hint = suggestion or f"; for a product write {quote_value(f'{name}*(...)')}"
            if len(name) < 3:
                hint += ", and for one symbol write it as LaTeX, between dollar signs"
            raise self.make_error(f"{quote_value(name)} is not a known function{hint}")
        arity = notation.arity
        arguments = self.parse_nested_level(
            lambda: self.parse_items(self._parse_sum, ")", arity, takes_decimals=True)
        )
        if len(arguments) not in arity:
            expected = f"{arity[0]} to {arity[-1]}" if len(arity) > 1 else arity[0]
            hint = f"; {COMMA_HINT}" if re.search(r"\d,\d", self.text) else ""
            raise self.make_error(f"{name} takes {expected} argument(s), not {len(arguments)}{hint}")
        return notation.build(*arguments)

    def _parse_big_operator(self, operator: type[sympy.Expr]) -> sympy.Expr:
        result = self._parse_sum()
        while self.accept(",") and self.accept("("):
            limits = self.parse_items(self._parse_limit, ")", range(3, 4))
            if limits and limits[0] in CONSTANTS.values():
                raise self.make_error("e and pi are constants; use another name for the index of a sum")
            if len(limits) != 3 or not limits[0].is_Symbol:
                break
            if limits[1] == sympy.oo or limits[2] == -sympy.oo:
                raise self.make_error("a lower limit cannot be oo, nor an upper limit -oo")
            result = build_big_operator(operator, result, limits)
            check_depth(result, self.text)
            if self.accept(")"):
                return result
        raise self.make_error(f"write {operator.__name__}(term, (i, first, last))")

    def _parse_limit(self) -> sympy.Expr:
        offset = int(self.token.kind in ("+", "-"))
        if self.peek(offset).text not in _INFINITY_SPELLINGS or self.peek(offset + 1).kind not in (",", ")"):
            return self._parse_sum()
        is_negative = bool(offset) and self.advance().kind == "-"
        self.advance()
        return -sympy.oo if is_negative else sympy.oo


def to_plain_text(text: str) -> str:
    r"""Return `text` in the plain syntax: LaTeX is translated, and other text is unchanged.

    The result depends on no macro or option, so it is the form to store.

    Examples
    --------
    >>> to_plain_text(r"2ne^{-\epsilon} \le \delta")
    '2*n*exp(-eps) <= delta'
    """
    return translate_with_conventions(text) if is_latex(text) else text


def parse_expression(text: str, *, latex: bool = True) -> sympy.Expr:
    """Parse an expression in plain text or, if `latex` is set, in LaTeX, and leave it unevaluated.

    Raises
    ------
    FormulaError
        If `text` is not a formula, has two readings, or exceeds a limit.

    Examples
    --------
    >>> parse_expression("mᵈ/(n + 1)!")
    m**d/factorial(n + 1)
    """
    return _parse_plain_expression(to_plain_text(text) if latex else text)


@lru_cache(maxsize=4096)
def _parse_plain_expression(text: str) -> sympy.Expr:
    parser = FormulaParser(text)
    expression = parser.parse_formula()
    parser.expect("end")
    return expression


def parse_relations(text: str, *, latex: bool = True) -> tuple[sympy.Rel, ...]:
    """Parse relations that are chained, or joined by commas or by `and`, and leave them unevaluated.

    Raises
    ------
    FormulaError
        As `parse_expression` does. `0 < x, y < 1` has two readings, and `x1 <= x_1` is typeset ambiguously.

    Examples
    --------
    >>> parse_relations("0 < x <= 1, y != 2")
    (0 < x, x <= 1, Ne(y, 2))
    """
    return _get_conjuncts(parse_relation_clauses(to_plain_text(text) if latex else text), text)


@lru_cache(maxsize=4096)
def parse_relation_clauses(text: str) -> tuple[Clause, ...]:
    """Parse relations in plain text to conjunctive normal form, without the checks on conditions."""
    parser = FormulaParser(text)
    clauses = parser.parse_clauses()
    parser.expect("end")
    if "_" in text:
        relations = {relation for clause in clauses for relation in clause}
        check_distinct_names(symbol.name for relation in relations for symbol in relation.atoms(sympy.Symbol))
    return tuple(clauses)


def _get_conjuncts(clauses: tuple[Clause, ...], text: str) -> tuple[sympy.Rel, ...]:
    if any(len(clause) > 1 for clause in clauses):
        raise FormulaError(
            f"cannot read {quote_value(text)}: relations can be joined with 'and' here, but not with 'or'"
        )
    return tuple(relation for (relation,) in clauses)


def is_relation_text(text: str) -> bool:
    """Return whether `text` has a relation operator, and so is input for `parse_relations`."""
    tokens = iter_tokens(to_plain_text(text))
    return any(token.kind in _RELATIONS or token.text in ("=<", "=>", "<>") for token in tokens)


def parse_conditions(text: str, *, latex: bool = True) -> tuple[sympy.Rel, ...]:
    """Parse the text of a `where=` argument.

    Raises
    ------
    FormulaError
        As `parse_relations` does, and for a condition on the constant `e` or `pi`, which was meant
        as a variable.

    Examples
    --------
    >>> parse_conditions("eps <= 0.5, x > e")
    (eps <= 1/2, x > E)
    """
    return _get_conjuncts(parse_clauses(text, latex=latex), text)


def parse_clauses(text: str, *, latex: bool = True) -> tuple[Clause, ...]:
    """Parse conditions that may contain `or`, as a conjunction of disjunctions.

    Raises
    ------
    FormulaError
        As `parse_conditions` does, and if `and` is mixed with `or` without parentheses.

    Examples
    --------
    >>> parse_clauses("x < 0 or 1 < x < 2, y > 0")
    ((x < 0, 1 < x), (x < 0, x < 2), (y > 0,))
    """
    text = to_plain_text(text) if latex else text
    clauses = parse_relation_clauses(text)
    if re.search(r"[<>=≤≥≠].*\n\s*[-+−].*[<>=≤≥≠]", text):
        raise FormulaError(
            f"cannot read {quote_value(text)}: a line that starts with a sign may continue the previous "
            "condition or start another; separate conditions with commas, and write each on one line"
        )
    for relation in (relation for clause in clauses for relation in clause):
        for name, constant in CONSTANTS.items():
            if not relation.free_symbols and relation.has(constant):
                raise FormulaError(
                    f"{quote_value(text)} is a condition on a constant: {name} is {float(constant):.5f}...; "
                    "use another name for the variable"
                )
    return clauses


def to_canonical_form(unevaluated: sympy.Basic) -> sympy.Basic:
    """Return the ordinary, evaluated sympy form of an unevaluated expression.

    Examples
    --------
    >>> to_canonical_form(parse_expression("x*x/x"))
    x
    """
    check_size(unevaluated, "a formula")
    try:
        return _evaluate_node(unevaluated)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise FormulaError(f"a formula has no real value: {quote_value(error)}") from None


def _evaluate_node(node: sympy.Basic) -> sympy.Basic:
    if not node.args:
        return node
    arguments = [_evaluate_node(argument) for argument in node.args]
    # sympy rounds an irrational number in floating point, and can get it wrong.
    if isinstance(node, sympy.floor | sympy.ceiling) and not arguments[0].is_Rational:
        return node.func(*arguments, evaluate=False)
    if isinstance(node, sympy.Product | sympy.Integral) and len(arguments) == 2:
        return build_big_operator(node.func, arguments[0], arguments[1].args)
    result = node.func(*arguments)
    # sympy takes symbols for complex numbers, and would write abs(exp(x)) as exp(re(x)).
    if isinstance(node, sympy.Abs) and result.has(sympy.re, sympy.im, sympy.arg, sympy.conjugate):
        return node.func(*arguments, evaluate=False)
    return result

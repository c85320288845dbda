"""The tokens of a formula, and a cursor over them."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pacbounds.errors import FormulaError, quote_value
from pacbounds.formula.names import NAME_PATTERN, SUPERSCRIPTS, describe_character

MAX_CHARACTERS = 10_000
COMMA_HINT = "write numbers with a decimal point and no commas, as in 0.05 or 10_000"

_CANONICAL_OPERATORS = "+ - * / ^ ! % √ ( ) [ ] ⌊ ⌋ ⌈ ⌉ | , < <= > >= == != = and or"
_OPERATORS = (
    {operator: operator for operator in _CANONICAL_OPERATORS.split()}
    | dict.fromkeys("−–", "-")
    | dict.fromkeys("×·⋅∗∙", "*")
    | dict.fromkeys("÷∕", "/")
    | dict.fromkeys("≤⩽≦", "<=")
    | dict.fromkeys("≥⩾≧", ">=")
    | {"**": "^", "≠": "!="}
)
_DIGITS_PATTERN = "[0-9]+(?:_[0-9]+)*"
_TOKEN_PATTERN = re.compile(
    rf"(?P<number>(?:{_DIGITS_PATTERN}(?:\.(?:{_DIGITS_PATTERN})?)?|\.{_DIGITS_PATTERN})(?:[eE][-+]?{_DIGITS_PATTERN})?)"
    rf"|(?P<name>{NAME_PATTERN})|(?P<superscript>[{SUPERSCRIPTS}]+)"
    r"""|(?P<string>'[^']*'|"[^"]*")|(?P<invalid>=[<>]|<[<>]|>>|!==|!!|//)|\*\*|[<>=!]=|\S"""
)
_HINTS = {
    "|": "the bars do not pair up; write an absolute value as abs(x)",
    "=<": "write <=",
    "=>": "write >=",
    "<>": "write !=",
    "!==": "write 'a != b' or 'a! = b'",
    "!!": "there is no double factorial; write (n!)! for the factorial of a factorial",
    "//": "write floor(a/b)",
    "or": "relations can be joined with 'and' here, but not with 'or'",
    "'": "put LaTeX between dollar signs",
    "&": "join relations with 'and'",
    "%": "a percent sign follows a number, as in 5%",
    "!": "a factorial follows a number, a name or parentheses, as in (n + 1)!",
    "∞": "it may only be a limit of a sum, a product or an integral",
    ",": COMMA_HINT,
    **dict.fromkeys("[]{}", "group with parentheses"),
    **dict.fromkeys("_.:;", "a formula has numbers, names, operators and known functions, not Python code"),
}


class Token(NamedTuple):
    """A token and its offsets in the text.

    `kind` is "number", "name", "string", "superscript", "invalid", "end", or an operator's ASCII spelling.
    """

    kind: str
    text: str
    start: int
    end: int


def iter_tokens(text: str) -> Iterator[Token]:
    """Yield the tokens of `text`. A superscript yields a marker, and then its content in parentheses."""
    for match in _TOKEN_PATTERN.finditer(text):
        token = Token(_OPERATORS.get(match[0]) or match.lastgroup or "invalid", match[0], *match.span())
        yield token
        if token.kind == "superscript":
            # Adjacent letters in an exponent are separate symbols.
            content = re.sub(r"\D", r" \g<0> ", unicodedata.normalize("NFKC", token.text))
            yield from (
                part._replace(start=token.start, end=token.end) for part in iter_tokens(f"({content})")
            )


class TokenStream:
    """A cursor over the tokens of one text, with the syntax errors that need no grammar."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise FormulaError(
                f"a formula may have {MAX_CHARACTERS:,} characters, and this has {len(text):,}"
            )
        self.text = unicodedata.normalize("NFC", text)
        self.tokens = [*iter_tokens(self.text), Token("end", "", len(self.text), len(self.text))]
        self.index = 0
        self.token = self.tokens[0]
        if self.token.kind == "end":
            raise FormulaError("the formula is empty")

    def peek(self, offset: int = 1) -> Token:
        """Return the token `offset` positions after the current one."""
        return self.tokens[min(self.index + offset, len(self.tokens) - 1)]

    def advance(self) -> Token:
        """Consume and return the current token, which must not be the end."""
        token = self.token
        self.index += 1
        self.token = self.tokens[self.index]
        return token

    def accept(self, kind: str) -> bool:
        """Consume the current token if it is of this `kind`, and return whether it was."""
        return self.token.kind == kind and bool(self.advance())

    def expect(self, kind: str) -> None:
        """Consume a token of this `kind`, which follows a complete operand, or raise `FormulaError`."""
        if self.token.kind == kind:
            if kind != "end":
                self.advance()
        elif self.token.kind in ("number", "name", "(", "√", "⌊", "⌈"):
            raise self.make_error(_describe_missing_operator(self.peek(-1), self.token))
        elif kind != "end" and self.token.kind in ("end", ")", "]", "⌋", "⌉") and kind != "|":
            actual = quote_value(self.token.text) if self.token.text else "the end"
            raise self.make_error(f"the brackets do not match: expected '{kind}' before {actual}")
        else:
            raise self.make_unexpected_token_error()

    def parse_items[Item](
        self,
        parse_item: Callable[[], Item],
        closing: str,
        arity: range | None = None,
        *,
        takes_decimals: bool = False,
    ) -> list[Item]:
        """Parse comma-separated items and their `closing` bracket. Raise if a comma may be inside a number.

        `arity` has the valid numbers of arguments of a call, and is None for a list.
        """
        items, commas = [], []
        while self.token.kind != closing:
            items.append(parse_item())
            if self.token.kind != ",":
                break
            commas.append((self.peek(-1), self.advance(), self.token))
        self.expect(closing)
        has_spaces = any(comma.end < next_token.start for _, comma, next_token in commas)
        # C(5,100) needs both of its arguments, and [2,100,1] has no other kind of comma.
        if has_spaces if arity is None else len(items) - 1 in arity or len(items) not in arity:
            for previous_token, _, next_token in commas:
                self.check_separator(previous_token, next_token, may_be_decimal=takes_decimals and has_spaces)
        return items

    def check_separator(self, before: Token, after: Token, *, may_be_decimal: bool) -> None:
        """Raise if the comma between two tokens may be a thousands separator or a decimal comma."""
        pattern = r"\d+,\d+(\.\d*)?" if may_be_decimal else r"[1-9]\d{0,2},\d{3}(\.\d*)?"
        if re.fullmatch(pattern, number := self.text[before.start : after.end]):
            raise self.make_error(
                f"{quote_value(number)} may be one number or two; {COMMA_HINT}, "
                "and put a space after a comma that separates two"
            )

    def get_source(self, start_index: int, end_index: int) -> str:
        """Return the text of the tokens from `start_index` up to, but not including, `end_index`."""
        return self.text[self.tokens[start_index].start : self.tokens[end_index - 1].end]

    def make_error(self, cause: object) -> FormulaError:
        """Return an error that quotes the text and gives `cause`."""
        return FormulaError(f"cannot read {quote_value(self.text)}: {cause}")

    def make_unexpected_token_error(self) -> FormulaError:
        """Return the error for a current token that the grammar does not allow."""
        kind, text, *_ = self.token
        if kind in ("end", ")") and sum(token.kind == "|" for token in self.tokens) % 2:
            return self.make_error(_HINTS["|"])
        if kind == "end":
            return self.make_error(f"an operand is missing after {quote_value(self.peek(-1).text)}")
        if kind in ("<", "<=", ">", ">=", "=", "==", "!="):
            return self.make_error(f"a value is expected, not a relation with {quote_value(text)}")
        description = describe_character(text) if len(text) == 1 else quote_value(text)
        hint = f"; {_HINTS[text]}" if text in _HINTS else ""
        return self.make_error(f"unexpected {description} at character {self.token.start + 1}{hint}")


def _describe_missing_operator(left: Token, right: Token) -> str:
    if left.kind == right.kind == "number":
        return "two numbers are adjacent; write one number as in 0.05 or 10_000, and a product with *"
    if left.kind == "%":
        return f"there is no remainder operator; {_HINTS['%']}, and a product needs *"
    if left.text in ("import", "def", "class", "return") or right.text in ("if", "for"):
        return "only a formula is accepted, not Python code"
    return f"an operator is missing; for a product write {quote_value(f'{left.text}*{right.text}')}"

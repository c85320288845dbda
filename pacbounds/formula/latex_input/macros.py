r"""TeX's tokens, the definitions in a preamble, and the expansion of macros."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.commands import quote_latex

MAX_PREAMBLE_CHARACTERS = 500_000
MAX_EXPANDED_TOKENS = 20_000

_TOKEN_PATTERN = re.compile(r"((?:\s|%[^\n]*)*+)(\\[A-Za-z]+|\\.|#[1-9]|[<>=:]=|=:|.|\Z)", re.DOTALL)
_DEFINING_COMMANDS = commands.list_commands(
    "newcommand renewcommand providecommand DeclareRobustCommand def gdef edef let DeclareMathOperator "
    "DeclarePairedDelimiter DeclarePairedDelimiterX NewDocumentCommand RenewDocumentCommand "
    "DeclareDocumentCommand"
)
_UNICODE_LETTERS = {"ε": r"\varepsilon", "ϵ": r"\epsilon", "λ": r"\lambda", "Λ": r"\Lambda", "ℓ": r"\ell"}


class Token(NamedTuple):
    """A command or a character, and whether whitespace precedes it."""

    text: str
    is_spaced: bool = False


class Macro(NamedTuple):
    """A definition. `body` is None if it needs TeX to run, and `default` is that of an optional argument."""

    body: tuple[Token, ...] | None
    arity: int = 0
    default: tuple[Token, ...] | None = None
    is_delimiter: bool = False
    is_alias: bool = False
    r"""Whether `body` has the meaning that it had at a `\let`, and so is not expanded again."""


type Macros = frozendict[str, Macro]


def tokenize(source: str) -> list[Token]:
    """Return the tokens of `source`, without its comments."""
    return [
        Token(_normalize_token(text), bool(space)) for space, text in _TOKEN_PATTERN.findall(source) if text
    ]


def _normalize_token(text: str) -> str:
    if text[0] == "\\":
        return "\\ " if text[-1].isspace() else text
    if text.isascii() or text in _UNICODE_LETTERS:
        return _UNICODE_LETTERS.get(text, text)
    match = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(text, ""))
    command = match and "\\" + (match[2].lower() if match[1] == "SMALL" else match[2].capitalize())
    return command if command and command in commands.LETTERS else text


class TokenStack(list[Token]):
    """The tokens that remain, with the next one last, so that an expansion is pushed in constant time."""

    def peek(self) -> str:
        """Return the text of the next token, or "" at the end."""
        return self[-1].text if self else ""

    def accept(self, text: str) -> bool:
        """Consume the next token if it is `text`, and return whether it was."""
        return self.peek() == text and bool(self.pop())

    def push(self, tokens: list[Token], *, is_spaced: bool) -> None:
        """Put `tokens` in front of the others."""
        if tokens:
            self.extend([*tokens[:0:-1], tokens[0]._replace(is_spaced=is_spaced)])

    def read_until(self, closing: str) -> list[Token]:
        """Consume tokens through `closing` outside braces, and return those before it."""
        tokens: list[Token] = []
        depth = 0
        while self:
            token = self.pop()
            if token.text == closing and depth == 0:
                return tokens
            depth += (token.text == "{") - (token.text == "}")
            tokens.append(token)
        raise FormulaError(f"a closing {quote_latex(closing)} is missing")

    def read_argument(self, command: str) -> list[Token]:
        """Consume one token or one group, and return it without its braces."""
        if self.peek() in ("", "}"):
            raise FormulaError(f"an argument of {quote_latex(command)} is missing")
        return self.read_until("}") if self.accept("{") else [self.pop()]

    def read_optional_argument(self) -> list[Token] | None:
        """Consume and return an argument in square brackets, if there is one."""
        return self.read_until("]") if self.accept("[") else None


@lru_cache(maxsize=1024)
def define_macro(body: str) -> Macro:
    """Return the macro with this replacement text. It has as many arguments as `body` uses."""
    return Macro(tuple(tokenize(body)), max(map(int, re.findall("#([1-9])", body)), default=0))


def parse_macros(definitions: Mapping[str, str] | str) -> Macros:
    r"""Return the macros of a mapping from names to replacement texts, or those that a preamble defines.

    Examples
    --------
    >>> parse_macros(r"\usepackage{amsmath} \newcommand{\sq}[1]{#1^2}")[r"\sq"].arity
    1
    """
    texts = [definitions] if isinstance(definitions, str) else definitions.values()
    if sum(map(len, texts)) > MAX_PREAMBLE_CHARACTERS:
        raise FormulaError(f"macros may have at most {MAX_PREAMBLE_CHARACTERS:,} characters")
    if not isinstance(definitions, str):
        for name in definitions:
            if not re.fullmatch(r"\\?[A-Za-z]+|\\.", name):
                raise FormulaError(rf"{quote_latex(name)} is not the name of a macro, such as \eps")
        return frozendict(
            ("\\" + name.removeprefix("\\"), define_macro(body)) for name, body in definitions.items()
        )
    macros: dict[str, Macro] = {}
    stack = TokenStack(reversed(tokenize(definitions)))
    while stack:
        if (command := stack.pop().text) in _DEFINING_COMMANDS:
            _read_definition(command, stack, macros)
    return frozendict(macros)


def _read_definition(command: str, stack: TokenStack, macros: dict[str, Macro]) -> None:
    stack.accept("*")
    name = "".join(token.text for token in stack.read_argument(command))
    macro = Macro(None)
    if command == r"\let":
        stack.accept("=")
        target = stack.read_argument(command)
        if target:
            alias = Macro(tuple(target), is_alias=target[0].text not in commands.COMMON_MACROS)
            macro = macros.get(target[0].text, alias)
    elif command.endswith("def"):
        parameters = [token.text for token in stack.read_until("{")]
        body = stack.read_until("}")
        if parameters == [f"#{index + 1}" for index in range(len(parameters))]:
            macro = Macro(tuple(body), len(parameters))
    elif command == r"\DeclareMathOperator":
        macro = Macro((Token(r"\operatorname"), Token("{"), *stack.read_argument(command), Token("}")))
    elif command == r"\DeclarePairedDelimiter":
        opening_delimiter, closing_delimiter = stack.read_argument(command), stack.read_argument(command)
        macro = Macro(
            (Token(r"\left"), *opening_delimiter, Token("#1"), Token(r"\right"), *closing_delimiter),
            1,
            None,
            True,
        )
    elif "Document" not in command and "Paired" not in command:
        count = "".join(token.text for token in stack.read_optional_argument() or [Token("0")])
        default = stack.read_optional_argument()
        body = stack.read_argument(command)
        if re.fullmatch("[0-9]", count):
            macro = Macro(tuple(body), int(count), None if default is None else tuple(default))
    # Preambles redefine \left and \right to change their spacing.
    if name not in commands.SIZES and (command != r"\providecommand" or name not in macros):
        macros[name] = macro


@cache
def _get_common_macro(name: str, *, has_braces: bool) -> Macro:
    body = commands.COMMON_MACROS_WITH_BRACES.get(name) if has_braces else None
    macro = define_macro(body or commands.COMMON_MACROS[name])
    return macro._replace(is_delimiter=macro.arity > 0)


def expand_macros(tokens: list[Token], macros: Macros) -> list[Token]:
    """Replace the user's macros, those defined among `tokens`, and the common private ones."""
    stack, definitions = TokenStack(reversed(tokens)), dict(macros)
    expanded_tokens: list[Token] = []
    token_count = 0
    while stack:
        name, is_spaced = token = stack.pop()
        if name in definitions:
            macro = definitions[name]
        elif name in commands.COMMON_MACROS:
            macro = _get_common_macro(name, has_braces=stack.peek() == "{")
            if macro.arity and stack.peek() not in ("{", "*", "["):
                raise FormulaError(f"{name} needs its argument in braces, or a definition in macros")
        else:
            if name in _DEFINING_COMMANDS:
                _read_definition(name, stack, definitions)
            else:
                expanded_tokens.append(token)
            continue
        replacement = _substitute_arguments(name, macro, stack)
        token_count += len(replacement) + 1
        if token_count > MAX_EXPANDED_TOKENS:
            raise _make_expansion_error(name)
        if macro.is_alias:
            expanded_tokens += [alias._replace(is_spaced=is_spaced) for alias in replacement]
        else:
            stack.push(replacement, is_spaced=is_spaced)
    return expanded_tokens


def _make_expansion_error(name: str) -> FormulaError:
    return FormulaError(f"macros may expand to at most {MAX_EXPANDED_TOKENS:,} tokens; is {name} recursive?")


def _substitute_arguments(name: str, macro: Macro, stack: TokenStack) -> list[Token]:
    if macro.body is None:
        raise FormulaError(f"the definition of {name} needs TeX to run; give its replacement text in macros")
    if macro.is_delimiter and not stack.accept("*"):
        size = stack.read_optional_argument()
        if size and size[0].text not in commands.SIZES:
            raise FormulaError(f"the optional argument of {name} needs a definition in macros")
    arguments = []
    if macro.default is not None:
        optional_argument = stack.read_optional_argument()
        arguments.append(list(macro.default) if optional_argument is None else optional_argument)
    arguments += [stack.read_argument(name) for _ in range(macro.arity - len(arguments))]
    arguments_by_parameter = {f"#{index}": argument for index, argument in enumerate(arguments, 1)}
    replacement: list[Token] = []
    for token in macro.body:
        replacement += arguments_by_parameter.get(token.text, [token])
        if len(replacement) > MAX_EXPANDED_TOKENS:
            raise _make_expansion_error(name)
    return replacement

"""A hypothesis class from its text, such as `relu_net([784, 100, 1])`. The text is never executed."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache

import sympy

from pacbounds.classes.core import HypothesisClass
from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.formula.latex_input.commands import is_latex
from pacbounds.formula.parse import FormulaParser, parse_expression
from pacbounds.formula.tokens import COMMA_HINT

type Constructors = Mapping[str, Callable[..., HypothesisClass]]
type _Argument = HypothesisClass | sympy.Expr | str | bool | list[_Argument] | None

_MAX_NESTING = 20
_LITERALS = {"True": True, "False": False, "None": None}


def parse_class(description: str, constructors: Constructors) -> HypothesisClass:
    """Parse a call of one of `constructors`, in Python's syntax, and return the class that it creates.

    An argument is a formula, a class, a list, a quoted string, `True`, `False` or `None`.

    Raises
    ------
    InputError
        If `description` is malformed or ambiguous, or the constructor rejects its arguments.

    Examples
    --------
    >>> from pacbounds.classes.registry import CONSTRUCTORS
    >>> parse_class("vc(2^3)", CONSTRUCTORS).vc.upper
    8
    """
    parser = _ClassParser(description, constructors)
    hypotheses = parser.parse_class(0)
    parser.expect("end")
    return hypotheses


class _ClassParser(FormulaParser):
    def __init__(self, text: str, constructors: Constructors) -> None:
        super().__init__(text)
        self.constructors = constructors

    def parse_class(self, depth: int) -> HypothesisClass:
        if self.token.kind != "name" or self.peek().kind not in ("(", ")", "]", ",", "end"):
            raise self.make_error("a class such as vc(10) or phi_net(200) is expected")
        name = self.advance().text
        if name not in self.constructors:
            hint = format_suggestion(name, self.constructors) or "; `pacbounds classes` lists them"
            raise InputError(f"there is no class named {quote_value(name)}{hint}")
        construct = self.constructors[name]
        arguments: list[_Argument] = []
        options: dict[str, _Argument] = {}

        def parse_item() -> None:
            if self.token.kind == "name" and self.peek().kind == "=":
                keyword, _ = self.advance().text, self.advance()
                if keyword in options:
                    raise self.make_error(f"the option {quote_value(keyword)} is given twice")
                options[keyword] = self._parse_argument(depth + 1)
            elif options:
                raise self.make_error(f"an argument without a keyword follows an option; {COMMA_HINT}")
            else:
                arguments.append(self._parse_argument(depth + 1))

        if self.accept("("):
            self.parse_items(parse_item, ")", _get_arity(construct))
        return construct(*arguments, **options)

    def _parse_argument(self, depth: int) -> _Argument:
        if depth > _MAX_NESTING:
            raise self.make_error(f"classes and lists may be nested at most {_MAX_NESTING} deep")
        kind, text, *_ = self.token
        if kind == "string":
            return self.advance().text[1:-1]
        if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
            raise self.make_error(f"{text} is ambiguous; write {text.replace('.', '')} or {text[:-4]}")
        ends_argument = self.peek(2).kind in (",", ")", "]")
        if kind == "number" and self.peek().text in ("k", "K", "M", "B") and ends_argument:
            raise self.make_error(
                f"{text}{self.peek().text} has two readings; write all digits, or a product with *"
            )
        if text in _LITERALS:
            return _LITERALS[self.advance().text]
        if text in self.constructors and (
            self.peek().kind == "(" or 0 in _get_arity(self.constructors[text])
        ):
            return self.parse_class(depth)
        if kind == "[" or (kind == "(" and self.has_token_in_brackets(",", max_depth=1)):
            closing_bracket = "]" if self.advance().kind == "[" else ")"
            return self.parse_items(lambda: self._parse_argument(depth + 1), closing_bracket)
        return self._parse_formula_argument()

    def _parse_formula_argument(self) -> sympy.Expr:
        """Parse a formula in plain text or in LaTeX, which ends at a comma or bracket of the call."""
        end_index, depth = self.index, 0
        while (token := self.tokens[end_index]).kind != "end" and (
            depth or token.text not in (",", ")", "]")
        ):
            depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
            end_index += 1
        if end_index == self.index or not is_latex(source := self.get_source(self.index, end_index)):
            return self.parse_formula()
        self.index, self.token = end_index, token
        return parse_expression(source)


@cache
def _get_arity(construct: Callable[..., HypothesisClass]) -> range:
    parameters = inspect.signature(construct).parameters.values()
    named_parameters = [
        parameter for parameter in parameters if parameter.kind is not parameter.VAR_POSITIONAL
    ]
    required_count = sum(parameter.default is parameter.empty for parameter in named_parameters)
    return range(
        required_count, len(named_parameters) + 1 if len(named_parameters) == len(parameters) else sys.maxsize
    )

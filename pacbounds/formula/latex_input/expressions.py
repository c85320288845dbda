r"""The grammar of an expression in LaTeX. It is translated to plain text, with every operator explicit.

sum     = [sign] product {sign product}
product = factor {[\cdot | \times | /] factor}
factor  = primary {! | ^ argument}
primary = number | symbol | brackets | \frac | \sqrt | \binom | function | \sum | \prod | \int
"""

import re

from pacbounds.errors import FormulaError
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.calls import (
    is_single_operand,
    is_sum,
)
from pacbounds.formula.latex_input.commands import make_ambiguity_error, quote_latex
from pacbounds.formula.latex_input.cursor import (
    MULTIPLICATIONS,
    SIGNS,
    Precedence,
    State,
    Text,
    build_power,
    get_text,
    unwrap_groups,
)
from pacbounds.formula.latex_input.symbols import SymbolGrammar, is_set
from pacbounds.formula.latex_input.terms import (
    is_digit,
    is_letter,
    read_term,
)
from pacbounds.formula.latex_input.tree import (
    MAX_NESTING_DEPTH,
    Node,
    Nodes,
    Space,
    format_nodes,
    get_node,
    split_nodes,
)
from pacbounds.formula.latex_input.words import merge_words

_ROUNDING_FUNCTIONS = {r"\lfloor": "floor", r"\lceil": "ceil"}


def translate_expression(nodes: Nodes, state: State) -> Text:
    """Translate all of `nodes`."""
    for operator, command in ((r"\over", r"\frac"), (r"\choose", r"\binom")):
        if len(parts := split_nodes(nodes, [operator])) == 2:
            groups = (Node("{", f"{{{format_nodes(p)}}}", children=tuple(p), closing="}") for p in parts)
            nodes = [Node(command, command), *groups]
    return _Translator(merge_words(nodes), state).translate_sum()


class _Translator(SymbolGrammar):
    def _translate(self, nodes: Nodes) -> Text:
        return translate_expression(nodes, self.state)

    def translate_sum(self) -> Text:
        result = self._translate_signed_operand(self._translate_product)
        while self.node.text in SIGNS:
            sign, term = self._advance().text, self._translate_signed_operand(self._translate_product)
            result = Text(f"{result.text} {sign} {term.enclose(Precedence.PRODUCT)}", Precedence.SUM)
        if self.node.text:
            raise self._make_token_error()
        return result

    def _translate_product(self) -> Text:
        start = self.index
        result = self._translate_factor()
        slash_index = None
        while (operator := self.node.text) in (*MULTIPLICATIONS, "/") or self._is_factor_start():
            factor_start = self.index
            if is_explicit := not self._is_factor_start():
                self._advance()
                factor = self._translate_signed_operand(self._translate_factor)
            else:
                self._check_juxtaposition()
                factor = self._translate_factor()
            if slash_index is not None and not is_explicit:
                numerator = self._get_source(start, slash_index)
                divisor, rest = (
                    self._get_source(slash_index + 1, factor_start),
                    self._get_source(factor_start),
                )
                raise make_ambiguity_error(
                    self._get_source(start),
                    f"{numerator}/({divisor} {rest})",
                    f"({numerator}/{divisor}) {rest}",
                )
            slash_index = factor_start if operator == "/" else None
            symbol = "/" if operator == "/" else "*"
            left = result.enclose(Precedence.PRODUCT)
            result = Text(f"{left}{symbol}{factor.enclose(Precedence.POWER)}", Precedence.PRODUCT)
        return result

    def _check_juxtaposition(self) -> None:
        """Raise unless the factor at the cursor multiplies the one before it."""
        node, previous_node = self.node, self.nodes[self.index - 1]
        preceding_text = get_node(self.nodes, self.index - 2).text
        is_exponent_t = preceding_text == "^" and get_text(unwrap_groups([previous_node])) == "T"
        base = get_node(self.nodes, self.index - 3)
        if is_exponent_t and base.text == "(" and not is_digit(get_node(base.children, 0)):
            source = quote_latex(self._get_source(self.index - 3))
            raise FormulaError(
                rf"{source} may be a transpose; write \langle u, v \rangle, or \cdot after a power"
            )
        is_argument = node.text == "(" and read_term(node.children, 0) and is_single_operand(node.children)
        if (
            is_argument
            and previous_node.text == "("
            and get_node(self.nodes, self.index + 1).text not in ("^", "!")
        ):
            source = self._get_source(self.index - 1, self.index + 1)
            raise make_ambiguity_error(
                source, rf"{previous_node.source} \cdot {node.source}", f"f{node.source}"
            )
        if node.space == Space.WIDE:
            raise FormulaError(
                f"{quote_latex(format_nodes(self.nodes[self.index :]), 30)} follows a wide space, so it "
                "may be a "
                r"factor or another formula; write \cdot or a comma before it, or remove it"
            )
        if is_digit(node):
            end = self.index
            while is_digit(get_node(self.nodes, end)):
                end += 1
            digits = self._get_source(self.index, end)
            is_label = is_letter(previous_node) and preceding_text not in ("^", "_") and not node.space
            is_number = (
                is_digit(previous_node)
                and preceding_text not in ("^", "_")
                and not self._is_after_short_fraction()
            )
            if (is_label and get_node(self.nodes, end).text != "^") or is_number:
                joined_source = (
                    f"{previous_node.text}_{{{digits}}}" if is_label else previous_node.text + digits
                )
                raise make_ambiguity_error(
                    self._get_source(self.index - 1, end),
                    joined_source,
                    rf"{previous_node.text} \cdot {digits}",
                )
        if (
            node.text == r"\frac"
            and is_digit(previous_node)
            and preceding_text not in ("^", "_")
            and not self._is_after_short_fraction()
        ):
            parts = [
                get_text(part.children or [part]) for part in self.nodes[self.index + 1 : self.index + 3]
            ]
            if len(parts) == 2 and all(map(str.isdecimal, parts)):
                fraction = self._get_source(self.index, self.index + 3)
                raise make_ambiguity_error(
                    previous_node.text + fraction,
                    f"{previous_node.text} + {fraction}",
                    rf"{previous_node.text} \cdot {fraction}",
                )

    def _is_after_short_fraction(self) -> bool:
        return get_node(self.nodes, self.index - 3).text == r"\frac" and self.node.space > Space.NONE

    def _translate_factor(self) -> Text:
        self.state.depth += 1
        if self.state.depth > MAX_NESTING_DEPTH:
            raise FormulaError(f"it is nested more than {MAX_NESTING_DEPTH} deep")
        start = self.index
        result = self._translate_primary()
        while self.node.text in ("!", "^", "_"):
            if self.node.text == "!":
                self._advance()
                if self.node.text == "!":
                    raise FormulaError(
                        "there is no double factorial; write (n!)! for the factorial of a factorial"
                    )
                if result.precedence == Precedence.POWER and not self.nodes[start].closing:
                    raise FormulaError(f"{quote_latex(self._get_source(start))} needs parentheses")
                result = Text(f"factorial({result.text})")
                continue
            scripts = self._read_scripts()
            is_bracket = self.nodes[start].text in ("(", "[")
            if is_bracket and "+" in (
                get_text(scripts.subscript or ()),
                get_text(scripts.superscript or ()),
            ):
                result = Text(f"max({result.text}, 0)")
                if get_text(scripts.subscript or ()) == "+":
                    scripts.subscript = None
                else:
                    scripts.superscript = None
            if scripts.subscript is not None:
                raise FormulaError(
                    f"in {quote_latex(self._get_source(start))}, only a symbol can have a subscript"
                )
            if scripts.superscript is not None:
                result = self._apply_exponent(result, scripts.superscript)
        self.state.depth -= 1
        return result

    def _translate_primary(self) -> Text:
        node = self.node
        if is_digit(node) or (node.text == "." and is_digit(get_node(self.nodes, self.index + 1))):
            return self._translate_number()
        if node.text in (r"\frac", r"\binom"):
            return self._translate_fraction()
        if node.text == r"\sqrt":
            return self._translate_root()
        if node.text in commands.BIG_OPERATORS:
            return self._translate_big_operator()
        if node.text in commands.EXTREMA:
            return self._translate_extremum()
        if node.text in commands.STANDARD_FUNCTIONS:
            return self._translate_function(self._advance().text[1:], self.index - 1)
        if term := read_term(self.nodes, self.index):
            return self._translate_term(term)
        if node.closing:
            return self._translate_brackets()
        raise self._make_token_error()

    def _translate_fraction(self) -> Text:
        command = self._advance().text
        parts = [self._read_argument(command) for _ in range(2)]
        first_argument, second = map(self._translate, parts)
        if command == r"\binom":
            return Text(f"binomial({first_argument.text}, {second.text})")
        if all(re.match(r"d(\\[A-Za-z]+|[A-Za-z])(_.*|\(.*)?$", format_nodes(part)) for part in parts):
            raise FormulaError(
                r"a quotient such as \frac{dy}{dx} may be a derivative; for a product write d \cdot y"
            )
        if self.node.text in ("^", "!"):
            raise FormulaError(
                f"a fraction needs parentheses before {self.node.text}, or it may apply to one part"
            )
        return Text(
            f"{first_argument.enclose(Precedence.PRODUCT)}/{second.enclose(Precedence.POWER)}",
            Precedence.PRODUCT,
        )

    def _translate_number(self) -> Text:
        start, digits = self.index, ""
        while True:
            node, next_nodes = self.node, self.nodes[self.index + 1 : self.index + 5]
            is_group = len(list(filter(is_digit, next_nodes[:3]))) == 3 and not is_digit(
                get_node(next_nodes, 3)
            )
            if is_digit(node) and (not digits or not node.space):
                digits += self._advance().text
            elif (
                get_text(unwrap_groups([node])) == "."
                and "." not in digits
                and is_digit(get_node(next_nodes, 0))
            ):
                digits += "."
                self._advance()
            elif (
                node.text == "{"
                and get_text(node.children) == ","
                and is_group
                and re.fullmatch(r"[1-9]\d*", digits)
            ):
                self._advance()
            elif (
                node.space == Space.THIN
                and is_digit(node)
                and re.match(r"\d{3}(?![\d^])", get_text([node, *next_nodes]))
            ):
                digits += self._advance().text
            else:
                break
        if re.match(r"[eE][-+]?\d", get_text(rest := self.nodes[self.index : self.index + 3])) and not any(
            n.space for n in rest
        ):
            raise make_ambiguity_error(
                self._get_source(start, self.index + 3),
                rf"{digits} \cdot 10^{{...}}",
                rf"{digits} \cdot e ...",
            )
        if self.node.text == r"\%":
            digits += self._advance().text[1:]
        return Text(digits)

    def _translate_root(self) -> Text:
        self._advance()
        degree_nodes = self._advance().children if self.node.text == "[" else ()
        degree = self._translate(degree_nodes) if degree_nodes else None
        if self.node.text == "(":
            radicand = self._translate(self._advance().children)
        else:
            is_digit_alone = is_digit(self.node)
            radicand = self._translate(self._read_argument(r"\sqrt"))
            if is_digit_alone and is_digit(self.node):
                raise FormulaError(r"the argument of \sqrt needs braces")
        if degree is None:
            return Text(f"sqrt({radicand.text})")
        return build_power(radicand, Text(f"1/{degree.enclose(Precedence.POWER)}", Precedence.PRODUCT))

    def _translate_brackets(self) -> Text:
        start, node = self.index, self._advance()
        content = unwrap_groups(node.children)
        if node.text in (r"\|", r"\langle") or (node.text == "|" and is_set(content)):
            return self._translate_enclosed_symbol(node)
        inner_text = self._translate(content)
        if node.text == "|":
            return Text(f"abs({inner_text.text})")
        if node.text in _ROUNDING_FUNCTIONS:
            return Text(f"{_ROUNDING_FUNCTIONS[node.text]}({inner_text.text})")
        has_suffix = self.node.text in ("^", "!", "_")
        source = format_nodes(content)
        if (
            node.text == "["
            and not has_suffix
            and (is_single_operand(content) or (content[0].text == r"\frac" and len(content) == 3))
        ):
            raise make_ambiguity_error(node.source, f"({source})", rf"\lfloor {source} \rfloor")
        if node.text == "{":
            # Braces are invisible, so the page and the source can disagree.
            is_factor = self._is_factor_start() or self.node.text in (*MULTIPLICATIONS, "/")
            is_factor = is_factor or get_node(self.nodes, start - 1).text not in ("", "+")
            is_product = (
                inner_text.precedence == Precedence.PRODUCT
                and content[0].text != r"\frac"
                and not content[0].closing
            )
            if (is_sum(content) and (is_factor or has_suffix)) or (has_suffix and is_product):
                raise make_ambiguity_error(node.source, f"({source})", source)
        if node.text == "(" and inner_text.precedence == Precedence.POWER:
            return Text(f"({inner_text.text})")
        return inner_text if inner_text.precedence > Precedence.SUM else Text(f"({inner_text.text})")

r"""The rules for functions, extrema, sums, products and integrals, whose scope is often implicit."""

import re
from itertools import pairwise

from pacbounds.errors import FormulaError
from pacbounds.formula.function_table import NOTATIONS
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.calls import (
    has_arguments,
    is_single_operand,
    is_sum,
)
from pacbounds.formula.latex_input.commands import make_ambiguity_error, quote_latex
from pacbounds.formula.latex_input.cursor import (
    GROUPING_BRACKETS,
    SIGNS,
    Cursor,
    Precedence,
    Text,
    build_power,
    get_text,
    unwrap_groups,
)
from pacbounds.formula.latex_input.spelling import Spelling
from pacbounds.formula.latex_input.terms import (
    Term,
    format_symbol,
    is_digit,
    join_words,
    list_letters,
    list_words,
    read_scripts,
    read_term,
)
from pacbounds.formula.latex_input.tree import (
    Node,
    Nodes,
    Space,
    format_nodes,
    get_node,
    split_nodes,
)
from pacbounds.formula.latex_input.words import get_function_syntaxes


class OperatorGrammar(Cursor):
    """Translates what starts with the name of a function or of an operator."""

    def _translate_function(self, word: str, start: int) -> Text:
        """Translate a function of one argument, whose name is at `start` and has been consumed."""
        syntax = get_function_syntaxes().get(word)
        name = syntax.name if syntax else word
        if word == "lg":
            raise make_ambiguity_error(r"\lg", r"\log_2", r"\log_{10}")
        if name not in NOTATIONS:
            raise FormulaError(f"\\{word} is not a known function")
        scripts = self._read_scripts()
        base = None
        if scripts.subscript is not None:
            if word != "log":
                raise FormulaError(f"{quote_latex(self._get_source(start))} cannot have a subscript")
            base = self._translate(scripts.subscript).text
        elif word == "log":
            self.state.typed.log_bases.add(base := self.state.log_base)
        self.state.typed.has_ln |= word == "ln"
        argument = self._translate_function_argument(start).text
        if base is not None:
            name = {"e": "ln", "2": "log2"}.get(base, "log")
        call = Text(f"{name}({argument}, {base})" if name == "log" else f"{name}({argument})")
        return call if scripts.superscript is None else self._apply_function_power(call, scripts.superscript)

    def _translate_function_argument(self, start: int) -> Text:
        head, argument_start, node = self._get_source(start), self.index, self.node
        if node.text in (*GROUPING_BRACKETS, "{") and not (node.text == "{" and self._is_decorated_group()):
            self._advance()
            content = unwrap_groups(node.children)
            if node.text == "{" and len(content) == 1 and content[0].text in GROUPING_BRACKETS:
                content = content[0].children
            elif node.text == "{" and is_sum(content) and content[0].text != "-":
                raise make_ambiguity_error(
                    head + node.source, f"{head}({format_nodes(content)})", f"{head} {format_nodes(content)}"
                )
            if self.node.text in ("^", "!"):
                end = self.index + (2 if self.node.text == "^" else 1)
                source, suffix = format_nodes(content), self._get_source(self.index, end)
                if self.node.text == "!" or not is_single_operand(content) or node.text == "{":
                    raise make_ambiguity_error(
                        self._get_source(start, end),
                        f"({head}({source})){suffix}",
                        f"{head}(({source}){suffix})",
                    )
            return self._translate(content)
        is_unit = get_text(self.nodes[self.index : self.index + 2]) == "1/" and head.startswith(
            (r"\log", r"\ln")
        )
        if is_unit:  # Nobody writes the logarithm of 1.
            self.index += 2
        argument = self._translate_factor()
        if is_unit:
            argument = Text(f"1/{argument.enclose(Precedence.POWER)}", Precedence.PRODUCT)
        next_node = self.node
        is_function = (
            next_node.text in commands.STANDARD_FUNCTIONS | commands.EXTREMA | commands.BIG_OPERATORS.keys()
        )
        is_divided = next_node.text == "/" and node.text != r"\frac"
        divisor = get_node(self.nodes, self.index + 1).text
        if divisor in commands.STANDARD_FUNCTIONS or [divisor] == [
            n.text for n in self.nodes[argument_start : self.index]
        ]:
            is_divided = False
        if is_divided or (self._is_factor_start() and not is_function and next_node.space < Space.THIN):
            source, rest_start = self._get_source(argument_start), self.index
            self.index += is_divided
            self._translate_factor()
            rest = self._get_source(rest_start)
            raise make_ambiguity_error(
                self._get_source(start), f"{head}({source} {rest})", f"{head}({source}) {rest}"
            )
        return argument

    def _is_decorated_group(self) -> bool:
        r"""Return whether the group at the cursor only starts a symbol, as in `\log {\cal N}(\epsilon)`."""
        term = read_term(self.nodes, self.index)
        if term is None:
            return False
        next_node = get_node(self.nodes, term.end)
        return (term.end > self.index + 1 and term.superscript is None) or (
            next_node.text == "(" and has_arguments(next_node)
        )

    def _apply_function_power(self, call: Text, exponent: Nodes) -> Text:
        if get_text(exponent) == "-1" or get_node(exponent, 0).text in ("(", *commands.MARKS):
            raise FormulaError(
                f"a function with the superscript {quote_latex(format_nodes(exponent))} may be an "
                "inverse or an "
                "iterate; for a power, put the whole call in parentheses"
            )
        return build_power(call, self._translate(exponent))

    def _translate_extremum(self) -> Text:
        start, name = self.index, self._advance().text[1:]
        scripts = self._read_scripts()
        if scripts.subscript is None:
            brackets = unwrap_groups([self._advance()])
            is_list = len(brackets) == 1 and brackets[0].text in GROUPING_BRACKETS
            parts = split_nodes(brackets[0].children if is_list else brackets, [","])
            if len(parts) < 2 or scripts.superscript is not None:
                raise FormulaError(
                    rf"\{name} needs a list of values, as in \{name}\{{a, b\}}, or a subscript"
                )
            for left, right in pairwise(parts):
                if (
                    left
                    and right
                    and is_digit(left[-1])
                    and re.match(r"\d{3}", get_text(right))
                    and not right[0].space
                    and len(parts) > 2
                ):
                    raise FormulaError(
                        "a comma may be inside a number; write numbers with no commas, and a space "
                        "after a comma "
                        "between two"
                    )
            arguments = ", ".join(self._translate(part).text for part in parts)
            return Text(f"{'min' if name in ('min', 'inf') else 'max'}({arguments})")
        # An extremum over a set is one symbol, through the last factor that uses its variable.
        variables = _list_bound_variables(scripts.subscript)
        operand_start = end = self.index
        while end < len(self.nodes) and (end == operand_start or self.nodes[end].text not in SIGNS):
            factor_start, end = end, find_factor_end(self.nodes, end)
            factor = self.nodes[factor_start:end]
            if factor_start == operand_start or variables & list_letters(factor):
                self.index = end
        if self.index == operand_start or (
            self.index == operand_start + 1
            and not self.nodes[operand_start].closing
            and not read_term(self.nodes, operand_start)
        ):
            raise FormulaError(f"{quote_latex(self._get_source(start))} needs its operand in brackets")
        nodes = self.nodes[start : self.index]
        self._check_scope(variables, start)
        return self._add_symbol(
            join_words(list_words(nodes)), Spelling(format_symbol(format_nodes(nodes))), list_letters(nodes)
        )

    def _check_scope(self, variables: set[str], start: int) -> None:
        """Raise if a later term uses a variable that the operator at `start` binds."""
        rest = self.nodes[self.index :]
        binders = commands.EXTREMA | commands.BIG_OPERATORS.keys()
        end = next((index for index, node in enumerate(rest) if node.text in binders), len(rest))
        if variables & list_letters(rest[:end]):
            source = self._get_source(start)
            raise FormulaError(
                f"{quote_latex(source)} binds {min(variables)}, which a later term uses, so it has two "
                "readings; put parentheses around its operand, or around it and its operand"
            )

    def _translate_big_operator(self) -> Text:
        start, command = self.index, self._advance().text
        scripts = self._read_scripts()
        lower, upper = scripts.subscript, scripts.superscript
        if command == r"\int":
            body_end, variable_nodes, end = self._find_differential()
        else:
            variable_nodes, lower, upper = _read_range(lower or (), upper)
        variable = read_term(variable_nodes, 0)
        if not (lower and upper and variable and variable.end == len(variable_nodes)):
            example = r"\int_a^b f \, dx" if command == r"\int" else f"{command}_{{i=a}}^{{b}}"
            raise FormulaError(
                f"{quote_latex(self._get_source(start))} needs a variable and both limits, as in {example}"
            )
        limits = ", ".join(self._translate_limit(limit) for limit in (lower, upper))
        name = self._translate(variable_nodes).text
        self.state.indices.append(name)
        if command == r"\int":
            body = self._translate(self.nodes[self.index : body_end]) if body_end > self.index else Text("1")
            self.index = end
        else:
            body = self._translate_signed_operand(self._translate_product)
            self._check_scope({name}, start)
        self.state.indices.pop()
        return Text(f"{commands.BIG_OPERATORS[command]}({body.text}, ({name}, {limits}))")

    def _translate_limit(self, nodes: Nodes) -> str:
        text = get_text(nodes)
        return (
            text.replace(r"\infty", "oo").lstrip("+")
            if re.fullmatch(r"[-+]?\\infty", text)
            else self._translate(nodes).text
        )

    def _find_differential(self) -> tuple[int, Nodes, int]:
        """Return the index of the `d` that ends the integral at the cursor, its variable, and the end."""
        candidates: list[tuple[int, Nodes, int]] = []
        inner_count, index = 0, self.index
        while index < len(self.nodes) and not (self.nodes[index].text == r"\int" and candidates):
            node, term = self.nodes[index], read_term(self.nodes, index)
            inner_count += node.text == r"\int"
            is_d = (
                term
                and term.is_plain
                and term.superscript is None
                and term.base in ("d", "dd", "diff", "dif", "rmd", "ud")
            )
            if term and is_d and (variable := read_term(self.nodes, term.end)):
                next_node = get_node(self.nodes, variable.end)
                is_marked = term.font or node.space >= Space.THIN or next_node.text in ("", "d", *SIGNS)
                if is_marked and variable.superscript is None:
                    candidates.append((index, self.nodes[term.end : variable.end], variable.end))
            index = term.end if term else index + 1 + (node.text in ("^", "_"))
        if len(candidates) != inner_count + 1:
            raise FormulaError(r"an integral must end with one differential, as in \int_a^b f \, \mathrm{d}x")
        return candidates[-1]


def _list_bound_variables(subscript: Nodes) -> set[str]:
    r"""Return the letters that a subscript such as `h \in H` or `1 \le i \le n` binds."""
    parts = split_nodes(subscript, [r"\in", ":", r"\sim", r"\subseteq", r"\subset", *commands.RELATIONS])
    is_range = len(parts) == 3 and all(node.text != r"\in" and node.text != ":" for node in subscript)
    return list_letters(parts[1] if is_range else parts[0])


def find_factor_end(nodes: Nodes, index: int) -> int:
    """Return the index after the term or node at `index`, with its scripts and arguments."""
    term = read_term(nodes, index)
    end = term.end if term else index + 1 + commands.WITH_ARGUMENTS.get(nodes[index].text, 0)
    end += bool(term) and get_node(nodes, end).text in GROUPING_BRACKETS
    return min(read_scripts(nodes, Term("", end, [])).end, len(nodes))


def _read_range(subscript: Nodes, superscript: Nodes | None) -> tuple[Nodes, Nodes | None, Nodes | None]:
    r"""Return the index and the limits of `_{i=a}^b`, `_{a \le i \le b}`, `_{i \ge a}` or `_{i \in [n]}`."""
    operators = [node.text for node in subscript if node.text in (*commands.RELATIONS, r"\in")]
    parts = split_nodes(subscript, operators)
    if operators == ["="]:
        return parts[0], parts[1], superscript
    if superscript is None:
        if operators == ["<=", "<="]:
            return parts[1], parts[0], parts[2]
        if operators == [">="]:
            return parts[0], parts[1], [Node(r"\infty", r"\infty")]
        if operators == [r"\in"] and get_text(parts[1]) == "[":
            return parts[0], [Node("1", "1")], parts[1][0].children
    return (), None, None

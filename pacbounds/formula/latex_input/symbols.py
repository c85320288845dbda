r"""The rules for a symbol with its scripts and arguments, and for the calls that look like one."""

import re

from pacbounds.errors import FormulaError
from pacbounds.formula.function_table import NOTATIONS
from pacbounds.formula.latex_input import commands
from pacbounds.formula.latex_input.calls import (
    Reading,
    Usage,
    classify_brackets,
    get_head_name,
    has_arguments,
    is_expectation,
    is_operator,
    is_sum,
)
from pacbounds.formula.latex_input.commands import make_ambiguity_error, quote_latex
from pacbounds.formula.latex_input.cursor import (
    GROUPING_BRACKETS,
    SIGNS,
    Text,
    get_text,
    unwrap_groups,
)
from pacbounds.formula.latex_input.operators import OperatorGrammar, find_factor_end
from pacbounds.formula.latex_input.spelling import Spelling
from pacbounds.formula.latex_input.terms import (
    DELIMITER_WORDS,
    Term,
    format_symbol,
    is_digit,
    is_undefined_macro,
    join_words,
    list_letters,
    list_words,
    read_letter_run,
    read_term,
)
from pacbounds.formula.latex_input.tree import (
    Node,
    Nodes,
    Space,
    format_nodes,
    get_node,
    iter_descendants,
    split_nodes,
)
from pacbounds.formula.latex_input.words import get_function_syntaxes, is_function_word

_SET_FONTS = ("cal", "scr", "frak", "bb")
_LABELS = frozenset(
    {"opt", "max", "min", "UC", "UCB", "LCB", "ERM", "new", "old", "emp", "train", "test", "val"}
)
_ZERO_ONE_LABELS = ("0-1", "0/1", "01")
_PREFIX_OPERATORS = frozenset({"tr", "Tr", "trace", "rank", "deg", "ker", "diam", "vol", "Vol", "dim"})


class SymbolGrammar(OperatorGrammar):
    """Translates what starts with a letter or a word."""

    def _translate_term(self, term: Term) -> Text:
        start, self.index = self.index, term.end
        bracket = self.node
        if term.font in ("rm", "macro") and term.is_word | (term.font == "macro"):
            self._check_word(term, start)
            if is_function_word(term.base) and NOTATIONS.get(term.base, NOTATIONS["C"]).is_reserved:
                self.index = start + (1 if term.font == "macro" or self.nodes[start].closing else 2)
                return self._translate_function(term.base, start)
        if bracket.text in GROUPING_BRACKETS and (call := self._translate_table_function(term)):
            return call
        is_order = term.base in ("O", "o", "calO", "Omega", "Theta") and not term.marks
        if is_order and bracket.text in (*GROUPING_BRACKETS, "{"):
            raise FormulaError(
                f"{quote_latex(self._get_source(start, self.index + 1))} hides a constant; "
                r"write the constant, or \cdot before the parenthesis for a product"
            )
        is_label = self._has_label(term)
        has_brackets = bracket.text in GROUPING_BRACKETS or (bracket.text == "{" and is_operator(term))
        if (
            bracket.text == "{"
            and len(inner_nodes := unwrap_groups([bracket])) == 1
            and inner_nodes[0].text in GROUPING_BRACKETS
        ):
            bracket, has_brackets = inner_nodes[0], True
        interpretation = (
            self._classify_brackets(term, bracket, start)
            if has_brackets and bracket.space < Space.WIDE
            else None
        )
        if (
            interpretation is None
            and is_expectation(term)
            and (mean := self._translate_bare_expectation(term))
        ):
            return mean
        if interpretation != Reading.CALL and is_operator(term):
            raise FormulaError(f"{quote_latex(self._get_source(start))} needs its operand in brackets")
        if interpretation == Reading.CALL and term.superscript:
            # In \sigma^2(h) the call is squared, but \chi^2 is the name of a divergence.
            is_power = re.fullmatch(r"[-\d./]+", get_text(term.superscript)) and term.base != "chi"
            is_label = is_label or not is_power or get_text(term.superscript) in ("-1", "0")
        if is_label:
            self.state.usage.labels.setdefault(term.base, set()).update(list_letters(term.superscript or ()))
        elif term.superscript:
            self._check_exponent(term)
        words = term.list_words(with_superscript=is_label)
        source = term.format_source(with_superscript=is_label)
        scripts = [*(term.subscript or ()), *(term.superscript or () if is_label else ())]
        if interpretation == Reading.CALL:
            self._advance()
            words += [DELIMITER_WORDS[bracket.text], *list_words(bracket.children), "end"]
            source, scripts = format_symbol(source, bracket.source), [*scripts, bracket]
            if (
                is_operator(term)
                and self.node.text == "^"
                and not has_arguments(bracket)
                and bracket.text == "("
            ):
                raise FormulaError(
                    f"the exponent after {quote_latex(source)} may be inside or outside; add brackets"
                )
        elif interpretation is None and not is_label:
            self.state.usage.values.add(get_head_name(term))
        name = join_words(words)
        if name in ("e", "pi"):
            symbol = Text(name)
        else:
            self._check_prefix(term, start)
            variant = term.letter if term.base in ("eps", "l") else ""
            font = term.font if term.font in ("rm", "macro") and len(term.base) == 1 else ""
            symbol = self._add_symbol(name, Spelling(source, variant + font), list_letters(scripts))
        return (
            symbol if term.superscript is None or is_label else self._apply_exponent(symbol, term.superscript)
        )

    def _translate_bare_expectation(self, term: Term) -> Text | None:
        r"""Translate `\E X^2` or `\E \exp(tX)`, if the operand is one factor that ends its product."""
        is_function = self.node.text in commands.STANDARD_FUNCTIONS
        if not (is_function or self.node.text in commands.BARS or read_term(self.nodes, self.index)):
            return None
        end = find_factor_end(self.nodes, self.index)
        if is_function and get_node(self.nodes, end).closing:
            end = find_factor_end(self.nodes, end)
        if get_node(self.nodes, end).text not in ("", *SIGNS) or (is_function and end == self.index + 1):
            return None
        operand, self.index = self.nodes[self.index : end], end
        words = [*term.list_words(with_superscript=True), DELIMITER_WORDS["["], *list_words(operand)]
        source = format_symbol(term.format_source(with_superscript=True), f"[{format_nodes(operand)}]")
        letters = list_letters([*(term.subscript or ()), *operand])
        return self._add_symbol(join_words(words), Spelling(source), letters)

    def _check_exponent(self, term: Term) -> None:
        """Raise if the superscript of `term` is an index or a label about as often as an exponent."""
        if term.is_plain and term.base in ("e", "pi"):
            return
        script = unwrap_groups(term.superscript or ())
        text, letters = get_text(script), list_letters(script)
        is_index = re.fullmatch(r"[a-z]([-+]1)?", text) is not None
        is_free = letters.isdisjoint(self.state.indices)
        self.state.needs_evidence |= bool(letters)
        labels = self.state.evidence.labels.get(term.base, set()) if self.state.evidence else set()
        if (
            text == "0"
            or (len(script) == 1 and letters & labels)
            or (len(script) == 1 and is_undefined_macro(script[0]) and term.font != "macro")
            or (is_index and is_free and (term.accents or get_text(term.subscript or ()) in ("t", "h")))
            or (is_index and is_free and term.base in ("w", "x", "y", "theta") and text[0] == "t")
            or (is_index and term.base == "C" and list_letters(term.subscript or ()) & set("mnN"))
            or (read_letter_run(script, 0) == text and re.fullmatch("(?=.*[aiou])[a-z]{3,}", text))
        ):
            base, exponent = term.format_source(with_superscript=False), format_nodes(script)
            raise make_ambiguity_error(
                term.format_source(with_superscript=True),
                f"({base})^{{{exponent}}}",
                rf"\binom{{{format_nodes(term.subscript)}}}{{{exponent}}}"
                if term.base == "C" and term.subscript
                else f"{{{base}}}_{{{exponent}}}",
            )

    def _check_word(self, term: Term, start: int) -> None:
        """Raise for prose, and for a macro that cannot be a symbol."""
        source = self._get_source(start)
        if term.font == "macro":
            command = next(
                n.text for n in iter_descendants(self.nodes[start : term.end]) if is_undefined_macro(n)
            )
            self.state.typed.undefined_macros.add(command)
            # \e is Euler's number for some authors, and epsilon for others.
            looks_like_operator = command == r"\e" or re.search(
                "eq|^[lg]e|log|exp|sqrt|frac|sum|prod|left|right|big", command[1:].lower()
            )
            if not is_function_word(term.base) and (
                looks_like_operator or (self.node.text == "{" and term.end == start + 1)
            ):
                raise FormulaError(f"{command} is not defined; give its definition in macros")
            return
        if self.nodes[start].text in commands.NAMED_OPERATORS:
            return
        text = format_nodes(self.nodes[start].children or get_node(self.nodes, start + 1).children)
        words = re.findall(r"[a-z.]+(?:\\_[a-z]+)*", re.sub(r"\\[A-Za-z]+|_\{.*|(?<!\\)_.", "", text).lower())
        has_brackets = self.node.text in GROUPING_BRACKETS
        if not has_brackets and (len(words) > 1 or commands.PROSE_WORDS.intersection(words)):
            raise FormulaError(f"{quote_latex(source)} is text; remove it, and give conditions separately")
        if term.base.lower().startswith(("poly", "arg")) or term.base in (
            "sign",
            "sgn",
            "logit",
            "sigmoid",
            "relu",
            "ReLU",
        ):
            raise FormulaError(f"{quote_latex(source)} is not a known function")

    def _check_prefix(self, term: Term, start: int) -> None:
        if term.base == "d" and term.font == "rm" and term.is_plain and self._is_factor_start():
            raise FormulaError("an upright d is a differential, and derivatives are not supported")
        operand = read_term(self.nodes, self.index)
        if (
            self.index == term.end
            and self._is_factor_start()
            and _can_apply_to_factor(term, self.node, operand)
        ):
            head = self._get_source(start)
            rest = self._get_source(self.index, find_factor_end(self.nodes, self.index))
            raise make_ambiguity_error(f"{head} {rest}", f"{head}[{rest} ...]", rf"{head} \cdot {rest}")
        vector = read_term(self.nodes, self.index + (self.node.text == r"\cdot"))
        if self.index == term.end and term.font == "bf" and vector and vector.font == "bf":
            source = quote_latex(self._get_source(start, vector.end))
            raise FormulaError(rf"{source} may be an inner product; write \langle u, v \rangle, or \times")
        is_bare = term.is_plain and term.superscript is None and self.node.space < Space.THIN
        if term.letter == r"\Delta" and is_bare and self.node.text in tuple("fqtuwxyELR"):
            letter = self.node.text
            raise make_ambiguity_error(
                self._get_source(start, self.index + 1), rf"\Delta_{letter}", rf"\Delta \cdot {letter}"
            )

    def _has_label(self, term: Term) -> bool:
        """Return whether the superscript of `term` is part of its name, and not an exponent."""
        script = unwrap_groups(term.superscript or ())
        if not script or (
            term.is_plain and term.base in ("e", "pi") and script[0].text not in commands.FONTS
        ):
            return False
        text, source = get_text(script), term.format_source(with_superscript=True)
        if text in SIGNS:
            return not (is_digit(self.node) or self._is_factor_start()) or self.node.text in GROUPING_BRACKETS
        if text in (r"\top", r"\intercal") or (
            text == "T"
            and self._is_factor_start()
            and not is_digit(self.node)
            and self.node.text not in commands.OPERATOR_COMMANDS
        ):
            raise FormulaError(
                rf"{quote_latex(source)} may be a transpose; write \langle u, v \rangle, or \cdot after a "
                r"power"
            )
        if len(script) == 1 and script[0].text == "(":
            if is_sum(script[0].children) and not re.fullmatch(r"[tij][-+]1", get_text(script[0].children)):
                if re.fullmatch(r"[kl][-+]1", get_text(script[0].children)):
                    raise make_ambiguity_error(
                        source, f"...^{{{format_nodes(script[0].children)}}}", f"..._{{{script[0].source}}}"
                    )
                return False
            return has_arguments(script[0]) or is_sum(script[0].children)
        if re.fullmatch(r"[ijklt]([-+]1)?", text) and text[0] not in self.state.indices:
            if term.font == "bf":  # A vector has no powers.
                return True
            if text[0] in "ij" and term.subscript is not None and self.node.text != "(":
                base = term.format_source(with_superscript=False)
                raise make_ambiguity_error(source, f"({base})^{{{text}}}", f"{base}^{{({text})}}")
        if (
            text in _LABELS
            or text in _ZERO_ONE_LABELS
            or text[1:] in ("max", "min")
            or (text == r"\pi" and term.base[-1].isupper())
        ):
            return True
        if script[0].text in (r"\rm", r"\cal") or any(node.text == "," for node in script):
            return True
        label = read_term(script, 0)
        if label is None or label.end < len(script) or label.superscript is not None:
            return False
        is_dimension = "dim" in label.base.lower() or label.base == "VC"
        is_number = label.base in ("e", "d") or label.font in ("it", "macro") or not label.font
        return not (is_dimension or is_number or (term.is_plain and term.base == "e"))

    def _classify_brackets(self, term: Term, bracket: Node, start: int) -> Reading:
        has_power = get_node(self.nodes, self.index + 1).text in ("^", "!", "_")
        state = self.state
        interpretation = classify_brackets(
            term, bracket, has_power=has_power, usage=state.evidence or Usage()
        )
        if has_arguments(bracket):
            state.usage.calls.setdefault(get_head_name(term), set()).update(list_letters(bracket.children))
        state.needs_evidence |= has_power or not has_arguments(bracket)
        if interpretation != Reading.AMBIGUOUS:
            return interpretation
        if state.evidence is None:
            return Reading.CALL
        head, content = self._get_source(start), format_nodes(bracket.children)
        raise FormulaError(
            f"{quote_latex(head + bracket.source)} has two readings; write "
            f"{quote_latex(rf'{head} \cdot ({content})', 90)} "
            f"for a product, or {quote_latex(f'{{{head}}}_{{{content}}}', 90)} for one symbol"
        )

    def _translate_table_function(self, term: Term) -> Text | None:
        r"""Translate a call such as `\Phi_d(m)` or `\mathrm{kl}(p \| q)`, if `term` starts one."""
        bracket, syntax = self.node, get_function_syntaxes().get(term.base)
        is_word = term.font in ("rm", "macro") and is_function_word(term.base)
        name = syntax.name if syntax else term.base
        if not (syntax or is_word) or term.accents or term.marks or term.font not in ("", "rm", "macro"):
            return None
        parts: list[Nodes] = list(split_nodes(bracket.children, (",", ";", *commands.BARS)))
        if syntax and syntax.has_subscript and term.subscript is not None:
            parts.insert(0, term.subscript)
        elif term.subscript is not None or (syntax and syntax.has_subscript and not is_word):
            return None
        if len(parts) not in NOTATIONS[name].arity or not (is_word or _is_special_function(term, bracket)):
            return None
        if name == "kl" and any(map(_is_distribution, parts)):
            raise FormulaError(
                rf"the arguments of {quote_latex('kl' + bracket.source)} may be distributions; write "
                r"\mathrm{KL} for their divergence, or other letters for the means of two Bernoulli variables"
            )
        if syntax and len(syntax.positions) == len(parts):
            parts = [parts[syntax.positions.index(position)] for position in range(len(parts))]
        self._advance()
        arguments = [self._translate(part).text for part in parts]
        if name == "LambertW" and arguments[1:] == ["0"]:
            arguments.pop()
        call = Text(f"{'Gamma' if name == 'gamma' else name}({', '.join(arguments)})")
        return call if term.superscript is None else self._apply_function_power(call, term.superscript)

    def _translate_enclosed_symbol(self, node: Node) -> Text:
        """A norm, an inner product and the size of a set are symbols."""
        scripts = self._read_scripts()
        words = [
            DELIMITER_WORDS[node.text],
            *list_words(node.children),
            "end",
            *scripts.list_script_words(False),
        ]
        name = join_words(words)
        source = format_symbol(node.source, scripts.format_source(with_superscript=False))
        letters = list_letters([node, *(scripts.subscript or ())])
        # The catalogue calls the size of a finite class H.
        symbol = self._add_symbol("H" if name == "abs_calH" else name, Spelling(source, "size"), letters)
        return symbol if scripts.superscript is None else self._apply_exponent(symbol, scripts.superscript)


def is_set(nodes: Nodes) -> bool:
    """Return whether bars around `nodes` denote the size of a set."""
    term = read_term(nodes, 0)
    if term is None:
        return len(nodes) == 1 and nodes[0].text == r"\{"
    if any(node.text in (r"\cup", r"\cap", r"\setminus") for node in nodes):
        return True
    # A script letter with arguments, such as a risk, is a number.
    return (
        term.font in _SET_FONTS
        and term.end == len(nodes)
        and not (term.superscript and is_digit(term.superscript[-1]))
    )


def _can_apply_to_factor(term: Term, node: Node, operand: Term | None) -> bool:
    r"""Return whether `term` may be an operator on the factor at `node`, as in `\mathrm{tr} A` or `E X^2`."""
    if term.superscript is not None or node.text in GROUPING_BRACKETS:
        return False
    is_capital = operand is not None and operand.letter[-1:].isupper()
    if term.base == "E" and not (term.accents or term.marks):
        is_exponential = node.text == r"\exp" or (operand is not None and operand.base == "e")
        is_random = operand is not None and operand.letter in ("X", "Y", "Z", "L", "R")
        return is_random or is_exponential or node.text in (*commands.BARS, *commands.EXTREMA)
    if term.font not in ("rm", "macro"):
        return False
    is_of_set = term.is_word and operand is not None and operand.font in ("cal", "scr")
    if is_of_set or (term.base in commands.KNOWN_WORDS | commands.KNOWN_CALLS and is_capital):
        return True
    return term.base in _PREFIX_OPERATORS


def _is_distribution(nodes: Nodes) -> bool:
    r"""Return whether `nodes` are a product measure, or a letter that denotes a prior or a posterior."""
    term = read_term(nodes, 0)
    is_measure = term is not None and term.end == len(nodes) and term.base in ("pi", "rho", "P", "Q")
    return is_measure or (term is not None and get_node(nodes, term.end).text in (r"\times", r"\otimes"))


def _is_special_function(term: Term, bracket: Node) -> bool:
    r"""Return whether a letter such as `\tau`, `\Phi` or `W` denotes the table's function here."""
    subscript, letters = get_text(term.subscript or ()), list_letters(bracket.children)
    is_printed_form = bracket.source.startswith(r"\left(") and (
        not subscript or term.sources[-1].startswith("_{")
    )
    if term.base == "W":
        return subscript == "-1" or (term.font == "rm" and subscript == "0")
    if term.font == "rm":
        return True
    if term.base == "tau":
        is_factor = get_text(bracket.children[:2]) in ("1-", "1+")
        is_of_size = "m" in letters or ("n" in letters and "-" not in get_text(bracket.children))
        return not is_factor and (is_of_size or (is_printed_form and not is_sum(bracket.children)))
    if term.base == "Phi":
        return subscript == "d" or (is_printed_form and subscript != "t" and not is_set(term.subscript or ()))
    # A Latin letter in italics is always a symbol, and so is a Greek one of a hypothesis or a set.
    is_of_object = is_set(bracket.children) or get_text(bracket.children) in ("f", "g", "h", "S")
    return len(term.base) > 1 and bracket.text == "(" and bracket.space < Space.THIN and not is_of_object

"""The steps of a certificate: the name and parameters of each rule, and the JSON form of each argument.

The keys of `RULES` and of each rule's `parameters` are a file format. Python names can change; these cannot.
"""

from collections.abc import Callable, Mapping
from typing import Any

from pacbounds.errors import quote_value
from pacbounds.verify.kernel import rules
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.terms import RuleError, Term, add_terms
from pacbounds.verify.kernel.translation import CURRENT_SYNTAX, Statement, Syntax, parse_term

type ArgumentReader = Callable[[object, Syntax], object]


def _check_type[Value](expected_type: type[Value], value: object) -> Value:
    if type(value) is not expected_type:
        raise RuleError(f"an argument is not of type {expected_type.__name__}")
    return value


def _read_text(value: object, _: Syntax | None = None) -> str:
    """Return text that prints on one line, exactly as it is read."""
    text = " ".join(_check_type(str, value).split())
    if not text.isprintable():
        raise RuleError("a string contains a non-printable character")
    return text


def read_texts(value: object) -> tuple[str, ...]:
    return tuple(map(_read_text, _check_type(list, value)))


def _read_bool(value: object, _: Syntax) -> bool:
    return _check_type(bool, value)


def _read_int(value: object, _: Syntax) -> int:
    return _check_type(int, value)


def _make_list_reader(read: ArgumentReader) -> ArgumentReader:
    return lambda value, syntax: [read(item, syntax) for item in _check_type(list, value)]


def read_term(value: object, syntax: Syntax) -> Term:
    """Read a formula, or a list of formulas that stands for a sum too long for the parser."""
    return add_terms(
        parse_term(_check_type(str, text), syntax) for text in (value if type(value) is list else [value])
    )


def _read_endpoint(value: object, syntax: Syntax) -> Term | None:
    return None if value is None else read_term(value, syntax)


def _read_name(value: object, syntax: Syntax) -> str:
    name = _read_text(value)
    if not name.isidentifier() or parse_term(name, syntax).variables != {name}:
        raise RuleError("an argument is not the canonical name of a variable")
    return name


def _read_factors(value: object, syntax: Syntax) -> list[tuple[Term, int]]:
    pairs = _check_type(list, value)
    if any(len(_check_type(list, pair)) != 2 for pair in pairs):
        raise RuleError("a factor is not a pair of a formula and an exponent")
    return [(read_term(text, syntax), _check_type(int, exponent)) for text, exponent in pairs]


def read_values(value: object, syntax: Syntax) -> dict[str, Term]:
    return {name: read_term(text, syntax) for name, text in _check_type(dict, value).items()}


def read_statement(value: object, syntax: Syntax) -> Statement:
    fields = _check_type(dict, value)
    where, integers = read_texts(fields.get("where")), read_texts(fields.get("integers"))
    return Statement(_read_text(fields.get("claim")), where, integers, syntax)


class Rule:
    """An inference rule, and the readers of its arguments in the order in which `function` takes them."""

    def __init__(self, function: Callable[..., list[Goal]], /, **parameters: ArgumentReader) -> None:
        self.function, self.parameters = function, parameters


RULES: Mapping[str, Rule] = frozendict(
    evident=Rule(rules.apply_evident_rule),
    split=Rule(rules.apply_split, term=read_term, strict=_read_bool),
    have=Rule(rules.apply_have_rule, term=read_term, strict=_read_bool),
    sign=Rule(rules.apply_sign, side=_read_int),
    add=Rule(rules.apply_addition, term=read_term, strict=_read_bool),
    factor=Rule(rules.apply_factor, factors=_read_factors),
    logarithm=Rule(rules.apply_logarithm, larger=read_term),
    exponential=Rule(rules.apply_exponential, larger=read_term),
    power=Rule(rules.apply_power, larger=read_term, exponent=_read_int),
    monotone=Rule(
        rules.apply_monotonicity, name=_read_name, start=_read_endpoint, side=_read_int, strict=_read_bool,
        by_limit=_read_bool,
    ),
    concave=Rule(rules.apply_concavity, name=_read_name, low=read_term, high=read_term),
    induction=Rule(rules.apply_induction, name=_read_name, start=read_term, side=_read_int),
    descent=Rule(rules.apply_descent, name=_read_name, start=read_term),
    fix=Rule(rules.apply_fix_rule, name=_read_name, value=read_term),
    substitute=Rule(
        rules.apply_substitution, new=_read_name, definition=read_term, old=_read_name, inverse=read_term
    ),
    generalise=Rule(rules.apply_generalization, new=_read_name, term=read_term),
    forget=Rule(rules.apply_forget_rule, name=_read_name),
    drop=Rule(rules.apply_drop_rule, indices=_make_list_reader(_read_int)),
    contrapose=Rule(rules.apply_contraposition, index=_read_int),
    termwise=Rule(rules.apply_termwise_rule, new=_read_name, body=read_term, first=read_term, last=read_term),
    lemma=Rule(rules.apply_lemma, statement=read_statement, values=read_values, cited=_read_text),
    symmetry=Rule(rules.apply_symmetry, names=_make_list_reader(_read_name)),
    integrate=Rule(
        rules.apply_integration, name=_read_name,
        **dict.fromkeys(["points", "lower", "upper"], _make_list_reader(read_term)),
    ),
)  # fmt: skip


def read_step(step: object, syntax: Syntax = CURRENT_SYNTAX) -> tuple[str, dict[str, Any]]:
    """Return the name of a step's rule, and its parsed arguments."""
    fields = dict(_check_type(dict, step))
    name = _check_type(str, fields.pop("rule", None))
    if name not in RULES:
        raise RuleError(f"the rule {quote_value(name)} is unknown")
    parameters = RULES[name].parameters
    if fields.keys() != parameters.keys():
        raise RuleError(f"the rule {name} takes the arguments {sorted(parameters)}")
    return name, {key: read(fields[key], syntax) for key, read in parameters.items()}


def apply_rule(name: str, goal: Goal, arguments: Mapping[str, object]) -> list[Goal]:
    """Return the goals that together imply `goal` by the rule `name`."""
    rule = RULES[name]
    return rule.function(goal, *(arguments[key] for key in rule.parameters))

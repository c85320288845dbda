"""A user's claim with its conditions, validated once and converted for the engine."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import sympy

from pacbounds.errors import FormulaError, InputError, format_suggestion, quote_value
from pacbounds.formula.conversion import FormulaLike, substitute_values, to_formula
from pacbounds.formula.functions import Bin, Hyp, Phi, tau
from pacbounds.formula.parse import canonicalize_name, parse_relations, to_plain_text
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import Number, format_value, is_symbolic, to_sympy
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.expressions import get_variables, iter_nodes, reject_hidden_dependence
from pacbounds.symbolic.inequality import Inequality
from pacbounds.validation import UNCONSTRAINED, validate_number, validate_string
lazy from pacbounds.verify.claims import build_statement

type RelationLike = str | sympy.Rel
type Conditions = RelationLike | Iterable[RelationLike]
type Names = str | sympy.Symbol | Iterable[str | sympy.Symbol]

_LARGE_EXPONENT = re.compile(r"(?:(?<=\^)|(?<=\*\*)|(?<=\^\()|(?<=\*\*\())(\d{4,})(?![\d.eE_])")


def to_formula_text(value: FormulaLike) -> str:
    """Return a formula as plain text."""
    formula = to_formula(value, "the formula")
    return _to_plain_line(value) if isinstance(value, str) else format_text(formula)


def _to_plain_line(text: str) -> str:
    return " ".join(to_plain_text(text).split())


@dataclass(frozen=True)
class Statement:
    """One relation, the conditions on its variables, and the variables that are integers, all as typed."""

    claim: str
    where: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()
    values: Mapping[str, Number] = frozendict()

    @classmethod
    def parse(
        cls,
        claim: RelationLike,
        where: Conditions = (),
        integers: Names = (),
        values: Mapping[str, FormulaLike] | None = None,
    ) -> Statement:
        """Validate public arguments. A count in `Phi`, `Bin` or `binomial` is an integer."""
        numbers: dict[str, Number] = {}
        try:
            validated_statement = build_statement(claim, where, integers)
        except FormulaError:
            if not isinstance(claim, str) or not _LARGE_EXPONENT.search(claim):
                raise
            # The parser limits the size of a constant power, which is never multiplied out here.
            numbers = {f"exponent_{digits}": int(digits) for digits in _LARGE_EXPONENT.findall(claim)}
            validated_statement = build_statement(_LARGE_EXPONENT.sub(r"exponent_\1", claim), where, integers)
        relations = parse_relations(validated_statement.claim)
        if len(relations) != 1:
            raise InputError(
                f"one relation is expected, and {quote_value(validated_statement.claim)} has {len(relations)}"
            )
        if relations[0].has(tau):
            raise InputError("tau is not defined here; replace it with a formula, such as Phi(d, m)")
        nodes = (node for side in relations[0].args for node in iter_nodes(side))
        counts = [symbol.name for node in nodes for symbol in get_variables(*get_count_arguments(node))]
        statement = cls(
            _to_plain_line(validated_statement.claim),
            tuple(map(_to_plain_line, validated_statement.where)),
            tuple(dict.fromkeys([*validated_statement.integers, *counts])),
        )
        numbers |= statement.validate_values({} if values is None else values)
        return statement.substitute(numbers) if numbers else statement

    def validate_values(self, values: Mapping[str, FormulaLike]) -> dict[str, Number]:
        """Return `values` as exact numbers, by the names of variables."""
        if not isinstance(values, Mapping):
            raise InputError(f"values must be a dict from names to numbers, not {quote_value(values)}")
        names, numbers = [symbol.name for symbol in get_variables(self.relation, *self.conditions)], {}
        for key, value in values.items():
            name = canonicalize_name(validate_string(key, "a key of values"))
            if name not in names:
                raise InputError(
                    f"values names {quote_value(name)}, which is not a variable"
                    f"{format_suggestion(name, names)}"
                )
            numbers[name] = validate_number(value, name, UNCONSTRAINED)
            if is_symbolic(numbers[name]):
                raise InputError(f"the value of {name} must be a number, not {quote_value(value)}")
        return numbers

    @cached_property
    def relation(self) -> sympy.Rel:
        """The claim, unevaluated."""
        return self._insert_values(parse_relations(self.claim)[0])

    @cached_property
    def conditions(self) -> tuple[sympy.Rel, ...]:
        """The conditions, unevaluated."""
        relations = (
            self._insert_values(relation) for text in self.where for relation in parse_relations(text)
        )
        return tuple(relation for relation in relations if relation.free_symbols or not self.values)

    @cached_property
    def assumptions(self) -> Assumptions:
        """The conditions that are inequalities. The engine does not use any other."""
        facts = [Inequality.from_relation(c) for c in self.conditions if c.rel_op not in ("==", "!=")]
        variables = get_variables(self.relation, *self.conditions)
        return Assumptions(facts, map(sympy.Symbol, self.integers), variables)

    def to_inequality(self) -> Inequality:
        """Return the claim, which must be an inequality."""
        if self.relation.rel_op in ("==", "!="):
            raise InputError(f"an inequality with <, <=, > or >= is expected, not {quote_value(self.claim)}")
        return Inequality.from_relation(self.relation)

    def substitute(self, values: Mapping[str, Number], conditions: Iterable[str] = ()) -> Statement:
        """Return the statement, with further `conditions`, at `values`. These must satisfy the conditions."""
        specialized_statement = Statement(
            self.claim, (*self.where, *conditions), self.integers, frozendict({**self.values, **values})
        )
        for condition in (
            relation for text in specialized_statement.where for relation in parse_relations(text)
        ):
            is_decided = all(symbol.name in specialized_statement.values for symbol in condition.free_symbols)
            if is_decided and not CompiledRelation(condition).decide(specialized_statement.values).holds:
                raise InputError(f"the values violate the condition {format_text(condition)}")
        for name in self.integers:
            if not isinstance(values.get(name, 0), int):
                raise InputError(f"{name} must be an integer, not {format_value(values[name])}")
        return specialized_statement

    def _insert_values(self, relation: sympy.Rel) -> sympy.Rel:
        return substitute_values(relation, {name: to_sympy(value) for name, value in self.values.items()})

    def get_variable(self, name: str | sympy.Symbol, parameter_name: str) -> sympy.Symbol:
        """Return the variable of the claim that the argument `parameter_name` names."""
        name = canonicalize_name(validate_string(name, parameter_name).strip())
        names = [symbol.name for symbol in get_variables(self.relation)]
        if name not in names:
            raise InputError(
                f"{quote_value(self.claim)} does not depend on {parameter_name} = {quote_value(name)}"
                + (format_suggestion(name, names) or f"; its variables are {', '.join(names) or 'none'}")
            )
        reject_hidden_dependence(get_variables(self.relation), sympy.Symbol(name))
        return sympy.Symbol(name)


def get_count_arguments(node: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """Return the arguments of `node` that must be integers, if they are integer polynomials."""
    if isinstance(node, Bin | Phi | sympy.binomial | sympy.factorial):
        arguments = node.args[:2]
    else:
        arguments = node.args if isinstance(node, Hyp) else ()
    return tuple(argument for argument in arguments if all(map(_preserves_integers, iter_nodes(argument))))


def _preserves_integers(node: sympy.Expr) -> bool:
    is_power = node.is_Pow and node.exp.is_Integer and node.exp > 0
    return bool(node.is_Add or node.is_Mul or node.is_Symbol or node.is_Integer or is_power)

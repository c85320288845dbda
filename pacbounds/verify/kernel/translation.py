"""Translates a claim to goals. Definedness is read from the unevaluated tree, before any cancellation."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial, reduce
from itertools import chain, product
from math import prod
from typing import NamedTuple, Self

import sympy
from flint import fmpq

from pacbounds.errors import FormulaError
from pacbounds.formula.names import check_distinct_names
from pacbounds.formula.parse import parse_clauses, parse_expression, parse_relations
from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.definedness import build_requirement_goals, get_atom_requirements
from pacbounds.verify.kernel.domain import FULL_DOMAIN, Domain, Goal
from pacbounds.verify.kernel.facts import Fact, Requirement
from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.rewriting import make_sum
from pacbounds.verify.kernel.terms import (
    ONE,
    PI,
    ZERO,
    Term,
    add_terms,
    from_atom,
    make_atom,
    make_variable,
    multiply_terms,
    to_term,
)

_HALF = to_term(fmpq(1, 2))
MAX_CASES = 64
_BINDERS = sympy.Sum, sympy.Product, sympy.Integral
INFINITIES = frozenset([sympy.oo, -sympy.oo])


class Source(str):
    """The name of the atom that stands for an integral or a series. It identifies the tree `node`."""

    node: sympy.Expr

    def __new__(cls, node: sympy.Expr) -> Self:
        source = super().__new__(cls, sympy.srepr(node, order="none"))
        source.node = node
        return source


class Syntax(NamedTuple):
    """The parsers for the formulas of one certificate version."""

    parse_expression: Callable[[str], sympy.Expr]
    parse_claim: Callable[[str], tuple[sympy.Rel, ...]]
    parse_clauses: Callable[[str], tuple[tuple[sympy.Rel, ...], ...]]
    check_names: Callable[[Iterable[str]], None]


CURRENT_SYNTAX = Syntax(
    partial(parse_expression, latex=False), partial(parse_relations, latex=False),
    partial(parse_clauses, latex=False), check_distinct_names,
)  # fmt: skip


def _make_extremum(side: int, a: Term, b: Term) -> Term:
    """Return the maximum of two terms if `side` is 1, else the minimum."""
    return (a + b + algebra.root(a - b, 1) * side) * _HALF


class TermTranslator:
    """Translates unevaluated sympy trees to terms, and collects their requirements, innermost first."""

    def __init__(
        self, values: Mapping[str, Term] | None = None, reserved_names: frozenset[str] = frozenset()
    ) -> None:
        self.requirements: list[Requirement] = []
        self._values = dict(values or {})
        self._reserved_names = reserved_names.union(*(value.variables for value in self._values.values()))
        self._indices: tuple[tuple[str, Term, Term], ...] = ()

    def translate_relation(self, relation: sympy.Rel) -> list[Fact]:
        difference = self.translate(relation.lhs) - self.translate(relation.rhs)
        if relation.rel_op == "==":
            return [Fact(difference, ">="), Fact(-difference, ">=")]
        if relation.rel_op in {"<", "<="}:
            return [Fact(-difference, relation.rel_op.replace("<", ">"))]
        return [Fact(difference, relation.rel_op)]

    def translate(self, node: sympy.Basic) -> Term:
        if node.is_Rational:
            return to_term(fmpq(node.p, node.q))
        if node.is_Symbol:
            return self._values.get(node.name, make_variable(node.name))
        if node in (sympy.E, sympy.pi):
            return PI if node == sympy.pi else algebra.exp(ONE)
        if isinstance(node, _BINDERS):
            return self._translate_binder(node)
        if node.is_Pow and node.exp == -1 and node.base.is_Mul:
            return multiply_terms(
                self._translate_power(self.translate(factor), -ONE) for factor in node.base.args
            )
        return self._translate_function(type(node).__name__, [self.translate(arg) for arg in node.args])

    def _translate_binder(self, node: sympy.Expr) -> Term:
        index, *limits = node.args[1]
        is_product = isinstance(node, sympy.Product)
        if isinstance(node, sympy.Integral) or INFINITIES.intersection(limits):
            args = [from_atom(make_atom("source", name=Source(node)))]
            args += [self.translate(sympy.Symbol(name)) for name in sorted(get_free_names(node))]
            self._add_requirements(Requirement(Fact(FUNCTIONS["converges"].build(*args), ">")))
            total = FUNCTIONS["limit"].build(*args)
        else:
            start, end = map(self.translate, limits)
            total = self._translate_sum(index.name, start, end, lambda _: self.translate_body(node))
        return algebra.exp(total) if is_product else total

    def translate_body(self, node: sympy.Expr) -> Term:
        """Translate the body of a sum or an integral. A product is the exponential of a sum of logarithms."""
        body = self.translate(node.args[0])
        return self._translate_log(body) if isinstance(node, sympy.Product) else body

    def _add_requirements(self, *requirements: Requirement) -> None:
        self.requirements += [requirement._replace(indices=self._indices) for requirement in requirements]

    def _translate_function(self, function: str, args: list[Term]) -> Term:
        u = args[0]
        match function:
            case "Add":
                return add_terms(args)
            case "Mul":
                return multiply_terms(args)
            case "Pow":
                return self._translate_power(*args)
            case "log":
                return self._translate_log(u)
            case "log2":
                return algebra.divide(self._translate_log(u), algebra.log(to_term(2)))
            case "cosh" | "sinh":
                return (algebra.exp(u) + algebra.exp(-u) * (1 if function == "cosh" else -1)) * _HALF
            case "tanh":
                return ONE - algebra.divide(to_term(2), algebra.exp(u * 2) + 1)
            case "tan":
                return FUNCTIONS["sin"].build(u) * self._translate_power(FUNCTIONS["cos"].build(u), -ONE)
            case "acos":
                return PI * _HALF - self._translate_function("asin", args)
            case "erf":
                return ONE - FUNCTIONS["erfc"].build(u)
            case "Abs":
                return algebra.root(u, 1)
            case "Max" | "Min":
                return reduce(partial(_make_extremum, 1 if function == "Max" else -1), args)
            case "ceiling":
                return -algebra.floor(-u)
            case "Phi":
                return self._translate_sum(
                    "", ZERO, u, lambda i: self._translate_function("binomial", [args[1], i])
                )
            case "Bin":
                return self._translate_binomial_cdf(*args)
            case "kl":
                # p ln p is ln(p^p), which is 0 at p = 0.
                sides = [(u, args[1]), (ONE - u, ONE - args[1])]
                self._add_requirements(*(Requirement(Fact(p, ">=")) for p, _ in sides))
                return add_terms(
                    algebra.log(algebra.power(p, p)) - p * self._translate_log(q) for p, q in sides
                )
        if function not in FUNCTIONS:
            raise FormulaError(f"the verifier does not support the function {function}")
        self._add_requirements(*get_atom_requirements(function, *args))
        return FUNCTIONS[function].build(*args)

    def _translate_binomial_cdf(self, k: Term, m: Term, p: Term) -> Term:
        """Translate Bin(k, m, p). The sum stops at m, since a later term would divide by 1 - p."""
        self._add_requirements(
            *get_atom_requirements("sum", ZERO, k), *get_atom_requirements("binomial", m, k)
        )
        index = algebra.make_fresh_name("i", k.variables | m.variables | p.variables)
        i = make_variable(index)
        body = algebra.binomial(m, i) * algebra.power(p, i) * algebra.power(ONE - p, m - i)
        return make_sum(body, index, ZERO, _make_extremum(-1, k, m))

    def _translate_log(self, u: Term) -> Term:
        self._add_requirements(Requirement(Fact(u, ">")))
        return ZERO if algebra.is_zero(u) else algebra.log(u)

    def _translate_power(self, base: Term, exponent: Term) -> Term:
        value = exponent.rational
        if value is None:
            self._add_requirements(*get_atom_requirements("pow", base, exponent))
        elif value.q != 1 or value < 0:
            self._add_requirements(
                Requirement(Fact(base, "!=" if value.q == 1 else ">" if value < 0 else ">="))
            )
            if algebra.is_zero(base):
                return ZERO
        return algebra.power(base, exponent)

    def _translate_sum(self, index_name: str, first: Term, last: Term, body: Callable[[Term], Term]) -> Term:
        self._add_requirements(*get_atom_requirements("sum", first, last))
        saved_state = self._values, self._indices
        index = algebra.make_fresh_name(
            index_name or "i", self._reserved_names | {name for name, *_ in self._indices}
        )
        self._values = {**self._values, index_name: make_variable(index)}
        self._indices += ((index, first, last),)
        term = body(make_variable(index))
        self._values, self._indices = saved_state
        return make_sum(term, index, first, last)


def get_free_names(node: sympy.Basic) -> frozenset[str]:
    if isinstance(node, _BINDERS):
        body, (index, start, stop) = node.args
        return (get_free_names(body) - {index.name}) | get_free_names(start) | get_free_names(stop)
    return (
        frozenset([node.name]) if node.is_Symbol else frozenset[str]().union(*map(get_free_names, node.args))
    )


@lru_cache(maxsize=4096)
def parse_term(text: str, syntax: Syntax = CURRENT_SYNTAX) -> Term:
    """Parse a term that a step proposes. The rule that receives it adds the goals for its definedness."""
    tree = syntax.parse_expression(text)
    return TermTranslator(reserved_names=get_free_names(tree)).translate(tree)


@dataclass(frozen=True)
class TranslatedRelations:
    """Relations as facts, with the requirements under which they are defined."""

    requirements: tuple[Requirement, ...]
    facts: tuple[Fact, ...]

    def build_goals(self, domain: Domain) -> list[Goal]:
        definedness_goals = [
            goal for requirement in self.requirements for goal in build_requirement_goals(requirement, domain)
        ]
        return definedness_goals + [domain.make_goal(*fact) for fact in self.facts]


@dataclass(frozen=True)
class Statement:
    """The claim is defined and true wherever the conditions hold and the `integers` have integer values.

    Conditions with `or` have several `cases`. Only `variables` and `build_goals` concern all of them.
    """

    claim: str
    where: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()
    syntax: Syntax = field(default=CURRENT_SYNTAX, repr=False)
    case_index: int = field(default=0, repr=False)

    @cached_property
    def _conjunctions(self) -> list[tuple[sympy.Rel, ...]]:
        clauses = [clause for text in self.where for clause in self.syntax.parse_clauses(text)]
        if prod(map(len, clauses)) > MAX_CASES:
            raise FormulaError(f"the conditions with 'or' may make at most {MAX_CASES} cases")
        return list(product(*clauses))

    @property
    def cases(self) -> list[Statement]:
        return [replace(self, case_index=index) for index in range(len(self._conjunctions))]

    def parse(self) -> tuple[list[sympy.Rel], list[sympy.Rel]]:
        """Return the relations of the conditions, and those of the claim."""
        conditions = list(self._conjunctions[self.case_index])
        if any(relation.has(sympy.Product) for relation in conditions):
            # Its factors must be positive, which would silently exclude points from the domain.
            raise FormulaError("the verifier does not support a Product in a condition")
        return conditions, list(self.syntax.parse_claim(self.claim))

    @cached_property
    def variables(self) -> frozenset[str]:
        names = frozenset[str]().union(*map(get_free_names, chain(*self._conjunctions, self.parse()[1])))
        self.syntax.check_names(names)
        return names

    def translate(
        self, values: Mapping[str, Term] | None = None, reserved_names: frozenset[str] = frozenset()
    ) -> tuple[TranslatedRelations, TranslatedRelations]:
        """Translate the conditions and the claim, with `values` substituted for the variables."""
        translations = []
        for relations in self.parse():
            translator = TermTranslator(values, reserved_names | self.variables)
            facts = [fact for relation in relations for fact in translator.translate_relation(relation)]
            translations.append(
                TranslatedRelations(tuple(dict.fromkeys(translator.requirements)), tuple(facts))
            )
        return translations[0], translations[1]

    def build_domain(self) -> Domain:
        conditions = self.translate()[0]
        base_domain = FULL_DOMAIN.assume(*conditions.facts, integers=self.integers)
        facts = [
            requirement.fact
            for requirement in conditions.requirements
            if requirement == Requirement(requirement.fact) and requirement.fact.relation != "integer"
        ]
        domain = base_domain.assume(*(fact for fact in facts if not base_domain.implies(fact)))
        # Store each derived sign as its own fact, so that it remains if its source is dropped.
        variables = [] if domain.is_empty else map(make_variable, sorted(domain.variables))
        return domain.assume(*(Fact(x * side, ">") for x in variables if (side := domain.get_sign(x))))

    def build_goals(self) -> list[Goal]:
        return [goal for case in self.cases for goal in case.translate()[1].build_goals(case.build_domain())]

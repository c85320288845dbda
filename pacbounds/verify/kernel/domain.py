"""Domains, which are sets of points described by facts, and goals."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.enclosure import IntervalEvaluator
from pacbounds.verify.kernel.facts import Fact, VariableBound, find_linear_forms, make_inequality
from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.intervals import (
    NEG_INF,
    NONNEGATIVE,
    POS_INF,
    POSITIVE,
    REAL_LINE,
    KernelInterval,
    enclose_reciprocal,
)
from pacbounds.verify.kernel.points import decide_sign
from pacbounds.verify.kernel.rewriting import (
    get_free_atoms,
    map_atoms,
    rebuild_atom,
    replace_atoms,
    substitute,
)
from pacbounds.verify.kernel.terms import (
    ONE,
    ZERO,
    Atom,
    Exponent,
    Term,
    add_terms,
    from_atom,
    multiply_terms,
    to_term,
)

_MAX_SHIFT = 12


class Goal(NamedTuple):
    """The assertion that `fact` holds at every point of `domain` where its term is defined."""

    domain: Domain
    fact: Fact

    @property
    def is_evident(self) -> bool:
        return self.domain.implies(self.fact)


class Domain:
    """The points at which all the facts are defined and true, and the named variables are integers."""

    def __init__(self, facts: tuple[Fact, ...], integers: frozenset[str]) -> None:
        self.facts, self.integers = facts, integers
        self.variables = integers.union(*(fact.term.variables for fact in facts))
        self._enclosures: dict[Term, KernelInterval] = {}
        self._simplified: dict[Term, Term] = {}
        self._bounds: dict[str, list[VariableBound]] = {}

    def make_goal(self, term: Term, relation: str) -> Goal:
        return Goal(self, Fact(self.simplify(term), relation))

    def assume(self, *facts: Fact, integers: Iterable[str] = ()) -> Domain:
        """Return a domain that contains every point of this one at which `facts` hold."""
        return _restrict_domain(self, facts, frozenset(integers))

    def eliminate(self, name: str) -> Domain:
        """Return a superset of this domain that does not constrain the variable `name`."""
        return _project_domain(self, name)

    @cached_property
    def ranges(self) -> dict[str, KernelInterval]:
        """An interval for each variable, from the facts that are linear in it."""
        ranges = dict.fromkeys(self.variables, REAL_LINE)
        for _ in range(4):
            previous_ranges = dict(ranges)
            for fact in sorted(
                (f for f in self.facts if f.is_inequality), key=lambda f: len(f.term.variables)
            ):
                for name, (slope, rest) in find_linear_forms(fact.term):
                    box = IntervalEvaluator(ranges)
                    scale = box(slope)
                    if scale.is_positive or scale.is_negative:
                        values = box(-rest).add(POSITIVE if fact.strict else NONNEGATIVE)
                        bounds = ranges[name].intersect(values.multiply(enclose_reciprocal(scale)))
                        ranges[name] = bounds.to_integer_hull() if name in self.integers else bounds
                        if ranges[name].is_empty:
                            return ranges
            if ranges == previous_ranges or all(len(fact.term.variables) < 2 for fact in self.facts):
                break
        return ranges

    @cached_property
    def _range_evaluator(self) -> IntervalEvaluator:
        return IntervalEvaluator(self.ranges)

    @cached_property
    def _evaluator(self) -> IntervalEvaluator:
        return IntervalEvaluator(
            self.ranges,
            lambda argument: self._evaluator.enclose_tightly(argument).intersect(
                self._enclose_with_facts(argument, self._range_evaluator)
            ),
        )

    @cached_property
    def is_empty(self) -> bool:
        """Whether the facts evidently contradict each other."""
        return any(values.is_empty for values in self.ranges.values()) or any(
            self.enclose(fact.term).intersect(POSITIVE if fact.strict else NONNEGATIVE).is_empty
            if fact.is_inequality
            else not fact.term
            for fact in self.facts
        )

    def enclose(self, term: Term) -> KernelInterval:
        if term not in self._enclosures:
            self._enclosures[term] = self._evaluator.enclose_tightly(term).intersect(
                self._enclose_with_facts(term, self._evaluator)
            )
        return self._enclosures[term]

    def _enclose_with_facts(self, term: Term, box: IntervalEvaluator) -> KernelInterval:
        """Enclose `term` as a multiple of one fact plus a remainder."""
        result = REAL_LINE
        for fact in self.facts:
            if fact.is_inequality and not fact.is_range:
                difference = POSITIVE if fact.strict else NONNEGATIVE
                for ratio in dict.fromkeys(
                    term.parts[m] / c for m, c in fact.term.items if m and m in term.parts
                ):
                    result = result.intersect(
                        box(term - fact.term * ratio).add(difference if ratio > 0 else difference.negate())
                    )
        return result

    def implies(self, fact: Fact) -> bool:
        """Return whether `fact` is evident: interval arithmetic proves it, with no further step."""
        term, relation = fact
        if self.is_empty or fact in self.facts:
            return True
        if relation == "integer":
            return self.is_integer(term)
        if relation == "!=":
            return self.get_sign(term) != 0 or _normalize_fact(fact) in self.facts
        if not term.variables:
            sign = decide_sign(term)
            return sign == 1 or (sign == 0 and not fact.strict)
        values = self.enclose(term)
        return values.is_empty or (values.is_positive if fact.strict else bool(values.low >= 0))

    def get_sign(self, term: Term, relation: str = ">") -> int:
        """Return 1 or -1 if `term` or its negation evidently satisfies `relation` to 0, else 0."""
        return next((side for side in (1, -1) if self.implies(Fact(term * side, relation))), 0)

    def is_integer(self, term: Term) -> bool:
        def is_integer_atom(base: Atom) -> bool:
            if base.kind == "pow":
                return all(map(self.is_integer, base.args)) and self.implies(Fact(base.args[1], ">="))
            if base.kind in {"var", "sum"}:
                return base.kind == "var" and base.name in self.integers
            return FUNCTIONS[base.kind].is_integer

        return all(
            c.q == 1 and all(e > 0 and is_integer_atom(a) for a, e in m) for m, c in term.parts.items()
        )

    def get_bounds(self, name: str) -> list[VariableBound]:
        """Return the explicit bounds on a variable, which may depend on the other variables."""
        if name not in self._bounds:
            bounds = []
            for fact in self.facts:
                affine = dict(find_linear_forms(fact.term)).get(name) if fact.is_inequality else None
                if affine and not self.is_empty and (side := self.get_sign(affine[0])):
                    value = self.simplify(algebra.divide(-affine[1], affine[0]))
                    bounds.append(VariableBound(side, value, fact.strict))
            if name in self.integers and not self.is_empty:
                bounds += to_bounds(self.ranges[name])
            self._bounds[name] = list(dict.fromkeys(bounds))
        return self._bounds[name]

    def simplify(self, term: Term) -> Term:
        """Return a term that is equal to `term` on this domain, simplified by the evident signs."""
        if term not in self._simplified:
            result = term
            if not self.is_empty and any(
                a.kind not in {"var", "pi", "log", "exp", "inv"} for a in term.atoms
            ):
                result = self._align_shifts(self._simplify_atoms(term))
            self._simplified[term] = algebra.cancel_factors(result)
        return self._simplified[term]

    def _simplify_atoms(self, term: Term) -> Term:
        for _ in range(4):
            previous_term, term = term, map_atoms(term, self._simplify_atom)
            if term == previous_term:
                break
        return term

    def _simplify_atom(self, base: Atom, exponent: Exponent) -> Term:
        if base.kind == "sum":
            body, (start, end) = base.args[0], map(self._simplify_atoms, base.args[1:])
            is_constant = base.name not in body.variables and self.implies(Fact(end - start, ">="))
            if is_constant:
                return algebra.raise_to_power(body * (end - start + 1), int(exponent))
            return rebuild_atom(base, [body, start, end], exponent)
        args = [self._simplify_atoms(arg) for arg in base.args]
        value = None
        if base.kind == "abs" and exponent >= 1 and (side := self.get_sign(args[0], ">=")):
            return args[0] * side * (algebra.root(args[0], exponent - 1) if exponent > 1 else ONE)
        if base.kind == "pow" and args[0] != -ONE and (side := self.get_sign(args[0])):
            value = algebra.exp(args[1] * algebra.log(args[0])) * algebra.power(to_term(side), args[1])
        elif base.kind == "pow" and not args[0] and self.implies(Fact(args[1], ">")):
            value = ZERO
        elif base.kind == "floor" and self.is_integer(args[0]):
            value = args[0]
        elif base.kind == "gamma" and self.is_integer(args[0]):
            value = algebra.factorial(args[0] - 1)
        elif base.kind == "binomial":
            n, k = args
            if self.implies(Fact(k, ">=")) and self.implies(Fact(n - k, ">=")):
                value = algebra.divide(algebra.factorial(n), algebra.factorial(k) * algebra.factorial(n - k))
            elif self.implies(Fact(-k, ">")) or self.implies(Fact(k - n, ">")):
                value = ZERO
        if value is None:
            return rebuild_atom(base, args, exponent)
        return algebra.raise_to_power(value, int(exponent))

    def _align_shifts(self, term: Term) -> Term:
        """Express (n+1)!, b^(n+1) and a sum up to n+1 by their values at n, if `term` contains those."""
        shiftable_atoms = sorted(
            (a for a in get_free_atoms(term) if a.kind in {"factorial", "pow", "sum"}),
            key=lambda a: (a.args[-1].offset, a.key),
        )
        values = {}
        for index, high in enumerate(shiftable_atoms):
            for low in shiftable_atoms[:index]:
                shift = (high.args[-1] - low.args[-1]).rational
                is_shift = low.kind == high.kind and (low.name, low.args[:-1]) == (high.name, high.args[:-1])
                if is_shift and shift is not None and shift.q == 1 and shift <= _MAX_SHIFT:
                    values[high] = _shift_atom(low, int(shift.p))
                    break
        return self._simplify_atoms(replace_atoms(term, values)) if values else term


def _shift_atom(low: Atom, shift: int) -> Term:
    indices = [low.args[-1] + i for i in range(1, shift + 1)]
    if low.kind == "sum":
        return from_atom(low) + add_terms(substitute(low.args[0], {low.name: index}) for index in indices)
    return from_atom(low) * (multiply_terms(indices) if low.kind == "factorial" else low.args[0] ** shift)


def to_bounds(values: KernelInterval) -> list[VariableBound]:
    lower = [] if values.low is NEG_INF else [VariableBound(1, to_term(values.low), values.low_open)]
    return lower + (
        [] if values.high is POS_INF else [VariableBound(-1, to_term(values.high), values.high_open)]
    )


def _normalize_fact(fact: Fact) -> Fact:
    if not fact.term or fact.relation == "integer":
        return fact
    content, term = algebra.split_content(fact.term)
    return Fact(-term if content < 0 and fact.is_inequality else term, fact.relation)


@lru_cache(maxsize=1 << 12)
def make_domain(facts: tuple[Fact, ...] = (), integers: frozenset[str] = frozenset()) -> Domain:
    return Domain(facts, integers)


@lru_cache(maxsize=1 << 12)
def _restrict_domain(domain: Domain, added: tuple[Fact, ...], integers: frozenset[str]) -> Domain:
    raw_domain = make_domain(domain.facts + tuple(map(_normalize_fact, added)), domain.integers | integers)
    if raw_domain.is_empty:
        return raw_domain
    facts: dict[tuple[Term, bool], Fact] = {}
    for fact in raw_domain.facts:
        fact = _normalize_fact(Fact(raw_domain.simplify(fact.term), fact.relation))
        if not fact.is_inequality:
            facts[fact.term, False] = fact
            continue
        if not fact.term.variables and FULL_DOMAIN.implies(fact):
            continue
        if _normalize_fact(Fact(fact.term, "!=")) in raw_domain.facts:
            fact = Fact(fact.term, ">")
        summand = fact.term - to_term(fact.term.offset)
        if summand:
            scale = abs(algebra.split_content(summand)[0])
            summand, offset = summand * (1 / scale), fact.term.offset / scale
            if raw_domain.is_integer(summand):
                fact = Fact(summand + to_term(offset.ceil() - 1 if fact.strict else offset.floor()), ">=")
            else:
                fact = Fact(summand + to_term(offset), fact.relation)
        # Of two facts that differ by a constant, the stronger is kept.
        existing_fact = facts.get((summand, True), fact)
        facts[summand, True] = min(fact, existing_fact, key=lambda f: (f.term.offset, not f.strict))
    return make_domain(tuple(facts.values()), raw_domain.integers)


@lru_cache(maxsize=1 << 12)
def _project_domain(domain: Domain, name: str) -> Domain:
    if domain.is_empty:
        return EMPTY_DOMAIN
    result = make_domain(
        tuple(f for f in domain.facts if name not in f.term.variables), domain.integers - {name}
    )
    bounds = domain.get_bounds(name)
    pairs = [(low, high) for low in bounds if low.side > 0 for high in bounds if high.side < 0]
    facts = [make_inequality(high.value - low.value, low.strict or high.strict) for low, high in pairs]
    for implied_fact in sorted(facts, key=lambda fact: len(fact.term.key)):
        if not result.implies(implied_fact):
            result = result.assume(implied_fact)
    return result


FULL_DOMAIN = make_domain((), frozenset())
EMPTY_DOMAIN = make_domain((Fact(ZERO, ">"),), frozenset())

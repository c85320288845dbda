"""The proof obligations under which a catalogue record follows from others, generated from the records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import sympy

from pacbounds.formula.conversion import substitute_subexpressions, substitute_values
from pacbounds.formula.functions import tau
from pacbounds.formula.parse import parse_expression, to_canonical_form
from pacbounds.formula.text import format_text
from pacbounds.theorems import Theorem, theorem
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.theorems.symbols import get_constraint
from pacbounds.validation import compile_constraint
from pacbounds.verify import Lemma
from pacbounds.verify.hints import Hints

GROWTH = tau(sympy.Symbol("m"))
# The record that bounds the growth function of each kind of class.
GROWTH_THEOREM_BY_TRAIT = {
    "vc": "sauer",
    "power_growth": "power_growth",
    "phi_net": "phi_net_capacity",
    "sparse_phi_net": "sparse_growth",
    "threshold_net": "threshold_net_growth",
    "sparse_threshold_net": "threshold_net_growth",
    "equivalence_net": "equivalence_growth",
}


@dataclass(frozen=True)
class Instance:
    """One claim of a record, with formulas substituted for some of its symbols."""

    record: Theorem
    claim: Claim
    values: Mapping[str, sympy.Expr] = field(default_factory=dict)

    def at(self, **values: str) -> Instance:
        if unknown_names := values.keys() - self.claim.symbols - {"m"}:
            raise ValueError(f"{self.record.name} has no symbol {min(unknown_names)}")
        parsed_values = {name: parse_expression(value) for name, value in values.items()}
        return Instance(self.record, self.claim, {**self.values, **parsed_values})

    @property
    def bound(self) -> str:
        return format_formula(substitute_values(self.claim.relation.rhs, self.values))

    @property
    def conditions(self) -> list[str]:
        requirements = self.record.iter_requirements(self.claim)
        return list(
            dict.fromkeys(
                format_formula(substitute_values(item.relation, self.values)) for item in requirements
            )
        )

    def require_integers(self, integers: Iterable[str]) -> None:
        integer_symbols = {sympy.Symbol(name): sympy.Symbol(name, integer=True) for name in integers}
        for name in filter(lambda name: self.record.domain(name).is_integer, self.claim.symbols):
            value = to_canonical_form(self.values.get(name, sympy.Symbol(name)))
            roundings = {call: sympy.Dummy(integer=True) for call in value.atoms(sympy.floor, sympy.ceiling)}
            if not value.xreplace(integer_symbols | roundings).is_integer:
                raise ValueError(f"{self.record.name} requires an integer for {name}, not {value}")

    def require_upper_bound(self, quantity: sympy.Expr) -> None:
        if self.claim.relation.lhs != quantity or self.claim.relation.rel_op not in ("<", "<="):
            raise ValueError(f"{self.claim} is not an upper bound on {format_formula(quantity)}")


@dataclass(frozen=True)
class Derivation:
    """The `conclusions` follow from the `premises` if every obligation holds. Each gets a certificate."""

    conclusions: tuple[Instance, ...]
    premises: tuple[Instance, ...]
    obligations: Mapping[str, Lemma]
    argument: str = ""
    """A step that is not an inequality, and so is not machine-checked."""

    def __post_init__(self) -> None:
        if {instance.claim for instance in self.conclusions} != set(self.theorem.claims):
            raise ValueError(f"the derivation omits a claim of {self.theorem.name}")
        if any(instance.values for instance in self.conclusions):
            raise ValueError(f"the derivation covers only a special case of {self.theorem.name}")

    @property
    def theorem(self) -> Theorem:
        return self.conclusions[0].record


def format_formula(formula: sympy.Basic) -> str:
    return format_text(formula, unevaluated=True)


def get_claim(record: str | Theorem, selector: int | str = 0, /, **values: str) -> Instance:
    """Return a record's claim, selected by its index or its case, with `values` substituted."""
    resolved_record = theorem(record)
    return Instance(
        resolved_record,
        resolved_record.claims[selector] if isinstance(selector, int) else resolved_record.claim(selector),
    ).at(**values)


def make_obligation(
    conclusion: Instance, claim: str, *extra_conditions: str, hints: Hints = (), symbols: Iterable[str] = ()
) -> Lemma:
    """Return `claim` over the entire domain of a record's claim, and of any further catalogue `symbols`."""
    extra_symbols = sorted(set(symbols) - conclusion.claim.symbols)
    domains = [
        format_formula(c.relation)
        for name in extra_symbols
        for c in compile_constraint(name, get_constraint(name))
    ]
    names = sorted({*conclusion.claim.symbols, *extra_symbols})
    lemma = Lemma(
        claim,
        [*conclusion.conditions, *domains, *extra_conditions],
        [n for n in names if conclusion.record.domain(n).is_integer],
        hints=hints,
    )
    if unknown_names := lemma.statement.variables - set(names):
        raise ValueError(f"in the derivation of {conclusion.record.name}, {min(unknown_names)} is unassigned")
    return lemma


def _list_unmet_conditions(instances: Iterable[Instance], assumed: Iterable[str]) -> list[str]:
    return [c for c in dict.fromkeys(c for item in instances for c in item.conditions) if c not in assumed]


def _require_same_class(conclusion: Instance, premise: Instance) -> None:
    if premise.values or not premise.claim.symbols <= {*conclusion.claim.symbols, "m"}:
        raise ValueError(
            f"{premise.record.name} must be instantiated at the class and m of {conclusion.record.name}"
        )


def compare_bounds(conclusion: Instance, premise: Instance, hints: Hints = ()) -> Lemma:
    """Return the obligation that an upper bound is at least a premise's bound on the same quantity."""
    relation = conclusion.claim.relation
    for instance in (conclusion, premise):
        instance.require_upper_bound(relation.lhs)
    _require_same_class(conclusion, premise)
    parts = [
        *_list_unmet_conditions([premise], conclusion.conditions),
        f"{premise.bound} {relation.rel_op} {conclusion.bound}",
    ]
    return make_obligation(conclusion, " and ".join(parts), hints=hints)


def bound_vc_dimension(conclusion: Instance, growth: Instance, hints: Hints = ()) -> Lemma:
    """Return the obligation that the growth function is below 2^m above a bound on the VC dimension."""
    conclusion.require_upper_bound(sympy.Symbol("d"))
    growth.require_upper_bound(GROWTH)
    _require_same_class(conclusion, growth)
    above_bound = f"m {'>' if conclusion.claim.relation.rel_op == '<=' else '>='} {conclusion.bound}"
    # Every class shatters the empty set, which the growth bound for m >= 1 does not cover.
    nonnegativity = f"0 {conclusion.claim.relation.rel_op} {conclusion.bound}"
    parts = [
        *_list_unmet_conditions([growth], [*conclusion.conditions, "m >= 1"]),
        nonnegativity,
        f"{growth.bound} < 2^m",
    ]
    return make_obligation(conclusion, " and ".join(parts), above_bound, hints=hints, symbols=["m"])


def derive_sample_complexity(
    record: str | Theorem,
    *,
    tail: Instance,
    growth: Instance | None = None,
    choices: str = "",
    ghosts: str = "",
    hints: Hints = (),
    side_hints: Hints = (),
    ghost_hints: Hints = (),
) -> Derivation:
    """Derive that `tail` applies, and is at most the failure probability, at each m that `record` allows.

    `growth` bounds tau in each of `choices` classes. The ghost sample size `g` is `ceil(ghosts)`.
    """
    conclusion = get_claim(record)
    size = _validate_premises(conclusion, tail, growth)
    bound, used_premises = parse_expression(tail.bound), [tail]
    if growth:
        (count,) = bound.atoms(tau)
        terms = (term for term in sympy.Add.make_args(to_canonical_form(bound)) if term.has(tau))
        if any((term / to_canonical_form(count)).has(tau) for term in terms):
            raise ValueError(f"tau is not a factor of {tail.record.name}, so a bound cannot replace it")
        used_premises.append(growth.at(m=format_formula(count.args[0])))
        dichotomy_bound = f"{choices}*({used_premises[-1].bound})" if choices else used_premises[-1].bound
        bound = substitute_subexpressions(bound, {count: parse_expression(dichotomy_bound)})
    size_condition, symbols, obligations = conclusion.claim.statement, ["m", "eps"], {}
    where = [size_condition]
    if ghosts:
        obligations["ghosts"] = make_obligation(
            conclusion, f"{ghosts} > 0", size_condition, hints=ghost_hints, symbols=symbols
        )
        where, symbols = [size_condition, f"{ghosts} <= g < {ghosts} + 1"], [*symbols, "g"]
    tail_obligation = make_obligation(
        conclusion,
        f"{format_formula(bound)} <= {size.failure or 'delta'}",
        *where,
        hints=hints,
        symbols=symbols,
    )
    for instance in used_premises:
        instance.require_integers(tail_obligation.statement.integers)
    required_conditions = [
        *_list_unmet_conditions(used_premises, tail_obligation.statement.where),
        f"{_get_tolerance(conclusion)} <= {_get_tolerance(tail)}",
    ]
    obligations["conditions"] = make_obligation(
        conclusion, " and ".join(required_conditions), *where, hints=side_hints, symbols=symbols
    )
    union = (
        f"The class is a union of at most `{choices}` classes, each within that growth bound."
        if choices
        else ""
    )
    return Derivation((conclusion,), tuple(used_premises), obligations | {"bound": tail_obligation}, union)


def _validate_premises(conclusion: Instance, tail: Instance, growth: Instance | None) -> Guarantee:
    """Return the concluded guarantee, if `tail` concerns the same event, class, m and eps."""
    size, source = conclusion.record, tail.record
    assert isinstance(size, Guarantee) and isinstance(source, Guarantee)
    tail.require_upper_bound(sympy.Symbol("P"))
    if size.bounds != "m" or (size.event, size.learner) != (source.event, source.learner):
        raise ValueError(f"{source.name} does not bound the event of {size.name}")
    if tail.values.keys() - {"k", "gamma", *source.tuned} or (growth and growth.values):
        raise ValueError(f"{source.name} must be instantiated at the class, m and eps of {size.name}")
    if growth:
        growth.require_upper_bound(GROWTH)
    has_growth_bound = (
        growth and source.needs == "growth" and growth.record.name == GROWTH_THEOREM_BY_TRAIT.get(size.needs)
    )
    if not has_growth_bound and (growth or source.needs != size.needs):
        raise ValueError(f"the premises are not about the classes of {size.name}")
    return size


def _get_tolerance(instance: Instance) -> str:
    """Return the training error that a guarantee allows."""
    assert isinstance(instance.record, Guarantee)
    rates = {"gamma": "(1 - gamma)*eps", "k": "k/m", "r": "r"}
    implied_rate = next((rate for symbol, rate in rates.items() if symbol in instance.claim.symbols), "0")
    return format_formula(
        substitute_values(parse_expression(instance.record.tolerance or implied_rate), instance.values)
    )

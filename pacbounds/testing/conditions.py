"""The conditions of a test: collecting them from the arguments, and deciding them at a point."""

from collections.abc import Iterable

import sympy

from pacbounds.errors import InputError
from pacbounds.formula.functions import tau
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import Values, evaluate_at_precision, iter_precisions
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.theorems import Theorem, theorem
from pacbounds.theorems.guarantee import UNKNOWNS, Guarantee
from pacbounds.validation import compile_constraint
from pacbounds.verify.claims import build_statement, to_list
from pacbounds.verify.kernel.translation import Statement

PRECISION_BITS = 256

type ClaimLike = str | sympy.Basic
type Conditions = ClaimLike | Theorem | Iterable[ClaimLike | Theorem]
type Names = str | sympy.Symbol | Iterable[str | sympy.Symbol]


def build_test_statement(claim: ClaimLike, where: Conditions, integers: Names) -> Statement:
    """Combine a claim with its conditions. A theorem in `where`, or its name, adds its own conditions."""
    entries = [theorem(c) if isinstance(c, str) and c.isidentifier() else c for c in to_list(where)]
    conditions = [entry for entry in entries if not isinstance(entry, Theorem)]
    variables, integer_names = build_statement(claim, conditions).variables, to_list(integers)
    for record in (entry for entry in entries if isinstance(entry, Theorem)):
        # The m of a sample size is not a symbol of its formula, but takes the theorem's domain if used.
        unknowns = sorted(variables.intersection(UNKNOWNS)) if isinstance(record, Guarantee) else []
        requirements = [*record.iter_requirements(record.claims[0])]
        requirements += [c for name in unknowns for c in compile_constraint(name, record.domain(name))]
        conditions += dict.fromkeys(format_text(c.relation, unevaluated=True) for c in requirements)
        conditions += [f"{name} == {name}" for name in record.symbols if not record.domain(name).relations]
        integer_names += [name for name in (*record.symbols, *unknowns) if record.domain(name).is_integer]
    return build_statement(claim, conditions, integer_names)


def compile_relations(relations: Iterable[sympy.Rel]) -> list[CompiledRelation]:
    """Compile each distinct relation."""
    distinct_relations = dict.fromkeys(relations)
    if any(relation.has(tau) for relation in distinct_relations):
        raise InputError("tau is undefined without a class; replace it with a formula such as Phi(d, m)")
    return list(map(CompiledRelation, distinct_relations))


def decide_relation(relation: CompiledRelation, point: Values) -> bool | None:
    """Return whether `relation` holds at `point`, or None if that is undecided."""
    for bits in iter_precisions(steps=4):
        if (decision := evaluate_at_precision(relation.decide_in_scope, point, bits)) is not None:
            return decision.holds
    # Enclosures cannot show that two irrationals are equal, so compare them symbolically.
    if CompiledRelation(sympy.Eq(*relation.relation.args, evaluate=False)).decide(point).holds:
        return relation.relation.rel_op in ("<=", ">=", "==")
    return None


def is_satisfied(condition: CompiledRelation, point: Values) -> bool:
    """Return whether `condition` provably holds: False if it is undefined, or too large to evaluate."""
    try:
        return bool(decide_relation(condition, point))
    except InputError:
        return False

"""Decides whether a statement holds at one exact point, for witnesses and examples."""

from collections.abc import Iterator, Mapping

from flint import ctx

from pacbounds.verify.kernel.definedness import iter_requirements
from pacbounds.verify.kernel.domain import FULL_DOMAIN
from pacbounds.verify.kernel.facts import Fact, Requirement
from pacbounds.verify.kernel.points import (
    MAX_SUM_LENGTH,
    PRECISIONS,
    PointEvaluator,
    decide_sign,
    get_ball_sign,
)
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import RuleError, Term, make_variable, to_term
from pacbounds.verify.kernel.translation import Statement, TranslatedRelations

type ExactPoint = Mapping[str, Term]


def evaluate_exact_value(term: Term, values: ExactPoint) -> Term:
    return FULL_DOMAIN.simplify(substitute(term, values))


def decide_sign_at_point(term: Term, values: ExactPoint) -> int:
    """Return the sign of `term` from enclosures or, if they contain zero, from its exact value."""
    for precision in PRECISIONS[:2]:
        with ctx.workprec(precision):
            sign = get_ball_sign(
                PointEvaluator({name: PointEvaluator({})(value) for name, value in values.items()})(term)
            )
        if sign is not None:
            return sign
    sign = decide_sign(evaluate_exact_value(term, values))
    if sign is None:
        raise RuleError("the sign of a number is undecided at the maximum precision")
    return sign


def _evaluate_integer(term: Term, values: ExactPoint) -> int | None:
    value = evaluate_exact_value(term, values)
    if value.rational is not None:
        return int(value.rational.p) if value.rational.q == 1 else None
    with ctx.workprec(PRECISIONS[1]):
        if PointEvaluator({})(value).contains_integer():
            raise RuleError("whether a number is an integer is undecided at the maximum precision")
    return None


def is_true_at_point(fact: Fact, values: ExactPoint) -> bool:
    if fact.relation == "integer":
        return _evaluate_integer(fact.term, values) is not None
    sign = decide_sign_at_point(fact.term, values)
    return sign != 0 if fact.relation == "!=" else sign > 0 or (sign == 0 and not fact.strict)


def _iter_index_values(
    indices: tuple[tuple[str, Term, Term], ...], values: ExactPoint
) -> Iterator[ExactPoint]:
    if not indices:
        yield values
        return
    name, *limits = indices[0]
    start, end = (_evaluate_integer(limit, values) for limit in limits)
    if start is None or end is None or end - start > MAX_SUM_LENGTH:
        raise RuleError("a sum has too many terms to evaluate")
    for index in range(start, end + 1):
        yield from _iter_index_values(indices[1:], {**values, name: to_term(index)})


def find_failed_requirement(relations: TranslatedRelations, values: ExactPoint) -> Requirement | None:
    """Return the first definedness requirement that fails at the point, if any."""
    for requirement in relations.requirements:
        for binding in _iter_index_values(requirement.indices, values):
            if (
                (requirement.guard is None or is_true_at_point(requirement.guard, binding))
                and not is_true_at_point(requirement.fact, binding)
                and (requirement.unless is None or _evaluate_integer(requirement.unless, binding) is None)
            ):
                return requirement
    return None


def satisfies_conditions(statement: Statement, conditions: TranslatedRelations, values: ExactPoint) -> bool:
    """Return whether `values` are real numbers that satisfy the conditions of `statement`."""
    value_requirements = TranslatedRelations(
        tuple(
            requirement for value in values.values() for requirement in iter_requirements(value, frozenset())
        ),
        (),
    )
    return (
        set(values) == statement.variables
        and find_failed_requirement(value_requirements, {}) is None
        and all(is_true_at_point(Fact(make_variable(name), "integer"), values) for name in statement.integers)
        and find_failed_requirement(conditions, values) is None
        and all(is_true_at_point(fact, values) for fact in conditions.facts)
    )

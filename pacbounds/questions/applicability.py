"""Which theorems can answer a query, and why the others cannot."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache

import sympy

from pacbounds.classes.core import CapacityBound, HypothesisClass
from pacbounds.errors import InputError, NotApplicableError, PacboundsError
from pacbounds.numeric.evaluation import Environment, Values, is_symbolic
from pacbounds.questions.query import Query, Target
from pacbounds.rendering.document import Prose
from pacbounds.solvers.explanation import solve_problem
from pacbounds.solvers.growth import match_power_growth
from pacbounds.solvers.inapplicable import Inapplicable, get_inapplicable, reject
from pacbounds.solvers.problem import Problem, Unknown, is_less
from pacbounds.theorems.enums import Learner, Loss, Trait
from pacbounds.theorems.families import (
    ghost_sizes,
    ghost_tails,
    sample_complexity,
    tails,
    uniform_convergence,
)
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Theorem
from pacbounds.theorems.registry import FAMILIES, list_guarantees, theorem
from pacbounds.validation import validate_choice

# Trying the usual winners first lets one evaluation rule out each of the others.
_THEOREM_PRIORITY = (
    "max_margin",
    "test_set",
    "occam",
    "bentkus",
    "chernoff_kl",
    "ghost_levels_binomial",
    "ghost_levels",
    "ghost_chain_binomial",
    "ghost_chain",
    "ghost_binomial",
    "ghost_moment",
    "binomial_normal",
    "binomial_gap",
    "hoeffding_mean",
    "hoeffding",
    "ghost_excess",
    "ghost_hoeffding",
    "ghost_gap",
    "devroye",
    "parrondo",
)
# Where a key applies, a numeric risk bound does not try the theorems that are weaker than it.
_WEAKER_THEOREMS = {
    "occam": ("bentkus", "chernoff_kl"),
    "chernoff_kl": ("hoeffding", "hoeffding_mean"),
    "ghost_moment": tuple(
        record.name
        for family in (ghost_tails, ghost_sizes, tails, sample_complexity, uniform_convergence)
        for record in FAMILIES[family.TITLE]
        if getattr(record, "needs", None) != Trait.FINITE
    ),
}
_DERIVED_TRAITS = (Trait.GROWTH, Trait.VC, Trait.POWER_GROWTH)
_DERIVED_SYMBOLS = frozenset({*Unknown, "k", "r", "gamma"})


def get_guarantee(name: str | Theorem) -> Guarantee:
    """Return the theorem of this name, if it can answer questions."""
    record = theorem(name)
    if not isinstance(record, Guarantee):
        reason = (
            t"states {record.claims[0].to_math()}, which is no guarantee; evaluate it with pacbounds show"
        )
        raise reject(record.name, reason)
    return record


def resolve_learner(learner: str | None, named_theorem: str | Theorem | None) -> Learner:
    """Validate `learner`. If it is None, naming the max-margin theorem names its learner too."""
    if learner is None:
        is_implied = named_theorem is not None and get_guarantee(named_theorem).learner == Learner.MAX_MARGIN
        return Learner.MAX_MARGIN if is_implied else Learner.ANY
    if isinstance(learner, str) and not learner:
        return Learner.ANY
    is_max_margin = validate_choice(learner, "learner", (Learner.MAX_MARGIN, "any")) == Learner.MAX_MARGIN
    return Learner.MAX_MARGIN if is_max_margin else Learner.ANY


def build_problem(query: Query, record: Guarantee) -> Problem:
    """Apply `record` to the query's class and values, or raise `NotApplicableError` with the reason."""
    if reason := _find_mismatch(query, record):
        raise reject(record.name, reason)
    return _apply_theorem(query, record)


def _apply_theorem(query: Query, record: Guarantee) -> Problem:
    values = _get_class_values(query.hypotheses, record.needs) or {}
    if not query.is_symbolic and (
        missing_symbols := record.all_symbols - _DERIVED_SYMBOLS - {*values, *record.tuned}
    ):
        raise InputError(
            f"{record.name} has {', '.join(sorted(missing_symbols))} in it, for which the class gives "
            "no value"
        )
    values = {**values, **query.values}
    if query.target == Target.EXCESS and record.is_gap_bound:
        # Uniform convergence within eps/2 bounds the excess risk of ERM by eps.
        values["eps"] /= 2
    if uses_one_side := _can_use_one_side(query, record):
        values |= {"delta": 2 * values["delta"]} if "delta" in values else {}
    growth, conditions = None, tuple[sympy.Rel, ...]()
    if record.has_growth_function and not query.is_symbolic:
        growth = query.hypotheses.growth_formula
    elif record.has_growth_function:
        bound = list_growth_bounds(query)[0].growth_bound
        bound = bound if query.unknown == Unknown.M else bound.extend_to_all_sizes()
        growth, conditions = bound.formula, bound.list_conditions()
    return Problem(record, Environment(values, growth), conditions, query.has_real_loss, uses_one_side)


def _get_class_values(hypotheses: HypothesisClass, trait: Trait) -> Values | None:
    """Return the symbols that `trait` supplies, or None if the class lacks it."""
    if trait == Trait.POWER_GROWTH and (values := _match_power_bound(hypotheses)):
        return values
    if trait in (Trait.VC, Trait.POWER_GROWTH):
        dimension = hypotheses.vc.upper
        return None if dimension is None else {"d": dimension} | ({} if trait == Trait.VC else {"c": 1})
    return hypotheses.traits.get(trait)


@lru_cache(maxsize=64)
def _match_power_bound(hypotheses: HypothesisClass) -> Values | None:
    return match_power_growth(hypotheses.power_bound.growth_bound) if hypotheses.growth_bounds else None


def _can_use_one_side(query: Query, record: Guarantee) -> bool:
    if query.target != Target.ONE_SIDED_GAP or not record.is_symmetric:
        return False
    if query.unknown == Unknown.DELTA:
        return record.bounds == Unknown.DELTA
    return is_symbolic(delta := query.values["delta"]) or is_less(2 * delta, 1)


def list_growth_bounds(query: Query) -> tuple[CapacityBound, ...]:
    """Return the growth bounds that an answer uses. A closed form uses only one."""
    hypotheses = query.hypotheses
    if not query.is_symbolic:
        return hypotheses.growth_bounds
    return (hypotheses.power_bound if query.unknown == Unknown.M else hypotheses.growth_bounds[0],)


def _find_mismatch(query: Query, record: Guarantee) -> Prose | None:
    """Return why `record` is not about this kind of class, learner or event, if it is not."""
    hypotheses = query.hypotheses
    if record.event not in query.target.events:
        hint = "" if record.is_builtin else '; if it does, pass event="gap"'
        return f"bounds the {record.event}, not the {query.target}{hint}"
    if reason := hypotheses.find_mismatch(
        record, query.sample_count, is_observed=query.unknown == Unknown.EPS, is_default=query.theorem is None
    ):
        return reason
    if query.target == Target.EXCESS and record.learner:
        return "is not about empirical risk minimization"
    if record.needs not in _DERIVED_TRAITS and record.needs not in hypotheses.traits:
        return f"is for {record.needs.description}"
    if record.learner not in (Learner.ANY, query.learner, hypotheses.learner):
        return f'is only for learner="{record.learner}"'
    if hypotheses.learner and record.learner != hypotheses.learner:
        return "is for a class that is independent of the sample"
    if query.has_real_loss and record.loss != Loss.BOUNDED:
        return "is for the 0-1 loss"
    if query.loss.kind != hypotheses.loss and not hypotheses.binary and record.needs in _DERIVED_TRAITS:
        return "needs the pseudo-dimension of the losses"
    if record.binary_only and not hypotheses.binary:
        return "is for one binary output"
    if record.required_growth is not None and record.required_growth not in hypotheses.growth_forms:
        return "was derived for another growth function; use its evaluate()"
    if record.tuned and query.is_symbolic:
        return "has free parameters that are optimized numerically, so it has no closed form"
    if record.has_growth_function and not hypotheses.growth_bounds:
        return t"needs the growth function of {hypotheses.name}: {hypotheses.no_growth_reason}"
    if record.needs in (Trait.VC, Trait.POWER_GROWTH) and not _get_class_values(hypotheses, record.needs):
        return "needs an upper bound on the VC dimension, and none is known"
    return None


def iter_problems(query: Query) -> Iterator[Problem]:
    """Yield each theorem that a default answer may use, applied to the query."""
    should_skip_weaker = (
        query.unknown == Unknown.EPS and query.target == Target.ERROR and not query.is_symbolic
    )
    traits, skipped_names = {*_DERIVED_TRAITS, *query.hypotheses.traits}, set[str]()
    for record in _list_default_theorems():
        if record.needs not in traits:
            continue
        if record.name not in skipped_names:
            if _find_mismatch(query, record):
                continue
            yield _apply_theorem(query, record)
        if should_skip_weaker and record.name in _WEAKER_THEOREMS:
            skipped_names.update(_WEAKER_THEOREMS[record.name])


@cache
def _list_default_theorems() -> list[Guarantee]:
    ranks = {name: rank for rank, name in enumerate(_THEOREM_PRIORITY)}
    records = (record for record in list_guarantees() if not record.by_name_only)
    return sorted(records, key=lambda record: ranks.get(record.name, len(ranks)))


def explain_no_answer(query: Query) -> NotApplicableError:
    """Return the error to raise when no theorem answers."""
    hypotheses, problem = query.hypotheses, next(iter_problems(query), None)
    if problem and query.is_symbolic:
        return NotApplicableError(
            f"no theorem gives a closed form for {hypotheses.name}; use numbers, or `compare` for the reasons"
        )
    cause = _find_failure(problem, query.unknown) if problem else _find_class_mismatch(query)
    if not (cause or hypotheses.growth_bounds or hypotheses.learner):
        return NotApplicableError(f"no theorem covers {hypotheses.name}: {hypotheses.no_growth_reason}")
    hint = "`compare` gives the reasons"
    if query.target == Target.GAP and any(iter_problems(replace(query, target=Target.ONE_SIDED_GAP))):
        hint = "pass two_sided=False (--one-sided) for a bound on one side"
    return NotApplicableError(
        f"no theorem answers this for {hypotheses.name}{f' ({cause})' if cause else ''}; {hint}"
    )


def _find_failure(problem: Problem, unknown: Unknown) -> Inapplicable | None:
    try:
        solve_problem(problem, unknown)
    except PacboundsError as error:
        return get_inapplicable(error, problem.theorem.name)
    return None


def _find_class_mismatch(query: Query) -> Inapplicable | None:
    """Return why a theorem for a trait of the class does not apply. Those on the right event come first."""
    records = (record for record in _list_default_theorems() if record.needs in query.hypotheses.traits)
    for record in sorted(records, key=lambda record: record.event not in query.target.events):
        if reason := _find_mismatch(query, record):
            return Inapplicable(record.name, reason)
    return None

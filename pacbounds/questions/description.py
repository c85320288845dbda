"""What an answer takes from its query: the class's bounds, assumptions and conditions."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from pacbounds.answer import Answer
from pacbounds.classes.core import HypothesisClass
from pacbounds.numeric.evaluation import is_symbolic, to_sympy
from pacbounds.questions.applicability import list_growth_bounds
from pacbounds.questions.query import Query
from pacbounds.rendering.document import Math, Prose, join_prose
from pacbounds.solvers.conditions import Domains, collect_domains, reduce_conditions
from pacbounds.theorems.enums import Loss, Trait
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import CATALOGUE
from pacbounds.validation import COUNT, NON_NEGATIVE, POSITIVE_COUNT, PROBABILITY, RATE


def describe_answer(query: Query, answer: Answer, summary: Prose) -> Answer:
    """Return `answer` with `summary`, and with the steps, assumptions and conditions of the query."""
    hypotheses, record = query.hypotheses, query.theorem or CATALOGUE.get(answer.theorem)

    def list_class_steps() -> list[Prose]:
        steps: list[Prose] = [t"The class is {hypotheses.name}: {hypotheses.description}."]
        if isinstance(record, Guarantee) and record.has_growth_function:
            steps += [bound.describe_growth() for bound in list_growth_bounds(query)]
        is_power = isinstance(record, Guarantee) and record.needs == Trait.POWER_GROWTH
        if is_power and (answer.parameters["d"], answer.parameters["c"]) != (hypotheses.vc.upper, 1):
            steps.append(hypotheses.power_bound.describe_growth())
        elif "d" in answer.parameters and (upper := hypotheses.best_upper_bound):
            noun = "pseudo-dimension" if hypotheses.loss != Loss.ZERO_ONE else "VC dimension"
            steps.append(t"Its {noun} is at most {upper.value} ({upper.origin.reason:prose}).")
        return steps

    answer = answer.with_explanation(
        summary=summary,
        first_steps=list_class_steps,
        steps=query.budget.steps if query.budget else (),
        assumptions=(*hypotheses.assumes, *_describe_loss(query)),
    )
    return add_query_conditions(query, answer)


def _describe_loss(query: Query) -> list[Prose]:
    if not query.has_real_loss or query.hypotheses.surrogate:
        return []
    rescaling_note = "" if query.loss.is_unit else " The steps are for the loss rescaled to [0, 1]."
    return [t"The loss lies in {query.loss.interval}, a range that is fixed in advance.{rescaling_note}"]


def add_query_conditions(query: Query, answer: Answer) -> Answer:
    """Add the conditions that validation could not decide, because an argument has symbols."""
    if not (query.is_symbolic or is_symbolic(query.loss.high - query.loss.low)):
        return answer
    arguments = [
        (query.sample_count, POSITIVE_COUNT),
        (query.mistakes, COUNT if not query.has_real_loss else NON_NEGATIVE),
        (query.train_error, RATE),
        (query.eps, PROBABILITY),
        (query.budget.total if query.budget else None, PROBABILITY),
    ]
    domains, relations = collect_domains((value, domain) for value, domain in arguments if value is not None)
    return add_class_conditions(
        query.hypotheses, answer, domains, [*relations, *_iter_argument_relations(query)]
    )


def _iter_argument_relations(query: Query) -> Iterator[sympy.Rel]:
    yield sympy.Gt(to_sympy(query.loss.high), to_sympy(query.loss.low), evaluate=False)
    if query.train_error is not None and query.eps is not None:
        yield sympy.Gt(to_sympy(query.eps), to_sympy(query.train_error), evaluate=False)
    if query.mistakes is not None and query.sample_count is not None:
        yield sympy.Ge(to_sympy(query.sample_count), to_sympy(query.mistakes), evaluate=False)


def add_class_conditions(
    hypotheses: HypothesisClass, answer: Answer, domains: Domains, relations: list[sympy.Rel]
) -> Answer:
    """Add `relations` and the conditions of the class's constructor, and state the symbols' domains."""
    domains = {**hypotheses.domains, **domains}
    relations = [*(condition.relation for condition in answer.conditions), *hypotheses.conditions, *relations]
    answer = replace(answer, conditions=reduce_conditions(relations, domains))
    ranges = [t"{Math(name)} is {domain.description}" for name, domain in domains.items()]
    names = {symbol.name for relation in relations for symbol in relation.free_symbols}
    ranges += [t"{Math(name)} is at least 0" for name in sorted(names - {*domains, answer.quantity})]
    return answer.with_explanation(assumptions=[t"{join_prose('; ', ranges)}."] if ranges else [])

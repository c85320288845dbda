"""Sample sizes below which no learner succeeds on every distribution."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pacbounds.answer import Answer
from pacbounds.classes.core import HypothesisClass
from pacbounds.classes.geometric import thresholds
from pacbounds.classes.phi_nets import phi_net
from pacbounds.errors import NotApplicableError
from pacbounds.numeric.evaluation import Number, is_symbolic
from pacbounds.questions.description import add_query_conditions
from pacbounds.questions.query import Query, Target
from pacbounds.rendering.document import Prose
from pacbounds.solvers.evaluation import evaluate_claim
from pacbounds.solvers.inapplicable import get_inapplicable, reject
from pacbounds.solvers.necessary_size import find_necessary_size
from pacbounds.solvers.problem import is_less
from pacbounds.theorems.families import lower_bounds as records
from pacbounds.theorems.lower_bound import LowerBound
from pacbounds.theorems.record import Theorem

# In the order of trial. A symbolic question takes the first closed form that applies.
_REALIZABLE_BOUNDS = (
    records.unseen_median,
    records.necessary_examples,
    records.unseen_points,
    records.unseen_normal,
    records.unseen_thinning,
    records.unseen_cantelli,
    records.unseen_point,
)
_AGNOSTIC_BOUNDS = (records.agnostic_necessary, records.agnostic_necessary_poisson)
LOWER_BOUNDS = (*_REALIZABLE_BOUNDS, *_AGNOSTIC_BOUNDS)


class Candidate(NamedTuple):
    """A lower bound, and the values at which it applies to a query."""

    record: Theorem
    dimension: Number
    eps: Number


def compute_lower_bound(query: Query, named: Theorem | None = None) -> Answer:
    """Return a necessary sample size, or raise `NotApplicableError` with the reason why there is none."""
    hypotheses, candidates = query.hypotheses, tuple(_iter_candidates(query))
    if named is not None and not (candidates := tuple(c for c in candidates if c.record is named)):
        raise reject(named.name, f"does not answer {query.target}=")
    if not hypotheses.binary or hypotheses.learner or query.has_real_loss:
        raise reject(
            candidates[0].record.name, "is for a fixed class with one binary output and the 0-1 loss"
        )
    dimension, origin = hypotheses.best_lower_bound
    if dimension == 1 and hypotheses.vc.upper != 1 and query.target in (Target.ERROR, Target.ONE_SIDED_GAP):
        # That one example is necessary says less than the reason why no more are.
        candidates = candidates[:1]
    try:
        answer = _select_largest_bound(candidates, query.values["delta"], is_default=named is None)
    except NotApplicableError as error:
        raise _explain_small_dimension(hypotheses, error) from None
    learner = "deterministic learner" if answer.theorem == records.necessary_examples.name else "learner"
    steps: list[Prose] = [t"The VC dimension is at least {dimension} ({origin.reason:prose})."]
    if answer.parameters.get("d", dimension) != dimension:
        steps.append(
            "Two thresholds differ on one point and agree on another, which is all that `d = 2` needs."
        )
    answer = answer.with_explanation(
        summary=f"With fewer examples, no {learner} achieves this on every distribution of inputs.",
        first_steps=lambda: steps,
    )
    return add_query_conditions(replace(query, train_error=None), answer)


def _iter_candidates(query: Query) -> Iterator[Candidate]:
    """Yield each lower bound whose goal the query's guarantee implies."""
    assert query.eps is not None
    dimension, call = query.hypotheses.vc.lower, query.hypotheses.constructor_call
    # With a two-sided gap of at most eps, the excess risk of ERM is at most 2 eps.
    excess = {Target.EXCESS: query.eps, Target.GAP: 2 * query.eps}.get(query.target)
    if excess is not None and (is_symbolic(excess) or is_less(excess, 1)):
        yield from (Candidate(record, dimension, excess) for record in _AGNOSTIC_BOUNDS)
    # Without noise, each of the guarantees bounds the error of a consistent learner by eps.
    dimension = 2 if call and call.constructor is thresholds else dimension
    yield from (Candidate(record, dimension, query.eps) for record in _REALIZABLE_BOUNDS)


@lru_cache(maxsize=256)
def _select_largest_bound(candidates: tuple[Candidate, ...], delta: Number, *, is_default: bool) -> Answer:
    best_answer: Answer | None = None
    failures = []
    for record, dimension, eps in candidates:
        values = {"d": dimension, "eps": eps, "delta": delta}
        has_symbols = any(map(is_symbolic, values.values()))
        if has_symbols and best_answer:
            break
        try:
            if isinstance(record, LowerBound):
                answer = find_necessary_size(
                    record, values, best_answer.value if best_answer else 0, is_default=is_default
                )
            else:
                answer = evaluate_claim(
                    record, {n: values[n] for n in values.keys() & record.accepted}, None, None
                )
        except NotApplicableError as failure:
            failures.append(failure)
            continue
        if has_symbols or answer.value > (best_answer.value if best_answer else 0):
            best_answer = answer
    if best_answer is None:
        raise failures[0] if failures else reject(candidates[0].record.name, "gives no positive size here")
    return best_answer


def _explain_small_dimension(hypotheses: HypothesisClass, error: NotApplicableError) -> NotApplicableError:
    cause, dimension = get_inapplicable(error, "the lower bound"), hypotheses.vc.lower
    if cause.condition is None or cause.condition.symbols != {"d"}:
        return error
    reason = t"needs {cause.condition.relation}, and the VC dimension is only known to reach {dimension}"
    call = hypotheses.constructor_call
    if call and call.constructor is phi_net and hypotheses.vc.upper != dimension:
        reason += t"; if the basis functions are linearly independent, add independent=True to the class"
    return reject(cause.theorem, reason, cause.condition)

"""Sample complexity: how many examples are sufficient, and how many are necessary."""

from dataclasses import replace
from string.templatelib import Template

from pacbounds.answer import Answer
from pacbounds.classes.registry import ClassLike, to_class
from pacbounds.errors import InputError, NotApplicableError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.questions.applicability import (
    build_problem,
    explain_no_answer,
    get_guarantee,
    iter_problems,
    resolve_learner,
)
from pacbounds.questions.arguments import select_target, validate_probability, validate_train_error
from pacbounds.questions.budget import DeltaBudget
from pacbounds.questions.description import describe_answer
from pacbounds.questions.losses import LossLike, resolve_loss
from pacbounds.questions.lower_bounds import LOWER_BOUNDS, compute_lower_bound
from pacbounds.questions.planning import plan_test_set
from pacbounds.questions.query import Query, Target
from pacbounds.questions.selection import select_best_answer
from pacbounds.rendering.renderable import inherit_notation
from pacbounds.solvers.explanation import solve_problem
from pacbounds.solvers.problem import Unknown
from pacbounds.theorems import registry
from pacbounds.theorems.record import Theorem


@inherit_notation
def sample_size(
    cls: ClassLike,
    *,
    error: FormulaLike | None = None,
    train_error: FormulaLike | None = None,
    gap: FormulaLike | None = None,
    excess: FormulaLike | None = None,
    delta: FormulaLike | None = None,
    theorem: str | Theorem | None = None,
    learner: str | None = None,
    two_sided: bool = True,
    loss: LossLike | None = None,
    true_error: FormulaLike | None = None,
    power: FormulaLike | None = None,
) -> Answer:
    """Bound the sample complexity of a class. The guarantee holds at this size and at every larger one.

    Give exactly one of `error`, `gap` and `excess`.

    Parameters
    ----------
    cls : HypothesisClass or str
    error : number or formula
        Every hypothesis with training error at most `train_error` has at most this true error (risk).
    train_error : number or formula, default 0
        The default is the realizable case.
    gap : number or formula
        No hypothesis has a larger generalization gap (uniform convergence).
    excess : number or formula
        The excess risk of empirical risk minimization (ERM) is at most this (the agnostic case).
    delta : number or formula
        The guarantee holds with confidence ``1 - delta``.
    theorem : str or Theorem, optional
        Use this theorem, and not the best one.
    learner : {"max-margin", "any"}, optional
    two_sided : bool, default True
        With `gap`: if False, only a true error above the training error counts.
    loss : {"0-1", "bounded"} or pair, optional
        "bounded" is any loss in [0, 1], and a pair such as ``(0, 10)`` is another range, in whose units the
        errors are then given. The default is the loss of the class.
    true_error, power : number, optional
        For ``finite(1)`` or ``finite(H)``: return the size of a test set on which a model with this true
        error is certified to have at most `error`, with probability `power`.

    Returns
    -------
    Answer
        Its `necessary` attribute is the matching lower bound, where a theorem gives one.

    Raises
    ------
    InputError, NotApplicableError

    Examples
    --------
    >>> sample_size("phi_net(200)", error=0.25, train_error=0.125, delta=0.05, theorem="holden_phi_net").value
    124212
    """
    record = None if theorem is None else registry.theorem(theorem)
    is_lower_bound = record in LOWER_BOUNDS
    query = build_size_query(
        cls,
        error,
        train_error,
        gap,
        excess,
        delta,
        None if is_lower_bound else record,
        learner,
        two_sided,
        loss,
    )
    if true_error is not None or power is not None:
        return plan_test_set(query, record, true_error, power)
    if record and is_lower_bound:
        lower = compute_lower_bound(query, record)
        return lower.with_explanation(
            summary=t"Necessary, and not sufficient. {lower.explanation.summary:prose}"
        )
    answer = compute_upper_bound(query)
    try:
        return replace(answer, necessary=compute_lower_bound(query))
    except NotApplicableError as failure:
        return answer.with_explanation(notes=[t"No lower bound on the sample complexity applies: {failure}."])


def build_size_query(
    cls: ClassLike,
    error: FormulaLike | None,
    train_error: FormulaLike | None,
    gap: FormulaLike | None,
    excess: FormulaLike | None,
    delta: FormulaLike | None,
    theorem: str | Theorem | None,
    learner: str | None,
    two_sided: bool,
    loss: LossLike | None,
) -> Query:
    """Validate the arguments of `sample_size`."""
    hypotheses = to_class(cls)
    loss_range = resolve_loss(loss, hypotheses, has_empirical_risk=train_error is not None)
    target, eps = select_target(loss_range, two_sided, error=error, gap=gap, excess=excess)
    if target != Target.ERROR and train_error is not None:
        raise InputError(f"train_error goes with error, not with {target}")
    return Query(
        hypotheses=hypotheses,
        unknown=Unknown.M,
        target=target,
        loss=loss_range,
        learner=resolve_learner(learner, theorem),
        theorem=None if theorem is None else get_guarantee(theorem),
        train_error=validate_train_error(train_error, eps, loss_range) if target == Target.ERROR else None,
        eps=eps,
        budget=DeltaBudget(validate_probability(delta, "delta")),
    )


def compute_upper_bound(query: Query) -> Answer:
    """Return a sufficient sample size."""
    if query.theorem:
        answer: Answer | None = solve_problem(build_problem(query, query.theorem), Unknown.M)
    else:
        answer = select_best_answer(iter_problems(query), Unknown.M)
    if answer is None:
        raise explain_no_answer(query)
    if query.target == Target.EXCESS and (query.theorem or get_guarantee(answer.theorem)).is_gap_bound:
        step = "Uniform convergence within half of the excess risk bounds the excess risk of ERM."
        answer = answer.with_explanation(steps=[step])
    return describe_answer(
        query, answer, t"Sufficient: with this many examples or more, {describe_guarantee(query)}."
    )


def describe_guarantee(query: Query) -> Template:
    """Return the clause that says what a sufficient sample guarantees."""
    eps = query.user_eps
    if query.target == Target.EXCESS:
        guarantee = t"empirical risk minimization returns a hypothesis within {eps} of the best in the class"
    elif query.train_error is None:
        guarantee = query.describe_gap(t"{eps}")
    else:
        fit = t"{query.empirical_noun} at most {query.loss.from_unit(query.train_error)}"
        fit = t"no training mistake" if query.train_error == 0 and not query.has_real_loss else fit
        guarantee = t"{query.describe_subject('every')} with {fit} has {query.risk_noun} at most {eps}"
    return t"{guarantee}, except with probability {query.values['delta']}"

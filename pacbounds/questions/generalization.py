"""What a sample of a given size certifies: a true error, a generalization gap, or a failure probability."""

from dataclasses import replace
from fractions import Fraction

from pacbounds.answer import Answer, Explanation
from pacbounds.classes.core import HypothesisClass
from pacbounds.classes.registry import ClassLike, to_class
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.questions.applicability import (
    build_problem,
    explain_no_answer,
    get_guarantee,
    iter_problems,
    resolve_learner,
)
from pacbounds.questions.arguments import (
    select_gap_target,
    select_target,
    validate_mistakes,
    validate_probability,
    validate_sample_count,
)
from pacbounds.questions.budget import DeltaBudget
from pacbounds.questions.description import describe_answer
from pacbounds.questions.losses import LossLike, rescale_answer, resolve_loss
from pacbounds.questions.query import Query, Target
from pacbounds.questions.selection import select_best_answer
from pacbounds.questions.union_bound import Plan, correct_for_count, solve_by_bucket, solve_with_parameters
from pacbounds.rendering.renderable import inherit_notation
from pacbounds.solvers.explanation import solve_problem
from pacbounds.solvers.inversion import get_working_digits
from pacbounds.solvers.problem import Problem, Unknown
from pacbounds.theorems.enums import Learner, Trait
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Theorem
from pacbounds.validation import validate_bool

# Each of these bounds the distribution function of one hypothesis's total loss. Their failure events are
# nested, so choosing among them needs no correction.
_NESTED_FINITE_BOUNDS = ("test_set", "occam", "bentkus", "chernoff_kl", "hoeffding_mean")


@inherit_notation
def risk(
    cls: ClassLike,
    *,
    samples: FormulaLike | None = None,
    mistakes: FormulaLike | None = None,
    train_error: FormulaLike | None = None,
    delta: FormulaLike | None = None,
    theorem: str | Theorem | None = None,
    learner: str | None = None,
    loss: LossLike | None = None,
    observed: bool = True,
    digits: int | None = None,
) -> Answer:
    """Bound the true error (risk) of a hypothesis from its training error (empirical risk).

    Parameters
    ----------
    cls : HypothesisClass or str
    samples : int or formula
        The number of i.i.d. examples.
    mistakes, train_error : number or formula
        Give one of the two.
    delta : number or formula
        The bound holds with confidence ``1 - delta``.
    theorem : str or Theorem, optional
        Use this theorem, and not the best one.
    learner : {"max-margin", "any"}, optional
    loss : {"0-1", "bounded"} or pair, optional
        "bounded" is any loss in [0, 1], and a pair such as ``(0, 10)`` is another range, in whose units the
        errors are then given. The default is the loss of the class.
    observed : bool, default True
        The number of mistakes was observed, so choices that depend on it get a union-bound correction.
        Pass False only for a number that was fixed before the sample was drawn.
    digits : int, optional
        The number of significant digits.

    Returns
    -------
    Answer

    Raises
    ------
    InputError, NotApplicableError

    Examples
    --------
    >>> risk("finite(1)", samples=50, mistakes=0, delta=0.05).headline()
    'error <= 0.0581551'
    """
    hypotheses, sample_count = to_class(cls), validate_sample_count(samples)
    loss_range = resolve_loss(loss, hypotheses, has_empirical_risk=True)
    budget = _create_budget(hypotheses, delta)
    query = Query(
        hypotheses=hypotheses,
        unknown=Unknown.EPS,
        loss=loss_range,
        learner=resolve_learner(learner, theorem),
        theorem=None if theorem is None else get_guarantee(theorem),
        sample_count=sample_count,
        mistakes=validate_mistakes(mistakes, train_error, sample_count, loss_range),
        budget=budget,
    )
    if validate_bool(observed, "observed"):
        answer, budget = _solve_for_observed_count(query, budget, get_working_digits(digits))
    else:
        assumption = "The number of mistakes was fixed before the sample was drawn."
        answer = _solve_query(query, get_working_digits(digits)).with_explanation(assumptions=[assumption])
    summary = (
        t"The {query.risk_noun} of {query.describe_subject('a')} with {query.describe_fit()} on "
        t"{query.describe_sample()} is at most this, except with probability {budget.total}."
    )
    answer = rescale_answer(replace(answer, quantity="error"), loss_range, is_difference=False)
    return describe_answer(replace(query, budget=budget), answer, summary).with_digits(digits)


@inherit_notation
def gap(
    cls: ClassLike,
    *,
    samples: FormulaLike | None = None,
    delta: FormulaLike | None = None,
    theorem: str | Theorem | None = None,
    two_sided: bool = True,
    loss: LossLike | None = None,
    digits: int | None = None,
) -> Answer:
    """Bound the generalization gap of every hypothesis of a class (uniform convergence).

    Parameters
    ----------
    two_sided : bool, default True
        If False, bound only the amount by which the true error exceeds the training error.
    cls, samples, delta, theorem, loss, digits
        As for `risk`.

    Returns
    -------
    Answer
        A bound on the difference between true error and training error.

    Examples
    --------
    >>> gap("vc(50)", samples=10_000, delta=0.05, theorem="vc_uniform").headline()
    'gap <= 0.529921'
    """
    hypotheses = to_class(cls)
    budget = _create_budget(hypotheses, delta)
    query = Query(
        hypotheses=hypotheses,
        unknown=Unknown.EPS,
        target=select_gap_target(two_sided),
        loss=resolve_loss(loss, hypotheses, has_empirical_risk=False),
        theorem=None if theorem is None else get_guarantee(theorem),
        sample_count=validate_sample_count(samples),
        budget=budget,
    )
    answer = replace(_solve_query(query, get_working_digits(digits)), quantity="gap")
    answer = rescale_answer(answer, query.loss, is_difference=True)
    guarantee = query.describe_gap(t"this")
    summary = t"On {query.describe_sample()}, {guarantee}, except with probability {budget.total}."
    return describe_answer(query, answer, summary).with_digits(digits)


@inherit_notation
def failure_probability(
    cls: ClassLike,
    *,
    samples: FormulaLike | None = None,
    mistakes: FormulaLike | None = None,
    train_error: FormulaLike | None = None,
    error: FormulaLike | None = None,
    gap: FormulaLike | None = None,
    two_sided: bool = True,
    theorem: str | Theorem | None = None,
    learner: str | None = None,
    loss: LossLike | None = None,
    digits: int | None = None,
) -> Answer:
    """Bound the probability that some hypothesis has a larger true error, or a larger generalization gap.

    Parameters
    ----------
    error, gap : number or formula
        Give one of the two.
    mistakes, train_error : number or formula, optional
        With `error`, the event is about hypotheses that make at most this many mistakes, 0 by default.
        It describes the event, and is fixed before the sample is drawn.
    two_sided : bool, default True
        As for `gap`.
    cls, samples, theorem, learner, loss, digits
        As for `risk`.

    Returns
    -------
    Answer

    Examples
    --------
    >>> failure_probability("finite(1)", samples=10, mistakes=1, error=0.5).value
    Fraction(11, 1024)
    """
    hypotheses, sample_count = to_class(cls), validate_sample_count(samples)
    has_training_error = mistakes is not None or train_error is not None
    loss_range = resolve_loss(loss, hypotheses, has_empirical_risk=has_training_error)
    target, eps = select_target(loss_range, two_sided, error=error, gap=gap)
    if target != Target.ERROR and has_training_error:
        raise InputError("mistakes and train_error go with error, not with gap")
    total_loss = (
        validate_mistakes(mistakes, train_error, sample_count, loss_range) if has_training_error else 0
    )
    query = Query(
        hypotheses=hypotheses,
        unknown=Unknown.DELTA,
        target=target,
        loss=loss_range,
        learner=resolve_learner(learner, theorem),
        theorem=None if theorem is None else get_guarantee(theorem),
        sample_count=sample_count,
        mistakes=total_loss if target == Target.ERROR else None,
        eps=eps,
    )
    answer = replace(_solve_query(query, get_working_digits(digits)), quantity="P")
    if target == Target.ERROR:
        event = t"{query.describe_fit('at most ')} and {query.risk_noun}"
    else:
        event = t"a {'' if target == Target.GAP else 'one-sided '}generalization gap"
    summary = (
        t"On {query.describe_sample()}, {query.describe_subject('some')} has {event} above "
        t"{query.user_eps} with at most this probability."
    )
    return describe_answer(query, answer, summary).with_digits(digits)


def _create_budget(hypotheses: HypothesisClass, delta: FormulaLike | None) -> DeltaBudget:
    budget = DeltaBudget(validate_probability(delta, "delta"))
    return budget.divide(
        hypotheses.union_bound_factor, "the classes among which the sample selected this one"
    )


def _solve_query(query: Query, digits: int) -> Answer:
    if query.theorem:
        return solve_problem(build_problem(query, query.theorem), query.unknown, digits)
    return _clip_to_one(query, select_best_answer(iter_problems(query), query.unknown, digits))


def _clip_to_one(query: Query, answer: Answer | None) -> Answer:
    if answer is not None:
        return replace(answer, value=Fraction(1)) if answer.vacuous else answer
    if query.is_symbolic or next(iter_problems(query), None) is None:
        raise explain_no_answer(query)
    explanation = Explanation(
        "", steps=("The conditions of each theorem for this class fail on these data.",)
    )
    return Answer("", "<=", Fraction(1), "the trivial bound", explanation, is_probability=True)


def _solve_for_observed_count(query: Query, budget: DeltaBudget, digits: int) -> tuple[Answer, DeltaBudget]:
    """Return the risk bound, and the budget after the correction that the observed count needs."""
    if query.theorem:
        return _apply_named_theorem(query, build_problem(query, query.theorem), budget, digits)
    problems = list(iter_problems(query))
    if Trait.FINITE in query.hypotheses.traits and not query.hypotheses.risk_theorems:
        problems = [problem for problem in problems if problem.theorem.name in _NESTED_FINITE_BOUNDS]
    elif _is_correction_required(query, [problem.theorem for problem in problems]):
        if not query.is_symbolic:
            answer, budget = solve_by_bucket(problems, budget, digits)
            return _clip_to_one(query, answer), budget
        problems, budget = correct_for_count(problems, budget)
    return _clip_to_one(query, select_best_answer(problems, Unknown.EPS, digits)), budget


def _is_correction_required(query: Query, records: list[Guarantee]) -> bool:
    """Return whether the best of `records`, or its free parameters, would depend on the observed count."""
    # A max-margin learner exists only where k = 0.
    if query.learner == Learner.MAX_MARGIN or query.hypotheses.risk_theorems:
        return False
    if len(records) == 1:
        return not _is_valid_uncorrected(query, records[0])
    return not all(record.is_gap_bound and _is_valid_uncorrected(query, record) for record in records)


def _is_valid_uncorrected(query: Query, record: Guarantee) -> bool:
    # A theorem for k = 0 alone is one statement, fixed in advance, which other counts do not use.
    if record.is_realizable or record.name in query.hypotheses.risk_theorems:
        return True
    return record.all_counts and (query.is_symbolic or not record.tuned)


def _apply_named_theorem(
    query: Query, problem: Problem, budget: DeltaBudget, digits: int
) -> tuple[Answer, DeltaBudget]:
    record = problem.theorem
    if _is_valid_uncorrected(query, record):
        return solve_problem(problem, Unknown.EPS, digits), budget
    if not record.all_counts:
        (corrected_problem,), budget = correct_for_count([problem], budget)
        return solve_problem(corrected_problem, Unknown.EPS, digits), budget
    if record.by_name_only:
        # As in its own paper, the ghost size is tuned at k = 0, which needs no correction.
        return solve_with_parameters(
            problem, Plan.from_answer(solve_problem(problem.with_values(k=0), Unknown.EPS, 4)), digits
        ), budget
    problem.require(problem.derive_environment())
    answer, budget = solve_by_bucket([problem], budget, digits)
    return _clip_to_one(query, answer), budget

"""`simulate`: validate a claim, select a task for it, and run the trials."""

from dataclasses import replace
from os import PathLike
from typing import Any

import networks
from networks.errors import MissingExtraError as MissingNetworkExtraError
from networks.errors import NetworkError
from networks.trials.learners import TRAINER_NAMES
from networks.trials.runner import MAX_SAMPLES, RunOptions
from networks.trials.selection import ERM, GAP_SIGNS
from networks.trials.task import HoldoutTask
from pacbounds.classes import HypothesisClass, to_class
from pacbounds.classes.registry import ClassLike
from pacbounds.errors import InputError, MissingExtraError, NotApplicableError
from pacbounds.experiments.claim import BoundUnderTest
from pacbounds.experiments.lower_bounds import build_lower_bound_spec
from pacbounds.experiments.simulation import Simulation
from pacbounds.experiments.task_factory import TaskSpec, get_constructor
from pacbounds.experiments.task_selection import (
    REGRESSION_CLASSES,
    WORST_LEARNERS,
    select_noise,
    select_task_spec,
)
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, is_symbolic
from pacbounds.questions.applicability import get_guarantee
from pacbounds.questions.arguments import select_gap_target
from pacbounds.questions.losses import LossLike, resolve_loss
from pacbounds.questions.lower_bounds import LOWER_BOUNDS, compute_lower_bound
from pacbounds.questions.query import Target
from pacbounds.questions.sample_complexity import build_size_query
from pacbounds.theorems import registry
from pacbounds.theorems.enums import Event, Learner, Loss
from pacbounds.theorems.record import Theorem
from pacbounds.theorems.registry import list_guarantees
from pacbounds.validation import (
    POSITIVE_COUNT,
    PROBABILITY,
    RATE,
    validate_bool,
    validate_choice,
    validate_number,
)

MIN_ERROR = 1e-100
LEARNERS = ("worst", "any", *TRAINER_NAMES, ERM, *GAP_SIGNS, "tightest", "gradient", "majority")


def simulate(
    cls: ClassLike,
    *,
    samples: FormulaLike | None = None,
    delta: FormulaLike | None = None,
    error: FormulaLike | None = None,
    gap: FormulaLike | None = None,
    excess: FormulaLike | None = None,
    quantity: str | None = None,
    two_sided: bool = True,
    loss: LossLike | None = None,
    lower_bound: bool = False,
    theorem: Theorem | str | None = None,
    trials: FormulaLike = 1000,
    seed: int = 0,
    learner: str | None = None,
    distribution: str | None = None,
    noise: FormulaLike | None = None,
    test_points: FormulaLike | None = None,
    confidence: FormulaLike = 0.999,
    jobs: int | None = None,
    scheduler: str | None = None,
    results: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Simulation:
    """Test the claim "the true error is at most `error`, except with probability `delta`" by Monte Carlo.

    Each trial draws a target and an i.i.d. sample, learns a hypothesis, and computes its true error (risk).
    The claim may instead be about the generalization gap or the excess risk, or be a lower bound.

    Parameters
    ----------
    cls : HypothesisClass or str
        The hypothesis class. One that is given only by its capacity is represented by a concrete class.
    samples : int
        The sample size. With `lower_bound`, it is by default one less than the necessary size.
    delta : number or str
        The probability of failure that the claim allows.
    error, gap, excess : number or str, optional
        The bound to test: on the true error, on the generalization gap of every hypothesis, or on the
        excess risk of ERM. Give at most one. By default, the certified bound is tested.
    quantity : {"error", "gap", "excess"}, optional
        Which certified bound to test: that of `risk` for each trial's mistake count (the default), that of
        `gap`, or the least excess risk for which `sample_size` certifies `samples`.
    two_sided : bool, default True
        For a gap: if False, only a true error above the training error counts.
    loss : {"0-1", "bounded"}, optional
        "bounded" gives a finite class or a posterior a real loss in [0, 1], as the regression classes have.
    lower_bound : bool, default False
        Test that `samples` examples are too few for `error` or `excess`: on the distribution behind the
        lower bound, the Bayes-optimal learner fails with probability above `delta`.
    theorem : Theorem or str, optional
        Test this theorem's bound, or that of a `tail_bound`. Naming a lower bound implies `lower_bound`.
    trials : int, default 1000
        The number of trials.
    seed : int, default 0
        The results depend on the seed, and not on the number of workers.
    learner : str, optional
        By default "worst", which searches for the consistent hypothesis of largest true error. For a gap
        it attains the supremum over the class, and for the excess risk it is the worst ERM.
    distribution : {"gaussian", "hard"}, optional
        "hard" is the distribution in the proof of the lower bound. The default is Gaussian inputs if the
        class has a concrete form for them.
    noise : number or str, optional
        The probability, below 1/2, that a label is flipped. The default is 0 for the true error, and
        otherwise a level that makes the quantity large.
    test_points : int, optional
        The size of the holdout set, where the true error has no closed form.
    confidence : number or str, default 0.999
        The confidence level of the Clopper-Pearson interval for the failure rate.
    jobs, scheduler, results, progress
        As in `networks.learning_curve`.

    Returns
    -------
    Simulation

    Raises
    ------
    InputError
        If an argument is invalid or above its limit, or the results file cannot be used.
    NotApplicableError
        If the class has no concrete form, or the theorem applies to none of the trials.

    Examples
    --------
    >>> simulate("thresholds", samples=100, delta=0.05, error=0.01, trials=200).refuted
    True
    >>> simulate("finite(20)", samples=100, delta=0.05, quantity="gap", trials=200).verdict
    'upheld'
    >>> simulate("vc(20)", error=0.1, delta=0.05, lower_bound=True, trials=200).verdict
    'upheld'
    """
    hypotheses, record = to_class(cls), None if theorem is None else registry.theorem(theorem)
    lower_bound = validate_bool(lower_bound, "lower_bound") or record in LOWER_BOUNDS
    if samples is not None or not lower_bound:
        samples = validate_number(samples, "samples", POSITIVE_COUNT)
    delta = validate_number(delta, "delta", PROBABILITY)
    noise = None if noise is None else validate_number(noise, "noise", RATE)
    has_real_loss = _validate_loss(loss, hypotheses)
    target, error = _select_quantity(quantity, two_sided, record, error=error, gap=gap, excess=excess)
    trials = validate_number(trials, "trials", POSITIVE_COUNT)
    test_points = None if test_points is None else validate_number(test_points, "test_points", POSITIVE_COUNT)
    confidence = validate_number(confidence, "confidence", PROBABILITY)
    numbers = samples, delta, error, noise, trials, test_points, confidence
    if hypotheses.symbols or any(map(is_symbolic, numbers)):
        raise InputError("a simulation requires numbers, not symbols")
    if error is not None and float(error) < MIN_ERROR:
        raise InputError(f"trials run in floating point, so the bound must be at least {MIN_ERROR:g}")
    if float(delta) == 1:
        raise InputError("delta is too close to 1 to test")
    if not 0.5 <= confidence <= 1 - 1e-12:
        raise InputError("confidence must be from 0.5 to 1 - 1e-12, as in 0.999")
    if distribution is not None:
        distribution = validate_choice(distribution, "distribution", ("gaussian", "hard"))
    guarantee = None if record is None or lower_bound else get_guarantee(record)
    if learner is not None:
        learner = validate_choice(learner, "learner", LEARNERS)
        learner = "worst" if learner == "any" else learner
    elif guarantee is not None and guarantee.learner is Learner.MAX_MARGIN:
        learner = Learner.MAX_MARGIN.value
    # If the mistake count is always 0, a user's formula needs no union bound over the counts.
    is_observed = guarantee is None or guarantee in list_guarantees() or bool(noise)
    risk_learner = Learner.MAX_MARGIN if learner == Learner.MAX_MARGIN else None
    claim = BoundUnderTest(
        hypotheses,
        int(samples or 0),
        delta,
        error,
        guarantee,
        risk_learner,
        is_observed,
        target,
        has_real_loss,
    )
    if lower_bound:
        if learner or noise is not None or distribution == "gaussian":
            raise InputError("a lower bound has its own learner, noise and distribution, so omit them")
        claim = _build_lower_bound_claim(claim, record)
    elif error is not None and guarantee is not None:
        raise InputError(f"pass {claim.keyword} or theorem, not both: each states the bound to test")
    if claim.samples > MAX_SAMPLES:
        raise InputError(f"samples must be at most {MAX_SAMPLES:,} in a simulation")
    try:
        spec, task = _build_task(claim, distribution, learner, noise, test_points)
        if task.learner != "worst" or task.noise or has_real_loss:
            claim = replace(claim, observed=True)
        # Some theorems require a positive training error.
        probe_counts = (0, claim.samples // 10) if task.noise or has_real_loss else (0,)
        if all(claim.compute_bound(count) is None for count in probe_counts):
            claim.certify_bound(0)  # Raises before any trial if no theorem applies.
        run_options = RunOptions(seed=seed, jobs=jobs, scheduler=scheduler, progress=progress)
        all_options: RunOptions = {**run_options, "results": results}
        trial_results = networks.run_trials(task, claim.samples, int(trials), **all_options)
    except MissingNetworkExtraError as cause:
        raise MissingExtraError(str(cause)) from None
    except NetworkError as cause:
        raise InputError(f"cannot simulate {hypotheses.name}: {cause}") from None
    options = {"learner": learner, "distribution": distribution, "noise": noise, "test_points": test_points}
    options |= {"two_sided": two_sided, "loss": loss, "lower_bound": lower_bound}
    simulation = Simulation(claim, spec, task, trial_results, float(confidence), options | run_options)
    if simulation.uncovered == trials:
        try:
            claim.certify_bound(trial_results.mistakes.min().item())
        except NotApplicableError as cause:
            hint = 'test it without noise and with the learner "worst", or state it for the event "gap"'
            hint = "test it on a class with the 0-1 loss" if has_real_loss else hint
            raise NotApplicableError(f"the bound covers none of the trials, since {cause}; {hint}") from None
    return simulation


def _validate_loss(loss: LossLike | None, hypotheses: HypothesisClass) -> bool:
    """Return whether the trials have a real loss."""
    if surrogate := hypotheses.surrogate:
        raise NotApplicableError(
            f"cannot simulate {hypotheses.name}: its bounds take a {surrogate.name} loss, which no trial "
            "computes"
        )
    loss_range = resolve_loss(loss, hypotheses, has_empirical_risk=False)
    if not loss_range.is_unit:
        raise InputError('trials have a loss in [0, 1]: rescale the bound, and pass loss="bounded"')
    is_requested = loss is not None and str(loss).strip() != Loss.ZERO_ONE
    is_regression = get_constructor(hypotheses) in REGRESSION_CLASSES
    if is_regression and loss is not None and not is_requested:
        raise InputError(f"{hypotheses.name} is simulated with a real loss, so omit loss")
    return is_regression or is_requested


def _select_quantity(
    quantity: str | None, two_sided: bool, record: Theorem | None, **bounds: FormulaLike | None
) -> tuple[Target, Number | None]:
    """Return the quantity that the claim is about, and the bound on it if that is an argument."""
    names = [name for name, value in bounds.items() if value is not None]
    if len(names) > 1:
        raise InputError(f"give at most one of {', '.join(bounds)}")
    if quantity is not None:
        quantity = validate_choice(quantity, "quantity", tuple(bounds))
        if names not in ([], [quantity]):
            raise InputError(f"quantity is {quantity!r}, so the bound is {quantity}, not {names[0]}")
    is_excess = getattr(record, "event", None) == Event.EXCESS
    gap_target = select_gap_target(two_sided)
    default = Target.EXCESS if is_excess else Target.ERROR if gap_target == Target.GAP else Target.GAP
    target = Target(names[0] if names else quantity or default)
    if target != Target.GAP and gap_target != Target.GAP:
        raise InputError(f"two_sided=False goes with gap, not with {target}")
    bound = validate_number(bounds[target], target, PROBABILITY) if names else None
    return gap_target if target == Target.GAP else target, bound


def _build_lower_bound_claim(claim: BoundUnderTest, record: Theorem | None) -> BoundUnderTest:
    if claim.error is None or claim.quantity not in (Target.ERROR, Target.EXCESS):
        raise InputError("a lower bound is tested for a given error or excess: pass one of them")
    if record is not None and record not in LOWER_BOUNDS:
        raise InputError(f"{record.name} is not a lower bound on the sample complexity")
    if claim.samples:
        if record is not None:
            raise InputError("pass samples or theorem, not both: each states the lower bound to test")
        return replace(claim, is_lower_bound=True)
    error, excess = (claim.error, None) if claim.quantity == Target.ERROR else (None, claim.error)
    query = build_size_query(claim.hypotheses, error, None, None, excess, claim.delta, None, None, True, None)
    if (lower_bound := compute_lower_bound(query, record)).value < 2:
        raise NotApplicableError(f"{lower_bound.theorem} excludes only the empty sample, which has no trials")
    return replace(claim, samples=int(lower_bound.value) - 1, is_lower_bound=True, necessary=lower_bound)


def _build_task(
    claim: BoundUnderTest,
    distribution: str | None,
    learner: str | None,
    noise: Number | None,
    test_points: Number | None,
) -> tuple[TaskSpec, networks.Task]:
    if claim.is_lower_bound:
        spec = build_lower_bound_spec(claim)
        return spec, spec.task_type(**spec.arguments)
    if claim.quantity != Target.ERROR and learner in (None, "worst"):
        has_own_learner = claim.hypotheses.learner not in (Learner.ANY, Learner.POSTERIOR)
        learner = None if has_own_learner else WORST_LEARNERS[claim.quantity]
    if claim.quantity == Target.EXCESS:
        if claim.hypotheses.learner:
            raise NetworkError("it specifies a learner, and the excess risk is that of ERM in a fixed class")
        if claim.error is None and learner not in (ERM, "majority"):
            raise NetworkError(f"the certified excess risk is that of ERM, not of {learner}; pass excess")
    rate = select_noise(claim) if noise is None else float(noise)
    spec = select_task_spec(claim, distribution, learner, is_noisy=bool(rate))
    for name, value in ("learner", learner), ("noise", noise):
        if value is not None and name in spec.arguments:
            raise NetworkError(f"it specifies its own {name}, so {name} must be omitted")
    if noise is None and learner == Learner.MAX_MARGIN:
        rate = 0.0
    arguments: dict[str, Any] = {"noise": rate} | spec.arguments | ({"learner": learner} if learner else {})
    if issubclass(spec.task_type, HoldoutTask):
        arguments["test_points"] = test_points
    task = spec.task_type(**arguments)
    if claim.quantity == Target.EXCESS and task.min_risk is None:
        raise NetworkError("the least risk in the class is unknown with this noise, so noise must be 0")
    return spec, task

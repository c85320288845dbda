"""Select the task, the learner and the label noise with which a claim is tested."""

import math
from bisect import bisect
from dataclasses import replace
from functools import lru_cache
from typing import TypeGuard

import numpy as np

from networks import find_dichotomies, trials
from networks.errors import NetworkError
from networks.trials.discrete import MAX_HYPOTHESES, MAX_POINTS
from networks.trials.regression import MAX_CELL_COUNT
from networks.trials.selection import ERM
from pacbounds import classes
from pacbounds.classes import HypothesisClass
from pacbounds.errors import InputError, NotApplicableError
from pacbounds.experiments.adversarial_distribution import (
    build_adversarial_spec,
    count_shattered_points,
    tune_finite_spec,
)
from pacbounds.experiments.claim import BoundUnderTest
from pacbounds.experiments.concept_factory import build_concept_class
from pacbounds.experiments.task_factory import (
    TaskSpec,
    bind_arguments,
    build_finite_spec,
    build_task_spec,
    get_constructor,
    get_enumerable_size,
    reduce_to_one_dimension,
    to_count,
)
from pacbounds.formula.digits import format_count
from pacbounds.questions.query import Target
from pacbounds.theorems.enums import Learner, Trait

REGRESSION_CLASSES = (classes.phi_regressor, classes.pseudo_dimension)
WORST_LEARNERS = {
    Target.ERROR: "worst",
    Target.GAP: "largest-gap",
    Target.ONE_SIDED_GAP: "largest-one-sided-gap",
    Target.EXCESS: ERM,
}
# Labels that are nearly random give every hypothesis a loss of nearly the largest variance.
GAP_NOISE = 0.49
MAX_TABLE_ROWS, MAX_TABLE_POINTS = 5000, 64


def select_noise(claim: BoundUnderTest) -> float:
    """Return the default probability that a label is flipped."""
    if claim.quantity == Target.ERROR or claim.hypotheses.learner not in (Learner.ANY, Learner.POSTERIOR):
        return 0.0
    if claim.quantity != Target.EXCESS:
        return GAP_NOISE
    # The excess risk is largest where the sample can barely detect the bias of the labels.
    vc = claim.hypotheses.vc
    dimension = min(_get_regression_size(claim.hypotheses) or vc.lower or vc.upper or 0, claim.samples)
    return (1 - float(f"{math.sqrt(min(1, (dimension + 2) / claim.samples)):.3g}")) / 2


def select_task_spec(
    claim: BoundUnderTest, distribution: str | None, learner: str | None, *, is_noisy: bool
) -> TaskSpec:
    """Return the task for `claim`, or raise an error that says why there is none."""
    hypotheses = claim.hypotheses
    if is_noisy and hypotheses.traits.keys() & {Trait.PREFERENT_COMPRESSION, Trait.SCENARIO}:
        raise NetworkError("its size includes the misclassified examples, so noise must be 0")
    if get_constructor(hypotheses) in REGRESSION_CLASSES:
        return _select_regression_spec(claim, distribution, learner)
    spec = build_task_spec(hypotheses)
    if spec and learner in (None, *trials.SignChangeTask.learners):
        spec = reduce_to_one_dimension(spec)
    if claim.has_real_loss and Trait.VARIANCE not in hypotheses.traits:
        if get_constructor(hypotheses) is classes.finite:
            spec = build_finite_spec(get_enumerable_size(hypotheses) or MAX_HYPOTHESES)
        spec = _add_abstentions(_set_competitor_error(spec, claim)) if _is_finite(spec) else None
    elif claim.quantity != Target.ERROR:
        spec = _select_agnostic_spec(claim, spec, distribution, learner)
    elif distribution == "hard" or (spec is None and distribution is None):
        spec = build_adversarial_spec(claim)
    elif _is_finite(spec) and not (distribution or is_noisy):
        # A few evenly spaced errors are all large, so the sample would eliminate every competitor.
        spec = tune_finite_spec(spec.arguments["hypothesis_count"], claim)
    if spec is None:
        reason = _explain_missing_task(hypotheses, distribution)
        raise NotApplicableError(f"cannot simulate {hypotheses.name}: {reason}")
    return spec


def _is_finite(spec: TaskSpec | None) -> TypeGuard[TaskSpec]:
    """Return whether `spec` is for a finite class whose competitors and noise may be chosen."""
    return spec is not None and spec.task_type is trials.FiniteTask and "noise" not in spec.arguments


def _set_competitor_error(spec: TaskSpec, claim: BoundUnderTest) -> TaskSpec:
    """For a gap, give the competitors independent fair coins as losses: the union bound is nearly tight."""
    if claim.quantity not in (Target.GAP, Target.ONE_SIDED_GAP):
        return spec
    is_posterior = claim.hypotheses.learner is Learner.POSTERIOR
    return build_finite_spec(spec.arguments["hypothesis_count"], 0.5, is_posterior=is_posterior)


def _add_abstentions(spec: TaskSpec) -> TaskSpec:
    distribution = f"{spec.distribution}, and abstains on 10% of the examples at a loss of 1/2"
    return replace(spec, task_type=trials.BoundedFiniteTask, distribution=distribution)


def _select_agnostic_spec(
    claim: BoundUnderTest, spec: TaskSpec | None, distribution: str | None, learner: str | None
) -> TaskSpec | None:
    """Return a task that has `learner`, which by default computes the supremum over the class exactly."""
    hypotheses = claim.hypotheses
    if _is_finite(spec):
        return _set_competitor_error(spec, claim)
    if hypotheses.learner or not hypotheses.binary:
        return spec
    if spec and distribution != "hard":
        if learner in spec.task_type.learners or (learner and learner not in trials.ShatteredTask.learners):
            return spec
        if distribution == "gaussian":
            raise NetworkError(
                f"the {claim.noun} is not computed exactly on Gaussian inputs; omit distribution, or pass "
                "a learner"
            )
    is_default = distribution is None and learner != "majority"
    if is_default and (table_spec := _build_table_spec(hypotheses)):
        return table_spec
    if distribution == "gaussian" or (point_count := min(count_shattered_points(hypotheses), MAX_POINTS)) < 2:
        return None
    return TaskSpec(
        f"all labellings of {point_count:,} points that it shatters",
        trials.ShatteredTask,
        {"point_count": point_count, "rare_mass": 1 - 1 / point_count},
        "equally likely points",
    )


@lru_cache(maxsize=4)
def _build_table_spec(hypotheses: HypothesisClass) -> TaskSpec | None:
    """Enumerate the labellings of as many Gaussian points as the growth bound allows, if the class can."""
    if (
        not hypotheses.growth_bounds
        or not 1 <= (input_count := _count_inputs(hypotheses)) <= MAX_TABLE_POINTS
    ):
        return None
    sizes = range(1, MAX_TABLE_POINTS + 1)
    point_count = bisect(sizes, False, key=lambda size: bool(hypotheses.growth(size) > MAX_TABLE_ROWS))
    if point_count < 2 * hypotheses.vc.lower:
        return None
    # The enumerators are exact, and faster on integers.
    points = (
        (1000 * np.random.default_rng(0).standard_normal((point_count, input_count))).astype(int).tolist()
    )
    try:
        concept = build_concept_class(hypotheses, points, None, None)
        labellings = list(find_dichotomies(points, concept, progress=False))
    except InputError, NetworkError:  # The class has no enumerator, or none for real inputs.
        return None
    return TaskSpec(
        f"its {len(labellings):,} labellings of {point_count} Gaussian points",
        trials.TableTask,
        {"labellings": labellings},
        "those points, equally likely, and a random target from the class",
    )


def _count_inputs(hypotheses: HypothesisClass) -> int:
    """Return the input dimension of a concrete class, or 0 if it has none."""
    if (constructor := get_constructor(hypotheses)) in (None, classes.squares, classes.convex_polygons):
        return 0 if constructor is None else 2
    arguments = bind_arguments(hypotheses)
    for name in "cls", "member", "members", "n", "inputs", "features", "sizes":
        if (value := arguments.get(name)) is not None:
            value = value[0] if name in ("members", "sizes") else value
            is_class = name in ("cls", "member", "members")
            return _count_inputs(classes.to_class(value)) if is_class else to_count(value)
    return int(constructor in (classes.thresholds, classes.intervals))


def _get_regression_size(hypotheses: HypothesisClass) -> int:
    """Return the weight count or the pseudo-dimension of a regression class, and 0 for any other."""
    is_regression = get_constructor(hypotheses) in REGRESSION_CLASSES
    return to_count(*bind_arguments(hypotheses).values()) if is_regression else 0


def _select_regression_spec(claim: BoundUnderTest, distribution: str | None, learner: str | None) -> TaskSpec:
    size = _get_regression_size(claim.hypotheses)
    is_gaussian = distribution == "gaussian" or learner == "least-squares"
    if get_constructor(claim.hypotheses) is classes.pseudo_dimension:
        if size < 2:
            return _add_abstentions(_set_competitor_error(build_finite_spec(size + 1), claim))
        if is_gaussian:
            raise NetworkError("it has no concrete form for Gaussian inputs; try phi_regressor")
        size //= 2
    elif distribution != "hard" and (is_gaussian or (learner is None and claim.quantity == Target.ERROR)):
        return TaskSpec(
            f"linear regression on {format_count(size, 'input')}, with the squared error clipped at 1",
            trials.LinearRegressionTask,
            {"inputs": size},
            "Gaussian inputs, and a linear target plus Gaussian noise",
        )
    size = min(size, MAX_CELL_COUNT)
    return TaskSpec(
        f"a Φ-net on the indicators of {format_count(size, 'cell')}, with the absolute error clipped at 1",
        trials.RegressogramTask,
        {"cell_count": size},
        "equally likely cells, and labels within 1/8 of 0 or 1",
    )


def _explain_missing_task(hypotheses: HypothesisClass, distribution: str | None) -> str:
    if not hypotheses.binary:
        return "trials require one binary output"
    if hypotheses.learner:
        return "it specifies a learner, and none of that kind is built in for this distribution"
    if distribution == "gaussian":
        return 'it has no concrete form for Gaussian inputs; try the distribution "hard"'
    reason = "it is not known to shatter two points, as the hard distribution requires"
    return reason if distribution else f"it has no built-in concrete form, and {reason}"

"""Distributions that are tuned to refute a claim, before any sample is drawn."""

from collections.abc import Callable

import numpy as np
lazy from scipy.special import bdtrc

from networks import trials
from networks.trials.discrete import MAX_POINTS
from networks.trials.statistics import ROUNDING_TOLERANCE
from networks.validation import Floats
from pacbounds import classes
from pacbounds.classes import HypothesisClass
from pacbounds.experiments.claim import BoundUnderTest
from pacbounds.experiments.task_factory import (
    TaskSpec,
    bind_arguments,
    build_finite_spec,
    get_constructor,
    get_enumerable_size,
    to_count,
)
from pacbounds.formula.digits import format_count
from pacbounds.theorems.enums import Learner, Trait

RELATIVE_MARGIN = 1e-6


def build_adversarial_spec(claim: BoundUnderTest) -> TaskSpec | None:
    """Return the task for `distribution="hard"`, or None if the class has none."""
    hypotheses = claim.hypotheses
    if hypotheses.learner or not hypotheses.binary:
        return None
    if get_constructor(hypotheses) is classes.rbf:
        arguments = bind_arguments(hypotheses)
        is_adaptive_gaussian = (arguments["placed"], arguments["kernel"]) == ("adaptive", "gaussian")
        if is_adaptive_gaussian and arguments["bias"] and arguments["inputs"] is None:
            return _build_unit_vector_spec(to_count(arguments["centres"]), max(10_000, 4 * claim.samples))
    if size := get_enumerable_size(hypotheses):
        return tune_finite_spec(size, claim)
    point_count = min(count_shattered_points(hypotheses), MAX_POINTS)
    return _build_shattered_spec(point_count, claim) if point_count >= 2 else None


def add_margin(error: float) -> float:
    """Return an error that exceeds `error` by more than the rounding tolerance of a trial."""
    return error * (1 + RELATIVE_MARGIN) + 2 * ROUNDING_TOLERANCE


def tune_finite_spec(size: int, claim: BoundUnderTest) -> TaskSpec:
    """Return the task for `size` hypotheses, with the competitors' error tuned to `claim`."""
    error = _choose_error(lambda eps: 1 - (1 - (1 - eps) ** claim.samples) ** (size - 1), claim)
    return build_finite_spec(size, error, is_posterior=claim.hypotheses.learner is Learner.POSTERIOR)


def count_shattered_points(hypotheses: HypothesisClass) -> int:
    """A network given only by its size is represented by one node, which shatters a point per weight."""
    match get_constructor(hypotheses):
        case classes.sparse:
            arguments = bind_arguments(hypotheses)
            dense_count = count_shattered_points(classes.to_class(arguments["cls"]))
            return min(to_count(arguments["nonzero"]), dense_count)
        case classes.threshold_net:
            arguments = bind_arguments(hypotheses)
            return to_count(arguments["weights"]) - to_count(arguments["nodes"]) + 1
        case classes.equivalence_net:
            return to_count(bind_arguments(hypotheses)["weights"])
        case classes.phi_net:
            return int(hypotheses.traits[Trait.PHI_NET]["W"])
        case classes.finite:
            return to_count(hypotheses.vc.upper)
    return int(hypotheses.vc.lower)


def _build_unit_vector_spec(centres: int, inputs: int) -> TaskSpec:
    return TaskSpec(
        f"a bias and {format_count(centres, 'gaussian unit')} at k-means centres",
        trials.UnitVectorTask,
        {"centres": centres, "inputs": inputs},
        f"inputs uniform on the unit vectors of R^{inputs}, and the constant target 1",
    )


def _build_shattered_spec(point_count: int, claim: BoundUnderTest) -> TaskSpec:
    rare_count = point_count - 1
    counts = np.unique(np.geomspace(1, rare_count, 500).round().astype(int))

    def compute_tails(eps: float) -> Floats:
        """For each k in `counts`, approximate P[k or more rare points of mass eps/k are not sampled]."""
        tails = bdtrc(counts - 1, rare_count, (1 - eps / counts) ** claim.samples)
        return np.asarray(tails * (eps * rare_count <= counts))

    error = _choose_error(lambda eps: compute_tails(eps).max(), claim)
    rare_mass = min(1.0, float(f"{error * rare_count / counts[compute_tails(error).argmax()]:.8g}"))
    return TaskSpec(
        f"all labellings of {point_count:,} points that it shatters",
        trials.ShatteredTask,
        {"point_count": point_count, "rare_mass": rare_mass},
        f"the lower bound's distribution, in which all points but one have total probability {rare_mass:.4g}",
    )


def _choose_error(compute_tail: Callable[[float], float], claim: BoundUnderTest) -> float:
    """Return an error just above the bound if its tail exceeds delta, and otherwise a high quantile."""
    delta = float(claim.delta)
    error = add_margin(float(claim.compute_bound(0) or 1))
    if error < 1 and compute_tail(error) > delta:
        return error
    target_tail, low, high = min(max(1.5 * delta, 0.01), (1 + delta) / 2), 1e-15, 1.0
    for _ in range(24):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if compute_tail(middle) >= target_tail else (low, middle)
    return float(f"{low:.4g}")

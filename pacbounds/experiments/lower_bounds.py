"""The distributions behind the sample complexity lower bounds, each with its Bayes-optimal learner."""

import numpy as np

from networks import trials
from networks.trials.discrete import MAX_POINTS
from pacbounds import classes
from pacbounds.errors import NotApplicableError
from pacbounds.experiments.adversarial_distribution import add_margin
from pacbounds.experiments.claim import BoundUnderTest
from pacbounds.experiments.task_factory import TaskSpec, get_constructor
from pacbounds.numeric.evaluation import Values
from pacbounds.questions.query import Target
from pacbounds.solvers.hard_distributions import HardDistribution, NoisyPoints, UnseenPoints
from pacbounds.theorems.families import lower_bounds as records

MAX_CANDIDATE_COUNTS = 400
# Below this error, a margin for rounding would make the distribution easier, so ties are left undecided.
MIN_ERROR_WITH_MARGIN = 1e-5
AGNOSTIC_THEOREMS = (records.agnostic_necessary.name, records.agnostic_necessary_poisson.name)


def build_lower_bound_spec(claim: BoundUnderTest) -> TaskSpec:
    """Return the task on which no learner is less likely to fail than the task's own."""
    hypotheses, answer, eps = claim.hypotheses, claim.necessary, float(claim.error or 0)
    if not hypotheses.binary or hypotheses.learner or claim.has_real_loss:
        raise NotApplicableError(
            "the lower bounds are for a fixed class with one binary output and the 0-1 loss"
        )
    # A lower bound for the realizable case is one for the excess risk too.
    is_agnostic = claim.quantity == Target.EXCESS and (answer is None or answer.theorem in AGNOSTIC_THEOREMS)
    has_two_thresholds = get_constructor(hypotheses) is classes.thresholds and not is_agnostic
    dimension = 2 if has_two_thresholds else int(hypotheses.vc.lower)
    if not 2 <= dimension <= MAX_POINTS:
        raise NotApplicableError(
            f"a lower bound is simulated on 2 to {MAX_POINTS:,} shattered points, and {hypotheses.name} is "
            f"known to shatter {dimension:,}"
        )
    threshold = add_margin(eps) if eps >= MIN_ERROR_WITH_MARGIN else eps
    values: Values = {"d": dimension, "eps": claim.error, "delta": claim.delta}
    if is_agnostic:
        bias = min(1.0, threshold * dimension / int(_select_parameters(NoisyPoints(), values, claim)["t"]))
        arguments = {"rare_mass": 1 - 1 / dimension, "noise": (1 - bias) / 2, "learner": "majority"}
        return _build_spec(dimension, arguments, "equally likely points with random labels")
    is_deterministic = answer is not None and answer.theorem == records.necessary_examples.name
    if is_deterministic and (1 - eps) ** claim.samples > claim.delta:
        # A deterministic learner's label for one unseen point is wrong for one of two targets.
        arguments = {"rare_mass": threshold, "learner": "worst"}
        return _build_spec(2, arguments, f"one point of probability {eps:.4g}, and the worst target")
    parameters = _select_parameters(UnseenPoints(), values, claim)
    rare_count, mass = int(parameters["D"]), threshold / int(parameters["j"])
    arguments = {"rare_mass": min(1.0, rare_count * mass), "learner": "majority"}
    return _build_spec(rare_count + 1, arguments, f"random labels; all points but one have mass {mass:.4g}")


def _select_parameters(distribution: HardDistribution, values: Values, claim: BoundUnderTest) -> Values:
    """Return the parameters of the theorem's answer if it has them, and otherwise the hardest ones."""
    if claim.necessary is not None and (count := claim.necessary.parameters.get(distribution.count_symbol)):
        return distribution.list_parameters(values, int(count))[0]
    counts = np.unique(np.geomspace(*distribution.get_count_range(values), MAX_CANDIDATE_COUNTS).round())
    candidates = (distribution.list_parameters(values, int(count))[0] for count in counts)
    return max(candidates, key=lambda parameters: distribution.estimate(parameters, claim.samples))


def _build_spec(point_count: int, arguments: dict[str, object], distribution: str) -> TaskSpec:
    return TaskSpec(
        f"its labellings of {point_count:,} points",
        trials.ShatteredTask,
        {"point_count": point_count, **arguments},
        f"the lower bound's distribution: {distribution}",
    )

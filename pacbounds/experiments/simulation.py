"""The result of a simulation, and its verdict."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from networks.trials import Task, TrialResults, compute_binomial_interval
from networks.trials.selection import ERM, GAP_SIGNS
from networks.validation import Floats, validate_integer
from pacbounds.experiments.claim import BoundUnderTest
from pacbounds.experiments.task_factory import TaskSpec
from pacbounds.experiments.task_selection import WORST_LEARNERS
from pacbounds.formula.digits import format_count
from pacbounds.numeric.evaluation import Number, format_value
from pacbounds.numeric.rounding import DIGITS, format_decimal
from pacbounds.questions.query import Target
from pacbounds.rendering.document import Document, ItemList, Math, Paragraph, Prose
from pacbounds.rendering.renderable import Json, Renderable


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Renderable):
    """The result of `simulate`. The claim is `refuted` only if all of `interval` lies above delta.

    A lower bound claims a failure rate above delta, so it is refuted only if none of `interval` is.

    Attributes
    ----------
    task : networks.Task
        The concrete class, distribution and learner.
    trial_results : networks.TrialResults
        The mistake count and the true error of each trial.
    confidence : float
        The confidence level of `interval`.
    options : dict
        The keyword arguments with which `simulate` repeats the run at another sample size.

    Examples
    --------
    >>> import pacbounds as pb
    >>> simulation = pb.simulate("thresholds", samples=100, delta=0.05, trials=200)
    >>> simulation.verdict, simulation.trials, simulation.interval[1] < 0.1
    ('upheld', 200, True)
    """

    claim: BoundUnderTest
    spec: TaskSpec
    task: Task
    trial_results: TrialResults
    confidence: float
    options: dict[str, Any]

    @property
    def trials(self) -> int:
        """The number of trials."""
        return len(self.trial_results)

    @property
    def errors(self) -> Floats:
        """The true error (risk) of each trial's hypothesis."""
        return self.trial_results.errors

    @cached_property
    def values(self) -> Floats:
        """The quantity that the claim is about in each trial: the true error, the gap or the excess risk."""
        differences = self.errors - self._baselines
        return np.abs(differences) if self.claim.quantity == Target.GAP else differences

    @property
    def stand_in(self) -> str:
        """A description of the concrete class that was simulated."""
        return self.spec.description

    @cached_property
    def median_mistakes(self) -> float:
        """The median mistake count, or total loss, of the trials to which the claim applies."""
        totals = np.sort(self._totals[np.isfinite(self.bounds)])
        return totals.item((len(totals) - 1) // 2)

    @property
    def error(self) -> Number:
        """The bound that was tested. If it depends on the mistake count, its value at `median_mistakes`."""
        return self.claim.compute_bound(self.median_mistakes)

    @property
    def theorem(self) -> str | None:
        """The name of the theorem that gives the bound, or None if the bound was an argument."""
        if self.claim.necessary is not None:
            return self.claim.necessary.theorem
        return self.claim.certify_bound(self.median_mistakes).theorem if self.claim.error is None else None

    @cached_property
    def bounds(self) -> Floats:
        """The bound for each trial, which is infinite where the claim does not apply."""
        counts, indices = np.unique(self._totals, return_inverse=True)
        bounds = map(self.claim.compute_bound, counts.tolist())
        return np.array([math.inf if bound is None else float(bound) for bound in bounds])[indices]

    @property
    def uncovered(self) -> int:
        """The number of trials with more mistakes than the theorem allows."""
        return int(np.isinf(self.bounds).sum())

    @property
    def failures(self) -> int:
        """The number of trials in which the entire interval for its value is above the bound."""
        return int((self._value_intervals[0] > self.bounds).sum())

    @property
    def undecided(self) -> int:
        """The number of trials in which the interval for its value contains the bound."""
        return int((self._value_intervals[1] > self.bounds).sum()) - self.failures

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The Clopper-Pearson interval for the failure rate, widened to allow for holdout estimates."""
        counts = [self.failures, self.failures + self.undecided]
        lower, upper = compute_binomial_interval(counts, self.trials, 1 - self.confidence)
        return max(0.0, float(lower[0]) - self._tail_alpha), min(1.0, float(upper[1]) + self._tail_alpha)

    @property
    def refuted(self) -> bool:
        """Whether all of `interval` is above delta or, for a lower bound, none of it is."""
        if self.claim.is_lower_bound:
            return bool(self.interval[1] <= self.claim.delta)
        return bool(self.interval[0] > self.claim.delta)

    @property
    def verdict(self) -> str:
        """Either "refuted" or "upheld", which means not refuted."""
        return "refuted" if self.refuted else "upheld"

    @property
    def measured_error(self) -> float:
        """The 1 - delta quantile of `values`."""
        return float(np.quantile(self.values, 1 - float(self.claim.delta), method="inverted_cdf"))

    @property
    def looseness(self) -> float:
        """The largest divisor of the bound with which it holds in a fraction 1 - delta of the trials."""
        ratio = np.quantile(self.values / self.bounds, 1 - float(self.claim.delta), method="inverted_cdf")
        return 1 / float(ratio) if ratio > 0 else math.inf

    @property
    def _tail_alpha(self) -> float:
        """The probability that an endpoint of one trial's interval is on the wrong side of its true error."""
        return 0.0 if self.trial_results.is_exact else max(float(self.claim.delta) / 100, 1e-12)

    @cached_property
    def _value_intervals(self) -> tuple[Floats, Floats]:
        endpoints = self.trial_results.error_intervals(2 * self._tail_alpha or 0.5)
        lower, upper = (errors - self._baselines for errors in endpoints)
        if self.claim.quantity == Target.GAP:
            return np.maximum(lower, -upper), np.maximum(upper, -lower)
        return lower, upper

    @property
    def _baselines(self) -> Floats | float:
        """What is subtracted from the true errors to give the quantity."""
        if self.claim.quantity in (Target.GAP, Target.ONE_SIDED_GAP):
            return self.trial_results.mistakes / self.claim.samples
        return (self.task.min_risk or 0.0) if self.claim.quantity == Target.EXCESS else 0.0

    @cached_property
    def _totals(self) -> NDArray[np.int64 | np.float64]:
        """The mistake counts. Real totals are rounded up to three digits, so that trials share bounds."""
        totals = self.trial_results.mistakes
        if not self.task.has_real_loss:
            return totals
        scales = 10 ** (2 - np.floor(np.log10(totals.clip(min=0.01))))
        return np.asarray(np.minimum((np.ceil(totals * scales) / scales).round(4), self.claim.samples))

    @property
    def _is_exhaustive(self) -> bool:
        """Whether each value is the maximum over the hypotheses that the claim covers."""
        if self.task.learner != WORST_LEARNERS[self.claim.quantity]:
            return False
        return self.task.is_exhaustive or self.claim.quantity != Target.ERROR

    @property
    def _is_gap_underestimated(self) -> bool:
        return self.claim.keyword == Target.GAP and not (self._is_exhaustive or self.claim.hypotheses.learner)

    @property
    def _seed(self) -> int:
        return validate_integer(self.options["seed"], "seed")

    def to_json(self) -> dict[str, Json]:
        """Return the result as a JSON object, as `--json` prints it."""
        return {
            "value": self.failures,
            "verdict": self.verdict,
            "refuted": self.refuted,
            "failures": self.failures,
            "undecided": self.undecided,
            "uncovered": self.uncovered,
            "trials": self.trials,
            "interval": list(self.interval),
            "confidence": self.confidence,
            "quantity": self.claim.quantity.value,
            "lower_bound": self.claim.is_lower_bound,
            "error": format_decimal(self.error, DIGITS, up=True),
            "delta": format_decimal(self.claim.delta, DIGITS, up=True),
            "theorem": self.theorem,
            "mistakes": self.median_mistakes,
            "looseness": self.looseness if math.isfinite(self.looseness) else None,
            "measured_error": self.measured_error,
            "mean_error": float(self.values.mean()),
            "largest_error": float(self.values.max()),
            "exact_errors": self.trial_results.is_exact,
            "class": self.claim.hypotheses.name,
            "stand_in": self.stand_in,
            "data": self.spec.distribution,
            "learner": self.task.learner,
            "exhaustive": self._is_exhaustive,
            "noise": self.task.noise,
            "samples": self.claim.samples,
            "seed": self._seed,
            "notes": self._list_notes(),
        }

    def to_document(self) -> Document:
        """Return the verdict, the claim, the statistics, the setup and the notes."""
        claim, values, percentage = self.claim, self.values, 100 * self.confidence
        lower = format_decimal(Fraction(self.interval[0]), 3, up=False)
        upper = format_decimal(Fraction(self.interval[1]), 3, up=True)
        counts = f"{format_count(self.failures, 'failure')} in {format_count(self.trials, 'trial')}"
        if self.undecided:
            counts += f", and {self.undecided:,} undecided"
        summary: list[Prose] = [
            self._describe_claim(),
            f"The failure rate is between {lower} and {upper}, with {percentage:.12g}% confidence.",
            f"The {claim.noun}s have mean {values.mean():.3g}, `1 - delta` quantile "
            f"{self.measured_error:.3g} and maximum {values.max():.3g}.{self._describe_looseness()}",
        ]
        return [
            Paragraph([f"{self.verdict}: {counts}"]),
            Paragraph(summary),
            ItemList("Setup", self._describe_setup()),
            ItemList("Notes", self._list_notes()),
        ]

    def _describe_claim(self) -> Prose:
        claim, bound = self.claim, format_decimal(self.error, 6, up=True)
        examples, delta = format_count(claim.samples, "example"), Math(format_value(claim.delta))
        if claim.is_lower_bound:
            source = f" (by {self.theorem})" if self.theorem else ""
            return (
                t"Claim: {examples} are too few{source}: on the distribution below, the {claim.noun} of the "
                t"best learner is above {bound} with probability above {delta}."
            )
        if claim.error is None:
            source = f"by {self.theorem if claim.theorem is None else claim.theorem.name}"
            if claim.quantity == Target.ERROR and self.task.has_real_loss:
                source += f", for an empirical risk of {self.median_mistakes / claim.samples:.3g}"
            elif claim.quantity == Target.ERROR:
                source += f", for {format_count(int(self.median_mistakes), 'mistake')}"
            bound += f" ({source})"
        return t"Claim: on {examples} the {claim.noun} is at most {bound}, except with probability {delta}."

    def _describe_looseness(self) -> str:
        if self.claim.is_lower_bound:
            return ""
        if math.isinf(self.looseness):
            return " The looseness is undefined."
        if self.looseness < 1:
            return f" The bound is too low by a factor of {1 / self.looseness:.3g} on these trials."
        if self.task.learner == "worst" and not self.task.is_exhaustive:
            return f" The bound is loose by a factor of at most {self.looseness:.3g} (local search)."
        if self._is_gap_underestimated:
            return f" The bound is loose by a factor of at most {self.looseness:.3g}."
        return f" The bound is loose by a factor of {self.looseness:.3g}."

    def _describe_setup(self) -> list[Prose]:
        task, test_count = self.task, int(self.trial_results.test_counts.max())
        constraint = "with no more mistakes than the target" if task.noise else "consistent with the sample"
        if task.has_real_loss:
            constraint = "with no more loss than the target"
        scope = "exhaustive" if task.is_exhaustive else "local"
        learners = {"worst": f"the worst hypothesis {constraint}, by {scope} search"}
        if self.claim.quantity != Target.ERROR:
            learners[ERM] = "ERM with the worst tie-breaking, by exhaustive search"
            learners |= dict.fromkeys(GAP_SIGNS, "the hypothesis with the largest gap, by exhaustive search")
        if self.claim.is_lower_bound:
            learners["majority"] = "each point's majority label, which is Bayes-optimal"
        noise = f"; each label is flipped with probability {task.noise:g}" if task.noise else ""
        method = f"estimated on a holdout set of {test_count:,} points" if test_count else "exact"
        return [
            t"Class: {self.claim.hypotheses.name}, as {self.stand_in}.",
            f"Data: {self.spec.distribution}{noise}. Seed {self._seed}.",
            f"Learner: {learners.get(task.learner, task.learner)}.",
            f"True errors: {method}.",
        ]

    def _list_notes(self) -> list[str]:
        results, is_upheld = self.trial_results, not self.refuted
        if self.claim.is_lower_bound and self.refuted:
            return ["Another distribution may be harder: only this witness for the claim is refuted."]
        if self.claim.is_lower_bound:
            is_decided = self.interval[0] > self.claim.delta
            return [] if is_decided else ["These trials are too few to separate the failure rate from delta."]
        count_noun = "empirical risk" if self.task.has_real_loss else "mistake count"
        finite_bounds = self.bounds[np.isfinite(self.bounds)]
        notes = {
            f"Each trial is compared with the bound for its {count_noun}.": np.ptp(finite_bounds) > 0,
            f"{self.uncovered:,} trials have more mistakes than the theorem allows.": self.uncovered,
            "One learner's gap is a lower estimate of the supremum over the class.": (
                self._is_gap_underestimated
            ),
            "A bound of 1 is vacuous: no trial can exceed it.": self.error >= 1,
            "No hypothesis differed from its target, so these trials would uphold almost any bound: "
            "try the hard distribution, or noise.": is_upheld
            and not results.disagreements.any()
            and self.claim.keyword != Target.GAP,
            "More test points would decide the undecided trials.": self.undecided and not results.is_exact,
            "These trials are too few to show that the failure rate is below delta.": (
                is_upheld and self.interval[1] > float(self.claim.delta)
            ),
            "Trials can refute a claim, but not prove it for other distributions or learners.": is_upheld,
        }
        return [note for note, is_applicable in notes.items() if is_applicable]

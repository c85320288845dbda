"""Confidence limits on a metric, with one delta for all of them, and their explanation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from string.templatelib import Template

import numpy as np
from numpy.typing import NDArray

from pacbounds.answer import Answer, Explanation
from pacbounds.classes import HypothesisClass, finite
from pacbounds.classes.registry import ClassLike, to_class
from pacbounds.errors import InputError, NotApplicableError, UndecidedError
from pacbounds.formula.digits import format_count
from pacbounds.models.description import ModelClass
from pacbounds.models.means import MeanBounder, Sample
from pacbounds.models.metrics import MetricEvaluator, Scope
from pacbounds.models.observations import (
    Codes,
    Observations,
    check_encoding,
    list_labels,
    require_same_spelling,
)
from pacbounds.models.options import Metric, Options
from pacbounds.models.result import CertifiedError, format_estimate
from pacbounds.numeric.evaluation import Number
from pacbounds.numeric.rounding import format_decimal
from pacbounds.questions import risk, sample_size
from pacbounds.questions.budget import DeltaBudget
from pacbounds.rendering.document import Prose
from pacbounds.theorems.enums import Learner

_DEFINITIONS = {
    Metric.RECALL: ", the probability that an example of the class is predicted as such,",
    Metric.PRECISION: ", the probability that a prediction of the class is correct,",
    Metric.FALSE_POSITIVE_RATE: ", the probability that another class is predicted as this one,",
}


def validate_trained_class(cls: ClassLike | None) -> HypothesisClass | None:
    """Return the class that a model was selected from, if the rows are its training data."""
    hypotheses = None if cls is None else to_class(cls)
    if hypotheses and (hypotheses.symbols or hypotheses.learner not in (Learner.ANY, Learner.CENTRES)):
        raise InputError(f"trained requires a class whose sizes are numbers, not {hypotheses.name}")
    return hypotheses


def compute_limits(
    observations: Observations,
    options: Options,
    hypotheses: HypothesisClass | None = None,
    assumptions: Sequence[Prose] = (),
    is_distinct: NDArray[np.bool_] | None = None,
) -> CertifiedError:
    """Return the limits for a holdout set or, with `hypotheses`, for training examples.

    With `is_distinct`, a mask of the rows that are not repeats, they enclose the limits on those rows too.
    """
    (y_true, *predictions), labels = observations.outcomes
    if observations.is_paired and options.metric == Metric.PRECISION:
        raise InputError(
            "versus does not apply to precision, which each model averages over different rows: certify "
            "each model with tried=2"
        )
    evaluator = MetricEvaluator(observations, options)
    if hypotheses:
        _require_training_support(evaluator, hypotheses)
    notes: list[Prose] = []
    for y_pred in predictions if labels else ():
        true_labels, predicted_labels = list_labels(y_true, labels), list_labels(y_pred, labels)
        notes += check_encoding(true_labels, predicted_labels)
        if observations.is_paired or not _is_conservative_for_unknown_labels(options):
            require_same_spelling(true_labels, predicted_labels)
    return _Certifier(evaluator, hypotheses, assumptions, notes, is_distinct).certify_all_scopes()


def _is_conservative_for_unknown_labels(options: Options) -> bool:
    """Return whether a prediction that matches no class can only weaken the limits."""
    if options.metric in (Metric.PRECISION, Metric.FALSE_POSITIVE_RATE):
        return False
    return not (options.has_upper if options.metric.is_higher_better else options.has_lower)


def _require_training_support(evaluator: MetricEvaluator, hypotheses: HypothesisClass) -> None:
    observations, options = evaluator.observations, evaluator.options
    unsupported_features = {
        f"the metric {options.metric}": options.metric != Metric.ERROR and not options.metric.is_regression,
        "a lower limit": options.has_lower,
        "anytime": options.is_anytime,
        "per_class": options.is_per_class,
        "subgroups": observations.subgroups is not None,
        "groups": observations.groups is not None,
        "versus": observations.is_paired,
    }
    if name := next((name for name, is_requested in unsupported_features.items() if is_requested), None):
        raise InputError(
            f"{name} requires a test set: training data give only an upper limit on the overall error, "
            "absolute_error or squared_error"
        )
    columns, labels = observations.outcomes
    if labels and hypotheses.binary and (label_count := len(list_labels(columns[1], labels))) > 2:
        raise InputError(f"{hypotheses.name} predicts two labels, and the predictions have {label_count:,}")


@dataclass(frozen=True)
class _Certifier:
    evaluator: MetricEvaluator
    hypotheses: HypothesisClass | None
    assumptions: Sequence[Prose]
    notes: Sequence[Prose]
    is_distinct: NDArray[np.bool_] | None

    @property
    def options(self) -> Options:
        return self.evaluator.options

    @property
    def observations(self) -> Observations:
        return self.evaluator.observations

    @property
    def sample_kind(self) -> str:
        return "training" if self.hypotheses else "test"

    @cached_property
    def scopes(self) -> list[Scope]:
        return self.evaluator.list_scopes()

    @cached_property
    def budget(self) -> DeltaBudget:
        options = self.options
        # A confidence sequence is two-sided already.
        side_count = 2 if options.is_two_sided and not options.is_anytime else 1
        return (
            DeltaBudget(options.delta)
            .divide(options.tried, "the models that were tried")
            .divide(
                len(self.scopes),
                "the classes" if self.evaluator.category_kind == "class" else "the subgroups",
            )
            .divide(side_count, "the lower and the upper limit")
            .divide(1 + self.observations.is_paired, "the positive and the negative part of the difference")
        )

    @cached_property
    def is_error_count(self) -> bool:
        """Whether the answer is one upper limit on the probability of a mistake."""
        observations, options = self.observations, self.options
        is_single = not (observations.is_paired or observations.groups or self.evaluator.category_kind)
        return options.metric == Metric.ERROR and is_single and not (options.has_lower or options.is_anytime)

    def certify_all_scopes(self) -> CertifiedError:
        """Return the limits of the one scope, or those that enclose the limits of all scopes."""
        results = [self._certify_scope(scope) for scope in self.scopes]
        if not (kind := self.evaluator.category_kind):
            return results[0]
        options, theorems = self.options, list(dict.fromkeys(result.theorem for result in results))
        lower, upper = min(result.lower for result in results), max(result.upper for result in results)
        metric = self._describe_metric(Scope(self.evaluator.positive))
        summary = t"In each {kind} at once, the true {metric} {self._describe_claim('')}"

        def explain() -> Explanation:
            sources = dict.fromkeys(result.explanation.source for result in results)
            return self._build_explanation(summary, "; ".join(filter(None, sources)), self._list_steps())

        categories = [scope.label if kind == "class" else scope.subgroup for scope in self.scopes]
        mistakes = [result.mistakes or 0 for result in results]
        is_partition = kind == "subgroup" or options.metric != Metric.FALSE_POSITIVE_RATE
        groups = self.observations.groups
        return replace(
            results[0],
            value=upper if options.has_upper else lower,
            theorem=" and ".join(theorems),
            explain=explain,
            parameters={"delta": self.budget.remaining},
            lower=lower,
            upper=upper,
            estimate=None,
            baseline=None,
            samples=len(groups.labels if groups else self.observations.outcomes.columns[0]),
            mistakes=sum(mistakes) if is_partition and not options.metric.is_regression else None,
            useful=all(result.useful for result in results),
            parts=dict(zip(categories, results, strict=True)),
            is_trivial=all(result.is_trivial for result in results),
            qualifier=f"in each {kind}",
        )

    def _certify_scope(self, scope: Scope) -> CertifiedError:
        options, observations, scale = self.options, self.observations, Fraction(self.options.max_value)
        rows = self.evaluator.select_rows(scope)
        row_sets = [rows] if self.is_distinct is None else [rows, rows[self.is_distinct[rows]]]
        candidates = [self.evaluator.compute_samples(scope, each) for each in row_sets]
        bounder = MeanBounder(self.hypotheses or finite(1), self.budget.remaining, options.is_anytime)
        limits = [self._bound_samples(samples, bounder) for samples in candidates]
        lower, upper = min(low for low, _ in limits) * scale, max(high for _, high in limits) * scale
        sample, *subtracted_samples = candidates[0]
        estimate = (sample.mean - sum(each.mean for each in subtracted_samples)) * scale
        baseline, baseline_name = self.evaluator.compute_baseline(scope)
        baseline *= scale
        is_higher_better = options.metric.is_higher_better
        is_useful = lower > baseline if is_higher_better else upper < baseline
        is_trivial = (lower, upper) == (-scale if subtracted_samples else 0, scale)
        misses_baseline = not is_useful and (options.has_lower if is_higher_better else options.has_upper)
        comparison = f"not {'above' if is_higher_better else 'below'} the {baseline_name} baseline"
        required_sample_size = None
        if misses_baseline and self.is_error_count:
            required_sample_size = _estimate_useful_sample_size(
                bounder.hypotheses, sample, baseline, bounder.delta
            )
        trivial_answer = Answer("", "<=", 1, "the trivial bound", Explanation(""))
        answer = max(bounder.answers, key=lambda each: float(each.value), default=trivial_answer)
        mistakes = self._count_mistakes(rows)

        def explain() -> Explanation:
            has_one_theorem = len(bounder.answers) == len(row_sets) and not options.has_lower
            steps = self._list_steps(answer.explanation.steps if has_one_theorem else ())
            if self.is_error_count:
                counts = self._format_counts(mistakes or 0, sample.unit_count)
                summary = t"The model made {counts}. Its true error "
                notes = [_describe_baseline(estimate, baseline, required_sample_size, self.sample_kind)]
            else:
                units = f"{self.sample_kind} {'group' if observations.groups else 'example'}"
                summary = (
                    t"The {self._describe_metric(scope)} is "
                    t"{format_estimate(estimate) if len(rows) else 'undefined'} "
                    t"on {format_count(sample.unit_count, units)}. Its true value"
                    t"{'' if subtracted_samples else _DEFINITIONS.get(options.metric, '')} "
                )
                notes = [
                    f"The bound is {comparison}, which is {format_estimate(baseline)} on these examples."
                ]
            summary += self._describe_claim("this")
            base = self._build_explanation(summary, answer.explanation.source, steps, answer.explanation)
            return replace(base, notes=(*base.notes, *(notes if misses_baseline else ())))

        return CertifiedError(
            f"{options.metric.noun} difference" if subtracted_samples else options.metric.noun,
            "<=" if options.has_upper else ">=",
            upper if options.has_upper else lower,
            answer.theorem,
            explain,
            answer.parameters,
            is_probability=self.is_error_count,
            rounds_up=options.has_upper,
            samples=sample.unit_count,
            mistakes=mistakes,
            baseline=baseline,
            needed=required_sample_size,
            lower=lower,
            upper=upper,
            estimate=estimate if len(rows) else None,
            useful=is_useful,
            is_two_sided=options.is_two_sided,
            is_trivial=is_trivial,
            qualifier=comparison if misses_baseline and not is_trivial else "",
        )

    def _bound_samples(self, samples: list[Sample], bounder: MeanBounder) -> tuple[Fraction, Fraction]:
        """Return the limits on the mean of the first sample, minus that of the second if there is one."""
        sample, *subtracted_samples = samples
        lower, upper = Fraction(-len(subtracted_samples)), Fraction(1)
        if self.options.has_lower:
            lower = bounder.compute_lower_limit(sample) - sum(
                map(bounder.compute_upper_limit, subtracted_samples)
            )
        if self.options.has_upper:
            upper = bounder.compute_upper_limit(sample) - sum(
                map(bounder.compute_lower_limit, subtracted_samples)
            )
        return lower, upper

    def _count_mistakes(self, rows: Codes) -> int | None:
        (y_true, y_pred, *_), labels = self.observations.outcomes
        return int(np.count_nonzero(y_true[rows] != y_pred[rows])) if labels else None

    def _format_counts(self, mistakes: int, row_count: int) -> str:
        return (
            f"{format_count(mistakes, 'mistake')} on {format_count(row_count, f'{self.sample_kind} example')}"
        )

    def _describe_metric(self, scope: Scope) -> str:
        options = self.options
        has_mean = options.metric.is_regression or options.metric == Metric.COST
        name = f"mean {options.metric.noun}" if has_mean else options.metric.noun
        if options.is_clipped:
            name += f" (each clipped at {options.max_value:.15g})"
        difference = " of the model minus that of the other model" if self.observations.is_paired else ""
        return f"{name}{scope.describe()}{difference}"

    def _describe_claim(self, value: str) -> Template:
        options = self.options
        if options.is_two_sided:
            claim = "lies in this interval" if value else "lies within the limits below"
        else:
            claim = f"is at {'most' if options.has_upper else 'least'} {value or 'the limit below'}"
        sentence = t"{claim}, except with probability {options.delta}."
        if options.is_anytime:
            sentence += t" That covers every sample size at once, so labelling may stop at any time."
        if self.observations.groups:
            sentence += (
                t" The bound is on the mean over groups of each group's own {options.metric.noun}: every "
                t"group in which that is defined has the same weight, whatever its number of rows."
            )
        return sentence

    def _list_steps(self, theorem_steps: Sequence[Prose] = ()) -> list[Prose]:
        options, steps = self.options, list[Prose](self.budget.steps)
        if self.is_distinct is not None:
            rows = np.flatnonzero(self.is_distinct)
            mistakes = self._count_mistakes(rows)
            counts = (
                f", the model made {self._format_counts(mistakes, len(rows))}"
                if mistakes is not None
                else f", {len(rows):,} remain"
            )
            steps.append(
                f"Without the repeated rows{counts}. This is the weaker of the bounds with and without them."
            )
        if options.max_value != 1:
            steps.append(f"Each loss is divided by {options.max_value:.15g}, so that it lies in [0, 1].")
        if self.observations.is_paired:
            steps.append("The difference on each row is split into its positive and its negative part.")
        inversion = (
            t"Each upper limit inverts the theorem at `delta` = {self.budget.remaining}. A lower limit is 1 "
            t"minus the upper limit on the complement."
        )
        return [*steps, *(theorem_steps or [inversion])]

    def _build_explanation(
        self, summary: Prose, source: str, steps: Sequence[Prose], base: Explanation | None = None
    ) -> Explanation:
        is_model_class = isinstance(self.hypotheses, ModelClass)
        return Explanation(
            summary,
            source,
            (
                # The holdout theorem assumes that no selection took place, and `tried` relaxes that.
                *(base.assumptions if base and self.hypotheses else [self._describe_sampling()]),
                "No example is a resampled, augmented or synthetic copy of another.",
                self._describe_selection(),
                *self.assumptions,
                *self._list_option_assumptions(),
                *self.observations.list_ambiguous_labels(),
            ),
            tuple(steps),
            (*(base.notes if base else ()), *(self.hypotheses.notes if is_model_class else ()), *self.notes),  # type: ignore[union-attr]
        )

    def _describe_sampling(self) -> str:
        units = "groups" if self.observations.groups else "examples"
        return (
            f"The {units} are drawn i.i.d. from the distribution on which the {self.options.metric.noun} is "
            "measured."
        )

    def _describe_selection(self) -> Prose:
        candidate_count = self.options.tried
        if self.hypotheses:
            limit = (
                "No other model type or size was"
                if candidate_count == 1
                else f"At most {candidate_count:,} model types or sizes were"
            )
            return (
                f"{limit} tried on these examples, and no preprocessing outside the class was fitted to them."
            )
        subject = "pair of models" if self.observations.is_paired else "model"
        if candidate_count == 1:
            return f"These examples were not used to fit, tune or select the {subject} or its preprocessing."
        return (
            t"The {subject} was selected among at most {candidate_count}. All of them, and their "
            t"preprocessing, are "
            t"independent of these examples and of the scores on them."
        )

    def _list_option_assumptions(self) -> list[str]:
        options, has_groups = self.options, self.observations.groups is not None
        limit = f"{options.max_value:.15g}"
        assumptions = {
            "The sample size was not selected by looking at the results.": not (
                options.is_anytime or self.hypotheses
            ),
            "Every group is complete: no row is added to it later.": options.is_anytime and has_groups,
            "The list of categories is independent of these examples.": options.categories is not None,
            f"The clipping level {limit} is independent of these examples.": options.is_clipped,
            f"No example in the distribution has a loss above {limit}, a limit that is independent of these "
            "examples.": bool(options.costs) or (options.metric.is_regression and not options.is_clipped),
        }
        return [assumption for assumption, is_applicable in assumptions.items() if is_applicable]


def _estimate_useful_sample_size(
    cls: HypothesisClass, sample: Sample, baseline: Fraction, delta: Number
) -> int | None:
    if (rate := sample.mean) >= baseline:
        return None
    try:
        size: int = sample_size(
            cls, error=baseline, train_error=rate, delta=delta / cls.union_bound_factor
        ).value
        # That size is for an error count that is fixed in advance. An observed count needs slightly more.
        size = max(size, sample.unit_count + 1)
        while risk(cls, samples=size, train_error=rate, delta=delta).value >= baseline:
            size += size // 25 + 1
    except NotApplicableError, UndecidedError:
        return None
    return size


def _describe_baseline(error: Fraction, baseline: Fraction, needed: int | None, sample_kind: str) -> str:
    note = "The bound is not below the error of always predicting the majority class"
    if not baseline:
        return f"{note}, since all these examples have the same label."
    note += f", which is {format_decimal(baseline, 3, up=False)} on these examples."
    if error >= baseline:
        return f"{note} Nor is the model's empirical risk, so at that rate more examples would not help."
    if needed:
        note += f" At this empirical risk, about {needed:,} {sample_kind} examples would make it useful."
    return f"{note} A test set may need far fewer." if sample_kind == "training" else note

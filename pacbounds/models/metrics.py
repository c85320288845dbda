"""Each metric as a mean: the rows that it averages over, the value of a row, and its baseline."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacbounds.errors import InputError
from pacbounds.models.labels import Labels
from pacbounds.models.means import Sample, summarize_values
from pacbounds.models.observations import Codes, Observations, format_label, list_labels
from pacbounds.models.options import Metric, Options

MAX_CATEGORIES = 10_000
# 0.4 - 0.1 exceeds 0.3 by a rounding error. Such a loss counts as max_loss.
_ROUNDING_FACTOR = 1 + 1e-12


class Scope(NamedTuple):
    """The class and the subgroup that one mean is about. None stands for all of them."""

    label: Hashable | None = None
    subgroup: Hashable | None = None

    def describe(self) -> str:
        """Return the words that follow the name of the metric."""
        of_class = "" if self.label is None else f" of class {format_label(self.label)}"
        return of_class if self.subgroup is None else f"{of_class} in subgroup {format_label(self.subgroup)}"


@dataclass(frozen=True)
class MetricEvaluator:
    """The metric of `options` on the rows of `observations`."""

    observations: Observations
    options: Options

    @cached_property
    def positive(self) -> Hashable | None:
        """The one class that the metric is about, if there is one."""
        options, (columns, labels) = self.options, self.observations.outcomes
        if options.positive is not None or options.is_per_class or not options.metric.is_class_required:
            return options.positive
        if options.categories is not None and self.observations.subgroups is None:
            return None
        # Recall is bounded conditionally on the true labels, so the predictions must not affect this choice.
        present_labels = set(
            labels if options.metric == Metric.PRECISION else list_labels(columns[0], labels)
        )
        return 1 if present_labels <= {0, 1} or present_labels <= {-1, 1} else None

    @cached_property
    def category_kind(self) -> str:
        """What each of several means is about: "class", "subgroup", or "" if there is one mean."""
        options = self.options
        is_per_class = options.is_per_class or (options.metric.is_class_required and self.positive is None)
        if self.observations.subgroups is None:
            if options.categories is not None and not is_per_class:
                raise InputError("categories applies only with per_class or subgroups")
            return "class" if is_per_class else ""
        if options.is_per_class:
            raise InputError("give per_class or subgroups, not both")
        if is_per_class:
            raise InputError(f"the {options.metric.noun} in subgroups is of one class: name it with positive")
        return "subgroup"

    def list_scopes(self) -> list[Scope]:
        """Return the scope of each mean that is bounded."""
        if not self.category_kind:
            return [Scope(self.positive)]
        categories = self.options.categories or self._list_observed_categories()
        if len(categories) > MAX_CATEGORIES:
            raise InputError(
                f"there are {len(categories):,} values of {self.category_kind}, and the limit is "
                f"{MAX_CATEGORIES:,}: select some with categories"
            )
        is_per_class = self.category_kind == "class"
        return [Scope(value) if is_per_class else Scope(self.positive, value) for value in categories]

    def _list_observed_categories(self) -> Labels:
        """A list from the data is sound only if each mean keeps its distribution conditionally on it."""
        observations, metric = self.observations, self.options.metric
        causes = {
            "anytime": self.options.is_anytime,
            "groups": observations.groups is not None,
            f"the metric {metric}": metric == Metric.FALSE_POSITIVE_RATE and self.category_kind == "class",
        }
        if cause := next((name for name, is_applicable in causes.items() if is_applicable), None):
            alternative = (
                "" if observations.subgroups or not metric.is_class_required else ", or name one as positive"
            )
            raise InputError(
                f"with {cause}, the union bound must cover a {self.category_kind} that has not appeared yet: "
                f"list every {self.category_kind} of interest in categories{alternative}"
            )
        columns, labels = observations.subgroups or observations.outcomes
        present_labels = labels if metric == Metric.PRECISION else list_labels(columns[0], labels)
        try:
            return sorted(present_labels)  # type: ignore[type-var]
        except TypeError:
            return present_labels

    def select_rows(self, scope: Scope) -> Codes:
        """Return the rows that the metric averages over."""
        y_true, y_pred, *_ = self.observations.outcomes.columns
        is_selected, metric = np.zeros(len(y_true), bool), self.options.metric
        is_selected[self._select_subgroup(scope)] = True
        if scope.label is not None:
            is_member = (y_pred if metric == Metric.PRECISION else y_true) == self._get_code(scope.label)
            is_selected &= ~is_member if metric == Metric.FALSE_POSITIVE_RATE else is_member
        rows = np.flatnonzero(is_selected)
        # In a sequence, an empty class must not withhold the limits of the others.
        if not (self.options.is_anytime and self.category_kind):
            if not len(rows):
                self._reject_empty_scope(scope)
            # A test set of negatives alone still has a false positive rate.
            if scope.label is not None and scope.label not in self._codes and len(self._codes) > 1:
                raise InputError(
                    f"class {format_label(scope.label)} is empty: it is no true label or prediction"
                )
        return rows

    def _reject_empty_scope(self, scope: Scope) -> None:
        metric = self.options.metric
        subgroups = self.observations.subgroups
        if subgroups and scope.subgroup not in subgroups.labels:
            cause = "no row is in that subgroup"
        else:
            relation = {
                Metric.PRECISION: "the prediction",
                Metric.FALSE_POSITIVE_RATE: "a true label other than",
            }.get(metric, "the true label")
            cause = f"no row has {relation} {format_label(scope.label)}"
        fix = (
            f"; list only the other values of {self.category_kind} in categories"
            if self.category_kind
            else ""
        )
        raise InputError(f"the {metric.noun}{scope.describe()} is a mean over an empty set: {cause}{fix}")

    def _select_subgroup(self, scope: Scope) -> Codes | slice:
        if (subgroups := self.observations.subgroups) is None:
            return slice(None)  # A slice copies nothing.
        code = subgroups.labels.index(scope.subgroup) if scope.subgroup in subgroups.labels else -1
        return np.flatnonzero(subgroups.columns[0] == code)

    def compute_samples(self, scope: Scope, rows: Codes) -> list[Sample]:
        """Return the sample of the metric, or of both parts of a paired difference."""
        y_true, *predictions = (column[rows] for column in self.observations.outcomes.columns)
        parts = [self._compute_values(y_true, y_pred, scope) for y_pred in predictions]
        if not self.options.is_clipped:
            for values in parts:
                self._require_values_in_range(values, rows)
        parts = list(map(self._clip_values, parts))
        if self.observations.is_paired:
            pairs = (parts, parts[::-1])
            parts = [a > b if a.dtype == bool else np.maximum(a - b, 0) for a, b in pairs]
        return [self._summarize_rows(values, rows) for values in parts]

    def compute_baseline(self, scope: Scope) -> tuple[Fraction, str]:
        """Return the metric, over `max_value`, of a predictor that ignores its input, and that one's name."""
        if self.observations.is_paired:
            return Fraction(0), "equal-performance"
        rows, metric = self._select_subgroup(scope), self.options.metric
        y_true, y_pred = (column[rows] for column in self.observations.outcomes.columns)
        if scope.label is not None:
            # A constant prediction has a perfect recall, so guess each label as often as the model does.
            name = "random-guess"
            if metric != Metric.PRECISION:
                y_true = np.broadcast_to(self._get_code(scope.label), len(y_true))
        else:
            name = "majority-class" if metric in (Metric.ERROR, Metric.ACCURACY) else "constant-prediction"
            y_pred = np.full(len(y_true), self._find_constant_prediction(y_true, rows) if len(y_true) else 0)
        return self._summarize_rows(
            self._clip_values(self._compute_values(y_true, y_pred, scope)), rows
        ).mean, name

    def _find_constant_prediction(self, y_true: NDArray[Any], rows: Codes | slice) -> Any:
        groups = self._get_groups(rows)
        weights = None if groups is None else 1 / np.bincount(groups)[groups]
        match self.options.metric:
            case Metric.ABSOLUTE_ERROR:
                return np.quantile(y_true, 0.5, weights=weights, method="inverted_cdf")
            case Metric.SQUARED_ERROR:
                return np.average(y_true, weights=weights)
            case Metric.COST:
                return np.argmin(np.bincount(y_true, weights, len(self._cost_matrix)) @ self._cost_matrix)
        return np.argmax(np.bincount(y_true, weights))

    def _compute_values(self, y_true: NDArray[Any], y_pred: NDArray[Any], scope: Scope) -> NDArray[Any]:
        match self.options.metric:
            case Metric.ERROR:
                values = y_true != y_pred
            case Metric.ACCURACY:
                values = y_true == y_pred
            case Metric.RECALL | Metric.FALSE_POSITIVE_RATE:
                values = y_pred == self._get_code(scope.label)
            case Metric.PRECISION:
                values = y_true == self._get_code(scope.label)
            case Metric.COST:
                values = self._cost_matrix[y_true, y_pred]
            case metric:
                with np.errstate(over="ignore"):
                    values = np.abs(y_true - y_pred) ** (2 if metric == Metric.SQUARED_ERROR else 1)
        return np.asarray(values)

    def _clip_values(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.minimum(values, self.options.max_value) if self.options.metric.is_regression else values

    def _require_values_in_range(self, values: NDArray[Any], rows: Codes) -> None:
        if len(out_of_range_indices := np.flatnonzero(values > self.options.max_value * _ROUNDING_FACTOR)):
            raise InputError(
                f"the {self.options.metric.noun} of example {rows[out_of_range_indices[0]] + 1:,} "
                "(counted from 1) is "
                f"{values[out_of_range_indices[0]]}, outside the range from 0 to max_loss = "
                f"{self.options.max_value}: "
                "use clip if the loss has no known maximum"
            )

    def _summarize_rows(self, values: NDArray[Any], rows: Codes | slice) -> Sample:
        return summarize_values(values, self._get_groups(rows), Fraction(self.options.max_value))

    def _get_groups(self, rows: Codes | slice) -> Codes | None:
        groups = self.observations.groups
        return None if groups is None else np.asarray(groups.columns[0][rows])

    def _get_code(self, label: Hashable) -> int:
        return self._codes.get(label, -1)

    @cached_property
    def _codes(self) -> dict[Hashable, int]:
        return {label: code for code, label in enumerate(self.observations.outcomes.labels)}

    @cached_property
    def _cost_matrix(self) -> NDArray[np.float64]:
        costs, labels = self.options.costs, self.observations.outcomes.labels

        def get_cost(label: Hashable, prediction: Hashable) -> float:
            if label != prediction and (label, prediction) not in costs:
                raise InputError(
                    f"costs has no entry for the true label {format_label(label)} and the prediction "
                    f"{format_label(prediction)}"
                )
            return costs.get((label, prediction), 0.0)

        return np.array([[get_cost(label, prediction) for prediction in labels] for label in labels])

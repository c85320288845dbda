"""What to certify: the metric, its limits and the failure probability, validated once."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import TYPE_CHECKING

from pacbounds.errors import InputError, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, format_value, is_symbolic
from pacbounds.validation import (
    NON_NEGATIVE,
    POSITIVE_COUNT,
    PROBABILITY,
    Constraint,
    validate_bool,
    validate_choice,
    validate_number,
)
lazy from pacbounds.models.labels import Labels, to_labels

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

type Costs = Mapping[tuple[Hashable, Hashable], FormulaLike] | ArrayLike
"""The cost of each pair of a true label and a prediction: a mapping, a square matrix or a data frame."""

MAX_LOSS = 1e100
_LOSS_LIMIT = Constraint("10^-100 <= x <= 10^100", "positive, from 1e-100 to 1e100")


class Metric(StrEnum):
    """A quantity whose mean is bounded."""

    ERROR = "error"
    ACCURACY = "accuracy"
    RECALL = "recall"
    PRECISION = "precision"
    FALSE_POSITIVE_RATE = "false_positive_rate"
    COST = "cost"
    ABSOLUTE_ERROR = "absolute_error"
    SQUARED_ERROR = "squared_error"

    @property
    def noun(self) -> str:
        return self.value.replace("_", " ")

    @property
    def is_regression(self) -> bool:
        return self in (Metric.ABSOLUTE_ERROR, Metric.SQUARED_ERROR)

    @property
    def is_class_required(self) -> bool:
        return self in (Metric.RECALL, Metric.PRECISION, Metric.FALSE_POSITIVE_RATE)

    @property
    def is_higher_better(self) -> bool:
        return self in (Metric.ACCURACY, Metric.RECALL, Metric.PRECISION)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `certify_predictions` that are not data."""

    metric: Metric
    delta: Number
    tried: int
    has_lower: bool
    has_upper: bool
    is_anytime: bool
    positive: Hashable | None
    is_per_class: bool
    categories: Labels | None
    costs: Mapping[tuple[Hashable, Hashable], float]
    max_value: float
    """The value of each row lies between 0 and this."""
    is_clipped: bool

    @property
    def is_two_sided(self) -> bool:
        return self.has_lower and self.has_upper


def validate_options(
    *,
    delta: FormulaLike | None,
    tried: FormulaLike,
    metric: str,
    two_sided: bool,
    side: str | None,
    anytime: bool,
    positive: Hashable | None,
    per_class: bool,
    categories: Iterable[Hashable] | None,
    costs: Costs | None,
    clip: FormulaLike | None,
    max_loss: FormulaLike | None,
) -> Options:
    """Validate each argument of `certify_predictions`, and their combination."""
    kind = validate_choice(metric, "metric", Metric)
    kind = Metric.COST if costs is not None and kind == Metric.ERROR else kind
    two_sided, per_class = validate_bool(two_sided, "two_sided"), validate_bool(per_class, "per_class")
    if two_sided and side is not None:
        raise InputError("give side or two_sided, not both")
    if side is None:
        side = "lower" if kind.is_higher_better else "upper"
    is_lower = validate_choice(side, "side", ("lower", "upper")) == "lower"
    if (kind == Metric.COST) != (costs is not None):
        raise InputError("the metric cost requires costs, and no other metric takes them")
    if positive is not None and (
        per_class or not kind.is_class_required or not isinstance(positive, Hashable)
    ):
        raise InputError(
            "positive is one label, for recall, precision or false_positive_rate without per_class"
        )
    if per_class and kind.is_regression:
        raise InputError(f"per_class does not apply to the metric {kind}; use subgroups")
    cost_by_pair = {} if costs is None else _validate_costs(costs)
    loss_limit = _validate_loss_limit(kind, clip, max_loss)
    return Options(
        metric=kind,
        delta=_validate_delta(delta),
        tried=int(_validate_constant(tried, "tried", POSITIVE_COUNT)),
        has_lower=two_sided or is_lower,
        has_upper=two_sided or not is_lower,
        is_anytime=validate_bool(anytime, "anytime"),
        positive=positive,
        is_per_class=per_class,
        categories=None if categories is None else _validate_categories(categories),
        costs=cost_by_pair,
        max_value=max(cost_by_pair.values(), default=loss_limit),
        is_clipped=clip is not None,
    )


def _validate_constant(value: object, name: str, constraint: Constraint) -> Number:
    number = validate_number(value, name, constraint)
    if is_symbolic(number):
        raise InputError(f"certify takes numbers, and {name} is {quote_value(value)}; risk accepts symbols")
    return number


def _validate_delta(delta: FormulaLike | None) -> Number:
    probability = _validate_constant(delta, "delta", PROBABILITY)
    if probability > Fraction(1, 2):
        raise InputError(
            f"delta is the probability that the bound fails, and must be at most 0.5; for a confidence of "
            f"{format_value(probability)}, pass {format_value(1 - probability)}"
        )
    return probability


def _validate_loss_limit(metric: Metric, clip: FormulaLike | None, max_loss: FormulaLike | None) -> float:
    limits = {name: value for name, value in (("clip", clip), ("max_loss", max_loss)) if value is not None}
    if not metric.is_regression:
        if limits:
            raise InputError(f"{min(limits)} applies only to the metrics absolute_error and squared_error")
        return 1.0
    if len(limits) != 1:
        raise InputError(
            f"the metric {metric} needs a range that is fixed in advance: give either clip, to which larger "
            "losses are reduced, or max_loss, which no loss can exceed"
        )
    ((name, value),) = limits.items()
    return float(_validate_constant(value, name, _LOSS_LIMIT))


def _validate_categories(categories: Iterable[Hashable]) -> Labels:
    is_collection = isinstance(categories, Iterable) and not isinstance(categories, str | bytes)
    labels = to_labels(list(categories), "categories") if is_collection else []
    if not labels or not all(isinstance(label, Hashable) for label in labels):
        raise InputError(f"categories must be a list of labels, not {quote_value(categories)}")
    return list(dict.fromkeys(labels))


def _validate_costs(costs: Costs) -> dict[tuple[Hashable, Hashable], float]:
    entries: dict[tuple[Hashable, Hashable], object]
    if hasattr(costs, "iloc") and hasattr(costs, "columns"):
        entries = costs.stack().to_dict()  # type: ignore[union-attr]
    elif isinstance(costs, Mapping):
        entries = dict(costs)
    else:
        rows = to_labels(costs, "costs")
        entries = {
            (label, prediction): cost
            for label, row in enumerate(rows)
            if isinstance(row, tuple) and len(row) == len(rows)
            for prediction, cost in enumerate(row)
        }
    if not entries or not all(isinstance(pair, tuple) and len(pair) == 2 for pair in entries):
        raise InputError(
            "costs must map each pair (true label, prediction) to its cost, or be a square matrix with a row "
            "for each true label from 0"
        )
    numbers = {
        pair: _validate_constant(cost, f"the cost of {quote_value(pair)[1:-1]}", NON_NEGATIVE)
        for pair, cost in entries.items()
    }
    if not 1 / MAX_LOSS <= max(numbers.values()) <= MAX_LOSS:
        raise InputError(f"the largest of costs must be {_LOSS_LIMIT.description}")
    return {pair: float(number) for pair, number in numbers.items()}

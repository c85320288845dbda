"""Runs any model on a data set, and checks that each prediction depends on its own row alone."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import deepcopy
from itertools import compress
from typing import NamedTuple

import numpy as np
lazy from torch.export import ExportedProgram

from pacbounds.errors import InputError
from pacbounds.models.dataset import Dataset, require_aligned_indexes
from pacbounds.models.description import ModelClass
from pacbounds.models.dispatch import Model, from_model
from pacbounds.models.integrity import (
    convert_exceptions,
    get_package,
    has_base_in_package,
    has_predict_method,
    is_unmodified,
)
from pacbounds.models.labels import (
    Labels,
    check_missing_labels,
    get_shape,
    to_labels,
    to_real_values,
    to_single_label,
)
from pacbounds.models.networks_adapter import analyze_network, has_real_output
from pacbounds.models.observations import check_encoding
from pacbounds.rendering.document import Prose
lazy from pacbounds.models.sklearn.estimators import require_no_missing_features
lazy from pacbounds.models.torch.graph import analyze_program
lazy from pacbounds.models.torch.inference import predict_with_module, to_module
lazy from pacbounds.models.torch.tracing import trace_module

# How many rows are also predicted one at a time. A user's code may couple only a few of the rows.
LIBRARY_CHECK_COUNT = 48
CUSTOM_CHECK_COUNT = 1000
# How far a regressor's output may then change, as a fraction of the range of its outputs. In float32, an
# uncentred feature such as a year cancels against the intercept, and leaves only about four digits.
LIBRARY_TOLERANCE = 1e-3
CUSTOM_TOLERANCE = 1e-4


class Predictions(NamedTuple):
    """A model's label for each row, and what was assumed to obtain them."""

    labels: Labels
    assumptions: tuple[Prose, ...]


def analyze_and_predict_labels(
    model: Model, dataset: Dataset, fixed: list[str], threshold: float | None
) -> tuple[ModelClass, Predictions]:
    """Return the hypothesis class of `model`, and its predictions on its training data."""
    if has_base_in_package(model, "torch"):
        module = to_module(model)
        program = trace_module(module, dataset.inputs, is_batch=True)
        model_class = analyze_program(module, program, fixed, has_threshold=threshold is not None)
        return model_class, predict_labels(model, dataset, threshold, program)
    model_class = from_model(model, dataset.inputs, fixed=fixed)
    if dataset.is_real and has_real_output(model):
        model_class = analyze_network(model, dataset.inputs, is_regressor=True)
    predictions = predict_labels(model, dataset, threshold)
    if has_base_in_package(model, "sklearn"):
        require_no_missing_features(model, dataset)
    return model_class, predictions


def predict_labels(
    model: Model, dataset: Dataset, threshold: float | None, program: ExportedProgram | None = None
) -> Predictions:
    """Return the predictions of `model`. They must agree with `program`, its traced graph, if given."""
    row_count, is_module = len(dataset.labels), has_base_in_package(model, "torch")
    if threshold is not None and (not is_module or has_predict_method(model)):
        raise InputError(
            "threshold applies only to a PyTorch module with no predict method; apply the threshold inside "
            "this model, for example with scikit-learn's FixedThresholdClassifier"
        )
    is_custom = _has_custom_code(model)
    check_count = CUSTOM_CHECK_COUNT if is_custom else LIBRARY_CHECK_COUNT
    indices = np.random.default_rng(0).choice(row_count, min(row_count, check_count), replace=False).tolist()
    if is_module:
        labels, single_labels, rule = predict_with_module(
            to_module(model), dataset, indices, threshold, program
        )
    else:
        labels, single_labels, rule = _predict_with_function(model, dataset, indices)
    if get_shape(labels) != get_shape(dataset.labels):
        raise InputError(
            f"the predictions have shape {get_shape(labels)}, and y has {get_shape(dataset.labels)}"
        )
    tolerance = CUSTOM_TOLERANCE if is_custom else LIBRARY_TOLERANCE
    labels_by_row = dict(zip(indices, single_labels, strict=True))
    changed_predictions = _find_changed_predictions(dataset, labels, labels_by_row, tolerance)
    # Rounding depends on the batch size, and can change one label at a tie. The worse label then counts.
    if len(changed_predictions) > (0 if dataset.is_real else 1):
        if not dataset.is_real:
            check_encoding(list(dict.fromkeys(dataset.labels)), list(dict.fromkeys(labels)))
        raise InputError(
            f"{len(changed_predictions):,} of {len(indices):,} rows get a different prediction when "
            "passed alone"
            f"{' to the traced graph' if program else ''}: the model is random, keeps state, or depends on "
            "the rest of its batch. Make each prediction a function of its own row, for example by fitting "
            "the preprocessing in advance"
        )
    for index, single_row_label in changed_predictions.items():
        if labels[index] == dataset.labels[index]:
            labels[index] = single_row_label
    independence = (
        t"Each prediction depends on its own row alone (checked on {len(indices)} of {row_count} rows)."
    )
    return Predictions(labels, (*rule, independence))


def _find_changed_predictions(
    dataset: Dataset, labels: Labels, single_labels: dict[int, Hashable], tolerance: float
) -> dict[int, Hashable]:
    """Return those of `single_labels`, by row, that differ from the predictions in a batch."""
    if not dataset.is_real:
        check_missing_labels({"y": dataset.labels, "the predictions": labels})
        return {
            index: single_row_label
            for index, single_row_label in single_labels.items()
            if single_row_label != labels[index]
        }
    values = to_real_values(labels, "the predictions")
    singles = to_real_values(list(single_labels.values()), "the predictions")
    is_close = np.isclose(singles, values[list(single_labels)], rtol=1e-6, atol=tolerance * np.ptp(singles))
    return dict(compress(single_labels.items(), ~is_close))


def _predict_with_function(
    model: Model, dataset: Dataset, indices: list[int]
) -> tuple[Labels, Labels, tuple[str, ...]]:
    """Return the labels of all rows, those of each row at `indices` alone, and the decision rule."""
    uses_sign = has_real_output(model) and not dataset.is_real
    if uses_sign and not set(dataset.labels) <= {-1, 1}:
        raise InputError(
            "a network with a real output predicts by its sign, so y must contain only -1 and 1; "
            "for regression use the metric absolute_error or squared_error"
        )

    def apply_rule(output: object) -> object:
        return np.where(np.asarray(output) >= 0, 1, -1) if uses_sign else output

    with convert_exceptions("the model cannot predict on X"):
        output = _copy_predict_function(model)(dataset.copy_rows())
        require_aligned_indexes(dataset.inputs, output, "X and the predictions")
        labels = to_labels(apply_rule(output), "the predictions")
    with convert_exceptions("the model cannot predict on one row of X alone, which the bound requires"):
        predict = _copy_predict_function(model)
        single_labels = [
            to_single_label(apply_rule(predict(dataset.copy_rows([index])))) for index in indices
        ]
    rule = ("The prediction is 1 where the output is at least 0, and otherwise -1.",) if uses_sign else ()
    return labels, single_labels, rule


def _copy_predict_function(model: Model) -> Callable[..., object]:
    """Predict with a copy, so that state neither changes the caller's model nor passes between two runs."""
    with suppress(Exception):  # A model that holds a lock or a connection cannot be copied.
        model = deepcopy(model)
    predict = getattr(model, "predict", model)
    if not callable(predict):
        raise InputError(f"{type(model).__name__} has no predict method, and is not callable")
    return predict


def _has_custom_code(value: object) -> bool:
    """Return whether `value` is, or contains, a model or a function from outside PyTorch and scikit-learn."""
    if isinstance(value, list | tuple):
        return any(map(_has_custom_code, value))
    if has_base_in_package(value, "torch") and hasattr(value, "modules"):
        return any(get_package(type(part)) != "torch" for part in value.modules())
    if not (callable(value) or hasattr(value, "predict") or hasattr(value, "transform")):
        return False
    if isinstance(value, type) and issubclass(value, np.generic | int | float):  # The dtype of an encoder.
        return False
    if not is_unmodified(value, "sklearn") or not hasattr(value, "get_params"):
        return True
    return _has_custom_code([*value.get_params(deep=False).values(), getattr(value, "best_estimator_", None)])

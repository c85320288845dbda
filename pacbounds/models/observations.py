"""True labels, predictions, groups and subgroups as arrays with one entry for each row."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacbounds.errors import InputError, quote_value
from pacbounds.missing_values import is_possibly_missing
from pacbounds.models.labels import Labels, check_missing_labels, get_shape, to_real_values
from pacbounds.rendering.document import Prose

type Codes = NDArray[np.intp]
"""Indices of rows, or for each row the index of its label."""

_MAX_LABEL_NOTES = 3


class EncodedColumns(NamedTuple):
    """Columns of indices into `labels`. A regressor's columns hold real values, and `labels` is empty."""

    columns: Sequence[NDArray[Any]]
    labels: Labels


@dataclass(frozen=True)
class Observations:
    """The columns of `outcomes` are the true labels, the predictions, and those of `versus` if given."""

    outcomes: EncodedColumns
    groups: EncodedColumns | None = None
    subgroups: EncodedColumns | None = None

    @classmethod
    def from_labels(
        cls, outcomes: Mapping[str, Labels], groups: Labels | None, subgroups: Labels | None, *, is_real: bool
    ) -> Observations:
        """Validate and encode columns from Python. The keys of `outcomes` name them in errors."""
        (true_name, y_true), *_ = outcomes.items()
        if not y_true:
            raise InputError(f"{true_name} is empty")
        keys = {"groups": groups, "subgroups": subgroups}
        for name, column in {**outcomes, **keys}.items():
            if column is not None and len(column) != len(y_true):
                raise InputError(
                    f"{true_name} has {len(y_true):,} rows and {name} has {len(column):,}: the lengths must "
                    "be equal"
                )
        for name, column in outcomes.items():
            if get_shape(column) != get_shape(y_true):
                raise InputError(
                    f"{name} has shape {get_shape(column)}, and {true_name} has {get_shape(y_true)}"
                )

        def encode(columns: Mapping[str, Labels]) -> EncodedColumns:
            check_missing_labels(columns)
            encoded_labels = encode_labels(list(columns.values()))
            if "groups" in columns:
                _require_distinct_identifiers(encoded_labels.labels)
            return encoded_labels

        return cls(
            EncodedColumns([to_real_values(column, name) for name, column in outcomes.items()], [])
            if is_real
            else encode(outcomes),
            *(None if column is None else encode({name: column}) for name, column in keys.items()),
        )

    @property
    def is_paired(self) -> bool:
        """Whether two models are compared."""
        return len(self.outcomes.columns) > 2

    def list_ambiguous_labels(self) -> list[Prose]:
        """Return an assumption for each label that could mark a missing value."""
        labels = chain.from_iterable(
            label if isinstance(label, tuple) else [label] for label in self.outcomes.labels
        )
        texts = {label.strip() for label in labels if isinstance(label, str)}
        return [
            t"{quote_value(text)} is a class, and not a missing value."
            for text in sorted(filter(is_possibly_missing, texts))
        ]


def encode_labels(
    columns: Sequence[Sequence[Hashable]], labels_by_cell: Mapping[Any, Hashable] | None = None
) -> EncodedColumns:
    """Give equal labels the same index. `labels_by_cell` maps the cells of a file to their labels."""
    if labels_by_cell is None:
        labels_by_cell = {cell: cell for cell in dict.fromkeys(chain(*columns))}
    indices: dict[Hashable, int] = {}
    codes = {cell: indices.setdefault(label, len(indices)) for cell, label in labels_by_cell.items()}
    arrays = [np.fromiter(map(codes.__getitem__, column), np.intp, len(column)) for column in columns]
    return EncodedColumns(arrays, list(indices))


def list_labels(codes: Codes, labels: Labels) -> Labels:
    """Return the labels that occur in `codes`."""
    return [labels[code] for code in np.flatnonzero(np.bincount(codes)).tolist()]


def _require_distinct_identifiers(identifiers: Labels) -> None:
    """A group with two identifiers, such as 7 and "7", would count as two independent units."""
    if not any(isinstance(identifier, str) for identifier in identifiers):
        return
    first_by_key: dict[str, Hashable] = {}
    for identifier in identifiers:
        if (
            first_identifier := first_by_key.setdefault(_normalize_label(identifier), identifier)
        ) != identifier:
            raise InputError(
                f"groups has both {format_label(first_identifier)} and {format_label(identifier)}: "
                "give each group one "
                "identifier, of one type"
            )


def _normalize_label(label: object) -> str:
    return str(label).strip().removesuffix(".0")


def require_same_spelling(true_labels: Labels, predicted_labels: Labels) -> None:
    """Raise `InputError` if a prediction that is never a true label may be another spelling of one."""
    true_set, predicted_set = set(true_labels), set(predicted_labels)
    labels_by_key = {_normalize_label(label).casefold(): label for label in true_labels}
    # A single letter keeps its case: a and A are two classes of handwriting.
    pairs = [
        (prediction, labels_by_key[key])
        for prediction in predicted_labels
        if prediction not in true_set
        and (key := _normalize_label(prediction).casefold()) in labels_by_key
        and not (len(key) == 1 and str(prediction).swapcase() == labels_by_key[key] and key.isalpha())
    ]
    unknown, unpredicted_labels = predicted_set - true_set, true_set - predicted_set
    if len(unknown) == len(unpredicted_labels) == 1 and len(true_set) > 1:
        # One of two classes is renamed, or the indices start at 0 on one side and at 1 on the other.
        is_shifted = {*unknown, *unpredicted_labels} == {0, len(true_set)}
        if len(true_set) == 2 or is_shifted:
            pairs.append((unknown.pop(), unpredicted_labels.pop()))
    if pairs:
        prediction, label = pairs[0]
        raise InputError(
            f"the prediction {format_label(prediction)} is never a true label, and the labels have "
            f"{format_label(label)}: use the same encoding for both"
        )


def check_encoding(true_labels: Labels, predicted_labels: Labels) -> list[Prose]:
    """Raise `InputError` if the predictions are scores or another encoding. Return notes on other labels."""
    true_set, predicted_set = set(true_labels), set(predicted_labels)
    unknown: list[object] = [prediction for prediction in predicted_labels if prediction not in true_set]
    if scores := [value for value in unknown if isinstance(value, Real) and value % 1]:
        raise InputError(
            f"the prediction {float(scores[0]):.6g} is not a label: convert scores to labels or, for a "
            "regressor, use the metric absolute_error or squared_error"
        )
    if len(true_set) > 1 and true_set.isdisjoint(predicted_set):
        raise InputError(
            f"no prediction (such as {format_label(unknown[0])}) is a true label "
            f"(such as {format_label(true_labels[0])}): use the same encoding for both"
        )
    for true_negative_label, predicted_negative_label in (0, -1), (-1, 0):
        if true_set == {true_negative_label, 1} and predicted_set == {predicted_negative_label, 1}:
            raise InputError(
                f"the labels are {true_negative_label} and 1, and the predictions "
                f"{predicted_negative_label} and 1: "
                "use the same encoding for both"
            )
    return [
        t"The prediction {format_label(prediction)} is never a true label, so it matches no class."
        for prediction in unknown[:_MAX_LABEL_NOTES]
    ]


def format_label(label: object) -> str:
    """Quote a label for a message, unless it is a number."""
    return quote_value(label) if isinstance(label, str | tuple) else quote_value(label)[1:-1]

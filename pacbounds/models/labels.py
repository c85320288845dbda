"""Labels given from Python: their conversion to hashable values, and missing values among them."""

import math
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from pacbounds.errors import InputError, quote_value
from pacbounds.missing_values import MISSING_LABEL_FIX, find_missing_marker, is_missing

type Labels = list[Hashable]
"""One label for each example. The label of a multi-output example is a tuple."""


def to_labels(values: object, name: str) -> Labels:
    """Convert `values`, of shape (n_samples,) or (n_samples, n_outputs). `name` is used in errors."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "tolist"):
        values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        values = tensor.double() if tensor.is_floating_point() else tensor  # numpy has no bfloat16.
    if np.ma.is_masked(values):
        raise InputError(f"a label in {name} is missing: {MISSING_LABEL_FIX}")
    # Without dtype=object, numpy would convert 1 to "1" in a list that also has a string.
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        raise InputError(f"{name} must have shape (n_samples,) or (n_samples, n_outputs), not {array.shape}")
    return array.ravel().tolist() if array.shape[1:] in ((), (1,)) else list(map(tuple, array.tolist()))


def to_single_label(output: object) -> Hashable:
    """Convert a model's output for one row, which may have lost its batch axis, to a label."""
    values = output.tolist() if hasattr(output, "tolist") else output
    return to_labels(np.asarray(values, dtype=object).reshape(1, -1), "the predictions")[0]


def get_shape(labels: Labels) -> tuple[int, ...]:
    """Return the shape of the array that `labels` was converted from."""
    return (len(labels), len(labels[0])) if labels and isinstance(labels[0], tuple) else (len(labels),)


def to_real_values(labels: Labels, name: str) -> NDArray[np.float64]:
    """Return the targets or the predictions of a regressor, which must be finite numbers."""
    if all(issubclass(kind, Real | Decimal) for kind in set(map(type, labels))):
        with suppress(OverflowError):
            if np.isfinite(values := np.array(labels, dtype=float)).all():
                return values
    raise InputError(f"{name} must be one finite number for each example, with no missing value")


def check_missing_labels(columns: Mapping[str, Labels]) -> None:
    """Raise `InputError` for a missing label. The keys of `columns` name them in the message."""
    try:
        distinct_labels = {name: _flatten_labels(set(labels)) for name, labels in columns.items()}
    except TypeError:
        raise InputError("each label must be a scalar, or a row of one common length") from None
    texts = sorted({label.strip() for label in chain(*distinct_labels.values()) if isinstance(label, str)})
    marker = find_missing_marker(texts)
    for name, labels in distinct_labels.items():
        for label in labels:
            if _is_missing(label) or (isinstance(label, str) and label.strip() == marker):
                raise InputError(f"a label in {name} is missing ({quote_value(label)}): {MISSING_LABEL_FIX}")


def _flatten_labels(labels: Iterable[Hashable]) -> set[Hashable]:
    values = chain.from_iterable(label if isinstance(label, tuple) else [label] for label in labels)
    return {value.decode("latin-1") if isinstance(value, bytes) else value for value in values}


def _is_missing(label: Hashable) -> bool:
    if isinstance(label, str):
        return is_missing(label.strip())
    if label is None or type(label).__name__ == "NAType":
        return True
    return bool(label != label) or label in (math.inf, -math.inf)

"""A user's examples: validation, copies of rows, and repeated rows."""

import pickle
from collections.abc import Hashable, Mapping, Sequence, Set, Sized
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from pandas.util import hash_pandas_object

from pacbounds.errors import InputError
from pacbounds.models.integrity import convert_exceptions
from pacbounds.models.labels import Labels, to_labels

type Rows = ArrayLike | Sequence[object]
"""Inputs with a row for each example: an array, a data frame, a sparse matrix, a tensor or a list."""


@dataclass(frozen=True)
class Dataset:
    """The inputs in the caller's own container, and their labels. The model sees only copies of rows."""

    inputs: Any
    labels: Labels
    is_real: bool = False
    """Whether the labels are the targets of a regressor."""

    @classmethod
    def from_pair(cls, pair: tuple[Rows, Rows], name: str, *, is_real: bool = False) -> Dataset:
        """Validate the pair (X, y) that was passed as the argument `name`."""
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            hint = ": concatenate its batches with torch.cat" if hasattr(pair, "dataset") else ""
            raise InputError(f"{name} must be a pair (X, y) of inputs and labels{hint}")
        inputs = pair[0]
        with convert_exceptions(f"{name} cannot be read as inputs and labels"):
            labels = to_labels(pair[1], "y")
            is_sequence = isinstance(inputs, Sized) and not isinstance(inputs, Mapping | Set | str)
            shape = inputs.shape if hasattr(inputs, "shape") else (len(inputs),) if is_sequence else ()  # type: ignore[arg-type]
        if not shape:
            raise InputError("X must be an array, a data frame or a list, with a row for each example")
        if shape[0] != len(labels) or not labels:
            raise InputError(
                f"X has {shape[0]:,} rows and y has {len(labels):,}: the counts must be equal and positive"
            )
        return cls(inputs, labels, is_real)

    def copy_rows(self, indices: Sequence[int] | None = None) -> Rows:
        """Return a copy of the rows at `indices`, or of all rows, in the same type of container."""
        inputs = self._indexable_inputs
        if indices is None and type(inputs) is np.ndarray and not inputs.dtype.hasobject:
            return inputs.copy(order="K")
        positions = np.arange(len(self.labels)) if indices is None else np.asarray(indices)
        rows: Rows
        if hasattr(inputs, "iloc"):
            rows = inputs.iloc[positions].copy()
        elif hasattr(inputs, "tocsr"):
            rows = inputs[positions].asformat(self.inputs.format)
        elif hasattr(inputs, "shape"):
            rows = inputs[positions]  # Indexing by an array copies, but not the objects in the cells.
            rows = deepcopy(rows) if isinstance(rows, np.ndarray) and rows.dtype.hasobject else rows
        else:
            container = tuple if isinstance(inputs, tuple) else list
            rows = container(_copy_value(inputs[index]) for index in positions.tolist())
        return rows

    def find_first_occurrences(self) -> NDArray[np.intp]:
        """Return, for each row, the index of the first row with the same input and label."""
        originals, inputs = np.arange(len(self.labels)), self._indexable_inputs
        if hasattr(inputs, "shape") and not (hasattr(inputs, "iloc") or hasattr(inputs, "tocsr")):
            inputs = _to_array(inputs) if hasattr(inputs, "detach") else np.asarray(inputs)
        checksums, is_numeric = _compute_checksums(inputs), _is_numeric_array(inputs)
        sorted_checksums = np.sort(checksums)
        rows = np.flatnonzero(
            np.isin(checksums, sorted_checksums[1:][sorted_checksums[1:] == sorted_checksums[:-1]])
        ).tolist()
        first_rows: dict[Hashable, int] = {}
        for row, checksum in zip(rows, checksums[rows].tolist(), strict=True):
            key = hash(inputs[row].tobytes()) if is_numeric else checksum
            originals[row] = first_rows.setdefault((key, self.labels[row]), row)
        return originals

    @cached_property
    def _indexable_inputs(self) -> Any:
        return self.inputs.tocsr() if hasattr(self.inputs, "tocsr") else self.inputs


def require_aligned_indexes(first: object, second: object, names: str) -> None:
    """Raise `InputError` if pandas, which aligns by index, would pair the rows otherwise than by position."""
    if hasattr(first, "iloc") and hasattr(second, "iloc"):
        left, right = (value.index for value in (first, second))  # type: ignore[attr-defined]
        if len(left) == len(right) and not left.equals(right) and left.isin(right).all():
            raise InputError(
                f"{names} have the same index in different orders: reorder one with .loc, "
                "or use .to_numpy() if the rows already match by position"
            )


def _copy_value(value: object) -> object:
    return value.detach().clone() if hasattr(value, "detach") else deepcopy(value)


def _is_numeric_array(inputs: object) -> bool:
    return isinstance(inputs, np.ndarray) and inputs.dtype.kind in "biuf" and inputs.itemsize <= 8


def _compute_checksums(inputs: Any) -> NDArray[np.integer]:
    """Equal rows get equal checksums. For a numeric array they only select the rows that are then hashed."""
    if _is_numeric_array(inputs):
        words = inputs.view(f"u{inputs.itemsize}")
        return np.asarray(words.sum(axis=tuple(range(1, inputs.ndim)), dtype=np.uint64))
    if hasattr(inputs, "iloc"):
        with suppress(TypeError):  # The cells are lists or arrays.
            return np.asarray(hash_pandas_object(inputs, index=False))
        inputs = np.asarray(inputs)
    if hasattr(inputs, "tocsr"):
        matrix = inputs.sorted_indices()
        spans = map(slice, matrix.indptr[:-1], matrix.indptr[1:], strict=True)
        hashes = (hash((matrix.indices[span].tobytes(), matrix.data[span].tobytes())) for span in spans)
        return np.fromiter(hashes, np.int64)
    return np.fromiter(map(_hash_value, inputs), np.int64)


def _to_array(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor).numpy()


def _hash_value(value: object) -> int:
    if hasattr(value, "detach"):
        value = _to_array(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        return hash(value.tobytes())
    if isinstance(value, str | Number):
        return hash(repr(value))  # hash(nan) depends on the object's identity, and hash(-1) == hash(-2).
    if isinstance(value, list | tuple | np.ndarray | Mapping):
        return hash(tuple(map(_hash_value, value.items() if isinstance(value, Mapping) else value)))
    try:
        return hash(pickle.dumps(value))
    except pickle.PicklingError, TypeError, AttributeError:
        return id(value)

"""Argument validation and conversion for all of `networks`.

Points are the rows of a matrix; a flat sequence is a set of one-dimensional points. The `name` parameter of
each function is the name of the caller's parameter, and is used in error messages.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import chain
from math import isfinite
from numbers import Integral, Rational, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.errors import NetworkError

type Floats = NDArray[np.float64]
type ExactRows = list[list[Fraction]]
type NumberLike = float | str | Fraction | Decimal | np.integer | np.floating
type VectorLike = NumberLike | Iterable[NumberLike]
type MatrixLike = ArrayLike | Iterable[VectorLike]
type Seed = int | np.integer | np.random.Generator | np.random.SeedSequence | None

# Without this limit, converting "1e999999999" to a Fraction would allocate gigabytes.
MAX_EXPONENT = 10_000
_SCALE_RANGE = Fraction(1, 10**150), 10**150
_EXACT_TYPES = {Fraction}
_NATIVE_TYPES = {bool, int, float, np.int64, np.float64}


def to_exact_number(value: object, name: str = "a value") -> Fraction:
    """Convert `value` to a Fraction: a float by its repr, and text such as "1/3" or "5%" exactly."""
    if type(value) is int:  # Fast path: isinstance checks against abstract base classes are slow.
        return Fraction(value)
    if type(value) is float and isfinite(value):
        return Fraction(*Decimal(repr(value)).as_integer_ratio())
    if isinstance(value, Fraction):
        return value
    if isinstance(value, int | np.bool_ | Integral):
        return Fraction(int(value))
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if getattr(value, "is_irrational", False):
        raise NetworkError(
            f"{name} must be rational, not {value!r:.40}: find_dichotomies takes algebraic points"
        )
    if not isinstance(value, float | str | Decimal | Real):
        raise NetworkError(f"{name} must be a real number, not {value!r:.40}")
    text = str(value).strip().replace("−", "-")
    numerator, slash, denominator = text.removesuffix("%").partition("/")
    try:
        number = (
            _parse_decimal(numerator, name) / _parse_decimal(denominator, name)
            if slash
            else _parse_decimal(numerator, name)
        )
    except InvalidOperation, ZeroDivisionError:
        raise NetworkError(f"{name} must be a real number, not {text!r:.40}") from None
    return number / 100 if text.endswith("%") else number


def _parse_decimal(text: str, name: str) -> Fraction:
    number = Decimal(text)
    if not number.is_finite():
        raise NetworkError(f"{name} must be finite, not {text:.40}")
    if abs(number.adjusted()) > MAX_EXPONENT:
        raise NetworkError(f"{name} has an exponent beyond ±{MAX_EXPONENT}: {text:.40}")
    return Fraction(number)


def validate_integer(value: object, name: str, minimum: int = 0) -> int:
    """Return `value` as an int, or raise `NetworkError` unless it is an integer >= `minimum`."""
    number = to_exact_number(value, name)
    if number.denominator != 1 or number < minimum:
        raise NetworkError(f"{name} must be an integer, at least {minimum}, not {value}")
    return int(number)


def validate_positive_number(value: object, name: str) -> Fraction:
    """Return `value` as a Fraction, or raise `NetworkError` unless it is positive."""
    number = to_exact_number(value, name)
    if number <= 0:
        raise NetworkError(f"{name} must be positive, not {value}")
    return number


def validate_scale(value: object, name: str) -> Fraction:
    """Return `value` as a positive Fraction whose square is within the range of float64."""
    number = validate_positive_number(value, name)
    if not _SCALE_RANGE[0] <= number <= _SCALE_RANGE[1]:
        raise NetworkError(f"{name} must be from 1e-150 to 1e150, not {value!s:.40}: rescale the inputs")
    return number


def validate_float(value: object, name: str, *, allow_zero: bool = False) -> float:
    """Return `value` as a float in (0, 1e300], or in [0, 1e300] if `allow_zero`."""
    number = to_exact_number(value, name) if allow_zero else validate_positive_number(value, name)
    if number < 0:
        raise NetworkError(f"{name} must be nonnegative, not {value}")
    if number > 1e300:
        raise NetworkError(f"{name} must be at most 1e300")
    return float(number)


def validate_absolute_quantity(value: object, name: str) -> float:
    """Return an absolute quantity as a nonnegative float. A percentage would be ambiguous."""
    if isinstance(value, str) and value.strip().endswith("%"):
        raise NetworkError(f"{name} must be an absolute value, not a percentage: {value!r:.40}")
    return validate_float(value, name, allow_zero=True)


def validate_choice[Choice: str](value: Choice, name: str, choices: Collection[str]) -> Choice:
    """Return `value`, or raise `NetworkError` unless it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise NetworkError(f"{name} must be one of {', '.join(choices)}, not {value!r:.40}")
    return value


def create_rng(seed: Seed) -> np.random.Generator:
    """Create a generator from an integer of any numeric type, or any seed that numpy accepts."""
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        return np.random.default_rng(validate_integer(seed, "seed"))


def validate_list(values: object, name: str) -> list[Any]:
    if not np.iterable(values) or isinstance(values, str):
        raise NetworkError(f"{name} must be a list, not {values!r:.40}")
    return list(values)


def to_sequence(values: object) -> list[Any]:
    """Return the elements of a scalar-or-sequence argument; a scalar gives one element."""
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def _is_row(value: object) -> bool:
    if type(value) in (list, tuple):
        return True
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _to_row_iterable(points: Any, name: str) -> Any:
    """Convert a data frame, tensor or sparse matrix to an iterable of rows."""
    if np.ma.is_masked(points):
        raise NetworkError(f"{name} has masked values: impute them or remove their rows")
    if hasattr(points, "itertuples"):
        # Convert per column: a common dtype would round large integers and widen float32.
        return list(zip(*(column.to_numpy() for _, column in points.items()), strict=True))
    if hasattr(points, "toarray"):
        return points.toarray()
    if hasattr(points, "__array__"):
        points = np.asarray(points)
    if not _is_row(points) or getattr(points, "ndim", 1) == 0:
        raise NetworkError(f"{name} must be a table with one point in each row, not {points!r:.40}")
    return points


def to_exact_points(points: MatrixLike, name: str = "points") -> ExactRows:
    """Convert an array-like to rows of Fractions of equal length."""
    rows: ExactRows = []
    source = _to_row_iterable(points, name)
    if isinstance(source, np.ndarray) and (source.dtype.kind in "iu" or source.dtype == np.float64):
        source = source.tolist()  # Python numbers convert faster.
    for index, row in enumerate(source, 1):
        values = list(row) if type(row) not in _NATIVE_TYPES and _is_row(row) else [row]
        if not _EXACT_TYPES.issuperset(map(type, values)):
            location = f"each value in row {index} of {name}"
            values = [to_exact_number(value, location) for value in values]
        rows.append(values)
        if len(rows[-1]) != len(rows[0]):
            raise NetworkError(
                f"row {index} of {name} has {len(rows[-1])} values, and row 1 has {len(rows[0])}"
            )
    return rows


def to_float_matrix(points: Any, name: str = "X") -> Floats:
    """Convert an array-like to a finite float64 matrix, which may share memory with `points`."""
    if hasattr(points, "itertuples"):
        points = points.to_numpy()
    points = _to_row_iterable(points, name)
    points = points if isinstance(points, np.ndarray) else list(points)
    try:
        matrix = np.asarray(points)
    except ValueError:
        matrix = np.empty(0, dtype=object)  # ragged input: to_exact_points reports the row
    if matrix.dtype.kind not in "biuf":
        try:
            matrix = np.array(to_exact_points(points, name), dtype=np.float64)
        except OverflowError:
            raise NetworkError(f"{name} contains a number too large for a float: rescale it") from None
    if matrix.ndim > 2:
        raise NetworkError(f"{name} must have one point in each row, but its shape is {matrix.shape}")
    matrix = (matrix[:, None] if matrix.ndim == 1 else matrix).astype(np.float64, copy=False)
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise NetworkError(f"each value in row {row + 1} of {name} must be finite, not {matrix[row, column]}")
    return matrix


class Points:
    """A copy of `points` as float64, with exact rows on demand for signs that floats cannot decide."""

    def __init__(self, points: MatrixLike, name: str = "X") -> None:
        points = _to_row_iterable(points, name)
        self._name = name
        self._source: Any
        if isinstance(points, np.ndarray) and points.dtype.kind in "biuf" and points.dtype.itemsize <= 8:
            # Convert through str, so that a float32 denotes its repr, as in to_exact_points.
            is_low_precision = points.dtype.kind == "f" and points.dtype.itemsize < 8
            self._source = points.astype(str).astype(np.float64) if is_low_precision else points.copy()
            has_native_types = True
        else:
            self._source = [list(row) if _is_row(row) else [row] for row in points]
            has_native_types = {type(value) for row in self._source for value in row} <= _NATIVE_TYPES
            self._source = self._source if has_native_types else to_exact_points(self._source, name)
        self.floats = to_float_matrix(self._source, name)
        if not has_native_types and np.count_nonzero(self.floats) < sum(map(bool, chain(*self._source))):
            raise NetworkError(f"{name} contains a number too small for a float: rescale it")
        self.is_integer = bool((self.floats == np.rint(self.floats)).all()) and (
            has_native_types or all(value.denominator == 1 for row in self._source for value in row)
        )
        self._rows: dict[int, list[Fraction]] = {}

    def __len__(self) -> int:
        return len(self.floats)

    def get_exact_row(self, row: int) -> list[Fraction]:
        if row not in self._rows:
            self._rows[row] = to_exact_points(self._source[row : row + 1], self._name)[0]
        return self._rows[row]

    def get_exact_rows(self) -> ExactRows:
        return [self.get_exact_row(row) for row in range(len(self))]


def is_sign_uncertain(values: Floats, magnitudes: Floats | float, term_count: int) -> NDArray[np.bool_]:
    """Return a mask of the `values` whose sign may be wrong because of rounding.

    Each value is a sum of `term_count` products, whose absolute values sum to at most `magnitudes`.
    """
    return ~(np.abs(values) > magnitudes * ((term_count + 8) * 2.0**-50) + 1e-290)


def find_first_equal_rows(matrix: Floats) -> list[int]:
    """Return, for each row, the index of the first row that equals it."""
    if not matrix.size:
        return [0] * len(matrix)
    rows = np.add(matrix, 0.0, order="C")  # adding zero turns -0.0 into 0.0
    keys = rows.view(f"V{rows[0].nbytes}").ravel().tolist()
    first_indices: dict[bytes, int] = {}
    return list(map(first_indices.setdefault, keys, range(len(keys)), strict=True))


def find_distinct_rows(matrix: Floats) -> list[int]:
    """Return the index of the first occurrence of each distinct row."""
    return list(dict.fromkeys(find_first_equal_rows(matrix)))


def to_label_array(y: ArrayLike) -> NDArray[Any]:
    """Convert labels to an array, unless the conversion would turn a missing value into a class."""
    if np.ma.is_masked(y):
        raise NetworkError("y has masked values: remove their rows")
    try:
        labels = np.asarray(y)
    except ValueError:
        raise NetworkError("the rows of y must all have one length") from None
    # numpy converts NaN to the string "nan" if the other elements of a list are strings.
    if labels.dtype.kind == "U" and any(value != value for value in np.asarray(y, object)[labels == "nan"]):
        raise NetworkError("y has missing labels (NaN): remove their rows")
    return labels


def check_sample_count(targets: NDArray[Any], sample_count: int) -> None:
    if targets.ndim == 0 or len(targets) != sample_count:
        raise NetworkError(f"there are {sample_count} points, and the shape of y is {targets.shape}")
    if not sample_count:
        raise NetworkError("there are no examples")


def to_label_vector(y: ArrayLike, sample_count: int) -> NDArray[Any]:
    """Convert `y` to an array of shape (sample_count,)."""
    labels = to_label_array(y)
    check_sample_count(labels, sample_count)
    if labels.size != sample_count:
        raise NetworkError(f"y must have one value for each point, and its shape is {labels.shape}")
    return labels.ravel()


def to_real_targets(y: ArrayLike, sample_count: int) -> Floats:
    return to_float_matrix(to_label_vector(y, sample_count), "y")[:, 0]


def encode_binary_labels(labels: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    """Return the labels as ±1, and the classes (negative, positive). The greater label is positive."""
    try:
        classes = np.unique(labels)
        has_missing_label = any(label != label or label is None for label in classes.tolist())
    except TypeError:
        has_missing_label = True
    if has_missing_label:
        raise NetworkError("y has missing labels, or labels of different types")
    if len(classes) == 1 and classes[0] in (-1, 0, 1):
        classes = np.array([-1 if classes[0] == -1 else 0, 1]).astype(labels.dtype)
    if len(classes) == 1:
        raise NetworkError(f"every label is {classes.tolist()[0]!r}: write them as 0 and 1, or as -1 and 1")
    if len(classes) > 2:
        raise NetworkError(f"a threshold output has two classes, and y has {len(classes)}")
    return np.where(labels == classes[1], 1.0, -1.0), classes


def count_errors(predictions: NDArray[Any], y: ArrayLike, classes: NDArray[Any]) -> int:
    """Validate `y` against `classes`, and count the examples on which any output differs from it."""
    labels = to_label_array(y)
    check_sample_count(labels, len(predictions))
    if labels.size != predictions.size:
        raise NetworkError(f"y has shape {labels.shape}, and the predictions have shape {predictions.shape}")
    if unknown := set(labels.ravel().tolist()) - set(classes.tolist()):
        raise NetworkError(f"y contains {unknown.pop()!r}, and the network's classes are {classes.tolist()}")
    return int((predictions != labels.reshape(predictions.shape)).reshape(len(labels), -1).any(axis=1).sum())


def validate_count(value: object, name: str, maximum: int, minimum: int = 1) -> int:
    """Return `value` as an integer in [minimum, maximum]."""
    if (count := validate_integer(value, name, minimum)) > maximum:
        raise NetworkError(f"{name} must be at most {maximum:,}")
    return count


def validate_fraction(value: object, name: str) -> float:
    """Return `value` as a float in (0, 1]."""
    if not 0 < (number := to_exact_number(value, name)) <= 1:
        raise NetworkError(f"{name} must be above 0 and at most 1, not {value!s:.40}")
    return float(number)


def validate_bool(value: object, name: str) -> bool:
    """Return a Python or numpy boolean as a `bool`."""
    if not isinstance(value, bool | np.bool_):
        raise NetworkError(f"{name} must be True or False, not {value!r:.40}")
    return bool(value)


def validate_option(value: str, name: str, options: tuple[str, ...]) -> str:
    """Return the option that `value` names, ignoring case and the kind of word separator."""
    key = re.sub("[-_ ]", "-", value.strip().lower()) if isinstance(value, str) else None
    match = next((option for option in options if option.replace("_", "-") == key), value)
    return validate_choice(match, name, options)

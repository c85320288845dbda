"""Confidence limits on a model's true error, or on another metric, from the model or from its predictions."""

from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from itertools import combinations
from numbers import Real

lazy import numpy as np
lazy from numpy.typing import NDArray

from pacbounds.classes.registry import ClassLike
from pacbounds.errors import InputError, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.models.dispatch import Model, validate_fixed_names, validate_model
from pacbounds.models.integrity import convert_exceptions
from pacbounds.models.options import Costs, validate_options
from pacbounds.models.result import CertifiedError
from pacbounds.validation import validate_bool
lazy from pacbounds.models.dataset import Dataset, Rows, require_aligned_indexes
lazy from pacbounds.models.labels import Labels, to_labels
lazy from pacbounds.models.limits import compute_limits, validate_trained_class
lazy from pacbounds.models.observations import EncodedColumns, Observations
lazy from pacbounds.models.prediction import analyze_and_predict_labels, predict_labels

MAX_REPEATED_FRACTION = Fraction(1, 50)


def certify_predictions(
    y_true: Rows,
    y_pred: Rows,
    *,
    delta: FormulaLike | None = None,
    metric: str = "error",
    two_sided: bool = False,
    side: str | None = None,
    positive: Hashable | None = None,
    per_class: bool = False,
    subgroups: Rows | None = None,
    categories: Iterable[Hashable] | None = None,
    costs: Costs | None = None,
    clip: FormulaLike | None = None,
    max_loss: FormulaLike | None = None,
    groups: Rows | None = None,
    anytime: bool = False,
    versus: Rows | None = None,
    tried: FormulaLike = 1,
    trained: ClassLike | None = None,
) -> CertifiedError:
    """Return confidence limits on a metric, which all hold except with probability `delta`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The labels of a test (holdout) set, and a model's predictions. A prediction is an error if any
        output differs.
    delta : number or str
        The failure probability, at most 1/2.
    metric : str, default "error"
        Or "accuracy", "recall", "precision", "false_positive_rate", "cost", "absolute_error" or
        "squared_error".
    two_sided : bool, default False
        Compute both limits.
    side : {"upper", "lower"}, optional
        The one limit to compute. By default it is the lower one for accuracy, recall and precision, and
        otherwise the upper one.
    positive : label, optional
        The class of a recall, precision or false positive rate. By default it is 1 if the labels are 0 and 1
        or -1 and 1, and otherwise each class gets its limits.
    per_class : bool, default False
        Give each class its limits.
    subgroups : array-like, optional
        A subpopulation for each row, such as its region. Each one gets its limits.
    categories : iterable, optional
        The classes or subgroups that get limits, listed in advance. By default, those in the data.
    costs : mapping, square matrix or data frame, optional
        The cost of each pair (true label, prediction). It selects the metric "cost".
    clip, max_loss : number, optional
        For a regressor, give one: the level to which larger losses are reduced, or one that no loss exceeds.
    groups : array-like, optional
        An identifier for each row, such as its patient, if only the groups are independent. The limits are
        on the mean over groups of each group's own metric.
    anytime : bool, default False
        The limits hold at every sample size at once, so labelling may stop at any time.
    versus : array-like, optional
        Another model's predictions. The limits are on the metric of `y_pred` minus that of `versus`.
    tried : int, default 1
        The number of models among which this one was selected. A union bound divides `delta` by it.
    trained : HypothesisClass or str, optional
        If the rows are the model's training data: the class that it was selected from.

    Returns
    -------
    CertifiedError

    Raises
    ------
    InputError
        If an argument or a combination is invalid, the lengths differ, a class or subgroup is empty, or a
        loss is outside its range.

    Examples
    --------
    >>> import pacbounds as pb
    >>> y_true, y_pred = [1] * 40 + [0] * 60, [1] * 36 + [0] * 64
    >>> pb.certify_predictions(y_true, y_pred, delta=0.05, metric="recall", two_sided=True).headline()
    '0.763362 <= recall <= 0.972075'
    """
    options = validate_options(
        delta=delta, tried=tried, metric=metric, two_sided=two_sided, side=side, anytime=anytime,
        positive=positive, per_class=per_class, categories=categories, costs=costs, clip=clip,
        max_loss=max_loss,
    )  # fmt: skip
    columns = {"y_true": y_true, "y_pred": y_pred} | ({} if versus is None else {"versus": versus})
    _require_common_order({**columns, "groups": groups, "subgroups": subgroups})
    observations = Observations.from_labels(
        {name: _read_column(column, name) for name, column in columns.items()},
        *_read_keys(groups, subgroups),
        is_real=options.metric.is_regression,
    )
    return compute_limits(observations, options, validate_trained_class(trained))


def certify(
    model: Model,
    *,
    test: tuple[Rows, Rows] | None = None,
    train: tuple[Rows, Rows] | None = None,
    delta: FormulaLike | None = None,
    metric: str = "error",
    two_sided: bool = False,
    side: str | None = None,
    positive: Hashable | None = None,
    per_class: bool = False,
    subgroups: Rows | None = None,
    categories: Iterable[Hashable] | None = None,
    costs: Costs | None = None,
    clip: FormulaLike | None = None,
    max_loss: FormulaLike | None = None,
    groups: Rows | None = None,
    anytime: bool = False,
    versus: Model | None = None,
    tried: FormulaLike = 1,
    fixed: str | Iterable[str] = (),
    threshold: float | None = None,
    independent_repeats: bool = False,
) -> CertifiedError:
    """Run `model` on a data set, and return confidence limits on its true error or on another metric.

    Parameters
    ----------
    model : estimator, torch.nn.Module or callable
        With `test`, any object with a `predict` method, PyTorch module, or function from inputs to labels.
        With `train`, a model that `from_model` supports.
    test : pair (X, y), optional
        A holdout set, on which the error gets the Clopper-Pearson bound.
    train : pair (X, y), optional
        The training data, which give a generalization bound for the model's hypothesis class: an upper limit
        on the error, or on a regressor's absolute or squared error.
    delta, metric, two_sided, side, positive, per_class, subgroups, categories
        As for `certify_predictions`.
    costs, clip, max_loss, groups, anytime, tried
        As for `certify_predictions`.
    versus : estimator, torch.nn.Module or callable, optional
        Another model. The limits are on the metric of `model` minus that of `versus`.
    fixed : str or iterable of str, optional
        With `train`, the parts of the model that are independent of the training data. See `from_model`.
    threshold : float, optional
        For a PyTorch module with one real output: the label is 1 where the output exceeds it.
    independent_repeats : bool, default False
        Declare that equal rows are independent draws, as in discrete data, and not resampled copies.

    Returns
    -------
    CertifiedError

    Raises
    ------
    InputError
        If an argument is invalid, a prediction depends on other rows, or over 2% of the rows are repeats.
    UnsupportedModelError
        With `train`, if no sound bound is known for the model's hypothesis class.

    Examples
    --------
    >>> import numpy as np
    >>> import pacbounds as pb
    >>> X = np.linspace(-1, 1, 50)
    >>> pb.certify(lambda X: X > 0, test=(X, X > 0), delta=0.05).value_text()
    '0.0581551'
    """
    pair, name = (test, "test") if train is None else (train, "train")
    if pair is None or (test is not None and train is not None):
        raise InputError("pass either test=(X, y) or train=(X, y)")
    options = validate_options(
        delta=delta, tried=tried, metric=metric, two_sided=two_sided, side=side, anytime=anytime,
        positive=positive, per_class=per_class, categories=categories, costs=costs, clip=clip,
        max_loss=max_loss,
    )  # fmt: skip
    independent_repeats, is_real = (
        validate_bool(independent_repeats, "independent_repeats"),
        options.metric.is_regression,
    )
    if threshold is not None:
        if not isinstance(threshold, Real) or not -1e300 < threshold < 1e300:
            raise InputError(f"threshold must be a finite number, not {quote_value(threshold)}")
        if is_real:
            raise InputError(f"threshold does not apply to the metric {options.metric}")
        threshold = float(threshold)
    model, fixed_names = validate_model(model), validate_fixed_names(() if fixed is None else fixed)
    if fixed_names and train is None:
        raise InputError("fixed applies only with train; a bound from a test set ignores the model's class")
    dataset, hypotheses, is_distinct = Dataset.from_pair(pair, name, is_real=is_real), None, None
    _require_common_order({"X": pair[0], "y": pair[1], "groups": groups, "subgroups": subgroups})
    keys = _read_keys(groups, subgroups)
    with convert_exceptions(f"the model cannot be evaluated on {name}"):
        if train is None:
            predictions, assumptions = predict_labels(model, dataset, threshold)
        else:
            hypotheses, (predictions, assumptions) = analyze_and_predict_labels(
                model, dataset, fixed_names, threshold
            )
        outcomes = {"y": dataset.labels, "the predictions": predictions}
        if versus is not None:
            outcomes["versus"], other_assumptions = predict_labels(validate_model(versus), dataset, None)
            assumptions += tuple(t"For versus: {assumption:prose}" for assumption in other_assumptions)
        observations = Observations.from_labels(outcomes, *keys, is_real=is_real)
        if independent_repeats:
            assumptions += ("Equal rows are independent draws, as declared.",)
        elif not _is_identity(model, dataset, predictions):
            is_distinct = _mask_distinct_rows(dataset, observations.groups, name)
    return compute_limits(observations, options, hypotheses, assumptions, is_distinct)


def _require_common_order(columns: Mapping[str, Rows | None]) -> None:
    for first_name, second in combinations(columns, 2):
        with convert_exceptions(f"the indexes of {first_name} and {second} cannot be compared"):
            require_aligned_indexes(columns[first_name], columns[second], f"{first_name} and {second}")


def _read_column(column: Rows, name: str) -> Labels:
    with convert_exceptions(f"{name} cannot be read as one value for each row"):
        return to_labels(column, name)


def _read_keys(groups: Rows | None, subgroups: Rows | None) -> tuple[Labels | None, Labels | None]:
    return (
        None if groups is None else _read_column(groups, "groups"),
        None if subgroups is None else _read_column(subgroups, "subgroups"),
    )


def _is_identity(model: Model, dataset: Dataset, predictions: Labels) -> bool:
    """Return whether X holds precomputed predictions, whose repeats say nothing about the examples."""
    if hasattr(model, "predict") or hasattr(model, "modules"):
        return False
    try:
        return to_labels(dataset.copy_rows([0]), "X") == predictions[:1] and (
            to_labels(dataset.inputs, "X") == predictions
        )
    except ValueError:
        return False


def _mask_distinct_rows(
    dataset: Dataset, groups: EncodedColumns | None, name: str
) -> NDArray[np.bool_] | None:
    """Return a mask of the rows that are not repeats, or None if there is no repeat."""
    originals = dataset.find_first_occurrences()
    # Rows of one group may depend on each other, so only a copy in another group is a repeat.
    units = np.arange(len(originals)) if groups is None else groups.columns[0]
    is_distinct: NDArray[np.bool_] = units[originals] == units
    repeat_count, row_count = int(np.count_nonzero(~is_distinct)), len(originals)
    # A single repeat is no sign of resampling, however small the data set: iris has one.
    if repeat_count > 1 and repeat_count > MAX_REPEATED_FRACTION * row_count:
        raise InputError(
            f"{repeat_count:,} of the {row_count:,} rows of {name} are repeated (duplicates of another row), "
            "and the bound requires independent examples. If they were resampled or oversampled, pass the "
            "rows from before resampling; if they are independent draws that happen to be equal, as in "
            "discrete data, pass independent_repeats=True"
        )
    return is_distinct if repeat_count else None

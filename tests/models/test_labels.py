"""Labels given from Python: which are equal, and which are missing."""

import numpy as np
import pandas as pd
import pytest

import pacbounds as pb


def certify_labels(y_true, y_pred):
    return pb.certify(lambda labels: labels, test=(y_pred, y_true), delta=0.05)


@pytest.mark.parametrize(
    ("label", "prediction", "error_count"),
    [
        ("250.0", "250.00", 1),
        ("3.10", "3.1", 1),
        ("042", "42", 1),
        ("2", 2, 1),
        (2**53 + 1, 2.0**53, 1),
        (250, 250.0, 0),
        (1, True, 0),
    ],
)
def test_only_equal_values_match(label, prediction, error_count):
    assert certify_labels([label, 7], [prediction, 7]).mistakes == error_count


@pytest.mark.parametrize(
    "marker", ["", " ", "nan", "N/A", "null", "<NA>", "#N/A", b"nan", np.inf, pd.NaT, pd.NA, None]
)
def test_missing_marker_is_never_a_correct_prediction(marker):
    labels = ["cat", "dog", marker]
    with pytest.raises(pb.InputError, match="in y is missing"):
        certify_labels(labels, labels)


@pytest.mark.parametrize(
    ("marker", "class_name"), [(".", "+"), ("-", "+"), ("?", "!"), ("NA", "EU"), ("None", "Mild")]
)
def test_ambiguous_marker_is_missing_unless_a_class_has_its_style(marker, class_name):
    for labels in (
        [0, 1, marker],
        np.array([0, 1, marker]),
        ["True", "False", marker],
        ["cat", marker],
        [[0, 1], [1, marker]],
    ):
        with pytest.raises(pb.InputError, match="is missing"):
            certify_labels(labels, labels)
    bound = certify_labels([class_name, marker], [class_name, marker])
    assert (bound.mistakes, bound.assumptions[-1]) == (0, f"{marker!r} is a class, and not a missing value.")


@pytest.mark.parametrize(
    "marker", ["#N/A N/A", "-1.#IND", "1.#QNAN", "NA_integer_", "unlabeled", "TBD", "===", ":--:"]
)
def test_marker_from_other_tools_is_missing(marker):
    with pytest.raises(pb.InputError, match="is missing"):
        pb.certify_predictions([0, 1, marker], [0, 1, marker], delta=0.05)


def test_missing_prediction_error_warns_against_removing_rows():
    with pytest.raises(pb.InputError, match=r"in y_pred is missing.*removing its row would bias"):
        pb.certify_predictions([0, 1], [0, None], delta=0.05)


@pytest.mark.parametrize("convert", [np.array, np.bool_])
def test_list_of_numpy_scalars(convert):
    y_true = [convert(value) for value in (True, False, True)]
    assert pb.certify_predictions(y_true, [1, 0, 0], delta=0.05).mistakes == 1
    brier = pb.certify_predictions(y_true, [1, 0, 0.25], delta=0.05, metric="squared_error", max_loss=1)
    assert brier.estimate == 0.75**2 / 3


@pytest.mark.parametrize(
    ("y_true", "misencoded"),
    [
        (["ham", "spam", "spam"], ["Spam", "ham", "spam"]),
        (["ham", "spam", "spam"], ["spam ", "ham", "spam"]),
        (["ham", "spam"], ["junk", "ham"]),
        ([0, 1, 1], ["1", 0, 1]),
        ([1, 2, 3], [0, 1, 2]),
    ],
)
def test_misencoded_predictions_raise_unless_limit_is_conservative(y_true, misencoded):
    assert pb.certify_predictions(y_true, misencoded, delta=0.05).upper > 0.9
    for y_pred, options in (
        (misencoded, {"metric": "false_positive_rate", "positive": y_true[-1]}),
        (misencoded, {"metric": "precision", "positive": y_true[-1]}),
        (misencoded, {"two_sided": True}),
        (y_true, {"versus": misencoded}),
    ):
        with pytest.raises(pb.InputError, match="same encoding"):
            pb.certify_predictions(y_true, y_pred, delta=0.05, **options)


@pytest.mark.parametrize("prediction", ["abstain", "A"])
def test_prediction_of_absent_class_is_accepted(prediction):
    bound = pb.certify_predictions(["a", "b", "b"], ["a", "b", prediction], delta=0.05, two_sided=True)
    assert bound.mistakes == 1


@pytest.mark.parametrize("groups", [[7, "7", 8], ["p1", "p1 ", "p2"], [7.0, "7", "8"]])
def test_group_with_two_identifiers_raises(groups):
    with pytest.raises(pb.InputError, match="groups has both"):
        pb.certify_predictions([0, 1, 1], [0, 1, 1], delta=0.05, groups=groups)


def test_groups_in_another_order_than_inputs_raise():
    X = pd.DataFrame({"x": [3.0, -1.0, 2.0], "patient": [1, 1, 2]})
    with pytest.raises(pb.InputError, match="X and groups have the same index in different orders"):
        pb.certify(lambda X: X["x"] > 0, test=(X, [1, 0, 1]), delta=0.05, groups=X["patient"][::-1])

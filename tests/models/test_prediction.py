"""Predictions must depend on their own row alone, and must leave the model and the data unchanged."""

import threading
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, scale
from sklearn.tree import DecisionTreeClassifier

import pacbounds as pb

X = np.random.default_rng(0).normal(size=(400, 2))
y = (X[:, 0] > 0).astype(int)


@pytest.mark.parametrize("options", [{}, {"fixed": "functiontransformer"}], ids=["test", "train"])
def test_pipeline_that_scales_each_batch_raises(options):
    data = load_breast_cancer(return_X_y=True)
    model = make_pipeline(FunctionTransformer(scale), LogisticRegression()).fit(*data)
    with pytest.raises(pb.InputError, match="different prediction when passed alone"):
        pb.certify(model, delta=0.05, **options, **{"train" if options else "test": data})


class CalibratedOnFirstBatch:
    median = None

    def predict(self, X):
        self.median = np.median(X[:, 0]) if self.median is None else self.median
        return X[:, 0] > self.median


@pytest.mark.parametrize(
    "model",
    [
        lambda X: X[:, 0] > np.median(X[:, 0]),
        lambda X: np.roll(X[:, 0], 1) > 0,
        lambda X: y[: len(X)],
        lambda X: y,
        lambda X: (X[:, 0] > 0) ^ ((X[:, 1] > 2.2) & (len(X) == 1)),
        lambda X: np.random.default_rng().integers(2, size=len(X)),
        DummyClassifier(strategy="uniform", random_state=0).fit(X, y),
        CalibratedOnFirstBatch(),
    ],
)
def test_dependence_on_batch_position_or_state_raises(model):
    with pytest.raises(pb.InputError, match="passed alone"):
        pb.certify(model, test=(X, y), delta=0.05)


def test_model_that_fails_on_single_row_raises():
    with pytest.raises(pb.InputError, match=r"one row of X alone.*IndexError"):
        pb.certify(lambda X: X[:, 0] > X[1, 0], test=(X, y), delta=0.05)


@pytest.mark.parametrize("flipped_size", [1, len(X)])
def test_one_unstable_prediction_counts_as_error(flipped_size):
    def predict(rows):
        return (rows[:, 0] > 0) ^ ((rows[:, 1] == X[7, 1]) & (len(rows) == flipped_size))

    assert pb.certify(predict, test=(X, y), delta=0.05).mistakes == 1


def test_squeezed_output_is_accepted():
    assert pb.certify(lambda X: (X[:, :1] > 0).squeeze(), test=(X, y), delta=0.05).mistakes == 0
    assert pb.certify(lambda X: (X > 0).squeeze(), test=(X, X > 0), delta=0.05).mistakes == 0


@pytest.mark.parametrize("argument", ["test", "train"])
@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
@pytest.mark.parametrize("classifier", [LogisticRegression(), DecisionTreeClassifier(max_depth=1)], ids=str)
def test_inplace_scaler_leaves_inputs_unchanged(argument, container, classifier):
    model = make_pipeline(StandardScaler(copy=False), classifier).fit(3 * X + 5, y)
    inputs = container(3 * X + 5)
    bound = pb.certify(model, delta=0.05, **{argument: (inputs, y)})
    assert np.array_equal(inputs, 3 * X + 5)
    assert bound.mistakes == (model.predict(3 * X + 5) != y).sum()


def test_function_cannot_modify_nested_inputs():
    records = [{"value": value} for value in X[:, 0]]
    expected = deepcopy(records)
    pb.certify(lambda rows: [row.pop("value") > 0 for row in rows], test=(records, y), delta=0.05)
    assert records == expected


@pytest.mark.parametrize("is_copyable", [True, False])
def test_model_is_copied_where_possible(is_copyable):
    class Counting:
        call_count = 0

        def predict(self, X):
            self.call_count += 1
            return X[:, 0] > 0

    model = Counting()
    model.lock = None if is_copyable else threading.Lock()
    assert pb.certify(model, test=(X, y), delta=0.05).mistakes == 0
    assert (model.call_count == 0) == is_copyable


def test_float32_regressor_with_uncentred_feature_is_accepted():
    rng = np.random.default_rng(0)
    inputs = np.c_[rng.normal(size=(400, 10)), rng.integers(2015, 2020, 400)].astype("float32")
    targets = (inputs[:, :10].sum(axis=1) + 300 * (inputs[:, -1] - 2015)).astype("float32")
    model = LinearRegression().fit(inputs, targets)
    bound = pb.certify(model, test=(inputs, targets), delta=0.05, metric="absolute_error", clip=500)
    assert bound.estimate == pytest.approx(np.abs(model.predict(inputs) - targets).mean(), rel=1e-3)


def test_dtype_parameter_is_not_custom_code():
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(X, y)
    assert "checked on 48 of 400 rows" in " ".join(pb.certify(model, test=(X, y), delta=0.05).assumptions)

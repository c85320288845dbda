"""Repeated rows."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import beta
from sklearn.tree import DecisionTreeClassifier

import pacbounds as pb


def predict_zero(X):
    return np.zeros(X.shape[0] if hasattr(X, "shape") else len(X), dtype=int)


@pytest.mark.parametrize("argument", ["test", "train"])
@pytest.mark.parametrize("is_bootstrap", [True, False])
def test_resampled_rows_error_reports_count_and_both_fixes(argument, is_bootstrap):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 3)), rng.integers(2, size=40)
    indices = rng.integers(40, size=900) if is_bootstrap else np.r_[:40, np.resize(np.flatnonzero(y), 860)]
    data = X[indices], y[indices]
    model = DecisionTreeClassifier(max_leaf_nodes=12).fit(*data)
    with pytest.raises(
        pb.InputError, match=r"860 of the 900 rows.*before resampling.*independent_repeats=True"
    ):
        pb.certify(model, delta=0.05, **{argument: data})


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        sparse.coo_array,
        sparse.csc_matrix,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).assign(city="Oslo", age=np.nan),
        lambda X: pd.Series(X.tolist()),
        lambda X: np.c_[X, np.full(len(X), np.nan)].astype(object),
        lambda X: [str(row) for row in X],
        lambda X: [{"a": a, "b": float("nan")} for a, _ in X],
        lambda X: [SimpleNamespace(a=a) for a, _ in X.tolist()],
    ],
)
def test_duplicates_are_counted_in_every_container(convert):
    X = np.c_[np.arange(-50, 50), np.ones(100)]
    assert pb.certify(predict_zero, test=(convert(X), np.zeros(100)), delta=0.05).samples == 100
    with pytest.raises(pb.InputError, match=r"^3 of the 103 rows"):
        pb.certify(predict_zero, test=(convert(np.r_[X, X[:3]]), np.zeros(103)), delta=0.05)


@pytest.mark.parametrize(("repeated_index", "error_count", "sample_count"), [(0, 7, 100), (50, 5, 98)])
def test_few_duplicates_give_maximum_of_both_bounds(repeated_index, error_count, sample_count):
    X = np.r_[:98, repeated_index, repeated_index]
    bound = pb.certify(predict_zero, test=(X, X < 5), delta=0.05)
    assert float(bound.value) == pytest.approx(beta.ppf(0.95, error_count + 1, sample_count - error_count))
    assert (bound.samples, bound.mistakes) == (100, (X < 5).sum())
    assert "5 mistakes on 98 test examples" in bound.steps[0]


def test_discrete_rows_can_be_declared_independent():
    X = np.random.default_rng(0).integers(2, size=(300, 3))
    with pytest.raises(pb.InputError, match="292 of the 300 rows"):
        pb.certify(lambda X: X[:, 0], test=(X, X[:, 0]), delta=0.05)
    bound = pb.certify(lambda X: X[:, 0], test=(X, X[:, 0]), delta=0.05, independent_repeats=True)
    assert float(bound.value) == pytest.approx(1 - 0.05 ** (1 / 300))
    assert any("independent draws" in assumption for assumption in bound.assumptions)


def test_single_duplicate_in_small_test_set_is_accepted():
    X = np.r_[:29, 0]
    bound = pb.certify(predict_zero, test=(X, np.zeros(30)), delta=0.05)
    assert float(bound.value) == pytest.approx(1 - 0.05 ** (1 / 29))

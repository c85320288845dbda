import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_circles
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from networks.bases import Polynomial, Radial
from networks.errors import NetworkError
from networks.estimators import PhiNetClassifier, PhiNetRegressor

CIRCLES = make_circles(120, noise=0.03, factor=0.5, random_state=0)


@parametrize_with_checks(
    [
        PhiNetClassifier(),
        PhiNetRegressor(),
        PhiNetClassifier("gaussian", method="least_squares"),
        PhiNetRegressor("thin_plate", degree=1, placement="inputs"),
        PhiNetClassifier(Polynomial(2), self_structure=True, options={"effort": 0.01}),
        PhiNetRegressor(self_structure=True),
    ]
)
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("grid", "expected_best"),
    [({"degree": [1, 2]}, "2"), ({"basis": [Polynomial(1), Polynomial(2)]}, "Polynomial(2)")],
)
def test_grid_search_selects_degree_2_for_circles(grid, expected_best):
    pipeline = make_pipeline(StandardScaler(), PhiNetClassifier())
    search = GridSearchCV(pipeline, {f"phinetclassifier__{name}": grid[name] for name in grid}).fit(*CIRCLES)
    assert [repr(value) for value in search.best_params_.values()] == [expected_best]
    assert search.best_score_ > 0.97


def test_multiclass_uses_one_vs_rest():
    X, y = load_iris(return_X_y=True)
    model = PhiNetClassifier("gaussian", centres=8, method="least_squares")
    assert cross_val_score(model, X, y).mean() > 0.93
    assert model.fit(X, y).weights_.shape == (3, 9)
    assert not hasattr(model, "net_")


def test_self_structuring_finds_the_terms():
    X = np.random.default_rng(0).normal(size=(15, 2))
    model = PhiNetRegressor(degree=5, self_structure=True).fit(X, 3 * X[:, 0] * X[:, 1] - 2)
    nonzero_weights = {
        name: weight for name, weight in zip(model.net_.names, model.weights_, strict=True) if weight
    }
    assert nonzero_weights == pytest.approx({"1": -2, "x1*x2": 3})


@pytest.mark.parametrize("structured", [False, True])
@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"degree": 2}, (False, None)),
        ({"basis": "gaussian", "centres": 5}, (True, None)),
        ({"basis": "cubic", "centres": 5, "placement": "inputs", "degree": 1}, (True, 5)),
        ({"basis": Radial("gaussian", CIRCLES[0][:3])}, (True, 3)),
    ],
)
def test_fitted_net_records_data_dependence(parameters, expected, structured):
    basis = PhiNetClassifier(**parameters, self_structure=structured).fit(*CIRCLES).net_.basis
    assert (basis.fitted, basis.chosen_centres) == expected


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"basis": "rbf"}, "basis must be"),
        ({"basis": "cubic", "placement": "grid"}, "placement must be"),
        ({"method": "sgd"}, "method must be"),
        ({"options": [1]}, "options must be a dict"),
        ({"options": {"output": "real"}}, "must not contain 'output'"),
        ({"self_structure": True, "options": {"ridge": 1}}, "not 'ridge'"),
        ({"basis": Radial("gaussian", [[0, 0, 0]])}, "3 coordinates, not 2"),
    ],
)
def test_invalid_parameters_raise_network_error(parameters, message):
    with pytest.raises(NetworkError, match=message):
        PhiNetClassifier(**parameters).fit(*CIRCLES)


def test_missing_scikit_learn_raises_import_error():
    script = """
import sys
sys.modules["sklearn"] = None
import networks
net = networks.train_phi_net([0, 1], [0, 1], method="perceptron")
print(net.predict([0, 1]), hasattr(networks, "undefined_name"))
try:
    networks.PhiNetClassifier(degree=2)
except ImportError as error:
    print(error)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert process.stdout.splitlines() == [
        "[0 1] False",
        'PhiNetClassifier needs scikit-learn: pip install "pacbounds[sklearn]"',
    ]

"""Upper bounds, checked against the labellings that small models compute under many weight vectors."""

from itertools import product

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import networks
import pacbounds as pb

pytestmark = pytest.mark.filterwarnings("ignore")


def assert_within_bounds(model_class, table, *, min_shattered):
    """`table` has a row of labels, or of mistakes, for each choice of weights."""
    table = np.unique(np.asarray(table, dtype=bool), axis=0)
    assert len(table) <= model_class.growth(table.shape[1])
    assert min_shattered <= networks.table_vc_dimension(table).value <= model_class.vc.upper


NETS = {
    "line": (lambda nn: [nn.Linear(2, 1)], (2,), 3),
    "three classes": (lambda nn: [nn.Linear(1, 3)], (1,), 3),
    "relu": (lambda nn: [nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 1)], (2,), 5),
    "tied": (lambda nn: [first := nn.Linear(1, 1), nn.ReLU(), first, nn.ReLU(), first], (1,), 1),
    "pooled": (lambda nn: [nn.Conv1d(1, 1, 2), nn.MaxPool1d(5), nn.Flatten()], (1, 6), 4),
    "averaged": (lambda nn: [nn.Conv1d(1, 1, 2), nn.AvgPool1d(5), nn.Flatten()], (1, 6), 3),
    "normalised": (lambda nn: [nn.BatchNorm1d(2, affine=False), nn.Hardswish()], (2,), 3),
}


@pytest.mark.parametrize("name", NETS)
def test_torch_networks(torch, name):
    torch.manual_seed(0)
    layers, shape, min_shattered_size = NETS[name]
    model, X = torch.nn.Sequential(*layers(torch.nn)).eval(), torch.randn(12, *shape)
    model_class = pb.from_model(model, X)
    tensors = {
        key: t for key, t in [*model.named_parameters(), *model.named_buffers()] if t.is_floating_point()
    }
    samples = {
        key: torch.randn(20_000, *t.shape) * torch.randn(20_000, *t.shape).exp() for key, t in tensors.items()
    }
    samples = {key: weights.abs() if "var" in key else weights for key, weights in samples.items()}
    scores = torch.vmap(lambda weights: torch.func.functional_call(model, weights, X))(samples)
    labels = scores.argmax(2) if scores.shape[2] > 1 else scores[..., 0] > 0
    y_true = torch.arange(12) % max(2, scores.shape[2])
    assert_within_bounds(model_class, labels != y_true, min_shattered=min_shattered_size)


def test_mlp_classifier():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9, 1))
    model, rows = MLPClassifier((2,), max_iter=1).fit(X, np.arange(9) % 2), []
    for _ in range(1500):
        for weights in (*model.coefs_, *model.intercepts_):
            weights[...] = rng.normal(size=weights.shape)
        rows.append(model.predict(X))
    assert_within_bounds(pb.from_model(model), rows, min_shattered=3)


@pytest.mark.parametrize(
    ("model", "min_shattered"),
    [
        (make_pipeline(PCA(1), LogisticRegression()), 3),
        (make_pipeline(PCA(1), DecisionTreeClassifier(max_depth=1)), 3),
    ],
)
def test_fitted_projection_shatters_more_than_its_output_dimension(model, min_shattered):
    rng = np.random.default_rng(0)
    X, rows = np.array([[0.0, 0], [1, 0], [0, 1]]), []
    for _ in range(100):
        training = rng.normal(size=(2, 2))
        rows.append(model.fit(training, [0, 1]).predict(X))
    assert_within_bounds(pb.from_model(model), rows, min_shattered=min_shattered)


def enumerate_tree_labellings(X, labels, leaves, depth):
    """Every labelling by a tree within these limits, by brute force."""
    result = {(label,) * len(X) for label in range(labels)}
    if depth:
        splits = {tuple(column <= value) for column in X.T for value in column}
        for left in range(1, leaves):
            sides = (enumerate_tree_labellings(X, labels, size, depth - 1) for size in (left, leaves - left))
            result |= {tuple(np.where(split, *pair)) for pair in product(*sides) for split in splits}
    return result


@pytest.mark.parametrize(
    ("options", "leaves", "depth", "labels", "inputs", "min_shattered"),
    [
        ({"max_depth": 1}, 2, 1, 2, 2, 3),
        ({"max_depth": 1}, 2, 1, 3, 2, 3),
        ({"max_depth": 2}, 4, 2, 2, 1, 4),
        ({"max_leaf_nodes": 3}, 3, 2, 2, 2, 5),
    ],
)
def test_trees(options, leaves, depth, labels, inputs, min_shattered):
    X, y = np.random.default_rng(0).normal(size=(16, inputs)), np.arange(16) % labels
    model_class = pb.from_model(DecisionTreeClassifier(**options).fit(X, y))
    assert_within_bounds(
        model_class,
        np.array(list(enumerate_tree_labellings(X, labels, leaves, depth))) != y,
        min_shattered=min_shattered,
    )


@pytest.mark.parametrize(
    "net",
    [networks.ThresholdNet.layers([2, 2, 1]), networks.convolutional_net(3, [(2, 1)])],
)
def test_threshold_networks(net):
    model_class, result = pb.from_model(net), networks.find_shattered_set(net, most=6, effort=0.1)
    assert result.shattered
    assert max(4, model_class.vc.lower) <= len(result.points) <= model_class.vc.upper

"""The models of `networks`."""

from math import comb

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import networks
import pacbounds as pb
from networks import PhiNetClassifier, Polynomial, Radial
from pacbounds import classes


def make_random_data(rows=40, inputs=2):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, inputs)), rng.choice([-1, 1], rows)


def test_phi_net_on_fixed_basis():
    assert pb.from_model(networks.PhiNet(Polynomial(2), 2)).vc == (6, 6)
    unbiased_class = pb.from_model(networks.PhiNet(Polynomial(2, bias=False), 2))
    assert unbiased_class.growth(20) == sum(comb(20, i) for i in range(6))
    assert pb.from_model(networks.PhiNet(Radial("gaussian", np.eye(3)), 3)).vc == (4, 4)


def test_data_dependent_centres_get_union_bound_or_raise():
    X, y = make_random_data(400)
    y = np.where(X[:, 0] > 0, 1, -1)
    expected = pb.risk(classes.rbf(3, placed="on_examples"), samples=400, mistakes=0, delta=0.05)
    explicit_net = networks.PhiNet(Radial("gaussian", X[:3]), 2)
    trained_net = networks.train_phi_net(X, y, Radial.at_inputs("gaussian", X, 3))
    for net in (
        explicit_net,
        trained_net,
        PhiNetClassifier("gaussian", centres=3, placement="inputs").fit(X, y),
    ):
        assert pb.certify(net, train=(X, y), delta=0.05).theorem == "chosen_centres"
    assert pb.risk(pb.from_model(trained_net), samples=400, mistakes=0, delta=0.05).value == expected.value
    assert "no VC dimension" in str(pb.from_model(trained_net))
    for model in (
        networks.train_phi_net(X, y, Radial.k_means("gaussian", X, 3)),
        networks.self_structure(X, y, Radial.k_means("gaussian", X, 3)),
        PhiNetClassifier("gaussian").fit(X, y),
        make_pipeline(StandardScaler(), PhiNetClassifier(Radial("gaussian", np.eye(2)))).fit(X, y),
    ):
        with pytest.raises(pb.UnsupportedModelError, match="fitted"):
            pb.from_model(model)


def test_estimator_in_pipeline():
    X, y = make_random_data(inputs=4)
    assert pb.from_model(make_pipeline(PCA(1), PhiNetClassifier(degree=2)).fit(X, y)).vc.upper == 15
    three_class_model = pb.from_model(PhiNetClassifier().fit(X, np.arange(40) % 3))
    assert three_class_model.growth(100) == sum(comb(200, i) for i in range(11))
    assert "Pseudo-dimension of its losses" in str(pb.from_model(networks.PhiNetRegressor().fit(X, y)))


@pytest.mark.parametrize("bias", [True, False])
def test_self_structuring_gets_union_bound_over_support_and_size(bias):
    X = np.random.default_rng(0).choice([-1, 1], (300, 5))
    y = X[:, 0] * X[:, 3]
    net = networks.self_structure(X, y, Polynomial(2, bias=bias))
    assert net.nonzero == 1
    model_class, size = pb.from_model(net), 20 + bias
    assert model_class.growth(300) == (20 * 2 * 300 if bias else 20 * 301)
    actual = pb.certify(net, train=(X, y), delta=0.05, independent_repeats=True)
    class_spec = f"sparse(phi_net({size}, bias={bias}), {1 + bias})"
    assert actual.value == pb.risk(class_spec, samples=300, mistakes=0, delta=f"0.05/{size}").value
    assert actual.value < pb.risk(f"phi_net({size})", samples=300, mistakes=0, delta=0.05).value


def test_threshold_networks():
    assert pb.from_model(networks.ThresholdNet.layers([2, 2, 1])).vc == (5, 29)
    tied_class = pb.from_model(networks.convolutional_net(6, [(3, 1)]))
    # Four nodes share three weights and a bias; the output has four weights and a bias.
    assert tied_class.growth(100) == 2 * sum(comb(399, i) for i in range(4)) * 2 * sum(
        comb(99, i) for i in range(5)
    )
    assert (tied_class.weights, tied_class.saved) == (9, 12)
    assert tied_class.vc.upper < tied_class.unshared.vc.upper


def build_swap_net():
    edges = [(i, node) for i in (0, 1) for node in "ab"] + [("a", "out"), ("b", "out")]
    return networks.SymmetryNet(2, edges, [{0: 1, 1: 0, "a": "b", "b": "a"}])


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y: networks.train_phi_net(X, y, Polynomial(7)),
        lambda X, y: networks.train_phi_net(X, y, Radial.at_inputs("gaussian", X, 35, 0.3)),
        lambda X, y: networks.self_structure(X, y, Polynomial(7), budget=15, effort=0.05),
        lambda X, y: PhiNetClassifier(degree=8, self_structure=True, options={"effort": 0.05}).fit(X, y),
        lambda X, y: networks.baum_net(X, y),
        lambda X, y: networks.train_threshold_net(build_swap_net(), X, y),
    ],
)
def test_random_labels_are_never_certified(fit):
    X, y = make_random_data()
    actual = pb.certify(fit(X, y), train=(X, y), delta=0.05)
    assert actual.mistakes < 20
    assert actual.value >= 0.5


def test_replaced_predict_is_unsupported():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 2)), rng.integers(2, size=300)
    net, estimator = networks.train_phi_net(X, y), networks.PhiNetClassifier().fit(X, y)
    net.predict = estimator.net_.predict = lambda X: y
    for model in net, estimator:
        with pytest.raises(pb.UnsupportedModelError, match="not an unmodified"):
            pb.certify(model, train=(X, y), delta=0.05)


def test_real_output_requires_signed_labels():
    X, y = np.arange(6.0)[:, None], np.arange(6) // 3
    with pytest.raises(pb.InputError, match="-1 and 1"):
        pb.certify(networks.self_structure(X, y), train=(X, y), delta=0.05)

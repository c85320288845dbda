"""Unusual arguments are converted correctly, or raise a `NetworkError` that names the parameter."""

from decimal import Decimal

import numpy as np
import pytest

import networks
from networks.errors import NetworkError

X, Y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1]
NET = networks.ThresholdNet.layers([2, 1])


@pytest.mark.parametrize("seed", [Decimal(2), np.float32(2), "2", np.random.default_rng(2)])
def test_seed_accepts_any_integer_type(seed):
    expected = np.random.default_rng(2).standard_normal((3, 3))[:, 1:]
    assert (networks.ThresholdUnits.random(2, 3, seed=seed).weights[:, 1:] == expected).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: networks.train_phi_net(X, Y, method="lms", seed=-1), "seed"),
        (lambda: networks.train_phi_net(X, Y, method="least_squares", ridge=10**400), "ridge"),
        (lambda: networks.train_phi_net(X, [[1], [0, 1], [1], [0]]), "one length"),
        (lambda: networks.train_threshold_net(NET, X, [[1], [0, 1], [1], [0]]), "one length"),
        (lambda: networks.train_phi_net(X, ["a", float("nan"), "a", "a"]), "missing labels"),
        (lambda: networks.train_phi_net(X, np.ma.masked_equal(Y, 0)), "masked"),
        (lambda: NET.predict(np.ma.masked_equal(np.reshape(X, (4, 2, 1)), 0)), "masked"),
        (lambda: networks.convolutional_net([[4], 2], [(2, 1)]), "shape must be"),
        (lambda: networks.moody_darken(np.multiply(X, 1e300), Y, 2), "rescale"),
        (lambda: networks.PhiNet(networks.Polynomial(2), 10**12), "weights"),
        (lambda: networks.Linear().names(10**12), "feature values"),
        (lambda: networks.Linear().enclosed_features(X, 10**12), "bits"),
        (lambda: networks.count_dichotomies([["1e900", 1]], networks.Polynomial(200)), "lower degree"),
        (lambda: networks.TanhLMS(steps=10**12), "steps"),
        (lambda: networks.ThresholdNet([[0]], [(0, 1)]), "hashable"),
        (lambda: networks.ThresholdNet([0], [(0, 1)], [[1]]), "hashable"),
        (lambda: networks.EquivalenceNet([0], [(0, 1, "w")], biases=[1]), "dict"),
        (lambda: networks.SymmetryNet.layers([[1, 0]], channels=2), "channels must be a list"),
        (lambda: networks.convolutional_net(4, [(2, 1)], dense=8), "dense must be a list"),
    ],
)
def test_invalid_arguments_raise_network_error(call, message):
    with pytest.raises(NetworkError, match=message):
        call()


def test_text_label_nan_is_a_class():
    assert networks.train_phi_net([0, 1], ["nan", "yes"]).predict([0, 1]).tolist() == ["nan", "yes"]


def test_empty_image_batch_has_no_predictions():
    assert NET.predict(np.empty((0, 2, 1))).shape == (0,)

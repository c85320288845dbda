from itertools import combinations, product

import numpy as np
import pytest

import networks
from networks import NetworkError, Polynomial, find_smallest_classifier
from tests.networks.concepts.oracles import is_feasible, to_constraints


@pytest.mark.parametrize("seed", range(12))
def test_size_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(9, 5))
    features = np.column_stack([np.ones(9, int), X])
    y = features @ rng.integers(-3, 4, 6) >= 0
    supports = (list(support) for size in range(7) for support in combinations(range(6), size))
    expected = next(s for s in supports if is_feasible(to_constraints(features[:, s].tolist(), y)))
    result = find_smallest_classifier(X, y)
    assert len(result.support) == result.at_least == len(expected) == np.count_nonzero(result.net.weights)
    assert ((features @ result.net.weights >= 0) == y).all()


def test_classifier_is_smaller_than_the_least_squares_network():
    X = np.array(list(product((-1, 1), repeat=4)))
    y = np.sign(X[:, :3].sum(axis=1))
    # The majority of three is (x1 + x2 + x3 − x1·x2·x3)/2.
    assert networks.self_structure(X, y, Polynomial(3)).nonzero == 4
    result = find_smallest_classifier(X, y, Polynomial(3))
    assert result.minimal and len(result.support) == 3 and result.net.mistakes(X, y) == 0


def test_zero_effort_gives_consistent_network_without_minimality_proof():
    X = np.random.default_rng(0).normal(size=(30, 2))
    y = np.where(np.linalg.norm(X, axis=1) < 1, "in", "out")
    result = find_smallest_classifier(X, y, Polynomial(3), effort=0)
    assert not result.minimal and (result.net.predict(X) == y).all()


def test_gaussian_centres_at_the_inputs_are_marked_as_fitted():
    X = np.array([0.0, 1.1, 2.3, 3.2, 4.4])
    result = find_smallest_classifier(X, [0, 0, 1, 0, 0], networks.Radial("gaussian", X))
    assert len(result.support) == 2 and result.minimal and result.net.basis.fitted


def test_inseparable_examples_raise():
    with pytest.raises(NetworkError, match="no network"):
        find_smallest_classifier([0, 1, 2], [0, 1, 0])

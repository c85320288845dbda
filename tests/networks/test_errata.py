"""Growth bounds for multilayer networks, checked on real networks, and counterexamples to the papers."""

from fractions import Fraction
from itertools import product
from math import comb, e, exp, log, log2, prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from networks.bases import Radial
from networks.errors import NetworkError
from networks.multilayer import (
    ZERO,
    EquivalenceNet,
    SymmetryNet,
    ThresholdNet,
    convolutional_net,
    find_labellings,
    find_shattered_set,
)
from networks.phi import PhiNet

NETS = [
    ThresholdNet.layers([1, 1, 1]),
    ThresholdNet.layers([2, 2, 2]),
    convolutional_net(3, [(1, 1)], pool=True),
    convolutional_net(3, [(2, 1)], padding="zeros", pool=True),
    SymmetryNet.layers([[1, 0]]),
    EquivalenceNet(2, [(0, "p", "u"), (1, "q", "v")], biases={"p": "v", "q": "u"}),
]


def compute_sauer_bound(d, m):
    return sum(comb(m, i) for i in range(d + 1))


def compute_product_bound(net, m):
    return prod(
        2 * compute_sauer_bound(c.weight_count - 1, m * c.size - 1)
        if c.bias_is_own_class
        else compute_sauer_bound(c.weight_count, m * c.size)
        for c in net.node_classes
    )


def count_sampled_states(net, X, trial_count):
    rng = np.random.default_rng(0)
    return len(
        {net.with_weights(rng.normal(size=net.weight_count)).states(X).tobytes() for _ in range(trial_count)}
    )


@pytest.mark.parametrize("net", NETS, ids=repr)
@settings(max_examples=6)
@given(m=st.integers(1, 4), seed=st.integers(0, 99))
def test_state_sequences_are_within_the_product_bound_and_theorem_4_1(net, m, seed):
    X = np.random.default_rng(seed).normal(size=(m, net.inputs))
    N, W = net.node_count, net.weight_count
    assert 2 <= count_sampled_states(net, X, 400) <= compute_product_bound(net, m)
    if m * N >= W:
        assert compute_product_bound(net, m) <= (e * m * N / W) ** W


def test_product_bound_is_tight_for_one_node_class():
    net = EquivalenceNet(3, [(i, ("node", i), "w") for i in range(3)])
    assert count_sampled_states(net, [[-2, -1, 0], [0.5, 1, 2]], 500) == compute_product_bound(net, 2) == 12


@pytest.mark.parametrize("net", [net for net in NETS if len(net.outputs) == 1], ids=repr)
def test_shattered_sets_are_within_proposition_4_2(net):
    size = find_shattered_set(net, effort=0.05).vc_lower_bound
    assert size >= 2
    assert 2**size <= compute_product_bound(net, size)
    assert size <= 2 * net.weight_count * log2(e * net.node_count)


def test_shawe_taylor_4_1_fails_for_small_samples():
    net = ThresholdNet.layers([1, 1])
    N, W, m = net.node_count, net.weight_count, 1
    assert len(find_labellings(net, [[0]])) == 2
    assert (e * m * N / W) ** W == pytest.approx(1.85, abs=0.005)


def test_shawe_taylor_4_1_fails_for_unrolled_recurrence():
    """y_t = [θ·x − Σ_{s<t} 2^−s y_s − 2^−t ≥ 0] gives the binary digits of θ_i on the i-th unit vector."""
    size = 7
    steps = [f"y{t}" for t in range(size)]
    edges = [(i, node, ("theta", i)) for node in steps for i in range(size)]
    edges += [(steps[s], steps[t], ("digit", s)) for t in range(size) for s in range(t)]
    # Node t has digit t's class as its bias, and later digits from ZERO, so all have the same classes.
    padding = [(ZERO, steps[t], ("digit", s)) for t in range(size) for s in range(t + 1, size)]
    biases = {node: ("digit", t) for t, node in enumerate(steps)}
    with pytest.raises(NetworkError, match="unrolled recurrent network"):
        EquivalenceNet(size, edges + padding, biases=biases)

    untied_net = ThresholdNet(size, [edge[:2] for edge in edges])
    edge_classes = {edge[:2]: edge[2] for edge in edges}
    classes = [edge_classes.get(edge, biases[edge[1]]) for edge in untied_net.weight_classes]
    # Point i depends only on θ_i. Its 2^7 states occur independently of the others: 2^49 sequences.
    digits = list(product([0, 1], repeat=size))
    for shift in range(2**size):
        codes = [(shift + 19 * i) % 2**size for i in range(size)]
        value = {("theta", i): Fraction(code, 2**size) for i, code in enumerate(codes)}
        value |= {("digit", s): Fraction(-1, 2 ** (s + 1)) for s in range(size)}
        states = untied_net.with_weights([value[label] for label in classes]).states(np.eye(size))
        assert list(map(tuple, states.tolist())) == [digits[code] for code in codes]
    # The paper would also count a class for the threshold input.
    for W in len(set(classes)), len(set(classes)) + 1:
        assert W * log2(e * size * size / W) < 47.3 < size * size


def test_holden_5_3_fails_for_fitted_basis():
    """Inputs are uniform on the unit vectors of R^10000, and the target is +1."""
    W, eps, m, dimension = 4, 1 / 4, 2485, 10_000
    assert m >= 32 * W / eps * log(32 / eps) and 8 * exp(-1.5 * W) < 0.02
    sampled_axes, axes = np.unique(np.random.default_rng(0).integers(dimension, size=m), return_inverse=True)
    # Every centre is zero on the unsampled axes, so one such axis represents all of them.
    unit_vectors = np.eye(len(sampled_axes) + 1)
    X, unsampled_points = unit_vectors[axes], unit_vectors[-1:]
    basis = Radial.k_means("gaussian", X, 3, width=1)
    net = PhiNet(basis, X.shape[1], [-basis.features(unsampled_points)[0, 1:].sum() - 1e-6, 1, 1, 1])
    assert len(net.weights) == W
    assert net.mistakes(X, np.ones(m)) == 0
    assert net.predict(unsampled_points).tolist() == [-1]
    assert 1 - len(sampled_axes) / dimension > 0.75 > eps
    assert (basis.fitted, basis.chosen_centres) == (True, None)

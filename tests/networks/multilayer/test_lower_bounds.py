from itertools import product
from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from networks.errors import NetworkError
from networks.multilayer import (
    EquivalenceNet,
    ThresholdNet,
    Witnesses,
    baum_net,
    convolutional_net,
    find_labellings,
    find_shattered_set,
    moment_curve_net,
)


def predict_labellings(witnesses):
    """Evaluate the witnesses with `predict`, which is independent of the check in `Witnesses`."""
    return {
        tuple(witnesses.net.with_weights(w).predict(witnesses.points).tolist())
        for w in witnesses.weights.values()
    }


@pytest.mark.parametrize(("inputs", "hidden"), [(1, 4), (2, 2), (2, 4), (3, 2)])
def test_baum_net_attains_theorem_4_20(inputs, hidden):
    points = np.random.default_rng(0).normal(size=(hidden * inputs, inputs))
    for labels in product([0, 1], repeat=len(points)):
        net = baum_net(points, labels)
        assert net.mistakes(points, labels) == 0
        assert net.node_count - 1 <= hidden


def test_baum_net_fits_200_points():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(200, 7)), rng.permutation([-1, 1] * 100)
    net = baum_net(points, labels)
    assert (net.mistakes(points, labels), net.layer_sizes) == (0, (7, 2 * ceil(100 / 7), 1))


@given(st.dictionaries(st.tuples(*[st.integers(0, 2)] * 3), st.booleans(), min_size=1))
def test_baum_net_fits_degenerate_points(examples):
    assert baum_net(list(examples), list(examples.values())).predict(list(examples)).tolist() == list(
        examples.values()
    )


@given(st.integers(1, 7), st.integers(1, 7), st.randoms())
def test_one_hidden_layer_shatters_nh_plus_1_points(inputs, hidden, random):
    size = inputs * hidden + 1
    for labels in [random.choice([0, 1]) for _ in range(size)], [i % 2 for i in range(size)]:
        points, net = moment_curve_net(inputs, hidden, labels)
        assert net.predict(points).tolist() == labels
        assert net.layer_sizes == (inputs, hidden, 1)


@pytest.mark.parametrize(("size", "count"), [(2, 14), (3, 104), (4, 1882)])
@pytest.mark.parametrize("scale", [1, 1000])
def test_search_finds_exactly_the_threshold_functions(size, count, scale):
    # OEIS A000609.
    points = np.array(list(product([0, 1], repeat=size))) * scale + scale
    witnesses = find_labellings(ThresholdNet.layers([size, 1]), points, effort=0.25 if size == 4 else 0.02)
    assert (len(witnesses), witnesses.shattered) == (count, False)
    assert witnesses.vc_lower_bound <= size + 1


@pytest.mark.parametrize(
    ("net", "lower_bound"),
    [
        (ThresholdNet.layers([4, 1]), 5),
        # Bartlett's bounds, after Holden's theorem 4.20: nh+1, with the edges in any order; Σnᵢ+1; c+1; 4.33.
        (ThresholdNet(2, [("q", "y"), (1, "p"), (0, "q"), (0, "p"), ("p", "y"), (1, "q")]), 5),
        (ThresholdNet(3, [(0, "p"), (1, "p"), (1, "q"), (2, "q"), (0, "r"), *[(h, "y") for h in "pqr"]]), 6),
        (ThresholdNet(2, [(0, "h"), (1, "h"), (0, "y"), (1, "y"), ("h", "y")]), 5),
        (ThresholdNet.layers([2, 2, 2, 1]), 5),
        (convolutional_net(4, [(2, 1)], pool=True), 3),
    ],
    ids=repr,
)
def test_search_attains_published_lower_bounds(net, lower_bound):
    witnesses = find_shattered_set(net, most=lower_bound)
    assert (witnesses.shattered, witnesses.vc_lower_bound) == (True, lower_bound)
    assert len(predict_labellings(witnesses)) == 2**lower_bound


def test_search_exceeds_bartlett_bound_but_not_vc_dimension():
    witnesses = find_shattered_set(ThresholdNet.layers([2, 2, 1]), most=6)
    assert len(predict_labellings(witnesses)) == 64
    assert repr(witnesses) == "<all 64 labellings of 6 points: the VC dimension is at least 6>"
    # Two nodes on a line change the label at most twice.
    assert find_shattered_set(ThresholdNet.layers([1, 2, 1]), effort=0.1).vc_lower_bound == 3


def test_two_hidden_nodes_compute_every_function_of_three_bits_but_parity():
    witnesses = find_labellings(ThresholdNet.layers([3, 2, 1]), list(product([0, 1], repeat=3)), effort=0.3)
    assert set(product([0, 1], repeat=8)) - predict_labellings(witnesses) <= {
        (0, 1, 1, 0, 1, 0, 0, 1),
        (1, 0, 0, 1, 0, 1, 1, 0),
    }


def test_repeated_points_have_two_labellings():
    assert len(find_labellings(ThresholdNet.layers([2, 2, 1]), [[0, 0], [0, 0]], effort=0.1)) == 2


def test_identically_zero_sum_has_one_labelling():
    net = EquivalenceNet(1, [(0, "y", "w")], biases={"y": "w"})
    assert list(find_labellings(net, [-1], effort=0.01).weights) == [(1,)]
    assert list(find_labellings(net, [-1, 0], effort=0.01).weights) == [(1, 0), (1, 1)]


def test_invalid_witness_raises_network_error():
    net = ThresholdNet.layers([1, 1])
    assert Witnesses(net, [[1]], {(1,): [-(10**30), 10**30]}).vc_lower_bound == 0
    with pytest.raises(NetworkError, match=r"weights for \(1,\) give \(0,\)"):
        Witnesses(net, [[1]], {(1,): [-(10**30) - 1, 10**30]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: baum_net([1, 2, 1], [0, 0, 1]), "point 3 occurs earlier"),
        (lambda: moment_curve_net(2, 2, [0, 1] * 3), "up to 5 points"),
        (lambda: find_shattered_set(ThresholdNet.layers([2, 2])), "one output"),
        (lambda: find_shattered_set(ThresholdNet.layers([50, 50, 1])), "up to 500 edges"),
        (lambda: find_labellings(ThresholdNet.layers([1, 1]), range(40)), "to 16 points"),
    ],
)
def test_invalid_arguments_raise_network_error(call, message):
    with pytest.raises(NetworkError, match=message):
        call()

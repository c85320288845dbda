import random

import pytest
import sympy

import networks
from networks import (
    EquivalenceNet,
    NetworkError,
    ThresholdNet,
    concepts,
    count_network_states,
    find_dichotomies,
)
from tests.networks.concepts.oracles import list_network_states

# The bias of this node shares its weight with an edge, so some labellings need a sum of exactly zero.
TIED_BIAS = EquivalenceNet(2, [(0, "y", "a"), (1, "y", "b")], biases={"y": "a"})
NETS = {
    "layers": ThresholdNet.layers([2, 2, 1]),
    "deep": ThresholdNet.layers([1, 2, 1, 1]),
    "skip": ThresholdNet(1, [(0, "h"), (0, "y"), ("h", "y")]),
    "hidden output": ThresholdNet(1, [(0, "h"), ("h", "y")], outputs=["y", "h"]),
    "tied outputs": EquivalenceNet(2, [(0, "y", "w"), (1, "z", "w")]),
    "convolution": networks.convolutional_net(3, [(2, 1)]),
    "pooled": networks.convolutional_net(3, [(1, 1)], pool=True),
    "padded": networks.convolutional_net(2, [(2, 1)], padding="zeros"),
    "tied bias": TIED_BIAS,
}


@pytest.mark.parametrize("name", NETS)
def test_counts_equal_brute_force_on_degenerate_points(name):
    net, rng = NETS[name], random.Random(0)
    for size in (1, 3, 4):
        points = [[rng.randint(-2, 1) for _ in range(net.inputs)] for _ in range(size)]
        states, count = list_network_states(net, points), count_network_states(net, points)
        outputs = {tuple(state[node] for node in net.outputs) for state in states}
        assert (count.outputs, count.states) == (len(outputs), len(states))
        assert count.states <= count.product_bound
        if len(net.outputs) == 1:
            result = find_dichotomies(points, concepts.ThresholdNets(net))
            for (labels,) in outputs:
                weights = result.find_witness(labels).weights
                assert tuple(net.with_weights(weights).predict(points) > 0) == labels


def test_product_bound_is_attained_by_one_layer_in_general_position():
    points = [(t, t * t) for t in range(5)]
    count = count_network_states(ThresholdNet.layers([2, 2]), points)
    assert count.outputs == count.states == count.product_bound == 22**2


def test_tie_between_algebraic_points_needs_irrational_weights():
    # The vectors are ±(1, √2), and both are positive only if the weights are orthogonal to them.
    points = [(0, sympy.sqrt(2)), (-2, -sympy.sqrt(2)), (0, 0)]
    witness = find_dichotomies(points, concepts.ThresholdNets(TIED_BIAS)).find_witness([1, 1, 0])
    assert float(witness.weights[0] / witness.weights[1]) == pytest.approx(-(2**0.5))


def test_local_search_finds_only_counted_labellings():
    net, points = NETS["convolution"], [(0, 1, 3), (2, -1, 0), (1, 1, -2), (-3, 0, 1), (0, 2, 2), (1, -2, -1)]
    exact_labellings = {
        tuple(y > 0 for y in labels) for labels in find_dichotomies(points, concepts.ThresholdNets(net))
    }
    assert set() < set(networks.find_labellings(net, points, effort=0.01).weights) <= exact_labellings


@pytest.mark.parametrize(("filters", "bits"), [(1, 1), (1, 4), (2, 2), (3, 1)])
def test_tied_construction_is_shattered(filters, bits):
    witnesses = networks.build_tied_shattered_set(filters, bits)
    net = witnesses.net
    assert (net.weight_count, net.node_count) == (3 * filters + 1, filters * 2**bits + 1)
    assert len(witnesses.points) == filters * bits
    assert find_dichotomies(witnesses.points, concepts.ThresholdNets(net)).shattered


def test_pooled_threshold_has_the_labellings_of_stumps_on_order_statistics():
    rng = random.Random(0)
    points = [[rng.randrange(30) for _ in range(5)] for _ in range(9)]
    pooled_class = concepts.ThresholdNets(networks.convolutional_net(5, [(1, 1)], pool=True))
    assert set(find_dichotomies(points, pooled_class)) == set(
        find_dichotomies(map(sorted, points), concepts.Stumps())
    )


def test_invalid_networks_raise():
    with pytest.raises(NetworkError, match="one output"):
        concepts.ThresholdNets(NETS["tied outputs"])
    with pytest.raises(NetworkError, match="2 coordinates, not 1"):
        count_network_states(NETS["layers"], [1, 2])
    with pytest.raises(NetworkError, match="fewer bits"):
        networks.build_tied_shattered_set(10, 10)

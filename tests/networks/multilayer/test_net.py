from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate
from sklearn.datasets import make_moons

from networks.errors import NetworkError
from networks.multilayer import (
    BIAS,
    ZERO,
    EquivalenceNet,
    SymmetryNet,
    ThresholdNet,
    convolutional_net,
    time_delay_net,
    train_threshold_net,
)
from networks.multilayer.training import _TrainingProblem


def list_binary_vectors(size):
    return np.array(list(product([0, 1], repeat=size)))


def randomize_weights(net, seed=0):
    """Set weights to multiples of 0.1, so that many sums are exactly zero but nonzero in floats."""
    return net.with_weights(np.random.default_rng(seed).integers(-3, 4, net.weight_count) / 10)


def test_xor_with_a_skip_connection_and_two_outputs():
    edges = [("and", "xor"), ("a", "and"), ("b", "and"), ("a", "xor"), ("b", "xor")]
    net = ThresholdNet(["a", "b"], edges, ["xor", "and"]).with_weights(
        dict(zip(edges, [-2, 1, 1, 1, 1], strict=True)) | {(BIAS, "and"): -2, (BIAS, "xor"): -1}
    )
    assert net.predict(list_binary_vectors(2)).tolist() == [[0, 0], [1, 0], [1, 0], [0, 1]]
    assert net.mistakes(list_binary_vectors(2), [[1, 1], [1, 0], [1, 0], [0, 0]]) == 2
    assert (net.nodes, net.weight_count, net.layer_sizes) == (("and", "xor"), 7, None)


@st.composite
def draw_graphs(draw):
    edges = []
    for node in range(3, draw(st.integers(4, 9))):
        edges += [(source, node) for source in draw(st.sets(st.integers(0, node - 1), min_size=1))]
    return draw(st.permutations(edges))


@given(draw_graphs(), st.integers(0, 99))
def test_states_are_exact_on_any_graph(edges, seed):
    net = randomize_weights(ThresholdNet(3, edges), seed)
    weight = {name: Fraction(str(w)) for name, w in zip(net.weight_classes, net.weights, strict=True)}
    X = np.random.default_rng(seed).integers(-3, 4, (20, 3))
    for point, state in zip(X.tolist(), net.states(X), strict=True):
        value = dict(enumerate(point))
        for node in sorted(net.nodes):
            value[node] = int(
                weight[BIAS, node] + sum(weight[a, b] * value[a] for a, b in edges if b == node) >= 0
            )
        assert state.tolist() == [value[node] for node in net.nodes]


def test_rational_inputs_are_not_rounded():
    net = ThresholdNet.layers([1, 1]).with_weights([-1, 3])
    assert net.predict(["1/3", Fraction(1, 3) - Fraction(1, 10**40)]).tolist() == [1, 0]
    assert net.with_weights([-(2**60) - 1, 1]).predict(np.array([2**60, 2**60 + 1])).tolist() == [0, 1]


def test_structure_of_layers_and_convolutions():
    # Holden's equation 4.37: (n + 2)h + 1 weights.
    dense_net = ThresholdNet.layers([5, 3, 1])
    assert (dense_net.weight_count, dense_net.node_count, dense_net.layer_sizes) == (22, 4, (5, 3, 1))
    assert ThresholdNet(2, [(0, "h"), (1, "h"), (0, "g"), ("h", "y"), ("g", "y")]).layer_sizes is None
    net = time_delay_net(15, 16, [(3, 8), (5, 3)], outputs=3)
    classes = [(item.size, item.weight_count, item.bias_is_own_class) for item in net.node_classes]
    assert classes == [(13, 49, True)] * 8 + [(9, 41, True)] * 3 + [(1, 4, True)] * 3
    assert net.layer_sizes is None


def test_bias_shared_with_edge_is_not_own_class():
    edges = [(0, "p", "w"), (1, "q", "w")]
    assert EquivalenceNet(2, edges).node_classes[0].bias_is_own_class
    assert not EquivalenceNet(2, edges, biases={"p": "w", "q": "w"}).node_classes[0].bias_is_own_class
    swapped_net = EquivalenceNet(2, [(0, "p", "u"), (1, "q", "v")], biases={"p": "v", "q": "u"})
    assert [(item.size, item.bias_is_own_class) for item in swapped_net.node_classes] == [(2, False)]


@pytest.mark.parametrize(("padding", "mode"), [("valid", None), ("zeros", "constant"), ("circular", "wrap")])
@pytest.mark.parametrize(("shape", "stride"), [((5, 4), 1), ((5, 4), 2), ((20, 20), 1)])
def test_convolution_matches_scipy_correlate(padding, mode, shape, stride):
    rng = np.random.default_rng(0)
    image, kernel = rng.normal(size=(*shape, 2)), rng.normal(size=(3, 3, 2))
    net = convolutional_net(shape, [(3, 1)], channels=2, stride=stride, padding=padding)
    net = net.with_weights({(1, 0, (i, j), c): kernel[i, j, c] for i, j, c in np.ndindex(3, 3, 2)})
    padded_image = image if mode is None else np.pad(image, [(1, 1), (1, 1), (0, 0)], mode)
    expected = correlate(padded_image, kernel, "valid")[::stride, ::stride] >= 0
    assert net.states([image])[0, :-1].tolist() == expected.ravel().tolist()


@st.composite
def draw_groups(draw):
    size = draw(st.integers(2, 4))
    return draw(st.lists(st.permutations(range(size)), min_size=1, max_size=2))


@given(draw_groups(), st.booleans(), st.integers(0, 99))
def test_theorem_2_1_outputs_are_invariant(generators, regular, seed):
    net = randomize_weights(SymmetryNet.layers(generators, [2], [2], outputs=3, regular=regular), seed)
    X = permuted_inputs = np.random.default_rng(seed).integers(-3, 4, (12, net.inputs)) / 10
    for generator in generators * 2:
        permuted_inputs = permuted_inputs[:, generator]
        assert (net.predict(permuted_inputs) == net.predict(X)).all()


@given(draw_groups(), st.booleans())
def test_lemmas_2_3_and_2_4_classes_are_orbits_in_order(generators, regular):
    net = SymmetryNet.layers(generators, [1, 1], regular=regular)

    def compute_orbit(nodes):
        visited_nodes, pending_nodes = set(), [nodes]
        while pending_nodes:
            if (item := pending_nodes.pop()) not in visited_nodes:
                visited_nodes.add(item)
                pending_nodes += [tuple(g.get(node, node) for node in item) for g in net.generators]
        return visited_nodes

    assert all(set(edges) == compute_orbit(edges[0]) for edges in net.weight_classes.values())
    assert all({(node,) for node in item.nodes} == compute_orbit(item.nodes[:1]) for item in net.node_classes)
    rank = {node: i for i, item in enumerate(net.node_classes) for node in item.nodes}
    assert all(rank.get(a, -1) < rank[b] for edges in net.weight_classes.values() for a, b in edges)


def test_symmetry_net_is_invariant_only_under_its_group():
    rng = np.random.default_rng(0)
    net = SymmetryNet.layers([[1, 2, 3, 0]], [3], outputs=4)
    net, X = net.with_weights(rng.normal(size=net.weight_count)), rng.normal(size=(200, 4))
    symmetries = [p for p in permutations(range(4)) if (net.predict(X[:, p]) == net.predict(X)).all()]
    assert symmetries == [(0, 1, 2, 3), (1, 2, 3, 0), (2, 3, 0, 1), (3, 0, 1, 2)]
    assert SymmetryNet.layers([[1, 0, 2, 3], [1, 2, 3, 0]], regular=True).node_classes[0].size == 24


@pytest.mark.parametrize(
    "net",
    [
        convolutional_net(5, [(2, 2), (3, 1)], outputs=2, padding="zeros"),
        convolutional_net(200, [(2, 1)], pool=True),
        ThresholdNet(2, [(0, "p"), (1, "p"), ("p", "q"), (0, "q")], ["p", "q"]),
    ],
    ids=repr,
)
def test_shared_weight_gradient_matches_finite_differences(net):
    rng = np.random.default_rng(0)
    X, targets = rng.normal(size=(6, net.inputs)), rng.random((len(net.outputs), 6)) < 0.5
    weights = rng.normal(size=net.weight_count) / 20

    def compute_loss(weights):
        value = dict(zip(net.graph.inputs, X.T, strict=True)) | {BIAS: 1, ZERO: 0}
        edges = [
            (a, b, w)
            for w, class_edges in zip(weights, net.weight_classes.values(), strict=True)
            for a, b in class_edges
        ]
        for node in net.nodes:
            total = sum(w * value[a] for a, b, w in edges if b == node)
            value[node] = 1 / (1 + np.exp(-total * (1 if node in net.outputs else 3)))
        outputs = np.array([value[node] for node in net.outputs])
        return -np.log(np.where(targets, outputs, 1 - outputs)).sum()

    finite_differences = [
        (compute_loss(weights + step) - compute_loss(weights - step)) / 2e-6
        for step in 1e-6 * np.eye(len(weights))
    ]
    gradient = _TrainingProblem(net, net.validate_points(X), targets).compute_gradient(
        weights, slice(None), 3
    )
    assert gradient == pytest.approx(finite_differences, abs=1e-4)


def test_training_fully_connected_nets():
    assert train_threshold_net(ThresholdNet.layers([2, 2, 1]), list_binary_vectors(2), list("abba")).predict(
        list_binary_vectors(2)
    ).tolist() == list("abba")
    adder = np.column_stack(np.divmod(list_binary_vectors(3).sum(axis=1), 2))
    assert (
        train_threshold_net(ThresholdNet.layers([3, 4, 2]), list_binary_vectors(3), adder).mistakes(
            list_binary_vectors(3), adder
        )
        == 0
    )
    X, y = make_moons(600, noise=0.1, random_state=0)
    X = X * [1e3, 1e-3] + 100
    assert (
        train_threshold_net(ThresholdNet.layers([2, 6, 1]), X[:300], y[:300]).mistakes(X[300:], y[300:]) < 10
    )


def test_weight_sharing_generalizes_to_unseen_positions():
    X = list_binary_vectors(7)
    y = np.array(["101" in "".join(map(str, row)) * 2 for row in X])
    is_training = X[:, 0] == 0
    net = convolutional_net(7, [(3, 1)], padding="circular", pool=True)
    assert train_threshold_net(net, X[is_training], y[is_training]).mistakes(X, y) == 0
    orbit_representatives = np.tril(np.ones((6, 5)), -1)
    parity = train_threshold_net(
        SymmetryNet.layers([[1, 0, 2, 3, 4], [1, 2, 3, 4, 0]], [], [8]), orbit_representatives, [0, 1] * 3
    )
    assert parity.mistakes(list_binary_vectors(5), list_binary_vectors(5).sum(axis=1) % 2) == 0


TWO_PATH_EDGES = [(0, "p"), (1, "q"), ("p", "y"), ("q", "y")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ThresholdNet(1, [(0, "p"), ("p", "q"), ("q", "p")]), "cycle: 'p' -> 'q' -> 'p'"),
        (lambda: ThresholdNet(1, [(0, "p"), ("p", 0)]), "into the input 0"),
        (lambda: ThresholdNet(1, [("x", "p")]), "'x' feeds 'p', but is not an input"),
        (lambda: ThresholdNet(1, [(0, "p"), (0, "p")]), "given twice"),
        (lambda: ThresholdNet(1, [(0, "p")], ["q"]), "output 'q'"),
        (lambda: ThresholdNet(1, [(0, "p", 1)]), "must be .source, target."),
        (lambda: ThresholdNet.layers([10**6, 10**6]), "up to 2,000,000 edges"),
        (lambda: ThresholdNet.layers([2, 1]).with_weights([1]), "list of 3"),
        (lambda: ThresholdNet.layers([2, 1]).with_weights({"w": 1}), "no weight class 'w'"),
        (lambda: ThresholdNet.layers([2, 1]).predict([1, 2]), "rows of 2 inputs"),
        (lambda: EquivalenceNet(2, [(0, "p", "w"), (0, "q", "w"), (1, "q", "v")]), "only one has 'v'"),
        (lambda: EquivalenceNet(1, [(0, "p", "w"), ("p", "q", "v"), ("q", "r", "w")]), "unrolled recurrent"),
        (lambda: SymmetryNet(2, TWO_PATH_EDGES, [{0: 1, 1: 0}]), "maps the edge"),
        (lambda: SymmetryNet(2, TWO_PATH_EDGES, [{0: 1}]), "not a permutation"),
        (lambda: SymmetryNet(2, TWO_PATH_EDGES[:2], [{0: 1, 1: 0, "p": "q", "q": "p"}]), "moves the output"),
        (lambda: SymmetryNet.layers([[1, 2, 3]]), "not a permutation of 0"),
        (lambda: SymmetryNet.layers([[1, 0, *range(2, 12)], [*range(1, 12), 0]], regular=True), "elements"),
        (lambda: convolutional_net(3, [(4, 1)]), "larger than its input"),
        (lambda: convolutional_net(3, [2]), "kernel size, channels"),
        (
            lambda: train_threshold_net(ThresholdNet.layers([2, 2]), list_binary_vectors(2), [0, 1, 1, 0]),
            "2 outputs",
        ),
    ],
)
def test_invalid_arguments_raise_network_error(call, message):
    with pytest.raises(NetworkError, match=message):
        call()

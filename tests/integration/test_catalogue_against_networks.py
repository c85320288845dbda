"""The catalogue's growth functions and VC dimensions, checked against the counts of `networks`."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import networks
import pacbounds as pb
from networks import Polynomial, Radial, ThresholdNet
from pacbounds import classes

few_examples = settings(max_examples=15)
seeds = st.integers(0, 2**32 - 1)


def evaluate_theorem(name, **values):
    return pb.theorem(name).evaluate(**values).value


def draw_point_sets(inputs, min_count=1, max_count=8):
    """Distinct points of a small grid, so that many are degenerate."""
    point = st.tuples(*[st.integers(-2, 2)] * inputs)
    return st.lists(point, min_size=min_count, max_size=max_count, unique=True)


def build_moment_curve_points(count, inputs):
    """Points in general position."""
    return [[t**power for power in range(1, inputs + 1)] for t in range(count)]


def count_exact_dichotomies(points, basis=None):
    actual = networks.count_dichotomies(points, basis)
    assert actual.exact
    return actual.value


@few_examples
@given(st.lists(st.tuples(*[st.booleans()] * 6), min_size=2, max_size=40, unique=True), st.integers(1, 6))
def test_sauer_and_finite_class(table, m):
    d, growth = networks.table_vc_dimension(table).value, networks.table_growth(table, m).value
    assert (
        growth
        <= evaluate_theorem("sauer", d=d, m=m)
        == classes.vc(d).growth(m)
        <= evaluate_theorem("sauer_polynomial", d=d, m=m)
    )
    if m >= d:
        assert growth < evaluate_theorem("sauer_exponential", d=d, m=m)
    assert growth <= classes.finite(len(table)).growth(m)
    assert d <= classes.finite(len(table)).vc.upper <= evaluate_theorem("finite_class", H=len(table))


@pytest.mark.parametrize("d", [0, 1, 2, 4])
def test_sauer_is_attained_by_small_sets(d):
    table = [row for row in product([0, 1], repeat=7) if sum(row) <= d]
    assert networks.table_vc_dimension(table).value == d
    assert networks.table_growth(table, 6).value == evaluate_theorem("sauer", d=d, m=6)


@few_examples
@given(st.integers(1, 4), st.integers(1, 9))
def test_cover_is_an_equality_in_general_position(n, m):
    assert (
        count_exact_dichotomies(build_moment_curve_points(m, n))
        == evaluate_theorem("cover", n=n, m=m)
        == classes.halfspaces(n).growth(m)
    )
    dimension = networks.vc_dimension(Polynomial(1), n)
    assert (dimension.value, dimension.upper) == classes.halfspaces(n).vc


@few_examples
@given(draw_point_sets(2), st.integers(1, 2), st.booleans())
def test_phi_net_capacity(points, degree, bias):
    basis = Polynomial(degree, bias=bias)
    W, m = basis.size(2), len(points)
    bound = evaluate_theorem("phi_net_capacity", case="with a bias" if bias else "without a bias", W=W, m=m)
    assert count_exact_dichotomies(points, basis) <= classes.phi_net(W, bias=bias).growth(m) <= bound
    assert networks.largest_shattered_subset(points, basis).value <= classes.phi_net(W, bias=bias).vc.upper


@few_examples
@given(st.integers(1, 5), st.integers(1, 9))
def test_phi_net_capacity_is_attained_on_line(degree, m):
    assert count_exact_dichotomies([[t] for t in range(m)], Polynomial(degree)) == classes.phi_net(
        degree + 1
    ).growth(m)


@few_examples
@given(draw_point_sets(2, max_count=7))
def test_dudley_on_the_actual_domain(points):
    basis = Polynomial(2)
    table = [[label > 0 for label in actual[0]] for actual in networks.dichotomies(points, basis)]
    rank = int(np.linalg.matrix_rank(basis.features(points)))
    assert networks.table_vc_dimension(table).value == evaluate_theorem("dudley", dimension=rank)


@few_examples
@given(st.integers(1, 3).flatmap(lambda n: draw_point_sets(n, max_count=3)))
def test_restricted_phi_net(centres):
    n = len(centres[0])
    basis = Radial("gaussian", centres) + Polynomial(1)
    actual, expected = networks.vc_dimension(basis).value, classes.phi_net(basis.size(n), inputs=n).vc
    assert evaluate_theorem("restricted_phi_net", n=n) == expected.lower <= actual <= expected.upper
    assert actual >= networks.vc_dimension(Radial("gaussian", centres)).value


@pytest.mark.parametrize(("n", "degree"), list(product([1, 2, 3, 4], [1, 2, 3])))
def test_polynomial_capacity(n, degree):
    real_dimension = networks.vc_dimension(Polynomial(degree), n)
    assert (real_dimension.value, real_dimension.upper) == classes.polynomial(n, degree).vc
    assert real_dimension.value == evaluate_theorem(
        "polynomial_capacity", case="real inputs", n=n, degree=degree
    )
    cube = networks.vc_dimension(Polynomial(degree), domain=list(product([-1, 1], repeat=n)))
    assert (cube.value, cube.upper) == classes.polynomial(n, degree, binary_inputs=True).vc
    assert cube.value == evaluate_theorem("polynomial_capacity", case="binary inputs", n=n, degree=degree)


@few_examples
@given(
    draw_point_sets(2, 2, 6), st.sampled_from(["linear", "gaussian", "multiquadric", "inverse_multiquadric"])
)
def test_rbf_capacity(centres, kernel):
    p = len(centres)
    # Micchelli's theorems say that the centres themselves are shattered.
    actual = networks.largest_shattered_subset(centres, Radial(kernel, centres, bias=False)).value
    assert classes.rbf(p, kernel, bias=False).vc == (actual, actual)
    assert actual == evaluate_theorem("rbf_capacity", p=p) == evaluate_theorem("rbf_adaptive_capacity", p=p)
    assert classes.rbf(p, kernel, bias=False, placed="adaptive").vc == (actual, None)


@few_examples
@given(draw_point_sets(2, 3, 6), st.sampled_from(["cubic", "thin_plate"]))
def test_rbf_affine_capacity(centres, kernel):
    p, actual = len(centres), networks.vc_dimension(Radial(kernel, centres) + Polynomial(1)).value
    lower, upper = (
        evaluate_theorem("rbf_affine_capacity", case=case, p=p, n=2) for case in ("lower", "upper")
    )
    assert lower <= actual <= upper
    assert classes.rbf(p, kernel, inputs=2).vc == (upper, upper)


@few_examples
@given(draw_point_sets(2, 6, 9))
def test_even_power_kernel_is_contained_in_polynomial_class(centres):
    points = np.random.default_rng(0).integers(-9, 9, (12, 2))
    features = ((points[:, None] - np.array(centres)) ** 2).sum(axis=2)
    adaptive_class = classes.rbf(len(centres), "even_power", inputs=2, power=2, placed="adaptive")
    assert networks.largest_shattered_subset(features).value <= adaptive_class.vc.upper == 4
    assert count_exact_dichotomies(features) <= adaptive_class.growth(12)


@few_examples
@given(seeds, st.integers(2, 3), st.integers(6, 12))
def test_sparse_growth(seed, l, m):
    points = np.random.default_rng(seed).integers(-20, 20, (m, 4))
    supports = combinations(range(4), l - 1)
    labellings = {actual[0] for support in supports for actual in networks.dichotomies(points[:, support])}
    exact_bound, elementary_bound = (
        evaluate_theorem("sparse_growth", case=c, W=5, l=l, m=m) for c in ("exact", "elementary")
    )
    assert (
        len(labellings)
        <= classes.sparse(classes.halfspaces(4), l).growth(m)
        <= exact_bound
        < elementary_bound
    )


def count_state_sequences(net, points, seed, draws=150):
    rng = np.random.default_rng(seed)
    weights = rng.integers(-9, 10, (draws, net.weight_count))
    return len({net.with_weights(row).states(points).tobytes() for row in weights})


@settings(max_examples=6)
@given(st.sampled_from([[1, 1, 1], [1, 2, 1], [2, 2, 1]]), seeds)
def test_threshold_net_growth(sizes, seed):
    net = ThresholdNet.layers(sizes)
    size = {"W": net.weight_count, "N": net.node_count}
    points = np.random.default_rng(seed).integers(-50, 50, (12, sizes[0]))
    actual = networks.find_labellings(net, points, effort=0.02)
    assert len(actual) + 2 * (12 - len(np.unique(points, axis=0))) >= 24
    assert (
        len(actual)
        <= classes.threshold_layers(sizes).growth(12)
        <= evaluate_theorem("threshold_net_growth", m=12, **size)
    )
    assert actual.vc_lower_bound <= classes.threshold_layers(sizes).vc.upper
    assert classes.threshold_layers(sizes).vc.upper <= classes.threshold_net(*size.values()).vc.upper


@settings(max_examples=6)
@given(st.integers(1, 2), st.integers(1, 3), st.booleans(), seeds)
def test_equivalence_product_and_growth(kernel, m, pool, seed):
    net = networks.convolutional_net(3, [(kernel, 1)], pool=pool)
    points = np.random.default_rng(seed).integers(-3, 4, (m, 3))
    bound = 1
    for group in net.node_classes:
        case = "the bias is a class of its own" if group.bias_is_own_class else "any bias"
        bound *= evaluate_theorem(
            "equivalence_product", case=case, n_i=[group.weight_count], c_i=[group.size], m=m
        )
    size = {"W": net.weight_count, "N": net.node_count, "m": m}
    assert count_state_sequences(net, points, seed) <= bound
    if m * net.node_count >= net.weight_count:
        assert bound <= evaluate_theorem("equivalence_growth", **size)
    assert pb.from_model(net).growth(m) == min(bound, 2**m)


@pytest.mark.parametrize(("kernel", "nodes", "m"), [(1, 2, 2), (2, 2, 3), (2, 3, 2), (3, 2, 4)])
def test_one_node_class_attains_product_bound(kernel, nodes, m):
    """Its nodes are one halfspace, applied to every window of every example."""
    edges = [(node * kernel + i, f"node {node}", i) for node in range(nodes) for i in range(kernel)]
    net, windows = (
        networks.EquivalenceNet(nodes * kernel, edges),
        build_moment_curve_points(m * nodes, kernel),
    )
    points = np.reshape(windows, (m, -1))
    states = {
        net.with_weights(actual[1]).states(points).tobytes() for actual in networks.dichotomies(windows)
    }
    assert len(states) == evaluate_theorem("equivalence_product", n_i=[kernel + 1], c_i=[nodes], m=m)


@pytest.mark.parametrize(("n", "h"), [(1, 1), (1, 3), (2, 2), (3, 2)])
def test_one_hidden_layer_lower_bound(n, h):
    size = evaluate_theorem("one_hidden_layer_lower", case="fully connected", n=n, h=h)
    assert classes.threshold_layers([n, h, 1]).vc.lower == size
    for labels in product([-1, 1], repeat=size):
        points, net = networks.moment_curve_net(n, h, labels)
        assert (net.layer_sizes, net.mistakes(points, labels)) == ((n, h, 1), 0)


@few_examples
@given(st.integers(1, 3), st.integers(2, 5), st.data())
def test_baums_construction(n, h, data):
    size = evaluate_theorem("one_hidden_layer_lower", case="Baum's construction", n=n, h=h)
    labels = data.draw(st.lists(st.sampled_from([-1, 1]), min_size=size, max_size=size))
    net = networks.baum_net(build_moment_curve_points(size, n), labels)
    assert net.node_count - 1 <= h
    assert net.mistakes(build_moment_curve_points(size, n), labels) == 0


@pytest.mark.parametrize(
    "edges",
    [
        [(0, "a"), (1, "a"), (1, "b"), ("a", "out"), ("b", "out")],
        [(0, "a"), (0, "out"), (1, "out"), ("a", "out")],
    ],
)
def test_one_point_is_shattered_per_input_connection(edges):
    size = evaluate_theorem(
        "one_hidden_layer_lower", case="any connections", c=sum(a in (0, 1) for a, _ in edges)
    )
    actual = networks.find_shattered_set(ThresholdNet(2, edges), most=size)
    assert (actual.shattered, len(actual.points)) == (True, size)


@pytest.mark.parametrize("sizes", [[2, 2, 2, 1], [3, 2, 2, 1], [2, 3, 2, 1]])
def test_two_hidden_layers_lower_bound(sizes):
    n, h1, h2, _ = sizes
    size = classes.threshold_layers(sizes).vc.lower
    assert size >= evaluate_theorem("two_hidden_layers_lower", n=n, h1=h1, h2=h2)
    actual = networks.find_shattered_set(ThresholdNet.layers(sizes), most=size)
    assert (actual.shattered, len(actual.points)) == (True, size)

"""Growth bounds and VC dimensions against labellings that are counted by brute force."""

import itertools
import math
from functools import cache

import numpy as np
import pytest
from scipy.special import expit

import pacbounds as pb
from pacbounds import classes
from pacbounds.classes.trees import build_partition_counter

SEEDS = range(3)


def draw_points(seed, count, input_count):
    """Seed 0 has ties, and the other seeds have points in general position."""
    rng = np.random.default_rng(seed)
    return rng.integers(0, 3, (count, input_count)) if seed == 0 else rng.normal(size=(count, input_count))


def count_rows(table):
    return len(np.unique(np.asarray(table).reshape(-1, np.shape(table)[-1]), axis=0))


def enumerate_trees(points, label_count, leaf_count, depth):
    """Return each labelling by a tree within both limits, as an integer in base `label_count`."""

    @cache
    def enumerate_subtrees(indices, leaves, levels):
        labellings = {label * sum(label_count**i for i in indices) for label in range(label_count)}
        for column in points.T if levels else ():
            for cut in sorted({column[i] for i in indices})[:-1]:
                left = tuple(i for i in indices if column[i] <= cut)
                right = tuple(i for i in indices if column[i] > cut)
                for left_leaves in range(1, leaves):
                    left_labellings = enumerate_subtrees(left, left_leaves, levels - 1)
                    second = enumerate_subtrees(right, leaves - left_leaves, levels - 1)
                    labellings |= {a + b for a in left_labellings for b in second}
        return labellings

    return enumerate_subtrees(tuple(range(len(points))), leaf_count, depth)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("feature_count", [1, 2, 3])
@pytest.mark.parametrize(("leaves", "depth"), [(None, 1), (3, None), (None, 2), (4, None), (5, 3)])
def test_tree_growth_bounds_the_enumerated_count(seed, feature_count, leaves, depth):
    points, leaf_count = draw_points(seed, 13, feature_count), leaves or 2**depth
    for label_count, m in [(2, 4), (2, 8), (2, 13), (3, 7)]:
        actual = len(enumerate_trees(points[:m], label_count, leaf_count, depth or leaves))
        tree = classes.decision_tree(feature_count, depth=depth, leaves=leaves, labels=label_count)
        # With three labels, the class caps its count at the 2^m patterns of mistakes.
        assert actual <= pb.evaluate(tree.growth_bounds[0].formula, m=m).value
        if label_count == 2:
            count_partitions = build_partition_counter(feature_count, is_complete=leaves is None)
            assert actual <= min(tree.growth(m), 2 + 2 * count_partitions(leaf_count, m))


def test_tree_recursion_matches_the_published_values():
    limits = [{"depth": 1}, {"leaves": 3}, {"depth": 2}, {"depth": 3}]
    assert [classes.decision_tree(10, **limit).vc.upper for limit in limits] == [6, 16, 21, 52]
    assert classes.decision_tree(10, depth=3).vc.lower == 24
    count_partitions = build_partition_counter(2, is_complete=True)
    assert [2 + 2 * count_partitions(leaves, 14) for leaves in (2, 4)] == [54, 10_606]
    recursion = 2 + 2 * build_partition_counter(30, is_complete=True)(4, 455)
    assert math.log(recursion) == pytest.approx(28.14, abs=0.005)
    assert recursion <= classes.decision_tree(30, depth=2).growth(455) < 1.03 * recursion


def enumerate_half_planes(points):
    angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    scores = np.column_stack([np.cos(angles), np.sin(angles)]) @ points.T
    rows = (scores[:, None, :] >= scores[:, :, None]).reshape(-1, len(points))
    return {0, *(rows @ (1 << np.arange(len(points)))).tolist()}


def build_polygon(count):
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("copies", [2, 3])
def test_half_plane_junction_growth_bounds_the_enumerated_count(copies):
    def count_unions(points):
        unions, base_labellings = {0}, enumerate_half_planes(points)
        for _ in range(copies):
            unions = {a | b for a in unions for b in base_labellings}
        return len(unions)

    junction, dimension = classes.any_of("halfspaces(2)", copies=copies), 2 * copies + 1
    assert junction.vc == classes.all_of("halfspaces(2)", copies=copies).vc == (dimension, dimension)
    assert count_unions(build_polygon(dimension)) == 2**dimension
    for points in [build_polygon(dimension + 1), build_polygon(11), *(draw_points(s, 10, 2) for s in SEEDS)]:
        assert count_unions(points) <= junction.growth(len(points))


def test_junction_bounds_allow_equal_classes_on_different_inputs():
    """The AND of an interval on each of two inputs is a box, which shatters 4 points."""
    assert classes.all_of("intervals", "intervals").vc.upper >= 4
    assert classes.all_of("intervals", "intervals").vc.lower == 2
    assert classes.all_of("vc(5)", "vc(3)").vc.lower == 0
    assert classes.all_of("vc(3)", "halfspaces(9)").vc.lower == 3


@pytest.mark.parametrize("copies", [2, 3])
def test_stump_junction_growth_bounds_the_enumerated_count(copies):
    base_labellings = enumerate_trees(draw_points(1, 14, 2), 2, 2, 1)
    unions = {int(np.bitwise_or.reduce(rules)) for rules in itertools.combinations(base_labellings, copies)}
    assert len(unions) <= classes.any_of("stumps(2)", copies=copies).growth(14)


def test_weighted_vote_growth_bounds_the_enumerated_count():
    m, cuts = 10, np.arange(10)
    voters = np.where(cuts >= cuts[:, None], 1, -1)
    weights = np.array(list(itertools.product(range(-2, 3), repeat=3)))
    votes = [weights @ voters[list(triple)] >= 0 for triple in itertools.combinations(range(m), 3)]
    # Three stumps on a line change sign at most three times.
    assert count_rows(votes) <= 260 <= classes.weighted_vote("stumps(1)", 3).growth(m)
    record = pb.theorem("voting_growth")
    assert 271_040 <= record.evaluate(G=20, T=3, m=m).value < 1.003 * 271_040
    assert record.evaluate(T=100, b=6).value == 15_157
    log_growth = math.log(classes.weighted_vote("stumps(30)", 100).growth(10**4))
    assert log_growth == pytest.approx(1523.54, abs=0.005)


def count_squares(points):
    corners, sides = np.arange(-6.5, 7), np.arange(0, 14)
    left, bottom, side = (axis[..., None] for axis in np.meshgrid(corners, corners, sides))
    x, y = points.T
    return count_rows((left < x) & (x < left + side) & (bottom < y) & (y < bottom + side))


def test_square_growth_bounds_the_enumerated_count():
    assert count_squares(np.array([[0, 0], [4, 1], [2, 4]])) == 8
    rng = np.random.default_rng(0)
    diamond = np.array([[0, 3], [3, 0], [6, 3], [3, 6]])
    for points in [diamond, *rng.integers(0, 7, (20, 4, 2)), *rng.integers(0, 7, (3, 9, 2))]:
        assert count_squares(points) <= classes.squares().growth(len(points))


def compute_vc_dimension(table):
    columns = range(table.shape[1])
    size = 1
    while any(count_rows(table[:, subset]) == 2**size for subset in itertools.combinations(columns, size)):
        size += 1
    return size - 1


@pytest.mark.parametrize("monotone", [False, True])
@pytest.mark.parametrize(("n", "literals"), [(1, None), (2, None), (3, None), (3, 1), (4, 2), (4, 0)])
def test_conjunction_capacity_matches_enumeration(n, literals, monotone):
    cube = np.array(list(itertools.product((-1, 1), repeat=n)))
    terms = np.array(list(itertools.product((0, 1) if monotone else (-1, 0, 1), repeat=n)))
    terms = terms[np.count_nonzero(terms, axis=1) <= (n if literals is None else literals)]
    table = (terms[:, None, :] * cube >= 0).all(axis=2)
    table = table if monotone else np.vstack([table, np.zeros(2**n, dtype=bool)])
    hypotheses = classes.conjunctions(n, literals=literals, monotone=monotone)
    assert hypotheses.growth(2**n) == count_rows(table)
    assert hypotheses.vc.lower <= compute_vc_dimension(table) <= hypotheses.vc.upper


def test_natarajan_bounds_match_reference_values():
    def is_shattered(functions):
        pairs = list(itertools.combinations(range(3), 2))
        return any(set(itertools.product(a, b)) <= set(functions) for a in pairs for b in pairs)

    grid, record = list(itertools.product(range(3), repeat=2)), pb.theorem("natarajan")
    subsets = (subset for size in range(10) for subset in itertools.combinations(grid, size))
    assert max(len(subset) for subset in subsets if not is_shattered(subset)) == 6
    cases = ("exact sum", "by Sauer's sum", "elementary")
    assert [record.evaluate(m=2, L=3, d=1, case=case).value for case in cases] == [7, 9, 18]
    exact_log_growth, sauer_log_growth, elementary_log_growth = (
        math.log(record.evaluate(m=1000, L=10, d=10, case=c).value) for c in cases
    )
    assert (exact_log_growth, elementary_log_growth) == pytest.approx((91.9949, 115.129), rel=5e-6)
    assert (
        exact_log_growth
        < sauer_log_growth
        == math.log(classes.natarajan(10, 10).growth(1000))
        < exact_log_growth + 0.02
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_multi_output_phi_net_growth_bounds_the_sampled_count(seed):
    rng, m = np.random.default_rng(seed), 22
    features = np.column_stack([np.ones(m), draw_points(seed, m, 1)])
    scores = rng.integers(-9, 10, (20_000, 3, 2)) @ features.T
    argmax_errors = scores.argmax(axis=1) != rng.integers(0, 3, m)
    assert 8 < count_rows(argmax_errors) <= classes.phi_net(2, outputs=3, argmax=True).growth(m) < 2**m
    threshold_errors = ((scores[:, :2] >= 0) != rng.integers(0, 2, (2, m))).any(axis=1)
    assert 8 < count_rows(threshold_errors) <= classes.phi_net(2, outputs=2).growth(m) < 2**m


@pytest.mark.parametrize(("n", "power"), [(1, 2), (3, 2), (1, 4), (2, 4), (2, 6)])
def test_even_powers_span_the_stated_dimension(n, power):
    points, centres = draw_points(1, 40, n), draw_points(2, 40, n)
    table = ((points[:, None] - centres) ** 2).sum(axis=2) ** (power // 2)
    net = classes.rbf(40, "even_power", power=power, inputs=n, placed="adaptive")
    assert np.linalg.matrix_rank(table) == net.vc.upper


KERNELS = {
    "gaussian": lambda r: np.exp(-(r**2)),
    "linear": lambda r: r,
    "multiquadric": lambda r: np.sqrt(1 + r**2),
    "inverse_multiquadric": lambda r: 1 / np.sqrt(1 + r**2),
    "cubic": lambda r: r**3,
    "thin_plate": lambda r: r**2 * np.log(r),
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("n", [1, 3])
def test_radial_bases_are_independent_of_the_affine_functions(kernel, n):
    points, centres = 3 * draw_points(1, 200, n), np.outer(np.arange(4), np.ones(n))
    table = KERNELS[kernel](np.linalg.norm(points[:, None] - centres, axis=2))
    rank = np.linalg.matrix_rank(np.column_stack([table, points, np.ones(200)]))
    assert classes.rbf(4, kernel, inputs=n, affine=True).vc == (rank, rank)


def test_adaptive_gaussians_shatter_their_lower_bound_and_are_limits_of_sigmoids():
    points = np.array([0, 1, 20, 21, 40, 41])
    assert classes.rbf(3, inputs=1, placed="adaptive").vc.lower == len(points)
    for labels in itertools.product((False, True), repeat=6):
        pairs = np.reshape(labels, (3, 2))
        centres = points[::2] + 0.5 + 0.5 * np.diff(pairs.astype(int)).ravel()
        exponents, weights = -((points[:, None] - centres) ** 2), 2 * pairs.any(axis=1)
        assert tuple(np.exp(exponents) @ weights > 1) == labels
        assert tuple(math.exp(20) * expit(exponents - 20) @ weights > 1) == labels


def test_sparse_halfspaces_shatter_their_lower_bound():
    block = np.array([[1, *signs] for signs in itertools.product((-1, 1), repeat=2)]).T
    points, units = np.kron(np.eye(2), block), np.vstack([np.eye(8), -np.eye(8)])
    table = (units[:, None] + units) @ points.T >= 0
    assert count_rows(table) == 2 ** classes.sparse("halfspaces(8, bias=False)", 2).vc.lower == 2**6


def test_sparse_lower_bound_requires_raw_inputs():
    """By Descartes' rule of signs, 3 powers of one input change sign only a few times."""
    assert classes.sparse("polynomial(1, 1000)", 3).vc.lower == 3


def test_union_of_many_classes_bounds_the_sum_of_their_growths():
    members = [classes.vc(d) for d in range(40)] + [classes.halfspaces(n) for n in range(1, 40)] * 2
    for m in (100, 10**4):
        expected = sum(member.growth(m) for member in members)
        assert expected <= classes.union(*members).growth(m) <= 1.001 * expected

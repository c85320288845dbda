import pickle
import random
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import networks
from networks import Linear, NetworkError, Polynomial, TooCostlyError, concepts, find_dichotomies
from networks.shattering import budget
from tests.networks.concepts import oracles
from tests.networks.concepts.oracles import combine, enumerate_box_labellings, enumerate_stump_labellings


def enumerate_vote_labellings(points, voters):
    committees = combinations(
        enumerate_stump_labellings(points), min(voters, len(enumerate_stump_labellings(points)))
    )
    vector_lists = {tuple(tuple(2 * y - 1 for y in row) for row in zip(*c, strict=True)) for c in committees}
    return set().union(*map(oracles.enumerate_sign_labellings, vector_lists))


# The class, its oracle, the input dimensions, and the number of values of each coordinate.
CASES = [
    (concepts.Thresholds(), oracles.enumerate_threshold_labellings, [1], 6),
    (concepts.Intervals(), enumerate_box_labellings, [1], 6),
    (
        concepts.Intervals(2),
        lambda p: combine(any, enumerate_box_labellings(p), enumerate_box_labellings(p)),
        [1],
        9,
    ),
    (concepts.Stumps(), enumerate_stump_labellings, [1, 2, 3], 4),
    (concepts.Boxes(), enumerate_box_labellings, [1, 2, 3], 4),
    (concepts.Cubes(), oracles.enumerate_cube_labellings, [1, 2, 3], 5),
    (concepts.Balls(), oracles.enumerate_ball_labellings, [1, 2], 3),
    (concepts.Conjunctions(), oracles.enumerate_conjunction_labellings, [1, 3, 4], 2),
    (
        concepts.Conjunctions(monotone=True),
        lambda p: oracles.enumerate_conjunction_labellings(p, None, True),
        [4],
        2,
    ),
    (concepts.Conjunctions(literals=2), lambda p: oracles.enumerate_conjunction_labellings(p, 2), [4], 2),
    (concepts.Trees(2), lambda p: oracles.enumerate_tree_labellings(p, 2, 4), [1, 2], 4),
    (concepts.Trees(leaves=3), lambda p: oracles.enumerate_tree_labellings(p, 2, 3), [1, 2], 4),
    (concepts.Trees(leaves=4), lambda p: oracles.enumerate_tree_labellings(p, 3, 4), [1], 9),
    (concepts.PhiNets(), oracles.enumerate_halfspace_labellings, [1, 2], 3),
    (concepts.PhiNets(Linear(bias=False)), oracles.enumerate_sign_labellings, [1, 2, 3], 3),
    (concepts.SparsePhiNets(None, 2), enumerate_stump_labellings, [1, 3], 3),
    (
        concepts.SparsePhiNets(Polynomial(2), 2, keep_bias=False),
        lambda p: oracles.enumerate_sparse_labellings([(1, x, y, x * x, x * y, y * y) for x, y in p], 2),
        [2],
        3,
    ),
    (
        concepts.Union(concepts.Boxes(), concepts.Stumps()),
        lambda p: enumerate_box_labellings(p) | enumerate_stump_labellings(p),
        [2],
        4,
    ),
    (
        concepts.Combination("not", concepts.Boxes()),
        lambda p: combine(lambda r: not r[0], enumerate_box_labellings(p)),
        [2],
        4,
    ),
    *(
        (
            concepts.Combination(name, *[concepts.Stumps()] * 3),
            lambda p, f=f: combine(f, *[enumerate_stump_labellings(p)] * 3),
            [2],
            4,
        )
        for name, f in {
            "and": all,
            "or": any,
            "xor": lambda r: sum(r) % 2,
            "majority": lambda r: sum(r) > 1,
        }.items()
    ),
    (concepts.WeightedVote(concepts.Stumps(), 2), lambda p: enumerate_vote_labellings(p, 2), [2], 3),
]


@pytest.mark.parametrize(
    ("hypotheses", "oracle", "dimensions", "value_count"), CASES, ids=[repr(c[0]) for c in CASES]
)
def test_results_equal_brute_force_on_degenerate_points(hypotheses, oracle, dimensions, value_count):
    rng, low = random.Random(0), 0 if value_count == 2 else -1
    for size in (1, 3, 5, 6, 6, 7, 7):
        inputs = rng.choice(dimensions)
        points = [tuple(low + rng.randrange(value_count) for _ in range(inputs)) for _ in range(size)]
        expected, result = oracle(points), find_dichotomies(points, hypotheses)
        assert sorted(tuple(y > 0 for y in labels) for labels in result) == sorted(expected)
        assert result.value == len(expected)
        for labels in product((False, True), repeat=size):
            witness = result.find_witness(labels)
            assert (witness is not None) == (labels in expected)
            assert witness is None or tuple(witness.predict(points) > 0) == labels

        def project(indices, expected=expected):
            return {tuple(labels[i] for i in indices) for labels in expected}

        subset = result.find_shattered_subset()
        assert subset.exact and len(project(subset.indices)) == 2**subset.value
        assert all(len(project(c)) < 2 ** len(c) for c in combinations(range(size), subset.value + 1))
        if (missing_labelling := result.find_unrealized_labelling()) is None:
            assert len(expected) == 2 ** len(set(points))
        else:
            assert tuple(y > 0 for y in missing_labelling.values()) not in project(missing_labelling)


def test_square_witnesses_have_equal_sides():
    rng = random.Random(1)
    result = find_dichotomies([(rng.random(), rng.random()) for _ in range(8)], concepts.Cubes())
    witnesses = [result.find_witness(labels) for labels in result if 1 in labels]
    assert witnesses and all(len({high - low for _, low, high in w.sides}) == 1 for w in witnesses)


def test_boxes_on_a_grid_are_pairs_of_ranges():
    assert find_dichotomies(list(product(range(10), repeat=2)), concepts.Boxes()).value == 55**2 + 1


def test_coordinates_below_float_resolution_are_distinguished():
    points = [Fraction(1), 1 + Fraction(1, 10**40), 1 + Fraction(2, 10**40)]
    result = find_dichotomies(points, concepts.Intervals())
    assert result.value == 7 and result.find_witness([0, 1, 0]).predict(points).tolist() == [-1, 1, -1]


def test_strict_phi_nets_attain_cover_count():
    points = [(1, 0), (-1, 0), (0, 1), (0, -1)]
    assert find_dichotomies(points, concepts.PhiNets(Linear(bias=False), strict=True)).value == 4
    assert find_dichotomies(points, concepts.PhiNets(Linear(bias=False))).value == 9


@pytest.mark.parametrize(
    ("hypotheses", "shape"),
    [
        (concepts.Boxes(), (200, 10)),
        (concepts.Cubes(), (300, 5)),
        (concepts.Trees(5), (100, 5)),
        (concepts.SparsePhiNets(Polynomial(3), 8), (30, 4)),
        (concepts.Combination("majority", *[concepts.Stumps()] * 5), (100, 3)),
        (concepts.ThresholdNets(networks.ThresholdNet.layers([2, 5, 1])), (15, 2)),
    ],
    ids=repr,
)
def test_infeasible_count_raises_with_time_estimate(hypotheses, shape):
    result = find_dichotomies(np.random.default_rng(0).integers(1000, size=shape), hypotheses)
    with pytest.raises(TooCostlyError, match="would take about") as exc_info:
        _ = result.value
    assert exc_info.value.seconds > 3600 and str(pickle.loads(pickle.dumps(exc_info.value))) == str(
        exc_info.value
    )


def test_stored_labellings_are_limited_by_memory():
    with pytest.raises(NetworkError, match="over 2 GB"):
        _ = find_dichotomies(range(1000), concepts.Union(concepts.Intervals(3))).value


def test_progress_is_reported_in_order(monkeypatch):
    monkeypatch.setattr(budget, "_STEPS_BETWEEN_REPORTS", 1000)
    fractions, points = [], np.random.default_rng(0).random((20, 2))
    assert find_dichotomies(points, concepts.Boxes(), progress=lambda _, x: fractions.append(x)).value
    assert len(fractions) > 5 and fractions == sorted(fractions) and 0.5 < fractions[-1] < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: find_dichotomies([], concepts.Boxes()), "at least one point"),
        (lambda: find_dichotomies([1], "boxes(1)"), "networks.concepts"),
        (lambda: find_dichotomies([(1, 2)], concepts.Intervals()).value, "1 coordinate, not 2"),
        (lambda: find_dichotomies([(0, 2)], concepts.Conjunctions()).value, "0 and 1"),
        (lambda: find_dichotomies([1, 2], concepts.Boxes()).find_witness([1]), "2 points and 1 labels"),
        (
            lambda: find_dichotomies([1], concepts.PhiNets(networks.Radial("gaussian", [0]))).value,
            "irrational",
        ),
        (lambda: concepts.Trees(), "depth or on leaves"),
        (lambda: concepts.Combination("nand", concepts.Boxes()), "one of and"),
        (lambda: concepts.Union(), "at least one class"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(NetworkError, match=message):
        call()

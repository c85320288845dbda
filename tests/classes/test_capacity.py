import itertools
import math

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import pacbounds as pb
from pacbounds import classes
from pacbounds.classes.registry import CONSTRUCTORS

EXAMPLES = {
    "vc(7)": (7, 7),
    "finite(50)": (0, 5),
    "finite(bits=10^6)": (0, 10**6),
    "growth(m + 1)": (0, 1),
    "halfspaces(3)": (4, 4),
    "halfspaces(3, bias=False)": (3, 3),
    "phi_net(200)": (1, 200),
    "phi_net(200, independent=True)": (200, 200),
    "phi_net(200, inputs=9)": (10, 200),
    "polynomial(2, 2)": (6, 6),
    "polynomial(2, 4)": (15, 15),
    "polynomial(4, 2, binary_inputs=True)": (11, 11),
    "rbf(20, bias=False)": (20, 20),
    "rbf(20, 'thin plate', inputs=3)": (24, 24),
    "rbf(20, placed='adaptive')": (21, None),
    "rbf(20, 'even_power', inputs=2, power=2, placed='adaptive')": (4, 4),
    "sparse(halfspaces(5), 6)": (6, 6),
    "stumps(2)": (3, 3),
    "stumps(30)": (7, 7),
    "thresholds": (1, 1),
    "intervals(3)": (6, 6),
    "boxes(2)": (4, 4),
    "balls(2)": (3, 3),
    "convex_polygons(3)": (7, 7),
    "threshold_layers([2, 2, 1])": (5, 29),
    "threshold_layers([4, 1])": (5, 5),
    "node_classes([3, 3, 3], [1, 1, 1], own_bias=True)": (3, 29),
    "threshold_net(5, 1)": (5, 5),
    "equivalence_net(1, 4)": (1, 4),
    "threshold_net(9, 3, contains=threshold_layers([2, 2, 1]))": (5, 44),
    "sigmoid_net([2, 2, 1])": (5, 5009),
    "sigmoid_net([30, 1])": (31, 31),
    "relu_net([30, 1])": (31, 31),
    "either_side(halfspaces(30))": (31, 31),
    "rbf(10)": (11, 11),
    "rbf(10, 'cubic', inputs=3)": (14, 14),
    "rbf(5, 'even_power', power=2, inputs=30, placed='adaptive')": (32, 32),
    "rbf(10, inputs=5, placed='adaptive')": (60, 1_008_958),
    "squares": (3, 3),
    "conjunctions(20)": (20, 20),
    "decision_tree(10, depth=3)": (24, 52),
    "any_of(halfspaces(2), copies=2)": (5, 5),
    "union(vc(1), vc(1))": (1, 3),
    "either_side(thresholds())": (1, 3),
    "boolean(thresholds(), thresholds())": (0, 5),
}


@pytest.mark.parametrize(("text", "interval"), EXAMPLES.items())
def test_vc_dimensions_match_expected_values(text, interval):
    hypotheses = classes.to_class(text)
    assert hypotheses.vc == pb.capacity(text).vc == interval
    assert classes.to_class(hypotheses.name).vc == interval


@pytest.mark.parametrize("text", [*EXAMPLES, "relu_net([3, 4, 2, 1])", "piecewise_net([2, 3, 4], 3, 2)"])
def test_growth_is_consistent_with_the_dimension(text):
    hypotheses = classes.to_class(text)
    counts = [hypotheses.growth(m) for m in range(40)]
    assert counts == sorted(counts)
    for m, count in enumerate(counts):
        assert isinstance(count, int) and count <= 2**m
        assert count == 2**m or m > hypotheses.vc.lower


def test_step_activation_gives_the_threshold_network():
    net = classes.piecewise_net([30, 16, 1], 2, 0)
    assert net.vc.lower == 30 * 16 + 1 and pb.sample_size(net, error=0.1, delta=0.05).value <= 38_749


def test_sparse_halfspaces_have_the_published_lower_bound():
    assert classes.sparse("halfspaces(1000, bias=False)", 10).vc.lower == 70


def test_symbolic_sample_size_of_a_sparse_net_uses_its_support():
    formula = pb.sample_size("sparse(phi_net(W), l)", error=0.1, delta=0.05).value
    numeric_size = pb.sample_size("sparse(phi_net(500), 20)", error=0.1, delta=0.05).value
    assert numeric_size <= pb.evaluate(formula, W=500, l=20).value < 1.5 * numeric_size


def test_growth_at_a_large_dimension_is_exact():
    """Half of the subsets of 2d + 1 points have at most d members."""
    assert classes.vc(10**5).growth(2 * 10**5 + 1) == 4 ** (10**5)


def test_growth_formula_is_capped_by_its_own_dimension():
    """The first formula is 5 at m = 3, so d <= 2. The second is 14 at m = 4, so d <= 3."""
    assert classes.growth("m + 2^floor(m/2)").growth(20) == 1 + 20 + 190
    assert classes.growth("10 + 2^(m/2)").growth(40) == sum(math.comb(40, i) for i in range(4))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("decision_tree(5)", "depth= or leaves="),
        ("decision_tree(5, depth=201)", "at most 200"),
        ("decision_tree(5, leaves=1)", "at least 2"),
        ("natarajan(3, 1)", "at least 2"),
        ("phi_net(5, argmax=True)", "outputs="),
        ("conjunctions(3, literals=4)", "at most n"),
        ("any_of(vc(1), vc(2), copies=2)", "exactly one class"),
        ("weighted_vote(natarajan(2, 3), 5)", "one binary output"),
        ("threshold_net(9, 3, contains=vc(100))", "cannot contain"),
    ],
)
def test_invalid_arguments_are_rejected(text, message):
    with pytest.raises(pb.InputError, match=message):
        classes.to_class(text)


def test_every_constructor_is_public():
    assert set(CONSTRUCTORS) <= set(classes.__all__)


def test_closed_form_for_a_small_net_is_looser_than_counting():
    assert pb.theorem("threshold_net_growth").evaluate(W=9, N=3).value == 54


def test_relu_growth_equals_the_published_product():
    # 30-16-8-1: 496, 632 and 641 parameters up to each layer.
    m, layers = 10**5, [(16, 1, 496), (8, 2, 632), (1, 3, 641)]
    expected = sum(
        math.log(2) + w * math.log(2 * math.e * m * units * depth / w) for units, depth, w in layers
    )
    assert math.log(classes.relu_net([30, 16, 8, 1]).growth(m)) == pytest.approx(expected, rel=1e-12)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=7))
def test_growth_bounds_the_enumerated_count(points):
    cuts = [value - 0.5 for value in range(8)]
    rays = {
        tuple((p[axis] > cut) == side for p in points)
        for axis in (0, 1)
        for cut in cuts
        for side in (True, False)
    }
    spans = [
        {tuple(a < p[axis] < b for p in points) for a, b in itertools.product(cuts, cuts)} for axis in (0, 1)
    ]
    boxes = {
        tuple(map(min, horizontal_span, up, strict=True)) for horizontal_span, up in itertools.product(*spans)
    }
    m = len(points)
    assert len(rays) <= classes.stumps(2).growth(m)
    assert len(spans[0]) <= classes.intervals().growth(m)
    assert len(boxes) <= min(classes.boxes(2).growth(m), classes.boolean("intervals", "intervals").growth(m))
    assert len(rays | boxes) <= classes.union("stumps(2)", "boxes(2)").growth(m)


def test_parameters_may_be_symbols():
    W, m, n = sympy.symbols("W m n")
    assert classes.phi_net(W).growth(m) == 2 * pb.Phi(W - 1, m - 1)
    assert classes.polynomial(n, 2).vc.upper == sympy.binomial(n + 2, 2)
    assert classes.to_class("relu_net([n, 5, 1])").symbols == {n}


def test_multiple_outputs_exclude_single_output_theorems():
    with pytest.raises(pb.NotApplicableError, match="one binary output"):
        pb.sample_size("threshold_layers([5, 4, 3])", error=0.1, delta=0.05, theorem="baum_haussler")


@pytest.mark.parametrize(
    "cls", ["compression(5)", "posterior(3)", "rbf(5, placed='on_examples')", "rbf(5, placed='adaptive')"]
)
def test_fixed_class_bound_rejects_a_data_dependent_class(cls):
    for name in ("ghost_moment", "vc_consistent", "holden_phi_net", "max_margin"):
        with pytest.raises(pb.NotApplicableError):
            pb.sample_size(cls, error=0.1, delta=0.05, theorem=name)

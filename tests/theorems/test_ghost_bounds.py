"""The ghost-sample bounds at check values that were computed separately, in mpmath, floats or Arb."""

import math
from fractions import Fraction

import pytest

import pacbounds as pb
from pacbounds.theorems.families import ghost_sizes


def compute_size(dimension, theorem, **question):
    return pb.sample_size(f"vc({dimension})", delta=0.05, theorem=theorem, **question).value


@pytest.mark.parametrize(
    ("dimension", "eps", "by_gap", "by_hoeffding"),
    [(10, 0.05, 17_950, 17_497), (1, 0.1, 540, 528), (200, 0.1, 74_525, 70_701)],
)
def test_two_sided_gaps(dimension, eps, by_gap, by_hoeffding):
    assert compute_size(dimension, "ghost_gap", gap=eps) == by_gap
    assert compute_size(dimension, "ghost_hoeffding", gap=eps) == by_hoeffding
    assert compute_size(dimension, None, gap=eps) == by_hoeffding
    assert pb.gap(f"vc({dimension})", samples=by_hoeffding, delta=0.05).value <= eps


def test_one_sided_gap_matches_two_sided_at_double_delta():
    one_sided_size = pb.sample_size("vc(10)", gap=0.05, delta=0.025, two_sided=False)
    assert one_sided_size.value == 17_497 and "at most 0.05 above" in " ".join(str(one_sided_size).split())
    two_sided_probability, one = (
        pb.failure_probability("vc(10)", samples=17_497, gap=0.05, two_sided=flag).value
        for flag in (True, False)
    )
    assert two_sided_probability == 2 * one
    assert pb.gap("vc(10)", samples=17_497, delta=0.025, two_sided=False).value == (
        pb.gap("vc(10)", samples=17_497, delta=0.05).value
    )


@pytest.mark.parametrize("question", [{"gap": 0.1}, {"excess": 0.1}])
def test_one_sided_theorem_bounds_neither_a_two_sided_gap_nor_an_excess(question):
    with pytest.raises(pb.NotApplicableError, match="bounds the one-sided gap"):
        pb.sample_size("finite(5)", delta=0.05, theorem="hoeffding_mean", **question)
    with pytest.raises(pb.InputError, match="two_sided=False goes with gap"):
        pb.sample_size("finite(5)", error=0.1, delta=0.05, two_sided=False)


@pytest.mark.parametrize(
    ("dimension", "eps", "rate", "expected", "best"),
    [(200, 0.25, 0.125, 24_742, 24_736), (10, 0.05, 0.025, 10_089, 10_089), (200, 0.1, 0, 9_388, 9_387)],
)
def test_training_errors(dimension, eps, rate, expected, best):
    name = "ghost_chernoff" if rate else "ghost_realizable"
    assert compute_size(dimension, name, error=eps, train_error=rate) == expected
    question = {"error": eps, "train_error": rate, "delta": 0.05}
    assert pb.sample_size(f"pseudo_dimension({dimension})", **question).value == best


@pytest.mark.parametrize(
    ("dimension", "eps", "by_two_gaps", "tuned", "untuned"),
    [(1, 0.1, 2_351, 1_388, 1_415), (10, 0.05, 81_849, 25_955, 26_411), (200, 0.1, 341_804, 78_545, 79_317)],
)
def test_excess_risk(dimension, eps, by_two_gaps, tuned, untuned):
    assert compute_size(dimension, "ghost_hoeffding", excess=eps) == by_two_gaps
    assert compute_size(dimension, None, excess=eps) == tuned
    assert compute_size(dimension, "ghost_excess_split", excess=eps) == untuned


@pytest.mark.parametrize(
    ("name", "tail", "values", "first_form", "second_form"),
    [
        ("gap", ghost_sizes.GAP_TAIL, {"d": 10, "eps": 0.05}, 19_280, 18_525),
        ("hoeffding", ghost_sizes.HOEFFDING_TAIL, {"d": 200, "eps": 0.1}, 74_621, 71_430),
        ("chernoff", ghost_sizes.CHERNOFF_TAIL, {"d": 200, "eps": 0.25, "r": 0.125}, 26_250, 25_076),
        ("realizable", ghost_sizes.REALIZABLE_TAIL, {"d": 200, "eps": 0.1}, 10_031, 9_567),
    ],
)
def test_closed_forms(name, tail, values, first_form, second_form):
    # In the realizable case, these check values are for m + 1.
    size = pb.theorem(f"ghost_{name}_iterated").evaluate(**values, delta=0.05).value
    assert size + (name == "realizable") == second_form
    one_iteration = f"d/({tail.rate})*({tail.offset} + ln(2*({tail.offset})))"
    size = math.ceil(pb.evaluate(one_iteration, **values, c=1, delta=0.05).value)
    assert size == first_form


@pytest.mark.parametrize("rate", ["1/100", "3/100", "1/20"])
def test_default_closed_form_is_within_a_tenth_of_the_numeric_size(rate):
    question = {"error": 0.1, "train_error": rate, "delta": 0.05}
    symbolic_answer = pb.sample_size("vc(d)", **question)
    assert pb.theorem(symbolic_answer.theorem).status == "proved"
    for dimension in (10, 100, 10_000):
        ratio = (
            pb.evaluate(symbolic_answer.value, d=dimension).value
            / pb.sample_size(f"vc({dimension})", **question).value
        )
        assert 1 <= ratio <= 1.1


def test_closed_form_uses_a_power_bound_on_growth():
    symbolic_answer = pb.sample_size("sparse(phi_net(W), l)", error=0.1, delta=0.05)
    numeric_size = pb.sample_size("sparse(phi_net(500), 20)", error=0.1, delta=0.05).value
    assert numeric_size <= pb.evaluate(symbolic_answer.value, W=500, l=20).value <= 1.7 * numeric_size


def test_time_uniform_size_uses_unrounded_total_loss():
    """The real total loss `r*m` gives the size that covers every larger sample at once."""
    moment = pb.theorem("ghost_moment")
    growth, rate = "2*Phi(199, m - 1)", Fraction(1, 8)
    bounds = [moment.evaluate(tau=growth, m=m, k=rate * m, eps=0.25).value for m in (24_629, 24_630)]
    assert bounds[0] > 0.05 >= bounds[1]


@pytest.mark.parametrize(
    ("weights", "length", "z", "expected"),
    [
        (2, 4, "1/2", Fraction(45, 16)),
        (3, 5, "1/2", Fraction(183, 32)),
        (4, 8, 1, 128),
        (1, 3, "1/2", Fraction(9, 8)),
    ],
)
def test_level_sums(weights, length, z, expected):
    assert pb.theorem("level_count").evaluate(W=weights, m=length, z=z).value == expected


@pytest.mark.parametrize(
    ("name", "eps", "size", "parameters", "tail"),
    [
        ("ghost_levels_binomial", 0.1, 7_957, {"g": 780, "z": 0.879}, 0.0487638),
        ("ghost_levels_binomial", 0.01, 112_349, {"g": 1088, "z": 0.903}, 0.0496607),
        ("ghost_chain_binomial", 0.1, 8_012, {"g": 787, "z": 0.881, "t": 0.0433}, 0.0489277),
        ("ghost_chain_binomial", 0.01, 113_022, {"g": 1095, "z": 0.904, "t": 0.00971}, 0.0499669),
    ],
)
def test_realizable_level_bounds(name, eps, size, parameters, tail):
    record = pb.theorem(name)
    assert float(record.evaluate(W=200, m=size, eps=eps, **parameters).value) == pytest.approx(tail, abs=1e-7)
    assert record.evaluate(W=200, eps=eps, delta=0.05).value == size
    assert pb.sample_size("phi_net(200)", error=eps, delta=0.05).value <= size


@pytest.mark.parametrize(
    ("eps", "rate", "before", "after"), [(0.25, 0.125, 24_630, 23_979), (0.1, 0.05, 84_673, 77_712)]
)
def test_level_bounds_with_a_training_error(eps, rate, before, after):
    def compute_phi_net_size(theorem):
        return pb.sample_size("phi_net(200)", error=eps, train_error=rate, delta=0.05, theorem=theorem).value

    # Walking down from the size for a real total loss gains less than 1/rate examples.
    assert before - 1 / rate <= compute_phi_net_size("ghost_moment") <= before
    assert after - 1 / rate <= compute_phi_net_size("ghost_chain") <= after
    assert compute_phi_net_size(None) < after - 1 / rate


def test_default_selects_tighter_bound_for_few_weights():
    sizes = {row.theorem: row.value for row in pb.compare("phi_net(3)", error=0.1, delta=0.05) if row.answer}
    assert (sizes["ghost_moment"], sizes["ghost_chain"]) == (147, 149)
    assert sizes["ghost_levels_binomial"] < sizes["ghost_binomial"] < sizes["ghost_chain_binomial"]
    assert pb.sample_size("phi_net(3)", error=0.1, delta=0.05).value == sizes["ghost_levels_binomial"]

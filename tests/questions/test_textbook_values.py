"""Questions from courses and forums, each a single call."""

import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy.stats import binom

import pacbounds as pb
from pacbounds import classes


@pytest.mark.parametrize(("cls", "size"), [("growth(m**10)", 452_957), ("vc(10)", 400_700)])
def test_minimum_size_for_a_gap(cls, size):
    assert pb.sample_size(cls, gap=0.05, delta=0.05, theorem="vc_uniform").value == size


@pytest.mark.parametrize(
    ("theorem", "power", "sauer"),
    [
        ("vc_uniform", 0.632175, 0.529921),
        ("rademacher_penalty", 0.331309, 0.278280),
        ("parrondo", 0.223698, 0.187563),
        ("devroye", 0.215228, 0.197216),
    ],
)
def test_four_textbook_gaps(theorem, power, sauer):
    for cls, expected in ((classes.growth("m**50"), power), (classes.vc(50), sauer)):
        assert round(float(pb.gap(cls, samples=10_000, delta=0.05, theorem=theorem).value), 6) == expected


@pytest.mark.parametrize(("hypotheses", "size"), [(1, 840), (10, 1301), (100, 1761)])
def test_hoeffding(hypotheses, size):
    assert pb.sample_size(classes.finite(hypotheses), gap=0.05, delta=0.03, theorem="hoeffding").value == size


@pytest.mark.parametrize(("theorem", "size"), [("finite_consistent", 70), ("occam", 66), (None, 66)])
def test_fifty_hypotheses(theorem, size):
    assert pb.sample_size("finite(50)", error=0.1, delta=0.05, theorem=theorem).value == size


@pytest.mark.parametrize(("k", "m", "error"), [(0, 50, 0.0581551), (2, 250, 0.0249677)])
def test_holdout_bound(k, m, error):
    answer = pb.risk("finite(1)", samples=m, mistakes=k, delta=0.05)
    assert (round(float(answer.value), 7), answer.theorem) == (error, "test_set")


def test_sauer_exponential_form_requires_m_at_least_d():
    with pytest.raises(pb.NotApplicableError, match="m >= d"):
        pb.theorem("sauer_exponential").evaluate(m=10, d=50)
    assert classes.growth("(e*m/50)^50").growth(10) == classes.vc(50).growth(10) == 1024
    assert pb.risk("growth((e*m/50)^50)", samples=19, mistakes=0, delta=0.05).vacuous


def test_gap_bound_exceeds_a_known_invalid_bound():
    misquoted_bound = pb.evaluate(
        "sqrt((d*ln(2*m/d) + 1 + ln(1/delta))/(4*m))", d=1, m=1000, delta=1e-9
    ).value
    assert 2 * binom.cdf(math.ceil(500 - 1000 * misquoted_bound) - 1, 1000, 0.5) == pytest.approx(
        5.9e-8, rel=0.02
    )
    assert pb.gap("finite(1)", samples=1000, delta=1e-9).value > misquoted_bound


def test_rounding_sensitive_arithmetic_is_correct():
    assert pb.evaluate("⌊log₂(2³¹−1) + 1⌋").value == 31
    assert pb.evaluate("⌈49/0.7²⌉").value == 100
    assert round(float(pb.solve("m = 10*ln(m) + 10^4").value), 3) == 10_092.195


def test_selection_among_100_models():
    selected_model_risk = pb.risk("finite(100)", samples=1000, mistakes=30, delta=0.05).value
    assert binom.cdf(30, 1000, float(selected_model_risk)) == pytest.approx(0.05 / 100)


def test_largest_net_is_at_the_sample_size_threshold():
    question = {"error": 0.25, "train_error": 0.1, "delta": 0.05}
    weights = pb.largest("phi_net(W)", samples=30_000, **question).value
    size_at_limit, size_above_limit = (
        pb.sample_size(classes.phi_net(w), **question).value for w in (weights, weights + 1)
    )
    assert size_at_limit <= 30_000 < size_above_limit
    with pytest.raises(pb.NotApplicableError, match="even d = 1 needs"):
        pb.largest("vc(d)", samples=10, **question)


def test_lower_bound_accompanies_the_upper_bound():
    for target, name, textbook in [
        ({"error": 0.1}, "necessary_examples", 313),
        ({"excess": 0.01}, "agnostic_necessary", 31_250),
    ]:
        assert pb.sample_size("vc(1000)", **target, delta=0.01, theorem=name).value == textbook
        assert pb.sample_size("vc(1000)", **target, delta=0.01).necessary.value > 6 * textbook
    assert pb.sample_size("phi_net(1000)", error=0.1, delta=0.01).necessary is None
    with pytest.raises(pb.NotApplicableError, match="does not answer error"):
        pb.sample_size("vc(1000)", error=0.01, delta=0.01, theorem="agnostic_necessary")


def test_extreme_scales_are_supported():
    size = pb.sample_size("vc(10^6)", error=1e-12, delta=1e-300).value
    assert (
        10**19 < size < pb.sample_size("vc(10^6)", error=1e-12, delta=1e-300, theorem="vc_consistent").value
    )
    probability = pb.failure_probability("finite(1)", samples=10**9, error=0.5).value
    assert float(sympy.log(probability)) == pytest.approx(-(10**9) * math.log(2))
    assert pb.risk("vc(1000)", samples=100, mistakes=0, delta=0.05).value == 1


@pytest.mark.parametrize(
    "number", [np.int64(20), np.float32(20), Decimal(20), Fraction(20), "2e1", sympy.Integer(20), 20.0]
)
def test_every_numeric_type_is_accepted(number):
    assert pb.risk(classes.vc(number), samples=1000, mistakes=number, delta="5%") == pb.risk(
        "vc(20)", samples=1000, mistakes=20, delta=0.05
    )


def test_answer_round_trips_through_pickle():
    answer = pb.sample_size("vc(10)", error=0.1, delta=0.01)
    assert str(pickle.loads(pickle.dumps(answer))) == str(answer)

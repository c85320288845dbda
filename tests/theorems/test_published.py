"""The catalogue against figures from the papers, and figures computed apart from this package."""

import math
from fractions import Fraction

import pytest
import sympy

import pacbounds as pb
from pacbounds import classes

SIZES = [
    ("equivalence_consistent", {"W": 100, "N": 10, "eps": "0.1", "delta": "0.05"}, 15391),
    ("equivalence_consistent", {"W": 2, "N": 10, "eps": "0.01", "delta": "0.01"}, 3896),
    ("equivalence_tolerant", {"W": 100, "N": 10, "eps": "0.1", "delta": "0.05", "gamma": "0.5"}, 185197),
    ("equivalence_tolerant", {"W": 1, "N": 1, "eps": "0.5", "delta": "0.5", "gamma": "1"}, 142),
    ("vc_consistent", {"d": 10, "eps": "0.1", "delta": "0.05"}, 1243),
    ("vc_consistent", {"d": 200, "eps": "0.25", "delta": "0.01"}, 10207),
    ("vc_consistent", {"d": 1000000, "eps": "1e-9", "delta": "1e-300"}, 45032165429985114),
    ("vc_tolerant", {"d": 200, "eps": "0.25", "delta": "4e-130", "gamma": "0.5"}, 180272),
    ("vc_tolerant", {"d": 1, "eps": "0.999", "delta": "0.999", "gamma": "1"}, 27767),
    ("holden_sparse", {"W": 500, "l": 20, "eps": "0.25"}, 28331),
    ("holden_sparse", {"W": 500, "l": 450, "eps": "1/32"}, 6057714),
    ("necessary_examples", {"d": 2, "eps": "1/8", "delta": "0.01"}, 33),
    ("necessary_examples", {"d": 1000, "eps": "0.1", "delta": "0.01"}, 313),
    ("holden_phi_net", {"W": 200, "eps": "0.25"}, 124212),
    ("holden_phi_net", {"W": 500, "eps": "1/32"}, 3548914),
    ("holden_phi_net_confident", {"W": 200, "eps": "0.25"}, 283914),
    ("holden_phi_net_confident", {"W": 500, "eps": "1/32"}, 7807610),
    ("baum_haussler", {"W": 200, "N": 50, "eps": "0.25"}, 224360),
    ("baum_haussler", {"W": 500, "N": 20, "eps": "1/32"}, 5082729),
    ("baum_haussler_confident", {"W": 200, "N": 50, "eps": "0.25"}, 484209),
    ("baum_haussler_confident", {"W": 500, "N": 20, "eps": "1/32"}, 10875240),
]
PRINTED_TOLERANT = "(4*ln(4/delta) + 6*d*ln(4/(gamma^(2/3)*eps)))/(gamma^2*eps*(1 - sqrt(eps)))"


@pytest.mark.parametrize(("name", "point", "size"), SIZES)
def test_sample_sizes(name, point, size):
    assert pb.theorem(name).evaluate(**point).value == size


def test_holdens_printed_figure():
    assert (
        pb.evaluate(f"floor({PRINTED_TOLERANT}) + 1", d=200, eps=0.25, gamma=0.5, delta="4e-130").value
        == 162_527
    )


def test_printed_exponent_violates_its_tail_bound():
    point = {"d": 100, "eps": 0.01, "gamma": 0.5}
    printed_size = pb.evaluate(f"floor({PRINTED_TOLERANT}) + 1", **point, delta=0.05).value
    assert printed_size == 1_728_741
    tail = pb.theorem("relative_deviation")
    assert float(tail.evaluate(**point, m=printed_size).value) == pytest.approx(1.85e27, rel=3e-3)
    assert (
        tail.evaluate(**point, m=pb.theorem("vc_tolerant").evaluate(**point, delta=0.05).value).value < 0.05
    )


def test_thresholds_violate_printed_power_bound():
    labellings = {tuple(x >= t for x in range(5)) for t in range(-1, 7)}
    assert 5**1 < len(labellings) == pb.theorem("sauer_polynomial").evaluate(d=1, m=5).value


def test_tied_growth_requires_minimum_sample_size():
    assert pb.evaluate(pb.theorem("equivalence_growth").formula, N=1, m=1, W=2).value < 2
    with pytest.raises(pb.NotApplicableError, match=r"m\*N >= W, and here N = 1, W = 2, m = 1"):
        pb.theorem("equivalence_growth").evaluate(N=1, m=1, W=2)
    assert classes.equivalence_net(2, 1).growth(1) == 2


def test_randomized_learner_violates_deterministic_lower_bound():
    # The rare point has mass just over 1/8. It is missed by all 32 examples, and then guessed wrong.
    assert Fraction(7, 8) ** 32 / 2 < Fraction(1, 100)
    lower_bound_theorem, point = pb.theorem("necessary_examples"), {"d": 2, "eps": "1/8", "delta": 0.01}
    assert (
        lower_bound_theorem.evaluate(**point, case="randomised learners").value
        <= 32
        < lower_bound_theorem.evaluate(**point).value
    )


def test_erratum_is_printed_with_its_result():
    assert len(pb.errata()) == 8
    answer = pb.sample_size("vc(200)", error=0.25, train_error=0.125, delta="4e-130", theorem="vc_tolerant")
    assert answer.value == 180_272 and "gamma^(2/3)" in str(answer)


@pytest.mark.parametrize(
    ("question", "paper", "hypergeometric", "moment", "margin"),
    [
        ({"error": "1/4", "train_error": "1/8", "delta": "8*exp(-300)"}, 124_212, 46_177, 31_801, None),
        ({"error": 0.1, "delta": 0.05}, 24_000, 14_718, 9_390, 2_236),
        ({"error": 0.01, "delta": 0.05}, 284_670, 212_317, 151_880, 22_475),
    ],
)
def test_sizes_for_a_net_of_200_weights(question, paper, hypergeometric, moment, margin):
    def size(**choice):
        return pb.sample_size(classes.phi_net(200), **question, **choice).value

    assert size(theorem="hypergeometric") == hypergeometric
    assert size() <= size(theorem="ghost_moment") == moment
    assert size(theorem="vc_consistent" if margin else "holden_phi_net") == pytest.approx(paper, rel=2e-4)
    assert margin is None or size(learner="max-margin") == margin


@pytest.mark.parametrize(
    ("k", "m", "d", "delta", "fixed", "observed"),
    [
        (0, 1000, 10, 0.05, 0.05870, 0.05936),
        (50, 1000, 20, 0.05, 0.20955, 0.21788),
        (0, 100_000, 200, 0.01, 0.01441, 0.01442),
    ],
)
def test_risks(k, m, d, delta, fixed, observed):
    data = {"samples": m, "mistakes": k, "delta": delta}
    assert (
        fixed - 1e-5 < pb.risk(classes.vc(d), **data, theorem="ghost_moment", observed=False).value <= fixed
    )
    assert pb.risk(classes.vc(d), **data).value <= observed


def test_hypergeometric_inversion_matches_its_authors_code():
    """Their figures, with their looser growth function and a ghost sample of 4m."""
    actual = pb.theorem("hypergeometric").evaluate(tau="(e*m/200)^200", k=0, m=100_000, g=400_000, delta=0.01)
    assert float(actual.value) == pytest.approx(0.01966, abs=1e-5)


def test_observed_compression_solves_the_papers_equation():
    m, s, delta = 300, 12, Fraction(1, 100)
    eps = pb.theorem("observed_compression").evaluate(m=m, s=s, delta=delta).value
    total = sum(Fraction(math.comb(n, s), math.comb(m, s)) * (1 - eps) ** (n - m) for n in range(s, m))
    assert 1 <= delta / m * total < 1 + 1e-10


def test_formulas_are_ordinary_sympy():
    W, eps = sympy.symbols("W eps")
    formula = pb.theorem("holden_phi_net").formula
    assert formula == 32 * W / eps * sympy.log(32 / eps)
    assert formula.subs({"W": 200}).diff(eps).subs({"eps": 0.25}) < 0
    assert sympy.lambdify((W, eps), formula)(200, 0.25) == pytest.approx(124_211.97)


def test_products_over_node_classes():
    # Two nodes of three weight classes and one of two: 2 Φ_2(9) · 2 Φ_1(4).
    assert pb.theorem("equivalence_product").evaluate(m=5, n_i=[3, 2], c_i=[2, 1]).value == 92 * 10

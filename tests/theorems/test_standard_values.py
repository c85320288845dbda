"""The standard bounds at values that were computed with mpmath, or published, and rounded to nearest."""

import math

import pytest
import sympy

import pacbounds as pb

GUARANTEE_VALUES = [
    ("bennett", {"v": 0.0225}, 0.0625713 - 0.05),
    ("bernstein", {"v": 0.0225}, 0.0626521 - 0.05),
    ("empirical_bernstein", {"V": "22.5/999"}, 0.0715065 - 0.05),
    ("dkw", {}, 0.0429469),
    ("dkw_one_sided", {}, 0.0387023),
    ("rademacher_gap", {"Rad": 0.02}, 0.0787023),
    ("empirical_rademacher_gap", {"Rad": 0.02}, 0.168841),
    ("margin", {"A": 10, "rho": 1, "m": 10**4}, 0.262239 - 0.05),
    ("margin_uniform", {"A": 1, "rho": 0.1, "m": 10**4}, 0.475679 - 0.05),
    ("multiclass_margin", {"L": 3, "Rad": 0.01, "rho": 1, "m": 10**6}, 0.231224 - 0.05),
    ("voting_margin", {"d": 6, "rho": 0.2, "m": 10**6}, 0.176238 - 0.05),
    ("covering_union", {"N": "201^30", "u": 0.01, "r": 0.05, "m": 10**4}, 0.122315),
    ("pseudo_dimension", {"d": 31, "m": 10**4}, 0.217210),
    ("stability_removal", {"beta": 1e-4, "m": 10**4}, 0.0613937),
    ("stability_replacement", {"beta": 1e-4, "m": 10**4}, 0.0368162),
    ("pac_bayes_kl", {"KL": 10, "r": 0.05}, 0.100782),
    ("pac_bayes_xi", {"KL": 10, "r": 0.05}, 0.0999742),
    ("mcallester", {"KL": 10}, 0.141357 - 0.05),
    ("catoni", {"KL": 10, "r": 0.05, "c": 1}, 0.0965837),
    ("pac_bayes_lambda", {"KL": 10, "r": 0.05, "lam": 0.5}, 0.112381),
    ("pac_bayes_lambda", {"KL": 10, "r": 0.05}, 0.111955),
    ("pac_bayes_linear", {"mu": 6, "r": math.erfc(1.8 / math.sqrt(2)) / 2}, 0.0977128),
    ("stable_compression", {"s": 20}, 0.0640034),
    ("stable_compression_observed", {"s": 20}, 0.0767858),
    # Germain et al. print 0.373 and 0.746, and Pérez-Ortiz et al. print 0.3155.
    ("pac_bayes_xi", {"KL": 5, "r": 0.3}, 0.372799),
    ("vote_first_order", {"KL": 5, "r": 0.3}, 0.745598),
    ("pac_bayes_kl", {"KL": "0.1383*60000", "r": 0.0951, "m": 60_000, "delta": 0.025}, 0.315423),
]
THEOREM_VALUES = [
    ("massart", {"N": 100, "rho": "sqrt(1000)", "m": 1000}, 0.0959705),
    ("contraction", {"c": 0.5, "F": 0.543627}, 0.271814),
    ("l2_linear", {"B": 5, "X": 1, "m": 1000}, 0.158114),
    ("kernel_class", {"B": 5, "T": 1000, "m": 1000}, 0.158114),
    ("l1_linear", {"B": 5, "X": 1, "n": 30, "m": 1000}, 0.452457),
    ("frobenius_net", {"B": 8, "X": 1, "D": 3, "m": 10**4}, 0.243147),
    ("haussler_packing", {"d": 10, "u": 0.1}, 6.74422e18),
    ("ball_cover", {"n": 30, "B": 100, "u": 1}, 201**30),
    ("regularised_stability", {"c": 1, "X": 1, "lam": 0.5, "m": 20}, 0.1),
    ("dudley_integral", {"b": 1, "p": 2, "c": 0.5, "m": 1000}, 0.204099),
    ("vc_rademacher", {"d": 1, "m": 1}, 8.51423),
    ("vc_rademacher", {"d": 10, "m": 10}, 7.75549),
    ("kl_moment", {"m": 1000}, 40.3032),
]


@pytest.mark.parametrize(("name", "values", "expected"), GUARANTEE_VALUES)
def test_guarantee_matches_reference_value(name, values, expected):
    actual = pb.theorem(name).evaluate(**{"m": 1000, "delta": 0.05} | values).value
    assert float(actual) == pytest.approx(expected, abs=5e-7 if expected > 0.05 else 5e-8)


@pytest.mark.parametrize(("name", "values", "expected"), THEOREM_VALUES)
def test_theorem_matches_reference_value(name, values, expected):
    assert float(pb.theorem(name).evaluate(**values).value) == pytest.approx(expected, rel=2e-6)


def test_inversions_match_reference_values():
    tail = pb.theorem("mcdiarmid").evaluate(c=0.001, m=1000, eps=0.05).value
    assert float(tail) == pytest.approx(0.00673795, rel=1e-6)
    quadratic = pb.risk("posterior(10)", samples=1000, mistakes=50, delta=0.05, theorem="pac_bayes_quadratic")
    assert float(quadratic.value) == pytest.approx(0.111955, abs=5e-7)
    assert pb.theorem("stable_compression").evaluate(s=200, eps=0.1, delta=0.05).value == 6006
    assert pb.theorem("scenario").evaluate(d=10, eps=0.05, delta=1e-6).value == 643
    assert pb.sample_size("compression(20)", error=0.1, delta=0.05).value == 946
    assert pb.sample_size("tightest_box(10)", error=0.1, delta=0.05).value == 351


@pytest.mark.parametrize("m", [1, 2, 3, 10, 200])
def test_kl_moment_equals_its_definition_and_is_below_its_elementary_form(m):
    expected = sympy.Rational(sum(math.comb(m, k) * k**k * (m - k) ** (m - k) for k in range(m + 1)), m**m)
    exact_moment, elementary_bound = (
        pb.theorem("kl_moment").evaluate(m=m, case=c).value for c in ("exact", "elementary")
    )
    assert float(exact_moment) == pytest.approx(float(expected), rel=1e-12)
    assert expected <= elementary_bound <= expected + sympy.Rational(1, 30 * m)


def test_polynomial_step_in_the_proof_of_the_elementary_kl_moment():
    s = sympy.Symbol("s")
    denominator = 1 - s / 3 + s**2 / 12
    difference = denominator**2 * (denominator + s) - (1 - s**2 / 12)
    assert sympy.expand(difference - s**3 * (s**3 - 12 * s + 128) / 1728) == 0
    assert pb.prove("s^3 - 12*s + 128 >= 0", where=["s >= 0"]).status == "proved"


@pytest.mark.parametrize(("d", "constant"), [(1, 8.51423), (10, 7.75549), (10**9, 7.552)])
def test_elementary_vc_rademacher_tightly_bounds_integral(d, constant):
    assert (
        constant <= pb.theorem("vc_rademacher").evaluate(d=d, m=d, case="elementary").value < 1.011 * constant
    )


def test_monte_carlo_correction_is_two_nested_inversions():
    empirical_risk_bound = pb.theorem("chernoff_kl").evaluate(r=0.05, m=10**4, delta=0.025).value
    expected = pb.theorem("pac_bayes_kl").evaluate(r=empirical_risk_bound, KL=10, m=1000, delta=0.025).value
    for theorem in (None, "pac_bayes_monte_carlo"):
        answer = pb.risk(
            "sampled_posterior(10, 10^4)", samples=1000, train_error=0.05, delta=0.05, theorem=theorem
        )
        assert float(answer.value) == pytest.approx(float(expected), rel=1e-10)
    failure = pb.failure_probability(
        "sampled_posterior(10, 10^4)", samples=1000, train_error=0.05, error=expected
    )
    assert float(failure.value) == pytest.approx(0.05, rel=1e-3)

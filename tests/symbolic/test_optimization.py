import math

import pytest
import sympy

import pacbounds as pb
from tests.symbolic.cases import evaluate_with_mpmath, load_cases

CASES = {case["name"]: case for case in load_cases("published_minima")}


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case["closed_form"]])
def test_closed_minimum_is_derived_and_proved(name):
    case = CASES[name]
    minimum = pb.minimize(case["expression"], case["over"], where=case["where"])
    for point in case["points"]:
        assert float(evaluate_with_mpmath(minimum.value, point["values"])) == pytest.approx(
            float(point["minimum"])
        )
    assert minimum.prove(timeout=600).status == "proved"


def test_minimum_without_a_closed_form_is_enclosed():
    case = CASES["catoni_temperature"]
    with pytest.raises(pb.NotApplicableError, match="give values for"):
        pb.minimize(case["expression"], "C", where=case["where"])
    minimum = pb.minimize(case["expression"], "C", where=case["where"], values=case["points"][0]["values"])
    assert minimum.lower <= minimum.value
    assert [float(minimum.lower), float(minimum.value)] == pytest.approx([0.1421443397] * 2, rel=1e-9)


def test_several_variables():
    minimum = pb.minimize("x + y + a/(x*y)", ["x", "y"], where="x > 0, y > 0, a > 0")
    assert float(minimum.value.subs("a", 8)) == pytest.approx(6)
    assert float(minimum.minimizer["x"].subs("a", 8)) == pytest.approx(2)


def test_minimizer_must_be_in_range():
    assert pb.minimize("x + 4/x", "x", where="0 < x <= 1").value == 5
    assert pb.minimize("x + a/x", "x", where="0 < x <= 1, a > 0").conditions == ("sqrt(a) <= 1",)


def test_integer_minimizer():
    minimum = pb.minimize("n + 20/n", "n", where="n >= 1", integers="n")
    assert minimum.value == 9 and minimum.minimizer in (4, 5)


def test_best_constant_is_between_proved_and_refuted_values():
    best_constant = pb.find_best_constant("ln(1 + x) <= c*sqrt(x)", "c", where="x >= 0", timeout=300)
    assert (
        best_constant.lower
        < math.log(1 + 3.921553634) / math.sqrt(3.921553634)
        < best_constant.upper
        < best_constant.lower + 1e-4
    )
    assert (best_constant.proof.status, best_constant.refutation.status) == ("proved", "refuted")


def test_best_constant_that_is_approached_at_a_limit():
    best_constant = pb.find_best_constant("exp(x) >= 1 + x + c*x^2", "c", where="x > 0", timeout=300)
    assert best_constant.value == best_constant.lower == sympy.S.Half


def test_nonexistent_constant_raises():
    with pytest.raises(pb.NotApplicableError, match="no value of c"):
        pb.find_best_constant("x <= c*sqrt(x)", "c", where="x > 0")


def test_dominance_and_crossings():
    assert pb.compare_formulas("x", "ln(1 + x)", where="x > 0", timeout=300).smaller == "second"
    crossing = pb.compare_formulas("a/n", "1/sqrt(n)", where="a > 0, n > 0", timeout=300)
    assert crossing.smaller is None and crossing.crossings == (sympy.Symbol("a") ** 2,)
    assert [(region.smaller, region.verdict.status) for region in crossing.regions] == [
        ("first", "proved"),
        ("second", "proved"),
    ]

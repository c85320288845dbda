"""Equations, `or`, polynomial positivity, special functions and integrals, through `prove` and `check`."""

import copy

import pytest
import sympy
from flint import ctx

import pacbounds as pb
from pacbounds.verify.checker import replay_certificate
from pacbounds.verify.claims import build_statement
from pacbounds.verify.kernel.terms import RuleError
from pacbounds.verify.search.squares import plan_sum_of_squares
from tests.verify.test_soundness import decide_claim_with_limit

POSITIVE = "a > 0, b > 0, c > 0"
VERDICTS = [
    ("a >= 1/b", "b > 0, a*b == 1", "proved"),
    ("a > 1/b", "b > 0, a*b == 1", "refuted"),
    ("y <= -x", "y <= 0, y^2 == 1 + x^2", "proved"),
    ("x^2 >= 1", "x <= -1 or x >= 1", "proved"),
    ("x^3 >= 1", "x >= 1 or x <= -1", "refuted"),
    ("x > 0", "x^2 < 0 or x > 1", "proved"),
    ("ln(x) > 0", "x > 1 or x < -1", "undefined"),
    ("a^3 + b^3 + c^3 >= 3*a*b*c", POSITIVE, "proved"),
    ("a/(a + 2*b) + b/(b + 2*c) + c/(c + 2*a) >= 1", POSITIVE, "proved"),
    ("a^2 + b^2 + c^2 >= a + b + c", f"{POSITIVE}, a*b*c == 1", "proved"),
    ("sqrt(3*a + 1) + sqrt(3*b + 1) + sqrt(3*c + 1) <= 3*sqrt(2)", f"{POSITIVE}, a + b + c == 1", "proved"),
    ("a*ln(a) + b*ln(b) + c*ln(c) >= 0", f"{POSITIVE}, a + b + c == 3", "proved"),
    ("sin(x) >= 2*x/pi", "0 <= x <= pi/2", "proved"),
    ("sin(x) > 2*x/pi", "0 < x <= pi/2", "refuted"),
    ("sin(x)^2 + cos(x)^2 == 1", (), "proved"),
    ("cos(x + pi/2) == -sin(x)", (), "proved"),
    ("4*sin(7*pi/6) + tan(pi/3)^2 == 1", (), "proved"),
    ("tan(x) >= x", "0 <= x <= pi/2", "undefined"),
    ("acos(x) >= 0", "-1 <= x <= 1", "proved"),
    ("asin(x) < 2", "x >= 0", "undefined"),
    ("erfc(x/sqrt(2))/2 <= exp(-x^2/2)/(x*sqrt(2*pi))", "x > 0", "proved"),
    ("erf(x) + erf(-x) == 0", (), "proved"),
    ("gamma(x + 1) == x*gamma(x)", "x > 0", "proved"),
    ("gamma(5/2) == 3*sqrt(pi)/4", (), "proved"),
    ("gamma(x + 1) > sqrt(2*pi*x)*(x/e)^x", "x >= 1", "proved"),
    ("gamma(x) > 0", "x > -1", "undefined"),
    ("gamma*x <= 1", "0 < gamma < 1, x <= 1", "proved"),
    ("LambertW(x) <= x", "x >= 0", "proved"),
    ("LambertW(x) >= -1", "x >= -1", "undefined"),
    ("Integral(sqrt(ln(1/u)), (u, 0, 1)) <= 1", (), "proved"),
    ("Integral(exp(-a*t), (t, 0, oo)) == 1/a", "a > 0", "proved"),
    ("Sum(1/i^2, (i, 1, oo)) <= 2", (), "proved"),
    ("Sum(x^i, (i, 0, oo)) == 1/(1 - x)", "0 < x < 1", "proved"),
]
INVALID_CLAIMS = [
    ("Integral(1/x, (x, 0, 1)) >= 0", ()),
    ("Integral(1/x, (x, 1, oo)) - Integral(1/x, (x, 1, oo)) == 0", ()),
    ("Integral(exp(-a*t), (t, 0, oo)) == 1/a", "a != 0"),
    ("Integral(t, (t, 0, x)) < x^2/2", "x > 0"),
    ("Sum(1/i^2, (i, 1, oo)) <= 1.6449", ()),
    ("Sum(x^i, (i, 0, oo)) == 1/(1 - x)", "x > 1"),
    ("Product(x, (i, 1, 3)) >= 0", "x != 0"),
]


@pytest.mark.parametrize(("claim", "where", "status"), VERDICTS)
def test_claim_is_decided(claim, where, status):
    verdict = pb.prove(claim, where, timeout=120)
    assert verdict.status == status
    if verdict:
        assert claim in str(pb.check(verdict.certificate))
        assert r"\item" in verdict.latex(full_proof=True) and verdict.latex()


@pytest.mark.parametrize(("claim", "where"), INVALID_CLAIMS)
def test_false_or_divergent_claim_is_not_proved(claim, where):
    assert not decide_claim_with_limit({"claim": claim, "where": where, "integers": ()}, 60)


def test_product_with_negative_factor_is_not_reported_as_undefined():
    case = {"claim": "Product(x, (i, 1, 2*n)) >= 0", "where": "n >= 1", "integers": "n"}
    assert decide_claim_with_limit(case, 60).status == "unknown"


def test_sympy_or_and_contradictory_cases():
    x = sympy.Symbol("x")
    assert pb.prove(x**2 > 1, (x < -1) | ((x > 1) & (x < 2)), timeout=60)
    with pytest.raises(pb.ContradictionError):
        pb.prove("x > 0", ["x < 0 or x > 2", "1 < x < 2"], timeout=60)


def test_certificate_of_one_case_does_not_prove_both():
    certificate = pb.prove("x > 0", "x > 1", timeout=60).certificate
    with pytest.raises(pb.CertificateError):
        replay_certificate(certificate | {"where": ["x > 1 or x < -1"]})


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("x^4 + y^4 + 2 >= 4*x*y", ()),
        ("x + 2*y <= 5", "x^2 + y^2 <= 5"),
        ("2*x^4 + 2*x^3*y - x^2*y^2 + 5*y^4 + 1 > 0", ()),
        ("x*y + y*z + z*x <= 1", "x^2 + y^2 + z^2 == 1"),
    ],
)
def test_sum_of_squares_leaves_only_evident_goals(claim, where):
    (goal,) = build_statement(claim, where).build_goals()
    with ctx.workprec(256):
        assert all(subgoal.is_evident for subgoal in plan_sum_of_squares(goal).apply(goal).iter_open_goals())


@pytest.mark.parametrize("claim", ["x^4 + y^4 + 1.999999 >= 4*x*y", "x^4 + y^4 + 2 > 4*x*y"])
def test_sum_of_squares_rejects_a_false_claim(claim):
    (goal,) = build_statement(claim).build_goals()
    with pytest.raises(RuleError):
        plan_sum_of_squares(goal).apply(goal)


@pytest.mark.parametrize(
    ("claim", "where", "rule", "edit"),
    [
        ("a/(b + c) + b/(c + a) + c/(a + b) >= 3/2", POSITIVE, "symmetry", {"names": ["a", "z"]}),
        ("Integral(exp(-t), (t, 0, oo)) <= 1", (), "integrate", {"upper": ["-exp(-s)/2"]}),
        ("Integral(exp(-t), (t, 0, oo)) <= 1", (), "integrate", {"points": ["1"]}),
    ],
)
def test_edited_step_is_rejected(claim, where, rule, edit):
    certificate = copy.deepcopy(pb.prove(claim, where, timeout=120).certificate)
    next(step for step in certificate["steps"] if step["rule"] == rule).update(edit)
    with pytest.raises(pb.CertificateError):
        replay_certificate(certificate)

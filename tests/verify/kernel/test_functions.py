"""Every entry of the kernel's function table, against mpmath."""

import mpmath
import pytest
from flint import ctx, fmpq

import pacbounds as pb
from pacbounds.verify.kernel.domain import FULL_DOMAIN
from pacbounds.verify.kernel.enclosure import IntervalEvaluator
from pacbounds.verify.kernel.functions import FUNCTIONS
from pacbounds.verify.kernel.intervals import KernelInterval
from pacbounds.verify.kernel.limits import compute_limit
from pacbounds.verify.kernel.points import PointEvaluator
from pacbounds.verify.kernel.rewriting import differentiate
from pacbounds.verify.kernel.terms import RuleError, from_atom, make_atom, make_variable
from pacbounds.verify.kernel.translation import parse_term
from pacbounds.verify.term_printer import format_term
from tests.verify import oracle

EXAMPLES = {
    "pi": "pi*x", "exp": "exp(x)", "log": "ln(x + 2)", "abs": "sqrt(x + 2)", "inv": "1/(x + 2)", "pow": "x^x",
    "floor": "floor(x/2)", "factorial": "factorial(x)", "binomial": "binomial(2*x, x)", "atan": "atan(2 - x)",
    "sin": "sin(1 - x)", "cos": "cos(x + pi/5)", "erfc": "erf(2 - x)", "gamma": "gamma(x - 1/3)",
    "asin": "acos(x/4)", "LambertW": "LambertW(x) + LambertW(-1/(2*x), -1)",
}  # fmt: skip


@pytest.mark.parametrize("kind", sorted(FUNCTIONS.keys() - {"source", "limit", "converges"}))
def test_entry_matches_mpmath(kind):
    text = EXAMPLES[kind]
    term, expected = parse_term(text), float(oracle.evaluate(text, {"x": 3}))
    assert kind in {atom.kind for atom in term.atoms}
    assert parse_term(format_term(term)) == term
    with ctx.workprec(128):
        evaluate = PointEvaluator({"x": fmpq(3)})
        assert float(evaluate(term)) == pytest.approx(expected)
        enclosure = IntervalEvaluator({"x": KernelInterval(fmpq(5, 2), fmpq(7, 2))})(term)
        assert enclosure.low <= fmpq(*expected.as_integer_ratio()) <= enclosure.high
        if FUNCTIONS[kind].derivative:
            difference = mpmath.fsub(*(oracle.evaluate(text, {"x": x}) for x in ("3.000001", "2.999999")))
            assert float(evaluate(differentiate(term, "x"))) == pytest.approx(float(difference / 2e-6))


@pytest.mark.parametrize(
    ("claim", "where", "status"),
    [
        ("atan(x) <= x", "x >= 0", "proved"),
        ("atan(x) <= x", (), "refuted"),
        ("atan(x) >= x/(1 + x^2)", "x >= 0", "proved"),
        ("atan(x) >= x - x^3/3", "x >= 0", "proved"),
        ("atan(x) < pi/2", (), "proved"),
        ("atan(x) > -pi/2", (), "proved"),
        ("atan(x) < 1.5707963", (), "refuted"),
        ("atan(x) > pi/2 - 1/x", "x > 0", "proved"),
        ("atan(x) + atan(-x) == 0", (), "proved"),
        ("4*atan(1) == pi", (), "proved"),
        ("atan(x)/x < 1", "x > 0", "proved"),
        ("1/atan(x - 3) != 0", (), "undefined"),
    ],
)
def test_atan_claim_is_decided(claim, where, status):
    assert pb.prove(claim, where, timeout=60).status == status


@pytest.mark.parametrize(
    ("text", "endpoint", "side", "expected"),
    [
        ("atan(x)", None, -1, "pi/2"),
        ("atan(x)", None, 1, "-pi/2"),
        ("atan(1/x)", "0", -1, "-pi/2"),
        ("x*(pi/2 - atan(x + 1))", None, -1, "1"),
        ("(x - atan(x))/x^3", "0", 1, "1/3"),
    ],
)
def test_atan_limit(text, endpoint, side, expected):
    limit = compute_limit(parse_term(text), "x", endpoint and parse_term(endpoint), side, FULL_DOMAIN)
    assert limit == (parse_term(expected), [])


def test_atan_limit_requires_sign_of_argument():
    with pytest.raises(RuleError):
        compute_limit(parse_term("atan(a*x)"), "x", None, -1, FULL_DOMAIN)


def test_unlisted_function_has_no_default():
    term = from_atom(make_atom("zeta", make_variable("x")))
    for operation in (IntervalEvaluator({}), PointEvaluator({"x": 1})):
        with pytest.raises(KeyError, match="zeta"):
            operation(term)

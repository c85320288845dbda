"""Edge cases in which a verdict could be wrong or misleading."""

import pytest
import sympy

import pacbounds as pb
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import make_variable
from pacbounds.verify.kernel.translation import parse_term
from proofs import vandermonde

EVIDENT_STEP = {"rule": "evident"}
LONG_SUM = "Sum(1/i, (i, 1, 5000))"


def make_certificate(claim, where=(), steps=(EVIDENT_STEP,), **fields):
    head = {"format": "pacbounds-certificate", "version": 2, "claim": claim, "where": list(where)}
    return head | {"integers": [], "cited": [], "example": {}, "steps": list(steps)} | fields


# The inner sum is empty at i = 1, and is 1 at i = 2 and 3.
POLE_IN_EMPTY_SUM = "Sum(Sum(1/(i-1), (j, 1, i-1)), (i, 1, 3))"


def test_pole_in_empty_sum_does_not_cancel_outer_sum():
    assert pb.prove(f"{POLE_IN_EMPTY_SUM} <= 0", timeout=60).sides == ("2", "0")
    assert pb.prove(f"{POLE_IN_EMPTY_SUM} == 2", timeout=60)
    with pytest.raises(pb.CertificateError):
        pb.check(make_certificate(f"{POLE_IN_EMPTY_SUM} <= 0"))


def test_pole_in_conditionally_empty_sum_does_not_cancel_outer_sum():
    verdict = pb.prove("Sum(1 + Sum(1/(i-1), (j, 1, n)), (i, 1, 3)) <= 0", "n == 0", "n", 60)
    assert (verdict.status, verdict.sides) == ("refuted", ("3", "0"))


@pytest.mark.parametrize("value", ["log(exp(1) - 1)", "sqrt(pi - 1)", "(exp(1) - 2)**(1/3)"])
def test_witness_equals_checked_value(value):
    witness = pb.prove(f"x != {value}", timeout=60).witness["x"]
    assert complex(witness) == pytest.approx(complex(sympy.sympify(value)))


@pytest.mark.parametrize("value", ["factorial(1/2)", "binomial(1/2, pi)"])
def test_undefined_example_is_rejected(value):
    assert pb.check(make_certificate("x^2 >= 0", example={"x": "factorial(3)"}))
    with pytest.raises(pb.CertificateError, match="example"):
        pb.check(make_certificate("x^2 >= 0", example={"x": value}))


@pytest.mark.parametrize("name", ["\u0456", "i\u3164", "\u05d0"])
def test_confusable_name_is_rejected(name):
    claim = f"Sum({name}, (i, 1, 3)) >= 3*{name}"
    with pytest.raises(pb.FormulaError, match="mistaken"):
        pb.prove(claim)
    for version in (1, 2):
        with pytest.raises(pb.CertificateError, match="mistaken"):
            pb.check(make_certificate(claim, example={name: "1"}, version=version))


@pytest.mark.parametrize("name", ["pi", "e", "epsilon", "\u0445"])
def test_step_with_reserved_or_confusable_name_is_rejected(name):
    def make_named_certificate(new):
        return make_certificate(
            "pi > 3", steps=[{"rule": "generalise", "new": new, "term": "pi"}, EVIDENT_STEP]
        )

    assert pb.check(make_named_certificate("y"))
    with pytest.raises(pb.CertificateError, match="step 1"):
        pb.check(make_named_certificate(name))


def test_control_whitespace_in_condition_is_normalized():
    certificate_with_controls = make_certificate("x > 1", ["x > 2\r     \x0b"], example={"x": "3"})
    assert pb.check(certificate_with_controls).where == ("x > 2",)


@pytest.mark.parametrize("source", ["\x1b[2K", "\u202eEuler"])
def test_non_printable_citation_is_rejected(source):
    statement = {"claim": "1 < 0", "where": [], "integers": []}
    steps = [{"rule": "lemma", "statement": statement, "values": {}, "cited": source}, EVIDENT_STEP]
    with pytest.raises(pb.CertificateError, match="non-printable"):
        pb.check(make_certificate("1 > 2", steps=steps, cited=[f"{source}: 1 < 0"]))
    with pytest.raises(pb.InputError, match="non-printable"):
        pb.Lemma("1 > 0", cited=source)


@pytest.mark.parametrize("assumption", ["even", "prime", "irrational"])
def test_unsupported_integer_assumption_raises(assumption):
    n = sympy.Symbol("n", positive=True, **{assumption: True})
    with pytest.raises(pb.InputError, match=assumption):
        pb.prove(sympy.Gt(sympy.log(n) ** 2, 0, evaluate=False))


def test_zero_assumption_becomes_equation():
    assert pb.prove(sympy.Le(sympy.Symbol("z", zero=True), 0, evaluate=False), timeout=60)


def test_nested_sum_has_unique_normal_form():
    nested_sum = "Sum(Sum(x/(i + j), (j, 1, i)), (i, 1, {}))"
    assert substitute(parse_term(nested_sum.format("n")), {"n": make_variable("k")}) == parse_term(
        nested_sum.format("k")
    )


@pytest.mark.parametrize("name", ["INCREMENT", "FIRST_TERMS", "OTHER_TERMS"])
def test_refuter_skips_long_sums_before_search(name):
    assert pb.prove(getattr(vandermonde, name), timeout=60)


def test_witness_with_long_sum_is_reported():
    verdict = pb.prove("Sum(1/i, (i, 1, n)) <= 7", "1 <= n <= 1000", "n", 60)
    assert sum(1 / i for i in range(1, verdict.witness["n"] + 1)) > 7


def get_status(claim, *context):
    return pb.prove(claim, *context, timeout=60).status


def test_binomial_cdf_above_trial_count_is_one():
    assert get_status("Bin(5, 3, 1) == 1") == "proved"
    assert get_status("Bin(2, 3, 1) == 0") == "proved"
    assert pb.prove("Bin(5, 3, 1/4) < 1", timeout=60).sides == ("1", "1")
    assert pb.prove("Bin(1, 3, 1/4) >= 1", timeout=60).sides == ("0.84375", "1")
    assert get_status("Bin(1, -1, 1/4) >= 0") == "undefined"


def test_binomial_cdf_index_does_not_capture_variable():
    """With i trials at 1/2, at most one success has probability (1 + i)/2^i."""
    assert pb.prove("Sum(Bin(1, i, 1/2), (i, 1, 3)) <= 0", timeout=60).sides == ("2.25", "0")
    assert pb.prove("Bin(1, 3, i) <= 0", "i == 1/2", timeout=60).sides == ("0.5", "0")


@pytest.mark.parametrize("claim", ["x\u207f >= 0", "x\u1d62 >= 0", "\U0001d431 >= x"])
def test_version_1_rejects_superscript_subscript_and_bold_letters(claim):
    with pytest.raises(pb.CertificateError, match="plain letter"):
        pb.check(make_certificate(claim, version=1))


@pytest.mark.parametrize(
    "term",
    [
        sympy.EulerGamma,
        sympy.GoldenRatio,
        sympy.Function("ln")(2),
        sympy.IndexedBase("a")[1],
    ],
    ids=str,
)
def test_sympy_object_without_round_trip_raises(term):
    with pytest.raises(pb.InputError, match="not a known function or constant"):
        pb.prove(sympy.Ge(term, 0, evaluate=False))


@pytest.mark.parametrize("assumed", [{"rational": True}, {"integer": False}, {"real": False}], ids=str)
def test_unsupported_real_assumption_raises(assumed):
    x = sympy.Symbol("x", **assumed)
    with pytest.raises(pb.InputError, match="assume"):
        pb.prove(sympy.Ne(x**2, 2, evaluate=False))


def test_sum_index_does_not_capture_symbol():
    index, free_symbol = sympy.Symbol("i", integer=True), sympy.Symbol("i", positive=True)
    with pytest.raises(pb.InputError, match="same name"):
        pb.prove(sympy.Ge(sympy.Sum(free_symbol, (index, 1, 3)), 6, evaluate=False))


@pytest.mark.parametrize(
    ("claim", "where", "sides"),
    [
        ("(-2)^(3*x) <= 1", "x == 2/3", ("4", "1")),
        ("floor(3*x) <= 0", "x == 1/3", ("1", "0")),
        ("ceil(3*x) >= 7", "x == 5/3", ("5", "7")),
        ("3*x - 1 > 0", "x == 1/3", ("0", "0")),
        (f"{LONG_SUM} + 1 < {LONG_SUM}", (), (f"1 + {LONG_SUM}", LONG_SUM)),
    ],
)
def test_side_with_wide_enclosure_is_reported_exactly(claim, where, sides):
    assert pb.prove(claim, where, timeout=60).sides == sides

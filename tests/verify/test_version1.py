"""Certificates that the first release wrote still check, with the meaning that they had."""

import json
from pathlib import Path

import pytest

import pacbounds as pb
from pacbounds.verify.kernel.steps import RULES

DIRECTORY = Path(__file__).with_name("data") / "certificates_v1"
CERTIFICATES = {path.stem: json.loads(path.read_text()) for path in sorted(DIRECTORY.glob("*.json"))}
CONDITIONAL = {"cited_lemma", "cites_its_claim", "euler_in_cited_lemma"}


@pytest.mark.parametrize("name", CERTIFICATES)
def test_certificate_checks(name):
    proof = pb.check(DIRECTORY / f"{name}.json")
    assert proof.status == ("conditional" if name in CONDITIONAL else "proved")
    assert (
        len(proof.steps) == len(CERTIFICATES[name]["steps"]) == proof.latex(full_proof=True).count(r"\item")
    )


def test_fixtures_cover_every_rule_of_version_1():
    assert {certificate["version"] for certificate in CERTIFICATES.values()} == {1}
    assert {step["rule"] for certificate in CERTIFICATES.values() for step in certificate["steps"]} == set(
        RULES
    ) - {"symmetry", "integrate"}


@pytest.mark.parametrize(
    ("name", "claim", "where"),
    [
        ("euler_in_claim", "e*ln(e) <= 2*e", ("e >= 1",)),
        ("euler_in_condition", "ln(x) >= 1", ("x >= e",)),
        ("comma_between_conditions", "eps > delta - 1", ("0 < eps and delta < 1",)),
        ("factorial_or_not_equal", "3 != 7", ()),
        ("mismatched_brackets", "floor(x) <= x", ()),
        ("unicode_subscript", "log28 >= x1", ("log28 >= 3", "x1 <= 3")),
        ("induction", "2^n >= n^2", ("n >= 4",)),
    ],
)
def test_reported_text_has_original_meaning_in_current_syntax(name, claim, where):
    proof = pb.check(CERTIFICATES[name])
    assert (proof.claim, proof.where) == (claim, where)


def test_citation_migrates_its_formula_but_not_its_source():
    assert pb.check(CERTIFICATES["euler_in_cited_lemma"]).cited == (
        "E. Example, Lemma E: ln(x) <= x/e for x > 0",
    )


@pytest.mark.parametrize(
    "name",
    [
        "euler_in_claim",
        "euler_in_condition",
        "euler_in_lemma",
        "euler_in_steps",
        "condition_on_constant",
        "comma_between_conditions",
        "similar_subscripts",
        "thousands_in_call",
    ],
)
def test_same_text_is_rejected_as_version_2(name):
    with pytest.raises(pb.CertificateError):
        pb.check(CERTIFICATES[name] | {"version": 2})


@pytest.mark.parametrize(
    "claim",
    [
        "E < 2",
        "E*ln(E) <= E/2",
        "atan(1) > 0",
        "1 < inf",
        "True > 0",
        "'1' > 0",
        "1 in 2",
        "1 >",
        "1",
        "print(1) > 0",
    ],
)
def test_false_or_malformed_claim_is_rejected(claim):
    with pytest.raises(pb.CertificateError):
        pb.check(CERTIFICATES["euler_in_claim"] | {"claim": claim})


def test_proof_with_a_now_reserved_variable_name_prints():
    proof = pb.check(CERTIFICATES["variable_named_sin"])
    for text in (str(proof), repr(proof), proof.latex()):
        assert "it holds at sin = 0" in text

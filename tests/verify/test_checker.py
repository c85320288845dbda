import copy
import json
import subprocess
import sys

import pytest

import pacbounds as pb
from pacbounds.rendering.latex import build_standalone_latex
from pacbounds.verify import Lemma, use


@pytest.fixture(scope="module")
def verdict():
    return pb.prove("(1+u)*log(1+u) - u >= u^2/(2+2*u/3)", where=["u >= 0"], timeout=60)


def test_certificate_loads_from_dict_text_or_path(verdict, tmp_path):
    path = tmp_path / "proof.json"
    verdict.save(path)
    utf16_path = tmp_path / "windows.json"
    utf16_path.write_text(path.read_text(), encoding="utf-16", newline="\r\n")
    for source in (verdict.certificate, json.dumps(verdict.certificate), path, str(path), utf16_path):
        assert pb.check(source) == verdict.proof
    assert json.loads(path.read_text())["where"] == ["u >= 0"]


@pytest.mark.parametrize(
    "edit",
    [
        {"claim": "(1+u)*log(1+u) - u > u^2/(2+2*u/3)"},
        {"claim": "(1+u)*log(1+u) - u >= u^2/(2+0.666*u)"},
        {"claim": "(1+u)*log(1+u) - u >= u^2/(2+2*u/3)*u/u"},
        {"claim": "__import__('os').getcwd() >= 0"},
        {"claim": 3},
        {"where": ["u > -1"]},
        {"where": "u >= 0"},
        {"where": ["u >= 0", "u < 0"], "steps": [{"rule": "evident"}]},
        {"integers": ["v"]},
        {"example": {"u": "-1"}},
        {"example": {"u": "u"}},
        {"example": {}},
        {"example": None},
        {"cited": ["nothing"]},
        {"steps": []},
        {"steps": None},
        {"steps": [{"rule": "evident"}]},
        {"steps": [{"rule": "trust"}]},
        {"steps": [{"rule": "evident", "goal": "1"}]},
        {"steps": [["evident"]]},
        {"version": 3},
        {"version": 0},
        {"version": True},
        {"proved": True},
    ],
    ids=str,
)
def test_edited_certificate_is_rejected(verdict, edit):
    with pytest.raises(pb.CertificateError):
        pb.check(verdict.certificate | edit)


def test_missing_or_extra_step_is_rejected(verdict):
    steps = verdict.certificate["steps"]
    for edited_steps in [*(steps[:i] + steps[i + 1 :] for i in range(len(steps))), steps + steps[-1:]]:
        with pytest.raises(pb.CertificateError):
            pb.check(verdict.certificate | {"steps": edited_steps})


def test_every_argument_is_checked(verdict):
    for index, step in enumerate(verdict.certificate["steps"]):
        for key in step:
            edited_certificate = copy.deepcopy(verdict.certificate)
            edited_certificate["steps"][index][key] = 1.5
            with pytest.raises(pb.CertificateError, match=f"step {index + 1} "):
                pb.check(edited_certificate)


@pytest.mark.parametrize("source", ["{", "{}", b"[1]", None, 3, "no such file.json", '{"a": 1, "a": 2}'])
def test_non_certificate_raises_input_error(source):
    with pytest.raises(pb.InputError):
        pb.check(source)


def test_omitted_citation_is_rejected():
    lemma = Lemma("Sum(1/i^2, (i, 1, n)) < pi^2/6", "n >= 1", "n", cited="Euler")
    certificate = pb.prove("Sum(1/i^2, (i, 1, n)) < 1.645", "n >= 1", "n", 60, hints=use(lemma)).certificate
    assert "Euler" in pb.check(certificate).cited[0]
    with pytest.raises(pb.CertificateError, match="cited"):
        pb.check(certificate | {"cited": []})


def test_check_imports_no_search_and_load_imports_no_kernel(verdict, tmp_path):
    verdict.save(tmp_path / "proof.json")
    script = """
import sys
from pacbounds.verify.certificate import load_certificate
load_certificate(sys.argv[1])
assert not {"sympy", "flint"} & set(sys.modules)
from pacbounds.verify import check
check(sys.argv[1])
assert "pacbounds.verify.kernel.replay" in sys.modules and "pacbounds.verify.search" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "proof.json"], check=True)


def test_latex_of_proofs_and_witnesses_compiles(verdict, pdflatex):
    cited_lemma = Lemma("x_1 < x_1 + 1", cited=r"A & B, 100% \input{x}")
    verdicts = [
        verdict,
        pb.prove("factorial(n) >= sqrt(2*pi*n)*(n/e)^n", "n >= 1", "n", 60),
        pb.prove("Sum(1/i, (i, 1, n)) <= 1 + ln(n)", "n >= 1", "n", 60),
        pb.prove("ln(x_1) < x_1", "x_1 > 0", hints=use(cited_lemma), timeout=60),
        pb.prove("ln(x) < x/e", "x > 0", timeout=60),
    ]
    body = "\n\n".join(v.latex(full_proof=True) for v in verdicts)
    assert body.count(r"\item") == sum(len(v.certificate["steps"]) for v in verdicts if v.certificate)
    assert pdflatex(build_standalone_latex(body)).exists()


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("source", ["trust", "Stirling's formula"])
def test_certificate_that_cites_its_claim_is_conditional(cli, tmp_path, version, source):
    statement = {"claim": "1 < 0", "where": [], "integers": []}
    steps = [{"rule": "lemma", "statement": statement, "values": {}, "cited": source}, {"rule": "evident"}]
    header = {"format": "pacbounds-certificate", "version": version, "cited": [f"{source}: 1 < 0"]}
    path = tmp_path / "proof.json"
    path.write_text(json.dumps(header | statement | {"example": {}, "steps": steps}))
    proof, result = pb.check(path), cli("check", path, "--json")
    assert (proof.status, proof.cited) == ("conditional", (f"{source}: 1 < 0",))
    assert (result.status, result.json()["status"]) == (4, "conditional")
    assert "proved" not in cli("check", path).out


def test_proof_from_stirling_formula_is_proved(cli, tmp_path):
    verdict = pb.prove("factorial(n) >= sqrt(2*pi*n)*(n/e)^n", "n >= 1", "n", 60)
    verdict.save(tmp_path / "proof.json")
    assert (verdict.status, verdict.certificate["version"], len(verdict.cited)) == ("proved", 2, 1)
    assert cli("check", tmp_path / "proof.json").status == 0


def test_certificate_cannot_differentiate_an_undefined_power():
    # On -1 < x < 0 both powers are undefined, so these steps can give (-1)^b the values 1 and -1.
    certificate = pb.prove("x^2 >= 0", timeout=60).certificate | {
        "claim": "2*x^b - x^a >= 1/2",
        "where": ["0 <= x <= 0", "a == 1/2", "b == 3/2"],
        "example": {"x": "0", "a": "1/2", "b": "3/2"},
        "steps": [
            {"rule": "monotone", "name": "x", "start": "-1", "side": 1, "strict": False, "by_limit": True},
            {"rule": "fix", "name": "b", "value": "3/2"},
            {"rule": "evident"},
            {"rule": "fix", "name": "b", "value": "a + 1"},
            {"rule": "fix", "name": "a", "value": "1/2"},
            {"rule": "evident"},
        ],
    }
    with pytest.raises(pb.CertificateError):
        pb.check(certificate)

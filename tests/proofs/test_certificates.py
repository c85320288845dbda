"""The packaged certificates replay and match the records, and are the only source of a proved status."""

import dataclasses
import json
import shutil

import pytest

import pacbounds as pb
from pacbounds.theorems import registry
from pacbounds.theorems.record import CATALOGUE, Claim
from pacbounds.theorems.status import CERTIFICATE_DIRECTORY, INDEX, get_status
from proofs import index
from proofs.__main__ import main

DERIVATIONS = index.load_derivations()
ENTRIES = json.loads((CERTIFICATE_DIRECTORY / INDEX).read_text())["theorems"]


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(CERTIFICATE_DIRECTORY, tmp_path / "certificates")


@pytest.mark.parametrize("name", DERIVATIONS)
def test_certificates_replay_and_match_index(name):
    assert index.build_index_entry(DERIVATIONS[name], CERTIFICATE_DIRECTORY) == ENTRIES[name]


def test_exactly_the_derived_theorems_are_proved():
    proved_theorems = [theorem for theorem in pb.catalogue() if theorem.status == "proved"]
    assert {theorem.name for theorem in proved_theorems} == set(DERIVATIONS) == set(ENTRIES)
    assert {path for t in proved_theorems for path in t.status.certificates} == {
        *CERTIFICATE_DIRECTORY.iterdir()
    } - {CERTIFICATE_DIRECTORY / INDEX}


def test_every_sufficient_sample_size_is_proved():
    sizes = [theorem for theorem in registry.list_guarantees() if theorem.bounds == "m"]
    assert len(sizes) >= 13 and {theorem.status for theorem in sizes} == {"proved"}


def test_status_lists_cited_premises():
    status = pb.theorem("baum_haussler").status
    assert status.rests_on == ("baum_haussler_tail", "equivalence_product")
    assert status.explanation == "proved from baum_haussler_tail and equivalence_product"
    assert any("induction on the node classes" in message for message in status.arguments)
    assert pb.theorem("sauer_exponential").status.explanation == "proved outright"
    assert pb.theorem("sauer").status.explanation == "cited"
    assert json.dumps(status) == '"proved"'


def test_check_command_accepts_packaged_certificate(cli):
    assert cli("check", *pb.theorem("finite_consistent").status.certificates[-1:]).status == 0


def test_status_cannot_be_assigned_or_copied():
    proved_theorem = pb.theorem("vc_consistent")
    with pytest.raises(AttributeError):
        pb.theorem("sauer").status = "proved"
    with pytest.raises(TypeError):
        dataclasses.replace(pb.theorem("sauer"), status="proved")
    assert pb.tail_bound("exp(-m*eps)", name="vc_consistent").status == "cited"
    assert dataclasses.replace(proved_theorem, claims=(Claim("m > 1/eps"),)).status == "cited"
    assert dataclasses.replace(pb.theorem("sauer"), name="vc_consistent").status == "cited"


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("holden_phi_net", {"claims": (Claim("m >= 23*W/eps*ln(32/eps)", "W >= 4, eps <= 1/4"),)}),
        ("holden_phi_net", {"claims": (Claim("m >= 32*W/eps*ln(32/eps)", "W >= 4"),)}),
        ("holden_phi_net", {"tolerance": "eps"}),
        ("holden_phi_net", {"failure": "8*exp(-2*W)"}),
        ("holden_phi_net", {"needs": "threshold_net"}),
        ("baum_haussler_tail", {"claims": (Claim("P <= 9*tau(2*m)*exp(-gamma^2*eps*m/4)"),)}),
    ],
)
def test_edited_record_or_premise_is_cited(monkeypatch, name, change):
    monkeypatch.setitem(CATALOGUE, name, dataclasses.replace(pb.theorem(name), **change))
    assert pb.theorem("holden_phi_net").status == "cited"


def test_missing_or_edited_certificate_gives_cited(directory):
    assert get_status(pb.theorem("blumer"), CATALOGUE, directory) == "proved"
    (directory / "blumer.conditions.json").unlink()
    shutil.copy(directory / "holden_sparse.bound.json", directory / "vc_tolerant.bound.json")
    assert (
        get_status(pb.theorem("blumer"), CATALOGUE, directory)
        == get_status(pb.theorem("vc_tolerant"), CATALOGUE, directory)
        == "cited"
    )


def test_unproved_premise_is_listed(directory):
    (directory / "equivalence_growth.growth.json").unlink()
    assert get_status(pb.theorem("baum_haussler"), CATALOGUE, directory).rests_on[1] == "equivalence_growth"


def test_index_rejects_different_claim_or_incomplete_proof(directory):
    path = directory / "finite_consistent.bound.json"
    certificate = json.loads(path.read_text())
    narrower_conditions = {"where": [*certificate["where"], "H <= 10"]}
    for change, message in [
        (narrower_conditions, "current record"),
        ({"steps": certificate["steps"][:-1]}, "still open"),
    ]:
        path.write_text(json.dumps(certificate | change))
        with pytest.raises(pb.CertificateError, match=message):
            index.build_index_entry(DERIVATIONS["finite_consistent"], directory)


def test_unknown_theorem_name_is_rejected(capsys):
    assert main(["build", "sauer"]) == 1
    assert "there is no proofs/sauer.py" in capsys.readouterr().err


@pytest.mark.slow
def test_search_rebuilds_every_certificate(tmp_path, capsys):
    assert main(["--directory", str(tmp_path), "build"]) == 0
    assert main(["--directory", str(tmp_path), "check"]) == 0
    assert "ghost_consistent: proved from ghost_moment and sauer" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.usefixtures("pdflatex")
def test_pdf_command_writes_pdf(tmp_path):
    assert main(["pdf", str(tmp_path / "proofs.pdf"), "--steps"]) == 0
    assert (tmp_path / "proofs.pdf").read_bytes().startswith(b"%PDF")

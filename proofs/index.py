"""Loads the derivations, replays their certificates, and records their digests in the packaged index."""

import json
import pkgutil
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import proofs
from pacbounds.theorems import catalogue
from pacbounds.theorems.status import INDEX, VERSION, compute_digest
from pacbounds.verify import CertificateError, Proof, check
from pacbounds.verify.certificate import VERSION as CERTIFICATE_VERSION
from pacbounds.verify.certificate import load_certificate
from proofs.obligations import Derivation


def import_proof_modules() -> dict[str, ModuleType]:
    """Import the module of each theorem that has one, in the catalogue's order."""
    module_names = {module.name for module in pkgutil.iter_modules(proofs.__path__)}
    return {
        item.name: import_module(f"proofs.{item.name}") for item in catalogue() if item.name in module_names
    }


def load_derivations() -> dict[str, Derivation]:
    return {module.DERIVATION.theorem.name: module.DERIVATION for module in import_proof_modules().values()}


def get_certificate_name(derivation: Derivation, part: str) -> str:
    return f"{derivation.theorem.name}.{part}.json"


def replay_derivation(derivation: Derivation, directory: Path) -> dict[str, Proof]:
    """Return the checked proof of each obligation. Its certificate must match it, and cite nothing."""
    proofs_by_part = {}
    for part, obligation in derivation.obligations.items():
        name, expected = get_certificate_name(derivation, part), obligation.statement
        certificate = load_certificate(directory / name)
        actual = certificate["claim"], tuple(certificate["where"]), tuple(certificate["integers"])
        if (
            actual != (expected.claim, expected.where, expected.integers)
            or certificate["cited"]
            or certificate["version"] != CERTIFICATE_VERSION
        ):
            raise CertificateError(f"{name} is not for the current record; run python -m proofs build")
        proofs_by_part[part] = check(certificate)
    return proofs_by_part


def build_index_entry(derivation: Derivation, directory: Path) -> dict[str, Any]:
    """Return a theorem's entry in the index, after replaying the certificates that its digest covers."""
    names = [get_certificate_name(derivation, part) for part in replay_derivation(derivation, directory)]
    premises = list(dict.fromkeys(premise.record for premise in derivation.premises))
    return {
        "premises": [premise.name for premise in premises],
        "argument": derivation.argument,
        "certificates": names,
        "seal": compute_digest(derivation.theorem, premises, [directory / name for name in names]),
    }


def build_index(directory: Path) -> dict[str, Any]:
    entries = {
        name: build_index_entry(derivation, directory) for name, derivation in load_derivations().items()
    }
    return {"version": VERSION, "theorems": entries}


def write_index(directory: Path) -> None:
    (directory / INDEX).write_text(json.dumps(build_index(directory), indent=1) + "\n", encoding="utf-8")

"""Searches for the proofs of a derivation, and writes their certificates."""

from pathlib import Path

from pacbounds.errors import PacboundsError
from pacbounds.verify import Lemma, Verdict, prove
from pacbounds.verify.hints import list_lemmas
from proofs.index import get_certificate_name
from proofs.obligations import Derivation

TIMEOUT_SECONDS = 120


class UnprovedError(PacboundsError):
    """The search did not prove an obligation or a lemma."""


def build_certificates(derivation: Derivation, directory: Path) -> None:
    verdicts = {}
    for part, obligation in derivation.obligations.items():
        # Each lemma is proved once, for all its uses.
        for lemma in list_lemmas(obligation.hints):
            if lemma.steps is None:
                lemma.steps = (_prove_lemma(lemma, "a lemma").certificate or {})["steps"]
        verdicts[part] = _prove_lemma(obligation, f"{derivation.theorem.name}, {part}")
    for part, verdict in verdicts.items():
        verdict.save(directory / get_certificate_name(derivation, part))


def _prove_lemma(lemma: Lemma, label: str) -> Verdict:
    if not (verdict := prove(lemma, timeout=TIMEOUT_SECONDS)):
        raise UnprovedError(f"{label} was not proved: {verdict!r}")
    return verdict

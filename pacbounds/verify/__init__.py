"""Proves or refutes an inequality over its entire domain."""

lazy from pacbounds.verify.certificate import CertificateError
lazy from pacbounds.verify.checker import check
lazy from pacbounds.verify.hints import Lemma, chain, have, induction, monotone, split, substitute, use
lazy from pacbounds.verify.proof import Proof, ProofStep
lazy from pacbounds.verify.prover import ContradictionError, prove
lazy from pacbounds.verify.verdict import Verdict

__all__ = [
    "CertificateError",
    "ContradictionError",
    "Lemma",
    "Proof",
    "ProofStep",
    "Verdict",
    "chain",
    "check",
    "have",
    "induction",
    "monotone",
    "prove",
    "split",
    "substitute",
    "use",
]

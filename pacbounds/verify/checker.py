"""`check`: replays a certificate in the kernel, and reports the result as a `Proof`."""

import time
from collections.abc import Iterator
from typing import Literal

from pacbounds.errors import FormulaError, UndecidedError
from pacbounds.verify.certificate import (
    STIRLING_CITATION,
    Certificate,
    CertificateError,
    CertificateLike,
    format_citation,
    load_certificate,
)
from pacbounds.verify.kernel.domain import Domain, make_domain
from pacbounds.verify.kernel.facts import make_inequality
from pacbounds.verify.kernel.replay import CheckedStep, replay_steps
from pacbounds.verify.kernel.steps import read_statement, read_texts
from pacbounds.verify.kernel.terms import RuleError, Term
from pacbounds.verify.kernel.translation import CURRENT_SYNTAX, Statement
from pacbounds.verify.proof import Proof, ProofStep, StatementText
from pacbounds.verify.term_printer import format_fact, format_product, format_term
from pacbounds.verify.timeout import MAX_SECONDS, WorkerStoppedError, run_with_timeout, validate_timeout
from pacbounds.verify.version1 import VERSION_1_SYNTAX, migrate_relations

_SYNTAX_BY_VERSION = {1: VERSION_1_SYNTAX, 2: CURRENT_SYNTAX}


def check(certificate: CertificateLike | None, *, timeout: float = 60) -> Proof:
    """Replay a certificate in the kernel, with no search.

    Parameters
    ----------
    certificate : dict, str, bytes or path
        The certificate, its JSON text, or the path of its file.
    timeout : float, default 60
        The time limit, in seconds.

    Returns
    -------
    Proof
        Its `status` is "conditional" if it assumes a user's cited lemma, and otherwise "proved".

    Raises
    ------
    CertificateError
        If the certificate does not prove its claim.
    InputError
        If `certificate` is not a certificate.
    UndecidedError
        If the replay does not finish.

    Examples
    --------
    >>> from pacbounds import prove
    >>> check(prove("ln(1 + x) <= x", where="x >= 0").certificate).status
    'proved'
    """
    content, seconds = load_certificate(certificate), validate_timeout(timeout)
    try:
        return run_with_timeout(seconds, lambda: build_proof(content, seconds))
    except WorkerStoppedError as error:
        raise UndecidedError(f"the certificate was not checked: {error}") from None


def replay_certificate(
    certificate: Certificate, seconds: float = MAX_SECONDS
) -> tuple[Statement, list[CheckedStep]]:
    """Return the statement and the checked steps, or raise `CertificateError`."""
    deadline = time.monotonic() + seconds

    def iter_steps() -> Iterator[object]:
        for step in certificate["steps"]:
            if time.monotonic() > deadline:
                raise WorkerStoppedError.from_timeout(seconds)
            yield step

    try:
        statement = read_statement(certificate, _SYNTAX_BY_VERSION[certificate["version"]])
        read_texts(certificate["cited"])
        return statement, replay_steps(statement, certificate["example"], iter_steps())
    except (RuleError, FormulaError, RecursionError, MemoryError, OverflowError) as error:
        raise CertificateError(f"the certificate is invalid: {error}") from None


def _is_cited_lemma(step: CheckedStep) -> bool:
    return step.rule == "lemma" and bool(step.arguments["cited"])


def get_proof_status(steps: list[CheckedStep]) -> Literal["proved", "conditional"]:
    """Return "conditional" if a step assumes a user's lemma. Stirling's formula is part of the kernel."""
    return "conditional" if any(map(_is_cited_lemma, steps)) else "proved"


def list_citations(steps: list[CheckedStep], *, migrate: bool = False) -> list[str]:
    """Return what the steps assume: as the certificate lists it or, with `migrate`, in the current syntax."""
    citations = []
    for step in steps:
        if step.rule == "descent":
            citations.append(STIRLING_CITATION)
        elif _is_cited_lemma(step):
            citations.append(
                format_citation(step.arguments["cited"], *_to_text(step.arguments["statement"], migrate))
            )
    return list(dict.fromkeys(citations))


def _to_text(statement: Statement, migrate: bool = True) -> StatementText:
    convert = migrate_relations if migrate and statement.syntax is VERSION_1_SYNTAX else str
    return StatementText(convert(statement.claim), tuple(map(convert, statement.where)), statement.integers)


def get_common_domain(statement: Statement) -> Domain:
    """Return the domain of the facts that all cases of the conditions share."""
    first_domain, *other_domains = (case.build_domain() for case in statement.cases)
    shared_facts = tuple(
        fact
        for fact in first_domain.facts
        if all(fact in other_domain.facts for other_domain in other_domains)
    )
    return make_domain(shared_facts, first_domain.integers)


def _format_step(step: CheckedStep, parent_domain: Domain) -> ProofStep:
    domain, fact = step.goal
    arguments = {
        key: format_term(value, domain) if isinstance(value, Term) else value
        for key, value in step.arguments.items()
    }
    if step.rule in {"split", "have"}:
        arguments["case"] = format_fact(
            make_inequality(step.arguments["term"], step.arguments["strict"]), domain
        )
    elif step.rule == "factor":
        arguments["factors"] = format_product(step.arguments["factors"], domain)
    elif step.rule == "symmetry":
        arguments["names"] = ", ".join(step.arguments["names"])
    elif step.rule == "integrate":
        for key in ("points", "lower", "upper"):
            arguments[key] = [format_term(term, domain) for term in step.arguments[key]]
    elif step.rule == "lemma":
        arguments["statement"] = _to_text(step.arguments["statement"])
        arguments["values"] = {
            name: format_term(value, domain) for name, value in step.arguments["values"].items()
        }
    conditions = tuple(
        format_fact(added_fact, domain)
        for added_fact in domain.facts
        if added_fact not in parent_domain.facts
    )
    return ProofStep(format_fact(fact, domain), conditions, step.rule, arguments, tuple(step.premises))


def build_proof(certificate: Certificate, seconds: float = MAX_SECONDS) -> Proof:
    """Do the work of `check` in this process."""
    statement, steps = replay_certificate(certificate, seconds)
    if certificate["cited"] != list_citations(steps):
        raise CertificateError(
            'the certificate is invalid: "cited" does not list the lemmas that its steps cite'
        )
    root_domain = get_common_domain(statement)
    parent_domains = {number: step.goal.domain for step in steps for number in step.premises}
    formatted_facts = tuple(
        _format_step(step, parent_domains.get(number, root_domain)) for number, step in enumerate(steps, 1)
    )
    return Proof(
        get_proof_status(steps),
        *_to_text(statement),
        tuple(list_citations(steps, migrate=True)),
        formatted_facts,
    )

"""The result of `prove`."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Literal

import sympy

from pacbounds.errors import InputError, quote_value
from pacbounds.files import replace_file_atomically
from pacbounds.formula.conversion import to_expression
from pacbounds.formula.latex_input.terms import list_argument_names
from pacbounds.rendering.document import Document, Paragraph, Prose
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.rendering.text import render_text
from pacbounds.verify.certificate import Certificate, serialize_certificate
from pacbounds.verify.checker import check
from pacbounds.verify.proof import Proof, StatementText, build_summary

type VerdictStatus = Literal["proved", "conditional", "refuted", "undefined", "unknown"]


@dataclass(frozen=True, repr=False)
class Verdict(Renderable):
    """The result of `prove`. In ``if`` and ``assert`` it is true only if `status` is "proved".

    Attributes
    ----------
    status : {"proved", "conditional", "refuted", "undefined", "unknown"}
        "conditional" means proved from a user's cited lemma.
    claim : str
    where : tuple of str
    integers : tuple of str
    certificate : dict or None
        The certificate of a proved or conditional claim.
    point : dict or None
        The witness, with its exact values as text.
    sides : tuple of str or None
        The two sides at the witness, with enough digits to differ. A side that cannot be evaluated, such
        as a very long sum, is a formula.
    goal : str or None
        The goal that the search could not prove.
    reason : str
        Why the claim is undefined or unknown.
    links : tuple of tuple of str
        The inequalities of each `chain` hint, which are printed as they were given.

    Examples
    --------
    >>> from pacbounds import prove
    >>> verdict = prove("2^n >= n^2", where="n >= 0", integers="n")
    >>> verdict.status, verdict.witness, verdict.sides
    ('refuted', {'n': 3}, ('8', '9'))
    """

    status: VerdictStatus
    claim: str
    where: tuple[str, ...]
    integers: tuple[str, ...]
    certificate: Certificate | None = None
    point: dict[str, str] | None = None
    sides: tuple[str, str] | None = None
    goal: str | None = None
    reason: str = ""
    links: tuple[tuple[str, ...], ...] = ()

    def __bool__(self) -> bool:
        return self.status == "proved"

    @cached_property
    def witness(self) -> dict[str, sympy.Expr] | None:
        """The point at which the claim is false or undefined, as exact sympy numbers."""
        return (
            None if self.point is None else {name: to_expression(text) for name, text in self.point.items()}
        )

    @property
    def cited(self) -> tuple[str, ...]:
        """The lemmas that are assumed without proof."""
        return tuple(self.certificate["cited"]) if self.certificate else ()

    @cached_property
    def proof(self) -> Proof | None:
        """The checked steps of the certificate."""
        if self.certificate is None:
            return None
        proof = replace(check(self.certificate), links=self.links)
        proof.add_typed_notation(self.get_typed_notation())
        return proof

    def save(self, path: str | PathLike[str]) -> None:
        """Write the certificate. An existing file is replaced only once the new one is complete.

        Parameters
        ----------
        path : str or path

        Raises
        ------
        InputError
            If there is no certificate, or `path` cannot be written.
        """
        if self.certificate is None:
            raise InputError(f"{quote_value(self.claim)} is {self.status}, so it has no certificate")
        if not isinstance(path, str | PathLike) or "\0" in str(path):
            raise InputError(f"path must be the path of a file, not {quote_value(path)}")
        with replace_file_atomically(path) as temporary_path:
            temporary_path.write_text(serialize_certificate(self.certificate), encoding="utf-8")

    @property
    def statement(self) -> StatementText:
        """The claim with its conditions and its integer variables."""
        return StatementText(self.claim, self.where, self.integers)

    def _build_summary(self) -> Paragraph:
        details: list[Prose] = []
        if self.point:
            details.append("at " + ", ".join(f"`{name} = {value}`" for name, value in self.point.items()))
        if self.sides:
            details.append("the left side is `{}` and the right side is `{}`".format(*self.sides))
        for name in filter(list_argument_names, self.point or ()):
            details.append(f"`{name}` is a free variable; to use a function's values, write its formula")
        if self.reason:
            details.append(t"{self.reason}")
        if self.goal:
            details.append(t"open goal: {self.goal}")
        return build_summary(self.status, self.statement, details, self.cited)

    def to_document(self) -> Document:
        """Return the proof if there is one, and otherwise the witness or the open goal."""
        return self.proof.to_document() if self.proof else [self._build_summary()]

    def to_full_document(self) -> Document:
        """Return `to_document()`, with every step of the proof."""
        return self.proof.to_full_document() if self.proof else self.to_document()

    def to_theorem(self, *, full_proof: bool = False) -> Document:
        """Return the claim and its proof, or raise `InputError` if it has no proof."""
        if self.proof is None:
            raise InputError(f"{quote_value(self.claim)} is {self.status}, so it cannot be set as a theorem")
        return self.proof.to_theorem(full_proof=full_proof)

    def __str__(self) -> str:
        return str(self.proof) if self.proof else repr(self)

    def __repr__(self) -> str:
        return render_text([self._build_summary(), *self.describe_logarithms()])

    def to_json(self) -> dict[str, Json]:
        """Return the object that ``pacbounds prove --json`` prints."""
        return {
            "status": self.status,
            "claim": self.claim,
            "where": list(self.where),
            "integers": list(self.integers),
            "witness": self.point,
            "sides": self.sides and list(self.sides),
            "reason": self.reason or None,
            "goal": self.goal,
            "cited": list(self.cited),
            "certificate": self.certificate,
        }

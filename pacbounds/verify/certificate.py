"""The certificate file format. Loading a certificate imports neither the kernel nor the search."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pacbounds.errors import InputError, PacboundsError, quote_value

FORMAT, VERSION = "pacbounds-certificate", 2
FIELDS = ("format", "version", "claim", "where", "integers", "cited", "example", "steps")
MAX_BYTES = 20_000_000

# The wording of the entries of "cited", which must match the steps exactly.
STIRLING_CITATION = "Stirling's formula: ln n! - (n + 1/2) ln n + n tends to ln(2 pi)/2"
_CITATION_WORDING = {
    "lemma": "{source}: {claim}",
    "conditions": " for {}",
    "integer": "{} an integer",
    "integers": "{} integers",
}

type Certificate = dict[str, Any]
type CertificateLike = Mapping[str, object] | str | bytes | PathLike[str]


class CertificateError(PacboundsError):
    """A certificate does not prove its claim.

    Examples
    --------
    >>> from pacbounds import check, prove
    >>> check(prove("x^2 >= 0").certificate | {"steps": []})
    Traceback (most recent call last):
        ...
    pacbounds.verify.certificate.CertificateError: the certificate is invalid: the steps end with 1 goal(s) still open
    """  # noqa: E501


def format_citation(source: str, claim: str, where: Sequence[str], integers: Sequence[str]) -> str:
    """Return the entry of "cited" for a lemma."""
    conditions = list(where)
    if integers:
        conditions.append(
            _CITATION_WORDING["integers" if integers[1:] else "integer"].format(", ".join(integers))
        )
    entry = _CITATION_WORDING["lemma"].format(source=source.replace("`", "'"), claim=claim)
    return entry + _CITATION_WORDING["conditions"].format(", ".join(conditions)) if conditions else entry


def serialize_certificate(certificate: Certificate) -> str:
    """Return JSON text with one step on each line."""
    header = [f' "{key}": {json.dumps(certificate[key])},' for key in FIELDS[:-1]]
    steps = ",\n".join(f"  {json.dumps(step)}" for step in certificate["steps"])
    return "\n".join(["{", *header, ' "steps": [', steps, " ]", "}\n"])


def _reject_duplicate_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    # With two claims in one file, a reader could see one while the other is checked.
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)


def load_certificate(source: CertificateLike | None) -> Certificate:
    """Load a certificate from a dict, JSON text or a path, and validate its version and top-level fields."""
    if isinstance(source, PathLike) or (
        isinstance(source, str) and not source.lstrip("\ufeff \t\r\n").startswith("{")
    ):
        try:
            with Path(source).open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"cannot read {quote_value(source)}: {getattr(error, 'strerror', error)}"
            ) from None
    if isinstance(source, str | bytes):
        if len(source) > MAX_BYTES:
            raise InputError(f"a certificate may have at most {MAX_BYTES:,} bytes")
        try:
            encoded_source = source.encode() if isinstance(source, str) else source
            source = json.loads(encoded_source, object_pairs_hook=_reject_duplicate_keys)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the certificate is not JSON: {error}") from None
    if source is None:
        raise InputError("certificate is None: only a proved or conditional verdict has a certificate")
    if not isinstance(source, Mapping) or type(source.get("format")) is not str or source["format"] != FORMAT:
        raise InputError(f'this is not a certificate: it lacks "format": "{FORMAT}"')
    version = source.get("version")
    if type(version) is not int or not 1 <= version <= VERSION:
        raise CertificateError(
            f"the certificate has version {quote_value(version)}; this release reads versions 1 to {VERSION}"
        )
    if set(source) != set(FIELDS) or not isinstance(source["steps"], list):
        raise CertificateError(
            f"a certificate has exactly the fields {', '.join(FIELDS)}, and its steps are a list"
        )
    return dict(source)

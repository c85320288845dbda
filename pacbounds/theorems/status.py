"""A theorem's status follows from the certificates in the package.

Replaying them takes seconds, so it is done when they are built. The index then stores a digest of the
certificates, the theorem and its premises. If any of these has changed since, the theorem is only cited.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pacbounds.theorems.record import Theorem

CERTIFICATE_DIRECTORY = Path(__file__).with_name("certificates")
INDEX, VERSION = "index.json", 1
# The fields of a guarantee that the digest covers, in order. With the claims and the domains of their
# symbols, they determine what a record asserts. The order and the values are a file format.
_DIGEST_FIELDS = attrgetter("event", "tolerance", "failure", "needs", "learner")
_NO_GUARANTEE_FIELDS = (None,) * 5


class ProofStatus(str):
    """The string "proved" or "cited", with the evidence for it.

    Examples
    --------
    >>> import pacbounds as pb
    >>> status = pb.theorem("blumer").status
    >>> status, status.rests_on
    ('proved', ('blumer_tail', 'sauer'))
    """

    rests_on: tuple[str, ...] = ()
    """The cited theorems that it depends on, directly or through proved ones."""
    arguments: tuple[str, ...] = ()
    """The steps of its derivation that are not inequalities, and so are not machine-checked."""
    certificates: tuple[Path, ...] = ()
    """The paths of its certificates."""

    @property
    def explanation(self) -> str:
        """The status and `rests_on`, as a phrase."""
        if not self.certificates:
            return "cited"
        return f"proved from {' and '.join(self.rests_on)}" if self.rests_on else "proved outright"


def get_status(
    theorem: Theorem, records: Mapping[str, Theorem], directory: Path = CERTIFICATE_DIRECTORY
) -> ProofStatus:
    """Return "proved" if `theorem` is in `records`, and its digest matches the index in `directory`."""
    entry = _load_index(directory).get(theorem.name)
    if (
        entry is None
        or records.get(theorem.name) is not theorem
        or not records.keys() >= {*entry["premises"]}
    ):
        return ProofStatus("cited")
    premises = [records[name] for name in entry["premises"]]
    paths = tuple(directory / name for name in entry["certificates"])
    if not all(map(Path.is_file, paths)) or compute_digest(theorem, premises, paths) != entry["seal"]:
        return ProofStatus("cited")
    premise_statuses = {premise.name: get_status(premise, records, directory) for premise in premises}
    leaves = (
        leaf
        for name, premise_status in premise_statuses.items()
        for leaf in (premise_status.rests_on if premise_status == "proved" else [name])
    )
    arguments = [
        entry["argument"],
        *(argument for premise_status in premise_statuses.values() for argument in premise_status.arguments),
    ]
    status = ProofStatus("proved")
    status.rests_on, status.certificates = tuple(dict.fromkeys(leaves)), paths
    status.arguments = tuple(dict.fromkeys(filter(None, arguments)))
    return status


def compute_digest(theorem: Theorem, premises: Sequence[Theorem], certificates: Sequence[Path]) -> str:
    """Return the SHA-256 digest of what `theorem` and `premises` assert, and of the certificates."""
    parts = [
        *map(_serialize_record, [theorem, *premises]),
        *(path.read_text(encoding="utf-8") for path in certificates),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _serialize_record(record: Theorem) -> list[object]:
    domains = {name: record.domain(name) for claim in record.claims for name in sorted(claim.symbols)}
    return [
        [(claim.statement, claim.where) for claim in record.claims],
        [(name, domain.relations, domain.is_integer) for name, domain in domains.items()],
        _DIGEST_FIELDS(record) if hasattr(record, "event") else _NO_GUARANTEE_FIELDS,
    ]


@cache
def _load_index(directory: Path) -> Mapping[str, Any]:
    index = json.loads((directory / INDEX).read_text(encoding="utf-8"))
    return index["theorems"] if index["version"] == VERSION else {}

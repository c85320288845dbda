"""The whole catalogue, for printing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pacbounds.rendering.document import Block, Document, Heading, Table
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.rendering.text import render_text
from pacbounds.theorems.record import Theorem


@dataclass(frozen=True, repr=False)
class Listing(Renderable):
    """Theorems under the titles of their families. Its text form has one line for each."""

    families: Mapping[str, tuple[Theorem, ...]]

    def __iter__(self) -> Iterator[Theorem]:
        return (theorem for family in self.families.values() for theorem in family)

    def __str__(self) -> str:
        blocks: list[Block] = []
        for title, family in self.families.items():
            rows = [(theorem.name, str(theorem.status), theorem.claims[0].to_math()) for theorem in family]
            blocks += [Heading(title), Table((), rows, "lll")]
        return render_text(blocks)

    def to_document(self) -> Document:
        """Return every theorem in full."""
        blocks: list[Block] = []
        for title, family in self.families.items():
            blocks += [
                Heading(title, level=2),
                *(block for theorem in family for block in theorem.to_document()),
            ]
        return blocks

    def to_json(self) -> dict[str, Json]:
        """Return every theorem as a JSON object."""
        return {"theorems": [theorem.to_json() for theorem in self]}

"""Write docs/catalogue.md from the records: python -m docs.remake.catalogue"""

from pathlib import Path

import pacbounds as pb
from pacbounds.rendering.document import Heading, ItemList
from pacbounds.rendering.markdown import render_markdown
from pacbounds.theorems.listing import Listing
from pacbounds.theorems.registry import FAMILIES

PAGE_PATH = Path(__file__).parents[1] / "catalogue.md"
INTRODUCTION = """# The catalogue

`python -m docs.remake.catalogue` writes this page from the records. Examples are i.i.d., and the hypothesis
class is independent of the sample. The true error is also called the risk, and the training error the
empirical risk. τ is the growth function, Φ_d(m) is the sum of C(m, i) for i ≤ d, and Bin and Hyp are the
binomial and hypergeometric distribution functions. [The proofs](proofs.md) says what the status "proved"
means."""


def build_page():
    attached_errata = {erratum for theorem in pb.catalogue() for erratum in theorem.errata}
    references = {reference for theorem in pb.catalogue() for reference in theorem.references}
    document = [
        *Listing(FAMILIES).to_document(),
        Heading("Errata on self-structuring", level=2),
        ItemList("Errata", [str(erratum) for erratum in pb.errata() if erratum not in attached_errata]),
        Heading("Bibliography", level=2),
        ItemList("References", [t"{reference}" for reference in sorted(references, key=lambda r: r.key)]),
    ]
    return f"{INTRODUCTION}\n\n{render_markdown(document)}\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(build_page(), encoding="utf-8")

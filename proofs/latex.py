"""The proofs as one document: each theorem, its premises, and its lemmas in the order of their use."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from pacbounds.errors import PacboundsError
from pacbounds.formula.latex import latex
from pacbounds.formula.parse import parse_relations
from pacbounds.rendering.latex import build_standalone_latex, render_inline_latex
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.verify import Lemma
from pacbounds.verify.hints import Chain, Hint, Split, Substitute, Use, VariableHint, list_lemmas
from pacbounds.verify.kernel.translation import Statement
from pacbounds.verify.proof import StatementText
from proofs.errata import REFUTATIONS
from proofs.index import import_proof_modules, replay_derivation
from proofs.obligations import Derivation, Instance, format_formula

INTRODUCTION = (
    "Each theorem of the catalogue below is derived from its premises, for all values of its parameters. "
    "The obligations are generated from the catalogue's records, and the kernel replayed the certificate of "
    "each while this document was built. The lemmas are the outline that guided the search. A step with no "
    "justification was proved by the search, and its details are in the certificate."
)


def _render_statement(statement: Statement) -> str:
    # A conjunction is typeset as separate formulas, so that lines can break between them.
    claim = statement.claim.replace(" and ", "`, `")
    return render_inline_latex(StatementText(claim, statement.where, statement.integers).describe() + ".")


def _render_instance(instance: Instance) -> str:
    text = f"`{instance.claim.where.replace(', ', '`, `')}`"
    values = ", ".join(f"`{name}` as `{format_formula(value)}`" for name, value in instance.values.items())
    suffix = (f" if {text}" if instance.claim.where else "") + (f", with {values}." if values else ".")
    return f"${instance.claim.latex()}${render_inline_latex(suffix)}"


def _render_paragraph(title: str, body: str) -> str:
    return rf"\textbf{{{render_inline_latex(title)}}} {body}"


def _render_quote(body: str) -> str:
    return f"\n\\begin{{quote}}\\raggedright {body}\\end{{quote}}" if body else ""


class _OutlineRenderer:
    """Renders lemmas and their hints, and numbers each lemma at its first use."""

    def __init__(self) -> None:
        self.numbers: dict[Statement, int] = {}

    def render_new_lemmas(self, obligations: Iterable[Lemma]) -> Iterator[str]:
        for lemma in list_lemmas(hint for obligation in obligations for hint in obligation.hints):
            if lemma.statement not in self.numbers:
                self.numbers[lemma.statement] = len(self.numbers) + 1
                yield self.render_lemma(f"Lemma {len(self.numbers)}.", lemma)

    def render_lemma(self, title: str, lemma: Lemma) -> str:
        heading = _render_paragraph(title, _render_statement(lemma.statement))
        return heading + _render_quote(self._render_hints(lemma.hints))

    def _render_hints(self, hints: Iterable[Hint]) -> str:
        return " ".join(map(self._render_hint, hints))

    def _render_hint(self, hint: Hint) -> str:
        match hint:
            case Use(lemma, values):
                point = ", ".join(f"`{name} = {value}`" for name, value in values.items() if name != value)
                label = f"Lemma {self.numbers[lemma.statement]}"
                return render_inline_latex(f"{label} at {point}." if point else f"{label}.")
            case Split(case, then, otherwise):
                second_case = rf"\par Otherwise: {self._render_hints(otherwise)}" if otherwise else ""
                return f"{render_inline_latex(f'If `{case}`:')} {self._render_hints(then)}{second_case}"
            case VariableHint("induction", name, _):
                return render_inline_latex(f"By induction on `{name}`.")
            case VariableHint(_, name, start):
                point = f"`{name} = {start}`" if start else f"the bound on `{name}`"
                return render_inline_latex(f"By monotonicity, it suffices to check at {point}.")
            case Substitute(name, formula, _):
                return render_inline_latex(f"Let `{name} = {formula}`.")
        assert isinstance(hint, Chain)
        relations = [parse_relations(link)[0] for link, _ in hint.links]
        lines = [rf"$\displaystyle {latex(relations[0].lhs, unevaluated=True)}$"]
        for relation, (_, link_hints) in zip(relations, hint.links, strict=True):
            link = latex(relation, unevaluated=True).removeprefix(latex(relation.lhs, unevaluated=True))
            lines.append(
                rf"\quad $\displaystyle {{}}{link}$ \quad {{\small {self._render_hints(link_hints)}}}"
            )
        return "".join(rf"\par {line}" for line in lines) + r"\par "


def _render_section(
    module: ModuleType, outline: _OutlineRenderer, directory: Path, steps: bool
) -> Iterator[str]:
    derivation: Derivation = module.DERIVATION
    theorem, proofs = derivation.theorem, replay_derivation(derivation, directory)
    yield rf"\section{{{render_inline_latex(theorem.name)}}}"
    yield render_inline_latex(theorem.summary)
    for instance in derivation.conclusions:
        yield _render_paragraph("Claim.", _render_instance(instance))
    if isinstance(theorem, Guarantee) and theorem.failure:
        yield render_inline_latex(
            f"The training error is at most `{theorem.tolerance}`, and `delta` is `{theorem.failure}`."
        )
    for premise in derivation.premises:
        yield _render_paragraph(f"From {premise.record.name}.", _render_instance(premise))
    yield render_inline_latex(module.__doc__ or "")
    if derivation.argument:
        yield _render_paragraph("Not machine-checked.", render_inline_latex(derivation.argument))
    yield from outline.render_new_lemmas(derivation.obligations.values())
    for part, obligation in derivation.obligations.items():
        count = len(proofs[part].steps)
        title = f"Obligation: {part.replace('_', ' ')} ({count} {'step' if count == 1 else 'steps'})."
        yield outline.render_lemma(title, obligation)
        if steps:
            yield f"{{\\footnotesize {proofs[part].latex()}}}"


def _render_errata() -> Iterator[str]:
    yield r"\section{Printed forms that are refuted}"
    for refutation in REFUTATIONS:
        verdict = refutation.get_verdict()
        if verdict.status != "refuted" or not verdict.sides:
            raise PacboundsError(f"{refutation.where} was not refuted: {verdict!r}")
        point = ", ".join(f"`{name} = {value}`" for name, value in refutation.witness.items())
        left, right = verdict.sides
        outcome = render_inline_latex(f"False at {point}: the two sides are about `{left}` and `{right}`.")
        yield _render_paragraph(f"{refutation.where}.", render_inline_latex(refutation.description))
        yield _render_quote(rf"{_render_statement(refutation.printed.statement)}\par {outcome}")


def render_proofs(directory: Path, *, steps: bool = False) -> str:
    """Return the LaTeX document. With `steps`, it includes every step of the kernel."""
    outline = _OutlineRenderer()
    header = [
        r"\title{The proofs of pacbounds}\author{}\date{}\maketitle",
        INTRODUCTION,
        r"{\small\setlength{\parskip}{0pt}\tableofcontents}\clearpage",
    ]
    modules = import_proof_modules().values()
    body = [part for module in modules for part in _render_section(module, outline, directory, steps)]
    return build_standalone_latex("\n\n".join([*header, r"\raggedright", *body, *_render_errata()]))


def write_pdf(output: Path, directory: Path, *, steps: bool = False) -> None:
    if not shutil.which("pdflatex"):
        raise PacboundsError("pdflatex is not installed; on Debian it is in texlive-latex-base")
    with tempfile.TemporaryDirectory() as build_directory:
        Path(build_directory, "proofs.tex").write_text(
            render_proofs(directory, steps=steps), encoding="utf-8"
        )
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "proofs.tex"]
        # The second run fills in the table of contents.
        for _ in range(2):
            run = subprocess.run(
                command, cwd=build_directory, capture_output=True, text=True, errors="replace"
            )
            if run.returncode:
                raise PacboundsError(f"pdflatex failed:\n{run.stdout[-1000:]}")
        shutil.copyfile(Path(build_directory, "proofs.pdf"), output)

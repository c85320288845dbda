"""The commands that list theorems and classes."""

import inspect
from typing import Annotated

import typer

from pacbounds.cli import options as o
from pacbounds.cli.output import JsonFlag, LatexFlag, StandaloneFlag, print_json, print_result
lazy from pacbounds.classes.registry import CONSTRUCTORS, format_signature
lazy from pacbounds.rendering.text import wrap_text
lazy from pacbounds.theorems import theorem
lazy from pacbounds.theorems.listing import Listing
lazy from pacbounds.theorems.registry import FAMILIES


def run_theorems(
    as_json: JsonFlag = False, latex: LatexFlag = False, standalone: StandaloneFlag = False
) -> None:
    """List the catalogue."""
    print_result(Listing(FAMILIES), as_json=as_json, latex=latex, standalone=standalone)


def run_show(
    name: Annotated[str, typer.Argument(metavar="THEOREM")],
    values: o.Assignments = None,
    case: Annotated[str | None, typer.Option(help="Which case of the theorem to evaluate.")] = None,
    digits: o.Digits = None,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """State a theorem, or evaluate it at NAME=VALUE."""
    record, point = theorem(name), o.parse_assignments(values, ("case",))
    result = record.evaluate(case=case, digits=digits, **point) if point or case else record
    print_result(result, as_json=as_json, latex=latex, standalone=standalone)


def run_classes(as_json: JsonFlag = False) -> None:
    """List the hypothesis classes."""
    summaries = {
        format_signature(build): (inspect.getdoc(build) or "").partition("\n")[0]
        for _, build in sorted(CONSTRUCTORS.items())
    }
    if as_json:
        print_json({"classes": [{"call": call, "summary": summary} for call, summary in summaries.items()]})
    else:
        print(
            "\n".join(f"{call}\n{wrap_text(summary, '    ', '    ')}" for call, summary in summaries.items())
        )


COMMANDS = {"theorems": run_theorems, "show": run_show, "classes": run_classes}

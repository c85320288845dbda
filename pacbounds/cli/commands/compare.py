"""Tables and plots of several theorems."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pacbounds.cli import options as o
from pacbounds.cli.output import (
    JsonFlag,
    LatexFlag,
    StandaloneFlag,
    print_json,
    print_result,
    sanitize_terminal_text,
)
from pacbounds.errors import InputError
lazy from pacbounds import report
lazy from pacbounds.classes.registry import instantiate_class, to_class
lazy from pacbounds.theorems.registry import list_guarantees
lazy from pacbounds.validation import POSITIVE_COUNT, validate_number

Ratio = Annotated[bool, typer.Option("--ratio", help="Plot the first of two theorems divided by the second.")]


def run_compare(
    cls: o.Class,
    samples: o.Samples = None,
    mistakes: o.Mistakes = None,
    error: o.Error = None,
    train_error: o.TrainError = None,
    gap: o.Gap = None,
    excess: o.Excess = None,
    delta: o.Delta = None,
    learner: o.Learner = None,
    one_sided: o.OneSided = False,
    loss: o.Loss = None,
    theorems: Annotated[
        list[str] | None, typer.Option("--theorem", help="Only these; repeat it, or use commas.")
    ] = None,
    tail: o.Tail = None,
    event: o.Event = None,
    plot: Annotated[Path | None, typer.Option(help="Save a plot as .png, .pdf or .svg.")] = None,
    over: Annotated[
        str | None, typer.Option(help="The plot's axis, as in samples=100..1e6 or W=10..500.")
    ] = None,
    ratio: Ratio = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> None:
    """Every theorem on one question, best first.

    Give two of --samples, --error (or --gap) and --delta; the third is what is asked for.
    """
    if (over or ratio) and not plot:
        raise InputError("--over and --ratio go with --plot FILE")
    if as_csv and (as_json or latex or standalone):
        raise InputError("choose one of --csv, --json and --latex")
    names = [name.strip() for option in theorems or [] for name in option.split(",")]
    custom_theorems = o.parse_tails(tail, event)
    selected_theorems = [*(names or list_guarantees()), *custom_theorems] if custom_theorems else names
    arguments = {"samples": samples, "mistakes": mistakes, "error": error, "train_error": train_error}
    arguments |= {"gap": gap, "excess": excess, "delta": delta, "learner": learner, "loss": loss}
    axis_name, _, values = (over or "").partition("=")
    axis = axis_name.strip().replace("-", "_")
    # The table is for the end of the range, unless that argument is given too.
    end = values.rpartition("..")[2]
    if values and arguments.get(axis, "") is None:
        arguments[axis] = end
    question = {**arguments, "two_sided": False if one_sided else None}
    family = hypotheses = to_class(cls)
    if values and axis in map(str, family.symbols):
        hypotheses = instantiate_class(family, {axis: validate_number(end, axis, POSITIVE_COUNT)})
    table = report.compare(hypotheses, theorems=selected_theorems, **question)
    if plot:
        # The curves need the family, but not its closed forms.
        replace(table, hypotheses=family).plot(plot, over=axis or None, values=values or None, ratio=ratio)
    if as_csv:
        print(sanitize_terminal_text(table.csv()), end="")
    else:
        print_result(table, as_json=as_json, latex=latex, standalone=standalone)


def run_plot(
    arguments: Annotated[list[str], typer.Argument(metavar="THEOREM... NAME=VALUE...", show_default=False)],
    path: Annotated[Path, typer.Option("--plot", "--output", "-o", help="The .png, .pdf or .svg to write.")],
    ratio: Ratio = False,
    as_json: JsonFlag = False,
) -> None:
    """Plot theorems over one of their symbols.

    Give that symbol a range, as in W=10..500. A list, as in eps=1/4,1/8, gives one curve for each value.
    """
    values = o.parse_assignments(
        [argument for argument in arguments if "=" in argument], ("ratio", "path"), lists=True
    )
    report.plot(
        *(argument for argument in arguments if "=" not in argument), ratio=ratio, path=path, **values
    )
    if as_json:
        print_json({"file": str(path)})


COMMANDS = {"compare": run_compare, "plot": run_plot}

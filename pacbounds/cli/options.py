"""The options that the questions share. Values stay text here, and the library parses them exactly."""

import re
from typing import Annotated

import typer

from pacbounds.errors import InputError, quote_value
lazy from pacbounds.theorems import Theorem, tail_bound


def _create_option(name: str, description: str) -> object:
    return typer.Option(name, help=description, metavar="VALUE", show_default=False)


Class = Annotated[str, typer.Argument(metavar="CLASS", help='As in Python: "phi_net(200)". See `classes`.')]
Samples = Annotated[str | None, _create_option("--samples", "The sample size.")]
Mistakes = Annotated[str | None, _create_option("--mistakes", "The number of training mistakes.")]
Error = Annotated[str | None, _create_option("--error", "The true error (risk): 0.1, 10% or 1/10.")]
TrainError = Annotated[str | None, _create_option("--train-error", "The training error (empirical risk).")]
Gap = Annotated[str | None, _create_option("--gap", "The generalization gap.")]
Excess = Annotated[str | None, _create_option("--excess", "The excess risk over the best in the class.")]
Delta = Annotated[
    str | None, _create_option("--delta", "The probability of failure: 0.05 for 95% confidence.")
]
TheoremName = Annotated[str | None, _create_option("--theorem", "Use this theorem, not the best one.")]
Learner = Annotated[
    str | None, _create_option("--learner", '"max-margin", if the learner is known to be that.')
]
Loss = Annotated[
    str | None, _create_option("--loss", '"bounded" for any loss in [0, 1], or its range, as in 0..10.')
]
OneSided = Annotated[
    bool, typer.Option("--one-sided", help="A gap counts only where the true error is the larger.")
]
Tail = Annotated[
    list[str] | None, _create_option("--tail", 'Use your own bound, such as "4*tau(2*m)*exp(-eps^2*m/8)".')
]
Event = Annotated[
    str | None, _create_option("--event", "What --tail bounds: gap, error, or by default consistent.")
]
Digits = Annotated[int | None, _create_option("--digits", "Significant digits of the value.")]
Assignments = Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", show_default=False)]


def parse_tails(tails: list[str] | None, event: str | None) -> list[Theorem]:
    """Return a theorem for each --tail."""
    if event is not None and not tails:
        raise InputError("--event goes with --tail")
    return [tail_bound(tail, event=event) for tail in tails or []]


def resolve_theorem(name: str | None, tails: list[str] | None, event: str | None) -> str | Theorem | None:
    """Return the one theorem that --theorem or --tail selects, if any."""
    theorems = parse_tails(tails, event)
    if len(theorems) + (name is not None) > 1:
        raise InputError("give one --theorem or one --tail; the compare command takes several")
    return theorems[0] if theorems else name


def parse_assignments(
    assignments: list[str] | None, reserved: tuple[str, ...] = (), *, lists: bool = False
) -> dict[str, str | list[str]]:
    """Parse NAME=VALUE pairs. With `lists`, and for symbols such as n_i, commas separate several values."""
    values: dict[str, str | list[str]] = {}
    for assignment in assignments or []:
        name, sign, value = (part.strip() for part in assignment.partition("="))
        if not (sign and name and value) or name in (*reserved, "digits", "self"):
            raise InputError(f"a symbol's value is written as in W=200, not {quote_value(assignment)}")
        if name in values:
            raise InputError(f"{quote_value(name)} is given twice")
        items = re.split(r",(?![^(]*\))", value.strip("[]"))
        is_list = name.endswith("_i") or (lists and len(items) > 1)
        values[name] = [item.strip() for item in items] if is_list else value
    return values

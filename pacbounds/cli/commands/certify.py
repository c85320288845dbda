"""`pacbounds certify`."""

from typing import Annotated

import typer

from pacbounds.cli.output import ExitCode, JsonFlag, LatexFlag, StandaloneFlag, print_result
from pacbounds.cli.table import Encoding
lazy from pacbounds.cli.predictions import parse_costs, parse_label, parse_label_list, read_observations
lazy from pacbounds.models.limits import compute_limits, validate_trained_class
lazy from pacbounds.models.options import validate_options


def _create_option(description: str, metavar: str) -> object:
    return typer.Option(help=description, metavar=metavar, show_default=False)


def certify(
    file: Annotated[
        str, typer.Argument(help="A table with a row for each example, or - for standard input.")
    ],
    label: Annotated[str, _create_option("The true labels.", "COLUMN")],
    prediction: Annotated[str, _create_option("The predictions.", "COLUMN")],
    delta: Annotated[str, _create_option("The probability that a limit fails, such as 0.05 or 5%.", "VALUE")],
    metric: Annotated[
        str,
        _create_option(
            "error (the default), accuracy, recall, precision, false-positive-rate, cost, absolute-error or "
            "squared-error.",
            "NAME",
        ),
    ] = "error",
    two_sided: Annotated[bool, typer.Option("--two-sided", help="Compute both limits.")] = False,
    side: Annotated[str | None, _create_option("The one limit to compute.", "upper|lower")] = None,
    positive: Annotated[
        str | None, _create_option("The class of a recall, precision or false positive rate.", "LABEL")
    ] = None,
    per_class: Annotated[bool, typer.Option("--per-class", help="Give each class its limits.")] = False,
    subgroups: Annotated[str | None, _create_option("Give each subpopulation its limits.", "COLUMN")] = None,
    categories: Annotated[
        str | None, _create_option("The classes or subgroups that get limits, listed in advance.", "A,B,...")
    ] = None,
    cost: Annotated[
        list[str] | None, _create_option("The cost of one kind of mistake. Repeat it.", "TRUE,PREDICTED=COST")
    ] = None,
    clip: Annotated[
        str | None, _create_option("Reduce a regressor's larger losses to this.", "VALUE")
    ] = None,
    max_loss: Annotated[str | None, _create_option("No loss of the regressor exceeds this.", "VALUE")] = None,
    groups: Annotated[
        str | None, _create_option("The independent units, such as patients, if rows are not.", "COLUMN")
    ] = None,
    anytime: Annotated[bool, typer.Option("--anytime", help="Labelling may stop at any time.")] = False,
    versus: Annotated[
        str | None, _create_option("Another model's predictions: bound the difference.", "COLUMN")
    ] = None,
    tried: Annotated[
        str, _create_option("The number of models among which this one was selected.", "N")
    ] = "1",
    trained: Annotated[
        str | None,
        _create_option('If the rows are the training data: the class, such as "halfspaces(30)".', "CLASS"),
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> ExitCode:
    """Bound any model's error or other metric from its predictions on a test (holdout) set."""
    options = validate_options(
        delta=delta,
        tried=tried,
        metric=metric,
        two_sided=two_sided,
        side=side,
        anytime=anytime,
        positive=None if positive is None else parse_label(positive),
        per_class=per_class,
        categories=None if categories is None else parse_label_list(categories),
        costs=parse_costs(cost) if cost else None,
        clip=clip,
        max_loss=max_loss,
    )
    hypotheses = validate_trained_class(trained)
    outcomes = [label, prediction] if versus is None else [label, prediction, versus]
    observations = read_observations(
        file, outcomes, groups, subgroups, encoding=encoding, is_real=options.metric.is_regression
    )
    bound = compute_limits(observations, options, hypotheses)
    print_result(bound, as_json=as_json, latex=latex, standalone=standalone)
    return ExitCode.ANSWERED


COMMANDS = {"certify": certify}

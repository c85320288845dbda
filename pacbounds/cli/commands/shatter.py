"""`pacbounds shatter`: the dichotomies that a hypothesis class realises on given points."""

import gc
import sys
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from pacbounds.cli.output import ExitCode, JsonFlag, print_json, sanitize_terminal_text
from pacbounds.cli.table import Encoding
from pacbounds.errors import InputError, UndecidedError
lazy from networks.bases import Polynomial
lazy from networks.errors import NetworkError
lazy from networks.shattering import TooCostlyError
lazy from networks.shattering.scaled_points import ScaledPoints
lazy from pacbounds.cli.shattering.class_reports import ClassQuestion
lazy from pacbounds.cli.shattering.coordinates import parse_coordinate, resolve_column, select_coordinates
lazy from pacbounds.cli.shattering.reports import PointSet, SearchOptions, report_vc_dimension
lazy from pacbounds.cli.table import read_table
lazy from pacbounds.report.dichotomies import plot_dichotomies
lazy from pacbounds.report.figure import validate_figure_path

MAX_CELLS = 5_000_000


def run_shatter(
    file: Annotated[str, typer.Argument(help="A table with one point in each row, or - for standard input.")],
    cls: Annotated[
        str | None, typer.Option("--class", metavar="CLASS", help='As in Python: "boxes(2)". See `classes`.')
    ] = None,
    function: Annotated[
        str | None, typer.Option(help="The function of a boolean(...) class: and, or, xor or majority.")
    ] = None,
    degree: Annotated[
        int | None, typer.Option(min=0, help="The degree of the polynomial; 1, the default, is halfspaces.")
    ] = None,
    bias: Annotated[bool, typer.Option(help="Whether the net has a constant term.")] = True,
    columns: Annotated[
        str | None, typer.Option(help="The coordinates, by name or number: x,y or 2,3.")
    ] = None,
    labels: Annotated[
        str | None, typer.Option(help="Decide the labelling in this column; do not count.")
    ] = None,
    header: Annotated[
        bool | None, typer.Option(help="Whether FILE has a header. By default it is detected.")
    ] = None,
    encoding: Encoding = "utf-8",
    picture: Annotated[
        Path | None, typer.Option(help="Draw the dichotomies to a .png, .pdf or .svg.")
    ] = None,
    hypotheses: Annotated[
        bool, typer.Option("--hypotheses", help="The rows are the 0/1 hypotheses of a finite class.")
    ] = False,
    threads: Annotated[int | None, typer.Option(min=1, help="By default, one for each core.")] = None,
    max_seconds: Annotated[
        float | None, typer.Option(help="The limit on a count's estimated run time (3600).")
    ] = None,
    progress: Annotated[bool, typer.Option(help="Show progress on standard error after a second.")] = True,
    as_json: JsonFlag = False,
) -> ExitCode:
    """Count exactly the dichotomies that a class (by default, halfspaces) realises on FILE's points."""
    if picture:
        validate_figure_path(picture)
    if [picture is not None, labels is not None, hypotheses].count(True) > 1:
        raise InputError("choose one of --picture, --labels and --hypotheses")
    if hypotheses and (degree not in (None, 1) or not bias or cls is not None):
        raise InputError("--class, --degree and --no-bias cannot be used with --hypotheses")
    if function is not None and cls is None:
        raise InputError("--function goes with a --class that has boolean(...) in it")
    table = read_table(file, encoding=encoding, has_header=header, max_cells=MAX_CELLS)
    label_column = None if labels is None else resolve_column(table, labels)
    if columns is None:
        coordinates = select_coordinates(table, label_column, are_hypotheses=hypotheses)
    else:
        coordinates = [resolve_column(table, name) for name in columns.split(",")]
    if picture and len(coordinates) not in ((2,) if cls is None else (1, 2)):
        raise InputError(
            f"--picture needs points in the plane, and these have {len(coordinates)} coordinates"
        )
    options: SearchOptions = {} if max_seconds is None else {"max_seconds": max_seconds}
    digit_limit, thresholds = sys.get_int_max_str_digits(), gc.get_threshold()
    gc.set_threshold(MAX_CELLS)  # Collections would otherwise scan millions of coordinates many times.
    sys.set_int_max_str_digits(0)  # Counts and certificates may exceed Python's default limit.
    try:
        basis = Polynomial(1 if degree is None else degree, bias=bias)
        scaled_points = (
            None if hypotheses else ScaledPoints.from_decimals([table.columns[c] for c in coordinates])
        )
        parsed_points = (
            [] if hypotheses or scaled_points else table.parse_cells(coordinates, parse_coordinate)
        )
        points = scaled_points or parsed_points
        if hypotheses:
            report = report_vc_dimension(table, coordinates, **options)
        elif cls is not None or any(
            type(value) is not Fraction for point in parsed_points for value in point
        ):
            given_basis = basis if cls is None or degree is not None or not bias else None
            question = ClassQuestion(
                table, coordinates, points, cls, given_basis, function, progress, **options
            )
            report = question.count(picture) if label_column is None else question.decide(label_column)
        elif label_column is not None:
            report = PointSet(table, coordinates, points, basis).decide_labelling(label_column)
        else:
            point_set = PointSet(table, coordinates, points, basis)
            report = point_set.count_dichotomies(threads=threads, progress=progress, **options)
            if picture:
                title = f"{report.content['value']:,} dichotomies of {report.content['points']:,} points"
                plot_dichotomies(list(points), basis.degree, bias=bias, title=title, path=picture)
        if picture:
            report.content["picture"] = report.details["picture"] = str(picture)
        elif len(coordinates) == 2 and label_column is None and not hypotheses:
            report.details["picture"] = "add --picture FILE.png"
        if as_json:
            print_json(report.content)
        else:
            print(sanitize_terminal_text(str(report)))
    except TooCostlyError as error:
        raise UndecidedError(f"{error} with --max-seconds") from None
    except NetworkError as error:
        raise InputError(str(error)) from None
    finally:
        sys.set_int_max_str_digits(digit_limit)
        gc.set_threshold(*thresholds)
    return report.exit_code


COMMANDS = {"shatter": run_shatter}

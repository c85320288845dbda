"""`pacbounds simulate`: a Monte Carlo test of a generalization bound."""

from pathlib import Path
from typing import Annotated

import typer

from pacbounds.cli.options import Class, Delta, Event, OneSided, Samples, Tail, TheoremName, resolve_theorem
from pacbounds.cli.output import ExitCode, JsonFlag, LatexFlag, StandaloneFlag, print_result
from pacbounds.errors import InputError
lazy from pacbounds import experiments
lazy from pacbounds.report.figure import validate_figure_path
lazy from pacbounds.report.measured import plot_measured


def simulate(
    cls: Class,
    samples: Samples = None,
    delta: Delta = None,
    error: Annotated[
        str | None, typer.Option(help="The bound to test; by default the certified one.")
    ] = None,
    gap: Annotated[str | None, typer.Option(help="Test this bound on the generalization gap.")] = None,
    excess: Annotated[str | None, typer.Option(help="Test this bound on the excess risk of ERM.")] = None,
    quantity: Annotated[
        str | None, typer.Option(help="Which certified bound to test: error (the default), gap or excess.")
    ] = None,
    one_sided: OneSided = False,
    loss: Annotated[str | None, typer.Option(help='"bounded" for a real loss in [0, 1].')] = None,
    lower_bound: Annotated[
        bool, typer.Option("--lower-bound", help="Test that the sample is too small for --error or --excess.")
    ] = False,
    theorem: TheoremName = None,
    tail: Tail = None,
    event: Event = None,
    trials: Annotated[str, typer.Option(help="The number of independent trials.")] = "1000",
    seed: Annotated[int, typer.Option(help="The random seed. Results do not depend on --jobs.")] = 0,
    learner: Annotated[
        str | None, typer.Option(help="worst (the default), max-margin, least-squares, gradient, ...")
    ] = None,
    distribution: Annotated[
        str | None, typer.Option(help="gaussian, or hard: that of the lower bound's proof.")
    ] = None,
    noise: Annotated[str | None, typer.Option(help="The probability that a label is flipped.")] = None,
    test_points: Annotated[
        str | None, typer.Option(help="The holdout size, where the true error is estimated.")
    ] = None,
    confidence: Annotated[str, typer.Option(help="The level of the failure rate's interval.")] = "0.999",
    jobs: Annotated[int | None, typer.Option(help="The process count; -1 for all cores.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    results: Annotated[Path | None, typer.Option(help="A file to append trials to and resume from.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Plot the errors and bounds to a .png, .pdf or .svg.")
    ] = None,
    progress: Annotated[bool, typer.Option(help="Report progress on standard error.")] = True,
    as_json: JsonFlag = False,
    latex: LatexFlag = False,
    standalone: StandaloneFlag = False,
) -> ExitCode:
    """Test "error at most E with probability 1 - delta" by trials; exit with 1 if it is refuted."""
    if as_json and (latex or standalone):
        raise InputError("choose one of --json and --latex")
    if plot and results and plot.resolve() == results.resolve():
        raise InputError("--plot and --results name the same file")
    plot = plot and validate_figure_path(plot)
    simulation = experiments.simulate(
        cls,
        samples=samples,
        delta=delta,
        error=error,
        gap=gap,
        excess=excess,
        quantity=quantity,
        two_sided=not one_sided,
        loss=loss,
        lower_bound=lower_bound,
        theorem=resolve_theorem(theorem, tail, event),
        trials=trials,
        seed=seed,
        learner=learner,
        distribution=distribution,
        noise=noise,
        test_points=test_points,
        confidence=confidence,
        jobs=jobs,
        scheduler=scheduler,
        results=results,
        progress=progress,
    )
    print_result(simulation, as_json=as_json, latex=latex, standalone=standalone)
    if plot:
        plot_measured(simulation, path=plot)
    return ExitCode.REFUTED if simulation.refuted else ExitCode.ANSWERED


COMMANDS = {"simulate": simulate}

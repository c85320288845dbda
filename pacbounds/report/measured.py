"""The plot of measured true errors against generalization bounds."""

import math
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

lazy import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import LogLocator
lazy from numpy.typing import ArrayLike

from pacbounds.errors import InputError, NotApplicableError, UndecidedError, UndefinedError, quote_value
from pacbounds.numeric.evaluation import format_value
from pacbounds.questions.applicability import get_guarantee
from pacbounds.questions.query import Target
from pacbounds.report.figure import (
    add_legend,
    create_figure,
    get_line_style,
    save_figure,
    validate_figure_path,
)
from pacbounds.theorems.record import Theorem
from pacbounds.validation import POSITIVE_COUNT, validate_number
lazy from networks.validation import Floats
lazy from pacbounds.experiments import Simulation, simulate
lazy from pacbounds.experiments.claim import BoundUnderTest
lazy from pacbounds.report.canvas import Figure

CLASSICAL_THEOREMS = ("blumer_tail", "relative_deviation", "vc_uniform")
MAX_TRIALS = 200
MAX_MARKERS = 300


def plot_measured(
    simulation: Simulation,
    *,
    samples: Iterable[int] | None = None,
    theorems: Iterable[Theorem | str] | Theorem | str = CLASSICAL_THEOREMS,
    path: str | PathLike[str] | None = None,
) -> Figure:
    """Repeat a simulation at other sample sizes, and plot its values against the bounds.

    Parameters
    ----------
    simulation : Simulation
        The result of `simulate`. Each repetition has up to 200 trials.
    samples : iterable of int, optional
        The other sample sizes. By default, 1/16, 1/8, 1/4, 1/2 and 2 times that of `simulation`.
    theorems : iterable of Theorem or str, optional
        The bounds to plot beside the certified one, each at the median mistake count.
    path : path-like, optional
        A .png, .pdf or .svg file to save the figure to.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pacbounds as pb
    >>> simulation = pb.simulate("thresholds", samples=16, delta=0.1, trials=10)
    >>> plot_measured(simulation, samples=[8], theorems=[]).axes[0].get_xticks().tolist()
    [8, 16]
    """
    if not isinstance(simulation, Simulation):
        raise InputError(f"simulation must be a result of simulate, not {quote_value(simulation)}")
    if samples is not None and (isinstance(samples, str) or not np.iterable(samples)):
        raise InputError(f"samples must be a list of sample sizes, not {quote_value(samples)}")
    path, claim = path and validate_figure_path(path), simulation.claim
    if isinstance(theorems, str) or not isinstance(theorems, Iterable):
        theorems = [theorems]
    guarantees = list(map(get_guarantee, theorems))
    runs = _repeat_simulation(simulation, samples)
    title = f"{claim.hypotheses.name}, δ = {format_value(claim.delta)}, learner: {simulation.task.learner}"
    figure, axes = create_figure("sample size m", f"{claim.noun} ε", title)
    claims = {"certified": replace(claim, error=None, theorem=None, observed=True)}
    if claim.theorem is not None:
        claims[claim.theorem.name] = claim
    for guarantee in guarantees:
        claims.setdefault(guarantee.name, replace(claim, error=None, theorem=guarantee, observed=True))
    _plot_bounds(axes, claims, runs)
    _plot_errors(axes, runs)
    if claim.error is not None:
        axes.plot(claim.samples, float(claim.error), "X", color="#D55E00", markersize=9, label="claim")
    axes.set(xscale="log", yscale="log")
    # The few smallest errors would extend the axis by several decades.
    heights = [np.asarray(line.get_ydata()) for line in axes.lines]
    y_min = min((np.nanquantile(y, 0.03) for y in heights if not np.isnan(y).all()), default=0.01)
    axes.set_ylim(y_min / 1.3, 1.1)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if y_min > 1e-4 else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelleft=False)
    axes.set_xticks([run.claim.samples for run in runs], [f"{run.claim.samples:,}" for run in runs])
    axes.set_xticks([], minor=True)
    add_legend(figure)
    return save_figure(figure, path)


def _repeat_simulation(simulation: Simulation, samples: Iterable[int] | None) -> list[Simulation]:
    claim, runs = simulation.claim, {simulation.claim.samples: simulation}
    default_sizes = {math.ceil(claim.samples * 2.0**power) for power in (-4, -3, -2, -1, 1)}
    # With `error` given, the trials run even at sizes where no theorem applies.
    options = {
        claim.keyword: claim.error or 0.999,
        "trials": min(simulation.trials, MAX_TRIALS),
        **simulation.options,
    }
    for size in default_sizes if samples is None else samples:
        try:
            if validate_number(size, "samples", POSITIVE_COUNT) != claim.samples:
                run = simulate(claim.hypotheses, samples=size, delta=claim.delta, **options)
                runs[run.claim.samples] = run
        except InputError:
            # A default size may be outside the task's limits, as with fewer examples than centres.
            if samples is not None:
                raise
    return [runs[size] for size in sorted(runs)]


def _plot_bounds(axes: Axes, claims: dict[str, BoundUnderTest], runs: list[Simulation]) -> None:
    sizes = [run.claim.samples for run in runs]
    medians = [np.median(run.trial_results.mistakes) for run in runs]
    grid = np.unique(np.geomspace(sizes[0], sizes[-1], 24).round().astype(int)).tolist()
    grid = sizes if any(medians) or runs[0].claim.quantity == Target.EXCESS else grid
    mistakes = np.interp(grid, sizes, medians).astype(int).tolist()
    for index, (label, claim) in enumerate(claims.items()):
        curve = [_evaluate_bound(replace(claim, samples=m), k) for m, k in zip(grid, mistakes, strict=True)]
        if any(value < 1 for value in curve):
            axes.plot(grid, curve, label=label.lstrip("_"), linewidth=1.6, **get_line_style(index))


def _evaluate_bound(claim: BoundUnderTest, mistakes: int) -> float:
    try:
        return float(claim.certify_bound(mistakes).value)
    except NotApplicableError, UndefinedError, UndecidedError:
        return math.nan


def _mask_zeros(errors: ArrayLike) -> Floats:
    """Replace errors of 0, which a logarithmic axis cannot show, by NaN."""
    return np.where(np.asarray(errors) > 1e-10, errors, np.nan)


def _plot_errors(axes: Axes, runs: list[Simulation]) -> None:
    for run in runs:
        errors, label = _mask_zeros(run.values[:MAX_MARKERS]), "trials" if run is runs[0] else ""
        jittered_sizes = run.claim.samples * np.geomspace(0.93, 1.07, len(errors))
        axes.plot(jittered_sizes, errors, ".", color="0.55", markersize=2, alpha=0.6, label=label)
    sizes, quantiles = [run.claim.samples for run in runs], [run.measured_error for run in runs]
    axes.plot(sizes, _mask_zeros(quantiles), "ko-", markersize=4, label="1 − δ quantile")
    axes.plot(sizes, _mask_zeros([run.values.mean() for run in runs]), "k:", linewidth=1.2, label="mean")

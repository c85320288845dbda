"""Plots of the dichotomies that a class realises on points in the plane."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import islice
from math import ceil, sqrt
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes
lazy from scipy.optimize import nnls

from networks.bases import Polynomial
from networks.errors import NetworkError
from networks.shattering import dichotomies, failing_labelling
from networks.validation import ExactRows, Floats, to_exact_points
from pacbounds.errors import InputError
from pacbounds.report.figure import COLORS, save_figure, validate_figure_path
lazy from networks.concepts.dichotomies import DichotomySet
lazy from pacbounds.report.canvas import Figure

MAX_PANELS = 48

_POSITIVE_COLOR, _NEGATIVE_COLOR, _REGION_COLOR, _CONFLICT_COLOR = COLORS[0], "#222222", "#cfe2f3", COLORS[1]
_AXIS_LIMIT = 1.35
_GRID_TICKS = np.linspace(-_AXIS_LIMIT, _AXIS_LIMIT, 241)


def plot_dichotomies(
    points: ArrayLike | Sequence[Sequence[Fraction]],
    degree: int = 1,
    *,
    bias: bool = True,
    title: str = "",
    path: str | PathLike[str] | None = None,
) -> Figure:
    """Plot up to 48 dichotomies of points in the plane, and one labelling that is not realised.

    Parameters
    ----------
    points : array_like of shape (n, 2)
    degree : int, default 1
        The degree of the polynomial Φ-net.
    bias : bool, default True
        Whether the net has a constant term.
    title : str
    path : str or path-like, optional
        A .png, .pdf or .svg file to write.

    Returns
    -------
    matplotlib.figure.Figure
        One panel stands for a dichotomy and its negation.

    Examples
    --------
    >>> len(plot_dichotomies([(0, 0), (1, 0), (0, 1)]).axes)
    4
    """
    if path is not None:
        validate_figure_path(path)
    try:
        basis, exact_points = Polynomial(degree, bias=bias), to_exact_points(points)
    except NetworkError as error:
        raise InputError(str(error)) from None
    if not exact_points or len(exact_points[0]) != 2:
        raise InputError("points must be in the plane, with two coordinates each")
    exact_points = _scale_to_unit_square(exact_points, center=bias)
    reference_index = next((i for i, point in enumerate(exact_points) if bias or any(point)), 0)
    candidates = list(
        islice(
            (d for d in dichotomies(exact_points, basis) if d.labels[reference_index] > 0), 50 * MAX_PANELS
        )
    )
    plotted_dichotomies = sorted(
        candidates[:: ceil(len(candidates) / MAX_PANELS)], key=lambda d: (-sum(d.labels), d.labels)
    )
    failure = failing_labelling(exact_points, basis)

    coordinates = np.array(exact_points, float)
    features, panels = basis.features(_create_grid()), []
    for dichotomy in plotted_dichotomies:
        weights = _find_max_margin_weights(basis.features(coordinates), dichotomy.labels)
        if weights is None:
            max_weight = max(map(abs, dichotomy.weights), default=0) or 1
            weights = np.array([w / max_weight for w in dichotomy.weights])
        panels.append((dichotomy.labels, features @ weights))
    subtitle = (
        "All dichotomies"
        if len(plotted_dichotomies) == len(candidates)
        else f"{len(plotted_dichotomies)} of the dichotomies"
    )
    unrealized_labelling = None if failure is None else (failure.labels, failure.conflict or ())
    return _draw_panels(
        coordinates, panels, unrealized_labelling, f"{title}\n{subtitle}, up to swapping ● and ○", path
    )


def plot_dichotomy_set(
    result: DichotomySet, unrealized: Mapping[int, int] | None, title: str, path: str | PathLike[str] | None
) -> Figure:
    """Plot up to 48 labellings of points with one or two coordinates, their witnesses, and `unrealized`."""
    if (inputs := len(result.coordinates[0])) > 2:
        raise InputError(
            f"a plot needs points on a line or in the plane, and these have {inputs} coordinates"
        )
    if not all(-(10**100) < x < 10**100 for point in result.coordinates for x in point):
        raise InputError("a plot needs coordinates below 1e100: rescale the points")
    points = np.array(result.coordinates, float)
    # Both axes have one scale, so that squares and discs keep their shape.
    center, radius = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).max() / 2
    if result.points > 1 and radius <= 1e-10 * abs(center).max():
        raise InputError("the points are too close together, for their magnitude, to plot: translate them")
    radius = radius or 1
    candidates = list(islice(result, 50 * MAX_PANELS))
    grid, panels = center + radius * _create_grid()[:, :inputs], []
    for labels in sorted(candidates[:: ceil(len(candidates) / MAX_PANELS)], key=lambda y: (sum(y), y)):
        witness = result.find_witness(labels)
        assert witness is not None
        panels.append((labels, np.subtract(witness.evaluate(grid), 0.5, dtype=np.float64)))
    failure = unrealized and ([unrealized.get(i, 0) for i in range(len(points))], list(unrealized))
    subtitle = "All dichotomies" if len(panels) == result.value else f"{len(panels)} of the dichotomies"
    coordinates = np.pad((points - center) / radius, ((0, 0), (0, 2 - inputs)))
    return _draw_panels(coordinates, panels, failure or None, f"{title}\n{subtitle}", path)


def _create_grid() -> Floats:
    return np.stack(np.meshgrid(_GRID_TICKS, _GRID_TICKS), axis=-1).reshape(-1, 2)


def _draw_panels(
    coordinates: Floats,
    panels: Sequence[tuple[Sequence[int], Floats]],
    failure: tuple[Sequence[int], Sequence[int]] | None,
    title: str,
    path: str | PathLike[str] | None,
) -> Figure:
    """Each panel is labels, and a function on the grid. `failure` is labels, and the points that conflict."""
    panel_count = len(panels) + (failure is not None)
    column_count = max(4, ceil(sqrt(panel_count)))
    row_count = ceil(panel_count / column_count)
    height = 1.5 * row_count + 0.9
    figure = Figure(figsize=(1.5 * column_count, height))
    grid = figure.add_gridspec(
        row_count, column_count, left=0.02, right=0.98, bottom=0.1 / height, top=1 - 0.8 / height
    )
    figure.suptitle(title, y=1 - 0.1 / height, fontsize=10, parse_math=False)
    for index, (labels, values) in enumerate(panels):
        axes = _draw_points(figure.add_subplot(grid[index]), coordinates, labels)
        heights, levels = values.reshape(len(_GRID_TICKS), -1), [0, abs(values).max() + 1]
        axes.contourf(_GRID_TICKS, _GRID_TICKS, heights, levels, colors=[_REGION_COLOR], zorder=0)
    if failure is not None:
        axes = _draw_points(figure.add_subplot(grid[len(panels)]), coordinates, failure[0])
        conflict = coordinates[list(failure[1])]
        axes.scatter(conflict[:, 0], conflict[:, 1], s=130, facecolors="none", edgecolors=_CONFLICT_COLOR)
        axes.set_title("not realised", color=_CONFLICT_COLOR, fontsize=9, pad=2)
        axes.spines[:].set_color(_CONFLICT_COLOR)
    return save_figure(figure, path)


def _scale_to_unit_square(points: ExactRows, *, center: bool) -> ExactRows:
    """Scale exactly, which changes no dichotomy, so that floats can represent points of any magnitude."""
    columns = []
    for values in zip(*points, strict=True):
        offset = (min(values) + max(values)) / 2 if center else Fraction(0)
        radius = max(abs(value - offset) for value in values) or 1
        columns.append([(value - offset) / radius for value in values])
    return list(map(list, zip(*columns, strict=True)))


def _find_max_margin_weights(features: Floats, labels: Sequence[int]) -> Floats | None:
    """Return the weights of maximum margin, or None if float arithmetic does not separate the points."""
    # Lawson and Hanson's reduction of the least-distance problem to non-negative least squares.
    signed_features = features * np.array(labels)[:, None]
    system = np.vstack([signed_features.T, np.ones(len(signed_features))])
    try:
        multipliers, _ = nnls(system, np.eye(len(system))[-1])
    except RuntimeError:
        return None
    weights: Floats = signed_features.T @ multipliers
    return weights / abs(weights).max() if (signed_features @ weights > 1e-12).all() else None


def _draw_points(axes: Axes, coordinates: Floats, labels: Sequence[int]) -> Axes:
    (xs, ys), positive_mask, negative_mask = coordinates.T, np.array(labels) > 0, np.array(labels) < 0
    marker_size = 28 if len(coordinates) < 30 else 8
    axes.scatter(xs[positive_mask], ys[positive_mask], s=marker_size, color=_POSITIVE_COLOR)
    axes.scatter(
        xs[negative_mask], ys[negative_mask], s=marker_size, facecolors="white", edgecolors=_NEGATIVE_COLOR
    )
    if (unlabelled_mask := ~(positive_mask | negative_mask)).any():
        axes.scatter(xs[unlabelled_mask], ys[unlabelled_mask], s=4, color="0.6")
    axes.set(
        xlim=(-_AXIS_LIMIT, _AXIS_LIMIT),
        ylim=(-_AXIS_LIMIT, _AXIS_LIMIT),
        xticks=[],
        yticks=[],
        aspect="equal",
    )
    return axes

"""The shared style of figures, and saving them."""

from os import PathLike
from pathlib import Path
from typing import TypedDict

lazy from matplotlib.axes import Axes

from pacbounds.errors import InputError, quote_value
from pacbounds.files import replace_file_atomically
from pacbounds.validation import validate_string
lazy from pacbounds.report.canvas import Figure

FORMATS = (".png", ".pdf", ".svg")
# Okabe and Ito's color-blind-safe palette. The dash patterns distinguish curves in grayscale.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
LINE_STYLES = ("-", "--", "-.", ":")


class LineStyle(TypedDict):
    """Keyword arguments of `Axes.plot`."""

    color: str
    linestyle: str


def create_figure(x_label: str, y_label: str, title: str = "") -> tuple[Figure, Axes]:
    """Return a figure and its axes, with no window and no global state."""
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.set_title(title, parse_math=False, fontsize=10, loc="left", wrap=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.9", linewidth=0.6)
    return figure, axes


def get_line_style(index: int) -> LineStyle:
    """Return the color and dash pattern of the curve with this `index`."""
    return {"color": COLORS[index % len(COLORS)], "linestyle": LINE_STYLES[index % len(LINE_STYLES)]}


def add_legend(figure: Figure) -> None:
    """Add a legend beside the axes. Its labels are not parsed as mathtext."""
    for label in figure.legend(loc="outside right center", frameon=False, fontsize=9).get_texts():
        label.set_parse_math(False)


def validate_figure_path(path: str | PathLike[str]) -> Path:
    """Return `path`, or raise `InputError` if its format is unsupported or its directory is missing."""
    target = Path(path if isinstance(path, PathLike) else validate_string(path, "the path"))
    if target.suffix.lower() not in FORMATS:
        raise InputError(f"a figure is saved as {', '.join(FORMATS)}, not as {quote_value(target.name)}")
    if not target.parent.is_dir():
        raise InputError(f"the directory {quote_value(target.parent)} does not exist")
    return target


def save_figure(figure: Figure, path: str | PathLike[str] | None) -> Figure:
    """Write `figure` to `path`, unless that is None. A failure leaves an existing file unchanged."""
    if path is not None:
        with replace_file_atomically(validate_figure_path(path)) as temporary_path:
            figure.savefig(temporary_path, dpi=200)
    return figure

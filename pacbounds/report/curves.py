"""Bounds as curves over one parameter."""

import math
from collections.abc import Callable, Mapping, Sequence, Sized
from fractions import Fraction
from itertools import product
from os import PathLike
from typing import NamedTuple, cast

lazy from matplotlib.axes import Axes

from pacbounds.answer import Answer
from pacbounds.errors import InputError, NotApplicableError, UndefinedError, quote_value
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import format_value, is_symbolic
from pacbounds.numeric.rounding import compute_float_log
from pacbounds.report.figure import (
    add_legend,
    create_figure,
    get_line_style,
    save_figure,
    validate_figure_path,
)
from pacbounds.theorems.record import Theorem
from pacbounds.theorems.registry import theorem as find_theorem
from pacbounds.validation import UNCONSTRAINED, validate_number
lazy from pacbounds.report.canvas import Figure

DEFAULT_POINT_COUNT = 64
MAX_POINTS = 2000
MAX_CURVES = 40
_LOG_SCALE_RATIO = 100
# If a failure probability exceeds 1, the y axis starts at this power of ten.
_MIN_LOG_PROBABILITY = -12.0
_AXIS_LABELS = {
    "m": "examples m",
    "samples": "examples m",
    "eps": "error ε",
    "error": "true error ε",
    "train_error": "training error",
    "gap": "gap ε",
    "delta": "failure probability δ",
    "P": "failure probability δ",
    "d": "VC dimension d",
    "W": "weights W",
    "N": "nodes N",
    "l": "non-zero weights l",
    "n": "inputs n",
}
_GREEK_LETTERS = {"eps": "ε", "delta": "δ", "gamma": "γ"}


type Curve = Callable[[int | Fraction], Answer]


class Axis(NamedTuple):
    """The variable on the x axis, and its values in ascending order."""

    name: str
    values: Sequence[int | Fraction]


def build_axis(name: str, values: str | Sequence[FormulaLike], *, is_integer: bool) -> Axis:
    """Build an axis from a sequence, or from a range such as "10..500". A wide range is log-spaced."""
    if not isinstance(values, str):
        if not isinstance(values, Sized) or not 2 <= len(values) <= MAX_POINTS:
            raise InputError(f"a plot takes 2 to {MAX_POINTS:,} values of {name}, or a range such as 10..500")
        numbers = [_validate_axis_value(value, name) for value in values]
    else:
        endpoints = [_validate_axis_value(endpoint, name) for endpoint in values.split("..")]
        if len(endpoints) != 2 or not endpoints[0] < endpoints[1]:
            raise InputError(
                f"write the range of {name} from low to high, as in 10..500, not {quote_value(values)}"
            )
        low, high = map(float, endpoints)
        fractions = (step / (DEFAULT_POINT_COUNT - 1) for step in range(1, DEFAULT_POINT_COUNT - 1))
        interior = (
            low * (high / low) ** s if high > _LOG_SCALE_RATIO * low > 0 else low + (high - low) * s
            for s in fractions
        )
        numbers = [endpoints[0], *(Fraction(f"{value:.4g}") for value in interior), endpoints[1]]
    return Axis(name, sorted({round(number) if is_integer else number for number in numbers}))


def _validate_axis_value(value: FormulaLike, name: str) -> int | Fraction:
    number = validate_number(value, name, UNCONSTRAINED)
    if is_symbolic(number) or not -1e300 < number < 1e300:
        raise InputError(f"a plot needs numbers below 1e300 for {name}, not {quote_value(value)}")
    return number if isinstance(number, int | Fraction) else Fraction(float(number))


def draw_curves(
    axis: Axis,
    bounds: Mapping[str, Curve],
    *,
    title: str,
    ratio: Mapping[str, Curve] | None = None,
    ratio_label: str = "",
    path: str | PathLike[str] | None = None,
) -> Figure:
    """Draw each of `bounds`, with a gap where it does not apply. `ratio` maps labels to divisors."""
    path = None if path is None else validate_figure_path(path)
    if len(bounds) > MAX_CURVES:
        raise InputError(f"a plot has at most {MAX_CURVES} curves")
    errors: list[Exception] = []
    answers = {label: _evaluate_curve(bound, axis, errors) for label, bound in bounds.items()}
    log_curves = {label: list(map(_compute_log10, curve_answers)) for label, curve_answers in answers.items()}
    for label, divisor in (ratio or {}).items():
        log_curves[label] = [
            a - _compute_log10(b)
            for a, b in zip(log_curves[label], _evaluate_curve(divisor, axis, errors), strict=True)
        ]
    log_curves = {label: curve for label, curve in log_curves.items() if any(map(math.isfinite, curve))}
    if not log_curves:
        raise errors[0] if errors else NotApplicableError("no bound is positive anywhere in this range")
    first_answer = next(answer for curve_answers in answers.values() for answer in curve_answers if answer)
    y_label = ratio_label or _AXIS_LABELS.get(first_answer.quantity, first_answer.quantity)
    figure, axes = create_figure(_AXIS_LABELS.get(axis.name, axis.name), y_label, title)
    min_log = _MIN_LOG_PROBABILITY if first_answer.quantity in ("P", "delta") and not ratio else -math.inf
    _draw_log_curves(
        axes,
        list(map(float, axis.values)),
        log_curves,
        min_log,
        shade_vacuous=first_answer.is_probability and not ratio,
    )
    if len(log_curves) > 1:
        add_legend(figure)
    return save_figure(figure, path)


def _evaluate_curve(bound: Curve, axis: Axis, errors: list[Exception]) -> list[Answer | None]:
    curve_answers: list[Answer | None] = []
    for value in axis.values:
        try:
            curve_answers.append(bound(value))
        except (NotApplicableError, UndefinedError, InputError) as error:
            errors.append(error)
            curve_answers.append(None)
    return curve_answers


def _compute_log10(answer: Answer | None) -> float:
    if answer and answer.is_symbolic:
        raise InputError(f"a plot needs a number for each symbol in {quote_value(answer.value_text())}")
    return compute_float_log(answer.value) / math.log(10) if answer and answer.value > 0 else math.nan


def _draw_log_curves(
    axes: Axes, xs: list[float], log_curves: dict[str, list[float]], min_log: float, *, shade_vacuous: bool
) -> None:
    finite_values = [value for curve in log_curves.values() for value in curve if math.isfinite(value)]
    low, high = min(finite_values), max(finite_values)
    shade_vacuous = shade_vacuous and high >= 0
    low = max(low, min_log) if shade_vacuous else low
    # A bound far above 1 is vacuous, and would compress the rest of the y axis.
    y_max = min(high, max(0.5, -low / 8)) if shade_vacuous else high
    fits_in_float = low > -300 and y_max < 300
    for index, (label, curve) in enumerate(log_curves.items()):
        ys = [10 ** min(max(value, -305), 305) for value in curve] if fits_in_float else curve
        axes.plot(xs, ys, label=label.lstrip("_"), linewidth=1.6, **get_line_style(index))
    axes.set_xscale("log" if xs[-1] > _LOG_SCALE_RATIO * xs[0] > 0 else "linear")
    axes.set_xlim(xs[0], xs[-1])
    if not fits_in_float:
        axes.set_ylabel(f"log₁₀ of {axes.get_ylabel()}", parse_math=False)
    elif y_max - low > 1.5:
        axes.set_yscale("log")
    else:
        axes.yaxis.set_major_formatter("{x:,.7g}")
    if shade_vacuous:
        y_min, y_one, y_limit = min(low, -0.3) * 1.04, 0.0, max(y_max, 0.15, -low / 15)
        if fits_in_float:
            y_min, y_one, y_limit = 10**y_min if y_max - low > 1.5 else 0.0, 1.0, 10**y_limit
        axes.set_ylim(y_min, y_limit)
        axes.axhspan(y_one, y_limit, color="0.88", zorder=0, linewidth=0)
        axes.text(0.99, 0.985, "vacuous", transform=axes.transAxes, ha="right", va="top", color="0.35")


def plot(
    *theorems: str | Theorem,
    ratio: bool = False,
    path: str | PathLike[str] | None = None,
    **values: FormulaLike | Sequence[FormulaLike],
) -> Figure:
    """Plot theorems over one of their symbols. Every plotted point is a certified value.

    Parameters
    ----------
    *theorems : str or Theorem
    ratio : bool, default False
        Plot the first of two theorems divided by the second.
    path : str or path-like, optional
        A .png, .pdf or .svg file to write.
    **values
        The value of each symbol. Exactly one is the x axis: text such as ``"10..500"``, a `range` or an
        array. A list gives one curve for each of its values.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot("holden_phi_net", W=range(10, 50, 10), eps=[0.25, 0.125])
    >>> len(figure.axes[0].lines)
    2
    """
    records = [find_theorem(name) for name in theorems]
    if not records or (ratio and len(records) != 2):
        raise InputError("a ratio takes two theorems" if ratio else "name a theorem to plot")
    ranges = [name for name, value in values.items() if _is_range(value)]
    if len(ranges) != 1:
        raise InputError("give exactly one symbol a range, as in W=10..500")
    axis = build_axis(
        ranges[0],
        cast(Sequence[FormulaLike], values[ranges[0]]),
        is_integer=records[0].domain(ranges[0]).is_integer,
    )
    lists = {name: value for name, value in values.items() if isinstance(value, list | tuple)}
    fixed_values = {name: value for name, value in values.items() if name not in (*lists, axis.name)}
    if math.prod(map(len, lists.values())) > MAX_CURVES:
        raise InputError(f"a plot has at most {MAX_CURVES} curves")
    if unused_names := sorted(
        set(values) - {name for record in records for name in _select_arguments(record, values)}
    ):
        raise InputError(f"none of these theorems has a symbol {quote_value(unused_names[0])}")

    def build_curve(record: Theorem, choice: Mapping[str, object]) -> Curve:
        evaluate: Callable[..., Answer] = record.evaluate
        return lambda x: evaluate(**_select_arguments(record, {**fixed_values, **choice, axis.name: x}))

    bounds: dict[str, Curve] = {}
    divisors: dict[str, Curve] = {}
    for record, *row in product(records[:1] if ratio else records, *lists.values()):
        choice = dict(zip(lists, row, strict=True))
        name = record.name if len(records) > 1 and not ratio else ""
        label = ", ".join(filter(None, [name, format_assignments(choice)]))
        bounds[label] = build_curve(record, choice)
        if ratio:
            divisors[label] = build_curve(records[1], choice)
    title = ", ".join(
        filter(None, [records[0].name if len(records) == 1 else "", format_assignments(fixed_values)])
    )
    ratio_label = " / ".join(record.name for record in records) if ratio else ""
    return draw_curves(axis, bounds, title=title, ratio=divisors, ratio_label=ratio_label, path=path)


def format_assignments(values: Mapping[str, object]) -> str:
    """Format fixed values for a title or a legend, as in "W = 500, ε = 1/4"."""
    return ", ".join(
        f"{_GREEK_LETTERS.get(name, name)} = {format_value(value)}" for name, value in values.items()
    )


def _is_range(value: object) -> bool:
    if isinstance(value, str):
        return ".." in value
    return isinstance(value, range) or bool(getattr(value, "ndim", 0))


def _select_arguments(record: Theorem, values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if name in record.accepted or name == "case"}

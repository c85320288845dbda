"""The three results of `pacbounds shatter`, each as JSON and as text."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import comb
from typing import NotRequired, TypedDict, Unpack

from networks import shattering
from networks.bases import Polynomial
from networks.shattering.features import FeatureMatrix
from networks.shattering.scaled_points import ScaledPoints
from pacbounds.cli.output import ExitCode
from pacbounds.cli.shattering.rounding import is_rounding_sensitive
from pacbounds.cli.table import Label, Table
from pacbounds.errors import InputError, quote_value
from pacbounds.report.shattering_text import format_headline, format_list, format_sign

MAX_EQUATION_LENGTH = 200

_POSITIVE_BY_NEGATIVE = {
    "-": "+", "-ve": "+ve", "no": "yes", "n": "y", "false": "true", "f": "t", "neg": "pos",
    "negative": "positive", "minus": "plus", "out": "in", "outside": "inside", "absent": "present",
}  # fmt: skip


class SearchOptions(TypedDict):
    """The options of a search that `networks` has its own default for."""

    max_seconds: NotRequired[float]


@dataclass
class Report:
    """A headline with named details, and the same result as the `content` of a JSON object."""

    headline: str
    content: dict[str, object]
    exit_code: ExitCode
    details: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"{name:14}{text}" for name, text in self.details.items())])

    def describe_columns(
        self, table: Table, columns: list[int], is_sensitive: bool | None, subject: str
    ) -> None:
        """Add the names of the coordinates, and a note if the `subject` may depend on their rounding."""
        names = [*map(table.get_name, columns)]
        skipped_names = [*map(table.get_name, sorted({*range(len(table.columns))} - {*columns}))]
        self.content |= {"columns": names, "rounding_sensitive": is_sensitive}
        if is_sensitive is not False:
            cause = (
                "some points are within rounding error of a degenerate position"
                if is_sensitive
                else "the coordinates appear to be rounded"
            )
            self.content["note"] = self.details["note"] = (
                f"the {subject} may rest on the last digits: {cause}"
            )
        self.details["coordinates"] = format_list(names) + (
            f" (not {format_list(skipped_names)})" if skipped_names else ""
        )


@dataclass
class PointSet:
    """The rational `points` in `columns` of `table`, and the Φ-net that labels them."""

    table: Table
    columns: list[int]
    points: list[tuple[Fraction, ...]] | ScaledPoints
    basis: Polynomial

    def count_dichotomies(
        self, *, threads: int | None, progress: bool, **options: Unpack[SearchOptions]
    ) -> Report:
        """Report the number of dichotomies, its upper bounds, and a labelling that is not realised."""
        points, basis = FeatureMatrix(self.points, self.basis), self.basis
        count = shattering.count_dichotomies(points, basis, threads=threads, progress=progress, **options)
        weight_count = basis.size(len(self.columns))
        cover = shattering.cover_count(count.points, weight_count)
        sauer = sum(comb(count.points, i) for i in range(min(weight_count, count.points) + 1))
        subset = [index + 1 for index in shattering.largest_shattered_subset(points, basis).indices]
        report = Report(
            format_headline(count.value, count.points, len(self.points)),
            {"value": count.value, "exact": count.exact, "points": count.points},
            ExitCode.ANSWERED if count.exact else ExitCode.UNKNOWN,
        )
        self._describe_input(report, "count")
        report.content |= {"cover": cover, "sauer": sauer, "shattered": count.shattered}
        report.content |= {"largest_shattered": subset, "failing": None}
        largest_subset_text = f"{len(subset)} points at most, such as {{{format_list(subset)}}}"
        report.details |= {
            "Cover's bound": f"{cover:,} (reached)" if cover == count.value else f"{cover:,}",
            "Sauer's bound": f"{sauer:,}",
            "shattered": "all the points" if count.shattered else largest_subset_text,
        }
        if (failure := shattering.failing_labelling(points, basis)) is not None:
            report.details["not realised"] = format_list([*map(format_sign, failure.labels)], " ")
            report.content["failing"], report.details["because"] = _describe_conflict(failure)
        return report

    def decide_labelling(self, label_column: int) -> Report:
        """Report weights that realise the labels in `label_column`, or a proof that there are none."""
        positive_label, signs = read_signs(self.table, label_column)
        table = self.table
        separation = shattering.separate(self.points, signs, self.basis)
        report = Report(
            f"this labelling is {'realised' if separation.separable else 'not realised'}",
            {"separable": separation.separable, "exact": True, "positive": str(positive_label)},
            ExitCode.ANSWERED if separation.separable else ExitCode.REFUTED,
        )
        self._describe_input(report, "answer")
        report.details["positive"] = quote_value(positive_label)
        if separation.weights is None:
            conflict, report.details["because"] = _describe_conflict(separation)
            report.content |= conflict
        else:
            names = self.basis.names(
                [table.get_name(c) if table.names else f"x{c + 1}" for c in self.columns]
            )
            pairs = [f"{name}: {weight}" for name, weight in zip(names, separation.weights, strict=True)]
            report.content |= {"features": names, "weights": separation.weights}
            report.details["weights"] = format_list(pairs)
        return report

    def _describe_input(self, report: Report, subject: str) -> None:
        degree, bias, weight_count = self.basis.degree, self.basis.bias, self.basis.size(len(self.columns))
        family = "halfspaces" if degree == 1 else f"polynomials of degree {degree}"
        report.content |= {"degree": degree, "bias": bias, "weight_count": weight_count}
        is_sensitive = is_rounding_sensitive(self.table, self.columns, self.points, self.basis)
        report.describe_columns(self.table, self.columns, is_sensitive, subject)
        report.details["net"] = f"{family}, {'with' if bias else 'without'} a bias, W = {weight_count}"


def read_signs(table: Table, label_column: int) -> tuple[Label, list[bool]]:
    """Return the positive class of `label_column`, and whether each row has it."""
    labels = table.select_columns([label_column]).parse_labels()
    classes = set(labels.values())
    if len(classes) > 2:
        name = quote_value(table.get_name(label_column))
        raise InputError(f"{name} has {len(classes)} different labels, and a dichotomy has two")
    positive_label = _select_positive_class(classes)
    return positive_label, [labels[cell] == positive_label for cell in table.columns[label_column]]


def report_vc_dimension(table: Table, columns: list[int], **options: Unpack[SearchOptions]) -> Report:
    """Report the VC dimension of the finite class whose hypotheses are the rows of `table`."""
    rows = table.parse_numbers(columns)
    dimension = shattering.table_vc_dimension(rows, **options)
    names, hypothesis_count = [table.get_name(columns[index]) for index in dimension.indices], len(set(rows))
    content = {"value": dimension.value, "exact": dimension.exact, "upper": dimension.upper}
    return Report(
        f"VC dimension {dimension} ({hypothesis_count:,} distinct hypotheses on {len(columns):,} points)",
        {**content, "hypotheses": hypothesis_count, "largest_shattered": names},
        ExitCode.ANSWERED if dimension.exact else ExitCode.UNKNOWN,
        {"shattered": format_list(names) or "no point"},
    )


def _select_positive_class(classes: set[Label]) -> Label:
    """Return the greater number, the affirmative word, or else the last in alphabetical order."""
    if not any(isinstance(label, str) for label in classes):
        return max(classes) if len(classes) == 2 else Fraction(1)
    label_by_name = {str(label).casefold(): label for label in sorted(classes, key=str)}
    name = max(label_by_name, key=lambda name: (name not in _POSITIVE_BY_NEGATIVE, name))
    return _POSITIVE_BY_NEGATIVE.get(name, label_by_name[name]) if len(classes) == 1 else label_by_name[name]


def _describe_conflict(separation: shattering.Separation) -> tuple[dict[str, object], str]:
    """Return the certificate that no weights realise a labelling, as JSON content and as text."""
    point_numbers = [index + 1 for index in separation.conflict or ()]
    multipliers = filter(None, separation.certificate or ())
    terms = [
        f"{format_sign(separation.labels[number - 1])} {multiplier}·φ(p{number})"
        for number, multiplier in zip(point_numbers, multipliers, strict=True)
    ]
    text = " ".join(terms).removeprefix("+ ") + " = 0"
    if len(text) > MAX_EQUATION_LENGTH:
        text = f"points {format_list(point_numbers)} conflict (--json has the certificate)"
    return {
        "labels": separation.labels,
        "conflict": point_numbers,
        "certificate": separation.certificate,
    }, text

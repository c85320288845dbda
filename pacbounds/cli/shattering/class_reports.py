"""The results of `pacbounds shatter` for a --class, or for coordinates that are algebraic numbers."""

from pathlib import Path

from networks.algebraic import to_algebraic_points
from networks.bases import Polynomial
from networks.concepts import ConceptClass, PhiNets
from networks.concepts.dichotomies import DichotomySet
from networks.validation import MatrixLike
from pacbounds import classes
from pacbounds.cli.output import ExitCode
from pacbounds.cli.shattering.reports import Report, read_signs
from pacbounds.cli.shattering.rounding import is_class_rounding_sensitive
from pacbounds.cli.table import Table
from pacbounds.errors import quote_value
from pacbounds.experiments.concept_factory import build_concept_class
from pacbounds.report.shattering import summarize_dichotomies


class ClassQuestion:
    """The `points` in `columns` of `table`, and the class `cls` or else the Φ-nets on `basis`."""

    def __init__(
        self,
        table: Table,
        columns: list[int],
        points: MatrixLike,
        cls: str | None,
        basis: Polynomial | None,
        function: str | None,
        progress: bool,
        max_seconds: float = 3600,
    ) -> None:
        self._table, self._columns, rows = table, columns, to_algebraic_points(points, table.source)
        concept: ConceptClass
        if cls is None and basis is not None:
            self._hypotheses = classes.phi_net(basis.size(len(columns)), bias=basis.bias)
            concept = PhiNets(basis, strict=True)
        else:
            self._hypotheses = classes.to_class(cls or "")
            concept = build_concept_class(self._hypotheses, rows, basis, function)
        self._dichotomies = DichotomySet(rows, concept, max_seconds, progress)

    def count(self, picture: Path | None) -> Report:
        """Report the number of dichotomies, and plot them to `picture` if it is given."""
        result = summarize_dichotomies(self._hypotheses, self._dichotomies)
        report = self._describe_input(
            Report(result.headline, {**result.to_json()}, ExitCode.ANSWERED), "count"
        )
        report.details |= result.details
        if picture:
            result.plot(picture)
        return report

    def decide(self, label_column: int) -> Report:
        """Report a hypothesis that realises the labels in `label_column`, or that there is none."""
        positive_label, signs = read_signs(self._table, label_column)
        witness = self._dichotomies.find_witness(signs)
        names = [self._table.get_name(c) if self._table.names else f"x{c + 1}" for c in self._columns]
        rule = witness and witness.describe(names)
        content = {"separable": bool(rule), "exact": True, "positive": str(positive_label), "witness": rule}
        report = Report(
            f"this labelling is {'realised' if rule else 'not realised'}",
            {**content, "class": self._hypotheses.name},
            ExitCode.ANSWERED if rule else ExitCode.REFUTED,
        )
        self._describe_input(report, "answer")
        report.details |= {"class": self._hypotheses.name, "positive": quote_value(positive_label)}
        if rule:
            report.details["witness"] = rule
        return report

    def _describe_input(self, report: Report, subject: str) -> Report:
        points, concept = self._dichotomies.coordinates, self._dichotomies.hypotheses
        is_sensitive = is_class_rounding_sensitive(self._table, self._columns, points, concept)
        report.describe_columns(self._table, self._columns, is_sensitive, subject)
        return report

"""The exact number of dichotomies of given points, beside the catalogue's bound on it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike

from numpy.typing import ArrayLike

from networks.bases import Basis
from networks.concepts import Hypothesis, ThresholdNets
from networks.concepts.dichotomies import DichotomySet
from networks.errors import NetworkError
from networks.multilayer import EquivalenceNet
from networks.parallel import ProgressCallback
from networks.shattering import ShatteredSet
from networks.validation import MatrixLike
from pacbounds.classes import HypothesisClass, to_class
from pacbounds.classes.registry import ClassLike
from pacbounds.errors import InputError
from pacbounds.experiments.concept_factory import build_concept_class, parse_points, translate_errors
from pacbounds.formula.digits import format_count, format_integer
from pacbounds.numeric.evaluation import Number
from pacbounds.rendering.document import Document, Paragraph, Table
from pacbounds.rendering.renderable import Json, Renderable
from pacbounds.report.shattering_text import format_headline, format_list, format_sign
lazy from pacbounds.models import from_model
lazy from pacbounds.report.canvas import Figure
lazy from pacbounds.report.dichotomies import plot_dichotomy_set

SUBSET_SEARCH_SECONDS = 0.2


@dataclass(frozen=True, repr=False)
class Shattering(Renderable):
    """The result of `shatter`.

    Attributes
    ----------
    hypotheses : HypothesisClass
    dichotomies : networks.DichotomySet
        An iterable of the labellings.
    value : int
        The exact number of labellings.
    growth_bound : int
        The catalogue's upper bound for any set of this many distinct points.
    largest_shattered : networks.ShatteredSet
        The largest shattered subset that a short search found. Its `exact` says whether none is larger.
    unrealized : dict or None
        Labels for a few points, by index, that no hypothesis gives. None if the points are shattered, or
        if the search for them is too large.

    Examples
    --------
    >>> import pacbounds as pb
    >>> result = pb.shatter("intervals", [1, 2, 3])
    >>> result.value, result.growth_bound, result.find_witness([0, 1, 1])
    (7, 7, 1.5 < x1 < 3.5)
    """

    hypotheses: HypothesisClass
    dichotomies: DichotomySet
    value: int
    growth_bound: Number
    largest_shattered: ShatteredSet
    unrealized: dict[int, int] | None

    @property
    def shattered(self) -> bool:
        """Whether every labelling of the distinct points is realised."""
        return self.dichotomies.shattered

    @property
    def _is_subset_largest(self) -> bool:
        return self.largest_shattered.exact or self.largest_shattered.value == self.hypotheses.vc.upper

    def find_witness(self, labels: ArrayLike | Iterable[int]) -> Hypothesis | None:
        """Return a hypothesis that gives `labels`, checked exactly, or None if the class has none."""
        with translate_errors():
            return self.dichotomies.find_witness(labels)

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """Plot up to 48 labellings with their witnesses, and save the figure to `path` if it is given."""
        points = format_count(self.dichotomies.points, "point")
        title = f"{self.hypotheses.name:.50}: {self.value:,} dichotomies of {points}"
        with translate_errors():
            return plot_dichotomy_set(self.dichotomies, self.unrealized, title, path)

    @property
    def headline(self) -> str:
        """The count, as a sentence."""
        return format_headline(self.value, self.dichotomies.points, len(self.dichotomies.coordinates))

    @property
    def details(self) -> dict[str, str]:
        """The other results, as text by name. Points are numbered from 1."""
        bound, subset = self.growth_bound, self.largest_shattered
        details = {"class": f"{self.hypotheses.name}: {self.hypotheses.description}"}
        if (state_count := self.dichotomies.state_count) is not None:
            details["states"] = f"{state_count:,} sequences of the states of all nodes"
        details["growth bound"] = (
            format_integer(bound, grouped=True) if isinstance(bound, int) else str(bound)
        )
        if bound == self.value:
            details["growth bound"] += " (reached)"
        details["shattered"] = "all the points"
        if not self.shattered:
            size = (
                f"{format_count(subset.value, 'point')} at {'most' if self._is_subset_largest else 'least'}"
            )
            details["shattered"] = f"{size}, such as {{{format_list([i + 1 for i in subset.indices])}}}"
        if self.unrealized:
            details["not realised"] = format_list(
                [f"p{i + 1} {format_sign(y)}" for i, y in self.unrealized.items()]
            )
        return details

    def to_document(self) -> Document:
        rows = [(name, t"{text}") for name, text in self.details.items()]
        return [Paragraph([t"{self.headline}"]), Table((), rows, "lp")]

    def to_json(self) -> dict[str, Json]:
        """Return the content of ``pacbounds shatter --class CLASS --json``."""
        unrealized_labelling, bound = self.unrealized, self.growth_bound
        return {
            "value": self.value,
            "exact": True,
            "points": self.dichotomies.points,
            "class": self.hypotheses.name,
            "states": self.dichotomies.state_count,
            "growth_bound": bound if isinstance(bound, int) else str(bound),
            "shattered": self.shattered,
            "largest_shattered": [index + 1 for index in self.largest_shattered.indices],
            "largest_shattered_exact": self._is_subset_largest,
            "failing": None
            if unrealized_labelling is None
            else {
                "labels": [unrealized_labelling.get(i, 0) for i in range(len(self.dichotomies.coordinates))],
                "conflict": [index + 1 for index in unrealized_labelling],
            },
        }


def summarize_dichotomies(hypotheses: HypothesisClass, dichotomies: DichotomySet) -> Shattering:
    """Count `dichotomies`, which are those of `hypotheses`, and search them for the other results."""
    value, dimension, unrealized_labelling = dichotomies.value, hypotheses.vc.upper, None
    max_size = None if dimension is None or dichotomies.shattered else int(dimension)
    subset = dichotomies.find_shattered_subset(max_size=max_size, max_seconds=SUBSET_SEARCH_SECONDS)
    with suppress(NetworkError):  # The search exceeds a limit on time or memory.
        unrealized_labelling = dichotomies.find_unrealized_labelling()
    return Shattering(
        hypotheses, dichotomies, value, hypotheses.growth(dichotomies.points), subset, unrealized_labelling
    )


def shatter(
    cls: ClassLike | EquivalenceNet,
    points: MatrixLike,
    *,
    basis: Basis | None = None,
    function: str | None = None,
    max_seconds: float | None = 3600,
    progress: ProgressCallback | bool | None = None,
) -> Shattering:
    """Count exactly the labellings that a class realises on given points.

    Parameters
    ----------
    cls : HypothesisClass, str or networks.EquivalenceNet
        A concrete class, such as "boxes(2)", or a threshold network with or without tied weights.
    points : array_like of shape (n_points, n_inputs)
        Numbers, or algebraic numbers as text or sympy expressions, such as "sqrt(3)/2".
    basis : networks.Basis, optional
        The basis functions of a ``phi_net`` in `cls`.
    function : {"and", "or", "xor", "majority"}, optional
        The function of a ``boolean`` in `cls`.
    max_seconds : float or None, default 3600
        The limit on the estimated running time.
    progress : bool or callable, optional
        As for `networks.count_dichotomies`.

    Returns
    -------
    Shattering

    Raises
    ------
    InputError
        If `cls` is not concrete, or takes points of another dimension.
    UndecidedError
        If the estimated running time exceeds `max_seconds`.

    Examples
    --------
    >>> import pacbounds as pb
    >>> pb.shatter("boxes(2)", [(0, 1), (1, 0), (2, 1), (1, 2)]).shattered
    True
    >>> hexagon = [(1, 0), (-1, 0), *((x, y) for x in (0.5, -0.5) for y in ("sqrt(3)/2", "-sqrt(3)/2"))]
    >>> pb.shatter("polynomial(2, 2)", hexagon).value
    62
    """
    with translate_errors():
        rows = parse_points(points)
        if not isinstance(cls, EquivalenceNet):
            concept = build_concept_class(hypotheses := to_class(cls), rows, basis, function)
        elif basis is None and function is None:
            concept, hypotheses = ThresholdNets(cls), from_model(cls)
        else:
            raise InputError("a threshold network takes no basis and no function")
        return summarize_dichotomies(hypotheses, DichotomySet(rows, concept, max_seconds, progress))

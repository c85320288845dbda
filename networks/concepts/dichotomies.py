"""The dichotomies of given points under any concept class: counts, witnesses and shattered subsets."""

import time
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from networks.algebraic import AlgebraicNumber, Point, to_algebraic_points
from networks.concepts.base import ConceptClass, validate_concept_class
from networks.concepts.hypotheses import Hypothesis
from networks.concepts.sample import Sample, to_mask
from networks.concepts.threshold_nets import NetworkStates, ThresholdNets, compute_product_bound, validate_net
from networks.errors import NetworkError
from networks.multilayer.net import EquivalenceNet
from networks.parallel import ProgressCallback, open_progress_reporter
from networks.shattering.budget import Budget
from networks.shattering.counting import validate_max_seconds
from networks.shattering.dimension import ShatteredSet
from networks.shattering.separation import validate_labels
from networks.validation import MatrixLike, validate_integer


def build_sample(rows: Sequence[Point], max_seconds: float | None) -> tuple[Sample, list[int]]:
    """Return the distinct `rows`, and the index among them of each row."""
    if not rows or not rows[0]:
        raise NetworkError("points must have at least one point, with at least one coordinate")
    # Pairs of integers hash several times faster than fractions.
    keys = (
        tuple([x if isinstance(x, AlgebraicNumber) else x.as_integer_ratio() for x in row]) for row in rows
    )
    index_by_key: dict[Hashable, int] = {}
    indices = [index_by_key.setdefault(key, len(index_by_key)) for key in keys]
    points = list(dict(zip(indices, rows, strict=True)).values())
    return Sample(points, Budget(len(points), validate_max_seconds(max_seconds))), indices


@contextmanager
def report_progress(sample: Sample, progress: ProgressCallback | bool | None) -> Iterator[None]:
    previous_callback = sample.budget.report_progress
    with open_progress_reporter(progress) as sample.budget.report_progress:
        try:
            yield
        finally:
            sample.budget.report_progress = previous_callback


class DichotomySet:
    """The labellings that a class realizes on given points, as returned by `find_dichotomies`.

    Each result is computed when it is first needed. Iteration yields each labelling once, as a tuple with
    -1 or 1 for each point.

    Attributes
    ----------
    hypotheses : ConceptClass
    coordinates : list of tuple
        The exact points, including duplicates.
    points : int
        The number of distinct points.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> result = find_dichotomies([1, 2, 3], concepts.Intervals())
    >>> result.value, result.find_unrealized_labelling()
    (7, {0: 1, 1: -1, 2: 1})
    """

    def __init__(
        self,
        coordinates: list[Point],
        hypotheses: ConceptClass,
        max_seconds: float | None,
        progress: ProgressCallback | bool | None,
    ) -> None:
        self.coordinates, self.hypotheses, self._progress = coordinates, hypotheses, progress
        self._sample, self._indices = build_sample(coordinates, max_seconds)
        self._first_rows = np.unique(self._indices, return_index=True)[1].tolist()
        self.points = self._sample.size

    @cached_property
    def value(self) -> int:
        """The exact number of labellings."""
        with report_progress(self._sample, self._progress):
            return self.hypotheses.get_count(self._sample)

    @property
    def shattered(self) -> bool:
        """Whether every labelling of the distinct points is realized."""
        return self.value == 1 << self.points

    @property
    def state_count(self) -> int | None:
        """For `ThresholdNets`, the number of sequences of states of all nodes. Otherwise None."""
        if isinstance(self.hypotheses, ThresholdNets) and self.value:
            return self.hypotheses.get_states(self._sample).state_count
        return None

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        for mask in self.hypotheses.iter_masks(self._sample):
            yield tuple(np.where(self._sample.to_flags(mask)[self._indices], 1, -1).tolist())

    def find_witness(self, labels: ArrayLike | Iterable[int]) -> Hypothesis | None:
        """Return a hypothesis that gives `labels`, checked exactly, or None if the class has none.

        The labels are -1 and 1, 0 and 1, or booleans.
        """
        flags = np.array(validate_labels(labels, len(self._indices))) > 0
        distinct_flags = flags[self._first_rows]
        with report_progress(self._sample, self._progress):
            witness = self.hypotheses.find_hypothesis(self._sample, to_mask(distinct_flags))
        if witness is None or (distinct_flags[self._indices] != flags).any():
            return None
        predictions = witness.evaluate(np.array(self._sample.points, object))
        assert (predictions == distinct_flags).all(), f"the witness {witness} gives another labelling"
        return witness

    def find_shattered_subset(
        self, *, max_size: int | None = None, max_seconds: float | None = 60
    ) -> ShatteredSet:
        """Return a largest shattered subset, whose size is a lower bound on the VC dimension of the class.

        The search stops at `max_size` points, or after `max_seconds` of CPU time, with a proved upper bound.
        """
        upper = self.value.bit_length() - 1
        target = upper if max_size is None else min(upper, validate_integer(max_size, "max_size"))
        best_subset = list(range(target)) if self.shattered else []
        deadline = time.process_time() + float(validate_max_seconds(max_seconds))
        subset, candidate = list[int](), 0
        # Subsets of a shattered set are shattered, so the search extends only shattered sets.
        while len(best_subset) < target and time.process_time() < deadline:
            if len(subset) + self.points - candidate > len(best_subset) and candidate < self.points:
                if self.hypotheses.shatters(self._sample, [*subset, candidate]):
                    subset.append(candidate)
                    best_subset = max(best_subset, subset[:], key=len)
                candidate += 1
            elif subset:
                candidate = subset.pop() + 1
            else:
                target = upper = len(best_subset)
        return ShatteredSet(tuple(self._first_rows[i] for i in best_subset), upper)

    def find_unrealized_labelling(self) -> dict[int, int] | None:
        """Return labels for a few points, by index, that no hypothesis gives, or None if shattered."""
        if self.shattered:
            return None
        size = next(
            n for n in range(1, self.points + 1) if not self.hypotheses.shatters(self._sample, range(n))
        )
        indices = list(range(size))
        for index in range(size - 1):
            if not self.hypotheses.shatters(
                self._sample, other_indices := [i for i in indices if i != index]
            ):
                indices = other_indices
        pattern = self.hypotheses.find_missing_pattern(self._sample, indices)
        return {self._first_rows[index]: 1 if pattern >> k & 1 else -1 for k, index in enumerate(indices)}

    def __repr__(self) -> str:
        return f"<DichotomySet of {self.hypotheses!r} on {self.points:,} points>"


def find_dichotomies(
    points: MatrixLike,
    hypotheses: ConceptClass,
    *,
    max_seconds: float | None = 3600,
    progress: ProgressCallback | bool | None = None,
) -> DichotomySet:
    """Find exactly which labellings of given points a class realizes.

    Parameters
    ----------
    points : array_like of shape (n_points, n_inputs)
        Rational numbers, or sympy numbers that are built from roots and from cos, sin and tan of rational
        multiples of pi. A float is read as its decimal representation.
    hypotheses : ConceptClass
        A class from `networks.concepts`.
    max_seconds, progress
        As for `count_dichotomies`. The limit applies to the forecast of each stage of the enumeration.

    Returns
    -------
    DichotomySet
        Its attributes and methods raise `TooCostlyError` if a forecast exceeds `max_seconds`.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> result = find_dichotomies([(0, 0), (0, 1), (1, 0), (1, 1)], concepts.Boxes())
    >>> result.value, result.find_witness([1, 1, 0, 0])
    (10, -0.2 < x1 < 0.5 and -0.2 < x2 < 1.3)
    """
    return DichotomySet(
        to_algebraic_points(points), validate_concept_class(hypotheses), max_seconds, progress
    )


@dataclass(frozen=True)
class NetworkCount:
    """The result of `count_network_states`.

    Attributes
    ----------
    outputs, states : int
        The exact numbers of sequences of the outputs, and of the states of all nodes, over all weights.
    product_bound : int
        Shawe-Taylor's upper bound on `states`.
    points : int
        The number of distinct points.

    Examples
    --------
    >>> import networks
    >>> networks.count_network_states(networks.ThresholdNet.layers([1, 1]), [0, 1, 2])
    NetworkCount(outputs=6, states=6, product_bound=6, points=3)
    """

    outputs: int
    states: int
    product_bound: int
    points: int


def count_network_states(
    net: EquivalenceNet,
    points: MatrixLike,
    *,
    max_seconds: float | None = 3600,
    progress: ProgressCallback | bool | None = None,
) -> NetworkCount:
    """Count exactly the output sequences and the state sequences of a threshold network on given points.

    Parameters
    ----------
    net : ThresholdNet or EquivalenceNet
        A network with any number of outputs. Its current weights are ignored.
    points, max_seconds, progress
        As for `find_dichotomies`.

    Returns
    -------
    NetworkCount

    Raises
    ------
    TooCostlyError
        If the estimated running time exceeds `max_seconds`.

    Examples
    --------
    >>> import networks
    >>> square = [(0, 0), (0, 1), (1, 0), (1, 1)]
    >>> networks.count_network_states(networks.ThresholdNet.layers([2, 2, 1]), square)
    NetworkCount(outputs=16, states=1304, product_bound=2744, points=4)
    """
    sample, _ = build_sample(to_algebraic_points(points), max_seconds)
    with report_progress(sample, progress):
        states = NetworkStates(validate_net(net), sample)
    bound = compute_product_bound(net, sample.size)
    return NetworkCount(len(states.outputs), states.state_count, bound, sample.size)

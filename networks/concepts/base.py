"""The interface of a concept class: its labellings of a sample, as bit masks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from networks.concepts.hypotheses import Hypothesis
from networks.concepts.sample import Sample, to_mask, unpack_masks
from networks.errors import NetworkError
from networks.validation import Floats

_BLOCK_CELLS = 4_000_000


class Maximizer(NamedTuple):
    """For each row of per-point weights, `maximize` returns the greatest total weight of a positive set."""

    maximize: Callable[[Floats], Floats]
    steps_per_row: int


class ConceptClass(ABC):
    """A class of binary hypotheses whose labellings of given points can be enumerated exactly.

    Pass an instance to `networks.find_dichotomies` or `networks.compute_rademacher_complexity`.

    Examples
    --------
    >>> from networks import concepts
    >>> isinstance(concepts.Boxes(), concepts.ConceptClass)
    True
    """

    @abstractmethod
    def iter_masks(self, sample: Sample) -> Iterable[int]:
        """Yield each labelling of `sample` once."""

    @abstractmethod
    def count_masks(self, sample: Sample) -> int:
        """Return the number of labellings."""

    @abstractmethod
    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        """Return a hypothesis with this labelling, or None if the class has none."""

    def get_count(self, sample: Sample) -> int:
        return sample.compute_once((self, "count"), lambda: self.count_masks(sample))

    def get_masks(self, sample: Sample) -> Collection[int]:
        """Return all labellings, stored."""
        sample.budget.check_memory(self.get_count(sample))
        return sample.compute_once((self, "masks"), lambda: list(self.iter_masks(sample)))

    def shatters(self, sample: Sample, indices: Sequence[int]) -> bool:
        return self.count_masks(sample.select_points(indices)) == 1 << len(indices)

    def find_missing_pattern(self, sample: Sample, indices: Sequence[int]) -> int:
        """Return a labelling of the points `indices`, which are not shattered, that the class lacks."""
        return find_missing_mask(self.get_masks(sample.select_points(indices)))

    def build_maximizer(self, sample: Sample) -> Maximizer:
        masks = self.get_masks(sample)

        def maximize(weights: Floats) -> Floats:
            # The weights are integers whose absolute sum is below 2^24, so float32 is exact.
            max_sums, columns = np.full(len(weights), -np.inf), weights.T.astype(np.float32)
            for block in batched(masks, 1 + _BLOCK_CELLS // max(weights.shape), strict=False):
                max_sums = np.maximum(max_sums, (unpack_masks(block, sample.size) @ columns).max(axis=0))
            return max_sums

        return Maximizer(maximize, 1 + len(masks) * (sample.size + 30) // 2000)

    def __repr__(self) -> str:
        arguments = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({', '.join(arguments)})"


class TabulatedClass[Entry](ConceptClass):
    """A class that finds its labellings with duplicates, and so stores them, each with an `Entry`."""

    @abstractmethod
    def build_table(self, sample: Sample) -> Mapping[int, Entry]:
        """Return all labellings, each with the data from which its hypothesis is built."""

    @abstractmethod
    def build_hypothesis(self, sample: Sample, mask: int, entry: Entry) -> Hypothesis: ...

    def get_masks(self, sample: Sample) -> Mapping[int, Entry]:
        return sample.compute_once((self, "table"), lambda: self.build_table(sample))

    def iter_masks(self, sample: Sample) -> Iterable[int]:
        return self.get_masks(sample)

    def count_masks(self, sample: Sample) -> int:
        return len(self.get_masks(sample))

    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        table = self.get_masks(sample)
        return self.build_hypothesis(sample, mask, table[mask]) if mask in table else None

    def _project_masks(self, sample: Sample, indices: Sequence[int]) -> set[int]:
        return set(map(sum(1 << i for i in indices).__and__, self.get_masks(sample)))

    def shatters(self, sample: Sample, indices: Sequence[int]) -> bool:
        return len(self._project_masks(sample, indices)) == 1 << len(indices)

    def find_missing_pattern(self, sample: Sample, indices: Sequence[int]) -> int:
        rows = unpack_masks(self._project_masks(sample, indices), sample.size)[:, indices]
        return find_missing_mask(map(to_mask, rows))


def find_missing_mask(masks: Iterable[int]) -> int:
    present_masks = set(masks)
    return next(mask for mask in range(len(present_masks) + 1) if mask not in present_masks)


def validate_concept_class(value: object, name: str = "hypotheses") -> ConceptClass:
    if not isinstance(value, ConceptClass):
        raise NetworkError(
            f"{name} must be a class from networks.concepts, such as Boxes(), not {value!r:.60}"
        )
    return value

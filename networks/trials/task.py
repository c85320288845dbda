"""The base classes of tasks. A task is a hypothesis class, a distribution and a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from networks.errors import NetworkError
from networks.validation import to_exact_number, validate_count, validate_option

type Bools = NDArray[np.bool_]
MAX_CELLS = 50_000_000
MAX_TEST_POINTS = 100_000_000
# Test points are drawn in blocks of this many values, which fit in a core's cache.
TEST_BLOCK_CELLS = 60_000


class Outcome(NamedTuple):
    """The result of one trial.

    Attributes
    ----------
    mistakes : int or float
        The number of training examples that the learned hypothesis misclassifies. If the task has a real
        loss, the total training loss.
    disagreement : float
        The probability that it differs from the noiseless target. If the task has a real loss, the risk.
    tests : int, default 0
        The size of the holdout set on which `disagreement` was estimated, or 0 if that is exact.

    Examples
    --------
    >>> Outcome(mistakes=2, disagreement=0.05)
    Outcome(mistakes=2, disagreement=0.05, tests=0)
    """

    mistakes: float
    disagreement: float
    tests: int = 0


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A hypothesis class, a distribution and a learner. Subclass it as a frozen dataclass with `trial`.

    Parameters
    ----------
    noise : float, default 0
        The probability, below 1/2, that a label is flipped.
    learner : str, default "worst"
        One of the class attribute `learners`. "worst" is given the target, and searches for the largest
        true error among the hypotheses with no more mistakes than the target. "fewest-mistakes" is ERM,
        with ties broken toward the largest true error. "largest-gap" and "largest-one-sided-gap" attain the
        supremum over the class of the generalization gap.

    Examples
    --------
    The smallest interval [0, t] that contains a uniform sample:

    >>> import networks
    >>> class MaximumTask(networks.Task):
    ...     def trial(self, samples, rng):
    ...         return networks.Outcome(0, 1 - rng.random(samples).max())
    >>> print(f"{networks.run_trials(MaximumTask(), 9).errors.mean():.1f}")
    0.1
    """

    noise: float = 0.0
    learner: str = "worst"
    learners: ClassVar[tuple[str, ...]] = ("worst",)
    has_real_loss: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not 0 <= (noise := to_exact_number(self.noise, "noise")) < 0.5:
            raise NetworkError(f"noise must be at least 0 and below 1/2, not {self.noise!s:.40}")
        self._set_field("noise", float(noise))
        self._set_field("learner", validate_option(self.learner, "learner", self.learners))

    @abstractmethod
    def trial(self, samples: int, rng: Generator) -> Outcome:
        """Draw a target and `samples` i.i.d. examples, learn, and measure. Use no randomness but `rng`."""

    @property
    def is_exhaustive(self) -> bool:
        """Whether the learner "worst" finds the global maximum of the true error."""
        return False

    @property
    def min_risk(self) -> float | None:
        """The least risk in the class, or None if that is unknown. By default the class has the target."""
        return self.noise

    def count_cells(self, samples: int) -> int:
        """Return the number of array elements that one trial keeps in memory."""
        return samples

    def validate_sample_count(self, samples: int) -> None:
        """Raise `NetworkError` if a trial cannot run on `samples` examples."""
        if self.count_cells(samples) > MAX_CELLS:
            raise NetworkError(
                f"a trial on {samples:,} examples would store over {MAX_CELLS:,} numbers: "
                "use fewer examples or a smaller class"
            )

    def compute_digests(self) -> dict[str, str]:
        """Return hashes, for the results file, of any field that its repr does not identify."""
        return {}

    def draw_label_flips(self, samples: int, rng: Generator) -> Bools:
        """Return a mask of the examples whose label the noise flips."""
        return rng.random(samples) < self.noise if self.noise else np.zeros(samples, bool)

    def _set_field(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _validate_count(self, name: str, maximum: int, minimum: int = 1) -> None:
        self._set_field(name, validate_count(getattr(self, name), name, maximum, minimum))


@dataclass(frozen=True, kw_only=True)
class HoldoutTask(Task):
    """A task whose true error is estimated on a holdout set of `test_points` points."""

    test_points: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.test_points is not None:
            self._validate_count("test_points", MAX_TEST_POINTS)

    def get_test_count(self, samples: int) -> int:
        """Return `test_points`, or by default 10 per example and at least 10,000."""
        return self.test_points or max(10_000, 10 * samples)

    def measure_outcome(
        self, mistakes: int, samples: int, cells_per_point: int, count_errors: Callable[[int], int]
    ) -> Outcome:
        """Estimate the true error. `count_errors(n)` draws n test points and counts the errors on them."""
        total, block_size = self.get_test_count(samples), max(256, TEST_BLOCK_CELLS // cells_per_point)
        error_count = sum(count_errors(min(block_size, total - i)) for i in range(0, total, block_size))
        return Outcome(int(mistakes), error_count / total, total)


def compute_digest(*arrays: ArrayLike) -> str:
    """Hash `arrays` in single precision, which hides the last-bit differences between math libraries."""
    return sha256(b"".join(np.ascontiguousarray(a, "<f4").tobytes() for a in arrays)).hexdigest()[:16]

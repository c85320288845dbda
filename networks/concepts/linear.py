"""Classes whose labellings are the sign patterns of feature vectors: Φ-nets and balls."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations
from math import comb

from networks.algebraic import Point, compute_dot, is_rational
from networks.bases import Basis
from networks.concepts.base import ConceptClass, TabulatedClass
from networks.concepts.hypotheses import NEVER, Ball, Hypothesis, LinearRule
from networks.concepts.sample import Sample, to_mask
from networks.shattering.counting import count_dichotomies
from networks.shattering.faces import (
    RAW_FEATURES,
    find_patterns,
    is_one_sided,
    iter_rational_chambers,
)
from networks.shattering.features import resolve_basis
from networks.shattering.ordered_field import Patterns, compute_exact_features, estimate_pattern_steps
from networks.shattering.separation import failing_labelling, separate
from networks.validation import validate_bool, validate_integer


class _Arrangement:
    """The patterns of `vectors`. Rational chambers have faster methods, which store nothing."""

    def __init__(self, vectors: list[Point], sample: Sample, *, strict: bool) -> None:
        self.vectors, self._budget = vectors, sample.budget
        self.table: Patterns | None = None
        if not is_rational(vectors) or not (strict or is_one_sided(vectors)):
            self.table = find_patterns(vectors, sample.budget, strict=strict)

    def count_patterns(self) -> int:
        if self.table is not None:
            return len(self.table)
        seconds, progress = self._budget.max_seconds, self._budget.report_progress
        return count_dichotomies(self.vectors, RAW_FEATURES, max_seconds=seconds, progress=progress).value  # type: ignore[arg-type]

    def iter_patterns(self) -> Iterable[int]:
        return self.table or (mask for mask, _ in iter_rational_chambers(self.vectors))

    def find_weights(self, mask: int) -> Point | None:
        if self.table is not None:
            return self.table.get(mask)
        return separate(self.vectors, [mask >> i & 1 for i in range(len(self.vectors))], RAW_FEATURES).weights  # type: ignore[arg-type]


class _LinearClass(ConceptClass):
    @abstractmethod
    def _build_arrangement(self, sample: Sample) -> _Arrangement: ...

    def _get_arrangement(self, sample: Sample) -> _Arrangement:
        return sample.compute_once((self, "arrangement"), lambda: self._build_arrangement(sample))


class PhiNets(_LinearClass):
    """The threshold Φ-nets on a fixed basis. A sum of zero gives the positive label.

    Parameters
    ----------
    basis : Basis, optional
        A basis with rational features, or a polynomial one. The default, ``Linear()``, gives halfspaces.
    strict : bool, default False
        Whether to count only labellings with no sum equal to zero, as `networks.count_dichotomies` does.
        With a bias it makes no difference.

    Examples
    --------
    >>> import sympy
    >>> from networks import Polynomial, concepts, find_dichotomies
    >>> hexagon = [(sympy.cos(k * sympy.pi / 3), sympy.sin(k * sympy.pi / 3)) for k in range(6)]
    >>> find_dichotomies(hexagon, concepts.PhiNets(Polynomial(2))).value
    62
    """

    def __init__(self, basis: Basis | None = None, *, strict: bool = False) -> None:
        self.basis, self.strict = resolve_basis(basis), validate_bool(strict, "strict")

    def _build_arrangement(self, sample: Sample) -> _Arrangement:
        return _Arrangement(compute_exact_features(self.basis, sample.points), sample, strict=self.strict)

    def iter_masks(self, sample: Sample) -> Iterable[int]:
        return self._get_arrangement(sample).iter_patterns()

    def count_masks(self, sample: Sample) -> int:
        return self._get_arrangement(sample).count_patterns()

    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        weights = self._get_arrangement(sample).find_weights(mask)
        return None if weights is None else LinearRule(self.basis, sample.inputs, weights)

    def find_missing_pattern(self, sample: Sample, indices: Sequence[int]) -> int:
        points = [sample.points[i] for i in indices]
        if is_rational(points) and (failure := failing_labelling(points, self.basis)) is not None:  # type: ignore[arg-type]
            return to_mask([label > 0 for label in failure.labels])
        return super().find_missing_pattern(sample, indices)


class Balls(_LinearClass):
    """Closed Euclidean balls, which are discs in the plane.

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies([(0, 0), (0, 1), (1, 0), (1, 1)], concepts.Balls()).value
    14
    """

    def _build_arrangement(self, sample: Sample) -> _Arrangement:
        # A ball is b + w·x − c·‖x‖² ≥ 0. The last vector is the sign of c, which must be positive.
        vectors = [(1, *x, -compute_dot(x, x)) for x in sample.points] + [(0, *[0] * sample.inputs, 1)]
        return _Arrangement(vectors, sample, strict=True)

    def iter_masks(self, sample: Sample) -> Iterable[int]:
        patterns = self._get_arrangement(sample).iter_patterns()
        return (mask & sample.full_mask for mask in patterns if mask >> sample.size)

    def count_masks(self, sample: Sample) -> int:
        return self._get_arrangement(sample).count_patterns() // 2

    def find_hypothesis(self, sample: Sample, mask: int) -> Hypothesis | None:
        if not mask:
            return NEVER
        if (weights := self._get_arrangement(sample).find_weights(mask | 1 << sample.size)) is None:
            return None
        constant, *slopes, curvature = weights
        inverse = Fraction(1) / curvature
        center = tuple(slope * inverse * Fraction(1, 2) for slope in slopes)
        return Ball(center, constant * inverse + compute_dot(center, center))


class SparsePhiNets(TabulatedClass[tuple[tuple[int, ...], Point]]):
    """The threshold Φ-nets on a fixed basis that have at most `nonzero` nonzero weights.

    Parameters
    ----------
    basis : Basis or None
        As for `PhiNets`.
    nonzero : int
    keep_bias : bool, default True
        Whether the bias, if the basis has one, always counts among the nonzero weights.

    Examples
    --------
    >>> from networks import Linear, concepts, find_dichotomies
    >>> find_dichotomies([(0, 0), (0, 1), (1, 0), (1, 1)], concepts.SparsePhiNets(Linear(), 2)).value
    6
    """

    def __init__(self, basis: Basis | None, nonzero: int, *, keep_bias: bool = True) -> None:
        self.basis, self.nonzero = resolve_basis(basis), validate_integer(nonzero, "nonzero", 1)
        self.keep_bias = validate_bool(keep_bias, "keep_bias")

    def build_table(self, sample: Sample) -> dict[int, tuple[tuple[int, ...], Point]]:
        features, budget = compute_exact_features(self.basis, sample.points), sample.budget
        fixed_columns = (0,) if self.keep_bias and self.basis.bias else ()
        columns, size = range(len(fixed_columns), len(features[0])), min(self.nonzero, len(features[0]))
        steps = estimate_pattern_steps([row[len(row) - size :] for row in features])
        support_count = comb(len(columns), size - len(fixed_columns))
        budget.check_time(support_count * steps)
        table: dict[int, tuple[tuple[int, ...], Point]] = {}
        for index, free_columns in enumerate(combinations(columns, size - len(fixed_columns))):
            support = fixed_columns + free_columns
            vectors = [tuple([row[k] for k in support]) for row in features]
            table |= {mask: (support, weights) for mask, weights in find_patterns(vectors, budget).items()}
            budget.check_memory(len(table))
            budget.report_progress("Counting", index / support_count)
        return table

    def build_hypothesis(self, sample: Sample, mask: int, entry: tuple[tuple[int, ...], Point]) -> Hypothesis:
        weights = dict(zip(*entry, strict=True))
        columns = range(self.basis.size(sample.inputs))
        return LinearRule(self.basis, sample.inputs, tuple(weights.get(k, 0) for k in columns))

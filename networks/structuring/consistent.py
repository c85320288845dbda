"""The consistent threshold Φ-net with the fewest nonzero weights (Holden, definition 6.2).

An implicit hitting set search: a support that separates the sample has a feature outside each set that does
not, so the complement of an inseparable set is a cut that it must meet. For each size in turn, a support
that meets all known cuts either separates the sample, and is optimal, or is grown into another cut.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import linprog

from networks.bases import Basis
from networks.errors import NetworkError
from networks.phi.net import PhiNet
from networks.shattering.faces import RAW_FEATURES
from networks.shattering.features import resolve_basis
from networks.shattering.separation import separate, solve_feasibility
from networks.shattering.simplex import solve_exact_lp
from networks.shattering.vectors import Vector, clear_denominators, to_primitive
from networks.structuring.problem import normalize_columns
from networks.validation import (
    MatrixLike,
    NumberLike,
    Points,
    encode_binary_labels,
    to_label_vector,
    validate_absolute_quantity,
)

MAX_WEIGHTS = 2000
MAX_CELLS = 2_000_000
# Larger inseparable sets give stronger cuts, but the cost of an exact LP grows quickly with its width.
MAX_ADDED_COLUMNS = 10
REWEIGHTING_ROUNDS = 3
STEPS_PER_EFFORT = 40_000_000


@dataclass(frozen=True, eq=False, repr=False)
class SmallestClassifier:
    """The result of `find_smallest_classifier`.

    Attributes
    ----------
    net : PhiNet
        A network on the whole basis that classifies every example correctly.
    support : tuple of int
        The indices of its nonzero weights.
    at_least : int
        A proved lower bound on the number of nonzero weights of any consistent network.

    Examples
    --------
    >>> import networks
    >>> result = networks.find_smallest_classifier([(1, 1), (2, 2), (3, 3), (1, 5)], [1, 1, 0, 1])
    >>> list(result.terms), result.minimal
    (['1', 'x1'], True)
    """

    net: PhiNet
    support: tuple[int, ...]
    at_least: int

    @property
    def minimal(self) -> bool:
        """Whether the support size is proved minimal. False does not imply that it is not minimal."""
        return len(self.support) <= self.at_least

    @property
    def terms(self) -> dict[str, float]:
        """The nonzero weights, keyed by feature name."""
        names = self.net.names
        return {names[j]: float(self.net.weights[j]) for j in self.support}

    def __repr__(self) -> str:
        status = "proved minimal" if self.minimal else f"at least {self.at_least} needed"
        return f"<SmallestClassifier: {len(self.support)} of {len(self.net.weights)} weights, {status}>"


class _WorkLimitExceeded(Exception):
    pass


class _SupportSearch:
    """Supports are bit masks. A signed vector needs a positive dot product if its example is negative."""

    def __init__(self, vectors: list[Vector], is_strict: list[bool]) -> None:
        self.vectors, self.is_strict, self.width = vectors, is_strict, len(vectors[0])
        self.remaining_steps = float("inf")
        self.at_least, self.best = 0, dict[int, int]()
        self._cuts, self._rng = list[int](), random.Random(0)
        self._bits = [max(map(abs, column)).bit_length() for column in zip(*vectors, strict=True)]

    def _consume_steps(self, steps: int) -> None:
        self.remaining_steps -= steps
        if self.remaining_steps < 0:
            raise _WorkLimitExceeded

    def _iter_columns(self, support: int) -> Iterator[int]:
        return (j for j in range(self.width) if support >> j & 1)

    def solve(self, support: int) -> dict[int, int] | None:
        """Return consistent nonzero weights on `support` by column, or None if there are none."""
        columns = list(self._iter_columns(support))
        size, word_count = len(columns) + 1, sum(self._bits[j] for j in columns) // 64
        self._consume_steps(
            size * (len(self.vectors) * (12 + word_count // 2) + 400 + 4 * size * (word_count + 20))
        )
        vectors = [tuple([v[j] for j in columns]) for v in self.vectors]
        weights, conflict = solve_feasibility(vectors)
        if weights is None and not any(self.is_strict[i] for i in conflict):
            weights = solve_exact_lp(vectors, self.is_strict).weights
        return None if weights is None else {j: w for j, w in zip(columns, weights, strict=True) if w}

    def prune(self, order: Sequence[int]) -> None:
        """Remove the columns of `best` that it does not need, in `order`."""
        for column in order:
            if column in self.best:
                smaller_solution = self.solve(sum(1 << j for j in self.best if j != column))
                self.best = self.best if smaller_solution is None else smaller_solution

    def _grow_inseparable_support(self, support: int, columns: Sequence[int]) -> int:
        """Add as many of `columns` as leave `support` inseparable, by bisection."""
        if (weights := self.solve(extended_support := support | sum(1 << j for j in columns))) is None:
            return extended_support
        self.best = min(self.best, weights, key=len)
        if len(columns) == 1:
            return support
        middle = len(columns) // 2
        return self._grow_inseparable_support(
            self._grow_inseparable_support(support, columns[:middle]), columns[middle:]
        )

    def _extend(self, support: int, allowed: int, size: int, unmet: list[int]) -> None:
        """Add up to `size` of the `allowed` columns to `support`, which misses the cuts in `unmet`."""
        if not unmet:
            if (weights := self.solve(support)) is not None:
                self.best = weights
                return
            other_columns = list(self._iter_columns(~support))
            self._rng.shuffle(other_columns)
            other_columns.sort(key=lambda column: not allowed >> column & 1)
            self._cuts.append(~self._grow_inseparable_support(support, other_columns[:MAX_ADDED_COLUMNS]))
            unmet = self._cuts[-1:]
        if not size:
            return
        known_count = len(self._cuts)
        for column in self._iter_columns(min((cut & allowed for cut in unmet), key=int.bit_count)):
            if len(self.best) <= self.at_least:
                return
            unmet = unmet + [cut for cut in self._cuts[known_count:] if not cut & support]
            known_count, bit = len(self._cuts), 1 << column
            self._consume_steps(20 + len(unmet) // 2)
            allowed ^= bit
            self._extend(support | bit, allowed, size - 1, [cut for cut in unmet if not cut & bit])

    def search(self) -> None:
        """Improve `best` and `at_least` until they meet."""
        while self.at_least < len(self.best):
            self._extend(0, (1 << self.width) - 1, self.at_least, self._cuts[:])
            self.at_least = min(self.at_least + 1, len(self.best))


def find_smallest_classifier(
    X: MatrixLike, y: ArrayLike, basis: Basis | None = None, *, effort: NumberLike = 1
) -> SmallestClassifier:
    """Find the threshold Φ-net with the fewest nonzero weights that classifies every example correctly.

    The bias is a weight like any other, and a sum of zero gives the positive label. Rational features are
    exact, and others are taken as computed in double precision.

    Parameters
    ----------
    X, y : array_like
        Training inputs, one per row, and any two labels. To shrink a network, pass its predictions as `y`.
    basis : Basis, optional
        The candidate functions. The default is `Linear`.
    effort : number, default 1
        Work limit of the search, which is NP-hard. 1 takes up to about ten seconds.

    Returns
    -------
    SmallestClassifier
        The network, with a proved lower bound on its size.

    Raises
    ------
    NetworkError
        If an argument is invalid, or no network on `basis` is consistent with the examples.

    Examples
    --------
    >>> import networks
    >>> square = [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    >>> networks.find_smallest_classifier(square, [0, 1, 1, 0], networks.Polynomial(3)).terms
    {'x1*x2': -1.0}
    """
    points, steps = Points(X), validate_absolute_quantity(effort, "effort") * STEPS_PER_EFFORT
    signs, classes = encode_binary_labels(to_label_vector(y, len(points)))
    basis, inputs = resolve_basis(basis).mark_if_fitted(points.floats), points.floats.shape[1]
    if not 0 < (width := basis.size(inputs)) <= MAX_WEIGHTS or width * len(points) > MAX_CELLS:
        raise NetworkError(
            f"the search takes 1 to {MAX_WEIGHTS:,} weights and at most {MAX_CELLS:,} feature values, and "
            f"{basis!r} has {width:,} weights for each of {len(points):,} examples"
        )
    features = basis.features(points.floats)
    exact_rows = basis.exact_features(points.get_exact_rows()) or [
        [*map(Fraction, r)] for r in features.tolist()
    ]
    rows, scales = clear_denominators(exact_rows)
    examples = dict.fromkeys(zip(rows, signs.astype(int).tolist(), strict=True))
    vectors = [tuple([sign * x for x in row]) for row, sign in examples]
    search = _SupportSearch(vectors, [sign < 0 for _, sign in examples])
    magnitudes = _compute_l1_weights(features * signs[:, None])
    order = np.argsort(magnitudes, kind="stable").tolist()
    best_weights = search.solve(sum(1 << j for j in np.flatnonzero(magnitudes).tolist()))
    if best_weights is None and (best_weights := search.solve((1 << width) - 1)) is None:
        raise NetworkError(
            f"no network on {basis!r} classifies all the examples correctly: use a larger basis"
        )
    search.best, search.remaining_steps = best_weights, steps
    with suppress(_WorkLimitExceeded):
        search.prune(order)
        search.search()
    # Weights with no sum equal to zero are preferred, since rounding cannot change their predictions.
    columns = sorted(search.best)
    weights = separate([[row[j] for j in columns] for row in exact_rows], signs, RAW_FEATURES).weights
    unscaled_weights = dict(
        zip(columns, weights or to_primitive([search.best[j] * scales[j] for j in columns]), strict=True)
    )
    max_weight = max(map(abs, unscaled_weights.values()), default=1)
    exact_weights = [
        Fraction(unscaled_weights.get(j, 0), max_weight if max_weight > 2**53 else 1) for j in range(width)
    ]
    net = PhiNet(basis, inputs, exact_weights, classes=classes)
    net.exact_weights = exact_weights
    if net.mistakes(X, y):
        raise NetworkError(f"{basis!r} separates the examples only within rounding error: rescale the inputs")
    return SmallestClassifier(net, tuple(j for j in columns if unscaled_weights[j]), search.at_least)


def _compute_l1_weights(signed_features: np.ndarray) -> np.ndarray:
    """Return the magnitudes of the separating weights of least reweighted 1-norm, or zeros on failure."""
    columns, width = normalize_columns(signed_features)[0], signed_features.shape[1]
    magnitudes, costs = np.zeros(width), np.ones(width)
    for _ in range(REWEIGHTING_ROUNDS):
        result = linprog(np.tile(costs, 2), np.hstack([-columns, columns]), -np.ones(len(columns)))
        if not result.success:
            break
        magnitudes = result.x[:width] + result.x[width:]
        costs = 1 / (magnitudes / magnitudes.max() + 0.01)
    return magnitudes

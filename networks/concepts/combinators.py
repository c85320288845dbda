"""Classes that are built from other classes."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import combinations, product
from math import comb, prod
from operator import and_, or_, xor
from typing import get_args

import numpy as np

from networks.algebraic import Point
from networks.concepts.base import ConceptClass, Maximizer, TabulatedClass, validate_concept_class
from networks.concepts.hypotheses import BooleanFunction, Composite, Hypothesis, Vote
from networks.concepts.sample import Sample
from networks.errors import NetworkError
from networks.shattering.cost import cover_count
from networks.shattering.faces import find_patterns
from networks.validation import validate_choice, validate_integer

_OPERATORS: dict[str, Callable[[int, int], int]] = {"and": and_, "or": or_, "xor": xor}


def _validate_members(members: tuple[ConceptClass, ...]) -> tuple[ConceptClass, ...]:
    if not members:
        raise NetworkError("members must have at least one class")
    return tuple(validate_concept_class(member, "each member") for member in members)


def _get_hypothesis(member: ConceptClass, sample: Sample, mask: int) -> Hypothesis:
    hypothesis = member.find_hypothesis(sample, mask)
    assert hypothesis is not None, f"{member!r} has no hypothesis for one of its labellings"
    return hypothesis


class Union(TabulatedClass[ConceptClass]):
    """The hypotheses of any of the classes.

    Parameters
    ----------
    *members : ConceptClass

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> rays = concepts.Union(concepts.Thresholds(), concepts.Combination("not", concepts.Thresholds()))
    >>> find_dichotomies(range(10), rays).value
    20
    """

    def __init__(self, *members: ConceptClass) -> None:
        self.members = _validate_members(members)

    def build_table(self, sample: Sample) -> dict[int, ConceptClass]:
        sample.budget.check_memory(sum(member.get_count(sample) for member in self.members))
        return {mask: member for member in reversed(self.members) for mask in member.get_masks(sample)}

    def build_hypothesis(self, sample: Sample, mask: int, entry: ConceptClass) -> Hypothesis:
        return _get_hypothesis(entry, sample, mask)

    def build_maximizer(self, sample: Sample) -> Maximizer:
        parts = [member.build_maximizer(sample) for member in self.members]
        steps = sum(part.steps_per_row for part in parts)
        return Maximizer(lambda weights: np.stack([part.maximize(weights) for part in parts]).max(0), steps)


class Combination(TabulatedClass[tuple[int, ...]]):
    """One Boolean function of a hypothesis from each class.

    Parameters
    ----------
    function : {"and", "or", "xor", "majority", "not"}
        "majority" is true if more than half of its arguments are. "not" takes one member.
    *members : ConceptClass

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> wedges = concepts.Combination("and", concepts.PhiNets(), concepts.PhiNets())
    >>> find_dichotomies([(0, 0), (4, 0), (5, 3), (2, 5), (-1, 3)], wedges).shattered
    True
    """

    def __init__(self, function: BooleanFunction, *members: ConceptClass) -> None:
        self.function = validate_choice(function, "function", get_args(BooleanFunction.__value__))
        self.members = _validate_members(members)
        if function == "not" and len(members) != 1:
            raise NetworkError(f'"not" takes one member, not {len(members)}')

    def build_table(self, sample: Sample) -> dict[int, tuple[int, ...]]:
        budget, counts = sample.budget, [member.get_count(sample) for member in self.members]
        if self.function == "majority":
            return self._tabulate_majority(sample, prod(counts))
        budget.check_candidates(prod(counts[:2]), prod(counts[:2]))
        flip = sample.full_mask if self.function == "not" else 0
        table: dict[int, tuple[int, ...]] = {
            mask ^ flip: (mask,) for mask in self.members[0].get_masks(sample)
        }
        for member in self.members[1:]:
            masks, operator = member.get_masks(sample), _OPERATORS[self.function]
            budget.check_candidates(len(table) * len(masks), len(table) * len(masks))
            previous_table, table = table, {}
            for combined_mask, arguments in budget.track(previous_table.items(), len(masks)):
                for mask in masks:
                    if (result := operator(combined_mask, mask)) not in table:
                        table[result] = (*arguments, mask)
                budget.check_memory(len(table))
                if len(table) > sample.full_mask:
                    break
        return table

    def _tabulate_majority(self, sample: Sample, candidate_count: int) -> dict[int, tuple[int, ...]]:
        steps = 3 * len(self.members) ** 2
        sample.budget.check_candidates(candidate_count, candidate_count * steps)
        first_masks, *other_masks = (member.get_masks(sample) for member in self.members)
        table: dict[int, tuple[int, ...]] = {}
        for mask in sample.budget.track(first_masks, candidate_count // len(first_masks) * steps):
            table |= {_compute_majority((mask, *rest)): (mask, *rest) for rest in product(*other_masks)}
            sample.budget.check_memory(len(table))
            if len(table) > sample.full_mask:
                break
        return table

    def build_hypothesis(self, sample: Sample, mask: int, entry: tuple[int, ...]) -> Hypothesis:
        pairs = zip(self.members, entry, strict=True)
        return Composite(
            self.function, tuple(_get_hypothesis(member, sample, part) for member, part in pairs)
        )


def _compute_majority(masks: tuple[int, ...]) -> int:
    threshold_masks = [-1] + [0] * (len(masks) // 2 + 1)  # at_least[k] has the points with k votes or more.
    for mask in masks:
        for k in range(len(threshold_masks) - 1, 0, -1):
            threshold_masks[k] |= threshold_masks[k - 1] & mask
    return threshold_masks[-1]


class WeightedVote(TabulatedClass[tuple[tuple[int, ...], Point]]):
    """The sign of a weighted sum of the labels, -1 or 1, of `voters` hypotheses. Zero is positive.

    Parameters
    ----------
    member : ConceptClass
    voters : int

    Examples
    --------
    >>> from networks import concepts, find_dichotomies
    >>> find_dichotomies(range(5), concepts.WeightedVote(concepts.Stumps(), 3)).value
    30
    """

    def __init__(self, member: ConceptClass, voters: int) -> None:
        self.member = validate_concept_class(member, "member")
        self.voters = validate_integer(voters, "voters", 1)

    def build_table(self, sample: Sample) -> dict[int, tuple[tuple[int, ...], Point]]:
        # A weight can be zero or negative, so repeated and complementary voters add nothing.
        masks = {min(mask, sample.full_mask ^ mask): mask for mask in self.member.get_masks(sample)}.values()
        size, budget = min(self.voters, len(masks)), sample.budget
        committee_count, pattern_count = (
            comb(len(masks), size),
            cover_count(min(sample.size, 1 << size), size),
        )
        budget.check_candidates(committee_count * pattern_count, committee_count * (100 + 20 * pattern_count))
        get_patterns, table = lru_cache(10_000)(partial(find_patterns, budget=budget)), {}
        for index, committee in enumerate(combinations(masks, size)):
            cells: dict[Point, int] = {(): sample.full_mask}
            for voter in committee:
                sides = (1, voter), (-1, ~voter)
                cells = {
                    (*v, y): cell & side for v, cell in cells.items() for y, side in sides if cell & side
                }
            for pattern, weights in get_patterns(tuple(cells)).items():
                table[sum(cell for i, cell in enumerate(cells.values()) if pattern >> i & 1)] = (
                    committee,
                    weights,
                )
            budget.check_memory(len(table))
            budget.report_progress("Counting", index / committee_count)
            if len(table) > sample.full_mask:
                break
        return table

    def build_hypothesis(self, sample: Sample, mask: int, entry: tuple[tuple[int, ...], Point]) -> Hypothesis:
        committee, weights = entry
        return Vote(weights, tuple(_get_hypothesis(self.member, sample, voter) for voter in committee))

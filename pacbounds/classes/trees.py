"""Decision trees with axis-parallel splits, by their depth or their number of leaves."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import count as count_from

import sympy

from pacbounds.classes.core import SYMMETRIC_TRAITS, CapacityBound, HypothesisClass, because, by
from pacbounds.classes.geometric import stumps
from pacbounds.classes.registry import constructor, count, require_ordering, validate_label_count
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, to_number, to_sympy
from pacbounds.theorems.families.growth import sauer, tree_partitions

MAX_DEPTH = 200
# The recursion takes time that is quadratic in the VC dimension, for each way to divide the leaves.
_MAX_RECURSION_FEATURES = 10**6
_MAX_RECURSION_LEAVES = {"a complete tree": 16, "any shape": 8}


@constructor
def decision_tree(
    features: FormulaLike,
    *,
    depth: FormulaLike | None = None,
    leaves: FormulaLike | None = None,
    labels: FormulaLike = 2,
) -> HypothesisClass:
    """Decision trees of any shape within a size limit, on `features` real features.

    Parameters
    ----------
    features : int or symbol
    depth, leaves : int or symbol
        The limits, which are fixed in advance. Give one or both. `depth` is at most 200.
    labels : int or symbol, default 2

    Examples
    --------
    >>> decision_tree(10, depth=3).vc
    Interval(lower=24, upper=52)
    """
    feature_count, label_count = count(features, "features"), validate_label_count(labels)
    limits: dict[str, Number] = {}
    if leaves is not None:
        limits["any shape"] = count(leaves, "leaves")
        require_ordering(2, limits["any shape"], "leaves must be at least 2")
    if depth is not None:
        max_depth = count(depth, "depth")
        if isinstance(max_depth, int) and max_depth > MAX_DEPTH:
            raise InputError(f"depth may be at most {MAX_DEPTH}; give leaves= for a deeper tree")
        limits["a complete tree"] = 2**max_depth
    if not limits:
        raise InputError("decision_tree needs depth= or leaves=")
    leaf_count, stump = to_number(sympy.Min(*limits.values())), stumps(feature_count)
    if leaf_count == label_count == 2:
        return stump
    if limits.get("a complete tree") == leaf_count:
        limits.pop("any shape", None)
    tree = HypothesisClass(
        description="decision trees",
        growth_bounds=tuple(
            by(tree_partitions, case, T=limit, L=label_count, l=feature_count)
            for case, limit in limits.items()
        ),
        lower_bounds=(_bound_by_stumps(stump, leaf_count),),
        counted=True,
        traits=SYMMETRIC_TRAITS if label_count == 2 else {},
        binary=label_count == 2,
    )
    if tree.symbols or not tree.binary or feature_count > _MAX_RECURSION_FEATURES:
        return tree
    dimensions = [
        _find_tree_dimension(int(feature_count), int(limit), is_complete=case == "a complete tree")
        for case, limit in limits.items()
        if limit <= _MAX_RECURSION_LEAVES[case]
    ]
    if not dimensions:
        return tree
    reason = f"{tree_partitions.name}, by its recursion"
    return replace(
        tree,
        growth_bounds=(*tree.growth_bounds, by(sauer, d=min(dimensions))),
        upper_bounds=(CapacityBound(to_sympy(min(dimensions)), reason, theorem=tree_partitions.name),),
    )


def _bound_by_stumps(stump: HypothesisClass, leaf_count: Number) -> CapacityBound:
    if not isinstance(leaf_count, int) or stump.symbols:
        return because(leaf_count, "each leaf labels one point")
    pair_count, remainder = divmod(leaf_count, 2)
    return because(
        pair_count * stump.vc.lower + remainder, "each pair of leaves is a stump on its own points"
    )


def build_partition_counter(feature_count: int, *, is_complete: bool) -> Callable[[int, int], int]:
    """Return a bound on the two-part partitions of `m` points by trees, as a function of the leaves and `m`.

    With two labels, the growth function is at most twice this, plus 2. Without `is_complete`, the trees may
    have any shape.
    """

    @cache
    def count_splits(m: int, k: int) -> int:
        # Each feature gives its k least and its k greatest points.
        smaller_count = min(k, m - k)
        is_saturated = smaller_count > (2 * feature_count).bit_length()
        return 2 * feature_count if is_saturated else min(2 * feature_count, math.comb(m, smaller_count))

    @cache
    def count_partitions(leaf_count: int, m: int) -> int:
        if leaf_count == 1:
            return 0
        all_partitions, total = (1 << m - 1) - 1, 0
        if m <= leaf_count:
            return all_partitions
        for left in range(leaf_count // 2 if is_complete else 1, leaf_count // 2 + 1):
            right = leaf_count - left
            # A subtree shatters as many points as it has leaves, so it never needs to receive fewer.
            subtotal = sum(
                count_splits(m, k)
                * (2 * (1 + count_partitions(left, k)) * (1 + count_partitions(right, m - k)) - 1)
                for k in range(left, m - right + 1)
            )
            total += subtotal // 2 if left == right else subtotal
        return min(total, all_partitions)

    return count_partitions


def _find_tree_dimension(feature_count: int, leaf_count: int, *, is_complete: bool) -> int:
    count_partitions = build_partition_counter(feature_count, is_complete=is_complete)
    return next(m for m in count_from(leaf_count) if count_partitions(leaf_count, m + 1) < 2**m - 1)

"""Decision trees whose size limit is fixed in advance."""

from dataclasses import replace

from pacbounds import classes
from pacbounds.classes import HypothesisClass
from pacbounds.classes.core import CapacityBound
from pacbounds.classes.trees import MAX_DEPTH
from pacbounds.formula.conversion import substitute_values
from pacbounds.formula.digits import format_count
from pacbounds.formula.parse import parse_expression
from pacbounds.models.linear import FeatureSpace, Fitting

# Redundant splits pad a smaller tree to the full size, so only full trees are counted.
_COMPLETE_TREE_GROWTH = "S^(L - 1)*C^L"
_ANY_SHAPE_GROWTH = f"binomial(2*L - 2, L - 1)/L*{_COMPLETE_TREE_GROWTH}"


def build_tree_class(
    space: FeatureSpace, label_count: int, max_depth: int | None, max_leaves: int | None
) -> HypothesisClass:
    """Return the class of the trees within both limits that test one feature at each node."""
    is_oblique = space.fitting == Fitting.MIXING
    stump = classes.halfspaces(space.dimension) if is_oblique else classes.stumps(space.coordinate_count)
    lower_bounds = classes.stumps(space.free_input_count).lower_bounds if space.free_input_count else ()
    features = f"linear combinations of {space}" if is_oblique else str(space)
    if label_count <= 2 and (max_depth == 1 or max_leaves == 2):
        return replace(
            stump, description=f"a decision stump on {features}", lower_bounds=lower_bounds, traits={}
        )
    limits = [
        (_COMPLETE_TREE_GROWTH, max_depth and 2**max_depth, f"depth {max_depth}"),
        (_ANY_SHAPE_GROWTH, max_leaves, f"{max_leaves} leaves"),
    ]
    description = (
        f"a decision tree of {' and '.join(limit for _, leaf_count, limit in limits if leaf_count)} at most, "
        f"on {features}, with {format_count(label_count, 'label')}"
    )
    if not is_oblique and label_count > 1 and (max_depth or 0) <= MAX_DEPTH:
        tree = classes.decision_tree(
            space.coordinate_count, depth=max_depth, leaves=max_leaves, labels=label_count
        )
        return replace(tree, description=description, lower_bounds=lower_bounds, traits={})
    # The two subtrees of a node can be exchanged, so a split and its complement count once.
    split_count = substitute_values(parse_expression("T/2"), {"T": stump.growth_bounds[0].formula})
    bounds = tuple(
        CapacityBound(
            substitute_values(
                parse_expression(formula), {"S": split_count, "L": leaf_count, "C": label_count}
            ),
            "counting shapes, splits and leaf labels",
        )
        for formula, leaf_count, _ in limits
        if leaf_count
    )
    return HypothesisClass(
        description=description,
        growth_bounds=bounds,
        lower_bounds=lower_bounds,
        counted=True,
        binary=label_count <= 2,
    )

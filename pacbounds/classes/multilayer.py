"""Networks with hidden layers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import sympy

from pacbounds.classes.core import SYMMETRIC_TRAITS, CapacityBound, HypothesisClass, because, by
from pacbounds.classes.generic import bound_growth_by_dimension
from pacbounds.classes.phi_nets import BIAS_LOWER_BOUND, build_argmax_class, halfspaces
from pacbounds.classes.registry import (
    ClassLike,
    constructor,
    count,
    require_ordering,
    to_class,
    validate_counts,
)
from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, to_number, to_sympy
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.families import multilayer as theorems
from pacbounds.theorems.families.growth import cover, dudley
from pacbounds.validation import COUNT, validate_bool


def _build_threshold_class(
    description: str, weights: Number, nodes: Number, outputs: FormulaLike, *, tied: bool
) -> HypothesisClass:
    sizes, is_binary = {"W": weights, "N": nodes}, count(outputs, "outputs") == 1
    closed_form = (
        theorems.equivalence_growth if tied or nodes == 1 or not is_binary else theorems.threshold_net_growth
    )
    min_size = -(-weights // nodes) if isinstance(weights * nodes, int) else weights / nodes
    return HypothesisClass(
        description=description,
        growth_bounds=(by(theorems.equivalence_growth, "exact sum", 1, **sizes),),
        elementary=by(theorems.equivalence_growth, 0, min_size, **sizes),
        upper_bounds=(by(closed_form, 1, 1, **sizes),),
        lower_bounds=(by(dudley, dimension=weights) if nodes == 1 else BIAS_LOWER_BOUND,)
        if is_binary
        else (),
        counted=True,
        traits={Trait.EQUIVALENCE_NET: sizes} | ({} if tied else {Trait.THRESHOLD_NET: sizes}),
        binary=is_binary,
        assumes=theorems.equivalence_growth.assumes if tied else (),
    )


def _include_subnetwork(net: HypothesisClass, contains: ClassLike | None) -> HypothesisClass:
    """Add the lower bounds of a class whose hypotheses the user says that `net` computes."""
    if contains is None:
        return net
    part = to_class(contains)
    if part.learner or not part.binary:
        raise InputError(f"contains= needs a fixed class with one binary output, and {part.name} is not one")
    if not (net.symbols or part.symbols) and net.vc.upper is not None:
        message = f"a network of VC dimension at most {net.vc.upper} cannot contain {part.name}"
        require_ordering(part.vc.lower, net.vc.upper, message)
    inherited_bounds = (
        replace(b, reason=f"{b.reason}, for the given sub-network") for b in part.lower_bounds
    )
    return replace(net, lower_bounds=(*inherited_bounds, *net.lower_bounds))


@constructor
def threshold_net(
    weights: FormulaLike,
    nodes: FormulaLike,
    *,
    outputs: FormulaLike = 1,
    possible_edges: FormulaLike | None = None,
    contains: ClassLike | None = None,
) -> HypothesisClass:
    """Any fixed feedforward network of threshold nodes. `weights` includes one bias for each node.

    Parameters
    ----------
    weights, nodes : int or symbol
    outputs : int, default 1
    possible_edges : int or symbol, optional
        The sample selects which ``weights - nodes`` of this many edges are used.
    contains : HypothesisClass or str, optional
        A class that a sub-network computes, such as ``"threshold_layers([5, 3, 1])"``. It gives a lower
        bound, which the two counts alone do not.

    Examples
    --------
    >>> threshold_net(5, 1).vc.upper
    5
    """
    weight_count, node_count = count(weights, "weights"), count(nodes, "nodes")
    message = f"{node_count} nodes need more than {weight_count} weights; the order is weights, nodes"
    require_ordering(node_count, weight_count, message)
    net = _build_threshold_class("a threshold network", weight_count, node_count, outputs, tied=False)
    if possible_edges is None:
        return _include_subnetwork(net, contains)
    edge_count, used_count = count(possible_edges, "possible_edges"), weight_count - node_count
    require_ordering(used_count, edge_count, f"possible_edges must be at least the {used_count} edges in use")
    (fixed_graph,), graph_count = net.growth_bounds, sympy.binomial(edge_count, used_count, evaluate=False)
    formula = sympy.Mul(graph_count, fixed_graph.formula, evaluate=False)
    sparse_net = HypothesisClass(
        description="a threshold network whose edges are selected by the sample",
        growth_bounds=(
            replace(fixed_graph, formula=formula, reason=f"{fixed_graph.reason}, for each choice of edges"),
        ),
        lower_bounds=net.lower_bounds,
        counted=True,
        traits={
            Trait.SPARSE_THRESHOLD_NET: {"W": weight_count, "N": node_count, "possible_edges": edge_count}
        },
        binary=net.binary,
        assumes=("The possible edges form an acyclic graph on the nodes.",),
    )
    return _include_subnetwork(sparse_net, contains)


@constructor
def equivalence_net(
    weights: FormulaLike, nodes: FormulaLike, *, outputs: FormulaLike = 1, contains: ClassLike | None = None
) -> HypothesisClass:
    """A threshold network of `nodes` nodes whose weights are tied into `weights` classes (weight sharing).

    Parameters
    ----------
    weights, nodes : int or symbol
    outputs : int, default 1
    contains : HypothesisClass or str, optional
        As for `threshold_net`.

    Examples
    --------
    >>> equivalence_net(1, 4).vc.upper
    4
    """
    sizes = count(weights, "weights"), count(nodes, "nodes")
    net = _build_threshold_class("a threshold network with tied weights", *sizes, outputs, tied=True)
    return _include_subnetwork(net, contains)


@constructor
def node_classes(
    weights: Sequence[FormulaLike],
    nodes: Sequence[FormulaLike],
    *,
    own_bias: bool | Sequence[bool] = False,
    outputs: FormulaLike = 1,
    contains: ClassLike | None = None,
) -> HypothesisClass:
    """A network with tied weights, whose node class i has `weights[i]` weight classes and `nodes[i]` nodes.

    Parameters
    ----------
    weights, nodes : list of int or symbol
    own_bias : bool or list of bool, default False
        For all node classes or for each, whether the bias is a weight class of its own.
    outputs : int, default 1
    contains : HypothesisClass or str, optional
        As for `threshold_net`.

    Examples
    --------
    >>> node_classes([3, 3, 3], [1, 1, 1], own_bias=True).vc.upper
    29
    """
    weight_counts, node_counts = validate_counts(weights, "weights"), validate_counts(nodes, "nodes")
    flags = list(own_bias) if isinstance(own_bias, list | tuple) else [own_bias] * len(weight_counts)
    if not len(weight_counts) == len(node_counts) == len(flags):
        raise InputError("weights, nodes and own_bias need one entry each for every node class")
    factors = [
        by(
            theorems.equivalence_product, 0 if validate_bool(flag, "own_bias") else 1, n_i=n_i, c_i=c_i
        ).formula
        for n_i, c_i, flag in zip(weight_counts, node_counts, flags, strict=True)
    ]
    net = equivalence_net(sum(weight_counts), sum(node_counts), outputs=outputs)
    assumptions = ("Where own_bias says so, no edge shares its weight with a bias.",) if any(flags) else ()
    net = replace(net, growth_bounds=(_multiply_node_bounds(factors),), assumes=net.assumes + assumptions)
    if net.binary and all(flags) and all(size == 1 for size in node_counts):
        # Going back from the output reaches a node that reads only inputs. On inputs of small enough scale,
        # the nodes after it pass its output along.
        lower = because(sympy.Min(*weight_counts), "dudley, for a node that reads only inputs")
        net = replace(net, lower_bounds=(lower,))
    return _include_subnetwork(net, contains)


@constructor
def threshold_layers(sizes: Sequence[FormulaLike]) -> HypothesisClass:
    """A fully connected threshold network: the inputs, then the nodes of each layer, as in [2, 2, 1].

    Parameters
    ----------
    sizes : list of int or symbol

    Examples
    --------
    >>> threshold_layers([2, 2, 1]).vc
    Interval(lower=5, upper=29)
    """
    layers = validate_counts(sizes, "sizes", min_length=2)
    factors = [
        sympy.Pow(by(cover, n=fan_in).formula, width, evaluate=False) for fan_in, width in pairwise(layers)
    ]
    totals = sum(_count_layer_weights(layers)), sum(layers[1:])
    net = _build_threshold_class("a layered threshold network", *totals, layers[-1], tied=False)
    traits = halfspaces(layers[0]).traits if layers[1:] == [1] else SYMMETRIC_TRAITS if net.binary else {}
    return replace(
        net,
        traits={**net.traits, **traits},
        growth_bounds=(_multiply_node_bounds(factors),),
        upper_bounds=(by(cover, 1, n=layers[0]),) if layers[1:] == [1] else net.upper_bounds,
        lower_bounds=_list_threshold_lower_bounds(layers),
    )


def _multiply_node_bounds(factors: list[sympy.Expr]) -> CapacityBound:
    name = theorems.equivalence_product.name
    return CapacityBound(sympy.Mul(*factors, evaluate=False), name, theorem=name)


def _count_layer_weights(layers: list[Number]) -> list[Number]:
    return [(fan_in + 1) * width for fan_in, width in pairwise(layers)]


def _list_threshold_lower_bounds(layers: list[Number]) -> tuple[CapacityBound, ...]:
    """Later layers can pass one node's output along, so a deep network contains its first layers."""
    n, *hidden_sizes, output_count = layers
    if output_count != 1:
        return ()
    bounds = [
        by(theorems.one_hidden_layer_lower, n=n, h=hidden_sizes[0]) if hidden_sizes else by(cover, 1, n=n)
    ]
    if len(hidden_sizes) >= 2 and all(isinstance(size, int) for size in layers):
        values = {"n": n, "h1": hidden_sizes[0], "h2": hidden_sizes[1]}
        for index, claim in enumerate(theorems.two_hidden_layers_lower.claims):
            if all(condition.decide(values).holds for condition in claim.requirements):
                bounds.append(by(theorems.two_hidden_layers_lower, index, 1, **values))
    return tuple(bounds)


@constructor
def piecewise_net(
    sizes: Sequence[FormulaLike], pieces: FormulaLike = 2, degree: FormulaLike = 1
) -> HypothesisClass:
    """A fully connected network whose fixed, non-constant activation has this many polynomial pieces.

    Parameters
    ----------
    sizes : list of int or symbol
        The inputs, then the units of each layer. One output is thresholded; of several, the argmax is taken.
    pieces : int or symbol, default 2
    degree : int or symbol, default 1

    Examples
    --------
    >>> piecewise_net([3, 4, 1]).vc.upper == relu_net([3, 4, 1]).vc.upper
    True
    """
    layers, max_degree = validate_counts(sizes, "sizes", min_length=2), count(degree, "degree", COUNT)
    piece_count = count(pieces, "pieces")
    require_ordering(
        2, piece_count, "pieces must be at least 2; a network of polynomials is a subset of polynomial(...)"
    )
    if len(layers) == 2 and isinstance(layers[-1], int):
        return _build_linear_net(*layers)
    if piece_count == 2 and max_degree == 0 and layers[-1] == 1:
        return threshold_layers(layers)
    layer_weights = _count_layer_weights(layers)
    parameter_counts = layer_weights if max_degree == 0 else list(accumulate(layer_weights))
    test_counts = [*layers[1:-1], to_number(sympy.Max(layers[-1] - 1, 1))]
    degrees = [1 + depth * max_degree**depth for depth in range(len(test_counts))]
    parts = {"k_i": test_counts, "W_i": parameter_counts, "c_i": degrees}
    lower = _list_threshold_lower_bounds(layers if max_degree == 0 else [layers[0], layers[-1]])
    return HypothesisClass(
        description="a network with a piecewise-polynomial activation",
        growth_bounds=(
            by(theorems.piecewise_polynomial_net, 0, sum(parameter_counts), p=piece_count - 1, **parts),
        ),
        lower_bounds=lower,
        counted=True,
        traits=SYMMETRIC_TRAITS if layers[-1] == 1 else {},
        binary=layers[-1] == 1,
    )


def _build_linear_net(input_count: Number, output_count: Number) -> HypothesisClass:
    """Without a hidden layer, no activation is applied."""
    return build_argmax_class(halfspaces(input_count), max(output_count, 2))


@constructor
def relu_net(sizes: Sequence[FormulaLike]) -> HypothesisClass:
    """A fully connected ReLU network: the inputs, then the units of each layer, as in [30, 16, 8, 1].

    Parameters
    ----------
    sizes : list of int or symbol

    Examples
    --------
    >>> relu_net([30, 16, 8, 1]).vc.lower
    241
    """
    n, *hidden_sizes, output_count = validate_counts(sizes, "sizes", min_length=2)
    if not hidden_sizes:
        return piecewise_net(sizes)
    lower = [because(n + 1, "it contains the halfspaces")]
    if hidden_sizes and isinstance(hidden_sizes[0], int) and hidden_sizes[0] >= 4:
        bound = by(theorems.one_hidden_layer_lower, n=n, h=hidden_sizes[0] // 2)
        lower.insert(0, replace(bound, reason=f"{bound.reason}, with two units for each threshold node"))
    return replace(
        piecewise_net(sizes),
        description="a ReLU network",
        lower_bounds=tuple(lower) if output_count == 1 else (),
    )


@constructor
def sigmoid_net(sizes: Sequence[FormulaLike]) -> HypothesisClass:
    """A fully connected network of standard sigmoid units.

    Parameters
    ----------
    sizes : list of int or symbol
        The inputs, then the units of each layer. One output is thresholded; of several, the argmax is taken.

    Examples
    --------
    >>> sigmoid_net([2, 2, 1]).vc
    Interval(lower=5, upper=5009)
    """
    layers = validate_counts(sizes, "sizes", min_length=2)
    if len(layers) == 2 and isinstance(layers[-1], int):
        return _build_linear_net(*layers)
    one_output, is_binary = [*layers[:-1], 1], layers[-1] == 1
    dimension = by(theorems.sigmoid_capacity, W=sum(_count_layer_weights(one_output)), N=sum(one_output[1:]))
    growth = bound_growth_by_dimension(dimension)
    if not is_binary:
        # The comparison of two outputs is a network with one output.
        pair_count = to_number(sympy.Max(to_sympy(layers[-1]) * (layers[-1] - 1) / 2, 1))
        formula = sympy.Pow(growth.formula, pair_count, evaluate=False)
        growth = replace(
            growth, formula=formula, reason=f"{dimension.reason} and sauer, for each pair of outputs"
        )
    return HypothesisClass(
        description="a sigmoid network",
        growth_bounds=(growth,),
        upper_bounds=(dimension,) if is_binary else (),
        lower_bounds=tuple(
            replace(bound, reason=f"{bound.reason}, with steep sigmoids for thresholds")
            for bound in _list_threshold_lower_bounds(layers)
        ),
        counted=not is_binary,
        traits=SYMMETRIC_TRAITS if is_binary else {},
        binary=is_binary,
    )

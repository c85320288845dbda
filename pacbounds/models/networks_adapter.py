"""Hypothesis classes of the models of the `networks` package."""

from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from pacbounds import classes
from pacbounds.classes import HypothesisClass
from pacbounds.classes.core import because
from pacbounds.formula.digits import format_count
from pacbounds.models.description import Layer, ModelClass, UnsupportedModelError, build_model_class
from pacbounds.models.integrity import get_package, require_unmodified_model
from pacbounds.models.linear import FeatureSpace, build_argmax_class, build_halfspace_class, get_weight_count
from pacbounds.theorems.enums import Learner, Trait
from pacbounds.validation import MAX_PARTS
lazy import networks
lazy from networks.validation import to_float_matrix

type Analysis = tuple[HypothesisClass, list[Layer]]


def is_networks_model(model: object) -> bool:
    """Return whether the class of `model` is defined in `networks`."""
    return get_package(type(model)) == "networks"


def has_real_output(model: object) -> bool:
    """Return whether `model` is a Φ-net whose `predict` returns real numbers."""
    is_phi_net = is_networks_model(model) and hasattr(model, "weights") and hasattr(model, "basis")
    return is_phi_net and getattr(model, "output", "real") == "real"


def analyze_network(
    model: object, training_inputs: object = None, *, is_regressor: bool = False
) -> ModelClass:
    """Return the class of a network. `training_inputs` reveal centres that were taken from the data."""
    require_unmodified_model(model, "networks")
    if isinstance(model, networks.EquivalenceNet):
        return _analyze_threshold_net(model)
    if not isinstance(model, networks.PhiNet | networks.StructuredNet):
        raise UnsupportedModelError(f"{type(model).__name__} is not a classifier")
    basis = (
        model.basis
        if training_inputs is None
        else model.basis.mark_if_fitted(to_float_matrix(training_inputs))
    )
    pruned_weights = model.weights if isinstance(model, networks.StructuredNet) else None
    space = FeatureSpace.from_inputs(model.inputs)
    if is_regressor:
        hypotheses, layers = _analyze_phi_regressor(basis, space, model.inputs)
    else:
        hypotheses, layers = _analyze_phi_net(basis, space, model.inputs, 2, pruned_weights)
    return build_model_class(hypotheses, type(model).__name__, layers)


def analyze_phi_estimator(model: object, space: FeatureSpace) -> Analysis:
    """Return the class and the layers of a Φ-net estimator whose inputs lie in `space`."""
    if not isinstance(model, networks.PhiNetClassifier | networks.PhiNetRegressor):
        raise UnsupportedModelError(f"{type(model).__name__} is not a classifier")
    for part in model, *model.nets_:
        require_unmodified_model(part, "networks")
    if isinstance(model, networks.PhiNetRegressor):
        return _analyze_phi_regressor(model.basis_, space, int(model.n_features_in_))
    centre_count, label_count = model.basis_.chosen_centres, len(model.classes_)
    if centre_count and isinstance(model.basis, str) and centre_count != model.centres:
        raise UnsupportedModelError(
            f"the data reduced the {model.centres} centres of PhiNetClassifier to {centre_count}"
        )
    pruned_weights = model.weights_ if model.self_structure and label_count == 2 else None
    return _analyze_phi_net(model.basis_, space, int(model.n_features_in_), label_count, pruned_weights)


def _analyze_phi_regressor(basis: networks.Basis, space: FeatureSpace, input_count: int) -> Analysis:
    if basis.fitted:
        raise UnsupportedModelError(
            "no bound is known for a regressor whose basis was fitted to the training data"
        )
    binary_class, layers = _analyze_phi_net(basis, space, input_count, 2, None)
    return classes.phi_regressor(get_weight_count(binary_class)), layers


def _analyze_phi_net(
    basis: networks.Basis,
    space: FeatureSpace,
    input_count: int,
    label_count: int,
    pruned_weights: NDArray[np.float64] | None,
) -> Analysis:
    binary_class = _build_basis_class(basis, space, input_count)
    weight_count, score_count = get_weight_count(binary_class), 1 if label_count == 2 else label_count
    layers = [
        Layer("basis", ", ".join(type(part).__name__ for part in basis.parts), 0, basis.size(input_count)),
        Layer("output", "linear", weight_count * score_count, score_count),
    ]
    if basis.fitted:
        return _build_chosen_centres_class(build_argmax_class(binary_class, label_count), basis), layers
    if pruned_weights is None or space.fitting:
        return build_argmax_class(binary_class, label_count), layers
    # The bias is always counted, so that whether it is zero needs no further union bound.
    support_size = max(1, basis.bias + int(np.count_nonzero(pruned_weights[int(basis.bias) :])))
    sparse_class = classes.sparse(binary_class, support_size, bias=basis.bias)
    assumption = (
        f"A sample size treats the count of {format_count(support_size, 'non-zero weight')} as fixed in "
        f"advance. For that choice, certify, risk and gap divide `delta` by {weight_count:,}."
    )
    layers[-1] = replace(layers[-1], kind=f"linear, pruned from {weight_count:,}", weights=support_size)
    return replace(
        sparse_class, assumes=(*sparse_class.assumes, assumption), union_bound_factor=weight_count
    ), layers


def _build_basis_class(basis: networks.Basis, space: FeatureSpace, input_count: int) -> HypothesisClass:
    size, is_polynomial = basis.size(input_count), type(basis) in (networks.Linear, networks.Polynomial)
    if space.fitting and isinstance(basis, networks.Polynomial) and is_polynomial:
        return build_halfspace_class(
            space.to_polynomials(basis.degree, is_complete=basis.bias), bias=basis.bias
        )
    space.require_unfitted_features(f"the basis {type(basis).__name__}")
    phi_net = classes.phi_net(size, bias=basis.bias)
    if space.free_input_count < input_count:
        return phi_net
    if is_polynomial:
        lower_bound = replace(because(size, "polynomial_capacity"), theorem="polynomial_capacity")
        return replace(phi_net, lower_bounds=(lower_bound,), assumes=())
    if type(basis) is networks.Radial and basis.kernel == "gaussian" and basis.width is not None:
        return replace(phi_net, lower_bounds=classes.rbf(len(basis.centres), bias=basis.bias).lower_bounds)
    return phi_net


def _build_chosen_centres_class(fixed_class: HypothesisClass, basis: networks.Basis) -> HypothesisClass:
    if not basis.chosen_centres:
        fitted_parts = ", ".join(type(part).__name__ for part in basis.parts if part.fitted)
        raise UnsupportedModelError(
            f"the basis {fitted_parts} was fitted to the training data, and no bound is known for that; "
            "select the centres among the training inputs with one fixed width, or use other data. "
            "If it is independent of the training data, create it with fitted=False"
        )
    return HypothesisClass(
        description=f"a Φ-net on {format_count(basis.chosen_centres, 'centre')} from the training inputs",
        growth_bounds=fixed_class.growth_bounds,
        traits={Trait.CHOSEN_CENTRES: {"p": basis.chosen_centres}},
        binary=fixed_class.binary,
        learner=Learner.CENTRES,
    )


def _analyze_threshold_net(net: networks.EquivalenceNet) -> ModelClass:
    groups, output_count = net.node_classes, len(net.outputs)
    edge_counts = np.bincount(net.graph.class_indices, weights=np.diff(net.graph.starts)).astype(int).tolist()
    layers = []
    for depth, members in groupby(zip(groups, edge_counts, strict=True), key=lambda pair: pair[0].depth):
        counts = [(group.weight_count, group.size, edge_count) for group, edge_count in members]
        weight_count, unit_count, edge_count = map(sum, zip(*counts, strict=True))
        sharing_description = "by class" if edge_count > weight_count else ""
        layers.append(
            Layer(f"depth {depth}", "threshold", weight_count, unit_count, edge_count, sharing_description)
        )
    unshared_class = classes.threshold_net(sum(edge_counts), net.node_count, outputs=output_count)
    if net.layer_sizes and len(net.layer_sizes) <= MAX_PARTS:
        hypotheses = classes.threshold_layers(list(net.layer_sizes))
    elif len(groups) <= MAX_PARTS:
        hypotheses = classes.node_classes(
            [group.weight_count for group in groups],
            [group.size for group in groups],
            own_bias=[group.bias_is_own_class for group in groups],
            outputs=output_count,
        )
    else:
        hypotheses = classes.equivalence_net(net.weight_count, net.node_count, outputs=output_count)
    if sum(edge_counts) == net.weight_count and not net.layer_sizes:
        hypotheses = replace(unshared_class, growth_bounds=hypotheses.growth_bounds)
    # The network's constructor has checked the theorem's conditions on weight sharing.
    return build_model_class(
        replace(hypotheses, assumes=()), type(net).__name__, layers, unshared=unshared_class
    )

"""The hypothesis class of a PyTorch module, from the graph that torch.export produces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import nn
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec
from torch.fx import Node

from pacbounds import classes
from pacbounds.classes.core import CapacityBound, because
from pacbounds.formula.digits import format_count
from pacbounds.models.description import (
    ModelClass,
    UnsupportedModelError,
    build_model_class,
    require_part_names,
)
from pacbounds.models.linear import FeatureSpace, build_argmax_class, build_halfspace_class
from pacbounds.models.torch import operations as ops
from pacbounds.models.torch.sign_test_counter import (
    SignTestCounter,
    TensorDegree,
    bound_sum,
    mark_non_polynomial,
)
from pacbounds.models.torch.tracing import (
    ASSERTIONS,
    find_output_stage,
    get_arguments,
    get_operation,
    get_schema,
)


def analyze_program(
    model: nn.Module, program: ExportedProgram, fixed: Sequence[str] = (), *, has_threshold: bool = False
) -> ModelClass:
    """Return the class of `model`, traced as `program`. With `has_threshold`, the caller applies one."""
    visitor, output_stage = _GraphVisitor(model, program, fixed), find_output_stage(program)
    for node in program.graph.nodes:
        if node.op == "call_function" and node not in output_stage.nodes:
            visitor.visit_node(node)
    counter, scores = visitor.counter, visitor.get_degree(output_stage.scores)
    score_count = int(output_stage.scores.meta["val"].numel())
    label_count = max(2, score_count)
    if has_threshold or output_stage.has_threshold:
        threshold = counter.add_weights("threshold", 1)
        scores = counter.add_layer(bound_sum(scores, threshold), threshold, "threshold", "comparison", 1)
    counter.add_tests(scores, label_count - 1)
    hypotheses, inputs = counter.build_class(is_binary=label_count == 2), visitor.input_node.meta["val"]
    if scores.input_degree <= 1 and counter.rounds:
        linear_class = build_argmax_class(build_halfspace_class(FeatureSpace(inputs.numel())), label_count)
        hypotheses = replace(
            hypotheses,
            description=linear_class.description,
            growth_bounds=linear_class.growth_bounds + hypotheses.growth_bounds,
            upper_bounds=linear_class.upper_bounds,
        )
    rule = (
        "a threshold on its output"
        if score_count == 1
        else f"the largest of its {format_count(score_count, 'output')}"
    )
    shape = " × ".join(map(str, inputs.shape[1:]))
    hypotheses = replace(
        hypotheses,
        lower_bounds=_find_lower_bounds(visitor, output_stage.scores),
        assumes=(f"In evaluation mode, it takes each input of shape {shape} alone, and predicts by {rule}.",),
        union_bound_factor=visitor.choice_count,
    )
    slice_note = "The positions of slices may have been fitted, so a union bound covers all of them."
    return build_model_class(
        hypotheses,
        type(model).__name__,
        counter.layers,
        fixed=fixed,
        notes=[slice_note] if visitor.choice_count > 1 else [],
        unshared=counter.build_class(is_binary=label_count == 2, share_weights=False),
    )


@dataclass
class _Storage:
    """The content of a tensor and of all its views. An in-place operation changes it for them all."""

    value: TensorDegree
    is_persistent: bool = False


class _GraphVisitor:
    def __init__(self, model: nn.Module, program: ExportedProgram, fixed: Sequence[str]) -> None:
        self.counter, self.fixed = SignTestCounter(), fixed
        self.choice_count = 1
        """The number of combinations of slice positions."""
        self.storages: dict[Node, _Storage] = {}
        self.layer_indices: dict[object, int] = {}
        tensors = {
            **program.constants,
            **dict(model.named_buffers(remove_duplicate=False)),
            **dict(model.named_parameters(remove_duplicate=False)),
        }
        modules = dict(model.named_modules(remove_duplicate=False))
        require_part_names(fixed, [*tensors, *modules])
        placeholders = program.graph.find_nodes(op="placeholder", sort=True)
        inputs = list(zip(placeholders, program.graph_signature.input_specs, strict=True))
        unowned_names = {spec.target for node, spec in inputs if _is_unowned(modules, node, spec)} - {*fixed}
        # A tensor is fixed only if it is declared so under all of its names.
        fitted_ids = {
            id(tensor)
            for name, tensor in tensors.items()
            if name in unowned_names or not self._is_declared_fixed(name)
        }
        for node, spec in inputs:
            if spec.kind == InputKind.USER_INPUT:
                self.input_node = node
                self.storages[node] = _Storage(TensorDegree(input_degree=1))
                continue
            tensor = tensors.get(spec.target or "")
            if not isinstance(tensor, torch.Tensor) or tensor.is_complex():
                raise UnsupportedModelError(f"{spec.target} is not a tensor of real numbers")
            is_counted = id(tensor) in fitted_ids and tensor.numel()
            value = self.counter.add_weights(id(tensor), tensor.numel()) if is_counted else TensorDegree()
            self.storages[node] = _Storage(value, is_persistent=True)

    def get_degree(self, node: Node) -> TensorDegree:
        return self.storages[node].value

    def visit_node(self, node: Node) -> None:
        kind, module_name = get_operation(node), _get_module_name(node)
        if kind in ASSERTIONS or (kind == "getitem" and not node.users):
            return
        sources = [source for source in node.all_input_nodes if source.op != "get_attr"]
        is_fixed, operands = self._is_declared_fixed(module_name), bound_sum(*map(self.get_degree, sources))
        if (
            (is_fixed or _is_fixed_function(node))
            and kind not in (*ops.VIEWS, "batch_norm")
            and not operands.block_mask
        ):
            self._store_result(node, mark_non_polynomial(operands), sources, may_alias=True)
            return
        if kind not in ops.RULES:
            location = f" (in {module_name})" if module_name else ""
            raise UnsupportedModelError(
                f"no bound is known for a network with the operation {kind}{location}"
            )
        call = ops.Call(kind, get_arguments(node), node, self.counter, self.get_degree, is_fixed)
        if call.arguments.get("dtype") is not None and kind not in (*ops.CASTS, *ops.ZEROS):
            raise call.build_error("has a dtype argument, which may round its result")
        if operands.input_degree and not is_fixed:
            self.choice_count *= _count_positions(call)
        previous_test_count = self.counter.test_count
        value = ops.RULES[kind](call)
        if not call.result.is_floating_point():
            if value.block_mask and (value.input_degree or kind not in ops.VIEWS):
                raise call.build_error("returns integers that depend on the weights, which is not polynomial")
            if kind not in ops.VIEWS:
                value = mark_non_polynomial(
                    value
                )  # A sum of Booleans is a disjunction, and one of bytes overflows.
        weights, name = bound_sum(*call.used_weights), module_name or node.name
        if value.input_degree and (weights.block_mask or "pool" in kind):
            value = self.counter.add_layer(value, weights, name, kind, call.unit_count, call.unshared_count)
            self.layer_indices[node] = len(self.counter.layers) - 1
        elif self.counter.test_count > previous_test_count:
            self._record_activation(call, name)
        self._store_result(node, value, sources, may_alias=kind in ops.VIEWS)

    def _record_activation(self, call: ops.Call, name: str) -> None:
        """Merge the activation into the row of the layer that it follows, if there is one."""
        layers, index = self.counter.layers, self.layer_indices.get(call.node.args[0])
        if index is None or layers[index].units != call.unit_count:
            self.counter.add_layer(TensorDegree(), TensorDegree(), name, call.kind, call.unit_count)
        else:
            layers[index] = replace(layers[index], kind=f"{layers[index].kind}, {call.kind}")

    def _store_result(self, node: Node, value: TensorDegree, sources: list[Node], *, may_alias: bool) -> None:
        schema, kind = get_schema(node), get_operation(node)
        is_alias = schema is None or any(result.alias_info for result in schema.returns) or kind in ops.VIEWS
        if schema and schema.is_mutable and kind not in ops.RESHAPES:
            storage = self.storages[sources[0]]
            if any(argument.alias_info and argument.alias_info.is_write for argument in schema.arguments[1:]):
                raise UnsupportedModelError(f"{kind} writes its result with out=")
            if storage.is_persistent:
                raise UnsupportedModelError(f"{kind} modifies a stored tensor, even in evaluation mode")
        elif may_alias and is_alias and sources:
            storage = self.storages[sources[0]]
        else:
            storage = _Storage(value)
        storage.value = bound_sum(storage.value, value)
        self.storages[node] = storage

    def _is_declared_fixed(self, name: str) -> bool:
        return any(name == part or name.startswith(f"{part}.") for part in self.fixed)


def _count_positions(call: ops.Call) -> int:
    """Return the number of positions at which a slice of this size, or a piece of a split, could be taken."""
    if call.kind == "getitem" and get_operation(source := call.arguments["self"]) in ops.SPLITS:
        return len(source.meta["val"])
    if call.kind not in ops.SLICES:
        return 1
    axis = call.arguments["dim"]
    length = 1 if call.kind == "select" else call.result.shape[axis]
    return call.get_shape("self")[axis] - length + 1  # type: ignore[no-any-return]


def _is_unowned(modules: dict[str, nn.Module], node: Node, spec: InputSpec) -> bool:
    """A global tensor, or one in a list, is named after the module that uses it, which need not own it."""
    if spec.kind != InputKind.CONSTANT_TENSOR:
        return False
    owner, _, name = str(spec.target).rpartition(".")
    is_literal = all(get_operation(user) == "lift_fresh_copy" for user in node.users)
    return not is_literal and not hasattr(modules.get(owner), name)


def _get_module_name(node: Node) -> str:
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return str(stack[-1][0]) if stack else ""


def _is_fixed_function(node: Node) -> bool:
    """Return whether `node` is elementwise on one tensor, with no parameter that could have been fitted."""
    is_pointwise = torch.Tag.pointwise in getattr(node.target, "tags", ())
    return (
        is_pointwise
        and len(node.args) == 1
        and not node.kwargs
        and get_operation(node) not in ops.FIXED_LINEAR_MAPS
    )


def _find_lower_bounds(visitor: _GraphVisitor, scores: Node) -> tuple[CapacityBound, ...]:
    """Return the lower bounds of a fully connected ReLU network, if it is one, or those of its last bias."""
    if visitor.fixed or visitor.counter.has_tied_layers:
        return ()
    operations, sizes, node = list[str](), list[int](), scores
    while node.op == "call_function" and len(node.users) == 1:
        kind = get_operation(node)
        if kind == "linear":
            parameters = [get_arguments(node)[name] for name in ("weight", "bias")]
            has_unshared_parameters = all(
                parameter and parameter.op == "placeholder" and len(parameter.users) == 1
                for parameter in parameters
            )
            if not has_unshared_parameters or node.meta["val"].numel() != node.meta["val"].shape[-1]:
                break
            sizes.insert(0, int(node.meta["val"].numel()))
        if kind not in (*ops.RESHAPES, *ops.DROPOUTS):
            operations.append(kind)
        if kind not in (*ops.RESHAPES, *ops.DROPOUTS, "linear", "relu"):
            break
        node = node.all_input_nodes[0]
    if node is visitor.input_node and operations == ["linear", *["relu", "linear"] * (len(sizes) - 1)]:
        return classes.relu_net([int(node.meta["val"].numel()), *sizes[:-1], 1]).lower_bounds
    return (because(1, "the bias alone shatters one point"),) if operations[:1] == ["linear"] else ()

"""The graph that torch.export produces from a module: its nodes, and which of them holds the scores."""

import operator
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.export import ExportedProgram
from torch.fx import Node

from pacbounds.errors import InputError
from pacbounds.models.dataset import Rows
from pacbounds.models.description import UnsupportedModelError
from pacbounds.models.integrity import convert_exceptions, has_predict_method
from pacbounds.models.torch.inference import to_batch, to_rows
from pacbounds.models.torch.operations import CASTS, RESHAPES
from pacbounds.models.torch.state import use_evaluation_mode

ASSERTIONS = ("_assert_tensor_metadata", "_assert_scalar", "_assert_async")
_INCREASING_OPERATIONS = ("sigmoid", "tanh", "log_sigmoid")
_SOFTMAXES = ("softmax", "log_softmax")
_COMPARISONS = ("gt", "ge")


class OutputStage(NamedTuple):
    """The node whose sign or argmax is the prediction, and the later nodes, which preserve it."""

    scores: Node
    nodes: set[Node]
    has_threshold: bool
    """Whether `nodes` apply a threshold that may have been fitted."""


def trace_module(model: nn.Module, example: Rows | None, *, is_batch: bool = False) -> ExportedProgram:
    """Trace `model`, or its `predict` method, on one example. Unless `is_batch`, a vector is one example."""
    _require_evaluation_layers(model)
    rows = to_rows(_infer_example(model) if example is None else example)
    if isinstance(example, tuple) and len(example) == 1 and not is_batch:
        rows = rows[0]
    batch = to_batch(model, rows[None] if not rows.ndim or (rows.ndim == 1 and not is_batch) else rows[:1])
    subject = "the model's predict method" if has_predict_method(model) else "the model"
    message = f"torch.export cannot trace {subject} on a batch of shape {tuple(batch.shape)}"
    with use_evaluation_mode(model), convert_exceptions(message, UnsupportedModelError):
        if has_predict_method(model):
            _redirect_forward_to_predict(model)
        return torch.export.export(model, (batch,), strict=False)


def _redirect_forward_to_predict(model: Any) -> None:
    """torch.export traces only `forward`. `use_evaluation_mode` undoes the assignment."""
    forward = model.forward

    def call_predict(batch: torch.Tensor) -> object:
        model.forward = forward  # predict usually calls it.
        try:
            return model.predict(batch)
        finally:
            model.forward = call_predict

    model.forward = call_predict


def _require_evaluation_layers(model: nn.Module) -> None:
    for name, part in model.named_modules():
        description = f"{type(part).__name__} (layer {name})" if name else type(part).__name__
        is_batch_norm = isinstance(part, nn.modules.batchnorm._BatchNorm)
        if is_batch_norm and part.running_mean is None:
            raise UnsupportedModelError(f"{description} uses batch statistics; set track_running_stats=True")
        if part.training and (is_batch_norm or (isinstance(part, nn.modules.dropout._DropoutNd) and part.p)):
            raise UnsupportedModelError(f"{description} is in training mode; call model.eval() first")


def _infer_example(layer: nn.Module) -> torch.Tensor:
    while type(layer) is nn.Sequential and len(layer):
        layer = layer[0]
    if type(layer) is not nn.Linear:
        raise InputError("a PyTorch model requires example=, a batch such as torch.zeros(1, 3, 32, 32)")
    return torch.zeros(1, layer.in_features)


def get_operation(node: Node) -> str:
    """Return the ATen name of the operation of `node`, without the underscore of an in-place variant."""
    if node.target is operator.getitem:
        return "getitem"
    if getattr(node.target, "namespace", "") != "aten":
        return str(node.target)
    return str(node.target.overloadpacket.__name__).removesuffix("_")  # type: ignore[union-attr]


def get_schema(node: Node) -> Any:
    """Return the schema of the operator of `node`, or None if it calls a Python function."""
    return getattr(node.target, "_schema", None)


def get_arguments(node: Node) -> dict[str, Any]:
    """Return all arguments of `node` by name, with the defaults filled in."""
    if node.target is operator.getitem:
        return {"self": node.args[0]}
    parameters = get_schema(node).arguments
    values = dict(zip((parameter.name for parameter in parameters), node.args, strict=False)) | dict(
        node.kwargs
    )
    return {parameter.name: values.get(parameter.name, parameter.default_value) for parameter in parameters}


def find_output_stage(program: ExportedProgram) -> OutputStage:
    """Walk back from the output of `program` through the nodes that preserve the prediction."""
    results: Any = program.graph.output_node().args[0]
    if len(results) != 1 or not isinstance(getattr(results[0], "meta", {}).get("val"), torch.Tensor):
        raise UnsupportedModelError("the model must return one tensor of scores")
    node, nodes = results[0], set()
    shape = tuple(node.meta["val"].shape)
    if sum(size > 1 for size in shape) > 1:
        raise UnsupportedModelError(
            f"the output for one example has shape {shape}, not one score for each class"
        )
    while node.op == "call_function" and _has_single_user(node) and _is_prediction_preserving(node):
        nodes.add(node)
        node = node.args[0]
    has_threshold = any(
        get_operation(graph_node) in _COMPARISONS and graph_node.args[1] not in (0, 0.5)
        for graph_node in nodes
    )
    return OutputStage(node, nodes, has_threshold)


def _has_single_user(node: Node) -> bool:
    return sum(get_operation(user) not in ASSERTIONS for user in node.users) == 1


def _is_prediction_preserving(node: Node) -> bool:
    """Return whether the prediction after `node` is still a threshold on one score, or an argmax."""
    if getattr(node.target, "namespace", "") != "aten" or get_schema(node).is_mutable or not node.args:
        return False
    kind, source, result = get_operation(node), node.args[0], node.meta["val"]
    if not isinstance(source, Node) or not isinstance(result, torch.Tensor):
        return False
    if not isinstance(operand := source.meta.get("val"), torch.Tensor):
        return False
    is_real, score_count = operand.is_floating_point(), operand.numel()
    if kind in (*_SOFTMAXES, "argmax"):
        axis = get_arguments(node)["dim"]
        return score_count > 1 and (axis is None or operand.shape[axis] == score_count)
    if kind in _COMPARISONS:
        return is_real and score_count == 1 and isinstance(node.args[1], int | float)
    if kind == "round":
        return score_count == 1 and get_operation(source) == "sigmoid" and not node.kwargs
    if kind == "exp":
        return get_operation(source) == "log_softmax"
    if kind in ("select", "slice"):
        return result.numel() == score_count or (score_count == 2 and get_operation(source) in _SOFTMAXES)
    if kind in CASTS:
        return operand.dtype == torch.bool or (is_real and result.is_floating_point())
    return (kind in _INCREASING_OPERATIONS and is_real) or (
        kind in RESHAPES and operand.dtype == result.dtype
    )

"""The predictions of a PyTorch module."""

import math
from collections.abc import Callable, Sequence
from itertools import batched, chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.export import ExportedProgram
from torch.utils._python_dispatch import TorchDispatchMode

from pacbounds.errors import InputError, quote_value
from pacbounds.models.dataset import Dataset, Rows
from pacbounds.models.integrity import convert_exceptions, get_package, has_predict_method
from pacbounds.models.labels import Labels, to_labels, to_single_label
from pacbounds.models.torch.state import isolate_module

BATCH_SIZE = 256
_COPY_OPERATIONS = ("_to_copy", "clone", "_unsafe_view", "index", "squeeze", "unsqueeze")
_WEIGHTED_SUMS = ("addmm", "addmv", "bmm", "convolution", "mm", "mv")
_AFFINE_MAPS = ("add", "addmm", "addmv", "convolution", "native_batch_norm")
# The decision threshold of a single output, by the operation that produced it.
_THRESHOLDS = {
    **dict.fromkeys(("sigmoid", "hardsigmoid", "_softmax"), 0.5),
    **dict.fromkeys(("log_sigmoid_forward", "_log_softmax"), math.log(0.5)),
    "tanh": 0,
}
_LINK_FUNCTIONS = (*_THRESHOLDS, "exp", "erf", "erfc", "log")
# A weighted mean of probabilities can exceed 1 by a rounding error.
_MAX_PROBABILITY = 1.01


class _OriginTracker(TorchDispatchMode):
    """Records which operation produced each tensor, so that the threshold does not depend on the data."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.origins: dict[int, str] = {}
        self.has_link_function = False
        """Whether a probability may have been computed after the last weighted sum."""
        self.has_link_input = False
        """Whether the last weighted sum may have been one of probabilities."""

    def get_origin(self, tensor: Tensor) -> str:
        return self.origins.get(tensor.untyped_storage().data_ptr(), "")

    def is_linear_output(self, tensor: Tensor) -> bool:
        """Return whether `tensor` is the output of a linear layer, and not a mixture of probabilities."""
        origin = self.get_origin(tensor)
        return origin in _AFFINE_MAPS or (origin in _WEIGHTED_SUMS and not self.has_link_input)

    def __torch_dispatch__(self, func: Any, types: object, args: Any = (), kwargs: Any = None) -> object:
        result = func(*args, **kwargs or {})
        name = func.overloadpacket.__name__.removesuffix("_")
        tensor = result[0] if isinstance(result, tuple) else result
        if not func.is_view and isinstance(tensor, Tensor) and tensor.layout == torch.strided:
            is_copy = name in _COPY_OPERATIONS and args[0].layout == torch.strided
            self.origins[tensor.untyped_storage().data_ptr()] = self.get_origin(args[0]) if is_copy else name
        if name in _WEIGHTED_SUMS:
            self.has_link_input = self.has_link_function
        self.has_link_function = name in _LINK_FUNCTIONS or (
            self.has_link_function and name not in _WEIGHTED_SUMS
        )
        return result


def to_module(model: object) -> nn.Module:
    """Return `model`, the module of an exported program, or a wrapped module that has a `predict` method."""
    module = model.module() if isinstance(model, ExportedProgram) else model
    # DataParallel and AveragedModel expose only forward, which would hide the module's own decision rule.
    inner_module = module
    while get_package(type(inner_module)) == "torch" and not isinstance(inner_module, nn.Sequential):
        if has_predict_method(inner_module := getattr(inner_module, "module", None)):
            module = inner_module
    if not isinstance(module, nn.Module):
        raise InputError(f"expected a torch.nn.Module, not {type(model).__name__}")
    return module


def to_rows(inputs: Any) -> Tensor | NDArray[Any]:
    """Return `inputs` as a tensor or an array, with a row for each example."""
    if isinstance(inputs, Tensor) and inputs.layout != torch.strided:
        raise InputError("the inputs of a PyTorch model must be dense: call to_dense()")
    with convert_exceptions("the inputs of a PyTorch model must all have the same shape"):
        if isinstance(inputs, list | tuple) and inputs and isinstance(inputs[0], Tensor):
            return torch.stack(inputs)
        if hasattr(inputs, "iloc") and np.ndim(inputs) == 2 and all(t.kind in "biuf" for t in inputs.dtypes):
            # By default, pandas converts Boolean or nullable columns to an array of objects.
            is_real = any(dtype.kind == "f" for dtype in inputs.dtypes) or inputs.isna().any(axis=None)
            inputs = inputs.to_numpy(float if is_real else int)
        return inputs if isinstance(inputs, Tensor) else np.asarray(inputs)


def to_batch(model: nn.Module, rows: Tensor | NDArray[Any]) -> Tensor:
    """Return a copy of `rows` on the device of `model`, in its precision unless they may be indices."""
    if not isinstance(rows, Tensor) and rows.dtype.kind not in "biuf":
        raise InputError("the inputs of a PyTorch model must be a dense array of numbers")
    batch = rows.detach().clone() if isinstance(rows, Tensor) else torch.from_numpy(rows.copy())
    if not batch.ndim or not batch.numel():
        raise InputError("the inputs of a PyTorch model must be a batch with at least one example")
    reference = next((t for t in chain(model.parameters(), model.buffers()) if t.is_floating_point()), None)
    if reference is None:
        return batch
    is_indices = not batch.is_floating_point() and (
        isinstance(rows, Tensor)
        or any(isinstance(part, nn.Embedding | nn.EmbeddingBag) for part in model.modules())
    )
    return batch.to(reference.device, batch.dtype if is_indices else reference.dtype)


def predict_with_module(
    model: nn.Module,
    dataset: Dataset,
    indices: list[int],
    threshold: float | None,
    program: ExportedProgram | None,
) -> tuple[Labels, Labels, tuple[str, ...]]:
    """Return the labels of all rows, those of each row at `indices` alone, and the decision rule.

    The single rows run through `program`, if it is given.
    """
    graph = program.module() if program else None
    if has_predict_method(model):
        labels, single_labels = _call_predict_method(model, dataset, indices, graph)
        rule = "the result of its predict method"
    else:
        labels, single_labels, rule = _call_forward(model, dataset, indices, threshold, graph)
    return labels, single_labels, (f"The model runs in evaluation mode, and its prediction is {rule}.",)


def _call_predict_method(
    model: Any, dataset: Dataset, indices: list[int], graph: nn.Module | None
) -> tuple[Labels, Labels]:
    def predict_rows(rows: Rows) -> object:
        try:
            return model.predict(rows)
        except Exception:  # It may expect a tensor, as forward does.
            return model.predict(to_batch(model, to_rows(rows)))

    def predict_row(index: int) -> object:
        row = dataset.copy_rows([index])
        return graph(to_batch(model, to_rows(row))) if graph else predict_rows(row)

    with isolate_module(model), convert_exceptions("the model's predict method fails on X"):
        labels: Labels = []
        for batch in batched(range(len(dataset.labels)), BATCH_SIZE, strict=False):
            output = predict_rows(dataset.copy_rows(batch))
            labels += to_labels(output, "the predictions") if len(batch) > 1 else [to_single_label(output)]
    with isolate_module(model), convert_exceptions("the model's predict method fails on one row of X"):
        return labels, [to_single_label(predict_row(index)) for index in indices]


def _call_forward(
    model: nn.Module, dataset: Dataset, indices: list[int], threshold: float | None, graph: nn.Module | None
) -> tuple[Labels, Labels, str]:
    rows = to_rows(dataset.inputs)

    def compute_scores(module: nn.Module, starts: Sequence[int], size: int) -> Tensor:
        batches = (to_batch(model, rows[start : start + size] if rows.ndim else rows) for start in starts)
        return torch.cat([_to_scores(_run_module(module, batch), len(batch)) for batch in batches])

    with isolate_module(model):
        scores = compute_scores(model, range(0, len(dataset.labels), BATCH_SIZE), BATCH_SIZE)
    with isolate_module(model):
        single_scores = compute_scores(graph or model, indices, 1)
        # In inference mode, operations would reach the tracker under other names.
        with torch.inference_mode(False), torch.no_grad():
            first_row = to_batch(model, rows[:1])
            with _OriginTracker() as tracker:
                output = _run_module(model, first_row)
    if not _has_matching_scores(single_scores, scores[indices], output.dtype, is_real=dataset.is_real):
        raise InputError(
            "the model's output for a row is random, or depends on its state or on the rest of its batch"
            + (
                ", or differs from that of its traced graph"
                if graph
                else ", so its errors are not independent"
            )
        )
    if dataset.is_real:
        if scores.shape[1] > 1:
            raise InputError(f"a regressor must have one output, and the model has {scores.shape[1]:,}")
        # The single rows were compared above, at the module's own precision.
        return scores[:, 0].tolist(), scores[indices, 0].tolist(), "its output"
    decide, rule = _select_decision_rule(scores, dataset.labels, threshold, tracker, output)
    return decide(scores).tolist(), decide(single_scores).tolist(), rule


def _select_decision_rule(
    scores: Tensor, true_labels: Labels, threshold: float | None, tracker: _OriginTracker, output: Tensor
) -> tuple[Callable[[Tensor], Tensor], str]:
    """Return the map from scores to labels, and its description."""
    if threshold is not None and (scores.shape[1] > 1 or not scores.is_floating_point()):
        raise InputError("threshold applies only to a model with one floating-point output")
    if scores.shape[1] > 1:
        _require_labels(true_labels, range(scores.shape[1]))
        return lambda scores: scores.argmax(dim=1), "the index of its largest output"
    if not scores.is_floating_point():
        return lambda scores: scores[:, 0], "its output"
    if threshold is None:
        threshold = _THRESHOLDS.get(tracker.get_origin(output))
    if threshold is None:
        low, high = float(scores.min()), float(scores.max())
        may_be_probability = (low >= 0 and high <= _MAX_PROBABILITY) or (
            tracker.has_link_function and (low >= 0 or high <= 0)
        )
        if may_be_probability and not ((scores == 0) | (scores == 1)).all():
            raise InputError(
                f"the model's output lies in [{low:.3g}, {high:.3g}], and may be a probability or a logit: "
                "pass threshold=, such as 0.5 for a probability or 0 for a logit"
            )
        # On a distance or a reconstruction error, the threshold 0 would certify a constant classifier.
        if (low > 0 or high < 0) and (low, high) != (1, 1) and not tracker.is_linear_output(output):
            raise InputError(
                f"the model's output lies in [{low:.3g}, {high:.3g}], and may be a distance or a logit: pass "
                "threshold=, which is 0 for a logit"
            )
        threshold = 0
    negative_label = -1 if -1 in true_labels else 0
    _require_labels(true_labels, (negative_label, 1))
    rule = f"1 where its output exceeds {threshold:.6g}, and otherwise {negative_label}"
    return lambda scores: torch.where(scores[:, 0] > threshold, 1, negative_label), rule


def _run_module(module: nn.Module, batch: Tensor) -> Tensor:
    with convert_exceptions(f"the model fails on a batch of shape {tuple(batch.shape)}"):
        output = module(batch)
    if (
        not isinstance(output, Tensor)
        or not output.numel()
        or (len(batch) > 1 and output.shape[:1] != batch.shape[:1])
    ):
        raise InputError(
            "the model must return one tensor with a row of scores for each example; "
            "otherwise pass a function from inputs to labels"
        )
    return output


def _to_scores(output: Tensor, row_count: int) -> Tensor:
    if output.isnan().any():
        raise InputError("the model's output is NaN for some example")
    dtype = torch.float64 if output.is_floating_point() else torch.int64
    return output.reshape(row_count, -1).to("cpu", dtype, copy=True)


def _has_matching_scores(
    single_scores: Tensor, batch_scores: Tensor, dtype: torch.dtype, *, is_real: bool
) -> bool:
    """Rounding depends on the batch size, so only the first third of the digits must agree."""
    if single_scores.shape != batch_scores.shape or not dtype.is_floating_point:
        return single_scores.shape == batch_scores.shape  # Integer outputs are compared as labels.
    finite_scores = single_scores.nan_to_num(posinf=0, neginf=0)
    precision, magnitude = max(torch.finfo(dtype).eps, 1e-7) ** (1 / 3), float(finite_scores.abs().max())
    # A regressor has no labels to compare, and an offset in its outputs must not hide a change.
    scale = (
        float(finite_scores.max() - finite_scores.min()) + precision * magnitude
        if is_real
        else magnitude + 0.01
    )
    tolerance = precision * scale
    return torch.allclose(single_scores.double(), batch_scores.double(), rtol=0, atol=tolerance)


def _require_labels(true_labels: Labels, allowed: Sequence[int]) -> None:
    if unknown := [label for label in dict.fromkeys(true_labels) if label not in allowed]:
        raise InputError(
            f"the model predicts labels from {allowed[0]} to {allowed[-1]}, "
            f"and y has {quote_value(unknown[0])}: pass class indices, or a function from inputs to labels"
        )

"""Runs a module in evaluation mode, and restores its state afterwards."""

from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from itertools import chain

import torch
from torch import nn

from pacbounds.errors import InputError
from pacbounds.models.integrity import convert_exceptions

_CONTAINERS = (dict, OrderedDict, list, deque, set)


@contextmanager
def use_evaluation_mode(model: nn.Module) -> Iterator[None]:
    """Call `model.eval()` and disable gradients. On exit, restore every mode and attribute."""
    if any(map(nn.parameter.is_lazy, model.parameters())):
        raise InputError("the model has uninitialized lazy parameters, so it has not been trained")
    modes = {part: part.training for part in model.modules()}
    # forward may assign attributes or append to them, and tracing would leave fake tensors there.
    attributes = chain.from_iterable((vars(part), *vars(part).values()) for part in modes)
    snapshots = [(value, copy(value)) for value in attributes if type(value) in _CONTAINERS]
    try:
        # An exported module has no eval(): its mode is part of its graph.
        with convert_exceptions("model.eval() failed"), suppress(NotImplementedError):
            model.eval()
        with torch.no_grad():
            yield
    finally:
        # An override of train() may do more than set the flag. Parents come first, since train() recurses.
        for part, is_training in modes.items():
            if part.training != is_training:
                part.train(is_training)
        for container, snapshot in snapshots:
            container.clear()
            (container.extend if isinstance(container, list | deque) else container.update)(snapshot)


@contextmanager
def isolate_module(model: nn.Module) -> Iterator[None]:
    """Use evaluation mode, and on exit also undo in-place changes to the tensors of `model`."""
    attributes = chain.from_iterable(vars(part).values() for part in model.modules())
    snapshots = [
        (tensor, tensor.detach().to("cpu", copy=True))
        for tensor in chain(model.parameters(), model.buffers(), attributes)
        if isinstance(tensor, torch.Tensor)
        and tensor.layout == torch.strided
        and not nn.parameter.is_lazy(tensor)
    ]
    try:
        with use_evaluation_mode(model):
            yield
    finally:
        for tensor, snapshot in snapshots:
            if not torch.equal(tensor.detach().cpu(), snapshot):
                with torch.inference_mode(tensor.is_inference()):
                    tensor.data.copy_(snapshot)

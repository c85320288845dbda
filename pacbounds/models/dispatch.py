"""Selects the analysis for a model by the library that it comes from."""

from collections.abc import Callable, Iterable
from typing import Protocol

from pacbounds.errors import InputError, quote_value
from pacbounds.models.description import ModelClass, UnsupportedModelError
from pacbounds.models.integrity import convert_exceptions, has_base_in_package
lazy from pacbounds.models.dataset import Rows
lazy from pacbounds.models.networks_adapter import analyze_network, is_networks_model
lazy from pacbounds.models.sklearn.estimators import analyze_estimator
lazy from pacbounds.models.torch.graph import analyze_program
lazy from pacbounds.models.torch.inference import to_module
lazy from pacbounds.models.torch.tracing import trace_module


class Predictor(Protocol):
    """An object whose `predict` method maps rows of inputs to labels."""

    @property
    def predict(self) -> Callable[..., object]: ...


type Model = Predictor | Callable[..., object]


def from_model(model: Model, example: Rows | None = None, *, fixed: str | Iterable[str] = ()) -> ModelClass:
    """Return a hypothesis class that contains every classifier that training `model` could have produced.

    Parameters
    ----------
    model : estimator, torch.nn.Module or network
        A fitted scikit-learn classifier or pipeline, a PyTorch module, or a model of `networks`.
    example : array-like, optional
        A batch of inputs for a PyTorch module. Only its shape and type are used.
    fixed : str or iterable of str, optional
        The pipeline steps, or the submodules, parameters and buffers, that are independent of the training
        data. Their parameters do not count toward the capacity.

    Returns
    -------
    ModelClass

    Raises
    ------
    UnsupportedModelError
        If no sound bound is known for a part of `model`.
    InputError
        If `model` is not a fitted model, or `fixed` names no part of it.

    Examples
    --------
    >>> import networks
    >>> import pacbounds as pb
    >>> pb.from_model(networks.PhiNet(networks.Polynomial(2), 2)).vc.upper
    6
    """
    model, fixed_names = validate_model(model), validate_fixed_names(fixed)
    with convert_exceptions(
        f"{type(model).__name__} cannot be analyzed; check that all its parts are fitted"
    ):
        if has_base_in_package(model, "torch"):
            module = to_module(model)
            return analyze_program(module, trace_module(module, example), fixed_names)
        if has_base_in_package(model, "sklearn"):
            return analyze_estimator(model, fixed_names)
        if not is_networks_model(model):
            raise UnsupportedModelError(f"no bound is known for the class of {type(model).__name__}")
        if fixed_names:
            raise InputError("fixed applies to scikit-learn and PyTorch models; a basis takes fitted=False")
        return analyze_network(model, example)


def validate_fixed_names(fixed: str | Iterable[str]) -> list[str]:
    """Return the `fixed` argument as a list of names."""
    is_collection = (
        isinstance(fixed, Iterable) and not isinstance(fixed, str) and len(getattr(fixed, "shape", [0])) == 1
    )
    names = list(fixed) if is_collection else [fixed]
    if not all(isinstance(name, str) and name for name in names):
        raise InputError("fixed takes the names of parts of the model, as strings")
    return list(map(str, names))


def validate_model(model: Model) -> Model:
    """Return `model`, or the module inside it if it is a `torch.export.ExportedProgram`."""
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class: pass a fitted model")
    if model is None or isinstance(model, str | bytes | dict) or hasattr(model, "__fspath__"):
        description = "a dict of weights" if isinstance(model, dict) else quote_value(model)
        raise InputError(
            f"expected a model, not {description}: load it first, since nothing is unpickled here"
        )
    return to_module(model) if has_base_in_package(model, "torch") else model

"""Tells a library's code from the user's, and reports the exceptions that a model raises."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import getattr_static, isfunction

from pacbounds.errors import InputError, MissingExtraError, PacboundsError, quote_value
from pacbounds.models.description import UnsupportedModelError

_LIBRARY_NAMES = {"sklearn": "scikit-learn", "torch": "PyTorch", "networks": "networks"}


def get_package(definition: object) -> str:
    """Return the top-level package that defines a class or a function."""
    return (getattr(definition, "__module__", None) or "").partition(".")[0]


def has_base_in_package(model: object, package: str) -> bool:
    """Return whether the type of `model` inherits from a class of `package`, which must be installed."""
    if package not in map(get_package, type(model).__mro__):
        return False
    if sys.modules.get(package) is None:
        raise MissingExtraError(
            f'this model requires {_LIBRARY_NAMES[package]}: pip install "pacbounds[{package}]"'
        )
    return True


def has_predict_method(model: object) -> bool:
    """Return whether `model` has a `predict` method, as opposed to a PyTorch layer with that name."""
    return hasattr(model, "predict") and not has_base_in_package(model.predict, "torch")


def is_unmodified(model: object, package: str) -> bool:
    """Return whether `model` is of a class of `package`, with no method replaced on it or on its class."""
    model_type = type(model)
    if get_package(model_type) != package:
        return False
    members = {name: getattr_static(model_type, name) for name in dir(model_type) if name[:2] != "__"}
    return {*map(get_package, filter(isfunction, members.values()))} <= {package, "sklearn"} and not any(
        callable(value) and name in members for name, value in getattr(model, "__dict__", {}).items()
    )


def require_unmodified_model(model: object, package: str) -> None:
    """Raise `UnsupportedModelError` for a subclass or a replaced method, which can compute anything."""
    if not is_unmodified(model, package):
        raise UnsupportedModelError(
            f"{type(model).__name__} is not an unmodified {_LIBRARY_NAMES[package]} model, "
            "so its hypothesis class is unknown"
        )


@contextmanager
def convert_exceptions(message: str, error_type: type[PacboundsError] = InputError) -> Iterator[None]:
    """Re-raise any exception from a user's model or data as `error_type`, with `message` and the cause."""
    try:
        yield
    except PacboundsError:
        raise
    except Exception as error:
        cause = quote_value(str(error).strip().partition("\n")[0], 200)
        raise error_type(f"{message} ({type(error).__name__}: {cause})") from error

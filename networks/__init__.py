"""Build, train and shatter the networks that the bounds are about."""

from importlib import import_module
from typing import Any

_HOMES = ["bases", "phi", "layered", "shattering", "structuring", "trials", "estimators"]


def __getattr__(name: str) -> Any:
    for home in [] if name in _HOMES or name.startswith("_") else _HOMES:
        try:
            module = import_module(f"networks.{home}")
        except ModuleNotFoundError:
            continue
        if name in getattr(module, "__all__", ()):
            return getattr(module, name)
    raise AttributeError(name)

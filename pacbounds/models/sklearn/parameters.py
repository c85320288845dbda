"""Checks that an estimator has only the code and the parameters that its analysis was written for."""

import tomllib
from importlib.resources import files
from inspect import signature

lazy from sklearn.base import BaseEstimator

from pacbounds.models.description import UnsupportedModelError
from pacbounds.models.integrity import require_unmodified_model

KNOWN_PARAMETERS = tomllib.loads(files(__package__).joinpath("parameters.toml").read_text("utf-8"))


def identify_estimator(estimator: BaseEstimator) -> str:
    """Return the class name of `estimator`, after checking that it is unmodified.

    A later release may add a parameter that enlarges the hypothesis class, as categorical splits did for
    trees, so an unknown parameter must have its default value.
    """
    require_unmodified_model(estimator, "sklearn")
    kind = type(estimator).__name__
    if kind in KNOWN_PARAMETERS:
        known_names = KNOWN_PARAMETERS[kind].split()
        for name, parameter in signature(type(estimator)).parameters.items():
            if name not in known_names and repr(getattr(estimator, name)) != repr(parameter.default):
                raise UnsupportedModelError(
                    f"the parameter {name} of {kind} is newer than this pacbounds, and may enlarge the class"
                )
    return kind

"""The entry point to all Φ-net trainers (Holden 2.4)."""

from collections.abc import Callable
from functools import cache
from inspect import Parameter, signature
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from networks.bases import Basis, Linear
from networks.bases.base import validate_basis
from networks.errors import NetworkError
from networks.phi.least_squares import TrainingResult, solve_least_squares
from networks.phi.margin import solve_exact_hard_margin, solve_hard_margin, solve_linear_program
from networks.phi.net import Output, PhiNet, validate_output
from networks.phi.online import train_lms, train_perceptron
from networks.phi.separability import train_ho_kashyap
from networks.validation import (
    Floats,
    MatrixLike,
    Points,
    encode_binary_labels,
    to_float_matrix,
    to_label_vector,
    to_real_targets,
    validate_choice,
    validate_float,
    validate_integer,
)

type TrainingMethod = Literal["least_squares", "lms", "perceptron", "ho_kashyap", "lp", "hard_margin"]


TRAINERS: dict[str, Callable[..., TrainingResult]] = {
    "least_squares": solve_least_squares,
    "lms": train_lms,
    "perceptron": train_perceptron,
    "ho_kashyap": train_ho_kashyap,
    "lp": solve_linear_program,
    "hard_margin": solve_hard_margin,
}
REAL_TRAINERS = ("least_squares", "lms")


def train_phi_net(
    X: MatrixLike,
    y: ArrayLike,
    basis: Basis | None = None,
    method: TrainingMethod | None = None,
    *,
    output: Output = "threshold",
    exact: bool = False,
    **options: object,
) -> PhiNet:
    """Train the weights of a Φ-net.

    Parameters
    ----------
    X
        Training inputs, one per row.
    y
        Any two labels, or real numbers if `output` is "real".
    basis
        The basis functions. The default is `Linear`.
    method
        The trainer. The default for a threshold output is "lp", which is consistent on separable examples,
        and for a real output "least_squares".
    output
        "threshold" or "real".
    exact
        Whether to solve "hard_margin" in rational arithmetic.
    **options
        Options of the trainer: `ridge`, `rate`, `epochs`, `tolerance`, `standardise` or `seed`.

    Returns
    -------
    PhiNet
        The trained network.

    Raises
    ------
    NetworkError
        If an argument is invalid, or "hard_margin" is used on inseparable examples.

    Examples
    --------
    >>> from networks import Polynomial, train_phi_net
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> train_phi_net(X, y, Polynomial(2)).predict(X)
    array([0, 1, 1, 0])
    """
    basis = Linear() if basis is None else validate_basis(basis)
    method = _validate_method(method, validate_output(output))
    options = _validate_options(method, options)
    if exact and method != "hard_margin":
        raise NetworkError("exact=True is for method='hard_margin'")
    points = Points(X) if exact else None
    floats = to_float_matrix(X) if points is None else points.floats
    targets, classes = encode_targets(y, len(floats), output)
    P = basis.features(floats)
    if not P.size:
        raise NetworkError(f"{basis!r} has no functions to weight")
    net = PhiNet(basis.mark_if_fitted(floats), floats.shape[1], output=output, classes=classes)
    net.method = method
    if points is None:
        net.weights, net.converged = TRAINERS[method](P, targets, basis.bias, **options)
    elif (rows := basis.exact_features(points.get_exact_rows())) is None:
        raise NetworkError(f"exact=True needs rational features, and those of {basis!r} are not")
    else:
        net.exact_weights = solve_exact_hard_margin(rows, P, targets, basis.bias)
        net.weights = to_float_matrix(net.exact_weights, "the weights")[:, 0]
    return net


def encode_targets(y: ArrayLike, sample_count: int, output: Output) -> tuple[Floats, NDArray[Any]]:
    if validate_output(output) == "real":
        return to_real_targets(y, sample_count), np.array([-1, 1])
    return encode_binary_labels(to_label_vector(y, sample_count))


def _validate_method(method: TrainingMethod | None, output: Output) -> TrainingMethod:
    allowed_trainers = REAL_TRAINERS if output == "real" else tuple(TRAINERS)
    if method is None:
        return "least_squares" if output == "real" else "lp"
    return validate_choice(method, f"for a {output} output, method", allowed_trainers)


@cache
def _get_option_names(method: str) -> list[str]:
    parameters = signature(TRAINERS[method]).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is Parameter.KEYWORD_ONLY]


def _validate_options(method: str, options: dict[str, object]) -> dict[str, object]:
    option_names = _get_option_names(method)
    validated_options = dict(options)
    for name, value in options.items():
        if name not in option_names:
            raise NetworkError(
                f"{method} has no option {name!r}: it takes {', '.join(option_names) or 'none'}"
            )
        if name == "epochs":
            validated_options[name] = validate_integer(value, name, 1)
        elif name == "rate" and not (value is None and method == "lms"):
            validated_options[name] = validate_float(value, name)
        elif name in ("ridge", "tolerance"):
            validated_options[name] = validate_float(value, name, allow_zero=True)
    return validated_options

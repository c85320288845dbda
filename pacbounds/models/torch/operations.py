"""The supported PyTorch operations, and the effect of each on the degree of a tensor in the weights."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor
from torch.fx import Node

from pacbounds.models.description import UnsupportedModelError
from pacbounds.models.torch.sign_test_counter import (
    SignTestCounter,
    TensorDegree,
    bound_power,
    bound_product,
    bound_sum,
    mark_non_polynomial,
)

# These preserve every entry. Their result may share storage with their argument.
RESHAPES = frozenset(
    (
        *("alias", "clone", "contiguous", "detach", "flatten", "lift_fresh_copy", "numpy_T", "mT", "permute"),
        *("reshape", "squeeze", "t", "transpose", "unflatten", "unsqueeze", "view", "view_as", "reshape_as"),
        *("_unsafe_view", "movedim", "swapaxes", "ravel"),
    )
)
CASTS = frozenset(("to", "_to_copy", "type_as"))
DROPOUTS = frozenset(("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"))
SLICES = frozenset(("narrow", "select", "slice"))
SPLITS = frozenset(("chunk", "split", "split_with_sizes", "unbind"))
SELECTIONS = SLICES | SPLITS | {"expand", "expand_as", "getitem", "unfold"}
VIEWS = RESHAPES | CASTS | DROPOUTS | SELECTIONS
ZEROS = ("new_zeros", "zeros", "zeros_like")
AVERAGE_POOLS = tuple(f"{prefix}avg_pool{n}d" for prefix in ("", "adaptive_") for n in (1, 2, 3))
FIXED_LINEAR_MAPS = (
    *("channel_shuffle", "cumsum", "flip", "im2col", "mean", "neg", "pixel_shuffle", "pixel_unshuffle"),
    *("repeat", "roll", "sum", "upsample_bilinear2d", "upsample_nearest1d", "upsample_nearest2d"),
)
# The number of breakpoints, and the degree of the pieces.
ACTIVATIONS = {
    **dict.fromkeys(("relu", "abs", "threshold"), (1, 1)),
    **dict.fromkeys(("relu6", "hardtanh", "hardsigmoid", "hardshrink", "softshrink"), (2, 1)),
    "hardswish": (2, 2),
    "sign": (2, 0),
}
# Supported only on weights, where the entries of the result count as new weights.
WEIGHT_FUNCTIONS = (
    "exp",
    "reciprocal",
    "rsqrt",
    "sigmoid",
    "softmax",
    "softplus",
    "sqrt",
    "tanh",
    "_weight_norm",
)
# The conventional values of scalar arguments, by name. Any other value may have been fitted.
_DEFAULT_SCALARS = {
    **dict.fromkeys(("alpha", "beta"), (1,)),
    **dict.fromkeys(("value", "min", "threshold"), (0,)),
    "min_val": (-1, 0),
    "max_val": (1, 6),
    "lambd": (0.5,),
    "negative_slope": (0.01,),
}


@dataclass
class Call:
    """One node of the graph, with its arguments under their names in PyTorch's schema."""

    kind: str
    arguments: dict[str, Any]
    node: Node
    counter: SignTestCounter
    get_degree: Callable[[Node], TensorDegree]
    is_declared_fixed: bool
    used_weights: list[TensorDegree] = field(default_factory=list)
    unshared_count: int = 0

    def __getitem__(self, name: str) -> TensorDegree:
        """Return the degree of an argument. A scalar may have been fitted, so it counts as a weight."""
        argument = self.arguments.get(name)
        if isinstance(argument, list | tuple):
            return bound_sum(*map(self.use_node, argument))
        if isinstance(argument, Node):
            return self.use_node(argument)
        if argument is None or argument in _DEFAULT_SCALARS.get(name, ()) or self.is_declared_fixed:
            return TensorDegree()
        return self.add_weights(name, 1)

    def use_node(self, node: Node) -> TensorDegree:
        """Return the degree of `node`, and record it if it consists of weights."""
        return self._record_weights(self.get_degree(node))

    def add_weights(self, role: str, size: int, key: Hashable = None) -> TensorDegree:
        """Return a new block of weights, which calls with the same `key` and `role` share."""
        return self._record_weights(self.counter.add_weights((key or self.node, role), size))

    def get_shape(self, name: str) -> tuple[int, ...]:
        """Return the shape of an argument."""
        argument = self.arguments[name]
        return tuple(argument.meta["val"].shape) if isinstance(argument, Node) else ()

    @property
    def result(self) -> Tensor:
        """The fake tensor of the result, or of the first of several."""
        value = self.node.meta["val"]
        return value[0] if isinstance(value, list | tuple) else value  # type: ignore[no-any-return]

    @property
    def unit_count(self) -> int:
        return int(self.result.numel())

    def build_error(self, cause: str) -> UnsupportedModelError:
        """Return an error that names the operation."""
        return UnsupportedModelError(f"{self.kind} {cause}")

    def _record_weights(self, value: TensorDegree) -> TensorDegree:
        if not value.input_degree:
            self.used_weights.append(value)
        return value


type Rule = Callable[[Call], TensorDegree]


def _visit_linear_map(call: Call) -> TensorDegree:
    return call.get_degree(next(iter(call.arguments.values())))


def _visit_cast(call: Call) -> TensorDegree:
    value = _visit_linear_map(call)
    if call.result.is_floating_point() or call.result.dtype == call.arguments["self"].meta["val"].dtype:
        return value
    if value.block_mask or call.result.is_complex():
        raise call.build_error(f"converts to {call.result.dtype}, which is not polynomial")
    return mark_non_polynomial(value)


def _visit_dropout(call: Call) -> TensorDegree:
    if call.arguments["train"] and call.arguments["p"]:
        raise call.build_error("is random even in evaluation mode; pass training=self.training to it")
    return _visit_linear_map(call)


def _visit_weighted_layer(call: Call) -> TensorDegree:
    fan_in, has_bias = math.prod(call.get_shape("weight")[1:]), call.arguments.get("bias") is not None
    position_count = math.prod(call.get_shape("input")) if "transpose" in call.kind else call.unit_count
    call.unshared_count = position_count * fan_in + call.unit_count * has_bias
    return bound_sum(bound_product(call["input"], call["weight"]), call["bias"])


def _make_product_rule(*names: str) -> Rule:
    return lambda call: bound_product(*(call[name] for name in names))


def _visit_addition(call: Call) -> TensorDegree:
    first_name, second = ("other", "self") if call.kind == "rsub" else ("self", "other")
    return bound_sum(call[first_name], bound_product(call["alpha"], call[second]))


def _visit_addmm(call: Call) -> TensorDegree:
    offset = bound_product(call["beta"], call["self"])
    return bound_sum(offset, bound_product(call["alpha"], call["mat1"], call["mat2"]))


def _visit_division(call: Call) -> TensorDegree:
    divisor_argument = call.arguments["other"]
    if call.arguments.get("rounding_mode"):
        raise call.build_error("with a rounding_mode is not polynomial")
    if not isinstance(divisor_argument, Node):
        return bound_product(call["self"], call["other"])
    divisor = call.get_degree(divisor_argument)
    if not divisor.block_mask:
        return bound_product(call["self"], mark_non_polynomial(divisor))
    if divisor.input_degree:
        raise call.build_error("by a value that depends on both inputs and weights is not polynomial")
    return bound_product(
        call["self"], call.add_weights("inverse", math.prod(call.get_shape("other")), divisor_argument)
    )


def _visit_power(call: Call) -> TensorDegree:
    exponent = call.arguments.get("exponent", 2)
    if isinstance(exponent, int | float) and 1 <= exponent <= 1000 and exponent == int(exponent):
        return bound_power(call["self"], int(exponent))
    return _visit_weight_function(call)


def _visit_weight_function(call: Call) -> TensorDegree:
    operands = bound_sum(
        *(call.get_degree(argument) for argument in call.arguments.values() if isinstance(argument, Node))
    )
    if operands.input_degree:
        raise call.build_error("is not piecewise polynomial, and no bound is known for it inside a network")
    return call.add_weights("result", call.unit_count) if operands.block_mask else operands


def _visit_batch_norm(call: Call) -> TensorDegree:
    """For any values of its four tensors, it is one scale and one shift for each channel."""
    if call.arguments["training"]:
        raise call.build_error("uses batch statistics even in evaluation mode, so rows affect each other")
    nodes = [call.arguments[name] for name in ("weight", "bias", "running_mean", "running_var")]
    values = tuple(call.get_degree(node) if node else TensorDegree() for node in nodes)
    if bound_sum(*values).input_degree:
        raise call.build_error("takes its statistics from the inputs")
    if not bound_sum(*values).block_mask:
        return bound_sum(call["input"], *values)
    call.unshared_count = 2 * call.unit_count
    # Two calls share their scales only if they use the same complete blocks of weights.
    pairs = zip(nodes, values, strict=True)
    uses_full_blocks = all(
        node is None or (node.op == "placeholder" and value.block_mask) for node, value in pairs
    )
    key = (values, call.arguments["eps"]) if uses_full_blocks else None
    return bound_product(call["input"], call.add_weights("affine", 2 * call.get_shape("input")[1], key))


def _visit_activation(call: Call) -> TensorDegree:
    """Its other arguments shift the breakpoints and the pieces."""
    breakpoint_count, degree = ACTIVATIONS[call.kind]
    operands = bound_sum(*(call[name] for name in call.arguments))
    piece = call.counter.add_tests(operands, breakpoint_count * call.unit_count)
    return bound_power(piece, degree) if degree else _to_piecewise_constant(piece)


def _to_piecewise_constant(value: TensorDegree) -> TensorDegree:
    return TensorDegree(round_count=value.round_count, input_degree=value.input_degree)


def _visit_leaky_relu(call: Call) -> TensorDegree:
    slope = call["weight" if call.kind == "prelu" else "negative_slope"]
    return bound_product(call.counter.add_tests(call["self"], call.unit_count), slope)


def _visit_clamp(call: Call) -> TensorDegree:
    limits = [name for name in ("min", "max", "other") if call.arguments.get(name) is not None]
    operands = bound_sum(call["self"], *(call[name] for name in limits))
    return call.counter.add_tests(operands, math.comb(len(limits) + 1, 2) * call.unit_count)


def _visit_comparison(call: Call) -> TensorDegree:
    return _to_piecewise_constant(
        call.counter.add_tests(bound_sum(call["self"], call["other"]), call.unit_count)
    )


def _visit_where(call: Call) -> TensorDegree:
    if call["condition"].block_mask:
        raise call.build_error("has a stored mask, which may have been fitted; if not, name it in fixed=")
    return bound_sum(mark_non_polynomial(call["condition"]), call["self"], call["other"])


def _compare_in_windows(call: Call, window_size: int) -> TensorDegree:
    return call.counter.add_tests(call["self"], call.unit_count * math.comb(window_size, 2))


def _visit_max_pool(call: Call) -> TensorDegree:
    axis_count, kernel = int(call.kind[-2]), call.arguments["kernel_size"]
    return _compare_in_windows(
        call, math.prod(kernel) if len(kernel) == axis_count else kernel[0] ** axis_count
    )


def _visit_adaptive_max_pool(call: Call) -> TensorDegree:
    axis_count = int(call.kind[-2])
    sizes = zip(call.get_shape("self")[-axis_count:], call.result.shape[-axis_count:], strict=True)
    return _compare_in_windows(
        call,
        math.prod(
            n // output_size if n % output_size == 0 else min(n, n // output_size + 2)
            for n, output_size in sizes
        ),
    )


def _visit_extremum(call: Call) -> TensorDegree:
    if "other" in call.arguments:
        return _visit_clamp(call)
    return _compare_in_windows(call, math.prod(call.get_shape("self")) // call.unit_count)


def _visit_embedding(call: Call) -> TensorDegree:
    if call["indices"].block_mask:
        raise call.build_error("has stored indices, which may have been fitted; if not, name them in fixed=")
    return bound_sum(mark_non_polynomial(call["indices"]), call["weight"])


RULES: dict[str, Rule] = {
    **dict.fromkeys((*RESHAPES, *SELECTIONS, *AVERAGE_POOLS, *FIXED_LINEAR_MAPS), _visit_linear_map),
    **dict.fromkeys(CASTS, _visit_cast),
    **dict.fromkeys(ZEROS, lambda call: TensorDegree()),
    **dict.fromkeys(DROPOUTS, _visit_dropout),
    **dict.fromkeys(
        ("linear", *(f"conv{t}{n}d" for t in ("", "_transpose") for n in (1, 2, 3))), _visit_weighted_layer
    ),
    **dict.fromkeys(("mul", "matmul", "vdot"), _make_product_rule("self", "other")),
    **dict.fromkeys(("mm", "bmm"), _make_product_rule("self", "mat2")),
    **dict.fromkeys(("add", "sub", "rsub"), _visit_addition),
    **dict.fromkeys(("cat", "concat", "stack"), lambda call: call["tensors"]),
    **dict.fromkeys(("pad", "constant_pad_nd"), lambda call: bound_sum(call["self"], call["value"])),
    **dict.fromkeys(("pow", "square"), _visit_power),
    **dict.fromkeys(WEIGHT_FUNCTIONS, _visit_weight_function),
    **dict.fromkeys(ACTIVATIONS, _visit_activation),
    **dict.fromkeys(("leaky_relu", "prelu"), _visit_leaky_relu),
    **dict.fromkeys(("clamp", "clip", "clamp_min", "clamp_max", "maximum", "minimum"), _visit_clamp),
    **dict.fromkeys(("gt", "ge", "lt", "le"), _visit_comparison),
    **dict.fromkeys((f"max_pool{n}d" for n in (1, 2, 3)), _visit_max_pool),
    **dict.fromkeys((f"adaptive_max_pool{n}d" for n in (1, 2, 3)), _visit_adaptive_max_pool),
    **dict.fromkeys(("amax", "amin", "max", "min"), _visit_extremum),
    "addmm": _visit_addmm,
    "einsum": lambda call: bound_product(*map(call.use_node, call.arguments["tensors"])),
    "mv": _make_product_rule("self", "vec"),
    "dot": _make_product_rule("self", "tensor"),
    "batch_norm": _visit_batch_norm,
    "div": _visit_division,
    "embedding": _visit_embedding,
    "where": _visit_where,
}

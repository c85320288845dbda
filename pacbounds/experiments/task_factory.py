"""For each hypothesis class, a concrete task with Gaussian inputs to which the class's bounds apply."""

import inspect
import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from networks import trials
from networks.bases import KERNELS, Basis, Linear, Polynomial, Radial
from networks.bases.radial import Kernel
from networks.errors import NetworkError
from networks.multilayer import EquivalenceNet, ThresholdNet
from networks.trials.discrete import MAX_HYPOTHESES
from networks.trials.nets import MAX_WEIGHTS
from pacbounds import classes
from pacbounds.classes import HypothesisClass, to_class
from pacbounds.classes.registry import ClassLike
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.digits import format_count
from pacbounds.theorems.enums import Trait
from pacbounds.validation import COUNT, validate_number

type Builder = Callable[..., TaskSpec | None]


@dataclass(frozen=True)
class TaskSpec:
    """A task's type and its arguments, with the descriptions that the output prints."""

    description: str
    task_type: type[trials.Task]
    arguments: dict[str, Any] = field(default_factory=dict)
    distribution: str = "Gaussian inputs and a random target from the class"


def build_task_spec(hypotheses: HypothesisClass) -> TaskSpec | None:
    """Return the task that represents `hypotheses`, or None if none is built in."""
    builder = _BUILDERS.get(get_constructor(hypotheses)) if hypotheses.binary else None
    return builder(hypotheses, **bind_arguments(hypotheses)) if builder else None


def reduce_to_one_dimension(spec: TaskSpec) -> TaskSpec:
    """If each hypothesis depends on one input, return the equivalent task whose search is exhaustive."""
    arguments, basis = spec.arguments, spec.arguments.get("basis")
    degree = basis.degree if isinstance(basis, Polynomial) and basis.bias else 0
    if arguments.get("binary_inputs") or "learner" in arguments:
        return spec
    if degree == 1 and arguments.get("nonzero") == 2:
        return replace(spec, task_type=trials.StumpTask, arguments={"feature_count": arguments["inputs"]})
    if arguments.get("inputs") != 1 or "nonzero" in arguments:
        return spec
    if spec.task_type in (trials.BallTask, trials.BoxTask):
        return replace(spec, task_type=trials.IntervalTask, arguments={})
    if not degree:
        return spec
    return replace(spec, task_type=trials.SignChangeTask, arguments={"change_count": degree})


def get_constructor(hypotheses: HypothesisClass) -> Callable[..., HypothesisClass] | None:
    """Return the function of `pacbounds.classes` that created `hypotheses`, if one did."""
    return None if hypotheses.constructor_call is None else hypotheses.constructor_call.constructor


def bind_arguments(hypotheses: HypothesisClass) -> dict[str, Any]:
    """Return the constructor's arguments by name, with defaults applied and string options normalized."""
    assert hypotheses.constructor_call is not None
    constructor, arguments, options = hypotheses.constructor_call
    binding = inspect.signature(constructor).bind(*arguments, **options)
    binding.apply_defaults()
    for name in binding.arguments.keys() & {"kernel", "placed"}:
        binding.arguments[name] = re.sub("[- ]", "_", str(binding.arguments[name]).strip().lower())
    return binding.arguments


def to_count(value: FormulaLike) -> int:
    """Return an argument of a class's constructor as an `int`."""
    return int(validate_number(value, "a size", COUNT))


def _validate_size(size: int) -> int:
    if size > MAX_WEIGHTS:
        raise NetworkError(f"trials support networks of up to {MAX_WEIGHTS:,} weights and nodes")
    return size


def _build_phi_spec(description: str, inputs: int, basis: Basis, **options: bool) -> TaskSpec:
    arguments = {"inputs": inputs, "basis": basis, **options}
    return TaskSpec(f"{description} on {format_count(inputs, 'input')}", trials.PhiTask, arguments)


def _build_halfspaces(weight_count: int, bias: bool = True) -> TaskSpec:
    if weight_count == 1 and bias:
        return _build_phi_spec("the two constants", 1, Polynomial(0))
    description = "halfspaces" if bias else "halfspaces through the origin"
    return _build_phi_spec(description, weight_count - bias, Linear(bias=bias))


def _build_phi_net(net: HypothesisClass, **_: object) -> TaskSpec:
    return _build_halfspaces(to_count(net.traits[Trait.PHI_NET]["W"]), Trait.BIAS in net.traits)


def _build_vc(_: HypothesisClass, d: FormulaLike) -> TaskSpec:
    if (dimension := to_count(d)) > 1:
        return _build_halfspaces(dimension)
    return _THRESHOLD_SPEC if dimension else build_finite_spec(1)


def build_finite_spec(size: int, error: float | None = None, *, is_posterior: bool = False) -> TaskSpec:
    """Return the task for `size` hypotheses, of which all but the target have the true error `error`."""
    errors = "errors evenly spaced in (0, 1)" if error is None else f"error {error:.4g}"
    competitors = f"and {format_count(size - 1, 'competitor')} with {errors}" if size > 1 else "alone"
    text = f"the target {competitors}"
    return TaskSpec(
        f"a point-mass posterior, from a uniform prior on {text}" if is_posterior else text,
        trials.FiniteTask,
        {"hypothesis_count": size, "competitor_error": error},
        "each hypothesis thresholds a separate Gaussian input",
    )


def get_enumerable_size(hypotheses: HypothesisClass) -> int | None:
    """Return the size of a class from `finite`, if `FiniteTask` supports that many hypotheses."""
    # The VC dimension is tested first, since the size may be too large to compute.
    if get_constructor(hypotheses) is not classes.finite or hypotheses.vc.upper not in range(64):
        return None
    return size if (size := int(hypotheses.traits[Trait.FINITE]["H"])) <= MAX_HYPOTHESES else None


def _build_finite_task(hypotheses: HypothesisClass, **_: object) -> TaskSpec | None:
    return build_finite_spec(size) if (size := get_enumerable_size(hypotheses)) else None


def _make_builder(task_type: type[trials.Task], prefix: str, noun: str, field_name: str) -> Builder:
    def build_spec(_: HypothesisClass, **arguments: FormulaLike) -> TaskSpec:
        (size,) = map(to_count, arguments.values())
        return TaskSpec(f"{prefix} {format_count(size, noun)}", task_type, {field_name: size})

    return build_spec


def _build_polynomial(_: HypothesisClass, inputs: int, degree: int, binary_inputs: bool) -> TaskSpec:
    basis = Polynomial(to_count(degree))
    description = f"polynomials of degree {basis.degree}"
    spec = _build_phi_spec(description, to_count(inputs), basis, binary_inputs=bool(binary_inputs))
    distribution = "uniform ±1 inputs and a random target from the class"
    return replace(spec, distribution=distribution) if binary_inputs else spec


def _build_rbf(
    net: HypothesisClass,
    centres: int,
    kernel: Kernel,
    inputs: int | None,
    bias: bool,
    placed: str,
    **_: object,
) -> TaskSpec | None:
    centres = _validate_size(to_count(centres))
    inputs = 2 if inputs is None else _validate_size(to_count(inputs))
    units = format_count(centres, f"{kernel} unit")
    if kernel not in KERNELS or (placed != "fixed" and not bias):
        return None
    if placed == "fixed":
        points = np.random.default_rng(0).standard_normal((centres, inputs))
        basis = Radial(kernel, points, inputs**0.5, bias=bias)
        description = f"{units} at fixed random centres"
        if to_count(net.traits[Trait.PHI_NET]["W"]) > basis.size(inputs):
            return _build_phi_spec(f"{description} and an affine part", inputs, basis + Linear())
        return _build_phi_spec(description, inputs, basis)
    placed, location = ("k_means", "k-means centres") if placed == "adaptive" else (placed, "training inputs")
    return TaskSpec(
        f"a bias and {units} at {location}, on {format_count(inputs, 'input')}",
        trials.CentresTask,
        {"centres": centres, "inputs": inputs, "placed": placed, "kernel": kernel},
        "Gaussian inputs and a random target with other centres",
    )


def _build_sparse_task(_: HypothesisClass, cls: ClassLike, nonzero: int, **__: object) -> TaskSpec | None:
    dense_spec, nonzero = build_task_spec(to_class(cls)), to_count(nonzero)
    if dense_spec is None or dense_spec.task_type is not trials.PhiTask:
        return None
    nonzero = min(nonzero, dense_spec.arguments.get("nonzero", nonzero))
    description = f"{dense_spec.description}, with {format_count(nonzero, 'nonzero weight')}"
    return replace(dense_spec, description=description, arguments=dense_spec.arguments | {"nonzero": nonzero})


def _build_largest_member(
    _: HypothesisClass, members: Sequence[ClassLike] = (), member: ClassLike = ""
) -> TaskSpec | None:
    candidates = sorted(map(to_class, members or [member]), key=lambda candidate: -candidate.vc.lower)
    spec = next(filter(None, map(build_task_spec, candidates)), None)
    return spec and replace(spec, description=f"one of its members: {spec.description}")


def _build_net_spec(description: str, net: EquivalenceNet) -> TaskSpec:
    sizes = f"{format_count(net.weight_count, 'weight')} and {format_count(net.node_count, 'node')}"
    return TaskSpec(f"{description}, with {sizes}", trials.NetTask, {"net": net})


def _build_layers(_: HypothesisClass, sizes: Sequence[int]) -> TaskSpec:
    layers = [to_count(size) for size in sizes]
    if len(layers) == 2:
        return _build_halfspaces(layers[0] + 1)
    _validate_size(sum((fan_in + 1) * width for fan_in, width in pairwise(layers)))
    return _build_net_spec(f"threshold layers {layers}", ThresholdNet.layers(layers))


def _build_threshold_net(net: HypothesisClass, weights: int, nodes: int, **_: object) -> TaskSpec:
    """Use the widest hidden layer that leaves each node two inputs."""
    edge_count = to_count(weights) - to_count(nodes)
    if (width := min(to_count(nodes) - 1, edge_count // 3)) < 2:
        return _build_halfspaces(edge_count + 1)
    return _build_layers(net, [edge_count // width - 1, width, 1])


def _build_convolution(width: int, position_count: int, output_weight_count: int) -> TaskSpec:
    """Use one filter at every position, and an output node whose weights repeat across the positions."""
    _validate_size(width + position_count)
    edges: list[tuple[Hashable, Hashable, Hashable]] = [
        (i + j, ("hidden", i), ("filter", j)) for i in range(position_count) for j in range(width)
    ]
    edges += [(("hidden", i), "output", ("pool", i % output_weight_count)) for i in range(position_count)]
    description = f"a filter of width {width}, tied across {format_count(position_count, 'position')}"
    net = EquivalenceNet(width + position_count - 1, edges)
    return _build_net_spec(f"{description}, then an output", net)


def _build_equivalence_net(_: HypothesisClass, weights: int, nodes: int, **__: object) -> TaskSpec:
    weight_count, hidden_count = to_count(weights), to_count(nodes) - 1
    if weight_count < 4 or hidden_count < 2:
        return _build_halfspaces(weight_count)
    output_weight_count = min(hidden_count, (weight_count - 2) // 2)
    return _build_convolution(weight_count - 2 - output_weight_count, hidden_count, output_weight_count)


def _build_node_classes(_: HypothesisClass, weights: list[int], nodes: list[int], **__: object) -> TaskSpec:
    sizes, hidden_count = [to_count(size) for size in weights], to_count(nodes[0])
    if len(sizes) < 2 or min(sizes[0], sizes[-1]) < 2:
        return _build_halfspaces(max(sizes))
    return _build_convolution(sizes[0] - 1, hidden_count, min(hidden_count, sizes[-1] - 1))


def _build_compression(hypotheses: HypothesisClass, **_: object) -> TaskSpec:
    """The bounding box is reconstructed from one example per side, and each side adds to its error."""
    (size,) = (hypotheses.traits.get(Trait.COMPRESSION) or hypotheses.traits[Trait.SCENARIO]).values()
    if not (inputs := size // 2):
        return build_finite_spec(1)
    description = f"the bounding box of the positive examples, on {format_count(inputs, 'input')}"
    return TaskSpec(description, trials.BoxTask, {"inputs": inputs, "learner": "tightest"})


def _build_posterior(hypotheses: HypothesisClass, **_: object) -> TaskSpec:
    """A point mass on one of H hypotheses has KL divergence ln(H) from the uniform prior."""
    size = math.exp(min(hypotheses.traits[Trait.POSTERIOR]["KL"], 20)) * (1 - 1e-12)
    return build_finite_spec(min(MAX_HYPOTHESES, max(1, int(size))), is_posterior=True)


def _build_fixed_hypothesis(hypotheses: HypothesisClass, **_: object) -> TaskSpec | None:
    """A 0-1 loss of mean p has variance p(1 - p). A sample variance would differ between the trials."""
    if Trait.VARIANCE not in hypotheses.traits:
        return None
    variance = float(min(hypotheses.traits[Trait.VARIANCE]["v"], 0.2499))
    noise = 2 * variance / (1 + math.sqrt(1 - 4 * variance))
    return TaskSpec(
        "the target alone", trials.FiniteTask, {"hypothesis_count": 1, "noise": noise}, "one label"
    )


_THRESHOLD_SPEC = TaskSpec("thresholds on the line", trials.ThresholdTask)
_BUILDERS: dict[Callable[..., HypothesisClass] | None, Builder] = {
    classes.compression: _build_compression,
    classes.tightest_box: _build_compression,
    classes.scenario: _build_compression,
    classes.fixed_hypothesis: _build_fixed_hypothesis,
    classes.posterior: _build_posterior,
    classes.boolean: _build_largest_member,
    classes.vc: _build_vc,
    classes.finite: _build_finite_task,
    classes.thresholds: lambda _: _THRESHOLD_SPEC,
    classes.intervals: _make_builder(trials.IntervalTask, "unions of at most", "interval", "interval_count"),
    classes.stumps: _make_builder(trials.StumpTask, "stumps on", "input", "feature_count"),
    classes.boxes: _make_builder(trials.BoxTask, "boxes on", "input", "inputs"),
    classes.balls: _make_builder(trials.BallTask, "balls on", "input", "inputs"),
    classes.halfspaces: _build_phi_net,
    classes.phi_net: _build_phi_net,
    classes.polynomial: _build_polynomial,
    classes.rbf: _build_rbf,
    classes.sparse: _build_sparse_task,
    classes.union: _build_largest_member,
    classes.either_side: _build_largest_member,
    classes.threshold_layers: _build_layers,
    classes.threshold_net: _build_threshold_net,
    classes.equivalence_net: _build_equivalence_net,
    classes.node_classes: _build_node_classes,
}

"""Counts the weights, degrees and sign tests of any graph, as the proof of piecewise_polynomial_net does."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from pacbounds import classes
from pacbounds.classes import HypothesisClass
from pacbounds.models.description import Layer, UnsupportedModelError
from pacbounds.validation import MAX_PARTS

MAX_DEGREE = 10**100


@dataclass(frozen=True)
class TensorDegree:
    """The entries of a tensor, for one example, as functions of the weights.

    Given the outcomes of `round_count` rounds of sign tests, each is a polynomial of at most `degree`.
    """

    block_mask: int = 0
    """A bit for each block of weights that it may depend on."""
    degree: int = 0
    round_count: int = 0
    input_degree: float = 0
    """Its degree in the inputs: 0 if it is independent of them, and infinite if it is not a polynomial."""
    layer_mask: int = 0
    """A bit for each layer whose weights it may depend on."""


def bound_sum(*terms: TensorDegree) -> TensorDegree:
    """Return the degree of a sum of `terms`, or of a selection among them."""
    return TensorDegree(
        reduce(or_, (term.block_mask for term in terms), 0),
        max((term.degree for term in terms), default=0),
        max((term.round_count for term in terms), default=0),
        max((term.input_degree for term in terms), default=0),
        reduce(or_, (term.layer_mask for term in terms), 0),
    )


def bound_product(*factors: TensorDegree) -> TensorDegree:
    """Return the degree of a product of `factors`."""
    degree, input_degree = (
        sum(factor.degree for factor in factors),
        sum(factor.input_degree for factor in factors),
    )
    return replace(bound_sum(*factors), degree=degree, input_degree=input_degree)


def bound_power(base: TensorDegree, exponent: int) -> TensorDegree:
    """Return the degree of a positive integer power of `base`."""
    return replace(base, degree=base.degree * exponent, input_degree=base.input_degree * exponent)


def mark_non_polynomial(value: TensorDegree) -> TensorDegree:
    """Return `value` after a map that is not polynomial in the inputs."""
    return replace(value, input_degree=math.inf if value.input_degree else 0)


@dataclass
class SignTestCounter:
    """The blocks of weights, the layers and the rounds of sign tests of the nodes visited so far."""

    block_sizes: list[int] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    rounds: dict[int, tuple[int, TensorDegree]] = field(default_factory=dict)
    test_count: int = 0
    has_tied_layers: bool = False
    _blocks: dict[Hashable, TensorDegree] = field(default_factory=dict)
    _block_owners: dict[int, str] = field(default_factory=dict)

    def add_weights(self, key: Hashable, size: int) -> TensorDegree:
        """Return a block of `size` real variables. One `key` is one block, however often it is used."""
        if key not in self._blocks:
            self._blocks[key] = TensorDegree(block_mask=1 << len(self.block_sizes), degree=1)
            self.block_sizes.append(size)
        return self._blocks[key]

    def add_tests(self, value: TensorDegree, count: int) -> TensorDegree:
        """Record sign tests on `count` polynomials like `value`, and return `value` given their outcomes."""
        if not value.block_mask or not count:
            return mark_non_polynomial(value)
        if value.degree > MAX_DEGREE or value.round_count >= MAX_PARTS:
            raise UnsupportedModelError(
                f"this network exceeds the limit of {MAX_PARTS:,} rounds of sign tests or of degree 10^100"
            )
        self.test_count += count
        previous_count, previous_value = self.rounds.get(value.round_count, (0, value))
        self.rounds[value.round_count] = previous_count + count, bound_sum(previous_value, value)
        return replace(mark_non_polynomial(value), round_count=value.round_count + 1)

    def add_layer(
        self,
        result: TensorDegree,
        weights: TensorDegree,
        name: str,
        kind: str,
        unit_count: int,
        unshared_count: int = 0,
    ) -> TensorDegree:
        """Record a layer that uses `weights`, and return `result` marked as depending on it."""
        blocks = _list_set_bits(weights.block_mask)
        owners = [self._block_owners[block] for block in blocks if block in self._block_owners]
        new_count = sum(self.block_sizes[block] for block in blocks if block not in self._block_owners)
        self._block_owners = dict.fromkeys(blocks, name) | self._block_owners
        self.has_tied_layers |= bool(owners)
        used_count = self._count_weights(weights)
        sharing_description = (
            f"with layer {owners[0]}" if owners else "by position" if unshared_count > used_count > 0 else ""
        )
        unshared_count = max(used_count, unshared_count) if used_count else 0
        self.layers.append(Layer(name, kind, new_count, unit_count, unshared_count, sharing_description))
        return replace(result, layer_mask=result.layer_mask | 1 << (len(self.layers) - 1))

    def build_class(self, *, is_binary: bool, share_weights: bool = True) -> HypothesisClass:
        """Return the hypothesis class that the recorded rounds define."""
        if not self.rounds:
            return classes.finite(1)
        test_counts, values = zip(*(self.rounds[index] for index in sorted(self.rounds)), strict=True)
        weight_counts = list(map(self._count_weights, values))
        if not share_weights:
            unshared_counts = (
                sum(self.layers[i].unshared for i in _list_set_bits(value.layer_mask)) for value in values
            )
            weight_counts = list(map(max, weight_counts, unshared_counts, strict=True))
        return classes.sign_tests(
            test_counts, weight_counts, [value.degree for value in values], binary=is_binary
        )

    def _count_weights(self, value: TensorDegree) -> int:
        return sum(self.block_sizes[block] for block in _list_set_bits(value.block_mask))


def _list_set_bits(mask: int) -> list[int]:
    return [position for position, bit in enumerate(reversed(f"{mask:b}")) if bit == "1"]

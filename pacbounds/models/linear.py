"""Classifiers that are linear in features from a fixed vector space of functions."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import sympy

from pacbounds import classes
from pacbounds.classes import HypothesisClass
from pacbounds.classes.core import CapacityBound, by
from pacbounds.formula.digits import format_count
from pacbounds.models.description import UnsupportedModelError
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.families.growth import dudley

MAX_DEGREE = 1000


class Fitting(IntEnum):
    """How the features depend on the training data."""

    NONE = 0
    AXIS_ALIGNED = 1
    """Each feature is one coordinate, selected, scaled and shifted."""
    MIXING = 2
    """Each feature may combine all the coordinates."""


@dataclass(frozen=True)
class FeatureSpace:
    """Every feature, however it was fitted, is a polynomial of at most `degree` in fixed coordinates."""

    coordinate_count: int
    min_rank: int = 0
    """Fitting can reach at least this many functions that, with the constant, are linearly independent."""
    degree: int = 1
    has_constant: bool = False
    """Whether a feature may have a constant term."""
    fitting: Fitting = Fitting.NONE
    free_input_count: int = 0
    """Fitting can reach at least this many features that range over a box."""

    @classmethod
    def from_inputs(cls, input_count: int) -> FeatureSpace:
        """Return the space of the raw inputs."""
        return cls(input_count, input_count, free_input_count=input_count)

    @property
    def dimension(self) -> int:
        """The dimension of the space, without the constant."""
        return math.comb(self.coordinate_count + self.degree, self.degree) - 1

    def with_fitting(self, fitting: Fitting) -> FeatureSpace:
        """Return the space after a fitted affine step."""
        return replace(self, has_constant=True, fitting=max(self.fitting, fitting))

    def to_polynomials(self, degree: int, *, is_complete: bool = True) -> FeatureSpace:
        """Return the space of polynomials in these features. With `is_complete`, each one is reachable."""
        if not 1 <= self.degree * degree <= MAX_DEGREE:
            raise UnsupportedModelError(f"the degree of the polynomials must be from 1 to {MAX_DEGREE:,}")
        min_rank = math.comb(self.free_input_count + degree, degree) - 1 if is_complete else 0
        return replace(self.with_fitting(Fitting.MIXING), degree=self.degree * degree, min_rank=min_rank)

    def require_unfitted_features(self, step_name: str) -> None:
        """Raise `UnsupportedModelError` if the nonlinear step `step_name` would receive fitted features."""
        if self.fitting:
            raise UnsupportedModelError(
                f"{step_name} comes after a fitted step, which makes it data-dependent, and no bound is "
                "known for that; put it first, or fit the earlier steps on other data and name them in fixed="
            )

    def __str__(self) -> str:
        features = format_count(self.coordinate_count, "feature")
        return f"polynomials of degree {self.degree} in {features}" if self.degree > 1 else features


def get_weight_count(binary_class: HypothesisClass) -> int:
    """Return the number of weights of a linear threshold class."""
    return int(binary_class.traits[Trait.PHI_NET]["W"])


def build_halfspace_class(space: FeatureSpace, *, bias: bool = True) -> HypothesisClass:
    """Return the class of the signs of one weighted sum of the features."""
    halfspaces = classes.halfspaces(space.dimension, bias=bias or space.has_constant)
    traits = dict(halfspaces.traits)
    if space.fitting:
        traits.pop(Trait.LINEAR, None)
    if space.fitting == Fitting.MIXING:
        traits[Trait.MIXED_FEATURES] = {}
    return replace(
        halfspaces,
        description=f"{'signs of' if space.degree > 1 else 'a linear classifier on'} {space}",
        lower_bounds=(by(dudley, dimension=space.min_rank + bool(bias)),),
        traits=traits,
    )


def build_argmax_class(binary_class: HypothesisClass, label_count: int) -> HypothesisClass:
    """Return the class of the argmax of one score per label. Only differences from the first one matter."""
    if label_count <= 2:
        return binary_class
    weight_count = (label_count - 1) * get_weight_count(binary_class)
    return replace(
        classes.sign_tests([label_count - 1], [weight_count], [1], binary=False),
        description=f"{binary_class.description}, with a score for each of {label_count} classes",
        lower_bounds=binary_class.lower_bounds,
        assumes=binary_class.assumes,
    )


def build_scored_vote_class(binary_class: HypothesisClass, label_count: int) -> HypothesisClass:
    """Return the one-vs-one class with ties broken by summed scores: two linear tests for each pair."""
    if label_count <= 2:
        return binary_class
    pair_count = math.comb(label_count, 2)
    return replace(
        classes.sign_tests(
            [2 * pair_count], [pair_count * get_weight_count(binary_class)], [1], binary=False
        ),
        description=f"{binary_class.description}, with a scored vote for {pair_count} pairs of classes",
        lower_bounds=binary_class.lower_bounds,
    )


def build_vote_class(binary_class: HypothesisClass, label_count: int) -> HypothesisClass:
    """Return the one-vs-one class: a majority vote of one classifier for each pair of labels."""
    if label_count <= 2:
        return binary_class
    pair_count = math.comb(label_count, 2)
    growth = sympy.Pow(binary_class.growth_bounds[0].formula, pair_count, evaluate=False)
    return HypothesisClass(
        description=f"{binary_class.description}, with a vote for each of {pair_count} pairs of classes",
        growth_bounds=(CapacityBound(growth, "cover, for each pair", theorem="cover"),),
        lower_bounds=binary_class.lower_bounds,
        counted=True,
        binary=False,
    )

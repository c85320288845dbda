"""Theorems that bound from below the failure probability of every learner, and so give a necessary size."""

from dataclasses import dataclass
from functools import cached_property

import sympy

from pacbounds.answer import Answer
from pacbounds.errors import InputError
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.solvers.arguments import ArgumentLike, validate_arguments
from pacbounds.solvers.hard_distributions import HardDistribution
from pacbounds.solvers.necessary_size import bound_failure_probability, find_necessary_size
from pacbounds.theorems.record import Theorem


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LowerBound(Theorem):
    """A theorem whose claim is ``P >= ...``, where `P` is the failure probability on some distribution.

    It has the parameters of `Theorem`, and these.

    Parameters
    ----------
    distribution : HardDistribution
        The family of distributions, which selects the free parameters.
    max_default_points : int, optional
        Default answers do not try it on more shattered points.
    resolution : int, default 10**7
        A default search resolves the best size to one part in this many.
    """

    distribution: HardDistribution
    max_default_points: int | None = None
    resolution: int = 10**7

    @cached_property
    def goal(self) -> CompiledRelation:
        """The relation under which `m` examples are too few."""
        return CompiledRelation(sympy.Gt(self.claims[0].relation.rhs, sympy.Symbol("delta"), evaluate=False))

    @cached_property
    def accepted(self) -> frozenset[str]:
        """The names that `evaluate` accepts."""
        return (super().accepted | {"d", "eps", "m", "delta"}) - {*self.distribution.derived}

    def evaluate(
        self, *, case: str | None = None, digits: int | None = None, **values: ArgumentLike
    ) -> Answer:
        """Return a necessary `m` for `delta`, or a failure probability for `m`. See `Theorem.evaluate`."""
        if case is not None:
            self.claim(case)
        arguments = validate_arguments(self, values)
        if arguments.arrays:
            raise InputError(f"{self.name} takes numbers, not arrays")
        if not {"d", "eps"} <= arguments.names or len(arguments.names & {"m", "delta"}) != 1:
            raise InputError(
                f"give {self.name} d, eps and one of m and delta, and it is solved for the other"
            )
        if "delta" in arguments.names:
            return find_necessary_size(self, arguments.scalars)
        return bound_failure_probability(self, arguments.scalars, digits)

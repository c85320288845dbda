"""A guarantee with values for some of its symbols, and whether it certifies a choice of the rest."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import sympy

from pacbounds.errors import UndefinedError
from pacbounds.formula.parse import parse_relations
from pacbounds.numeric.evaluation import (
    START_BITS,
    Environment,
    Number,
    Scope,
    evaluate_at_precision,
    is_symbolic,
    to_sympy,
)
from pacbounds.numeric.relations import CompiledRelation, Decision
from pacbounds.numeric.rounding import round_to_integer
from pacbounds.rendering.document import Prose
from pacbounds.solvers.inapplicable import is_decidable, is_satisfied, reject, require_conditions
from pacbounds.validation import compile_constraint

if TYPE_CHECKING:
    from pacbounds.theorems.guarantee import Guarantee

_FAILED_DECISION = Decision(False)
_LESS_THAN = CompiledRelation(parse_relations("a < b")[0])


class Unknown(StrEnum):
    """The symbol that a guarantee is solved for."""

    M = "m"
    EPS = "eps"
    DELTA = "delta"


class Solution(NamedTuple):
    """The value of the unknown, the environment in which the theorem was applied, and what it requires."""

    value: Number
    environment: Environment
    steps: tuple[Prose, ...] = ()
    conditions: tuple[sympy.Rel, ...] = ()


@dataclass(frozen=True, eq=False)
class Problem:
    """`environment` has the theorem's own symbols, and either `k` mistakes or a `train_error`.

    From either, each theorem gets the symbols that it uses: `k`, `r` or `gamma`.
    """

    theorem: Guarantee
    environment: Environment
    growth_conditions: tuple[sympy.Rel, ...] = ()
    """Relations in `m` that must hold at each argument of `tau`. Only a symbolic problem has any."""
    has_real_loss: bool = False
    """Whether the total loss `k` may be any real number, and so is never rounded down."""
    uses_one_side: bool = False
    """Whether a symmetric theorem answers for one side. Its `delta` is then twice the question's."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[object, ...]:
        # An `Environment` compares without its growth function.
        options = self.growth_conditions, self.has_real_loss, self.uses_one_side
        return self.theorem, self.environment, self.environment.growth, *options

    def with_values(self, **values: Number) -> Problem:
        """Return a copy in which `values` are added or replaced."""
        return replace(self, environment=self.environment.with_values(**values))

    def without(self, *names: str) -> Problem:
        """Return a copy without the symbols `names`."""
        return replace(self, environment=self.environment.without(*names))

    @property
    def is_symbolic(self) -> bool:
        """Whether a value has symbols, or the growth function has any besides `m`."""
        growth = self.environment.growth
        if growth is not None and any(symbol.name != "m" for symbol in growth.free_symbols):
            return True
        return any(map(is_symbolic, self.environment.values()))

    @property
    def has_training_error(self) -> bool:
        """Whether the number of mistakes or the training error is given."""
        return "k" in self.environment or "train_error" in self.environment

    @property
    def declared_conditions(self) -> tuple[CompiledRelation, ...]:
        """The theorem's conditions, with its limit on the training error if that is given."""
        tolerance = self.theorem.tolerance_condition if self.has_training_error else None
        return (*self.theorem.claims[0].requirements, *([tolerance] if tolerance else []))

    @cached_property
    def conditions(self) -> tuple[CompiledRelation, ...]:
        """`declared_conditions`, and that the symbols derived from the training error are positive."""
        derived_symbols = (
            sorted({"gamma", "eps"} & self.theorem.all_symbols) if self.has_training_error else []
        )
        return (
            *self.declared_conditions,
            *(compile_constraint(n, self.theorem.domain(n))[0] for n in derived_symbols),
        )

    def derive_environment(self, **unknowns: Number) -> Environment:
        """Return every value that follows from the given ones and `unknowns`, without tuning."""
        values, symbols = {**self.environment, **unknowns}, self.theorem.all_symbols
        if "k" in values and "m" in values:
            values["train_error"] = divide_exactly(values["k"], values["m"])
        if (rate := values.get("train_error")) is not None:
            if "k" in symbols and "k" not in values and ("m" in values or rate == 0):
                values["k"] = self.compute_allowed_loss(values["m"], rate) if rate != 0 else 0
            if "r" in symbols and "r" not in self.theorem.tuned:
                values.setdefault("r", rate)
            if "eps" in values and self.theorem.is_gap_bound:
                values["eps"] -= rate
            elif "eps" in values and "gamma" in symbols and "gamma" not in values:
                values["gamma"] = 1 - divide_exactly(rate, values["eps"])
        return Environment(values, self.environment.growth)

    def compute_allowed_loss(self, sample_count: Number, rate: Number) -> Number:
        """Return the largest total loss whose mean is at most `rate`."""
        if is_symbolic(rate) or is_symbolic(sample_count):
            return to_sympy(rate) * sample_count
        if self.has_real_loss:
            return rate * sample_count
        if isinstance(rate, int | Fraction):
            return math.floor(rate * sample_count)
        return round_to_integer(rate * sample_count, {}, ceiling=False, at_least=True)

    def tune_environment(self, **unknowns: Number) -> Environment:
        """Return `derive_environment` with a value for each free parameter."""
        environment, tuning = self.derive_environment(**unknowns), self.theorem.tuning
        if tuning and not all(name in environment for name in tuning.symbols):
            tuned_values = tuning.optimize(environment, self.theorem.goals[0])
            return Environment(
                {name: tuned_values[name] for name in tuning.symbols} | {**environment}, environment.growth
            )
        return environment

    def estimate_error(self) -> Fraction | None:
        """Return an uncertified estimate of the least `eps`, if the theorem has a fast one."""
        tuning = self.theorem.tuning
        return tuning.estimate_error(self.environment) if tuning and tuning.estimate_error else None

    def decide(self, goals: tuple[CompiledRelation, ...] = (), /, **unknowns: Number) -> Decision:
        """Decide whether `goals`, by default the theorem's, are certified. A failed condition means no."""
        try:
            # These theorems are slow to tune, so the cheap conditions come first.
            if self.theorem.by_name_only and not self.satisfies_conditions(
                self.derive_environment(**unknowns)
            ):
                return _FAILED_DECISION
            return self.decide_in_environment(self.tune_environment(**unknowns), goals)
        except UndefinedError:
            return _FAILED_DECISION

    def satisfies_conditions(self, environment: Environment) -> bool:
        """Return whether every decidable condition holds in `environment`."""
        return all(is_satisfied(c, environment) for c in self.conditions if is_decidable(c, environment))

    def decide_in_environment(
        self, environment: Environment, goals: tuple[CompiledRelation, ...] = ()
    ) -> Decision:
        """Like `decide`, in an environment that has every value."""

        def decide_in_scope(scope: Scope) -> Decision:
            if not all((c.decide_in_scope(scope) or c.decide(environment)).holds for c in self.conditions):
                return _FAILED_DECISION
            decisions = [
                goal.decide_in_scope(scope) or goal.decide(environment)
                for goal in goals or self.theorem.goals
                if goal.symbols <= environment.keys()
            ]
            return Decision(all(d.holds for d in decisions), max(d.log_ratio for d in decisions))

        return evaluate_at_precision(decide_in_scope, environment, START_BITS)

    def require(self, environment: Environment, *, goals: bool = False) -> None:
        """Raise `NotApplicableError` if a decidable condition or, with `goals`, a decidable goal fails."""
        theorem, mistakes = self.theorem, environment.get("k", 0)
        if theorem.is_realizable and not is_symbolic(mistakes) and mistakes != 0:
            raise reject(theorem.name, t"needs no mistakes, and here `k` = {mistakes}")
        require_conditions(theorem.name, (*self.conditions, *(theorem.goals if goals else ())), environment)


def is_less(left: Number, right: Number) -> bool:
    """Return whether `left < right` is certified, for two constants."""
    if isinstance(left, int | Fraction) and isinstance(right, int | Fraction):
        return left < right
    return _LESS_THAN.decide({"a": left, "b": right}).holds


def divide_exactly(numerator: Number, denominator: Number) -> Number:
    """Return the quotient, as a `Fraction` for two integers."""
    if numerator == 0:
        return 0
    if isinstance(numerator, int) and isinstance(denominator, int):
        return Fraction(numerator, denominator)
    return numerator / denominator

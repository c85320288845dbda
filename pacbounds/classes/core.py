"""A hypothesis class: what is known about its growth function and its VC dimension, and why."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from string.templatelib import Template
from typing import NamedTuple, SupportsIndex

import sympy

from pacbounds.errors import InputError, NotApplicableError, quote_value
from pacbounds.formula.conversion import FormulaLike, substitute_values
from pacbounds.formula.functions import MinOfBounds, Phi
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Number, Values, format_value, is_symbolic, to_sympy
from pacbounds.numeric.rounding import round_to_integer
from pacbounds.rendering.document import Math, Prose
from pacbounds.solvers.conditions import Domains, M
from pacbounds.solvers.growth import (
    ALL_LABELLINGS,
    GrowthBound,
    bound_by_all_labellings,
    find_first_unshattered_size,
)
from pacbounds.theorems.enums import Learner, Loss, Trait
from pacbounds.theorems.families.growth import sauer_exponential
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Theorem
from pacbounds.validation import COUNT, validate_number

_MAX_PRINTED_LENGTH = 400
SYMMETRIC_TRAITS: Mapping[Trait, Values] = frozendict({Trait.CONSTANTS: {}, Trait.NEGATIONS: {}})
"""The traits of a classifier whose output has a free bias and a free sign."""


@dataclass(frozen=True)
class CapacityBound:
    """A bound on the VC dimension or, in `m`, on the growth function, and the `reason` why it holds."""

    formula: sympy.Expr
    reason: str
    valid_from: Number = 1
    conditions: tuple[sympy.Rel, ...] = ()
    """Relations in `m` under which a user's symbolic formula is a bound."""
    theorem: str = "a direct argument"
    input_count: Number = 0
    """For a lower bound of a Φ-net: how many of its basis functions are known to be raw real inputs."""

    @property
    def growth_bound(self) -> GrowthBound:
        """The formula with its range of validity."""
        return GrowthBound(self.formula, self.valid_from, self.conditions)

    @property
    def global_formula(self) -> sympy.Expr:
        """A growth bound that is valid for every m."""
        return self.growth_bound.extend_to_all_sizes().formula

    def describe_growth(self) -> Template:
        """Return a step that states this bound on the growth function."""
        formula = Math(self.formula, unevaluated=True)
        statement = t"{Math(f'tau(m) <= {formula}')}"
        if len(str(formula)) >= _MAX_PRINTED_LENGTH:
            statement = t"A product over its parts bounds `tau(m)`"
        if self.valid_from != 1:
            statement += t" for {Math(f'm >= {format_value(self.valid_from)}')}"
        return t"{statement} ({self.reason:prose})."


def by(
    theorem: Theorem, claim: int | str = 0, valid_from: Number = 1, **values: Number | Sequence[Number]
) -> CapacityBound:
    """Return the bound of one claim of `theorem`, selected by index or by case, at `values`."""
    selected_claim = theorem.claims[claim] if isinstance(claim, int) else theorem.claim(claim)
    return CapacityBound(selected_claim.substitute(**values), theorem.name, valid_from, theorem=theorem.name)


def because(value: Number, reason: str) -> CapacityBound:
    """Return a bound that holds by a direct argument."""
    return CapacityBound(to_sympy(value), reason)


class Interval(NamedTuple):
    """The known range of a VC dimension. `upper` is None where no bound is known."""

    lower: Number
    upper: Number | None

    def __str__(self) -> str:
        if self.upper is None:
            return f"d >= {format_value(self.lower)}"
        if self.lower == self.upper:
            return f"d = {format_value(self.upper)}"
        return f"{format_value(self.lower)} <= d <= {format_value(self.upper)}"


class DimensionBound(NamedTuple):
    """The best bound on one side of a VC dimension: its value, and where it comes from."""

    value: Number
    origin: CapacityBound


class Surrogate(NamedTuple):
    """An empirical quantity that a class's bounds take instead of the training error.

    The training error is usually smaller, so a question accepts a value only with ``loss=name``.
    """

    name: str
    noun: str
    definition: str

    def validate_declaration(self, loss: object, *, is_required: bool) -> None:
        """Raise `InputError` unless `loss` is `name`, or is None where no empirical value was given."""
        if loss is None and not is_required:
            return
        if not isinstance(loss, str) or loss.strip().lower() != self.name:
            given_loss = "the training error" if loss is None else f"loss={quote_value(loss)}"
            raise InputError(
                f"the bounds for this class take the {self.noun}, and not {given_loss}. "
                f"{self.definition.replace('`', '')} "
                f'Pass that value as train_error, with loss="{self.name}"'
            )


CONTINUOUS_LOSS = Surrogate(
    "bounded",
    "empirical risk",
    "The empirical risk is the mean of the real-valued loss in [0, 1] that the class describes, and the "
    "bound is on the true mean of that loss.",
)
"""For a class whose parameters cannot describe the 0-1 loss, as a Lipschitz constant cannot."""


class ConstructorCall(NamedTuple):
    """The call that created a class."""

    constructor: Callable[..., HypothesisClass]
    arguments: tuple[object, ...]
    options: Mapping[str, object]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HypothesisClass:
    """A hypothesis class, known by bounds on its capacity. The functions of `pacbounds.classes` create one.

    With several outputs, the bounds are those of its loss class: the patterns of correct and wrong answers.

    Attributes
    ----------
    description : str
    growth_bounds : tuple of CapacityBound
        Closed forms use the first.
    elementary : CapacityBound or None
        A bound that is a power of m, if the first is not and Sauer's lemma would be looser.
    upper_bounds, lower_bounds : tuple of CapacityBound
        Bounds on the VC dimension.
    counted : bool
        Whether comparing the growth function with 2^m can improve on `upper_bounds`.
    traits : mapping
        For each `Trait` that a theorem may need, the values of that theorem's symbols.
    binary : bool
        Whether there is one binary output.
    loss : Loss
        The range of the loss of its hypotheses.
    surrogate : Surrogate or None
        The empirical quantity that its bounds take, if that is not the training error.
    learner : Learner
        Set where the hypotheses depend on the sample, so that no bound for a fixed class applies.
    assumes : tuple of str
    union_bound_factor : int
        The number of classes among which the sample selected this one. `risk` and `gap` divide delta by it.
    sample_count : int or None
        The only sample size at which the values in `traits` hold, if there is one.
    risk_theorems : tuple of str
        Set where a value in `traits` may have been measured on the sample, so that it must not select a
        theorem. A default `risk` takes the least of these, which hold simultaneously.
    planning_traits : frozenset of Trait
        The traits whose values must be fixed in advance, and may not have been. `risk` does not use them.
    domains, conditions
        With symbolic parameters: the constraint on each symbol, and the relations that they must satisfy.

    Examples
    --------
    >>> from pacbounds import classes
    >>> plane = classes.halfspaces(2)
    >>> plane.vc, plane.growth(4)
    (Interval(lower=3, upper=3), 14)
    """

    description: str
    growth_bounds: tuple[CapacityBound, ...] = ()
    elementary: CapacityBound | None = None
    upper_bounds: tuple[CapacityBound, ...] = ()
    lower_bounds: tuple[CapacityBound, ...] = ()
    counted: bool = False
    traits: Mapping[Trait, Values] = field(default_factory=dict)
    binary: bool = True
    loss: Loss = Loss.ZERO_ONE
    surrogate: Surrogate | None = None
    learner: Learner = Learner.ANY
    assumes: tuple[str, ...] = ()
    union_bound_factor: int = 1
    sample_count: Number | None = None
    risk_theorems: tuple[str, ...] = ()
    planning_traits: frozenset[Trait] = frozenset()
    no_growth_reason: str = "no bound on its growth function is known"
    domains: Domains = field(default_factory=dict)
    conditions: tuple[sympy.Rel, ...] = ()
    constructor_call: ConstructorCall | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "learner", Learner(self.learner))
        if self.surrogate and self.surrogate.definition not in self.assumes:
            object.__setattr__(self, "assumes", (self.surrogate.definition, *self.assumes))
        object.__setattr__(self, "traits", {Trait(trait): values for trait, values in self.traits.items()})

    @cached_property
    def name(self) -> str:
        """The text that creates it."""
        if self.constructor_call is None:
            return self.description
        constructor, arguments, options = self.constructor_call
        keywords = (f"{name}={_format_argument(value)}" for name, value in options.items())
        return f"{constructor.__name__}({', '.join([*map(_format_argument, arguments), *keywords])})"

    def __repr__(self) -> str:
        return self.name

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        # Unpickling a formula would evaluate it, so the constructor is called again.
        call = self.constructor_call
        if call is None or type(self) is not HypothesisClass:
            return super().__reduce_ex__(protocol)
        return partial(call.constructor, **call.options), call.arguments

    def find_mismatch(
        self, record: Guarantee, sample_count: Number | None, *, is_observed: bool, is_default: bool
    ) -> Prose | None:
        """Return why the values in `traits` do not support `record` in a question, if they do not.

        `is_observed` says that the question is about a sample that has been seen.
        """
        if (
            self.sample_count is not None
            and record.needs in self.traits
            and sample_count != self.sample_count
        ):
            return t"has the quantities of this class only at `m` = {self.sample_count}"
        if is_observed and record.needs in self.planning_traits:
            return f"is for {record.needs.description}"
        if is_observed and is_default and self.risk_theorems and record.name not in self.risk_theorems:
            return "must be named in advance, or a quantity that was measured on the sample would select it"
        return None

    @property
    def can_bound_real_loss(self) -> bool:
        """Whether its capacity holds for a loss in [0, 1]. That of a classifier ignores its real score."""
        return self.loss == Loss.BOUNDED or Trait.FINITE in self.traits

    @cached_property
    def symbols(self) -> frozenset[sympy.Symbol]:
        """Its symbolic parameters."""
        formulas = [bound.formula for bound in (*self.growth_bounds, *self.upper_bounds, *self.lower_bounds)]
        formulas += [to_sympy(bound.valid_from) for bound in self.growth_bounds]
        formulas += [
            value for values in self.traits.values() for value in values.values() if is_symbolic(value)
        ]
        return frozenset().union(*(formula.free_symbols for formula in formulas)) - {M}

    @cached_property
    def growth_formula(self) -> sympy.Expr:
        """The least of its growth bounds, valid for every m."""
        return bound_by_all_labellings(*(bound.global_formula for bound in self.growth_bounds))

    @cached_property
    def power_bound(self) -> CapacityBound:
        """A growth bound from which a closed form for m can be derived."""
        first_bound, dimension = self.growth_bounds[0], self.vc.upper
        if self.elementary or not first_bound.formula.has(Phi) or dimension is None or dimension == 0:
            return self.elementary or first_bound
        return by(sauer_exponential, valid_from=dimension, d=dimension)

    @property
    def growth_forms(self) -> list[sympy.Expr]:
        """Its growth bounds, in canonical form."""
        bounds = (*self.growth_bounds, self.power_bound) if self.growth_bounds else ()
        return [to_canonical_form(bound.formula) for bound in bounds]

    def growth(self, samples: FormulaLike) -> Number:
        """Return an upper bound on the number of labellings of `samples` points.

        Parameters
        ----------
        samples : int, str or sympy.Expr

        Returns
        -------
        int or sympy.Expr
            Past 100,000 digits, a sympy `Float` that is rounded up. With symbols, a formula; `capacity`
            returns the same formula with its conditions.
        """
        if self.learner:
            raise NotApplicableError(f"{self.name} depends on the sample, and has no growth function")
        size = validate_number(samples, "samples", COUNT)
        if size == 0:
            return 1
        if self.symbols or is_symbolic(size):
            first_formula = self.growth_bounds[0].global_formula if self.growth_bounds else ALL_LABELLINGS
            return to_canonical_form(substitute_values(first_formula, {"m": size}))
        return round_to_integer(self.growth_formula, {"m": size}, ceiling=True, at_least=True)

    @cached_property
    def vc(self) -> Interval:
        """The known range of its VC dimension."""
        return Interval(
            self.best_lower_bound.value, self.best_upper_bound.value if self.best_upper_bound else None
        )

    @cached_property
    def best_lower_bound(self) -> DimensionBound:
        """The best lower bound on its VC dimension."""
        return _select_bound(self.lower_bounds or (because(0, "nothing more is known"),), is_upper=False)

    @cached_property
    def best_upper_bound(self) -> DimensionBound | None:
        """The best upper bound on its VC dimension, if one is known."""
        declared_bound = _select_bound(self.upper_bounds, is_upper=True) if self.upper_bounds else None
        if self.counted and not self.symbols and not self.learner:
            size = find_first_unshattered_size(MinOfBounds(*self.growth_formula.args[1:], evaluate=False))
            if size is not None and (declared_bound is None or size - 1 < declared_bound.value):
                reason = f"counting: the growth function at `m = {format_value(size)}` is below `2^m`"
                return DimensionBound(size - 1, CapacityBound(to_sympy(size - 1), reason, theorem="counting"))
        return declared_bound


def _select_bound(bounds: Sequence[CapacityBound], *, is_upper: bool) -> DimensionBound:
    if symbolic_bound := next((bound for bound in bounds if bound.formula.free_symbols), None):
        return DimensionBound(to_canonical_form(symbolic_bound.formula), symbolic_bound)
    candidates = (
        DimensionBound(round_to_integer(b.formula, {}, ceiling=False, at_least=is_upper), b) for b in bounds
    )
    return (min if is_upper else max)(candidates, key=lambda candidate: candidate.value)


def _format_argument(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_argument, value))}]"
    if isinstance(value, str | bool):
        return repr(value)
    return value.name if isinstance(value, HypothesisClass) else format_value(value)

"""Theorems that relate sample size, error and confidence, and so answer every question by inversion."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import sympy

from pacbounds.answer import Answer
from pacbounds.errors import InputError
from pacbounds.formula.conversion import substitute_values
from pacbounds.formula.functions import tau
from pacbounds.formula.parse import parse_expression, parse_relations
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.rendering.document import Math, Prose
from pacbounds.rendering.renderable import inherit_notation
from pacbounds.solvers.arguments import ArgumentLike, FloatArray
from pacbounds.solvers.evaluation import evaluate_guarantee, sweep_guarantee
from pacbounds.solvers.problem import Unknown
from pacbounds.solvers.tuning import Tuning
from pacbounds.theorems.enums import Event, Learner, Loss, Trait
from pacbounds.theorems.record import Theorem
from pacbounds.validation import UNCONSTRAINED, Constraint, validate_bool

UNKNOWNS = tuple(map(str, Unknown))
_BOUNDED_SYMBOLS = {"P": Unknown.DELTA, "gap": Unknown.EPS, "m": Unknown.M}
_ENUM_FIELDS = {"event": Event, "needs": Trait, "learner": Learner, "loss": Loss}


@dataclass(frozen=True)
class Extension:
    """How a bound that is met at one m extends to every larger m."""

    envelope: str = ""
    """For a tail in `k`, which grows with m: an upper bound in `r` that is smooth in m."""
    is_time_uniform: bool = False
    """It is proved that what the envelope, or else the tail, certifies at one m holds at every larger m."""
    fallback: Guarantee | None = None
    """Without an envelope: a theorem on the same event, which covers all large m."""

    @cached_property
    def goal(self) -> CompiledRelation:
        """The relation `envelope <= delta`."""
        return CompiledRelation(parse_relations(f"{self.envelope} <= delta")[0])

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Extension, (self.envelope, self.is_time_uniform, self.fallback)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Guarantee(Theorem):
    """A theorem whose claim is ``P <= ...``, ``gap <= ...`` or ``m >= ...``.

    It bounds the probability of `event` by `delta`. It has the parameters of `Theorem`, and these.

    Parameters
    ----------
    event : {"error", "gap", "one-sided gap", "excess"}, default "error"
    is_symmetric : bool, default False
        For a gap: half of its failure probability bounds each side.
    needs : str, default "growth"
        The `Trait` of a class that supplies its symbols.
    learner : str, optional
        The one `Learner` that it covers, if it does not cover every hypothesis of a fixed class.
    loss : {"0-1", "bounded"}, default "0-1"
        The widest `Loss` for which it holds.
    binary_only : bool, default False
        It needs one binary output.
    required_growth : sympy.Expr, optional
        A growth function that is built into its formula, so that it applies to no other class.
    tolerance : str, optional
        The training error that it allows, if its formula has none of `k`, `r` and `gamma`.
    failure : str, optional
        The failure probability of a sample size whose formula has no `delta`.
    eps_step : str, optional
        If its tail falls mostly by jumps, the distance between them. Only multiples are tried as `eps`.
    all_counts : bool, default False
        With its tuned symbols fixed, it holds for every count of mistakes simultaneously.
    tuning : Tuning, optional
        Its free parameters, and the function that optimizes them.
    extension : Extension, optional
    by_name_only : bool, default False
        Default answers do not try it.
    custom_domains : mapping, optional
        The domains of a user's symbols, which replace the catalogue's.

    Raises
    ------
    InputError
        If `event`, `needs`, `learner` or `loss` is not a known name.

    Examples
    --------
    >>> from pacbounds.theorems.record import Claim
    >>> chebyshev = Guarantee(
    ...     name="chebyshev", summary="", source="", event="gap", needs="finite",
    ...     claims=(Claim("P <= H/(4*m*eps^2)"),),
    ... )
    >>> chebyshev.evaluate(H=1, eps=0.1, delta=0.05).value
    500
    """

    event: Event = Event.ERROR
    is_symmetric: bool = False
    needs: Trait = Trait.GROWTH
    learner: Learner = Learner.ANY
    loss: Loss = Loss.ZERO_ONE
    binary_only: bool = False
    required_growth: sympy.Expr | None = None
    tolerance: str = ""
    failure: str = ""
    eps_step: str = ""
    all_counts: bool = False
    tuning: Tuning | None = None
    extension: Extension = field(default_factory=Extension)
    by_name_only: bool = False
    custom_domains: Mapping[str, Constraint] | None = None

    def __post_init__(self) -> None:
        for name, enum in _ENUM_FIELDS.items():
            object.__setattr__(self, name, enum(getattr(self, name)))
        for name in ("is_symmetric", "binary_only", "all_counts", "by_name_only"):
            validate_bool(getattr(self, name), name)

    @cached_property
    def bounds(self) -> Unknown:
        """Which of m, eps and delta its formula gives directly."""
        relation = self.claims[0].relation
        unknown = _BOUNDED_SYMBOLS.get(str(relation.lhs))
        if unknown is None or relation.rel_op[0] != (">" if unknown == Unknown.M else "<"):
            raise InputError(f"the claim of {self.name} must read P <= ..., gap <= ... or m >= ...")
        if unknown == Unknown.EPS and not self.is_gap_bound:
            raise InputError(f'{self.name} bounds the gap, so it needs event="gap"')
        return unknown

    @cached_property
    def goals(self) -> tuple[CompiledRelation, ...]:
        """The relations among m, eps and delta under which the guarantee holds."""
        relation, symbol = self.claims[0].relation, sympy.Symbol(str(self.bounds))
        if self.bounds == Unknown.M:
            main = relation.func(symbol, relation.rhs, evaluate=False)
        else:
            main = sympy.Le(relation.rhs, symbol, evaluate=False)
        failure_relations = parse_relations(f"{self.failure} <= delta") if self.failure else ()
        return tuple(map(CompiledRelation, [main, *failure_relations]))

    @property
    def tuned(self) -> tuple[str, ...]:
        """Its free parameters."""
        return self.tuning.symbols if self.tuning else ()

    @property
    def is_gap_bound(self) -> bool:
        """Whether its event is a generalization gap, on one side or on both."""
        return self.event in (Event.GAP, Event.ONE_SIDED_GAP)

    @cached_property
    def explicit_error(self) -> sympy.Expr | None:
        """The least `eps` as a formula, if its tail is a multiple of `eps^(-g)` for a ghost size `g`."""
        if self.bounds != Unknown.DELTA or self.event != Event.ERROR or "g" not in self.tuned:
            return None
        eps, g = sympy.symbols("eps g")
        if self.formula.as_independent(eps, as_Add=False)[1] != eps**-g:
            return None
        tail_at_one = substitute_values(self.claims[0].relation.rhs, {"eps": 1})
        return substitute_values(parse_expression("(T/delta)^(1/g)"), {"T": tail_at_one})

    @cached_property
    def is_realizable(self) -> bool:
        """Whether it covers only consistent hypotheses, which make no training mistake."""
        has_fit_symbol = not self.all_symbols.isdisjoint({"k", "r", "gamma"} - {*self.tuned})
        return self.tolerance == "0" or not (self.tolerance or self.event != Event.ERROR or has_fit_symbol)

    @property
    def has_fixed_class(self) -> bool:
        """Whether it is about a class of several hypotheses that is independent of the sample."""
        return self.learner in (Learner.ANY, Learner.MAX_MARGIN) and self.needs != Trait.SINGLE

    @cached_property
    def tolerance_condition(self) -> CompiledRelation | None:
        """The condition on `train_error`, if its formula does not take that as a symbol."""
        if not (self.tolerance or self.is_realizable):
            return None
        condition = "train_error = 0" if self.is_realizable else f"train_error <= {self.tolerance}"
        return CompiledRelation(parse_relations(condition)[0])

    @cached_property
    def has_growth_function(self) -> bool:
        """Whether its formula or its conditions have `tau`."""
        claim = self.claims[0]
        return any(r.has(tau) for r in (claim.relation, *(c.relation for c in claim.requirements)))

    @cached_property
    def all_symbols(self) -> frozenset[str]:
        """The symbols of its claim and its goals."""
        return self.claims[0].symbols.union(*(goal.symbols for goal in self.goals))

    @cached_property
    def accepted(self) -> frozenset[str]:
        """The names that `evaluate` accepts."""
        return (
            super().accepted
            | self.all_symbols
            | {*UNKNOWNS, *(("d", "tau") if self.has_growth_function else ())}
        )

    def domain(self, symbol: str) -> Constraint:
        """Return the values that `symbol` may take."""
        if self.custom_domains is None or symbol in UNKNOWNS:
            return super().domain(symbol)
        return self.custom_domains.get(symbol, UNCONSTRAINED)

    @inherit_notation
    def evaluate(
        self, *, case: str | None = None, digits: int | None = None, **values: ArgumentLike
    ) -> Answer:
        """Solve for whichever of `m`, `eps` and `delta` is omitted. See `Theorem.evaluate`."""
        return evaluate_guarantee(self, values, case, digits)

    def sweep(self, *, case: str | None = None, log: bool = False, **values: ArgumentLike) -> FloatArray:
        """Evaluate the formula over arrays. See `Theorem.sweep`."""
        return sweep_guarantee(self, values, case, log)

    def _list_assumptions(self) -> list[Prose]:
        assumptions = super()._list_assumptions()
        if self.tolerance and not self.is_realizable:
            assumptions.append(t"The training error is at most {Math(self.tolerance)}.")
        if self.failure:
            assumptions.append(t"The guarantee fails with probability at most {Math(self.failure)}.")
        if self.loss == Loss.BOUNDED:
            patterns = " `tau` then counts the patterns `loss > u`." if self.has_growth_function else ""
            assumptions.append(f"The loss may be any in [0, 1].{patterns}")
        if self.binary_only:
            assumptions.append("There is one binary output.")
        return assumptions

"""`derive`: closed forms from an inequality, a bare tail or a theorem."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from pacbounds.answer import Answer
from pacbounds.classes.core import HypothesisClass
from pacbounds.classes.registry import ClassLike, is_class_expression, to_class
from pacbounds.errors import InputError, NotApplicableError
from pacbounds.formula.condition import Condition
from pacbounds.formula.conversion import FormulaLike, to_formula
from pacbounds.formula.functions import Phi, tau
from pacbounds.formula.parse import canonicalize_name, is_relation_text
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import Environment, to_sympy
from pacbounds.questions.applicability import get_guarantee
from pacbounds.questions.arguments import validate_probability
from pacbounds.rendering.document import Document, ItemList, Math, Prose, Table
from pacbounds.rendering.renderable import Json, inherit_notation
from pacbounds.solvers.arguments import ArgumentLike
from pacbounds.solvers.closed_form import build_goal, expand_formula, insert_values
from pacbounds.solvers.conditions import M
from pacbounds.solvers.growth import GrowthBound, parse_growth_formula, restrict_growth_formula
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.asymptotics import Limits, Order, compute_order
from pacbounds.symbolic.context import Options, Style
from pacbounds.symbolic.derivation import (
    ClosedForm,
    Derivation,
    Goal,
    derive_forms,
    format_printable,
    to_math,
)
from pacbounds.symbolic.expressions import (
    ONE,
    get_variables,
    split_linear,
    to_internal_form,
    unmask_integers,
)
from pacbounds.symbolic.inequality import Inequality, require_positive
from pacbounds.symbolic.statement import Conditions, Names, RelationLike, Statement
from pacbounds.symbolic.thresholds import NoClosedFormError, bound_counts, find_thresholds
from pacbounds.theorems.custom import tail_bound
from pacbounds.theorems.enums import Event, Trait
from pacbounds.theorems.guarantee import Guarantee
from pacbounds.theorems.record import Claim, Theorem
from pacbounds.validation import validate_choice, validate_string

_EPS, _DELTA = sympy.symbols("eps delta")
_EPS_RANGE, _DELTA_RANGE = "0 < eps < 1", "0 < delta < 1"


@inherit_notation
def derive(
    tail: RelationLike | FormulaLike | Theorem,
    growth: FormulaLike | ClassLike | None = None,
    *,
    unknown: str | sympy.Symbol | None = None,
    where: Conditions = (),
    integers: Names = (),
    goal: str = "sufficient",
    values: Mapping[str, FormulaLike] | None = None,
    limits: Limits | None = None,
    event: str | None = None,
    share: FormulaLike = "1/2",
) -> Derivation:
    """Derive an elementary closed form for one unknown of an inequality, with its steps and its proof.

    Parameters
    ----------
    tail : str, sympy object or Theorem
        An inequality, which gets only the conditions in `where` and `integers`. Or a bare tail or a theorem:
        then the inequality is ``tail <= delta``, and every symbol is positive.
    growth : str, sympy.Expr or HypothesisClass, optional
        For a tail, what its `tau` stands for: a formula in m, or a class. By default, Sauer's bound in `d`.
    unknown : str or sympy.Symbol, optional
        By default `m`, or the only variable.
    where : str, sympy relation or a list of them, optional
    integers : str or list of str, optional
    goal : {"sufficient", "necessary"}, default "sufficient"
        Whether the closed form is to imply the inequality, or to bound all of its solutions.
    values : dict, optional
        Numbers for the other variables, at which the printed result compares each form with the true
        threshold.
    limits : dict, optional
        The limits of `Derivation.order`, as for `order`.
    event : str, optional
        For a bare tail, as for `tail_bound`.
    share : str or number, default "1/2"
        The fraction of the linear term that the tangent to a logarithm uses, in the short form.

    Returns
    -------
    Derivation

    Raises
    ------
    NotApplicableError
        If no rule applies to a part of the inequality, which the message names.

    Examples
    --------
    >>> derive("2*tau(2*m)*exp(-eps*m/4)").sufficient
    8*(d*log(16/eps) + log(2/delta))/eps
    >>> derive("R <= r + sqrt(R*c)", unknown="R", where="R > 0, r > 0, c > 0", goal="necessary").forms[0]
    R <= (sqrt(c) + sqrt(c + 4*r))^2/4
    """
    target = validate_choice(goal, "goal", Goal)
    options = Options(
        share=to_internal_form(to_sympy(validate_probability(share, "share"))), uses_prover=True
    )
    if options.share.has(M):
        raise InputError("share may not depend on m")
    name = None if unknown is None else canonicalize_name(validate_string(unknown, "unknown"))
    if isinstance(tail, sympy.Rel) or (isinstance(tail, str) and is_relation_text(tail)):
        if growth is not None or event is not None:
            raise InputError(
                'growth and event go with a tail; pass the unknown of an inequality as unknown="x"'
            )
        statement = Statement.parse(tail, where, integers)
    else:
        bound = _resolve_growth(growth)
        is_named = isinstance(tail, Theorem) or (isinstance(tail, str) and tail.isidentifier())
        source = get_guarantee(tail) if isinstance(tail, Theorem | str) and is_named else tail
        if name in (None, "m") and target is Goal.SUFFICIENT and _has_standard_letters(source):
            record = source if isinstance(source, Guarantee) else tail_bound(source, event=event)
            return _derive_from_theorem(
                record, bound if growth is not None else None, where, options, values, limits
            )
        statement = _build_tail_statement(source, bound, where, integers)
    variables = get_variables(statement.relation)
    symbol = statement.get_variable(name or (variables[0] if len(variables) == 1 else "m"), "unknown")
    if get_variables(options.share):
        raise InputError("share must be a number here; a symbol goes with a tail in m and eps")
    main_form, *other_forms = derive_forms(statement, symbol, target, options)
    return Derivation(main_form, tuple(other_forms), values, limits)


def _has_standard_letters(tail: Guarantee | FormulaLike) -> bool:
    if isinstance(tail, Guarantee):
        return True
    names = {symbol.name for symbol in to_formula(tail, "the tail bound").free_symbols}
    return "m" in names and len(names & {"eps", "delta"}) == 1


def _resolve_growth(growth: FormulaLike | ClassLike | None) -> GrowthBound:
    if growth is None:
        return GrowthBound(Phi(sympy.Symbol("d"), M))
    if isinstance(growth, HypothesisClass) or (isinstance(growth, str) and is_class_expression(growth)):
        hypotheses = to_class(growth)
        if not hypotheses.growth_bounds or hypotheses.learner:
            raise InputError(f"{hypotheses.name} has no known growth function")
        bound = hypotheses.power_bound
        return GrowthBound(bound.formula, bound.valid_from, bound.conditions)
    return restrict_growth_formula(parse_growth_formula(growth))


def _list_positive_symbols(*formulas: sympy.Expr) -> list[sympy.Symbol]:
    """Return the symbols of a tail, except those that only delimit a range, as a and b do in `b - a`."""

    def is_range(node: sympy.Expr) -> bool:
        terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(node)]
        return sorted(c for c, _ in terms) == [-1, 1] and all(
            s.is_Symbol and s not in (M, _EPS) for _, s in terms
        )

    def collect(node: sympy.Expr) -> set[sympy.Symbol]:
        return (
            set() if is_range(node) else {node} if node.is_Symbol else set().union(*map(collect, node.args))
        )

    return get_variables(*set().union(*map(collect, formulas)))


def _list_requirements(record: Guarantee, growth: GrowthBound) -> list[sympy.Rel]:
    """Return the conditions of `record`, and those of `growth` at each argument of `tau`."""
    claim = record.claims[0]
    sizes = [{"m": call.args[0]} for call in claim.relation.atoms(tau)]
    stated_requirements = [
        expand_formula(r.relation, Environment({}, growth.formula)) for r in claim.requirements
    ]
    return [
        *(expand_formula(c, size) for size in sizes for c in growth.list_conditions()),
        *stated_requirements,
    ]


def _build_tail_statement(
    tail: Guarantee | FormulaLike, growth: GrowthBound, where: Conditions, integers: Names
) -> Statement:
    """Return `tail <= delta` with every symbol positive, for an unknown or letters of the user's choice."""
    if isinstance(tail, Guarantee):
        sides, conditions = (
            (tail.goals[0].lesser_side, tail.goals[0].greater_side),
            _list_requirements(tail, growth),
        )
    else:
        sides, conditions = (to_formula(tail, "the tail bound"), _DELTA), []
    lesser_side, greater_side = (insert_values(side, Environment({}, growth.formula)) for side in sides)
    statement = Statement.parse(f"{format_text(lesser_side)} <= {format_text(greater_side)}", where, integers)
    positivity_conditions = [
        f"{symbol} > 0" for symbol in _list_positive_symbols(to_internal_form(lesser_side), greater_side)
    ]
    delta_conditions = ["delta < 1"] if statement.relation.has(_DELTA) else []
    return replace(
        statement,
        where=(*positivity_conditions, *delta_conditions, *map(format_text, conditions), *statement.where),
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _ClosedGuarantee(Guarantee):
    def evaluate(
        self, *, case: str | None = None, digits: int | None = None, **values: ArgumentLike
    ) -> Answer:
        """Solve for whichever of `m`, `eps` and `delta` is omitted. The formula may give an `eps` above 1."""
        answer = super().evaluate(case=case, digits=digits, **values)
        if answer.quantity == "eps" and answer.vacuous and not self.is_gap_bound and self.is_realizable:
            return replace(self, event=Event.GAP, tolerance="").evaluate(case=case, digits=digits, **values)
        return answer


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TailDerivation(Derivation):
    """The sample size from which a theorem's guarantee holds. Its symbols are taken to be positive.

    Attributes
    ----------
    tail : sympy.Expr
        The theorem's formula, with its growth function.
    """

    tail: sympy.Expr
    record: Guarantee
    required_growth: sympy.Expr | None
    all_conditions: tuple[Condition, ...]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions of the theorem, of its growth function and of the closed form."""
        return self.all_conditions

    @cached_property
    def forms(self) -> tuple[ClosedForm, ...]:
        """The short form, and then a tighter one if there is one."""
        try:
            tight_form = derive_forms(
                self.main_form.statement, M, Goal.SUFFICIENT, Options(uses_prover=True)
            )[0]
        except NotApplicableError:
            return (self.main_form,)
        return (
            (self.main_form,)
            if self.main_form.is_exact or tight_form.value == self.value
            else (self.main_form, tight_form)
        )

    @cached_property
    def asymptotics(self) -> Order:
        """The order of the least m that meets the closed form and the conditions."""
        threshold = self.main_form.threshold
        lines = (
            split_linear(Inequality.from_relation(c.relation).margin, M)
            for c in self.conditions
            if c.relation.rel_op[0] in "<>"
        )
        starts = [
            -line[1] / line[0]
            for line in lines
            if line and threshold.context.assumptions.is_positive(line[0])
        ]
        bound, facts = (
            threshold.internal_bound,
            self.main_form.statement.assumptions.facts,
        )
        assumptions = Assumptions(fact for fact in facts if M not in fact.symbols)
        order = compute_order(bound, self.limits, assumptions)
        total = compute_order(sympy.Add(bound, *starts), self.limits, assumptions) if starts else order
        return order if total.value == order.value else total

    @cached_property
    @inherit_notation
    def theorem(self) -> Guarantee:
        """`m >= sufficient`, to evaluate, compare or test like any other theorem."""
        record, growth = self.record, self.required_growth
        uses_dimension = growth is None and record.has_growth_function and self.value.has(sympy.Symbol("d"))
        return _ClosedGuarantee(
            name=f"{record.name}_closed",
            summary=f"A sample size at which {record.name} holds.",
            claims=(Claim(format_text(self.relation, unevaluated=False), " and ".join(self.conditions)),),
            source=f"derived from {record.name}",
            assumes=record.assumes
            + (() if growth is None else (f"The class has `tau(m) <= {format_text(growth)}`.",)),
            event=record.event,
            tolerance="0" if record.is_realizable else record.tolerance,
            needs=Trait.VC if uses_dimension else record.needs,
            learner=record.learner,
            binary_only=record.binary_only,
            all_counts=record.event == Event.GAP,
            custom_domains=record.custom_domains,
            required_growth=None if growth is None else expand_formula(growth, {}),
        )

    def _list_upper_limits(self) -> list[Math]:
        """Return the ranges of eps and delta that the proof assumes."""
        return [Math(text) for text in self.main_form.statement.where if text in (_EPS_RANGE, _DELTA_RANGE)]

    def _label_forms(self) -> list[tuple[str, ClosedForm]]:
        return super()._label_forms() if self.values is not None else [("sufficient", self.main_form)]

    def to_document(self) -> Document:
        """Return the closed forms with their proof status, their conditions and the steps."""
        rows: list[tuple[Prose, Prose]] = [("tail", t"{to_math(self.tail)}")]
        rows += [
            (label, t"{to_math(form.relation)} ({form.describe_proof()})")
            for label, form in self._label_forms()
        ]
        rows += [("order", self.asymptotics.to_prose())] if self._has_order() else []
        if self.exact is not None:
            rows.append(("exact", t"{to_math(sympy.Eq(M, self.exact, evaluate=False))} (unproved)"))
            rows.append(("", t"is the threshold of {Math(self.claim)}"))
        positive_symbols = _list_positive_symbols(to_internal_form(self.tail))
        signs = (
            "Every symbol is positive."
            if positive_symbols == get_variables(self.tail)
            else t"Positive: {', '.join(map(str, positive_symbols))}."
        )
        return [
            Table((), rows, "ll"),
            *self._build_ratio_table(),
            ItemList(
                "Assumptions",
                [signs, *(t"{condition}." for condition in (*self._list_upper_limits(), *self.conditions))],
            ),
            *self._build_chain(),
        ]

    def to_json(self) -> dict[str, Json]:
        """Return the derivation as a JSON object, as `--json` prints it."""
        return super().to_json() | {"tail": format_printable(self.tail)}


def _derive_from_theorem(
    record: Guarantee,
    growth: GrowthBound | None,
    where: Conditions,
    options: Options,
    values: Mapping[str, FormulaLike] | None,
    limits: Limits | None,
) -> TailDerivation:
    if record.bounds == "m" or record.tuned:
        raise NotApplicableError(
            f"{record.name} is not a tail bound without free parameters, so there is nothing to derive"
        )
    bound, relation = growth or _resolve_growth(None), record.goals[0]
    goal = build_goal(relation.lesser_side, relation.greater_side, Environment({}, bound.formula), M)
    given_conditions = Statement.parse(goal.text if where else "m >= 1", where).conditions
    positive_symbols = [
        symbol
        for symbol in _list_positive_symbols(goal.lesser, goal.greater)
        if symbol not in (M, _EPS, _DELTA)
    ]
    signs = [
        *map(require_positive, (_EPS, _DELTA, *positive_symbols)),
        Inequality(_DELTA, ONE, True),
        Inequality(ONE, M),
    ]
    variables = get_variables(goal.lesser, goal.greater, options.share)
    elementary_goal, required_conditions = bound_counts(goal, M, Assumptions(signs, (), variables))
    relations = [
        *(c.to_relation(M) for c in required_conditions),
        *_list_requirements(record, bound),
        *given_conditions,
    ]
    if get_variables(options.share):
        relations += [sympy.Gt(options.share, 0, evaluate=False), sympy.Lt(options.share, 1, evaluate=False)]
    facts = [Inequality.from_relation(r) for r in relations if r.rel_op[0] in "<>" and not r.has(M)]
    assumptions = Assumptions([*signs, *facts], (), variables)
    if {"r", "eps"} <= {symbol.name for symbol in variables}:
        assumptions = assumptions.prefer(lambda point: bool(point["r"] < point["eps"]))
    options = replace(options, style=Style.SHORT, defers_side_conditions=True, uses_prover=False)
    try:
        threshold = find_thresholds(elementary_goal, M, assumptions, options, direction=1)[0]
    except NoClosedFormError as error:
        raise NoClosedFormError(
            f"{error}; with numbers, the theorem's evaluate() or solve gives a certified answer"
        ) from None
    if threshold.bound is None:
        raise NotApplicableError(f"{record.name} holds for every m, so there is nothing to derive")
    known_assumptions = Assumptions(signs, (), variables)
    relations = [
        r
        for r in relations
        if r.rel_op[0] not in "<>" or not known_assumptions.implies(Inequality.from_relation(r))
    ]
    conditions = tuple(dict.fromkeys(map(Condition, relations)))
    is_rate = not record.is_gap_bound or record.is_builtin
    ranges = (
        _EPS_RANGE if is_rate and not assumptions.implies(Inequality(ONE, _EPS)) else "eps > 0",
        _DELTA_RANGE,
        *(f"{s} > 0" for s in positive_symbols),
        "m >= 1",
    )
    statement = Statement(elementary_goal.text, (*ranges, *map(str, conditions)))
    return TailDerivation(
        ClosedForm(statement, Goal.SUFFICIENT, threshold),
        (),
        values,
        limits,
        tail=unmask_integers(goal.lesser),
        record=record,
        required_growth=growth.formula if growth and record.has_growth_function else None,
        all_conditions=tuple(dict.fromkeys([*conditions, *threshold.simple_conditions])),
    )

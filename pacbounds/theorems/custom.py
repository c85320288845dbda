"""A user's own bound, as a theorem that works wherever the catalogue's do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import sympy

from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.formula.conversion import FormulaLike, substitute_subexpressions, substitute_values, to_formula
from pacbounds.formula.functions import tau
from pacbounds.formula.parse import canonicalize_name, is_relation_text, parse_conditions, parse_relations
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import to_sympy
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.rendering.renderable import inherit_notation
from pacbounds.solvers.problem import Unknown
from pacbounds.theorems.enums import Event, Trait
from pacbounds.theorems.families.ghost import ghost_moment
from pacbounds.theorems.guarantee import Extension, Guarantee
from pacbounds.theorems.record import Claim
from pacbounds.theorems.symbols import get_constraint
from pacbounds.validation import (
    UNCONSTRAINED,
    Constraint,
    is_array,
    validate_choice,
    validate_number,
    validate_string,
)

_WEIGHT_CONSTRAINT = Constraint("0 < x <= 1", "above 0 and at most 1")
_EVENT_DESCRIPTIONS = {
    "gap": "some hypothesis has a generalization gap above `eps`",
    "consistent": "some consistent hypothesis has true error above `eps`",
    "error": "some hypothesis has true error above `eps`, with the training error that the formula allows",
}
_TRAINING_ERROR_SYMBOLS = frozenset({"k", "r", "gamma"})
_CLASS_SYMBOLS = {"d": Trait.VC, "H": Trait.FINITE}
_SUBJECT_EVENTS = {"gap": "gap", "error": "error", "P": None}
_DELTA = sympy.Symbol("delta")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _ErrorBound(Guarantee):
    """A guarantee that reads `error <= formula`, where the formula has `delta`."""

    @cached_property
    def bounds(self) -> Unknown:
        return Unknown.EPS


@inherit_notation
def tail_bound(
    formula: FormulaLike | sympy.Rel,
    *,
    event: str | None = None,
    where: str | sympy.Rel | Sequence[str | sympy.Rel] = (),
    values: Mapping[str, FormulaLike] | None = None,
    name: str = "own_bound",
    source: str = "supplied by the user, and not checked",
) -> Guarantee:
    """Create a theorem from your own bound, in tail form or in deviation form.

    The formula is applied only at sample sizes from which it no longer rises: one that has a factor such
    as ``(e*m/d)^d`` is small at small m, where it bounds nothing.

    Parameters
    ----------
    formula : str or sympy object
        A tail: a formula in `m` and `eps` that bounds the probability of `event`. Or a deviation: a formula
        in `m` and `delta` that bounds the gap or the error with probability ``1 - delta``, which may be
        written as ``gap <= ...`` or ``error <= ...``. The class enters as ``tau(...)``, `d` or `H`.
    event : {"gap", "error", "consistent"}, optional
        "error" is for a formula with `k` (mistakes), `r` (the training error) or `gamma` (a training
        error of ``(1 - gamma)*eps``). Without those symbols the default is "consistent", the weakest claim.
    where : str, relation or a list of them, optional
        The conditions of the bound.
    values : dict, optional
        Values of the formula's own parameters, such as ``{"sigma": 2}``. Without one, a parameter stays a
        symbol in closed forms and is a keyword of `evaluate`.
    name, source : str, optional

    Returns
    -------
    Guarantee

    Examples
    --------
    >>> tail_bound("H*exp(-eps*m)").evaluate(H=50, eps=0.1, delta=0.05).value
    70
    >>> noisy = tail_bound("gap <= sigma*sqrt(2*ln(2*H/delta)/m)", values={"sigma": 2})
    >>> noisy.evaluate(H=1, eps=0.1, delta=0.05).value
    2952
    """
    bound, stated_event = _split_claim(formula)
    conditions = [
        format_text(condition)
        if isinstance(condition, sympy.Rel)
        else validate_string(condition, "a condition")
        for condition in (where if isinstance(where, list | tuple) else [where])
    ]
    relations = [relation for text in conditions if text for relation in parse_conditions(text)]
    bound, relations = _bind_parameters(bound, relations, {} if values is None else values)
    names = {symbol.name for symbol in bound.free_symbols}
    has_training_error = not names.isdisjoint(_TRAINING_ERROR_SYMBOLS)
    default_event = "gap" if stated_event == "gap" else "error" if has_training_error else "consistent"
    event = default_event if event is None else validate_choice(event, "event", _EVENT_DESCRIPTIONS)
    if stated_event is not None and (event == "gap") != (stated_event == "gap"):
        raise InputError(f'the bound is stated for the {stated_event}, which contradicts event="{event}"')
    if (event == "error") != has_training_error:
        raise InputError('a tail bound has k, r or gamma exactly when its event is "error"')
    is_deviation = "delta" in names
    if "m" not in names or ("eps" in names) == is_deviation or (stated_event and not is_deviation):
        raise InputError(
            "a tail bound is a formula in m and eps, without delta; "
            "a deviation bound is one in m and delta, without eps"
        )
    subject = "P" if not is_deviation else "gap" if event == "gap" else "error"
    claim = Claim(f"{subject} <= {format_text(bound)}", " and ".join(map(format_text, relations)))
    description = _EVENT_DESCRIPTIONS[event]
    if is_deviation:
        description = description.replace("`eps`", "the bound")
    theorem = (_ErrorBound if subject == "error" else Guarantee)(
        name=validate_string(name, "name"),
        summary=f"The probability that {description}{' is at most `delta`' if is_deviation else ''}.",
        claims=(claim,),
        source=validate_string(source, "source"),
        assumes=(
            f"With the user's formula, `delta` bounds the probability that {description}."
            if is_deviation
            else f"The user's formula bounds the probability that {description}.",
        ),
        event=Event.GAP if event == "gap" else Event.ERROR,
        tolerance="0" if event == "consistent" else "",
        needs=next(
            (trait for symbol, trait in _CLASS_SYMBOLS.items() if symbol in claim.symbols), Trait.GROWTH
        ),
        all_counts=event == "gap",
        extension=Extension(fallback=ghost_moment),
        custom_domains={
            symbol: get_constraint(symbol) for symbol in (*_TRAINING_ERROR_SYMBOLS, *_CLASS_SYMBOLS)
        },
    )
    theorem.goals  # noqa: B018  Compiling raises now for a formula that cannot be evaluated.
    return theorem


def _split_claim(formula: FormulaLike | sympy.Rel) -> tuple[sympy.Expr, str | None]:
    """Return the bound, and the event that the left side of an inequality names."""
    if not (isinstance(formula, sympy.Rel) or (isinstance(formula, str) and is_relation_text(formula))):
        return to_formula(formula, "the tail bound"), None
    relations = parse_relations(formula) if isinstance(formula, str) else (formula,)
    if len(relations) != 1 or relations[0].rel_op[0] != "<" or str(relations[0].lhs) not in _SUBJECT_EVENTS:
        raise InputError("a bound must read P <= ..., gap <= ... or error <= ..., or be the right side alone")
    return to_formula(relations[0].rhs, "the tail bound"), _SUBJECT_EVENTS[str(relations[0].lhs)]


def _bind_parameters(
    bound: sympy.Expr, relations: list[sympy.Rel], values: Mapping[str, FormulaLike]
) -> tuple[sympy.Expr, list[sympy.Rel]]:
    if not isinstance(values, Mapping):
        raise InputError(f"values must be a dict from names to numbers, not {quote_value(values)}")
    parameters = {s.name for part in (bound, *relations) for s in part.free_symbols} - {
        *Unknown,
        *_TRAINING_ERROR_SYMBOLS,
    }
    numbers = {}
    for key, value in values.items():
        if (name := canonicalize_name(validate_string(key, "a key of values"))) not in parameters:
            raise InputError(
                f"the bound has no parameter {quote_value(name)}{format_suggestion(name, parameters)}"
            )
        constraint = get_constraint(name) if name in _CLASS_SYMBOLS else UNCONSTRAINED
        numbers[name] = to_sympy(validate_number(value, name, constraint))
    remaining_relations = []
    for relation in relations:
        if (bound_relation := substitute_values(relation, numbers)).free_symbols or bound_relation.has(tau):
            remaining_relations.append(bound_relation)
        elif not CompiledRelation(bound_relation).decide({}).holds:
            raise InputError(f"the condition {format_text(relation)} of the bound is false")
    return substitute_values(bound, numbers), remaining_relations


def validate_weights(weights: Sequence[FormulaLike] | None, count: int) -> list[sympy.Expr]:
    """Return `count` positive weights whose sum is at most 1. By default they are equal."""
    if weights is None:
        return [sympy.Rational(1, count)] * count
    if not is_array(weights) or len(weights) != count:
        raise InputError(f"weights must be a list of {count} numbers, not {quote_value(weights)}")
    numbers = [to_sympy(validate_number(weight, "a weight", _WEIGHT_CONSTRAINT)) for weight in weights]
    total = sympy.Le(sympy.Add(*numbers), 1, evaluate=False)
    if total.free_symbols or not CompiledRelation(total).decide({}).holds:
        raise InputError(
            f"the weights must be numbers whose sum is at most 1, and it is {format_text(total.lhs)}"
        )
    return numbers


@inherit_notation
def union_bound(
    bounds: Sequence[Guarantee], weights: Sequence[FormulaLike] | None = None, *, name: str = "union_bound"
) -> Guarantee:
    """Combine bounds on several events into one theorem on their union.

    Parameters
    ----------
    bounds : list of Guarantee
        From `tail_bound`: all in tail form or all in deviation form, and for the same kind of event.
    weights : list of numbers, optional
        The share of `delta` for each bound. Their sum is at most 1. By default, tails are added, which is at
        least as tight as any weights, and deviations get equal shares.
    name : str, optional

    Returns
    -------
    Guarantee

    Examples
    --------
    >>> parts = [tail_bound("H*exp(-eps*m)", values={"H": size}) for size in (10, 40)]
    >>> union_bound(parts).evaluate(eps=0.1, delta=0.05).value
    70
    """
    if (
        not isinstance(bounds, list | tuple)
        or not bounds
        or not all(
            isinstance(b, Guarantee) and b.custom_domains is not None and b.bounds != Unknown.M
            for b in bounds
        )
    ):
        raise InputError(f"bounds must be a list of theorems from tail_bound, not {quote_value(bounds)}")
    first_bound = bounds[0]
    if any(
        (b.bounds, b.event, b.is_realizable)
        != (first_bound.bounds, first_bound.event, first_bound.is_realizable)
        for b in bounds
    ):
        raise InputError("the bounds must all be tails or all be deviations, and have the same event")
    shares = validate_weights(weights, len(bounds))
    formulas = [bound.claims[0].relation.rhs for bound in bounds]
    conditions = [[requirement.relation for requirement in bound.claims[0].requirements] for bound in bounds]
    if weights is not None or first_bound.bounds == Unknown.EPS:
        for index, share in enumerate(shares):
            delta_substitution = {_DELTA: sympy.Mul(share, _DELTA, evaluate=False)}
            conditions[index] = [
                substitute_subexpressions(condition, delta_substitution) for condition in conditions[index]
            ]
            is_tail = first_bound.bounds == Unknown.DELTA
            formulas[index] = (
                sympy.Mul(1 / share, formulas[index], evaluate=False)
                if is_tail
                else substitute_subexpressions(formulas[index], delta_substitution)
            )
        combined_formula = reduce(partial(sympy.Max, evaluate=False), formulas)
    elif any(condition.has(_DELTA) for group in conditions for condition in group):
        raise InputError("a condition of a tail mentions delta, so weights must be given")
    else:
        combined_formula = sympy.Add(*formulas, evaluate=False)
    return tail_bound(
        combined_formula,
        event="gap" if first_bound.is_gap_bound else "consistent" if first_bound.is_realizable else "error",
        where=list(dict.fromkeys(condition for group in conditions for condition in group)),
        name=name,
        source=f"the union bound over {', '.join(bound.name for bound in bounds)}, which the user supplied",
    )

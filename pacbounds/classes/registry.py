"""The constructors of classes by name, and the validation of their arguments."""

import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache, wraps

import sympy

from pacbounds.classes.core import ConstructorCall, HypothesisClass
from pacbounds.classes.parser import parse_class
from pacbounds.errors import InputError, quote_value
from pacbounds.formula.conversion import FormulaLike, substitute_values, to_formula
from pacbounds.formula.parse import to_canonical_form
from pacbounds.numeric.evaluation import Number, Values, format_value, is_symbolic, to_number, to_sympy
from pacbounds.solvers.conditions import collect_domains
from pacbounds.validation import (
    MAX_PARTS,
    NON_NEGATIVE,
    POSITIVE_COUNT,
    Constraint,
    is_array,
    validate_number,
)

type ClassLike = HypothesisClass | str | Callable[[], HypothesisClass]
"""A class, its text such as "vc(10)", or a constructor that takes no argument."""

CONSTRUCTORS: dict[str, Callable[..., HypothesisClass]] = {}
_RESERVED_NAMES = {"m", "eps", "delta", "k", "g"}


@dataclass
class _DeferredChecks:
    """The checks that a constructor cannot decide because of symbols. They become conditions."""

    arguments: list[tuple[Number, Constraint]] = field(default_factory=list)
    relations: list[sympy.Rel] = field(default_factory=list)

    def include(self, member: HypothesisClass) -> None:
        self.arguments += [(sympy.Symbol(name), constraint) for name, constraint in member.domains.items()]
        self.relations += member.conditions


_deferred: ContextVar[_DeferredChecks | None] = ContextVar("deferred", default=None)


def constructor[**P](build: Callable[P, HypothesisClass]) -> Callable[P, HypothesisClass]:
    """Register a function that creates a class, so that its name is accepted in text and by the commands."""
    signature = inspect.signature(build)

    @wraps(build)
    def construct(*arguments: P.args, **options: P.kwargs) -> HypothesisClass:
        try:
            signature.bind(*arguments, **options)
        except TypeError as error:
            raise InputError(f"{format_signature(build)}: {error}") from None
        with _deferred.set(checks := _DeferredChecks()):
            hypotheses = build(*arguments, **options)
        domains, relations = collect_domains(checks.arguments)
        # The class is created again from this call, perhaps after the caller has changed a list.
        call = ConstructorCall(
            construct, tuple(map(_copy_array, arguments)), {k: _copy_array(v) for k, v in options.items()}
        )
        conditions = tuple(dict.fromkeys([*relations, *checks.relations]))
        return to_class(replace(hypotheses, domains=domains, conditions=conditions, constructor_call=call))

    CONSTRUCTORS[build.__name__] = construct
    return construct


def _copy_array(argument: object) -> object:
    return copy(argument) if is_array(argument) else argument


def format_signature(build: Callable[..., HypothesisClass]) -> str:
    """Return how a constructor is called, without annotations."""
    parameters = inspect.signature(build).parameters.values()
    return f"{build.__name__}{inspect.Signature([p.replace(annotation=p.empty) for p in parameters])}"


def count(value: FormulaLike | None, name: str, constraint: Constraint = POSITIVE_COUNT) -> Number:
    """Validate a constructor's numeric argument, which may have symbols."""
    number = validate_number(value, name, constraint)
    if is_symbolic(number):
        if reserved_names := _RESERVED_NAMES & set(map(str, to_sympy(number).free_symbols)):
            raise InputError(
                f"{name} cannot be called {min(reserved_names)}, which the theorems use; use another letter"
            )
        if checks := _deferred.get():
            checks.arguments.append((number, constraint))
    return number


def validate_counts(values: Sequence[FormulaLike], name: str, min_length: int = 1) -> list[Number]:
    """Validate a constructor's list of positive integers."""
    if not is_array(values) or not min_length <= len(values) <= MAX_PARTS:
        raise InputError(f"{name} must be a list of {min_length} to {MAX_PARTS:,} integers")
    return [count(value, f"each of {name}") for value in values]


def require_ordering(lesser: Number, greater: Number, message: str) -> None:
    """Raise `InputError(message)` if `lesser > greater`. With symbols, record it as a condition."""
    if not is_symbolic(greater - lesser):
        if greater - lesser < 0:
            raise InputError(message)
    elif checks := _deferred.get():
        checks.relations.append(sympy.Ge(greater, lesser, evaluate=False))


def validate_label_count(labels: FormulaLike) -> Number:
    """Validate a constructor's number of labels."""
    label_count = count(labels, "labels")
    require_ordering(2, label_count, f"labels must be at least 2, not {label_count}")
    return label_count


def validate_coefficient(
    value: FormulaLike, name: str, decay: sympy.Expr, samples: FormulaLike | None
) -> tuple[Number, Number | None]:
    """Write a quantity that falls with m as a coefficient times `decay`.

    `value` is that product, as a formula in `m`, or the number that it equals at m = `samples`. Return the
    coefficient, and the only sample size at which it holds, if there is one.
    """
    formula = to_sympy(validate_number(value, name, NON_NEGATIVE))
    if samples is not None:
        size = {"m": count(samples, "samples")}
        value_at_size = count(to_canonical_form(substitute_values(formula, size)), name, NON_NEGATIVE)
        return to_number(to_canonical_form(value_at_size / substitute_values(decay, size))), size["m"]
    positive_substitution = {"m": sympy.Dummy(positive=True)}
    ratio = sympy.factor_terms(to_canonical_form(substitute_values(formula / decay, positive_substitution)))
    if ratio.has(positive_substitution["m"]):
        raise InputError(
            f"{name} depends on the sample size: give a formula such as {format_value(2 * decay)}, or the "
            "size at which it holds as samples="
        )
    return count(ratio, name, NON_NEGATIVE), None


def is_class_expression(value: object) -> bool:
    """Return whether `value` is text that starts with a constructor's name."""
    return isinstance(value, str) and value.partition("(")[0].strip() in CONSTRUCTORS


def to_class(description: ClassLike) -> HypothesisClass:
    """Convert text to a class. The text is parsed, never run.

    Parameters
    ----------
    description : HypothesisClass or str

    Returns
    -------
    HypothesisClass

    Examples
    --------
    >>> to_class("boxes(2)").vc.upper
    4
    """
    if isinstance(description, HypothesisClass):
        hypotheses = description
    elif isinstance(description, str):
        hypotheses = _parse_cached_class(description)
    elif any(description is construct for construct in CONSTRUCTORS.values()):
        hypotheses = description()
    else:
        hint = "; pacbounds.from_model gives a model's class" if hasattr(description, "__dict__") else ""
        raise InputError(
            f"a class such as vc(10) or phi_net(200) is expected, not {quote_value(description)}{hint}"
        )
    if checks := _deferred.get():
        checks.include(hypotheses)
    return hypotheses


@lru_cache(maxsize=256)
def _parse_cached_class(description: str) -> HypothesisClass:
    return parse_class(description, CONSTRUCTORS)


def instantiate_class(hypotheses: HypothesisClass, values: Values) -> HypothesisClass:
    """Call the constructor of `hypotheses` again, with `values` for its symbols."""
    values = {name: value for name, value in values.items() if name != "m"}

    def substitute(argument: object) -> object:
        if isinstance(argument, HypothesisClass) or (
            isinstance(argument, str) and is_class_expression(argument)
        ):
            return instantiate_class(to_class(argument), values)
        if isinstance(argument, list | tuple):
            return list(map(substitute, argument))
        if not isinstance(argument, str | sympy.Basic):
            return argument
        try:
            formula = to_formula(argument)
        except InputError:
            return argument
        return argument if (result := substitute_values(formula, values)) is formula else result

    if not hypotheses.symbols or hypotheses.constructor_call is None:
        return hypotheses
    construct, arguments, options = hypotheses.constructor_call
    return construct(
        *map(substitute, arguments), **{name: substitute(value) for name, value in options.items()}
    )

"""The keyword arguments of `Theorem.evaluate`, validated."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import sympy
lazy import numpy as np
lazy from numpy.typing import NDArray

from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.formula.conversion import FormulaLike, substitute_values
from pacbounds.formula.functions import Phi
from pacbounds.formula.parse import canonicalize_name, parse_expression
from pacbounds.numeric.evaluation import Number, to_number
from pacbounds.solvers.closed_form import expand_formula
from pacbounds.solvers.conditions import M
from pacbounds.solvers.growth import GrowthBound, parse_growth_formula, restrict_growth_formula
from pacbounds.validation import MAX_PARTS, UNCONSTRAINED, is_array, validate_number
lazy from pacbounds.numeric.array_evaluation import to_float_array

if TYPE_CHECKING:
    from pacbounds.theorems.record import Theorem

type FloatArray = NDArray[np.float64]
type ArgumentLike = FormulaLike | Sequence[FormulaLike] | NDArray[np.number]


class Arguments(NamedTuple):
    """Values by canonical name. `parts` has the symbols such as `n_i`, with one value for each part."""

    scalars: dict[str, Number]
    parts: dict[str, list[Number]]
    arrays: dict[str, FloatArray]
    growth: GrowthBound | None

    @property
    def names(self) -> set[str]:
        """The symbols that were given or derived."""
        return {*self.scalars, *self.parts, *self.arrays}


def validate_arguments(theorem: Theorem, keywords: Mapping[str, ArgumentLike]) -> Arguments:
    """Validate `keywords` against the symbols of `theorem`, and derive the symbols that it defines."""
    values = {canonicalize_name(name): value for name, value in keywords.items()}
    if len(values) < len(keywords):
        raise InputError(f"a symbol is given twice, under two spellings: {quote_value(list(keywords))}")
    values = {**theorem.defaults, **values}
    if is_array(values.get("tau")):
        raise InputError("tau is one formula in m, not an array")
    growth = (
        parse_growth_formula(values.pop("tau")) if "tau" in values and "tau" in theorem.accepted else None
    )
    growth_symbols = set(map(str, growth.free_symbols)) if growth is not None else set()
    arguments = Arguments({}, {}, {}, None)
    for name, value in values.items():
        if name not in theorem.accepted and name not in growth_symbols:
            hint = (
                format_suggestion(name, theorem.accepted)
                or f"; it takes {', '.join(sorted(theorem.accepted))}"
            )
            raise InputError(f"{theorem.name} has no symbol {quote_value(name)}{hint}")
        constraint = theorem.domain(name) if name in theorem.accepted else UNCONSTRAINED
        if name.endswith("_i"):
            parts = value if is_array(value) else [value]
            if not 1 <= len(parts) <= MAX_PARTS:
                raise InputError(f"{name} must have 1 to {MAX_PARTS:,} values")
            arguments.parts[name] = [validate_number(part, name, constraint) for part in parts]
        elif is_array(value):
            arguments.arrays[name] = to_float_array(value, name)
        else:
            arguments.scalars[name] = validate_number(value, name, constraint)
    _derive_defined_symbols(theorem, arguments.scalars)
    return arguments._replace(growth=_build_growth(theorem, arguments, growth))


def _derive_defined_symbols(theorem: Theorem, values: dict[str, Number]) -> None:
    mistakes, sample_count = values.get("k"), values.get("m")
    if isinstance(mistakes, int | Fraction) and isinstance(sample_count, int) and mistakes > sample_count:
        raise InputError(
            f"there cannot be more mistakes than examples, and k = {mistakes}, m = {sample_count}"
        )
    for name, text in theorem.defines.items():
        formula = parse_expression(text)
        if all(symbol.name in values for symbol in formula.free_symbols):
            value = to_number(expand_formula(formula, values))
            if values.setdefault(name, value) != value:
                raise InputError(f"{name} must equal {text}")


def _build_growth(theorem: Theorem, arguments: Arguments, formula: sympy.Expr | None) -> GrowthBound | None:
    values = {name: value for name, value in arguments.scalars.items() if name != "m"}
    if formula is not None:
        return restrict_growth_formula(expand_formula(formula, values))
    if "tau" in theorem.accepted and "d" in arguments.names:
        return GrowthBound(substitute_values(Phi(sympy.Symbol("d"), M, evaluate=False), values))
    return None

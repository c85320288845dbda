"""The typed form and the notation of the objects that `parse_latex` has returned.

They are ordinary sympy objects, equal to those built in any other way, so they are known by identity.
"""

from collections import OrderedDict
from typing import NamedTuple

import sympy

from pacbounds.formula.conventions import record_notation
from pacbounds.formula.latex_input.spelling import TypedNotation

MAX_OBJECTS = 20_000


class _Entry(NamedTuple):
    result: sympy.Basic  # While it is alive, no other object has its id.
    unevaluated: sympy.Basic
    typed: TypedNotation


_ENTRIES: OrderedDict[int, _Entry] = OrderedDict()


def register_parsed_object(
    result: sympy.Basic, unevaluated: sympy.Basic, typed: TypedNotation
) -> sympy.Basic:
    """Return a new object that equals `result`, and remember how it was typed. sympy shares equal objects."""
    if isinstance(result, sympy.Symbol):
        result = sympy.Symbol.__xnew__(sympy.Symbol, result.name)
    elif result.args:
        original, result = result, sympy.Basic.__new__(type(result), *result.args)
        if isinstance(
            result, sympy.Add | sympy.Mul | sympy.Pow | sympy.concrete.expr_with_limits.ExprWithLimits
        ):
            result.is_commutative = True
        if hasattr(original, "__dict__"):
            vars(result).update(vars(original))
    else:
        return result
    _ENTRIES[id(result)] = _Entry(result, unevaluated, typed)
    if len(_ENTRIES) > MAX_OBJECTS:
        _ENTRIES.popitem(last=False)
    return result


def find_typed_form(value: object) -> sympy.Basic | None:
    """Return `value` as it was typed, and record its notation, if `parse_latex` returned it."""
    if (entry := _ENTRIES.get(id(value))) is None:
        return None
    record_notation(entry.typed)
    return entry.unevaluated

"""Rounds an exact point to floats that still satisfy the conditions."""

import math
from fractions import Fraction

from pacbounds.numeric.evaluation import Values
from pacbounds.testing.conditions import is_satisfied
from pacbounds.testing.region import Region

MAX_INTEGER = 2**63 - 1
_MAX_FLOAT = 10**308
# The distances to try, in units in the last place.
_STEPS = (0, 1, -1, 4, -4, 256, -256)


def round_to_floats(region: Region, point: Values) -> dict[str, int | float] | None:
    """Return floats near `point` that satisfy the inequalities of `region`, or None if none is found.

    They do so both as binary fractions and as the decimals that they print as, which `holds` reads.
    """
    result: dict[str, int | float] = {}
    for name in region.variable_order:
        is_integer = name in region.statement.integers
        limit = MAX_INTEGER if is_integer else _MAX_FLOAT
        if not -limit <= point[name] <= limit:
            return None
        nearest_float = float(point[name])
        candidates = (
            [int(point[name])]
            if is_integer
            else [nearest_float + k * math.ulp(nearest_float) for k in _STEPS]
        )
        inequalities = [c for c in region.conditions_by_variable[name] if c.relation.rel_op != "=="]
        for candidate in candidates:
            result[name] = candidate
            binary = {key: Fraction(value) for key, value in result.items()}
            decimal = {key: Fraction(repr(value)) for key, value in result.items()}
            if all(is_satisfied(c, values) for c in inequalities for values in (binary, decimal)):
                break
        else:
            return None
    return dict(sorted(result.items()))

"""Minimizes an objective over a domain, in its interior or along one of its boundaries."""

from collections.abc import Callable, Iterator
from typing import Any

from flint import arb, fmpq

from pacbounds.verify.kernel.domain import Domain
from pacbounds.verify.kernel.points import PointEvaluator
from pacbounds.verify.kernel.terms import Term
from pacbounds.verify.search.samples import (
    MAX_SAMPLED_SUM,
    Values,
    approximate_ball,
    compute_endpoints,
    contains_point,
    is_in_range,
    order_variables,
)

type Projection = Callable[[Values], PointEvaluator | None]
"""Maps values to a nearby point of the domain, or to None."""
_BITS = 120


def make_clamp(domain: Domain) -> Projection:
    """Return the projection that clamps each variable to its explicit bounds."""

    def project(values: Values) -> PointEvaluator | None:
        projected_values: Values = {}
        for name, layer in order_variables(domain, frozenset(values)):
            low, high, *_ = limits = compute_endpoints(layer, name, projected_values)
            value = fmpq(values[name].round()) if name in domain.integers else values[name]
            if not is_in_range(value, limits):
                value = low if low is not None and value <= low else high
            if value is None or not is_in_range(value, limits):
                return None
            projected_values[name] = value
        point = PointEvaluator(projected_values, 10 * MAX_SAMPLED_SUM)
        return point if contains_point(domain, point) else None

    return project


def _find_feasible_root(term: Term, name: str, values: Values) -> Any:
    """Return a value of `name` just on the positive side of a root of `term`, by Newton's method."""
    x = values[name]
    for _ in range(12):
        increment = (abs(x) or fmpq(1)) / 2**100
        value, next_value = (
            PointEvaluator({**values, name: at}, MAX_SAMPLED_SUM)(term) for at in (x, x + increment)
        )
        step = approximate_ball(value * increment / (next_value - value), _BITS)
        if step is None:
            return None
        x = approximate_ball(arb(x - step), _BITS)
        if x is None or abs(step) < increment * 2**55:
            return x and x + increment * (2**20 if next_value > value else -(2**20))
    return None


def iter_boundary_projections(domain: Domain) -> Iterator[tuple[str, Projection]]:
    """For each fact in several variables, yield a real variable and the projection that solves for it."""
    clamp = make_clamp(domain)
    for fact in domain.facts:
        if fact.is_inequality and len(fact.term.variables) > 1:
            reals = fact.term.variables - domain.integers
            linear_names = [name for name in reals if any(b.value.variables for b in domain.get_bounds(name))]
            for name in sorted(linear_names or reals)[:1]:

                def project(
                    values: Values, term: Term = fact.term, name: str = name
                ) -> PointEvaluator | None:
                    rounded_values = {
                        n: fmpq(v.round()) if n in domain.integers else v for n, v in values.items()
                    }
                    root = _find_feasible_root(term, name, rounded_values)
                    return None if root is None else clamp({**rounded_values, name: root})

                yield name, project


def run_pattern_search(
    point: PointEvaluator,
    objective: Callable[[PointEvaluator], Any],
    project: Projection,
    names: list[str],
    integers: frozenset[str],
    checkpoint: Callable[[], None],
) -> PointEvaluator:
    """Run a pattern search, with a stride for each variable that grows on success and shrinks on failure."""
    best_value = objective(point)
    strides = {name: (abs(point.values[name]) or fmpq(1)) / 4 for name in names}
    for _ in range(110):
        checkpoint()
        previous_values = point.values
        for name in strides:
            for stride in (strides[name], -strides[name]):
                trial = project(
                    {
                        **point.values,
                        name: approximate_ball(arb(point.values[name] + stride), _BITS) or fmpq(0),
                    }
                )
                if trial and (value := objective(trial)) < best_value:
                    point, best_value, strides[name] = trial, value, stride * 2
                    break
            else:
                strides[name] /= 4
        extrapolated_values = {
            name: 2 * value - previous_values[name] for name, value in point.values.items()
        }
        while (
            len(strides) > 1
            and (trial := project(extrapolated_values))
            and (value := objective(trial)) < best_value * (1 - 1e-9)
        ):
            point, best_value = trial, value
            extrapolated_values = {
                name: 2 * value - previous_values[name] for name, value in point.values.items()
            }
            if best_value < 0 or max(v.height_bits() for v in extrapolated_values.values()) > 600:
                break
        if best_value < 0 or all(
            abs(s) < (1 if n in integers else abs(point.values[n]) / 2**70) for n, s in strides.items()
        ):
            break
    return point

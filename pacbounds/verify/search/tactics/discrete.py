"""Tactics for factorials, binomial coefficients and sums."""

from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.facts import VariableBound
from pacbounds.verify.kernel.points import PointEvaluator
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import (
    ONE,
    ZERO,
    RuleError,
    Term,
    from_atom,
    from_monomial,
    group_terms,
    make_variable,
)
from pacbounds.verify.search.plans import Move, make_plan, measure_size, plan_subtraction
from pacbounds.verify.search.samples import (
    approximate_ball,
    estimate_sign,
    find_simplest_rational,
    get_samples,
)

_DISCRETE_KINDS = {"factorial", "sum", "binomial", "pow"}


def _iter_base_cases(goal: Goal, kinds: set[str]) -> Iterator[tuple[str, VariableBound]]:
    """Yield the integer variables in atoms of `kinds`, each with its integer bounds, lower bounds first."""
    domain = goal.domain
    names = {name for a in goal.fact.term.atoms if a.kind in kinds for name in a.variables}
    for name in sorted(names & domain.integers):
        integer_bounds = [bound for bound in domain.get_bounds(name) if domain.is_integer(bound.value)]
        yield from (
            (name, bound) for bound in sorted(integer_bounds, key=lambda b: (-b.side, measure_size(b.value)))
        )


def try_differences(goal: Goal) -> Iterator[Move]:
    """Use induction, showing that the goal's term is nondecreasing from one integer to the next."""
    f = goal.fact.term
    if (
        any(a.kind == "factorial" for a in f.outer_atoms)
        and all(a.kind != "sum" for a in f.outer_atoms)
        and measure_size(f) > 25
    ):
        return
    for name, bound in _iter_base_cases(goal, _DISCRETE_KINDS):
        induction = make_plan("induction", name=name, start=bound.value, side=bound.side)
        yield 0, induction.then(plan_subtraction(ONE, goal.fact.term, goal.fact.strict))


def try_descent(goal: Goal) -> Iterator[Move]:
    for name, bound in _iter_base_cases(goal, {"factorial"}):
        if bound.side > 0:
            yield 0, make_plan("descent", name=name, start=bound.value)


def try_induction(goal: Goal) -> Iterator[Move]:
    """Use induction, and let the search apply the hypothesis. Inductions are not nested."""
    if not any(a.kind in _DISCRETE_KINDS for fact in goal.domain.facts for a in fact.term.atoms):
        for name, bound in _iter_base_cases(goal, _DISCRETE_KINDS):
            yield 0, make_plan("induction", name=name, start=bound.value, side=bound.side)


def compare_sums_termwise(goal: Goal) -> Iterator[Move]:
    """Compare sums over one range term by term, or a sum with its first or last term."""
    domain, f = goal.domain, goal.fact.term
    index = algebra.make_fresh_name("i", domain.variables | f.variables)
    for base in f.outer_atoms:
        if base.kind == "sum" and (affine := f.split_linear(base)):
            body, first_index, last_index = base.args
            yield 0, make_plan("termwise", new=index, body=ZERO, first=first_index, last=last_index)
            for end in (first_index, last_index):
                with suppress(RuleError):
                    end_term = affine[0] * substitute(body, {base.name: end})
                    yield (
                        0.5,
                        make_plan("termwise", new=index, body=-end_term, first=first_index, last=last_index),
                    )


def _iter_geometric_tails(goal: Goal, decrement: Term, name: str) -> Iterator[Term]:
    """Yield the exact tail of a polynomial times a geometric sequence. Each iteration lowers the degree."""
    shift = {name: make_variable(name) + 1}
    geometric_factor = from_monomial(
        next(iter(group_terms(decrement, lambda a: a.kind == "exp" and name in a.variables)))
    )
    ratio = goal.domain.simplify(algebra.divide(substitute(geometric_factor, shift), geometric_factor))
    tail, remainder = ZERO, decrement
    for _ in range(0 if ratio == ONE or name in ratio.variables else 5):
        tail += algebra.divide(remainder, ONE - ratio)
        remainder = goal.domain.simplify(decrement - tail + substitute(tail, shift))
        if not remainder:
            yield tail
            return


def _iter_logarithmic_tails(decrement: Term, name: str) -> Iterator[Term]:
    """Yield the integral from n to infinity, if `decrement` is c/(u ln(u)^p) at u = n + 1."""
    for base in (a for a in decrement.outer_atoms if a.kind == "log" and name in a.variables):
        power = min(dict(monomial).get(base, 0) for monomial in decrement.parts)
        if power < -1:
            area = algebra.cancel_factors(
                decrement * base.args[0] * from_atom(base) * fmpq(1, int(-power - 1))
            )
            yield substitute(area, {name: make_variable(name) - 1})


def _iter_tail_bounds(goal: Goal, decrement: Term, name: str) -> Iterator[Term]:
    """Yield candidate bounds on the sum of `decrement` from n on, assuming geometric or polynomial decay."""
    n = make_variable(name)
    next_decrement = substitute(decrement, {name: n + 1})
    values = get_samples(goal.domain, decrement)[0].values
    first_value, second_value = (
        PointEvaluator({**values, name: fmpq(index)})(decrement) for index in (2**20, 2**21)
    )
    decay = approximate_ball((first_value / second_value).log() / first_value.const_log2())
    if decay is None or decay > 20:
        yield from _iter_geometric_tails(goal, decrement, name)
        yield from (decrement * scale for scale in (2, 3, 5, 12))
        yield algebra.divide(decrement, ONE - goal.domain.simplify(algebra.divide(next_decrement, decrement)))
    elif decay > fmpq(101, 100):
        yield from _iter_logarithmic_tails(decrement, name)
        power = find_simplest_rational(decay - fmpq(1, 1000), decay + fmpq(1, 1000))
        for shift in (1, fmpq(3, 2), 2, 0, 3):
            yield decrement * (n + ONE * shift) * (1 / (power - 1))
        if scale := approximate_ball(second_value * first_value.const_log2().exp() ** (21 * power)):
            coefficient = find_simplest_rational(scale * fmpq(9999, 10000), scale * fmpq(10001, 10000)) / (
                power - 1
            )
            for shift in (0, fmpq(1, 2), 1):
                yield algebra.power(n + ONE * shift, ONE * (1 - power)) * coefficient


def strengthen_induction(goal: Goal) -> Iterator[Move]:
    """If the goal's term decreases with n, prove by induction that it exceeds all later decrements."""
    domain, f = goal.domain, goal.fact.term
    for name in sorted({name for a in f.atoms if a.kind == "sum" for name in a.variables} & domain.integers):
        decrement = domain.simplify(f - substitute(f, {name: make_variable(name) + 1}))
        if (
            not decrement
            or any(a.kind == "sum" for a in decrement.atoms)
            or estimate_sign(domain, decrement) <= 0
        ):
            continue
        starts = [b.value for b in domain.get_bounds(name) if b.side > 0 and domain.is_integer(b.value)]
        for tail in map(domain.simplify, _iter_tail_bounds(goal, decrement, name)):
            strengthened_term = domain.simplify(f - tail)
            for start in starts:
                for shift in (0, 1, 2, 4, 8):
                    induction = make_plan("induction", name=name, start=start + shift, side=1).then(
                        plan_subtraction(ONE, strengthened_term)
                    )
                    plan = make_plan("add", term=tail, strict=goal.fact.strict).then(induction)
                    yield (
                        0,
                        make_plan("split", term=make_variable(name) - start - shift, strict=False).then(
                            plan, -2
                        )
                        if shift
                        else plan,
                    )

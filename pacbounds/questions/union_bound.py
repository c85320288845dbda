"""A risk bound for a training loss that was observed, and not fixed in advance.

Counts are grouped into buckets that depend only on the class and m. Bucket j gets the fraction
1/((j + 1)(j + 2)) of delta, and these fractions sum to 1. Its theorem and its free parameters are those that
are best for the count at its midpoint. A theorem that holds for all counts then covers the entire bucket.
A real-valued total loss belongs to the bucket of its ceiling.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy

from pacbounds.answer import Answer
from pacbounds.formula.functions import LevelSum
from pacbounds.numeric.evaluation import Environment, Number, Values, is_symbolic, to_sympy
from pacbounds.numeric.relations import Decision
from pacbounds.numeric.root_finding import find_min_integer
from pacbounds.numeric.rounding import round_to_integer
from pacbounds.questions.budget import DeltaBudget
from pacbounds.questions.selection import select_best_answer
from pacbounds.solvers.explanation import solve_problem
from pacbounds.solvers.problem import Problem, Unknown
from pacbounds.solvers.tuning import estimate_complexity

_SELECTION_DIGITS = 5
_MAX_EXACT_WEIGHTS = 50
# Buckets that moved with delta would make the bound jump, in either direction, as delta changes.
_REFERENCE_DELTA = Fraction(1, 20)


class Bucket(NamedTuple):
    """A range of mistake counts."""

    rank: int
    midpoint: int


class Plan(NamedTuple):
    """A theorem and its free parameters, chosen without the observed count, and about the error they give."""

    theorem: str
    parameters: Values
    value: Number

    @classmethod
    def from_answer(cls, answer: Answer) -> Plan:
        """Return the choices that gave `answer`."""
        return cls(answer.theorem, answer.parameters, answer.value)


def correct_for_count(problems: Sequence[Problem], budget: DeltaBudget) -> tuple[list[Problem], DeltaBudget]:
    """Apply the union bound that a theorem for one fixed count needs. A real total loss is rounded up."""
    if not problems:
        return [], budget
    total = problems[0].environment["k"]
    # A symbol cannot select the theorem, so one that holds for all counts takes it as it is.
    simultaneous_problems = [problem for problem in problems if problem.theorem.all_counts]
    if is_symbolic(total) and problems[0].has_real_loss and simultaneous_problems:
        problems = simultaneous_problems
    elif not is_symbolic(total) or problems[0].has_real_loss:
        total = _round_up_loss(total)
    budget = budget.divide((total + 1) * (total + 2), "the possible numbers of mistakes")
    return [problem.with_values(delta=budget.remaining, k=total) for problem in problems], budget


def _round_up_loss(total: Number) -> Number:
    if isinstance(total, int | Fraction):
        return math.ceil(total)
    if is_symbolic(total):
        return sympy.ceiling(total, evaluate=False)
    return round_to_integer(to_sympy(total), {}, ceiling=True, at_least=True)


def solve_by_bucket(
    problems: Sequence[Problem], budget: DeltaBudget, digits: int
) -> tuple[Answer | None, DeltaBudget]:
    """Return the risk bound of the theorem that is best for the observed count's bucket, and the budget."""
    if not problems:
        return None, budget
    environments = [problem.environment for problem in problems]
    growth = next((values.growth for values in environments if values.growth is not None), None)
    rank, midpoint = _find_bucket(
        int(_round_up_loss(environments[0]["k"])), int(environments[0]["m"]), growth
    )
    budget = budget.divide((rank + 1) * (rank + 2), "the buckets of mistake counts")
    corrected_problems = [
        p.with_values(delta=budget.remaining) for p in problems if p.theorem.all_counts or rank == 0
    ]
    corrected_problems = [
        problem for problem in corrected_problems if not _is_slow(problem)
    ] or corrected_problems
    if rank == 0:
        return select_best_answer(corrected_problems, Unknown.EPS, digits), budget
    if (
        plan := _plan_bucket(tuple(problem.with_values(k=midpoint) for problem in corrected_problems))
    ) is None:
        return None, budget
    problem = next(problem for problem in corrected_problems if problem.theorem.name == plan.theorem)
    step = (
        t"The theorem and its free parameters are the best for `k` = {midpoint}, the midpoint of the bucket "
        t"that contains the observed count."
    )
    return solve_with_parameters(problem, plan, digits).with_explanation(steps=[step]), budget


def _is_slow(problem: Problem) -> bool:
    """The exact level sum takes time in proportion to W, and then gains under 2% on its elementary bound."""
    return problem.environment.get("W", 0) > _MAX_EXACT_WEIGHTS and problem.theorem.claims[0].relation.has(
        LevelSum
    )


@lru_cache(maxsize=256)
def _plan_bucket(at_midpoint: tuple[Problem, ...]) -> Plan | None:
    """All counts of a bucket share this plan, and a simulation asks about each of them."""
    # Any parameters are sound, so with nothing to compare, the error at the midpoint needs no certificate.
    if len(at_midpoint) == 1 and (error := at_midpoint[0].estimate_error()):
        return Plan(at_midpoint[0].theorem.name, at_midpoint[0].tune_environment(eps=error), error)
    answer = select_best_answer(at_midpoint, Unknown.EPS, _SELECTION_DIGITS)
    return Plan.from_answer(answer) if answer else None


def solve_with_parameters(problem: Problem, plan: Plan, digits: int) -> Answer:
    """Solve `problem` with the free parameters of `plan`."""
    tuned_parameters = {name: plan.parameters.get(name, 1) for name in problem.theorem.tuned}
    estimate = min(plan.value * Fraction(21, 20), Fraction(1))
    return solve_problem(problem.with_values(**tuned_parameters), Unknown.EPS, digits, estimate)


def _find_bucket(k: int, m: int, growth: sympy.Expr | None) -> Bucket:
    """The best ghost size varies with sqrt(k) on the scale of the complexity, and quickly as k nears m."""
    if k == 0:
        return Bucket(0, 0)
    nats = estimate_complexity(Environment({"m": m, "delta": _REFERENCE_DELTA}, growth))
    rank = _compute_rank(k, m, nats)
    return Bucket(rank, (_find_first_count(rank, m, nats) + _find_first_count(rank + 1, m, nats) - 1) // 2)


def _compute_rank(count: int, m: int, nats: int) -> int:
    near_m = (math.log(m) - math.log(m - count + 1)) / 2
    coordinate = math.log1p(math.exp((math.log(count) - math.log(nats)) / 2)) + near_m
    return min(count, max(1, math.ceil(min(math.isqrt(nats), 10**6) / 2 * coordinate)))


@lru_cache(maxsize=256)
def _find_first_count(rank: int, m: int, nats: int) -> int:
    return find_min_integer(lambda count: Decision(count > m or _compute_rank(count, m, nats) >= rank)) or 1

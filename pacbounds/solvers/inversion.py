"""A guarantee solved numerically for the sample size, the error or the failure probability."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

import sympy

from pacbounds.errors import InputError, NotApplicableError, UndecidedError, UndefinedError
from pacbounds.formula.parse import parse_expression
from pacbounds.numeric.evaluation import (
    START_BITS,
    Environment,
    Number,
    compile_expression,
    evaluate_at_precision,
    to_sympy,
)
from pacbounds.numeric.relations import Decision
from pacbounds.numeric.root_finding import find_min_decimal, find_min_integer
from pacbounds.numeric.rounding import DIGITS, compute_rounded_value, round_to_integer, round_up_decimal
from pacbounds.rendering.document import Math
from pacbounds.solvers.custom_tails import find_larger_failure
from pacbounds.solvers.inapplicable import get_inapplicable, reject
from pacbounds.solvers.problem import Problem, Solution, Unknown
from pacbounds.solvers.sample_size import find_stable_sample_size
from pacbounds.solvers.tuning import estimate_complexity
from pacbounds.validation import validate_digits

MAX_INVERSION_DIGITS = 1000
_GUARD_DIGITS = 2
# Above this size, a float cannot separate the error from the training error.
_MAX_RETUNED_SIZE = 10**15
_MAX_RETUNINGS = 12
_RETUNING_TOLERANCE = 1e-7
_M = sympy.Symbol("m")
_EXP_MINUS_L = sympy.exp(-sympy.Symbol("L"))


def get_working_digits(digits: int | None) -> int:
    """Return the digits to compute when the user requests `digits`."""
    return DIGITS if digits is None else validate_digits(digits) + _GUARD_DIGITS


def solve_numerically(problem: Problem, unknown: Unknown, digits: int, estimate: Number | None) -> Solution:
    """Return the best certified value of `unknown`. `estimate` only speeds up the search."""
    problem.require(problem.derive_environment(), goals=True)
    if unknown == Unknown.M:
        return _solve_for_size(problem, int(estimate or 1))
    explicit_formula = next(
        (g.lesser_side for g in problem.theorem.goals if g.greater_side == sympy.Symbol(unknown)), None
    )
    if explicit_formula is not None and not (unknown == Unknown.EPS and problem.has_training_error):
        environment = problem.tune_environment()
        problem.require(environment, goals=True)
        solution = Solution(
            compute_rounded_value(explicit_formula, environment, up=True, digits=digits), environment
        )
    elif digits > MAX_INVERSION_DIGITS + _GUARD_DIGITS:
        raise InputError(f"digits may be at most {MAX_INVERSION_DIGITS:,} when a bound is inverted")
    elif unknown == Unknown.EPS and problem.theorem.eps_step:
        solution = _solve_on_grid(problem, estimate)
    elif unknown == Unknown.EPS:
        solution = _invert_power(problem, digits, estimate) or _solve_for_error(problem, digits, estimate)
    else:
        solution = _solve_for_failure_probability(problem, digits)
    if not problem.theorem.is_builtin and solution.value < 1:
        _require_decreasing_bound(problem, unknown, solution.value)
    return solution


def _require_decreasing_bound(problem: Problem, unknown: Unknown, value: Number) -> None:
    size = int(problem.environment["m"])
    # The margin keeps a formula that is constant in m from failing by rounding.
    padded_value = to_sympy(value) * (1 + sympy.Rational(1, 10**9))
    if isinstance(value, sympy.Float):
        padded_value = sympy.Pow(2, value._mpf_[2] + value._mpf_[3], evaluate=False)
    if failure := find_larger_failure(problem, size, **{unknown: padded_value}):
        raise reject(
            problem.theorem.name,
            t"is met at `m` = {size} but not at `m` = {failure}: a formula that still rises with `m` bounds "
            t"nothing there. Write the growth function as `tau(...)`, or use more examples",
        )


def _solve_for_size(problem: Problem, estimate: int) -> Solution:
    goal, environment = problem.theorem.goals[0], problem.derive_environment()
    symbols = {*environment, "m"}
    dependent_relations = [
        r for r in (*problem.conditions, *problem.theorem.goals) if "m" in r.symbols and r.symbols <= symbols
    ]
    if problem.theorem.bounds == Unknown.M and dependent_relations == [goal] and not goal.lesser_side.has(_M):
        is_strict = goal.relation.rel_op == ">"
        size = max(
            1,
            round_to_integer(goal.lesser_side, environment, ceiling=not is_strict, at_least=True) + is_strict,
        )
        return Solution(size, environment.with_values(m=size))
    size, justification = find_stable_sample_size(problem, estimate)
    return Solution(size, problem.tune_environment(m=size), (justification,))


def _solve_on_grid(problem: Problem, estimate: Number | None) -> Solution:
    environment = problem.derive_environment()
    step = compute_rounded_value(parse_expression(problem.theorem.eps_step), environment, up=True)
    rate = environment.get("train_error", 0)
    start = math.ceil((estimate - rate) / step) if estimate else 1
    step_count = find_min_integer(lambda count: problem.decide(eps=rate + count * step), 1, start)
    error = rate + step_count * step if step_count else Fraction(1)
    return Solution(error, problem.derive_environment(eps=error))


def _invert_power(problem: Problem, digits: int, estimate: Number | None) -> Solution | None:
    """Invert a tail that is a power of eps. Retuning at each result converges quadratically."""
    theorem, environment = problem.theorem, problem.derive_environment()
    formula, rate = theorem.explicit_error, environment.get("train_error", 0)
    if formula is None or not isinstance(rate, int | Fraction) or environment["m"] > _MAX_RETUNED_SIZE:
        return None
    try:
        if not all(name in environment for name in theorem.tuned):
            start = (
                problem.estimate_error()
                or estimate
                or next(_iter_bernstein_estimate(problem, Fraction(rate)), (1 + 3 * rate) / Fraction(4))
            )
            environment = _retune_parameters(problem, formula, start, rate)
        error = compute_rounded_value(formula, environment, up=True, digits=digits + (rate != 0))
    except UndefinedError, UndecidedError:
        return None
    environment = environment.with_values(eps=error)
    is_certified = (
        isinstance(error, Fraction) and error < 1 and problem.decide_in_environment(environment).holds
    )
    return Solution(error, environment) if is_certified else None


def _retune_parameters(problem: Problem, formula: sympy.Expr, start: Number, rate: Number) -> Environment:
    function, best_environment, best_error, error = compile_expression(formula), None, math.inf, start
    for _ in range(_MAX_RETUNINGS):
        environment = problem.tune_environment(eps=Fraction(error))
        if best_environment is not None and all(
            environment[name] == best_environment[name] for name in problem.theorem.tuned
        ):
            return best_environment
        error = evaluate_at_precision(lambda scope: float(function(scope)), environment, START_BITS)
        if best_environment is not None and not error < best_error - _RETUNING_TOLERANCE * (error - rate):
            return environment if error < best_error else best_environment
        best_environment, best_error = environment, error
        if not rate < error < 1:
            break
    raise UndecidedError("retuning does not converge to an error below 1")


def _solve_for_error(problem: Problem, digits: int, estimate: Number | None) -> Solution:
    theorem, train_error = problem.theorem, problem.derive_environment().get("train_error", 0)
    rate = train_error if isinstance(train_error, Fraction) and train_error < 1 else Fraction(0)

    # On a large sample the answer is just above the training error, so the search is over the difference.
    def test(excess: Fraction) -> Decision:
        return problem.decide(eps=rate + excess)

    if (approximation := problem.estimate_error()) and not (estimate and estimate < approximation):
        estimate = min(approximation * Fraction(1001, 1000), (1 + approximation) / 2)
    estimates = [estimate] if isinstance(estimate, Fraction) else []
    for start in chain(estimates, _iter_bernstein_estimate(problem, rate), _list_starting_errors(problem)):
        if start > rate and (decision := test(start - rate)).holds:
            excess = find_min_decimal(test, start - rate, decision, digits, near=start is estimate)
            # A larger error is a rarer event, so rounding up keeps the guarantee.
            error = round_up_decimal(rate + excess, digits + 1) if rate else excess
            environment = problem.tune_environment(eps=rate + excess)
            return Solution(error, environment.with_values(**problem.derive_environment(eps=error)))
    # Where a condition keeps eps small, the theorem does not answer. Otherwise it gives the trivial bound.
    if train_error != 1 and (not theorem.tuned or (theorem.tolerance and not theorem.is_realizable)):
        try:
            problem.require(problem.derive_environment(eps=1 - Fraction(1, 10**30)))
        except NotApplicableError as failure:
            if (condition := get_inapplicable(failure, theorem.name).condition) is None:
                raise
            requirement = Math(condition.relation, unevaluated=True)
            reason = t"needs {requirement}, and certifies no such error at this sample size"
            raise reject(theorem.name, reason, condition) from None
    return Solution(Fraction(1), problem.derive_environment())


def _iter_bernstein_estimate(problem: Problem, rate: Fraction) -> Iterator[Fraction]:
    """Yield a value just above Bernstein's bound, if that is small. It saves trials that need tuning."""
    environment = problem.environment
    if problem.theorem.tuned and environment.growth is not None and {"m", "delta"} <= environment.keys():
        nats, m = estimate_complexity(environment), int(environment["m"])
        excess = Fraction(3 * (nats + math.isqrt(math.ceil(2 * rate * m * nats))), 2 * m)
        if 4 * excess < 1 - rate:
            yield rate + excess


def _list_starting_errors(problem: Problem) -> list[Fraction]:
    """Closed forms are met only in a middle range of eps, and a bound on a gap may exceed 1."""
    if problem.theorem.is_gap_bound:
        rate = problem.derive_environment().get("train_error", 0)
        offset = rate if isinstance(rate, Fraction) else 0
        below_one = (offset + Fraction(sixteenths, 16) for sixteenths in (8, 12, 15))
        return [*(Fraction(1 << shift) for shift in (0, 1, 2, 4, 8, 32)), *below_one]
    if problem.theorem.bounds == Unknown.M:
        return [Fraction(sixteenths, 16) for sixteenths in (4, 8, 6, 10, 12, 14, 15, 2, 1)]
    return [Fraction(1, 2), Fraction(15, 16), 1 - Fraction(1, 10**6)]


def _solve_for_failure_probability(problem: Problem, digits: int) -> Solution:
    """The search is over 1/ln(1/delta), so that delta may be far below any float."""

    def test(inverse_log: Fraction) -> Decision:
        return problem.decide(delta=sympy.exp(-to_sympy(1 / inverse_log), evaluate=False))

    start = Fraction(10**12)
    if not (decision := test(start)).holds:
        try:
            problem.require(problem.tune_environment())
        except UndefinedError as error:
            raise reject(problem.theorem.name, t"is undefined here: {error}") from None
        return Solution(Fraction(1), problem.derive_environment())
    coarse_estimate = find_min_decimal(test, start, decision, 2)
    inverse_log = find_min_decimal(
        test, coarse_estimate, test(coarse_estimate), digits + 1 + len(str(int(1 / coarse_estimate)))
    )
    delta = compute_rounded_value(_EXP_MINUS_L, {"L": 1 / inverse_log}, up=True, digits=digits)
    return Solution(delta, problem.tune_environment())

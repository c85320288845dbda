"""The best answer among several theorems."""

import math
from collections.abc import Iterable
from fractions import Fraction

import sympy

from pacbounds.answer import Answer
from pacbounds.errors import NotApplicableError, PacboundsError, UndecidedError, UndefinedError
from pacbounds.formula.functions import BinomialGap
from pacbounds.numeric.evaluation import Number, is_symbolic, to_sympy
from pacbounds.numeric.rounding import DIGITS, compute_float_log, compute_rounded_value
from pacbounds.solvers.explanation import solve_problem
from pacbounds.solvers.problem import Problem, Unknown
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.guarantee import Guarantee

# Closed forms are ranked at these values, according to the argument in which each symbol appears.
_TYPICAL_VALUES: dict[str, Number] = {
    "eps": Fraction(1, 10),
    "m": 10**7,
    "train_error": Fraction(1, 50),
    "k": 10**4,
    "delta": Fraction(1, 20),
}
_TYPICAL_CLASS_PARAMETER = 40


def select_best_answer(problems: Iterable[Problem], unknown: Unknown, digits: int = DIGITS) -> Answer | None:
    """Return the least value that any of `problems` certifies, or None if none applies."""
    problems = list(problems)
    if any(problem.is_symbolic for problem in problems):
        return _select_closed_form(problems, unknown)
    best_answer: Answer | None = None
    for problem in problems:
        try:
            if best_answer is None or _can_improve_answer(problem, unknown, best_answer):
                estimate = best_answer.value if best_answer and unknown != Unknown.DELTA else None
                candidate = solve_problem(problem, unknown, digits, estimate)
                if best_answer is None or to_sympy(candidate.value) < to_sympy(best_answer.value):
                    best_answer = candidate
        except NotApplicableError, UndefinedError, UndecidedError:
            continue
    return best_answer


def _can_improve_answer(problem: Problem, unknown: Unknown, best: Answer) -> bool:
    # Only a theorem on the gap can be evaluated at an eps of 1 or more.
    if unknown == Unknown.DELTA or (best.vacuous and not problem.theorem.is_gap_bound):
        return True
    if unknown == Unknown.M:
        return best.value > 1 and problem.decide(m=best.value - 1).holds
    # A closed form for m fails again at large errors, so a failure there rules nothing out.
    return problem.decide(eps=best.value).holds or (
        problem.theorem.bounds == Unknown.M and best.value > Fraction(1, 4)
    )


def _select_closed_form(problems: Iterable[Problem], unknown: Unknown) -> Answer | None:
    """Return the elementary form that is least at typical values, among those with no hidden restriction.

    A form that ignores a parameter of the class, such as its sparsity, ranks after those that use it.
    """
    candidates = []
    for problem in problems:
        theorem = problem.theorem
        restricts_fit = theorem.tolerance_condition and is_symbolic(
            problem.derive_environment().get("train_error")
        )
        if theorem.failure or restricts_fit or not _can_have_closed_form(theorem, unknown):
            continue
        try:
            answer = solve_problem(problem, unknown)
        except PacboundsError:
            continue
        if not to_sympy(answer.value).has(sympy.LambertW):
            symbol_count = len(to_sympy(answer.value).free_symbols)
            candidates.append(((-symbol_count, _compute_typical_log(answer, problem)), answer))
    return min(candidates, key=lambda pair: pair[0])[1] if candidates else None


def _can_have_closed_form(theorem: Guarantee, unknown: Unknown) -> bool:
    """Rule out the formulas on which the algebra would only fail slowly."""
    formula = theorem.claims[0].relation.rhs
    if theorem.bounds == unknown:
        return not formula.has(BinomialGap)
    is_nested = theorem.needs == Trait.POWER_GROWTH
    return not (is_nested or formula.has(BinomialGap, sympy.erfc, sympy.floor, sympy.ceiling))


def _compute_typical_log(answer: Answer, problem: Problem) -> float:
    formula, values = to_sympy(answer.value), dict[str, Number]()
    for name, value in _TYPICAL_VALUES.items():
        for symbol in to_sympy(problem.environment.get(name, 0)).free_symbols:
            values.setdefault(symbol.name, value)
    for symbol in formula.free_symbols:
        values.setdefault(symbol.name, _TYPICAL_CLASS_PARAMETER)
    try:
        logarithm = compute_float_log(compute_rounded_value(formula, values, up=True))
    except PacboundsError:
        return math.inf
    return math.inf if math.isnan(logarithm) else logarithm

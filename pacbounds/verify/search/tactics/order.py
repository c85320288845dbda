"""The order in which the search tries its tactics."""

from collections.abc import Callable, Iterator

from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.search.plans import Move
from pacbounds.verify.search.tactics import (
    algebraic,
    bisection,
    calculus,
    conditions,
    discrete,
    integrals,
    lemmas,
    polynomials,
)

# Each tactic, with the minimum cost of its moves.
TACTICS: list[tuple[float, Callable[[Goal], Iterator[Move]]]] = [
    (0, polynomials.prove_large_algebraic_goal),
    (0, calculus.split_on_integer_order),
    (0, algebraic.simplify_goal),
    (0, algebraic.square_exponential_radicand),
    (0, lemmas.weaken_kl_conditions),
    (0, lemmas.replace_special_functions),
    (0, conditions.transform_implicit_facts),
    (0, conditions.subtract_facts),
    (0, lemmas.apply_log_tangent_bound),
    (0, lemmas.bound_binomial_sums),
    (0, lemmas.bound_sauer_sums),
    (0, discrete.try_differences),
    (0, lemmas.bound_factorials),
    (0, conditions.drop_unused_facts),
    (0, discrete.compare_sums_termwise),
    (0, integrals.telescope_sums),
    (0, algebraic.substitute_nested_roots),
    (0, calculus.split_on_algebraic_derivative),
    (0, algebraic.eliminate_radicals),
    (0, conditions.solve_facts),
    (0, calculus.try_monotonicity),
    (0, calculus.split_at_symmetric_zeros),
    (0, algebraic.split_summands),
    (0, conditions.try_contraposition),
    (0, polynomials.prove_small_algebraic_goal),
    (0, calculus.split_at_stationary_points),
    (0, lemmas.bound_kl_by_polynomials),
    (0, algebraic.transform_sides),
    (0, algebraic.change_variables),
    (0, discrete.strengthen_induction),
    (0, polynomials.prove_univariate_goal),
    (0.5, polynomials.find_sum_of_squares),
    (0.5, discrete.try_descent),
    (0, calculus.split_on_minimum),
    (0.5, calculus.try_concavity),
    (0.5, lemmas.apply_tangent_bounds),
    (0.5, bisection.bisect_with_derivatives),
    (0.5, calculus.bisect_box),
    (1, discrete.try_induction),
    (1, calculus.split_cases),
]
# These are expensive, but tend to finish a proof. They come first when a goal near the root has failed once.
CLOSING_TACTICS = [bisection.bisect_univariate_goal]

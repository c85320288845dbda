"""The search for a threshold: equivalences first, then relaxations, with iterative deepening."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import sympy
from flint import arb

from pacbounds.formula.function_table import BIG_OPERATORS
from pacbounds.symbolic import equivalences, lemmas, normal_forms, relaxations
from pacbounds.symbolic.context import Context, Style
from pacbounds.symbolic.enclosures import evaluate_at, has_rational_form
from pacbounds.symbolic.expressions import (
    ONE,
    ZERO,
    build_extremum,
    compute_size,
    estimate_expansion,
    expand_abbreviations,
    find_nodes,
    get_variables,
    list_summed_radicals,
    rebuild,
    substitute,
    to_internal_form,
)
from pacbounds.symbolic.inequality import Inequality, list_domain_conditions
from pacbounds.symbolic.steps import Rule, Step, StepBuilder

MAX_RELAXATIONS = 3
MAX_EXPANSIONS = 400
_MAX_DEPTH = 40
_MAX_GOAL_SIZE = 600
_MAX_REFINEMENTS = 2
# A certificate holds no formula of more than 10,000 characters.
_MAX_EXPANDED_LENGTH, _MAX_REFINED_LENGTH = 6000, 10_000
_MAX_PARAMETER_LENGTH = 130
_RANKING_POINT_COUNT, _MAX_LOSS = 7, 50.0
# The cost of a formula is the logarithm of its ratio to the best one, plus its size times one of these.
_TIGHT_SIZE_COST, _SHORT_SIZE_COST = 0.0012, 0.06

_FORCED_RULES: tuple[Rule, ...] = (
    equivalences.isolate_power,
    equivalences.split_product,
    equivalences.take_logarithms,
    equivalences.join_logarithms,
)
_REWRITING_RULES: tuple[Rule, ...] = (
    equivalences.raise_products,
    equivalences.clear_denominators,
    equivalences.square_radical,
)


@dataclass(frozen=True, eq=False)
class Solution:
    """A proof tree of `goal` from its leaves.

    Attributes
    ----------
    children : tuple of Solution
        They establish what `step` needs, in order.
    thresholds, conditions, facts : tuple of Inequality
        The leaves: bounds on the unknown, restrictions of the parameters, and consequences of the
        assumptions.
    case, case_solution
        If `case` holds then `case_solution` applies, and otherwise `children` and `step` do.
    """

    goal: Inequality
    step: Step | None = None
    children: tuple[Solution, ...] = ()
    thresholds: tuple[Inequality, ...] = ()
    conditions: tuple[Inequality, ...] = ()
    facts: tuple[Inequality, ...] = ()
    case: Inequality | None = None
    case_solution: Solution | None = None

    @classmethod
    def combine(cls, goal: Inequality, step: Step | None, children: Iterable[Solution]) -> Solution:
        """Return the solution whose leaves are those of `children`."""
        children = tuple(children)
        thresholds, conditions, facts = (
            tuple(dict.fromkeys(chain.from_iterable(getattr(child, name) for child in children)))
            for name in ("thresholds", "conditions", "facts")
        )
        return cls(goal, step, children, thresholds, conditions, facts)

    def with_case(self, case: Inequality, solution: Solution) -> Solution:
        """Return this solution restricted to the negation of `case`, with `solution` where `case` holds."""
        combined_solution = Solution.combine(self.goal, None, [solution, self])
        return replace(
            self,
            conditions=combined_solution.conditions,
            facts=combined_solution.facts,
            case=case,
            case_solution=solution,
        )

    def iter_steps(self) -> Iterator[Step]:
        """Yield the steps from the goal to the thresholds, without those that only serve a side condition."""
        if self.step:
            yield self.step
        for child in self.children:
            if child.goal in self.step.premises if self.step else child.goal == self.goal:
                yield from child.iter_steps()

    def iter_all_steps(self) -> Iterator[Step]:
        """Yield every step of the tree."""
        yield from [self.step] if self.step else []
        for child in (*self.children, *([self.case_solution] if self.case_solution else [])):
            yield from child.iter_all_steps()

    @property
    def is_equivalence(self) -> bool:
        """Whether every step is an equivalence."""
        return self.case is None and all(step.is_equivalence for step in self.iter_steps())


def _compute_loss(value: arb, best: arb) -> float:
    if not value.is_finite():
        return _MAX_LOSS
    scale = min(abs(best), abs(value.mid()))
    loss = float(((value - best) / scale).log1p()) if scale > 0 else float(value != best)
    return min(loss, _MAX_LOSS) if math.isfinite(loss) else _MAX_LOSS


class Search:
    """Finds thresholds for goals in one context. `unsolved` collects the goals that no rule reduced."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.unsolved: list[Inequality] = []
        self._results: dict[tuple[Inequality, int, bool], list[Solution]] = {}
        self._path: list[Inequality] = []
        self.expansion_count = 0

    def solve(self, goal: Inequality, typed_sides: Sequence[sympy.Expr] = ()) -> list[Solution]:
        """Return the tightest and the shortest solution, each with at most one threshold.

        They also establish that the formulas `typed_sides` are defined.
        """
        abbreviation_map = self._abbreviate_parameters(goal)
        conditions = self._list_domain_conditions(typed_sides)
        domain_solutions = [self._solve_side_condition(condition) for condition in conditions]
        goal = goal.substitute(abbreviation_map)
        if not all(domain_solutions):
            return []
        solutions = self._run_iterative_deepening(goal, self.context.options.style is Style.TIGHT)
        complete_solutions = (
            Solution.combine(goal, None, [*filter(None, domain_solutions), solution])
            for solution in solutions
        )
        return self._select_solutions(
            [
                solution
                for solution in map(self._merge_thresholds, complete_solutions)
                if self._is_valid_on_samples(solution)
            ]
        )

    def get_bound(self, solution: Solution) -> sympy.Expr | None:
        """Return the bound that meets all thresholds of `solution`, or None if it has none."""
        bounds = [self.context.get_bound(threshold) for threshold in solution.thresholds]
        return build_extremum(self._extremum, bounds) if bounds else None

    def _abbreviate_parameters(self, goal: Inequality) -> dict[sympy.Expr, sympy.Expr]:
        """Abbreviate the parts without the unknown that the kernel would expand into long sums."""
        context, replacements = self.context, {}

        def is_long(part: sympy.Expr) -> bool:
            count, length = estimate_expansion(part)
            return count > 2 and length > _MAX_PARAMETER_LENGTH and bool(get_variables(part))

        def visit(node: sympy.Expr) -> sympy.Expr:
            if not context.has_unknown(node):
                radicals = [r for r in list_summed_radicals(node) if context.assumptions.is_positive(r)]
                if is_long(node) and radicals:
                    # Their products would reduce differently in a lemma's values and in the claim.
                    return substitute(node, {r: context.assumptions.abbreviate(r) for r in radicals})
                if is_long(node) and context.assumptions.is_positive(node):
                    return context.assumptions.abbreviate(node)
                return (
                    node
                    if not node.args or isinstance(node, BIG_OPERATORS)
                    else rebuild(node, map(visit, node.args))
                )
            if node.is_Mul and is_long((parts := node.as_independent(context.unknown, as_Add=False))[0]):
                number, rest = parts[0].as_coeff_Mul()
                return number * visit(rest) * visit(parts[1])
            return (
                node
                if not node.args or isinstance(node, BIG_OPERATORS)
                else rebuild(node, map(visit, node.args))
            )

        if context.options.uses_prover:
            replacements = {side: visit(side) for side in (goal.lesser, goal.greater)}
        return replacements

    @property
    def _extremum(self) -> sympy.FunctionClass:
        return sympy.Max if self.context.direction > 0 else sympy.Min

    def _run_iterative_deepening(self, goal: Inequality, is_refined: bool) -> list[Solution]:
        solutions: list[Solution] = []
        options = self.context.options
        max_budget = 0 if options.style is Style.EXACT else 1 if options.is_basic else MAX_RELAXATIONS
        for budget in range(max_budget + 1):
            had_solution = bool(solutions)
            solutions = self._select_solutions(solutions + self._solve(goal, budget, is_refined))
            is_complete = bool(solutions) and (
                solutions[0].is_equivalence or not solutions[0].conditions or options.defers_side_conditions
            )
            if had_solution or (is_complete and (budget or not is_refined or self._is_tight(solutions[0]))):
                break
        return solutions

    @staticmethod
    def _is_tight(solution: Solution) -> bool:
        applications = (a for step in solution.iter_steps() for a in step.applications)
        return solution.is_equivalence or any(a.lemma is lemmas.LOG_LINEAR_ITERATION for a in applications)

    def _list_domain_conditions(self, formulas: Iterable[sympy.Expr]) -> list[Inequality]:
        conditions = []
        for expression, relation in dict.fromkeys(chain.from_iterable(map(list_domain_conditions, formulas))):
            value = to_internal_form(expression)
            sign = self.context.guess_sign(value) if relation == "!=" else 1
            conditions.append(Inequality(ZERO, sign * value, relation != ">="))
        return conditions

    def _solve_side_condition(self, condition: Inequality) -> Solution | None:
        """Solve a side condition."""
        context = self.context
        if context.is_available(condition):
            return Solution(condition, facts=(condition,))
        if context.has_unknown(condition.margin) and not context.options.defers_side_conditions:
            for budget in range(2):
                if solutions := self._solve(condition, budget, False):
                    return solutions[-1]
            return None
        points = (
            context.end_points
            if context.has_unknown(condition.margin)
            else context.assumptions.iter_ranking_points()
        )
        is_possible = any(not evaluate_at(condition.margin, point) <= 0 for point in points)
        return (
            Solution(condition, conditions=(condition,))
            if is_possible and get_variables(condition.margin)
            else None
        )

    def _solve(self, goal: Inequality, budget: int, is_refined: bool) -> list[Solution]:
        context = self.context
        if not context.has_unknown(goal.margin):
            return list(filter(None, [self._solve_side_condition(goal)]))
        key = (goal, budget, is_refined)
        if key in self._results:
            return self._results[key]
        if context.assumptions.implies(goal):
            return [Solution(goal, facts=(goal,))]
        if (bound := context.get_bound(goal)) is not None and context.simplify(bound) == bound:
            return [Solution(goal, thresholds=(goal,))]
        is_too_large = len(self._path) > _MAX_DEPTH or compute_size(goal.margin) > _MAX_GOAL_SIZE
        if goal in self._path or is_too_large or self.expansion_count > MAX_EXPANSIONS:
            return []
        if self._path and context.options.style is not Style.EXACT and context.fails_at_end(goal):
            return []
        self.expansion_count += 1
        self._path.append(goal)
        try:
            self._results[key] = self._select_solutions(self._expand(goal, budget, is_refined))
        finally:
            self._path.pop()
        return self._results[key]

    def _expand(self, goal: Inequality, budget: int, is_refined: bool) -> list[Solution]:
        context, is_exact = self.context, self.context.options.style is Style.EXACT

        def follow(
            steps: Iterable[Step], budget: int = budget, is_refined: bool = is_refined
        ) -> list[Solution]:
            return [solution for step in steps for solution in self._solve_step(step, budget, is_refined)]

        if extrema := find_nodes(goal.margin, (sympy.Max, sympy.Min), context.unknown):
            options = [
                follow([step]) for step in relaxations.select_extremum_argument(context, goal, extrema[-1])
            ]
            return self._join_alternatives(options) or follow(
                [equivalences.split_extremum(context, goal, extrema[-1])]
            )
        if functions := find_nodes(goal.margin, relaxations.SPECIAL_FUNCTIONS, context.unknown):
            solutions = (
                [] if is_exact else follow(relaxations.bound_special_function(context, goal, functions[-1]))
            )
            self.unsolved += [] if solutions else [goal]
            return solutions
        if step := next(chain.from_iterable(rule(context, goal) for rule in _FORCED_RULES), None):
            linearization_steps = (
                relaxations.linearize_constant_logarithms(context, goal) if is_refined else ()
            )
            return follow([step]) + follow(linearization_steps)
        solutions = follow(normal_forms.solve_quadratic(context, goal))
        solutions += follow(normal_forms.solve_log_linear(context, goal))
        solutions += [] if is_exact else follow(normal_forms.bound_by_root_sum(context, goal))
        for rule in _REWRITING_RULES:
            if not any(map(self._is_tight, solutions)) and not (solutions and context.options.is_basic):
                is_free = rule is equivalences.raise_products
                solutions += follow(rule(context, goal), budget if is_free else max(budget - 1, 0))
        is_final = context.options.style is Style.SHORT and context.options.defers_side_conditions
        if any(is_final or (self._is_tight(solution) and not solution.conditions) for solution in solutions):
            return solutions
        solutions += [] if is_exact else follow(relaxations.unify_logarithms(context, goal), budget, False)
        if budget:
            for rule in (
                relaxations.BASIC_RELAXATIONS if context.options.is_basic else relaxations.RELAXATIONS
            ):
                solutions += follow(rule(context, goal), budget - 1, False)
        if not solutions:
            self.unsolved.append(goal)
        if solutions and is_refined:
            shortest_solution = min(
                self._select_by_conditions(solutions), key=lambda s: compute_size(self.get_bound(s) or ZERO)
            )
            for coarse_solution in dict.fromkeys([shortest_solution, self._select_solutions(solutions)[-1]]):
                solutions = solutions + self._refine_solution(goal, coarse_solution)
        return solutions

    def _solve_step(self, step: Step, budget: int, is_refined: bool) -> list[Solution]:
        """Solve everything that `step` needs."""
        if any(premise.margin.has(sympy.zoo, sympy.nan, sympy.I) for premise in step.premises):
            return []
        options = []
        for premise in step.premises:
            options.append(self._solve(premise, budget, is_refined))
            if not options[-1]:
                return []
        domain_conditions = self._list_domain_conditions(
            side for s in step.list_inequalities() for side in (s.lesser, s.greater)
        )
        conditions = [
            c for c in dict.fromkeys([*domain_conditions, *step.side_conditions]) if c not in step.hypotheses
        ]
        condition_solutions = []
        for condition in conditions:
            if not (solution := self._solve_side_condition(condition)):
                return []
            condition_solutions.append(solution)
        step = replace(step, side_conditions=tuple(conditions))
        choices = dict.fromkeys(tuple(option[index] for option in options) for index in (0, -1))
        return [Solution.combine(step.goal, step, [*condition_solutions, *choice]) for choice in choices]

    def _refine_solution(self, goal: Inequality, coarse: Solution) -> list[Solution]:
        """Tighten `coarse`: beyond its threshold it applies, and before that the logarithms are bounded."""
        refined_solutions: list[Solution] = []
        for _ in range(_MAX_REFINEMENTS):
            candidates: list[Solution] = []
            # The bounded logarithms are defined at least where the threshold is in the unknown's range.
            for guard in (None, *self.context.range_starts[:1], ONE):
                start = self._merge_thresholds(
                    coarse if guard is None else self._add_threshold(coarse, guard)
                )
                candidates += self._bound_logarithms(goal, start)
                if candidates and len(candidates[-1].conditions) <= len(coarse.conditions):
                    break
            if not candidates:
                break
            refined_solutions.append(coarse := self._select_solutions(candidates)[0])
        return refined_solutions

    def _bound_logarithms(self, goal: Inequality, coarse: Solution) -> list[Solution]:
        context, bound = self.context, self.get_bound(coarse)
        logarithms = find_nodes(goal.margin, sympy.log, context.unknown)
        if (
            not logarithms
            or bound is None
            or estimate_expansion(expand_abbreviations(bound))[1] > _MAX_EXPANDED_LENGTH
        ):
            return []
        (case,) = coarse.thresholds
        symbol = context.assumptions.abbreviate(bound, context.range_starts if context.direction > 0 else ())
        builder = StepBuilder(context, goal)
        limit = replace(context.build_threshold(symbol).negate(), is_strict=False)
        if not builder.relax(relaxations.replace_inner_unknown(logarithms, limit, StepBuilder.assume)):
            return []
        step = builder.build(
            t"A cruder relaxation covers {context.build_threshold(symbol).to_relation(context.unknown)}, and "
            t"otherwise that threshold bounds {context.unknown} inside the logarithms"
        )
        solutions = self._solve_step(step, 0, False) or self._solve_step(step, 1, False)
        bounds = {solution: self.get_bound(solution) or ZERO for solution in solutions[:1]}
        return [
            solution.with_case(case, coarse)
            for solution, refined_bound in bounds.items()
            if estimate_expansion(expand_abbreviations(refined_bound))[1] <= _MAX_REFINED_LENGTH
        ]

    def _add_threshold(self, solution: Solution, bound: sympy.Expr) -> Solution:
        threshold = self.context.build_threshold(bound)
        return Solution.combine(solution.goal, None, [Solution(threshold, thresholds=(threshold,)), solution])

    def _merge_thresholds(self, solution: Solution) -> Solution:
        """Return an equivalent solution with a single threshold."""
        context, direction = self.context, self.context.direction
        if len(solution.thresholds) <= 1:
            return solution
        bounds = {threshold: context.get_bound(threshold) for threshold in solution.thresholds}
        dominators: dict[Inequality, Inequality] = {}
        for threshold in sorted(
            bounds, key=lambda t: (t.is_strict == solution.goal.is_strict, compute_size(bounds[t]))
        ):
            for other_threshold in bounds:
                order = Inequality.orient(
                    bounds[threshold],
                    bounds[other_threshold],
                    direction,
                    threshold.is_strict > other_threshold.is_strict,
                )
                if (
                    other_threshold != threshold
                    and other_threshold not in dominators
                    and context.assumptions.implies(order)
                ):
                    dominators[threshold] = other_threshold
                    break
        first_threshold, *other_thresholds = (
            threshold for threshold in bounds if threshold not in dominators
        )
        merged_threshold = first_threshold
        links: list[Solution] = []
        for other_threshold in other_thresholds:
            pair = (merged_threshold, other_threshold)
            values = [context.get_bound(threshold) for threshold in pair]
            merged_threshold = context.build_threshold(
                build_extremum(self._extremum, values),
                is_strict=merged_threshold.is_strict or other_threshold.is_strict,
            )
            for threshold, (a, b) in zip(pair, (values, values[::-1]), strict=True):
                builder = StepBuilder(context, threshold)
                builder.assume(merged_threshold)
                builder.use(
                    lemmas.ABOVE_MAX if direction > 0 else lemmas.BELOW_MIN, a=a, b=b, x=context.unknown
                )
                links.insert(0, Solution(threshold, replace(builder.build(""), premises=())))
        for threshold in reversed(dominators):
            builder = StepBuilder(context, threshold)
            source = builder.assume(dominators[threshold])
            order = Inequality.orient(
                bounds[threshold], bounds[source], direction, threshold.is_strict > source.is_strict
            )
            low, high = (order, source)[::direction]
            lemma = lemmas.create_transitivity(low.is_strict, high.is_strict)
            builder.add_application(lemma, {"a": low.lesser, "b": low.greater, "c": high.greater}, ())
            builder.require(order)
            links.append(Solution(threshold, builder.build(""), facts=(order,)))
        links = [link for link in links if link.goal != merged_threshold]
        return replace(
            Solution.combine(solution.goal, None, [*links, solution]), thresholds=(merged_threshold,)
        )

    def _join_alternatives(self, options: list[list[Solution]]) -> list[Solution]:
        """Combine solutions of which any one suffices into one with the least demanding threshold."""
        context = self.context
        solutions = [self._merge_thresholds(option[0]) for option in options if option]
        if trivial_solutions := [solution for solution in solutions if not solution.thresholds]:
            return trivial_solutions
        joined_solutions = solutions[-1:]
        for alternative in reversed(solutions[:-1]):
            (case,), (other_threshold,) = alternative.thresholds, joined_solutions[0].thresholds
            if case.is_strict != other_threshold.is_strict or case == other_threshold:
                continue
            builder = StepBuilder(context, other_threshold)
            builder.assume(case.negate())
            lemma = lemmas.OTHER_OF_MIN if context.direction > 0 else lemmas.OTHER_OF_MAX
            builder.use(
                lemma, a=context.get_bound(case), b=context.get_bound(other_threshold), x=context.unknown
            )
            link = Solution(other_threshold, builder.build(""))
            combined_solution = Solution.combine(
                alternative.goal, None, [link, joined_solutions[0]]
            ).with_case(case, alternative)
            joined_solutions = [replace(combined_solution, thresholds=tuple(builder.premises))]
        return joined_solutions + solutions

    def _select_solutions(self, solutions: list[Solution]) -> list[Solution]:
        """Return the best solution by tightness, and the best by size if that is another."""
        if len(solutions) <= 1:
            return solutions
        solutions = self._select_by_conditions(solutions)
        bounds = [self.get_bound(solution) for solution in solutions]
        if None in bounds:
            return [solutions[bounds.index(None)]]
        losses = self._compute_losses(bounds)
        sizes = list(map(compute_size, bounds))

        def find_best(size_cost: float) -> Solution:
            return solutions[min(range(len(solutions)), key=lambda i: losses[i] + size_cost * sizes[i])]

        exact_solutions = [
            s for s, loss in zip(solutions, losses, strict=True) if s.is_equivalence and loss < 1e-9
        ]
        if self.context.options.style is Style.SHORT:
            return exact_solutions[:1] or [find_best(_SHORT_SIZE_COST / 4)]
        return list(
            dict.fromkeys(
                [*(exact_solutions[:1] or [find_best(_TIGHT_SIZE_COST)]), find_best(_SHORT_SIZE_COST)]
            )
        )

    def _select_by_conditions(self, solutions: list[Solution]) -> list[Solution]:
        costs = [sum(map(self._compute_condition_cost, solution.conditions)) for solution in solutions]
        return [
            solution for solution, cost in zip(solutions, costs, strict=True) if cost <= min(costs) + 0.01
        ]

    def _compute_condition_cost(self, condition: Inequality) -> float:
        """A condition costs more, the more of the typical points it excludes."""
        points = self.context.end_points
        return 1 + 3 * sum(bool(evaluate_at(condition.margin, point) < 0) for point in points) / max(
            len(points), 1
        )

    def _compute_losses(self, bounds: list[sympy.Expr]) -> list[float]:
        """Return the mean logarithm of the ratio of each bound to the best one, at the typical points."""
        context, rows = self.context, []
        values_range = context.assumptions.ranges[context.unknown]
        for point in context.assumptions.iter_ranking_points():
            values = [evaluate_at(bound, point) for bound in bounds]
            best_value = min((context.direction * v.mid() for v in values if v.is_finite()), default=None)
            # Outside the unknown's range, a threshold says nothing about its tightness.
            if (
                best_value is not None
                and values_range.low < context.direction * best_value < values_range.high
            ):
                rows.append([_compute_loss(context.direction * value, best_value) for value in values])
            if len(rows) == _RANKING_POINT_COUNT:
                break
        return [sum(column) / len(rows) for column in zip(*rows, strict=True)] or [0.0] * len(bounds)

    def _is_valid_on_samples(self, solution: Solution) -> bool:
        """Test the goal at its threshold. This guards the results for which no proof is requested."""
        context, bound = self.context, self.get_bound(solution)
        for point in context.assumptions.typical_points if bound is not None else ():
            value = evaluate_at(bound, point)
            if not (has_rational_form(value) and abs(value) < 1e300 and value.rel_accuracy_bits() > 100):
                continue
            value += context.direction * abs(value) / 2**40
            if context.unknown in context.assumptions.integers:
                value = value.mid().ceil() if context.direction > 0 else value.mid().floor()
            threshold_point = {**point, context.unknown.name: value.mid().fmpq()}
            is_admissible = context.assumptions.sampler.contains(threshold_point)
            is_admissible = is_admissible and all(
                evaluate_at(c.margin, threshold_point) > 0 for c in solution.conditions
            )
            if is_admissible and evaluate_at(solution.goal.margin, threshold_point) < 0:
                return False
        return True

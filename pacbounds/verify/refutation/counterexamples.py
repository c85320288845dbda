"""Searches for a point at which a claim is false or undefined."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, product, zip_longest
from random import Random
from typing import Any, NamedTuple

import sympy
from flint import arb, fmpq

from pacbounds.verify.kernel import algebra
from pacbounds.verify.kernel.definedness import build_requirement_goals
from pacbounds.verify.kernel.domain import FULL_DOMAIN, Domain
from pacbounds.verify.kernel.facts import Fact, Requirement
from pacbounds.verify.kernel.point_check import (
    find_failed_requirement,
    is_true_at_point,
    satisfies_conditions,
)
from pacbounds.verify.kernel.points import MAX_SUM_LENGTH, PointEvaluator, get_ball_sign
from pacbounds.verify.kernel.rewriting import differentiate, get_free_atoms, substitute
from pacbounds.verify.kernel.terms import ONE, ZERO, RuleError, Term, to_term
from pacbounds.verify.kernel.translation import Statement, TermTranslator
from pacbounds.verify.refutation.optimization import (
    Projection,
    iter_boundary_projections,
    make_clamp,
    run_pattern_search,
)
from pacbounds.verify.search.root_candidates import find_zeros
from pacbounds.verify.search.samples import (
    MAX_SAMPLED_SUM,
    approximate_ball,
    draw_points,
    find_simplest_rational,
    order_variables,
    violates,
)

type ExactValues = dict[str, Term]
MAX_QUICK_SUMMANDS = 200


class Witness(NamedTuple):
    """A point that satisfies the conditions, and the requirement or fact of the claim that fails."""

    values: ExactValues
    requirement: Requirement | None
    fact_index: int


def get_sides(statement: Statement, fact_index: int = 0) -> tuple[Term, Term]:
    """Return the two sides of the relation that gave the claim's fact at `fact_index`."""
    relations = [r for r in statement.parse()[1] for _ in range(1 + (r.rel_op == "=="))]
    left, right = map(
        TermTranslator(reserved_names=statement.variables).translate, relations[fact_index].args
    )
    return left, right


def _to_exact_values(values: Mapping[str, Any]) -> ExactValues:
    return {name: to_term(value) for name, value in values.items()}


def _estimate_summands(term: Term, point: PointEvaluator) -> float:
    """Estimate the number of terms in the longest sum at `point`, including those of nested sums."""
    counts = [1.0]
    for base in (a for a in get_free_atoms(term) if a.kind == "sum"):
        body, *limits = base.args
        first_index, last_index = map(point, limits)
        nested_counts = (
            _estimate_summands(body, PointEvaluator({**point.values, base.name: i}, MAX_SAMPLED_SUM))
            for i in (first_index, last_index)
        )
        counts.append(float(last_index - first_index + 1) * max(nested_counts))
    return max(counts)


class Refuter:
    def __init__(self, statement: Statement, checkpoint: Callable[[], None]) -> None:
        self.statement, self.checkpoint = statement, checkpoint
        self.conditions, self.claim = statement.translate()
        self.domain, self.names = statement.build_domain(), statement.variables
        unproved_requirements = tuple(
            requirement for requirement in self.claim.requirements if self._can_fail(requirement)
        )
        self.claim = replace(self.claim, requirements=unproved_requirements)
        self.required_facts = list(
            dict.fromkeys(
                requirement.fact for requirement in unproved_requirements if not requirement.indices
            )
        )
        self.targets = [*self.required_facts, *self.claim.facts]
        self._has_indexed_requirements = any(requirement.indices for requirement in unproved_requirements)
        self._has_product = any(relation.has(sympy.Product) for relation in statement.parse()[1])
        self._points: list[PointEvaluator] = []
        self._max_summands = MAX_QUICK_SUMMANDS

    def _can_fail(self, requirement: Requirement) -> bool:
        with suppress(RuleError):
            return bool(build_requirement_goals(requirement, self.domain))
        return True

    def is_feasible(self, values: ExactValues) -> bool:
        with suppress(RuleError):
            return satisfies_conditions(self.statement, self.conditions, values)
        return False

    def check_point(self, values: ExactValues) -> Witness | None:
        """Check one point with the kernel. That cannot be interrupted, so long sums are skipped."""
        self.checkpoint()
        point = PointEvaluator(
            {name: PointEvaluator({})(value) for name, value in values.items()}, MAX_SAMPLED_SUM
        )
        if values and not all(
            _estimate_summands(fact.term, point) <= self._max_summands for fact in self.claim.facts
        ):
            return None
        with suppress(RuleError):
            if self.is_feasible(values):
                if requirement := find_failed_requirement(self.claim, values):
                    # The kernel needs a product's factors to be positive, but it is defined without that.
                    return None if self._has_product else Witness(values, requirement, 0)
                for fact_index, fact in enumerate(self.claim.facts):
                    if not is_true_at_point(fact, values):
                        return Witness(values, None, fact_index)
        return None

    def find_example(self, attempts: int) -> ExactValues | None:
        """Return a point that satisfies the conditions, if one is found in `attempts` draws."""
        candidate_points = (
            _to_exact_values(point.values)
            for point in islice(draw_points(self.domain, self.names, attempts, 5 + attempts // 30), 20)
        )
        for values in chain(
            candidate_points, islice(self._iter_special_points(self.domain, ZERO, {}), attempts // 3)
        ):
            self.checkpoint()
            if self.is_feasible(values):
                return self._simplify_point(values, self.is_feasible)
        return None

    def _can_violate_claim(self, point: PointEvaluator) -> bool:
        return any(
            violates(fact, point)
            or (
                fact.strict
                and fact.relation != "integer"
                and point(fact.term).rad() < 1e-30
                and not get_ball_sign(point(fact.term))
            )
            for fact in self.targets
        )

    def _find_witness(self, candidates: Iterable[ExactValues | None]) -> Witness | None:
        """Return the first witness among `candidates`, with simplified coordinates."""
        for values in candidates:
            if values is not None and (witness := self.check_point(values)):

                def fails_equivalently(
                    trial: ExactValues, undefined: bool = witness.requirement is not None
                ) -> bool:
                    trial_witness = self.check_point(trial)
                    return trial_witness is not None and (trial_witness.requirement is not None) == undefined

                return self.check_point(self._simplify_point(values, fails_equivalently))
        return None

    def _simplify_point(
        self, values: ExactValues, is_acceptable: Callable[[ExactValues], bool]
    ) -> ExactValues:
        for name in [name for name, _ in order_variables(self.domain, self.names)] * 2:
            value = values[name].rational
            if value is None:
                value = approximate_ball(PointEvaluator({})(values[name]))
            if value is None or (values[name].rational is not None and value.height_bits() <= 2):
                continue
            trials = [fmpq(1), fmpq(0), fmpq(2), fmpq(1, 2), fmpq(3), fmpq(-1), fmpq(4), fmpq(10)]
            decade = fmpq(10) ** int((abs(value).p.bit_length() - value.q.bit_length()) * 0.30103)
            trials += [decade * scale * (1 if value > 0 else -1) for scale in (1, fmpq(1, 10), 10)]
            for digits in (0, 1, 2, 3, 4, 6, 9, 13, 20):
                unit = decade / 10**digits
                trials += [(value / unit).round() * unit, (value / unit).ceil() * unit]
            for trial in dict.fromkeys(trials):
                is_simpler = (
                    values[name].rational is None
                    or trial.height_bits() < value.height_bits()
                    or len(str(trial).strip("0")) < len(str(value).strip("0"))
                )
                if is_simpler and is_acceptable({**values, name: to_term(trial)}):
                    values = {**values, name: to_term(trial)}
                    break
        return values

    def _sample_candidates(self, attempts: int, max_exponent: int, seed: int) -> Iterator[ExactValues | None]:
        for index, point in enumerate(
            draw_points(
                self.domain, self.names, attempts, max_exponent, seed, MAX_SAMPLED_SUM * (1 + seed) ** 2
            )
        ):
            self.checkpoint()
            self._points.append(point)
            yield (
                _to_exact_values(point.values)
                if self._can_violate_claim(point) or (self._has_indexed_requirements and index < 20)
                else None
            )

    def find_undefined_point(self) -> Witness | None:
        """Search only where a definedness requirement may fail."""
        for fact in self.required_facts:
            sampled_points = (
                _to_exact_values(p.values)
                for p in draw_points(self.domain, self.names, 60, 25)
                if violates(fact, p)
            )
            for candidates in (islice(sampled_points, 5), self._iter_special_candidates(fact)):
                witness = self._find_witness(candidates)
                if witness and witness.requirement:
                    return witness
        return None

    def search_quickly(self) -> Witness | None:
        return self.find_undefined_point() or self._find_witness(self._sample_candidates(60, 25, 0))

    def search_exhaustively(self) -> Iterator[Witness | None]:
        """Interleave three methods in small units of work, and yield a witness or None after each unit."""
        self._max_summands = MAX_SUM_LENGTH
        inequalities = [fact for fact in self.targets if fact.is_inequality]
        # Each method, with the cost of one of its units.
        weights: dict[Iterator[ExactValues | None], int] = {
            chain.from_iterable(
                self._sample_candidates(500, 120 * (1 + seed // 4), seed) for seed in range(1, 9)
            ): 1,
            chain.from_iterable(map(self._iter_special_candidates, self.claim.facts)): 25,
            chain.from_iterable(
                self._iter_local_minima(fact, seed) for seed in range(4) for fact in inequalities
            ): 100,
        }
        cumulative_costs = dict(weights)
        while cumulative_costs:
            source = min(cumulative_costs, key=cumulative_costs.__getitem__)
            batch = list(islice(source, 1))
            cumulative_costs[source] += weights[source]
            if not batch:
                del cumulative_costs[source]
            yield self._find_witness(batch)

    def _iter_special_candidates(self, fact: Fact) -> Iterator[ExactValues | None]:
        term = fact.term
        with suppress(RuleError):
            term = self.domain.simplify(term)
        for values in islice(self._iter_special_points(self.domain, term, {}), 150):
            with suppress(RuleError):
                point = PointEvaluator(
                    {name: PointEvaluator({})(value) for name, value in values.items()}, MAX_SAMPLED_SUM
                )
                yield None if point(fact.term) > 0 else values
                if point(fact.term).contains(0):
                    yield from self._iter_neighbours(values, point, fact)

    def _iter_neighbours(
        self, values: ExactValues, point: PointEvaluator, fact: Fact
    ) -> Iterator[ExactValues]:
        """Yield violations near a point of equality, where a claim with too tight a constant fails."""
        for name, digits, side in product(values, (2, 4, 8, 14, 22), (1, -1)):
            shift = fmpq(side, 10**digits)
            if (
                PointEvaluator({**point.values, name: point.values[name] + shift}, MAX_SAMPLED_SUM)(fact.term)
                < 0
            ):
                yield {**values, name: values[name] + to_term(shift)}

    def _iter_special_points(
        self, domain: Domain, term: Term, assigned: ExactValues
    ) -> Iterator[ExactValues]:
        """Yield exact points made of zeros, critical points and bounds, fixing one variable at a time."""
        self.checkpoint()
        unassigned_names = self.names - set(assigned)
        if not unassigned_names:
            yield assigned
            return
        name = next(
            (n for n, _ in reversed(order_variables(domain, unassigned_names)) if n in term.variables),
            order_variables(domain, unassigned_names)[-1][0],
        )
        candidates: list[Term] = []
        with suppress(RuleError):
            candidates += find_zeros(term, name)
            candidates += find_zeros(differentiate(term, name), name)
            if len(term.parts) == 2:
                first_summand, second = term
                candidates += find_zeros(
                    differentiate(algebra.log(first_summand) - algebra.log(second), name), name
                )
        candidates += [bound.value for bound in domain.get_bounds(name) if not bound.strict]
        candidates += [z for fact in domain.facts if not fact.strict for z in find_zeros(fact.term, name)]
        candidates += [
            ONE,
            ONE * 2,
            ONE * fmpq(1, 2),
            ZERO,
            *(to_term(p.values[name]) for p in islice(draw_points(domain, unassigned_names, 10, 5), 1)),
        ]
        if any(name in limit.variables for a in term.atoms if a.kind == "sum" for limit in a.args[1:]):
            # Substitution would expand the sum, and those nested in it.
            candidates = [
                candidate for candidate in candidates if not abs(candidate.offset) > MAX_SAMPLED_SUM
            ] or candidates[:1]
        branches = []
        for candidate in dict.fromkeys(candidates):
            with suppress(RuleError):
                assignment = {name: domain.simplify(candidate)}
                facts = [Fact(substitute(fact.term, assignment), fact.relation) for fact in domain.facts]
                rest = FULL_DOMAIN.assume(*facts, integers=domain.integers - {name})
                if not rest.is_empty:
                    updated_assignments = {
                        assigned_name: substitute(value, assignment)
                        for assigned_name, value in assigned.items()
                    }
                    branches.append(
                        self._iter_special_points(
                            rest,
                            rest.simplify(substitute(term, assignment)),
                            updated_assignments | assignment,
                        )
                    )
        while branches:
            branch = branches.pop(0)
            with suppress(RuleError, StopIteration):
                yield {
                    assigned_name: FULL_DOMAIN.simplify(value)
                    for assigned_name, value in next(branch).items()
                }
                branches.append(branch)

    def _iter_local_minima(self, fact: Fact, seed: int) -> Iterator[ExactValues | None]:
        """Minimize the fact's term relative to the size of its parts, starting from the best samples."""
        parts = list(fact.term)
        scales = [parts, *([side] for side in get_sides(self.statement) if side.variables)][
            : 3 if fact in self.claim.facts else 1
        ]
        random = Random(seed)
        for scale in scales:

            def objective(point: PointEvaluator, scale: list[Term] = scale) -> Any:
                value = point(fact.term) / sum((abs(point(part)) for part in scale), arb(0))
                return value.mid() if value.is_finite() and value.rel_accuracy_bits() > 10 else arb("inf")

            ranked_points = sorted(self._points, key=lambda point: float(objective(point)))
            low_height_points = [
                p for p in ranked_points if all(v.height_bits() < 24 for v in p.values.values())
            ]
            for start in dict.fromkeys(
                [
                    *low_height_points[:2],
                    *ranked_points[:1],
                    *random.sample(ranked_points, min(2, len(ranked_points))),
                ]
            ):
                best_point = self._minimize_objective(start, objective, make_clamp(self.domain))
                yield None if best_point(fact.term) > 0 else _to_exact_values(best_point.values)
                yield from self._round_point(best_point, fact)
                # Coordinate steps stall on a curved boundary, which is where a condition is tight.
                for dependent_name, project in (
                    iter_boundary_projections(self.domain) if start in low_height_points else []
                ):
                    if boundary_point := project(dict(best_point.values)):
                        boundary_minimum = self._minimize_objective(
                            boundary_point, objective, project, dependent_name
                        )
                        yield (
                            None
                            if boundary_minimum(fact.term) > 0
                            else _to_exact_values(boundary_minimum.values)
                        )

    def _minimize_objective(
        self,
        start: PointEvaluator,
        objective: Callable[[PointEvaluator], Any],
        project: Projection,
        dependent_name: str = "",
    ) -> PointEvaluator:
        free_names = [name for name in start.values if name != dependent_name]
        return run_pattern_search(
            start, objective, project, free_names, self.domain.integers, self.checkpoint
        )

    def _round_point(self, point: PointEvaluator, fact: Fact) -> Iterator[ExactValues]:
        rounded_values = {
            name: find_simplest_rational(v - (abs(v) + 1) / 10**7, v + (abs(v) + 1) / 10**7)
            for name, v in point.values.items()
        }
        if not PointEvaluator(rounded_values, MAX_SAMPLED_SUM)(fact.term) > 0:
            yield _to_exact_values(rounded_values)


class CaseRefuter:
    """A `Refuter` for each case of conditions that may contain `or`."""

    def __init__(self, statement: Statement, checkpoint: Callable[[], None]) -> None:
        self.refuters = [Refuter(case, checkpoint) for case in statement.cases]

    def find_example(self, attempts: int) -> ExactValues | None:
        examples = (refuter.find_example(attempts) for refuter in self.refuters)
        return next((example for example in examples if example is not None), None)

    def search_quickly(self) -> Witness | None:
        return next(filter(None, (refuter.search_quickly() for refuter in self.refuters)), None)

    def search_exhaustively(self) -> Iterator[Witness | None]:
        return chain.from_iterable(zip_longest(*(refuter.search_exhaustively() for refuter in self.refuters)))

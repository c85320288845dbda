"""Iterative-deepening search. A plan is pruned if one of its goals is false at a sample point."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.terms import RuleError
from pacbounds.verify.kernel.translation import Statement
from pacbounds.verify.search.plans import Move, ProofTree, make_plan, measure_size
from pacbounds.verify.search.samples import fails_on_extra_samples, fails_on_samples
from pacbounds.verify.search.tactics.case_splits import iter_forced_moves
from pacbounds.verify.search.tactics.order import CLOSING_TACTICS, TACTICS

MAX_DEPTH = 45
MAX_SIZE = 900
STEP_LIMIT = 300
MAX_CLOSING_DEPTH = 3
# Each skipped option raises the cost of the next, and every step has a positive cost.
SKIP_PENALTY, MIN_COST = 0.5, 0.1
# Repeated derivatives of a large goal can grow without bound, so growth is penalized.
LARGE_SIZE, GROWTH_PENALTY = 60, 0.5


class _StepLimitExceeded(Exception):
    pass


@dataclass
class _Node:
    sources: list[tuple[float, Iterator[Move]]]
    options: list[tuple[float, ProofTree, list[Goal]]] = field(default_factory=list)
    seen: set[frozenset[Goal]] = field(default_factory=set)
    failed_budget: float = -1.0
    is_resampled: bool = False
    cheap_option_count: int = 0


class Search:
    """A proof search. `checkpoint` is called between units of work, and stops the search by raising."""

    def __init__(self, checkpoint: Callable[[], None]) -> None:
        self.checkpoint = checkpoint
        self.proofs: dict[Goal, ProofTree] = {}
        self._nodes: dict[Goal, _Node] = {}
        self._path: list[Goal] = []
        self._is_budget_limited = False
        self.prepare_lemma: Callable[[Statement], bool] = lambda _: True

    def prove(self, goal: Goal, max_budget: int = 30) -> ProofTree | None:
        """Return a proof of `goal`, or None if the options or `max_budget` are exhausted."""
        saved_state, self._path = (self._path, self._is_budget_limited), []
        try:
            for budget in range(1, max_budget + 1):
                self._is_budget_limited = False
                if self._solve(goal, budget) or not self._is_budget_limited:
                    break
        finally:
            self._path, self._is_budget_limited = saved_state
        return self.proofs.get(goal)

    def prove_with_step_limit(self, goal: Goal) -> ProofTree | None:
        """Return a proof found within `STEP_LIMIT` steps, for an optional goal that may be false."""
        checkpoint, remaining_steps = self.checkpoint, iter(range(STEP_LIMIT))

        def count_step() -> None:
            checkpoint()
            if next(remaining_steps, None) is None:
                raise _StepLimitExceeded

        self.checkpoint = count_step
        try:
            return self.prove(goal, 2)
        except _StepLimitExceeded:
            return None
        finally:
            self.checkpoint = checkpoint

    def _solve(self, goal: Goal, budget: float) -> bool:
        if goal in self.proofs:
            return True
        if goal.is_evident:
            self.proofs[goal] = make_plan("evident").apply(goal)
            return True
        self.checkpoint()
        if goal not in self._nodes:
            self._nodes[goal] = _Node(self._list_move_sources(goal))
        node = self._nodes[goal]
        if goal in self._path or len(self._path) > MAX_DEPTH:
            return False
        if budget <= node.failed_budget:
            self._is_budget_limited = True
            return False
        if node.failed_budget > 0.5 and not node.is_resampled:
            node.is_resampled = True
            if fails_on_extra_samples(goal):
                node.sources, node.options = [], []
            elif len(self._path) < MAX_CLOSING_DEPTH and goal.fact.is_inequality and node.options:
                closing_node = _Node([(0, moves(goal)) for moves in CLOSING_TACTICS], seen=node.seen)
                node.options[:0] = self._iter_options(goal, closing_node, math.inf)
        self._path.append(goal)
        try:
            for cost, proof, open_goals in self._iter_options(goal, node, budget):
                if cost > budget:
                    self._is_budget_limited = True
                    continue
                if proof.plan.rule == "lemma" and not self.prepare_lemma(proof.plan.arguments["statement"]):
                    continue
                if all(self._solve(open_goal, budget - cost) for open_goal in open_goals):
                    self.proofs[goal] = proof.fill_goals(self.proofs)
                    return True
        finally:
            self._path.pop()
        node.failed_budget = budget
        return False

    def _list_move_sources(self, goal: Goal) -> list[tuple[float, Iterator[Move]]]:
        if measure_size(goal.fact.term) > MAX_SIZE or fails_on_samples(goal):
            return []
        forced_moves = iter_forced_moves(goal)
        try:
            first_moves = list(islice(forced_moves, 1))
        except RuleError:
            return []
        if first_moves or not goal.fact.is_inequality:
            return [(0, chain(first_moves, forced_moves))]
        return [(min_cost, moves(goal)) for min_cost, moves in TACTICS]

    def _iter_options(
        self, goal: Goal, node: _Node, budget: float
    ) -> Iterator[tuple[float, ProofTree, list[Goal]]]:
        yield from list(node.options)
        while node.sources:
            min_cost, moves = node.sources[0]
            extra_cost = MIN_COST + min_cost + SKIP_PENALTY * min(node.cheap_option_count, 3)
            if extra_cost > budget:
                self._is_budget_limited = True
                return
            self.checkpoint()
            try:
                cost, plan = next(moves)
            except StopIteration, RuleError:
                node.sources.pop(0)
                continue
            try:
                proof = plan.apply(goal)
                open_goals = list(dict.fromkeys(proof.iter_open_goals()))
                nontrivial_goals = frozenset(
                    open_goal for open_goal in open_goals if not open_goal.is_evident
                )
                # A goal that is itself a library lemma is proved with that lemma's hints.
                if nontrivial_goals in node.seen or (goal in nontrivial_goals and plan.rule != "lemma"):
                    continue
                node.seen.add(nontrivial_goals)
                if any(
                    fails_on_samples(open_goal) for open_goal in open_goals if open_goal in nontrivial_goals
                ):
                    continue
            except RuleError:
                continue
            node.cheap_option_count += cost < 1
            previous_size = max(measure_size(fact.term) for fact in (goal.fact, *goal.domain.facts))
            new_size = max((measure_size(open_goal.fact.term) for open_goal in nontrivial_goals), default=0)
            growth = max(0, new_size / (previous_size + 10) - 1.5) + GROWTH_PENALTY * (
                new_size > max(previous_size, LARGE_SIZE)
            )
            node.options.append((cost + extra_cost + growth if nontrivial_goals else 0, proof, open_goals))
            yield node.options[-1]

    def find_open_goal(self, goal: Goal) -> Goal:
        """Return the first open goal along the cheapest options."""
        visited_goals = [goal]
        while (node := self._nodes.get(goal)) and node.options and len(visited_goals) < 4:
            _, _, open_goals = min(node.options, key=lambda option: option[0])
            next_goal = next(
                (
                    open_goal
                    for open_goal in open_goals
                    if open_goal not in self.proofs and open_goal not in visited_goals
                ),
                None,
            )
            if next_goal is None or measure_size(next_goal.fact.term) > measure_size(goal.fact.term):
                break
            visited_goals.append(goal := next_goal)
        return goal

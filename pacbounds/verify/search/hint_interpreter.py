"""Interprets hints as proof steps."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pacbounds.errors import InputError, format_suggestion, quote_value
from pacbounds.formula.parse import parse_expression, parse_relations
from pacbounds.verify.hints import Chain, Hint, Split, Substitute, Use, VariableHint
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.facts import Fact, make_inequality
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import ONE, RuleError, Term, add_terms, make_variable
from pacbounds.verify.kernel.translation import Statement, TermTranslator, get_free_names
from pacbounds.verify.search.engine import Search
from pacbounds.verify.search.library import HINTS_BY_STATEMENT
from pacbounds.verify.search.plans import Plan, ProofTree, RecordedSteps, make_plan, plan_subtraction
from pacbounds.verify.search.root_candidates import find_zeros
from pacbounds.verify.search.samples import fails_on_samples, sample_signs
from pacbounds.verify.search.tactics import calculus
from pacbounds.verify.search.tactics.algebraic import take_logarithms

_LONG_RELATION_LENGTH = 120

type Scope = dict[str, Term]
"""The term that each name in a hint denotes in the current goal."""


class UnprovedGoalError(Exception):
    def __init__(self, goal: Goal, reason: str = "") -> None:
        self.goal, self.reason = goal, reason


def _check_names(names: frozenset[str], scope: Scope) -> None:
    for name in sorted(names - set(scope)):
        raise InputError(
            f"a hint uses {quote_value(name)}, which is not a variable{format_suggestion(name, scope)}"
        )


def _translate_term(text: str, scope: Scope) -> Term:
    tree = parse_expression(text)
    _check_names(get_free_names(tree), scope)
    return TermTranslator(scope, frozenset(scope)).translate(tree)


def _translate_fact(text: str, scope: Scope, goal: Goal) -> Fact:
    (relation,) = parse_relations(text)
    _check_names(get_free_names(relation), scope)
    return goal.domain.make_goal(
        *TermTranslator(scope, frozenset(scope)).translate_relation(relation)[0]
    ).fact


def _substitute_in_scope(scope: Scope, name: str, value: Term) -> Scope:
    substituted_scope = {}
    for key, term in scope.items():
        with suppress(RuleError):
            substituted_scope[key] = substitute(term, {name: value})
    return substituted_scope


class HintInterpreter:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.current_goal: Goal | None = None
        self._is_preparing_lemma = False
        search.prepare_lemma = self._prepare_lemma

    def _prepare_lemma(self, statement: Statement) -> bool:
        """Prove a library lemma that requires hints. Return False while another is being proved."""
        if statement not in HINTS_BY_STATEMENT or all(
            goal in self.search.proofs for goal in statement.build_goals()
        ):
            return True
        if self._is_preparing_lemma:
            return False
        current, self._is_preparing_lemma = self.current_goal, True
        try:
            proofs = self.prove_statement(statement, HINTS_BY_STATEMENT[statement])
        finally:
            self.current_goal, self._is_preparing_lemma = current, False
        self.search.proofs.update(zip(statement.build_goals(), proofs, strict=True))
        return True

    def prove_statement(self, statement: Statement, hints: Sequence[Hint]) -> list[ProofTree]:
        """Prove the goals of `statement`. A definedness goal gets the hints only if a short search fails."""
        goals, scope = statement.build_goals(), {name: make_variable(name) for name in statement.variables}
        claim_goals = {
            case.build_domain().make_goal(*fact)
            for case in statement.cases
            for fact in case.translate()[1].facts
        }
        # A long relation, such as a derived threshold, makes each search step slow.
        budget = 4 if max(map(len, (statement.claim, *statement.where))) < _LONG_RELATION_LENGTH else 1
        proofs = []
        for goal in goals:
            self.current_goal = goal
            unhinted_proof = self.search.prove(goal, budget) if hints and goal not in claim_goals else None
            proofs.append(
                unhinted_proof or self._prove_with_signs(goal, hints, scope, sorted(goal.fact.term.variables))
            )
        return proofs

    def _prove_with_signs(
        self, goal: Goal, hints: Sequence[Hint], scope: Scope, names: list[str]
    ) -> ProofTree:
        """Prove `goal`, first adding the fact x > 0 for each variable where a short search proves it."""
        for index, name in enumerate([] if goal.is_evident else names):
            x = make_variable(name)
            if (
                not goal.domain.get_sign(x)
                and sample_signs(goal.domain, x) == {1}
                and not goal.domain.get_sign(x, ">=")
            ):
                proof = make_plan("have", term=x, strict=True).apply(goal)
                positivity_goal, rest = proof.iter_open_goals()
                if subproof := self.search.prove_with_step_limit(positivity_goal):
                    return ProofTree(
                        proof.plan, [subproof, self._prove_with_signs(rest, hints, scope, names[index + 1 :])]
                    )
        return self.prove_goal(goal, hints, scope)

    def prove_goal(self, goal: Goal, hints: Sequence[Hint], scope: Scope) -> ProofTree:
        self.current_goal = goal
        self.search.checkpoint()
        if not hints or goal.is_evident or goal in self.search.proofs:
            if proof := self.search.prove(goal):
                return proof
            raise UnprovedGoalError(goal)
        hint, *remaining_hints = hints
        try:
            match hint:
                case Split():
                    case = _translate_fact(hint.case, scope, goal)
                    plan = make_plan("split", term=case.term, strict=case.strict)
                    return self._execute_plan(
                        plan,
                        goal,
                        scope,
                        {-2: [*hint.then, *remaining_hints], -1: [*hint.otherwise, *remaining_hints]},
                    )
                case Chain():
                    return self._apply_chain(hint, goal, remaining_hints, scope)
                case Use():
                    return self._apply_use_hint(hint, goal, remaining_hints, scope)
                case Substitute():
                    return self._apply_substitute_hint(hint, goal, remaining_hints, scope)
            assert isinstance(hint, VariableHint)
            return self._apply_variable_hint(hint, goal, remaining_hints, scope)
        except RuleError as error:
            raise UnprovedGoalError(goal, f"a hint does not apply: {error}") from None

    def _execute_plan(
        self, plan: Plan, goal: Goal, scope: Scope, hints_by_index: dict[int, Sequence[Hint]]
    ) -> ProofTree:
        """Apply `plan` and prove its open goals. `hints_by_index` counts them from the end."""
        proof = plan.apply(goal)
        open_goals = list(proof.iter_open_goals())
        return proof.fill_goals(
            {
                open_goal: self.prove_goal(open_goal, hints_by_index.get(index, ()), scope)
                for index, open_goal in enumerate(open_goals, -len(open_goals))
            }
        )

    def _apply_chain(
        self, hint: Chain, goal: Goal, remaining_hints: Sequence[Hint], scope: Scope
    ) -> ProofTree:
        links = [(_translate_fact(text, scope, goal), hints) for text, hints in hint.links]
        conclusion = make_inequality(
            add_terms(fact.term for fact, _ in links), any(fact.strict for fact, _ in links)
        )
        proof = make_plan("have", term=conclusion.term, strict=conclusion.strict).apply(goal)
        *definedness_goals, conclusion_goal, rest = proof.iter_open_goals()
        parts = [
            *(self.prove_goal(subgoal, (), scope) for subgoal in definedness_goals),
            self._prove_links(links, conclusion_goal, scope),
            self.prove_goal(rest, remaining_hints, scope),
        ]
        return ProofTree(proof.plan, [*parts])

    def _prove_links(self, links: list[tuple[Fact, tuple[Hint, ...]]], goal: Goal, scope: Scope) -> ProofTree:
        (fact, hints), *remaining_links = links
        if not remaining_links:
            return self.prove_goal(goal, hints, scope)
        proof = make_plan("add", term=fact.term, strict=fact.strict).apply(goal)
        *definedness_goals, link, rest = proof.iter_open_goals()
        parts = [
            *(self.prove_goal(subgoal, (), scope) for subgoal in definedness_goals),
            self.prove_goal(link, hints, scope),
            self._prove_links(remaining_links, rest, scope),
        ]
        return ProofTree(proof.plan, [*parts])

    def _apply_use_hint(
        self, hint: Use, goal: Goal, remaining_hints: Sequence[Hint], scope: Scope
    ) -> ProofTree:
        lemma = hint.lemma
        values = {
            name: goal.domain.simplify(_translate_term(text, scope)) for name, text in hint.values.items()
        }
        proof = make_plan("lemma", statement=lemma.statement, values=values, cited=lemma.cited).apply(goal)
        lemma_goals = [] if lemma.cited else lemma.statement.build_goals()
        proofs: list[ProofTree | RecordedSteps | Goal] = []
        if lemma_goals:
            proofs += (
                [RecordedSteps(lemma.steps)]
                if lemma.steps is not None
                else self.prove_statement(lemma.statement, lemma.hints)
            )
        *premises, rest = list(proof.iter_open_goals())[len(lemma_goals) :]
        return ProofTree(
            proof.plan,
            [
                *proofs,
                *(self.prove_goal(premise, (), scope) for premise in premises),
                self.prove_goal(rest, remaining_hints, scope),
            ],
        )

    def _apply_substitute_hint(
        self, hint: Substitute, goal: Goal, remaining_hints: Sequence[Hint], scope: Scope
    ) -> ProofTree:
        new_names = (
            sorted(get_free_names(parse_expression(hint.formula)) - set(scope))
            if hint.name in scope
            else [hint.name]
        )
        if len(new_names) != 1:
            raise InputError(
                f"the substitution {hint.name} = {hint.formula} must introduce exactly one new variable"
            )
        new_name = new_names[0]
        extended_scope = {**scope, new_name: make_variable(new_name)}
        formula = goal.domain.simplify(_translate_term(hint.formula, extended_scope))
        if hint.name in scope:
            options = [
                (root, hint.name, formula)
                for root in find_zeros(formula - make_variable(hint.name), new_name)
            ]
        else:
            _check_names(frozenset([hint.replacing] if hint.replacing else []), scope)
            old_names = [hint.replacing] if hint.replacing else sorted(formula.variables)
            options = [
                (formula, old_name, root)
                for old_name in old_names
                for root in find_zeros(formula - make_variable(new_name), old_name)
            ]
        for definition, old_name, inverse in options:
            plan = make_plan(
                "substitute",
                new=new_name,
                definition=goal.domain.simplify(definition),
                old=old_name,
                inverse=inverse,
            )
            if _is_plausible(plan, goal, skip_last=True):
                return self._execute_plan(
                    plan, goal, _substitute_in_scope(extended_scope, old_name, inverse), {-1: remaining_hints}
                )
        raise RuleError(f"{hint.name} = {hint.formula} was not solved for a variable")

    def _apply_variable_hint(
        self, hint: VariableHint, goal: Goal, remaining_hints: Sequence[Hint], scope: Scope
    ) -> ProofTree:
        _check_names(frozenset([hint.name]), scope)
        domain = goal.domain
        starts = [(b.value, b.side) for b in domain.get_bounds(hint.name)]
        if hint.start is not None:
            starts = [(domain.simplify(_translate_term(hint.start, scope)), side) for side in (1, -1)]
        for start, side in sorted(starts, key=lambda pair: -pair[1]):
            if hint.rule == "induction":
                plan = make_plan("induction", name=hint.name, start=start, side=side)
                difference_plan = plan.then(plan_subtraction(ONE, goal.fact.term, goal.fact.strict))
                for attempt in [plan] if remaining_hints else [difference_plan, plan]:
                    if domain.is_integer(start) and _is_plausible(attempt, goal):
                        return self._execute_plan(attempt, goal, scope, {-1: remaining_hints})
                continue
            for plan in _iter_monotone_plans(goal, hint.name, start, side):
                if _is_plausible(plan, goal):
                    return self._execute_plan(
                        plan, goal, _substitute_in_scope(scope, hint.name, start), {-2: remaining_hints}
                    )
        raise RuleError(f"{hint.rule} in {hint.name} leaves a goal that is false")


def _iter_monotone_plans(goal: Goal, name: str, start: Term, side: int) -> Iterator[Plan]:
    """Yield monotonicity plans for the goal, its logarithmic form, and their quotients."""
    for logarithm_plan in [None, *(plan for _, plan in take_logarithms(goal, 0) if plan.rule == "logarithm")]:
        inner_goal = (
            goal if logarithm_plan is None else list(logarithm_plan.apply(goal).iter_open_goals())[-1]
        )
        for quotient in calculus.build_quotients(inner_goal)[0]:
            for plan in (
                calculus.plan_monotonicity(inner_goal, quotient, start, side) if quotient.name == name else []
            ):
                yield (
                    quotient.wrap_plan(plan)
                    if logarithm_plan is None
                    else logarithm_plan.then(quotient.wrap_plan(plan))
                )


def _is_plausible(plan: Plan, goal: Goal, skip_last: bool = False) -> bool:
    with suppress(RuleError):
        open_goals = list(plan.apply(goal).iter_open_goals())
        return not any(map(fails_on_samples, open_goals[: len(open_goals) - skip_last]))
    return False

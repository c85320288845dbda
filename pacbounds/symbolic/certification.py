"""Turns a solution into hints for the prover, which replays the derivation's own steps."""

from collections.abc import Iterable, Iterator, Mapping

import sympy

from pacbounds.formula.functions import kl
from pacbounds.symbolic import lemmas
from pacbounds.symbolic.assumptions import Assumptions
from pacbounds.symbolic.expressions import (
    ZERO,
    Abbreviation,
    create_symbol,
    expand_abbreviations,
    get_variables,
    iter_nodes,
    list_abbreviations,
)
from pacbounds.symbolic.inequality import Inequality, format_formula
from pacbounds.symbolic.search import Solution
from pacbounds.symbolic.steps import Application, Step
lazy from pacbounds import verify
lazy from pacbounds.verify.hints import Hint


def create_lemma(
    claim: Inequality,
    premises: Iterable[Inequality],
    assumptions: Assumptions,
    hints: Iterable[Hint] = (),
    others: Iterable[str] = (),
) -> verify.Lemma:
    """Return the statement that `premises` and the assumptions on the variables involved imply `claim`."""
    where = [premise for premise in premises if get_variables(premise.margin)]
    variables = set(
        get_variables(claim.lesser, claim.greater, *(s for p in where for s in (p.lesser, p.greater)))
    )
    available_facts = [
        f for f in assumptions.facts if all(s in variables for s in f.symbols if isinstance(s, Abbreviation))
    ]
    facts: list[Inequality] = []
    while connected_facts := [
        fact for fact in available_facts if fact not in facts and fact.symbols & variables
    ]:
        facts += connected_facts
        variables.update(*(get_variables(fact.lesser, fact.greater) for fact in connected_facts))
    ordered_facts = dict.fromkeys([*(fact for fact in available_facts if fact in facts), *where])
    integers = sorted(symbol.name for symbol in variables & assumptions.integers)
    return verify.Lemma(
        claim.text, [*(premise.text for premise in ordered_facts), *others], integers, hints=list(hints)
    )


def _use_with_definitions(lemma: verify.Lemma | verify.Verdict, *inequalities: Inequality) -> Hint:
    """Use a lemma about `inequalities`, with each abbreviation in them replaced by its definition."""
    symbols = {s for inequality in inequalities for s in inequality.symbols if isinstance(s, Abbreviation)}
    return verify.use(
        lemma, **{symbol.name: format_formula(expand_abbreviations(symbol)) for symbol in symbols}
    )


def create_fact_lemma(fact: Inequality, assumptions: Assumptions) -> verify.Lemma:
    """Return a consequence of the assumptions as a lemma, with the hints that its functions need."""
    if product_hints := _create_product_hints(fact, assumptions):
        return create_lemma(fact, (), assumptions, product_hints)
    if generalization := assumptions.generalize(fact):
        node, variable, bound = generalization
        general_lemma = create_fact_lemma(fact.substitute({node: variable}), assumptions.extend(bound))
        hints = [_use_bound(node, bound.substitute({variable: node}), assumptions)]
        return create_lemma(
            fact,
            (),
            assumptions,
            [*hints, verify.use(general_lemma, **{variable.name: format_formula(node)})],
        )
    nodes = dict.fromkeys(node for node in iter_nodes(fact.margin) if isinstance(node, kl))
    pinsker = (Application(lemmas.PINSKER, dict(zip("pq", node.args, strict=True))) for node in nodes)
    return create_lemma(fact, (), assumptions, map(_use_application, pinsker))


def _create_product_hints(fact: Inequality, assumptions: Assumptions) -> list[Hint]:
    """Show the sign of a product from those of its factors, which the kernel would have to find again."""
    powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(fact.margin) if get_variables(factor)]
    compound = [
        (base, e) for base, e in powers if not base.is_Symbol and base is not sympy.E and e.is_Rational
    ]
    if not compound or compound == [(fact.margin, 1)]:
        return []
    hints, signs = [], []
    names: dict[sympy.Symbol, sympy.Expr] = {}
    for base, _ in compound:
        name = create_symbol("y", *assumptions.variables, *names)
        options = (
            Inequality(ZERO, sign * name, is_strict) for is_strict in (True, False) for sign in (1, -1)
        )
        sign = next(
            (option for option in options if assumptions.implies(option.substitute({name: base}))), None
        )
        if sign is None:
            return []
        hints.append(verify.use(create_fact_lemma(sign.substitute({name: base}), assumptions)))
        signs.append(sign)
        names[name] = base
    replacements = {base: name for name, base in names.items()}
    factors = (factor.as_base_exp() for factor in sympy.Mul.make_args(fact.margin))
    general_inequality = Inequality(
        ZERO, sympy.Mul(*(replacements.get(b, b) ** e for b, e in factors)), fact.is_strict
    )
    if not assumptions.extend(*signs).implies(general_inequality):
        return []
    values = {name.name: format_formula(base) for name, base in names.items()}
    return [*hints, verify.use(create_lemma(general_inequality, signs, assumptions), **values)]


def _use_bound(node: sympy.Expr, bound: Inequality, assumptions: Assumptions) -> Hint:
    if isinstance(node, kl):
        return verify.use(create_fact_lemma(bound, assumptions))
    if isinstance(node, sympy.binomial):
        return _use_application(
            Application(lemmas.BINOMIAL_ABOVE_ONE, dict(zip("md", node.args, strict=True)))
        )
    first_argument = bound.lesser if bound.greater == node else bound.greater
    second = next(argument for argument in node.args if argument != first_argument)
    lemma = lemmas.MAX_LOWER_BOUND if isinstance(node, sympy.Max) else lemmas.MIN_UPPER_BOUND
    return _use_application(Application(lemma, {"a": first_argument, "b": second}))


def create_fact_hints(
    solution: Solution, assumptions: Assumptions, verdicts: Mapping[Inequality, verify.Verdict]
) -> list[Hint]:
    """Return the hints that add the facts of `solution`. `verdicts` has those that are proved already."""
    symbols = list_abbreviations(
        *(s for step in solution.iter_all_steps() for c in step.list_inequalities() for s in c.symbols)
    )
    definition_facts = (
        fact.substitute({s: s.definition}) for s in symbols for fact in assumptions.abbreviation_facts[s]
    )
    facts = [
        fact
        for fact in dict.fromkeys([*definition_facts, *solution.facts])
        if not _is_evident(fact, assumptions)
    ]
    return [
        _use_with_definitions(verdicts.get(fact) or create_fact_lemma(fact, assumptions), fact)
        for fact in facts
    ]


def create_step_hints(solution: Solution, assumptions: Assumptions) -> list[Hint]:
    """Return the hints that derive the goal of `solution` from its leaves."""
    return list(_iter_hints(solution, assumptions, set()))


def _iter_hints(solution: Solution, assumptions: Assumptions, derived: set[Inequality]) -> Iterator[Hint]:
    if solution.goal in derived:
        return
    scope = set(derived) if solution.case else derived
    hints = [hint for child in solution.children for hint in _iter_hints(child, assumptions, scope)]
    if solution.step:
        hints.append(_use_step(solution.step, assumptions))
    if solution.case and solution.case_solution:
        case_hints = list(_iter_hints(solution.case_solution, assumptions, set(derived)))
        cases = verify.split(solution.case.expand().text, then=case_hints, otherwise=hints)
        hints = [verify.have(solution.goal.expand().text, by=cases)]
    yield from hints
    if solution.step or solution.case:
        derived.add(solution.goal)


def _use_step(step: Step, assumptions: Assumptions) -> Hint:
    """Each step is a lemma of its own, so that the prover works on it in a small domain."""
    conditions = [condition for condition in step.side_conditions if not _is_evident(condition, assumptions)]
    hints = map(_use_application, step.applications)
    premises = [p for p in (*conditions, *step.hypotheses, *step.premises) if get_variables(p.margin)]
    return _use_with_definitions(create_lemma(step.goal, premises, assumptions, hints), step.goal, *premises)


def _use_application(application: Application) -> Hint:
    values = {
        name: format_formula(sympy.sympify(value, strict=True)) for name, value in application.values.items()
    }
    return verify.use(application.lemma.to_prover_lemma(application.is_strict), **values)


def _is_evident(fact: Inequality, assumptions: Assumptions) -> bool:
    """Return whether `fact` is the sign of a product of variables with stated signs, which needs no lemma."""
    if fact in assumptions.facts or not get_variables(fact.margin):
        return True
    bases = (factor.as_base_exp()[0] for factor in sympy.Mul.make_args(fact.margin))
    positive_margins = {stated_fact.margin for stated_fact in assumptions.facts if stated_fact.is_strict}
    return assumptions.implies(fact) and all(
        not get_variables(base) or (base.is_Symbol and base in positive_margins) for base in bases
    )

"""`Theorem.evaluate` and `Theorem.sweep`: a record at the values that a user gives."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import sympy
lazy import numpy as np
lazy from numpy.typing import NDArray

from pacbounds.answer import Answer, Explanation
from pacbounds.errors import InputError, NotApplicableError
from pacbounds.formula.condition import Condition
from pacbounds.formula.conversion import substitute_values
from pacbounds.formula.parse import to_canonical_form
from pacbounds.formula.text import format_text
from pacbounds.numeric.evaluation import Environment, is_symbolic
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.numeric.rounding import compute_rounded_value, round_to_integer
from pacbounds.rendering.document import Math, Prose
from pacbounds.solvers.arguments import ArgumentLike, Arguments, FloatArray, validate_arguments
from pacbounds.solvers.conditions import reduce_conditions
from pacbounds.solvers.explanation import (
    collect_argument_domains,
    describe_errata,
    describe_values,
    solve_problem,
)
from pacbounds.solvers.growth import bound_by_all_labellings
from pacbounds.solvers.inapplicable import is_decidable, require_conditions
from pacbounds.solvers.inversion import get_working_digits
from pacbounds.solvers.problem import Problem, Unknown
from pacbounds.validation import validate_bool, validate_string
lazy from pacbounds.numeric.array_evaluation import decide_relation_elementwise, evaluate_array

if TYPE_CHECKING:
    from pacbounds.theorems.guarantee import Guarantee
    from pacbounds.theorems.record import Claim, Theorem

type Keywords = Mapping[str, ArgumentLike]


def evaluate_claim(theorem: Theorem, keywords: Keywords, case: str | None, digits: int | None) -> Answer:
    """Evaluate the bound of a theorem that is not a guarantee. The result is a number or a formula."""
    arguments = validate_arguments(theorem, keywords)
    working_digits = get_working_digits(digits)
    if arguments.arrays:
        return _wrap_array(theorem, _sweep_arguments(theorem, arguments, case, log=False))
    *alternatives, last_claim = _list_matching_claims(theorem, arguments, case)
    for claim in alternatives:
        try:
            return _evaluate_bound(theorem, claim, arguments, working_digits).with_digits(digits)
        except NotApplicableError:
            continue
    return _evaluate_bound(theorem, last_claim, arguments, working_digits).with_digits(digits)


def evaluate_guarantee(
    theorem: Guarantee, keywords: Keywords, case: str | None, digits: int | None
) -> Answer:
    """Solve a guarantee for whichever of m, eps and delta is not in `keywords`."""
    arguments = _validate_guarantee_arguments(theorem, keywords)
    if arguments.arrays:
        return _wrap_array(theorem, sweep_guarantee(theorem, keywords, case, log=False))
    unknown, problem = _find_unknown(theorem, arguments), Problem(theorem, Environment(arguments.scalars))
    if growth := arguments.growth:
        if unknown == Unknown.M and (problem.is_symbolic or len(growth.formula.free_symbols) > 1):
            problem = Problem(
                theorem, Environment(arguments.scalars, growth.formula), growth.list_conditions()
            )
        else:
            problem = Problem(theorem, _build_environment(arguments), growth.conditions)
    return solve_problem(problem, unknown, get_working_digits(digits)).with_digits(digits)


def sweep_claim(theorem: Theorem, keywords: Keywords, case: str | None, log: bool) -> FloatArray:
    """Evaluate the bound of a theorem over arrays."""
    return _sweep_arguments(theorem, validate_arguments(theorem, keywords), case, log)


def sweep_guarantee(theorem: Guarantee, keywords: Keywords, case: str | None, log: bool) -> FloatArray:
    """Evaluate the formula of a guarantee over arrays."""
    arguments = _validate_guarantee_arguments(theorem, keywords)
    other_goals = theorem.goals[1:] if "delta" in arguments.names else ()
    if any(not goal.symbols <= arguments.names for goal in other_goals):
        raise InputError(f"with arrays, {theorem.name} cannot be solved for m and delta together")
    return _sweep_arguments(theorem, arguments, case, log, other_goals)


def _validate_guarantee_arguments(theorem: Guarantee, keywords: Keywords) -> Arguments:
    arguments = validate_arguments(theorem, keywords)
    if theorem.has_growth_function and arguments.growth is None:
        raise InputError(f"{theorem.name} needs a class: give d=, or a growth formula as tau=")
    return arguments


def _build_environment(arguments: Arguments) -> Environment:
    if (growth := arguments.growth) is None:
        return Environment(arguments.scalars | arguments.arrays)
    formula = growth.extend_to_all_sizes().formula
    formula = formula if growth.valid_from == 1 else bound_by_all_labellings(formula)
    return Environment(arguments.scalars | arguments.arrays, formula)


def _find_unknown(theorem: Guarantee, arguments: Arguments) -> Unknown:
    optional_symbols = {*Unknown, *theorem.tuned, *(theorem.defines if "k" in arguments.names else ())}
    if missing_symbols := sorted(theorem.all_symbols - optional_symbols - arguments.names):
        raise InputError(f"{theorem.name} needs a value for {', '.join(missing_symbols)}")
    omitted_unknowns = [unknown for unknown in Unknown if unknown not in arguments.names]
    if theorem.failure and len(omitted_unknowns) == 2 and Unknown.DELTA in omitted_unknowns:
        omitted_unknowns.remove(Unknown.DELTA)
    if len(omitted_unknowns) != 1:
        raise InputError(f"give {theorem.name} two of m, eps and delta, and it is solved for the third")
    return omitted_unknowns[0]


def _list_matching_claims(theorem: Theorem, arguments: Arguments, case: str | None) -> list[Claim]:
    """Return the alternative claims of one case that use the most of these arguments."""
    claims = list(theorem.claims)
    if case is not None:
        claims = [
            claim for claim in claims if claim.case == theorem.claim(validate_string(case, "case")).case
        ]
    names = arguments.names
    complete_claims = [claim for claim in claims if claim.symbols <= names]
    if not complete_claims:
        missing_symbols = min((sorted(claim.symbols - names) for claim in claims), key=len)
        raise InputError(f"{theorem.name} needs a value for {', '.join(missing_symbols)}")
    best_claim = max(complete_claims, key=lambda claim: len(claim.symbols))
    return [
        claim
        for claim in complete_claims
        if (claim.case, len(claim.symbols)) == (best_claim.case, len(best_claim.symbols))
    ]


def _iter_part_environments(claim: Claim, arguments: Arguments) -> Iterator[Environment]:
    columns = {name: arguments.parts[name] for name in sorted(claim.indexed_symbols)}
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"{' and '.join(columns)} need one value each for every part")
    for row in zip(*columns.values(), strict=True) if columns else [()]:
        yield Environment(arguments.scalars | dict(zip(columns, row, strict=True)))


def _check_claim_conditions(theorem: Theorem, claim: Claim, arguments: Arguments) -> tuple[Condition, ...]:
    """Raise if a condition fails, and return those that have symbols."""
    conditions: list[Condition] = []
    for environment in _iter_part_environments(claim, arguments):
        require_conditions(theorem.name, claim.requirements, environment)
        if any(map(is_symbolic, environment.values())):
            domains, relations = collect_argument_domains(theorem, environment)
            undecided_relations = (c.relation for c in claim.requirements if not is_decidable(c, environment))
            conditions += reduce_conditions(
                [*(substitute_values(r, environment) for r in undecided_relations), *relations], domains
            )
    return tuple(dict.fromkeys(conditions))


def _evaluate_bound(theorem: Theorem, claim: Claim, arguments: Arguments, digits: int) -> Answer:
    conditions = _check_claim_conditions(theorem, claim, arguments)
    quantity, relation = claim.relation.lhs, claim.relation.rel_op.replace("==", "=")
    values = {
        name: value for name, value in (arguments.scalars | arguments.parts).items() if name in claim.symbols
    }
    formula = claim.substitute(**values)
    # A count is rounded up, and a bound on the VC dimension keeps only its integer part.
    should_round_up = not relation.startswith(">") if theorem.real_valued else quantity != sympy.Symbol("d")
    if formula.free_symbols:
        value = to_canonical_form(formula)
    elif theorem.real_valued:
        value = compute_rounded_value(formula, {}, up=should_round_up, digits=digits)
    else:
        value = round_to_integer(formula, {}, ceiling=should_round_up, at_least=not relation.startswith(">"))

    def explain() -> Explanation:
        steps: list[Prose] = [t"{theorem.name} states {claim.to_math()}."]
        assumptions: list[Prose] = list(theorem.assumes)
        if values:
            steps.append(t"It is applied at {describe_values(values)}.")
        if claim.case:
            assumptions.append(t"The case is: {claim.case:prose}.")
        if claim.where:
            assumptions.append(t"{Math(claim.where)}.")
        notes = (
            ["It says that some such network exists, and nothing about a given one."]
            if theorem.only_exists
            else []
        )
        notes += describe_errata(theorem)
        return Explanation(
            theorem.summary,
            theorem.source,
            tuple(assumptions),
            tuple(steps),
            tuple(notes),
            references=theorem.references,
        )

    return Answer(
        format_text(quantity),
        relation,
        value,
        theorem.name,
        explain,
        values,
        rounds_up=should_round_up,
        conditions=conditions,
    )


def _sweep_arguments(
    theorem: Theorem,
    arguments: Arguments,
    case: str | None,
    log: bool,
    goals: Iterable[CompiledRelation] = (),
) -> FloatArray:
    growth = arguments.growth
    growth_symbols = set(map(str, growth.formula.free_symbols)) - {"m"} if growth else set()
    if (
        arguments.parts
        or growth_symbols - arguments.names
        or any(map(is_symbolic, arguments.scalars.values()))
    ):
        raise InputError("a sweep takes numbers and arrays, not symbols or products over parts")
    if growth and growth.conditions:
        raise InputError("in a sweep, the growth formula tau may depend on no array but m")
    claim, environment = _list_matching_claims(theorem, arguments, case)[0], _build_environment(arguments)
    masked_environment = _mask_invalid_values(claim, environment, arguments)
    result = evaluate_array(claim.relation.rhs, masked_environment, log=validate_bool(log, "log"))
    is_valid: NDArray[np.bool_] | bool = True
    for condition in (*theorem.iter_requirements(claim), *goals):
        if condition.symbols & arguments.arrays.keys():
            is_valid = is_valid & decide_relation_elementwise(condition, environment)
        else:
            require_conditions(theorem.name, [condition], environment)
    return result if np.all(is_valid) else np.where(is_valid, result, np.nan)


def _mask_invalid_values(claim: Claim, environment: Environment, arguments: Arguments) -> Environment:
    """Set to NaN what fails a condition on one array alone, which may be a limit on the formula's cost."""
    masked_arrays = dict(arguments.arrays)
    for condition in claim.requirements:
        if len(condition.symbols) == 1 and (name := min(condition.symbols)) in masked_arrays:
            masked_arrays[name] = np.where(
                decide_relation_elementwise(condition, environment), masked_arrays[name], np.nan
            )
    return Environment(arguments.scalars | masked_arrays, environment.growth)


def _wrap_array(theorem: Theorem, array: FloatArray) -> Answer:
    explanation = Explanation(
        theorem.summary, theorem.source, notes=("The values are floats, not certified.",)
    )
    relation = theorem.claims[0].relation
    return Answer(format_text(relation.lhs), relation.rel_op, array, theorem.name, explanation)

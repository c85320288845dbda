"""The size of a test set at which a model of a given true error is certified with a given power."""

from fractions import Fraction
from functools import cache

from pacbounds.answer import Answer, Explanation
from pacbounds.errors import InputError, NotApplicableError, UndecidedError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.formula.parse import parse_relations
from pacbounds.numeric.evaluation import Number, Values, format_value, is_symbolic
from pacbounds.numeric.relations import CompiledRelation, Decision
from pacbounds.numeric.root_finding import find_min_integer
from pacbounds.questions.arguments import validate_probability
from pacbounds.questions.query import Query, Target
from pacbounds.solvers.problem import is_less
from pacbounds.theorems.enums import Trait
from pacbounds.theorems.families.data_dependent import occam, test_set
from pacbounds.theorems.record import Theorem
from pacbounds.validation import validate_rate

MAX_ERROR_RATIO = Fraction(199, 200)
"""The search takes a number of steps that grows as 1/(1 - true_error/error)."""

_CERTIFICATION_RELATION = "H*Bin(k, m, eps) <= delta"
_HAS_POWER = "1 - Bin(k, m, p) <= 1 - power"
# Chernoff's bounds on the two relations above at k = floor(m*(p + eps)/2). Both decrease with m.
_CHERNOFF_CERTIFIES = "H*exp(-m*kl((p + eps)/2, eps)) <= delta"
_CHERNOFF_HAS_POWER = "exp(-m*kl((p + eps)/2, p)) <= 1 - power"


def plan_test_set(
    query: Query, theorem: Theorem | None, true_error: FormulaLike | None, power: FormulaLike | None
) -> Answer:
    """Return the minimum size from which the holdout bound reaches `query.eps` with probability `power`."""
    if query.target != Target.ERROR or query.train_error != 0 or theorem not in (None, test_set, occam):
        raise InputError("true_error and power go with error and delta, and no other target or theorem")
    values = _validate_plan(query, true_error, power)
    tail_relations = [_CHERNOFF_CERTIFIES, _CHERNOFF_HAS_POWER] if values["p"] else [_CHERNOFF_CERTIFIES]
    size = tail_size = max(_find_minimum(relation, "m", values, 1) for relation in tail_relations)
    # Power is not monotone in m. A count k that has the power at m = b and certifies at m = a covers [a, b].
    error_count = 0
    while size > 1:
        error_count = _find_minimum(_HAS_POWER, "k", {**values, "m": size - 1}, 0, error_count)
        min_size = _find_minimum(_CERTIFICATION_RELATION, "m", {**values, "k": error_count}, 1, size)
        if min_size >= size:
            break
        size = min_size
    record = test_set if values["H"] == 1 else occam
    explanation = Explanation(
        t"With this many test examples or more, a model with true error at most {values['p']} is certified "
        t"to have error at most {values['eps']} with probability at least {values['power']}. The "
        t"certificate is false with probability at most {values['delta']}.",
        record.source,
        (
            "The examples are drawn i.i.d. from the distribution on which the error is measured.",
            "The model is independent of these examples, and their number is fixed in advance.",
        ),
        (
            t"The certificate succeeds if the mistakes `k` satisfy "
            t"{_compile_relation(_CERTIFICATION_RELATION).relation}, "
            t"where `H` = {values['H']}.",
            t"For `m` >= {tail_size}, Chernoff's bound gives the power. Each smaller size down to this one "
            t"is covered by exact binomial tails.",
        ),
    )
    return Answer("m", ">=", size, record.name, explanation, {**values, "m": size})


def _validate_plan(query: Query, true_error: FormulaLike | None, power: FormulaLike | None) -> Values:
    if true_error is None or power is None:
        raise InputError("give both true_error and power, such as true_error=0.05 and power=0.9")
    if Trait.FINITE not in query.hypotheses.traits or query.has_real_loss:
        raise NotApplicableError(
            "power is for the 0-1 loss on a test set: use finite(1), or finite(H) for H models that are tried"
        )
    values: dict[str, Number] = {
        "H": query.hypotheses.traits[Trait.FINITE]["H"],
        "eps": query.values["eps"],
        "delta": query.values["delta"],
        "p": validate_rate(true_error, "true_error"),
        "power": validate_probability(power, "power"),
    }
    if any(map(is_symbolic, values.values())):
        raise InputError("with power, every argument must be a number")
    if is_less(MAX_ERROR_RATIO * values["eps"], values["p"]):
        raise InputError(
            f"true_error must be below error, and at most {format_value(MAX_ERROR_RATIO)} times it; they are "
            f"{format_value(values['p'])} and {format_value(values['eps'])}"
        )
    return values


@cache
def _compile_relation(relation: str) -> CompiledRelation:
    return CompiledRelation(parse_relations(relation)[0])


def _find_minimum(relation: str, unknown: str, values: Values, minimum: int, estimate: int = 1) -> int:
    def decide(candidate: int) -> Decision:
        return _compile_relation(relation).decide({**values, unknown: candidate})

    result = find_min_integer(decide, minimum, estimate)
    if result is None:
        raise UndecidedError("the test set would need more than 10^400 examples")
    return result

"""The largest class of a family for which a sample is sufficient."""

import math
from dataclasses import replace
from functools import cache

from pacbounds.answer import Answer
from pacbounds.classes.registry import ClassLike, instantiate_class
from pacbounds.errors import InputError, NotApplicableError, PacboundsError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import is_symbolic
from pacbounds.numeric.relations import Decision
from pacbounds.numeric.root_finding import find_min_integer
from pacbounds.questions.arguments import validate_sample_count
from pacbounds.questions.losses import LossLike
from pacbounds.questions.sample_complexity import build_size_query, compute_upper_bound, describe_guarantee
from pacbounds.rendering.document import Math
from pacbounds.theorems.record import Theorem

# A family or a theorem may start only at some size, as sparse(phi_net(W), 20) does.
_STARTING_SIZES = (*range(1, 9), *(1 << shift for shift in range(4, 40)))
_MAX_SIZE = 10**18


def largest(
    cls: ClassLike,
    *,
    samples: FormulaLike | None = None,
    error: FormulaLike | None = None,
    train_error: FormulaLike | None = None,
    gap: FormulaLike | None = None,
    excess: FormulaLike | None = None,
    delta: FormulaLike | None = None,
    theorem: str | Theorem | None = None,
    learner: str | None = None,
    two_sided: bool = True,
    loss: LossLike | None = None,
) -> Answer:
    """Find the largest value of the one symbol in `cls` for which `sample_size` is at most `samples`.

    Parameters
    ----------
    cls : HypothesisClass or str
        A class with one symbol, such as ``"phi_net(W)"``.
    samples : int
    error, train_error, gap, excess, delta, theorem, learner, two_sided, loss
        As for `sample_size`, without symbols.

    Returns
    -------
    Answer

    Examples
    --------
    >>> largest("phi_net(W)", samples=124_212, error=0.25, delta=0.05, theorem="holden_phi_net").value
    200
    """
    query = build_size_query(cls, error, train_error, gap, excess, delta, theorem, learner, two_sided, loss)
    family, sample_count = query.hypotheses, validate_sample_count(samples)
    if len(family.symbols) != 1:
        raise InputError(f"largest needs a class with one symbol, such as phi_net(W), not {family.name}")
    if not isinstance(sample_count, int) or any(map(is_symbolic, query.values.values())):
        raise InputError("largest takes numbers; sample_size gives the closed form")
    (symbol,) = map(str, family.symbols)

    @cache
    def solve_at(size: int) -> Answer | PacboundsError:
        try:
            return compute_upper_bound(replace(query, hypotheses=instantiate_class(family, {symbol: size})))
        except (InputError, NotApplicableError) as failure:
            return failure

    def require_answer(size: int) -> Answer:
        if isinstance(result := solve_at(size), PacboundsError):
            raise result
        return result

    def is_too_large(size: int) -> Decision:
        if size > _MAX_SIZE or isinstance(result := solve_at(size), PacboundsError):
            return Decision(True)
        return Decision(result.value > sample_count, math.log(sample_count) - math.log(result.value) + 1e-13)

    initial_size = next(
        (size for size in _STARTING_SIZES if isinstance(solve_at(size), Answer)), _STARTING_SIZES[8]
    )
    require_answer(initial_size)
    initial_size = (
        find_min_integer(
            lambda size: Decision(isinstance(solve_at(size), Answer)), initial_size // 2 + 1, initial_size
        )
        or initial_size
    )
    initial_answer = require_answer(initial_size)
    if initial_answer.value > sample_count:
        raise NotApplicableError(
            f"even {symbol} = {initial_size} needs {initial_answer.value:,} examples, by "
            f"{initial_answer.theorem}"
        )
    estimate = (
        max(initial_size, initial_size * sample_count // initial_answer.value)
        if is_too_large(_MAX_SIZE).holds
        else _MAX_SIZE
    )
    max_size = (find_min_integer(is_too_large, initial_size, min(estimate, _MAX_SIZE)) or 0) - 1
    answer, next_answer = require_answer(max_size), solve_at(max_size + 1)

    next_value, subject = (
        Math(f"{symbol} = {max_size + 1}"),
        t"A value of {Math(symbol)}, perhaps not the largest,",
    )
    if not isinstance(next_answer, Answer):
        outcome = t"{next_value} gets no answer: {next_answer}"
    elif max_size == _MAX_SIZE:
        outcome = t"the search ends there"
    else:
        outcome, subject = t"{next_value} needs {next_answer.value}", t"The largest {Math(symbol)}"
    return replace(answer, quantity=symbol, relation="<=", value=max_size).with_explanation(
        summary=t"{subject} for which {sample_count} examples suffice for {family.name}: "
        t"{describe_guarantee(query)}.",
        steps=[t"{Math(f'{symbol} = {max_size}')} needs {answer.value} examples, and {outcome}."],
    )

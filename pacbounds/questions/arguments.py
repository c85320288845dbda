"""The arguments that the questions share."""

from pacbounds.errors import InputError
from pacbounds.formula.conversion import FormulaLike
from pacbounds.numeric.evaluation import Number, format_value, is_symbolic, to_number, to_sympy
from pacbounds.numeric.rounding import round_to_integer
from pacbounds.questions.losses import LossRange
from pacbounds.questions.query import Target
from pacbounds.solvers.problem import is_less
from pacbounds.theorems.enums import Loss
from pacbounds.validation import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE_COUNT,
    PROBABILITY,
    RATE,
    UNCONSTRAINED,
    Constraint,
    validate_bool,
    validate_number,
    validate_rate,
)


def validate_probability(value: FormulaLike | None, name: str) -> Number:
    """Return a number in (0, 1), or a formula."""
    return validate_number(value, name, PROBABILITY)


def validate_sample_count(samples: FormulaLike | None) -> Number:
    """Return a positive integer, or a formula."""
    return validate_number(samples, "samples", POSITIVE_COUNT)


def select_gap_target(two_sided: bool) -> Target:
    """Validate `two_sided`."""
    return Target.GAP if validate_bool(two_sided, "two_sided") else Target.ONE_SIDED_GAP


def select_target(loss: LossRange, two_sided: bool, **targets: FormulaLike | None) -> tuple[Target, Number]:
    """Return the one target that is not None, and its value for a loss in [0, 1]."""
    names = [name for name, value in targets.items() if value is not None]
    if len(names) != 1:
        raise InputError(f"give exactly one of {', '.join(targets)}")
    target, gap_target = Target(names[0]), select_gap_target(two_sided)
    if target != Target.GAP and gap_target != Target.GAP:
        raise InputError(f"two_sided=False goes with gap, not with {target}")
    eps = _validate_loss(targets[target], target, PROBABILITY, loss, is_difference=target != Target.ERROR)
    return gap_target if target == Target.GAP else target, eps


def _validate_loss(
    value: FormulaLike | None,
    name: str,
    constraint: Constraint,
    loss: LossRange,
    *,
    is_difference: bool = False,
) -> Number:
    """Return a mean loss or a difference of two, rescaled to [0, 1], where it must satisfy `constraint`."""
    if loss.is_unit:
        return validate_number(value, name, constraint)
    number = validate_number(value, name, UNCONSTRAINED)
    try:
        return validate_number(loss.to_unit(number, is_difference=is_difference), name, constraint)
    except InputError:
        low, high = (format_value(loss.from_unit(end, is_difference=is_difference)) for end in (0, 1))
        raise InputError(
            f"for a loss in {loss.interval}, {name} must be {'at least' if constraint == RATE else 'above'} "
            f"{low} and below {high}, not {format_value(number)}"
        ) from None


def _validate_empirical_risk(
    value: FormulaLike | None, loss: LossRange, sample_count: Number | None
) -> Number:
    if not loss.is_unit:
        return _validate_loss(value, "train_error", RATE, loss)
    rate = validate_rate(value, "train_error", sample_count)
    if loss.kind == Loss.ZERO_ONE or is_symbolic(rate):
        return rate
    # A real-valued loss is no count, so it is never rounded down to one.
    exact_error = validate_number(value, "train_error", RATE)
    return exact_error if is_less(rate, exact_error) else rate


def validate_train_error(train_error: FormulaLike | None, error: Number, loss: LossRange) -> Number:
    """Return the training error that a sample size allows. The default is the least possible loss."""
    rate = 0 if train_error is None else _validate_empirical_risk(train_error, loss, None)
    if not (is_symbolic(rate) or is_symbolic(error) or is_less(rate, error)):
        lesser_text, greater_text = (format_value(loss.from_unit(value)) for value in (rate, error))
        raise InputError(f"train_error must be below error, and {lesser_text} is not below {greater_text}")
    return rate


def validate_mistakes(
    mistakes: FormulaLike | None, train_error: FormulaLike | None, sample_count: Number, loss: LossRange
) -> Number:
    """Return the total training loss. For the 0-1 loss, a training error becomes a count, rounded up."""
    if mistakes is not None and train_error is not None:
        raise InputError("give mistakes or train_error, not both")
    if mistakes is None and train_error is None:
        raise InputError("give the mistakes on the sample (0 if there were none), or train_error")
    if mistakes is None:
        total = _validate_empirical_risk(train_error, loss, sample_count) * sample_count
        if loss.kind == Loss.ZERO_ONE and not is_symbolic(total):
            return round_to_integer(to_sympy(total), {}, ceiling=True, at_least=True)
        return to_number(to_sympy(total))
    if not loss.is_unit:
        raise InputError(f"for a loss in {loss.interval}, give its mean as train_error, not mistakes")
    total = validate_number(mistakes, "mistakes", COUNT if loss.kind == Loss.ZERO_ONE else NON_NEGATIVE)
    if not (is_symbolic(total) or is_symbolic(sample_count)) and is_less(sample_count, total):
        raise InputError(
            f"there cannot be more mistakes than examples: {format_value(total)} of {sample_count}"
        )
    return total

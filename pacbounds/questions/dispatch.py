"""Which question a set of arguments asks: the one whose unknown they omit."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial

from pacbounds.answer import Answer
from pacbounds.errors import InputError, quote_value
from pacbounds.questions.generalization import failure_probability, gap, risk
from pacbounds.questions.sample_complexity import sample_size

type Question = Callable[..., Answer]

OPTIONS = ("learner", "observed", "two_sided", "loss")
"""The arguments that are not quantities, and so cannot be the axis of a plot."""
_RESERVED_ARGUMENTS = {"cls", "theorem", "digits"}


def select_question(arguments: Mapping[str, object]) -> Question:
    """Return the question that takes `arguments`, for any learner unless they name one."""
    question = _find_question(arguments)
    accepted_names = inspect.signature(question).parameters.keys() - _RESERVED_ARGUMENTS
    if unexpected_names := sorted(arguments.keys() - accepted_names):
        raise InputError(
            f"{quote_value(unexpected_names[0])} does not fit: give two of samples, error (or gap) "
            "and delta, "
            "and omit the one to solve for"
        )
    # All rows of a table are about the same learner, so listing the max-margin theorem does not select it.
    return partial(question, learner="any") if "learner" in accepted_names else question


def _find_question(arguments: Mapping[str, object]) -> Question:
    if "samples" not in arguments:
        return sample_size
    if "delta" not in arguments:
        return failure_probability
    return risk if arguments.keys() & {"mistakes", "train_error"} else gap

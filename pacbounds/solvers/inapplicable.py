"""Why a theorem does not answer, as data."""

from collections.abc import Iterable
from dataclasses import dataclass

from pacbounds.errors import NotApplicableError, UndefinedError
from pacbounds.numeric.evaluation import Environment, format_value, is_symbolic
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.rendering.document import Math, Prose, freeze_prose, join_prose
from pacbounds.rendering.text import render_inline_text

_MAX_VALUE_LENGTH = 40


@dataclass(frozen=True)
class Inapplicable:
    """The argument of a `NotApplicableError`. `reason` continues a sentence that starts with `theorem`."""

    theorem: str
    reason: Prose
    condition: CompiledRelation | None = None
    """The condition that failed, if that is the reason."""

    def __str__(self) -> str:
        return render_inline_text(t"{self.theorem} {self.reason:prose}")

    def __reduce__(self) -> tuple[type, tuple[str, Prose]]:
        return Inapplicable, (self.theorem, freeze_prose(self.reason))


def reject(theorem: str, reason: Prose, condition: CompiledRelation | None = None) -> NotApplicableError:
    """Return the error to raise when `theorem` does not apply."""
    return NotApplicableError(Inapplicable(theorem, reason, condition))


def get_inapplicable(error: Exception, theorem: str) -> Inapplicable:
    """Return the reason for which `theorem` raised `error`."""
    cause = error.args[0]
    return cause if isinstance(cause, Inapplicable) else Inapplicable(theorem, t"does not answer: {error}")


def is_decidable(condition: CompiledRelation, environment: Environment) -> bool:
    """Return whether every symbol of `condition` has a numeric value."""
    return all(symbol in environment and not is_symbolic(environment[symbol]) for symbol in condition.symbols)


def is_satisfied(condition: CompiledRelation, environment: Environment) -> bool:
    """Return whether `condition` is defined and certified."""
    values = Environment({symbol: environment[symbol] for symbol in condition.symbols}, environment.growth)
    try:
        return condition.decide(values).holds
    except UndefinedError:
        return False


def require_conditions(
    theorem: str, conditions: Iterable[CompiledRelation], environment: Environment
) -> None:
    """Raise `NotApplicableError` for the first decidable condition that fails."""
    for condition in conditions:
        if is_decidable(condition, environment) and not is_satisfied(condition, environment):
            values = [
                Math(f"{name} = {_abbreviate_value(environment[name])}") for name in sorted(condition.symbols)
            ]
            reason = (
                t"needs {Math(condition.relation, unevaluated=True)}, and here {join_prose(', ', values)}"
            )
            raise reject(theorem, reason, condition)


def _abbreviate_value(value: object) -> str:
    text = format_value(value)
    return text if len(text) < _MAX_VALUE_LENGTH else f"{text[: _MAX_VALUE_LENGTH - 3]}..."

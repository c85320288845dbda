"""Checks the steps of a certificate. This is the only code that can establish a claim."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pacbounds.errors import FormulaError
from pacbounds.verify.kernel.domain import Goal
from pacbounds.verify.kernel.point_check import satisfies_conditions
from pacbounds.verify.kernel.steps import apply_rule, read_step, read_values
from pacbounds.verify.kernel.terms import RuleError
from pacbounds.verify.kernel.translation import Statement


@dataclass
class CheckedStep:
    """A step that the kernel accepted: `goal` follows by `rule` from the steps numbered `premises`."""

    goal: Goal
    rule: str
    arguments: dict[str, Any]
    premises: list[int] = field(default_factory=list)


def replay_steps(statement: Statement, example: object, steps: Iterable[object]) -> list[CheckedStep]:
    """Check a proof of `statement`. Each step takes the first open goal, and puts its own goals first."""
    if not set(statement.integers) <= statement.variables:
        raise RuleError("a name in integers is not a variable")
    values = read_values(example, statement.syntax)
    is_constant = not any(value.variables for value in values.values())
    if not (is_constant and any(satisfies_conditions(c, c.translate()[0], values) for c in statement.cases)):
        raise RuleError("its example does not satisfy the conditions, which may contradict each other")
    checked_steps: list[CheckedStep] = []
    open_goals: list[tuple[Goal, CheckedStep | None]] = [
        (goal, None) for goal in statement.build_goals()[::-1]
    ]
    for number, step in enumerate(steps, 1):
        try:
            if not open_goals:
                raise RuleError("the proof is already complete")
            goal, parent = open_goals.pop()
            record = CheckedStep(goal, *read_step(step, statement.syntax))
            open_goals += [
                (subgoal, record) for subgoal in apply_rule(record.rule, goal, record.arguments)[::-1]
            ]
        except (RuleError, FormulaError) as error:
            raise RuleError(f"step {number} fails: {error}") from None
        checked_steps.append(record)
        if parent:
            parent.premises.append(number)
    if open_goals:
        raise RuleError(f"the steps end with {len(open_goals)} goal(s) still open")
    return checked_steps

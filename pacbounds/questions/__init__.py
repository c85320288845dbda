"""The questions that users ask."""

from pacbounds.questions.dimension import capacity
from pacbounds.questions.formulas import evaluate, find_order, order
from pacbounds.questions.generalization import failure_probability, gap, risk
from pacbounds.questions.max_capacity import largest
from pacbounds.questions.sample_complexity import sample_size
from pacbounds.questions.structural_risk import StructuralRisk, minimize_structural_risk
lazy from pacbounds.questions.derivation import derive

__all__ = [
    "StructuralRisk",
    "capacity",
    "derive",
    "evaluate",
    "failure_probability",
    "find_order",
    "gap",
    "largest",
    "minimize_structural_risk",
    "order",
    "risk",
    "sample_size",
]

"""Solving and relaxing inequalities, minimization and asymptotics. The kernel checks the results."""

lazy from pacbounds.symbolic.asymptotics import Order
lazy from pacbounds.symbolic.comparison import FormulaComparison, compare_formulas
lazy from pacbounds.symbolic.constants import BestConstant, find_best_constant
lazy from pacbounds.symbolic.derivation import ClosedForm, Derivation
lazy from pacbounds.symbolic.minimization import Minimum, minimize
lazy from pacbounds.symbolic.solving import solve

__all__ = [
    "BestConstant",
    "ClosedForm",
    "Derivation",
    "FormulaComparison",
    "Minimum",
    "Order",
    "compare_formulas",
    "find_best_constant",
    "minimize",
    "solve",
]

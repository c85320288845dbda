"""Comparison tables and plots of bounds."""

lazy from pacbounds.report.comparison import Comparison, compare
lazy from pacbounds.report.curves import plot

__all__ = ["Comparison", "compare", "plot"]

"""Evaluation of formulas, as exact values, enclosures or float arrays; and root finding."""

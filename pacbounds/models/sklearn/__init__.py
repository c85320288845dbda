"""Hypothesis classes of scikit-learn estimators."""

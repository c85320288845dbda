"""Hypothesis classes and predictions of PyTorch modules."""

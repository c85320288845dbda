"""Monte Carlo tests of generalization bounds on trained hypotheses."""

from pacbounds.experiments.runner import simulate
from pacbounds.experiments.simulation import Simulation

__all__ = ["Simulation", "simulate"]

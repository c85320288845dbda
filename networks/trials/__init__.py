"""Measure generalization: draw a target and a sample, train, and find the true error."""

from networks.trials.boxes import BoxTask
from networks.trials.discrete import FiniteTask, ShatteredTask, TableTask
from networks.trials.nets import NetTask
from networks.trials.one_dimensional import IntervalTask, SignChangeTask, StumpTask, ThresholdTask
from networks.trials.phi import BallTask, PhiTask
from networks.trials.radial_basis import CentresTask, UnitVectorTask
from networks.trials.regression import BoundedFiniteTask, LinearRegressionTask, RegressogramTask
from networks.trials.runner import learning_curve, run_trials
from networks.trials.statistics import TrialResults, compute_binomial_interval
from networks.trials.task import Outcome, Task

__all__ = [
    "BallTask",
    "BoundedFiniteTask",
    "BoxTask",
    "CentresTask",
    "FiniteTask",
    "IntervalTask",
    "LinearRegressionTask",
    "NetTask",
    "Outcome",
    "PhiTask",
    "RegressogramTask",
    "ShatteredTask",
    "SignChangeTask",
    "StumpTask",
    "TableTask",
    "Task",
    "ThresholdTask",
    "TrialResults",
    "UnitVectorTask",
    "compute_binomial_interval",
    "learning_curve",
    "run_trials",
]

"""The names under which the results file stores tasks. The strings on the right never change."""

from collections import ChainMap
from dataclasses import fields

from networks.trials.boxes import BoxTask
from networks.trials.discrete import FiniteTask, ShatteredTask, TableTask
from networks.trials.nets import NetTask
from networks.trials.one_dimensional import IntervalTask, SignChangeTask, StumpTask, ThresholdTask
from networks.trials.phi import BallTask, PhiTask
from networks.trials.radial_basis import CentresTask, UnitVectorTask
from networks.trials.regression import BoundedFiniteTask, LinearRegressionTask, RegressogramTask
from networks.trials.task import HoldoutTask, Task

STORED_CLASS_NAMES: dict[type, str] = {
    BallTask: "BallTask",
    BoundedFiniteTask: "BoundedFiniteTask",
    BoxTask: "BoxTask",
    CentresTask: "CentresTask",
    FiniteTask: "FiniteTask",
    IntervalTask: "IntervalTask",
    LinearRegressionTask: "LinearRegressionTask",
    NetTask: "NetTask",
    PhiTask: "PhiTask",
    RegressogramTask: "RegressogramTask",
    ShatteredTask: "ShatteredTask",
    SignChangeTask: "SignChangeTask",
    StumpTask: "StumpTask",
    TableTask: "TableTask",
    ThresholdTask: "ThresholdTask",
    UnitVectorTask: "UnitVectorTask",
}
# By the class that declares the field. A test checks that every built-in field is listed.
STORED_FIELD_NAMES: dict[type, dict[str, str]] = {
    Task: {"noise": "noise", "learner": "learner"},
    HoldoutTask: {"test_points": "tests"},
    BoxTask: {"inputs": "inputs"},
    CentresTask: {"centres": "centres", "inputs": "inputs", "placed": "placed", "kernel": "kernel"},
    FiniteTask: {"hypothesis_count": "hypotheses", "competitor_error": "rival_error"},
    IntervalTask: {"interval_count": "pieces"},
    LinearRegressionTask: {"inputs": "inputs"},
    NetTask: {"net": "net"},
    PhiTask: {"inputs": "inputs", "basis": "basis", "nonzero": "nonzero", "binary_inputs": "binary"},
    RegressogramTask: {"cell_count": "cells"},
    ShatteredTask: {"point_count": "points", "rare_mass": "rare"},
    SignChangeTask: {"change_count": "changes"},
    StumpTask: {"feature_count": "features"},
    TableTask: {"labellings": "labellings"},
    UnitVectorTask: {"centres": "centres", "inputs": "inputs"},
}


def serialize_task(task: Task) -> dict[str, object]:
    """Return the JSON object that identifies `task`. A user's class and fields keep their Python names."""
    cls = type(task)
    keys = ChainMap(*(STORED_FIELD_NAMES.get(base, {}) for base in cls.__mro__))
    record: dict[str, object] = {"task": STORED_CLASS_NAMES.get(cls, cls.__name__)}
    for field in fields(task):
        value = getattr(task, field.name)
        is_scalar = isinstance(value, int | float | str | None)
        record[keys.get(field.name, field.name)] = value if is_scalar else repr(value)
    return record | task.compute_digests()

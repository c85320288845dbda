"""The results file. The first release wrote the fixtures in `results_v1`, except `table`."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from shutil import copy

import numpy as np
import pytest

import networks
from networks.trials.task_format import STORED_CLASS_NAMES, STORED_FIELD_NAMES, serialize_task

SAMPLE_SIZES, STORED_TRIAL_COUNT, SEED = [12, 30], 3, 7
RADIAL_BASIS = networks.Radial("gaussian", [[0], [2]]) + networks.Linear()
TIED_NET = networks.convolutional_net(6, [(3, 1)], pool=True)
TASKS = {
    "ball": networks.BallTask(2, test_points=500),
    "box": networks.BoxTask(2),
    "box_searched": networks.BoxTask(3, noise=0.1),
    "centres": networks.CentresTask(3, placed="k_means", test_points=500),
    "finite": networks.FiniteTask(20, 0.1),
    "interval": networks.IntervalTask(2, noise=0.1),
    "net": networks.NetTask(networks.ThresholdNet.layers([2, 2, 1]), test_points=500),
    "net_tied": networks.NetTask(TIED_NET, test_points=500, learner="gradient"),
    "phi_halfplane": networks.PhiTask(2),
    "phi_max_margin": networks.PhiTask(2, networks.Polynomial(2), learner="max-margin", test_points=500),
    "phi_radial": networks.PhiTask(1, RADIAL_BASIS, test_points=500, learner="least-squares"),
    "phi_sparse": networks.PhiTask(6, nonzero=3),
    "shattered": networks.ShatteredTask(5, 0.2, learner="majority"),
    "sign_change": networks.SignChangeTask(3),
    "stump": networks.StumpTask(3, learner="fewest-mistakes", noise=0.1),
    "threshold": networks.ThresholdTask(),
    "unit_vector": networks.UnitVectorTask(3, 400),
    "bounded_finite": networks.BoundedFiniteTask(20, 0.1, noise=0.1),
    "linear_regression": networks.LinearRegressionTask(3),
    "regressogram": networks.RegressogramTask(3, noise=0.3, learner="largest-gap"),
    "table": networks.TableTask(np.tri(6), noise=0.2, learner="largest-one-sided-gap"),
}


def get_fixture(name):
    directory = "results_v2" if TASKS[name].has_real_loss else "results_v1"
    return Path(__file__).with_name(directory) / f"{name}.jsonl"


@pytest.mark.parametrize("name", TASKS)
def test_new_file_matches_fixture(tmp_path, name):
    path = tmp_path / "run.jsonl"
    networks.learning_curve(TASKS[name], SAMPLE_SIZES, STORED_TRIAL_COUNT, seed=SEED, results=path)
    actual, expected = (file.read_text().splitlines() for file in (path, get_fixture(name)))
    assert actual[0] == expected[0]
    actual_rows, expected_rows = (np.array(list(map(json.loads, lines[1:]))) for lines in (actual, expected))
    assert actual_rows == pytest.approx(expected_rows, abs=1e-7)


@pytest.mark.parametrize("name", TASKS)
def test_fixture_is_loaded_and_extended(tmp_path, name):
    fixture = get_fixture(name)
    path = Path(copy(fixture, tmp_path))
    curve = networks.learning_curve(
        TASKS[name], SAMPLE_SIZES, STORED_TRIAL_COUNT + 1, seed=SEED, results=path
    )
    actual_rows = [
        [point.samples, index, point.mistakes[index], point.disagreements[index], point.test_counts[index]]
        for point in curve
        for index in range(STORED_TRIAL_COUNT)
    ]
    assert actual_rows == list(map(json.loads, fixture.read_text().splitlines()[1:]))
    assert path.read_text().removeprefix(fixture.read_text()).count("\n") == len(SAMPLE_SIZES)


def test_version_1_rejects_real_mistake_count(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_text(get_fixture("finite").read_text() + "[12, 9, 0.5, 0.1, 0]\n")
    with pytest.raises(networks.NetworkError, match="invalid trial at line 8"):
        networks.learning_curve(TASKS["finite"], SAMPLE_SIZES, 1, seed=SEED, results=path)


def test_tables_list_every_task_and_field():
    public_types = [getattr(networks.trials, name) for name in networks.trials.__all__]
    task_types = {cls for cls in public_types if isinstance(cls, type) and issubclass(cls, networks.Task)}
    assert task_types - {networks.Task} == set(STORED_CLASS_NAMES) == set(map(type, TASKS.values()))
    for cls in task_types:
        listed_names = {name for base in cls.__mro__ for name in STORED_FIELD_NAMES.get(base, ())}
        assert listed_names == {field.name for field in fields(cls)}


def test_custom_task_keeps_its_own_names():
    @dataclass(frozen=True)
    class CustomTask(networks.IntervalTask):
        point_count: int = 4

    expected = {"task": "CustomTask", "noise": 0.0, "learner": "worst", "pieces": 1, "point_count": 4}
    assert serialize_task(CustomTask()) == expected

"""Seeds, workers, progress and the results file."""

import json
import os
import socket
import subprocess
import sys
import tracemalloc
from dataclasses import dataclass

import joblib
import numpy as np
import pytest
from scipy import stats

import networks
from networks.trials import runner, workers
from networks.trials.results import ResultsFile

TASK = networks.PhiTask(3, networks.Polynomial(2), noise=0.05, test_points=500)


def are_results_equal(first, second):
    return (first.errors == second.errors).all() and (first.mistakes == second.mistakes).all()


def create_pid_task():
    class PidTask(networks.Task):
        def trial(self, samples, rng):
            return networks.Outcome(0, 0.0, os.getpid())

    return PidTask()


@pytest.fixture(scope="module")
def serial_results():
    return networks.run_trials(TASK, 60, 40, seed=3, jobs=1)


def test_seed_determines_each_trial(serial_results):
    assert (networks.run_trials(TASK, 60, 10, seed=3).errors == serial_results.errors[:10]).all()
    assert are_results_equal(networks.learning_curve(TASK, [20, 60], 40, seed=3)[1], serial_results)
    assert not are_results_equal(networks.run_trials(TASK, 60, 40, seed=4), serial_results)


def test_worker_processes_match_serial_run(serial_results):
    assert are_results_equal(networks.run_trials(TASK, 60, 40, seed=3, jobs=2), serial_results)
    assert set(networks.run_trials(create_pid_task(), 1, 20, jobs=2).test_counts.tolist()) - {os.getpid()}


def test_dask_cluster_matches_serial_run(serial_results, cli):
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        address = cluster.scheduler_address
        with Client(address) as client:
            worker_pids = set(client.run(os.getpid).values())
        assert are_results_equal(networks.run_trials(TASK, 60, 40, seed=3, scheduler=address), serial_results)
        pids = set(networks.run_trials(create_pid_task(), 1, 20, scheduler=address).test_counts.tolist())
        assert pids & worker_pids
        assert pids <= worker_pids | {os.getpid()}
        command = "simulate", "boxes(2)", "--samples", 50, "--delta", 0.1, "--trials", 30, "--json"
        assert cli(*command, "--scheduler", address).json() == cli(*command).json()


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
def test_joblib_backend_matches_serial_run(serial_results, backend):
    with joblib.parallel_config(backend=backend):
        assert are_results_equal(networks.run_trials(TASK, 60, 40, seed=3, jobs=2), serial_results)


def test_worker_crash_raises_network_error():
    parent_pid = os.getpid()

    class CrashingTask(networks.Task):
        def trial(self, samples, rng):
            return networks.Outcome(0, 0.0) if os.getpid() == parent_pid else os._exit(1)

    with pytest.raises(networks.NetworkError, match="jobs=1"):
        networks.run_trials(CrashingTask(), 1, 20, jobs=2)


def test_unreachable_scheduler_raises(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as unlistened_socket:
        unlistened_socket.bind(("127.0.0.1", 0))
        with pytest.raises(ValueError, match="no Dask cluster"):
            networks.run_trials(
                TASK, 60, 5, scheduler=f"tcp://127.0.0.1:{unlistened_socket.getsockname()[1]}"
            )
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(ImportError, match=r"pacbounds\[dask\]"):
            networks.run_trials(
                TASK, 60, 5, scheduler=f"tcp://127.0.0.1:{unlistened_socket.getsockname()[1]}"
            )


def test_interrupted_run_resumes(tmp_path, monkeypatch):
    calls, path = [], tmp_path / "run.jsonl"

    @dataclass(frozen=True)
    class InterruptedTask(networks.ThresholdTask):
        def trial(self, samples, rng):
            calls.append(samples)
            if len(calls) == 26:
                raise KeyboardInterrupt
            return super().trial(samples, rng)

    monkeypatch.setattr(runner, "BATCH_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        networks.run_trials(InterruptedTask(), 30, 40, results=path, jobs=1)
    original_bytes = path.read_bytes()
    assert original_bytes.count(b"\n") == 1 + 25
    resumed_results = networks.run_trials(InterruptedTask(), 30, 40, results=path, jobs=1)
    assert len(calls) == 26 + 3 + 15  # Three stored trials are repeated as a check.
    assert path.read_bytes().startswith(original_bytes)
    assert are_results_equal(resumed_results, networks.run_trials(networks.ThresholdTask(), 30, 40))


def test_truncated_file_resumes(tmp_path, serial_results):
    path = tmp_path / "run.jsonl"
    networks.run_trials(TASK, 60, 6, seed=3, results=path)
    content = path.read_bytes()
    header_length = content.index(b"\n")
    for length in (
        0,
        30,
        header_length,
        header_length + 1,
        header_length + 9,
        len(content) - 2,
        len(content) - 1,
        len(content),
    ):
        path.write_bytes(content[:length])
        for trials in 8, 9, 3:
            resumed_results = networks.run_trials(TASK, 60, trials, seed=3, results=path)
            assert (resumed_results.errors == serial_results.errors[:trials]).all()
        assert path.read_bytes().startswith(content[:length])
    path.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert are_results_equal(networks.run_trials(TASK, 60, 40, seed=3, results=path), serial_results)


@pytest.mark.skipif(os.name != "posix", reason="requires RLIMIT_FSIZE")
def test_failed_write_keeps_stored_trials(tmp_path, serial_results):
    path = tmp_path / "run.jsonl"
    networks.run_trials(TASK, 60, 6, seed=3, results=path)
    original_bytes = path.read_bytes()
    script = f"""
import resource, networks
task = networks.PhiTask(3, networks.Polynomial(2), noise=0.05, test_points=500)
networks.run_trials(task, 60, 1)
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(original_bytes) + 40},) * 2)
networks.run_trials(task, 60, 40, seed=3, jobs=1, results={str(path)!r})
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "NetworkError: cannot access the results file" in process.stderr
    assert path.read_bytes().startswith(original_bytes)
    assert are_results_equal(networks.run_trials(TASK, 60, 40, seed=3, results=path), serial_results)


def test_concurrent_runs_append_to_one_file(tmp_path, serial_results):
    """Both runs wrote a header, and one was killed in the middle of a line."""
    path = tmp_path / "run.jsonl"
    networks.run_trials(TASK, 60, 2, seed=3, results=path)
    path.write_text(path.read_text() * 2)
    file = ResultsFile(path, TASK, [60], 3)
    path.write_text(path.read_text() + "[60, 2, ")
    file.append_trials(60, runner.run_batch(TASK, 3, 60, [3]))
    assert [index for _, index, _ in file.iter_trials()] == [0, 1, 0, 1, 3]
    assert are_results_equal(networks.run_trials(TASK, 60, 40, seed=3, results=path), serial_results)


def test_peak_memory_is_proportional_to_results(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "BATCH_SECONDS", 0.002)
    task, path = networks.ShatteredTask(2), tmp_path / "run.jsonl"
    networks.run_trials(task, 5, 2500, results=path, jobs=1)
    tracemalloc.start()
    networks.run_trials(task, 5, 5000, results=path, jobs=1, progress=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 5000


@pytest.mark.parametrize("outcome", [(0, float("nan")), (-1, 0.5), (61, 0.5), (0, 1.5)], ids=str)
def test_invalid_outcome_raises(outcome):
    class InvalidTask(networks.Task):
        def trial(self, samples, rng):
            return networks.Outcome(*outcome)

    with pytest.raises(ValueError, match="trial 0 of InvalidTask"):
        networks.run_trials(InvalidTask(), 60, 5)


@pytest.mark.parametrize("sizes", [[], range(1, 10**12), 60, "60", np.array(60)], ids=repr)
def test_invalid_sample_sizes_raise(sizes):
    with pytest.raises(ValueError, match="sample sizes"):
        networks.learning_curve(TASK, sizes)


def create_radial_task(centre):
    return networks.PhiTask(1, networks.Radial("gaussian", [[centre], [2]]), test_points=100)


@pytest.mark.parametrize(
    ("task", "samples", "seed", "cause"),
    [
        (create_radial_task(0), 61, 3, "samples"),
        (create_radial_task(0), 60, 4, "seed"),
        (create_radial_task(1), 60, 3, "features"),
        (TASK, 60, 3, "noise"),
    ],
)
def test_file_of_another_run_raises(tmp_path, task, samples, seed, cause):
    path = tmp_path / "run.jsonl"
    networks.run_trials(create_radial_task(0), 60, 3, seed=3, results=path)
    original_bytes = path.read_bytes()
    with pytest.raises(ValueError, match=f"another run, with {cause}"):
        networks.run_trials(task, samples, 5, seed=seed, results=path)
    assert path.read_bytes() == original_bytes


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda lines: ["x,y", "1,2"], "not a results file"),
        (lambda lines: ["", "my notes"], "not a results file"),
        (lambda lines: [lines[0].replace('"version": 1', '"version": 2')], "version 1"),
        (lambda lines: [*lines, "[61, 0, 0, 0.1, 500]"], "line 5"),
        (lambda lines: [*lines, "[60, 9, 0, NaN, 500]"], "line 5"),
        (lambda lines: [*lines, lines[0].replace('"seed": 0', '"seed": 1')], "line 5"),
        (lambda lines: [*lines, "[60, 1, 0, 0.9, 500]"], "different result"),
        (lambda lines: [lines[0], "[60, 0, 0, 0.9, 500]"], "does not reproduce"),
    ],
)
def test_invalid_file_raises_and_is_not_modified(tmp_path, edit, cause):
    path = tmp_path / "run.jsonl"
    networks.run_trials(TASK, 60, 3, results=path)
    assert json.loads(path.read_text().splitlines()[0])["version"] == 1
    path.write_text(text := "\n".join(edit(path.read_text().splitlines())) + "\n")
    with pytest.raises(ValueError, match=cause):
        networks.run_trials(TASK, 60, 5, results=path)
    assert path.read_text() == text


def test_progress_goes_to_standard_error(capsys, monkeypatch):
    monkeypatch.setattr(runner, "PROGRESS_DELAY_SECONDS", 0)
    monkeypatch.setattr(runner, "BATCH_SECONDS", 0)
    networks.run_trials(TASK, 60, 50, jobs=1)
    stdout, err = capsys.readouterr()
    assert not stdout
    assert err.splitlines()[-2:] == ["45 of 50 trials", "50 of 50 trials"]
    networks.run_trials(TASK, 60, 50, jobs=1, progress=False)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(("k", "n"), [(0, 10), (3, 10), (10, 10), (57, 1000)])
def test_binomial_interval_matches_scipy(k, n):
    expected = stats.binomtest(k, n).proportion_ci(0.99, "exact")
    assert np.array(networks.compute_binomial_interval(k, n, 0.01)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"trials": 0},
        {"trials": 10**9},
        {"seed": -1},
        {"seed": 0.5},
        {"jobs": 0},
        {"jobs": 10**6},
        {"scheduler": ""},
        {"results": ""},
        {"progress": "no"},
    ],
    ids=str,
)
def test_invalid_option_is_named_in_error(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        networks.run_trials(TASK, 60, **options)

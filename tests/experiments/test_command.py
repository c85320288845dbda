"""`pacbounds simulate`, and the plot."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from shutil import copy

import numpy as np
import pytest

import pacbounds as pb
from pacbounds.report.measured import plot_measured

COMMAND = "simulate", "halfspaces(2)", "--samples", 150, "--delta", "5%", "--trials", 200, "--seed", 1


def test_exit_status_and_json(cli):
    upheld_run, refuted_run = cli(*COMMAND, "--json"), cli(*COMMAND, "--error", 0.02, "--json")
    assert (upheld_run.status, refuted_run.status) == (0, 1)
    certified_answer = cli("risk", *COMMAND[1:6], "--mistakes", 0, "--json").json()
    assert (upheld_run.json()["error"], upheld_run.json()["theorem"]) == (
        certified_answer["value"],
        certified_answer["theorem"],
    )
    simulation = pb.simulate("halfspaces(2)", samples=150, delta=0.05, trials=200, seed=1)
    assert refuted_run.json()["failures"] == (simulation.errors > 0.02).sum()
    assert refuted_run.json()["looseness"] < 1 < upheld_run.json()["looseness"]


def test_text_names_concrete_class(cli):
    result = cli("simulate", "vc(4)", *COMMAND[2:])
    assert result.out.startswith("upheld: 0 failures in 200 trials\n")
    assert "vc(4), as halfspaces on 3 inputs" in result.out


def test_custom_bound_and_named_theorem(cli):
    assert cli(*COMMAND, "--tail", "exp(-m*eps)", "--event", "consistent").status == 1
    assert cli(*COMMAND, "--theorem", "max_margin", "--json").json()["learner"] == "max-margin"


def test_results_file_is_extended_and_validated(cli, tmp_path):
    path = tmp_path / "run.jsonl"
    cli(*COMMAND, "--trials", 50, "--results", path)
    assert cli(*COMMAND, "--results", path).out == cli(*COMMAND).out
    assert len(path.read_text().splitlines()) == 201
    other_seed_run = cli(*COMMAND, "--seed", 2, "--results", path)
    assert (other_seed_run.status, other_seed_run.out) == (2, "")
    assert "seed 1 and not 2" in other_seed_run.err


@pytest.mark.parametrize(
    "arguments",
    [
        ("--trials", "many"),
        ("--plot", "a.gif"),
        ("--jobs", 0),
        ("--json", "--latex"),
        ("--results", "no/such/run"),
        ("--results", "."),
        ("--test-points", "0"),
    ],
)
def test_invalid_input_prints_one_line(cli, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli(*COMMAND, *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("name", "cls", "options"),
    [
        ("halfspaces", "halfspaces(2)", ()),
        ("rbf", "rbf(3)", ("--test-points", 500)),
        ("finite", "finite(50)", ("--error", 0.05)),
        ("hard", "vc(5)", ("--error", 0.05, "--distribution", "hard")),
        ("equivalence_net", "equivalence_net(6, 5)", ("--test-points", 500)),
    ],
)
def test_version_1_results_file_resumes(cli, tmp_path, name, cls, options):
    """Each fixture has 5 trials, and was written by the first release."""
    fixture = Path(__file__).with_name("results_v1") / f"{name}.jsonl"
    path = Path(copy(fixture, tmp_path))
    command = "simulate", cls, *options, "--samples", 40, "--delta", 0.05, "--seed", 7, "--trials", 7
    resumed_result, expected = (
        cli(*command, "--json", "--results", path).json(),
        cli(*command, "--json").json(),
    )
    assert resumed_result["mean_error"] == pytest.approx(expected["mean_error"], abs=1e-7)
    assert path.read_bytes().startswith(fixture.read_bytes())
    assert len(path.read_text().splitlines()) == 1 + 7


def count_live_processes(group_id):
    rows = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "stat="], text=True).splitlines()
    return sum(int(pgid) == group_id and not state.startswith("Z") for pgid, state in map(str.split, rows))


def wait_until(predicate, timeout=120):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.skipif(os.name != "posix", reason="requires process groups")
@pytest.mark.parametrize("signal_name", ["SIGTERM", pytest.param("SIGKILL", marks=pytest.mark.slow)])
def test_terminated_command_leaves_no_process(tmp_path, signal_name):
    path = tmp_path / "run.jsonl"
    arguments = "simulate finite(1000) --samples 50 --delta 0.05 --trials 10000000 --jobs 2 --results"
    command = [sys.executable, "-c", "from pacbounds.cli.app import main; main()", *arguments.split(), path]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        try:
            # The header and the first three trials come from the parent, and later lines from workers.
            wait_until(lambda: path.exists() and path.read_bytes().count(b"\n") > 4)
            assert count_live_processes(process.pid) >= 3
            process.send_signal(signal.Signals[signal_name])
            wait_until(lambda: count_live_processes(process.pid) == 0)
        finally:
            if count_live_processes(process.pid):
                os.killpg(process.pid, signal.SIGKILL)


def test_failed_plot_keeps_previous_file(cli, tmp_path, monkeypatch):
    def write_partially(figure, path, **options):
        Path(path).write_bytes(b"partial")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", write_partially)
    path = tmp_path / "plot.png"
    path.write_bytes(b"previous")
    result = cli("simulate", "finite(5)", "--samples", 16, "--delta", 0.1, "--trials", 5, "--plot", path)
    assert (result.status, path.read_bytes()) == (2, b"previous")


@pytest.mark.parametrize("options", [{"samples": 8}, {"samples": ["m"]}, {"samples": [0]}, {"theorems": 3}])
def test_invalid_plot_argument_raises(options):
    with pytest.raises(pb.PacboundsError):
        plot_measured(pb.simulate("finite(5)", samples=16, delta=0.1, trials=5), **options)


def test_custom_theorem_name_is_escaped():
    theorem = pb.tail_bound("5*(1 - eps)^m", event="consistent", name="a`x^2`_<b>")
    simulation = pb.simulate("finite(5)", samples=16, delta=0.1, trials=5, theorem=theorem)
    assert "a`x^2`_<b>" in str(simulation)
    assert r"a\`x^2\`\_\<b\>" in simulation._repr_markdown_()


def test_latex_compiles(cli, pdflatex):
    assert pdflatex(cli(*COMMAND, "--standalone").out).exists()


def test_plot_shows_errors_below_bounds():
    simulation = pb.simulate("intervals()", samples=160, delta=0.05, trials=100)
    lines = {line.get_label(): line for line in plot_measured(simulation).axes[0].lines}
    sizes, quantiles = lines["1 − δ quantile"].get_data()
    assert list(sizes) == [10, 20, 40, 80, 160, 320]
    assert quantiles[4] == np.sort(simulation.errors)[94]
    certified_bounds, classical_bounds = (
        np.interp(sizes, *lines[name].get_data()) for name in ("certified", "blumer_tail")
    )
    assert (quantiles < certified_bounds).all()
    assert (certified_bounds < classical_bounds).all()


def test_notebook_displays_plot():
    from IPython.core.formatters import DisplayFormatter

    simulation = pb.simulate("thresholds()", samples=16, delta=0.1, trials=10)
    formats, _ = DisplayFormatter().format(plot_measured(simulation, samples=[8], theorems=[]))
    assert "image/png" in formats


@pytest.mark.parametrize(
    "arguments",
    [
        ("finite(1)",),
        ("rbf(12, placed='adaptive')", "--error", 0.4),
        ("vc(3)", "--noise", 0.1, "--distribution", "hard"),
    ],
)
def test_plot_is_saved(cli, tmp_path, arguments):
    result = cli(
        "simulate", *arguments, "--samples", 64, "--delta", 0.1, "--trials", 10, "--plot", tmp_path / "a.png"
    )
    assert result.status == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")

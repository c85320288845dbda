"""The program as a process: its standard streams, its exit status and its interpreter options."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pacbounds.cli.app import build_app

XOR = "x,y,label\n0,0,0\n1,0,1\n0,1,1\n1,1,0\n"


def run_process(*arguments, environment=None, **options):
    command = [sys.executable, "-c", "from pacbounds.cli.app import main; main()", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(command, env=os.environ | (environment or {}), **options)


def test_command_names_are_stable():
    expected = "capacity certify check classes compare derive eval failure gap largest latex plot prove risk "
    expected += "samples shatter show simulate solve theorems"
    assert {command.name for command in build_app().registered_commands} >= set(expected.split())


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_unencodable_output_is_escaped(encoding):
    environment = {"PYTHONIOENCODING": encoding}
    assert run_process("--help", environment=environment).returncode == 0
    result = run_process("shatter", "-", "--labels", "label", input=XOR.encode(), environment=environment)
    assert (result.returncode, result.stderr) == (1, b"") and rb"\u03c6(p1)" in result.stdout


def test_closed_stdin_exits_with_status_2():
    result = run_process("shatter", "-", preexec_fn=lambda: os.close(0))
    assert (result.returncode, result.stderr) == (2, b"pacbounds: cannot read standard input: it is closed\n")


def test_closed_stdout_keeps_exit_status():
    result = run_process("--help", preexec_fn=lambda: os.close(1))
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["prove", "x^2 >= 0"], 0),
        (["--help"], 0),
        (["shatter", "-", "--labels", "label"], 1),
        (["shatter", "-"], 2),
    ],
)
def test_closed_pipe_keeps_exit_status(arguments, expected):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as pipe:
        assert run_process(*arguments, input=XOR.encode(), stdout=pipe, stderr=pipe).returncode == expected


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_failed_write_exits_with_status_2():
    with Path("/dev/full").open("wb") as device:
        result = run_process("--version", stdout=device)
    assert result.returncode == 2 and b"No space left" in result.stderr


def test_commands_run_without_docstrings():
    environment = {"PYTHONOPTIMIZE": "2"}
    assert b"shatter" in run_process("--help", environment=environment).stdout
    result = run_process("shatter", "-", "--columns", "x,y", input=XOR.encode(), environment=environment)
    assert result.stdout.startswith(b"14 of the 16")

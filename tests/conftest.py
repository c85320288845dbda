import importlib
import json
import os
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run, and no deadline: tests never measure time.
settings.register_profile(
    "steady", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("steady")


def skip_outside_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI needs it")
    pytest.skip(reason)


@dataclass
class Run:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process."""
    from pacbounds.cli.app import run

    def invoke(*arguments):
        status = run([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def pdflatex(tmp_path):
    """Compiles a document, and fails the test with TeX's log if it does not compile."""
    if not shutil.which("pdflatex"):
        skip_outside_ci("pdflatex is not installed")

    def compile_document(source):
        (tmp_path / "document.tex").write_text(source, encoding="utf-8")
        command = [
            "pdflatex",
            "-interaction=nonstopmode",
            "-halt-on-error",
            "-no-shell-escape",
            "document.tex",
        ]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert process.returncode == 0, process.stdout[-2000:]
        return tmp_path / "document.pdf"

    return compile_document


@pytest.fixture(scope="session")
def torch():
    try:
        return importlib.import_module("torch")
    except ModuleNotFoundError:
        skip_outside_ci("torch is not installed")

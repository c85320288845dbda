"""The package as users get it: from a wheel or a git URL, in a clean environment, outside the checkout."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXTRAS = {
    "sklearn": "import networks; networks.PhiNetClassifier().fit([[0], [1], [2], [3]], [0, 0, 1, 1])",
    "torch": "import pacbounds as pb, torch; pb.from_model(torch.nn.Linear(3, 1), torch.zeros(1, 3)).vc",
    "dask": "import distributed",
}
pytestmark = pytest.mark.slow


def run_process(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr[-2000:]
    return process.stdout


@pytest.fixture
def directory():
    with tempfile.TemporaryDirectory() as name:
        run_process(sys.executable, "-m", "venv", Path(name) / "env")
        yield Path(name)


def check_main_commands(directory, *launcher, **options):
    program = *launcher, directory / "env" / "bin" / "pacbounds"
    question = ["phi_net(200)", "--error", "1/4", "--train-error", "1/8", "--delta", "8*exp(-300)", "--json"]
    assert (
        json.loads(run_process(*program, "samples", *question, cwd=directory, **options))["value"] == 31_090
    )
    assert (
        json.loads(run_process(*program, "show", "vc_tolerant", "--json", cwd=directory, **options))["status"]
        == "proved"
    )
    cube = "\n".join(",".join(f"{corner:06b}") for corner in range(64))
    assert (
        json.loads(run_process(*program, "shatter", "-", "--json", input=cube, cwd=directory, **options))[
            "value"
        ]
        == 15_028_134
    )
    derivation = run_process(
        *program, "derive", r"2 H e^{-2 \epsilon^2 m} \le \delta", "--latex", cwd=directory, **options
    )
    assert r"\ln" in derivation
    run_process(*program, "prove", "ln(x) < x", "--where", "x > 0", cwd=directory, **options)
    run_process(
        *program,
        "simulate",
        "halfspaces(2)",
        "--samples",
        50,
        "--delta",
        0.05,
        "--trials",
        20,
        cwd=directory,
        **options,
    )


def test_wheel_in_a_read_only_directory(directory):
    run_process(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", directory, ROOT)
    (wheel,) = directory.glob("*.whl")
    assert {"pacbounds/py.typed", "networks/py.typed"} <= set(zipfile.ZipFile(wheel).namelist())
    run_process(directory / "env" / "bin" / "pip", "install", wheel)
    run_process("chmod", "-R", "a-w", directory / "env")
    # File permissions apply to root only without the capability CAP_DAC_OVERRIDE.
    launcher = ["setpriv", "--bounding-set", "-dac_override"] * (os.getuid() == 0)
    assert subprocess.run([*launcher, "touch", directory / "env" / "probe"], capture_output=True).returncode
    check_main_commands(directory, *launcher, env={"HOME": str(directory / "env"), "PATH": os.defpath})
    missing_extra_run = subprocess.run(
        [directory / "env" / "bin" / "python", "-c", EXTRAS["sklearn"]],
        capture_output=True,
        text=True,
        cwd=directory,
    )
    assert 'pip install "pacbounds[sklearn]"' in missing_extra_run.stderr


def test_git_url_with_each_extra(directory):
    for extra, program in EXTRAS.items():
        run_process(
            directory / "env" / "bin" / "pip", "install", f"pacbounds[{extra}] @ git+file://localhost{ROOT}"
        )
        run_process(directory / "env" / "bin" / "python", "-c", program, cwd=directory)
        check_main_commands(directory)

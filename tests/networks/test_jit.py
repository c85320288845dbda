"""Kernels compile and run whatever the state of numba's cache directory."""

import os
import subprocess
import sys

import numpy as np
import pytest

from networks.jit import compile_kernel

SCRIPT = """
from networks.jit import compile_kernel

@compile_kernel
def double_value(x):
    return 2 * x

{setup}
print(double_value(21))
"""


def run_kernel_script(directory, cache_directory, setup=""):
    script = directory / "script.py"
    script.write_text(SCRIPT.format(setup=setup), encoding="utf-8")
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(cache_directory),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    process = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return int(process.stdout)


def test_kernel_is_cached_in_writable_directory(tmp_path):
    assert run_kernel_script(tmp_path, tmp_path / "cache") == 42
    assert list(tmp_path.rglob("*.nbc"))


def test_kernel_runs_without_writable_cache_directory(tmp_path):
    (tmp_path / "file").touch()
    assert run_kernel_script(tmp_path, tmp_path / "file" / "cache") == 42
    assert not list(tmp_path.rglob("*.nbc"))


def test_kernel_runs_when_cache_write_fails(tmp_path):
    pytest.importorskip("resource")
    setup = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert run_kernel_script(tmp_path, tmp_path / "cache", setup) == 42
    assert not list(tmp_path.rglob("*.nbc"))


def test_options_override_defaults():
    def allocate_zeros(size):
        return np.zeros(size)

    assert compile_kernel(allocate_zeros, _nrt=True)(3).tolist() == [0, 0, 0]

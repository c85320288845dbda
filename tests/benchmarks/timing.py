"""Timing and table output, shared by the benchmarks."""

import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("pacbounds")


def measure_cpu_times(function, cases):
    """Return the CPU time of `function` on each case but the first, which is the warm-up."""
    function(cases[0])
    times = []
    for case in cases[1:]:
        start = time.process_time()
        function(case)
        times.append(time.process_time() - start)
    return times


def measure_peak_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure_command(*arguments, repeats=3):
    """Return the median wall time of a command, and its peak memory in megabytes."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        assert os.waitstatus_to_exitcode(status) in (0, 1), arguments
    return statistics.median(times), usage.ru_maxrss / 1024


def format_duration(elapsed):
    if elapsed >= 0.1:
        return f"{elapsed:.3g} s"
    return f"{elapsed * 1e3:.2g} ms" if elapsed >= 1e-3 else f"{elapsed * 1e6:.0f} µs"


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))

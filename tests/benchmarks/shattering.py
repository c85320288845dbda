"""Compare dichotomy counting with plain-Python deletion-restriction and an incremental LP.

Times are CPU seconds on one thread with the kernels loaded, except in the rows marked "wall clock".
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from math import gcd
from pathlib import Path

import numpy as np

from networks import Polynomial, count_dichotomies
from tests.networks.shattering.oracles import THRESHOLD_FUNCTION_COUNTS, build_cube, dot

LP_TIMEOUT_SECONDS = 3


def count_by_deletion(vectors):
    lines = {}
    for vector in vectors:
        if divisor := gcd(*vector):
            divisor *= 1 if next(x for x in vector if x) > 0 else -1
            lines[tuple([x // divisor for x in vector])] = None
    lines = list(lines)
    if len(lines) < 3 or len(lines[0]) == 2:
        return 2 * len(lines) or 1
    total = 1
    for i, pivot in enumerate(lines):
        column = next(k for k, x in enumerate(pivot) if x)
        other_columns = [k for k in range(len(pivot)) if k != column]
        total += count_by_deletion(
            [[v[k] * pivot[column] - v[column] * pivot[k] for k in other_columns] for v in lines[:i]]
        )
    return total


def count_by_incremental_lp(vectors):
    """Extend each realizable labelling by one point, with warm-started HiGHS. Return None on timeout."""
    import highspy

    matrix, infinity = np.array(vectors, float), highspy.kHighsInf
    width = matrix.shape[1]
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.addVars(width, np.full(width, -infinity), np.full(width, infinity))
    for row in matrix:
        solver.addRow(-infinity, infinity, width, np.arange(width, dtype=np.int32), row)
    deadline = time.process_time() + LP_TIMEOUT_SECONDS

    def extend_labelling(i, weights, signs=(1, -1)):
        if i == len(matrix):
            return 1
        if time.process_time() > deadline:
            raise TimeoutError
        total = 0
        for sign in signs:
            solver.changeRowBounds(i, *((1, infinity) if sign > 0 else (-infinity, -1)))
            if sign * matrix[i] @ weights > 1e-6:
                total += extend_labelling(i + 1, weights)
            elif solver.run() is not None and solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                total += extend_labelling(i + 1, np.array(solver.getSolution().col_value))
        solver.changeRowBounds(i, -infinity, infinity)
        return total

    try:
        return 2 * extend_labelling(0, np.zeros(width), (1,))
    except TimeoutError:
        return None


def measure_time(function, repeats=1, clock=time.process_time):
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = function()
        seconds.append(clock() - start)
    return result, min(seconds)


def sample_grid(count, inputs, side):
    rng, points = random.Random(1), set()
    while len(points) < count:
        points.add(tuple(rng.randrange(side) for _ in range(inputs)))
    return rng.sample(sorted(points), count)


def apply_affine_map(points, size):
    rng, width = random.Random(1), len(points[0])
    matrix = [[Fraction(rng.randint(-size, size), 1000) for _ in range(width + 1)] for _ in range(width)]
    return [[dot(row, (1, *point)) for row in matrix] for point in points]


def benchmark_against_baselines():
    outlier_points = [
        (*point[:-1], point[-1] * (1 + 10**12 * (i % 7 == 0)))
        for i, point in enumerate(sample_grid(60, 4, 5))
    ]
    cases = [
        ("4-cube", build_cube(4), 1),
        ("5-cube", build_cube(5), 1),
        ("30 points of a 5³ grid", sample_grid(30, 3, 5), 1),
        ("1,500 points of a 60² grid", sample_grid(1500, 2, 60), 1),
        ("200 points of a 9³ grid", sample_grid(200, 3, 9), 1),
        ("70 points of a 5⁴ grid", sample_grid(70, 4, 5), 1),
        ("60 points of a 5⁴ grid, some moved by 10¹²", outlier_points, 1),
        ("32 points of a 3⁶ grid", sample_grid(32, 6, 3), 1),
        ("24 vertices of the 8-cube", sample_grid(24, 8, 2), 1),
        ("40 points of an 8² grid, degree 2", sample_grid(40, 2, 8), 2),
    ]
    print("| points | dichotomies | pacbounds | deletion-restriction | ratio | incremental LP |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, points, degree in cases:
        basis = Polynomial(degree)
        vectors = [list(map(int, row)) for row in basis.exact_features(points)]
        count, seconds = measure_time(lambda p=points, b=basis: count_dichotomies(p, b, threads=1).value, 5)
        baseline_count, baseline = measure_time(lambda v=vectors: count_by_deletion(v))
        lp_count, lp_time = measure_time(lambda v=vectors: count_by_incremental_lp(v))
        assert baseline_count == count
        lp_text = (
            f"over {LP_TIMEOUT_SECONDS} s"
            if lp_count is None
            else f"{lp_time:.2g} s{'' if lp_count == count else ' (wrong)'}"
        )
        times = f"{seconds:.2g} s | {baseline:.2g} s | {baseline / seconds:.0f}x"
        print(f"| {name} | {count:,} | {times} | {lp_text} |")


def run_python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout


def benchmark_large_inputs():
    print("| task | pacbounds |\n|---|--:|")
    cubes = [("6-cube", build_cube(6), 6), ("7-cube", build_cube(7), 7), ("8-cube", build_cube(8), 8)]
    cubes.append(
        ("7-cube under an affine map with 20-digit entries", apply_affine_map(build_cube(7), 10**20), 7)
    )
    for name, points, inputs in cubes:
        count, seconds = measure_time(lambda p=points: count_dichotomies(p, threads=1).value, 3)
        assert count == THRESHOLD_FUNCTION_COUNTS[inputs]
        print(f"| count the {name} | {seconds:.2g} s |")
    for mode, count_expression, function in (
        ("in batches", "len(x.labels)", "dichotomy_batches"),
        ("one by one", "1", "dichotomies"),
    ):
        code = f"""
import networks, resource, time
next(networks.{function}({build_cube(6)}))
start = time.process_time()
count = sum({count_expression} for x in networks.{function}({build_cube(6)}))
print(count, time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"""
        count, seconds, kilobytes = map(float, run_python("-c", code).split())
        assert count == THRESHOLD_FUNCTION_COUNTS[6]
        print(f"| list the 6-cube with witnesses, {mode} | {seconds:.2g} s, {kilobytes / 1024:.0f} MB |")
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "cube.csv")).write_text(
            "".join(",".join(map(str, p)) + "\n" for p in build_cube(5))
        )
        command = "-c", "from pacbounds.cli.app import main; main()", "shatter", str(path)
        _, seconds = measure_time(
            lambda: run_python(*command, NUMBA_CACHE_DIR=directory), 3, time.perf_counter
        )
    print(f"| `pacbounds shatter` on the 5-cube, nothing compiled, wall clock | {seconds:.2g} s |")
    long_counts = [("70 points of a 3⁷ grid", sample_grid(70, 7, 3)), ("3⁶ grid", sample_grid(3**6, 6, 3))]
    for name, points in long_counts:
        serial_time, parallel_time = (
            measure_time(lambda p=points, n=threads: count_dichotomies(p, threads=n), 1, time.perf_counter)[1]
            for threads in (1, 2)
        )
        times = f"{serial_time:.2g} s, {parallel_time:.2g} s: {serial_time / parallel_time:.2f}x"
        print(f"| {name}, on 1 and 2 threads, wall clock | {times} |")


if __name__ == "__main__":
    sys.setrecursionlimit(10_000)  # The LP recurses once for each point.
    count_dichotomies(build_cube(4), method="compiled")
    benchmark_against_baselines()
    print()
    benchmark_large_inputs()

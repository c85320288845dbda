"""Benchmark `self_structure` against sparse recovery methods: python -m tests.benchmarks.structuring

Each method returns a mask of the columns that it selects. It attains the optimum if the selection fits the
targets exactly and has the known minimum size. The baselines get unit-norm columns, which favours them.
"""

import os
import warnings
from contextlib import contextmanager
from pathlib import Path
from time import process_time

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from sklearn.linear_model import lars_path, orthogonal_mp

import networks
from tests.networks.structuring.problems import (
    CIRCLE_ROWS,
    PARITY_ROWS,
    make_circles,
    make_parity,
    make_sparse_polynomial,
)

MILP_SECONDS = 2


def normalize_problem(X, y, basis):
    P = basis.features(X)
    return P / np.linalg.norm(P, axis=0), y / np.linalg.norm(y)


def run_self_structure(X, y, basis):
    return networks.self_structure(X, y, basis).weights != 0


def run_low_effort_self_structure(X, y, basis):
    return networks.self_structure(X, y, basis, effort=0.008).weights != 0


def run_matching_pursuit(X, y, basis):
    return abs(orthogonal_mp(*normalize_problem(X, y, basis), tol=1e-16)) > 1e-7


def run_lasso_path(X, y, basis):
    P, y = normalize_problem(X, y, basis)
    # The path stops at an absolute penalty, so scaling y up brings it closer to the exact fit.
    return abs(lars_path(P, 1e6 * y, method="lasso", return_path=False)[2]) > 0.1


def run_basis_pursuit(X, y, basis):
    P, y = normalize_problem(X, y, basis)
    parts = linprog(np.ones(2 * P.shape[1]), A_eq=np.hstack([P, -P]), b_eq=y).x
    return np.ones(P.shape[1], bool) if parts is None else abs(np.subtract(*np.split(parts, 2))) > 1e-7


def run_milp(X, y, basis, big_m=10):
    P, y = normalize_problem(X, y, basis)
    size = P.shape[1]
    eye, is_indicator = np.eye(size), np.repeat([0, 1], size)
    solution = milp(
        is_indicator,
        integrality=is_indicator,
        bounds=Bounds(np.repeat([-big_m, 0], size), np.repeat([big_m, 1], size)),
        constraints=[
            LinearConstraint(np.hstack([P, 0 * P]), y, y),
            LinearConstraint(np.block([[eye, -big_m * eye], [-eye, -big_m * eye]]), ub=0),
        ],
        options={"time_limit": MILP_SECONDS},
    ).x
    return np.ones(size, bool) if solution is None else solution[size:] > 0.5


METHODS = {
    "self_structure": run_self_structure,
    "self_structure, effort=0.008": run_low_effort_self_structure,
    "scikit-learn OMP": run_matching_pursuit,
    "scikit-learn Lasso path": run_lasso_path,
    "basis pursuit (HiGHS)": run_basis_pursuit,
    f"MILP (HiGHS, {MILP_SECONDS} s limit)": run_milp,
}


def build_suites():
    """Return lists of (points, targets, degree, known minimum size), keyed by suite name."""
    table = [(*make_parity(inputs, count), degree, 1) for inputs, degree, count in PARITY_ROWS]
    return {
        "tables 6.1 and 6.2": table + [(*make_circles(count), degree, 2) for degree, count in CIRCLE_ROWS],
        "radii 3 and 7": [(*make_circles(count, (3, 7)), degree, 2) for degree, count in CIRCLE_ROWS],
        "3 terms of 91, 20 points": [
            (*make_sparse_polynomial(20, 12, 3, seed)[:2], 12, 3) for seed in range(10)
        ],
        "8 terms of 91, 30 points": [
            (*make_sparse_polynomial(30, 12, 8, seed)[:2], 12, 8) for seed in range(10)
        ],
    }


def measure_method(method, problems):
    times, optimal_count = [], 0
    for X, y, degree, minimum_size in problems:
        basis = networks.Polynomial(degree)
        start = process_time()
        selection_mask = method(X, y, basis)
        times.append(process_time() - start)
        P, y = normalize_problem(X, y, basis)
        residual = P[:, selection_mask] @ np.linalg.lstsq(P[:, selection_mask], y)[0] - y
        optimal_count += bool(selection_mask.sum() <= minimum_size and np.linalg.norm(residual) < 1e-8)
    return f"{optimal_count}/{len(problems)}, {1000 * np.mean(times):.1f} ms (worst {1000 * max(times):.1f})"


@contextmanager
def suppress_stdout():
    """HiGHS writes debugging lines straight to the standard output."""
    stdout_descriptor = os.dup(1)
    with Path(os.devnull).open("w") as null_file:
        os.dup2(null_file.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(stdout_descriptor, 1)
        os.close(stdout_descriptor)


def main():
    warnings.simplefilter("ignore")  # the baselines warn about every dependent column
    problems = build_suites()
    print("| optimum found, mean CPU time | " + " | ".join(problems) + " |")
    print("|---" * (len(problems) + 1) + "|")
    for name, method in METHODS.items():
        with suppress_stdout():
            method(*make_circles(5), networks.Polynomial(3))  # imports
            cells = [measure_method(method, suite) for suite in problems.values()]
        print(f"| {name} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()

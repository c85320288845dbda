"""Count the chambers of a hyperplane arrangement, with the fastest method for each connected component."""

import time
from dataclasses import dataclass
from fractions import Fraction
from math import inf, prod, sqrt

import numpy as np
from flint import fmpz_mat, nmod_mat

import networks.shattering.cost as cost
from networks.parallel import WorkerPool
from networks.shattering.deletion import count_by_big_integers
from networks.shattering.symmetry import SymmetryGroup, find_symmetries
from networks.shattering.vectors import SCREENING_PRIME, Tableau, Vector, find_components, find_pivot_columns
lazy from networks.shattering.compiled_count import count_chambers_compiled
lazy from networks.shattering.orbits import count_by_orbits

METHODS = ("auto", "big-integer", "compiled", "symmetric")
MINOR_SIZE = 48


class JitLoadPolicy:
    """Runs the first small job in Python, because loading a kernel takes 0.6 s and compiling it longer."""

    def __init__(self, first_job_seconds: float) -> None:
        self.first_job_seconds = first_job_seconds
        self.interpreted_seconds = 0.0
        self.is_loaded = False

    def prefers_python(self, seconds: Fraction) -> bool:
        threshold = 0.003 if self.interpreted_seconds > 0.01 else self.first_job_seconds
        return seconds < (0.0003 if self.is_loaded else threshold)


_JIT_POLICY = JitLoadPolicy(first_job_seconds=0.125)


@dataclass(frozen=True)
class CountPlan:
    tableau: Tableau
    method: str
    seconds: Fraction
    steps: Fraction
    group: SymmetryGroup | None = None


def count_chambers(lines: list[Vector], method: str, pool: WorkerPool, limit: Fraction) -> tuple[int, int]:
    """Return the chamber count and the rank of `lines`, which are nonzero and pairwise non-parallel."""
    count, width = len(lines), len(lines[0])
    if width == 2:
        return 2 * count, min(count, 2)
    echelon, min_rank = nmod_mat(fmpz_mat(lines).transpose(), SCREENING_PRIME).rref()
    if min_rank == count:
        return 1 << count, count
    size = count * min_rank**2
    # The exact tableau is slow to build, so estimate first.
    if size > 10**7 or size * max(max(map(abs, line)) for line in lines).bit_length() > 10**7:
        if (seconds := _estimate_from_minor(echelon, min_rank) / pool.thread_count) > 100 * limit:
            seconds = cost.count_generic_steps(min_rank, count - min_rank) * cost.DOUBLE_STEP_SECONDS
            seconds /= pool.thread_count
        else:
            seconds = _estimate_from_residues(lines, echelon, min_rank) / pool.thread_count
        if seconds > 100 * limit:
            lower = cost.compute_min_chambers(count, min_rank)
            raise cost.TooCostlyError(seconds, limit, lower, cost.cover_count(count, width))
    tableau = Tableau.from_vectors(lines)
    plans = [_plan_count(component, method) for component in tableau.split_components()]

    def check_time_limit(seconds: Fraction) -> None:
        if seconds > limit:
            bounds = cost.compute_min_chambers(count, tableau.rank), cost.cover_count(count, tableau.rank)
            raise cost.TooCostlyError(seconds, limit, *bounds)

    def run_with_fallback(plan: CountPlan) -> int:
        if (chambers := _run_plan(plan, pool)) is None:
            plan = _plan_count(plan.tableau, "compiled")
            check_time_limit(plan.seconds / pool.thread_count)
            return run_with_fallback(plan)
        return chambers

    serial_seconds = sum((p.seconds for p in plans if p.method == "big-integer"), Fraction())
    check_time_limit(serial_seconds + (sum(p.seconds for p in plans) - serial_seconds) / pool.thread_count)
    return prod(map(run_with_fallback, plans)), tableau.rank


def _estimate_from_minor(echelon: nmod_mat, rank: int) -> Fraction:
    """Return the time for a small part of the tableau, or 0 if it has few values, as a symmetric one has."""
    nonbasic_columns = sorted({*range(echelon.ncols())} - {*find_pivot_columns(echelon, rank)})[-MINOR_SIZE:]
    basic_rows = range(0, rank, -(-rank // MINOR_SIZE))
    minor = np.array([[int(echelon[i, j]) for i in basic_rows] for j in nonbasic_columns], np.int64)
    if 2 * len(np.unique(minor)) <= minor.size:
        return Fraction(0)
    steps = cost.count_generic_steps(len(basic_rows), len(nonbasic_columns)) * cost.estimate_step_fraction(
        minor
    )
    return steps * cost.DOUBLE_STEP_SECONDS


def _estimate_from_residues(lines: list[Vector], echelon: nmod_mat, rank: int) -> Fraction:
    """Return an optimistic time estimate for the largest component, using only modular arithmetic."""
    basis = find_pivot_columns(echelon, rank)
    entries = np.array(list(map(int, echelon.entries()[: rank * len(lines)])), np.int64)
    rows = np.delete(entries.reshape(rank, -1), basis, axis=1).T
    component = rows[:, max(find_components(rows.tolist(), rank), key=len)]
    component = component[component.any(axis=1)]
    steps = cost.count_generic_steps(*component.shape[::-1]) * cost.estimate_step_fraction(component)
    columns = find_pivot_columns(*nmod_mat([lines[i] for i in basis], SCREENING_PRIME).rref())
    group = find_symmetries([tuple([line[k] for k in columns]) for line in lines])
    return steps * cost.DOUBLE_STEP_SECONDS / (group.order if group else 1)


def _plan_count(tableau: Tableau, method: str) -> CountPlan:
    rank = tableau.rank
    steps = max_steps = Fraction(cost.count_generic_steps(rank, len(tableau.rows)))
    bits = max((max(map(abs, row)) for row in tableau.rows), default=1).bit_length()
    python_cost = cost.PYTHON_STEP_SECONDS * (1 + Fraction(bits, 100) + Fraction(bits, 400) ** 2)
    if not steps or (method == "auto" and _JIT_POLICY.prefers_python(steps * python_cost)):
        return CountPlan(tableau, "big-integer", steps * python_cost, steps)
    is_small = tableau.can_use_doubles()
    step_cost = cost.DOUBLE_STEP_SECONDS if is_small else cost.MODULAR_STEP_SECONDS
    group, orbit_time = None, None
    try_symmetry = method == "symmetric" or (method == "auto" and steps * step_cost > 0.01)
    if try_symmetry and is_small and rank > 3 and (group := find_symmetries(tableau.vectors)):
        orbit_time = cost.estimate_orbit_seconds(rank, len(tableau.vectors), group.order)
        max_time = inf if method == "symmetric" else min(steps * step_cost, Fraction(10))
        if orbit_time is not None and orbit_time < max_time:
            return CountPlan(tableau, "symmetric", orbit_time, steps, group)
    if method == "big-integer":
        step_cost = python_cost
    if steps * step_cost > 1:
        residues = np.array([[x % SCREENING_PRIME for x in row] for row in tableau.rows])
        steps *= cost.estimate_step_fraction(residues)
    if orbit_time is not None and orbit_time < max_steps * step_cost:
        # Dependencies eliminate mostly small orbits, so they save fewer orbits than steps.
        return CountPlan(tableau, "symmetric", orbit_time * Fraction(sqrt(steps / max_steps)), steps, group)
    if not is_small and method != "big-integer" and steps < max_steps * Fraction(99, 100):
        step_cost *= 1 + Fraction(bits, 120)  # Dependencies are verified modulo further primes.
    return CountPlan(tableau, method if method == "big-integer" else "compiled", steps * step_cost, steps)


def _run_plan(plan: CountPlan, pool: WorkerPool) -> int | None:
    if plan.method == "big-integer":
        start_time = time.process_time()
        count = count_by_big_integers(plan.tableau, pool.create_step_counter(plan.steps))
        _JIT_POLICY.interpreted_seconds += time.process_time() - start_time
        return count
    if plan.group:
        return count_by_orbits(plan.tableau, plan.group, pool)
    _JIT_POLICY.is_loaded = True
    steps = float(min(plan.steps, Fraction(10**30)))
    return count_chambers_compiled(plan.tableau, pool if plan.seconds > 0.01 else None, steps)

"""Count chambers with the compiled recursion, in the fastest arithmetic that gives a proved result."""

from collections.abc import Iterator
from itertools import islice
from math import comb

import numpy as np
from flint import fmpz

from networks.parallel import WorkerPool
from networks.shattering.kernels.grouping import HashBuffers
from networks.shattering.kernels.recursion import FINISHED, run_recursion
from networks.shattering.vectors import Tableau

PRIME_BITS = 61  # Each prime lies between 2^61 and 2^62.


def count_chambers_compiled(tableau: Tableau, pool: WorkerPool | None = None, steps: float = 1) -> int:
    """Count the chambers of a tableau of rank 3 or more. `steps` is the estimated total, for progress."""
    if tableau.can_use_doubles() and (count := try_count_chambers(tableau, [], True, pool, steps)):
        return count
    primes = _iter_primes(tableau)
    prime_count = tableau.compute_minor_bound().bit_length() // PRIME_BITS + 1
    if prime_count > 1 and (count := try_count_chambers(tableau, [next(primes)], False, pool, steps)):
        return count
    while not (count := try_count_chambers(tableau, list(islice(primes, prime_count)), True, pool, steps)):
        pass  # A prime divides a nonzero minor. Only finitely many do, so the loop terminates.
    return count


def _iter_primes(tableau: Tableau) -> Iterator[int]:
    entries = {tableau.determinant}.union(*tableau.rows) - {0}
    for candidate in range(0x3A5C_96E1_7B2D_48F1, 1 << PRIME_BITS, -2):
        if fmpz(candidate).is_prime() and all(entry % candidate for entry in entries):
            yield candidate


def try_count_chambers(
    tableau: Tableau, primes: list[int], covers_minors: bool, pool: WorkerPool | None, steps: float
) -> int | None:
    """Count modulo `primes`, or in float64 if there are none. Return None if the result is not proved.

    `covers_minors` states that the product of `primes` exceeds every minor.
    """
    rank, row_count = tableau.rank, len(tableau.rows)
    thread_count = pool.thread_count if pool else 1
    columns = list(zip(*tableau.rows, strict=True))
    moduli = np.array([(prime, pow(prime, -1, 1 << 64)) for prime in primes], np.uint64).reshape(-1, 2)
    initial_block = np.array([[[x % p for x in column] for column in columns] for p in primes], np.uint64)
    depths = (d for d in range(rank - 3) if comb(row_count + d - 1, d + 1) >= 200 * thread_count)
    split_depth = next(depths, rank - 3)
    task_counter, stop_flag = np.zeros(16, np.int64), np.zeros(16, np.int64)
    # Rows are padded so that no two threads write to one cache line.
    coefficients, step_counts = np.zeros((2, thread_count, rank + 32), np.int64)

    def run_thread(thread: int) -> int:
        doubles = np.zeros((0 if primes else rank - 1, rank, row_count + 1))
        residues = np.zeros((rank - 1, len(primes), rank, row_count + 1), np.uint64)
        divisors, stack = np.zeros(rank), np.zeros((rank - 2, 2), np.int64)
        stack[0] = row_count, -1
        if primes:
            residues[0, :, :, :row_count] = initial_block
        else:
            doubles[0, :, :row_count], divisors[0] = columns, tableau.determinant
        state = doubles, divisors, residues, moduli, covers_minors, stack, HashBuffers.allocate(row_count)
        outputs = coefficients[thread], step_counts[thread]
        status: int = run_recursion(*state, split_depth, task_counter, stop_flag, *outputs)
        if status != FINISHED:
            stop_flag[0] = 1
        return status

    job = run_thread, stop_flag, "Counting", lambda: step_counts.sum() / steps
    statuses = pool.run(*job) if pool else [run_thread(0)]
    if any(status != FINISHED for status in statuses):
        return None
    return sum(int(coefficient) << k for k, coefficient in enumerate(coefficients.sum(axis=0)))

"""The recursion of `deletion.py`, compiled and multithreaded."""

from networks.jit import Array, atomic_fetch_add, atomic_load, compile_kernel
from networks.shattering.kernels import float_elimination as floats
from networks.shattering.kernels import modular
from networks.shattering.kernels.grouping import HashBuffers, group_keys

FINISHED, STOPPED = 0, -3


@compile_kernel
def run_recursion(
    doubles: Array,
    divisors: Array,
    residues: Array,
    moduli: Array,
    covers_minors: bool,
    stack: Array,
    hashes: HashBuffers,
    split_depth: int,
    task_counter: Array,
    stop_flag: Array,
    coefficients: Array,
    step_count: Array,
) -> int:
    """Add the coefficient of 2^k in the count to `coefficients[k]`. Use `residues` if there are `moduli`.

    Depth 0 holds the tableau, and `stack[depth]` holds the row count and the last processed row. Every thread
    visits the nodes above `split_depth`, and claims the subtrees at that depth from `task_counter`.
    """
    uses_doubles = len(moduli) == 0
    root_rank = len(stack) + 2
    task = atomic_fetch_add(task_counter.ctypes.data, 1)
    counts_root = task == 0
    depth = subtree = 0
    while depth >= 0:
        rank, count, vector = root_rank - depth, stack[depth, 0], stack[depth, 1]
        if vector < 0:
            if counts_root or depth > split_depth:
                zero_count = 0
                for k in range(rank):
                    zero_count += doubles[depth, k, 0] == 0 if uses_doubles else residues[depth, 0, k, 0] == 0
                coefficients[rank + 1] += 1
                coefficients[zero_count + 1] -= 1
            vector = 0
        vector += 1
        if vector >= count:
            depth -= 1
            continue
        stack[depth, 1] = vector
        if depth == split_depth:
            subtree += 1
            if subtree <= task:
                continue
            if subtree > task + 1:
                task = atomic_fetch_add(task_counter.ctypes.data, 1)
                if subtree <= task:
                    continue
        if atomic_load(stop_flag.ctypes.data):
            return STOPPED
        if not uses_doubles:
            line_count = modular.restrict_block(
                residues[depth], rank, vector, moduli, covers_minors, residues[depth + 1], hashes
            )
        elif rank > 3:
            child = doubles[depth + 1]
            divisors[depth + 1] = floats.eliminate_vector(
                doubles[depth], rank, vector, vector, divisors[depth], child
            )
            line_count = floats.remove_parallel_columns(child, rank - 1, vector + 1, hashes)
        elif floats.compute_slope_keys(doubles[depth], vector, vector, divisors[depth], hashes.keys):
            line_count = group_keys(hashes, vector + 3) - 2
        else:
            line_count = floats.OVERFLOW
        if line_count < 0:
            return line_count
        step_count[0] += (vector + 6) * (rank - 2)  # The unit of `count_generic_steps`.
        if rank > 3 and line_count:
            depth += 1
            stack[depth, 0], stack[depth, 1] = line_count, -1
        elif counts_root or depth >= split_depth:
            coefficients[rank - 1] += 1
            coefficients[1] += line_count
    return FINISHED

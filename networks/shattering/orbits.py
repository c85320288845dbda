"""Count chambers with one flat from each orbit of a symmetry group.

The count is the sum of |μ(X)| over all flats X. Averaging Weisner's theorem over the vectors gives
|μ(X)| = Σ |μ(Y)|·(|X| − |Y|)/|X| over the flats Y that X covers, and the count is 2·Σ |μ(X)|·(n − |X|)/n.
Neither formula orders the vectors, so the weight Σ |μ| of an orbit propagates through one representative.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import batched
from math import lcm
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from networks.parallel import WorkerPool
from networks.shattering.kernels.flats import FlatBuffers, StabilizerChain, count_top_chains, find_covers
from networks.shattering.kernels.grouping import HashBuffers
from networks.shattering.symmetry import SymmetryGroup
from networks.shattering.vectors import Tableau

FLATS_PER_JOB = 32

type Flats = Sequence[bytes]
type JobFunction = Callable[[Flats, FlatBuffers, HashBuffers], None]


class _MinorOverflowError(Exception):
    """A minor exceeds the range in which the float64 kernels are exact."""


def count_by_orbits(tableau: Tableau, group: SymmetryGroup, pool: WorkerPool) -> int | None:
    """Count the chambers of a tableau of rank 4 or more. Return None if a minor exceeds `DOUBLE_LIMIT`."""
    traversal = _LatticeTraversal(tableau, group, pool)
    try:
        for rank in range(tableau.rank - 3):
            traversal.advance_rank(f"Orbits of rank {rank + 1} of {tableau.rank - 1}")
        return traversal.finish_count()
    except _MinorOverflowError:
        return None


def _count_members(flat: bytes) -> int:
    return int.from_bytes(flat).bit_count()


class _LatticeTraversal:
    """The flats of the current rank, each with the weight of its orbit in units of 1/`scale`."""

    def __init__(self, tableau: Tableau, group: SymmetryGroup, pool: WorkerPool) -> None:
        self.rank, self.count, self.pool = tableau.rank, len(tableau.vectors), pool
        self.divisor = float(tableau.determinant)
        self.matrix = np.vstack([self.divisor * np.eye(self.rank), np.array(tableau.rows, float)]).T.copy()
        levels = group.transversals
        offsets = np.cumsum([0, *map(len, levels)])
        images = np.concatenate([level[:, base] for base, level in zip(group.base, levels, strict=True)])
        self.chain = StabilizerChain(offsets, images, np.concatenate(levels), group.pair_hashes)
        self.word_count = -(-self.count // 64)
        self.weights, self.scale = {bytes(8 * self.word_count): 1}, 1
        self.total = Fraction(self.count)  # Σ |μ(X)|·(n − |X|) over the ranks so far
        self.lock = Lock()
        self.stop_flag = np.zeros(1, np.int64)

    def advance_rank(self, stage: str) -> None:
        next_weights: defaultdict[bytes, int] = defaultdict(int)

        def propagate_weights(flats: Flats, buffers: FlatBuffers, hashes: HashBuffers) -> None:
            out = np.empty((len(flats) * self.count, self.word_count), np.uint64)
            masks, ends = self.to_masks(flats), np.empty(len(flats), np.int64)
            if not find_covers(self.matrix, self.divisor, masks, self.chain, buffers, hashes, out, ends):
                raise _MinorOverflowError
            covering = out[: ends[-1]].view(f"V{8 * self.word_count}").ravel().tolist()
            with self.lock:
                for flat, start, end in zip(flats, [0, *ends], ends, strict=False):
                    weight, size = self.weights[flat], _count_members(flat)
                    for cover, multiplicity in Counter(covering[start:end]).items():
                        next_weights[cover] += weight * multiplicity * (_count_members(cover) - size)

        self.run_jobs(list(batched(self.weights, FLATS_PER_JOB, strict=False)), propagate_weights, stage)
        factor = lcm(*set(map(_count_members, next_weights)))
        self.weights = {flat: w * (factor // _count_members(flat)) for flat, w in next_weights.items()}
        self.scale *= factor
        rank_total = sum(w * (self.count - _count_members(flat)) for flat, w in self.weights.items())
        self.total += Fraction(rank_total, self.scale)

    def finish_count(self) -> int:
        """Add the last two ranks, where finding orbits costs more than it saves, and return the count."""
        count = self.count
        groups = defaultdict(list)
        for flat, weight in self.weights.items():
            groups[weight, _count_members(flat)].append(flat)
        chains: defaultdict[tuple[int, int], int] = defaultdict(int)

        def count_chains(flats: Flats, buffers: FlatBuffers, hashes: HashBuffers) -> None:
            masks, table = self.to_masks(flats), np.zeros((count + 1, count + 1), np.int64)
            if not count_top_chains(self.matrix, self.divisor, masks, buffers, hashes, self.stop_flag, table):
                raise _MinorOverflowError
            weight, size = self.weights[flats[0]], _count_members(flats[0])
            with self.lock:
                for x in np.flatnonzero(table[:, 0]).tolist():
                    for z in np.flatnonzero(table[x]).tolist():
                        chains[x, z] += weight * (x - size) * int(table[x, z])

        jobs = [job for flats in groups.values() for job in batched(flats, 16 * FLATS_PER_JOB, strict=False)]
        self.run_jobs(sorted(jobs, key=len, reverse=True), count_chains, "Counting")
        for (x, z), weight in chains.items():
            factor = Fraction((z - x) * (count - z), z) if z else count - x
            self.total += Fraction(weight, x * self.scale) * factor
        chambers = 2 * self.total / count
        assert chambers.denominator == 1, "the orbit weights must sum to an integer"
        return int(chambers)

    def to_masks(self, flats: Flats) -> NDArray[np.uint64]:
        return np.frombuffer(b"".join(flats), np.uint64).reshape(len(flats), self.word_count)

    def run_jobs(self, jobs: Sequence[Flats], run_job: JobFunction, stage: str) -> None:
        pending_jobs = list(reversed(jobs))
        completed = self.stop_flag[0] = 0

        def run_worker(_: int) -> None:
            nonlocal completed
            buffers, hashes = FlatBuffers.allocate(self.rank, self.count), HashBuffers.allocate(self.count)
            while not self.stop_flag[0]:
                with self.lock:
                    if not pending_jobs:
                        return
                    job = pending_jobs.pop()
                    completed += len(job)
                run_job(job, buffers, hashes)

        self.pool.run(run_worker, self.stop_flag, stage, lambda: completed / len(self.weights))

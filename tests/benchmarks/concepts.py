"""CPU times of exact counts for concept classes, and of sparse tables: python -m tests.benchmarks.concepts"""

import statistics

import numpy as np
from scipy import sparse

import networks
import pacbounds as pb
from tests.benchmarks.timing import format_duration, measure_cpu_times, print_header, print_row

COUNTS = {
    "intervals(1)": (1000, 1),
    "stumps(30)": (1000, 30),
    "boxes(2)": (100, 2),
    "squares": (60, 2),
    "decision_tree(2, depth=2)": (30, 2),
    "threshold_layers([2, 2, 1])": (10, 2),
}
VERTEX_COUNT, EDGE_COUNT = 11_461, 36_000


def build_neighborhoods(rng):
    """Return the closed neighborhoods of a random graph whose degrees follow a power law."""
    weights = np.arange(1, VERTEX_COUNT + 1) ** -0.9
    endpoints = rng.choice(VERTEX_COUNT, (2, EDGE_COUNT), p=weights / weights.sum())
    edges = sparse.coo_array((np.ones(EDGE_COUNT), tuple(endpoints)), shape=(VERTEX_COUNT, VERTEX_COUNT))
    return edges + edges.T + sparse.eye_array(VERTEX_COUNT) > 0


def main():
    rng = np.random.default_rng(0)
    print_header("job", "median CPU time")
    for cls, shape in COUNTS.items():
        times = measure_cpu_times(lambda points, cls=cls: pb.shatter(cls, points), rng.random((4, *shape)))
        print_row(f"`{cls}` on {shape[0]:,} points", format_duration(statistics.median(times)))
    times = measure_cpu_times(networks.table_vc_dimension, [build_neighborhoods(rng) for _ in range(4)])
    print_row(
        f"the VC dimension of a sparse table of side {VERTEX_COUNT:,}",
        format_duration(statistics.median(times)),
    )


if __name__ == "__main__":
    main()

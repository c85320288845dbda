"""Regenerate the tables on the capacity of tied networks: python -m docs.remake.tied_capacity"""

import re
from math import log2

import numpy as np

import networks
import pacbounds as pb
from docs.remake.studies import DOCS_DIRECTORY, format_table
from pacbounds.files import replace_file_atomically

POINT_COUNT, SET_COUNT = 8, 5
UNTIED_EDGES = [(0, "a"), (1, "a"), (1, "b"), (2, "b"), ("a", "output"), ("b", "output")]
NETS = {
    "width 2 at 2 positions, untied": networks.ThresholdNet(3, UNTIED_EDGES),
    "width 2 at 2 positions, tied filter": networks.convolutional_net(3, [(2, 1)]),
    "width 2 at 2 positions, pooled": networks.convolutional_net(3, [(2, 1)], pool=True),
    "width 2 at 4 positions, pooled": networks.convolutional_net(5, [(2, 1)], pool=True),
    **{
        f"width 1 at {n} positions, pooled": networks.convolutional_net(n, [(1, 1)], pool=True)
        for n in (2, 8, 32)
    },
}
CONSTRUCTIONS = [(1, 2), (1, 4), (1, 6), (1, 8), (2, 3), (2, 5), (3, 3)]


def tabulate_counts():
    rows = []
    for name, net in NETS.items():
        point_sets = np.random.default_rng(0).integers(-999, 1000, (SET_COUNT, POINT_COUNT, net.inputs))
        results = [pb.shatter(net, points) for points in point_sets]
        numbers = [
            net.weight_count,
            net.node_count,
            max(result.value for result in results),
            max(result.dichotomies.state_count for result in results),
            networks.count_network_states(net, point_sets[0]).product_bound,
            max(result.dichotomies.find_shattered_subset().value for result in results),
            results[0].hypotheses.vc.upper,
        ]
        rows.append([name, *(f"{number:,}" for number in numbers)])
    return format_table(["network", "W", "N", "outputs", "states", "product bound", "d ≥", "d ≤"], rows)


def tabulate_constructions():
    rows = []
    for filters, bits in CONSTRUCTIONS:
        witnesses = networks.build_tied_shattered_set(filters, bits)
        weights, nodes, lower = witnesses.net.weight_count, witnesses.net.node_count, witnesses.vc_lower_bound
        upper = pb.from_model(witnesses.net).vc.upper
        rows.append([filters, bits, weights, nodes, lower, upper, f"{lower / (weights * log2(nodes)):.2f}"])
    return format_table(["k", "b", "W", "N", "d ≥", "d ≤", "kb / (W log₂ N)"], rows)


def main():
    tables = {"counts": tabulate_counts(), "constructions": tabulate_constructions()}
    page = DOCS_DIRECTORY / "studies.md"
    pattern = re.compile(r"(<!-- tied: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = pattern.sub(lambda m: f"{m[1]}\n{tables[m[2]]}\n\n{m[3]}", page.read_text(encoding="utf-8"))
    with replace_file_atomically(page) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()

"""A tied network whose VC dimension grows like W·log(N/W), the order of Shawe-Taylor's upper bound."""

from fractions import Fraction
from itertools import product
from math import lcm

from networks.errors import NetworkError
from networks.multilayer.graph import Edge
from networks.multilayer.net import EquivalenceNet
from networks.multilayer.witnesses import Witnesses
from networks.validation import validate_integer

MAX_EVALUATED_EDGES = 10_000_000


def build_tied_shattered_set(filters: int, bits: int) -> Witnesses:
    """Construct `filters`·`bits` points that a network with 3·`filters` + 1 weight classes shatters.

    Each filter is one threshold, tied across 2^`bits` inputs of its own, and the output counts the active
    nodes of each filter. So it compares the r-th smallest input with the threshold, for any r. In point p
    of a filter, input r is 2r plus bit p of r, so the labelling r is realized by the threshold 2r + 1.

    Parameters
    ----------
    filters, bits : int
        The network has ``filters * 2**bits + 1`` nodes.

    Returns
    -------
    Witnesses
        The network, the points, and exactly verified weights for every labelling.

    Raises
    ------
    NetworkError
        If the verification would evaluate over 10 million edges.

    Examples
    --------
    >>> from networks import build_tied_shattered_set
    >>> witnesses = build_tied_shattered_set(1, 5)
    >>> witnesses.net.weight_count, witnesses.net.node_count, witnesses.vc_lower_bound
    (4, 33, 5)
    """
    filters, bits = validate_integer(filters, "filters", 1), validate_integer(bits, "bits", 1)
    if (size := filters * bits) > 64 or 3 * filters * size << bits + size > MAX_EVALUATED_EDGES:
        raise NetworkError(f"the witnesses would evaluate over {MAX_EVALUATED_EDGES:,} edges: use fewer bits")
    width = 1 << bits
    inputs = list(product(range(filters), range(width)))
    edges: list[Edge] = [((f, r), ("hidden", f, r), ("filter", f)) for f, r in inputs]
    edges += [(("hidden", f, r), "output", ("pool", f)) for f, r in inputs]
    net = EquivalenceNet(inputs, edges)
    points = [
        [Fraction(2 * r + (r >> bit & 1) if f == active_filter else 0) for f, r in inputs]
        for active_filter, bit in product(range(filters), range(bits))
    ]
    weights = {}
    for ranks in product(range(width), repeat=filters):
        # The width − r − 1 nodes above r are always active, and the output needs width − r.
        scale = lcm(*(width - r for r in ranks))
        labels = tuple(r >> bit & 1 for r in ranks for bit in range(bits))
        hidden_weights = [w for r in ranks for w in (-2 * r - 1, 1)]
        weights[labels] = [*hidden_weights, -scale, *(scale // (width - r) for r in ranks)]
    return Witnesses(net, points, weights)

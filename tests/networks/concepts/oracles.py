"""Each class's labellings from its definition, by brute force. Labellings are tuples of booleans."""

from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product

from tests.networks.shattering.oracles import dot


def apply_rules(points, rules):
    return {tuple(bool(rule(point)) for point in points) for rule in rules}


def list_grid(points, step=Fraction(1, 2), margin=1):
    """Return multiples of `step` that cover the coordinates, which are integers."""
    values = [x for point in points for x in point]
    return [
        min(values) - margin + k * step
        for k in range(int((max(values) - min(values) + 2 * margin) / step) + 1)
    ]


def enumerate_threshold_labellings(points):
    return {tuple(x >= t for (x,) in points) for t in list_grid(points)}


def enumerate_stump_labellings(points):
    sides = product(range(len(points[0])), list_grid(points), (False, True))
    return {tuple((point[axis] >= t) == side for point in points) for axis, t, side in sides}


def enumerate_box_labellings(points):
    ranges = list(combinations_with_replacement(list_grid(points, 1), 2))
    axis_labellings = [
        {tuple(a <= x <= b for x in column) for a, b in ranges} for column in zip(*points, strict=True)
    ]
    return combine(all, *axis_labellings)


def enumerate_cube_labellings(points):
    # With integer coordinates, a grid of quarters meets every cell of the arrangement in (corner, side).
    span = max(map(max, points)) - min(map(min, points))
    corners = [int(4 * x) for x in list_grid(points, Fraction(1, 4), span + 1)]
    labellings = set()
    for side in range(0, 4 * span + 3, 2):
        columns = zip(*points, strict=True)
        labellings |= combine(
            all, *({tuple(c <= 4 * x <= c + side for x in xs) for c in corners} for xs in columns)
        )
    return labellings


def enumerate_conjunction_labellings(points, max_literals=None, monotone=False):
    terms = product((None, 1) if monotone else (None, 0, 1), repeat=len(points[0]))
    labellings = {
        tuple(all(t in (None, x) for t, x in zip(term, point, strict=True)) for point in points)
        for term in terms
        if max_literals is None or len(term) - term.count(None) <= max_literals
    }
    return labellings if monotone else labellings | {(False,) * len(points)}


def enumerate_tree_labellings(points, depth, leaves):
    labellings = {(False,) * len(points), (True,) * len(points)}
    for left in range(1, leaves if depth else 0):
        subtrees = (
            enumerate_tree_labellings(points, depth - 1, left),
            enumerate_tree_labellings(points, depth - 1, leaves - left),
        )
        labellings |= combine(
            lambda row: row[1] if row[0] else row[2], enumerate_stump_labellings(points), *subtrees
        )
    return labellings


def combine(function, *classes):
    return {tuple(bool(function(row)) for row in zip(*choice, strict=True)) for choice in product(*classes)}


def is_feasible(rows):
    """Decide by Fourier-Motzkin whether w·v > 0, or ≥ 0, is solvable for all pairs (v, is_strict)."""
    rows = {(tuple(map(Fraction, vector)), is_strict) for vector, is_strict in rows}
    while rows and next(iter(rows))[0]:
        positive_rows, negative_rows = (
            [([x / abs(v[0]) for x in v[1:]], flag) for v, flag in rows if v[0] * sign > 0]
            for sign in (1, -1)
        )
        sums = {
            (tuple(map(sum, zip(a, b, strict=True))), s or t)
            for a, s in positive_rows
            for b, t in negative_rows
        }
        rows = sums | {(v[1:], flag) for v, flag in rows if not v[0]}
    return not any(flag for _, flag in rows)


def to_constraints(vectors, labels):
    return [
        (v, False) if label else ([-x for x in v], True) for v, label in zip(vectors, labels, strict=True)
    ]


def enumerate_sign_labellings(vectors, extra=()):
    """Return the labellings w·v ≥ 0, extending feasible prefixes only."""
    prefixes = [()]
    for size in range(1, len(vectors) + 1):
        candidates = [(*prefix, label) for prefix in prefixes for label in (False, True)]
        prefixes = [c for c in candidates if is_feasible([*to_constraints(vectors[:size], c), *extra])]
    return set(prefixes)


def enumerate_halfspace_labellings(points):
    return enumerate_sign_labellings([(1, *point) for point in points])


def enumerate_ball_labellings(points):
    curvature = ((0,) * (len(points[0]) + 1) + (1,), True)
    return enumerate_sign_labellings([(1, *point, -dot(point, point)) for point in points], [curvature])


def enumerate_sparse_labellings(vectors, size, fixed=()):
    free_indices = [k for k in range(len(vectors[0])) if k not in fixed]
    supports = [(*fixed, *rest) for rest in combinations(free_indices, size - len(fixed))]
    return set().union(
        *(enumerate_sign_labellings([[v[k] for k in support] for v in vectors]) for support in supports)
    )


def list_network_states(net, points):
    """Return every sequence of states, as a dict from each node to its outputs, from the public graph."""
    from networks import BIAS, ZERO

    inputs = dict(zip(net.graph.inputs, zip(*points, strict=True), strict=True))
    states = [{BIAS: (1,) * len(points), ZERO: (0,) * len(points), **inputs}]
    for node_class in net.node_classes:
        edge_lists = [list(net.weight_classes.values())[index] for index in node_class.weights]
        next_states = []
        for state in states:
            vectors = [
                [sum(state[source][i] for source, target in edges if target == node) for edges in edge_lists]
                for node in node_class.nodes
                for i in range(len(points))
            ]
            for labels in enumerate_sign_labellings(vectors):
                outputs = [
                    labels[start : start + len(points)] for start in range(0, len(labels), len(points))
                ]
                next_states.append(state | dict(zip(node_class.nodes, outputs, strict=True)))
        states = next_states
    return states

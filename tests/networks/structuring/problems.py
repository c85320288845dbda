"""Holden's problems on generated data, shared by the tests, the benchmark and the manual's tables."""

from itertools import product

import numpy as np

import networks

EXAMPLE = [[0, 1], [1, 0], [1, 1.5], [0.5, 0.25]], [1, -1, 1, -1]  # eq 6.36

# inputs, degree, examples per class
PARITY_ROWS = [(2, 6, 2), (2, 8, 2), (4, 4, 8), (4, 5, 8), (4, 4, 6), (4, 5, 6)]
# degree, examples per class
CIRCLE_ROWS = [
    *[(degree, 10) for degree in range(6, 11)],
    *[(degree, 20) for degree in range(8, 13)],
    *[(12, count) for count in (30, 40, 50, 100)],
]


def make_parity(inputs, per_class, seed=0):
    X = np.array(list(product([-1.0, 1.0], repeat=inputs)))
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(X.prod(axis=1) == label) for label in (1, -1)]
    X = X[np.concatenate([rng.permutation(members)[:per_class] for members in classes])]
    return X, X.prod(axis=1)


def make_circles(per_class, radii=(0.5, 1.0), seed=0):
    angles = np.random.default_rng(seed).uniform(0, 2 * np.pi, 2 * per_class)
    radius = np.repeat(radii, per_class)
    return radius[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]), radius**2


def make_sparse_polynomial(sample_count, degree, term_count, seed, inputs=2):
    """Return the points, targets and weights of a random sparse polynomial."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (sample_count, inputs))
    features = networks.Polynomial(degree).features(X)
    weights = np.zeros(features.shape[1])
    support = rng.choice(len(weights), term_count, replace=False)
    weights[support] = rng.uniform(0.5, 2, term_count) * rng.choice([-1, 1], term_count)
    return X, features @ weights, weights


def make_spirals(per_class, variance, seed=0):
    """Return two spirals of three turns in the unit disc, ordered by radius, with alternating classes."""
    steps = np.arange(1, per_class + 1) / per_class
    spiral_points = steps[:, None] * np.column_stack([np.cos(6 * np.pi * steps), np.sin(6 * np.pi * steps)])
    X = np.stack([spiral_points, -spiral_points], axis=1).reshape(-1, 2)
    noise = np.random.default_rng(seed).normal(scale=np.sqrt(variance), size=X.shape)
    return X + noise, np.tile([1.0, -1.0], per_class)

"""The features of `Polynomial`, at random Gaussian points, from compiled code."""

from itertools import combinations_with_replacement

import numpy as np
from numpy.random import Generator

from networks.validation import Floats
lazy from networks.trials.kernels.sampling import count_disagreements, draw_monomials

BLOCK_SIZE = 200


class GaussianMonomials:
    """The monomials up to `degree`, which is at least 1. The constant comes first."""

    def __init__(self, inputs: int, degree: int) -> None:
        terms = [term for d in range(degree + 1) for term in combinations_with_replacement(range(inputs), d)]
        indices = {term: i for i, term in enumerate(terms)}
        self._factors = np.array([(indices[term[:-1]], indices[term[-1:]]) for term in terms], np.uintp)

    def draw_features(self, point_count: int, rng: Generator) -> Floats:
        rows = np.empty((len(self._factors), point_count))
        draw_monomials(_draw_seed(rng), rows, self._factors)
        return rows.T

    def count_disagreements(self, first: Floats, second: Floats, point_count: int, rng: Generator) -> int:
        """Count the new points, of `point_count`, at which two polynomials differ in sign."""
        rows, scores = np.empty((len(self._factors), BLOCK_SIZE)), np.empty((2, BLOCK_SIZE))
        weights = np.array([first, second])
        return int(count_disagreements(_draw_seed(rng), point_count, rows, self._factors, weights, scores))


def _draw_seed(rng: Generator) -> int:
    return int(rng.bit_generator.random_raw()) >> 1

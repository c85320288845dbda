"""Boundary cases of the checks that keep fixed-width arithmetic exact."""

import random
from itertools import permutations
from math import factorial

import numpy as np
import pytest
from flint import fmpz_mat

from networks.parallel import WorkerPool
from networks.shattering import cost, symmetry
from networks.shattering.compiled_count import count_chambers_compiled, try_count_chambers
from networks.shattering.deletion import count_by_big_integers
from networks.shattering.kernels import float_elimination
from networks.shattering.orbits import count_by_orbits
from networks.shattering.vectors import Tableau, remove_parallel_vectors
from tests.networks.shattering.oracles import THRESHOLD_FUNCTION_COUNTS, build_cube, count_by_whitney

PRIME, OTHER_PRIME = 2**61 - 1, 2**62 - 57
SILENT_POOL = WorkerPool(2, lambda stage, fraction: None)


def build_tableau(rows):
    unit_vectors = [tuple(row) for row in np.eye(len(rows[0]), dtype=int).tolist()]
    return Tableau.from_vectors(unit_vectors + rows)


def build_cube_tableau(inputs):
    return Tableau.from_vectors([(1, *vertex) for vertex in build_cube(inputs)])


@pytest.mark.parametrize(
    "rows",
    [
        [(1, 1, 1), (1, 2, 3), (1, 3, 5 + PRIME)],
        [(1, 1, 1), (1, 2, 1 + PRIME), (1, 7, 11)],
        [(1, 1, 1, 1), (1, 2, 3, 5), (1, 3, 5, 9 + PRIME), (2, 7, 19, 101)],
    ],
)
def test_dependency_modulo_one_prime_is_rejected(rows):
    tableau = build_tableau(rows)
    expected = count_by_whitney(tableau.vectors)
    assert try_count_chambers(tableau, [PRIME], True, None, 1) < expected
    assert try_count_chambers(tableau, [PRIME], False, None, 1) is None
    assert try_count_chambers(tableau, [PRIME, OTHER_PRIME], True, None, 1) is None
    assert count_chambers_compiled(tableau) == expected


@pytest.mark.parametrize("width", [3, 4])
def test_float_overflow_falls_back_to_modular_arithmetic(width):
    rng = random.Random(0)
    tableau = build_tableau([tuple(rng.randrange(2**23) for _ in range(width)) for _ in range(4)])
    assert tableau.can_use_doubles()
    assert try_count_chambers(tableau, [], True, None, 1) is None
    assert count_chambers_compiled(tableau) == count_by_whitney(tableau.vectors)


def test_hash_collision_does_not_merge_vectors():
    # A short offset that preserves both the hash projection and the 1-norm of a positive vector.
    lattice = [
        [*(int(j == k) for j in range(5)), 10**9, 10**9 * int(float_elimination._HASH_COEFFICIENTS[k])]
        for k in range(5)
    ]
    *offset, norm, projection = map(int, fmpz_mat(lattice).lll().tolist()[0])
    assert norm == projection == 0 and max(map(abs, offset)) < 2000
    tableau = build_tableau([(*[2000] * 5, 0), (*[2000 + x for x in offset], 0), (1, 0, 0, 0, 0, 1)])
    assert try_count_chambers(tableau, [], True, None, 1) == count_by_whitney(tableau.vectors)


@pytest.mark.parametrize("inputs", [3, 4, 5, 6])
def test_full_symmetry_group_of_cube_is_detected(inputs):
    order = symmetry.find_symmetries(build_cube_tableau(inputs).vectors).order
    assert order == 2**inputs * factorial(inputs + 1)


def test_modular_matrix_product_is_exact_at_maximum_size():
    matrix = symmetry._PRIME - np.random.default_rng(0).integers(1, 10_000, (3, symmetry.MAX_VECTORS))
    expected = matrix.astype(object) @ matrix.T.astype(object) % symmetry._PRIME
    assert symmetry._multiply_mod(matrix, matrix.T).tolist() == expected.tolist()


def test_nonlinear_permutation_is_rejected():
    vectors = [(1, 0), (0, 1), (1, 2), (2, 1)]
    linear_permutations = [
        p for p in permutations(range(4)) if symmetry.is_linear_map(vectors, np.array([*p, *np.add(p, 4)]))
    ]
    assert linear_permutations == [(0, 1, 2, 3), (1, 0, 3, 2)]


def test_symmetry_only_modulo_hash_prime_is_rejected():
    vectors = [(1, *vertex) for vertex in build_cube(3)]
    vectors[-1] = (1, 1 + symmetry._PRIME, 1 + 5 * symmetry._PRIME, 1 + 17 * symmetry._PRIME)
    assert symmetry.find_symmetries(vectors) is None


def test_undetected_symmetries_do_not_change_count(monkeypatch):
    tableau = build_cube_tableau(5)
    full_group = symmetry.find_symmetries(tableau.vectors)
    unhashed_group = symmetry.SymmetryGroup(
        full_group.base, full_group.transversals, np.zeros_like(full_group.pair_hashes)
    )
    monkeypatch.setattr(symmetry, "MAX_SEARCH_STEPS", 6)
    subgroup = symmetry.find_symmetries(tableau.vectors)
    assert subgroup.order < full_group.order
    assert (
        count_by_orbits(tableau, unhashed_group, SILENT_POOL)
        == count_by_orbits(tableau, subgroup, SILENT_POOL)
        == THRESHOLD_FUNCTION_COUNTS[5]
    )


@pytest.mark.parametrize("seed", range(12))
def test_orbits_agree_with_deletion_on_symmetric_sets(seed):
    rng = random.Random(seed)
    width, values = rng.randint(4, 6), [0, 0, 1, -1, 2, rng.choice([3, 40, 300])]
    generators = [[rng.choice(values) for _ in range(width)] for _ in range(3)] + [[1] + [0] * (width - 1)]
    tableau = Tableau.from_vectors(
        remove_parallel_vectors([tuple(v[k:] + v[:k]) for v in generators for k in range(width)])
    )
    count = count_by_orbits(tableau, symmetry.find_symmetries(tableau.vectors), SILENT_POOL)
    expected = count_by_big_integers(tableau, lambda steps: None)
    assert count == expected or (count is None and tableau.compute_minor_bound() > 2**26 // width)


def test_step_estimate_is_exact_in_general_position():
    steps = []
    count_by_big_integers(
        Tableau.from_vectors([tuple(t**k for k in range(5)) for t in range(13)]), steps.append
    )
    assert sum(steps) == cost.count_generic_steps(5, 8)


def test_step_estimate_accounts_for_degeneracy():
    tableau, steps = build_cube_tableau(5), []
    count_by_big_integers(tableau, steps.append)
    fraction = cost.estimate_step_fraction(np.array(tableau.rows) % (2**31 - 1))
    assert 0.7 < fraction * cost.count_generic_steps(6, 26) / sum(steps) < 1.4

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from networks import NetworkError, table_vc_dimension
from networks.shattering.sparse_tables import find_sparse_shattered_set
from tests.networks.shattering.oracles import compute_growth


@pytest.mark.parametrize("seed", range(20))
def test_dimension_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    table = rng.random((rng.integers(1, 60), rng.integers(1, 9))) < rng.choice([0.05, 0.3, 0.6])
    result = find_sparse_shattered_set(sparse.csr_array(table, dtype=np.int32), float("inf"))
    assert result.exact and len(np.unique(table[:, result.indices], axis=0)) == 2**result.value
    assert (
        result.value == table.shape[1] or compute_growth(table.tolist(), result.value + 1) < 2 << result.value
    )


def test_table_that_is_too_large_to_be_dense():
    # Pairs of neighbours on a path shatter 2 points, and the planted block 5.
    block = np.array(list(product((0, 1), repeat=5)))
    table = sparse.block_diag([sparse.eye_array(100_000) + sparse.eye_array(100_000, k=1), block])
    result = table_vc_dimension(table)
    assert result.exact and result.indices == tuple(range(100_000, 100_005))


def test_timeout_gives_valid_bounds():
    table = sparse.block_diag([sparse.eye_array(1000), np.array(list(product((0, 1), repeat=3)))])
    result = table_vc_dimension(table, max_seconds=1e-9)
    assert result.value < 3 <= result.upper


def test_sparse_table_must_be_binary():
    with pytest.raises(NetworkError, match="0 and 1"):
        table_vc_dimension(2 * sparse.eye_array(1000))

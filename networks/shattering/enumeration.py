"""Lazily enumerate the dichotomies that a threshold Φ-net realizes, each with witness weights."""

import struct
import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from networks.bases import Basis
from networks.errors import NetworkError
from networks.shattering.chambers import JitLoadPolicy
from networks.shattering.cones import compute_basis_rays, iter_positive_chambers
from networks.shattering.cost import cover_count
from networks.shattering.counting import count_dichotomies
from networks.shattering.features import PRECISIONS, FeatureMatrix
from networks.shattering.vectors import Vector, compute_hadamard_bound, find_column_basis, find_row_basis
from networks.validation import MatrixLike, validate_integer
lazy from networks.shattering.kernels.cones import BUFFER_FULL, enumerate_next_chambers

MAX_BATCH_CELLS = 1 << 24

_JIT_POLICY = JitLoadPolicy(first_job_seconds=0.4)
_WEIGHT_MAGNITUDES = [10**k for k in (3, 6, 9, 15, 30, 60, 120, 240)]

type SignMasks = NDArray[np.uint8]
type IntegerArray = NDArray[np.integer | np.object_]


class Dichotomy(NamedTuple):
    """A realizable labelling with its witness, as yielded by `dichotomies`.

    Attributes
    ----------
    labels : tuple of int
        The label of each point, -1 or 1.
    weights : tuple of int
        Weights with ``label * dot(weights, features) > 0`` at each point whose features are not all zero.

    Examples
    --------
    >>> import networks
    >>> max(networks.dichotomies([2], networks.Linear(bias=False)))
    Dichotomy(labels=(1,), weights=(1,))
    """

    labels: tuple[int, ...]
    weights: tuple[int, ...]


class DichotomyBatch(NamedTuple):
    """Dichotomies as the rows of two arrays, as yielded by `dichotomy_batches`.

    Attributes
    ----------
    labels : ndarray of shape (n_dichotomies, n_points)
        The labels, -1 or 1, as int8.
    weights : ndarray of shape (n_dichotomies, n_weights)
        The witness weights, as int64, or as Python integers if int64 could overflow.

    Examples
    --------
    >>> import networks
    >>> batch = next(networks.dichotomy_batches([0, 1, 2], size=1))
    >>> batch.labels.shape, batch.weights.shape
    ((1, 3), (1, 2))
    """

    labels: NDArray[np.int8]
    weights: IntegerArray


def dichotomies(points: MatrixLike, basis: Basis | None = None) -> Iterator[Dichotomy]:
    """Iterate over the dichotomies that a threshold Φ-net realizes, in constant memory.

    Parameters
    ----------
    points : array_like of shape (n_points, n_inputs)
        The points.
    basis : Basis, optional
        The basis functions. The default is ``Linear()``.

    Returns
    -------
    iterator of Dichotomy
        Each dichotomy once, with proved weights. There are at least ``count_dichotomies(...).value``
        of them, which is all of them if that count is exact.

    Raises
    ------
    NetworkError
        If an argument is invalid, or at the end of the iteration if irrational features were too
        ill-conditioned to find weights for every counted dichotomy.

    Examples
    --------
    >>> import networks
    >>> sorted(labels for labels, weights in networks.dichotomies([0, 1]))
    [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    """
    batches = dichotomy_batches(points, basis, size=1024)
    pairs = chain.from_iterable(zip(*map(_iter_row_tuples, batch), strict=True) for batch in batches)
    return map(tuple.__new__, repeat(Dichotomy), pairs)


def _iter_row_tuples(matrix: IntegerArray) -> Iterator[tuple[int, ...]]:
    if matrix.dtype == object or not matrix.size:
        return map(tuple, matrix.tolist())
    return struct.iter_unpack(f"{matrix.shape[1]}{matrix.dtype.char}", matrix.tobytes())


def dichotomy_batches(
    points: MatrixLike, basis: Basis | None = None, *, size: int = 16_384
) -> Iterator[DichotomyBatch]:
    """Iterate over the same dichotomies as `dichotomies`, in arrays, which is much faster.

    Parameters
    ----------
    points : array_like of shape (n_points, n_inputs)
        The points.
    basis : Basis, optional
        The basis functions. The default is ``Linear()``.
    size : int, default 16384
        The maximum number of dichotomies in a batch.

    Returns
    -------
    iterator of DichotomyBatch

    Examples
    --------
    >>> import networks
    >>> square = [(0, 0), (1, 0), (0, 1), (1, 1)]
    >>> sum(len(batch.labels) for batch in networks.dichotomy_batches(square))
    14
    """
    features = FeatureMatrix(points, basis)
    max_size = 1 + MAX_BATCH_CELLS // (1 + len(features.points) + features.width)
    size = min(validate_integer(size, "size", 1), max_size)
    if not features.is_rational:
        features.approximate(PRECISIONS[0])
        # Features of very different magnitudes need more bits to resolve the small ones.
        lost_bits = max(features.bits - abs(x).bit_length() for vector in features.vectors for x in vector)
        features.approximate(min(PRECISIONS[0] + 2 * lost_bits * features.width, PRECISIONS[-1]))
    return _check_total(features, iter_batches(features, size))


def _check_total(features: FeatureMatrix, batches: Iterator[DichotomyBatch]) -> Iterator[DichotomyBatch]:
    """Yield the nonempty `batches`, then raise if rounding the features has lost a counted dichotomy."""
    total = 0
    for batch in batches:
        total += len(batch.labels)
        if len(batch.labels):
            yield batch
    if not features.is_rational and total < cover_count(len(features.points), features.width):
        expected = count_dichotomies(features.points, features.basis, max_seconds=None, progress=False).value
        if total < expected:
            raise NetworkError(
                f"{features.basis!r} is too ill-conditioned at these points: weights were found for only "
                f"{total:,} of {expected:,} dichotomies. Rescale the points, or use count_dichotomies"
            )


def _verify_weights(features: FeatureMatrix, batch: DichotomyBatch) -> DichotomyBatch:
    """Round weights above 2^53, and drop the dichotomies whose weights are not proved."""
    is_proved = np.ones(len(batch.labels), bool)
    for i, (labels, weights) in enumerate(zip(batch.labels.tolist(), batch.weights.tolist(), strict=True)):
        if max(map(abs, weights)) > 1 << 53:
            batch.weights[i] = weights = features.round_weights(weights, labels, _WEIGHT_MAGNITUDES)
        is_proved[i] = features.is_rational or features.realizes_labels(weights, labels)
    return DichotomyBatch(batch.labels[is_proved], batch.weights[is_proved])


def iter_batches(features: FeatureMatrix, size: int, python_seconds: float = 0) -> Iterator[DichotomyBatch]:
    """Yield all dichotomies. A job shorter than `python_seconds` never causes the kernel to be loaded."""
    count, width = len(features.points), features.width
    nonzero_indices = [i for i, vector in enumerate(features.vectors) if any(vector)]
    if not nonzero_indices:
        yield DichotomyBatch(np.ones((1, count), np.int8), np.zeros((1, width), np.int64))
        return
    columns = find_column_basis(fmpz_mat(features.vectors))
    reduced_vectors = [tuple([vector[k] for k in columns]) for vector in features.vectors]
    ordered_vectors = list(
        dict.fromkeys([reduced_vectors[i] for i in find_row_basis(reduced_vectors) + nonzero_indices])
    )
    index_by_vector = {vector: j for j, vector in enumerate(ordered_vectors)}
    indices = [index_by_vector.get(vector, 0) for vector in reduced_vectors]
    zero_rows = sorted(set(range(count)) - set(nonzero_indices))
    scales = [features.scales[k] for k in columns]
    for masks, interior in _iter_chambers(ordered_vectors, size, max(scales), python_seconds):
        bits = np.unpackbits(masks, axis=1, count=len(ordered_vectors), bitorder="little").view(np.int8)
        labels = np.take(bits, indices, axis=1)
        labels += labels - 1
        weights = np.zeros((len(interior), width), interior.dtype)
        weights[:, columns] = interior * np.array(scales, interior.dtype)
        labels[:, zero_rows] = 1
        batch = DichotomyBatch(labels, weights)
        if weights.dtype == object or not features.is_rational:
            batch = _verify_weights(features, batch)
        negated_batch = DichotomyBatch(-batch.labels, -batch.weights)
        negated_batch.labels[:, zero_rows] = 1
        yield from (batch, negated_batch)


def _iter_chambers(
    vectors: list[Vector], size: int, scale: int, python_seconds: float
) -> Iterator[tuple[SignMasks, IntegerArray]]:
    rank = len(vectors[0])
    # The entries of a ray are minors of order rank − 1. A cone has under 2^24 rays, which is checked.
    ray_bound, dot_bound = compute_hadamard_bound(vectors, rank - 1), compute_hadamard_bound(vectors, rank)
    fits_int64 = rank < 63 and max(2 * ray_bound * dot_bound, ray_bound * scale << 24) < 1 << 63
    seconds = Fraction(cover_count(len(vectors), rank) * rank * (len(vectors) + 20), 10**7)
    is_short = seconds < python_seconds and not _JIT_POLICY.is_loaded
    if fits_int64 and rank > 1 and not is_short and not _JIT_POLICY.prefers_python(seconds):
        _JIT_POLICY.is_loaded = True
        yield from _iter_compiled_chambers(vectors, size)
        return
    chambers, batch_size = iter_positive_chambers(vectors), 1
    while True:
        start_time = time.process_time()
        if not (batch := list(islice(chambers, batch_size))):
            return
        _JIT_POLICY.interpreted_seconds += time.process_time() - start_time
        masks = b"".join(mask.to_bytes(-(-len(vectors) // 8), "little") for mask, _ in batch)
        yield np.frombuffer(masks, np.uint8).reshape(len(batch), -1), np.array([x for _, x in batch], object)
        batch_size = min(2 * batch_size, size)


def _iter_compiled_chambers(vectors: list[Vector], size: int) -> Iterator[tuple[SignMasks, IntegerArray]]:
    def allocate(shape: int | tuple[int, int]) -> NDArray[np.int64]:
        return np.zeros(shape, np.int64)

    count, rank = len(vectors), len(vectors[0])
    word_count = -(-count // 64)
    width = 2 * word_count + rank
    matrices = np.array(vectors, np.int64).T.copy(), np.array(compute_basis_rays(vectors), np.int64)
    constants = *matrices, word_count if word_count > 1 else None
    state, starts, products = allocate(3), allocate(count + 3), allocate(count)
    ray_cache = allocate((1 << max(4, 18 - width.bit_length()), width))
    rays, batch_size = allocate((rank, width)), min(size, 64)
    while True:
        buffers = allocate((word_count, len(rays) + 1)), allocate((3, len(rays) + 1)), ray_cache, products
        masks, interior = allocate((batch_size, word_count)), allocate((batch_size, rank))
        written_count = enumerate_next_chambers(*constants, state, starts, rays, *buffers, masks, interior)
        if written_count:
            yield masks[:written_count].astype("<i8", copy=False).view(np.uint8), interior[:written_count]
        if state[BUFFER_FULL]:
            if len(rays) >= 1 << 23:
                raise NetworkError("a chamber has over 2^23 extreme rays: use fewer points or features")
            state[BUFFER_FULL], rays = 0, np.vstack([rays, rays])
        elif written_count < batch_size:
            return
        batch_size = min(2 * batch_size, size)

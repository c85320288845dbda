"""The hard-margin problem: minimize ‖w‖² subject to y·(w·φ + b) ≥ 1, with the bias b unpenalized."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
lazy from flint import fmpq, fmpq_mat
lazy from scipy.optimize import nnls

from networks.errors import NetworkError
from networks.phi.least_squares import TrainingResult, standardize_features
from networks.phi.separability import minimize_hinge_loss
from networks.validation import ExactRows, Floats

TOLERANCE = 1e-8
# Up to this many feature values, one solve on all examples is faster than a working set.
MAX_DIRECT_CELLS = 5000
MAX_EXACT_SUPPORT = 150
INSEPARABLE_HINT = "use method='lp', which allows training errors, or a larger basis"


def solve_hard_margin(P: Floats, signs: Floats, bias: bool) -> TrainingResult:
    """Solve in floats, and fall back to rationals if the features are badly scaled."""
    if (solution := _solve_in_floats(P, signs, bias)) is not None:
        return TrainingResult(solution[0])
    if (P @ minimize_hinge_loss(P, signs) * signs).min() < 0.5:
        raise NetworkError(f"no weights were found that separate the examples: {INSEPARABLE_HINT}")
    rows = [[Fraction(value) for value in row] for row in P.tolist()]
    return TrainingResult(np.array(_solve_in_rationals(rows, signs, bias, []), dtype=float))


def solve_linear_program(P: Floats, signs: Floats, bias: bool) -> TrainingResult:
    """Minimize the total hinge loss Σ max(0, 1 − y·w·φ).

    Separable examples have many minimizers, and a vertex solution generalizes poorly, so the maximum-margin
    solution on standardized features is tried first.
    """
    scaled_features, unscale_weights = standardize_features(P, bias)
    solution = _solve_in_floats(scaled_features, signs, bias)
    return TrainingResult(minimize_hinge_loss(P, signs) if solution is None else unscale_weights(solution[0]))


def solve_exact_hard_margin(rows: ExactRows, P: Floats, signs: Floats, bias: bool) -> list[Fraction]:
    """Return the exact minimizer. The float solver only proposes the support vectors."""
    solution = _solve_in_floats(P, signs, bias)
    return _solve_in_rationals(rows, signs, bias, [] if solution is None else solution[1])


def _solve_in_floats(P: Floats, signs: Floats, bias: bool) -> tuple[Floats, list[int]] | None:
    """Return the weights and support vector indices, or None if the optimality check fails.

    The problem is solved on a working set, to which the most violated constraints are added until none
    remains.
    """
    F = P[:, int(bias) :]
    feature_means = F.mean(axis=0) * bias
    F = F - feature_means
    scale = float(np.abs(F).max(initial=0)) or 1.0
    F /= scale
    batch_size = len(P) if F.size <= MAX_DIRECT_CELLS else min(len(P), F.shape[1] + 20)
    working_set = np.unique(np.linspace(0, len(P) - 1, batch_size).astype(np.intp))
    for iteration in range(200):
        if (solution := _solve_working_set(F[working_set], signs[working_set], bias)) is None:
            return None
        weights, offset, multipliers = solution
        margins = (F @ weights + offset) * signs
        support = working_set[multipliers > 0]
        if margins.min() >= 1 - TOLERANCE:
            weights = weights / scale
            return (
                np.append(offset - weights @ feature_means, weights) if bias else weights
            ), support.tolist()
        most_violated_rows = np.argpartition(margins, batch_size - 1)[:batch_size]
        retained_rows = working_set if iteration > 20 else working_set[margins[working_set] < 1.5]
        working_set = np.union1d(retained_rows, most_violated_rows[margins[most_violated_rows] < 1])
    return None


def _solve_working_set(F: Floats, signs: Floats, bias: bool) -> tuple[Floats, float, Floats] | None:
    """Solve by Lawson and Hanson's reduction of a least-distance problem to NNLS.

    The reduction penalizes every unknown, so the bias is handled by proximal iteration with a small penalty.
    """
    bias_scale = 100.0 * bias
    system = np.vstack([F.T * signs, bias_scale * signs, np.ones(len(F))])
    rhs = np.append(np.zeros(len(system) - 1), 1)
    offset, unit = 0.0, 1.0
    for _ in range(20):
        system[-1] = (1 - signs * offset) / unit
        try:
            multipliers, distance = nnls(system, rhs, maxiter=30 * len(F) + 100)
        except RuntimeError:
            return None
        if distance < 1e-12:
            return None
        step = system[:-1] @ multipliers * (unit / distance**2)
        support = multipliers > 0
        if support.any():
            # The equality constraints of the support give the unpenalized solution, more accurately.
            weights, exact_offset, exact_multipliers = _solve_on_support(F[support], signs[support], bias)
            margins = (F @ weights + exact_offset) * signs
            is_tight = np.abs(margins[support] - 1).max() < TOLERANCE
            if (
                is_tight
                and margins.min() >= 1 - TOLERANCE
                and exact_multipliers.min() >= -TOLERANCE * exact_multipliers.max()
            ):
                return weights, exact_offset, multipliers
        if distance > 1e-3:
            offset += bias_scale * step[-1]
        unit *= max(1, np.sqrt(max(1 - distance**2, 0)) / distance)
    return None


def _solve_on_support(F: Floats, signs: Floats, bias: bool) -> tuple[Floats, float, Floats]:
    """Return the minimum-norm weights with margin 1 on every row, the bias and the multipliers."""
    feature_means, mean_sign = F.mean(axis=0) * bias, signs.mean() * bias
    inverse = np.linalg.pinv(F - feature_means, rtol=1e-13) if F.size else F.T
    weights = inverse @ (signs - mean_sign)
    signed_multipliers = weights @ inverse
    return (
        weights,
        float(mean_sign - weights @ feature_means),
        (signed_multipliers - signed_multipliers.mean() * bias) * signs,
    )


def _solve_in_rationals(
    rows: ExactRows, signs: Floats, bias: bool, initial_support: list[int]
) -> list[Fraction]:
    """Run Goldfarb and Idnani's dual active-set method until the KKT conditions hold exactly."""
    labels = [int(sign) for sign in signs]
    if bias and len(set(labels)) == 1:
        return [Fraction(labels[0])] + [Fraction(0)] * (len(rows[0]) - 1)
    if min(len(rows), len(rows[0])) > MAX_EXACT_SUPPORT:
        raise NetworkError(
            f"the exact hard margin takes up to {MAX_EXACT_SUPPORT} weights or examples: "
            "scale the inputs, and train in floats"
        )
    signed_rows = [
        [fmpq(y * x.numerator, x.denominator) for x in row[int(bias) :]]
        for row, y in zip(rows, labels, strict=True)
    ]
    feature_count = len(signed_rows[0])

    def select_rows(indices: Sequence[int]) -> fmpq_mat:
        return fmpq_mat(len(indices), feature_count, [x for i in indices for x in signed_rows[i]])

    def solve_kkt_system(support: list[int], margins: list[fmpq], balance: int) -> tuple[list[fmpq], fmpq]:
        """Return the multipliers and bias that yield `margins`, with Σ multiplier·y = `balance`."""
        block, support_labels = select_rows(support), [labels[i] for i in support]
        system = (block * block.transpose()).tolist()
        if bias:
            system = [
                *([*row, y] for row, y in zip(system, support_labels, strict=True)),
                [*support_labels, 0],
            ]
        if not system:
            return [], fmpq(0)
        solution = fmpq_mat(system).solve(fmpq_mat(len(system), 1, margins + [balance] * bias)).entries()
        return (solution[:-1], solution[-1]) if bias else (solution, fmpq(0))

    def combine_rows(indices: list[int], multipliers: list[fmpq]) -> fmpq_mat:
        return (fmpq_mat(1, len(indices), multipliers) * select_rows(indices)).transpose()

    support = list(initial_support)
    try:
        multipliers, offset = solve_kkt_system(support, [1] * len(support), 0)
    except ZeroDivisionError:
        multipliers = [-1]
    if min(multipliers, default=0) < 0:
        support = [0] * bias
        multipliers, offset = solve_kkt_system(support, [1] * len(support), 0)

    signed_matrix = select_rows(range(len(rows)))
    while True:
        weights = combine_rows(support, multipliers)
        margins = [m + offset * y for m, y in zip((signed_matrix * weights).entries(), labels, strict=True)]
        most_violated_row = min(range(len(rows)), key=margins.__getitem__)
        violation, entering_multiplier = 1 - margins[most_violated_row], fmpq(0)
        if violation <= 0:
            return [Fraction(int(x.p), int(x.q)) for x in [offset] * bias + weights.entries()]
        while violation > 0:
            if bias and not support:
                offset += violation * labels[most_violated_row]
                break
            inner_products = (select_rows(support) * select_rows([most_violated_row]).transpose()).entries()
            changes, shift = solve_kkt_system(
                support, [-x for x in inner_products], -labels[most_violated_row]
            )
            direction = combine_rows([*support, most_violated_row], [*changes, 1])
            gain = (select_rows([most_violated_row]) * direction)[0, 0] + shift * labels[most_violated_row]
            limits = [(-a / d, i) for i, (a, d) in enumerate(zip(multipliers, changes, strict=True)) if d < 0]
            if not limits and gain == 0:
                raise NetworkError(f"no weights separate the examples: {INSEPARABLE_HINT}")
            step, leaving_index = min(limits + ([(violation / gain, -1)] if gain else []))
            multipliers = [a + step * d for a, d in zip(multipliers, changes, strict=True)]
            offset, entering_multiplier, violation = (
                offset + step * shift,
                entering_multiplier + step,
                violation - step * gain,
            )
            if leaving_index >= 0:
                del support[leaving_index], multipliers[leaving_index]
        support.append(most_violated_row)
        multipliers.append(entering_multiplier)

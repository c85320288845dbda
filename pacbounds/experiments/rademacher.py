"""A risk bound from the Rademacher complexity that a class has on the training inputs."""

from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np

from networks.bases import Basis
from networks.rademacher import compute_rademacher_complexity
from networks.validation import MatrixLike, Seed, validate_bool
from pacbounds import classes
from pacbounds.answer import Answer
from pacbounds.classes.registry import ClassLike, to_class
from pacbounds.errors import InputError
from pacbounds.experiments.concept_factory import build_concept_class, parse_points, translate_errors
from pacbounds.formula.conversion import FormulaLike
from pacbounds.questions import risk
from pacbounds.questions.arguments import validate_probability

MONTE_CARLO_WEIGHT = Fraction(1, 10)
MAX_EXACT_POINTS = 14

_ROUNDING_DENOMINATOR = 10**6


def certify_by_rademacher(
    cls: ClassLike,
    points: MatrixLike,
    *,
    delta: FormulaLike,
    mistakes: FormulaLike | None = None,
    train_error: FormulaLike | None = None,
    basis: Basis | None = None,
    function: str | None = None,
    draws: int = 2000,
    seed: Seed = 0,
    independent_repeats: bool = False,
) -> Answer:
    """Bound the true error of any hypothesis of a class by its empirical Rademacher complexity.

    Parameters
    ----------
    cls : HypothesisClass or str
        A concrete class, as for `shatter`, that is independent of the sample.
    points : array_like of shape (n_samples, n_inputs)
        The inputs of all of the i.i.d. training examples.
    delta : number
        The total failure probability, including that of a Monte Carlo estimate. At most 0.5.
    mistakes, train_error : number
        Give one of the two.
    basis, function
        As for `shatter`.
    draws, seed
        As for `networks.compute_rademacher_complexity`.
    independent_repeats : bool, default False
        Whether equal rows of `points` are independent draws, as in discrete data, and not copies.

    Returns
    -------
    Answer

    Raises
    ------
    InputError
        If an argument is invalid, `basis` was fitted to the sample, or rows repeat and are not declared.

    Examples
    --------
    >>> import pacbounds as pb
    >>> answer = pb.certify_by_rademacher("thresholds", range(1000), mistakes=0, delta=0.05)
    >>> round(float(answer.value), 2)
    0.18
    """
    hypotheses, total = to_class(cls), validate_probability(delta, "delta")
    if not isinstance(total, Fraction):
        raise InputError(f"delta must be a rational number, not {total}")
    if total > Fraction(1, 2):
        raise InputError(f"delta must be at most 0.5: for a confidence of {delta}, pass {float(1 - total):g}")
    with translate_errors():
        rows = parse_points(points)
        concept = build_concept_class(hypotheses, rows, basis, function)
        if basis is not None:
            basis = basis.mark_if_fitted(np.array(rows, float))
        if hypotheses.union_bound_factor != 1 or (basis is not None and basis.fitted):
            raise InputError(
                f"{hypotheses.name} depends on the sample, so its complexity gives no bound: fix its basis "
                "in advance, or fit it to other examples"
            )
        if not validate_bool(independent_repeats, "independent_repeats") and len(set(rows)) < len(rows):
            raise InputError(
                f"{len(rows) - len(set(rows)):,} of the {len(rows):,} rows of points are repeated, and the "
                "bound requires independent examples. If they were resampled, pass the rows from before "
                "resampling; if they are independent draws, pass independent_repeats=True"
            )
        complexity = compute_rademacher_complexity(
            rows,  # type: ignore[arg-type]
            concept,
            # The method determines the split of delta, so it must not depend on the values of the points.
            method="exact" if len(rows) <= MAX_EXACT_POINTS else "monte-carlo",
            draws=draws,
            delta=total * MONTE_CARLO_WEIGHT,
            seed=seed,
        )
    upper = Fraction(max(1, ceil(Fraction(complexity.upper) * _ROUNDING_DENOMINATOR)), _ROUNDING_DENOMINATOR)
    answer = risk(
        classes.rademacher(upper, samples=len(rows), empirical=True),
        samples=len(rows),
        mistakes=mistakes,
        train_error=train_error,
        delta=total - complexity.delta,
    )
    step = t"On these inputs, the Rademacher complexity of the losses of {hypotheses.name} is at most {upper}"
    if complexity.delta:
        step += t", by Monte Carlo. Its failure probability, {complexity.delta}, is subtracted from `delta`"
    summary = (
        t"With probability at least {1 - total} over the sample and the random signs, every hypothesis of "
        t"{hypotheses.name} with this training error has a true error of at most the value above."
    )
    steps = (t"{step}.", *answer.explanation.steps)
    return replace(answer, explain=replace(answer.explanation, summary=summary, steps=steps))

"""Inequalities from papers and textbooks. Their thresholds are model-labelled, and checked with mpmath."""

import json
from fractions import Fraction
from pathlib import Path

import mpmath
import sympy

import pacbounds as pb
from pacbounds.formula.parse import parse_relations, to_canonical_form

_MPMATH_FUNCTIONS = {
    "kl": lambda p, q: p * mpmath.log(p / q) + (1 - p) * mpmath.log((1 - p) / (1 - q)),
    "log2": lambda x: mpmath.log(x, 2),
    "Max": max,
    "Min": min,
}


def load_cases(name):
    return json.loads((Path(__file__).parent / "data" / f"{name}.json").read_text(encoding="utf-8"))


def evaluate_with_mpmath(formula, values):
    """Evaluate at 60 digits, without the package's own arithmetic."""
    if formula.is_Symbol:
        value = values[formula.name]
        return (
            value
            if isinstance(value, mpmath.mpf)
            else mpmath.mpf(Fraction(value).numerator) / Fraction(value).denominator
        )
    with mpmath.workdps(60):
        if not formula.args:
            return mpmath.mpf(str(formula.evalf(60)))
        arguments = [evaluate_with_mpmath(argument, values) for argument in formula.args]
        name = formula.func.__name__
        if name in _MPMATH_FUNCTIONS:
            return _MPMATH_FUNCTIONS[name](*arguments)
        operations = {"Add": mpmath.fsum, "Mul": mpmath.fprod}
        if name in operations:
            return operations[name](arguments)
        return getattr(mpmath, {"Pow": "power", "ceiling": "ceil"}.get(name, name))(*arguments)


def parse_margin(inequality):
    """Return the greater side minus the lesser side."""
    (relation,) = parse_relations(inequality)
    return to_canonical_form(relation.gts) - to_canonical_form(relation.lts)


def derive_case(case):
    return pb.derive(
        case["inequality"],
        unknown=case["unknown"],
        where=case["where"],
        integers=case["integers"],
        goal=case["goal"],
    )


def compute_ratios(case, formula):
    """Return the ratio to the true threshold at each point. It is at least 1 on the safe side."""
    ratios = (
        float(evaluate_with_mpmath(sympy.sympify(formula), point["values"])) / float(point["threshold"])
        for point in case["points"]
    )
    return [ratio if case["safe_side"] == "above" else 1 / ratio for ratio in ratios]


def solve_case(case, point):
    """Return whether `solve` finds the threshold. A count in `Bin` or `binomial` is rounded to an integer."""
    answer = pb.solve(case["inequality"], case["unknown"], where=case["where"], values=point["values"])
    threshold = float(point["threshold"])
    return abs(float(answer.value) - threshold) <= isinstance(answer.value, int) + 1e-8 * threshold

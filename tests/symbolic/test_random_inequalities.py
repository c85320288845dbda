"""Random inequalities, composed from the shapes of published bounds, against mpmath's threshold."""

import random

import mpmath
import pytest

import pacbounds as pb
from tests.symbolic.cases import evaluate_with_mpmath, parse_margin

CONDITIONS = ["x >= 3", "a >= 1", "b > 0", "0 < eps < 1", "0 < delta < 1"]
LOGARITHMS = [
    "ln(1/delta)",
    "a*ln(x)",
    "ln(x/delta)",
    "ln(ln(x)/delta)",
    "(a*ln(e*x) + ln(2/delta))",
    "ln(x)^2",
    "ln(1 + x/b)",
]
DEVIATIONS = ["sqrt({}/x)", "b*{}/x", "{}/(x - 1)", "({}/x)^(2/3)", "b*sqrt({}/(2*x))", "{}/sqrt(x)"]
PREFACTORS = ["2", "a", "x^a", "(x + 1)^2", "(x^2 + a)", "ln(x)", "1/x"]
DECAYS = [
    "exp(-eps*x)",
    "exp(-eps^2*x/b)",
    "(1 - eps)^x",
    "exp(-eps*sqrt(x))",
    "exp(-x^2/(a + b*x))",
    "exp(-min(x^2/a, x/b))",
]
SELF_BOUNDS = ["b", "a*sqrt(x)", "a*ln(x)", "sqrt(b*x + a)", "b*x^(2/3)", "a*ln(ln(x))"]


def compose_inequality(rng):
    """Return an inequality that holds for large x, or for a necessary bound one that fails there."""
    count, kind = rng.choice([1, 2]), rng.randrange(3)
    if kind == 0:
        terms = [rng.choice(DEVIATIONS).format(rng.choice(LOGARITHMS)) for _ in range(count)]
        return f"{rng.choice([' + '.join(terms), f'max({terms[0]}, {terms[-1]}/2)'])} <= eps", "sufficient"
    if kind == 1:
        return " + ".join(
            f"{rng.choice(PREFACTORS)}*{rng.choice(DECAYS)}" for _ in range(count)
        ) + " <= delta", "sufficient"
    return f"x <= {' + '.join(rng.sample(SELF_BOUNDS, count + 1))}", "necessary"


def find_threshold(margin, values):
    """Return the last x >= 3 at which the margin is negative, by a scan from above and then bisection."""

    def is_negative(x):
        return evaluate_with_mpmath(margin, values | {"x": x}) < 0

    with mpmath.workdps(60):
        grid = (3 * mpmath.mpf(2) ** (exponent / 2) for exponent in range(160, -1, -1))
        low = next((x for x in grid if is_negative(x)), None)
        if low is None:
            return -mpmath.inf
        high = low * mpmath.sqrt(2)
        for _ in range(70):
            middle = (low + high) / 2
            low, high = (middle, high) if is_negative(middle) else (low, middle)
        return low


@pytest.mark.parametrize(
    "seed", [*range(15), *(pytest.param(s, marks=pytest.mark.slow) for s in range(15, 35))]
)
def test_every_form_is_conservative(seed):
    rng = random.Random(seed)
    inequality, goal = compose_inequality(rng)
    derivation = pb.derive(inequality, unknown="x", where=CONDITIONS, goal=goal)
    margin = parse_margin(inequality) * (1 if goal == "sufficient" else -1)
    for _ in range(3):
        values = {
            "a": rng.choice(["1", "7/2", "200"]),
            "b": rng.choice(["1/1000", "1", "40"]),
            "eps": rng.choice(["1/1000", "1/10", "99/100"]),
            "delta": rng.choice(["1/1000000000", "1/20", "99/100"]),
        }
        threshold = find_threshold(margin, values)
        for form in derivation.forms:
            assert not form.conditions, inequality
            assert evaluate_with_mpmath(form.value, values) >= threshold, (inequality, values)

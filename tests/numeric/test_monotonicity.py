import random
from fractions import Fraction

import pytest

from pacbounds.formula.parse import parse_expression, parse_relations
from pacbounds.numeric.monotonicity import is_proved_on_range
from pacbounds.numeric.relations import CompiledRelation
from tests import oracle

FACTORS = [
    "m",
    "m^3",
    "Phi(4, 2*m)",
    "C(m + 5, 5)",
    "exp(-m/7)",
    "0.8^m",
    "Bin(3, m, 0.2)",
    "ln(m + 1)",
    "(m + 30)",
    "max(m, 40)",
    "min(m, 25)",
    "(1 + (m - 60)^2)",
    "exp(-sqrt(m))",
    "Bin(floor(m/9), m, 0.3)",
    "(2 - 1/m)",
    "atan(m/20)",
    "(2 + tanh((40 - m)/9))",
    "sinh(30/m)",
    "ceil(50/m)",
]


def compile_relation(text):
    return CompiledRelation(parse_relations(text)[0])


def test_certified_relation_holds_at_every_sample_size():
    generator, certified_count = random.Random(0), 0
    for _ in range(300):
        factors = generator.choices(FACTORS, k=generator.randint(1, 4))
        formula = "1" + "".join(generator.choice("**/+") + factor for factor in factors)
        start, width = generator.randint(1, 90), generator.choice([None, 3, 30])
        expression = parse_expression(formula)
        level = Fraction(str(float(oracle.evaluate(expression, {"m": start}) * 1.0001)))
        last_size = width and start + width
        if is_proved_on_range(compile_relation(f"{formula} <= c"), {"m": start, "c": level}, last_size):
            certified_count += 1
            sizes = range(start, (last_size or start + 120) + 1)
            assert max(oracle.evaluate(expression, {"m": m}) for m in sizes) <= oracle.to_mpf(level), formula
    assert certified_count >= 60


@pytest.mark.parametrize(("start", "expected"), [(1, False), (50, False), (120, True)])
def test_power_times_exponential_decreases_only_after_its_peak(start, expected):
    # The peak is at m = 100.
    level = parse_expression(f"1.01*{start}^10*exp(-{start}/10)")
    assert (
        is_proved_on_range(compile_relation("m^10*exp(-m/10) <= c"), {"m": start, "c": level}, None)
        == expected
    )

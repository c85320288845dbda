"""On generated formulas, each layer of the kernel agrees with mpmath at every point of a grid."""

import itertools
import random
from contextlib import suppress

import mpmath
import pytest
from flint import ctx, fmpq

from pacbounds.errors import FormulaError
from pacbounds.verify.kernel.intervals import NEG_INF, POS_INF
from pacbounds.verify.kernel.point_check import find_failed_requirement
from pacbounds.verify.kernel.points import PointEvaluator
from pacbounds.verify.kernel.rewriting import substitute
from pacbounds.verify.kernel.terms import RuleError, to_term
from pacbounds.verify.kernel.translation import Statement
from tests.verify import oracle

TEMPLATES = [
    *["({0}+{1})", "({0}-{1})", "({0}*{1})", "({0}/{1})"] * 2,
    "log({0})", "exp({0}/4)", "sqrt({0})", "abs({0})", "min({0},{1})", "floor({0})", "ceil({0})",
    "({0})**({2})", "({0})**(3/2)", "({0})**(-2)", "({0})**(-1/3)", "({0})**x",
    "factorial({2})", "atan({0})", "binomial({2},{3})",
]  # fmt: skip
RANGES = [[], ["{} >= 0"], ["{} > 0"], ["{} <= 0"], ["{} >= -1", "{} <= 1"], ["{} >= 1"]]


def generate_formula(generator, depth, integers):
    if not depth:
        return generator.choice(["x", "x", "(1/2)", "1", "2", *integers, *integers])
    shifted_terms = [f"{name}{shift}" for name in integers for shift in ("", "-1", "+1")]
    lower_limit, upper_limit = generator.choices(["0", "1", "2", *shifted_terms], k=2)
    if generator.random() < 0.3:
        index = generator.choice("ijn")
        summand = generate_formula(generator, depth - 1, [*integers, index])
        return f"Sum({summand},({index},{lower_limit},{upper_limit}))"
    parts = (
        generate_formula(generator, generator.choice([depth - 1, depth // 2]), integers) for _ in range(2)
    )
    return generator.choice(TEMPLATES).format(*parts, lower_limit, upper_limit)


def to_mpf(rational):
    return mpmath.mpf(int(rational.p)) / int(rational.q)


def compare_with_oracle(seed):
    """Check one generated formula on the grid, and return the number of points compared."""
    generator, count = random.Random(seed), 0
    text = generate_formula(generator, 3, ["n"])
    where = tuple(bound.format(name) for name in "xn" for bound in generator.choice(RANGES))
    statement = Statement(f"{text} >= 0*x*n", where, ("n",))
    claim, domain = statement.translate()[1], statement.build_domain()
    term = claim.facts[0].term
    for x, n in itertools.product(["-2", "-1", "-1/2", "0", "1/2", "1", "4"], ["-1", "0", "1", "2", "3"]):
        point, values = {"x": x, "n": n}, {"x": fmpq(x), "n": fmpq(n)}
        if not all(oracle.decide_relation(condition, point) for condition in where):
            continue
        exact_values = {name: to_term(value) for name, value in values.items()}
        is_undefined = oracle.decide_relation(statement.claim, point) == "undefined"
        with suppress(RuleError):
            assert is_undefined == (find_failed_requirement(claim, exact_values) is not None), (text, point)
        if is_undefined:
            continue
        count += 1
        expected, forms = oracle.evaluate(text, point), [term]
        tolerance = (1 + abs(expected)) * 1e-12
        with suppress(RuleError):
            forms += [domain.simplify(term), substitute(term, exact_values)]
        for ball in map(PointEvaluator(values), forms):
            assert not ball.rad() < 1e-20 or abs(float(ball) - expected) < tolerance, (text, point)
        low, high, *_ = domain.enclose(term)
        assert low is NEG_INF or to_mpf(low) <= expected + tolerance, (text, where, point)
        assert high is POS_INF or to_mpf(high) >= expected - tolerance, (text, where, point)
    return count


@pytest.mark.parametrize("seeds", [range(150), pytest.param(range(150, 4000), marks=pytest.mark.slow)])
def test_values_definedness_and_enclosures_match_mpmath(seeds):
    count = 0
    for seed in seeds:
        with ctx.workprec(256), suppress(RuleError, FormulaError, MemoryError):
            count += compare_with_oracle(seed)
    assert count > 5 * len(seeds)

"""Each rule, given a step whose side condition fails.

A rule may raise `RuleError` or leave a false goal. It must never reduce a false goal to true ones.
"""

import pytest
from flint import ctx

from pacbounds.verify.claims import build_statement
from pacbounds.verify.kernel.steps import RULES, apply_rule, read_step
from pacbounds.verify.kernel.terms import RuleError
from pacbounds.verify.search.samples import fails_on_extra_samples, fails_on_samples
from pacbounds.verify.term_printer import format_goal


def make_monotone_step(start, side=1, strict=False, by_limit=False, name="x"):
    return {
        "rule": "monotone",
        "name": name,
        "start": start,
        "side": side,
        "strict": strict,
        "by_limit": by_limit,
    }


def make_lemma_step(claim, where, integers, **values):
    statement = {"claim": claim, "where": where, "integers": integers}
    return {"rule": "lemma", "statement": statement, "values": values, "cited": ""}


def make_induction_step(start, side=1, name="n"):
    return {"rule": "induction", "name": name, "start": start, "side": side}


def make_substitute_step(new, definition, old, inverse):
    return {"rule": "substitute", "new": new, "definition": definition, "old": old, "inverse": inverse}


def make_termwise_step(body, first, last, new="i"):
    return {"rule": "termwise", "new": new, "body": body, "first": first, "last": last}


PINNED_AT_ZERO = build_statement("s == 0").translate()[1].facts
EVIDENT_STEP = {"rule": "evident"}
# Every claim is false. In the conditions, n and k are integers.
INVALID_STEPS = {
    "strict at a closed end": ("x > 0", "x >= 0", EVIDENT_STEP),
    "square that can be zero": ("x^2 > 0", "-1 < x < 1", EVIDENT_STEP),
    "reciprocal across zero": ("1/x >= -1", "-1 <= x <= 1, x != 0", EVIDENT_STEP),
    "real rounded as an integer": ("x >= 1", "x > 0", EVIDENT_STEP),
    "weak fact for a strict goal": ("x > y", "x >= y", EVIDENT_STEP),
    "root of a square": ("sqrt(x^2) <= x", "x < 1", EVIDENT_STEP),
    "zero to the zero": ("0^x <= 0", "x >= 0", EVIDENT_STEP),
    "odd power of a negative": ("x^n >= 0", "x < 0, n >= 1", EVIDENT_STEP),
    "empty sum": ("Sum(1/i, (i, 1, n)) > 0", "n >= 0", EVIDENT_STEP),
    "binomial past its row": ("binomial(n, k) > 0", "n >= 0, k >= 0", EVIDENT_STEP),
    "floor at an integer": ("floor(x) < 1", "x <= 1", EVIDENT_STEP),
    "constant below the precision": ("exp(10^-60) <= 1", "", EVIDENT_STEP),
    "split term undefined at a point": (
        "x^2 > 0",
        "-1 < x < 1",
        {"rule": "split", "term": "1/x", "strict": True},
    ),
    "boundary of the split": ("x^2 > 0", "-1 < x < 1", {"rule": "split", "term": "x", "strict": True}),
    "undefined fact": ("x^2 > 0", "-1 < x < 1", {"rule": "have", "term": "1/x^2", "strict": True}),
    "sign of what can be zero": ("x != 0", "x >= 0", {"rule": "sign", "side": 1}),
    "sign on an inequality": ("x >= 0", "x < 0", {"rule": "sign", "side": -1}),
    "two weak parts": ("x + y > 0", "x >= 0, y >= 0", {"rule": "add", "term": "x", "strict": False}),
    "part with a pole": ("x > 0", "x >= 0", {"rule": "add", "term": "x/(1 + ln(x)^2)", "strict": True}),
    "wrong identity": ("x^2 - 1 >= 0", "x >= 0", {"rule": "factor", "factors": [["x + 1", 2]]}),
    "even factor at zero": ("(x - 1)^2 > 0", "x >= 1", {"rule": "factor", "factors": [["x - 1", 2]]}),
    "division by zero": (
        "x - 1 >= 0",
        "x >= 0, x^2 >= x",
        {"rule": "factor", "factors": [["x^2 - x", 1], ["x", -1]]},
    ),
    "log of a negative": ("x >= 1", "x <= -1", {"rule": "logarithm", "larger": "x"}),
    "log of zero": ("x > 0", "x >= 0", {"rule": "logarithm", "larger": "2*x"}),
    "exponential at a pole": ("x^2 > 0", "-1 < x < 1", {"rule": "exponential", "larger": "x^2 + ln(x)"}),
    "square of a negative": ("x >= 1", "x <= -1", {"rule": "power", "larger": "x", "exponent": 2}),
    "negative power": ("x >= 1", "0 < x < 1", {"rule": "power", "larger": "x", "exponent": -1}),
    "pole inside the range": ("-1/x >= 1", "x >= 1", make_monotone_step("-1")),
    "kink inside the range": ("1 - abs(x) >= 0", "x >= 2", make_monotone_step("0")),
    "jump inside the range": ("x - 2*floor(x) >= 0", "x >= 0", make_monotone_step("0")),
    "start on the wrong side": ("x >= 0", "x >= -1", make_monotone_step("0")),
    "start that depends on the variable": ("x >= 0", "x >= -1", make_monotone_step("x")),
    "strict slope at the start": ("x > 0", "x >= 0", make_monotone_step("0", strict=True)),
    "strict against weak at a limit": (
        "abs(x) - x > 0",
        "x > 1",
        make_monotone_step(None, -1, by_limit=True),
    ),
    "limit taken as a value": ("ln(x) >= 0", "x > 0", make_monotone_step("0")),
    "infinite limit": ("ln(x) >= 0", "x > 0", make_monotone_step("0", by_limit=True)),
    "limit of 0/0": ("(exp(x) - 1)/x >= 1.001", "x > 0", make_monotone_step("0", by_limit=True)),
    "growing exponential": (
        "-exp(-a*x) + 1/2 >= 0",
        "x < 0, -1 < a < 0",
        make_monotone_step(None, 1, by_limit=True, name="a"),
    ),
    "power that need not decay": ("-x^a >= 0", "x > 1, a > 0", make_monotone_step(None, -1, by_limit=True)),
    "atan at negative infinity": ("atan(x) >= -1.57", "x < 0", make_monotone_step(None, 1, by_limit=True)),
    "jump of atan": ("atan(1/x) >= 0", "x <= -1", make_monotone_step(None, -1, by_limit=True)),
    "decreasing between integers": ("2^n >= n^2", "n >= 2", make_monotone_step("2", name="n")),
    "convex": ("x^2 >= 1", "-1 <= x <= 1", {"rule": "concave", "name": "x", "low": "-1", "high": "1"}),
    "outside the endpoints": (
        "1 - x^2 >= 0",
        "-2 <= x <= 1",
        {"rule": "concave", "name": "x", "low": "-1", "high": "1"},
    ),
    "concave but for a pole": (
        "ln(x^2) >= 0",
        "-1 <= x <= 1, x != 0",
        {"rule": "concave", "name": "x", "low": "-1", "high": "1"},
    ),
    "integer step on a real": ("2^x >= x + 1", "x >= 0", make_induction_step("0", name="x")),
    "start between integers": ("n^2 - n > 0", "n >= 0", make_induction_step("-1/2")),
    "start above the range": ("2^n >= n^2", "n >= 0", make_induction_step("4")),
    "step onto a pole": ("1/(3 - n) > 0", "n >= 4", make_induction_step("0")),
    "last step": ("n <= 4", "0 <= n <= 5", make_induction_step("0")),
    "descent on a real": ("1/x >= 1", "x >= 1", {"rule": "descent", "name": "x", "start": "1"}),
    "descent to a negative limit": ("1/n >= 1/100", "n >= 1", {"rule": "descent", "name": "n", "start": "1"}),
    "descent on an increasing sequence": (
        "ln(factorial(n)) <= (n + 1/2)*ln(n) - n + ln(2*pi)/2",
        "n >= 1",
        {"rule": "descent", "name": "n", "start": "1"},
    ),
    "variable that is not fixed": ("x <= 0", "x >= 0", {"rule": "fix", "name": "x", "value": "0"}),
    "wrong branch of an inverse": ("x >= 0", "x <= 1", make_substitute_step("u", "x^2", "x", "sqrt(u)")),
    "new name in use": ("x >= y", "x > 0, y > 0", make_substitute_step("y", "x", "x", "y")),
    "inverse with a pole": ("x^2 > 0", "-1 < x < 1", make_substitute_step("u", "1/x", "x", "1/u")),
    "half of an integer": ("n^2 >= 2*n", "n >= 0", make_substitute_step("u", "n/2", "n", "2*u")),
    "name in use": ("floor(x) >= y", "x > 0, y > 0", {"rule": "generalise", "new": "y", "term": "floor(x)"}),
    "undefined atom": ("x^2 > 0", "-1 < x < 1", {"rule": "generalise", "new": "u", "term": "ln(x)"}),
    "forgetting a bound": ("y > 0", "y >= x, x >= 0", {"rule": "forget", "name": "x"}),
    "dropping a fact": ("x >= 1", "x >= 0", {"rule": "drop", "indices": [0]}),
    "weak against weak": ("x > 0", "x >= 0", {"rule": "contrapose", "index": 0}),
    "no such fact": ("x > 0", "x >= 0", {"rule": "contrapose", "index": -1}),
    "other limits": ("Sum(i - 1, (i, 0, n)) >= 0", "n >= 0", make_termwise_step("0", "1", "n")),
    "index in use": (
        "Sum(i - k, (i, 0, n)) >= 0",
        "n >= 0, k >= 0",
        make_termwise_step("0", "0", "n", new="k"),
    ),
    "strict on an empty sum": ("Sum(i, (i, 1, n)) > 0", "n >= 0", make_termwise_step("1", "1", "n")),
    "lemma outside its conditions": ("x^3 >= 0", "x < 1", make_lemma_step("y^3 >= 0", ["y >= 0"], [], y="x")),
    "integer lemma on a real": ("x^2 >= x", "x > 0", make_lemma_step("n^2 >= n", [], ["n"], n="x")),
    "lemma with an undefined condition": (
        "x >= 1",
        "x <= -1",
        make_lemma_step("y >= 1", ["ln(y) >= 0"], [], y="x"),
    ),
    "lemma at a pole": ("x^2 > 0", "-1 < x < 1", make_lemma_step("exp(y) > 0", [], [], y="1/x")),
    "asymmetric goal": ("y >= x", "x > 0, y > 0", {"rule": "symmetry", "names": ["x", "y"]}),
    "asymmetric domain": ("x*y >= 1", "x >= 1, y > 0", {"rule": "symmetry", "names": ["x", "y"]}),
    "cyclic but not symmetric": (
        "(x - y)*(y - z)*(z - x) >= 0",
        "0 < x < 1, 0 < y < 1, 0 < z < 1",
        {"rule": "symmetry", "names": ["x", "y"]},
    ),
    "integer swapped with a real": (
        "(n*x - 1/2)^2 >= 1/4",
        "0 <= n <= 1, 0 <= x <= 1",
        {"rule": "symmetry", "names": ["n", "x"]},
    ),
    "sum with a pole": ("Sum(1/(i - x), (i, 0, n)) >= 0", "x > 0, n >= 0", make_monotone_step("-1")),
    "power with a variable exponent": ("x^x >= 1", "x >= 0", make_monotone_step("0")),
    "power across zero": ("x^n <= 1", "x >= -1, n >= 0", make_monotone_step("-1")),
    "sine at infinity": ("sin(x) >= 0", "x > 0", make_monotone_step(None, -1, by_limit=True)),
    "erfc at negative infinity": (
        "erfc(a*x) <= 0",
        "x > 0, a < 0",
        make_monotone_step(None, -1, by_limit=True),
    ),
    "maximum of the sine": ("sin(x) < 0.999", "1 <= x <= 2", EVIDENT_STEP),
    "cosine at a closed end": ("cos(x) < 1", "0 <= x <= 1", EVIDENT_STEP),
    "minimum of gamma": ("gamma(x) >= 0.9", "1 <= x <= 2", EVIDENT_STEP),
    "lower branch of LambertW": ("LambertW(x, -1) >= -1", "-1/3 < x < 0", EVIDENT_STEP),
    "Stirling's bound on gamma": (
        "gamma(x) >= 2",
        "2 <= x <= 3",
        {"rule": "generalise", "new": "g", "term": "gamma(x)"},
    ),
    "false lemma": ("x >= 0", "x < 1", make_lemma_step("y >= 0", [], [], y="x")),
}


def is_false(goal):
    with ctx.workprec(256):
        return fails_on_samples(goal) or fails_on_extra_samples(goal)


@pytest.mark.parametrize("name", INVALID_STEPS)
def test_false_goal_is_never_reduced_to_true_goals(name):
    claim, where, step = INVALID_STEPS[name]
    names = build_statement(claim, where or None).variables
    goal = build_statement(claim, where or None, names & {"n", "k"}).build_goals()[-1]
    assert is_false(goal)
    rule, arguments = read_step(step)
    try:
        subgoals = apply_rule(rule, goal, arguments)
    except RuleError:
        return
    assert any(map(is_false, subgoals)), [format_goal(goal) for goal in subgoals]


# Each claim is false or undefined, with the points and the two antiderivatives of a wrong `integrate` step.
INVALID_INTEGRATIONS = {
    "wrong antiderivative": ("Integral(x, (x, 0, 2)) <= 1", [], ["s^2/4"], ["s^2/4"]),
    "pole inside the range": ("Integral(1/x^2, (x, -1, 1)) <= 0", [], ["-1/s"], ["-1/s"]),
    "pole at a point": ("Integral(1/x^2, (x, -1, 1)) <= 0", ["0"], ["-1/s"] * 2, ["-1/s"] * 2),
    "jump of the antiderivative": (
        "Integral(1/(1 + x^2), (x, -1, 1)) <= 0",
        [],
        ["-atan(1/s)"],
        ["-atan(1/s)"],
    ),
    "divergent tail": ("Integral(1/x, (x, 1, oo)) <= 1", [], ["ln(s)"], ["ln(s)"]),
    "oscillating tail": ("Integral(cos(x), (x, 0, oo)) <= 1", [], ["sin(s)"], ["sin(s)"]),
    "descending limits": ("Integral(1, (x, 1, 0)) >= 0", [], ["0"], ["s"]),
    "point outside the range": ("Integral(1, (x, 0, 1)) >= 2", ["2"], ["s", "0"], ["s", "0"]),
    "undefined body": ("Integral(sqrt(x)^2, (x, -1, 0)) >= 0", [], ["0"], ["s"]),
    "missing part": ("Integral(1, (x, 0, 2)) <= 1", ["1"], ["s"], ["s"]),
    "derivative for a difference": ("Sum(1/i^2, (i, 1, oo)) <= 1", [], ["0"], ["-1/s"]),
    "point between integers": ("Sum(2^(-i), (i, 0, oo)) <= 3/2", ["1/2"], ["0", "0"], ["s", "-2^(1 - s)"]),
}


@pytest.mark.parametrize("name", INVALID_INTEGRATIONS)
def test_invalid_integration_leaves_a_false_goal(name):
    claim, points, lower, upper = INVALID_INTEGRATIONS[name]
    step = {"rule": "integrate", "name": "s", "points": points, "lower": lower, "upper": upper}
    rule, arguments = read_step(step)
    try:
        subgoals = apply_rule(rule, build_statement(claim).build_goals()[-1], arguments)
    except RuleError:
        return
    singular_goals = [goal for goal in subgoals if goal.fact.relation == "!=" and goal.fact.term.variables]
    goals_at_zero = [goal._replace(domain=goal.domain.assume(*PINNED_AT_ZERO)) for goal in singular_goals]
    assert any(map(is_false, subgoals + goals_at_zero)), [format_goal(goal) for goal in subgoals]


def test_point_of_partition_cannot_introduce_a_variable():
    # The variable i would be confused with the index in the requirements of the inner sum.
    goal = build_statement("Integral(Sum(exp(-x^2)/i, (i, 1, 40)), (x, -oo, oo)) >= 0").build_goals()[-1]
    step = {"rule": "integrate", "name": "s", "points": ["i"], "lower": ["0"] * 2, "upper": ["atan(s)"] * 2}
    with pytest.raises(RuleError, match="new variable"):
        apply_rule("integrate", goal, read_step(step)[1])


@pytest.mark.parametrize("claim", ["(x^2 - x)^a >= 0", "asin(1 + x - x^2) >= 0"])
@pytest.mark.parametrize(
    "step", [make_monotone_step("0"), {"rule": "concave", "name": "x", "low": "0", "high": "1"}]
)
def test_term_must_be_defined_between_the_endpoints(claim, step):
    goal = build_statement(claim, "0 <= x <= 1, 1/4 <= a <= 1/2", "x").build_goals()[-1]
    rule, arguments = read_step(step)
    definedness_fact = build_statement("x^2 - x >= 0").translate()[1].facts[0]
    assert any(
        subgoal.fact == definedness_fact and is_false(subgoal)
        for subgoal in apply_rule(rule, goal, arguments)
    )


def test_every_rule_has_invalid_step():
    assert {step["rule"] for *_, step in INVALID_STEPS.values()} | {"integrate"} == set(RULES)

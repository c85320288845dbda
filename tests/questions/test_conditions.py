"""A symbolic answer is valid wherever its printed conditions hold, and every format prints them."""

import csv
import io
import random
import re
from fractions import Fraction

import pytest
import sympy

import pacbounds as pb
from pacbounds import classes
from pacbounds.classes.registry import CONSTRUCTORS, instantiate_class
from pacbounds.formula.parse import parse_relations
from pacbounds.numeric.relations import CompiledRelation
from pacbounds.rendering.latex import render_inline_latex

CLASSES = [
    "vc(d)",
    "finite(H)",
    "finite(bits=d)",
    "finite(1)",
    "growth((e*m/d)^d)",
    "halfspaces(n)",
    "polynomial(n, 2)",
    "phi_net(W, independent=True)",
    "phi_net(W, inputs=n)",
    "rbf(n)",
    "sparse(phi_net(W), 20)",
    "sparse(phi_net(W), n, bias=False)",
    "threshold_net(W, N)",
    "threshold_net(W, 5, possible_edges=40)",
    "threshold_layers([n, 3, 1])",
    "equivalence_net(W, N)",
    "node_classes([n, 3], [N, 1])",
    "relu_net([5, W, 1])",
    "piecewise_net([2, 3, 1], n, 2)",
    "sign_tests([n], [W], [2])",
    "sigmoid_net([n, 3, 1])",
    "thresholds()",
    "intervals(n)",
    "boxes(n)",
    "balls(n)",
    "convex_polygons(n)",
    "stumps(n)",
    "union(vc(d), convex_polygons(n))",
    "boolean(vc(d), finite(H))",
    "either_side(vc(d))",
    "all_of(vc(d), copies=n)",
    "any_of(halfspaces(n), boxes(N))",
    "weighted_vote(stumps(n), N)",
    "natarajan(d, n)",
    "decision_tree(n, leaves=N)",
    "conjunctions(n)",
    "squares()",
    "phi_net(W, outputs=n)",
    "compression(d, preferent=True)",
    "posterior(d)",
    "pseudo_dimension(d)",
    "phi_regressor(W)",
    "distribution_function()",
    "rademacher(d/sqrt(m))",
]
# These answer only questions about the true error.
ONE_SIDED_CLASSES = [
    "compression(d, stable=True)",
    "tightest_box(n)",
    "scenario(n)",
    "fixed_hypothesis(sample_variance=1/n)",
    "sampled_posterior(d, n)",
    "majority_vote(d)",
    "gaussian_posterior(d)",
    "stable_learner(d/m)",
    "regularized_learner(n, N)",
    "bounded_differences(n/m)",
    "uniform_cover(H, 1/100)",
    "parameter_ball(n, W, 1, 1/100)",
    "margin(convex_hull(vc(d)), 1/n)",
    "margin(l2_linear(W, 1), 1/n, candidates=N)",
    "margin(kernel_class(W, 1), 1, labels=n + 2)",
    "margin(frobenius_net([W, N], 1), 1/n, observed=True)",
    "lipschitz_loss(l1_linear(W, 1, n), N)",
]
QUESTIONS = [
    {"error": "eps", "delta": "delta"},
    {"error": "eps", "train_error": "r", "delta": "delta"},
    {"gap": "eps", "delta": "delta"},
    {"excess": "eps", "delta": "delta"},
    {"samples": "m", "mistakes": "k", "delta": "delta"},
    {"samples": "m", "mistakes": 0, "delta": "delta"},
    {"samples": "m", "delta": "delta"},
    {"samples": "m", "mistakes": "k", "error": "eps"},
    {"samples": "m", "gap": "eps"},
]


def draw_point(rng):
    """Draw each symbol from its own domain, with no relation among them."""
    return {
        **{name: rng.choice([1, 2, 4, 10, 21, 45, 50]) for name in ("n", "N", "W", "H")},
        "d": rng.choice([0, 1, 2, 5, 50]),
        "m": rng.choice([1, 2, 3, 20, 1000, 10**6]),
        "k": rng.choice([0, 0, 1, 15, 900]),
        "eps": Fraction(rng.choice([1, 10, 24, 50, 90]), 100),
        "r": Fraction(rng.choice([0, 0, 1, 5, 30]), 100),
        "delta": Fraction(rng.choice([1, 90, 500, 9000]), 10_000),
    }


def are_printed_conditions_satisfied(answer, point):
    _, _, condition_text = answer.headline().partition(", if ")
    try:
        return all(
            CompiledRelation(r).decide(point).holds for r in parse_relations(condition_text or "0 = 0")
        )
    except pb.UndefinedError:
        return False


def evaluate_answer(answer, point):
    formula = sympy.sympify(answer.value)
    return sympy.S(pb.evaluate(formula, **{s.name: point[s.name] for s in formula.free_symbols}).value)


def find_safe_point(answer, rng):
    """Return a point that meets the printed conditions, where `m` in a sample size is its own value."""
    for _ in range(12):
        point = draw_point(rng)
        try:
            if answer.quantity == "m":
                point["m"] = max(1, int(sympy.floor(evaluate_answer(answer, point))) + 1)
        except pb.PacboundsError:
            point["m"] = 10**30
        if are_printed_conditions_satisfied(answer, point):
            return point
    return None


def assert_formats_show_conditions(answer):
    formats = " ".join(str(answer).split()), answer.latex(), answer._repr_markdown_()
    for part in filter(None, [answer, answer.necessary]):
        assert part.to_json()["conditions"] == list(part.conditions)
        for condition in part.conditions:
            assert condition in formats[0]
            # A long condition is typeset with delimiters that allow line breaks.
            forms = pb.latex(condition.relation, unevaluated=False), render_inline_latex(t"{condition}")
            for text in (*formats[1:], part._repr_latex_()):
                assert any(form.strip("$") in text for form in forms)


def check_symbolic_table(cls, question, seed):
    """Check every theorem's closed form against its numeric answer, and return how many were checked."""
    rng, checked_count = random.Random(seed), 0
    table = pb.compare(cls, **question)
    rows = {row[0]: row for row in csv.reader(io.StringIO(table.csv()))}
    for row, content in zip(table, table.to_json()["rows"], strict=True):
        if not row.answer:
            continue
        assert_formats_show_conditions(row.answer)
        assert all(c in rows[row.theorem][2] and c in content["conditions"] for c in row.answer.conditions)
        if (point := find_safe_point(row.answer, rng)) is None:
            continue
        symbolic_value = evaluate_answer(row.answer, point)
        hypotheses = instantiate_class(classes.to_class(cls), point)
        numbers = {name: point.get(value, value) for name, value in question.items()}
        numeric_row = pb.compare(hypotheses, theorems=[row.theorem], **numbers)[0]
        if row.answer.quantity == "m":
            assert numeric_row.value <= point["m"], (row.theorem, point, numeric_row.reason)
        elif symbolic_value < 0.999:
            assert sympy.S(numeric_row.value) <= symbolic_value * (1 + 1e-9), (
                row.theorem,
                point,
                numeric_row.reason,
            )
        checked_count += 1
    if table.default and (lower := table.default.necessary) and (point := find_safe_point(lower, rng)):
        numbers = {name: point.get(value, value) for name, value in question.items() if name != "train_error"}
        numeric_row = pb.sample_size(instantiate_class(classes.to_class(cls), point), **numbers)
        assert evaluate_answer(lower, point) <= numeric_row.necessary.value <= numeric_row.value
    return checked_count


def test_every_constructor_is_covered():
    assert set(re.findall(r"(\w+)\(", " ".join(CLASSES + ONE_SIDED_CLASSES))) - {"sqrt"} == set(CONSTRUCTORS)


@pytest.mark.slow
@pytest.mark.parametrize("cls", ONE_SIDED_CLASSES)
def test_symbolic_answers_of_one_sided_bounds_are_conservative(cls):
    surrogate = classes.to_class(cls).surrogate
    questions = [q for q in QUESTIONS if "error" in q or "mistakes" in q]
    declaration = {"loss": surrogate.name} if surrogate else {}
    checked_count = sum(check_symbolic_table(cls, q | declaration, i) for i, q in enumerate(questions))
    # The Monte Carlo bound has a free parameter that is set numerically, so it has no closed form.
    assert bool(checked_count) != cls.startswith("sampled_posterior")


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: "-".join(question))
def test_symbolic_answers_of_every_theorem_are_conservative(question):
    assert check_symbolic_table("vc(d)", question, seed=0) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("index", range(len(CLASSES)), ids=CLASSES)
def test_symbolic_answers_for_every_class_are_conservative(index):
    questions = QUESTIONS[index % 3 :: 3]
    checked_count = sum(check_symbolic_table(CLASSES[index], question, index) for question in questions)
    assert checked_count or CLASSES[index].startswith(("sigmoid_net", "compression"))


@pytest.mark.parametrize(
    ("target", "conditions"),
    [
        ("error", ("d >= 2", "eps < 1/5", "delta < 1/2")),
        ("excess", ("eps < 1/64", "delta < 1/64", "d >= 2")),
        ("gap", ("2*eps < 1/64", "delta < 1/64", "d >= 2")),
    ],
)
def test_lower_bound_has_its_conditions_at_the_values_used(target, conditions):
    question = {target: "eps", "delta": "delta"}
    answer = pb.sample_size("vc(d)", **question)
    assert answer.necessary.conditions == conditions
    assert_formats_show_conditions(answer)
    table = pb.compare("vc(d)", theorems=["vc_uniform"], **question)
    assert " and ".join(conditions) in " ".join(str(table).split())
    assert table.to_json()["necessary"]["conditions"] == list(conditions)


@pytest.mark.parametrize(
    ("cls", "invalid", "valid"),
    [("sparse(phi_net(W), 20)", 10, 30), ("threshold_net(W, 5, possible_edges=40)", 50, 30)],
)
def test_constructor_conditions_propagate_to_every_question(cls, invalid, valid):
    for answer in [
        pb.failure_probability(cls, samples=1000, error=0.1),
        pb.capacity(cls, samples=1000),
        pb.gap(classes.union(cls, "vc(3)"), samples=1000, delta=0.05),
    ]:
        assert not are_printed_conditions_satisfied(answer, {"W": invalid})
        assert are_printed_conditions_satisfied(answer, {"W": valid})


@pytest.mark.parametrize(("cls", "theorem"), [("phi_net(6)", "devroye"), ("relu_net([5, W, 1])", None)])
def test_sample_size_with_a_symbolic_training_error_is_real(cls, theorem):
    answer = pb.sample_size(cls, error="eps", train_error="r", delta=0.05, theorem=theorem)
    point = {"eps": Fraction(1, 5), "r": Fraction(1, 10), "W": 4}
    hypotheses = instantiate_class(classes.to_class(cls), point)
    numeric_answer = pb.sample_size(
        hypotheses, error=0.2, train_error=0.1, delta=0.05, theorem=answer.theorem
    )
    assert numeric_answer.value <= evaluate_answer(answer, point) <= 3 * numeric_answer.value


def test_conditions_of_a_risk_are_in_the_users_symbols():
    answer = pb.risk("vc(d)", samples="n", mistakes=0, delta="delta", theorem="blumer_tail")
    names = {symbol.name for condition in answer.conditions for symbol in condition.relation.free_symbols}
    assert names == {"d", "n", "delta"}


def test_plain_theorem_with_symbols_has_its_conditions():
    assert pb.theorem("sauer_exponential").evaluate(m="n", d=50).conditions == ("n >= 50",)
    answer = pb.theorem("one_hidden_layer_lower").evaluate(c=7, case="any connections")
    assert "Each hidden node is connected to the output node." in answer.assumptions


def test_sparse_polynomial_counts_every_monomial_on_any_two_values():
    """On {1, 2}^5, the bias and one monomial of degree at most 16 realize 6,572 labellings."""
    assert classes.sparse(classes.polynomial(5, 16, binary_inputs=True), 2).growth(32) >= 6572


@pytest.mark.parametrize("cls", ["vc(5)", "finite(5)"])
def test_training_error_is_compared_with_the_error_once_and_strictly(cls):
    answer = pb.sample_size(cls, error="eps", train_error="r", delta=0.05)
    comparisons = [c.relation for c in answer.conditions if set(map(str, c.relation.args)) == {"r", "eps"}]
    assert len(comparisons) == 1 and comparisons[0].rel_op in ("<", ">")


def test_no_lower_bound_is_stated_under_an_unsatisfiable_condition():
    assert pb.sample_size("sparse(phi_net(W), l)", error="eps", delta=0.05).necessary is None

from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import exp, log

import pacbounds as pb
from pacbounds import classes

m, d, eps, delta, W, N, k = sympy.symbols("m d eps delta W N k")
points = st.fixed_dictionaries(
    {
        "d": st.integers(2, 500),
        "eps": st.integers(1, 400).map(lambda n: Fraction(n, 1000)),
        "delta": st.integers(1, 40).map(lambda n: Fraction(1, 10**n)),
    }
)


def evaluate_at(formula, point):
    return pb.evaluate(formula, **{s.name: point[s.name] for s in formula.free_symbols}).value


@pytest.mark.parametrize(
    ("tail", "growth", "order"),
    [
        (2 * pb.tau(2 * m) * 2 ** (-eps * m / 2), None, (d * log(1 / eps) + log(1 / delta)) / eps),
        ("vc_uniform", None, (d * log(1 / eps) + log(1 / delta)) / eps**2),
        ("vc_uniform", m**d, (d * log(d) + d * log(1 / eps) + log(1 / delta)) / eps**2),
        ("tau(m)*(1 - eps)^m", "threshold_net(W, N)", (W * log(N) + W * log(1 / eps) + log(1 / delta)) / eps),
        ("exp(-eps*sqrt(m))", None, log(1 / delta) ** 2 / eps**2),
    ],
)
def test_order_of_growth_keeps_every_variable(tail, growth, order):
    assert sympy.expand(pb.derive(tail, growth).order - order) == 0


@pytest.mark.parametrize("tail", ["vc_uniform", "parrondo", "devroye", "blumer_tail"])
@settings(max_examples=15)
@given(point=points)
def test_exact_and_sufficient_sizes_bracket_the_threshold(tail, point):
    derivation = pb.derive(tail)
    minimum = pb.theorem(tail).evaluate(**point).value
    assert (
        minimum - 1
        <= evaluate_at(derivation.exact, point)
        <= evaluate_at(derivation.sufficient, point)
        <= 2 * evaluate_at(derivation.exact, point)
    )
    assert derivation.theorem.evaluate(**point).value >= minimum


def test_exact_solution_is_on_the_lower_branch():
    derivation = pb.derive(4 * pb.tau(2 * m) * exp(-(eps**2) * m / 8), m**10, event="gap")
    root = mpmath.findroot(lambda x: mpmath.log(80) + 10 * mpmath.log(2 * x) - x / 3200, 450_000)
    assert float(evaluate_at(derivation.exact, {"eps": 0.05, "delta": 0.05})) == pytest.approx(
        float(root), rel=1e-12
    )
    assert pb.sample_size("growth(m^10)", gap=0.05, delta=0.05, theorem=derivation.theorem).value > root
    with pytest.raises(pb.NotApplicableError, match="another growth function"):
        pb.sample_size("growth(m^20)", gap=0.05, delta=0.05, theorem=derivation.theorem)


@pytest.mark.parametrize(
    ("equation", "root"),
    [
        ("m^2 = 2^m", 4),
        ("m + ln(m) = 1", 1),
        ("(m - 1)*(m - 5) = 0", 5),
        ("exp(-m/4) = 1/e", 4),
        ("m*exp(m) = e", 1),
    ],
)
def test_largest_roots(equation, root):
    assert float(pb.solve(equation).value) == pytest.approx(root)


@pytest.mark.parametrize("equation", ["m = ln(m)", "sqrt(m) = -2", "m^2 + 1 = 0"])
def test_equation_without_a_root_raises(equation):
    with pytest.raises(pb.PacboundsError):
        pb.solve(equation)


@settings(max_examples=10)
@given(points, st.integers(0, 50))
def test_symbolic_answers_are_no_smaller_than_numeric_ones(point, mistakes):
    values = point | {"m": 10**6, "k": mistakes}
    questions = [
        (pb.sample_size, {"error": eps, "delta": delta}),
        (pb.sample_size, {"error": eps, "train_error": eps / 2, "delta": delta}),
        (pb.sample_size, {"gap": eps, "delta": delta}),
        (pb.risk, {"samples": m, "mistakes": k, "delta": delta}),
        (pb.gap, {"samples": m, "delta": delta}),
    ]
    for question, arguments in questions:
        symbolic_answer = question(classes.vc(d), **arguments)
        numbers = {name: evaluate_at(value, values) for name, value in arguments.items()}
        numeric_value = question(classes.vc(point["d"]), **numbers, theorem=symbolic_answer.theorem).value
        slack = 1 if question is pb.sample_size else numeric_value / 10**10
        assert numeric_value - slack <= evaluate_at(symbolic_answer.value, values) <= 2 * numeric_value


def test_symbolic_answer_has_the_conditions_of_its_theorem():
    answer = pb.sample_size(
        classes.phi_net(W), error=eps, train_error=eps / 2, delta=delta, theorem="holden_phi_net"
    )
    assert answer.value == 32 * W / eps * log(32 / eps)
    assert answer.conditions == ("W >= 4", "eps <= 1/4", "8*exp(-3*W/2) <= delta")


def test_custom_theorem_matches_the_builtin_one():
    custom_theorem = pb.tail_bound(4 * pb.tau(2 * m) * exp(-(eps**2) * m / 8), event="gap")
    for question, arguments in [
        (pb.sample_size, {"error": 0.2, "train_error": 0.1, "delta": 0.05}),
        (pb.risk, {"samples": 10**5, "mistakes": 9, "delta": 0.05}),
        (pb.gap, {"samples": 10**5, "delta": 0.05}),
        (pb.failure_probability, {"samples": 10**5, "gap": 0.2}),
    ]:
        assert (
            question("vc(9)", **arguments, theorem=custom_theorem).value
            == question("vc(9)", **arguments, theorem="vc_uniform").value
        )


def test_custom_tail_in_k_holds_for_every_larger_sample():
    custom_theorem = pb.tail_bound("4*tau(2*m)*Bin(k, m, eps/2)")
    size = pb.sample_size("vc(2)", error=0.4, train_error=0.1, delta=0.05, theorem=custom_theorem).value
    satisfied_flags = [
        custom_theorem.evaluate(d=2, m=n, k=n // 10, eps=0.4).value <= 0.05
        for n in range(size - 1, size + 100)
    ]
    assert not satisfied_flags[0] and all(satisfied_flags[1:])


def test_eventually_increasing_tail_gives_no_sample_size():
    with pytest.raises(pb.NotApplicableError, match="every larger m"):
        pb.sample_size(
            "vc(2)", gap=0.1, delta=0.05, theorem=pb.tail_bound("exp(-eps*m) + m/10^9", event="gap")
        )


@pytest.mark.parametrize(
    "tail", ["vc_uniform", "relative_deviation", "devroye", "hoeffding", "tau(m)*(1 - eps)^m"]
)
def test_verifier_confirms_a_derivation(tail):
    assert pb.derive(tail).prove().status == "proved"


def test_large_network_has_closed_form():
    symbolic_answer = pb.sample_size("relu_net([784, 128, 64, 10])", gap=eps, delta=delta)
    minimum = pb.sample_size(
        "relu_net([784, 128, 64, 10])", gap=0.1, delta=0.05, theorem=symbolic_answer.theorem
    ).value
    assert minimum <= evaluate_at(symbolic_answer.value, {"eps": 0.1, "delta": 0.05}) <= 2 * minimum


def test_sample_size_is_solved_for_the_error_by_lambert():
    closed_form = pb.risk(classes.vc(d), samples=m, mistakes=0, delta=delta, theorem="ghost_consistent").value
    minimum = pb.theorem("ghost_consistent").evaluate(d=20, m=5000, delta=0.05).value
    assert float(evaluate_at(closed_form, {"d": 20, "m": 5000, "delta": 0.05})) == pytest.approx(
        float(minimum), rel=1e-11
    )

"""Seeded property tests: the text that is printed for a formula parses to the same formula."""

import random
from fractions import Fraction

import mpmath
import sympy

import pacbounds as pb
from pacbounds.formula.conversion import to_expression, to_formula
from pacbounds.formula.functions import MinOfBounds
from pacbounds.formula.parse import parse_expression
from pacbounds.formula.text import format_text
from tests import oracle

ATOMS = ["x", "E", "ε", "ν", "v", "x₁", "yᵢ", "lambda", "C", "e", "π", "1", "2", "0.5", "25%", "1e-3", "7"]
TEMPLATES = [
    *["{} + {}", "{} - {}", "{}*{}", "{}/{}", "{}/({})", "({})*({})", "{} - ({})", "({})^({})", "{}^-{}"],
    *["-{}", "-({})", "({})²", "({})⁻¹", "√({})", "({})!", "⌊{} + 0.001⌋", "ln({})", "log₂({})", "exp(-{})"],
    *[
        "log({}, {})",
        "abs({})",
        "tanh({})",
        "atan({})",
        "abs(exp({}))",
        "max({}, {})",
        "min({}, {}, 3)",
        "C({}, 2)",
        "LambertW({})",
    ],
    *["Sum({}/i, (i, 1, 3))", "Phi(2, 5)*{}", "kl(0.1, 1/(2 + abs({})))"],
]
FRAGMENTS = [*ATOMS, *"+-*/^(),!%²ⁿ₂√⌊⌉≤=[]'\\\x00 .", "999", "1e9", "ln", "ln(", "C(", "max(", "Sum(", "and"]
SYMPY_ATOMS = [
    *sympy.symbols("x E epsilon ν v lambda S I N e a-b"),
    *[sympy.Symbol("p", positive=True), sympy.Dummy("t"), sympy.E, sympy.pi, sympy.Float(0.1)],
    *map(sympy.Rational, ["2", "-3", "1/3", "-5/2", "1/200000"]),
]
INDEX = sympy.Dummy("i")
SYMPY_BUILDERS = [
    *[sympy.Add, sympy.Mul, sympy.Pow, sympy.Max, sympy.log, MinOfBounds],
    lambda a, b, evaluate: a / b - 1 / (a + 3),
    lambda a, b, evaluate: sympy.exp(-a, evaluate=evaluate) / sympy.sqrt(b, evaluate=evaluate),
    lambda a, b, evaluate: sympy.binomial(a, 2, evaluate=evaluate) * sympy.LambertW(b, evaluate=evaluate),
    lambda a, b, evaluate: sympy.Sum(a / INDEX, (INDEX, 1, 3)) * b,
]


def generate_text(generator, depth):
    if depth == 0 or generator.random() < 0.15:
        return generator.choice(ATOMS)
    return generator.choice(TEMPLATES).format(*(generate_text(generator, depth - 1) for _ in range(2)))


def generate_sympy_object(generator, depth):
    if depth == 0:
        return generator.choice(SYMPY_ATOMS)
    operands = [generate_sympy_object(generator, generator.randrange(depth)) for _ in range(2)]
    return generator.choice(SYMPY_BUILDERS)(*operands, evaluate=generator.random() < 0.5)


def check_round_trip(formula):
    """Return whether values were compared, which needs `formula` to be real at the sampled point."""
    echo = format_text(formula)
    parsed_formula = parse_expression(echo)
    names = sorted(symbol.name for symbol in formula.free_symbols)
    assert sorted(symbol.name for symbol in parsed_formula.free_symbols) == names, echo
    point = {name: Fraction(17 + 6 * index, 13) for index, name in enumerate(names)}
    try:
        expected = oracle.evaluate(formula, point)
    except ArithmeticError, TypeError, ValueError:
        return False
    if not (isinstance(expected, mpmath.mpf) and mpmath.isfinite(expected)):
        return False
    assert abs(oracle.evaluate(parsed_formula, point) - expected) <= 1e-40 * (1 + abs(expected)), echo
    return True


def test_echo_of_text_parses_to_the_same_formula():
    generator, compared_count = random.Random(1), 0
    for _ in range(400):
        try:
            formula = to_formula(generate_text(generator, 3))
        except pb.FormulaError:  # It exceeds the limit on size.
            continue
        compared_count += check_round_trip(formula)
    assert compared_count >= 300


def test_echo_of_a_canonical_form_parses_to_the_same_formula():
    generator, compared_count = random.Random(2), 0
    for _ in range(200):
        try:
            formula = to_expression(generate_text(generator, 2))
        except pb.InputError:
            continue
        compared_count += check_round_trip(formula)
    assert compared_count >= 150


def test_echo_of_a_sympy_object_parses_to_the_same_formula():
    generator, compared_count = random.Random(3), 0
    for _ in range(400):
        try:
            formula = to_formula(generate_sympy_object(generator, 2))
        except ValueError:  # sympy rejects a complex argument of Max, and to_formula an invalid symbol.
            continue
        compared_count += check_round_trip(formula)
    assert compared_count >= 120


def test_arbitrary_text_round_trips_or_raises_formula_error():
    generator, accepted_count, rejected_count = random.Random(4), 0, 0
    for _ in range(4000):
        text = "".join(generator.choices(FRAGMENTS, k=generator.randint(1, 5)))
        try:
            formula = to_formula(text)
        except pb.FormulaError:
            rejected_count += 1
            continue
        accepted_count += 1
        check_round_trip(formula)
        assert pb.latex(text)
    assert min(accepted_count, rejected_count) >= 400


def test_evaluation_agrees_with_the_oracle_or_raises():
    generator, evaluated_count = random.Random(5), 0
    for _ in range(150):
        try:
            formula = to_formula(generate_text(generator, 3))
            point = {symbol.name: Fraction(7, 3) for symbol in formula.free_symbols}
            actual = pb.evaluate(formula, **point).value
        except pb.PacboundsError:
            continue
        expected = oracle.evaluate(formula, point)
        assert abs(oracle.to_mpf(actual) - expected) <= 1e-12 * abs(expected) + 1e-60, format_text(formula)
        evaluated_count += 1
    assert evaluated_count >= 100

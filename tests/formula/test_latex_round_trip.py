"""Seeded property tests: printed LaTeX parses to the same formula, and no input crashes the parser."""

import random
import re
from fractions import Fraction

import mpmath
import pytest

import pacbounds as pb
from pacbounds.formula.conversion import to_expression, to_formula
from pacbounds.formula.parse import is_relation_text, parse_expression, parse_relations, to_canonical_form
from pacbounds.formula.text import format_text
from tests import oracle
from tests.formula.test_parse_latex import PARSE_CASES, split_cases
from tests.formula.test_round_trip import TEMPLATES

ATOMS = [
    *[
        "x",
        "f",
        "g",
        "E",
        "O",
        "T",
        "V",
        "d",
        "l",
        "t",
        "n",
        "eps",
        "tau",
        "Delta",
        "Phi",
        "Gamma",
        "x_1",
        "y_k",
    ],
    *["R_hat_S_of_h", "beta_star", "a_prime_k", "train_error", "norm_w_end_2", "abs_calF", "rate", "n_count"],
    *["e", "pi", "1", "2", "0.5", "1e-30", "12"],
]
EXTRA_TEMPLATES = [
    "{}*({} - 1)",
    "{}*{}",
    "{}^{}",
    "{}*(t + 1)",
    "{}*({}/3)",
    "Sum({}*j, (j, 1, 2)) + j",
    "ln({})*{}",
]
TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.")


def generate_text(generator, depth):
    if depth == 0 or generator.random() < 0.15:
        return generator.choice(ATOMS)
    template = generator.choice(generator.choice([TEMPLATES, EXTRA_TEMPLATES]))
    return template.format(*(generate_text(generator, depth - 1) for _ in range(2)))


def check_round_trip(formula):
    """Return whether values were compared, which needs `formula` to be real at the sampled point."""
    source = pb.latex(formula)
    parsed_formula = parse_expression(f"${source}$")
    names = sorted(symbol.name for symbol in formula.free_symbols)
    assert sorted(symbol.name for symbol in parsed_formula.free_symbols) == names, source
    point = {name: Fraction(17 + 6 * index, 23) for index, name in enumerate(names)}
    try:
        expected = oracle.evaluate(formula, point)
    except ArithmeticError, TypeError, ValueError:
        return False
    if not (isinstance(expected, mpmath.mpf) and mpmath.isfinite(expected)):
        return False
    assert abs(oracle.evaluate(parsed_formula, point) - expected) <= 1e-30 * (1 + abs(expected)), source
    return True


@pytest.mark.parametrize(("convert", "depth"), [(to_formula, 3), (to_expression, 2)])
def test_printed_formula_parses_to_the_same_formula(convert, depth, seed=1, count=300):
    generator, compared_count = random.Random(seed), 0
    for _ in range(count):
        try:
            formula = convert(generate_text(generator, depth))
        except pb.InputError:  # It is undefined, or exceeds the limit on size.
            continue
        compared_count += check_round_trip(formula)
    assert compared_count >= 0.6 * count


@pytest.mark.parametrize(
    "text", ["tau(1 - x)", "tau*(m + 1)", "Phi(t, x)", "Phi_d*(2*m)", "V^pi", "x^T*y", "Delta*x"]
)
def test_printer_avoids_ambiguous_forms(text):
    assert pb.parse_latex(pb.latex(text)) == to_expression(text)


def test_catalogue_parses_back_from_its_latex():
    texts = [
        text
        for theorem in pb.catalogue()
        for claim in theorem.claims
        for text in (claim.statement, claim.where)
        if text
    ]
    assert len(texts) >= len(pb.catalogue())
    for text in texts:
        expected, actual = (
            [
                (relation.rel_op, *map(to_canonical_form, relation.args))
                for relation in parse_relations(source)
            ]
            for source in (text, f"${pb.latex(text)}$")
        )
        assert actual == expected, text


def test_mutated_latex_is_parsed_or_raises_formula_error(seed=2, count=2500):
    sources = [TOKEN.findall(source) for source, _ in split_cases(PARSE_CASES)]
    vocabulary = sorted({token for source in sources for token in source} | set("#%&~\\\x00é²"))
    generator, accepted_count = random.Random(seed), 0
    for _ in range(count):
        tokens = generator.choice(sources)
        start = generator.randrange(len(tokens)) if generator.random() < 0.5 else 0
        tokens = tokens[start : start + generator.randint(1, 40)]
        for _ in range(generator.randint(0, 3)):
            index = generator.randint(0, len(tokens))
            tokens[index : index + generator.randint(0, 1)] = generator.choices(
                vocabulary, k=generator.randint(0, 2)
            )
        source = "$" + "".join(f"{token} " if token[1:].isalpha() else token for token in tokens) + " $"
        try:
            formula = parse_relations(source)[0].rhs if is_relation_text(source) else parse_expression(source)
        except pb.FormulaError:
            continue
        accepted_count += 1
        assert parse_expression(format_text(formula)).free_symbols == formula.free_symbols, source
    assert 0.1 * count <= accepted_count <= 0.9 * count

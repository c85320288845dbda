"""Invalid arguments and corrupted certificates raise only `PacboundsError`."""

import copy
import json
import random
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

import pacbounds as pb
from pacbounds.verify.certificate import load_certificate
from pacbounds.verify.checker import build_proof

INVALID_VALUES = [
    None, True, "", " ", "x", "-", "\x00", "é" * 20_000, b"1", 0, -1, 2.5, 10**5000, 1e308, 5e-324,
    float("nan"), float("inf"), 1j, [], [[]], [1, 2], {}, {"a": 1}, object(), len, range(10**12),
    np.array([]), np.array(3), np.array([[1, 2]]), np.int8(3), np.float16(0.1), np.bool_(True),
    Decimal("NaN"), Decimal("1e999999"), Fraction(1, 10**500), sympy.oo, sympy.I, sympy.true, sympy.pi,
    sympy.Symbol("m"), sympy.Symbol("z", negative=True), sympy.sin(1), sympy.Matrix([1]),
    sympy.Symbol("x") > 1,
]  # fmt: skip

TANGENT = pb.Lemma("ln(x) <= x", "x > 0")
CALLS = [
    (pb.prove, {"claim": "x >= 0", "where": "x > 1", "integers": "x", "timeout": 60, "hints": ()}),
    (lambda where: pb.prove(TANGENT, where), {"where": ()}),
    (pb.Lemma, {"claim": "x >= 0", "where": "x > 1", "integers": "x", "hints": (), "cited": ""}),
    (lambda lemma, x: pb.use(lemma, x=x), {"lemma": TANGENT, "x": 2}),
    (lambda old, u: pb.substitute(old, u=u), {"old": "x", "u": "2*x"}),
    (pb.split, {"case": "x > 1", "then": (), "otherwise": ()}),
    (pb.have, {"fact": "x > 1", "by": ()}),
    (lambda first, second: pb.chain(first, second), {"first": "x", "second": "<= y"}),
    (pb.monotone, {"name": "x", "start": 1}),
    (pb.induction, {"name": "n", "start": 1}),
]


@pytest.mark.parametrize(("function", "defaults", "name"), [(f, u, name) for f, u in CALLS for name in u])
def test_invalid_argument_raises_only_pacbounds_error(function, defaults, name):
    assert function(**defaults)
    for invalid_value in INVALID_VALUES:
        with suppress(pb.PacboundsError):
            assert repr(function(**defaults | {name: invalid_value}))


@pytest.fixture(scope="module")
def certificates():
    verdicts = [
        pb.prove("ln(1+x) <= x", "x >= 0", timeout=60),
        pb.prove("Sum(1/sqrt(i), (i, 1, n)) <= 2*sqrt(n)", "n >= 1", "n", 60),
        pb.prove("ln(y) <= y + 1", "y > 0", timeout=60, hints=pb.use(TANGENT, x="y")),
    ]
    return [verdict.certificate for verdict in verdicts]


def test_check_rejects_invalid_arguments(certificates):
    for invalid_value in INVALID_VALUES:
        with pytest.raises(pb.PacboundsError):
            pb.check(invalid_value)
        with suppress(pb.PacboundsError):
            assert pb.check(certificates[0], timeout=invalid_value)


def iter_entries(content):
    """Each container in a certificate, with each of its keys."""
    keys = content if isinstance(content, dict) else range(len(content)) if isinstance(content, list) else []
    for key in keys:
        yield content, key
        yield from iter_entries(content[key])


def corrupt_certificate(certificate, generator):
    edited_certificate = copy.deepcopy(certificate)
    container, key = generator.choice(list(iter_entries(edited_certificate)))
    source, other_key = generator.choice(list(iter_entries(certificate)))
    invalid_formulas = [
        "1/0",
        "ln(0)",
        "0^-1",
        "2^2^2^2^2^2",
        "Sum(i, (i, 3, 0))",
        "tau(x)",
        "x y",
        "\ud800",
        "{0}",
        10**30,
    ]
    match generator.randrange(5):
        case 0:
            del container[key]
        case 1:
            container[key] = copy.deepcopy(source[other_key])
        case 2:
            container[key] = generator.choice(invalid_formulas)
        case 3:
            container[key] = generator.choice(INVALID_VALUES)
        case 4:
            text = bytearray(json.dumps(edited_certificate).encode())
            text[generator.randrange(len(text))] = generator.choice(b'{}[]",:\\0-e^*x \xff')
            return bytes(text)
    return edited_certificate


@pytest.mark.parametrize("count", [1500, pytest.param(30_000, marks=pytest.mark.slow)])
def test_corrupted_certificate_is_rejected_or_proves_true_claim(certificates, count):
    generator, rejected_count, claims = random.Random(count), 0, set()
    for _ in range(count):
        try:
            proof = build_proof(
                load_certificate(corrupt_certificate(generator.choice(certificates), generator))
            )
            claims.add((proof.claim, proof.where, proof.integers, proof.cited))
        except pb.PacboundsError:
            rejected_count += 1
    assert rejected_count > 0.8 * count
    assert all(pb.prove(*claim, timeout=60) for *claim, is_cited in claims if not is_cited)

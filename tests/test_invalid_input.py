"""Every public function of the calculator, with one argument replaced by an invalid value."""

import contextlib
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

import pacbounds as pb
from pacbounds import classes

DEEPLY_NESTED = []
for _ in range(3000):
    DEEPLY_NESTED = [DEEPLY_NESTED]
INVALID_VALUES = [
    None, True, "", " ", "x", "-", "\x00", "é" * 20_000, b"1", 0, -1, 1, 2.5, 10**5000, 1e308, 5e-324,
    float("nan"), float("inf"), 1j, [], [[]], [1, 2], DEEPLY_NESTED, {}, {"a": 1}, object(), len,
    range(10**12),
    np.array([]), np.array(3), np.array([[1, 2]]), np.int8(3), np.float16(0.1), np.bool_(True),
    Decimal("NaN"), Decimal("1e-9"), Decimal("1e999999"), Fraction(1, 10**500), sympy.oo, sympy.I,
    sympy.true, sympy.pi, sympy.Symbol("m"), sympy.Symbol("z", negative=True), sympy.sin(1),
    sympy.Matrix([1]), sympy.Symbol("x") > 1,
]  # fmt: skip
SIZE_ARGUMENTS = {
    "cls": "vc(3)",
    "error": 0.2,
    "train_error": 0.1,
    "delta": 0.05,
    "theorem": None,
    "learner": None,
}
DATA_ARGUMENTS = {"cls": "vc(3)", "samples": 100, "mistakes": 2, "theorem": None, "digits": None}
CALLS = [
    (pb.sample_size, SIZE_ARGUMENTS),
    (pb.risk, DATA_ARGUMENTS | {"delta": 0.05}),
    (pb.failure_probability, DATA_ARGUMENTS | {"error": 0.5}),
    (pb.gap, {"cls": "vc(3)", "samples": 100, "delta": 0.05}),
    (pb.largest, {"cls": "vc(d)", "samples": 500, "gap": 0.3, "delta": 0.05, "theorem": "parrondo"}),
    (pb.capacity, {"cls": "vc(3)", "samples": 100}),
    (pb.compare, {"cls": "vc(3)", "samples": 100, "delta": 0.05, "theorems": ["devroye"]}),
    (pb.theorem, {"name": "sauer"}),
    (pb.theorem("sauer").evaluate, {"d": 3, "m": 10, "case": None}),
    (pb.theorem("vc_uniform").evaluate, {"tau": "m^2", "m": 10, "eps": 0.5}),
    (pb.theorem("equivalence_product").evaluate, {"m": 10, "n_i": [2], "c_i": [2]}),
    (pb.theorem("vc_uniform").sweep, {"d": 3, "m": np.array([10, 20]), "eps": 0.5}),
    (pb.tail_bound, {"formula": "exp(-eps*m)", "event": "gap", "where": "m > 1", "name": "mine"}),
    (pb.derive, {"tail": "vc_uniform", "growth": "m^2", "share": 0.5}),
    (pb.solve, {"equation": "m = 2*ln(m) + 9", "unknown": "m"}),
    (pb.order, {"formula": "d/eps"}),
    (pb.latex, {"formula": "x"}),
    (lambda formula, x: pb.evaluate(formula, x=x), {"formula": "ln(x)", "x": 2}),
    (
        lambda name, W, path: pb.plot(name, W=W, eps=0.25, path=path),
        {"name": "holden_phi_net", "W": range(4, 6), "path": None},
    ),
    (classes.finite, {"size": 5}),
    (classes.growth, {"formula": "m^2", "valid_from": 1}),
    (classes.polynomial, {"inputs": 2, "degree": 2, "binary_inputs": False}),
    (classes.rbf, {"centres": 5, "kernel": "cubic", "inputs": 2, "placed": "fixed"}),
    (classes.sparse, {"cls": "phi_net(9)", "nonzero": 3}),
    (classes.threshold_net, {"weights": 9, "nodes": 3, "outputs": 1, "possible_edges": 8}),
    (classes.node_classes, {"weights": [3], "nodes": [2], "own_bias": True}),
    (classes.piecewise_net, {"sizes": [2, 2, 1], "pieces": 2, "degree": 1}),
    (classes.threshold_layers, {"sizes": [2, 2, 1]}),
    (classes.stumps, {"features": 3}),
    (classes.either_side, {"member": "vc(2)"}),
    (classes.posterior, {"kl": 2}),
]


@pytest.mark.parametrize(
    ("function", "valid", "name"),
    [pytest.param(f, valid, name, id=f"{f.__name__}-{name}") for f, valid in CALLS for name in valid],
)
def test_invalid_argument_returns_or_raises_a_library_error(function, valid, name):
    assert str(function(**valid))
    for invalid_value in INVALID_VALUES:
        with contextlib.suppress(pb.PacboundsError):
            result = function(**valid | {name: invalid_value})
            assert str(pb.capacity(result) if isinstance(result, classes.HypothesisClass) else result)

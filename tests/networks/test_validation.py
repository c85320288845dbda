from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import sparse

from networks.errors import NetworkError
from networks.validation import Points, to_exact_points, to_float_matrix

TENTH = Fraction(1, 10)


@pytest.mark.parametrize(
    "value",
    [0.1, "0.1", " 1/10 ", "10%", "1e-1", Decimal("0.1"), TENTH, np.float32(0.1), sympy.Rational(1, 10)],
)
def test_every_representation_of_one_tenth_is_exact(value):
    assert to_exact_points([[value, 2]]) == [[TENTH, 2]]
    assert Points([[value, 2]]).floats.tolist() == [[0.1, 2]]


@pytest.mark.parametrize(
    "table",
    [
        np.array([[0.1, 1], [0, 2]], dtype=np.float32),
        pd.DataFrame({"a": np.float32([0.1, 0]), "b": [1, 2]}),
        sparse.csr_array([[0.1, 1], [0, 2]]),
        np.array([["0.1", "1"], ["0", "2"]]),
        ((0.1, True), (0, np.int8(2))),
    ],
)
def test_table_types_convert_identically(table):
    assert to_exact_points(table) == [[TENTH, 1], [0, 2]]
    assert Points(table).get_exact_rows() == [[TENTH, 1], [0, 2]]
    assert Points(table).floats.tolist() == [[0.1, 1], [0, 2]]
    assert to_float_matrix(table) == pytest.approx(np.array([[0.1, 1], [0, 2]]))


def test_shapes_and_large_integers():
    assert to_exact_points([1, 2]) == [[1], [2]]
    assert to_float_matrix([1, 2]).shape == (2, 1)
    assert to_float_matrix(product([0, 1], repeat=2)).shape == (4, 2)
    assert to_exact_points(pd.DataFrame({"a": [2**62 + 1], "b": [0.5]})) == [[2**62 + 1, Fraction(1, 2)]]


@pytest.mark.parametrize("convert", [to_exact_points, to_float_matrix, Points])
@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([[1, 2], [3]], "row 2 of .* has 1 values"),
        ([[1], [float("nan")]], "row 2 .* finite"),
        ([["1,5"]], "real number"),
        ([["1/0"]], "real number"),
        ([[None]], "real number"),
        ([[1j]], "real number"),
        ([["1e999999999"]], "exponent"),
        ("12", "table"),
        (3, "table"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
    ],
)
def test_invalid_points_raise_network_error(convert, points, message):
    with pytest.raises(NetworkError, match=message):
        convert(points)

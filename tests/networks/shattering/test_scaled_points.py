from fractions import Fraction

import numpy as np
import pytest

import networks
from networks.shattering import chambers
from networks.shattering.features import FeatureMatrix
from networks.shattering.scaled_points import ScaledPoints

COLUMNS = [["0.50", " -2", "1e3", "+.125", "0.5"], ["1E2", "-0", "3e+2", "100.", "100"]]


@pytest.mark.parametrize("basis", [networks.Linear(), networks.Linear(bias=False), networks.Polynomial(2)])
def test_features_equal_those_of_fractions(basis):
    rows = [list(map(Fraction, row)) for row in zip(*COLUMNS, strict=True)]
    scaled_points = ScaledPoints.from_decimals(COLUMNS)
    actual, expected = FeatureMatrix(scaled_points, basis), FeatureMatrix(rows, basis)
    assert list(scaled_points) == rows and actual.first_occurrences == [0, 1, 2, 3, 0]
    assert (actual.vectors, actual.scales) == (expected.vectors, expected.scales)


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "1/3",
        "1,5",
        "1_0",
        "nan",
        "inf",
        "1 2",
        "-",
        "1e",
        "1e999999999",
        "1e-99",
        "0e-999",
        "0." + "3" * 70,
    ],
)
def test_cell_that_is_not_a_short_decimal_is_rejected(cell):
    assert ScaledPoints.from_decimals([["1", cell]]) is None


def test_wide_generic_points_raise_after_minor_check(monkeypatch):
    monkeypatch.delattr(chambers, "_estimate_from_residues")
    with pytest.raises(networks.TooCostlyError):
        networks.count_dichotomies(np.random.default_rng(0).integers(256, size=(260, 200)))


def test_wide_points_with_one_dependency_are_counted():
    points = np.random.default_rng(0).integers(256, size=(62, 60))
    assert networks.count_dichotomies(points).value == 2**62 - 2

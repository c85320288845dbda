import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from networks import Linear, Polynomial, TanhLMS, null_space_solutions, self_structure
from networks.errors import NetworkError
from tests.networks.structuring.problems import EXAMPLE, make_circles

METHODS = ["smallest", "null-space", "minimum-norm", TanhLMS(steps=100)]


def test_result_attributes_survive_pickling():
    X, y = make_circles(10)
    net = pickle.loads(pickle.dumps(self_structure(X, y, Polynomial(6))))
    assert (net.inputs, net.basis.degree, net.support, net.nonzero, net.rank) == (2, 6, (3, 5), 2, 20)
    assert net.predict([[3, 4]]) == pytest.approx([25])
    assert repr(net) == "<StructuredNet: 2 of 28 weights, proved minimal>"
    with pytest.raises(NetworkError, match="2 columns"):
        net.predict([[1, 2, 3]])


def test_accepts_lists_frames_and_float32():
    X, y = make_circles(20)
    frame = pd.DataFrame(X, columns=["a", "b"])
    for data in [
        (X.tolist(), y.tolist()),
        (X, y[:, None]),
        (frame, pd.Series(y)),
        (X.astype(np.float32), y.astype(np.float32)),
        (frame.astype("float32"), y),
    ]:
        assert self_structure(*data, Polynomial(8)).support == (3, 5)
    assert (make_circles(20)[0] == X).all()


def test_accepts_any_numeric_type():
    net = self_structure([0, Fraction(1, 2), 1], [Decimal(1), 2, 3], budget=Decimal(0), cap=np.float32(2))
    assert net.weights == pytest.approx([1, 2])


@pytest.mark.parametrize("protect", [0, "1", ["1", 0], np.array([0]), np.arange(6) == 0])
def test_protect_accepts_indices_names_and_masks(protect):
    assert self_structure(*make_circles(10), Polynomial(2), protect=protect).support == (0, 3, 5)


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_data(method):
    for X, y, basis, size in [
        ([1, 2, 3], [0, 0, 0], Polynomial(4), 0),
        ([0, 0], [1, 2], Linear(bias=False), 0),
        ([0, 0], [1, 2], Polynomial(3), 1),
        ([0], [5], Linear(), 1),
    ]:
        net = self_structure(X, y, basis, method=method)
        assert (net.nonzero, net.minimal) == (size, True)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"y": [1, 2]}, r"4 points, and the shape of y is \(2,\)"),
        ({"y": np.ones((4, 2))}, "one value for each"),
        ({"y": [1, 2, 3, np.nan]}, "row 4 of y"),
        ({"y": list("abab")}, "real number"),
        ({"X": [], "y": []}, "no examples"),
        ({"X": np.full((4, 2), 1e-200)}, "too small"),
        ({"X": np.full((4, 2), 1e200)}, "rescale"),
        ({"basis": 2}, "must be a Basis"),
        ({"basis": Polynomial(500)}, "at most 20,000 weights"),
        ({"basis": Polynomial(50), "method": "null-space"}, "at most 1,000 weights"),
        ({"method": "lasso"}, "smallest, null-space"),
        ({"method": "minimum-norm", "budget": 1}, "default method"),
        ({"budget": -1}, "budget must be"),
        ({"budget": "5%"}, "not a percentage"),
        ({"cap": 0}, "cap must be positive"),
        ({"cap": 0.01}, "increase cap"),
        ({"tolerance": 1}, "below 1"),
        ({"effort": np.nan}, "effort must be finite"),
        ({"protect": [6]}, "from 0 to 5"),
        ({"protect": "x3"}, "no function named 'x3'"),
        ({"protect": [True]}, "each of the 6"),
    ],
)
def test_invalid_arguments_raise_network_error(overrides, message):
    with pytest.raises(NetworkError, match=message):
        self_structure(**{"X": EXAMPLE[0], "y": EXAMPLE[1], "basis": Polynomial(2), **overrides})


@pytest.mark.parametrize("arguments", [{"penalty": 1}, {"width": 0}, {"steps": 0.5}, {"seed": -1}])
def test_invalid_tanh_lms_arguments_raise_network_error(arguments):
    with pytest.raises(NetworkError, match=next(iter(arguments))):
        TanhLMS(**arguments)


def test_null_space_method_retains_independent_columns():
    assert [s.weights for s in null_space_solutions([0, 1, 2], [1, 3, 4])] == [None, None]
    assert self_structure([0, 1, 2], [1, 3, 4], method="null-space").nonzero == 2

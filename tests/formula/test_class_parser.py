import re

import pytest
import sympy

import pacbounds as pb
from pacbounds.classes.parser import parse_class


def pair(first, second=None, *, flag=False):
    return first, second, flag


def empty():
    return "empty"


CONSTRUCTORS = {"pair": pair, "empty": empty}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("empty", "empty"),
        ("pair(1, 200)", (1, 200, False)),
        ("pair(9,3, flag=True)", (9, 3, True)),
        ("pair([2,100,1], (3, 4,),)", ([2, 100, 1], [3, 4], False)),
        ("pair('m^2, 5%', second=None)", ("m^2, 5%", None, False)),
        ("pair(empty, pair(empty()))", ("empty", ("empty", None, False), False)),
        ("pair((max(a, b)), E)", (sympy.Max(*sympy.symbols("a b")), sympy.Symbol("E"), False)),
    ],
)
def test_arguments_are_parsed(text, expected):
    assert parse_class(text, CONSTRUCTORS) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("relu_net([784, 1,200, 1])", "'1,200' may be one number or two"),
        ("threshold_net(1,200, 50)", "'1,200' may be one number or two"),
        ("vc(1,500)", "'1,500' may be one number or two"),
        ("vc(2.000)", "write 2000 or 2"),
        ("vc(1,024)", "no commas"),
        ("finite(size=65,536)", "no commas"),
        ("finite(size=5, size=2)", "given twice"),
        ("relu_net([2, 1))", "expected ']'"),
        ("vc(3) + 1", "unexpected '+'"),
        ("vc(3", "expected ')'"),
        ("12", "a class such as"),
        ("phinet(3)", "did you mean phi_net"),
        ("either_side(" * 30 + "vc(1)" + ")" * 30, "nested at most 20"),
        ("relu_net(" + "[" * 3000, "nested at most 20"),
    ],
    ids=lambda value: value[:20],
)
def test_error_names_the_cause(text, cause):
    with pytest.raises(pb.InputError, match=re.escape(cause)):
        pb.capacity(text)

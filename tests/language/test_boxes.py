"""`box=` means the same in every call."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import hsym
from hsym._language.boxes import read_box

NET = hsym.Network.dense([[[1]], [[1]]])
CALLS = {
    "regions": lambda f, box: hsym.regions(f, box),
    "approximate": lambda f, box: hsym.approximate(f, box),
    "ramps_to_abs": lambda f, box: hsym.rewrite.ramps_to_abs(f, box),
    "plot": lambda f, box: hsym.plot(f, box=box),
}


@pytest.mark.parametrize(
    "tenth", [0.1, np.float64(0.1), np.float32(0.1), sp.Float(0.1), Decimal("0.1"), "0.1", Fraction(1, 10)]
)
def test_a_float_end_is_the_decimal_that_it_prints_as(tenth):
    negative = f"-{tenth}" if isinstance(tenth, str) else -tenth
    assert [end.data for end in read_box([(negative, tenth)], ["x"])["x"]] == [Fraction(-1, 10), Fraction(1, 10)]


def test_no_digit_of_a_float_is_lost():
    ends = read_box([(1e-20, sp.Float(0.1 + 0.2))], ["x"])["x"]
    assert [end.data for end in ends] == [Fraction(1, 10**20), Fraction("0.30000000000000004")]


@pytest.mark.parametrize("function", ["relu(x)", NET], ids=["text", "network"])
@pytest.mark.parametrize("box", [[(-1, 0.1)], (-1, 0.1), np.array([[-1, 0.1]])], ids=["list", "pair", "array"])
def test_every_call_sees_the_same_box(function, box):
    assert list(map(tuple, hsym.regions(function, box).box)) == [(-1, sp.Rational(1, 10))]
    assert "<= 1/10 " in hsym.rewrite.ramps_to_abs(function, box).verdict.statement
    assert hsym.approximate(function, box)._box[0][1].data == Fraction(1, 10)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("box", "words"),
    [
        ([(0, 1), (0, 1)], "2 ranges, but the variables are x"),
        ({"x": (0, 1, 2)}, "Give its two ends"),
        ({"x": (0, 1), sp.Symbol("x"): (0, 2)}, "twice"),
        ([(0, float("nan"))], "finite"),
        ("0, 1", "Give a list of ranges"),
    ],
)
def test_every_call_refuses_alike(call, box, words):
    with pytest.raises(hsym.InputError, match=words):
        CALLS[call]("relu(x)", box)


def test_a_dict_names_the_inputs_of_a_network_in_its_order():
    net, box = hsym.Network.dense([[[1, 0]], [[1]]]), {"v": (-1, 2), "u": (5, 7)}
    assert hsym.regions(net, box).extrema().max == 2
    assert [str(name) for name in hsym.approximate(net, box).variables] == ["v", "u"]
    form, verdict = hsym.rewrite.ramps_to_abs(net, box)
    assert verdict and form(2, 5) == (2,) and form(-1, 7) == (0,)

import math
import random
from fractions import Fraction as F

import pytest
from spline_cases import random_formula, random_function

from hsym._core.graph import INFINITY, MINUS_INFINITY, ONE, TRUE, ZERO, const, make, var
from hsym._numeric.ball import ball_value
from hsym._numeric.exact import Gap, exact_value, exact_values
from hsym._splines.breakpoints import breakpoints
from hsym._splines.pieces import NotPiecewise, pieces

x = var("x")


def number(node):
    return node.data * math.inf if node.op == "inf" else node.data if node.op == "const" else float(ball_value(node))


@pytest.mark.parametrize("seed", range(200))
def test_pieces_agree_with_exact_evaluation(seed):
    rng = random.Random(seed)
    node = random_formula(rng, [x], 2) if seed % 4 == 0 else random_function(rng, [x], 4)
    lower, upper = rng.choice([None, F(-3), F(0)]), rng.choice([None, F(1), F(5, 2)])
    found = pieces(node, "x", lower, upper)
    knots = {knot.at.data: knot.value for knot in found.knots if knot.at.op == "const"}
    for t in [F(k, 6) for k in range(-24, 25)] + list(knots):
        inside = [p.expression for p in found if number(p.lower) < t < number(p.upper)]
        inside += [knots[t]] if t in knots else []
        if (lower is not None and t < lower) or (upper is not None and t > upper):
            assert not inside
            continue
        [formula] = inside
        expected = exact_values([node], {"x": t})[node]
        assert (Gap.UNDEFINED if formula is None else exact_value(formula, {"x": t})) == expected


def test_algebraic_breakpoints_and_their_values():
    found = pieces(make("max", x**2, const(2)) + x, "x")
    assert [knot.at.data for knot in found.knots] == [((-2, 0, 1), 0), ((-2, 0, 1), 1)]
    assert [knot.value.data for knot in found.knots] == [((2, -4, 1), 0), ((2, -4, 1), 1)]
    assert (found[0].lower, found[-1].upper) == (MINUS_INFINITY, INFINITY)
    assert [p.numerator for p in found] == [(0, 1, 1), (2, 1), (0, 1, 1)]


def test_a_hole_is_kept_and_a_false_kink_is_not():
    hole = pieces(x / x, "x")
    assert [p.expression for p in hole] == [ONE, ONE]
    assert [(knot.at, knot.value) for knot in hole.knots] == [(ZERO, None)]
    assert len(pieces(make("relu", x) - make("relu", -x), "x")) == 1
    assert [p.expression for p in pieces(make("ge", make("abs", x), x), "x")] == [TRUE]


def test_sawtooth_doubles():
    y = x
    for _ in range(9):
        y = 2 * make("relu", y) - 4 * make("relu", y - F(1, 2))
    assert len(pieces(y, "x", 0, 1)) == 512


@pytest.mark.parametrize("node", [make("exp", x), x + var("y"), x * make("pi")])
def test_other_graphs_are_refused(node):
    with pytest.raises(NotPiecewise):
        pieces(node, "x")


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (make("tanh", make("relu", x - F(1, 3))), [1 / 3]),
        (make("abs", make("exp", x) - 2), [math.log(2)]),
        (make("relu", make("sin", 2 * x)), [k * math.pi / 2 for k in range(-2, 3)]),
        (make("max", make("sigmoid", x**2), const(F(3, 4))), [-math.sqrt(math.log(3)), math.sqrt(math.log(3))]),
        (make("abs", x - make("pi")) + make("log", x + 1), [-1, math.pi]),
        (make("relu", (x - 1) * make("exp", x)), [1]),
        (make("tan", x), [-math.pi / 2, math.pi / 2]),
        (make("relu", make("cos", x) - x), []),
    ],
)
def test_breakpoints_through_smooth_units(node, expected):
    assert [float(number(p)) for p in breakpoints(node, "x", F(-4), F(4))] == pytest.approx(expected)

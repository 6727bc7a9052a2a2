"""Leading terms and bounds, against the measured error."""

import numpy as np
import pytest
import sympy as sp

import hsym
from hsym.continuous import AffineNetwork, ContinuousNetwork

x, n = sp.symbols("x n", real=True)
RULES = ("left", "midpoint", "affine")
PARABOLA = ContinuousNetwork(["t^2", 0], transfer="relu")
LOGARITHM = ContinuousNetwork(["log(1 + t)", 0])
WEIGHTED = ContinuousNetwork(["t^2", "1 - t"], "2 - t^3", transfer="z^3 - z", interval=(-1, 2))
KINKED = ContinuousNetwork(["t^2", "-1/3"], "1 + t", transfer="relu")
SIGN = ContinuousNetwork([1, "-t"], transfer="sign")


def test_the_known_leading_terms():
    assert [PARABOLA.leading_error(rule, 1) for rule in RULES] == [-1 / (2 * n), -1 / (12 * n**2), 1 / (6 * n**2)]
    left, midpoint, affine = (LOGARITHM.leading_error(rule, 1) for rule in RULES)
    assert (left, midpoint) == (-3 / (10 * n), 17 / (600 * n**2))
    assert abs((affine * n**2 - sp.Rational(1, 60) + sp.atan(sp.Rational(1, 3)) / 6).evalf(50, chop=True)) == 0


@pytest.mark.parametrize(
    ("net", "rule", "order"),
    [
        (WEIGHTED, "left", 1),
        (WEIGHTED, "midpoint", 2),
        (WEIGHTED, "affine", 2),
        (KINKED, "left", 1),
        (KINKED, "affine", 2),
        (ContinuousNetwork(["max(t, 1/3, 1 - 3*t)", 0], "t", transfer="z^2"), "left", 1),
        (ContinuousNetwork(["t^2", 1], "t", transfer="sign(z)*z^2"), "midpoint", 2),
        # The usual term vanishes in each of these.
        (ContinuousNetwork(["t*(1 - t)", 0]), "left", 2),
        (ContinuousNetwork(["t^2*(1 - t)^2", 0], transfer="sigmoid"), "midpoint", 4),
        (ContinuousNetwork(["t^2*(1 - t)^2", 0], "t*(1 - t) - 1/5", transfer="z"), "left", 2),
        (ContinuousNetwork(["t^2*(1 - t)^2", 0], transfer="z"), "affine", 4),
    ],
)
def test_the_leading_term_is_the_measured_error(net, rule, order):
    term, size = net.leading_error(rule, 1), 60 if order == 4 else 500
    assert not (term * n**order).has(n)
    assert net.measured_error(rule, [size], [1])[0, 0] == pytest.approx(hsym.lambdify(n, term)(size), rel=0.02)


def test_a_symbolic_input_and_hypotheses():
    assert PARABOLA.leading_error("midpoint", x, given="x >= 0") == -x / (12 * n**2)
    assert PARABOLA.leading_error("midpoint", x, given="x <= 0") == 0
    positive = sp.Symbol("x", positive=True)
    assert PARABOLA.leading_error("midpoint", positive) == -positive / (12 * n**2)


@pytest.mark.parametrize(
    ("net", "rule"),
    [
        (KINKED, "midpoint"),
        (SIGN, "left"),
        (ContinuousNetwork(["t^2", "-1/5"], transfer="sign"), "affine"),
        (ContinuousNetwork(["t", 0], transfer="sign"), "left"),  # the jump is at an end, where this rule samples
        (ContinuousNetwork(["sqrt(t)", 0], transfer="relu"), "affine"),  # the error is of order n^(-3/2)
        (ContinuousNetwork(["|t - 1/3|", 0]), "affine"),
        (ContinuousNetwork(["1/(t - 1/3)", 0]), "midpoint"),
        (LOGARITHM.discretize(3), "left"),
    ],
)
def test_no_term_is_claimed_without_smoothness(net, rule):
    with pytest.raises(hsym.InputError, match="smooth"):
        net.leading_error(rule, "1/2")


def test_the_separation_is_real_for_sign():
    points = np.linspace(0, 1, 401) + 1e-9
    assert SIGN.leading_error("affine", x) == 0
    assert np.abs(SIGN.measured_error("affine", [1], points)).max() < 1e-12
    worst = np.abs(SIGN.measured_error("midpoint", [5, 10, 20], points)).max(axis=1)
    assert worst == pytest.approx([1 / 5, 1 / 10, 1 / 20], rel=1e-6)


@pytest.mark.parametrize("rule", RULES)
def test_the_bound_of_a_rule_holds_for_every_size(rule):
    net = ContinuousNetwork(["t^2", "t - 1"], "3 - t", transfer="sigmoid", interval=(0, 2))
    bound = hsym.lambdify(n, net.error_bound(rule, x, given="-1 <= x <= 1"))
    sizes = np.array([1, 2, 3, 10, 40])
    worst = np.abs(net.measured_error(rule, sizes, np.linspace(-1, 1, 21))).max(axis=1)
    assert (worst <= bound(sizes)).all()
    assert worst[-1] > bound(40) / 100


def test_the_bounds_are_attained():
    assert PARABOLA.error_bound("affine", 1) == PARABOLA.leading_error("affine", 1)
    assert PARABOLA.error_bound("midpoint", 1) == -PARABOLA.leading_error("midpoint", 1)
    tilted = ContinuousNetwork(["t", 0], "t", transfer="z")
    assert tilted.error_bound("midpoint", 1) == -tilted.leading_error("midpoint", 1)
    kink = ContinuousNetwork(["2*t", -1], transfer="abs")
    assert kink.error_bound("midpoint", 1) == 1 / (2 * n)
    assert kink.measured_error("midpoint", [1], [1]).item() == pytest.approx(-1 / 2)
    assert ContinuousNetwork(["t", 0], transfer="relu").error_bound("left", 1) == 1 / (2 * n)
    for rule in ("left", "affine"):  # their paths stay on one side of the parabola
        coarse = PARABOLA.discretize(3, rule)
        assert hsym.derive(PARABOLA.error_bound(coarse, 1)).value == abs(coarse(1) - sp.Rational(1, 3))


def test_the_bound_between_any_two_networks():
    rng = np.random.default_rng(0)
    points = np.linspace(-2, 2, 5)
    for pieces in (1, 2, 4):
        one, other = (AffineNetwork(rng.normal(size=(k + 1, 2)), rng.normal(size=k), bias=k / 8) for k in (2, pieces))
        bound = hsym.lambdify(x, one.error_bound(other, x))(points)
        assert (np.abs(one.evaluate(points) - other.evaluate(points)) <= bound).all()
    one, other = (ContinuousNetwork([0, 1], w, bias=w) for w in (1, 3))
    assert float(hsym.derive(one.error_bound(other, 0)).value) == pytest.approx(2 + 2 * np.tanh(1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SIGN.error_bound(SIGN.discretize(2), 0), "Lipschitz"),
        (lambda: WEIGHTED.error_bound("left", 0), "Lipschitz"),
        (
            lambda: ContinuousNetwork(["t", 0], transfer="Piecewise((0, z < 1), (z, true))").error_bound("left", 2),
            "Lips",
        ),
        (lambda: ContinuousNetwork(["sqrt(t)", 0]).error_bound("left", 1), "Lipschitz on"),
        (lambda: PARABOLA.error_bound("left", x), "no finite bound"),
        (lambda: PARABOLA.error_bound(LOGARITHM, x), "equal transfers"),
        (lambda: PARABOLA.leading_error("left", n), "n counts pieces"),
        (lambda: ContinuousNetwork(["t", 0], interval=(0, "a")).leading_error("left", 1), "0 < a"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(hsym.InputError, match=message):
        call()

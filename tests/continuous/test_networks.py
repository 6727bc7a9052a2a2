"""Continuous and affine networks, against SciPy's quadrature and ordinary networks."""

import itertools
import pickle

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad

import hsym
from hsym.continuous import AffineNetwork, ContinuousNetwork

x, y, t = sp.symbols("x y t", real=True)
POINTS = np.random.default_rng(0).normal(size=(6, 2))
TRANSFERS = {"tanh": np.tanh, "sigmoid": lambda z: 1 / (1 + np.exp(-z)), "relu": lambda z: max(z, 0), "sign": np.sign}


def test_the_integral_is_derived_and_compiled():
    net = ContinuousNetwork(["cos(t)", "sin(t)", 0], "1/2", bias=1, transfer="relu", interval=("-pi", "pi"))
    lengths = 1 + np.hypot(*POINTS.T)
    assert net(x, y).has(sp.Integral)
    assert hsym.derive(net(3, 4)).value == 6
    assert np.allclose(net.evaluate(POINTS), lengths, rtol=1e-12)
    assert np.allclose(hsym.lambdify([x, y], net(x, y))(*POINTS.T), lengths, rtol=1e-12)
    assert np.array_equal(pickle.loads(pickle.dumps(net)).evaluate(POINTS), net.evaluate(POINTS))


def test_functions_as_text_sympy_or_callables():
    forms = [(["sin(t)", "t"], "t^2"), ([sp.sin(t), t], t**2), ([sp.sin, t], lambda s: s**2)]
    assert {ContinuousNetwork(v, w)(x) for v, w in forms} == {sp.Integral(t**2 * sp.tanh(t + x * sp.sin(t)), (t, 0, 1))}


def test_an_input_called_t_is_not_captured():
    assert hsym.derive(ContinuousNetwork(["t", 0], transfer="z^2")(t)).value == t**2 / 3


def test_an_infinite_interval_and_a_steep_unit():
    gaussian = ContinuousNetwork(["t", 0], "exp(-t^2)", transfer="relu", interval=(-np.inf, "oo"))
    assert np.allclose(gaussian.evaluate([-2, 0, 3]), [1, 0, 1.5], rtol=1e-12)
    assert ContinuousNetwork([1e5, "-300000*t"]).evaluate([1]) == pytest.approx([-1 / 3], rel=1e-12)


@pytest.mark.parametrize("name", TRANSFERS)
def test_an_affine_network_is_the_integral_along_its_knots(name):
    rng = np.random.default_rng(1)
    knots, weights = rng.normal(size=(4, 3)), rng.normal(size=3)
    knots[2] = knots[1]
    net = AffineNetwork(knots, weights, bias="1/3", transfer=name)

    def by_quadrature(point):
        z = knots @ [*point, 1]
        means = [
            quad(
                lambda s, p=p, q=q: TRANSFERS[name](p + s * (q - p)), 0, 1, points=[p / (p - q)] if p * q < 0 else None
            )
            for p, q in itertools.pairwise(z)
        ]
        return weights @ [mean for mean, _ in means] + 1 / 3

    expected = [by_quadrature(point) for point in POINTS]
    assert np.allclose(net.evaluate(POINTS), expected, rtol=1e-10)
    assert not net(x, y).has(sp.Integral)
    for form in (net(x, y), net.integral(x, y)):
        assert np.allclose(hsym.lambdify([x, y], form)(*POINTS.T), expected, rtol=1e-10)
    assert np.allclose(net.path([0, 1 / 6, 1]), [knots[0], (knots[0] + knots[1]) / 2, knots[3]])
    assert np.allclose(hsym.lambdify(t, list(net.v))(0.9), net.path(0.9))


def test_the_closed_form_holds_at_the_removable_singularity():
    net = AffineNetwork([[0, 1], [1, 1]], [2])
    assert net(0) == net(x).subs(x, 0) == 2 * sp.tanh(1)
    assert net.evaluate([0, 1e-300]) == pytest.approx([2 * np.tanh(1)] * 2, rel=1e-15)


@pytest.mark.parametrize(("name", "fold"), [("relu", False), ("tanh", True), ("sigmoid", True), ("sign", True)])
def test_an_ordinary_network_is_an_integral(name, fold):
    ordinary = hsym.Network.dense([[[1, 0], [2, -1], [7, 7], [-5, 3]], [[2, -3, 0, "1/2"]]], [[0, 1, 2, 3], [4]], name)
    net = ContinuousNetwork.from_network(ordinary, fold=fold)
    assert np.allclose(net.evaluate(POINTS), ordinary.evaluate(POINTS)[:, 0], rtol=1e-14)
    assert hsym.prove(sp.Eq(net(x, y), ordinary(x, y)[0], evaluate=False)).status == "proved"
    assert (net.w == sp.Rational(11, 2)) is fold
    from_parts = ContinuousNetwork(net.v, net.w, bias=net.bias, transfer=name)
    assert np.allclose(from_parts.evaluate(POINTS), net.evaluate(POINTS), rtol=1e-11)


def test_adjacent_affine_layers_and_symbolic_weights_convert():
    a = sp.Symbol("a", negative=True)
    wide = hsym.Network.dense([[[1, 2], [3, -1]], [[a, 1], [5, 5]]], [[1, 0], [0, 0]], "tanh")
    ordinary = wide.restrict([1, 0], [0, 2]).output(0)
    net = ContinuousNetwork.from_network(ordinary, fold=True)
    assert net.w == 1 - a
    assert (net(x).doit() - ordinary(x)[0]).subs({a: -3, x: sp.Rational(1, 3)}).evalf(chop=True) == 0


def test_the_rules_sample_the_path_and_keep_the_output_weight():
    net = ContinuousNetwork(["t^2", "-t"], "t", transfer="relu", interval=(1, 3))
    assert net.discretize(2, "left").to_network()(x) == ((3 * hsym.relu(x - 1) + 5 * hsym.relu(4 * x - 2)) / 2,)
    assert net.discretize(2, "midpoint").path([1, 3]).tolist() == [[2.25, -1.5], [6.25, -2.5]]
    by_knots = AffineNetwork([[1, -1], [4, -2], [9, -3]], ["3/2", "5/2"], transfer="relu")
    assert net.discretize(2, "affine")(x) == by_knots(x)


def test_a_network_as_the_path():
    generator = hsym.Network.dense([[[1], [1]], [[1, -2], [0, 1]]], [[0, "-1/2"], [0, 0]])
    net = ContinuousNetwork(generator)
    assert np.abs(net.measured_error("affine", [2, 4], [-1, 3])).max() < 1e-13
    assert np.abs(net.measured_error("affine", [3], [-1, 3])).min() > 1e-3


RAMPS = hsym.Network.dense([[[1]], [[-1]]])
LINE = ContinuousNetwork(["t", 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ContinuousNetwork("t"), "hidden bias"),
        (lambda: ContinuousNetwork([[1, 2], [3, 4]]), "hidden bias"),
        (lambda: ContinuousNetwork(["t", 0], bias="t"), "Only v and w"),
        (lambda: ContinuousNetwork(["t", 0], interval=(1, 1)), "empty"),
        (lambda: ContinuousNetwork(["t", 0], interval=("oo", 1)), "empty"),
        (lambda: ContinuousNetwork(["t", 0], interval=1), "two ends"),
        (lambda: ContinuousNetwork(["t", 0], interval=(0, "oo")).discretize(2), "finite interval"),
        (lambda: ContinuousNetwork(["a*t", 0]).evaluate([1]), "value for a"),
        (lambda: ContinuousNetwork(["log(t)", 0]).discretize(2, "left"), "no value at t = 0"),
        (lambda: LINE(1, 2), "takes 1 input"),
        (lambda: LINE.evaluate([[1, 2]]), "one row for each point"),
        (lambda: LINE.path([2]), "from 0 to 1"),
        (lambda: LINE.discretize(0), "at least 1"),
        (lambda: LINE.discretize(10**9), "graph_nodes"),
        (lambda: LINE.discretize(2, "right"), "'midpoint'"),
        (lambda: LINE.discretize(2, "affine").to_network(), "no ordinary unit"),
        (lambda: AffineNetwork([[0, 1]], []), "two rows"),
        (lambda: AffineNetwork([[0, 1], [1, 1]], [1, 2]), "need 1 weight"),
        (lambda: AffineNetwork([["t", 1], [1, 1]], [1]), "cannot depend on t"),
        (lambda: ContinuousNetwork.from_network(RAMPS, fold=True), "negative output weight"),
        (lambda: ContinuousNetwork.from_network(RAMPS >> RAMPS), "one hidden layer"),
        (lambda: ContinuousNetwork.from_network("relu(x)"), "hsym.Network"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(hsym.HsymError, match=message):
        call()

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import linprog

import hsym
from hsym.polynomials import polynomialize
from hsym.splines import best_additive, folding_network, interpolate, koppen, region_bounds

x, y = sp.symbols("x y", real=True)


@pytest.mark.parametrize("basis", ["relu", "abs"])
def test_interpolation_agrees_with_numpy(basis):
    knots, values = [-2, Fraction(-1, 3), 0, 1, 5], [3, -1, Fraction(1, 2), 0, 7]
    spline = hsym.lambdify([x], interpolate(values, knots, basis=basis))
    points = np.linspace(-2, 5, 50) if basis == "abs" else np.linspace(-9, 9, 50)
    assert np.allclose(spline(points), np.interp(points, np.array(knots, float), np.array(values, float)))


def test_interpolation_is_exact_and_keeps_parameters():
    assert sp.simplify(interpolate("sin(x)", [0, "pi/2", "pi"]).subs(x, sp.pi / 4)) == sp.Rational(1, 2)
    assert sp.expand(interpolate(y * x**2, [0, 2], variable=x).subs(x, 1)) == 2 * y


@pytest.mark.parametrize(
    ("function", "knots"), [("x", [1, 0]), ("x", [0]), ("1/x", [0, 1]), ("x*y", [0, 1]), ([1], [0, 1])]
)
def test_interpolation_refuses(function, knots):
    with pytest.raises(hsym.InputError):
        interpolate(function, knots)


@pytest.mark.parametrize("text", ["x*y", "(x + 2*y)^2", "x^2*abs(y) + x^3", "x*y - y*x^2", "x + y^2"])
def test_best_additive_matches_a_linear_program(text):
    best = best_additive(text, box=[(-1, 2), (-2, 1)])
    n = 13
    grid = np.meshgrid(np.linspace(-1, 2, n), np.linspace(-2, 1, n), indexing="ij")
    f = hsym.lambdify([x, y], hsym.parse(text))(*grid).ravel()
    sums = np.hstack([np.repeat(np.eye(n), n, axis=0), np.tile(np.eye(n), (n, 1))])
    rows = np.hstack([np.vstack([sums, -sums]), -np.ones((2 * n * n, 1))])
    least = linprog([0] * 2 * n + [1], A_ub=rows, b_ub=np.concatenate([f, -f]), bounds=(None, None)).fun
    assert float(best.error) == pytest.approx(least, abs=1e-7)
    assert np.abs(hsym.lambdify([x, y], best.expression)(*grid).ravel() - f).max() == pytest.approx(least, abs=1e-7)
    assert not any(term.has(x) and term.has(y) for term in sp.Add.make_args(sp.expand(best.expression)))


def test_best_additive_refuses_what_is_not_one_product():
    with pytest.raises(hsym.InputError, match="one product"):
        best_additive("sin(x*y)", box=[(0, 1), (0, 1)])


@pytest.mark.parametrize(("dimension", "base"), [(2, 10), (3, 8)])
def test_koppen_follows_its_recursive_definition(dimension, base):
    def psi(j, k):
        if k == 1:
            return Fraction(j, base)
        if j % base < base - 1:
            return psi(j // base, k - 1) + Fraction(j % base, base ** sum(dimension**i for i in range(k)))
        return (psi(j - 1, k) + psi(j // base + 1, k - 1)) / 2

    values = [koppen(Fraction(j, base**3), dimension=dimension, base=base) for j in range(base**3 + 1)]
    assert values == [psi(j, 3) for j in range(base**3 + 1)]
    assert all(a < b for a, b in itertools.pairwise(values))


@pytest.mark.parametrize("argument", ["1/3", -1, "pi", "x"])
def test_koppen_refuses(argument):
    with pytest.raises(hsym.InputError):
        koppen(argument)


@pytest.mark.parametrize(
    ("inputs", "widths"),
    [(1, [3]), (1, [2, 3, 2]), (2, [1]), (2, [5]), (2, [4, 5, 3]), (2, [1, 3]), (3, [5]), (3, [6, 4]), (3, [3, 2])],
)
def test_folding_networks_attain_the_bound(inputs, widths):
    bounds = region_bounds(inputs, widths)
    assert len(hsym.regions(folding_network(inputs, widths), box=[(0, 1)] * inputs)) == bounds.attained
    assert bounds.attained <= bounds.upper
    assert len(widths) > 1 or bounds.attained == bounds.upper


def random_network(draw, sizes, activation):
    def numbers(count):
        return [Fraction(draw.randint(-8, 8), 8) for _ in range(count)]

    weights = [[numbers(a) for _ in range(b)] for a, b in itertools.pairwise(sizes)]
    return hsym.Network.dense(weights, [numbers(b) for b in sizes[1:]], activation=activation)


@pytest.mark.parametrize("seed", range(10))
def test_no_random_network_passes_the_upper_bound(seed):
    net = random_network(random.Random(seed), [2, 3, 2, 1], hsym.relu)
    assert len(hsym.regions(net, box=[(-999, 999)] * 2)) <= region_bounds(2, [3, 2]).upper


def sampled_error(result, true_values):
    points = np.array(list(itertools.product(np.linspace(-1, 1, 41), repeat=2)))
    polynomial = hsym.lambdify([sp.Symbol(name, real=True) for name in result.variables], result.polynomial)
    return np.abs(polynomial(*points.T) - true_values(points)).max()


@pytest.mark.parametrize("seed", range(12))
def test_a_network_becomes_a_polynomial_within_the_bound(seed):
    draw = random.Random(seed)
    net = random_network(draw, [2, 3, 3, 1], draw.choice([hsym.relu, sp.Abs]))
    result = polynomialize(net, box=[(-1, 1)] * 2, order=draw.choice([0, 1, 3, 12]))
    assert sampled_error(result, lambda points: net.evaluate(points)[:, 0]) <= result.error_bound + 1e-12


@pytest.mark.parametrize(
    "text", ["abs(abs(x) - abs(y))", "max(x, y, -x*y)", "min(relu(x), abs(y))^3", "pi*relu(x)*abs(x - y)", "abs(x + 2)"]
)
@pytest.mark.parametrize("order", [1, 2])
def test_an_expression_becomes_a_polynomial_within_the_bound(text, order):
    result = polynomialize(text, box={"x": (-1, 1), "y": (-1, 1)}, order=order)
    f = hsym.lambdify([x, y], hsym.parse(text))
    assert sampled_error(result, lambda points: f(*points.T)) <= result.error_bound + 1e-12
    assert hsym.polynomials.degree(result.polynomial) <= result.degree_bound


def test_the_bound_of_one_unit_is_its_error_at_the_kink():
    result = polynomialize("abs(x)", box=[(-3, 2)], order=4)
    assert result.error_bound == result.polynomial.subs(x, 0) == sp.Rational(3 * 35, 128)


def test_smooth_units_have_no_such_series():
    with pytest.raises(hsym.InputError, match="approximate"):
        polynomialize("exp(abs(x))", box=[(-1, 1)], order=2)

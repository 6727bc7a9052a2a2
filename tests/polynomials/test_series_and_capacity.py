import itertools
import math

import numpy as np
import pytest
import sympy as sp

import hsym
from hsym import polynomials

n, u, z = sp.symbols("n u z", real=True)
EQUATION_14 = "(-1)^n*factorial(2*n)/((1 - 2*n)*factorial(n)^2*4^n)"


def test_equation_14_sums_to_a_square_root():
    found = polynomials.sum_series(EQUATION_14)
    assert (found.value, found.radius) == (sp.sqrt(1 + u), 1)


@pytest.mark.parametrize(
    ("text", "radius"),
    [
        ("1", 1),
        ("3*(-2)^n", sp.Rational(1, 2)),
        ("n + 1", 1),
        ("1/factorial(n)", sp.oo),
        ("1/(n + 1)", 1),
        ("(-1)^n/factorial(2*n)", sp.oo),
        ("binomial(2*n, n)/(n + 1)", sp.Rational(1, 4)),
        ("binomial(1/3, n)", 1),
        ("binomial(2*n, n)^2", sp.Rational(1, 16)),
    ],
)
def test_sums_agree_with_partial_sums(text, radius):
    found, at = polynomials.sum_series(text), sp.Rational(1, 50)
    partial = sum(hsym.parse(text).subs(n, k) * at**k for k in range(60))
    assert found.radius == radius
    assert abs((found.value.subs(u, at) - partial).evalf(30)) < 1e-25


@pytest.mark.parametrize(
    "text",
    [EQUATION_14.replace("4^n", "4*n"), "factorial(n)", "2^(n^2)", "abs(n - 7/2)", "(n - 9)/(n - 9)", "a^n", "n - 4"],
)
def test_series_that_are_refused(text):
    with pytest.raises(hsym.InputError):
        polynomials.sum_series(text)


@pytest.mark.parametrize("order", [0, 1, 2, 5, 8])
def test_the_error_bounds_of_the_absolute_value(order):
    series = polynomials.abs_series(z, order, radius=3)
    (index,) = series.term.free_symbols - {z}
    assert sp.expand(sum(series.term.subs(index, k) for k in range(order + 1)) - series.polynomial) == 0
    assert series.polynomial.subs(z, 0) == series.error
    for point in (sp.Rational(k, 8) for k in range(-33, 34)):
        excess = series.polynomial.subs(z, point) - abs(point)
        assert series.domain.subs(z, point)
        if abs(point) <= 3:
            assert 0 <= excess <= series.remainder_bound.subs(z, point) <= series.error
        else:
            assert abs(excess) <= series.outer_error
    assert not series.domain.subs(z, sp.Rational(34, 8))


@pytest.mark.parametrize(("order", "radius"), [(-1, 1), (1.5, 1), (2, 0), (2, -1), (10**9, 1)])
def test_bad_series(order, radius):
    with pytest.raises(hsym.HsymError):
        polynomials.abs_series("z", order, radius=radius)


@pytest.mark.parametrize(("inputs", "degree"), [(1, 0), (1, 3), (2, 2), (2, 3), (3, 2)])
def test_the_points_are_shattered(inputs, degree):
    powers = [p for p in itertools.product(range(degree + 1), repeat=inputs) if sum(p) <= degree]
    points = polynomials.shattered_points(inputs, degree)
    matrix = sp.Matrix([[math.prod(map(pow, point, p)) for p in powers] for point in points])
    assert len(points) == matrix.rank() == len(powers) == polynomials.vc_dimension(inputs, degree)


@pytest.mark.parametrize(("order", "rank"), [(4, 2), (8, 2), (4, 3), (8, 3)])
def test_deep_tensors_have_exponential_rank(order, rank):
    deep = polynomials.hierarchical_tucker(order, rank, rank=rank)
    assert polynomials.matricization_rank(deep) == rank ** (order // 2)
    assert polynomials.matricization_rank(deep, rows=range(order // 2)) == rank
    assert polynomials.matricization_rank(polynomials.cp_tensor(order, rank, rank=3)) == 3


def test_rank_is_exact_where_floats_are_not():
    matrix = [[10**20, 10**20 + 1], [10**20 - 1, 10**20]]
    assert polynomials.matricization_rank(matrix) == 2
    assert np.linalg.matrix_rank(np.array(matrix, dtype=float)) == 1


@pytest.mark.parametrize(("tensor", "rows"), [([[1, 2], [3]], None), ([[1]], [0, 0]), ([[1]], [2]), ([["a"]], None)])
def test_bad_tensors(tensor, rows):
    with pytest.raises(hsym.InputError):
        polynomials.matricization_rank(tensor, rows=rows)

"""The affine piece, against its textbook closed forms in mpmath."""

import mpmath as mp
import numpy as np
import pytest
import sympy as sp

import hsym
from hsym.continuous import affine_piece


def softplus(z):
    return max(z, 0) + (mp.log1p(mp.exp(-abs(z))) if abs(z) < 20_000 else 0)  # mpmath is slow on exp(-1e308)


def log_cosh(z):
    return mp.log1p(2 * mp.sinh(z / 2) ** 2) if abs(z) < 1 else softplus(2 * abs(z)) - abs(z) - mp.log(2)


TEXTBOOK = {  # the transfer and an antiderivative
    "tanh": (mp.tanh, log_cosh),
    "sigmoid": (lambda z: 1 / (1 + mp.exp(-z)), softplus),
    "relu": (lambda z: max(z, 0), lambda z: max(z, 0) ** 2 / 2),
    "sign": (mp.sign, abs),
    "erf": (mp.erf, lambda z: z * mp.erf(z) + mp.expm1(-z * z) / mp.sqrt(mp.pi)),
    "sin": (mp.sin, lambda z: 2 * mp.sin(z / 2) ** 2),
    "max(z, z/10)": (lambda z: max(z, z / 10), lambda z: z * max(z, z / 10) / 2),
    "z/(1 + |z|)": (lambda z: z / (1 + abs(z)), lambda z: abs(z) - mp.log1p(abs(z))),
    "Heaviside(z - 1)": (lambda z: (1 + mp.sign(z - 1)) / 2, lambda z: max(z - 1, 0)),
}
USUAL = ("tanh", "sigmoid", "relu", "sign")


def true_mean(name, p, q):
    g, antiderivative = TEXTBOOK[name]
    p, q = mp.mpf(p), mp.mpf(q)
    return g(p) if p == q else (antiderivative(q) - antiderivative(p)) / (q - p)


def awkward_pairs(count):
    """Magnitudes from 1e-14 to 1e4, and many near 1: unrelated, nearly equal, nearly opposite, equal, opposite."""
    rng = np.random.default_rng(0)

    def draw():
        spread = rng.choice([-1, 1], count) * 10 ** rng.uniform(-14, 4, count)
        return np.where(rng.random(count) < 0.5, spread, rng.normal(0, 2, count))

    p = draw()
    nearby = p * (1 + rng.choice([-1, 1], count) * 10 ** rng.uniform(-16, 0, count))
    return p, np.choose(rng.choice(5, count, p=[0.4, 0.3, 0.26, 0.02, 0.02]), [draw(), nearby, -nearby, p, -p])


def worst_relative_error(name, p, q, digits=120):
    with mp.workdps(digits):
        exact = [true_mean(name, a, b) for a, b in zip(p, q, strict=True)]
        errors = [abs(a - b) / max(abs(b), 2.3e-308) for a, b in zip(affine_piece(name)(p, q), exact, strict=True)]
    return np.max(np.array(errors, dtype=float))


@pytest.mark.parametrize("name", TEXTBOOK)
def test_full_precision(name):
    pairs = awkward_pairs(4000 if name in USUAL else 500)
    assert worst_relative_error(name, *pairs) < (1e-15 if name in USUAL else 2e-15)


@pytest.mark.parametrize("name", USUAL)
def test_the_ends_of_the_float_range(name):
    sizes = [0, 5e-324, 1e-300, 1e-160, 1e-9, 1, 2, 710, 711, 1e160, 1e308, 1.7e308]
    p, q = (grid.ravel() for grid in np.meshgrid(*[sorted({*sizes, *(-size for size in sizes)})] * 2))
    assert worst_relative_error(name, p, q, digits=700) < 1e-15


@pytest.mark.parametrize("name", TEXTBOOK)
def test_the_derived_formula_is_the_textbook_one(name):
    formula = hsym.lambdify(["p", "q"], affine_piece(name).formula, modules="mpmath")
    assert not affine_piece(name).formula.has(sp.Integral)
    with mp.workdps(40):
        for p, q in [(-3, 2), (2, 5), (4, -1), (-1, -2), (3, 3), (0, 0), (0, 2)]:
            assert abs(formula(p, q) - true_mean(name, p, q)) < 1e-35


def test_exact_values():
    x = sp.Symbol("x", positive=True)
    assert affine_piece("relu").at(-1, "1/2") == sp.Rational(1, 12)
    assert affine_piece("tanh").at(x, x) == sp.tanh(x)
    assert affine_piece(sp.tanh).at(0, x).subs(x, 2) == sp.log(sp.cosh(2)) / 2
    assert affine_piece("max(z, 0) + a*z").at(-1, 3) == sp.Symbol("a", real=True) + sp.Rational(9, 8)


def test_a_transfer_with_no_elementary_antiderivative():
    p, q = [-3, 1, 1, -40, 2], [5, 1 + 1e-12, 1, -39.5, 800]
    with mp.workdps(40):
        exact = [
            mp.quad(lambda t, a=a, b=b: mp.log1p(mp.exp(a + t * (mp.mpf(b) - a))), [0, 0.1, 1])
            for a, b in zip(p, q, strict=True)
        ]
    assert np.allclose(affine_piece("softplus")(p, q), np.array(exact, dtype=float), rtol=1e-12, atol=0)


def test_a_narrow_bump_between_the_quadrature_nodes():
    assert affine_piece("relu(1 - 10000*|z - 1/7|)")(0, 1) == pytest.approx(1e-4, rel=1e-15)


def test_arrays_and_bad_input():
    piece = affine_piece()
    assert piece(np.zeros((3, 1)), [1, 2]).shape == (3, 2)
    assert piece([], []).shape == (0,)
    assert np.isnan(piece([np.nan, np.inf], 1)).all()
    for call in (
        lambda: piece([1, 2], [1, 2, 3]),
        lambda: piece("a", 1),
        lambda: piece(None, 1),
        lambda: piece(1j, 1),
        lambda: affine_piece("max(z, a*z)")(0, 1),
        lambda: affine_piece("q*z"),
        lambda: affine_piece(3),
    ):
        with pytest.raises(hsym.InputError):
            call()

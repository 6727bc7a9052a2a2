"""Generated weights, and their covariance against samples."""

import numpy as np
import pytest
import sympy as sp

import hsym
from hsym.continuous import ContinuousNetwork, WeightPrior, generated_weights

s, t = sp.symbols("s t", real=True)
SIGNS = WeightPrior("sign", units=6, offset=hsym.Uniform(-4, 4), amplitude="1/2")


def test_generators_nest():
    (slopes,) = generated_weights([2], [1], [-1], transfer="relu")
    assert slopes == 2 * hsym.relu(t - 1)
    v = generated_weights([[1, 2], [3, 0], [0, 5]], slopes, [1, 0, "1/2"])
    assert v == (sp.tanh(1) + 3 * sp.tanh(2 * t), 2 * sp.tanh(1) + 5 * sp.tanh(4 * t + sp.S.Half))
    assert ContinuousNetwork(v).inputs == 1


def test_sign_units_give_a_triangular_covariance():
    a, m = sp.symbols("a M", positive=True)
    prior = WeightPrior("sign", offset=hsym.Uniform(-m, m), amplitude=a)
    found = prior.covariance(s, t, given=[abs(s) <= m, abs(t) <= m])
    assert sp.expand(found - a**2 * (1 - abs(s - t) / m)) == 0


@pytest.mark.parametrize(
    "prior",
    [
        SIGNS,
        WeightPrior("relu", units=8, slope=hsym.Normal(0, 1), offset=hsym.Normal(0, 1), amplitude=2),
        WeightPrior("z^2", units=8, slope=hsym.Uniform(0, 1), offset=1),
        WeightPrior("relu", units=5, slope=SIGNS, offset=SIGNS),
    ],
    ids=repr,
)
def test_three_routes_to_the_covariance_agree(prior):
    places = [-1, 2]
    exact = np.array([[float(prior.covariance(a, b)) for b in places] for a in places])
    scale = np.sqrt(np.outer(exact.diagonal(), exact.diagonal()))
    assert (np.abs(prior.covariance_matrix(places) - exact) < 0.03 * scale).all()
    assert (np.abs(np.cov(prior.sample(places, count=60_000).T) - exact) < 0.04 * scale).all()


def test_a_mixture_is_estimated_and_not_given_a_formula():
    inner = WeightPrior("relu", units=2, slope=SIGNS)
    prior = WeightPrior("tanh", units=4, slope=inner)
    with pytest.raises(hsym.InputError, match="covariance_matrix"):
        prior.covariance(0, 1)
    sampled = np.cov(prior.sample([0, 1, -3], count=60_000).T)
    assert np.abs(prior.covariance_matrix([0, 1, -3]) - sampled).max() < 0.02


def test_a_draw_is_a_network_with_few_pieces():
    places = np.linspace(-5, 5, 200)
    values = SIGNS.generator(seed=3).evaluate(places[:, None])[:, 0]
    assert np.allclose(values, SIGNS.sample(places, seed=3)[0])
    assert not np.allclose(values, SIGNS.sample(places, seed=4)[0])
    assert 2 <= len(np.unique(values.round(12))) <= 7
    assert ContinuousNetwork(SIGNS.generator(3)).inputs == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda: generated_weights([1, 2, 3], [1, 2], 0),
        lambda: generated_weights(["t"], 1, 0),
        lambda: generated_weights([], 1, 0),
        lambda: WeightPrior(units=0),
        lambda: WeightPrior(offset=hsym.Sphere()),
        lambda: WeightPrior(offset=hsym.Uniform(1, 0)),
        lambda: WeightPrior(amplitude="a").sample([0]),
        lambda: WeightPrior(slope="a").covariance_matrix([0]),
        lambda: SIGNS.sample([np.nan]),
        lambda: SIGNS.sample([0], seed=-1),
        lambda: SIGNS.sample([0], count=10**12),
    ],
)
def test_bad_input(call):
    with pytest.raises(hsym.HsymError):
        call()

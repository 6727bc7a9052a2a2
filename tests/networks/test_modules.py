import itertools

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import ndimage, signal

import hsym
from hsym import networks as nets
from hsym.networks import Group, pooling

x, y = sp.symbols("x y", real=True)
RNG = np.random.default_rng(0)
IMAGE, FILTERS = RNG.normal(size=(2, 6, 7)), RNG.normal(size=(3, 2, 3, 2))


def value(net, point):
    return net.evaluate([point])[0].reshape(net.output_shape)


@pytest.mark.parametrize(
    ("group", "order"),
    [
        (Group.shifts(5), 5),
        (Group.shifts((2, 3)), 6),
        (Group.reflections((2, 3)), 4),
        (Group.rotations(3), 4),
        (Group.rotations(3) | Group.reflections((3, 3)), 8),
        (Group.shifts(5) | Group.reflections(5), 10),
        (Group.permutations(4), 24),
        (Group.permutations(1), 1),
        (Group.plane_rotations(6), 6),
        (Group.plane_rotations(5), 5),
        (Group.plane_rotations(3) | Group([[[1, 0], [0, -1]]]), 6),
        (Group([[1, 0], [[-1, 0], [0, 1]]]), 8),
        (Group([[[0, 2], ["1/2", 0]]]), 2),
    ],
)
def test_groups_have_the_right_order_and_are_closed(group, order):
    assert len(group) == order
    matrices = [np.array(g.evalf(), dtype=float) for g in group]
    assert np.array_equal(matrices[0], np.eye(group.dimension))
    for a, b in itertools.product(matrices[:5], matrices):
        assert sum(np.allclose(a @ b, c) for c in matrices) == 1
    point = np.arange(group.dimension) + 1
    assert np.allclose(np.array(group.orbit(point), dtype=float), [g @ point for g in matrices])


@pytest.mark.parametrize(
    ("generators", "message"),
    [
        ([[[1, 1], [0, 1]]], "infinite"),
        ([[[2]]], "infinite"),
        ([[["3/5", "-4/5"], ["4/5", "3/5"]]], "infinite"),
        ([[[1, 1], [1, 1]]], "singular"),
        ([[0, 0, 1]], "permutation"),
        ([[1, 0], [1, 2, 0]], "same size"),
        ([[[x]]], "symbols"),
        ([[[sp.pi]]], "algebraic"),
        ([], "generators"),
    ],
)
def test_bad_groups(generators, message):
    with pytest.raises(hsym.InputError, match=message):
        len(Group(generators))


def test_a_huge_group_is_not_listed(monkeypatch):
    monkeypatch.setattr(hsym.limits, "model_weights", 10**5)
    with pytest.raises(hsym.LimitError):
        len(Group.permutations(20))


@pytest.mark.parametrize("group", [Group.shifts(2) | Group([[[-1, 0], [0, 1]]]), Group.plane_rotations(3)])
@pytest.mark.parametrize(
    ("pool", "reference"),
    [
        (pooling.sum, np.sum),
        ("mean", np.mean),
        (sp.Max, np.max),
        (sp.Min, np.min),
        (pooling.lp(3), lambda a: np.sum(a**3) ** (1 / 3)),
        (pooling.lp(2, average=True), lambda a: np.mean(a**2) ** 0.5),
        (pooling.softmax(4), lambda a: np.sum(a**4) / np.sum(1 + a**3)),
        (pooling.mex(-2), lambda a: np.log(np.mean(np.exp(-2 * a))) / -2),
    ],
)
def test_module_pools_over_the_orbit(group, pool, reference):
    templates, biases, point = np.array([[1, 2], [0.5, -3]]), np.array([[0, 1], [2, 5]]), np.array([0.3, -1.1])
    products = np.array([np.array(g.evalf(), dtype=float) @ templates.T for g in group]).transpose(2, 0, 1) @ point
    expected = [[reference(np.maximum(row + b, 0)) for b in bs] for row, bs in zip(products, biases, strict=True)]
    assert np.allclose(value(nets.module(templates, group, biases=biases, pooling=pool), point), expected)


def test_symbolic_module():
    t, v = nets.symbolic("t", 2), nets.symbolic("v", 2)
    cells = nets.module(t, Group.shifts(2), pooling=None, activation=sp.tanh, biases=x)(v)
    assert cells == (sp.tanh(t @ v + x), sp.tanh(t[::-1] @ v + x))


def test_convolution_agrees_with_scipy():
    padded = np.pad(IMAGE, [(0, 0), (1, 1), (2, 2)])
    expected = np.array([signal.correlate(padded, f, "valid")[0, ::2, ::3] + b for b, f in enumerate(FILTERS)])
    net = nets.convolution(FILTERS, IMAGE.shape, biases=[0, 1, 2], stride=(2, 3), padding=(1, 2), activation=abs)
    assert np.allclose(value(net, IMAGE), abs(expected))
    wrapped = nets.convolution([1, 2, 4], 7, padding="same", padding_mode="wrap")
    assert np.allclose(value(wrapped, IMAGE[0, 0]), ndimage.correlate1d(IMAGE[0, 0], [1, 2, 4], mode="wrap"))
    assert nets.convolution([x, y], 4, dilation=2)(1, 2, 3, 4) == (x + 3 * y, 2 * x + 4 * y)


def test_layers_compose():
    mixing = RNG.normal(size=(4, 3))
    first = nets.convolution(FILTERS, IMAGE.shape, activation=hsym.relu)
    second = nets.one_by_one(mixing, first.output_shape, biases=[1, 2, 3, 4])
    net = first >> second >> nets.pool("max", second.output_shape, 2)
    mixed = np.einsum("oi,ihw->ohw", mixing, value(first, IMAGE)) + np.arange(1, 5)[:, None, None]
    expected = mixed.reshape(4, 2, 2, 3, 2).max(axis=(2, 4))
    assert np.allclose(value(net, IMAGE), expected)
    assert np.allclose(np.array(net(IMAGE), dtype=float), expected.ravel())
    both = nets.stack(net, first) >> nets.elementwise(sp.sin, net.outputs + first.outputs)
    assert np.allclose(value(both, IMAGE), np.sin([*expected.flat, *value(first, IMAGE).flat]))


def test_padding_is_ignored_by_the_max_and_zero_for_the_rest():
    assert nets.pool(pooling.max, 3, 2, stride=1, padding=1)(-1, -2, -3) == (-1, -1, -2, -3)
    assert nets.pool(pooling.mean, 2, 2, padding=1)(2, 4) == (1, 2)
    assert nets.pool(pooling.lp(2), 2, 2, padding=1)(-2, 4) == (2, 4)


def test_pyramids():
    a = nets.symbolic("a", 4)
    net = nets.pyramid([[[1, 2], [3, 4]], [x, y]], [[0, 1], 5], activation=lambda z: z**2)
    expected = (x * (a[0] + 2 * a[1]) ** 2 + y * (3 * a[2] + 4 * a[3] + 1) ** 2 + 5) ** 2
    assert sp.expand(net(a)[0] - expected) == 0
    assert nets.tree(2, [lambda u, v: u * v, "sum"])(a) == (a[0] * a[1] + a[2] * a[3],)


def test_schemes():
    hat = hsym.Network.dense([[[1], [1]], [[1, -2]]], [[0, -1], [0]])
    assert nets.additive([[sp.sin, hat], ["z^2", 3]])(x, y) == (sp.sin(x) + hat(y)[0], x**2 + 3)
    product = nets.ridge([[1, 1], [1, -1]], lambda z: z**2, coefficients=["1/4", "-1/4"])
    assert sp.expand(product(x, y)[0]) == x * y
    assert nets.ridge([[1], [2]], [abs, sp.exp], biases=[0, y])(x) == (abs(x) + sp.exp(2 * x + y),)
    bilinear = nets.tensor_product([[1, "z"], [1, "z", sp.cos]], coefficients=[[1, 2, 0], [3, 4, 5]])
    assert sp.expand(bilinear(x, y)[0]) == 1 + 2 * y + 3 * x + 4 * x * y + 5 * x * sp.cos(y)
    bumps = nets.gaussian_rbf([[0, 0], [1, y]], gamma=[1, 2], coefficients=[3, 4])
    assert sp.simplify(bumps(x, 0)[0] - 3 * sp.exp(-(x**2)) - 4 * sp.exp(-2 * (x - 1) ** 2 - 2 * y**2)) == 0


@pytest.mark.parametrize("scale", [1e-150, 1e-3, 1, 1e4, 1e150])
@pytest.mark.parametrize(
    ("pool", "reference"),
    [
        (pooling.lp(1000), lambda a: sum(v**1000 for v in a) ** mpmath.mpf("0.001")),
        (pooling.lp(400, average=True), lambda a: (sum(v**400 for v in a) / 3) ** mpmath.mpf("0.0025")),
        (pooling.softmax(500, offset=0), lambda a: sum(v**500 for v in a) / sum(v**499 for v in a)),
        (pooling.softmax(500), lambda a: sum(v**500 for v in a) / sum(1 + v**499 for v in a)),
        (pooling.mex(1000), lambda a: mpmath.log(sum(mpmath.exp(1000 * v) for v in a) / 3) / 1000),
        (pooling.mex("-1/10^12"), lambda a: mpmath.log(sum(mpmath.exp(-v / 10**12) for v in a) / 3) * -(10**12)),
    ],
)
def test_pooling_compiles_stably(pool, reference, scale):
    point, a = np.array([3.0, 2.999, 0.0]) * scale, list(nets.symbolic("a", 3))
    with mpmath.workdps(400):
        expected = float(reference([mpmath.mpf(v) for v in point]))
    assert hsym.lambdify(a, pool(a))(*point) == pytest.approx(expected, rel=1e-10, abs=0)
    assert value(nets.pool(pool, 3, 3), point) == pytest.approx(expected, rel=1e-10, abs=0)


def test_limits_of_pooling_are_derived():
    p = sp.Symbol("p", positive=True)
    cases = [
        (pooling.mex(p)(x, y), sp.oo, sp.Max(x, y)),
        (pooling.mex(p)(x, y), 0, (x + y) / 2),
        (pooling.lp(p)(x, y), sp.oo, sp.Max(x, y)),
        (pooling.softmax(p, offset=0)(x, y), sp.oo, sp.Max(x, y)),
    ]
    for expression, point, expected in cases:
        limit = hsym.derive(sp.Limit(expression, p, point), given=["x > 0", "y > 0"])
        assert hsym.prove(sp.Eq(limit.value, expected, evaluate=False), given=["x > 0", "y > 0"])


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: nets.module([[1, 2]], Group.shifts(3)),
        lambda: nets.module([[1, 2]], "shifts"),
        lambda: nets.module([[1, 2]], Group.shifts(2), biases=[1, 2]),
        lambda: nets.convolution(FILTERS, (3, 6, 7)),
        lambda: nets.convolution(FILTERS, (2, 2, 7)),
        lambda: nets.convolution(FILTERS, (2, 6, 7), stride=0),
        lambda: nets.convolution(FILTERS, (2, 6, 7), padding="full"),
        lambda: nets.one_by_one([[1, 2]], (3, 4)),
        lambda: nets.pool("max", 4, (2, 2)),
        lambda: nets.pool(lambda a, b: a, 6, 3),
        lambda: nets.pyramid([[1, 2, 3]]),
        lambda: nets.tree(2, [sp.Max]),
        lambda: nets.additive([[abs], [abs, abs]]),
        lambda: nets.ridge([[1]], [abs, abs]),
        lambda: nets.tensor_product([[abs]], coefficients=[1, 2]),
        lambda: nets.gaussian_rbf([1, 2]),
        lambda: nets.stack(),
        lambda: pooling.lp(0),
        lambda: pooling.mex(0),
        lambda: pooling.max(),
    ],
)
def test_misuse_is_an_input_error(misuse):
    with pytest.raises(hsym.InputError):
        misuse()


def test_weights_that_meet_at_one_input_are_added_exactly():
    net = nets.convolution([1.0, 2.0**-80, 3.0], 3, padding=1, padding_mode="edge")
    assert net(x, 0, 0) == ((1 + sp.Rational(1, 2**80)) * x, x, 0)

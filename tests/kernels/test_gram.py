import copy
import math
import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy.spatial.distance import cdist

import hsym
from hsym import kernels
from hsym.kernels._geometry import angle_block, distances

SHIFTS = [[(i + k) % 4 for i in range(4)] for k in range(4)]
TURNS = [sp.rot_axis3(k * sp.pi * 2 / 3)[:2, :2] for k in range(3)]
RANDOM = np.random.default_rng(0)
LEFT, RIGHT = RANDOM.integers(-8, 9, size=(5, 4)) / 8, RANDOM.integers(-8, 9, size=(3, 4)) / 8
LAPLACE = kernels.from_formula("exp(-abs(x - y))")


def gauss(x, y):
    return math.exp(-((x - y) ** 2).sum() / 2)


def squared(x, y, part):
    return (x[part] @ y[part]) ** 2


DEFINITIONS = [
    (kernels.linear(), lambda x, y: x @ y),
    (kernels.polynomial(3, offset="1/2"), lambda x, y: (x @ y + 0.5) ** 3),
    (kernels.absolute(), lambda x, y: np.linalg.norm(x - y)),
    (kernels.gaussian(), gauss),
    (2 - kernels.linear() ** 2 * kernels.gaussian() / 3, lambda x, y: 2 - (x @ y) ** 2 * gauss(x, y) / 3),
    (np.float64(0.5) * kernels.linear() + sp.pi * kernels.linear(), lambda x, y: (0.5 + math.pi) * x @ y),
    (kernels.gaussian().on([3, 1]), lambda x, y: gauss(x[[3, 1]], y[[3, 1]])),
    (kernels.tensor_product(*[LAPLACE] * 4), lambda x, y: math.exp(-abs(x - y).sum())),
    (kernels.from_formula("x1*y2 + x3*y4"), lambda x, y: x[0] * y[1] + x[2] * y[3]),
    (
        kernels.from_formula("dot(x + y, x - 2*y)/d + norm(x + 3*y) + angle(x, y)"),
        lambda x, y: (x + y) @ (x - 2 * y) / 4 + np.linalg.norm(x + 3 * y) + math.acos(x @ y / (x @ x * y @ y) ** 0.5),
    ),
    (kernels.softmaximal(SHIFTS, 3), lambda x, y: sum((x @ y[g]) ** 3 for g in SHIFTS)),
    (kernels.softmaximal(SHIFTS, 2, exponential=True), lambda x, y: sum(math.exp((x @ y[g]) ** 2) for g in SHIFTS)),
    (
        kernels.group_average(kernels.gaussian(), SHIFTS),
        lambda x, y: np.mean([gauss(x[g], y[h]) for g in SHIFTS for h in SHIFTS]),
    ),
    (
        kernels.group_average(kernels.gaussian().on([0, 1]), SHIFTS),
        lambda x, y: np.mean([gauss(x[g][:2], y[h][:2]) for g in SHIFTS for h in SHIFTS]),
    ),
    (
        kernels.r_convolution([kernels.gaussian(), kernels.linear()], [[[0, 1], [2]], [[2, 3], [0]]]),
        lambda x, y: sum(gauss(x[a : a + 2], y[b : b + 2]) * x[2 - a] * y[2 - b] for a in (0, 2) for b in (0, 2)),
    ),
    (kernels.along_tree([[0, 1], [2, 3]]), lambda x, y: (squared(x, y, [0, 1]) + squared(x, y, [2, 3])) ** 2),
    (
        kernels.along_tree([[[0], [1]], [2, 3]], layer=math.prod),
        lambda x, y: squared(x, y, [0]) * squared(x, y, [1]) * squared(x, y, [2, 3]),
    ),
]


@pytest.mark.parametrize(("kernel", "definition"), DEFINITIONS, ids=range(len(DEFINITIONS)))
def test_gram_function_and_exact_value_follow_the_definition(kernel, definition):
    expected = np.array([[definition(x, y) for y in RIGHT] for x in LEFT])
    np.testing.assert_allclose(kernel(LEFT, RIGHT), expected, atol=1e-12)
    np.testing.assert_allclose(kernel(np.vstack([LEFT, RIGHT]))[:5, 5:], expected, atol=1e-12)
    np.testing.assert_allclose(kernel.diag(LEFT), kernel(LEFT).diagonal(), atol=1e-12)
    assert kernel(LEFT[1], RIGHT[2]) == pytest.approx(expected[1, 2])
    assert float(kernel.at(LEFT[1], RIGHT[2])) == pytest.approx(expected[1, 2])
    assert pickle.loads(pickle.dumps(kernel)) == kernel == copy.deepcopy(kernel)
    assert sp.latex(kernel.formula) in kernel._repr_latex_()


def test_tiles_join_up_and_the_matrix_is_exactly_symmetric():
    points = np.random.default_rng(1).normal(size=(1100, 5))
    gram = kernels.gaussian()(points)
    np.testing.assert_allclose(gram, np.exp(-cdist(points, points, "sqeuclidean") / 2), atol=1e-13)
    assert (gram == gram.T).all() and (gram.diagonal() == 1).all()


@pytest.mark.parametrize("scale", [1e-300, 1e-8, 1, 1e8, 1e300])
def test_distances_keep_their_digits(scale):
    random = np.random.default_rng(2)
    points = np.repeat(random.normal(size=(4, 30)), 5, axis=0)
    points += random.normal(size=(20, 30)) * np.tile([0, 0, 1e-13, 1e-7, 1e-2], 4)[:, None]
    points *= scale
    expected = [[math.dist(x, y) for y in points] for x in points]
    np.testing.assert_allclose(distances(points), expected, rtol=1e-11)


@pytest.mark.parametrize("tiny", [0, 1e-200, 1e-9, 1e-5, 0.03])
def test_angles_keep_their_digits(tiny):
    found = angle_block(np.array([[3.0, 0]]), np.array([[1, tiny], [-1, tiny]]))[0]
    np.testing.assert_allclose(found, [math.atan(tiny), float(mpmath.pi - mpmath.atan(tiny))], rtol=1e-14)


def test_integers_do_not_wrap():
    assert kernels.absolute()(np.array([3], dtype=np.uint8), np.array([250], dtype=np.uint8)) == 247
    assert kernels.polynomial(9)([[10**6]])[0, 0] == pytest.approx(1e108)


def test_coordinates_may_be_named_like_the_vectors():
    x, y, d = sp.symbols("x y d", real=True)
    assert kernels.from_formula("dot(x, y)/d").at(["y", d], [x, 1]) == (x * y + d) / 2


def test_an_average_over_turns_is_invariant_in_each_argument():
    kernel = kernels.group_average(kernels.from_formula("exp(x1*y1 + 2*x2*y2)"), TURNS)
    turned = LEFT[:, :2] @ np.array(TURNS[1], dtype=float)
    np.testing.assert_allclose(kernel(turned, RIGHT[:, :2]), kernel(LEFT[:, :2], RIGHT[:, :2]))


def test_a_group_may_be_given_by_its_generators():
    shifts = hsym.networks.Group.shifts(4)
    np.testing.assert_allclose(*(kernels.softmaximal(group, 2)(LEFT) for group in (shifts, SHIFTS[1:2])))


def test_square_patches_tile_the_image():
    assert kernels.square_patches(4, 2) == [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: kernels.linear()([[1, 2]], [[1]]), "must agree"),
        (lambda: kernels.linear()([[np.nan]]), "NaN"),
        (lambda: kernels.linear()([["a"]]), "real numbers"),
        (lambda: kernels.linear()([[1j]]), "real numbers"),
        (lambda: kernels.linear()([1, 2, 3]), "reshape"),
        (lambda: kernels.linear().on([5])([[1, 2]]), "at least 6"),
        (lambda: kernels.linear() ** -1, "whole number"),
        (lambda: kernels.linear() + "x", "from_formula"),
        (lambda: kernels.linear() / 0, "other than 0"),
        (lambda: kernels.gaussian(width="s")([[1]]), "needs numbers"),
        (lambda: kernels.gaussian(width="d"), "Rename d"),
        (lambda: kernels.polynomial(1.5), "whole number"),
        (lambda: kernels.from_formula("s*t"), "neither"),
        (lambda: kernels.from_formula("x + dot(x, y)"), "vector in one place"),
        (lambda: kernels.from_formula("dot(relu(x), relu(y))"), "no Gram function"),
        (lambda: kernels.softmaximal([np.eye(2), [[1, 1], [0, -1]]], 2), "orthogonal"),
        (lambda: kernels.group_average(kernels.linear(), [[0, 0]]), "permutation"),
        (lambda: kernels.r_convolution(kernels.linear(), [[[0]], [[0, 1]]]), "matching sizes"),
        (lambda: kernels.r_convolution(kernels.linear(), [0, 1]), "list of decompositions"),
        (lambda: kernels.square_patches(5, 2), "divisor"),
        (lambda: kernels.along_tree("tree"), "nested"),
        (lambda: kernels.tensor_product(LAPLACE, LAPLACE)([[1, 2, 3]]), "2 coordinates"),
    ],
)
def test_bad_input_is_named(action, message):
    with pytest.raises(hsym.InputError, match=message):
        action()

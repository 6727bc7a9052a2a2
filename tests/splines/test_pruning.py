import itertools
import math
import random
from fractions import Fraction as F

import numpy as np
import pytest
from spline_cases import WEIGHTS, random_outputs

import hsym
from hsym._core.deadline import Deadline
from hsym._core.graph import compare, make, var
from hsym._numeric.exact import exact_value
from hsym._prover.solver import satisfy
from hsym._splines.regions.pruning import maximum
from hsym._splines.regions.reading import graph_stages
from hsym._splines.regions.zonotopes import enclose


def case(seed, kinds):
    rng, names = random.Random(seed), list("abc"[: 1 + seed % 3])
    root = random_outputs(rng, len(names), WEIGHTS[kinds[seed // 3 % len(kinds)]], 9)[0]
    box = [(F(-1), F(1))] * len(names)
    return rng, root, names, box, graph_stages([root], names, box)


@pytest.mark.parametrize("seed", range(24))
def test_enclosures_are_never_too_low(seed):
    rng, root, names, _, stages = case(seed, list(WEIGHTS))
    low = np.array([[rng.randrange(-8, 5) / 8 for _ in range(12)] for _ in names])
    high = low + 2.0 ** -np.array([1, 1, 1, 1, 2, 2, 3, 3, 4, 8, 20, 38])
    with np.errstate(all="ignore"):
        found = enclose(stages, low, high, -math.inf)
    for k, ceiling in enumerate(found.ceiling):
        for point in itertools.product(*zip(low[:, k], (low + high)[:, k] / 2, high[:, k], strict=True)):
            assert exact_value(root, dict(zip(names, map(F, point), strict=True))) <= ceiling


@pytest.mark.parametrize("seed", range(18))
def test_pruning_agrees_with_all_the_regions(seed):
    _, root, names, box, stages = case(seed, ["ternary", "thirds", "nearly equal"])
    start = dict.fromkeys(names, F(0))
    top = maximum(stages, box, exact_value(root, start), Deadline(math.inf))
    assert top.ceiling is None
    assert top.value == hsym.regions(root, box=dict(zip(names, box, strict=True))).extrema().max
    assert exact_value(root, dict(zip(names, top.point, strict=True)) if top.point else start) == top.value


@pytest.mark.parametrize("seed", range(6))
def test_pruning_in_many_inputs_agrees_with_z3(seed):
    rng, names = np.random.default_rng(seed), list("abcdefg"[: 5 + seed % 3])
    weights = [rng.integers(-1, 2, shape) for shape in [(6, len(names)), (4, 6), (1, 4)]]
    net = hsym.Network.dense(weights, [rng.integers(-1, 2, len(w)) * (seed % 2) for w in weights])
    [root], box = net._lower([var(name) for name in names]), [(F(-1), F(1))] * len(names)
    start = dict.fromkeys(names, F(0))
    top = maximum(graph_stages([root], names, box), box, exact_value(root, start), Deadline(math.inf))
    assert exact_value(root, dict(zip(names, top.point, strict=True)) if top.point else start) == top.value
    inside = [compare("le", make("abs", var(name)), 1) for name in names]
    assert satisfy([*inside, compare("gt", root, top.value)], Deadline(60)).status == "unsat"

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest
from spline_cases import WEIGHTS, random_outputs

import hsym
from hsym._core.deadline import Deadline
from hsym._numeric.exact import exact_value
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
    low = np.array([[rng.randrange(-8, 8) / 8 for _ in range(12)] for _ in names])
    high = low + 2.0 ** -np.arange(3, 39, 3)
    with np.errstate(all="ignore"):
        found = enclose(stages, low, high)
    for k, ceiling in enumerate(found.ceiling):
        point = {name: F((high if found.slopes[i, k] > 0 else low)[i, k]) for i, name in enumerate(names)}
        assert exact_value(root, point) <= ceiling


@pytest.mark.parametrize("seed", range(18))
def test_pruning_agrees_with_all_the_regions(seed):
    _, root, names, box, stages = case(seed, ["ternary", "thirds", "nearly equal"])
    start = dict.fromkeys(names, F(0))
    top = maximum(stages, box, exact_value(root, start), Deadline(math.inf))
    assert top.ceiling is None
    assert top.value == hsym.regions(root, box=dict(zip(names, box, strict=True))).extrema().max
    assert exact_value(root, dict(zip(names, top.point, strict=True)) if top.point else start) == top.value

"""Exact regions of dense ReLU networks, beside a plain subdivision in rationals."""

import itertools

import numpy as np
from flint import fmpq, fmpq_mat
from harness import Case

import hsym


def random_layers(sizes, seed):
    """Float32 weights, drawn as PyTorch draws them."""
    rng = np.random.default_rng(seed)

    def draw(fan_in, *shape):
        return rng.uniform(-(fan_in**-0.5), fan_in**-0.5, shape).astype(np.float32).astype(float)

    pairs = list(itertools.pairwise(sizes))
    return [draw(n, m, n) for n, m in pairs], [draw(n, m) for n, m in pairs]


def exact(matrix):
    return fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in matrix.tolist()])


def plain_count(weights, biases):
    """The regions on [-1, 1]² of a generic network, from a graph of edges in which every value is a rational.

    Each unit puts a vertex on every edge that it crosses, and joins the two new vertices of each polygon. Vertices
    and edges are shared between polygons, and layers are FLINT matrix products.
    """
    values = [fmpq_mat([corner]) for corner in ([-1, -1], [1, -1], [1, 1], [-1, 1])]
    polygons = [[0, 1, 2, 3]]
    for depth, (weight, bias) in enumerate(zip(weights[:-1], biases, strict=False)):
        weight, bias = exact(weight.T), exact(bias[None])
        if depth:
            values = [fmpq_mat([[x if x > 0 else 0 for x in row.entries()]]) for row in values]
        values = [row * weight + bias for row in values]
        for unit in range(weight.ncols()):
            polygons = cut(polygons, values, [row[0, unit] for row in values])
    return len(polygons)


def cut(polygons, values, heights):
    above = {vertex for vertex, height in enumerate(heights) if height > 0}
    on_edge, result = {}, []
    for polygon in polygons:
        if above.isdisjoint(polygon) or above.issuperset(polygon):
            result.append(polygon)
            continue
        halves = [], []
        for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
            halves[a in above].append(a)
            if (a in above) != (b in above):
                vertex = on_edge.setdefault(frozenset((a, b)), len(values))
                if vertex == len(values):
                    values.append(values[a] + (values[b] - values[a]) * (heights[a] / (heights[a] - heights[b])))
                for half in halves:
                    half.append(vertex)
        result += halves
    return result


def job(count, expected):
    def run():
        if (found := count()) != expected:
            raise AssertionError(f"{found} regions, not {expected}")

    return run


def against_plain():
    layers = random_layers([2, 64, 64, 64, 1], 0)
    ours = job(lambda: len(hsym.regions(hsym.Network.dense(*layers), progress=False)), 5118)
    return ours, job(lambda: plain_count(*layers), 5118)


def growth():
    """One network on the whole box, and on a window that holds a tenth of its regions."""
    net = hsym.Network.dense(*random_layers([2, 192, 192, 192, 1], 0))
    large, small = (
        job(lambda box=[(-side, side)] * 2: len(hsym.regions(net, box, progress=False)), count)
        for side, count in ((1, 52995), (0.24, 5320))
    )
    return large, lambda: [small() for _ in range(10)]


CASES = [
    Case(name="regions of 2-64-64-64-1", peer="plain rationals", target=20, prepare=against_plain),
    Case(name="ten times the regions", peer="the small job, ten times", target=1, prepare=growth),
]

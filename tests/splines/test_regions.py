import itertools
import json
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction as F
from multiprocessing import get_context

import numpy as np
import pytest
import sympy as sp
from scipy.spatial import ConvexHull
from slow_regions import at, slow_regions, vertices
from spline_cases import WEIGHTS, random_outputs

import hsym
from hsym._core.graph import make, var
from hsym._splines.regions import subdivide
from hsym._splines.regions.stage import size_of


def table(found):
    def exact(row):
        return tuple(F(int(c.p), int(c.q)) for c in row)

    rows = {frozenset(map(exact, r.vertices)): tuple(map(exact, r.matrix.row_join(r.offset).tolist())) for r in found}
    assert len(rows) == len(found)
    return rows


def dense(sizes, seed, activation="relu"):
    rng = np.random.default_rng(seed)
    weights = [rng.normal(size=(m, n)) / n**0.5 for n, m in itertools.pairwise(sizes)]
    return hsym.Network.dense(weights, [rng.normal(size=m) / 3 for m in sizes[1:]], activation)


def compare_with_slow_route(seed):
    rng = random.Random(seed)
    d, kind = 1 + seed % 4, list(WEIGHTS)[seed // 4 % 4]
    roots = random_outputs(rng, d, WEIGHTS[kind], [9, 6, 4, 3][d - 1] - (kind == "extreme"))
    names = list("abcd"[:d])
    box = [rng.choice([(-1, 1), (-1, 1), (0, 1), (F(-1, 3), 2)]) for _ in names]
    expected = slow_regions(roots, names, box)
    found = hsym.regions(roots, box=dict(zip(names, box, strict=True)))
    assert table(found) == expected

    heights = {p: at(forms[0], p) for corners, forms in expected.items() for p in corners}
    least, greatest, argmin, argmax = found.extrema()
    assert (least, greatest) == (min(heights.values()), max(heights.values()))
    assert [heights[tuple(F(int(x.p), int(x.q)) for x in p)] for p in (argmin, argmax)] == [least, greatest]
    jacobians = [[form[:-1] for form in forms] for forms in expected.values()]
    assert found.lipschitz(norm=sp.oo) == max(sum(map(abs, row)) for j in jacobians for row in j)
    assert found.lipschitz(norm=1) == max(abs(p) + abs(q) for j in jacobians for p, q in zip(*j, strict=True))
    assert found.lipschitz(output=0) ** 2 == max(sum(c * c for c in j[0]) for j in jacobians)

    region = found[rng.randrange(len(found))]
    forms = [[h.lhs.coeff(x) for x in found.variables] + [h.lhs.as_coeff_Add()[0]] for h in region.inequalities]
    forms = [tuple(F(int(c.p), int(c.q)) for c in form) for form in forms]
    assert {vertices(forms, d)} == set(table([region]))
    assert all(dimension([p for p in vertices(forms, d) if at(h, p) == 0]) == d - 1 for h in forms)

    if d <= 2:
        assert set(table(found.decisions())) == set(slow_regions([make("max", *roots)], names, box))
        assert len(found.linear_pieces()) == count_pieces(expected, d)


def dimension(points):
    return sp.Matrix([(*p, 1) for p in points]).to_DM().rank() - 1 if points else -1


def count_pieces(regions, d):
    group = {corners: {corners} for corners in regions}
    for a, b in itertools.combinations(regions, 2):
        if regions[a] == regions[b] and dimension(a & b) == d - 1:
            merged = group[a] | group[b]
            group |= dict.fromkeys(merged, merged)
    return len(set(map(frozenset, group.values())))


@pytest.mark.parametrize("seed", range(48))
def test_degenerate_graphs_agree_with_the_slow_route(seed):
    compare_with_slow_route(seed)


@pytest.mark.parametrize("file", ["degenerate", "generic"])
def test_reference_networks(shared, file):
    for case in json.loads((shared / "networks" / f"{file}.json").read_text()):
        net = hsym.Network.dense(*([layer[key] for layer in case["layers"]] for key in "Wb"))
        found = hsym.regions(net, box=[(-1, 1)] * net.inputs)
        assert len(found) == case["regions"], case["name"]
        if "min" in case:
            assert found.extrema()[:2] == (sp.Rational(case["min"]), sp.Rational(case["max"]))


@pytest.mark.parametrize("activation", ["relu", sp.Abs, lambda z: sp.Max(z, z / 3), lambda z: sp.Min(sp.Max(z, 0), 1)])
def test_networks_agree_with_the_slow_route(activation):
    net = dense([2, 4, 3, 2], 1, activation)
    assert table(hsym.regions(net)) == slow_regions(net._lower([var("x"), var("y")]), ["x", "y"], [(-1, 1)] * 2)


@pytest.mark.parametrize("scale", [1, 1e-170, 1e90])
def test_error_bounds_hold(scale):
    rng = np.random.default_rng(3)
    sizes = [3, 6, 5, 4, 2]
    weights = [rng.normal(size=(m, n)) * s for n, m, s in zip(sizes, sizes[1:], [1, scale, scale, 1], strict=False)]
    biases = [rng.normal(size=m) * s for m, s in zip(sizes[1:], [0.3, scale, scale**2, 0], strict=True)]
    [part] = hsym.regions(hsym.Network.dense(weights, biases))._parts
    store, denominator = part.store, part.store.denominators[-1]
    assert np.isfinite(size_of(part.maps)).all()
    for cell in range(len(part.cells)):
        for output, row in enumerate(part.exact_map(cell).tolist()):
            *floats, error = part.maps[:, cell, output]
            assert sum(abs(F(c, denominator) - F(x)) for c, x in zip(row, floats, strict=True)) <= error
    for vertex in set(part.cells.vertices.tolist()):
        *tops, bottom = store.vertex(vertex)
        assert (
            max(abs(F(c, bottom) - F(x)) for c, x in zip(tops, store.points[vertex], strict=True))
            <= store.radii[vertex]
        )


def test_small_batches_change_nothing(monkeypatch):
    roots = [make("max", *dense([2, 12, 8, 5], 2)._lower([var("x"), var("y")]))]
    expected = table(hsym.regions(roots))
    monkeypatch.setattr(subdivide, "_UNITS_PER_BATCH", 1)
    assert table(hsym.regions(roots)) == expected


def test_a_polygon_with_many_sides():
    turns = [F(k, 20) for k in range(-20, 20)]
    normals = [(sign * (1 - t * t) / (1 + t * t), sign * 2 * t / (1 + t * t)) for t in turns for sign in (1, -1)]
    found = hsym.regions(hsym.Network.dense([normals, [[1] * 80]], [[F(-9, 10)] * 80, [0]]))
    middle = found[int(np.argmax([len(polygon) for polygon in found.polygons()]))]
    assert len(middle.vertices) == len(middle.inequalities) == 80
    assert middle.expressions == (0,)


def test_polygons_tile_the_box_and_maps_agree_with_the_network():
    net = dense([2, 16, 16, 4], 6)
    found = hsym.regions(net, box=[(0, 3), (-2, 2)]).decisions()
    areas = [(p[:, 0] @ np.roll(p[:, 1], -1) - p[:, 1] @ np.roll(p[:, 0], -1)) / 2 for p in found.polygons()]
    assert min(areas) > 0
    assert sum(areas) == pytest.approx(12)
    centres = np.array([[*p.mean(axis=0), 1] for p in found.polygons()])
    values = net.evaluate(centres[:, :2])
    assert np.einsum("rok,rk->ro", found.float_maps(), centres) == pytest.approx(values)
    assert found.labels.tolist() == values.argmax(axis=1).tolist() == [region.label for region in found]
    assert len(set(found.labels)) > 1
    top = np.sort(net.evaluate(found.boundary().mean(axis=1)), axis=1)
    assert top[:, -1] == pytest.approx(top[:, -2])


def test_boundary_of_a_score():
    segments = hsym.regions("relu(1/2 - |x| - |y|)").boundary()
    assert np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1).tolist() == pytest.approx([0.5**0.5] * 4)


@pytest.mark.parametrize("outputs", [2, 3])
def test_spectral_lipschitz_constant(outputs):
    found = hsym.regions(dense([3, 6, outputs], 7))
    largest = np.linalg.norm(found.float_maps()[:, :, :3], 2, axis=(1, 2)).max()
    assert float(found.lipschitz()) == pytest.approx(largest, rel=1e-12)


def test_expressions_and_boxes():
    x, y = sp.symbols("x y", real=True)
    assert len(hsym.regions(sp.Abs(x - sp.S(1) / 4) + sp.Abs(y), box={x: (0, 1), "y": (0, 1)})) == 2
    assert len(hsym.regions(sp.Piecewise((x, x > 0), (x / 10, True)), box=(-1, 1))) == 2
    assert len(hsym.regions("g(g(g(x)))", box=[(0, 1)], let=["g(x) = 1 - |2x - 1|"])) == 8
    assert len(hsym.regions("relu(x - 0.1)", box=[(0, 0.1)])) == 1
    assert len(hsym.regions("max(x, y, -x - y)")) == 3
    assert hsym.regions("3", box=[(0, 1), (0, 1)])[0].vertices == ((0, 0), (1, 0), (1, 1), (0, 1))
    assert len(hsym.regions("relu(x) + relu(x - 1) + |x - 10^-400|", box=[("-10^400", "10^400")])) == 4


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("x*y", {}, "product"),
        ("tanh(x)", {}, "tanh"),
        ("sign(x)", {}, "jumps"),
        ("Piecewise((x + 1, x > 0), (0, true))", {}, "Piecewise"),
        ("a + b + c + d + f", {}, "restrict"),
        ("x + y", {"box": [(0, 1)]}, "variables are x, y"),
        ("x + y", {"box": {"x": (0, 1)}}, "no range for y"),
        ("x", {"box": [(1, 1)]}, "no room"),
        ("x", {"box": [(0, float("inf"))]}, "finite"),
        ("x", {"box": [(0, "pi")]}, "rational"),
        ("x", {"executor": 4}, "executor"),
        ("x", {"progress": "yes"}, "progress"),
    ],
)
def test_bad_input(function, options, cause):
    with pytest.raises(hsym.InputError, match=cause):
        hsym.regions(function, **options)


def test_limit(monkeypatch):
    net = dense([2, 30, 1], 0)
    count = len(hsym.regions(net))
    monkeypatch.setattr(hsym.limits, "regions", count)
    assert len(hsym.regions(net)) == count
    for most in (count - 1, 3):
        monkeypatch.setattr(hsym.limits, "regions", most)
        with ThreadPoolExecutor(1) as pool:
            for executor in (None, pool):
                with pytest.raises(hsym.LimitError, match="regions"):
                    hsym.regions(net, executor=executor)


def test_progress(capsys):
    calls = []
    found = hsym.regions(dense([2, 20, 20, 1], 0), progress=lambda *state: calls.append(state))
    assert calls == sorted(calls)
    assert calls[-1] == (len(found), 1)
    assert not capsys.readouterr().err
    hsym.regions("|x|", progress=True)
    assert "2 regions" in capsys.readouterr().err


def check_executor(executor):
    degenerate = random_outputs(random.Random(4), 2, WEIGHTS["ternary"], 16)
    for function in (dense([2, 16, 16, 3], 3), degenerate, "x"):
        alone, spread = hsym.regions(function), hsym.regions(function, executor=executor)
        assert table(spread) == table(alone)
        assert spread.extrema() == alone.extrema()
        assert len(spread.linear_pieces()) == len(alone.linear_pieces())
        assert len(spread.decisions(executor=executor)) == len(alone.decisions())


def test_threads_and_processes():
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(1, get_context("spawn")) as processes:
        check_executor(threads)
        check_executor(processes)


def test_dask_on_loopback():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None, "protocol": "tcp://"}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        check_executor(client.get_executor())


def test_mnist_on_a_plane_through_three_digits(shared):
    pytest.importorskip("onnx")
    digits = np.load(shared / "data" / "mnist.npz")["X_test"][:3].reshape(3, -1) / 255
    net = hsym.load(shared / "models" / "mnist.onnx").restrict(*digits)
    found = hsym.regions(net, box=[("0.33", "0.335")] * 2).decisions()
    centres = np.array([[*p.mean(axis=0), 1] for p in found.polygons()])
    assert len(found) > 20
    assert np.einsum("rok,rk->ro", found.float_maps(), centres) == pytest.approx(net.evaluate(centres[:, :2]))


@pytest.mark.parametrize("seed", range(6))
def test_deep_ternary_networks_are_tiled_by_distinct_patterns(seed):
    rng, d = np.random.default_rng(seed), 3 + seed % 2
    weights = [rng.integers(-1, 2, shape) for shape in [(8, d), (5, 8), (3, 5), (1, 3)]]
    biases = [rng.integers(-1, 2, len(w)) * (seed % 3 > 0) for w in weights]
    polytopes = hsym.regions(hsym.Network.dense(weights, biases)).polygons()
    assert sum(ConvexHull(p).volume for p in polytopes) == pytest.approx(2**d)
    patterns = set()
    for x in polytopes:
        pattern = []
        for weight, bias in zip(weights[:-1], biases, strict=False):
            z = x @ weight.T + bias
            assert not ((z > 1e-9).any(axis=0) & (z < -1e-9).any(axis=0)).any()
            pattern += (z > 1e-9).any(axis=0).tolist()
            x = np.maximum(z, 0)
        patterns.add(tuple(pattern))
    assert len(patterns) == len(polytopes)

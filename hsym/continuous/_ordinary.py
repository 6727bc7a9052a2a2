"""An ordinary network with one hidden layer as a path that rests at each unit, and back."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from hsym._core.errors import InputError
from hsym._core.graph import ONE, ZERO, Node, add, as_node, compare
from hsym._core.rows import text_of
from hsym._core.walk import collect, free_names
from hsym._numeric.ball import sign_of
from hsym.continuous._facts import Facts
from hsym.continuous._paths import Polyline, Vector, even_breaks
from hsym.continuous._transfer import reflection_sum, transfer_text
from hsym.networks._layers import Affine, Layer, Units
from hsym.networks._network import Network
from hsym.networks._numbers import Symbols, compact, objects, settle


def resting_path(network: Network) -> tuple[Polyline, Node, Node]:
    """The path, the bias and the transfer function."""
    if not isinstance(network, Network):
        raise InputError(f"Expected an hsym.Network, but got {network!r}. Make one with Network.dense or hsym.load.")
    if network.outputs != 1:
        raise InputError(f"The network has {network.outputs} outputs. Choose one, as in network.output(0).")
    layers = network._layers
    hidden = [(k, layer) for k, layer in enumerate(layers) if isinstance(layer, Units)]
    if len(hidden) != 1 or hidden[0][1].arity != 1 or any(layer.sources != (k,) for k, layer in enumerate(layers)):
        raise InputError("Only a network with one hidden layer, and no pooling or skip connection, is one integral.")
    ((depth, units),) = hidden
    rows = _composed(layers[:depth], network.inputs)
    knots = tuple(rows[i] for i in units.reads[:, 0])
    ((*masses, bias),) = _composed(layers[depth + 1 :], units.size)
    return Polyline(even_breaks(units.size), tuple(masses), knots, knots), bias, units.body


def _composed(layers: Sequence[Layer], width: int) -> list[Vector]:
    """Affine layers as one map: for each output, its `width` weights and then its bias."""
    rows: list[dict[int, Node]] = [{i: ONE} for i in range(width)]
    for layer in layers:
        assert isinstance(layer, Affine)
        before, rows = rows, []
        for columns, weights, bias in map(layer.row, range(layer.size)):
            terms = {width: [as_node(bias)]}
            for column, weight in zip(columns, weights, strict=True):
                for i, value in before[column].items():
                    terms.setdefault(i, []).append(as_node(weight) * value)
            rows.append({i: add(*parts) for i, parts in terms.items()})
    return [tuple(row.get(i, ZERO) for i in range(width + 1)) for row in rows]


def folded(path: Polyline, bias: Node, transfer: Node, facts: Facts) -> tuple[Polyline, Node]:
    """The same function with a constant w: sizes of output weights become lengths, and their signs move into v."""
    units = [(_sign(mass, facts), mass, knot) for mass, knot in zip(path.masses, path.starts, strict=True)]
    if negative := [mass for sign, mass, _ in units if sign < 0]:
        constant = reflection_sum(transfer, facts)
        if constant is None:
            raise InputError(
                f"A negative output weight moves into v only if g(z) + g(-z) is constant, which was not shown for "
                f"{transfer_text(transfer)}. Leave out fold=True."
            )
        bias = bias + constant * add(*negative)
    masses = tuple(sign * mass for sign, mass, _ in units if sign)
    if not masses:
        return path, bias
    knots = tuple(tuple(sign * weight for weight in knot) for sign, _, knot in units if sign)
    *so_far, total = map(collect, itertools.accumulate(masses))
    return Polyline((ZERO, *(part / total for part in so_far), ONE), masses, knots, knots, total), bias


def _sign(mass: Node, facts: Facts) -> int:
    if not free_names(mass) and (sign := sign_of(mass)) is not None:
        return sign
    for relation, sign in (("gt", 1), ("lt", -1)):
        if facts.prove(compare(relation, mass, 0)):
            return sign
    raise InputError(
        f"Folding needs the sign of the output weight {text_of(mass)}. Declare it, or leave out fold=True."
    )


def ordinary_network(path: Polyline, bias: Node, transfer: Node, symbols: Symbols) -> Network:
    if path.starts != path.ends:
        raise InputError("A piece whose knots differ is no ordinary unit. Discretise by the left or the midpoint rule.")

    def dense(source: int, rows: Sequence[Vector]) -> Affine:
        numbers = objects([settle(node) for row in rows for node in row]).reshape(len(rows), -1)
        return Affine.dense(source, compact(numbers[:, :-1]), compact(numbers[:, -1]))

    units = Units((1,), np.arange(len(path.masses))[:, None], transfer)
    layers: list[Layer] = [dense(0, path.starts), units, dense(2, [(*path.masses, bias)])]
    return Network([path.size - 1], layers, symbols={name: s for name, s in symbols.items() if name != "t"})
